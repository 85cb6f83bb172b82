/* The life of a queue. A released queue's struct is kept for the next one, because buffers go on
 * pointing at it in their marks. */
#include "runtime/queue/queue.h"

#include "runtime/core/chores.h"
#include "runtime/core/lock.h"
#include "runtime/interpose/interpose.h"
#include "runtime/memory/shadow.h"
#include "runtime/plan/backlog.h"
#include "runtime/plan/graph.h"
#include "runtime/profile/profile.h"
#include "support/deferral.h"

static weft_queue *all_queues;
static size_t all_queue_count;

size_t queue_count(void)
{
    return all_queue_count;
}

weft_queue *queue_first(void)
{
    return all_queues;
}

/* A struct with no device is free. Needs the lock. */
static weft_queue *spare_queue(void)
{
    for (weft_queue *queue = all_queues; queue; queue = queue->next)
        if (!queue->lane.device) return queue;
    weft_queue *queue = calloc(1, sizeof *queue);
    if (!queue) return NULL;
    pthread_mutex_init(&queue->turn, NULL);
    all_queue_count++;
    queue->next = all_queues;
    return all_queues = queue;
}

static weft_status take_lane(const struct lane *lane, uint32_t flags, weft_queue **out)
{
    weft_queue *queue = spare_queue();
    if (!queue) return fail_out_of_memory();
    const bool on_host = device_is_host(lane->device);
    queue->blocking = flags ? flags == WEFT_QUEUE_BLOCKING : device_is_on_cpu(lane->device);
    if (on_host && !queue->blocking) TRY(worker_create(queue));
    queue->lane = *lane;
    queue->is_shared = false;
    queue->live = true;
    backlog_open(queue, flags);
    *out = queue;
    return WEFT_OK;
}

weft_status queue_check_flags(const char *call, uint32_t flags)
{
    if (flags == 0 || flags == WEFT_QUEUE_ASYNC || flags == WEFT_QUEUE_BLOCKING) return WEFT_OK;
    return fail(WEFT_ERROR_INVALID,
                "%s: the flags are %#x; give 0, or one of WEFT_QUEUE_ASYNC and WEFT_QUEUE_BLOCKING",
                call, flags);
}

weft_status queue_start(struct lane *lane, uint32_t flags, weft_queue **out)
{
    weft_device *device = lane->device;
    profile_meet_device(device);
    runtime_lock();
    const weft_status status = take_lane(lane, flags, out);
    runtime_unlock();
    if (status != WEFT_OK) {
        lane_close(lane);
        return status;
    }
    log_info("a queue runs on %s, %s", device->properties.selector, device->properties.name);
    return WEFT_OK;
}

weft_status weft_queue_create(const char *selector, uint32_t flags, weft_queue **out)
{
    TRY(check_result(__func__, out));
    TRY(queue_check_flags(__func__, flags));
    interpose_refresh();
    weft_device *device;
    struct lane lane;
    TRY(device_select(selector, true, &device));
    TRY(lane_open(&lane, device));
    return queue_start(&lane, flags, out);
}

weft_status queue_enter(const char *call, weft_queue *queue)
{
    if (!queue) return fail(WEFT_ERROR_INVALID, "%s: the queue is NULL", call);
    deferral_begin();
    pthread_mutex_lock(&queue->turn);
    const weft_status status = queue->live
                                   ? device_check_alive(queue->lane.device)
                                   : fail(WEFT_ERROR_INVALID, "%s: the queue was released", call);
    if (status != WEFT_OK) queue_leave(queue);
    return status;
}

void queue_leave(weft_queue *queue)
{
    pthread_mutex_unlock(&queue->turn);
    deferral_end();
}

weft_status queue_drain(weft_queue *queue)
{
    timeline_await((struct mark){queue, queue->timeline.issued});
    return timeline_check_sound(queue);
}

weft_status weft_queue_wait(weft_queue *queue)
{
    TRY(queue_enter(__func__, queue));
    const bool recording = queue->recording != NULL, is_shared = queue->is_shared;
    queue_leave(queue);
    if (recording)
        return fail(WEFT_ERROR_INVALID,
                    "%s: the queue is recording a graph; wait after weft_graph_launch", __func__);
    runtime_lock();
    if (is_shared) timeline_cover_foreign_work(queue);
    weft_status status = queue_drain(queue);
    if (status == WEFT_OK && is_shared) status = pull_lent(queue);
    runtime_unlock();
    return status;
}

static void close_queue(weft_queue *queue)
{
    struct timeline *timeline = &queue->timeline;
    runtime_lock();
    backlog_close(queue);
    if (queue->is_shared) timeline_close_marks(queue);
    timeline_await((struct mark){queue, timeline->issued});
    while (timeline->waiters) runtime_sleep();
    timeline_report_failure(queue, "a queue is released");
    timers_collect(queue);
    if (queue->worker) worker_destroy(queue);
    runtime_unlock();

    const weft_device *device = queue->lane.device;
    for (int f = 0; f < FENCES && !device->inherited; f++)
        if (timeline->fences[f].event)
            device->backend->event_destroy(queue->lane.native, timeline->fences[f].event);
    lane_close(&queue->lane);

    runtime_lock();
    const uint64_t last = timeline->issued;
    failure_clear(&timeline->failure);
    *timeline = (struct timeline){.issued = last, .submitted = last, .completed = last};
    queue->live = false;
    queue->lane.device = NULL;
    runtime_unlock();
}

void weft_queue_release(weft_queue *queue)
{
    if (!queue) return;
    deferral_begin();
    pthread_mutex_lock(&queue->turn);
    if (queue->live) {
        weft_graph_release(queue->recording);
        queue->recording = NULL;
        close_queue(queue);
    } else {
        log_warning("%s: the queue was already released", __func__);
    }
    queue_leave(queue);
}

weft_device *weft_queue_device(const weft_queue *queue)
{
    return queue ? queue->lane.device : NULL;
}

void queues_collect_timers(void)
{
    for (weft_queue *queue = all_queues; queue; queue = queue->next) {
        backlog_flush(queue, "the profile is read");
        if (queue->lane.pending_count || (queue->worker && profile_is(PROFILE_TIMES)))
            timeline_await((struct mark){queue, queue->timeline.issued});
        timers_collect(queue);
    }
}

/* Work that a caller is still handing over is left: that caller may be the thread that exits. */
static uint64_t last_needed_at_exit(const weft_queue *queue)
{
    const struct timeline *timeline = &queue->timeline;
    const bool drains = queue->lane.device->backend->drains_at_exit;
    if (!queue->worker)
        return drains || timeline->last_asserting > timeline->submitted ? timeline->submitted
                                                                        : timeline->last_asserting;
    /* A worker's later jobs see that the process is exiting, and keep out of its library. */
    const uint64_t running = timeline->completed + (timeline->completed < timeline->issued);
    return drains && running > timeline->last_asserting ? running : timeline->last_asserting;
}

void queues_drain_for_exit(void)
{
    chores_stop();
    runtime_lock();
    for (weft_queue *queue = all_queues; queue; queue = queue->next) backlog_drain(queue);
    shadows_forbid();
    queues_collect_timers();
    for (weft_queue *queue = all_queues; queue; queue = queue->next) {
        if (!queue->live) continue;
        timeline_await((struct mark){queue, last_needed_at_exit(queue)});
        if (!queue->blocking) timeline_report_failure(queue, "the process exits");
    }
    pull_before_exit();
    runtime_unlock();
}

void queues_after_fork(void)
{
    for (weft_queue *queue = all_queues; queue; queue = queue->next) {
        struct timeline *timeline = &queue->timeline;
        pthread_mutex_init(&queue->turn, NULL);
        backlog_after_fork(queue);
        if (queue->worker) worker_after_fork(queue->worker);
        if (timeline->completed < timeline->issued)
            timeline_fail(queue,
                          fail(WEFT_ERROR_DEVICE, "work was in flight when the process forked, and "
                                                  "only the parent has it; wait before forking"),
                          timeline->completed + 1);
        timeline->submitted = timeline->completed = timeline->issued;
        timeline->waiters = 0;
        timeline->failure.is_reported = timeline->failure.status != WEFT_OK; /* by the parent */
    }
}
