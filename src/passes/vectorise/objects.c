/* Variables, and loads and stores through any pointer. An item's own variables have no addresses: a
 * pointer to one is the variable and an offset, so `helper(&x)` costs nothing. Where that will not
 * do, a variable is moved to memory, and a pointer to it is then like any other. */
#include <stb_ds.h>

#include "passes/vectorise/state.h"

enum { MOST_LEAVES = 256, MOST_LANES = 8, MOST_LANE_BYTES = 16 << 10 };
enum { MOST_BYTES_IN_VECTORS = 192 << 10 }; /* of all an item's variables, if one is large */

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
static const ir_type *filling_member(const ir_type *type)
{
    FOR_EACH(field, type->fields) {
        const ir_type *scalar = only_leaf(field->type);
        if (field->type->bytes == type->bytes && scalar && scalar != &ir_bool) return field->type;
    }
    return NULL;
}

/* False if there would be too many, or a union has no member that fills it. */
static bool add_leaves(vectoriser *v, leaf_list *leaves, const ir_type *type, int64_t offset)
{
    vec_spend(v);
    if (type->is_union)
        return filling_member(type) && add_leaves(v, leaves, filling_member(type), offset);
    if (type->kind < TYPE_ARRAY) LIST_PUSH(v->memory, *leaves, (leaf){offset, vec_held_type(type)});
    for (int64_t k = 0; k < type->count; k++)
        if (!add_leaves(v, leaves, type->element, offset + k * type->element->bytes)) return false;
    FOR_EACH(field, type->fields)
        if (!add_leaves(v, leaves, field->type, offset + field->offset)) return false;
    return leaves->count <= MOST_LEAVES;
}

leaf_list vec_leaves_of(vectoriser *v, const ir_type *type)
{
    leaf_list leaves = {0};
    if (!add_leaves(v, &leaves, type, 0))
        vec_decline(v, "it copies a large struct, or a union of unlike members");
    return leaves;
}

/* ---- Objects and pointers ---- */

static object *new_object(vectoriser *v, ir_var *var, object_kind kind)
{
    object *made = ARENA_NEW(v->memory, object);
    *made = (object){.kind = kind, .var = var};
    hmput(v->objects, var->id, made);
    return made;
}

/* No helper is recursive, so one block of memory serves each time that a variable is declared. */
const value *vec_declare_in_memory(vectoriser *v, ir_var *var, const char *reason)
{
    const object *known = hmget(v->objects, var->id);
    if (known && known->kind == OBJECT_MEMORY) return vec_address_of(v, var);
    if (var->type->bytes > MOST_LANE_BYTES - v->lane_bytes)
        vec_decline(v, "its variables are too large to have one for each lane");
    v->lane_bytes += var->type->bytes;
    ir_var *copies =
        ir_new_var(v->unit, var->name,
                   ir_array_type(v->unit, var->type, (int64_t)MOST_LANES * v->family), var->place);
    ir_stmt *declaration = write_stmt((stmt_writer){v->unit, v->invariants, var->place},
                                      ir_declare(v->unit, copies, NULL));
    if (reason) ir_set_text(v->unit, &declaration->attributes, "by_lane", reason);
    if (hmgeti(v->needs, var->id) >= 0) declaration->place = hmgets(v->needs, var->id).place;
    new_object(v, var, OBJECT_MEMORY)->lanes =
        vec_define(v, &ir_u64, (cost){0},
                   ir_convert(v->unit, ir_address(v->unit, ir_use(v->unit, copies)), &ir_u64));
    return vec_address_of(v, var);
}

void vec_declare(vectoriser *v, ir_var *var)
{
    const int needs = hmget(v->needs, var->id);
    const ir_type *scalar = only_leaf(var->type);
    const int64_t count = scalar ? var->type->bytes / scalar->bytes : 0;
    leaf_list leaves = {0};
    if (needs & NEEDS_MEMORY) {
        vec_declare_in_memory(v, var, hmgets(v->needs, var->id).reason);
    } else if (!(needs & NEEDS_LANES) && count <= MOST_LEAVES &&
               add_leaves(v, &leaves, var->type, 0)) {
        object *made = new_object(v, var, OBJECT_CELLS);
        made->leaves = leaves;
        made->cells = ARENA_ARRAY(v->memory, cell, leaves.count);
        for (int k = 0; k < leaves.count; k++)
            made->cells[k] = (cell){.type = leaves.items[k].type, .birth = v->clock};
    } else if (count && scalar != &ir_bool &&
               (var->type->bytes <= MOST_LANE_BYTES ||
                v->kernel->locals.total_bytes <= MOST_BYTES_IN_VECTORS)) {
        new_object(v, var, OBJECT_LANES)->lanes = vec_array(v, scalar, count);
    } else {
        vec_declare_in_memory(v, var,
                              "it is large, an odd union, or an array of bools or mixed structs");
    }
}

void vec_borrow(vectoriser *v, ir_var *parameter, const ir_expr *lvalue)
{
    new_object(v, parameter, OBJECT_OUTER)->outer = lvalue;
    if (!(hmget(v->needs, parameter->id) & NEEDS_COPY)) return;
    const value *original = vec_address_of(v, parameter);
    vec_declare(v, parameter);
    vec_copy(v, vec_address_of(v, parameter), original,
             vec_integer(v, &ir_u64, parameter->type->bytes), parameter->type);
}

const value *vec_into_object(vectoriser *v, const value *offset, object *target)
{
    if (offset->object == target) return offset;
    value *pointer = arena_copy(v->memory, offset, sizeof *offset);
    pointer->object = target;
    return pointer;
}

const value *vec_advance(vectoriser *v, const value *pointer, const value *bytes, int64_t grain)
{
    const object *target = pointer->object;
    if (target && target->kind == OBJECT_LANES && grain % target->lanes->type->bytes)
        vec_as_address(v, pointer, ODD_BYTES);
    const value *sum = vec_binary(v, OP_ADD, vec_into_object(v, pointer, NULL), bytes);
    value *advanced = arena_copy(v->memory, sum, sizeof *sum);
    advanced->object = pointer->object;
    advanced->array = pointer->array;
    return advanced;
}

/* A flat kernel's parameters are each item's own, though one copy serves until an item writes. */
static bool is_borrowed(const vectoriser *v, const object *target)
{
    return target->kind == OBJECT_OUTER && target->var->storage == VAR_PARAMETER &&
           !v->kernel->has_groups;
}

static const value *outer_address(vectoriser *v, const value *pointer)
{
    ir_expr *address = ir_address(v->unit, ir_copy_expr(v->unit, pointer->object->outer));
    const value *start = vec_define(v, &ir_u64, (cost){0}, ir_convert(v->unit, address, &ir_u64));
    return vec_binary(v, OP_ADD, start, vec_into_object(v, pointer, NULL));
}

bool vec_has_address(const vectoriser *v, const value *pointer)
{
    const object *target = pointer->object;
    return !target || (target->kind == OBJECT_OUTER && !is_borrowed(v, target));
}

const value *vec_as_address(vectoriser *v, const value *pointer, const char *reason)
{
    if (!vec_has_address(v, pointer))
        vec_run_again(v, pointer->object->var, NEEDS_MEMORY | NEEDS_COPY, reason);
    return pointer->object ? outer_address(v, pointer) : pointer;
}

const value *vec_as_source(vectoriser *v, const value *pointer, const char *reason)
{
    if (pointer->object && pointer->object->kind == OBJECT_OUTER) return outer_address(v, pointer);
    return vec_as_address(v, pointer, reason);
}

const value *vec_address_of(vectoriser *v, ir_var *var)
{
    object *target = hmget(v->objects, var->id);
    if (!target) {
        target = new_object(v, var, OBJECT_OUTER);
        target->outer = ir_use(v->unit, var);
    }
    const value *zero = vec_integer(v, &ir_u64, 0);
    if (target->kind == OBJECT_MEMORY) {
        const value *bytes = vec_integer(v, &ir_u64, var->type->bytes);
        return vec_binary(v, OP_ADD, target->lanes,
                          vec_binary(v, OP_MULTIPLY, vec_count_from(v, &ir_u64, zero), bytes));
    }
    const value *pointer = vec_into_object(v, zero, target);
    return var->is_group && var->type->kind == TYPE_ARRAY ? outer_address(v, pointer) : pointer;
}

/* ---- Scalars in each kind of object ---- */

/* Moves the variable to memory unless what it holds can be taken for the type. */
static void match_width(vectoriser *v, const value *pointer, const ir_type *held,
                        const ir_type *type)
{
    if (held->bytes != type->bytes || (held == &ir_bool) != (type == &ir_bool))
        vec_as_address(v, pointer, ODD_BYTES);
}

/* NULL for an offset outside the variable, which only code that never runs can have. */
static cell *cell_at(vectoriser *v, const value *pointer)
{
    const object *target = pointer->object;
    if (!pointer->is_constant) vec_run_again(v, target->var, NEEDS_LANES, NULL);
    if (pointer->integer < 0 || pointer->integer >= target->var->type->bytes) return NULL;
    for (int k = 0; k < target->leaves.count; k++)
        if (target->leaves.items[k].offset == pointer->integer) return &target->cells[k];
    vec_run_again(v, target->var, NEEDS_MEMORY | NEEDS_COPY, ODD_BYTES);
}

static const value *lanes_index(vectoriser *v, const value *pointer)
{
    const value *bytes = vec_integer(v, &ir_u64, pointer->object->lanes->type->bytes);
    return vec_binary(v, OP_DIVIDE, vec_into_object(v, pointer, NULL), bytes);
}

static const char varying_subscript[] = "each lane has its own subscript into a local array";

static memory_place place_in_lanes(vectoriser *v, const value *pointer)
{
    return (memory_place){pointer->is_varying ? NULL : vec_into_object(v, pointer, NULL),
                          .type = pointer->object->lanes->type, .lanes = pointer->object};
}

static const value *load_lanes(vectoriser *v, const value *pointer)
{
    const memory_place place = place_in_lanes(v, pointer);
    const value *known = vec_recall(v, &place);
    if (known) return known;
    const value *lanes = pointer->object->lanes, *index = lanes_index(v, pointer);
    ir_expr *vector = element_at(v->unit, vec_read(v, lanes), vec_lane(v, index));
    const value *loaded =
        index->is_varying ? vec_by_lane(v, (cost){1, 6}, varying_subscript,
                                        ir_convert(v->unit, vec_lane_of(v, vector), lanes->type))
                          : vec_define_impure(v, index->is_constant ? 0 : MAY_FAULT, lanes->type,
                                              (cost){1, 0}, vector);
    return vec_note_load(v, &place, loaded);
}

static void store_lanes(vectoriser *v, const value *pointer, const value *stored)
{
    ir_unit *unit = v->unit;
    const value *lanes = pointer->object->lanes, *index = lanes_index(v, pointer);
    const memory_place place = place_in_lanes(v, pointer);
    stored = vec_reinterpret(v, stored, lanes->type);
    ir_expr *vector = element_at(unit, vec_read(v, lanes), vec_lane(v, index));
    if (index->is_varying) {
        ir_expr *lane = vec_lane_of(v, vector);
        ir_stmt *set = ir_assign(unit, lane, ir_convert(unit, vec_lane(v, stored), lane->type));
        vec_update(v, (cost){1, 6}, vec_each_lane(v, v->mask, varying_subscript, set));
        vec_note_store(v, &place, stored);
        return;
    }
    if (v->mask != v->item_mask) stored = vec_choose(v, v->mask, stored, load_lanes(v, pointer));
    ir_stmt *set = vec_update(v, (cost){1, 0}, ir_assign(unit, vector, vec_spread(v, stored)));
    if (!index->is_constant) vec_mark(v, set, "unsafe");
    vec_note_store(v, &place, stored);
}

/* mesh.sizes[1], or NULL if no scalar of that type starts at the offset. */
static ir_expr *part_at(ir_unit *unit, ir_expr *whole, int64_t offset, const ir_type *type)
{
    if (offset < 0 || offset >= whole->type->bytes) return NULL;
    if (whole->type->kind == TYPE_ARRAY) {
        const int64_t bytes = whole->type->element->bytes;
        return part_at(unit, element_number(unit, whole, offset / bytes), offset % bytes, type);
    }
    FOR_EACH(field, whole->type->fields)
        if (offset >= field->offset && offset < field->offset + field->type->bytes)
            return part_at(unit, ir_member(unit, whole, field), offset - field->offset, type);
    return offset == 0 && vec_held_type(whole->type) == type ? whole : NULL;
}

static const value *load_expected(vectoriser *v, const object *target)
{
    const ir_var *var = target->var;
    bool is_listed = false;
    FOR_EACH(known, v->expectations) is_listed |= known->parameter == var;
    if (!is_listed) LIST_PUSH(v->memory, v->expectations, (expectation){var, target->outer});
    return vec_integer(v, var->type, ir_attribute_integer(var->attributes, "expected"));
}

static const value *load_outer(vectoriser *v, const value *pointer, const ir_type *type)
{
    ir_var *var = pointer->object->var;
    ir_expr *whole = ir_copy_expr(v->unit, pointer->object->outer);
    ir_expr *path = pointer->is_constant ? part_at(v->unit, whole, pointer->integer, type) : NULL;
    if (!path) return vec_load_memory(v, outer_address(v, pointer), type);
    if (var->storage == VAR_TABLE) {
        const unsigned char *data = var->data + pointer->integer;
        if (type->kind != TYPE_FLOAT) return vec_integer(v, type, ir_read_integer(type, data));
        return vec_number(v, type, ir_read_real(type, data));
    }
    if (ir_attribute_of(var->attributes, "expected")) return load_expected(v, pointer->object);
    const value *known = vec_group_constant(v, var, pointer->integer, type);
    if (known) return known;
    path = ir_convert(v->unit, path, type);
    if (var->is_shared) return vec_define_impure(v, READS_MEMORY, type, (cost){1, 0}, path);
    value *named = vec_named(v, type, path);
    const bool is_unchanged =
        is_borrowed(v, pointer->object) || ir_attribute_of(var->attributes, "hidden");
    FOR_EACH(array, v->kernel->arrays)
        if (is_unchanged && array->offset == var->offset + pointer->integer) named->array = array;
    return named;
}

/* ---- Any type, at any pointer ---- */

/* May give NULL or vec_conflict, which a copy of a whole record passes on. */
static const value *load_leaf(vectoriser *v, const value *pointer, const ir_type *type)
{
    if (!pointer->object) return vec_load_memory(v, pointer, type);
    if (pointer->object->kind == OBJECT_OUTER) return load_outer(v, pointer, type);
    if (pointer->object->kind == OBJECT_LANES) {
        match_width(v, pointer, pointer->object->lanes->type, type);
        return vec_reinterpret(v, load_lanes(v, pointer), type);
    }
    const cell *held = cell_at(v, pointer);
    if (!held) return NULL;
    match_width(v, pointer, held->type, type);
    const value *x = vec_peek_cell(v, held);
    return x == &vec_conflict && held->type == type ? x : vec_reinterpret(v, x, type);
}

static void store_cell(vectoriser *v, const value *pointer, const value *stored)
{
    cell *held = cell_at(v, pointer);
    if (!held) return;
    if (stored && stored != &vec_conflict) {
        match_width(v, pointer, held->type, stored->type);
        stored = vec_reinterpret(v, stored, held->type);
    }
    vec_set_cell(v, held, stored);
}

static void store_leaf(vectoriser *v, const value *pointer, const value *stored)
{
    const object *target = pointer->object;
    if (target && target->kind == OBJECT_CELLS) {
        store_cell(v, pointer, stored);
        return;
    }
    if (!stored) return;
    if (stored == &vec_conflict) vec_unmix(v);
    if (target && is_borrowed(v, target)) vec_run_again(v, target->var, NEEDS_COPY, NULL);
    stored = vec_as_address(v, stored, "its address is stored in an array");
    if (target && target->kind == OBJECT_LANES) {
        match_width(v, pointer, target->lanes->type, stored->type);
        store_lanes(v, pointer, stored);
    } else {
        vec_store_memory(v, vec_as_address(v, pointer, NULL), stored);
    }
}

static const value *at_leaf(vectoriser *v, const value *pointer, const leaf *part)
{
    return vec_advance(v, pointer, vec_integer(v, &ir_u64, part->offset), part->offset);
}

const value *vec_load(vectoriser *v, const value *pointer, const ir_type *type)
{
    if (type->kind < TYPE_ARRAY) {
        const value *x = load_leaf(v, pointer, vec_held_type(type));
        if (x == &vec_conflict) vec_unmix(v);
        return x ? x : vec_number(v, type, 0);
    }
    const leaf_list leaves = vec_leaves_of(v, type);
    value *whole = vec_named(v, type, NULL);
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

/* ---- memcpy and memset ---- */

/* The bytes as an array of the element, if moving its leaves does for them; or NULL. Gaps and the
 * spare bits of a bool are lost, which only a whole variable in cells cannot show. */
static const ir_type *covered_type(vectoriser *v, const value *to, const value *bytes,
                                   const ir_type *element)
{
    if (element == &ir_void) element = &ir_u8;
    if (!bytes->is_constant || bytes->integer <= 0 || !element->bytes ||
        bytes->integer % element->bytes)
        return NULL;
    const ir_type *type = ir_array_type(v->unit, element, bytes->integer / element->bytes);
    leaf_list leaves = {0};
    if (!add_leaves(v, &leaves, type, 0)) return NULL;
    int64_t filled = 0;
    FOR_EACH(part, leaves) filled += part->type == &ir_bool ? 0 : part->type->bytes;
    if (filled == type->bytes) return type;
    const object *target = to->object;
    if (!target || target->kind != OBJECT_CELLS || !to->is_constant || to->integer) return NULL;
    const ir_type *own = ir_array_type(v->unit, target->var->type, 1);
    return ir_type_equal(own, type) ? type : NULL;
}

static void move_bytes(vectoriser *v, ir_stmt_kind kind, const value *to, const value *what,
                       const value *bytes)
{
    ir_unit *unit = v->unit;
    const ir_type *pointer = ir_pointer_type(unit, &ir_u8);
    to = vec_as_address(v, to, ODD_BYTES);
    ir_stmt *one = ir_new_stmt(unit, kind, v->place);
    LIST_PUSH(v->memory, one->arguments, ir_convert(unit, vec_lane(v, to), pointer));
    LIST_PUSH(v->memory, one->arguments,
              ir_convert(unit, vec_lane(v, what), kind == STMT_COPY ? pointer : what->type));
    LIST_PUSH(v->memory, one->arguments, vec_lane(v, bytes));
    const float price =
        bytes->is_constant && bytes->integer < 256 ? 2 + (float)(bytes->integer >> 4) : 20;
    vec_effect(v, (cost){price, price + 4},
               vec_each_lane(v, v->mask,
                             kind == STMT_COPY ? "it copies bytes that are not whole scalars"
                                               : "it sets bytes that are not whole scalars",
                             one));
    vec_forget_memory(v);
}

static bool is_whole_lanes(const value *pointer, const value *bytes)
{
    enum { FEW_VECTORS = 16 };
    const object *target = pointer->object;
    return target && target->kind == OBJECT_LANES && pointer->is_constant && !pointer->integer &&
           vec_is_integer(bytes, target->var->type->bytes) &&
           target->lanes->expr->type->count > FEW_VECTORS;
}

/* Between a large array of vectors and memory, as when one item hands its scratch to the host. */
static void copy_lanes(vectoriser *v, const object *target, const value *address, bool is_filled)
{
    ir_unit *unit = v->unit;
    const value *lanes = target->lanes;
    const ir_type *type = lanes->type;
    ir_stmt *block = ir_new_stmt(unit, STMT_BLOCK, v->place);
    stmt_writer w = {unit, &block->body, v->place};
    ir_var *k = write_let(w, "k", ir_integer(unit, &ir_u64, 0));
    w = write_for(w, k, ir_integer(unit, &ir_u64, lanes->expr->type->count), NULL);
    ir_expr *bytes = ir_integer(unit, &ir_u64, type->bytes);
    ir_expr *at = ir_binary(unit, OP_ADD, vec_lane(v, address),
                            ir_binary(unit, OP_MULTIPLY, ir_use(unit, k), bytes));
    ir_expr *own = vec_lane_of(v, element_at(unit, vec_read(v, lanes), ir_use(unit, k)));
    if (is_filled)
        write_set(w, own, ir_convert(unit, vec_scalar_at(v, at, type), own->type));
    else
        write_support(w, "weft_put", IR_LIST(at, own, ir_copy_expr(unit, bytes)));
    const bool is_once_a_launch = ir_attribute_of(target->var->attributes, "kept");
    const float price = is_once_a_launch ? 0 : (float)target->var->type->bytes / 16;
    vec_effect(v, (cost){price, 4 * price},
               vec_each_lane(v, v->mask, "it copies a whole local array", block));
    vec_forget_memory(v);
}

void vec_copy(vectoriser *v, const value *to, const value *from, const value *bytes,
              const ir_type *element)
{
    enum { MOST_SINGLE_BYTES = 16 };
    const ir_type *type = covered_type(v, to, bytes, element);
    if (is_whole_lanes(to, bytes) && vec_has_address(v, from))
        copy_lanes(v, to->object, vec_as_address(v, from, NULL), true);
    else if (is_whole_lanes(from, bytes) && vec_has_address(v, to))
        copy_lanes(v, from->object, vec_as_address(v, to, NULL), false);
    else if (type && (to->object || element->bytes > 1 || type->bytes <= MOST_SINGLE_BYTES))
        vec_store(v, to, vec_load(v, from, type));
    else
        move_bytes(v, STMT_COPY, to, vec_as_source(v, from, ODD_BYTES), bytes);
}

/* An array of vectors that has too many leaves to name. */
static void clear_lanes(vectoriser *v, const object *target)
{
    ir_unit *unit = v->unit;
    const value *lanes = target->lanes;
    const int64_t count = lanes->expr->type->count;
    ir_stmt *block = ir_new_stmt(unit, STMT_BLOCK, v->place);
    const stmt_writer w = {unit, &block->body, v->place};
    ir_var *k = write_let(w, "k", ir_integer(unit, &ir_i64, 0));
    ir_expr *vector = element_at(unit, vec_read(v, lanes), ir_use(unit, k));
    ir_expr *zero = vec_spread(v, vec_number(v, lanes->type, 0));
    if (v->mask != v->item_mask)
        zero = ir_select(unit, vec_spread(v, v->mask), zero, ir_copy_expr(unit, vector));
    write_set(write_for(w, k, ir_integer(unit, &ir_i64, count), NULL), vector, zero);
    vec_update(v, (cost){(float)count, 0}, block);
    vec_note_store(v, &(memory_place){.lanes = target}, NULL);
}

void vec_fill(vectoriser *v, const value *to, const value *byte, const value *bytes,
              const ir_type *element)
{
    const bool clears = vec_is_integer(byte, 0);
    const ir_type *type = clears ? covered_type(v, to, bytes, element) : NULL;
    const object *target = to->object;
    if (type) {
        const leaf_list leaves = vec_leaves_of(v, type);
        FOR_EACH(part, leaves) store_leaf(v, at_leaf(v, to, part), vec_number(v, part->type, 0));
    } else if (clears && target && target->kind == OBJECT_LANES &&
               vec_is_integer(bytes, target->var->type->bytes)) {
        clear_lanes(v, target);
    } else {
        move_bytes(v, STMT_FILL, to, byte, bytes);
    }
}
