/* What a kernel needs of a device, and roughly what one item costs. */
#include <stb_ds.h>

#include "ir/tree.h"
#include "passes/passes.h"

enum { DIVISION_COST = 8, MATH_COST = 20, ATOMIC_COST = 20 };

typedef struct {
    ir_kernel *kernel;
    double cost; /* of what has been walked; a double cannot overflow */
    struct {
        const void *key;
        double value;
    } *seen; /* helpers with their costs, and records */
} meter;

static void measure_block(meter *m, ir_block block);

static void note_type(meter *m, const ir_type *type)
{
    while (type->element) type = type->element;
    m->kernel->uses_fp64 |= type == &ir_f64;
    if (type->kind != TYPE_RECORD || hmgeti(m->seen, (const void *)type) >= 0) return;
    hmput(m->seen, (const void *)type, 0);
    FOR_EACH(field, type->fields) note_type(m, field->type);
}

static double cost_of_block(meter *m, ir_block block)
{
    const double before = m->cost;
    m->cost = 0;
    measure_block(m, block);
    const double cost = m->cost;
    m->cost = before;
    return cost;
}

static double cost_of_function(meter *m, const ir_function *function)
{
    if (hmgeti(m->seen, (const void *)function) < 0) {
        FOR_EACH(parameter, function->parameters) note_type(m, (*parameter)->type);
        const double cost = cost_of_block(m, function->body);
        hmput(m->seen, (const void *)function, cost);
    }
    return hmget(m->seen, (const void *)function);
}

static bool measure_expr(ir_expr *expr, void *context)
{
    meter *m = context;
    note_type(m, expr->type);
    double cost = 1;
    switch (expr->kind) {
    case EXPR_CALL: cost = cost_of_function(m, expr->function); break;
    case EXPR_BUILTIN: cost = expr->op == OP_MATH ? MATH_COST : 1; break;
    case EXPR_BINARY:
        if (expr->op == OP_DIVIDE || expr->op == OP_REMAINDER) cost = DIVISION_COST;
        break;
    case EXPR_DEREF:
    case EXPR_UNARY:
    case EXPR_SELECT: break;
    default: cost = 0;
    }
    m->cost += cost;
    return true;
}

static double trips_between(const ir_expr *low, const ir_expr *high)
{
    if (!low || low->kind != EXPR_CONSTANT || high->kind != EXPR_CONSTANT) return UINT32_MAX;
    return high->integer > low->integer ? (double)high->integer - (double)low->integer : 0;
}

/* Knows `for (int k = 0; k < 3; ...)`, where `before` is the statement in front of the loop. */
static double trips(const ir_stmt *loop, const ir_stmt *before)
{
    if (loop->kind == STMT_ITEMS)
        return trips_between(loop->arguments.items[0], loop->arguments.items[1]);
    const ir_expr *test = loop->value;
    if (!test || !before || before->kind != STMT_DECLARE || test->kind != EXPR_BINARY ||
        (test->op != OP_LESS && test->op != OP_LESS_EQUAL) || test->a->var != before->var ||
        !is_integer(before->var->type))
        return UINT32_MAX;
    return trips_between(before->value, test->b) + (test->op == OP_LESS_EQUAL);
}

static void measure_block(meter *m, ir_block block)
{
    const ir_visitor visitor = {.expr = measure_expr, .context = m};
    const ir_stmt *before = NULL;
    FOR_STATEMENTS(stmt, block) {
        if (stmt->var) note_type(m, stmt->var->type);
        ir_walk_expr(stmt->target, &visitor);
        ir_walk_expr(stmt->value, &visitor);
        FOR_EACH(argument, stmt->arguments) ir_walk_expr(*argument, &visitor);
        double inner = cost_of_block(m, stmt->body) + cost_of_block(m, stmt->other);
        switch (stmt->kind) {
        case STMT_LOOP:
        case STMT_ITEMS: inner = (inner + 1) * trips(stmt, before); break;
        case STMT_REDUCE: inner = 1; break;
        case STMT_COPY:
        case STMT_FILL:
            inner = stmt->arguments.items[2]->kind == EXPR_CONSTANT
                        ? (double)(uint64_t)stmt->arguments.items[2]->integer / 8
                        : UINT32_MAX;
            break;
        case STMT_ATOMIC:
            inner = ATOMIC_COST;
            m->kernel->uses_atomics_64 |= stmt->arguments.items[1]->type->bytes == 8;
            break;
        default: break;
        }
        m->cost += inner < UINT32_MAX ? inner : UINT32_MAX;
        before = stmt;
    }
}

/* ---- Local arrays and structs ---- */

typedef struct {
    struct {
        const ir_function *key;
        ir_locals value;
    } *known;
    ir_locals inner; /* of the blocks and calls within the block that is being walked */
} tally;

static ir_locals locals_of_function(tally *t, const ir_function *function);

/* Calls that fan out multiply the total, so it saturates. */
static int64_t add_bytes(int64_t a, int64_t b)
{
    const int64_t most = (int64_t)1 << 40;
    return a + b < most ? a + b : most;
}

static int64_t bytes_in_memory(const ir_type *type)
{
    return type->kind == TYPE_ARRAY || type->kind == TYPE_RECORD ? type->bytes : 0;
}

static void add_inner(tally *t, ir_locals inner)
{
    if (inner.live_bytes > t->inner.live_bytes) t->inner.live_bytes = inner.live_bytes;
    t->inner.total_bytes = add_bytes(t->inner.total_bytes, inner.total_bytes);
}

static ir_locals with_own(ir_locals inner, int64_t bytes)
{
    return (ir_locals){add_bytes(inner.live_bytes, bytes), add_bytes(inner.total_bytes, bytes)};
}

static bool tally_call(ir_expr *expr, void *context)
{
    if (expr->kind == EXPR_CALL) add_inner(context, locals_of_function(context, expr->function));
    return true;
}

/* What a group's threads share has a place of its own on every device. */
static ir_locals locals_of_block(tally *t, ir_block block)
{
    const ir_visitor visitor = {.expr = tally_call, .context = t};
    const ir_locals outer = t->inner;
    int64_t own = 0;
    t->inner = (ir_locals){0};
    FOR_STATEMENTS(stmt, block) {
        if (stmt->kind == STMT_DECLARE && !stmt->var->is_shared)
            own = add_bytes(own, bytes_in_memory(stmt->var->type));
        ir_walk_expr(stmt->target, &visitor);
        ir_walk_expr(stmt->value, &visitor);
        FOR_EACH(argument, stmt->arguments) ir_walk_expr(*argument, &visitor);
        add_inner(t, locals_of_block(t, stmt->body));
        add_inner(t, locals_of_block(t, stmt->other));
    }
    const ir_locals locals = with_own(t->inner, own);
    t->inner = outer;
    return locals;
}

static ir_locals locals_of_function(tally *t, const ir_function *function)
{
    if (hmgeti(t->known, function) >= 0) return hmget(t->known, function);
    ir_locals locals = locals_of_block(t, function->body);
    locals.total_bytes = add_bytes(locals.total_bytes, bytes_in_memory(function->result));
    FOR_EACH(parameter, function->parameters)
        locals = with_own(locals, bytes_in_memory((*parameter)->type));
    hmput(t->known, function, locals);
    return locals;
}

void measure_kernel(ir_kernel *kernel)
{
    meter m = {.kernel = kernel};
    const double cost = 1 + cost_of_function(&m, kernel->function);
    kernel->item_cost = cost < UINT32_MAX ? (uint32_t)cost : UINT32_MAX;
    FOR_EACH(accumulator, kernel->accumulators)
        kernel->uses_fp64 |= (*accumulator)->reduction == REDUCE_EXACT_SUM;
    hmfree(m.seen);

    tally t = {0};
    kernel->locals = locals_of_function(&t, kernel->function);
    hmfree(t.known);
}
