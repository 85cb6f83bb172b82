/* The path that every launch, copy, fill and replay takes onto its queue.
 *
 * All that can refuse the work comes before it gets a ticket: memory on the device, compilation,
 * and bringing its buffers there. Only then are the buffers marked and the work performed.
 *
 * Every function here needs the lock. Taking it is a good part of a short launch's cost, so a
 * steady loop drops it only to perform the work. */
#include "runtime/core/kernel.h"
#include "runtime/core/lock.h"
#include "runtime/plan/backlog.h"
#include "runtime/plan/graph.h"
#include "runtime/plan/plan.h"
#include "runtime/plan/stopwatch.h"
#include "runtime/profile/profile.h"
#include "runtime/queue/queue.h"
#include "runtime/queue/work.h"

static weft_status bind_to_device(weft_queue *queue, struct work *work)
{
    struct lane *lane = &queue->lane;
    const size_t staging_bytes = work_staging_bytes(work, lane);
    if (staging_bytes > lane->staging_bytes) {
        TRY(queue_drain(queue));
        TRY(lane_grow_staging(lane, staging_bytes));
    }
    if (work->kind == WORK_LAUNCH) TRY(lane_grow_snapshots(lane, staging_bytes));
    return work_bind(work, lane);
}

/* Another thread may be flushing the launches before it. */
static weft_status prepare_kernel(weft_queue *queue, struct work *work)
{
    const bool pauses = queue->backlog && queue->lane.device->backend->prepare;
    if (pauses) backlog_pause(queue);
    const weft_status status =
        kernel_prepare(work->kernel_state, &queue->lane, &work->launch, 1, &work->prepared);
    if (pauses) backlog_resume(queue);
    return status;
}

/* A kernel's code and scratch take the device's memory too. */
__attribute__((cold)) static weft_status prepare_with_more_room(weft_queue *queue,
                                                                struct work *work)
{
    weft_status status = WEFT_ERROR_MEMORY;
    while (status == WEFT_ERROR_MEMORY && device_make_room(queue->lane.device))
        status = prepare_kernel(queue, work);
    return status;
}

static weft_status prepare(weft_queue *queue, struct work *work)
{
    struct lane *lane = &queue->lane;
    if (work->kind == WORK_GRAPH) TRY(graph_prepare(work, lane));
    if (!device_is_host(lane->device)) {
        const weft_status status = bind_to_device(queue, work);
        if (status != WEFT_OK) return fail(status, "%s: %s", work->name, weft_error_message());
    }
    if (work->kind != WORK_LAUNCH) return WEFT_OK;
    const weft_status status = prepare_kernel(queue, work);
    return status == WEFT_ERROR_MEMORY ? prepare_with_more_room(queue, work) : status;
}

static weft_status follow_earlier_work(weft_queue *queue, const struct work *work)
{
    if (work->after) TRY(timeline_follow(queue, *work->after));
    TRY(uses_follow(work->uses, work->use_count, queue));
    timeline_separate(queue, work->cost);
    return WEFT_OK;
}

static weft_status settle(weft_queue *queue, const struct work *work, bool is_lazy)
{
    do {
        TRY(timeline_check_sound(queue));
        if (queue->worker) TRY(worker_make_room(queue, work));
        if (work->after && !timeline_can_follow(queue, *work->after)) timeline_await(*work->after);
        TRY(uses_settle(work->uses, work->use_count, queue));
    } while ((work->after && !timeline_can_follow(queue, *work->after)) ||
             (queue->worker && !worker_has_room(queue, work)) ||
             (is_lazy && backlog_settle(queue, work)));
    return timeline_check_sound(queue);
}

struct admission {
    bool is_lazy;        /* it goes through the backlog */
    const char *urgency; /* why that must then be flushed at once, or NULL */
    bool writes_exposed;
};

/* Gives the work its ticket. */
static weft_status admit(weft_queue *queue, struct work *work, struct admission *admission)
{
    struct timeline *timeline = &queue->timeline;
    if (profile_is(PROFILE_TIMES)) {
        profile_name_buffers(work);
        timers_throttle(queue);
    }
    TRY(settle(queue, work, admission->is_lazy));
    if (queue->worker)
        worker_push(queue, work);
    else if (!device_is_host(queue->lane.device))
        TRY(follow_earlier_work(queue, work));
    if (admission->is_lazy) admission->urgency = backlog_push(queue, work);

    const struct mark mark = {queue, ++timeline->issued};
    queue->lane.ticket = mark.ticket;
    admission->writes_exposed = uses_commit(work->uses, work->use_count, mark);
    if (admission->writes_exposed && !admission->urgency)
        admission->urgency = "it writes bytes that cannot be guarded";
    if (work->after) *work->after = mark;
    if (work->asserts) {
        if (timeline->last_asserting <= timeline->completed)
            timeline->first_asserting = mark.ticket;
        timeline->last_asserting = mark.ticket;
        if (!queue->blocking) process_drain_at_exit(queues_drain_for_exit);
    }
    return WEFT_OK;
}

/* Waits for the work that was just admitted. A blocking queue has nothing else in flight and has
 * now reported its failure, so that does not stick; and after a failed assert the buffers can still
 * be looked at. */
static weft_status finish(weft_queue *queue, const struct work *work)
{
    const weft_status status = queue_drain(queue);
    if (status != WEFT_OK && queue->blocking) {
        failure_clear(&queue->timeline.failure);
        const bool is_kernels_own = status == WEFT_ERROR_ASSERT || status == WEFT_ERROR_CHECK;
        for (size_t u = 0; u < work->use_count && is_kernels_own; u++)
            failure_clear(&work->uses[u].buffer->failure);
    }
    return status;
}

/* Once the process is exiting, no later call may come to find a failure. */
static bool is_waited_for(const weft_queue *queue, const struct work *work)
{
    return queue->blocking || work->borrows || process_is_exiting();
}

/* A failure of the work itself is left on the queue, as it would be if nothing were exposed. */
static weft_status bring_exposed_home(weft_queue *queue, const struct work *work)
{
    weft_status status = WEFT_OK;
    for (size_t u = 0; u < work->use_count && status == WEFT_OK; u++)
        status = pull_exposed(work->uses[u].buffer, work->uses[u].written);
    if (status != WEFT_OK) timeline_fail(queue, status, queue->lane.ticket);
    return status;
}

static weft_status hand_over(weft_queue *queue, const struct work *work)
{
    struct timeline *timeline = &queue->timeline;
    const uint64_t completed = timeline->completed;
    runtime_unlock();
    if (queue->lane.stopwatches) stopwatches_read(&queue->lane, completed);
    const weft_status status =
        (work->is_timed ? work_perform_timed : work_perform)(work, &queue->lane);
    runtime_lock();

    timeline->submitted = timeline->issued;
    if (device_is_host(queue->lane.device)) timeline->completed = timeline->issued;
    if (status != WEFT_OK) timeline_fail(queue, status, queue->lane.ticket);
    runtime_announce();
    return status;
}

static weft_status perform_here(weft_queue *queue, const struct work *work,
                                const struct admission *admission)
{
    const bool crosses = work->borrows && !device_is_host(queue->lane.device);
    const double start = crosses ? transfer_clock() : 0;
    if (admission->is_lazy) backlog_flush(queue, admission->urgency);
    weft_status status = admission->is_lazy ? timeline_check_sound(queue) : hand_over(queue, work);
    const bool has_run = status == WEFT_OK;
    if (has_run && admission->writes_exposed) status = bring_exposed_home(queue, work);
    if (is_waited_for(queue, work))
        status = finish(queue, work);
    else if (status != WEFT_OK)
        status = timeline_check_sound(queue);
    if (crosses && has_run && (status == WEFT_OK || status == WEFT_ERROR_ASSERT))
        work_conclude(work, &queue->lane, start);
    return status;
}

/* A worker protects nothing, and the program knows nothing of these buffers. */
static bool uses_implicit(const struct work *work)
{
    for (size_t u = 0; u < work->use_count; u++)
        if (work->uses[u].buffer->is_implicit) return true;
    return false;
}

static weft_status submit(weft_queue *queue, struct work *work)
{
    if (profile_is(PROFILE_TIMES)) work->region = profile_region();
    struct admission admission = {.is_lazy = queue->is_lazy && backlog_takes(queue, work)};
    TRY(prepare(queue, work));
    const weft_status status = admit(queue, work, &admission);
    if (status != WEFT_OK) return fail(status, "%s: %s", work->name, weft_error_message());
    if (admission.is_lazy && !admission.urgency) return WEFT_OK;
    if (!queue->worker) return perform_here(queue, work, &admission);
    return is_waited_for(queue, work) || uses_implicit(work) ? finish(queue, work) : WEFT_OK;
}

weft_status queue_submit(weft_queue *queue, struct work *work)
{
    if (queue->recording) return graph_record(queue, work);
    /* A graph's instance for the CPU must outlast evictions as well. */
    const size_t bound =
        device_is_host(queue->lane.device) && work->kind != WORK_GRAPH ? 0 : work->use_count;
    uses_bind(work->uses, bound);
    const weft_status status = submit(queue, work);
    uses_unbind(work->uses, bound);
    return status;
}
