/* Questions about a kernel that several of the GPU emitter's files ask. */
#include "codegen/gpu/kernel.h"

typedef struct {
    ir_unit *unit;
    const ir_kernel *kernel;
    var_list variables;
    expr_list *values;
} search;

static bool find_shared(ir_stmt *stmt, void *context)
{
    search *s = context;
    if (stmt->kind == STMT_DECLARE && stmt->var->is_shared)
        LIST_PUSH(s->unit->memory, s->variables, stmt->var);
    return true;
}

var_list shared_variables(ir_unit *unit, const ir_kernel *kernel)
{
    search s = {.unit = unit};
    ir_walk_block(kernel->function->body, &(ir_visitor){find_shared, NULL, &s});
    return s.variables;
}

const ir_type *element_of_variable(const ir_var *var)
{
    return var->type->kind == TYPE_ARRAY ? var->type->element : var->type;
}

int64_t elements_of_variable(const ir_var *var)
{
    if (var->length) return -1;
    return var->type->kind == TYPE_ARRAY && var->type->count > 0 ? var->type->count : 1;
}

stmt_list nest_of(ir_unit *unit, const ir_stmt *outermost)
{
    stmt_list nest = {0};
    for (ir_stmt *loop = (ir_stmt *)outermost; loop && loop->kind == STMT_ITEMS;
         loop = only_stmt(loop->body))
        LIST_PUSH(unit->memory, nest, loop);
    return nest;
}

int64_t loop_items(const ir_stmt *loop)
{
    const ir_expr *lo = loop->arguments.items[0], *hi = loop->arguments.items[1];
    if (lo->kind != EXPR_CONSTANT || hi->kind != EXPR_CONSTANT) return -1;
    return hi->integer > lo->integer ? hi->integer - lo->integer : 0;
}

int64_t nest_items(stmt_list nest)
{
    int64_t items = 1;
    FOR_EACH(loop, nest) {
        if (loop_items(*loop) < 0) return -1;
        items *= loop_items(*loop);
        if (items > INT32_MAX / 2) return -1;
    }
    return items;
}

static bool is_value_of(const ir_kernel *kernel, const ir_expr *expr)
{
    if (expr->kind != EXPR_VAR && expr->kind != EXPR_MEMBER) return false;
    const ir_var *root = root_var(expr);
    for (int k = kernel->dimensions; k < kernel->function->parameters.count; k++)
        if (kernel->function->parameters.items[k] == root) return expr->type->kind == TYPE_INT;
    return false;
}

static bool find_value(ir_expr *expr, void *context)
{
    search *s = context;
    if (!is_value_of(s->kernel, expr)) return true;
    FOR_EACH(known, *s->values)
        if (ir_expr_equal(*known, expr)) return false;
    LIST_PUSH(s->unit->memory, *s->values, expr);
    return false;
}

void add_values(ir_unit *unit, const ir_kernel *kernel, ir_expr *expr, expr_list *values)
{
    search s = {.unit = unit, .kernel = kernel, .values = values};
    ir_walk_expr(expr, &(ir_visitor){NULL, find_value, &s});
}

int64_t offset_of_value(const ir_expr *value)
{
    return value->kind == EXPR_VAR ? value->var->offset
                                   : offset_of_value(value->a) + value->field->offset;
}
