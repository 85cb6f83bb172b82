/* The part of CUDA that has no twin in HIP. */
#ifndef WEFT_BACKENDS_CUDA_NVIDIA_H
#define WEFT_BACKENDS_CUDA_NVIDIA_H

#include "backends/cuda/api.h"

enum { CUDA_STUB_LIBRARY = 34, CUDA_MISALIGNED_ADDRESS = 716, CUDA_INVALID_ADDRESS_SPACE = 717 };

enum { NVIDIA_OLDEST_CAPABILITY = 60 }; /* the first to add doubles atomically */

enum {
    CUDA_MAX_THREADS = 1,
    CUDA_MAX_GRID_X = 5, /* y and z follow */
    CUDA_STATIC_SHARED_BYTES = 8,
    CUDA_WARP_SIZE = 10,
    CUDA_MULTIPROCESSORS = 16,
    CUDA_COMPUTE_MODE = 20,
    CUDA_L2_BYTES = 38,
    CUDA_CAPABILITY_MAJOR = 75,
    CUDA_CAPABILITY_MINOR = 76,
    CUDA_OPT_IN_SHARED_BYTES = 97
};

enum {
    CUDA_COMPUTE_PROHIBITED = 2,
    CUDA_DEVICE_MEMORY = 2,
    CUDA_FUNCTION_SHARED_BYTES = 1,
    CUDA_FUNCTION_MAX_DYNAMIC_BYTES = 8
};

// clang-format off
#define NVIDIA_DRIVER_FUNCTIONS(X)                                                                \
    X(error_name, cuGetErrorName, (int, const char **))                                           \
    X(error_text, cuGetErrorString, (int, const char **))                                         \
    X(context_retain, cuDevicePrimaryCtxRetain, (void **, int))                                   \
    X(context_get, cuCtxGetCurrent, (void **))                                                    \
    X(context_set, cuCtxSetCurrent, (void *))                                                     \
    X(context_device, cuCtxGetDevice, (int *))                                                    \
    X(stream_context, cuStreamGetCtx, (void *, void **))                                          \
    X(function_attribute, cuFuncGetAttribute, (int *, int, void *))                               \
    X(function_set, cuFuncSetAttribute, (void *, int, int))

#define NVIDIA_COMPILER_FUNCTIONS(X)                                                              \
    X(target_count, nvrtcGetNumSupportedArchs, (int *))                                           \
    X(targets, nvrtcGetSupportedArchs, (int *))                                                   \
    X(assembly_bytes, nvrtcGetPTXSize, (void *, size_t *))                                        \
    X(assembly, nvrtcGetPTX, (void *, char *))
// clang-format on

#define NVIDIA_MEMBER(name, symbol, parameters) CUDA_MEMBER(name, symbol, , parameters)

extern struct cuda_api nvidia_api;

extern struct nvidia {
    NVIDIA_DRIVER_FUNCTIONS(NVIDIA_MEMBER)
    NVIDIA_COMPILER_FUNCTIONS(NVIDIA_MEMBER)
    int driver_version, compiler_version; /* 1000 * major + 10 * minor */
} nvidia;

#define CUDA_VERSION_PARTS(version) (version) / 1000, (version) % 1000 / 10

/* Members of nvidia_api. The compiler is the one that serves most of the driver's GPUs. */
bool nvidia_load_driver(struct cuda_refusal *refusal);
bool nvidia_load_compiler(struct cuda_refusal *refusal);
void nvidia_explain(int result, char *text, size_t bytes);

/* Capabilities are numbers such as 90 for sm_90. Whether a GPU runs the machine code of a target:
 */
bool nvidia_runs_binary(int capability, int target);
/* The compiler's best target for the GPU, or 0 if the driver would load none. */
int nvidia_choose_target(int capability);

/* Sets the options for that target. */
struct cuda_target;
void nvidia_aim(struct cuda_target *target, int capability, int compiled_for);

#endif
