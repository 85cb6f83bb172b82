/* Waiting for a queue's work, and the failures that waiting brings to light.
 *
 * A launch records no event, since that would cost a good part of the launch. One is recorded when
 * another queue must follow this one, and whenever enough work has gone by to dwarf it, so that
 * waiting for a buffer means waiting for its own work and at most for some short work after it. */
#include "runtime/queue/timeline.h"

#include "runtime/core/lock.h"
#include "runtime/memory/buffer.h"
#include "runtime/plan/backlog.h"
#include "runtime/queue/queue.h"

bool mark_is_done(struct mark mark)
{
    return !mark.queue || mark.ticket <= mark.queue->timeline.completed;
}

uint64_t timeline_cover_foreign_work(weft_queue *queue)
{
    struct timeline *timeline = &queue->timeline;
    if (queue->lane.device->inherited) return timeline->completed;
    /* Otherwise a thread is handing work to the device, and will count this with its own. */
    if (timeline->submitted == timeline->issued) timeline->submitted++;
    return ++timeline->issued;
}

void mark_close(struct mark *mark)
{
    if (mark->ticket == TICKET_OPEN) mark->ticket = timeline_cover_foreign_work(mark->queue);
}

void timeline_close_marks(weft_queue *queue)
{
    timeline_cover_foreign_work(queue);
    struct buffer *buffer;
    for (size_t b = 0; (buffer = buffer_at(b)); b++) {
        if (buffer->writer.queue == queue) mark_close(&buffer->writer);
        for (size_t r = 0; r < buffer->reader_count; r++)
            if (buffer->readers[r].queue == queue) mark_close(&buffer->readers[r]);
    }
}

weft_status timeline_check_sound(weft_queue *queue)
{
    struct failure *failure = &queue->timeline.failure;
    if (failure->status == WEFT_OK) return WEFT_OK;
    failure->is_reported = true;
    return fail(failure->status, "%s", failure_message(failure));
}

void timeline_report_failure(weft_queue *queue, const char *occasion)
{
    struct failure *failure = &queue->timeline.failure;
    if (failure->status == WEFT_OK || failure->is_reported) return;
    failure->is_reported = true;
    log_warning("%s with a failure that no call has returned: %s", occasion,
                failure_message(failure));
}

void timeline_fail(weft_queue *queue, weft_status status, uint64_t ticket)
{
    failure_keep(&queue->timeline.failure, status, weft_error_message());
    struct buffer *buffer;
    for (size_t b = 0; (buffer = buffer_at(b)); b++)
        if (buffer->writer.queue == queue && buffer->writer.ticket >= ticket && !buffer->dead)
            failure_keep(&buffer->failure, status, weft_error_message());
}

/* The earliest fence that follows this ticket, or NULL. */
static struct fence *fence_after(struct timeline *timeline, uint64_t ticket)
{
    struct fence *best = NULL;
    for (struct fence *fence = timeline->fences; fence < timeline->fences + FENCES; fence++)
        if (fence->ticket >= ticket && (!best || fence->ticket < best->ticket)) best = fence;
    return best;
}

/* A fence that has been passed, or if `must`, the latest that no thread is waiting at. */
static struct fence *fence_to_reuse(struct timeline *timeline, bool must)
{
    struct fence *latest = NULL;
    for (struct fence *fence = timeline->fences; fence < timeline->fences + FENCES; fence++) {
        if (fence->waiters) continue;
        if (fence->ticket <= timeline->completed) return fence;
        if (!latest || fence->ticket > latest->ticket) latest = fence;
    }
    return must ? latest : NULL;
}

static weft_status fence_record(weft_queue *queue, struct fence *fence)
{
    fence->ticket = 0;
    TRY(queue->lane.device->backend->record(queue->lane.native, false, &fence->event));
    fence->ticket = queue->timeline.submitted;
    return WEFT_OK;
}

void timeline_separate(weft_queue *queue, double cost)
{
    struct timeline *timeline = &queue->timeline;
    const double long_cost = queue->lane.device->properties.type == WEFT_DEVICE_GPU ? 1e9 : 5e7;
    timeline->cost_since_fence += cost + LEAST_COST;
    if (timeline->cost_since_fence < long_cost) return;
    timeline->cost_since_fence = 0;
    if (timeline->submitted <= timeline->completed || fence_after(timeline, timeline->submitted))
        return;
    struct fence *fence = fence_to_reuse(timeline, false);
    if (fence) fence_record(queue, fence); /* A device that fails here fails the work as well. */
}

static bool may_yet_assert(const struct timeline *timeline, uint64_t ticket)
{
    return timeline->last_asserting > timeline->completed && timeline->first_asserting <= ticket;
}

bool timeline_can_follow(const weft_queue *queue, struct mark mark)
{
    if (mark.queue == queue || mark_is_done(mark)) return true;
    if (!queue) return false;
    /* An assert must be known before work on another queue is let in. It does not stop a device,
     * and a worker would look for it on the buffer too late: after a discard, for one. */
    const struct timeline *other = &mark.queue->timeline;
    if (may_yet_assert(other, mark.ticket)) return false;
    if (device_is_host(queue->lane.device)) return queue->worker != NULL;
    return mark.queue->lane.device == queue->lane.device && mark.ticket <= other->submitted &&
           other->waiters < FENCES;
}

weft_status timeline_follow(weft_queue *queue, struct mark mark)
{
    if (mark.queue == queue || mark_is_done(mark)) return WEFT_OK;
    struct fence *fence = fence_after(&mark.queue->timeline, mark.ticket);
    if (!fence) {
        fence = fence_to_reuse(&mark.queue->timeline, true);
        TRY(fence_record(mark.queue, fence));
    }
    return queue->lane.device->backend->follow(queue->lane.native, fence->event);
}

/* A device does not say which work failed, so all that is not known to be sound is suspect. */
static void note_failure(weft_queue *queue, weft_status status)
{
    const struct timeline *timeline = &queue->timeline;
    uint64_t suspect = timeline->completed + 1;
    if (status == WEFT_ERROR_ASSERT && timeline->first_asserting > suspect)
        suspect = timeline->first_asserting;
    timeline_fail(queue, status, suspect);
}

static void wait_for_device(weft_queue *queue, uint64_t ticket)
{
    struct timeline *timeline = &queue->timeline;
    struct fence *fence = fence_after(timeline, ticket);
    void *event = fence ? fence->event : NULL;
    const uint64_t reached = fence ? fence->ticket : timeline->submitted;
    struct saved_message message;
    message_save(&message);

    timeline->waiters++;
    if (fence) fence->waiters++;
    runtime_unlock();
    const weft_status status = queue->lane.device->backend->wait(queue->lane.native, event);
    runtime_lock();
    if (fence) fence->waiters--;
    timeline->waiters--;

    if (status != WEFT_OK) {
        note_failure(queue, status);
        message_restore(&message);
    }
    if (reached > timeline->completed) timeline->completed = reached;
    runtime_announce();
}

void timeline_await(struct mark mark)
{
    while (!mark_is_done(mark)) {
        const struct timeline *timeline = &mark.queue->timeline;
        if (backlog_flush_to(mark, "its results or its arrays are wanted")) continue;
        /* A failed assert is reported once, so a second waiter could miss it. */
        const bool taken = timeline->waiters && may_yet_assert(timeline, UINT64_MAX);
        if (device_is_host(mark.queue->lane.device) || timeline->submitted < mark.ticket || taken)
            runtime_sleep();
        else
            wait_for_device(mark.queue, mark.ticket);
    }
}
