/* Deals a group's item loops out to its threads. In its pass p, thread t runs item p * threads + t,
 * with the innermost loop varying fastest, so that a wave's accesses lie side by side. The first
 * thread runs whatever only one may. */
#include "passes/gpu/builder.h"
#include "passes/host/host.h"

static void declare_item(const gpu_builder *b, const ir_stmt *loop, ir_expr *lo, ir_expr *at)
{
    if (loop->var->type->bytes == 8) at = as(b, &ir_u64, at);
    if (!is_integer_constant(lo, 0)) at = apply(b, as(b, at->type, lo), OP_ADD, at);
    put(b, ir_declare(b->unit, loop->var, as(b, loop->var->type, at)));
}

/* ---- Constant bounds ---- */

static ir_expr *item_of_pass(const gpu_builder *b, ir_var *pass)
{
    ir_expr *first = with(b, use(b, pass), OP_MULTIPLY, setting(b->kernel, "threads"));
    return apply(b, first, OP_ADD, this_thread(b));
}

/* The item's place along a loop of `extent` items, each with `inner` items inside it. Where the
 * threads cover whole rows, it is written so that the passes can share their arithmetic. */
static ir_expr *coordinate(const gpu_builder *b, ir_var *pass, int64_t inner, int64_t extent,
                           bool is_outermost)
{
    const int64_t threads = setting(b->kernel, "threads");
    ir_expr *row =
        with(b, threads % inner ? item_of_pass(b, pass) : this_thread(b), OP_DIVIDE, inner);
    if (threads % inner == 0 && (is_outermost || threads % (inner * extent)))
        row = apply(b, row, OP_ADD, with(b, use(b, pass), OP_MULTIPLY, threads / inner));
    return is_outermost ? row : with(b, row, OP_REMAINDER, extent);
}

typedef struct {
    ir_unit *unit;
    ir_var *pass;
} passing;

/* An array in registers has a row for each item, and a thread keeps only those of its own. */
static bool index_by_pass(ir_expr *expr, void *context)
{
    const passing *p = context;
    const ir_var *array =
        expr->kind == EXPR_OFFSET && expr->a->kind == EXPR_ADDRESS ? expr->a->a->var : NULL;
    if (array && ir_attribute_of(array->attributes, "per_item"))
        expr->b = ir_convert(p->unit, ir_use(p->unit, p->pass), &ir_i64);
    return true;
}

static void distribute_constant(gpu_builder b, loop_nest nest, int64_t items)
{
    const int64_t threads = setting(b.kernel, "threads"), passes = (items + threads - 1) / threads;
    const int64_t unroll = ir_attribute_integer(nest.items[0]->attributes, "unroll");
    /* A loop of one pass is unrolled in full, not once. Its pragma would otherwise pass to a loop
     * that ends the item, as NVIDIA's compiler merges their last branches, and keep that rolled. */
    ir_var *pass = gpu_count(&b, "pass", &ir_u32, passes, passes == 1 ? 0 : unroll ? unroll : 1);
    if (items % threads) {
        ir_expr *is_last = with(&b, use(&b, pass), OP_GREATER_EQUAL, passes - 1);
        ir_expr *is_beyond = with(&b, item_of_pass(&b, pass), OP_GREATER_EQUAL, items);
        ir_append(&put_new(&b, STMT_IF, apply(&b, is_last, OP_AND, is_beyond))->body,
                  ir_new_stmt(b.unit, STMT_BREAK, b.place));
    }
    int64_t inner = items;
    FOR_EACH(loop, nest) {
        inner /= items_of_loop(*loop);
        declare_item(&b, *loop, (*loop)->arguments.items[0],
                     coordinate(&b, pass, inner, items_of_loop(*loop), loop == nest.items));
    }
    const ir_block body = nest.items[nest.count - 1]->body;
    ir_walk_block(body, &(ir_visitor){NULL, index_by_pass, &(passing){b.unit, pass}});
    append_block(b.block, body);
}

/* ---- Bounds that are known only at run time ---- */

/* One loop of a nest. The loops count like the wheels of an odometer, which needs no division for
 * each item and cannot overflow. */
typedef struct {
    ir_var *lo, *extent, *at, *step;
} wheel;

static ir_expr *is_empty(const gpu_builder *b, const wheel *w)
{
    return with(b, use(b, w->extent), OP_EQUAL, 0);
}

static ir_expr *zero_if(const gpu_builder *b, ir_expr *condition, ir_expr *value)
{
    return ir_select(b->unit, condition, ir_integer(b->unit, value->type, 0), value);
}

/* C reads an inner loop's bounds only if the outer loops have items. */
static wheel read_bounds(const gpu_builder *b, const ir_stmt *loop, const ir_type *type,
                         const wheel *outer)
{
    ir_expr *lo = loop->arguments.items[0], *hi = loop->arguments.items[1];
    wheel w = {.lo = let(b, "lo", outer ? zero_if(b, is_empty(b, outer), lo) : lo)};
    ir_expr *has_items = apply(b, ir_copy_expr(b->unit, hi), OP_GREATER, use(b, w.lo));
    ir_expr *extent =
        ir_select(b->unit, has_items, apply(b, as(b, type, hi), OP_SUBTRACT, use(b, w.lo)),
                  ir_integer(b->unit, type, 0));
    w.extent = let(b, "extent", outer ? zero_if(b, is_empty(b, outer), extent) : extent);
    return w;
}

/* Takes a loop's digits off the outermost wheel, innermost loop first. */
static void split_off(const gpu_builder *b, const wheel *outermost, wheel *w)
{
    ir_expr *one = ir_integer(b->unit, w->extent->type, 1);
    ir_var *base = let(b, "base", ir_select(b->unit, is_empty(b, w), one, use(b, w->extent)));
    w->at = let(b, "at", apply(b, use(b, outermost->at), OP_REMAINDER, use(b, base)));
    w->step = let(b, "step", apply(b, use(b, outermost->step), OP_REMAINDER, use(b, base)));
    set(b, use(b, outermost->at), apply(b, use(b, outermost->at), OP_DIVIDE, use(b, base)));
    set(b, use(b, outermost->step), apply(b, use(b, outermost->step), OP_DIVIDE, use(b, base)));
    set(b, use(b, outermost->extent), zero_if(b, is_empty(b, w), use(b, outermost->extent)));
}

static ir_expr *step_with(const gpu_builder *b, const wheel *w, ir_var *carry)
{
    return carry ? apply(b, use(b, w->step), OP_ADD, use(b, carry)) : use(b, w->step);
}

/* `carry` comes from the wheel inside it, if there is one. It sets `wraps` for the next. */
static void turn(const gpu_builder *b, const wheel *w, ir_var *carry, ir_var *wraps)
{
    ir_expr *left = apply(b, use(b, w->extent), OP_SUBTRACT, use(b, w->at));
    set(b, use(b, wraps), apply(b, step_with(b, w, carry), OP_GREATER_EQUAL, left));
    ir_expr *back = apply(b, step_with(b, w, carry), OP_SUBTRACT, use(b, w->extent));
    set(b, use(b, w->at),
        apply(b, use(b, w->at), OP_ADD,
              ir_select(b->unit, use(b, wraps), back, step_with(b, w, carry))));
}

static void turn_outermost(const gpu_builder *b, const wheel *w, ir_var *carry)
{
    set(b, use(b, w->at),
        ir_select(b->unit, apply(b, use(b, w->step), OP_GREATER_EQUAL, use(b, w->extent)),
                  use(b, w->extent), apply(b, use(b, w->at), OP_ADD, step_with(b, w, carry))));
}

static void distribute_variable(const gpu_builder *b, loop_nest nest)
{
    wheel *wheels = ARENA_ARRAY(b->unit->memory, wheel, nest.count);
    const ir_type *type = &ir_u32;
    FOR_EACH(loop, nest)
        if ((*loop)->var->type->bytes == 8) type = &ir_u64;
    for (int d = 0; d < nest.count; d++)
        wheels[d] = read_bounds(b, nest.items[d], type, d ? &wheels[d - 1] : NULL);
    wheels->at = let(b, "at", as(b, type, this_thread(b)));
    wheels->step = let(b, "step", ir_integer(b->unit, type, setting(b->kernel, "threads")));
    ir_block turning = {0};
    const gpu_builder step = within(b, &turning);
    ir_var *carry = NULL;
    for (int d = nest.count - 1; d > 0; d--) {
        split_off(b, wheels, &wheels[d]);
        ir_var *wraps = declare(b, "wraps", &ir_bool, NULL);
        turn(&step, &wheels[d], carry, wraps);
        carry = wraps;
    }
    turn_outermost(&step, wheels, carry);

    ir_stmt *loop =
        put_new(b, STMT_LOOP, apply(b, use(b, wheels->at), OP_LESS, use(b, wheels->extent)));
    const gpu_builder body = within(b, &loop->body);
    for (int d = 0; d < nest.count; d++)
        declare_item(&body, nest.items[d], use(b, wheels[d].lo), use(b, wheels[d].at));
    append_block(&loop->body, nest.items[nest.count - 1]->body);
    loop->other = turning;
}

/* ---- The group's statements ---- */

static void distribute(const gpu_builder *b, ir_stmt *stmt)
{
    if (stmt->kind == STMT_ONCE || stmt->in_order) {
        ir_block *alone = &put_new(b, STMT_IF, with(b, this_thread(b), OP_EQUAL, 0))->body;
        ir_append(alone, stmt);
        lower_items_plainly(b->unit, alone);
        return;
    }
    const loop_nest nest = nest_from(b->unit, stmt);
    const int64_t items = items_of_nest(nest);
    if (items > 0) distribute_constant(*b, nest, items);
    if (items < 0) distribute_variable(b, nest);
}

static void keep_own_rows(const gpu_builder *b, ir_var *array)
{
    const int64_t each = ir_attribute_integer(array->attributes, "per_item");
    const int64_t threads = setting(b->kernel, "threads");
    if (each > 0)
        array->type = ir_array_type(b->unit, array->type->element,
                                    (array->type->count / each + threads - 1) / threads * each);
}

static bool visit_stmt(ir_stmt *stmt, void *context)
{
    const gpu_builder *outer = context;
    if (stmt->kind == STMT_DECLARE) keep_own_rows(outer, stmt->var);
    if (stmt->kind == STMT_BARRIER) {
        stmt->kind = STMT_CALL;
        stmt->value = ir_external(outer->unit, "weft_barrier", &ir_void, false, IR_NONE);
    }
    if (stmt->kind != STMT_ITEMS && stmt->kind != STMT_ONCE) return true;
    ir_stmt *old;
    const gpu_builder b = gpu_rewrite(outer->unit, outer->kernel, stmt, &old);
    distribute(&b, old);
    return false;
}

static bool retype(ir_expr *expr, void *context)
{
    (void)context;
    if (expr->kind == EXPR_VAR) expr->type = expr->var->type;
    return true;
}

void distribute_items(ir_unit *unit, ir_kernel *kernel)
{
    if (!kernel->has_groups) return;
    gpu_builder b = {.unit = unit, .kernel = kernel};
    ir_walk_block(kernel->function->body, &(ir_visitor){visit_stmt, NULL, &b});
    ir_walk_block(kernel->function->body, &(ir_visitor){NULL, retype, NULL});
}
