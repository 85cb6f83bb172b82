/* Gives a loop's kernel the two functions that a launch needs once choose-indices has run: one that
 * finishes the range, and the plan of the proof that its items are independent. */
#include "analysis/independence.h"
#include "ir/writer.h"
#include "passes/passes.h"
#include "passes/plan.h"

static void build_range(ir_unit *unit, const ir_kernel *kernel)
{
    value_writer values;
    ir_function *entry = new_host_function(unit, kernel, "range", &values);
    ir_var *finished = ir_add_parameter(unit, entry, "finished", values.item->type);
    for (int d = 0; d < kernel->dimensions; d++) {
        const ir_var *index = kernel->function->parameters.items[d];
        for (int end = 0; end < 2; end++) {
            const int64_t first = end * WEFT_MAX_DIMENSIONS;
            write_set(
                write_into(unit, entry), element_number(unit, ir_use(unit, finished), first + d),
                index->extents.count
                    ? on_host(&values, index->extents.items[end])
                    : element_number(unit, ir_use(unit, values.item),
                                     first + ir_attribute_integer(index->attributes, "given")));
        }
    }
}

static void add_accesses(planner *p, const possible_accesses *all)
{
    const ir_kernel *kernel = p->values.kernel;
    int64_t doubted = 0;
    FOR_EACH(a, all->accesses) doubted |= ((1 << kernel->dimensions) - 1) & ~a->fields.promised;
    FOR_EACH(a, all->accesses) {
        const traced_access *traced = a->traced;
        if (traced->array ? doubted || a->fields.nest_axes & ~a->fields.promised
                          : traced->object->var->is_group && a->fields.nest)
            add_access(p, a);
    }
    FOR_EACH(a, all->assumptions) add_assumption(p, a);
}

static void build_proof(ir_unit *unit, ir_kernel *kernel)
{
    value_writer values;
    ir_function *entry = new_plan_function(unit, kernel, "proof", &values);
    trace *t = trace_kernel(unit, kernel, TRACE_SYMBOLS);
    const possible_accesses all = find_possible_accesses(t);
    planner p = start_plan(values, t);
    p.plan.axes = all.axes;
    if (ir_attribute_of(kernel->attributes, "numbers_items")) p.plan.flags = WEFT_ABI_NUMBERS_ITEMS;
    for (int d = 0; d < kernel->dimensions; d++) p.plan.outer[d] = outer_indices(kernel, d);
    FOR_EACH(array, kernel->arrays)
        if (ir_attribute_of(array->attributes, "steady"))
            p.plan.steady |= weft_abi_array_bit(array - kernel->arrays.items);
    add_accesses(&p, &all);
    values_note_loss(&p.values, WEFT_ABI_LOST_CERTAIN);
    values_note_loss(&p.values, WEFT_ABI_LOST_ANY);
    entry->body = finish_plan(&p);
    trace_destroy(t);
}

void build_proofs(ir_unit *unit, ir_kernel *kernel)
{
    if (ir_attribute_of(kernel->attributes, "given_dimensions")) build_range(unit, kernel);
    if (ir_attribute_of(kernel->attributes, "needs_proof")) build_proof(unit, kernel);
}
