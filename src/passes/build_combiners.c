/* Gives the runtime an entry for each user's reducer, by which it combines the tasks' results. */
#include "ir/writer.h"
#include "passes/passes.h"

void build_combiners(ir_unit *unit, ir_kernel *kernel)
{
    FOR_EACH(each, kernel->accumulators) {
        const ir_accumulator *accumulator = *each;
        if (accumulator->reduction != REDUCE_USER) continue;
        ir_function *entry =
            new_entry(unit,
                      arena_format(unit->memory, "weft_%s_%s_combine_%d", unit->tag,
                                   kernel->function->name, accumulator->id),
                      (ir_place){0});
        ir_set_text(unit, &entry->attributes, "prefix", "WEFT_FOOTPRINT ");
        ir_expr *values[2];
        for (int k = 0; k < 2; k++) {
            ir_var *pointer = ir_add_parameter(unit, entry, k ? "other" : "partial",
                                               ir_pointer_type(unit, &ir_void));
            values[k] = ir_deref(unit, ir_convert(unit, ir_use(unit, pointer),
                                                  ir_pointer_type(unit, accumulator->type)));
        }
        write_set(write_into(unit, entry), ir_copy_expr(unit, values[0]),
                  ir_combine(unit, accumulator, values[0], values[1]));
    }
}
