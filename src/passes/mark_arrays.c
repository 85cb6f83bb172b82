/* Notes what a kernel may do through each of its arrays, and whether it prints or asserts. */
#include "analysis/points_to.h"
#include "passes/passes.h"

void mark_arrays(ir_unit *unit, ir_kernel *kernel)
{
    points *p = points_solve(kernel);
    if (p->exported.line)
        ir_error(unit, p->exported,
                 "this stores a pointer in an array that crosses to the host, where it would mean "
                 "nothing; store an index, or copy a pointer that the kernel does not follow");
    const effects all = effects_of_block(p->root, kernel->function->body);
    FOR_EACH(r, all.regions) {
        ir_array *array = r->object->array;
        if (!array) continue;
        array->is_read |= r->uses & USE_READ;
        array->is_written |= r->uses & USE_WRITE;
        array->is_atomic |= r->uses & USE_ATOMIC;
    }
    kernel->prints = all.prints;
    kernel->asserts = all.asserts;
    points_destroy(p);
}
