/* Gives each variable that a group's threads share its memory: static local memory, a piece of the
 * launch's dynamic local memory, or a piece of the block's own global scratch. OpenCL wants local
 * memory declared in the entry, so the item reaches all of them through pointers. */
#include <weft/abi_gpu.h>

#include "passes/gpu/builder.h"

static const ir_type *element_type(const ir_var *var)
{
    return var->type->kind == TYPE_ARRAY ? var->type->element : var->type;
}

static int64_t fixed_elements(const ir_var *var)
{
    return var->type->kind == TYPE_ARRAY && var->type->count > 0 ? var->type->count : 1;
}

static ir_var *declare_static(const gpu_builder *b, const ir_var *var)
{
    ir_var *memory =
        declare(b, "shared", ir_array_type(b->unit, element_type(var), fixed_elements(var)), NULL);
    ir_set_text(b->unit, &memory->attributes, "prefix", "WEFT_SHARED ");
    ir_expr *address = ir_address(b->unit, use(b, memory));
    address->type = gpu_pointer(b, element_type(var), SPACE_LOCAL);
    return let(b, var->name, address);
}

static ir_var *carve(const gpu_builder *b, ir_var *cursor, const ir_var *var)
{
    const ir_type *element = element_type(var);
    ir_var *pointer =
        let(b, var->name, as(b, gpu_pointer(b, element, cursor->type->space), use(b, cursor)));
    ir_expr *count = var->length ? as(b, &ir_u64, var->length)
                                 : ir_integer(b->unit, &ir_u64, fixed_elements(var));
    ir_expr *bytes =
        with(b, with(b, count, OP_MULTIPLY, element->bytes), OP_ADD, WEFT_ABI_GPU_ALIGNMENT - 1);
    set(b, use(b, cursor),
        ir_offset(b->unit, use(b, cursor), with(b, bytes, OP_BIT_AND, -WEFT_ABI_GPU_ALIGNMENT)));
    return pointer;
}

static ir_expr *start_of(const gpu_builder *b, group_place place)
{
    if (place == PLACE_DYNAMIC) return published(b, "dynamic");
    ir_expr *before = apply(b, of_launch(b, "spill_bytes"), OP_MULTIPLY, this_block(b, 0));
    return ir_offset(b->unit, published(b, "scratch"),
                     apply(b, of_launch(b, "spill_offset"), OP_ADD, before));
}

static void drop_declarations(ir_block *block)
{
    ir_block rest = take_block(block);
    for (ir_stmt *stmt; (stmt = pop_stmt(&rest));) {
        drop_declarations(&stmt->body);
        drop_declarations(&stmt->other);
        if (stmt->kind != STMT_DECLARE || !stmt->var->is_shared) ir_append(block, stmt);
    }
}

void place_group_variables(ir_unit *unit, ir_kernel *kernel)
{
    const var_list shared = variables_in_common(unit, kernel);
    ir_var *cursors[2] = {0};
    ir_stmt *tile;
    const gpu_builder b = gpu_open_prologue(unit, kernel, &tile);
    drop_declarations(&tile->body);
    FOR_EACH(var, shared) {
        const group_place place = (group_place)ir_attribute_integer((*var)->attributes, "place");
        ir_var **cursor = &cursors[place == PLACE_DYNAMIC];
        if (place != PLACE_STATIC && !*cursor) *cursor = let(&b, "cursor", start_of(&b, place));
        go_through_pointer(unit, tile->body, *var,
                           place == PLACE_STATIC ? declare_static(&b, *var)
                                                 : carve(&b, *cursor, *var));
    }
    put(&b, tile);
}
