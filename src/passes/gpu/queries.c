#include "passes/gpu/queries.h"

#include <inttypes.h>

bool has_results(const ir_kernel *kernel)
{
    FOR_EACH(array, kernel->arrays)
        if (array->accumulator) return true;
    return false;
}

/* ---- Values in the argument block ---- */

int64_t offset_in_variable(const ir_expr *lvalue)
{
    return lvalue->kind == EXPR_MEMBER ? offset_in_variable(lvalue->a) + lvalue->field->offset : 0;
}

typedef struct {
    ir_unit *unit;
    const ir_kernel *kernel;
    const char *kind;
} marker;

static bool mark_value(ir_expr *expr, void *context)
{
    const marker *m = context;
    ir_var *root = expr->type->kind == TYPE_INT ? root_var(expr) : NULL;
    const ir_function *function = m->kernel->function;
    for (int k = m->kernel->dimensions; k < function->parameters.count; k++)
        if (function->parameters.items[k] == root)
            ir_set_integer(
                m->unit, &root->attributes,
                arena_format(m->unit->memory, "%s_%" PRId64, m->kind, offset_in_variable(expr)),
                expr->type->bytes);
    return true;
}

void mark_values(ir_unit *unit, const ir_kernel *kernel, ir_expr *expr, const char *kind)
{
    ir_walk_expr(expr, &(ir_visitor){NULL, mark_value, &(marker){unit, kernel, kind}});
}

static ir_expr *part_at(ir_unit *unit, ir_expr *whole, int64_t offset, int64_t bytes)
{
    const ir_type *type = whole->type;
    if (offset < 0 || offset + bytes > type->bytes) return NULL;
    if (type->kind == TYPE_ARRAY) {
        const int64_t each = type->element->bytes;
        ir_expr *element =
            ir_offset(unit, ir_address(unit, whole), ir_integer(unit, &ir_i64, offset / each));
        return part_at(unit, ir_deref(unit, element), offset % each, bytes);
    }
    if (type->kind != TYPE_RECORD)
        return type->bytes == bytes && type->kind != TYPE_FLOAT ? whole : NULL;
    FOR_EACH(field, type->fields) {
        ir_expr *found =
            part_at(unit, ir_member(unit, whole, field), offset - field->offset, bytes);
        if (found) return found;
    }
    return NULL;
}

ir_expr *scalar_at(ir_unit *unit, ir_var *var, int64_t offset, int64_t bytes)
{
    return part_at(unit, ir_use(unit, var), offset, bytes);
}

ir_expr *pointer_of_array(ir_unit *unit, const ir_array *array)
{
    return scalar_at(unit, array->parameter, array->offset - array->parameter->offset, 8);
}

/* ---- Groups ---- */

static void add_shared(arena *memory, ir_block block, var_list *found)
{
    FOR_STATEMENTS(stmt, block) {
        if (stmt->kind == STMT_DECLARE && stmt->var->is_shared)
            LIST_PUSH(memory, *found, stmt->var);
        add_shared(memory, stmt->body, found);
        add_shared(memory, stmt->other, found);
    }
}

var_list variables_in_common(ir_unit *unit, const ir_kernel *kernel)
{
    var_list found = {0};
    add_shared(unit->memory, kernel->function->body, &found);
    return found;
}

loop_nest nest_from(ir_unit *unit, ir_stmt *outermost)
{
    loop_nest nest = {0};
    for (ir_stmt *loop = outermost; loop; loop = inner_items(loop))
        LIST_PUSH(unit->memory, nest, loop);
    return nest;
}

int64_t items_of_loop(const ir_stmt *loop)
{
    const ir_expr *lo = loop->arguments.items[0], *hi = loop->arguments.items[1];
    if (lo->kind != EXPR_CONSTANT || hi->kind != EXPR_CONSTANT) return -1;
    return hi->integer > lo->integer ? hi->integer - lo->integer : 0;
}

int64_t items_of_nest(loop_nest nest)
{
    int64_t items = 1;
    FOR_EACH(loop, nest) {
        if (items_of_loop(*loop) < 0) return -1;
        items *= items_of_loop(*loop);
        if (items > INT32_MAX / 2) return -1;
    }
    return items;
}
