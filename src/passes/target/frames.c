/* A bound on a lane's stack. It counts the variables that may stay in memory, which are arrays,
 * records and whatever has its address taken, along the deepest chain of calls. */
#include "passes/target/target.h"

enum { ALIGNMENT = 16 };

typedef struct {
    int64_t *known; /* by a function's id: 1 more than its bytes, or 0 */
    int64_t own, deepest_call;
} frame;

static int64_t function_bytes(int64_t *known, const ir_function *function);

/* The group's variables are the worker's. */
static void add_variable(frame *f, const ir_var *var)
{
    if (!var->is_group) f->own += (var->type->bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static bool count_stmt(ir_stmt *stmt, void *context)
{
    if (stmt->kind == STMT_DECLARE && stmt->var->type->kind >= TYPE_ARRAY)
        add_variable(context, stmt->var);
    return true;
}

static bool count_expr(ir_expr *expr, void *context)
{
    frame *f = context;
    if (expr->kind == EXPR_ADDRESS && expr->a->kind == EXPR_VAR && expr->a->type->kind < TYPE_ARRAY)
        add_variable(f, expr->a->var);
    if (expr->kind != EXPR_CALL) return true;
    const int64_t bytes = function_bytes(f->known, expr->function);
    if (bytes > f->deepest_call) f->deepest_call = bytes;
    return true;
}

static int64_t function_bytes(int64_t *known, const ir_function *function)
{
    if (known[function->id]) return known[function->id] - 1;
    frame f = {known, function->result->kind == TYPE_RECORD ? function->result->bytes : 0, 0};
    FOR_EACH(parameter, function->parameters)
        if ((*parameter)->type->kind == TYPE_RECORD) f.own += (*parameter)->type->bytes;
    ir_walk_block(function->body, &(ir_visitor){count_stmt, count_expr, &f});
    known[function->id] = f.own + f.deepest_call + 1;
    return f.own + f.deepest_call;
}

/* The compiler makes copies too, and need not overlay the variables of calls that it inlines. */
void measure_frames(ir_unit *unit, ir_kernel *kernel)
{
    int64_t *known = ARENA_ARRAY(unit->memory, int64_t, unit->function_count);
    ir_set_integer(unit, &kernel->attributes, "frame_bytes",
                   2 * function_bytes(known, kernel->function));
}
