/* A launch starts a backlog only if it moves enough bytes for fusion to pay, and its kernel has run
 * before. Any launch may join one, which is how boundary loops come along.
 *
 * Any thread may flush, and needs no turn on the queue, whose holder may be the thread that waits
 * for it at a fault. Whoever has set `is_busy` has the launches, the plans and the lane. */
#include "runtime/plan/backlog.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

#include "runtime/core/kernel.h"
#include "runtime/core/lock.h"
#include "runtime/loops/thread.h"
#include "runtime/memory/allocations.h"
#include "runtime/memory/host.h"
#include "runtime/memory/service.h"
#include "runtime/memory/shadow.h"
#include "runtime/plan/account.h"
#include "runtime/plan/cache.h"
#include "runtime/plan/capture.h"
#include "runtime/plan/stopwatch.h"
#include "support/clock.h"
#include "support/deferral.h"

/* More heavy launches than this would save no more, and would keep a GPU waiting. More light
 * ones in a row are no boundary. */
enum { MOST_HEAVY = 96, MOST_LIGHT = 96, MEMORY_BYTES = 8 << 20 };

static const double deferral_seconds = 0.7e-6; /* to keep a launch, and to find its plan */

struct note {
    struct note *next;
    char text[];
};

struct backlog {
    const struct work *works[LONGEST_CHAIN];
    ptrdiff_t *shifts[LONGEST_CHAIN];
    size_t count, heavy_count, light_streak;
    bool is_busy;
    pthread_t owner; /* that added the last */
    struct captures captures;
    struct plan_cache plans;
    struct note *notes; /* for the log, newest first */
};

atomic_size_t backlogs_unflushed;
static _Thread_local bool is_flushing;

/* From here on libc's wrappers and the runtime's lock do more, which small programs are spared. */
static void wake(weft_queue *queue)
{
    queue->least_lazy_bytes = 0;
    deferral_is_needed = true;
    host_may_be_guarded = true;
    process_drain_at_exit(queues_drain_for_exit);
}

void backlog_open(weft_queue *queue, uint32_t flags)
{
    const weft_device *device = queue->lane.device;
    queue->is_lazy = allocations_are_known() && fusion_mode() != FUSION_OFF && !queue->worker &&
                     flags != WEFT_QUEUE_BLOCKING && device->backend->fuse &&
                     !device->backend->dry_run;
    queue->least_lazy_bytes = heavy_bytes_on(device);
    if (queue->is_lazy && fusion_mode() == FUSION_FORCED) wake(queue);
}

/* ---- The log ---- */

__attribute__((format(printf, 2, 3))) static void note(struct backlog *b, const char *format, ...)
{
    struct note *added = malloc(sizeof *added + MESSAGE_BYTES);
    if (!added) return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(added->text, MESSAGE_BYTES, format, arguments);
    va_end(arguments);
    added->next = b->notes;
    b->notes = added;
}

static void print_notes(struct note *notes)
{
    if (!notes) return;
    print_notes(notes->next);
    log_info("%s", notes->text);
    free(notes);
}

/* A thread that waits for the service thread may have the lock of the log's stream. */
static void tell_log(struct backlog *b)
{
    if (service_is_caller()) return;
    print_notes(b->notes);
    b->notes = NULL;
}

static void note_run(struct backlog *b, const struct plan *plan, size_t index, const char *ending)
{
    const struct plan_run *run = &plan->runs[index];
    const size_t end = run->first + run->count;
    const bool is_last = end == b->count;
    char what[MESSAGE_BYTES / 2];
    if (run->count == 1)
        snprintf(what, sizeof what, "%s runs alone", b->works[run->first]->name);
    else
        snprintf(what, sizeof what, "%zu launches from %s to %s %s", run->count,
                 b->works[run->first]->name, b->works[end - 1]->name,
                 run->record.loses ? "were slower fused, and run one by one" : "are fused");
    if (is_last)
        note(b, "%s; the run ends since %s", what, ending);
    else
        note(b, "%s; the run ends before %s, since %s", what, b->works[end]->name, run[1].apart);
    for (size_t n = run->first; n < end; n++)
        if (plan->is_dead[n])
            note(b, "%s is left out: all that it writes is overwritten unread", b->works[n]->name);
}

/* A plan is described when it is new, and again when something about it has changed. */
static void note_plan(struct backlog *b, struct kept_plan *kept, const char *ending)
{
    size_t losers = 0;
    for (size_t r = 0; r < kept->plan->run_count; r++) losers += kept->plan->runs[r].record.loses;
    if (kept->ending == ending && kept->losers == losers) return;
    kept->ending = ending;
    kept->losers = losers;
    for (size_t r = 0; log_wants_info() && r < kept->plan->run_count; r++)
        note_run(b, kept->plan, r, ending);
}

/* ---- The host's habits ---- */

/* A flush at a fault has to start threads of its own. So where the host has twice faulted after the
 * same chain, the next ones end there by themselves. Now and then one waits, to see if it still
 * does. */
enum { FAULTS_IN_HABIT = 2, CHAINS_BETWEEN_TRIALS = 32 };

static void note_fault(const struct backlog *b)
{
    struct pace *pace = pace_of(b->works[b->count - 1]);
    pace->faults = pace->faulted_chain == b->count ? pace->faults + 1 : 1;
    pace->faulted_chain = (unsigned)b->count;
}

static bool expects_fault(const struct backlog *b, const struct work *next)
{
    struct pace *pace = pace_of(next);
    if (pace->faults < FAULTS_IN_HABIT || pace->faulted_chain != b->count + 1) return false;
    if (++pace->faults < CHAINS_BETWEEN_TRIALS) return true;
    pace->faults = FAULTS_IN_HABIT - 1;
    return false;
}

/* ---- Flushing ---- */

/* With no memory for a plan, the launches are still owed. */
static struct kept_plan *find_plan(struct backlog *b, struct lane *lane)
{
    struct kept_plan *kept;
    if (plan_cache_get(&b->plans, lane, b->works, b->count, &kept) != WEFT_OK || !kept->plan)
        return NULL;
    if (plan_prepare(kept->plan, lane, b->works) == WEFT_OK) return kept;
    stopwatches_cancel(lane);
    plan_destroy(kept->plan);
    *kept = (struct kept_plan){.plan = NULL};
    return NULL;
}

static weft_status perform_launches(struct backlog *b, struct lane *lane, const char *why,
                                    bool checks, double *saved_seconds)
{
    const bool is_timed = b->works[0]->is_timed;
    const bool is_planned = b->count > 1 || (b->heavy_count && !is_timed && log_wants_info());
    const double start = is_planned ? clock_seconds() : 0;
    struct kept_plan *kept = is_planned ? find_plan(b, lane) : NULL;
    if (is_planned) *saved_seconds -= clock_seconds() - start;
    for (size_t n = 0; n < b->count && device_is_host(lane->device); n++)
        capture_relocate(b->works[n], b->shifts[n]);
    if (is_timed) return work_perform_timed(b->works[0], lane);
    if (kept) {
        TRY(plan_perform(kept->plan, lane, b->works, checks, saved_seconds));
        note_plan(b, kept, why);
        return WEFT_OK;
    }
    for (size_t n = 0; n < b->count; n++) {
        const struct step step = step_of(&b->works[n]);
        TRY(step_perform(&step, lane));
    }
    return WEFT_OK;
}

/* Only the last launch can borrow memory, or write where the host can see. A stand-in's times say
 * nothing of the program's own threads. */
static weft_status perform(struct backlog *b, struct lane *lane, const char *why,
                           double *saved_seconds)
{
    const struct backend *backend = lane->device->backend;
    const struct work *last = b->works[b->count - 1];
    const bool lends = last->borrows && !device_is_host(lane->device);
    const bool stands_in = backend->stand_in && !pthread_equal(b->owner, pthread_self());
    if (lends) TRY(staging_send(last, lane));
    if (stands_in) backend->stand_in(lane->native, true);
    const double start = stands_in ? clock_seconds() : 0;
    const weft_status status = perform_launches(b, lane, why, !stands_in, saved_seconds);
    if (stands_in) {
        backend->stand_in(lane->native, false);
        *saved_seconds = works_seconds_apart(b->works, b->count) - (clock_seconds() - start);
    }
    for (size_t u = 0; u < last->use_count; u++) shadow_publish(&last->uses[u]);
    return lends && status == WEFT_OK ? staging_fetch(last, lane) : status;
}

void backlog_pause(weft_queue *queue)
{
    struct backlog *b = queue->backlog;
    while (b->is_busy) runtime_sleep();
    b->is_busy = true;
    deferral_begin();
}

void backlog_resume(weft_queue *queue)
{
    queue->backlog->is_busy = false;
    runtime_announce();
    deferral_end();
}

static void flush(weft_queue *queue, const char *why)
{
    struct backlog *b = queue->backlog;
    struct timeline *timeline = &queue->timeline;
    const uint64_t last = timeline->issued, completed = timeline->completed;
    struct saved_message message;
    double saved_seconds = 0;
    if (service_is_caller()) note_fault(b);
    message_save(&message);
    is_flushing = true;
    runtime_unlock();
    stopwatches_read(&queue->lane, completed);
    const weft_status status = perform(b, &queue->lane, why, &saved_seconds);
    tell_log(b);
    runtime_lock();
    is_flushing = false;

    timeline->submitted = last;
    if (device_is_host(queue->lane.device)) timeline->completed = last;
    if (status != WEFT_OK) timeline_fail(queue, status, last - b->count + 1);
    message_restore(&message);
    if (device_is_host(queue->lane.device))
        account_book(saved_seconds - deferral_seconds * (double)b->count);
    b->count = b->heavy_count = b->light_streak = 0;
    captures_clear(&b->captures);
    backlogs_unflushed--;
}

void backlog_flush(weft_queue *queue, const char *why)
{
    const struct backlog *b = queue->backlog;
    if (!b || !(b->count || b->is_busy)) return;
    backlog_pause(queue);
    if (b->count) flush(queue, why);
    backlog_resume(queue);
}

bool backlog_flush_to(struct mark mark, const char *why)
{
    if (!mark.queue || !mark.queue->backlog || !mark.queue->backlog->count ||
        mark.ticket <= mark.queue->timeline.submitted)
        return false;
    backlog_flush(mark.queue, service_is_caller() ? "the host touches one of the arrays" : why);
    return true;
}

void backlogs_flush_own(const char *why)
{
    if (!backlogs_unflushed || is_flushing || runtime_is_locked_by_caller()) return;
    const int error = errno;
    runtime_lock();
    for (weft_queue *queue = queue_first(); queue; queue = queue->next) {
        const struct backlog *b = queue->backlog;
        if (b && b->count && pthread_equal(b->owner, pthread_self())) backlog_flush(queue, why);
    }
    runtime_unlock();
    errno = error;
}

/* The thread that is flushing may be the one that exits, from a handler or the log's callback. */
void backlog_drain(weft_queue *queue)
{
    if (!queue->backlog || is_flushing) return;
    backlog_flush(queue, "the program ends, or the queue");
    struct note *notes = queue->backlog->notes;
    queue->backlog->notes = NULL;
    runtime_unlock();
    print_notes(notes);
    runtime_lock();
}

/* A queue's struct keeps its backlog for the next queue, as other threads may be waiting at it. */
void backlog_close(weft_queue *queue)
{
    struct backlog *b = queue->backlog;
    queue->is_lazy = false;
    if (!b) return;
    backlog_drain(queue);
    backlog_pause(queue);
    stopwatches_cancel(&queue->lane);
    plan_cache_clear(&b->plans);
    free(b->captures.memory);
    *b = (struct backlog){.is_busy = true};
    backlog_resume(queue);
}

/* The child has no thread to serve its faults. */
void backlog_after_fork(weft_queue *queue)
{
    queue->is_lazy = false;
    queue->backlog = NULL;
    backlogs_unflushed = 0;
}

/* ---- Adding ---- */

static bool has_memory(weft_queue *queue)
{
    if (!queue->backlog) queue->backlog = calloc(1, sizeof *queue->backlog);
    if (!queue->backlog) return false;
    struct captures *captures = &queue->backlog->captures;
    if (!captures->memory && (captures->memory = malloc(MEMORY_BYTES)))
        captures->bytes = MEMORY_BYTES;
    return captures->memory != NULL;
}

static size_t traffic_of(const struct work *work)
{
    size_t bytes = 0;
    for (size_t a = 0; a < work->operand_count; a++) bytes += work->bindings[a].traffic;
    return bytes;
}

static bool is_heavy(const weft_queue *queue, const struct work *work)
{
    return traffic_of(work) >= heavy_bytes_on(queue->lane.device) || fusion_mode() == FUSION_FORCED;
}

static bool uses_shadows(const struct work *work)
{
    for (size_t u = 0; u < work->use_count; u++)
        if (work->uses[u].buffer->shadow) return true;
    return false;
}

/* A kernel that prints or asserts could wait for a lock that a faulting thread holds. */
static bool can_be_relocated(const struct work *work)
{
    return work->kind == WORK_LAUNCH && !work->pools &&
           !(work->launch.kernel->flags & (WEFT_ABI_PRINTS | WEFT_ABI_ASSERTS));
}

bool backlog_takes(weft_queue *queue, struct work *work)
{
    if (queue->least_lazy_bytes) {
        if (work->kind != WORK_LAUNCH || traffic_of(work) < queue->least_lazy_bytes) return false;
        wake(queue);
        work->is_timed = !work_why_alone(work) && work_needs_timing(work);
        return false;
    }
    const bool has_launches = queue->backlog && queue->backlog->count;
    if (!can_be_relocated(work) || queue->is_shared || process_is_exiting()) {
        backlog_flush(queue, "the next work cannot be fused");
        return false;
    }
    const bool heavy = is_heavy(queue, work);
    const bool is_moved = device_is_host(queue->lane.device) && uses_shadows(work);
    if (!has_launches && !heavy && !is_moved) return false;
    const bool rests =
        !has_launches && device_is_host(queue->lane.device) && account_is_overdrawn();
    work->is_timed = heavy && !work_why_alone(work) && work_needs_timing(work);
    if (work->is_timed) backlog_flush(queue, "the next launch has yet to be timed by itself");
    if (rests || (work->is_timed && !is_moved) || !has_memory(queue)) return false;
    for (size_t u = 0; u < work->use_count; u++)
        work->uses[u].follows_shadow = device_is_host(queue->lane.device);
    return true;
}

static size_t room_for(const struct work *work)
{
    return work_clone_bytes(work) + work->operand_count * sizeof(ptrdiff_t) + 256;
}

bool backlog_settle(weft_queue *queue, const struct work *work)
{
    const struct backlog *b = queue->backlog;
    if (b->is_busy) {
        runtime_sleep();
        return true;
    }
    if (b->count && (b->count == LONGEST_CHAIN || b->heavy_count == MOST_HEAVY ||
                     b->captures.used + room_for(work) > MEMORY_BYTES / 2)) {
        backlog_flush(queue, "the queue is full");
        return true;
    }
    return device_is_host(queue->lane.device) && capture_settle(work, queue);
}

static const char *why_not_deferred(const weft_queue *queue, const struct work *work)
{
    for (size_t a = 0; a < work->operand_count; a++)
        if (work->launch.kernel->arrays[a].reduction) return "a reduction's result is wanted";
    if (work->is_timed) return "it has yet to be timed by itself";
    if (expects_fault(queue->backlog, work)) return "the host usually touches an array next";
    if (work_why_alone(work)) return "the last launch cannot be fused";
    if (!queue->backlog->count && !is_heavy(queue, work)) return "it is too small to wait";
    if (queue->backlog->light_streak >= MOST_LIGHT)
        return "many small launches have followed each other";
    return work->borrows && !device_is_host(queue->lane.device)
               ? "it uses memory that is copied for each launch"
               : NULL;
}

const char *backlog_push(weft_queue *queue, struct work *work)
{
    struct backlog *b = queue->backlog;
    const size_t shift_bytes = work->operand_count * sizeof(ptrdiff_t);
    ptrdiff_t *shifts = memset(captures_take(&b->captures, shift_bytes, 0), 0, shift_bytes);
    void *clone = captures_take(&b->captures, work_clone_bytes(work), 0);
    const char *why = why_not_deferred(queue, work);
    if (!why && device_is_host(queue->lane.device))
        why = capture_arrays(work, queue, &b->captures, shifts);
    backlogs_unflushed += !b->count;
    const bool heavy = is_heavy(queue, work);
    b->heavy_count += heavy;
    b->light_streak = heavy ? 0 : b->light_streak + 1;
    b->owner = pthread_self();
    if (!why) thread_note_launch(&this_thread, this_thread.desk); /* for its clocks */
    b->shifts[b->count] = shifts;
    b->works[b->count++] = work_clone(work, clone);
    return why;
}
