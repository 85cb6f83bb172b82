/* The IR's words for a worker's lanes and their state. */
#include <string.h>

#include "passes/target/target.h"

ir_var *add_state(ir_unit *unit, ir_kernel *kernel, const char *name, const ir_type *type)
{
    ir_var *state = ir_add_parameter(unit, kernel->function, name, type);
    ir_set_integer(unit, &state->attributes, "threaded", 1);
    return state;
}

ir_var *find_state(const ir_kernel *kernel, const char *name)
{
    FOR_EACH(each, kernel->function->parameters)
        if (ir_attribute_of((*each)->attributes, "threaded") && strcmp((*each)->name, name) == 0)
            return *each;
    return NULL;
}

ir_var *required_partials(ir_unit *unit, const ir_kernel *kernel)
{
    ir_var *partials = find_state(kernel, "partials");
    if (!partials)
        ir_error(unit, kernel->function->place, "this pass needs lower-lane-reductions before it");
    return partials;
}

ir_expr *lane_count(ir_unit *unit)
{
    return ir_external_value(unit, "WEFT_LANES", &ir_i32);
}

ir_expr *copy_count(ir_unit *unit)
{
    return ir_external_value(unit, "WEFT_COPIES", &ir_i32);
}

stmt_writer write_if_lanes(stmt_writer w)
{
    ir_unit *unit = w.unit;
    const stmt_writer body =
        write_if(w, ir_binary(unit, OP_GREATER, lane_count(unit), ir_integer(unit, &ir_i32, 1)));
    ir_set_integer(unit, &w.block->last->attributes, "static", 1);
    return body;
}

ir_function *new_lane_function(ir_unit *unit, const ir_kernel *kernel, const char *role)
{
    const char *name = arena_format(unit->memory, "%s_%s", kernel->function->name, role);
    ir_function *function = ir_new_function(unit, name, kernel->function->place);
    ir_set_text(unit, &function->attributes, "prefix", "WEFT_LANE_FUNCTION ");
    ir_set_integer(unit, &function->attributes, "lanes", 1);
    ir_add_parameter(unit, function, "lane", &ir_i32);
    ir_add_parameter(unit, function, "copies", find_state(kernel, "partials")->type);
    return function;
}

/* Each lane sees what the worker wrote before, and the worker then sees what they all wrote. */
ir_expr *write_lane_call(stmt_writer w, ir_function *function, ir_expr *copies)
{
    ir_unit *unit = w.unit;
    ir_expr *call =
        ir_call(unit, function, IR_LIST(ir_external_value(unit, "weft_lane", &ir_i32), copies));
    write_support(w, "weft_share", IR_LIST(ir_integer(unit, &ir_i32, 0)));
    const stmt_writer each = write_block(w);
    ir_set_text(unit, &w.block->last->attributes, "pragma", "WEFT_FOR_LANES");
    write_support(each, "weft_lane_gap", IR_NONE);
    write_stmt(each, ir_perform(unit, NULL, call));
    write_support(w, "weft_share", IR_LIST(ir_integer(unit, &ir_i32, 0)));
    return call;
}
