/* Weft's host interface: devices, queues, buffers, graphs, errors and the profiler.
 *
 * Every call is thread-safe. One that can fail returns a weft_status and leaves its reason in
 * weft_error_message; a refused call changes nothing. The library never exits, aborts or prints
 * unasked, except for warnings, which go through the log callback. Structs that begin with `size`
 * only grow at the end: set it to the struct's sizeof before the call. */
#ifndef WEFT_WEFT_H
#define WEFT_WEFT_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <weft/types.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WEFT_API __attribute__((visibility("default")))

typedef struct weft_device weft_device;
typedef struct weft_queue weft_queue;
typedef struct weft_graph weft_graph;
typedef struct weft_abi_kernel weft_kernel;

/* The library's version, such as "0.2.0". */
WEFT_API const char *weft_version(void);

/* ---- Errors and the log ---- */

typedef int32_t weft_status;
enum {
    WEFT_OK = 0,
    WEFT_ERROR_INVALID = 1,     /* a wrong argument, or a call at the wrong time */
    WEFT_ERROR_MEMORY = 2,      /* the host or the device is out of memory */
    WEFT_ERROR_NO_DEVICE = 3,   /* the selector names no device that can be used */
    WEFT_ERROR_UNSUPPORTED = 4, /* the device, or this version of Weft, cannot do it */
    WEFT_ERROR_BOUNDS = 5,      /* an access is certain to be out of bounds */
    WEFT_ERROR_COMPILE = 6,     /* the device's compiler refused a kernel */
    WEFT_ERROR_DEVICE = 7,      /* the device or its driver failed */
    WEFT_ERROR_ASSERT = 8,      /* an assert in a kernel failed */
    WEFT_ERROR_FILE = 9,        /* a file could not be written */
    WEFT_ERROR_CHECK = 10       /* the check device found a mistake in the program */
};

/* Why this thread's last failed call failed, or "". It holds until this thread's next failure. */
WEFT_API const char *weft_error_message(void);

/* For libraries built on Weft: sets that message as printf would, and returns `status`. */
WEFT_API __attribute__((format(printf, 2, 3))) weft_status weft_error_set(weft_status status,
                                                                          const char *format, ...);

/* For applications: if the call fails, print why and exit with status 1. */
#define WEFT_CHECK(call)                                                                    \
    do {                                                                                    \
        if ((call) != WEFT_OK) {                                                            \
            fprintf(stderr, "%s:%d: weft: %s\n", __FILE__, __LINE__, weft_error_message()); \
            exit(1);                                                                        \
        }                                                                                   \
    } while (0)

enum { WEFT_LOG_WARNING = 1, WEFT_LOG_INFO = 2 };

/* Called on any thread, one message at a time, with no final newline. It must not call Weft. */
typedef void weft_log_callback(int32_t level, const char *message, void *context);

/* Sends every message to the callback. NULL restores the default, which writes warnings to
 * standard error, and information too under WEFT_LOG=info. */
WEFT_API void weft_log_set_callback(weft_log_callback *callback, void *context);

/* ---- Devices ---- */

enum { WEFT_DEVICE_CPU = 1, WEFT_DEVICE_GPU = 2, WEFT_DEVICE_OTHER = 3 };

/* Devices and their strings last as long as the process. No string is NULL. */
typedef struct weft_device_properties {
    size_t size;
    const char *selector; /* names this device alone: "cuda:1" */
    const char *backend;  /* "cuda" */
    const char *name;
    const char *platform;
    const char *driver;     /* its version */
    const char *extensions; /* separated by spaces */
    int32_t type;           /* WEFT_DEVICE_... */
    int32_t compute_units;  /* multiprocessors, or the threads that a launch may use */
    int32_t largest_group;  /* threads in a work-group */
    int32_t fp64;           /* 1 if it runs kernels that use double */
    int32_t atomics_64;     /* 1 if it has 64-bit atomics */
    int32_t host_memory;    /* 1 if kernels work on the host's own copy of a buffer */
    uint64_t memory_bytes;
    uint64_t local_memory_bytes; /* fast memory for one group's arrays; on a CPU, one core's L2 */
    uint64_t cache_bytes;        /* the last level */
} weft_device_properties;

/* The name of each back end that Weft knows, in this build or not, in the default selector's order
 * of preference; NULL past the last. Each has a device or an unusable entry. This starts none. */
WEFT_API const char *weft_backend_name(size_t index);

/* The usable device with this index, or NULL past the last. This starts every back end. */
WEFT_API weft_device *weft_device_at(size_t index);
WEFT_API size_t weft_device_count(void);

/* The device that weft_queue_create would choose. This starts only the back ends it must. */
WEFT_API weft_status weft_device_select(const char *selector, weft_device **out);

WEFT_API weft_status weft_device_get_properties(const weft_device *device,
                                                weft_device_properties *out);

/* 1 if that whole word is among the device's extensions, else 0. */
WEFT_API int32_t weft_device_has_extension(const weft_device *device, const char *name);

/* A kernel, by its name, once its NAME.weft.h is included. */
#define WEFT_KERNEL_OF(name) weft_kernel_of_##name()

/* WEFT_OK if the device has all that the kernel needs. Otherwise the failure that every launch of
 * it there would give, usually WEFT_ERROR_UNSUPPORTED, with the reason. It compiles nothing. */
WEFT_API weft_status weft_device_check_kernel(const weft_device *device, const weft_kernel *kernel);

/* A back end or device that cannot be used. */
typedef struct weft_unusable {
    size_t size;
    const char *backend;
    const char *name; /* of the device; "" for a whole back end */
    const char *reason;
    const char *cure;
} weft_unusable;

WEFT_API size_t weft_unusable_count(void);
WEFT_API weft_status weft_unusable_get(size_t index, weft_unusable *out);

/* ---- Queues ---- */

/* By default a GPU's queue is asynchronous, and a CPU's runs its work in the caller. */
enum { WEFT_QUEUE_ASYNC = 1, WEFT_QUEUE_BLOCKING = 2 };

/* Makes an in-order queue. A selector is a back end (see weft_backend_name) or a
 * class ("gpu", "cpu") with an optional number ("cuda:1"), or a list to try in order
 * ("cuda,openmp"). Without a number, the process's node-local MPI rank picks among the devices.
 * NULL or "" means $WEFT_DEVICE, or else the best device here. */
WEFT_API weft_status weft_queue_create(const char *selector, uint32_t flags, weft_queue **out);

/* Waits for all work so far. The first asynchronous failure sticks: this call and all later work
 * on the queue return it. */
WEFT_API weft_status weft_queue_wait(weft_queue *queue);

/* Waits for the queue's work, and drops a recording in progress. A failure that no call has
 * returned is logged as a warning, here or at exit. NULL is allowed. */
WEFT_API void weft_queue_release(weft_queue *queue);

/* NULL for a NULL queue. */
WEFT_API weft_device *weft_queue_device(const weft_queue *queue);

/* ---- Buffers ----
 *
 * A buffer is host memory that Weft mirrors on the devices that use it, and copies only where it
 * is stale. Any pointer into it names it. The host may read and write it at any time, except while
 * an asynchronous CPU queue is using it. In a program linked with -fweft-loops, heap, static,
 * mapped and stack arrays are buffers too. */

enum { WEFT_READ = 1, WEFT_READ_WRITE = 3 };

/* A buffer that reads as zeros, aligned to 256 bytes, with no page touched. NULL on failure. */
WEFT_API void *weft_buffer_alloc(size_t bytes);

/* Safe while work is in flight: it waits for the buffer's own. NULL is allowed; any other pointer
 * that weft_buffer_alloc did not return is left alone, with a warning. */
WEFT_API void weft_buffer_free(void *base);

/* Makes the caller's memory a buffer until it is unwrapped. It may not overlap another. Zero bytes
 * overlap nothing, and may be at any address, even NULL. */
WEFT_API weft_status weft_buffer_wrap(void *memory, size_t bytes);

/* Waits for the buffer's work and brings its data home, to the memory that was wrapped or adopted.
 * If that work failed, this returns the failure and still gives the memory back. */
WEFT_API weft_status weft_buffer_unwrap(void *base);

/* A hint that the host will use all of the buffer: waits for its work, and brings it home. It fails
 * if work that wrote the buffer failed, until the buffer is discarded or wholly overwritten by a
 * copy or fill. */
WEFT_API weft_status weft_buffer_access(const void *pointer, int32_t mode);

/* The same for the copy on the queue's device, to lend it to a library such as MPI. `*out` is the
 * address of `pointer`'s byte there, and may be read until the host or work may write the buffer,
 * and written until either uses it. WEFT_ERROR_UNSUPPORTED where memory has no address, as under
 * OpenCL. For a library that works on the queue itself, <weft/interop.h> has a way that does not
 * wait. */
WEFT_API weft_status weft_buffer_access_native(weft_queue *queue, const void *pointer, int32_t mode,
                                               void **out);

/* Page-locks the host's copy until the buffer is freed or unwrapped, so that transfers to and from
 * the queue's device are faster. It does nothing where that would not help. */
WEFT_API weft_status weft_buffer_pin(weft_queue *queue, void *base);

/* Declares the contents dead, so that the next use copies nothing. */
WEFT_API weft_status weft_buffer_discard(void *base);

/* As memmove, in the queue's order. A side that is not in a buffer is done with on return. */
WEFT_API weft_status weft_copy(weft_queue *queue, void *destination, const void *source,
                               size_t bytes);

/* Repeats a pattern over part of a buffer. `bytes` must be a multiple of `pattern_bytes`. The
 * pattern is done with on return. */
WEFT_API weft_status weft_fill(weft_queue *queue, void *destination, size_t bytes,
                               const void *pattern, size_t pattern_bytes);

/* Copies between the host's memory and any device's, since the process began. A reduction's result
 * is not counted. */
typedef struct weft_transfers {
    size_t size;
    uint64_t to_device_count, to_device_bytes;
    uint64_t to_host_count, to_host_bytes;
} weft_transfers;

/* Those of the buffer that holds `pointer`, or all of them if it is NULL. */
WEFT_API weft_status weft_transfers_get(const void *pointer, weft_transfers *out);

/* ---- Graphs ---- */

/* From here the queue's launches, copies and fills are recorded, not run. Values and ranges are
 * copied, and buffers are bound. Waits, and memory that is not a buffer, are refused; the
 * recording stays usable. */
WEFT_API weft_status weft_graph_begin(weft_queue *queue);
WEFT_API weft_status weft_graph_end(weft_queue *queue, weft_graph **out);

/* 1 between those two calls, else 0. */
WEFT_API int32_t weft_queue_is_recording(weft_queue *queue);

/* Replays the graph on any queue, as one launch of all its buffers. It fails if one has been freed.
 * On a queue that is recording, it adds the graph's work to the recording. */
WEFT_API weft_status weft_graph_launch(weft_queue *queue, weft_graph *graph);

/* Safe while replays are in flight: it waits for them. NULL is allowed. */
WEFT_API void weft_graph_release(weft_graph *graph);

/* One recorded launch, copy or fill. Its strings last as long as the graph. */
typedef struct weft_graph_node {
    size_t size;
    const char *name;
    const char *reason; /* why it is not fused, or "" */
    int32_t fused; /* 1 if, on the device that recorded it, it runs as one with the node before */
} weft_graph_node;

WEFT_API size_t weft_graph_node_count(const weft_graph *graph);
WEFT_API weft_status weft_graph_node_get(const weft_graph *graph, size_t index,
                                         weft_graph_node *out);

/* ---- The profiler ----
 *
 * WEFT_PROFILE=1 turns it on and prints its table to standard error at exit. WEFT_TRACE=path turns
 * it on and writes a trace at exit. While it is off it costs nothing. */

/* Starts or stops collecting figures. Those collected so far are kept. */
WEFT_API void weft_profile_enable(int32_t on);

/* Waits for work that is being timed, and forgets all figures. */
WEFT_API void weft_profile_reset(void);

/* Name a stretch of this thread's work, for the profile and for NVTX. Regions nest, 64 deep. */
WEFT_API weft_status weft_region_begin(const char *name);
WEFT_API weft_status weft_region_end(void);

enum {
    WEFT_PROFILE_KERNEL = 1,    /* also a fused run, named as "copy+scale", a copy or a fill */
    WEFT_PROFILE_TO_DEVICE = 2, /* one buffer's transfers */
    WEFT_PROFILE_TO_HOST = 3,
    WEFT_PROFILE_COMPILE = 4, /* or loading from the cache */
    WEFT_PROFILE_REGION = 5   /* named with those around it, as "step/advect" */
};

/* Totals for one thing on one device. Its strings last as long as the process. */
typedef struct weft_profile_entry {
    size_t size;
    const char *name;
    const char *device; /* its selector; "" for a region */
    int32_t kind;
    uint64_t calls;
    uint64_t bytes;        /* read plus written; a kernel's are estimated from its subscripts */
    double seconds;        /* a kernel's on its device; anything else's on the host */
    double device_seconds; /* of a kernel, or of the kernels launched within a region */
} weft_profile_entry;

/* Waits for work that is being timed, and says how many entries there now are. */
WEFT_API size_t weft_profile_count(void);
WEFT_API weft_status weft_profile_get(size_t index, weft_profile_entry *out);

/* These two wait in the same way. The trace is JSON that Perfetto opens. */
WEFT_API weft_status weft_profile_print(FILE *stream);
WEFT_API weft_status weft_profile_write_trace(const char *path);

/* The bytes read plus written a second by a large copy. The first call for a device takes a moment
 * and some memory; later ones give the same figure. */
WEFT_API weft_status weft_device_measure_bandwidth(weft_device *device, double *bytes_per_second);

/* ---- Exact sums ---- */

/* Adds `other` to `sum`, with no rounding. */
WEFT_API void weft_exact_merge(weft_exact *sum, const weft_exact *other);

/* The nearest double, ties to even. */
WEFT_API double weft_exact_round(const weft_exact *sum);

#ifdef __cplusplus
}
#endif

#endif
