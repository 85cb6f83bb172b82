/* Performs plans, and holds the back ends' cost models to the clock.
 *
 * To try a long run launch by launch would cost much of what fusing it gains. So each heavy kernel
 * is timed once by itself, and a run that clearly beats the sum of those times is not questioned
 * for a long while, unless that costs next to nothing. Any other is timed both ways. The loser gets
 * another try at growing intervals.
 */
#include <math.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/core/kernel.h"
#include "runtime/plan/plan.h"
#include "runtime/plan/stopwatch.h"
#include "support/range.h"

/* ---- Launches by themselves ---- */

enum { MOST_TRIES = 3, FEW_FAULTS = 64 };

struct pace *pace_of(const struct work *work)
{
    const int bits = 63 - __builtin_clzll((uint64_t)range_items(&work->launch.range));
    return &work->kernel_state->paces[bits < PACES ? bits : PACES - 1];
}

bool work_needs_timing(const struct work *work)
{
    return pace_of(work)->tries < MOST_TRIES && fusion_mode() != FUSION_FORCED;
}

static void keep_pace(void *pace, double seconds, double items)
{
    ((struct pace *)pace)->item_seconds = (float)(seconds / items);
}

static long page_faults(void)
{
    struct rusage usage;
    return syscall(SYS_getrusage, RUSAGE_SELF, &usage) == 0 ? usage.ru_minflt : 0;
}

/* The first touch of an array's pages does not count, nor does a driver's first sight of a kernel.
 */
weft_status work_perform_timed(const struct work *work, struct lane *lane)
{
    struct pace *pace = pace_of(work);
    const bool on_host = device_is_host(lane->device);
    if (!on_host && !work->kernel_state->has_run) return work_perform(work, lane);
    const long faults = page_faults();
    struct stopwatch wanted = {keep_pace, pace, .scale = (double)range_items(&work->launch.range)};
    struct stopwatch *stopwatch = stopwatch_start(lane, &wanted);
    TRY(work_perform(work, lane));
    const bool counts = !on_host || page_faults() - faults <= FEW_FAULTS;
    if (counts) stopwatch_stop(lane, stopwatch);
    pace->tries = counts ? MOST_TRIES : pace->tries + 1;
    return WEFT_OK;
}

double works_seconds_apart(const struct work *const *works, size_t count)
{
    double seconds = 0;
    for (size_t n = 0; n < count; n++)
        seconds += pace_of(works[n])->item_seconds * (double)range_items(&works[n]->launch.range);
    return seconds;
}

/* ---- Runs ---- */

/* Noise only adds time, so the least counts. It creeps up, in case things have changed. */
static void keep_best(void *subject, double seconds, double creep)
{
    double *best = subject;
    *best = *best && creep * *best < seconds ? creep * *best : seconds;
}

static bool is_time_to_doubt(const struct record *r, double winner, double loser)
{
    const bool is_close = loser < 1.25 * winner;
    const unsigned calls = r->calls;
    return calls >= (is_close ? 8 : 128) && !(calls & (calls - 1));
}

static bool goes_fused(struct record *r, double expected)
{
    const double fused = r->fused_seconds, apart = r->apart_seconds;
    const double cheap_seconds = 2e-3;
    r->calls++;
    if (!fused || (r->fused_calls < 2 && !(expected && fused > 1.25 * expected))) return true;
    const bool is_cheap_to_try = expected - fused < cheap_seconds;
    if (is_cheap_to_try && !r->loses && !(r->calls & (r->calls - 1))) return false;
    if (!apart) return fused < 0.8 * expected && !is_time_to_doubt(r, fused, expected);
    r->loses = fused > apart;
    return r->loses ? is_time_to_doubt(r, apart, fused) : !is_time_to_doubt(r, fused, apart);
}

static weft_status perform_apart(const struct plan *plan, const struct plan_run *run,
                                 struct lane *lane, const struct work *const *works)
{
    for (size_t n = run->first; n < run->first + run->count; n++) {
        const struct step step = step_of(&works[n]);
        if (!plan->is_dead[n]) TRY(step_perform(&step, lane));
    }
    return WEFT_OK;
}

static weft_status perform_checked(struct plan *plan, struct plan_run *run, struct lane *lane,
                                   const struct work *const *works, double *saved_seconds)
{
    struct record *record = &run->record;
    const double expected = works_seconds_apart(works + run->first, run->count);
    const bool fuses = goes_fused(record, expected);
    struct stopwatch wanted = {keep_best, fuses ? &record->fused_seconds : &record->apart_seconds,
                               .scale = 1.03};
    struct stopwatch *stopwatch = stopwatch_start(lane, &wanted);
    const struct step step = plan_step(plan, run, works);
    TRY(fuses ? step_perform(&step, lane) : perform_apart(plan, run, lane, works));
    const double seconds = stopwatch_stop(lane, stopwatch);
    const double apart = record->apart_seconds ? record->apart_seconds : expected;
    /* One slow sample must not earn credit for ever: only bytes are saved. */
    const double most_saved = seconds * (double)run->saved_bytes / (double)(run->bytes + 1);
    record->fused_calls += fuses;
    for (size_t n = run->first; n < run->first + run->count; n++)
        pace_of(works[n])->is_fused = fuses;
    if (fuses && seconds && apart) *saved_seconds += fmin(apart - seconds, most_saved);
    return WEFT_OK;
}

weft_status plan_perform(struct plan *plan, struct lane *lane, const struct work *const *works,
                         bool checks, double *saved_seconds)
{
    checks &= fusion_mode() != FUSION_FORCED;
    for (struct plan_run *run = plan->runs; run < plan->runs + plan->run_count; run++) {
        if (checks && run->live_count > 1 &&
            run->bytes + run->saved_bytes >= heavy_bytes_on(lane->device)) {
            TRY(perform_checked(plan, run, lane, works, saved_seconds));
            continue;
        }
        const struct step step = plan_step(plan, run, works);
        TRY(step_perform(&step, lane));
    }
    return WEFT_OK;
}
