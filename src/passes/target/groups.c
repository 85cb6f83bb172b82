/* Groups in OpenMP target code. A group is one worker, which runs the group's code as a single
 * thread would, so barriers need no code. Each item loop becomes a function that all its lanes
 * call, and that borrows the group's variables. */
#include "passes/host/host.h"
#include "passes/target/target.h"
#include "passes/thread_parameter.h"

typedef struct {
    ir_unit *unit;
    const ir_kernel *kernel;
    ir_var *partials, *failure;
} outliner;

/* ---- The variables that a nest borrows ---- */

typedef struct {
    arena *memory;
    bool *is_known; /* by a variable's id */
    var_list borrowed;
} search;

static bool note_own(ir_stmt *stmt, void *context)
{
    if (stmt->var) ((search *)context)->is_known[stmt->var->id] = true;
    return true;
}

static bool note_borrowed(ir_expr *expr, void *context)
{
    search *s = context;
    if (expr->kind != EXPR_VAR || expr->var->storage >= VAR_TABLE || s->is_known[expr->var->id])
        return true;
    s->is_known[expr->var->id] = true;
    LIST_PUSH(s->memory, s->borrowed, expr->var);
    return true;
}

/* Items never write a variable that is not shared, so they may have its value. */
static void lend_variables(const outliner *o, ir_stmt *nest, ir_expr *call)
{
    ir_unit *unit = o->unit;
    search s = {unit->memory, ARENA_ARRAY(unit->memory, bool, unit->var_count), {0}};
    ir_walk_stmt(nest, &(ir_visitor){note_own, NULL, &s});
    ir_walk_stmt(nest, &(ir_visitor){NULL, note_borrowed, &s});
    FOR_EACH(each, s.borrowed) {
        if (*each == o->partials || *each == o->failure) continue;
        const bool is_copied = !(*each)->is_shared && (*each)->type->kind < TYPE_ARRAY;
        ir_expr *lent = is_copied ? ir_use(unit, *each) : ir_address(unit, ir_use(unit, *each));
        LIST_PUSH(unit->memory, call->arguments, lent);
        ir_var *own = ir_add_parameter(unit, call->function, (*each)->name, lent->type);
        if (is_copied)
            substitute_var(unit, (ir_block){nest, nest}, *each, ir_use(unit, own));
        else
            go_through_pointer(unit, (ir_block){nest, nest}, *each, own);
    }
}

/* ---- Dealing out items ---- */

/* Dividing 32 bits is quicker. */
static const ir_type *counter_type(const ir_stmt *nest)
{
    int64_t items = 1;
    for (; nest; nest = inner_items(nest)) {
        const ir_expr *lo = nest->arguments.items[0], *hi = nest->arguments.items[1];
        if (lo->kind != EXPR_CONSTANT || hi->kind != EXPR_CONSTANT) return &ir_u64;
        items *= hi->integer > lo->integer ? hi->integer - lo->integer : 0;
        if (items > INT32_MAX / 2) return &ir_u64;
    }
    return &ir_u32;
}

/* C reads an inner loop's bounds only if the outer loop has items. */
static ir_var *write_bound(stmt_writer w, const char *name, ir_expr *value, const var_list *extents)
{
    ir_unit *unit = w.unit;
    if (extents->count)
        value = ir_select(
            unit, ir_convert(unit, ir_use(unit, extents->items[extents->count - 1]), &ir_bool),
            value, ir_integer(unit, value->type, 0));
    return write_let(w, name, value);
}

/* Lane l runs items l, l + WEFT_LANES and so on, with the innermost loop varying fastest. */
static void write_dealt_nest(stmt_writer w, ir_var *lane, const ir_stmt *nest)
{
    ir_unit *unit = w.unit;
    const ir_type *type = counter_type(nest);
    var_list indices = {0}, los = {0}, extents = {0};
    ir_expr *count = NULL;
    ir_block body = {0};
    for (; nest; nest = inner_items(nest)) {
        ir_var *lo =
            write_bound(w, "lo", ir_convert(unit, nest->arguments.items[0], &ir_i64), &extents);
        ir_expr *span =
            ir_binary(unit, OP_SUBTRACT, ir_convert(unit, nest->arguments.items[1], &ir_i64),
                      ir_use(unit, lo));
        span = ir_builtin_of(unit, OP_MAX, span, ir_integer(unit, &ir_i64, 0));
        ir_var *extent = write_bound(w, "extent", ir_convert(unit, span, type), &extents);
        count = count ? ir_binary(unit, OP_MULTIPLY, count, ir_use(unit, extent))
                      : ir_use(unit, extent);
        LIST_PUSH(unit->memory, indices, nest->var);
        LIST_PUSH(unit->memory, los, lo);
        LIST_PUSH(unit->memory, extents, extent);
        body = nest->body;
    }
    ir_var *item = write_let(w, "item", ir_convert(unit, ir_use(unit, lane), type));
    w = write_for(w, item, count, lane_count(unit));
    ir_expr *rest = ir_use(unit, item);
    for (int d = indices.count - 1; d >= 0; d--) {
        ir_expr *along = ir_copy_expr(unit, rest);
        if (d) along = ir_binary(unit, OP_REMAINDER, along, ir_use(unit, extents.items[d]));
        along =
            ir_binary(unit, OP_ADD, ir_use(unit, los.items[d]), ir_convert(unit, along, &ir_i64));
        write_stmt(
            w, ir_declare(unit, indices.items[d], ir_convert(unit, along, indices.items[d]->type)));
        rest = ir_binary(unit, OP_DIVIDE, rest, ir_use(unit, extents.items[d]));
    }
    append_block(w.block, body);
}

/* ---- A nest's function, and its call ---- */

/* Has each item begin by taking its partial result from the lane's ring, and writes into `after`
 * what combines those. */
static void keep_order(stmt_writer w, ir_stmt *nest, const ir_accumulator *a, ir_expr *held,
                       stmt_writer after)
{
    ir_unit *unit = w.unit;
    ir_var *ring = write_unset(w, "ring", begin_record(unit, "weft_ring", true));
    ir_var *items = write_let(w, "items", ir_integer(unit, &ir_u64, 0));
    while (inner_items(nest)) nest = inner_items(nest);
    const ir_block body = take_block(&nest->body);
    w.block = &nest->body;
    write_support(w, "weft_turn_ring",
                  IR_LIST(ir_use(unit, ring), ir_use(unit, items), held, ir_identity(unit, a)));
    write_set(w, ir_use(unit, items),
              ir_binary(unit, OP_ADD, ir_use(unit, items), ir_integer(unit, &ir_u64, 1)));
    append_block(&nest->body, body);
    write_support(after, "weft_end_ring",
                  IR_LIST(ir_use(unit, ring), ir_use(unit, items), ir_copy_expr(unit, held),
                          ir_integer(unit, &ir_bool, a->reduction == REDUCE_PRODUCT)));
}

/* A lane works on a copy of its partial results, which the compiler can keep in registers. A failed
 * assert returns at once, so its mark goes straight to the worker's. */
static void fill_lane_function(const outliner *o, ir_function *function, ir_stmt *nest)
{
    ir_unit *unit = o->unit;
    const stmt_writer w = write_into(unit, function);
    const ir_block whole = {nest, nest};
    ir_var *lane = function->parameters.items[0], *held = NULL;
    const ir_expr *kept =
        element_at(unit, ir_use(unit, function->parameters.items[1]), ir_use(unit, lane));
    if (nest->accumulators.count || stmt_mentions(nest, o->partials)) {
        held = write_let(w, "held", ir_copy_expr(unit, kept));
        ir_var *partials = write_let(w, "partials", ir_address(unit, ir_use(unit, held)));
        substitute_var(unit, whole, o->partials, ir_use(unit, partials));
    }
    if (o->failure)
        substitute_var(unit, whole, o->failure,
                       ir_address(unit, member_named(unit, ir_copy_expr(unit, kept), "failure")));
    ir_block ending = {0};
    FOR_EACH(each, nest->accumulators) {
        write_identity(w, *each, partial_member(unit, ir_use(unit, held), *each));
        if (ir_keeps_group_order(*each))
            keep_order(w, nest, *each, partial_member(unit, ir_use(unit, held), *each),
                       (stmt_writer){unit, &ending, w.place});
    }

    write_dealt_nest(write_if_lanes(w), lane, relabelled_copy(unit, nest));
    write_stmt(write_other(w), nest);
    append_block(w.block, ending);
    if (held) write_set(w, ir_copy_expr(unit, kept), ir_use(unit, held));
    lower_items_plainly(unit, &function->body);
}

static ir_expr *held_by(const outliner *o, ir_expr *lane, const ir_accumulator *a)
{
    return partial_member(o->unit, element_at(o->unit, ir_use(o->unit, o->partials), lane), a);
}

/* The upper half of the lanes joins the lower, until one is left. */
static void write_lanes_merged(const outliner *o, stmt_writer w, const ir_accumulator *a)
{
    ir_unit *unit = o->unit;
    ir_var *half = write_let(w, "half", lane_count(unit));
    const stmt_writer level = write_while(
        w, ir_binary(unit, OP_GREATER, ir_use(unit, half), ir_integer(unit, &ir_i32, 1)));
    write_set(level, ir_use(unit, half),
              ir_binary(unit, OP_DIVIDE, ir_use(unit, half), ir_integer(unit, &ir_i32, 2)));
    ir_var *lane = write_let(level, "lane", ir_integer(unit, &ir_i32, 0));
    write_merge(write_for(level, lane, ir_use(unit, half), NULL), a,
                held_by(o, ir_use(unit, lane), a),
                held_by(o, ir_binary(unit, OP_ADD, ir_use(unit, lane), ir_use(unit, half)), a));
    write_merge(w, a, ir_use(unit, a->var), held_by(o, ir_integer(unit, &ir_i32, 0), a));
}

static void write_outlined(const outliner *o, stmt_writer w, ir_stmt *nest)
{
    ir_unit *unit = o->unit;
    const bool may_fail = o->failure && stmt_mentions(nest, o->failure);
    ir_function *function = new_lane_function(unit, o->kernel, "loop");
    function->place = nest->place;
    lend_variables(o, nest, write_lane_call(w, function, ir_use(unit, o->partials)));
    if (may_fail) {
        ir_var *copy = write_let(w, "copy", ir_integer(unit, &ir_i32, 0));
        ir_expr *record = element_at(unit, ir_use(unit, o->partials), ir_use(unit, copy));
        ir_expr *has_failed = ir_convert(unit, member_named(unit, record, "failure"), &ir_bool);
        write_return(write_if(write_for(w, copy, lane_count(unit), NULL), has_failed), NULL);
    }
    FOR_EACH(each, nest->accumulators) write_lanes_merged(o, w, *each);
    fill_lane_function(o, function, nest);
}

/* The group's own code uses the first lane's partial results. */
static void write_in_order(const outliner *o, stmt_writer w, ir_stmt *nest)
{
    ir_unit *unit = o->unit;
    FOR_EACH(each, nest->accumulators)
        write_set(w, partial_member(unit, ir_use(unit, o->partials), *each),
                  ir_use(unit, (*each)->var));
    write_stmt(w, nest);
    FOR_EACH(each, nest->accumulators)
        write_set(w, ir_use(unit, (*each)->var),
                  partial_member(unit, ir_use(unit, o->partials), *each));
}

static bool outline(ir_stmt *stmt, void *context)
{
    const outliner *o = context;
    if (stmt->kind != STMT_ITEMS) return true;
    ir_stmt *nest;
    const stmt_writer w = write_over(o->unit, stmt, &nest);
    (nest->in_order ? write_in_order : write_outlined)(o, w, nest);
    return false;
}

/* The compiler must not keep in a register what another lane writes. */
static void expose_shared(ir_unit *unit, ir_block *block)
{
    ir_block rest = take_block(block);
    for (ir_stmt *stmt; (stmt = pop_stmt(&rest));) {
        expose_shared(unit, &stmt->body);
        expose_shared(unit, &stmt->other);
        ir_append(block, stmt);
        if (stmt->kind == STMT_DECLARE && stmt->var->is_shared)
            write_support((stmt_writer){unit, block, stmt->place}, "weft_share",
                          IR_LIST(ir_address(unit, ir_use(unit, stmt->var))));
    }
}

void outline_item_loops(ir_unit *unit, ir_kernel *kernel)
{
    outliner o = {unit, kernel, required_partials(unit, kernel), find_state(kernel, "failure")};
    if (!o.partials || !kernel->has_groups) return;
    move_to_scratch(unit, kernel,
                    add_state(unit, kernel, "scratch", ir_pointer_type(unit, &ir_u8)));
    ir_walk_block(kernel->function->body, &(ir_visitor){outline, NULL, &o});
    expose_shared(unit, &kernel->function->body);
    lower_items_plainly(unit, &kernel->function->body);
}
