/* The back end that `cuda` and `hip` both are. It calls the vendor through a device's `api`. A
 * device's memory handle is its address. */
#ifndef WEFT_BACKENDS_CUDA_H
#define WEFT_BACKENDS_CUDA_H

#include <stdatomic.h>

#include "backends/cuda/api.h"
#include "backends/gpu/gpu.h"

enum { CUDA_MOST_OPTIONS = 12, CUDA_NAME_BYTES = 256 };

/* How the vendor's compiler is run for one GPU. */
struct cuda_target {
    char architecture[CUDA_NAME_BYTES + 32]; /* an option too */
    const char *options[CUDA_MOST_OPTIONS];
    int option_count;
    int (*code_bytes)(void *program, size_t *bytes);
    int (*code)(void *program, char *image);
};

struct cuda_device {
    const struct cuda_api *api;
    int handle;
    void *context; /* the one that the vendor's runtime and libraries use too */
    char name[CUDA_NAME_BYTES];
    char architecture[CUDA_NAME_BYTES]; /* "sm_90", "gfx90a:xnack-" */
    size_t cache_bytes;
    struct cuda_target target;
    struct gpu_limits limits;
    bool is_misread; /* the driver failed to give an attribute */
};

/* Device memory that a queue keeps, and that only grows. */
struct cuda_reserve {
    cuda_address address;
    size_t bytes;
};

/* An argument block that a captured graph copies from at each replay. */
struct cuda_kept_block {
    struct cuda_kept_block *next;
    char bytes[];
};

struct cuda_queue {
    const struct cuda_api *api;
    struct cuda_device *device;
    void *stream;
    struct cuda_reserve zeroed, scratch, arguments;
    /* In mapped memory, once a kernel on this queue has an assert. */
    _Atomic uint32_t *_Atomic fault;
    cuda_address fault_address;
    bool is_adopted; /* the stream is the program's */
    bool is_capturing;
    struct cuda_kept_block *kept;
};

/* Makes the device's context current, and returns another that was, for cuda_leave to put back. */
static inline void *cuda_enter(const struct cuda_device *device)
{
    void *current = NULL;
    device->api->context_get(&current);
    if (current == device->context) return NULL;
    device->api->context_set(device->context);
    return current;
}

static inline weft_status cuda_leave(const struct cuda_device *device, void *previous,
                                     weft_status status)
{
    if (previous) device->api->context_set(previous);
    return status;
}

/* Runs one call of the driver's on a device. */
#define CUDA_RETURN(device, call, action)                                              \
    do {                                                                               \
        void *previous_ = cuda_enter(device);                                          \
        return cuda_leave(device, previous_, cuda_check((device)->api, call, action)); \
    } while (0)

static inline cuda_address cuda_address_of(struct place place)
{
    return place.memory ? (cuda_address)(uintptr_t)place.memory + place.offset : 0;
}

/* device.c. An attribute that cannot be read is 0, and makes the device unusable. */
void cuda_discover(struct cuda_api *api, struct discovery *discovery);
int cuda_attribute(struct cuda_device *device, int which);

/* compiler.c. The caller frees the image. */
struct cuda_job {
    const char *name; /* of the kernel */
    char *source;
    const char *entry;
    bool contracts, has_dynamic_memory;
};
weft_status cuda_compile(const struct cuda_api *api, const struct cuda_target *target,
                         const struct cuda_job *job, char **image, size_t *bytes);
/* For a gpu_builder. The code is a function. */
weft_status cuda_build(const void *handle, const struct gpu_variant *variant,
                       enum gpu_effort effort, void **code);

/* The rest are members of struct backend. */
weft_status cuda_open(void *handle);
weft_status cuda_supports(void *handle, const weft_abi_kernel *kernel);
extern const struct interop cuda_interop;

weft_status cuda_alloc(void *handle, size_t bytes, void **memory);
void cuda_free(void *handle, void *memory);
weft_status cuda_alloc_mapped(void *handle, size_t bytes, void **memory, void **host);
void cuda_free_mapped(void *handle, void *memory, void *host);
weft_status cuda_pin(void *handle, void *host, size_t bytes);
void cuda_unpin(void *handle, void *host);
void *cuda_native_address(struct place place);
weft_status cuda_upload(void *queue, struct place to, const void *from, size_t bytes);
weft_status cuda_download(void *queue, void *to, struct place from, size_t bytes);
weft_status cuda_copy(void *queue, struct place to, struct place from, size_t bytes);
weft_status cuda_fill(void *queue, struct place to, size_t bytes, const void *pattern,
                      size_t pattern_bytes);

weft_status cuda_queue_create(void *handle, void **queue);
void cuda_queue_destroy(void *queue);
weft_status cuda_record(void *queue, bool timed, void **event);
void cuda_event_destroy(void *queue, void *event);
weft_status cuda_wait(void *queue, void *event);
weft_status cuda_follow(void *queue, void *event);
weft_status cuda_elapsed(void *queue, void *start, void *end, double *seconds);
/* Not a member: sees that the queue has a fault word. */
weft_status cuda_reserve_fault(struct cuda_queue *queue);

void cuda_fuse(void *queue, const struct chain *chain, size_t first, size_t end,
               struct fusion *fusion);
weft_status cuda_prepare(void *queue, const struct launch *launches, size_t count, void **prepared);
void cuda_foresee(void *handle, const weft_abi_kernel *kernel, void **cache);
void *cuda_find(void *queue, const struct launch *launch);
weft_status cuda_launch(void *queue, const struct launch *launches, size_t count, void *prepared);

weft_status cuda_capture_begin(void *queue);
weft_status cuda_capture_end(void *queue, void **graph);
weft_status cuda_replay(void *queue, void *graph);
void cuda_graph_destroy(void *handle, void *graph);

#define CUDA_BACKEND_MEMBERS                                                                       \
    .open = cuda_open, .queue_create = cuda_queue_create, .queue_destroy = cuda_queue_destroy,     \
    .fuse = cuda_fuse, .prepare = cuda_prepare, .find = cuda_find, .launch = cuda_launch,          \
    .alloc = cuda_alloc, .free = cuda_free, .alloc_mapped = cuda_alloc_mapped,                     \
    .free_mapped = cuda_free_mapped, .address = cuda_native_address, .upload = cuda_upload,        \
    .download = cuda_download, .copy = cuda_copy, .fill = cuda_fill, .record = cuda_record,        \
    .event_destroy = cuda_event_destroy, .wait = cuda_wait, .follow = cuda_follow,                 \
    .elapsed = cuda_elapsed, .capture_begin = cuda_capture_begin, .capture_end = cuda_capture_end, \
    .replay = cuda_replay, .graph_destroy = cuda_graph_destroy, .supports = cuda_supports,         \
    .foresee = cuda_foresee, .interop = &cuda_interop

#endif
