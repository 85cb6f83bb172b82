/* Writes out the order of a floating product or a user's reducer in what every group has: a shared
 * array, item loops and barriers. The array holds the lanes. Items k and k + IR_LANES of a nest
 * fall to one thread, in that order, so they need no barrier to share a lane. */
#include "passes/deal_lanes.h"

#include <string.h>

#include "passes/thread_parameter.h"

/* Clang 14 cannot place a table of a struct on a device. */
static void write_bytes_of(stmt_writer w, const ir_var *table, ir_expr *held)
{
    ir_unit *unit = w.unit;
    write_stmt(w, zero_fill(unit, ir_copy_expr(unit, held)));
    ir_var *bytes = write_let(
        w, "bytes", ir_convert(unit, ir_address(unit, held), ir_pointer_type(unit, &ir_u8)));
    for (int64_t k = 0; k < table->type->bytes; k++)
        if (table->data[k])
            write_set(w, element_number(unit, ir_use(unit, bytes), k),
                      ir_integer(unit, &ir_u8, table->data[k]));
}

void write_identity(stmt_writer w, const ir_accumulator *accumulator, ir_expr *held)
{
    ir_unit *unit = w.unit;
    if (accumulator->reduction == REDUCE_USER) {
        write_bytes_of(w, accumulator->var->identity->var, held);
    } else if (accumulator->type == &ir_loc) {
        write_set(w, member_named(unit, held, "value"), ir_identity(unit, accumulator));
        write_set(w, member_named(unit, ir_copy_expr(unit, held), "index"),
                  ir_integer(unit, &ir_i64, -1));
    } else {
        write_set(w, held, ir_identity(unit, accumulator));
    }
}

static ir_var *write_for_group(stmt_writer w, const char *name, ir_expr *value)
{
    ir_var *var = write_let(w, name, value);
    var->is_group = true;
    return var;
}

/* Opens an item loop from 0, and moves the writer into it. */
static ir_var *write_items(stmt_writer *w, const char *name, ir_expr *end)
{
    ir_unit *unit = w->unit;
    ir_stmt *loop = write_stmt(*w, ir_new_stmt(unit, STMT_ITEMS, w->place));
    loop->var = ir_new_var(unit, name, &ir_i32, w->place);
    LIST_PUSH(unit->memory, loop->arguments, ir_integer(unit, &ir_i32, 0));
    LIST_PUSH(unit->memory, loop->arguments, end);
    w->block = &loop->body;
    return loop->var;
}

static void write_barrier(stmt_writer w)
{
    write_stmt(w, ir_new_stmt(w.unit, STMT_BARRIER, w.place));
}

/* ---- A flat kernel's pieces ---- */

static const char *const piece_members[] = {"lo", "hi", "side"};

static const char *piece_name(ir_unit *unit, const char *member, int dimension)
{
    return arena_format(unit->memory, "weft_piece_%s_%d", member, dimension);
}

static ir_expr *of_pieces(ir_unit *unit, const char *member, int dimension)
{
    return ir_external_value(unit, piece_name(unit, member, dimension), &ir_i64);
}

typedef struct {
    ir_unit *unit;
    const ir_expr *record;
} supplier;

static bool supply(ir_expr *expr, void *context)
{
    const supplier *s = context;
    if (expr->kind != EXPR_VAR || expr->var->storage != VAR_EXTERNAL) return true;
    for (int k = 0; k < 9; k++) {
        const char *member = piece_members[k / 3];
        if (strcmp(expr->var->name, piece_name(s->unit, member, k % 3)) != 0) continue;
        *expr = *element_number(
            s->unit, member_named(s->unit, ir_copy_expr(s->unit, s->record), member), k % 3);
        break;
    }
    return false;
}

void supply_pieces(ir_unit *unit, ir_kernel *kernel, const ir_expr *record)
{
    ir_walk_block(kernel->function->body, &(ir_visitor){NULL, supply, &(supplier){unit, record}});
}

/* An item may return, and change its parameters, so it becomes a helper. */
static ir_expr *call_of_item(ir_unit *unit, const ir_kernel *kernel)
{
    ir_function *item = ir_copy_function(unit, kernel->function);
    ir_expr *call = ir_call(unit, item, IR_NONE);
    item->reduces = true;
    item->is_pure = false;
    item->parameters.count = 0;
    for (int k = 0; k < kernel->function->parameters.count; k++) {
        ir_var *own = item->parameters.items[k];
        if (own->reduction) continue;
        own->extents.count = 0;
        item->parameters.items[item->parameters.count++] = own;
        LIST_PUSH(unit->memory, call->arguments,
                  ir_use(unit, kernel->function->parameters.items[k]));
    }
    return call;
}

static void make_groups(ir_unit *unit, ir_kernel *kernel)
{
    ir_expr *call = call_of_item(unit, kernel);
    kernel->function->body = (ir_block){0};
    kernel->has_groups = true;
    stmt_writer w = write_into(unit, kernel->function);
    ir_var *firsts[3], *counts[3];
    for (int d = 0; d < kernel->dimensions; d++) {
        ir_expr *piece =
            ir_binary(unit, OP_SUBTRACT, call->arguments.items[d], of_pieces(unit, "lo", d));
        ir_expr *before = ir_binary(unit, OP_MULTIPLY, piece, of_pieces(unit, "side", d));
        firsts[d] =
            write_for_group(w, "first", ir_binary(unit, OP_ADD, of_pieces(unit, "lo", d), before));
        ir_expr *left =
            ir_binary(unit, OP_SUBTRACT, of_pieces(unit, "hi", d), ir_use(unit, firsts[d]));
        ir_expr *count = ir_builtin_of(unit, OP_MIN, left, of_pieces(unit, "side", d));
        counts[d] = write_for_group(w, "count", ir_convert(unit, count, &ir_i32));
    }
    for (int d = kernel->dimensions - 1; d >= 0; d--) {
        ir_var *along = write_items(&w, "along", ir_use(unit, counts[d]));
        call->arguments.items[d] = ir_binary(unit, OP_ADD, ir_use(unit, firsts[d]),
                                             ir_convert(unit, ir_use(unit, along), &ir_i64));
    }
    write_stmt(w, ir_perform(unit, NULL, call));
}

/* ---- Items and their lanes ---- */

typedef struct {
    ir_unit *unit;
    ir_accumulator *accumulator;
    ir_var *lanes;    /* those of each element in turn */
    ir_var *own_lane; /* an external that stands for a pointer to the first element's */
} dealer;

static ir_expr *lane_of(const dealer *d, ir_expr *lane, int64_t element)
{
    ir_unit *unit = d->unit;
    if (element)
        lane = ir_binary(unit, OP_ADD, lane, ir_integer(unit, lane->type, element * IR_LANES));
    return element_at(unit, ir_use(unit, d->lanes), ir_convert(unit, lane, &ir_i64));
}

static void write_join(stmt_writer w, const dealer *d, ir_expr *lane, ir_expr *term)
{
    write_set(w, lane, ir_combine(w.unit, d->accumulator, ir_copy_expr(w.unit, lane), term));
}

static bool reduce_into_lane(ir_stmt *stmt, void *context)
{
    const dealer *d = context;
    ir_unit *unit = d->unit;
    if (stmt->kind != STMT_REDUCE || stmt->accumulator != d->accumulator) return true;
    ir_expr *lane = ir_use(unit, d->own_lane);
    if (stmt->arguments.count)
        lane = ir_offset(unit, lane,
                         ir_binary(unit, OP_MULTIPLY,
                                   ir_convert(unit, stmt->arguments.items[0], &ir_i64),
                                   ir_integer(unit, &ir_i64, IR_LANES)));
    ir_stmt *reduce;
    const stmt_writer w = write_over(unit, stmt, &reduce);
    write_join(w, d, ir_deref(unit, lane), ir_term_of(reduce));
    return false;
}

static ir_expr *from_start(ir_unit *unit, const ir_stmt *loop, const ir_expr *value)
{
    return ir_binary(unit, OP_SUBTRACT, ir_convert(unit, ir_copy_expr(unit, value), &ir_u32),
                     ir_convert(unit, ir_copy_expr(unit, loop->arguments.items[0]), &ir_u32));
}

/* The item's number may wrap, which leaves its lane as it is. */
static bool pick_lane(ir_stmt *stmt, void *context)
{
    const dealer *d = context;
    ir_unit *unit = d->unit;
    if (stmt->kind != STMT_ITEMS) return true;
    if (stmt->in_order || !stmt_mentions(stmt, d->own_lane)) return false;
    ir_expr *number = from_start(unit, stmt, ir_use(unit, stmt->var));
    while (inner_items(stmt)) {
        stmt = inner_items(stmt);
        number =
            ir_binary(unit, OP_MULTIPLY, number, from_start(unit, stmt, stmt->arguments.items[1]));
        number = ir_binary(unit, OP_ADD, number, from_start(unit, stmt, ir_use(unit, stmt->var)));
    }
    ir_expr *lane = ir_binary(unit, OP_BIT_AND, number, ir_integer(unit, &ir_u32, IR_LANES - 1));
    const ir_block body = take_block(&stmt->body);
    ir_var *own = write_let((stmt_writer){unit, &stmt->body, stmt->place}, "lane",
                            ir_address(unit, lane_of(d, lane, 0)));
    substitute_var(unit, body, d->own_lane, ir_use(unit, own));
    append_block(&stmt->body, body);
    return false;
}

/* What one thread runs for the group has the first lane, which is that thread's. */
static void deal(const dealer *d, ir_function *root)
{
    ir_unit *unit = d->unit;
    const function_list functions = ir_functions_from(unit, root);
    FOR_EACH(function, functions)
        ir_walk_block((*function)->body, &(ir_visitor){reduce_into_lane, NULL, (void *)d});
    thread_parameter(unit, root, d->own_lane);
    ir_walk_block(root->body, &(ir_visitor){pick_lane, NULL, (void *)d});
    substitute_var(unit, root->body, d->own_lane, ir_address(unit, ir_use(unit, d->lanes)));
}

/* ---- Before and after a group ---- */

static void write_opening(stmt_writer w, const dealer *d)
{
    ir_unit *unit = w.unit;
    write_stmt(w, ir_declare(unit, d->lanes, NULL));
    ir_var *lane = write_items(&w, "lane", ir_integer(unit, &ir_i32, d->lanes->type->count));
    ir_var *identity = write_unset(w, "identity", d->accumulator->type);
    write_identity(w, d->accumulator, ir_use(unit, identity));
    write_set(w, lane_of(d, ir_use(unit, lane), 0), ir_use(unit, identity));
}

static void write_halving(stmt_writer w, const dealer *d)
{
    ir_unit *unit = w.unit;
    ir_var *half = write_for_group(w, "half", ir_integer(unit, &ir_i32, IR_LANES / 2));
    const stmt_writer level = write_while(w, ir_convert(unit, ir_use(unit, half), &ir_bool));
    write_set(write_other(w), ir_use(unit, half),
              ir_binary(unit, OP_DIVIDE, ir_use(unit, half), ir_integer(unit, &ir_i32, 2)));
    stmt_writer each = level;
    ir_var *lane = write_items(&each, "lane", ir_use(unit, half));
    for (int64_t e = 0; e < ir_few_elements(d->accumulator); e++)
        write_join(each, d, lane_of(d, ir_use(unit, lane), e),
                   lane_of(d, ir_binary(unit, OP_ADD, ir_use(unit, lane), ir_use(unit, half)), e));
    write_barrier(level);
}

static void write_terms(stmt_writer w, const dealer *d)
{
    ir_unit *unit = w.unit;
    ir_accumulator *a = d->accumulator;
    w.block = &write_stmt(w, ir_new_stmt(unit, STMT_ONCE, w.place))->body;
    if (a->reduction == REDUCE_USER && !a->combine) return;
    for (int64_t e = 0; e < ir_few_elements(a); e++) {
        ir_stmt *reduce = write_stmt(w, ir_new_stmt(unit, STMT_REDUCE, w.place));
        reduce->accumulator = a;
        reduce->value = lane_of(d, ir_integer(unit, &ir_i32, 0), e);
        if (a->reduction == REDUCE_USER)
            reduce->value = ir_combine(unit, a, ir_identity(unit, a), reduce->value);
        if (ir_reduces_elements(a))
            LIST_PUSH(unit->memory, reduce->arguments, ir_integer(unit, &ir_i64, e));
    }
}

static void use_lanes(ir_unit *unit, ir_function *root, ir_accumulator *a)
{
    const char *name = arena_format(unit->memory, "%s_lanes", a->var->name);
    const ir_type *type = ir_array_type(unit, a->type, IR_LANES * ir_few_elements(a));
    const char *stand_in = arena_format(unit->memory, "weft_lane_of_%d_%d", root->id, a->id);
    const dealer d = {unit, a, ir_new_var(unit, name, type, a->var->place),
                      ir_external_value(unit, stand_in, ir_pointer_type(unit, a->type))->var};
    d.lanes->is_group = d.lanes->is_shared = true;
    deal(&d, root);

    const ir_block body = take_block(&root->body);
    const stmt_writer w = write_into(unit, root);
    write_opening(w, &d);
    write_barrier(w);
    fall_through_returns(unit, w.block, body, root->place);
    write_barrier(w);
    write_halving(w, &d);
    write_terms(w, &d);
}

void deal_lanes(ir_unit *unit, ir_kernel *kernel)
{
    FOR_EACH(a, kernel->accumulators) {
        if (!ir_has_slots(*a)) continue;
        if (!kernel->has_groups) make_groups(unit, kernel);
        use_lanes(unit, kernel->function, *a);
    }
}
