/* Deals a group's item loops out to its threads. In its pass p, thread t runs item p * threads + t,
 * with the innermost loop varying fastest, so that a wave's accesses lie side by side. The first
 * thread runs whatever only one may. */
#include "passes/gpu/builder.h"

static void declare_item(const gpu_builder *b, const ir_stmt *loop, ir_expr *lo, ir_expr *at)
{
    if (!is_integer_constant(lo, 0)) at = apply(b, as(b, &ir_u32, lo), OP_ADD, at);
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
    ir_var *pass = gpu_count(&b, "pass", &ir_u32, passes, unroll ? unroll : 1);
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

/* ---- Bounds that are known only at run time: support/block.h has the wheels ---- */

typedef struct {
    ir_var *lo, *extent, *wheel;
} axis;

/* C reads an inner loop's bounds only if the outer loops have items. */
static ir_expr *if_reached(const gpu_builder *b, const axis *outer, ir_expr *value)
{
    if (!outer) return value;
    return ir_select(b->unit, with(b, use(b, outer->extent), OP_EQUAL, 0),
                     ir_integer(b->unit, value->type, 0), value);
}

static void distribute_variable(const gpu_builder *b, loop_nest nest)
{
    const ir_field fields[] = {
        {"at", &ir_u32, 0}, {"extent", &ir_u32, 0}, {"carry", &ir_u32, 0}, {0}};
    const ir_type *wheel = gpu_record(b->unit, "weft_wheel", fields);
    axis *axes = ARENA_ARRAY(b->unit->memory, axis, nest.count);
    for (int d = 0; d < nest.count; d++) {
        ir_expr *const *bounds = nest.items[d]->arguments.items;
        const axis *outer = d ? &axes[d - 1] : NULL;
        axes[d].lo = let(b, "lo", if_reached(b, outer, bounds[0]));
        ir_expr *extent = ask(b, &ir_u32, "weft_extent", IR_LIST(use(b, axes[d].lo), bounds[1]));
        axes[d].extent = let(b, "extent", if_reached(b, outer, extent));
        axes[d].wheel = declare(b, "wheel", wheel, NULL);
    }
    ir_var *first = axes[0].wheel;
    set(b, use(b, first),
        ask(b, wheel, "weft_first_wheel",
            IR_LIST(number(b, setting(b->kernel, "threads")), use(b, axes[0].extent))));
    for (int d = nest.count - 1; d > 0; d--)
        perform_into(b, use(b, axes[d].wheel), "weft_split_wheel",
                     IR_LIST(ir_address(b->unit, use(b, first)), use(b, axes[d].extent)));

    ir_stmt *loop = put_new(b, STMT_LOOP,
                            apply(b, gpu_field(b, use(b, first), "at"), OP_LESS,
                                  gpu_field(b, use(b, first), "extent")));
    const gpu_builder body = within(b, &loop->body), step = within(b, &loop->other);
    for (int d = 0; d < nest.count; d++)
        declare_item(&body, nest.items[d], use(b, axes[d].lo),
                     gpu_field(b, use(b, axes[d].wheel), "at"));
    append_block(&loop->body, nest.items[nest.count - 1]->body);
    for (int d = nest.count - 1; d >= 0; d--) {
        ir_expr *carry =
            d + 1 < nest.count ? gpu_field(b, use(b, axes[d + 1].wheel), "carry") : number(b, 0);
        set(&step, use(b, axes[d].wheel),
            ask(b, wheel, d ? "weft_turn_wheel" : "weft_turn_last_wheel",
                IR_LIST(use(b, axes[d].wheel), carry)));
    }
}

/* ---- The group's statements ---- */

static void distribute(const gpu_builder *b, ir_stmt *stmt)
{
    if (stmt->kind == STMT_ONCE || stmt->in_order) {
        ir_append(&put_new(b, STMT_IF, with(b, this_thread(b), OP_EQUAL, 0))->body, stmt);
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
