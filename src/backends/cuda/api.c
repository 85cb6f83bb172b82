/* What opening either vendor's libraries takes, and their errors as Weft's. */
#include "backends/cuda/api.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>

bool cuda_refuse(struct cuda_refusal *refusal, const char *cure, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(refusal->reason, sizeof refusal->reason, format, arguments);
    va_end(arguments);
    refusal->cure = cure;
    return false;
}

const char *cuda_bind(void *library, const struct cuda_symbol *symbols)
{
    for (; symbols->name; symbols++) {
        void *address = dlsym(library, symbols->name);
        if (!address) return symbols->name;
        memcpy(symbols->member, &address, sizeof address);
    }
    return NULL;
}

bool cuda_search(const char *const *roots, size_t count,
                 bool (*attempt)(const char *folder, int major), int major)
{
    if (attempt("", major)) return true;
    for (size_t k = 0; k < 2 * count; k++) {
        char folder[PATH_MAX / 2];
        if (!roots[k / 2] || !*roots[k / 2]) continue;
        snprintf(folder, sizeof folder, "%s/%s/", roots[k / 2], k % 2 ? "lib" : "lib64");
        if (attempt(folder, major)) return true;
    }
    return false;
}

/* Drivers read the list up to the first entry that is no index or UUID, such as "-1" or Slurm's
 * "NoDevFiles". */
bool cuda_shows_gpus(const char *visible)
{
    if (!visible) return true;
    visible += strspn(visible, " ");
    return strspn(visible, "0123456789") > 0 || strncmp(visible, "GPU-", 4) == 0 ||
           strncmp(visible, "MIG-", 4) == 0;
}

weft_status cuda_failure(const struct cuda_api *api, int result, const char *action)
{
    char text[512];
    if (result == CUDA_DEINITIALISED)
        snprintf(text, sizeof text,
                 "the process is exiting, and the driver has shut down; do this before exit or the "
                 "end of main");
    else
        api->explain(result, text, sizeof text);
    return fail(result == CUDA_OUT_OF_MEMORY ? WEFT_ERROR_MEMORY : WEFT_ERROR_DEVICE,
                "%s: cannot %s: %s", api->backend, action, text);
}
