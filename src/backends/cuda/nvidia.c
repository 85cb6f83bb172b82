/* The cuda back end: what an NVIDIA GPU can do, and what NVRTC is to make for it. */
#include "backends/cuda/nvidia.h"

#include <string.h>
#include <unistd.h>

#include "backends/cuda/cuda.h"

enum {
    USUAL_PARAMETER_BYTES = 4096,
    LARGE_PARAMETER_BYTES = 32764,
    LARGE_PARAMETER_VERSION = 12010,
    LARGE_PARAMETER_CAPABILITY = 70,
    MINIMAL_VERSION = 12040,
    NO_CACHE_VERSION = 12090
};

void nvidia_aim(struct cuda_target *target, int capability, int compiled_for)
{
    const bool is_binary = nvidia_runs_binary(capability, compiled_for);
    target->code_bytes = is_binary ? nvidia_api.compiler.binary_bytes : nvidia.assembly_bytes;
    target->code = is_binary ? nvidia_api.compiler.binary : nvidia.assembly;
    snprintf(target->architecture, sizeof target->architecture, "--gpu-architecture=%s_%d",
             is_binary ? "sm" : "compute", compiled_for);
    static const char *const always[] = {"--ftz=false", "--prec-div=true", "--prec-sqrt=true",
                                         "--generate-line-info", "--disable-warnings"};
    memcpy(target->options, always, sizeof always);
    target->option_count = sizeof always / sizeof *always;
    if (nvidia.compiler_version >= MINIMAL_VERSION)
        target->options[target->option_count++] = "--minimal";
    if (nvidia.compiler_version >= NO_CACHE_VERSION)
        target->options[target->option_count++] = "--no-cache";
}

static struct gpu_limits limits_of(struct cuda_device *device, int target)
{
    const int fixed = cuda_attribute(device, CUDA_STATIC_SHARED_BYTES);
    const int most = cuda_attribute(device, CUDA_OPT_IN_SHARED_BYTES);
    const bool has_large_parameters = nvidia.driver_version >= LARGE_PARAMETER_VERSION &&
                                      nvidia.compiler_version >= LARGE_PARAMETER_VERSION &&
                                      target >= LARGE_PARAMETER_CAPABILITY;
    return (struct gpu_limits){.dialect = GPU_CUDA,
                               .compute_units = cuda_attribute(device, CUDA_MULTIPROCESSORS),
                               .threads = cuda_attribute(device, CUDA_MAX_THREADS),
                               .wave = cuda_attribute(device, CUDA_WARP_SIZE),
                               .blocks = {cuda_attribute(device, CUDA_MAX_GRID_X),
                                          cuda_attribute(device, CUDA_MAX_GRID_X + 1),
                                          cuda_attribute(device, CUDA_MAX_GRID_X + 2)},
                               .static_local_bytes = fixed,
                               .local_bytes = most > fixed ? most : fixed,
                               .parameter_bytes = has_large_parameters ? LARGE_PARAMETER_BYTES
                                                                       : USUAL_PARAMETER_BYTES,
                               .pointer_bytes = sizeof(cuda_address)};
}

static bool examine(struct cuda_device *device, struct cuda_refusal *refusal)
{
    const int capability = 10 * cuda_attribute(device, CUDA_CAPABILITY_MAJOR) +
                           cuda_attribute(device, CUDA_CAPABILITY_MINOR);
    if (capability < NVIDIA_OLDEST_CAPABILITY)
        return cuda_refuse(refusal, "use it through OpenCL",
                           "it is sm_%d, and Weft needs sm_%d or later", capability,
                           NVIDIA_OLDEST_CAPABILITY);
    if (cuda_attribute(device, CUDA_COMPUTE_MODE) == CUDA_COMPUTE_PROHIBITED)
        return cuda_refuse(refusal, "have an administrator run nvidia-smi -c DEFAULT",
                           "its compute mode is prohibited");
    const int target = nvidia_choose_target(capability);
    if (!target)
        return cuda_refuse(
            refusal,
            "put an NVRTC that knows this GPU, or one that is no newer than the "
            "driver, on LD_LIBRARY_PATH; CUDA 12's goes back to sm_50",
            "it is sm_%d, for which %s cannot compile anything that a driver for %s loads",
            capability, nvidia_api.compiler_name, nvidia_api.driver_name);
    nvidia_aim(&device->target, capability, target);
    snprintf(device->architecture, sizeof device->architecture, "sm_%d", capability);
    device->limits = limits_of(device, target);
    device->cache_bytes = cuda_attribute(device, CUDA_L2_BYTES);
    return true;
}

static bool has_gpu(void)
{
    return access("/dev/nvidiactl", F_OK) == 0 && cuda_shows_gpus(getenv("CUDA_VISIBLE_DEVICES"));
}

/* A block gets more than the usual shared memory only if its function asks. */
static int allow_local_bytes(void *function, size_t bytes)
{
    int fixed = 0;
    const int result = nvidia.function_attribute(&fixed, CUDA_FUNCTION_SHARED_BYTES, function);
    if (result) return result;
    return nvidia.function_set(function, CUDA_FUNCTION_MAX_DYNAMIC_BYTES, (int)bytes - fixed);
}

/* Only the current context can be asked for its device. */
static int stream_owner(void *stream, int *device, void **context)
{
    void *current = NULL;
    int result = nvidia.stream_context(stream, context);
    if (!result) result = nvidia.context_get(&current);
    if (!result) result = nvidia.context_set(*context);
    if (result) return result;
    result = nvidia.context_device(device);
    nvidia.context_set(current);
    return result;
}

struct cuda_api nvidia_api = {.backend = "cuda",
                              .platform = "NVIDIA CUDA",
                              .listing_cure = "check nvidia-smi and CUDA_VISIBLE_DEVICES",
                              .contraction = {"--fmad=false", "--fmad=true"},
                              .load_driver = nvidia_load_driver,
                              .load_compiler = nvidia_load_compiler,
                              .has_gpu = has_gpu,
                              .examine = examine,
                              .explain = nvidia_explain,
                              .has_contexts = true,
                              .stream_owner = stream_owner,
                              .device_memory_type = CUDA_DEVICE_MEMORY,
                              .allow_local_bytes = allow_local_bytes};

static void discover(struct discovery *discovery)
{
    cuda_discover(&nvidia_api, discovery);
}

/* HIP has no pin. AMD's driver follows a locked page's protection, and stops every queue of the
 * process while one cannot be reached. */
const struct backend cuda_backend = {.name = "cuda",
                                     .discover = discover,
                                     .pin = cuda_pin,
                                     .unpin = cuda_unpin,
                                     CUDA_BACKEND_MEMBERS};
