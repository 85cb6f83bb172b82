/* The runtime tells a task what it knows of the launch and the processor. Each hint that vector
 * code mentions is read once in the entry, and handed down to the function that wants it. */
#include <weft/abi.h>

#include "passes/host/host.h"
#include "passes/thread_parameter.h"
#include "passes/vectorise/vectorise.h"

static const struct {
    const char *name;
    uint32_t flag;
} hints[] = {[HINT_FAR] = {"far", WEFT_ABI_FAR},
             [HINT_STREAMING] = {"streaming", WEFT_ABI_STREAM},
             [HINT_GATHERING] = {"gathering", WEFT_ABI_GATHER},
             [HINT_APART] = {"apart", WEFT_ABI_APART},
             [HINT_AHEAD] = {"ahead", WEFT_ABI_FAR}};

ir_expr *hint_value(ir_unit *unit, hint which)
{
    return ir_external_value(unit, hints[which].name,
                             which == HINT_AHEAD ? ir_pointer_type(unit, &ir_i64) : &ir_bool);
}

static ir_block look_ahead(ir_unit *unit, const ir_kernel *kernel, ir_var *ahead)
{
    const ir_function *entry = entry_of(unit, kernel);
    ir_var *steps =
        ir_new_var(unit, "steps", ir_array_type(unit, &ir_i64, kernel->arrays.count), entry->place);
    ir_expr *call = ir_external(unit, "weft_look_ahead", &ir_void, false,
                                IR_LIST(task_member(unit, entry, "footprint"),
                                        ir_integer(unit, &ir_i32, kernel->arrays.count),
                                        ir_address(unit, ir_use(unit, steps))));
    ir_block made = {0}, far = {0};
    ir_append(&far, ir_perform(unit, NULL, call));
    ir_append(&far, ir_assign(unit, ir_use(unit, ahead), ir_address(unit, ir_use(unit, steps))));
    ir_append(&made, ir_declare(unit, steps, NULL));
    ir_append(&made, ir_declare(unit, ahead, ir_integer(unit, ahead->type, 0)));
    ir_append(&made, ir_if(unit, task_has_flag(unit, entry, hints[HINT_AHEAD].flag), far));
    return made;
}

static bool block_mentions(ir_block block, const ir_var *var)
{
    FOR_STATEMENTS(stmt, block)
        if (stmt_mentions(stmt, var)) return true;
    return false;
}

void read_hints(ir_unit *unit, ir_kernel *kernel)
{
    ir_function *entry = required_entry(unit, kernel);
    if (!entry) return;
    ir_block start = {0};
    for (hint which = 0; which <= HINT_AHEAD; which++) {
        ir_var *external = hint_value(unit, which)->var;
        thread_parameter(unit, entry, external);
        if (!block_mentions(entry->body, external)) continue;
        ir_var *own = ir_new_var(unit, external->name, external->type, entry->place);
        substitute_var(unit, entry->body, external, ir_use(unit, own));
        if (which == HINT_AHEAD)
            append_block(&start, look_ahead(unit, kernel, own));
        else
            ir_append(&start, ir_declare(unit, own, task_has_flag(unit, entry, hints[which].flag)));
        if (which != HINT_STREAMING) continue;
        ir_stmt *fence = ir_if(unit, ir_use(unit, own), (ir_block){0});
        ir_append(&fence->body,
                  ir_perform(unit, NULL,
                             ir_external(unit, "weft_fence_streams", &ir_void, false, IR_NONE)));
        ir_append(&entry->body, fence);
    }
    append_block(&start, entry->body);
    entry->body = start;
}
