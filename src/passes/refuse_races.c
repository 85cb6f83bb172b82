/* Refuses the race that porting a loop most often leaves: `*sum += a[i]` without WEFT_SUM, or
 * `row[j] += a[j][i]`. Every item along some index makes the same store. A range may be one item
 * long that way, so this is done only if the array is read too, and other accesses do move with
 * that index. Each launch judges the rest. */
#include "analysis/dependence.h"
#include "ir/loops.h"
#include "passes/passes.h"

void refuse_races(ir_unit *unit, ir_kernel *kernel)
{
    if (kernel->has_groups) return;
    trace *t = trace_kernel(unit, kernel, TRACE_ALL_ITEMS);
    FOR_EACH(array, kernel->arrays)
        FOR_EACH(a, t->accesses) {
            if (a->array != array || !array->is_read || !a->access.lvalue) continue;
            const ir_var *index = colliding_index(t, a);
            if (!index) continue;
            ir_error(unit, a->access.lvalue->place,
                     ir_is_loop(kernel)
                         ? "iterations that differ only in '%s' write the same place in '%s', "
                           "which is a race; make it private or a reduction, or use an atomic"
                         : "items that differ only in '%s' write the same element of '%s', which "
                           "is a race; use a reduction such as WEFT_SUM, an atomic, or a loop in "
                           "one item",
                     index->name, array->name);
            break;
        }
    trace_destroy(t);
}
