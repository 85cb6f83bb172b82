/* Each helper is counted once and remembered, since inlined size can grow exponentially. */
#include "analysis/cost.h"

#include <stb_ds.h>

#include "ir/tree.h"

enum { DIVISION_COST = 8, MATH_COST = 20, ATOMIC_COST = 20 };

typedef struct {
    surveyor *surveyor;
    summary total;
} tally;

/* ---- Types ---- */

static bool involves_fp64(surveyor *s, const ir_type *type)
{
    while (type->element) type = type->element;
    if (type->kind != TYPE_RECORD) return type == &ir_f64;
    const void *key = type;
    if (hmgeti(s->known, key) >= 0) return hmget(s->known, key).uses_fp64;
    summary found = {0};
    hmput(s->known, key, found); /* it may point to itself */
    FOR_EACH(field, type->fields) found.uses_fp64 |= involves_fp64(s, field->type);
    hmput(s->known, key, found);
    return found.uses_fp64;
}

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

static ir_locals with_own(ir_locals inner, int64_t bytes)
{
    return (ir_locals){add_bytes(inner.live_bytes, bytes), add_bytes(inner.total_bytes, bytes)};
}

/* ---- Code ---- */

/* A part's variables end before the next part's begin. */
static void add_part(summary *total, summary part)
{
    total->kinds |= part.kinds;
    total->size += part.size;
    total->operations += part.operations;
    if (part.locals.live_bytes > total->locals.live_bytes)
        total->locals.live_bytes = part.locals.live_bytes;
    total->locals.total_bytes = add_bytes(total->locals.total_bytes, part.locals.total_bytes);
    total->uses_fp64 |= part.uses_fp64;
    total->uses_atomics_64 |= part.uses_atomics_64;
}

static int operations_of(const ir_expr *expr)
{
    switch (expr->kind) {
    case EXPR_BUILTIN: return expr->op == OP_MATH ? MATH_COST : 1;
    case EXPR_BINARY: return expr->op == OP_DIVIDE || expr->op == OP_REMAINDER ? DIVISION_COST : 1;
    case EXPR_DEREF:
    case EXPR_UNARY:
    case EXPR_SELECT: return 1;
    default: return 0;
    }
}

static bool tally_expr(ir_expr *expr, void *context)
{
    tally *t = context;
    t->total.uses_fp64 |= involves_fp64(t->surveyor, expr->type);
    add_part(&t->total, expr->kind == EXPR_CALL
                            ? survey_function(t->surveyor, expr->function)
                            : (summary){.size = 1, .operations = operations_of(expr)});
    return true;
}

static double trips_between(const ir_expr *low, const ir_expr *high)
{
    if (!low || low->kind != EXPR_CONSTANT || high->kind != EXPR_CONSTANT) return UINT32_MAX;
    return high->integer > low->integer ? (double)high->integer - (double)low->integer : 0;
}

/* Knows `for (int k = 0; k < 3; ...)`, where `before` is the statement in front of the loop. A GPU
 * takes the order of a kernel's sums from its cost, so knowing more loops would change bits. */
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

/* Apart from its expressions. `inner` is the operations of its blocks. */
static double operations_of_stmt(const ir_stmt *stmt, const ir_stmt *before, double inner)
{
    switch (stmt->kind) {
    case STMT_LOOP:
    case STMT_ITEMS: return (inner + 1) * trips(stmt, before);
    case STMT_REDUCE: return 1;
    case STMT_ATOMIC: return ATOMIC_COST;
    case STMT_COPY:
    case STMT_FILL:
        return stmt->arguments.items[2]->kind == EXPR_CONSTANT
                   ? (double)(uint64_t)stmt->arguments.items[2]->integer / 8
                   : UINT32_MAX;
    default: return inner;
    }
}

static summary survey_statements(surveyor *s, ir_block block)
{
    tally t = {.surveyor = s};
    const ir_visitor visitor = {.expr = tally_expr, .context = &t};
    const ir_stmt *before = NULL;
    int64_t own_bytes = 0;
    FOR_STATEMENTS(stmt, block) {
        ir_stmt alone = *stmt;
        alone.body = alone.other = (ir_block){0};
        ir_walk_stmt(&alone, &visitor);
        summary part = {.kinds = STMT_BIT(stmt->kind), .size = 1};
        add_part(&part, survey_statements(s, stmt->body));
        add_part(&part, survey_statements(s, stmt->other));
        part.operations = operations_of_stmt(stmt, before, part.operations);
        if (part.operations > UINT32_MAX) part.operations = UINT32_MAX;
        part.uses_fp64 |= stmt->var && involves_fp64(s, stmt->var->type);
        part.uses_atomics_64 |=
            stmt->kind == STMT_ATOMIC && stmt->arguments.items[1]->type->bytes == 8;
        add_part(&t.total, part);
        if (stmt->kind == STMT_DECLARE && !stmt->var->is_shared)
            own_bytes = add_bytes(own_bytes, bytes_in_memory(stmt->var->type));
        before = stmt;
    }
    t.total.locals = with_own(t.total.locals, own_bytes);
    return t.total;
}

summary survey_block(surveyor *s, ir_block block)
{
    summary found = survey_statements(s, block);
    found.size++;
    return found;
}

summary survey_function(surveyor *s, const ir_function *function)
{
    const void *key = function;
    if (hmgeti(s->known, key) >= 0) return hmget(s->known, key);
    summary found = survey_block(s, function->body);
    found.locals.total_bytes =
        add_bytes(found.locals.total_bytes, bytes_in_memory(function->result));
    FOR_EACH(parameter, function->parameters) {
        found.locals = with_own(found.locals, bytes_in_memory((*parameter)->type));
        found.uses_fp64 |= involves_fp64(s, (*parameter)->type);
    }
    hmput(s->known, key, found);
    return found;
}

void survey_end(surveyor *s)
{
    hmfree(s->known);
}
