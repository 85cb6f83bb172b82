/* Variables, and loads and stores through any pointer. An item's own variables have no addresses: a
 * pointer to one is the variable and an offset, so `helper(&x)` costs nothing. */
#include <inttypes.h>

#include <stb_ds.h>

#include "passes/vectorise/state.h"

enum { MOST_LEAVES = 256, MOST_VECTORS = 1024 };

/* ---- Layout ---- */

/* The scalar that fills a type without gaps, or NULL. */
static const ir_type *only_leaf(const ir_type *type)
{
    if (type->kind == TYPE_ARRAY) return only_leaf(type->element);
    if (type->kind != TYPE_RECORD) return vec_held_type(type);
    const ir_type *common = NULL;
    int64_t end = 0;
    FOR_EACH(field, type->fields) {
        const ir_type *own = only_leaf(field->type);
        if (!own || (common && own != common) || field->offset > end) return NULL;
        common = own;
        if (field->offset + field->type->bytes > end) end = field->offset + field->type->bytes;
    }
    return end == type->bytes ? common : NULL;
}

/* A union is held as one member that fills it. Others are reached by reinterpreting that. */
static const ir_type *filling_member(vectoriser *v, const ir_type *type)
{
    FOR_EACH(field, type->fields) {
        const ir_type *scalar = only_leaf(field->type);
        if (field->type->bytes == type->bytes && scalar && scalar != &ir_bool) return field->type;
    }
    vec_decline(v, ODD_BYTES);
}

static void add_leaves(vectoriser *v, leaf_list *leaves, const ir_type *type, int64_t offset)
{
    vec_spend(v);
    if (type->kind == TYPE_ARRAY) {
        for (int64_t k = 0; k < type->count; k++)
            add_leaves(v, leaves, type->element, offset + k * type->element->bytes);
    } else if (type->kind != TYPE_RECORD) {
        if (leaves->count == MOST_LEAVES) vec_decline(v, "a struct has too many members");
        LIST_PUSH(v->memory, *leaves, (leaf){offset, vec_held_type(type)});
    } else if (type->is_union) {
        add_leaves(v, leaves, filling_member(v, type), offset);
    } else {
        FOR_EACH(field, type->fields) add_leaves(v, leaves, field->type, offset + field->offset);
    }
}

leaf_list vec_leaves_of(vectoriser *v, const ir_type *type)
{
    leaf_list leaves = {0};
    if (type != &ir_void) add_leaves(v, &leaves, type, 0);
    return leaves;
}

/* ---- Objects and pointers ---- */

static object *new_object(vectoriser *v, const ir_var *var, object_kind kind)
{
    object *made = ARENA_NEW(v->memory, object);
    *made = (object){.kind = kind, .var = var};
    hmput(v->objects, var->id, made);
    return made;
}

object *vec_declare(vectoriser *v, const ir_var *var)
{
    const ir_type *scalar = only_leaf(var->type);
    const int64_t count = scalar ? var->type->bytes / scalar->bytes : 0;
    if (hmget(v->needs, var->id) & NEEDS_LANES || count > MOST_LEAVES) {
        if (!count || scalar == &ir_bool || count > MOST_VECTORS)
            vec_decline(v, "a local array is too large, or holds bools or mixed structs");
        object *made = new_object(v, var, OBJECT_LANES);
        made->lanes = vec_variable(v, scalar, true, count, NULL);
        return made;
    }
    object *made = new_object(v, var, OBJECT_CELLS);
    made->leaves = vec_leaves_of(v, var->type);
    made->cells = ARENA_ARRAY(v->memory, cell, made->leaves.count);
    for (int k = 0; k < made->leaves.count; k++)
        made->cells[k] = (cell){.type = made->leaves.items[k].type, .birth = v->clock};
    return made;
}

const value *vec_into_object(vectoriser *v, const value *offset, object *target)
{
    if (offset->object == target) return offset;
    value *pointer = arena_copy(v->memory, offset, sizeof *offset);
    pointer->object = target;
    return pointer;
}

const value *vec_advance(vectoriser *v, const value *pointer, const value *bytes)
{
    const value *sum = vec_binary(v, OP_ADD, vec_into_object(v, pointer, NULL), bytes);
    value *advanced = arena_copy(v->memory, sum, sizeof *sum);
    advanced->object = pointer->object;
    advanced->array = pointer->array;
    return advanced;
}

/* A flat kernel's parameters are each item's own, though one copy serves until an item writes. */
static bool is_borrowed(const vectoriser *v, const object *target)
{
    return target->var->storage == VAR_PARAMETER && !v->kernel->has_groups;
}

static const value *outer_address(vectoriser *v, const value *pointer)
{
    const ir_var *var = pointer->object->var;
    const value *start =
        vec_define(v, &ir_u64, false, (cost){0}, "(uint64_t)%", print_var_address(v->p, var));
    return vec_binary(v, OP_ADD, start, vec_into_object(v, pointer, NULL));
}

const value *vec_as_address(vectoriser *v, const value *pointer)
{
    if (!pointer->object) return pointer;
    if (pointer->object->kind != OBJECT_OUTER || is_borrowed(v, pointer->object)) return NULL;
    return outer_address(v, pointer);
}

const value *vec_address_of(vectoriser *v, const ir_var *var)
{
    object *target = hmget(v->objects, var->id);
    if (!target) target = new_object(v, var, OBJECT_OUTER);
    const value *pointer = vec_into_object(v, vec_integer(v, &ir_u64, 0), target);
    return var->is_group && var->type->kind == TYPE_ARRAY ? outer_address(v, pointer) : pointer;
}

/* ---- Scalars in each kind of object ---- */

/* NULL for an offset outside the variable, which only code that never runs can have. */
static cell *cell_at(vectoriser *v, const value *pointer)
{
    const object *target = pointer->object;
    if (!pointer->is_constant) vec_run_again(v, target->var, NEEDS_LANES);
    if (pointer->integer < 0 || pointer->integer >= target->var->type->bytes) return NULL;
    for (int k = 0; k < target->leaves.count; k++)
        if (target->leaves.items[k].offset == pointer->integer) return &target->cells[k];
    vec_decline(v, ODD_BYTES);
}

static const value *lanes_index(vectoriser *v, const value *pointer)
{
    const value *bytes = vec_integer(v, &ir_u64, pointer->object->lanes->type->bytes);
    return vec_binary(v, OP_DIVIDE, vec_into_object(v, pointer, NULL), bytes);
}

static const value *load_lanes(vectoriser *v, const value *pointer)
{
    const value *lanes = pointer->object->lanes, *index = lanes_index(v, pointer);
    if (!index->is_varying) {
        return vec_define_impure(v, index->is_constant ? 0 : MAY_FAULT, lanes->type, true,
                                 (cost){1, 0}, "$[$]", lanes, index);
    }
    const value *x = vec_variable(v, lanes->type, true, 0, vec_number(v, lanes->type, 0));
    vec_update(v, x->step, (cost){1, 6}, "WEFT_EACH_LANE(@, #) ` = $[`][lane]", v->mask, x, lanes,
               index);
    return x;
}

static void store_lanes(vectoriser *v, const value *pointer, const value *stored)
{
    const value *lanes = pointer->object->lanes, *index = lanes_index(v, pointer);
    if (stored->object) vec_decline(v, MIXED_POINTERS);
    stored = vec_reinterpret(v, stored, lanes->type);
    if (index->is_varying) {
        vec_update(v, lanes->step, (cost){1, 6}, "WEFT_EACH_LANE(@, #) $[`][lane] = `", v->mask,
                   lanes, index, stored);
        return;
    }
    if (v->mask != v->item_mask) stored = vec_choose(v, v->mask, stored, load_lanes(v, pointer));
    vec_update(v, lanes->step, (cost){1, 0}, "$[$] = #", lanes, index, stored)->is_unsafe =
        !index->is_constant;
}

/* "mesh_.sizes_[1]", or NULL if no scalar of that type starts at the offset. */
static const char *path_to(vectoriser *v, const char *name, const ir_type *whole, int64_t offset,
                           const ir_type *type)
{
    if (offset < 0 || offset >= whole->bytes) return NULL;
    if (whole->kind == TYPE_ARRAY) {
        const int64_t bytes = whole->element->bytes;
        return path_to(v, print_format(v->p, "%s[%" PRId64 "]", name, offset / bytes),
                       whole->element, offset % bytes, type);
    }
    FOR_EACH(field, whole->fields)
        if (offset >= field->offset && offset < field->offset + field->type->bytes)
            return path_to(v, print_format(v->p, "%s.%s", name, print_field(v->p, whole, field)),
                           field->type, offset - field->offset, type);
    return offset == 0 && vec_held_type(whole) == type ? name : NULL;
}

static const value *load_outer(vectoriser *v, const value *pointer, const ir_type *type)
{
    const ir_var *var = pointer->object->var;
    const char *path = pointer->is_constant
                           ? path_to(v, print_var(v->p, var), var->type, pointer->integer, type)
                           : NULL;
    if (!path) return vec_load_memory(v, outer_address(v, pointer), type);
    if (var->storage == VAR_TABLE) {
        const unsigned char *data = var->data + pointer->integer;
        if (type->kind != TYPE_FLOAT) return vec_integer(v, type, ir_read_integer(type, data));
        return vec_number(v, type, ir_read_real(type, data));
    }
    const value *known = vec_group_constant(v, var, pointer->integer, type);
    if (known) return known;
    if (type == &ir_u64) path = print_format(v->p, "(uint64_t)%s", path);
    if (var->is_shared)
        return vec_define_impure(v, READS_MEMORY, type, false, (cost){1, 0}, "%", path);
    value *named = vec_named(v, type, false, path);
    FOR_EACH(array, v->kernel->arrays)
        if (is_borrowed(v, pointer->object) && array->offset == var->offset + pointer->integer)
            named->array = array;
    return named;
}

/* ---- Any type, at any pointer ---- */

/* May give NULL or vec_conflict, which a copy of a whole record passes on. */
static const value *load_leaf(vectoriser *v, const value *pointer, const ir_type *type)
{
    if (!pointer->object) return vec_load_memory(v, pointer, type);
    if (pointer->object->kind == OBJECT_OUTER) return load_outer(v, pointer, type);
    if (pointer->object->kind == OBJECT_LANES)
        return vec_reinterpret(v, load_lanes(v, pointer), type);
    const cell *held = cell_at(v, pointer);
    const value *x = held ? vec_peek_cell(v, held) : NULL;
    return x == &vec_conflict && held->type == type ? x : vec_reinterpret(v, x, type);
}

static void store_leaf(vectoriser *v, const value *pointer, const value *stored)
{
    const object *target = pointer->object;
    if (target && target->kind == OBJECT_CELLS) {
        cell *held = cell_at(v, pointer);
        if (held)
            vec_set_cell(v, held,
                         stored == &vec_conflict ? stored : vec_reinterpret(v, stored, held->type));
        return;
    }
    if (!stored) return;
    if (stored == &vec_conflict) vec_decline(v, MIXED_POINTERS);
    if (target && target->kind == OBJECT_LANES) {
        store_lanes(v, pointer, stored);
        return;
    }
    if (target && is_borrowed(v, target)) vec_run_again(v, target->var, NEEDS_COPY);
    stored = vec_as_address(v, stored);
    if (!stored || (target && !target->var->is_shared)) vec_decline(v, MIXED_POINTERS);
    vec_store_memory(v, vec_as_address(v, pointer), stored);
}

static const value *at_leaf(vectoriser *v, const value *pointer, const leaf *part)
{
    return vec_advance(v, pointer, vec_integer(v, &ir_u64, part->offset));
}

const value *vec_load(vectoriser *v, const value *pointer, const ir_type *type)
{
    if (type->kind < TYPE_ARRAY) {
        const value *x = load_leaf(v, pointer, vec_held_type(type));
        if (x == &vec_conflict) vec_decline(v, MIXED_POINTERS);
        return x ? x : vec_number(v, type, 0);
    }
    const leaf_list leaves = vec_leaves_of(v, type);
    value *whole = vec_named(v, type, false, NULL);
    whole->parts = ARENA_ARRAY(v->memory, const value *, leaves.count + 1);
    FOR_EACH(part, leaves)
        whole->parts[part - leaves.items] = load_leaf(v, at_leaf(v, pointer, part), part->type);
    return whole;
}

void vec_store(vectoriser *v, const value *pointer, const value *stored)
{
    if (!stored->parts) {
        store_leaf(v, pointer, stored);
        return;
    }
    const leaf_list leaves = vec_leaves_of(v, stored->type);
    FOR_EACH(part, leaves)
        store_leaf(v, at_leaf(v, pointer, part), stored->parts[part - leaves.items]);
}

void vec_clear(vectoriser *v, const value *pointer, const ir_type *type)
{
    const leaf_list leaves = vec_leaves_of(v, type);
    FOR_EACH(part, leaves) store_leaf(v, at_leaf(v, pointer, part), vec_number(v, part->type, 0));
}
