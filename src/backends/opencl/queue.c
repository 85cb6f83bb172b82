/* Queues, copies and events, and the back end's table. */
#include "backends/opencl/opencl.h"

static cl_command_queue commands_of(void *queue)
{
    return ((struct opencl_queue *)queue)->commands;
}

static cl_int finish(const struct opencl_queue *queue)
{
    /* Mesa 22's clFinish waits only for work that has not been flushed yet. */
    if (queue->device->is_rusticl) cl.EnqueueMarkerWithWaitList(queue->commands, 0, NULL, NULL);
    return cl.Finish(queue->commands);
}

weft_status opencl_queue_wrap(struct opencl_device *device, cl_command_queue commands, void **made)
{
    struct opencl_queue *queue = malloc(sizeof *queue);
    if (!queue) {
        cl.ReleaseCommandQueue(commands);
        return fail_out_of_memory();
    }
    *queue = (struct opencl_queue){.device = device, .commands = commands};
    pthread_mutex_init(&queue->report.lock, NULL);
    *made = queue;
    return WEFT_OK;
}

static weft_status queue_create(void *opaque, void **made)
{
    struct opencl_device *device = opaque;
    cl_int result;
    cl_command_queue commands =
        cl.CreateCommandQueue(device->context, device->id, CL_QUEUE_PROFILING_ENABLE, &result);
    TRY(opencl_check(result, "create a queue"));
    return opencl_queue_wrap(device, commands, made);
}

static void queue_destroy(void *opaque)
{
    struct opencl_queue *queue = opaque;
    finish(queue); /* the runtime knows nothing of the fills that reset its memory */
    opencl_free(queue->device, queue->zeroed.memory);
    opencl_free(queue->device, queue->scratch.memory);
    opencl_free(queue->device, queue->arguments.memory);
    opencl_free(queue->device, queue->report.memory);
    cl.ReleaseCommandQueue(queue->commands);
    pthread_mutex_destroy(&queue->report.lock);
    free(queue);
}

/* ---- Copies ---- */

static weft_status upload(void *queue, struct place to, const void *from, size_t bytes)
{
    return opencl_check(cl.EnqueueWriteBuffer(commands_of(queue), to.memory, CL_FALSE, to.offset,
                                              bytes, from, 0, NULL, NULL),
                        "copy to the device");
}

/* The runtime waits after every download, and a driver serves a small blocking read sooner. */
static weft_status download(void *queue, void *to, struct place from, size_t bytes)
{
    enum { SMALL_BYTES = 4096 };
    return opencl_check(cl.EnqueueReadBuffer(commands_of(queue), from.memory, bytes <= SMALL_BYTES,
                                             from.offset, bytes, to, 0, NULL, NULL),
                        "copy from the device");
}

static weft_status copy(void *queue, struct place to, struct place from, size_t bytes)
{
    return opencl_check(cl.EnqueueCopyBuffer(commands_of(queue), from.memory, to.memory,
                                             from.offset, to.offset, bytes, 0, NULL, NULL),
                        "copy on the device");
}

static weft_status fill_directly(void *queue, struct place to, size_t bytes, const void *pattern,
                                 size_t pattern_bytes)
{
    return opencl_check(cl.EnqueueFillBuffer(commands_of(queue), to.memory, pattern, pattern_bytes,
                                             to.offset, bytes, 0, NULL, NULL),
                        "fill device memory");
}

/* NVIDIA's driver never ends a fill of 2^31 patterns. So one that reaches anywhere near that far
 * into a buffer is copied from a piece, which OpenCL keeps until the copies are done. */
static weft_status fill(void *queue, struct place to, size_t bytes, const void *pattern,
                        size_t pattern_bytes)
{
    enum { MOST_PATTERNS = 1 << 30, PIECE_BYTES = 16 << 20 };
    if ((to.offset + bytes) / pattern_bytes <= MOST_PATTERNS)
        return fill_directly(queue, to, bytes, pattern, pattern_bytes);

    struct opencl_device *device = ((struct opencl_queue *)queue)->device;
    const size_t piece_bytes = bytes < PIECE_BYTES ? bytes : PIECE_BYTES;
    struct place piece = {0};
    TRY(opencl_alloc(device, piece_bytes, &piece.memory));
    weft_status status = fill_directly(queue, piece, piece_bytes, pattern, pattern_bytes);
    for (size_t done = 0; done < bytes && status == WEFT_OK; done += piece_bytes)
        status = copy(queue, (struct place){to.memory, to.offset + done}, piece,
                      bytes - done < piece_bytes ? bytes - done : piece_bytes);
    opencl_free(device, piece.memory);
    return status;
}

/* ---- Events. OpenCL cannot reuse one, and keeps it while anything waits for it. ---- */

static void event_destroy(void *queue, void *event)
{
    (void)queue;
    if (event) cl.ReleaseEvent(event);
}

static weft_status record(void *queue, bool timed, void **event)
{
    struct opencl_queue *own = queue;
    if (timed && own->is_untimed) {
        if (!own->has_warned)
            log_warning("the profiler cannot time work on an adopted OpenCL queue that was made "
                        "without CL_QUEUE_PROFILING_ENABLE");
        own->has_warned = true;
        return WEFT_ERROR_UNSUPPORTED;
    }
    cl_event marker;
    TRY(opencl_check(cl.EnqueueMarkerWithWaitList(commands_of(queue), 0, NULL, &marker),
                     "record an event"));
    event_destroy(queue, *event);
    *event = marker;
    return opencl_check(cl.Flush(commands_of(queue)), "start the queue's work");
}

static weft_status wait_for(void *queue, void *event)
{
    cl_event marker = event;
    TRY(opencl_check(marker ? cl.WaitForEvents(1, &marker) : finish(queue),
                     "finish the queue's work"));
    return opencl_report_read(queue);
}

static weft_status follow(void *queue, void *event)
{
    cl_event marker = event;
    return opencl_check(cl.EnqueueBarrierWithWaitList(commands_of(queue), 1, &marker, NULL),
                        "order two queues");
}

static weft_status time_of(cl_event marker, cl_ulong *nanoseconds)
{
    return opencl_check(cl.GetEventProfilingInfo(marker, CL_PROFILING_COMMAND_END,
                                                 sizeof *nanoseconds, nanoseconds, NULL),
                        "time an event");
}

static weft_status elapsed(void *queue, void *start, void *end, double *seconds)
{
    (void)queue;
    cl_ulong from, to;
    TRY(time_of(start, &from));
    TRY(time_of(end, &to));
    *seconds = to > from ? 1e-9 * (double)(to - from) : 0;
    return WEFT_OK;
}

const struct backend opencl_backend = {.name = "opencl",
                                       .drains_at_exit = true,
                                       .largest_pattern = 128,
                                       .discover = opencl_discover,
                                       .open = opencl_open,
                                       .supports = opencl_supports,
                                       .queue_create = queue_create,
                                       .queue_destroy = queue_destroy,
                                       .fuse = opencl_fuse,
                                       .prepare = opencl_prepare,
                                       .foresee = opencl_foresee,
                                       .launch = opencl_launch,
                                       .alloc = opencl_alloc,
                                       .free = opencl_free,
                                       .upload = upload,
                                       .download = download,
                                       .copy = copy,
                                       .fill = fill,
                                       .record = record,
                                       .event_destroy = event_destroy,
                                       .wait = wait_for,
                                       .follow = follow,
                                       .elapsed = elapsed,
                                       .interop = &opencl_interop};
