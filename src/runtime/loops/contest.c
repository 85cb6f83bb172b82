/* A trial times a few runs of the holder and then of the challenger, so that both meet the same
 * data on the same machine. Noise only adds to a time, so the best of each counts. */
#include "runtime/loops/contest.h"

#include <math.h>
#include <stdbool.h>

enum { FIRST_INTERVAL = 8, INTERVAL_GROWTH = 4, LONGEST_INTERVAL = 1 << 16, AMORTISATION = 100 };
enum { FEWEST_RUNS = 2, MOST_RUNS = 8 };

/* Runs that take less than this in all cost nothing worth saving. */
static const double trifle_seconds = 1e-3;

static enum entrant challenger_of(const struct contest *contest)
{
    return contest->holder == AS_KERNEL ? AS_WRITTEN : AS_KERNEL;
}

static bool is_known(const struct form *form)
{
    return form->runs >= MOST_RUNS || (form->runs >= FEWEST_RUNS && form->total >= trifle_seconds);
}

void contest_open(struct contest *contest, uint32_t runs)
{
    *contest = (struct contest){.wait = runs, .interval = FIRST_INTERVAL};
}

enum entrant contest_next(const struct contest *contest)
{
    const bool is_challenged = !contest->wait && is_known(&contest->forms[contest->holder]);
    return is_challenged ? challenger_of(contest) : contest->holder;
}

static void defend(struct contest *contest, double lost_runs)
{
    const uint32_t interval = contest->interval;
    *contest = (struct contest){
        .holder = contest->holder,
        .wait = (uint32_t)fmin(fmax(interval, AMORTISATION * lost_runs), UINT32_MAX),
        .interval = interval < LONGEST_INTERVAL ? interval * INTERVAL_GROWTH : interval};
}

/* A new holder is soon tried again, in case it won by luck. */
static void judge(struct contest *contest)
{
    const enum entrant challenger = challenger_of(contest);
    const struct form *trial = &contest->forms[challenger];
    const double record = fmax(contest->forms[contest->holder].best, 1e-9);
    if (trial->best < 0.95 * record) {
        contest_open(contest, FIRST_INTERVAL);
        contest->holder = challenger;
    } else if (is_known(trial) || (trial->total >= trifle_seconds && trial->best > 1.2 * record)) {
        defend(contest, trial->total / record - trial->runs);
    }
}

void contest_book(struct contest *contest, enum entrant entrant, double seconds)
{
    if (entrant != contest_next(contest)) return;
    if (contest->wait) {
        contest->wait--;
        return;
    }
    struct form *form = &contest->forms[entrant];
    if (!form->runs++ || seconds < form->best) form->best = (float)seconds;
    form->total += (float)seconds;
    if (entrant != contest->holder) judge(contest);
}
