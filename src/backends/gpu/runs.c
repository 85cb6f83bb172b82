/* Cuts a chain into the runs that a GPU does as one kernel each. A run is a sweep, or else
 * pointwise: each item goes through all the launches, and waits for no other. Where launches are
 * large, the cuts are those that give the least time by the cost model. */
#include "backends/gpu/layout.h"
#include "backends/gpu/sweeps/sweeps.h"

/* A smaller launch finds much of its memory in the cache, and would not repay a compilation. */
enum { HEAVY_BYTES_A_UNIT = 256 << 10, LEAST_HEAVY_BYTES = 8 << 20 };

/* Beside heavy launches, it is not worth compiling a run of those that are smaller than this. */
enum { LEAST_NOTICED_BYTES = 1 << 20 };

/* A sweep must be this much quicker than the alternative, to allow for the model's errors. Each
 * stage adds to those, and to the time that it takes to compile. */
static const double margin = 1.05, doubt = 0.015;

enum run_kind { POINTWISE, SWEEP, SWEEP_WITH_INPUTS };

struct run {
    size_t count;
    enum run_kind kind;
    double cycles; /* of it, and all that follow */
};

/* What is kept from one run of a chain to the next. */
struct notes {
    struct stencils stencils;
    struct draft draft;
    size_t first, end; /* the launches that have their best runs */
    struct run runs[LONGEST_CHAIN + 1];
};

static size_t traffic_of(const struct launch *launch)
{
    size_t bytes = 0;
    for (size_t a = 0; a < launch->kernel->array_count; a++) bytes += launch->bindings[a].traffic;
    return bytes;
}

static bool is_heavy(const struct gpu_limits *limits, const struct launch *launch)
{
    const size_t bytes = traffic_of(launch);
    return bytes >= LEAST_HEAVY_BYTES &&
           bytes >= (size_t)limits->compute_units * HEAVY_BYTES_A_UNIT;
}

static const char *try_sweep(const struct gpu_limits *limits, struct notes *notes, size_t first,
                             struct run run, struct estimate *estimate)
{
    const char *why = draft_make(&notes->stencils, first, first + run.count,
                                 run.kind == SWEEP_WITH_INPUTS, &notes->draft);
    if (why) return why;
    return draft_shape(&notes->draft, limits, estimate)
               ? NULL
               : "the run's rows would not fit in local memory";
}

/* When forced, runs are as few as may be, and then as uneven. */
static void consider(struct notes *notes, size_t first, struct run run)
{
    if (notes->stencils.chain->is_forced)
        run.cycles = 1 - 1e-3 * (double)(run.count * run.count) / LONGEST_CHAIN;
    run.cycles += notes->runs[first + run.count].cycles;
    if (!notes->runs[first].count || run.cycles < notes->runs[first].cycles)
        notes->runs[first] = run;
}

/* Runs of whole steps repeat, so one compilation serves them all. */
static double cycles_of_sweep(const struct notes *notes, size_t first, size_t count, double cycles)
{
    const struct launch *launches = notes->stencils.chain->launches;
    const bool repeats =
        first + count == notes->end || launches[first + count].kernel == launches[first].kernel;
    double factor = margin + (repeats ? 0 : 4 * doubt);
    for (int k = 0; k < notes->draft.sweep.stage_count; k++)
        factor += notes->draft.sweep.stages[k].is_thin ? doubt / 16 : doubt;
    return factor * cycles;
}

/* A forced run holds its inputs or not by its length, so that tests meet both. */
static void consider_sweeps(const struct gpu_limits *limits, struct notes *notes, size_t first)
{
    const struct chain *chain = notes->stencils.chain;
    bool is_worthy = chain->is_forced || is_heavy(limits, &chain->launches[first]);
    for (size_t count = 2; first + count <= notes->end; count++) {
        is_worthy |= is_heavy(limits, &chain->launches[first + count - 1]);
        struct run best = {0};
        for (enum run_kind kind = SWEEP; kind <= SWEEP_WITH_INPUTS; kind++) {
            struct estimate estimate;
            struct run run = {count, kind, 0};
            if (try_sweep(limits, notes, first, run, &estimate)) break;
            run.cycles = cycles_of_sweep(notes, first, count, estimate.cycles);
            if (!best.count || (chain->is_forced ? count % 2 : run.cycles < best.cycles))
                best = run;
        }
        if (!best.count) return;
        if (is_worthy) consider(notes, first, best);
    }
}

/* From the last launch to the first. */
static void find_runs(const struct gpu_limits *limits, struct notes *notes, size_t first,
                      size_t end)
{
    const struct chain *chain = notes->stencils.chain;
    notes->first = first, notes->end = end;
    notes->runs[end] = (struct run){0};
    for (size_t n = end; n-- > first;) {
        struct fusion pointwise = {.count = 1};
        if (chain->is_forced || traffic_of(&chain->launches[n]) >= LEAST_NOTICED_BYTES)
            fuse_pointwise(NULL, chain, n, end, &pointwise);
        notes->runs[n] = (struct run){0};
        for (size_t count = pointwise.count; count; count--)
            if (count == 1 || gpu_run_fits(chain->launches + n, count))
                consider(notes, n,
                         (struct run){count, POINTWISE,
                                      cycles_apart(limits, &notes->stencils, n, n + count)});
        consider_sweeps(limits, notes, n);
    }
}

static struct notes *notes_of(const struct chain *chain)
{
    if (*chain->notes) return *chain->notes;
    struct notes *notes = *chain->notes = ARENA_NEW(chain->memory, struct notes);
    notes->stencils = (struct stencils){chain->memory, chain, .launches = NULL};
    stencils_find(&notes->stencils);
    return notes;
}

void gpu_choose_run(const struct gpu_limits *limits, const struct chain *chain, size_t first,
                    size_t end, struct fusion *fusion)
{
    bool may_sweep = chain->is_forced;
    for (size_t n = first; n < end; n++) may_sweep |= is_heavy(limits, &chain->launches[n]);
    fuse_pointwise(NULL, chain, first, end, fusion);
    if (!may_sweep) return;

    struct notes *notes = notes_of(chain);
    if (end != notes->end || first < notes->first) find_runs(limits, notes, first, end);
    const struct run run = notes->runs[first];
    struct estimate estimate;
    *fusion = (struct fusion){.count = run.count};
    if (first + run.count < end) {
        fusion->reason =
            try_sweep(limits, notes, first, (struct run){run.count + 1, SWEEP, 0}, &estimate);
        if (!fusion->reason) fusion->reason = "a longer run would be slower";
    }
    if (run.kind == POINTWISE) return;
    try_sweep(limits, notes, first, run, &estimate);
    fusion->schedule = draft_complete(&notes->draft);
    if (!fusion->schedule) arena_exhausted();
    fusion->drops_stores = true;
    fusion->bytes = (size_t)estimate.bytes;
}
