/* Times work without waiting for it. On the host that takes two looks at the clock. On a device a
 * pair of events goes round the work, and is read once the queue is known to have passed it. */
#include "runtime/core/lock.h"
#include "runtime/plan/plan.h"
#include "runtime/profile/profile.h"
#include "runtime/queue/queue.h"

enum { MOST_PENDING = 2048 };

struct timer {
    struct timer *next;
    struct tally *tally, *region;
    size_t bytes, saved_bytes;
    double enqueued;
    uint64_t ticket;
    void *start, *end;
};

/* A device's work is placed in the trace as early as it can have run. Needs the lock. */
static void book(struct lane *lane, const struct timer *timer, double seconds)
{
    const double start = timer->enqueued > lane->busy_until ? timer->enqueued : lane->busy_until;
    lane->busy_until = start + seconds;
    tally_add(timer->tally, start, seconds, timer->bytes,
              FIRST_QUEUE_TRACK + (int64_t)lane->number);
    if (timer->tally) timer->tally->figures.device_seconds += seconds;
    if (timer->tally) timer->tally->saved_bytes += timer->saved_bytes;
    for (struct tally *region = timer->region; region; region = region->parent) {
        region->figures.device_seconds += seconds;
        region->figures.bytes += timer->bytes;
    }
}

static weft_status time_on_host(const struct step *step, struct lane *lane, struct timer *timer)
{
    timer->enqueued = profile_now();
    TRY(step_perform_plainly(step, lane));
    const double seconds = profile_now() - timer->enqueued;
    runtime_lock();
    book(lane, timer, seconds);
    runtime_unlock();
    return WEFT_OK;
}

static struct timer *take_spare(struct lane *lane, struct timer wanted)
{
    runtime_lock();
    struct timer *timer = lane->spare_timers;
    if (timer) lane->spare_timers = timer->next;
    runtime_unlock();
    if (timer)
        wanted.start = timer->start, wanted.end = timer->end;
    else
        timer = malloc(sizeof *timer);
    if (timer) *timer = wanted;
    return timer;
}

/* Work is never failed for want of its timer. */
static weft_status time_on_device(const struct step *step, struct lane *lane, struct timer *wanted)
{
    const struct backend *backend = lane->device->backend;
    wanted->enqueued = profile_now();
    wanted->ticket = lane->ticket;
    struct timer *timer = take_spare(lane, *wanted);
    if (!timer) return step_perform_plainly(step, lane);

    bool timed = backend->record(lane->native, true, &timer->start) == WEFT_OK;
    const weft_status status = step_perform_plainly(step, lane);
    timed =
        timed && status == WEFT_OK && backend->record(lane->native, true, &timer->end) == WEFT_OK;
    if (!timed) timer->tally = NULL;

    runtime_lock();
    *(lane->pending_count++ ? &lane->last_timer->next : &lane->first_timer) = timer;
    lane->last_timer = timer;
    runtime_unlock();
    return status;
}

static weft_status time_step(const struct step *step, struct lane *lane, const char *name)
{
    struct timer timer = {.region = step->region,
                          .bytes = step->run ? step->run->bytes : work_bytes(step->works[0]),
                          .saved_bytes = step->run ? step->run->saved_bytes : 0};
    runtime_lock();
    timer.tally = tally_get(WEFT_PROFILE_KERNEL, lane->device, name);
    runtime_unlock();
    return (device_is_host(lane->device) ? time_on_host : time_on_device)(step, lane, &timer);
}

weft_status timer_perform(const struct step *step, struct lane *lane)
{
    const struct work *head = step->works[0];
    const char *name = step->run                   ? step->run->name
                       : head->kind == WORK_LAUNCH ? head->name
                       : head->kind == WORK_COPY   ? "weft_copy"
                                                   : "weft_fill";

    /* A copy that crosses to the host is booked as a transfer. */
    const bool crosses = head->kind == WORK_COPY && head->borrows && !device_is_host(lane->device);
    if (profile_is(PROFILE_MARKS)) nvtx_push(name);
    const weft_status status = profile_is(PROFILE_TIMES) && !crosses && !lane->capturing
                                   ? time_step(step, lane, name)
                                   : step_perform_plainly(step, lane);
    if (profile_is(PROFILE_MARKS)) nvtx_pop();
    return status;
}

void timers_collect(weft_queue *queue)
{
    struct lane *lane = &queue->lane;
    while (lane->pending_count && mark_is_done((struct mark){queue, lane->first_timer->ticket})) {
        struct timer *timer = lane->first_timer;
        double seconds;
        if (timer->tally && !lane->device->inherited &&
            lane->device->backend->elapsed(lane->native, timer->start, timer->end, &seconds) ==
                WEFT_OK)
            book(lane, timer, seconds);
        lane->pending_count--;
        lane->first_timer = timer->next;
        timer->next = lane->spare_timers;
        lane->spare_timers = timer;
    }
}

void timers_throttle(weft_queue *queue)
{
    if (queue->lane.pending_count > MOST_PENDING)
        timeline_await((struct mark){queue, queue->lane.first_timer->ticket});
    timers_collect(queue);
}

void timers_destroy(struct lane *lane)
{
    while (lane->spare_timers) {
        struct timer *timer = lane->spare_timers;
        lane->spare_timers = timer->next;
        if (timer->start) lane->device->backend->event_destroy(lane->native, timer->start);
        if (timer->end) lane->device->backend->event_destroy(lane->native, timer->end);
        free(timer);
    }
}
