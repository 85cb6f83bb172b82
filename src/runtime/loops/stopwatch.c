#include "runtime/loops/stopwatch.h"

static bool record(weft_queue *queue, void **event)
{
    if (queue_enter(__func__, queue) != WEFT_OK) return false;
    const weft_status status = queue->lane.device->backend->record(queue->lane.native, true, event);
    queue_leave(queue);
    return status == WEFT_OK;
}

void stopwatch_start(struct stopwatch *watch, weft_queue *queue)
{
    *watch = (struct stopwatch){0};
    if (record(queue, &watch->start)) watch->queue = queue;
}

/* A failure of the work stays on the queue, for the next launch to find. */
double stopwatch_stop(struct stopwatch *watch, bool is_wanted)
{
    if (!watch->queue) return 0;
    const struct backend *backend = watch->queue->lane.device->backend;
    void *native = watch->queue->lane.native, *end = NULL;
    double seconds = 0;
    if (is_wanted && record(watch->queue, &end) && weft_queue_wait(watch->queue) == WEFT_OK &&
        backend->wait(native, end) == WEFT_OK &&
        backend->elapsed(native, watch->start, end, &seconds) != WEFT_OK)
        seconds = 0;
    backend->event_destroy(native, watch->start);
    if (end) backend->event_destroy(native, end);
    return seconds;
}
