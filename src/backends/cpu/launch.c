/* Turns a launch, or a fused run of launches, into a run for a team of threads.
 *
 * A queue's scratch memory holds the threads' shares, then each one's partial results and group
 * arrays, and after those for each slot a set of the partial results whose order matters. */
#include <inttypes.h>

#include "backends/cpu/crowding.h"
#include "backends/cpu/run.h"
#include "backends/cpu/stand_in.h"
#include "backends/cpu/tiling.h"
#include "support/clock.h"
#include "support/range.h"
#include "support/reduction.h"
#include "support/stack.h"

enum { NOTICE_BITS = 5, NOTICE_REDUCTIONS = 4, NOTICE_ARGUMENT_BYTES = 256, PACE_BITS = 8 };

enum { MOST_SLIGHT_SLOT_BYTES = 16 }; /* whose lanes any stack can hold */

/* A run with all that it points to. To read a run on the caller's stack, other threads follow
 * several pointers into the caller's cache, which takes as long as the fork itself. A notice is
 * rewritten only where it has changed, so in a steady loop they find it in their own. */
struct notice {
    alignas(LINE_BYTES) char arguments[NOTICE_ARGUMENT_BYTES];
    struct run run;
    struct stage stage;
    struct reduction reductions[NOTICE_REDUCTIONS];
};

/* How fast a run went last time. Only the clock can tell what a kernel's loops cost. */
struct pace {
    uint64_t key;
    double item_seconds;
};

struct cpu_queue {
    struct notice notices[1 << NOTICE_BITS];
    struct pace paces[1 << PACE_BITS];
    struct outcome outcome;
    struct crowding crowding;
    const struct cpu_device *device, *own_device;
    struct cpu_device stand_in;
    int team_size; /* when a team was last called */
    char *scratch;
    size_t scratch_bytes;
};

weft_status cpu_queue_create(void *device, void **queue)
{
    struct cpu_queue *made = aligned_alloc(alignof(struct cpu_queue), sizeof *made);
    if (!made) return fail_out_of_memory();
    memset(made, 0, sizeof *made);
    made->device = made->own_device = device;
    *queue = made;
    return WEFT_OK;
}

void cpu_queue_destroy(void *queue)
{
    free(((struct cpu_queue *)queue)->scratch);
    free(queue);
}

void cpu_stand_in(void *queue, bool is_on)
{
    struct cpu_queue *own = queue;
    const int threads = own->team_size ? own->team_size : own->own_device->team_size();
    if (is_on) stand_in_for(own->own_device, threads, &own->stand_in);
    own->device = is_on ? &own->stand_in : own->own_device;
}

void cpu_fuse(void *queue, const struct chain *chain, size_t first, size_t end,
              struct fusion *fusion)
{
    tiling_choose(((struct cpu_queue *)queue)->device, chain, first, end, fusion);
}

static int64_t group_bytes(const struct launch *launch)
{
    const weft_abi_kernel *kernel = launch->kernel;
    return kernel->cpu_scratch_bytes ? kernel->cpu_scratch_bytes(launch->arguments) : 0;
}

/* The compiler makes copies of its own. Vector code holds a small array once for each lane, in each
 * of several loops. */
static size_t stack_bytes(const weft_abi_kernel *kernel)
{
    enum { COPIES = 2, LANE_COPIES = 128, MOST_IN_LANES = 256 << 10 };
    const uint64_t bytes = kernel->locals.total_bytes;
    if (!bytes) return 0;
    return STACK_MARGIN_BYTES + COPIES * bytes +
           LANE_COPIES * (bytes < MOST_IN_LANES ? bytes : MOST_IN_LANES);
}

static size_t round_up(size_t bytes, size_t unit)
{
    return (bytes + unit - 1) & ~(unit - 1);
}

/* Returns about how many bytes of each thread's will have to be combined. */
static size_t add_reductions(struct run *run, const struct launch *launch)
{
    size_t combined_bytes = 0;
    for (size_t a = 0; a < launch->kernel->array_count; a++) {
        const weft_abi_array *array = &launch->kernel->arrays[a];
        if (!array->reduction) continue;
        const bool ordered = reduction_is_ordered(array);
        const size_t count = launch->bindings[a].traffic / array->element_bytes;
        size_t *end = ordered ? &run->slot_bytes : &run->group_offset;
        run->reductions[run->reduction_count++] = (struct reduction){
            array, array_pointer(array, launch->arguments), count, *end, ordered};
        const size_t each = reduction_is_exact(array) ? sums_element_bytes(array)
                                                      : reduction_partial_element_bytes(array);
        *end += round_up(count * each + !count, sizeof(double));
        if (!ordered) combined_bytes += count * (each < LINE_BYTES ? each : LINE_BYTES);
    }
    return combined_bytes;
}

static weft_abi_cpu_entry *best_entry(const weft_abi_kernel *kernel, int instruction_set)
{
    while (!kernel->cpu[instruction_set]) instruction_set--;
    return kernel->cpu[instruction_set];
}

static weft_status lay_out_scratch(struct cpu_queue *queue, struct run *run, size_t group_bytes)
{
    run->group_offset = round_up(run->group_offset, WEFT_ABI_SCRATCH_ALIGNMENT);
    run->thread_bytes = round_up(run->group_offset + group_bytes, SEPARATION_BYTES);
    /* Many slots may be packed, as a task writes its own only as it ends. */
    if (run->schedule.pieces.slots <= 2 * run->schedule.threads)
        run->slot_bytes = round_up(run->slot_bytes, SEPARATION_BYTES);
    const size_t for_threads = (size_t)run->schedule.threads * run->thread_bytes;
    const int claims = run->schedule.claimed_chunks ? run->schedule.threads : 0;
    const size_t for_shares = (size_t)run->schedule.threads * sizeof *run->shares;
    const size_t bytes =
        for_shares + for_threads + (size_t)run->schedule.pieces.slots * run->slot_bytes;
    if (bytes > queue->scratch_bytes || !queue->scratch) {
        char *grown = aligned_alloc(SEPARATION_BYTES, round_up(bytes + 1, SEPARATION_BYTES));
        if (!grown)
            return fail(WEFT_ERROR_MEMORY,
                        "cannot allocate %zu bytes for group arrays and partial results", bytes);
        free(queue->scratch);
        queue->scratch = grown;
        queue->scratch_bytes = bytes;
    }
    run->shares = (struct share *)queue->scratch;
    for (int c = 0; c < claims; c++) atomic_init(&run->shares[c].taken, 0);
    run->for_threads = queue->scratch + for_shares;
    run->for_slots = run->for_threads + for_threads;
    return WEFT_OK;
}

/* The same kernel on the same arrays has the same key, whose top bits choose a notice and a pace.
 */
static uint64_t key_of(const struct launch *launch)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    const weft_abi_kernel *kernel = launch->kernel;
    uint64_t key = (uintptr_t)kernel * golden_ratio;
    for (size_t a = 0; a < kernel->array_count; a++)
        key =
            (key + (uintptr_t)array_pointer(&kernel->arrays[a], launch->arguments)) * golden_ratio;
    return key;
}

static void update(void *kept, const void *wanted, size_t bytes)
{
    if (bytes && memcmp(kept, wanted, bytes) != 0) memcpy(kept, wanted, bytes);
}

static struct run *post(struct notice *notice, struct run *run, const struct launch *launch)
{
    const size_t argument_bytes = launch->kernel->argument_bytes;
    /* The runtime's own kernels give no size for their arguments. */
    if (run->stage_count > 1 || run->reduction_count > NOTICE_REDUCTIONS ||
        argument_bytes > NOTICE_ARGUMENT_BYTES || !launch->kernel->version)
        return run;
    update(notice->arguments, launch->arguments, argument_bytes);
    update(notice->reductions, run->reductions, run->reduction_count * sizeof *run->reductions);
    run->stages->arguments = notice->arguments;
    update(&notice->stage, run->stages, sizeof notice->stage);
    run->stages = &notice->stage;
    run->reductions = notice->reductions;
    update(&notice->run, run, sizeof *run);
    return &notice->run;
}

static weft_status run_alone(struct cpu_queue *queue, struct run *run, size_t group_bytes)
{
    TRY(lay_out_scratch(queue, run, group_bytes));
    run_share_alone(run, 0);
    return WEFT_OK;
}

/* It leaves out the time slices of other programs. */
static double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* While the team rests, the caller takes one share after another. It calls the team after all if
 * that goes on for longer than the team would be late. Gives the seconds for one share. */
static weft_status run_in_turn(struct cpu_queue *queue, struct run *run, double *seconds)
{
    const int threads = run->schedule.threads;
    const double start = clock_seconds(), own_start = thread_seconds();
    const double delay = queue->crowding.delay;
    int share = 0;
    do run_share_alone(run, share++);
    while (share < threads && (share == threads - 1 || clock_seconds() - start <= delay ||
                               thread_seconds() - own_start <= delay));
    *seconds = (thread_seconds() - own_start) / share;
    if (share == threads) return WEFT_OK;
    run->shares_done = (size_t)share;
    return queue->device->team_run(threads, run);
}

/* Against the caller alone. To read the others' times costs a cache miss each, so a short run goes
 * by the caller's own, and is never held against the team. */
static double seconds_saved(const struct run *run, double seconds)
{
    const int threads = run->outcome->threads ? run->outcome->threads : run->schedule.threads;
    double work = 0;
    if (seconds < CROWDING_LEAST_DELAY) {
        work = threads * run->shares[0].seconds;
        return work > seconds ? work - seconds : 0;
    }
    for (int thread = 0; thread < threads; thread++) work += run->shares[thread].seconds;
    return work - seconds;
}

/* The runtime's own kernels place pages, and have no arrays to tell their runs apart. */
static weft_status run_in_team(struct cpu_queue *queue, struct run *run,
                               const struct launch *launches, size_t group_bytes)
{
    const uint64_t key = key_of(launches);
    const int threads = run->schedule.threads;
    const double items = (double)range_items(&launches->range), start = clock_seconds();
    queue->team_size = threads;
    struct pace *pace = &queue->paces[key >> (64 - PACE_BITS)];
    const double item_seconds =
        launches->kernel->version && pace->key == key ? pace->item_seconds : 0;
    const bool rests = crowding_rests(&queue->crowding, threads, start) &&
                       !(run->bands && run->bands->tiling->is_long) &&
                       items * item_seconds < 2 * queue->crowding.delay;
    if (launches->kernel->version && !rests)
        schedule_balance(&run->schedule, launches, run->stage_count, item_seconds);
    TRY(lay_out_scratch(queue, run, group_bytes));

    struct notice *notice = &queue->notices[key >> (64 - NOTICE_BITS)];
    double seconds;
    if (rests) {
        TRY(run_in_turn(queue, run, &seconds));
    } else {
        TRY(queue->device->team_run(threads, post(notice, run, launches)));
        const double end = clock_seconds();
        seconds = end - start;
        crowding_book(&queue->crowding, threads, seconds_saved(run, seconds), end);
    }
    *pace = (struct pace){key, seconds / items};
    return WEFT_OK;
}

static weft_status execute(struct cpu_queue *queue, struct run *run, const struct launch *launches,
                           size_t group_bytes)
{
    struct outcome *outcome = run->outcome = &queue->outcome;
    *outcome = (struct outcome){0};
    TRY(run->schedule.threads == 1 ? run_alone(queue, run, group_bytes)
                                   : run_in_team(queue, run, launches, group_bytes));
    if (atomic_load(&outcome->lacks_stack))
        return fail(WEFT_ERROR_MEMORY,
                    "cannot allocate %zu bytes of stack for each thread; make its local arrays "
                    "smaller, or pass a buffer for scratch",
                    run->stack_bytes);
    if (atomic_load(&outcome->failed))
        return fail(WEFT_ERROR_ASSERT, "%s:%" PRIu32 ": assertion `%s` failed", outcome->file,
                    outcome->line, outcome->condition);
    if (run->reduction_count) run_deliver_results(run);
    if (atomic_load(&outcome->spills.lacks_memory))
        return fail(WEFT_ERROR_MEMORY,
                    "cannot allocate %zu bytes for each bin whose terms differ widely in size; "
                    "use fewer bins or threads, or weft_atomic_add",
                    sizeof(weft_exact));
    return WEFT_OK;
}

static weft_status launch_together(struct cpu_queue *queue, const struct launch *launches,
                                   size_t count)
{
    const struct cpu_device *device = queue->device;
    size_t arrays = 1, most_group_bytes = 0, combined_bytes = 0;
    for (size_t s = 0; s < count; s++) arrays += launches[s].kernel->array_count;
    struct stage stages[count];
    struct reduction reductions[arrays];
    struct run run = {.stages = stages, .stage_count = count, .reductions = reductions};

    for (size_t s = 0; s < count; s++) {
        const struct launch *launch = &launches[s];
        const size_t bytes = (size_t)group_bytes(launch);
        stages[s] = (struct stage){best_entry(launch->kernel, device->instruction_set),
                                   launch->arguments, launch->footprint, run.reduction_count};
        combined_bytes += add_reductions(&run, launch);
        if (bytes > most_group_bytes) most_group_bytes = bytes;
        const size_t stack = stack_bytes(launch->kernel);
        if (stack > run.stack_bytes) run.stack_bytes = stack;
        run.asserts |= (launch->kernel->flags & WEFT_ABI_ASSERTS) != 0;
    }
    if (run.slot_bytes > MOST_SLIGHT_SLOT_BYTES)
        run.stack_bytes +=
            (run.stack_bytes ? 0 : STACK_MARGIN_BYTES) + WEFT_ABI_LANES * run.slot_bytes;
    schedule_make(&run.schedule, device, launches, count, run.slot_bytes > 0, combined_bytes);

    struct band band_room[count > 1 ? run.schedule.threads * MOST_BANDS_EACH : 1];
    struct bands bands;
    if (count > 1)
        bands_start(run.bands = &bands, launches->schedule, run.schedule.threads, band_room);

    const weft_status status = execute(queue, &run, launches, most_group_bytes);
    sums_release(&run.outcome->spills);
    if (status == WEFT_OK) return WEFT_OK;
    return fail(status, "%s: %s", launches->kernel->name, weft_error_message());
}

weft_status cpu_launch(void *queue, const struct launch *launches, size_t count, void *prepared)
{
    (void)prepared;
    TRY(launch_together(queue, launches, count));
    const struct tiling *tiling = launches->schedule;
    for (size_t s = 0; count > 1 && s < count; s++)
        for (int side = 0; side < 2; side++) {
            const struct box *rim = &tiling->launches[s].rim[side];
            if (rim->hi[0] <= rim->lo[0]) continue;
            struct launch part = launches[s];
            memcpy(part.range.lo, rim->lo, sizeof rim->lo);
            memcpy(part.range.hi, rim->hi, sizeof rim->hi);
            if (!range_is_empty(&part.range)) TRY(launch_together(queue, &part, 1));
        }
    return WEFT_OK;
}
