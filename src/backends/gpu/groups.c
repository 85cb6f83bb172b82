/* A variant's choices for a group kernel: its threads, and where its variables live. */
#include <inttypes.h>

#include "backends/gpu/layout.h"

static uint32_t threads_within(const struct gpu_limits *limits, const weft_abi_kernel *kernel,
                               uint32_t threads)
{
    threads = (threads + limits->wave - 1) / limits->wave * limits->wave;
    if (kernel->gpu->has_lanes)
        threads = threads > WEFT_ABI_LANES / 2 ? WEFT_ABI_LANES
                                               : 1U << (31 - __builtin_clz(2 * threads - 1));
    else if (kernel->flags & WEFT_ABI_GROUPS)
        return threads < limits->threads ? threads : limits->threads;
    while (threads > limits->threads) threads /= 2;
    return threads;
}

/* As few passes over the group's main loop as may be, with few threads idle in the last. */
uint32_t gpu_threads(const struct gpu_limits *limits, const struct launch *launch)
{
    enum { WAVE = 32, MOST = 512 };
    const weft_abi_gpu_kernel *gpu = launch->kernel->gpu;
    const int64_t items = gpu->count ? gpu->count(launch->arguments, gpu->variable_count) : 0;
    uint32_t threads = gpu->threads;
    if (items > 0 && items <= 2 * MOST) {
        const uint32_t each = items <= MOST ? items : (items + 1) / 2;
        threads = (each + WAVE - 1) / WAVE * WAVE;
    }
    return threads_within(limits, launch->kernel, threads);
}

static weft_status check_variables(const struct launch *launch)
{
    const weft_abi_gpu_kernel *gpu = launch->kernel->gpu;
    for (uint32_t k = 0; k < gpu->variable_count; k++)
        if (gpu_variable_bytes(launch, k) < 0)
            return fail(WEFT_ERROR_INVALID,
                        "%s: an extent of the group array \"%s\" is negative or too large",
                        launch->kernel->name, gpu->variables[k].name);
    return WEFT_OK;
}

/* Static variables are the fastest, since the compiler knows that they do not overlap. */
weft_status gpu_place_variables(const struct gpu_limits *limits, const struct launch *launch,
                                struct gpu_choices *choices)
{
    const weft_abi_gpu_kernel *gpu = launch->kernel->gpu;
    TRY(check_variables(launch));
    uint64_t used = gpu_gather_bytes(limits, gpu->gather_bytes, gpu->has_lanes, choices->threads);
    uint64_t fixed = used;
    for (uint32_t k = 0; k < gpu->variable_count; k++) {
        const uint64_t bytes = gpu_variable_bytes(launch, k), bit = gpu_variable_bit(k);
        if (used + bytes > limits->local_bytes) {
            choices->spilled |= limits->spills_together ? UINT64_MAX : bit;
            continue;
        }
        used += bytes;
        if (gpu->variables[k].elements < 0 || fixed + bytes > limits->static_local_bytes)
            choices->dynamic |= bit;
        else
            fixed += bytes;
    }
    choices->dynamic &= ~choices->spilled;
    return WEFT_OK;
}

void gpu_warn_of_spills(const struct gpu_limits *limits, const struct launch *launch,
                        const struct gpu_choices *choices)
{
    const weft_abi_kernel *kernel = launch->kernel;
    uint32_t largest = 0;
    int64_t most = -1;
    for (uint32_t k = 0; k < kernel->gpu->variable_count; k++) {
        if (gpu_place_of(choices, k) != GPU_SPILLED || gpu_variable_bytes(launch, k) <= most)
            continue;
        most = gpu_variable_bytes(launch, largest = k);
    }
    if (most >= 0)
        log_warning("%s: the group array \"%s\" (%" PRId64 " bytes) spills to global memory, which "
                    "is slower; a group's variables must fit in %zu bytes to stay in local memory",
                    kernel->name, kernel->gpu->variables[largest].name, most, limits->local_bytes);
}

/* Where local memory limits how many groups a compute unit holds, the compiler should know: those
 * may share all of its registers, and must not need more. */
uint32_t gpu_resident_groups(const struct gpu_limits *limits, const struct launch *launch,
                             const struct gpu_choices *choices)
{
    enum { RESERVED_BYTES = 1024, MOST_THREADS = 1024 };
    const weft_abi_gpu_kernel *gpu = launch->kernel->gpu;
    if (choices->size_count < gpu->size_count) return 0;
    uint64_t bytes = RESERVED_BYTES + (uint64_t)gpu->gather_bytes * choices->threads / limits->wave;
    if (gpu->has_lanes) bytes += 8 * choices->threads;
    for (uint32_t k = 0; k < gpu->variable_count; k++)
        if (gpu_place_of(choices, k) != GPU_SPILLED) bytes += gpu_variable_bytes(launch, k);
    const uint64_t groups = (limits->local_bytes + RESERVED_BYTES) / bytes;
    return groups * choices->threads <= MOST_THREADS && groups <= 16 ? (uint32_t)groups : 0;
}
