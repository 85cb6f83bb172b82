/* What the files of the OpenCL back end share. Each device has a context of its own, and a piece of
 * device memory is a cl_mem. */
#ifndef WEFT_BACKENDS_OPENCL_H
#define WEFT_BACKENDS_OPENCL_H

#include <pthread.h>

#include "backends/gpu/gpu.h"
#include "backends/opencl/api.h"

struct opencl_device {
    cl_platform_id platform;
    cl_device_id id;
    cl_context context;
    struct opencl_device *twin; /* the next that is this device in a context of the program's */
    char *name;
    char driver[128]; /* its version */
    char *identity;   /* the platform, device and driver, with their versions */
    struct gpu_limits limits;
    cl_device_fp_config floats;
    cl_ulong largest_allocation;
    bool is_cpu, is_pocl, is_rusticl, is_oclgrind, has_doubles, has_atomics_64;
};

/* Device memory that a queue keeps from one launch to the next. It only grows. */
struct opencl_reserve {
    cl_mem memory;
    size_t bytes;
};

/* Where a queue's kernels leave failed asserts and what they print. */
struct opencl_report {
    pthread_mutex_t lock; /* keeps a launch from coming between a read and the reset after it */
    cl_mem memory;
    bool is_unread;
};

struct opencl_queue {
    struct opencl_device *device;
    cl_command_queue commands;
    struct opencl_reserve zeroed, scratch, arguments;
    struct opencl_report report;
    bool is_untimed, has_warned; /* an adopted queue need not keep times */
};

/* A compiled program's entry point. */
struct opencl_code {
    pthread_mutex_t lock; /* arguments are set on the kernel itself, which all queues share */
    cl_kernel kernel;
    bool has_run[2]; /* on a small grid, and on a large one */
};

extern const struct backend opencl_backend;

/* device.c */
void opencl_discover(struct discovery *discovery);
/* For another back end: makes a device of its own from the one with this UUID. Returns NULL, or why
 * it cannot. The properties have no strings. */
const char *opencl_find(const uint8_t uuid[CL_UUID_SIZE_KHR], struct opencl_device **device,
                        weft_device_properties *properties);
weft_status opencl_open(void *opaque);
weft_status opencl_alloc(void *opaque, size_t bytes, void **memory);
void opencl_free(void *device, void *memory);

/* queue.c. Takes over a reference to `commands`, even on failure. */
weft_status opencl_queue_wrap(struct opencl_device *device, cl_command_queue commands, void **made);

/* interop.c */
extern const struct interop opencl_interop;

/* program.c: for a gpu_builder. */
weft_status opencl_build(const void *device, const struct gpu_variant *variant,
                         enum gpu_effort effort, void **made);

/* launch.c */
weft_status opencl_supports(void *opaque, const weft_abi_kernel *kernel);
void opencl_foresee(void *device, const weft_abi_kernel *kernel, void **cache);
void opencl_fuse(void *opaque, const struct chain *chain, size_t first, size_t end,
                 struct fusion *fusion);
weft_status opencl_prepare(void *opaque, const struct launch *launches, size_t count,
                           void **prepared);
weft_status opencl_launch(void *opaque, const struct launch *launches, size_t count,
                          void *prepared);

/* report.c */
weft_status opencl_report_reserve(struct opencl_queue *queue);
/* Prints what kernels have printed, and fails if an assert has. */
weft_status opencl_report_read(struct opencl_queue *queue);

#endif
