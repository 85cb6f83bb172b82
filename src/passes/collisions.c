/* Refuses the race that porting a loop most often leaves: `*sum += a[i]` without WEFT_SUM, or
 * `row[j] += a[j][i]`. Every item along some index makes the same store. A range may be one item
 * long that way, so this is done only if the array is read too, and other accesses do move with
 * that index. */
#include "analysis/analysis.h"
#include "passes/passes.h"

static bool moves_along(const ir_kernel *kernel, int axis)
{
    FOR_EACH(array, kernel->arrays)
        FOR_EACH(access, array->accesses->list)
            if (access->is_affine && !is_integer_constant(access->stride[axis], 0)) return true;
    return false;
}

/* The index along which all items store to one place, or NULL. */
static const ir_var *colliding_index(const ir_kernel *kernel, const kernel_access *access)
{
    if (!access->is_written || !access->lvalue || !access->always || !access->is_affine)
        return NULL;
    for (int axis = 0; axis < kernel->dimensions; axis++)
        if (is_integer_constant(access->stride[axis], 0) && moves_along(kernel, axis))
            return kernel->function->parameters.items[axis];
    return NULL;
}

void refuse_collisions(ir_unit *unit, const ir_kernel *kernel)
{
    if (kernel->has_groups) return;
    FOR_EACH(array, kernel->arrays)
        FOR_EACH(access, array->accesses->list) {
            const ir_var *index = colliding_index(kernel, access);
            if (!index || !array->is_read) continue;
            ir_error(unit, access->lvalue->place,
                     "items that differ only in '%s' write the same element of '%s', which is a "
                     "race; use a reduction such as WEFT_SUM, an atomic, or a loop in one item",
                     index->name, array->name);
            break;
        }
}
