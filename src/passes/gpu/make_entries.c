/* Makes each kernel's function an entry, with the parameters that <weft/abi_gpu.h> lists. Its own
 * become variables, which it starts by unpacking. */
#include <inttypes.h>

#include "passes/gpu/builder.h"
#include "passes/thread_parameter.h"

typedef struct {
    gpu_builder b;
    ir_function *entry;
    bool is_opencl;
} maker;

/* OpenCL takes a buffer and an offset, since a sub-buffer would have to be aligned. */
static ir_expr *add_pointer(const maker *m, const char *name, bool is_restricted)
{
    const gpu_builder *b = &m->b;
    ir_var *pointer =
        ir_add_parameter(b->unit, m->entry, name, gpu_pointer(b, &ir_u8, SPACE_GLOBAL));
    if (is_restricted) ir_set_text(b->unit, &pointer->attributes, "qualifier", "WEFT_RESTRICT ");
    if (!m->is_opencl) return use(b, pointer);
    const char *offset = arena_format(b->unit->memory, "%s_at", name);
    return ir_offset(b->unit, use(b, pointer),
                     use(b, ir_add_parameter(b->unit, m->entry, offset, &ir_u64)));
}

static void define_as(const maker *m, ir_var *parameter, ir_expr *value)
{
    put(&m->b, ir_declare(m->b.unit, gpu_make_local(parameter), as(&m->b, parameter->type, value)));
}

/* ---- The argument block ---- */

static bool is_value(const ir_kernel *kernel, ir_var *const *parameter)
{
    return parameter - kernel->function->parameters.items >= kernel->dimensions &&
           (*parameter)->type->kind != TYPE_POINTER &&
           !ir_attribute_of((*parameter)->attributes, "frame");
}

/* It leaves gaps for the pointers. Parameters lie end to end, so its alignment is always 8. */
static const ir_type *block_type(ir_unit *unit, const ir_kernel *kernel)
{
    ir_type block = {
        .kind = TYPE_RECORD, .bytes = block_bytes(kernel), .alignment = 8, .name = "arguments"};
    FOR_EACH(parameter, kernel->function->parameters) {
        const ir_var *var = *parameter;
        if (is_value(kernel, parameter))
            LIST_PUSH(
                unit->memory, block.fields,
                (ir_field){arena_format(unit->memory, "%s_at_%" PRId64, var->name, var->offset),
                           var->type, var->offset});
    }
    return arena_copy(unit->memory, &block, sizeof block);
}

static ir_expr *add_block(const maker *m)
{
    const gpu_builder *b = &m->b;
    const ir_type *type = block_type(b->unit, b->kernel);
    if (setting(b->kernel, "arguments_in_memory"))
        return ir_deref(b->unit,
                        as(b, gpu_pointer(b, type, SPACE_GLOBAL), add_pointer(m, "block", true)));
    ir_var *block = ir_add_parameter(b->unit, m->entry, "block", type);
    ir_set_text(b->unit, &block->attributes, "prefix", "WEFT_IN_PLACE ");
    return use(b, block);
}

/* OpenCL cannot point into an entry's parameters, so there even a table is copied. */
static void unpack_values(const maker *m, const ir_expr *block)
{
    const gpu_builder *b = &m->b;
    const ir_field *field = block->type->fields.items;
    FOR_EACH(parameter, b->kernel->function->parameters) {
        if (!is_value(b->kernel, parameter)) continue;
        ir_expr *value = ir_member(b->unit, ir_copy_expr(b->unit, block), field++);
        if (m->is_opencl || !ir_attribute_of((*parameter)->attributes, "table")) {
            define_as(m, *parameter, value);
            continue;
        }
        ir_expr *untyped = ask(b, ir_pointer_type(b->unit, &ir_void), "WEFT_UNQUALIFIED",
                               IR_LIST(ir_address(b->unit, value)));
        substitute_var(b->unit, b->kernel->function->body, *parameter,
                       ir_deref(b->unit, as(b, ir_pointer_type(b->unit, value->type), untyped)));
    }
}

/* ---- Arrays ---- */

static int64_t slot_of(const ir_array *array)
{
    return ir_attribute_integer(array->attributes, "slot");
}

/* Barriers do not order accesses through a restricted pointer, so a group's writes go without. */
static bool is_restricted(const ir_kernel *kernel, int64_t slot)
{
    FOR_EACH(array, kernel->arrays)
        if (slot_of(array) == slot &&
            (array->is_atomic || (kernel->has_groups && array->is_written)))
            return false;
    return setting(kernel, "disjoint");
}

/* Slots are numbered in the order of their first arrays. */
static void unpack_arrays(const maker *m)
{
    const gpu_builder *b = &m->b;
    LIST(ir_expr *) slots = {0};
    FOR_EACH(array, b->kernel->arrays) {
        const bool is_new = slot_of(array) < 0 || slot_of(array) >= slots.count;
        if (is_new)
            LIST_PUSH(b->unit->memory, slots,
                      add_pointer(m, arena_format(b->unit->memory, "array%d", slots.count),
                                  is_restricted(b->kernel, slots.count)));
        ir_expr *pointer =
            ir_copy_expr(b->unit, slots.items[is_new ? slots.count - 1 : slot_of(array)]);
        if (array->parameter->type->kind == TYPE_POINTER)
            define_as(m, array->parameter, pointer);
        else
            set(b, pointer_of_array(b->unit, array), pointer);
    }
}

/* ---- The entry ---- */

/* In OpenCL, the element's type is what aligns it. */
static ir_expr *add_dynamic_memory(const maker *m)
{
    const gpu_builder *b = &m->b;
    if (!m->is_opencl)
        return ir_external_value(b->unit, "weft_dynamic", ir_pointer_type(b->unit, &ir_u8));
    const ir_type *words = gpu_pointer(b, gpu_record(b->unit, "ulong2", NULL), SPACE_LOCAL);
    return use(b, ir_add_parameter(b->unit, m->entry, "dynamic_words", words));
}

/* Of one of the parameters that add_frame gave. */
static void supply(const maker *m, const char *name, ir_expr *value)
{
    const ir_var *parameter = gpu_find_var(&m->b, name);
    substitute_var(m->b.unit, m->b.kernel->function->body, parameter,
                   as(&m->b, parameter->type, value));
}

static ir_function *make_entry(ir_unit *unit, ir_kernel *kernel)
{
    /* The frame is in no file of the user's. */
    ir_function *entry = ir_new_function(unit, ir_attribute_text(kernel->attributes, "entry"),
                                         (ir_place){"<weft entry>", 1, 1});
    const maker m = {{unit, kernel, &entry->body, {0}}, entry, setting(kernel, "has_spaces")};
    LIST_PUSH(unit->memory, entry->parameters, gpu_find_var(&m.b, "launch"));
    unpack_values(&m, add_block(&m));
    supply(&m, "zeroed", add_pointer(&m, "zeroed", false));
    ir_expr *scratch = add_pointer(&m, "scratch", false);
    supply(&m, "scratch", scratch);
    FOR_EACH(parameter, kernel->function->parameters)
        if (ir_attribute_of((*parameter)->attributes, "in_scratch"))
            define_as(
                &m, *parameter,
                ir_offset(unit, ir_copy_expr(unit, scratch), of_launch(&m.b, "spill_offset")));
    supply(&m, "fault", add_pointer(&m, "fault", false));
    unpack_arrays(&m);
    supply(&m, "dynamic", add_dynamic_memory(&m));
    append_block(&entry->body, kernel->function->body);

    entry->linkage = LINKAGE_ENTRY;
    ir_set_text(unit, &entry->attributes, "prefix",
                arena_format(unit->memory, "WEFT_ENTRY(%" PRId64 ", %" PRId64 ") ",
                             setting(kernel, "threads"), setting(kernel, "resident")));
    ir_set_integer(unit, &entry->attributes, "fp64", kernel->uses_fp64);
    ir_set_integer(unit, &entry->attributes, "atomics_64",
                   kernel->uses_atomics_64 || setting(kernel, "atomics_64"));
    return entry;
}

void make_gpu_entries(ir_unit *unit)
{
    FOR_EACH(kernel, unit->kernels)
        LIST_PUSH(unit->memory, unit->entries, make_entry(unit, *kernel));
    unit->kernels.count = 0;
}
