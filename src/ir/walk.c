/* Walks over the IR, and the comparison of two trees. */
#include <math.h>
#include <string.h>

#include <stb_ds.h>

#include "ir/build.h"

void ir_walk_expr(ir_expr *expr, const ir_visitor *visitor)
{
    if (!expr || !visitor->expr || !visitor->expr(expr, visitor->context)) return;
    ir_walk_expr(expr->a, visitor);
    ir_walk_expr(expr->b, visitor);
    ir_walk_expr(expr->c, visitor);
    ir_walk_expr(expr->stride, visitor);
    ir_walk_expr(expr->extent, visitor);
    FOR_EACH(argument, expr->arguments) ir_walk_expr(*argument, visitor);
}

void ir_walk_stmt(ir_stmt *stmt, const ir_visitor *visitor)
{
    if (visitor->stmt && !visitor->stmt(stmt, visitor->context)) return;
    if (stmt->kind == STMT_DECLARE) ir_walk_expr(stmt->var->length, visitor);
    ir_walk_expr(stmt->target, visitor);
    ir_walk_expr(stmt->value, visitor);
    FOR_EACH(argument, stmt->arguments) ir_walk_expr(*argument, visitor);
    ir_walk_block(stmt->body, visitor);
    ir_walk_block(stmt->other, visitor);
}

void ir_walk_block(ir_block block, const ir_visitor *visitor)
{
    FOR_STATEMENTS(stmt, block) ir_walk_stmt(stmt, visitor);
}

typedef struct {
    arena *memory;
    function_list found;
    struct {
        const ir_function *key;
        bool value;
    } *seen;
} call_walk;

static void add_function(call_walk *walk, ir_function *function);

static bool add_callee(ir_expr *expr, void *walk)
{
    if (expr->kind == EXPR_CALL) add_function(walk, expr->function);
    return true;
}

static void add_function(call_walk *walk, ir_function *function)
{
    if (function->linkage == LINKAGE_EXTERNAL || hmget(walk->seen, function)) return;
    hmput(walk->seen, function, true);
    const ir_visitor visitor = {NULL, add_callee, walk};
    FOR_EACH(parameter, function->parameters)
        FOR_EACH(extent, (*parameter)->extents) ir_walk_expr(*extent, &visitor);
    ir_walk_block(function->body, &visitor);
    LIST_PUSH(walk->memory, walk->found, function);
}

function_list ir_functions_of(ir_unit *unit)
{
    call_walk walk = {.memory = unit->memory};
    FOR_EACH(kernel, unit->kernels) {
        add_function(&walk, (*kernel)->function);
        if ((*kernel)->launcher) add_function(&walk, (*kernel)->launcher);
    }
    FOR_EACH(entry, unit->entries) add_function(&walk, *entry);
    hmfree(walk.seen);
    return walk.found;
}

function_list ir_functions_from(ir_unit *unit, ir_function *root)
{
    call_walk walk = {.memory = unit->memory};
    add_function(&walk, root);
    hmfree(walk.seen);
    return walk.found;
}

static bool same_real(double a, double b)
{
    return (a == b || (isnan(a) && isnan(b))) && !signbit(a) == !signbit(b);
}

bool ir_expr_equal(const ir_expr *a, const ir_expr *b)
{
    if (!a || !b) return a == b;
    if (a->kind != b->kind || !ir_type_equal(a->type, b->type) || a->op != b->op ||
        a->accumulator != b->accumulator || a->integer != b->integer ||
        !same_real(a->real, b->real) || a->var != b->var || a->field != b->field ||
        a->function != b->function || a->arguments.count != b->arguments.count ||
        strcmp(a->text ? a->text : "", b->text ? b->text : "") != 0)
        return false;
    for (int k = 0; k < a->arguments.count; k++)
        if (!ir_expr_equal(a->arguments.items[k], b->arguments.items[k])) return false;
    return ir_expr_equal(a->a, b->a) && ir_expr_equal(a->b, b->b) && ir_expr_equal(a->c, b->c) &&
           ir_expr_equal(a->stride, b->stride);
}
