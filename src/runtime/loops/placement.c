/* A launch's memory is known only once a queue has it. So a loop is offered to the side that it is
 * likely to go to, and its review may send it elsewhere before anything is done. */
#include "runtime/loops/placement.h"

#include <math.h>

#include "runtime/core/kernel.h"
#include "runtime/core/lock.h"
#include "runtime/loops/attempt.h"
#include "runtime/loops/demand.h"
#include "runtime/loops/failure.h"
#include "runtime/loops/foresight.h"
#include "runtime/loops/hooks.h"
#include "runtime/plan/backlog.h"
#include "runtime/plan/plan.h"
#include "support/clock.h"

/* What a review may return, beside WEFT_OK. */
enum { TO_HOST = -1, TO_OTHER_SIDE = -2, TO_SAMPLE = -3 };

/* One run, on its way. */
struct course {
    struct placer placer; /* first, so that it leads here */
    weft_abi_attempt *attempt;
    const weft_range *range;
    const void *arguments;
    struct size *size;
    const weft_device *device;
    struct machine machine;
    enum side side;
    bool is_settled;         /* its side is not to be changed */
    bool has_shadows;        /* these two are from its review */
    const struct pace *pace; /* or NULL */
};

/* Of the time that a fused launch takes by itself, at most. */
static const double fused_share = 0.67;

static const char is_faster[] = "it is faster as written";

static int64_t iterations_of(const weft_range *range)
{
    int64_t count = 1, length;
    for (int d = 0; d < range->dimensions; d++) {
        if (range->hi[d] <= range->lo[d]) return 0;
        if (__builtin_sub_overflow(range->hi[d], range->lo[d], &length) ||
            __builtin_mul_overflow(count, length, &count))
            return INT64_MAX;
    }
    return count;
}

static int size_of(int64_t iterations)
{
    const int bits = iterations ? 64 - __builtin_clzll((uint64_t)iterations) : 0;
    return bits < SIZES ? bits : SIZES - 1;
}

static double seconds_since(int64_t start)
{
    return 1e-9 * (double)(clock_nanoseconds() - start);
}

static bool is_optional(const weft_abi_loop *loop)
{
    return (loop->flags & (WEFT_ABI_LOOP_OPTIONAL | WEFT_ABI_LOOP_ROUNDS)) ==
           WEFT_ABI_LOOP_OPTIONAL;
}

static struct times times_of(const struct size *size)
{
    const struct machine machine = gpu_machine();
    return model_times(&machine, &size->demand);
}

static weft_status launch_on(struct course *course, enum side side)
{
    course->side = side;
    return attempt_launch(course->attempt, side, side == ON_DEVICE ? course->device : NULL,
                          course->range, course->arguments, &course->placer);
}

static void measure(struct course *course, const struct work *work)
{
    demand_measure(&course->size->demand, work);
    course->pace = pace_of(work);
    for (size_t u = 0; u < work->use_count; u++)
        course->has_shadows |= work->uses[u].buffer->shadow != NULL;
}

static weft_status launch_on_cpu(struct course *course, struct outlay *outlay)
{
    const bool follows_chain = backlogs_unflushed;
    const unsigned shadows = shadows_made;
    const int64_t start = clock_nanoseconds();
    TRY(launch_on(course, ON_CPU));
    const struct demand *demand = &course->size->demand;
    const double call = seconds_since(start);
    const double paced = course->pace ? course->pace->item_seconds * demand->items : 0;
    const bool is_chained = follows_chain || backlogs_unflushed;
    *outlay = (struct outlay){.seconds = is_chained ? paced : call,
                              .call_seconds = call,
                              .heavy_bytes = paced > 0 ? demand->bytes : 0,
                              .heavy_seconds = paced,
                              .is_unknown = is_chained && paced <= 0,
                              .is_guarded = course->has_shadows || shadows != shadows_made,
                              .is_fused = is_chained && paced > 0 && course->pace->is_fused};
    return WEFT_OK;
}

static int conclude(const struct course *course, weft_status status)
{
    if (status == WEFT_OK) return 1;
    if (status != TO_HOST) return attempt_refuse(course->attempt, weft_error_message());
    course->attempt->may_rest = true;
    return attempt_forgo(course->attempt, "it is small, or its data is on the host");
}

/* A compiler that has failed takes as long to fail again. */
static weft_status launch_on_device(struct course *course)
{
    weft_abi_attempt *attempt = course->attempt;
    if (!attempt->history->has_met_device) {
        runtime_lock();
        foresee_loops(attempt->module, course->device, attempt->loop);
        runtime_unlock();
        attempt->history->has_met_device = true;
    }
    const weft_status status = launch_on(course, ON_DEVICE);
    if (status == WEFT_ERROR_COMPILE) attempt->history->refused_era = 1 + gpu_era;
    return status;
}

static bool device_has_refused(const struct history *history)
{
    return history->refused_era == 1 + gpu_era;
}

/* ---- With a device named ---- */

static bool is_named;
static weft_device *named;

static void read_name(void)
{
    const char *selector = getenv("WEFT_DEVICE");
    is_named = selector && *selector;
}

static bool device_is_named(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_name);
    return is_named;
}

static void open_named(void)
{
    const weft_status status = device_select(NULL, true, &named);
    if (status != WEFT_OK && !process_is_child() && !process_is_exiting())
        end_program(status, NULL);
}

/* NULL once its driver is out of reach, when the CPU takes over. */
static const weft_device *named_device(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_named);
    if (!named || named->inherited) return NULL;
    return process_is_exiting() && !device_is_on_cpu(named) ? NULL : named;
}

const weft_device *placement_named_device(void)
{
    return device_is_named() ? named_device() : NULL;
}

bool placement_checks(void)
{
    const weft_device *device = placement_named_device();
    return device && device->backend->dry_run;
}

static weft_status review_optional(struct placer *placer, struct work *work)
{
    const struct course *course = (struct course *)placer;
    struct demand demand;
    demand_measure(&demand, work);
    if (!course->device || device_is_host(course->device))
        return model_launches_optional(&demand, NULL) ? WEFT_OK : TO_HOST;
    const struct residence residence = residence_of(work, course->device);
    return model_launches_optional(&demand, &residence) ? WEFT_OK : TO_HOST;
}

static int launch_as_named(struct course *course)
{
    weft_abi_attempt *attempt = course->attempt;
    course->device = named_device();
    if (is_optional(attempt->loop)) course->placer.review = review_optional;
    if (!course->device) return conclude(course, launch_on(course, ON_CPU));
    if (device_has_refused(attempt->history)) return attempt_refuse(attempt, NULL);
    return conclude(course, launch_on_device(course));
}

/* ---- While the program is on the GPU ---- */

static weft_status review_beside_gpu(struct placer *placer, struct work *work)
{
    struct course *course = (struct course *)placer;
    struct size *size = course->size;
    measure(course, work);
    if (course->side == ON_DEVICE)
        size->demand.gpu_seconds = course->pace->item_seconds * size->demand.items;
    const struct times times = model_times(&course->machine, &size->demand);
    if (!course->is_settled) {
        const bool is_plain = !work->borrows && times.gpu < times.cpu;
        const bool may_stay = is_optional(course->attempt->loop);
        const struct residence residence =
            is_plain && !may_stay ? (struct residence){0} : residence_of(work, course->device);
        if (may_stay && !model_launches_optional(&size->demand, &residence)) return TO_HOST;
        size->shuns_gpu = !model_prefers_gpu(times, &residence);
        if (size->shuns_gpu != (course->side == ON_CPU)) return TO_OTHER_SIDE;
    }
    if (course->side == ON_DEVICE) work->is_timed = work_needs_timing(work);
    gpu_book(course->side == ON_DEVICE ? times.cpu - times.gpu : 0);
    return WEFT_OK;
}

/* A run that had to fetch its data says little of the CPU, so here too the best time counts. */
static weft_status launch_beside_gpu(struct course *course)
{
    struct demand *demand = &course->size->demand;
    struct outlay outlay;
    TRY(launch_on_cpu(course, &outlay));
    if (!outlay.is_unknown && (demand->cpu_seconds <= 0 || outlay.seconds < demand->cpu_seconds))
        demand->cpu_seconds = (float)outlay.seconds;
    return WEFT_OK;
}

static int launch_with_gpu(struct course *course)
{
    struct history *history = course->attempt->history;
    course->placer.review = review_beside_gpu;
    course->machine = gpu_machine();
    course->is_settled = device_has_refused(history);
    if (course->is_settled || course->size->shuns_gpu) {
        const weft_status status = launch_beside_gpu(course);
        if (status != TO_OTHER_SIDE) return conclude(course, status);
        course->is_settled = true;
    }
    const weft_status status = launch_on_device(course);
    if (status == WEFT_OK || status == TO_HOST) return conclude(course, status);
    if (status != TO_OTHER_SIDE && !history->host_runs)
        log_info("a loop cannot run on %s: %s", course->device->properties.selector,
                 weft_error_message());
    course->is_settled = true;
    const weft_status second = launch_beside_gpu(course);
    if (second == WEFT_OK && status != TO_OTHER_SIDE) history->refused_era = 1 + gpu_era;
    return conclude(course, second);
}

/* ---- While the program is on the CPU ---- */

enum { SMALL_SAMPLE = 256, LARGE_SAMPLE = 64, LEAST_SAMPLED_ITEMS = 1 << 16, FIRST_RUNS = 2 };

static weft_status review_on_cpu(struct placer *placer, struct work *work)
{
    struct course *course = (struct course *)placer;
    struct demand *demand = &course->size->demand;
    measure(course, work);
    if (is_optional(course->attempt->loop) && !course->has_shadows &&
        !model_launches_optional(demand, NULL))
        return TO_HOST;
    if (course->is_settled || demand->cpu_seconds > 0 || demand->items < LEAST_SAMPLED_ITEMS)
        return WEFT_OK;
    return demand->operations > 0 ? TO_OTHER_SIDE : work_is_repeatable(work) ? TO_SAMPLE : WEFT_OK;
}

/* Runs the first of that many parts, and takes the whole to be as many times as long. */
static bool sample_repays_start(struct course *course, int parts)
{
    weft_range part = *course->range;
    const int64_t d = part.dimensions - 1, length = (part.hi[d] - part.lo[d]) / parts;
    if ((double)length < gpu_machine().cpu_threads) return false;
    part.hi[d] = part.lo[d] + length;
    const int64_t start = clock_nanoseconds();
    if (attempt_launch(course->attempt, ON_CPU, NULL, &part, course->arguments, NULL) != WEFT_OK)
        return false;
    course->size->demand.cpu_seconds = (float)(seconds_since(start) * parts);
    return model_repays_start(times_of(course->size), course->size->demand.bytes);
}

/* A program may spend all its time in one run of one loop. The first sample may have had to start
 * threads and fault pages in, so a second confirms it. */
static bool first_run_repays_start(struct course *course, weft_status review)
{
    if (review == TO_SAMPLE)
        return sample_repays_start(course, SMALL_SAMPLE) &&
               sample_repays_start(course, LARGE_SAMPLE);
    return model_repays_start(times_of(course->size), course->size->demand.bytes);
}

static bool moves_now(struct course *course)
{
    gpu_move_now();
    return (course->device = gpu_in_use());
}

static void book_run(const weft_abi_module *module, const struct size *size)
{
    const double least_seconds = 4e-6; /* that a GPU takes */
    if (size->demand.cpu_seconds > least_seconds && gpu_is_possible())
        gpu_book_cpu(module, times_of(size));
}

/* The program's own code may give other bits, or have just the one thread that Weft has left it. */
static bool has_rival(const weft_abi_attempt *attempt)
{
    return !(attempt->loop->flags & WEFT_ABI_LOOP_ROUNDS) &&
           !(attempt->seat && attempt->seat->team->is_alone) && !process_is_child();
}

/* A trial on one thread may cost a run for each of the others. */
static enum entrant next_entrant(const weft_abi_attempt *attempt, struct contest *contest)
{
    enum { SERIAL_RUNS = 16 };
    if (!contest->interval)
        contest_open(contest,
                     attempt->loop->flags & WEFT_ABI_LOOP_SERIAL
                         ? SERIAL_RUNS * ((uint32_t)gpu_machine().cpu_threads - 1) + FIRST_RUNS
                         : FIRST_RUNS);
    return contest_next(contest);
}

/* A trial must not be charged for the loops before it. */
static int64_t start_as_written(const struct contest *contest)
{
    if (!contest->wait) backlogs_flush_own("a loop is tried as it was written");
    return clock_nanoseconds();
}

/* Whether arrays have been guarded since the last call. They may be this loop's, and only a launch
 * can tell. */
static bool notices_shadows(unsigned *seen)
{
    const unsigned before = *seen;
    return (*seen = shadows_made) != before;
}

/* To leave a chain costs the other loops in it too. So a loop that is in one stays a kernel, unless
 * it is both heavy and slow, and if it is fused its rival must win by far. */
static void book_kernel(struct contest *contest, const struct outlay *outlay, double seconds)
{
    if (outlay->is_guarded) {
        const struct machine machine = gpu_machine();
        if (!model_finds_slow(&machine, outlay->heavy_bytes, outlay->heavy_seconds)) {
            contest_open(contest, FIRST_RUNS);
            return;
        }
    } else if (outlay->is_unknown) {
        return;
    }
    contest_book(contest, AS_KERNEL, outlay->is_fused ? fused_share * seconds : seconds);
}

/* What a team pays for a launch and not for its own loop: a meeting, and its dismissal. */
static double meeting_seconds(const struct seat *seat)
{
    return seat && seat->crew.size > 1 ? 0.5e-6 * (1 + log2(seat->crew.size)) : 0;
}

static void add_outlay(struct outlay *sum, const struct outlay *more)
{
    sum->seconds += more->seconds;
    sum->call_seconds += more->call_seconds;
    sum->heavy_bytes += more->heavy_bytes;
    sum->heavy_seconds += more->heavy_seconds;
    sum->is_unknown |= more->is_unknown;
    sum->is_guarded |= more->is_guarded;
    sum->is_fused |= more->is_fused;
}

/* A loop whose end is not seen, as when it holds another, loses its trial. */
static int run_as_written(const struct course *course)
{
    weft_abi_attempt *attempt = course->attempt;
    struct contest *contest = &course->size->contest;
    book_run(attempt->module, course->size);
    attempt->history->resting = course->size;
    attempt->may_rest = contest->holder == AS_WRITTEN && contest->wait;
    attempt_forgo(attempt, is_faster);
    struct timing *timing = &attempt->thread->timing;
    if (timing->loop) contest_book(&timing->size->contest, AS_WRITTEN, 1);
    *timing = (struct timing){attempt->loop, course->size, start_as_written(contest)};
    return 0;
}

static int launch_without_gpu(struct course *course)
{
    weft_abi_attempt *attempt = course->attempt;
    struct size *size = course->size;
    course->is_settled = !gpu_is_possible();
    if (!course->is_settled && size->demand.cpu_seconds > 1 &&
        model_repays_start(times_of(size), size->demand.bytes) && moves_now(course))
        return launch_with_gpu(course);
    if (has_rival(attempt) && next_entrant(attempt, &size->contest) == AS_WRITTEN &&
        !notices_shadows(&size->shadows_seen))
        return run_as_written(course);

    course->placer.review = review_on_cpu;
    struct outlay outlay;
    weft_status status = launch_on_cpu(course, &outlay);
    if (status == TO_OTHER_SIDE || status == TO_SAMPLE) {
        if (first_run_repays_start(course, status) && moves_now(course))
            return launch_with_gpu(course);
        course->is_settled = true;
        status = launch_on_cpu(course, &outlay);
    }
    if (status != WEFT_OK || size->demand.items <= 0) return conclude(course, status);
    if (!outlay.is_unknown)
        size->demand.cpu_seconds = (float)(outlay.seconds * (outlay.is_fused ? fused_share : 1));
    if (attempt->seat && attempt->seat->team->opened)
        add_outlay(attempt->seat->team->outlay, &outlay);
    if (has_rival(attempt))
        book_kernel(&size->contest, &outlay, outlay.seconds + meeting_seconds(attempt->seat));
    book_run(attempt->module, size);
    return 1;
}

void placement_end_loop(struct timing *timing)
{
    struct size *size = timing->size;
    const double seconds = seconds_since(timing->start);
    contest_book(&size->contest, AS_WRITTEN, seconds);
    if (size->contest.holder == AS_WRITTEN) size->demand.cpu_seconds = (float)seconds;
    timing->loop = NULL;
}

void placement_count_rest(const weft_abi_module *module, const struct history *history)
{
    if (!history->resting || floating_obstacle(true)) return;
    struct contest *contest = &history->resting->contest;
    if (contest->wait) contest_book(contest, AS_WRITTEN, 0);
    book_run(module, history->resting);
}

/* ---- Regions ---- */

void placement_begin_region(struct region_history *history, struct team *team)
{
    if (device_is_named() || gpu_in_use() || process_is_child() ||
        atomic_flag_test_and_set(&history->is_taken))
        return;
    struct contest *contest = &history->sizes[history->main].contest;
    if (!contest->interval) contest_open(contest, FIRST_RUNS);
    team->is_as_written =
        contest_next(contest) == AS_WRITTEN && !notices_shadows(&history->shadows_seen);
    history->outlay = (struct outlay){0};
    team->outlay = &history->outlay;
    team->opened = team->is_as_written ? start_as_written(contest) : clock_nanoseconds();
}

void placement_end_region(struct region_history *history, const struct team *team)
{
    const struct outlay *outlay = team->outlay;
    const int size = size_of(outlay->iterations);
    const double seconds = seconds_since(team->opened) - outlay->call_seconds + outlay->seconds;
    struct contest *contest = &history->sizes[history->main].contest;
    if (!team->is_as_written && (size == history->main || outlay->is_guarded))
        book_kernel(contest, outlay, seconds);
    else if (size == history->main)
        contest_book(contest, AS_WRITTEN, seconds);
    history->sizes[size].seconds += seconds;
    if (history->sizes[size].seconds > history->sizes[history->main].seconds) history->main = size;
    atomic_flag_clear(&history->is_taken);
}

/* ---- Any run ---- */

int placement_launch(weft_abi_attempt *attempt, const weft_range *range, const void *arguments)
{
    struct course course = {.attempt = attempt, .range = range, .arguments = arguments};
    if (device_is_named()) return launch_as_named(&course);

    const int64_t iterations = iterations_of(range);
    struct team *team = attempt->seat ? attempt->seat->team : NULL;
    course.size = &attempt->history->sizes[size_of(iterations)];
    attempt->history->resting = NULL;
    if (team && team->opened)
        team->outlay->iterations += iterations < INT32_MAX ? iterations : INT32_MAX;
    if (team && team->is_as_written) {
        book_run(attempt->module, course.size);
        return attempt_forgo(attempt, "its region is faster as written");
    }
    if (!iterations) return conclude(&course, launch_on(&course, ON_CPU));
    return (course.device = gpu_in_use()) ? launch_with_gpu(&course) : launch_without_gpu(&course);
}
