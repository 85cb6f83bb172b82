/* A variable belongs to the group if it is declared outside the item loops of a kernel with some.
 */
#include "passes/passes.h"

static bool mark_variable(ir_stmt *stmt, void *context)
{
    (void)context;
    if (stmt->kind == STMT_DECLARE) stmt->var->is_group = true;
    return stmt->kind != STMT_ITEMS;
}

void mark_group_variables(ir_unit *unit, ir_kernel *kernel)
{
    (void)unit;
    if (kernel->has_groups)
        ir_walk_block(kernel->function->body, &(ir_visitor){.stmt = mark_variable});
}
