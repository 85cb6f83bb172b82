/* How far to unroll a thread's passes over a nest of item loops with constant bounds. */
#include "analysis/cost.h"
#include "passes/gpu/queries.h"

enum { MOST_PASSES = 16, MOST_NODES = 1200 };

typedef struct {
    ir_unit *unit;
    int64_t threads;
    surveyor survey;
} chooser;

static bool choose(ir_stmt *stmt, void *context)
{
    chooser *c = context;
    if (stmt->kind != STMT_ITEMS) return true;
    const loop_nest nest = nest_from(c->unit, stmt);
    const int64_t passes = (items_of_nest(nest) + c->threads - 1) / c->threads;
    const double nodes = survey_block(&c->survey, nest.items[nest.count - 1]->body).size;
    if (passes > 1 && (double)passes * nodes <= MOST_NODES)
        ir_set_integer(c->unit, &stmt->attributes, "unroll",
                       passes > MOST_PASSES ? MOST_PASSES / 2 : passes);
    return false;
}

void choose_unrolling(ir_unit *unit, ir_kernel *kernel)
{
    chooser c = {.unit = unit, .threads = setting(kernel, "threads")};
    if (c.threads > 0) ir_walk_block(kernel->function->body, &(ir_visitor){choose, NULL, &c});
    survey_end(&c.survey);
}
