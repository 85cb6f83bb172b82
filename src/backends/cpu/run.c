/* One thread's part of a run, and the combining of what the threads accumulated.
 *
 * A thread takes consecutive chunks of the range, and each chunk tile by tile. In a long run it
 * then claims those that other threads have not reached, which changes no result. A fused run
 * goes by tiles.c instead. */
#include "backends/cpu/run.h"

#include <setjmp.h>

#include "backends/cpu/floating.h"
#include "backends/cpu/tiling.h"
#include "support/clock.h"
#include "support/reduction.h"
#include "support/stack.h"

/* Where a failed assert leaves this thread's task for. */
static _Thread_local struct escape {
    struct outcome *outcome;
    jmp_buf target;
} *escape;

void weft_abi_assert_failed(const char *file, uint32_t line, const char *condition)
{
    struct outcome *outcome = escape->outcome;
    if (!atomic_exchange(&outcome->failed, true)) {
        outcome->file = file;
        outcome->line = line;
        outcome->condition = condition;
    }
    longjmp(escape->target, 1);
}

static char *partial_of(const struct run *run, const struct reduction *reduction, int64_t owner)
{
    return reduction->offset + (reduction->ordered
                                    ? run->for_slots + (size_t)owner * run->slot_bytes
                                    : run->for_threads + (size_t)owner * run->thread_bytes);
}

static void find_partials(const struct run *run, bool ordered, int64_t owner, bool starts,
                          void **partials)
{
    for (size_t f = 0; f < run->reduction_count; f++) {
        const struct reduction *reduction = &run->reductions[f];
        if (reduction->ordered != ordered) continue;
        partials[f] = partial_of(run, reduction, owner);
        if (starts)
            (reduction_is_exact(reduction->array) ? sums_start : reduction_start)(
                reduction->array, partials[f], reduction->count);
    }
}

static void close_sums(const struct run *run, void **partials)
{
    for (size_t f = 0; f < run->reduction_count; f++)
        sums_close(run->reductions[f].array, partials[f], run->reductions[f].count);
}

/* Moves the task to the next tile along one dimension of the box, if there is one. */
static bool next_tile(weft_abi_task *task, const struct box *box, const int64_t *tile, int d)
{
    task->lo[d] = task->hi[d];
    task->hi[d] = box->hi[d] - task->lo[d] > tile[d] ? task->lo[d] + tile[d] : box->hi[d];
    return task->lo[d] < box->hi[d];
}

static void run_box(const struct run *run, const struct box *box, void **partials, void *scratch)
{
    const int64_t *tile = run->schedule.tile;
    const struct stage *stage = run->stages;
    weft_abi_task task = {stage->arguments, .partials = partials, stage->footprint, scratch,
                          run->schedule.task_flags};
    for (task.hi[2] = box->lo[2]; next_tile(&task, box, tile, 2);)
        for (task.hi[1] = box->lo[1]; next_tile(&task, box, tile, 1);)
            for (task.hi[0] = box->lo[0]; next_tile(&task, box, tile, 0);) stage->entry(&task);
}

static struct box piece_box(const struct schedule *schedule, int64_t piece)
{
    struct box box;
    for (int d = 0; d < 3; d++) {
        const int64_t side = schedule->pieces.side[d], end = schedule->range.hi[d];
        box.lo[d] = schedule->range.lo[d] + piece % schedule->pieces.along[d] * side;
        box.hi[d] = end - box.lo[d] > side ? box.lo[d] + side : end;
        piece /= schedule->pieces.along[d];
    }
    return box;
}

/* A thread that has all the slots keeps to the order of the plain loop. */
static void run_slots(const struct run *run, int64_t first, int64_t end, void **partials,
                      void *scratch)
{
    const int64_t count = run->schedule.pieces.count;
    for (int64_t round = 0; round < count; round += WEFT_ABI_SLOTS)
        for (int64_t slot = first; slot < end && round + slot < count; slot++) {
            const struct box box = piece_box(&run->schedule, round + slot);
            find_partials(run, true, slot, round == 0, partials);
            run_box(run, &box, partials, scratch);
        }
}

static void run_chunk(const struct run *run, int64_t chunks, int64_t chunk, void **partials,
                      void *scratch)
{
    const int64_t slots = run->schedule.pieces.slots;
    if (slots) {
        run_slots(run, slots * chunk / chunks, slots * (chunk + 1) / chunks, partials, scratch);
        return;
    }
    struct box boxes[BOXES_IN_CHUNK];
    const int count = chunk_boxes(&run->schedule.range, chunks, chunk, boxes);
    for (int b = 0; b < count; b++) run_box(run, &boxes[b], partials, scratch);
}

/* Its own share comes first, and then its neighbours', whose memory is likely to be near. */
static void run_claimed_chunks(const struct run *run, int thread, void **partials, void *scratch)
{
    const int64_t chunks = run->schedule.claimed_chunks, shares = run->schedule.threads;
    for (int64_t turn = 0; turn < shares; turn++) {
        const int64_t share = (thread + turn) % shares, first = chunks * share / shares;
        const int64_t count = chunks * (share + 1) / shares - first;
        _Atomic int64_t *taken = &run->shares[share].taken;
        while (atomic_load_explicit(taken, memory_order_relaxed) < count) {
            const int64_t claimed = atomic_fetch_add_explicit(taken, 1, memory_order_relaxed);
            if (claimed < count) run_chunk(run, chunks, first + claimed, partials, scratch);
        }
    }
}

static void run_chunks(const struct run *run, int thread, int threads)
{
    char *scratch = run->for_threads + (size_t)thread * run->thread_bytes + run->group_offset;
    void *partials[run->reduction_count + 1];
    if (run->reduction_count) sums_spill_into(&run->outcome->spills);
    find_partials(run, false, thread, true, partials);

    if (run->bands)
        tiles_run(run, thread, partials, scratch);
    else if (run->schedule.claimed_chunks)
        run_claimed_chunks(run, thread, partials, scratch);
    else
        run_chunk(run, threads, thread, partials, scratch);
    close_sums(run, partials);
}

static void run_chunks_guarded(const struct run *run, int thread, int threads)
{
    struct escape here = {.outcome = run->outcome};
    escape = &here;
    if (setjmp(here.target) == 0) run_chunks(run, thread, threads);
    escape = NULL;
}

struct turn {
    const struct run *run;
    int thread, threads;
};

static void take_turn(void *context)
{
    const struct turn *turn = context;
    const floating_mode before = floating_enter();
    if (turn->run->asserts)
        run_chunks_guarded(turn->run, turn->thread, turn->threads);
    else
        run_chunks(turn->run, turn->thread, turn->threads);
    floating_leave(before);
}

static void run_on_stack(const struct run *run, int thread, int threads)
{
    struct turn turn = {run, thread, threads};
    if (!run->stack_bytes)
        take_turn(&turn);
    else if (!stack_call(run->stack_bytes, take_turn, &turn))
        atomic_store(&run->outcome->lacks_stack, true);
}

void run_share_alone(const struct run *run, int share)
{
    run_on_stack(run, share, run->schedule.threads);
}

void run_share(const struct run *run, int thread, int threads)
{
    if (run->shares_done) {
        for (int s = (int)run->shares_done + thread; s < run->schedule.threads; s += threads)
            run_share_alone(run, s);
        return;
    }
    const double start = clock_seconds();
    run_on_stack(run, thread, threads);
    run->shares[thread].seconds = clock_seconds() - start;
    if (thread == 0 && threads != run->schedule.threads) run->outcome->threads = threads;
}

void run_deliver_results(const struct run *run)
{
    const int threads = run->outcome->threads ? run->outcome->threads : run->schedule.threads;
    const floating_mode before = floating_enter();
    sums_spill_into(&run->outcome->spills);
    for (const struct reduction *reduction = run->reductions;
         reduction < run->reductions + run->reduction_count; reduction++) {
        const bool is_sum = reduction_is_exact(reduction->array);
        char *total = partial_of(run, reduction, 0);
        if (reduction->ordered)
            reduction_halve(reduction->array, total, run->slot_bytes, run->schedule.pieces.slots,
                            reduction->count);
        for (int owner = 1; !reduction->ordered && owner < threads; owner++)
            (is_sum ? sums_combine : reduction_combine)(
                reduction->array, total, partial_of(run, reduction, owner), reduction->count);
        (is_sum ? sums_finish : reduction_finish)(reduction->array, reduction->result, total,
                                                  reduction->count);
    }
    floating_leave(before);
}
