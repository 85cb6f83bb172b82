/* A program's compiler knows that its globals, and Fortran's arrays, lie apart, and so keeps their
 * elements in registers. A kernel has only pointers, but the launch knows. So plain loops get a
 * version whose pointers are `restrict`, and the other is left for launches whose arrays overlap.
 */
#include <weft/abi.h>

#include "passes/host/host.h"
#include "passes/vectorise/vectorise.h"

typedef struct {
    ir_unit *unit;
    ir_function *general, *restricted;
    ir_var *is_apart;
} versions;

static bool choose_version(ir_stmt *stmt, void *context)
{
    const versions *v = context;
    if (stmt->kind != STMT_CALL || stmt->value->function != v->general) return true;
    ir_stmt *call;
    const stmt_writer w = write_over(v->unit, stmt, &call);
    write_stmt(write_if(w, ir_use(v->unit, v->is_apart)), ir_copy_stmt(v->unit, call))
        ->value->function = v->restricted;
    write_stmt(write_other(w), call);
    return false;
}

static bool may_overlap(const ir_kernel *kernel)
{
    int arrays = 0;
    bool are_globals = true, writes = false;
    FOR_EACH(array, kernel->arrays) {
        if (array->accumulator) continue;
        arrays++;
        are_globals &= is_global_array(array);
        writes |= array->is_written;
    }
    return arrays > 1 && writes && !are_globals;
}

static void restrict_pointers(ir_unit *unit, const ir_function *function)
{
    FOR_EACH(parameter, function->parameters)
        if ((*parameter)->type->kind == TYPE_POINTER)
            ir_set_text(unit, &(*parameter)->attributes, "qualifier", "__restrict ");
}

void restrict_arrays(ir_unit *unit, ir_kernel *kernel)
{
    ir_function *entry = required_entry(unit, kernel);
    if (!entry || !ir_attribute_of(entry->attributes, "plain_loops")) return;
    if (!may_overlap(kernel)) {
        restrict_pointers(unit, kernel->function);
        return;
    }
    versions v = {unit, kernel->function, ir_copy_function(unit, kernel->function),
                  ir_new_var(unit, "is_apart", &ir_bool, entry->place)};
    restrict_pointers(unit, v.restricted);
    ir_set_text(unit, &v.general->attributes, "prefix", "WEFT_SELDOM ");
    ir_walk_block(entry->body, &(ir_visitor){choose_version, NULL, &v});
    prepend_stmt(&entry->body,
                 ir_declare(unit, v.is_apart, task_has_flag(unit, entry, WEFT_ABI_APART)));
}
