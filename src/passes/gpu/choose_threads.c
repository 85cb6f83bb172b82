/* How many threads a block has. Any number is right for a group, or with a floating sum any that
 * divides its lanes, so what is worked out here about its loops need only be likely. */
#include <math.h>

#include "analysis/cost.h"
#include "passes/gpu/queries.h"

enum {
    WAVE = 32,
    USUAL_THREADS = 256,
    FEWEST_TO_FILL = 128,
    MOST_THREADS = 1024,
    /* About what a compute unit has for each thread, when half of its threads are in use. */
    LOCAL_BYTES_A_THREAD = 224,
    LOOP_WEIGHT = 8
};

typedef struct {
    ir_stmt *outermost;
    double weight; /* of one item */
} weighed_nest;

typedef struct {
    ir_unit *unit;
    surveyor survey;
    LIST(weighed_nest) nests;
} chooser;

static void find_nests(chooser *c, ir_block block, double repeats)
{
    FOR_STATEMENTS(stmt, block) {
        if (stmt->kind != STMT_ITEMS) {
            find_nests(c, stmt->body, stmt->kind == STMT_LOOP ? repeats * LOOP_WEIGHT : repeats);
            find_nests(c, stmt->other, repeats);
        } else if (!stmt->in_order) {
            const double weight = repeats * survey_block(&c->survey, stmt->body).size;
            LIST_PUSH(c->unit->memory, c->nests, (weighed_nest){stmt, weight});
        }
    }
}

/* Idle threads cost their share of each pass, and so does straying from the number that would fill
 * a compute unit. */
static double cost_of_threads(chooser *c, int64_t threads, int64_t filling)
{
    double cost = 0;
    FOR_EACH(nest, c->nests) {
        const loop_nest loops = nest_from(c->unit, nest->outermost);
        int64_t items = items_of_nest(loops);
        if (items < 0) items = 4 * filling;
        const int64_t row = items_of_loop(loops.items[loops.count - 1]);
        const bool splits_rows = loops.count > 1 && row > 0 && threads % row != 0;
        const int64_t slots = (items + threads - 1) / threads * threads;
        cost += nest->weight * (double)slots * (splits_rows ? 1.05 : 1);
    }
    return cost * (1 + 0.12 * fabs(log2((double)threads / (double)filling)));
}

static bool is_allowed(const ir_kernel *kernel, int64_t threads)
{
    return !setting(kernel, "lanes") || IR_LANES % threads == 0;
}

static uint32_t best_threads(chooser *c, const ir_kernel *kernel)
{
    int64_t local_bytes = 0, best = USUAL_THREADS, filling = FEWEST_TO_FILL;
    const var_list variables = variables_in_common(c->unit, kernel);
    FOR_EACH(var, variables) local_bytes += (*var)->length ? 0 : (*var)->type->bytes;
    /* Few threads with several items each have more loads in flight, and share more arithmetic. */
    if (2 * local_bytes > filling * LOCAL_BYTES_A_THREAD) filling = USUAL_THREADS;
    while (filling < MOST_THREADS / 2 && local_bytes > filling * LOCAL_BYTES_A_THREAD) filling *= 2;
    double least = cost_of_threads(c, best, filling);
    for (int64_t threads = WAVE; threads <= MOST_THREADS / 2; threads += WAVE) {
        const double cost = cost_of_threads(c, threads, filling);
        if (cost >= least || !is_allowed(kernel, threads)) continue;
        least = cost;
        best = threads;
    }
    return (uint32_t)best;
}

static int threads_for_groups(ir_unit *unit, const ir_kernel *kernel)
{
    const int hint = kernel->group_size;
    if (hint > 0) {
        const int most = setting(kernel, "lanes") ? IR_LANES : MOST_THREADS;
        int threads = hint < most ? (hint + WAVE - 1) / WAVE * WAVE : most;
        while (!is_allowed(kernel, threads)) threads += WAVE;
        return threads;
    }
    chooser c = {.unit = unit};
    find_nests(&c, kernel->function->body, 1);
    survey_end(&c.survey);
    const weighed_nest *heaviest = NULL;
    FOR_EACH(nest, c.nests)
        if (!heaviest || nest->weight > heaviest->weight) heaviest = nest;
    if (!heaviest) return WAVE;
    ir_set_integer(unit, &heaviest->outermost->attributes, "main", 1);
    return (int)best_threads(&c, kernel);
}

void choose_threads(ir_unit *unit, ir_kernel *kernel)
{
    settle(unit, kernel, "threads",
           kernel->has_groups ? threads_for_groups(unit, kernel) : USUAL_THREADS);
}
