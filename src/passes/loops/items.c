/* The items of a counted loop: their order on one thread, their ends, and what they hand back.
 * Every result for the host is a reduction, since a device returns those soonest. */
#include "passes/loops/loops.h"

enum { LARGEST_RESULT_ON_THE_STACK = 4096 };

/* The body always starts with a counter's declaration, so it is never taken for a further level. */
ir_block *item_body(const loop_view *l)
{
    ir_stmt *items = l->launch;
    while (inner_items(items)) items = inner_items(items);
    return &items->body;
}

static ir_expr *bound_of(ir_unit *unit, const ir_stmt *items, int which)
{
    return ir_copy_expr(unit, items->arguments.items[which]);
}

static ir_expr *length_of(ir_unit *unit, const ir_stmt *items)
{
    return ir_binary(unit, OP_SUBTRACT, bound_of(unit, items, 1), bound_of(unit, items, 0));
}

static ir_expr *highest_index(ir_unit *unit, const ir_stmt *items)
{
    return ir_binary(unit, OP_SUBTRACT, bound_of(unit, items, 1), ir_integer(unit, &ir_i64, 1));
}

static bool runs_backwards(const ir_stmt *items)
{
    return ir_attribute_of(items->attributes, "backwards");
}

ir_expr *iteration_of_level(ir_unit *unit, const ir_stmt *items)
{
    ir_expr *index = ir_use(unit, items->var);
    return runs_backwards(items) ? ir_binary(unit, OP_SUBTRACT, highest_index(unit, items), index)
                                 : ir_binary(unit, OP_SUBTRACT, index, bound_of(unit, items, 0));
}

ir_expr *iteration_number(const loop_view *l)
{
    ir_unit *unit = l->unit;
    ir_expr *number = iteration_of_level(unit, l->launch);
    for (const ir_stmt *items = inner_items(l->launch); items; items = inner_items(items))
        number =
            ir_binary(unit, OP_ADD, ir_binary(unit, OP_MULTIPLY, number, length_of(unit, items)),
                      iteration_of_level(unit, items));
    return number;
}

ir_expr *iteration_count(const loop_view *l)
{
    ir_expr *count = length_of(l->unit, l->launch);
    for (const ir_stmt *items = inner_items(l->launch); items; items = inner_items(items))
        count = ir_binary(l->unit, OP_MULTIPLY, count, length_of(l->unit, items));
    return count;
}

ir_expr *iteration_rank(const loop_view *l, stmt_writer w, bool wants_first)
{
    ir_unit *unit = l->unit;
    if (wants_first) return ir_binary(unit, OP_SUBTRACT, iteration_count(l), iteration_number(l));
    return ir_binary(unit, OP_ADD, item_position(l, w), ir_integer(unit, &ir_i64, 1));
}

ir_expr *is_last_iteration(const loop_view *l)
{
    ir_unit *unit = l->unit;
    ir_expr *all = NULL;
    for (const ir_stmt *items = l->launch; items; items = inner_items(items)) {
        ir_expr *test = ir_binary(unit, OP_EQUAL, ir_use(unit, items->var),
                                  runs_backwards(items) ? bound_of(unit, items, 0)
                                                        : highest_index(unit, items));
        all = all ? ir_binary(unit, OP_AND, all, test) : test;
    }
    return all;
}

stmt_writer write_handover(stmt_writer w)
{
    const stmt_writer inner = write_block(w);
    ir_set_integer(w.unit, &w.block->last->attributes, "handover", 1);
    return inner;
}

ir_expr *item_position(const loop_view *l, stmt_writer w)
{
    ir_var *position = write_let(w, "position", iteration_number(l));
    ir_set_integer(l->unit, &position->attributes, "position", 1);
    return ir_use(l->unit, position);
}

static void end_before_continues(ir_unit *unit, ir_block *block, ir_block ending)
{
    ir_block rest = take_block(block);
    for (ir_stmt *stmt; (stmt = pop_stmt(&rest));) {
        if (stmt->kind == STMT_CONTINUE) append_block(block, ir_copy_block(unit, ending));
        if (stmt->kind != STMT_LOOP) {
            end_before_continues(unit, &stmt->body, ending);
            end_before_continues(unit, &stmt->other, ending);
        }
        ir_append(block, stmt);
    }
}

void add_to_item_end(const loop_view *l, ir_block ending)
{
    ir_block *body = item_body(l);
    end_before_continues(l->unit, body, ending);
    append_block(body, ending);
}

ir_var *allocate_array(loop_view *l, const char *name, const ir_type *type, ir_expr *count)
{
    ir_unit *unit = l->unit;
    ir_var *result = write_let(l->before, name, ir_integer(unit, ir_pointer_type(unit, type), 0));
    ir_set_text(unit, &result->attributes, "prefix", "WEFT_ABI_LOOP_FREES ");
    write_stmt(l->before,
               ir_perform(unit, ir_use(unit, result),
                          ir_external(unit, "weft_abi_loop_allocate", result->type, false,
                                      IR_LIST(ir_copy_expr(unit, count),
                                              ir_integer(unit, &ir_i64, type->bytes)))));
    write_decline(
        l, ir_binary(unit, OP_EQUAL, ir_use(unit, result), ir_integer(unit, result->type, 0)),
        arena_format(unit->memory, "there is no memory for '%s'", name));
    return result;
}

launch_result add_result(loop_view *l, const char *name, const ir_type *type, ir_reduction kind,
                         ir_expr *count)
{
    ir_unit *unit = l->unit;
    ir_var *result;
    if (!count) {
        result = write_unset(l->before, name, type);
    } else if (count->kind == EXPR_CONSTANT && count->integer > 0 &&
               count->integer <= LARGEST_RESULT_ON_THE_STACK / type->bytes) {
        ir_var *room = write_unset(l->before, name, ir_array_type(unit, type, count->integer));
        result = write_let(l->before, name, ir_address(unit, ir_use(unit, room)));
    } else {
        result = allocate_array(l, name, type, count);
    }
    ir_expr *use = ir_use(unit, result);
    ir_var *pointer = write_let(l->before, name, count ? use : ir_address(unit, use));
    pointer->reduction = kind;
    if (count) LIST_PUSH(unit->memory, pointer->extents, ir_copy_expr(unit, count));
    return (launch_result){result, pointer};
}

void write_update(stmt_writer w, ir_expr *target, ir_reduction kind, ir_expr *term)
{
    const ir_accumulator shape = {.reduction = kind, .type = target->type};
    write_set(w, ir_copy_expr(w.unit, target), ir_combine(w.unit, &shape, target, term));
}
