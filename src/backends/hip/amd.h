/* The part of HIP that has no twin in CUDA's driver. The rest is in ../cuda/api.h. */
#ifndef WEFT_BACKENDS_HIP_AMD_H
#define WEFT_BACKENDS_HIP_AMD_H

#include "backends/cuda/api.h"

enum { HIP_INVALID_DEVICE = 101, HIP_INVALID_HANDLE = 400 };

/* ROCm 6 has renumbered the types of memory. Here and below, ROCm 7 is as 6. */
enum { HIP_5_DEVICE_MEMORY = 1, HIP_6_DEVICE_MEMORY = 2 };

enum {
    HIP_L2_BYTES = 19,
    HIP_MAX_GRID_X = 29, /* y and z follow */
    HIP_MAX_THREADS = 56,
    HIP_MULTIPROCESSORS = 63,
    HIP_SHARED_BYTES = 74,
    HIP_WAVE_SIZE = 87
};

#define HIP_LAUNCH_END ((void *)3)

/* Only hipDeviceProp_t names a GPU's architecture. ROCm 6 has rearranged it, and gives the function
 * that fills it a new symbol. */
enum { HIP_PROPERTIES_BYTES = 1472, HIP_5_ARCHITECTURE_AT = 396, HIP_6_ARCHITECTURE_AT = 1160 };
#define HIP_5_PROPERTIES "hipGetDeviceProperties"
#define HIP_6_PROPERTIES "hipGetDevicePropertiesR0600"

extern struct cuda_api amd_api;

extern struct amd {
    const char *(*error_name)(int result);
    const char *(*error_text)(int result);
    int (*current_get)(int *device);
    int (*current_set)(int device);
    int (*stream_device)(void *stream); /* negative if it is no stream */
    int (*allocation)(cuda_address *start, size_t *bytes, cuda_address address);
    int (*properties)(void *properties, int device);
    int major; /* of ROCm */
} amd;

/* Members of amd_api. The compiler may be loaded even if the driver did not start. */
bool amd_load_driver(struct cuda_refusal *refusal);
bool amd_load_compiler(struct cuda_refusal *refusal);
void amd_explain(int result, char *text, size_t bytes);

/* Sets the target for an architecture such as "gfx90a:xnack-", with waves of 32 or 64 threads. */
struct cuda_target;
void amd_aim(struct cuda_target *target, const char *architecture, int wave);

#endif
