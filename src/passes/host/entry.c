/* A task's entry: the function that a CPU thread calls to run a box of items or groups. */
#include <string.h>

#include "ir/writer.h"
#include "passes/host/host.h"

const char *kernel_symbol(ir_unit *unit, const ir_kernel *kernel, const char *ending)
{
    return arena_format(unit->memory, "weft_%s_%s_%s", unit->tag, kernel->function->name, ending);
}

/* The parameters that a pass has added come last, and are no part of the block. */
const ir_type *argument_block_type(ir_unit *unit, const ir_kernel *kernel)
{
    const ir_function *function = kernel->function;
    ir_type *record =
        begin_record(unit, arena_format(unit->memory, "%s_arguments", function->name), false);
    for (int k = kernel->dimensions; k < function->parameters.count; k++) {
        const ir_var *var = function->parameters.items[k];
        if (ir_attribute_of(var->attributes, "threaded")) break;
        bool is_new = *var->name;
        FOR_EACH(field, record->fields) is_new &= strcmp(field->name, var->name) != 0;
        const char *name = is_new ? var->name : arena_format(unit->memory, "%s %d", var->name, k);
        LIST_PUSH(unit->memory, record->fields, (ir_field){name, var->type, var->offset});
        if (var->type->alignment > record->alignment) record->alignment = var->type->alignment;
    }
    const int64_t bytes = kernel->argument_bytes;
    record->bytes = ir_round_up(bytes ? bytes : 1, record->alignment);
    return record;
}

var_list unpack_argument_block(ir_unit *unit, ir_block *into, const ir_expr *block)
{
    const stmt_writer w = {unit, into, block->place};
    var_list arguments = {0};
    FOR_EACH(field, block->type->fields)
        LIST_PUSH(unit->memory, arguments,
                  write_let(w, field->name, ir_member(unit, ir_copy_expr(unit, block), field)));
    return arguments;
}

static const ir_type *task_type(ir_unit *unit)
{
    const ir_type *any = ir_pointer_type(unit, &ir_void), *corner = ir_array_type(unit, &ir_i64, 3);
    ir_type *task = begin_record(unit, "weft_abi_task", true);
    append_member(unit, task, "arguments", any);
    append_member(unit, task, "lo", corner);
    append_member(unit, task, "hi", corner);
    append_member(unit, task, "partials", ir_pointer_type(unit, any));
    append_member(unit, task, "footprint", any);
    append_member(unit, task, "scratch", any);
    append_member(unit, task, "flags", &ir_u32);
    return task;
}

ir_expr *task_member(ir_unit *unit, const ir_function *entry, const char *name)
{
    return member_named(unit, ir_use(unit, entry->parameters.items[0]), name);
}

ir_expr *task_has_flag(ir_unit *unit, const ir_function *entry, uint32_t flag)
{
    return ir_convert(unit,
                      ir_binary(unit, OP_BIT_AND, task_member(unit, entry, "flags"),
                                ir_integer(unit, &ir_u32, flag)),
                      &ir_bool);
}

static ir_expr *corner(ir_unit *unit, const ir_function *entry, const char *name, int dimension)
{
    return element_number(unit, task_member(unit, entry, name), dimension);
}

static void write_box(stmt_writer w, const ir_function *entry, const ir_kernel *kernel,
                      var_list arguments)
{
    ir_unit *unit = w.unit;
    ir_var *const *indices = kernel->function->parameters.items;
    ir_var *first = write_let(w, "first", corner(unit, entry, "lo", 0));
    ir_var *end = write_let(w, "end", corner(unit, entry, "hi", 0));
    stmt_writer inside = write_block(w);
    ir_set_integer(unit, &w.block->last->attributes, "box", 1);

    ir_expr *call = ir_call(unit, kernel->function, IR_NONE);
    for (int d = 0; d < kernel->dimensions; d++) LIST_PUSH(unit->memory, call->arguments, NULL);
    FOR_EACH(var, arguments) LIST_PUSH(unit->memory, call->arguments, ir_use(unit, *var));
    for (int d = kernel->dimensions - 1; d > 0; d--) {
        ir_var *index = write_let(inside, indices[d]->name, corner(unit, entry, "lo", d));
        call->arguments.items[d] = ir_use(unit, index);
        inside = write_for(inside, index, corner(unit, entry, "hi", d), NULL);
    }
    ir_stmt *row = write_stmt(inside, ir_new_stmt(unit, STMT_ITEMS, w.place));
    row->var = ir_new_var(unit, indices[0]->name, &ir_i64, indices[0]->place);
    LIST_PUSH(unit->memory, row->arguments, ir_use(unit, first));
    LIST_PUSH(unit->memory, row->arguments, ir_use(unit, end));
    call->arguments.items[0] = ir_use(unit, row->var);
    write_stmt((stmt_writer){unit, &row->body, w.place}, ir_perform(unit, NULL, call));
}

void make_entry(ir_unit *unit, ir_kernel *kernel)
{
    ir_function *entry =
        new_entry(unit, kernel_symbol(unit, kernel, "task"), kernel->function->place);
    ir_set_text(unit, &entry->attributes, "runs", kernel->function->name);
    ir_var *task = ir_add_parameter(unit, entry, "task", ir_pointer_type(unit, task_type(unit)));
    ir_set_text(unit, &task->attributes, "prefix", "const ");

    const stmt_writer w = write_into(unit, entry);
    ir_var *block = write_let(w, "arguments",
                              ir_convert(unit, task_member(unit, entry, "arguments"),
                                         ir_pointer_type(unit, argument_block_type(unit, kernel))));
    write_box(w, entry, kernel,
              unpack_argument_block(unit, w.block, element_number(unit, ir_use(unit, block), 0)));
}

ir_function *entry_of(const ir_unit *unit, const ir_kernel *kernel)
{
    FOR_EACH(entry, unit->entries) {
        const char *runs = ir_attribute_text((*entry)->attributes, "runs");
        if (runs && strcmp(runs, kernel->function->name) == 0) return *entry;
    }
    return NULL;
}

ir_function *required_entry(ir_unit *unit, const ir_kernel *kernel)
{
    ir_function *entry = entry_of(unit, kernel);
    if (!entry) ir_error(unit, kernel->function->place, "this pass needs make-entry before it");
    return entry;
}

ir_stmt *box_of(const ir_function *entry)
{
    FOR_STATEMENTS(stmt, entry->body)
        if (ir_attribute_of(stmt->attributes, "box")) return stmt;
    return NULL;
}
