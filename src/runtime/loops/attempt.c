/* A loop's launch is an ordinary one, but for what becomes of its failures, and for what its team
 * knows of its memory. */
#include "runtime/loops/attempt.h"

#include <inttypes.h>

#include "runtime/core/lock.h"
#include "runtime/loops/failure.h"
#include "runtime/loops/overwrites.h"
#include "runtime/memory/allocations.h"
#include "runtime/memory/walk.h"
#include "runtime/queue/launch.h"
#include "support/locals.h"

/* ---- Whose memory it writes ---- */

/* In a uniform region, a thread has as its own just its thread-local storage, which is never a
 * buffer, and its stack below the region's opener. */
static bool is_shared(const struct buffer *buffer, const void *pointer, uintptr_t frame)
{
    struct allocation found;
    if (buffer) return !buffer->is_local || (uintptr_t)buffer->base >= frame;
    return allocation_find(pointer, &found) && found.kind == ALLOCATION_STACK &&
           (uintptr_t)pointer >= frame;
}

static bool is_launchers(const weft_abi_attempt *attempt, const void *pointer)
{
    return (uintptr_t)pointer >= (uintptr_t)__builtin_frame_address(0) &&
           (uintptr_t)pointer < (uintptr_t)attempt;
}

static bool owns_are_shared(const weft_abi_attempt *attempt, const struct work *work)
{
    const struct seat *seat = attempt->seat;
    if (!seat) return false;
    if (seat->crew.size > 1) return true;
    if (!(seat->team->region->flags & WEFT_ABI_REGION_UNIFORM) || (work->pools && work->borrows))
        return false;
    const uintptr_t frame = seat->team->frame;
    for (const struct use *use = work->uses; use < work->uses + work->use_count; use++)
        if (use->writes && !is_launchers(attempt, use->buffer->base) &&
            !is_shared(use->buffer, NULL, frame))
            return false;
    for (size_t a = 0; a < work->operand_count; a++) {
        const struct operand *operand = &work->operands[a];
        if (operand->writes && !operand->buffer && !is_launchers(attempt, operand->pointer) &&
            !is_shared(NULL, operand->pointer, frame))
            return false;
    }
    return true;
}

/* A GPU's driver reserves local arrays for every thread that the device can hold, and says that it
 * cannot only when it is too late for the host to run the loop. */
static weft_status check_private_arrays(const weft_device *device, const struct launch *launch)
{
    enum { RESIDENT_THREADS = 2048 };
    const weft_device_properties *p = &device->properties;
    const uint64_t bytes =
        launch->kernel->locals.live_bytes + capacity_bytes(launch->kernel, launch->arguments);
    if (p->type != WEFT_DEVICE_GPU ||
        (double)bytes * RESIDENT_THREADS * p->compute_units <= (double)p->memory_bytes / 2)
        return WEFT_OK;
    return fail(WEFT_ERROR_UNSUPPORTED,
                "its private arrays take %" PRIu64
                " bytes a thread, which is over half of %s's memory",
                bytes, p->selector);
}

static weft_status review(struct reviewer *reviewer, struct work *work)
{
    weft_abi_attempt *attempt = (weft_abi_attempt *)reviewer;
    TRY(check_private_arrays(attempt->device, &work->launch));
    TRY(aparts_check(&attempt->aparts, work));
    work->launch.owns_are_shared = owns_are_shared(attempt, work);
    if (!device_is_on_cpu(attempt->device)) overwrites_find(work, attempt->device);
    struct placer *placer = attempt->placer;
    return placer && placer->review ? placer->review(placer, work) : WEFT_OK;
}

/* ---- Launching ---- */

/* Only this thread gives the queue work. */
static bool has_run_or_failed(weft_queue *queue, uint64_t issued)
{
    runtime_lock();
    const bool has = queue->timeline.issued != issued || queue->timeline.failure.status != WEFT_OK;
    runtime_unlock();
    return has;
}

weft_status attempt_launch(weft_abi_attempt *attempt, enum side side, const weft_device *device,
                           const weft_range *range, const void *arguments, struct placer *placer)
{
    const weft_abi_kernel *kernel = attempt->loop->kernel;
    weft_queue *queue = desk_queue(attempt->thread->desk, side, device);
    if (!queue) return WEFT_ERROR_MEMORY;
    const uint64_t issued = queue->timeline.issued;
    attempt->reviewer.review = review;
    attempt->placer = placer;
    attempt->device = queue->lane.device;
    weft_status status = launch_reviewed(queue, kernel, range, arguments, &attempt->reviewer);
    if (status == WEFT_OK && kernel->flags & (WEFT_ABI_ASSERTS | WEFT_ABI_PRINTS))
        status = weft_queue_wait(queue);
    if (status > WEFT_OK && (status == WEFT_ERROR_CHECK || has_run_or_failed(queue, issued)))
        end_program(status, kernel);
    return status;
}

int attempt_forgo(weft_abi_attempt *attempt, const char *reason)
{
    struct history *history = attempt->history;
    if (history->reason != reason || !history->cause)
        history->cause = record_cause(attempt->record, reason);
    history->reason = reason;
    return 0;
}

int attempt_refuse(weft_abi_attempt *attempt, const char *reason)
{
    attempt->is_refused = true;
    if (reason) attempt->history->cause = record_cause(attempt->record, reason);
    attempt->history->reason = NULL;
    attempt->history->resting = NULL;
    return 0;
}

int weft_abi_loop_decline(weft_abi_attempt *attempt, const char *reason)
{
    return attempt_refuse(attempt, reason);
}

int weft_abi_loop_can_read(const void *pointer)
{
    return pointer && walk_is_mapped(pointer);
}

int64_t weft_abi_loop_room(const void *pointer)
{
    struct allocation found;
    return allocation_find(pointer, &found) ? found.start + found.bytes - (const char *)pointer : 0;
}

void weft_abi_loop_keep_apart(weft_abi_attempt *attempt, const void *start, int64_t bytes,
                              const char *name)
{
    aparts_add(&attempt->aparts, span_at(start, (size_t)bytes), name);
}

int weft_abi_loop_launch(weft_abi_attempt *attempt, const weft_range *range, const void *arguments)
{
    return placement_launch(attempt, range, arguments);
}
