/* Advances the gas. A step is two launches: the step itself, and a survey of what it left, from
 * which the next step works out its own length on the device. So the host queues a batch of steps,
 * waits once, and only then learns how long they were. Where there are several ranks, the host
 * must also join their surveys after each step. */
#include "simulation.h"

#include <inttypes.h>
#include <math.h>

#include "kernels/physics.h"
#include "kernels/timestep.h"
#include "message.h"
#include "range.h"
#include "ranks.h"
#include "seams.h"
#include "step.weft.h"
#include "survey.weft.h"

static weft_range cells_of(patch p)
{
    return weft_range2(p.i_lo, p.i_hi, p.j_lo, p.j_hi);
}

static step_controls controls_of(const deck *d)
{
    return (step_controls){d->timestep_rise, d->max_timestep};
}

/* As in CloverLeaf, a time that equals end_time ends the run only while adding EPSILON shows. */
static bool ends_run(const deck *d, moment m)
{
    return m.step > 0 && (m.time + EPSILON > d->end_time || m.step >= d->end_step);
}

static moment after_step(moment m, double dt)
{
    return (moment){m.step + 1, m.time + dt, dt};
}

bool simulation_is_over(const simulation *s)
{
    return ends_run(s->deck, s->clock);
}

static void charge(simulation *s, spent_kind kind, double since)
{
    if (!s->deck->profiler_on) return;
    check(weft_queue_wait(s->queue));
    s->spent[kind] += seconds_now() - since;
}

static void launch_survey(const simulation *s, int slot)
{
    if (ranks_count() > 1) {
        const weft_loc strictest = seams_survey(s);
        check(weft_buffer_access(s->surveys, WEFT_READ_WRITE));
        s->surveys[slot] = strictest;
        return;
    }
    check(hydro_survey_launch(s->queue, cells_of(s->patch), s->patch, s->now, s->viscosity,
                              &s->surveys[slot]));
}

static void launch_step(const simulation *s, weft_range tiles, int64_t number, int slot)
{
    check((number % 2 ? hydro_odd_step_launch : hydro_even_step_launch)(
        s->queue, tiles, s->tile.width, s->tile.height, s->patch, s->now, s->viscosity, s->spare,
        controls_of(s->deck), &s->surveys[slot], &s->steps[slot]));
}

/* Moves the present to the first entry of the batch's buffers. */
static void rewind_slots(simulation *s)
{
    check(weft_buffer_access(s->steps, WEFT_READ_WRITE));
    check(weft_buffer_access(s->surveys, WEFT_READ_WRITE));
    s->steps[0] = s->clock.dt;
    s->surveys[0] = s->surveys[s->slot];
    s->slot = 0;
}

void simulation_prepare(simulation *s)
{
    launch_survey(s, s->slot);
    rewind_slots(s);
    /* One tile of each kind of step, into scratch, so that compiling them is part of the set-up. */
    launch_step(s, weft_range2(0, 1, 0, 1), 1, 0);
    launch_step(s, weft_range2(0, 1, 0, 1), 2, 0);
    check(weft_queue_wait(s->queue));
}

/* How many of the next steps are certain to be wanted: were each as long as it may be, only the
 * last of them could end the run. */
static int certain_steps(const simulation *s, int most)
{
    moment latest = s->clock;
    int count = 0;
    while (count < most && !ends_run(s->deck, latest)) {
        latest = after_step(latest, permitted_step(controls_of(s->deck), latest.dt));
        count++;
    }
    return count;
}

static step_record record_of(const simulation *s, weft_loc survey)
{
    static const char *const limits[CAUSES] = {[CAUSE_SOUND] = "sound",
                                               [CAUSE_XVEL] = "xvel",
                                               [CAUSE_YVEL] = "yvel",
                                               [CAUSE_DIVERGENCE] = "div"};
    const step_controls controls = controls_of(s->deck);
    const double dt = next_step(controls, s->clock.dt, survey.value);
    const char *limiter = dt == controls.longest ? "maximum"
                          : dt == permitted_step(controls, s->clock.dt)
                              ? "rise"
                              : limits[survey.index % CAUSES];
    const int64_t cell = survey.index / CAUSES;
    return (step_record){s->clock, dt, limiter, (int)(cell % s->patch.nx),
                         (int)(cell / s->patch.nx)};
}

static char *trouble_in_cell(const simulation *s, int64_t step, step_record r, const char *what)
{
    const patch p = s->patch;
    return formatted("step %" PRId64 ", cell %d,%d (x = %g, y = %g): %s", step, r.i + 1, r.j + 1,
                     cell_centre(p.xmin, p.hx, r.i), cell_centre(p.ymin, p.hy, r.j), what);
}

/* Says what is wrong with the gas of the present, or returns NULL. */
static char *breakdown(const simulation *s)
{
    const weft_loc survey = s->surveys[s->slot];
    const int cause = (int)(survey.index % CAUSES);
    if (cause < CAUSE_BAD_DENSITY) return NULL;
    return trouble_in_cell(s, s->clock.step, record_of(s, survey),
                           cause == CAUSE_BAD_DENSITY
                               ? "the density is negative or zero; try a smaller max_timestep"
                           : cause == CAUSE_BAD_ENERGY
                               ? "the energy is negative; try a smaller max_timestep"
                               : "a value is NaN or infinite; check the states and their units");
}

static char *collapse(const simulation *s, step_record r)
{
    char *what = formatted("small timestep: the %s limit gives %.3g, below the least allowed, %g",
                           r.limiter, r.dt, SHORTEST_STEP);
    char *trouble = trouble_in_cell(s, s->clock.step + 1, r, what);
    free(what);
    return trouble;
}

static void launch_batch(simulation *s, int count)
{
    for (int k = 0; k < count; k++) {
        double start = seconds_now();
        launch_step(s, tiles_of(s->patch, s->tile), s->clock.step + 1 + k, s->slot + k);
        charge(s, SPENT_STEP, start);
        const fields old = s->now;
        s->now = s->spare;
        s->spare = old;
        start = seconds_now();
        launch_survey(s, s->slot + k + 1);
        charge(s, SPENT_TIMESTEP, start);
    }
}

int simulation_advance(simulation *s, int most, step_record records[LONGEST_BATCH], char **trouble)
{
    if (s->slot == LONGEST_BATCH) rewind_slots(s);
    const int room = LONGEST_BATCH - s->slot;
    const int count = certain_steps(s, most < room ? most : room);
    launch_batch(s, count);
    check(weft_buffer_access(s->surveys, WEFT_READ));

    int taken = 0;
    while (!(*trouble = breakdown(s)) && taken < count) {
        const step_record r = record_of(s, s->surveys[s->slot]);
        if (r.dt < SHORTEST_STEP) {
            *trouble = collapse(s, r);
            break;
        }
        records[taken++] = r;
        s->clock = after_step(s->clock, r.dt);
        s->slot++;
    }
    return taken;
}

totals simulation_totals(simulation *s)
{
    const patch p = s->patch;
    totals t = {.clock = s->clock, .volume = (double)p.nx * p.ny * (p.hx * p.hy)};
    weft_exact sums[3];
    check(hydro_totals_launch(s->queue, cells_of(p), p, s->now, &sums[0], &sums[1], &sums[2]));
    ranks_sum_exact(sums, 3);
    t.mass = weft_exact_round(&sums[0]);
    t.internal_energy = weft_exact_round(&sums[1]);
    t.kinetic_energy = weft_exact_round(&sums[2]);
    t.density = t.mass / t.volume;
    t.pressure = (GAMMA - 1) * t.internal_energy / t.volume;
    t.total_energy = t.internal_energy + t.kinetic_energy;
    return t;
}
