/* The hip back end: what an AMD GPU can do, and what hipRTC is to make for it. It compiles the CUDA
 * text of a kernel, whose prelude knows both vendors. */
#include "backends/hip/amd.h"

#include <string.h>
#include <unistd.h>

#include "backends/cuda/cuda.h"

/* The runtime puts 256 bytes of its own after a kernel's parameters. */
enum { PARAMETER_BYTES = 4096 - 256, MOST_BLOCKS_YZ = 65535 };

/* Correct rounding and denormals are clang's defaults, and stated here in case they change. Unlike
 * NVRTC, it takes a variable's type as a promise that C's memcpy and unions do not make. */
void amd_aim(struct cuda_target *target, const char *architecture, int wave)
{
    static const char *const always[] = {"-O3", "-w", "-fno-strict-aliasing",
                                         "-fno-gpu-flush-denormals-to-zero",
                                         "-fhip-fp32-correctly-rounded-divide-sqrt"};
    target->code_bytes = amd_api.compiler.binary_bytes;
    target->code = amd_api.compiler.binary;
    snprintf(target->architecture, sizeof target->architecture, "--offload-arch=%s", architecture);
    memcpy(target->options, always, sizeof always);
    target->option_count = sizeof always / sizeof *always;
    target->options[target->option_count++] = wave == 64 ? "-DWEFT_WAVE=64" : "-DWEFT_WAVE=32";
    if (wave == 64) target->options[target->option_count++] = "-mwavefrontsize64";
}

static uint32_t least(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

/* A grid counts its threads, not its blocks, in 32 bits. */
static struct gpu_limits limits_of(struct cuda_device *device)
{
    const uint32_t threads = cuda_attribute(device, HIP_MAX_THREADS);
    const size_t local_bytes = cuda_attribute(device, HIP_SHARED_BYTES);
    return (struct gpu_limits){
        .dialect = GPU_CUDA,
        .compute_units = cuda_attribute(device, HIP_MULTIPROCESSORS),
        .threads = threads,
        .wave = cuda_attribute(device, HIP_WAVE_SIZE),
        .blocks = {least(cuda_attribute(device, HIP_MAX_GRID_X),
                         threads ? UINT32_MAX / threads : 0),
                   least(cuda_attribute(device, HIP_MAX_GRID_X + 1), MOST_BLOCKS_YZ),
                   least(cuda_attribute(device, HIP_MAX_GRID_X + 2), MOST_BLOCKS_YZ)},
        .static_local_bytes = local_bytes,
        .local_bytes = local_bytes,
        .parameter_bytes = PARAMETER_BYTES,
        .pointer_bytes = sizeof(cuda_address)};
}

static bool examine(struct cuda_device *device, struct cuda_refusal *refusal)
{
    _Alignas(8) char properties[HIP_PROPERTIES_BYTES] = {0};
    device->is_misread |= amd.properties(properties, device->handle) != 0;
    snprintf(device->architecture, sizeof device->architecture, "%.255s",
             properties + (amd.major == 5 ? HIP_5_ARCHITECTURE_AT : HIP_6_ARCHITECTURE_AT));
    /* ROCm knows the names of only some cards. */
    if (!*device->name) memcpy(device->name, device->architecture, sizeof device->name);
    device->limits = limits_of(device);
    device->cache_bytes = cuda_attribute(device, HIP_L2_BYTES);
    const int wave = (int)device->limits.wave;
    if (strncmp(device->architecture, "gfx", 3) != 0 || (wave != 32 && wave != 64))
        return cuda_refuse(refusal, "use it through OpenCL",
                           "it is \"%s\" with waves of %d, for which Weft cannot compile",
                           device->architecture, wave);
    amd_aim(&device->target, device->architecture, wave);
    return true;
}

/* ROCr filters the GPUs, and HIP filters the rest, by CUDA's variable only if its own is unset. */
static bool has_gpu(void)
{
    const char *own = getenv("HIP_VISIBLE_DEVICES");
    return access("/dev/kfd", F_OK) == 0 && cuda_shows_gpus(getenv("ROCR_VISIBLE_DEVICES")) &&
           cuda_shows_gpus(own ? own : getenv("CUDA_VISIBLE_DEVICES"));
}

/* HIP has a current device where CUDA has a current context. The number goes up by one, to stay
 * clear of NULL. */
static int context_retain(void **context, int device)
{
    *context = (void *)((intptr_t)device + 1);
    return 0;
}

static int context_get(void **context)
{
    int device = 0;
    const int result = amd.current_get(&device);
    return result ? result : context_retain(context, device);
}

static int context_set(void *context)
{
    return amd.current_set((int)((intptr_t)context - 1));
}

static int stream_owner(void *stream, int *device, void **context)
{
    const int owner = amd.stream_device(stream);
    return owner < 0 ? HIP_INVALID_HANDLE : context_retain(context, *device = owner);
}

struct cuda_api amd_api = {
    .backend = "hip",
    .platform = "AMD HIP",
    .listing_cure = "check rocminfo, ROCR_VISIBLE_DEVICES and HIP_VISIBLE_DEVICES; a container "
                    "needs /dev/kfd and /dev/dri",
    .contraction = {"-ffp-contract=off", "-ffp-contract=fast"},
    .options_variable = "HIPRTC_COMPILE_OPTIONS_APPEND",
    .launch_end = HIP_LAUNCH_END,
    .keeps_images = true,
    .load_driver = amd_load_driver,
    .load_compiler = amd_load_compiler,
    .has_gpu = has_gpu,
    .examine = examine,
    .explain = amd_explain,
    .context_retain = context_retain,
    .context_get = context_get,
    .context_set = context_set,
    .stream_owner = stream_owner};

static void discover(struct discovery *discovery)
{
    cuda_discover(&amd_api, discovery);
}

/* Not every ROCm 5 can capture the launch of a module's kernel. */
static bool captures(void *device)
{
    (void)device;
    return amd.major > 5;
}

const struct backend hip_backend = {.name = "hip",
                                    .drains_at_exit = true,
                                    .discover = discover,
                                    .captures = captures,
                                    CUDA_BACKEND_MEMBERS};
