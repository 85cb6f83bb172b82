#include "runtime/loops/failure.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <unistd.h>

#include <weft/abi_gpu.h>

#include "support/text.h"

/* glibc's, which <assert.h> declares only without NDEBUG. */
_Noreturn void __assert_fail(const char *condition, const char *file, unsigned line,
                             const char *function);

/* Each back end's message has the place, and after that the condition. */
static bool is_named(const weft_abi_gpu_assert *site, const char *message)
{
    struct text place = {""};
    text_add(&place, " %s:%" PRIu32 ": ", site->file, site->line);
    const char *rest = strstr(message, place.string);
    return rest && strstr(rest + strlen(place.string), site->condition);
}

static _Noreturn void fail_assertion(const weft_abi_kernel *kernel, const char *message)
{
    const weft_abi_gpu_assert *found = NULL;
    for (uint32_t k = 0; kernel && kernel->gpu && k < kernel->gpu->assert_count; k++) {
        const weft_abi_gpu_assert *site = &kernel->gpu->asserts[k];
        if (is_named(site, message) &&
            (!found || strlen(site->condition) > strlen(found->condition)))
            found = site;
    }
    if (found) __assert_fail(found->condition, found->file, found->line, NULL);
    fprintf(stderr, "%s\n", message);
    abort();
}

/* Only one thread may call exit. */
void end_program(weft_status status, const weft_abi_kernel *kernel)
{
    static atomic_flag is_ending = ATOMIC_FLAG_INIT;
    if (status == WEFT_ERROR_ASSERT) fail_assertion(kernel, weft_error_message());
    while (atomic_flag_test_and_set(&is_ending)) pause();
    fprintf(stderr, "weft: error: %s\n", weft_error_message());
    exit(EXIT_FAILURE);
}
