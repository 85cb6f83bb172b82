/* Marks the large parameters that a kernel only reads. A struct that is subscripted would otherwise
 * be copied to each thread's stack. */
#include "analysis/points_to.h"
#include "passes/gpu/queries.h"

enum { LEAST_BYTES = 64 };

static bool has_array(const ir_type *type)
{
    FOR_EACH(field, type->fields)
        if (has_array(field->type)) return true;
    return type->kind == TYPE_ARRAY;
}

void find_tables(ir_unit *unit, ir_kernel *kernel)
{
    const ir_function *function = kernel->function;
    points *solved = NULL;
    effects all = {0};
    FOR_EACH(parameter, function->parameters) {
        const ir_type *type = (*parameter)->type;
        if (type->bytes < LEAST_BYTES || type->alignment > 8 || !has_array(type) ||
            ir_holds_pointers(type))
            continue;
        if (!solved) {
            solved = points_solve(kernel);
            all = effects_of_block(solved->root, function->body);
        }
        bool is_written = false;
        FOR_EACH(r, all.regions) is_written |= r->object->var == *parameter && r->uses & USE_WRITE;
        if (!is_written) ir_set_integer(unit, &(*parameter)->attributes, "table", 1);
    }
    if (solved) points_destroy(solved);
}
