/* Targets have three indices. A kernel with more gets one that counts through the third and all
 * the later ones, from the third's lower bound, and works those out from it. The first two are left
 * alone, so vectors, tiles and coalescing are as in any other kernel. support/range.h is the
 * runtime's side of this. */
#include "passes/passes.h"

enum { KEPT = 2 };

/* A parameter that launchers fill from the range. */
static ir_expr *add_bound(ir_unit *unit, ir_kernel *kernel, const char *kind, int dimension)
{
    ir_var *bound = ir_add_parameter(
        unit, kernel->function, arena_format(unit->memory, "weft_%s_%d", kind, dimension), &ir_i64);
    bound->place = kernel->function->place;
    ir_set_integer(unit, &bound->attributes, kind, dimension);
    place_last_parameter(unit, kernel);
    return ir_use(unit, bound);
}

static ir_expr *declared(ir_unit *unit, ir_block *block, ir_expr *value, ir_place place)
{
    ir_var *var = ir_new_var(unit, "rest", value->type, place);
    ir_append(block, ir_declare(unit, var, value));
    return ir_use(unit, var);
}

void collapse_indices(ir_unit *unit, ir_kernel *kernel)
{
    const int count = kernel->dimensions;
    if (count <= KEPT + 1) return;
    ir_function *function = kernel->function;
    const __typeof__(function->parameters) given = function->parameters;
    function->parameters = (__typeof__(given)){0};
    ir_var *outer = ir_new_var(unit, "outer", &ir_i64, given.items[KEPT]->place);
    outer->storage = VAR_PARAMETER;
    for (int k = 0; k < given.count; k++)
        if (k <= KEPT || k >= count)
            LIST_PUSH(unit->memory, function->parameters, k == KEPT ? outer : given.items[k]);
    kernel->dimensions = KEPT + 1;
    ir_set_integer(unit, &kernel->attributes, "indices", count);

    const ir_block body = take_block(&function->body);
    ir_expr *rest = NULL;
    for (int d = KEPT; d < count; d++) {
        ir_var *index = given.items[d];
        ir_expr *lower = add_bound(unit, kernel, "lower", d);
        if (!rest)
            rest = ir_binary(unit, OP_SUBTRACT, ir_use(unit, outer), ir_copy_expr(unit, lower));
        ir_expr *step = rest = declared(unit, &function->body, rest, index->place);
        if (d < count - 1) {
            ir_expr *length = add_bound(unit, kernel, "length", d);
            rest = ir_binary(unit, OP_DIVIDE, ir_copy_expr(unit, step), ir_copy_expr(unit, length));
            step = ir_binary(unit, OP_REMAINDER, step, length);
        }
        index->storage = VAR_LOCAL;
        ir_append(&function->body, ir_declare(unit, index, ir_binary(unit, OP_ADD, lower, step)));
    }
    append_block(&function->body, body);
}
