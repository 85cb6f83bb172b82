/* From a variant to a function on the device, through the disk cache. */
#include <string.h>

#include "backends/cuda/cuda.h"
#include "support/cache.h"
#include "support/conventions.h"
#include "support/process.h"
#include "support/shield.h"

enum { MOST_OPTIONS = CUDA_MOST_OPTIONS + 2 };

/* Returns how many there are. */
static int list_options(const struct cuda_api *api, const struct cuda_target *target,
                        const struct cuda_job *job, const char *options[MOST_OPTIONS])
{
    options[0] = target->architecture;
    options[1] = api->contraction[job->contracts];
    memcpy(options + 2, target->options, target->option_count * sizeof *options);
    return 2 + target->option_count;
}

static cache_key key_of(const struct cuda_device *device, const struct cuda_job *job,
                        const struct gpu_variant *variant)
{
    enum { FIXED = 5 };
    const struct jit_digest source = jit_digest(variant);
    const struct cuda_api *api = device->api;
    const char *added = api->options_variable ? getenv(api->options_variable) : NULL;
    const char *texts[FIXED + MOST_OPTIONS] = {api->driver_name, api->compiler_name, device->name,
                                               added ? added : "", source.text};
    return cache_key_of(texts, FIXED + list_options(api, &device->target, job, texts + FIXED));
}

static weft_status fail_with_log(const struct cuda_api *api, const struct cuda_job *job,
                                 void *program, int result)
{
    size_t bytes = 0;
    char *log = api->compiler.log_bytes(program, &bytes) == 0 ? calloc(bytes + 1, 1) : NULL;
    if (log) api->compiler.log(program, log);
    const weft_status status = fail(WEFT_ERROR_COMPILE, "%s: %s cannot compile it (error %d):\n%s",
                                    job->name, api->compiler_name, result, log ? log : "");
    free(log);
    return status;
}

weft_status cuda_compile(const struct cuda_api *api, const struct cuda_target *target,
                         const struct cuda_job *job, char **image, size_t *bytes)
{
    void *program = NULL;
    *image = NULL;
    if (api->compiler.create(&program, job->source, "weft-support.h", 0, NULL, NULL) != 0)
        return fail_out_of_memory();
    const char *options[MOST_OPTIONS];
    const struct conventions before = conventions_enter();
    int result = api->compiler.compile(program, list_options(api, target, job, options), options);
    conventions_leave(&before);
    if (!result) result = target->code_bytes(program, bytes);
    if (!result) *image = malloc(*bytes);
    if (*image) result = target->code(program, *image);
    const weft_status status = result   ? fail_with_log(api, job, program, result)
                               : *image ? WEFT_OK
                                        : fail_out_of_memory();
    api->compiler.destroy(&program);
    return status;
}

static int load(const struct cuda_device *device, const struct cuda_job *job, const void *image,
                void **code)
{
    const struct cuda_api *api = device->api;
    void *module = NULL, *function = NULL;
    int result = api->module_load(&module, image);
    if (result) return result;
    result = api->function_get(&function, module, job->entry);
    if (!result && job->has_dynamic_memory && api->allow_local_bytes)
        result = api->allow_local_bytes(function, device->limits.local_bytes);
    if (result)
        api->module_unload(module);
    else
        *code = function;
    return result;
}

static weft_status build(const struct cuda_device *device, const struct gpu_variant *variant,
                         enum gpu_effort effort, struct cuda_job *job, void **code)
{
    const struct cuda_api *api = device->api;
    const cache_key key = key_of(device, job, variant);
    size_t bytes = 0;
    char *image = cache_load(key, &bytes);
    if (effort == (image ? GPU_STOCKS : GPU_LOADS)) {
        free(image);
        return WEFT_OK;
    }
    const bool is_cached = image && load(device, job, image, code) == 0;
    if (!is_cached || !api->keeps_images) free(image);
    if (is_cached) {
        log_info("%s: loaded for %s from the cache", job->name, device->name);
        return WEFT_OK;
    }

    TRY(jit_source(variant, &job->source));
    weft_status status = cuda_compile(api, &device->target, job, &image, &bytes);
    free(job->source);
    if (status == WEFT_OK) {
        char action[256];
        snprintf(action, sizeof action, "load %.100s, compiled by %s, into a driver for %s",
                 job->name, api->compiler_name, api->driver_name);
        status = cuda_check(api, load(device, job, image, code), action);
    }
    if (status == WEFT_OK) {
        log_info("%s: compiled for %s", job->name, device->name);
        cache_store(key, image, bytes);
    }
    if (status != WEFT_OK || !api->keeps_images) free(image);
    return status;
}

weft_status cuda_build(const void *handle, const struct gpu_variant *variant,
                       enum gpu_effort effort, void **code)
{
    const struct cuda_device *device = handle;
    const weft_abi_kernel *kernel = variant->parts[0];
    struct cuda_job job = {.name = kernel->name,
                           .entry = variant->entry,
                           .contracts = kernel->flags & WEFT_ABI_CONTRACTS,
                           .has_dynamic_memory = variant->choices.dynamic || variant->has_bins};
    TRY(process_check_running(kernel->name, "compile it"));
    struct shield shield;
    shield_raise(&shield);
    void *previous = cuda_enter(device);
    const weft_status status =
        cuda_leave(device, previous, build(device, variant, effort, &job, code));
    shield_lower(&shield);
    return status;
}
