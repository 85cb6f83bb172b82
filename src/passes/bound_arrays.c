/* Gives each of an item's arrays of run-time length an upper bound, since a GPU sets its memory
 * aside before the launch. A constant bound makes an ordinary array. One in terms of the kernel's
 * parameters joins kernel->bounds, and each target finds room for it. The true length stays in the
 * extents of subscripts. A helper with such arrays is cloned for each call, whose arguments decide.
 */
#include <stb_ds.h>

#include <weft/abi.h>

#include "analysis/points_to.h"
#include "analysis/stable.h"
#include "analysis/upper_bound.h"
#include "ir/loops.h"
#include "passes/fix_lengths.h"
#include "passes/passes.h"

enum { MAX_NODES = 1000, MAX_CLONES = 256, MAX_BYTES = 1 << 30 };

typedef struct {
    ir_unit *unit;
    ir_kernel *kernel;
    bounder bounds;
    fact *facts; /* of the function in hand */
    struct {
        ir_var *key;
        ir_expr *value;
    } *given; /* what a helper's parameter is, or what bounds an item loop's variable */
    struct {
        ir_function *key;
        bool value;
    } *reaches;
    int nodes, clones;
    int errors; /* before this kernel */
} array_pass;

/* ---- A length in the kernel's terms. What cannot be traced stays as it is. ---- */

/* Whether it is a < b ? a : b, in any order. */
static bool selects_least(const ir_expr *expr)
{
    const ir_expr *test = expr->a;
    if (test->kind != EXPR_BINARY || test->op < OP_LESS || test->op > OP_GREATER_EQUAL)
        return false;
    const bool is_less = test->op <= OP_LESS_EQUAL;
    return ir_expr_equal(unwidened(is_less ? test->a : test->b), unwidened(expr->b)) &&
           ir_expr_equal(unwidened(is_less ? test->b : test->a), unwidened(expr->c));
}

static ir_expr *traced(array_pass *b, const ir_expr *expr);

static void give_arguments(array_pass *b, const ir_function *helper, const ir_expr *call)
{
    ir_expr **values = ARENA_ARRAY(b->unit->memory, ir_expr *, call->arguments.count + 1);
    for (int k = 0; k < call->arguments.count; k++) values[k] = traced(b, call->arguments.items[k]);
    for (int k = 0; k < call->arguments.count; k++)
        hmput(b->given, helper->parameters.items[k], values[k]);
}

static bool count_node(ir_expr *expr, void *context)
{
    (void)expr;
    ((array_pass *)context)->nodes++;
    return true;
}

static bool trace_expr(ir_expr *expr, void *context)
{
    array_pass *b = context;
    if (++b->nodes > MAX_NODES) return false;
    if (expr->kind == EXPR_SELECT && is_integer(expr->type) && selects_least(expr))
        *expr = *ir_builtin_of(b->unit, OP_MIN, expr->b, expr->c);
    const ir_stmt *only = expr->kind == EXPR_CALL ? only_stmt(expr->function->body) : NULL;
    if (only && only->kind == STMT_RETURN) {
        give_arguments(b, expr->function, expr);
        *expr = *traced(b, only->value);
        return false;
    }
    if (expr->kind == EXPR_DEREF) { /* Fortran passes a length by its address */
        const ir_expr *pointer = traced(b, expr->a);
        const ir_expr *constant = pointer->kind == EXPR_ADDRESS ? pointer->a : NULL;
        if (constant && ir_type_equal(constant->type, expr->type)) *expr = *constant;
        return false;
    }
    if (expr->kind != EXPR_VAR) return true;
    const fact f = *fact_of(&b->facts, expr->var);
    const ir_expr *given = hmget(b->given, expr->var);
    if (f.changes || !(given || f.value)) return false;
    const ir_expr *value = given ? ir_copy_expr(b->unit, given) : traced(b, f.value);
    if (expr->type->kind != TYPE_RECORD || root_var(value)) *expr = *value;
    if (given) ir_walk_expr(expr, &(ir_visitor){.expr = count_node, .context = b});
    return false;
}

static ir_expr *traced(array_pass *b, const ir_expr *expr)
{
    ir_expr *copy = ir_copy_expr(b->unit, expr);
    ir_walk_expr(copy, &(ir_visitor){.expr = trace_expr, .context = b});
    return copy;
}

/* ---- Declarations ---- */

static bool is_sized(const ir_stmt *stmt)
{
    return stmt->kind == STMT_DECLARE && stmt->var->length && !stmt->var->is_group;
}

static bool forget_place(ir_expr *expr, void *context)
{
    (void)context;
    expr->place = (ir_place){0};
    return true;
}

/* Past the limit, arrays share the last bound. */
static int add_bound(array_pass *b, ir_expr *bound)
{
    ir_kernel *kernel = b->kernel;
    ir_walk_expr(bound, &(ir_visitor){.expr = forget_place}); /* it stands in no function */
    FOR_EACH(known, kernel->bounds)
        if (ir_expr_equal(*known, bound)) return (int)(known - kernel->bounds.items);
    if (kernel->bounds.count == WEFT_ABI_MAX_BOUNDS)
        bound = greater_bound(&b->bounds, kernel->bounds.items[--kernel->bounds.count], bound);
    LIST_PUSH(b->unit->memory, kernel->bounds, bound);
    return kernel->bounds.count - 1;
}

static void clear_after(ir_unit *unit, ir_stmt *declaration, ir_block *out)
{
    ir_var *var = declaration->var;
    ir_stmt *fill = ir_new_stmt(unit, STMT_FILL, declaration->place);
    ir_expr *count =
        ir_builtin_of(unit, OP_MAX, ir_copy_expr(unit, var->length), ir_integer(unit, &ir_i64, 0));
    LIST_PUSH(unit->memory, fill->arguments, ir_address(unit, ir_use(unit, var)));
    LIST_PUSH(unit->memory, fill->arguments, ir_integer(unit, &ir_i32, 0));
    LIST_PUSH(unit->memory, fill->arguments,
              ir_binary(unit, OP_MULTIPLY, ir_convert(unit, count, &ir_u64),
                        ir_integer(unit, &ir_u64, var->type->element->bytes)));
    declaration->zeroed = false;
    ir_append(out, fill);
}

static void bound_array(array_pass *b, ir_var *var, ir_block scope)
{
    b->nodes = 0;
    ir_expr *bound = length_bound(&b->bounds, traced(b, var->length));
    if (!bound && ir_is_loop(b->kernel))
        ir_error(b->unit, var->place,
                 "the length of '%s' is not known before the loop, and a device needs a bound on "
                 "it; give the array a length that no iteration changes",
                 var->name);
    else if (!bound)
        ir_error(b->unit, var->place,
                 "the kernel's scalar parameters give no bound on the length of '%s', and a GPU "
                 "needs one before the launch; write it as weft_min(length, limit), with a "
                 "constant or a parameter for the limit",
                 var->name);
    else if (bound->kind != EXPR_CONSTANT)
        ir_set_integer(b->unit, &var->attributes, "bound", add_bound(b, bound));
    else if (bound->integer > MAX_BYTES / var->type->element->bytes)
        ir_error(b->unit, var->place,
                 "'%s' may be as long as %lld, and a kernel's variable may have at most %d bytes; "
                 "pass a buffer for scratch",
                 var->name, (long long)bound->integer, MAX_BYTES);
    else
        fix_length(b->unit, var, bound->integer, scope);
}

/* ---- Helpers ---- */

static bool reaches_arrays(array_pass *b, ir_function *function);

typedef struct {
    array_pass *array_pass;
    bool found;
} search;

static bool find_array(ir_stmt *stmt, void *context)
{
    ((search *)context)->found |= is_sized(stmt);
    return true;
}

static bool find_in_call(ir_expr *expr, void *context)
{
    search *s = context;
    if (expr->kind == EXPR_CALL) s->found |= reaches_arrays(s->array_pass, expr->function);
    return true;
}

static bool reaches_arrays(array_pass *b, ir_function *function)
{
    if (hmgeti(b->reaches, function) < 0) {
        search s = {b, false};
        ir_walk_block(function->body, &(ir_visitor){find_array, find_in_call, &s});
        hmput(b->reaches, function, s.found);
    }
    return hmget(b->reaches, function);
}

static void bound_function(array_pass *b, ir_function *function);

static bool bound_call(ir_expr *expr, void *context)
{
    array_pass *b = context;
    if (expr->kind != EXPR_CALL || !reaches_arrays(b, expr->function)) return true;
    if (++b->clones == MAX_CLONES + 1)
        ir_error(b->unit, expr->place,
                 "a kernel can make at most %d calls that lead to arrays of run-time length; use a "
                 "loop to repeat them",
                 MAX_CLONES);
    if (b->clones > MAX_CLONES || b->unit->error_count > b->errors) return true;
    expr->function = ir_copy_function(b->unit, expr->function);
    b->nodes = 0;
    give_arguments(b, expr->function, expr);
    bound_function(b, expr->function);
    if (b->unit->error_count > b->errors)
        ir_note(b->unit, expr->place, "'%s' is called here", expr->function->name);
    return true;
}

static void bound_block(array_pass *b, ir_block *block)
{
    ir_block rest = take_block(block);
    for (ir_stmt *stmt; (stmt = pop_stmt(&rest));) {
        ir_stmt alone = *stmt;
        alone.body = alone.other = (ir_block){0};
        ir_walk_stmt(&alone, &(ir_visitor){.expr = bound_call, .context = b});
        ir_append(block, stmt);
        if (is_sized(stmt)) {
            ir_block clearing = {0};
            if (stmt->zeroed) clear_after(b->unit, stmt, &clearing);
            append_block(&clearing, rest);
            bound_array(b, stmt->var, rest = clearing);
        } else if (stmt->kind == STMT_ITEMS) {
            b->nodes = 0;
            ir_expr *end =
                ir_convert(b->unit, traced(b, stmt->arguments.items[1]), stmt->var->type);
            hmput(b->given, stmt->var,
                  ir_builtin_of(b->unit, OP_MIN, ir_use(b->unit, stmt->var), end));
        }
        bound_block(b, &stmt->body);
        bound_block(b, &stmt->other);
    }
}

static void bound_function(array_pass *b, ir_function *function)
{
    fact *outer = b->facts;
    b->facts = gather_facts(function);
    bound_block(b, &function->body);
    hmfree(b->facts);
    b->facts = outer;
}

static var_list steady_parameters(ir_unit *unit, ir_kernel *kernel)
{
    const ir_function *function = kernel->function;
    points *p = points_solve(kernel);
    const effects all = effects_of_block(p->root, function->body);
    var_list steady = {0};
    for (int k = kernel->dimensions; k < function->parameters.count; k++)
        if (!(uses_of(&all, object_of(p->root, function->parameters.items[k])) & USE_WRITE))
            LIST_PUSH(unit->memory, steady, function->parameters.items[k]);
    points_destroy(p);
    return steady;
}

void bound_arrays(ir_unit *unit, ir_kernel *kernel)
{
    array_pass b = {.unit = unit, .kernel = kernel, .errors = unit->error_count};
    if (reaches_arrays(&b, kernel->function)) {
        b.bounds = (bounder){unit, steady_parameters(unit, kernel)};
        bound_function(&b, kernel->function);
    }
    hmfree(b.given);
    hmfree(b.reaches);
}
