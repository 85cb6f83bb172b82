/* Numbers a kernel's asserts, since one that fails reaches the host as a number. Its descriptor
 * lists them in the same order. */
#include "passes/gpu/queries.h"

typedef struct {
    ir_unit *unit;
    int count;
} counter;

static bool number_assert(ir_stmt *stmt, void *context)
{
    counter *c = context;
    if (stmt->kind == STMT_ASSERT) ir_set_integer(c->unit, &stmt->attributes, "number", c->count++);
    return true;
}

void number_gpu_asserts(ir_unit *unit, ir_kernel *kernel)
{
    counter c = {.unit = unit};
    const function_list functions = ir_functions_from(unit, kernel->function);
    FOR_EACH(function, functions)
        ir_walk_block((*function)->body, &(ir_visitor){number_assert, NULL, &c});
}
