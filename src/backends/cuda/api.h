/* The table of names that lets one source drive both CUDA and HIP. A row gives a function's name in
 * Weft, its exact symbol in each vendor's library, and the parameters that the two share. The
 * libraries are opened at run time, so building needs no vendor's header.
 *
 * What does differ is a few members of struct cuda_api, which nvidia.c and ../hip/amd.c supply. */
#ifndef WEFT_BACKENDS_CUDA_API_H
#define WEFT_BACKENDS_CUDA_API_H

#include <stdbool.h>

#include "support/error.h"

/* Handles are plain pointers here, and device addresses 64-bit integers. */
typedef uint64_t cuda_address;

/* These have the same values in HIP. */
enum {
    CUDA_OUT_OF_MEMORY = 2,
    CUDA_DEINITIALISED = 4,
    CUDA_NO_DEVICE = 100,
    CUDA_ILLEGAL_ADDRESS = 700
};

enum {
    CUDA_STREAM_NON_BLOCKING = 1,
    CUDA_EVENT_UNTIMED = 2,
    CUDA_HOST_PORTABLE = 1,
    CUDA_HOST_PORTABLE_AND_MAPPED = 3,
    CUDA_CAPTURE_RELAXED = 2
};

enum {
    CUDA_POINTER_CONTEXT = 1,
    CUDA_POINTER_MEMORY_TYPE = 2,
    CUDA_POINTER_IS_MANAGED = 8,
    CUDA_POINTER_DEVICE = 9,
    CUDA_POINTER_RANGE_START = 11,
    CUDA_POINTER_RANGE_BYTES = 12
};

#define CUDA_LAUNCH_BUFFER ((void *)1)
#define CUDA_LAUNCH_BUFFER_SIZE ((void *)2)

// clang-format off
#define CUDA_DRIVER_FUNCTIONS(X)                                                                  \
    X(version, cuDriverGetVersion, hipRuntimeGetVersion, (int *))                                 \
    X(init, cuInit, hipInit, (unsigned))                                                          \
    X(device_count, cuDeviceGetCount, hipGetDeviceCount, (int *))                                 \
    X(device_get, cuDeviceGet, hipDeviceGet, (int *, int))                                        \
    X(device_name, cuDeviceGetName, hipDeviceGetName, (char *, int, int))                         \
    X(device_memory, cuDeviceTotalMem_v2, hipDeviceTotalMem, (size_t *, int))                     \
    X(device_attribute, cuDeviceGetAttribute, hipDeviceGetAttribute, (int *, int, int))           \
    X(memory_info, cuMemGetInfo_v2, hipMemGetInfo, (size_t *, size_t *))                          \
    X(alloc, cuMemAlloc_v2, hipMalloc, (cuda_address *, size_t))                                  \
    X(free, cuMemFree_v2, hipFree, (cuda_address))                                                \
    X(pointer_attribute, cuPointerGetAttribute, hipPointerGetAttribute,                           \
      (void *, int, cuda_address))                                                                \
    X(host_alloc, cuMemHostAlloc, hipHostMalloc, (void **, size_t, unsigned))                     \
    X(host_address, cuMemHostGetDevicePointer_v2, hipHostGetDevicePointer,                        \
      (cuda_address *, void *, unsigned))                                                         \
    X(host_free, cuMemFreeHost, hipHostFree, (void *))                                            \
    X(host_pin, cuMemHostRegister_v2, hipHostRegister, (void *, size_t, unsigned))                \
    X(host_unpin, cuMemHostUnregister, hipHostUnregister, (void *))                               \
    X(upload, cuMemcpyHtoDAsync_v2, hipMemcpyHtoDAsync,                                           \
      (cuda_address, const void *, size_t, void *))                                               \
    X(download, cuMemcpyDtoHAsync_v2, hipMemcpyDtoHAsync, (void *, cuda_address, size_t, void *)) \
    X(copy, cuMemcpyDtoDAsync_v2, hipMemcpyDtoDAsync,                                             \
      (cuda_address, cuda_address, size_t, void *))                                               \
    X(fill_8, cuMemsetD8Async, hipMemsetD8Async, (cuda_address, unsigned char, size_t, void *))   \
    X(fill_16, cuMemsetD16Async, hipMemsetD16Async,                                               \
      (cuda_address, unsigned short, size_t, void *))                                             \
    X(fill_32, cuMemsetD32Async, hipMemsetD32Async, (cuda_address, unsigned, size_t, void *))     \
    X(stream_create, cuStreamCreate, hipStreamCreateWithFlags, (void **, unsigned))               \
    X(stream_destroy, cuStreamDestroy_v2, hipStreamDestroy, (void *))                             \
    X(stream_wait, cuStreamSynchronize, hipStreamSynchronize, (void *))                           \
    X(stream_follow, cuStreamWaitEvent, hipStreamWaitEvent, (void *, void *, unsigned))           \
    X(event_create, cuEventCreate, hipEventCreateWithFlags, (void **, unsigned))                  \
    X(event_destroy, cuEventDestroy_v2, hipEventDestroy, (void *))                                \
    X(event_record, cuEventRecord, hipEventRecord, (void *, void *))                              \
    X(event_wait, cuEventSynchronize, hipEventSynchronize, (void *))                              \
    X(event_elapsed, cuEventElapsedTime, hipEventElapsedTime, (float *, void *, void *))          \
    X(module_load, cuModuleLoadData, hipModuleLoadData, (void **, const void *))                  \
    X(module_unload, cuModuleUnload, hipModuleUnload, (void *))                                   \
    X(function_get, cuModuleGetFunction, hipModuleGetFunction, (void **, void *, const char *))   \
    X(launch, cuLaunchKernel, hipModuleLaunchKernel,                                              \
      (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *,      \
       void **, void **))                                                                         \
    X(capture_begin, cuStreamBeginCapture_v2, hipStreamBeginCapture, (void *, int))               \
    X(capture_end, cuStreamEndCapture, hipStreamEndCapture, (void *, void **))                    \
    X(graph_instantiate, cuGraphInstantiateWithFlags, hipGraphInstantiateWithFlags,               \
      (void **, void *, unsigned long long))                                                      \
    X(graph_destroy, cuGraphDestroy, hipGraphDestroy, (void *))                                   \
    X(graph_launch, cuGraphLaunch, hipGraphLaunch, (void *, void *))                              \
    X(executable_destroy, cuGraphExecDestroy, hipGraphExecDestroy, (void *))

#define CUDA_COMPILER_FUNCTIONS(X)                                                                \
    X(version, nvrtcVersion, hiprtcVersion, (int *, int *))                                       \
    X(create, nvrtcCreateProgram, hiprtcCreateProgram,                                            \
      (void **, const char *, const char *, int, const char *const *, const char *const *))       \
    X(destroy, nvrtcDestroyProgram, hiprtcDestroyProgram, (void **))                              \
    X(compile, nvrtcCompileProgram, hiprtcCompileProgram, (void *, int, const char *const *))     \
    X(log_bytes, nvrtcGetProgramLogSize, hiprtcGetProgramLogSize, (void *, size_t *))             \
    X(log, nvrtcGetProgramLog, hiprtcGetProgramLog, (void *, char *))                             \
    X(binary_bytes, nvrtcGetCUBINSize, hiprtcGetCodeSize, (void *, size_t *))                     \
    X(binary, nvrtcGetCUBIN, hiprtcGetCode, (void *, char *))
// clang-format on

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator. */
#define CUDA_MEMBER(name, cuda_symbol, hip_symbol, parameters) int(*name) parameters;

/* Why something cannot be used. */
struct cuda_refusal {
    char reason[512];
    const char *cure;
};

struct cuda_device;

/* One vendor's libraries. Functions that return an int give 0 or the vendor's error. */
struct cuda_api {
    CUDA_DRIVER_FUNCTIONS(CUDA_MEMBER)
    struct {
        CUDA_COMPILER_FUNCTIONS(CUDA_MEMBER)
    } compiler;
    char driver_name[32], compiler_name[32]; /* with their versions */
    struct cuda_device *devices;

    const char *backend, *platform;
    const char *listing_cure;     /* for a GPU that does not show or answer */
    const char *contraction[2];   /* the compiler's option to forbid it, and to allow it */
    const char *options_variable; /* of the environment, that adds to the options; or NULL */
    void *launch_end;             /* of the list that starts with CUDA_LAUNCH_BUFFER */
    bool keeps_images;            /* a module points into the image that it was loaded from */

    /* These fill in the functions and the names. */
    bool (*load_driver)(struct cuda_refusal *refusal);
    bool (*load_compiler)(struct cuda_refusal *refusal);
    /* Whether the machine has such a GPU and the job does not hide it. This needs no library. */
    bool (*has_gpu)(void);
    /* Fills in the rest of a device that has its handle and its name. */
    bool (*examine)(struct cuda_device *device, struct cuda_refusal *refusal);
    /* Writes an error's description, its name, and any advice. */
    void (*explain)(int result, char *text, size_t bytes);

    /* A context says which GPU a thread's calls go to. It is NULL only if there is none. */
    int (*context_retain)(void **context, int device);
    int (*context_get)(void **context);
    int (*context_set)(void *context);
    bool has_contexts; /* that the program can see and make */
    /* A NULL stream is the current context's. */
    int (*stream_owner)(void *stream, int *device, void **context);
    unsigned device_memory_type; /* as CUDA_POINTER_MEMORY_TYPE gives it */
    /* Optional. Lets a function have this much local memory, static and dynamic together. */
    int (*allow_local_bytes)(void *function, size_t bytes);
};

/* Returns false, for the caller to return. */
__attribute__((format(printf, 3, 4))) bool cuda_refuse(struct cuda_refusal *refusal,
                                                       const char *cure, const char *format, ...);

struct cuda_symbol {
    const char *name;
    void *member;
};

/* Takes a list that ends with a NULL name. Returns the first that the library lacks, or NULL. */
const char *cuda_bind(void *library, const struct cuda_symbol *symbols);

/* Calls `attempt` with "", for the loader's own path, and then with the lib64/ and lib/ of each
 * root that is not NULL or empty, until it succeeds. */
bool cuda_search(const char *const *roots, size_t count,
                 bool (*attempt)(const char *folder, int major), int major);

/* Whether a value of CUDA_VISIBLE_DEVICES or its like, NULL if unset, leaves any GPU in sight. */
bool cuda_shows_gpus(const char *visible);

/* `action` completes "cuda: cannot ...". */
weft_status cuda_failure(const struct cuda_api *api, int result, const char *action);

static inline weft_status cuda_check(const struct cuda_api *api, int result, const char *action)
{
    return result == 0 ? WEFT_OK : cuda_failure(api, result, action);
}

#endif
