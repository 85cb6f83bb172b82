/* How many threads a group has. Any number is right, so what is worked out here about the loops'
 * bounds need only be likely. */
#include <math.h>

#include <stb_ds.h>

#include "codegen/gpu/kernel.h"

enum {
    WAVE = 32,
    USUAL_THREADS = 256,
    FEWEST_TO_FILL = 128,
    MOST_THREADS = 1024,
    /* About what a compute unit has for each thread, when half of its threads are in use. */
    LOCAL_BYTES_A_THREAD = 224,
    LOOP_WEIGHT = 8,
    MOST_STEPS = 200
};

typedef struct {
    ir_stmt *outermost;
    double weight; /* of one item */
} weighed_nest;

typedef struct {
    ir_unit *unit;
    gpu_kernel *k;
    surveyor survey;
    LIST(weighed_nest) nests;
    struct {
        const ir_var *key;
        stmt_list value;
    } *settings; /* the statements that give each variable, or a member of it, a value */
    int steps;
} chooser;

static void find_nests(chooser *c, ir_block block, double repeats)
{
    FOR_STATEMENTS(stmt, block) {
        const ir_var *set = stmt->kind == STMT_DECLARE && stmt->value ? stmt->var
                            : stmt->kind == STMT_ASSIGN               ? root_var(stmt->target)
                                                                      : NULL;
        if (set) {
            stmt_list settings = hmget(c->settings, set);
            LIST_PUSH(c->unit->memory, settings, stmt);
            hmput(c->settings, set, settings);
        }
        if (stmt->kind != STMT_ITEMS) {
            find_nests(c, stmt->body, stmt->kind == STMT_LOOP ? repeats * LOOP_WEIGHT : repeats);
            find_nests(c, stmt->other, repeats);
        } else if (!stmt->in_order) {
            const double weight = repeats * survey_block(&c->survey, stmt->body).size;
            LIST_PUSH(c->unit->memory, c->nests, (weighed_nest){stmt, weight});
        }
    }
}

static int64_t offset_in_variable(const ir_expr *lvalue)
{
    return lvalue->kind == EXPR_MEMBER ? offset_in_variable(lvalue->a) + lvalue->field->offset : 0;
}

static ir_expr *resolve(chooser *c, ir_expr *expr);

/* The integer at an offset in a variable, as first set. */
static ir_expr *resolve_stored(chooser *c, const ir_expr *lvalue, int64_t offset)
{
    const ir_var *var = root_var(lvalue);
    if (!var || ++c->steps > MOST_STEPS) return NULL;
    offset += offset_in_variable(lvalue);
    FOR_EACH(size, c->k->sizes)
        if (root_var(*size) == var && offset_in_variable(*size) == offset) return *size;
    const stmt_list settings = hmget(c->settings, var);
    FOR_EACH(setting, settings) {
        ir_expr *value = (*setting)->value;
        const int64_t within =
            offset - ((*setting)->target ? offset_in_variable((*setting)->target) : 0);
        if (within < 0 || within >= value->type->bytes) continue;
        if (value->type->kind == TYPE_RECORD) return resolve_stored(c, value, within);
        return resolve(c, value);
    }
    return NULL;
}

/* The expression as an int64 of the sizes alone, or NULL. */
static ir_expr *resolve(chooser *c, ir_expr *expr)
{
    if (expr->type->kind != TYPE_INT) return NULL;
    if (expr->kind == EXPR_CONSTANT) return ir_integer(c->unit, &ir_i64, expr->integer);
    if (expr->kind == EXPR_CONVERT) return resolve(c, expr->a);
    if (expr->kind == EXPR_UNARY && expr->op == OP_NEGATE) {
        ir_expr *a = resolve(c, expr->a);
        return a ? ir_unary(c->unit, OP_NEGATE, a) : NULL;
    }
    if (expr->kind == EXPR_BINARY) {
        if (expr->op != OP_ADD && expr->op != OP_SUBTRACT && expr->op != OP_MULTIPLY) return NULL;
        ir_expr *a = resolve(c, expr->a), *b = resolve(c, expr->b);
        return a && b ? ir_binary(c->unit, expr->op, a, b) : NULL;
    }
    if (expr->kind != EXPR_VAR && expr->kind != EXPR_MEMBER) return NULL;
    ir_expr *stored = resolve_stored(c, expr, 0);
    return stored ? ir_convert(c->unit, ir_copy_expr(c->unit, stored), &ir_i64) : NULL;
}

static ir_expr *resolve_items(chooser *c, const ir_stmt *outermost)
{
    const stmt_list nest = nest_of(c->unit, outermost);
    ir_expr *items = NULL;
    c->steps = 0;
    FOR_EACH(loop, nest) {
        ir_expr *lo = resolve(c, (*loop)->arguments.items[0]);
        ir_expr *hi = resolve(c, (*loop)->arguments.items[1]);
        if (!lo || !hi) return NULL;
        ir_expr *extent = ir_binary(c->unit, OP_SUBTRACT, hi, lo);
        items = items ? ir_binary(c->unit, OP_MULTIPLY, items, extent) : extent;
    }
    return items;
}

/* Idle threads cost their share of each pass, and so does straying from the number that would fill
 * a compute unit. */
static double cost_of_threads(chooser *c, int64_t threads, int64_t filling)
{
    double cost = 0;
    FOR_EACH(nest, c->nests) {
        const stmt_list loops = nest_of(c->unit, nest->outermost);
        int64_t items = nest_items(loops);
        if (items < 0) items = 4 * filling;
        const int64_t row = loop_items(loops.items[loops.count - 1]);
        const bool splits_rows = loops.count > 1 && row > 0 && threads % row != 0;
        const int64_t slots = (items + threads - 1) / threads * threads;
        cost += nest->weight * (double)slots * (splits_rows ? 1.05 : 1);
    }
    return cost * (1 + 0.12 * fabs(log2((double)threads / (double)filling)));
}

static uint32_t best_threads(chooser *c)
{
    int64_t local_bytes = 0, best = USUAL_THREADS, filling = FEWEST_TO_FILL;
    const var_list variables = shared_variables(c->unit, c->k->kernel);
    FOR_EACH(var, variables) local_bytes += (*var)->length ? 0 : (*var)->type->bytes;
    /* Few threads with several items each have more loads in flight, and share more arithmetic. */
    if (2 * local_bytes > filling * LOCAL_BYTES_A_THREAD) filling = USUAL_THREADS;
    while (filling < MOST_THREADS / 2 && local_bytes > filling * LOCAL_BYTES_A_THREAD) filling *= 2;
    double least = cost_of_threads(c, best, filling);
    for (int64_t threads = WAVE; threads <= MOST_THREADS / 2; threads += WAVE) {
        const double cost = cost_of_threads(c, threads, filling);
        if (cost >= least) continue;
        least = cost;
        best = threads;
    }
    return (uint32_t)best;
}

void choose_threads(ir_unit *unit, gpu_kernel *k)
{
    const int hint = k->kernel->group_size;
    if (hint > 0) {
        k->descriptor.threads =
            hint < MOST_THREADS ? (hint + WAVE - 1) / WAVE * WAVE : MOST_THREADS;
        return;
    }
    chooser c = {.unit = unit, .k = k};
    find_nests(&c, k->kernel->function->body, 1);
    k->descriptor.threads = c.nests.count ? best_threads(&c) : WAVE;
    const weighed_nest *heaviest = NULL;
    FOR_EACH(nest, c.nests)
        if (!heaviest || nest->weight > heaviest->weight) heaviest = nest;
    if (heaviest && k->sizes.count && nest_items(nest_of(unit, heaviest->outermost)) < 0)
        k->group_items = resolve_items(&c, heaviest->outermost);
    survey_end(&c.survey);
    hmfree(c.settings);
}
