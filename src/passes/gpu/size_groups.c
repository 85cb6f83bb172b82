/* Where parameters size a group's variables, marks them, so that a variant can know their values,
 * and makes the host function that a descriptor has as `count`. */
#include <inttypes.h>

#include "analysis/affine.h"
#include "passes/gpu/builder.h"
#include "passes/thread_parameter.h"

static bool find_main(ir_stmt *stmt, void *found)
{
    if (ir_attribute_of(stmt->attributes, "main")) *(ir_stmt **)found = stmt;
    return true;
}

/* The host may work it out whatever the arguments are, so it cannot have a division. */
static bool is_polynomial_in_sizes(ir_unit *unit, const ir_expr *expr)
{
    if (expr->type->kind != TYPE_INT) return false;
    const ir_var *root = root_var(expr);
    if (root)
        return ir_attribute_of(root->attributes, arena_format(unit->memory, "size_%" PRId64,
                                                              offset_in_variable(expr)));
    if (expr->kind == EXPR_CONVERT || expr->kind == EXPR_UNARY)
        return is_polynomial_in_sizes(unit, expr->a);
    if (expr->kind != EXPR_BINARY) return expr->kind == EXPR_CONSTANT;
    return (expr->op == OP_ADD || expr->op == OP_SUBTRACT || expr->op == OP_MULTIPLY) &&
           is_polynomial_in_sizes(unit, expr->a) && is_polynomial_in_sizes(unit, expr->b);
}

/* 0 unless they vary, and with the sizes alone. */
static ir_expr *items_of_main_loop(const gpu_builder *b)
{
    ir_stmt *outermost = NULL;
    ir_walk_block(b->kernel->function->body, &(ir_visitor){find_main, NULL, (void *)&outermost});
    const loop_nest nest = nest_from(b->unit, outermost);
    if (items_of_nest(nest) >= 0) return number(b, 0);
    const affine_forms forms = find_affine_forms(b->unit, b->kernel);
    ir_expr *items = number(b, 1);
    FOR_EACH(loop, nest) {
        const ir_expr *trips = affine_trips_of(&forms, *loop);
        if (!trips || !is_polynomial_in_sizes(b->unit, trips)) return number(b, 0);
        items = apply(b, ir_copy_expr(b->unit, trips), OP_MULTIPLY, items);
    }
    return items;
}

static void read_parameters_from(const gpu_builder *b, ir_var *block)
{
    FOR_EACH(parameter, b->kernel->function->parameters) {
        ir_expr *at = ir_offset(b->unit, as(b, ir_pointer_type(b->unit, &ir_u8), use(b, block)),
                                number(b, (*parameter)->offset));
        substitute_var(b->unit, *b->block, *parameter,
                       ir_deref(b->unit, as(b, ir_pointer_type(b->unit, (*parameter)->type), at)));
    }
}

static ir_function *make_count(ir_unit *unit, ir_kernel *kernel, var_list shared)
{
    const char *name =
        arena_format(unit->memory, "weft_%s_%s_gpu_count", unit->tag, kernel->function->name);
    ir_function *count = ir_new_function(unit, name, (ir_place){0});
    count->result = &ir_i64;
    count->linkage = LINKAGE_ENTRY;
    ir_set_integer(unit, &count->attributes, "host", 1);
    ir_var *block = ir_add_parameter(unit, count, "arguments", ir_pointer_type(unit, &ir_void));
    ir_set_text(unit, &block->attributes, "prefix", "const ");
    ir_var *which = ir_add_parameter(unit, count, "variable", &ir_u32);
    const gpu_builder b = {.unit = unit, .kernel = kernel, .block = &count->body};
    FOR_EACH(var, shared) {
        if (!(*var)->length) continue;
        ir_expr *is_meant = with(&b, use(&b, which), OP_EQUAL, var - shared.items);
        const gpu_builder answer = within(&b, &put_new(&b, STMT_IF, is_meant)->body);
        put_new(&answer, STMT_RETURN, as(&b, &ir_i64, ir_copy_expr(unit, (*var)->length)));
    }
    put_new(&b, STMT_RETURN, as(&b, &ir_i64, items_of_main_loop(&b)));
    read_parameters_from(&b, block);
    return count;
}

void size_groups(ir_unit *unit, ir_kernel *kernel)
{
    const var_list shared = variables_in_common(unit, kernel);
    bool is_sized = false;
    FOR_EACH(var, shared) {
        is_sized |= (*var)->length != NULL;
        mark_values(unit, kernel, (*var)->length, "size");
    }
    if (!is_sized) return;
    ir_function *count = make_count(unit, kernel, shared);
    LIST_PUSH(unit->memory, unit->entries, count);
    ir_set_text(unit, &kernel->attributes, "count", count->name);
}
