/* The main loop. Steps go to the device in batches, each of which ends where something is due to be
 * written, and is short enough that a signal or the progress bar never waits for long. */
#include "run.h"

#include <inttypes.h>
#include <signal.h>

#include "checkpoint.h"
#include "message.h"
#include "output.h"
#include "picture.h"
#include "problems.h"
#include "progress.h"
#include "ranks.h"
#include "report.h"
#include "vtk.h"

#define BATCH_SECONDS 0.01

typedef struct run {
    const options *options;
    simulation simulation;
    history history;
    vtk_series series;
    output *out;
    uint64_t saved;      /* the checksum of its latest checkpoint, or 0 */
    int64_t first_step;  /* the steps taken before this process began */
    double started;      /* when its first step did */
    double step_seconds; /* of the latest step */
    double first_step_overhead;
    bool stops; /* some rank has had SIGTERM */
} run;

static volatile sig_atomic_t asked_to_stop;

static void ask_to_stop(int signal)
{
    (void)signal;
    asked_to_stop = 1;
}

static void catch_signals(void)
{
    const struct sigaction stop = {.sa_handler = ask_to_stop, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &stop, NULL);
    signal(SIGXFSZ, SIG_IGN); /* a limit on file sizes is then an error like a full disk */
}

/* All ranks must take batches of one length, and stop after the same one. */
static void agree_on_pace(run *r)
{
    double pace[] = {r->step_seconds, asked_to_stop};
    ranks_max(pace, 2);
    r->step_seconds = pace[0];
    r->stops = pace[1] > 0;
}

static bool is_due(int64_t step, int64_t interval)
{
    return interval > 0 && step % interval == 0;
}

static void summarise(run *r)
{
    const double start = seconds_now();
    const totals t = simulation_totals(&r->simulation);
    history_add(&r->history, t);
    report_totals(r->out->stream, t);
    r->simulation.spent[SPENT_SUMMARY] += seconds_now() - start;
}

static void write_views(run *r, bool is_last)
{
    simulation *s = &r->simulation;
    const double start = seconds_now();
    const int64_t visit_frequency = s->deck->visit_frequency;
    if (is_last ? visit_frequency > 0 : is_due(s->clock.step, visit_frequency))
        vtk_write(&r->series, s);
    if (is_last || is_due(s->clock.step, r->options->picture_every))
        for (field_id field = 0; field < FIELD_COUNT; field++)
            if (r->options->pictures[field]) picture_write(s, field);
    s->spent[SPENT_VISIT] += seconds_now() - start;
}

static void save(run *r)
{
    const double start = seconds_now();
    r->saved = checkpoint_write(r->options->checkpoint, &r->simulation, &r->history, r->saved);
    r->simulation.spent[SPENT_CHECKPOINT] += seconds_now() - start;
}

static void write_totals(const run *r)
{
    if (r->options->totals) history_write(&r->history, r->options->totals);
}

/* Nothing is overwritten until the deck, the device and any checkpoint have all been accepted. */
static void begin(run *r, const deck *d)
{
    const options *o = r->options;
    simulation *s = &r->simulation;
    if (o->totals) output_probe(o->totals);
    if (o->checkpoint_at_end || o->checkpoint_every) output_probe(o->checkpoint);
    if (o->draws) output_probe("clover.FIELD.STEP.png");
    if (d->test_problem > 0 && !problem_is_known(d->test_problem))
        warn_at(d->path, 0,
                "test_problem %" PRId64 " is not one of 1 to 5, 168, 287 and 487, so "
                "it will fail",
                d->test_problem);
    simulation_create(s, d, o->device, o->tile);
    if (o->restart) r->saved = checkpoint_read(o->restart, s, &r->history);
    simulation_prepare(s);

    r->out = o->restart ? output_append(o->out) : output_create(o->out);
    report_opening(r->out->stream, s);
    output_publish(r->out);
    copy_messages_to(r->out->stream);
    printf("weft-hydro: %d x %d cells on %s (%s)\n", s->patch.nx, s->patch.ny, s->device.selector,
           s->device.name);
    if (ranks_count() > 1) printf(" %d ranks share the mesh.\n", ranks_count());
    printf(" Output file %s opened. All output will go there.\n", o->out);
    fflush(stdout);

    if (o->restart) {
        fprintf(r->out->stream, " Restarting after step %" PRId64 "\n", s->clock.step);
        report_totals(r->out->stream, simulation_totals(s));
    } else {
        summarise(r);
        write_views(r, false);
    }
    fputs(" Starting the calculation\n", r->out->stream);
    output_flush(r->out);
    s->spent[SPENT_SUMMARY] = s->spent[SPENT_VISIT] = 0;
    r->first_step = s->clock.step;
    agree_on_pace(r);
    r->started = seconds_now();
}

/* The first two steps go alone, because the report gives the difference of their times. */
static int batch_length(const run *r)
{
    const simulation *s = &r->simulation;
    if (s->clock.step - r->first_step < 2) return 1;
    int64_t length = LONGEST_BATCH;
    if (r->step_seconds * LONGEST_BATCH > BATCH_SECONDS)
        length = 1 + (int64_t)(BATCH_SECONDS / r->step_seconds);
    const int64_t intervals[] = {s->deck->summary_frequency, s->deck->visit_frequency,
                                 r->options->picture_every, r->options->checkpoint_every};
    for (size_t k = 0; k < sizeof intervals / sizeof *intervals; k++)
        if (intervals[k] > 0 && intervals[k] - s->clock.step % intervals[k] < length)
            length = intervals[k] - s->clock.step % intervals[k];
    return (int)length;
}

static void report_pace_at(const run *r, int64_t step, double when)
{
    report_pace(r->out->stream, &r->simulation, when - r->started, step - r->first_step,
                r->step_seconds);
}

/* A batch's steps share its time equally. The last one's pace waits until its output is done. */
static void take_batch(run *r)
{
    simulation *s = &r->simulation;
    step_record records[LONGEST_BATCH];
    char *trouble;
    const double start = seconds_now(), previous_seconds = r->step_seconds;
    const int count = simulation_advance(s, batch_length(r), records, &trouble);
    r->step_seconds = (seconds_now() - start) / (count > 0 ? count : 1);
    if (s->clock.step == r->first_step + 2)
        r->first_step_overhead = previous_seconds - r->step_seconds;
    for (int k = 0; k < count; k++) {
        report_step(r->out->stream, s, records[k]);
        if (k + 1 < count)
            report_pace_at(r, records[k].start.step + 1, start + (k + 1) * r->step_seconds);
    }
    if (trouble) {
        write_totals(r);
        ranks_meet();
        fail("%s", trouble);
    }
}

static void take_steps(run *r)
{
    simulation *s = &r->simulation;
    progress bar = progress_start(s);
    while (!simulation_is_over(s) && !r->stops) {
        take_batch(r);
        if (is_due(s->clock.step, s->deck->summary_frequency)) summarise(r);
        if (simulation_is_over(s)) break;
        write_views(r, false);
        if (is_due(s->clock.step, r->options->checkpoint_every)) save(r);
        report_pace_at(r, s->clock.step, seconds_now());
        output_flush(r->out);
        progress_update(&bar, s);
        agree_on_pace(r);
    }
    progress_erase(&bar);
}

static int stop_early(run *r)
{
    save(r);
    write_totals(r);
    warn("stopped by SIGTERM after step %" PRId64 "; to go on, add --restart %s",
         r->simulation.clock.step, r->options->checkpoint);
    return 128 + SIGTERM;
}

static int finish(run *r)
{
    simulation *s = &r->simulation;
    const deck *d = s->deck;
    /* Before the closing totals, which a longer run from this checkpoint would not have. */
    if (r->options->checkpoint_at_end || is_due(s->clock.step, r->options->checkpoint_every))
        save(r);
    const history *h = &r->history;
    if (h->count == 0 || h->rows[h->count - 1].clock.step != s->clock.step) summarise(r);
    write_views(r, true);
    const double seconds = seconds_now() - r->started;
    write_totals(r);

    bool passed = true;
    if (d->test_problem > 0) {
        const double kinetic_energy = h->rows[h->count - 1].kinetic_energy;
        passed = problem_report(r->out->stream, d->test_problem, kinetic_energy);
        problem_report(stdout, d->test_problem, kinetic_energy);
    }
    report_closing(r->out->stream, seconds, r->first_step_overhead);
    if (d->profiler_on) report_profile(r->out->stream, s, seconds);
    printf(" Reached step %" PRId64 " and time %g in %.3f s\n", s->clock.step, s->clock.time,
           seconds);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

int run_deck(const options *o, const deck *d)
{
    run r = {.options = o};
    catch_signals();
    begin(&r, d);
    take_steps(&r);
    const int status = simulation_is_over(&r.simulation) ? finish(&r) : stop_early(&r);
    copy_messages_to(NULL);
    output_close(r.out);
    ranks_meet();
    if (status == EXIT_FAILURE) fail("test problem %" PRId64 " has failed", d->test_problem);
    free(r.history.rows);
    free(r.series.index);
    simulation_free(&r.simulation);
    return status;
}
