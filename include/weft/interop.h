/* Working beside other libraries, such as cuBLAS or SYCL, on the same queues and memory.
 *
 * To borrow is to get a native handle of something that Weft made, and to adopt is to have Weft use
 * something that the program made. Neither copies memory or changes its owner. Each call names the
 * API that its handles belong to, and fails with WEFT_ERROR_UNSUPPORTED on a device that does not
 * speak it. Handles are plain pointers here, so no vendor's header is needed.
 *
 *     api            queue                      memory
 *     "cuda"         cudaStream_t or CUstream   a device pointer
 *     "hip"          hipStream_t                a device pointer
 *     "opencl"       cl_command_queue           cl_mem
 *
 * A level-zero device speaks "opencl", and "level-zero" as well to weft_device_get_native. */
#ifndef WEFT_INTEROP_H
#define WEFT_INTEROP_H

#include <weft/weft.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What an API lacks is NULL, or -1. The handles are Weft's, and last as long as the process. */
typedef struct weft_native_device {
    size_t size;
    void *platform;  /* cl_platform_id, ze_driver_handle_t */
    void *device;    /* cl_device_id, ze_device_handle_t */
    void *context;   /* cl_context, or the primary CUcontext */
    int32_t ordinal; /* for cudaSetDevice or hipSetDevice */
} weft_native_device;

/* Opens the device, if the handles need that. */
WEFT_API weft_status weft_device_get_native(weft_device *device, const char *api,
                                            weft_native_device *out);

/* The native queue, which lasts until the queue is released. Work that the program puts there runs
 * in order with Weft's, and weft_queue_wait and weft_queue_release wait for it too. A graph does
 * not record it. */
WEFT_API weft_status weft_queue_borrow(weft_queue *queue, const char *api, void **out);

/* Makes a queue that puts its work on the program's native queue, and shares it as a borrowed one.
 * The selector is a back end, such as "cuda", and the native queue says which of its devices. With
 * a number, as in "cuda:1", a native queue of any other is refused. The flags are those of
 * weft_queue_create.
 *
 * A stream must be in its device's primary context, and outlive the queue; NULL is the default
 * stream. An OpenCL queue must be in order, and is retained. Its context is adopted with it, and is
 * retained for good: weft_queue_device gives one device for all the queues of a context. */
WEFT_API weft_status weft_queue_adopt(const char *selector, void *native, uint32_t flags,
                                      weft_queue **out);

/* Lends a buffer to the work that the program now puts on the native queue. It counts as a launch
 * that reads the buffer, or with WEFT_READ_WRITE one that writes it too: a stale copy is brought up
 * to date, that work follows earlier work on the buffer on any queue, and later uses follow it. It
 * waits no more than a launch does.
 *
 * Weft's work on this queue does not end that access. The program may enqueue writes until the
 * buffer is discarded, accessed, or used by another queue; and reads until it is discarded, or an
 * access or another queue may write it. Then it must borrow again.
 *
 * `pointer`'s byte is `*offset` bytes into `*memory`. With device pointers the offset is always 0.
 * `offset` may be NULL, and any other offset is then refused. The memory stays in one place for as
 * long as the buffer lasts. */
WEFT_API weft_status weft_buffer_borrow(weft_queue *queue, const char *api, const void *pointer,
                                        int32_t mode, void **memory, size_t *offset);

/* Makes a buffer whose copy on the queue's device is the program's own memory, from `offset` on.
 * `*out` names it like any other, and the host may use that. It starts as
 * if just borrowed with WEFT_READ_WRITE, so work on the native queue may still be writing it.
 *
 * Refused: memory of another device or context, too little of it, and memory that is already part
 * of a buffer. weft_buffer_unwrap ends the buffer, and leaves the latest data in this memory. Until
 * then a device pointer must not be freed, and a cl_mem is retained. */
WEFT_API weft_status weft_buffer_adopt(weft_queue *queue, const char *api, void *memory,
                                       size_t offset, size_t bytes, void **out);

#ifdef __cplusplus
}
#endif

#endif
