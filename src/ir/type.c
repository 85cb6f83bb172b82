/* The scalar types, Weft's two records, and questions about types. */
#include <stddef.h>
#include <string.h>

#include <weft/types.h>

#include "ir/build.h"

const ir_type ir_void = {.kind = TYPE_VOID, .bytes = 1, .alignment = 1};
const ir_type ir_bool = {.kind = TYPE_BOOL, .bytes = 1, .alignment = 1};
const ir_type ir_i8 = {.kind = TYPE_INT, .bytes = 1, .alignment = 1, .is_signed = true};
const ir_type ir_u8 = {.kind = TYPE_INT, .bytes = 1, .alignment = 1};
const ir_type ir_i16 = {.kind = TYPE_INT, .bytes = 2, .alignment = 2, .is_signed = true};
const ir_type ir_u16 = {.kind = TYPE_INT, .bytes = 2, .alignment = 2};
const ir_type ir_i32 = {.kind = TYPE_INT, .bytes = 4, .alignment = 4, .is_signed = true};
const ir_type ir_u32 = {.kind = TYPE_INT, .bytes = 4, .alignment = 4};
const ir_type ir_i64 = {.kind = TYPE_INT, .bytes = 8, .alignment = 8, .is_signed = true};
const ir_type ir_u64 = {.kind = TYPE_INT, .bytes = 8, .alignment = 8};
const ir_type ir_f32 = {.kind = TYPE_FLOAT, .bytes = 4, .alignment = 4};
const ir_type ir_f64 = {.kind = TYPE_FLOAT, .bytes = 8, .alignment = 8};

static ir_field loc_fields[] = {
    {"value", &ir_f64, offsetof(weft_loc, value)},
    {"index", &ir_i64, offsetof(weft_loc, index)},
};
const ir_type ir_loc = {.kind = TYPE_RECORD,
                        .bytes = sizeof(weft_loc),
                        .alignment = 8,
                        .name = "weft_loc",
                        .fields = {loc_fields, 2, 2}};

static const ir_type digits = {.kind = TYPE_ARRAY,
                               .bytes = sizeof(int64_t[WEFT_EXACT_DIGITS]),
                               .alignment = 8,
                               .element = &ir_i64,
                               .count = WEFT_EXACT_DIGITS};
static ir_field exact_fields[] = {
    {"digits", &digits, offsetof(weft_exact, digits)},
    {"nans", &ir_i64, offsetof(weft_exact, nans)},
    {"positive_infinities", &ir_i64, offsetof(weft_exact, positive_infinities)},
    {"negative_infinities", &ir_i64, offsetof(weft_exact, negative_infinities)},
};
const ir_type ir_exact = {.kind = TYPE_RECORD,
                          .bytes = sizeof(weft_exact),
                          .alignment = 8,
                          .name = "weft_exact",
                          .fields = {exact_fields, 4, 4}};

const ir_type *ir_integer_type(int64_t bytes, bool is_signed)
{
    switch (bytes) {
    case 1: return is_signed ? &ir_i8 : &ir_u8;
    case 2: return is_signed ? &ir_i16 : &ir_u16;
    case 4: return is_signed ? &ir_i32 : &ir_u32;
    default: return is_signed ? &ir_i64 : &ir_u64;
    }
}

const ir_type *ir_pointer_type(ir_unit *unit, const ir_type *element)
{
    const ir_type type = {.kind = TYPE_POINTER,
                          .bytes = 8,
                          .alignment = 8,
                          .element = element->kind == TYPE_ARRAY ? element->element : element};
    return arena_copy(unit->memory, &type, sizeof type);
}

const ir_type *ir_array_type(ir_unit *unit, const ir_type *element, int64_t count)
{
    if (element->kind == TYPE_ARRAY)
        return ir_array_type(unit, element->element, count * element->count);
    const ir_type type = {.kind = TYPE_ARRAY,
                          .bytes = count * element->bytes,
                          .alignment = element->alignment,
                          .element = element,
                          .count = count};
    return arena_copy(unit->memory, &type, sizeof type);
}

const ir_type *ir_vector_type(ir_unit *unit, const ir_type *element, int64_t count)
{
    const ir_type type = {.kind = TYPE_VECTOR, .alignment = 1, .element = element, .count = count};
    return arena_copy(unit->memory, &type, sizeof type);
}

const ir_type *ir_lane_type(const ir_type *type)
{
    return type->kind == TYPE_VECTOR ? type->element : type;
}

bool ir_type_equal(const ir_type *a, const ir_type *b)
{
    if (a == b) return true;
    if (a->is_external && b->is_external) return strcmp(a->name, b->name) == 0;
    return a->kind == b->kind && a->element && a->count == b->count && a->space == b->space &&
           ir_type_equal(a->element, b->element);
}

bool ir_is_arithmetic(const ir_type *type)
{
    return type->kind == TYPE_BOOL || type->kind == TYPE_INT || type->kind == TYPE_FLOAT;
}

bool ir_holds_pointers(const ir_type *type)
{
    if (type->kind == TYPE_ARRAY) return ir_holds_pointers(type->element);
    FOR_EACH(field, type->fields)
        if (ir_holds_pointers(field->type)) return true;
    return type->kind == TYPE_POINTER;
}

int64_t ir_round_up(int64_t bytes, int64_t alignment)
{
    return (bytes + alignment - 1) / alignment * alignment;
}

const char *ir_type_suffix(const ir_type *type)
{
    if (type->kind == TYPE_FLOAT) return type->bytes == 4 ? "f32" : "f64";
    switch (type->bytes) {
    case 1: return type->is_signed ? "i8" : "u8";
    case 2: return type->is_signed ? "i16" : "u16";
    case 4: return type->is_signed ? "i32" : "u32";
    default: return type->is_signed ? "i64" : "u64";
    }
}

int64_t ir_wrap(const ir_type *type, int64_t value)
{
    if (type->kind == TYPE_BOOL) return value != 0;
    const int spare = 64 - 8 * (int)type->bytes;
    const uint64_t raised = (uint64_t)value << spare;
    return type->is_signed ? (int64_t)raised >> spare : (int64_t)(raised >> spare);
}

int64_t ir_read_integer(const ir_type *type, const unsigned char *data)
{
    int64_t value = 0; /* every target is little-endian */
    memcpy(&value, data, (size_t)type->bytes);
    return ir_wrap(type, value);
}

double ir_read_real(const ir_type *type, const unsigned char *data)
{
    union {
        float single;
        double value;
    } number = {0};
    memcpy(&number, data, (size_t)type->bytes);
    return type->bytes == 4 ? number.single : number.value;
}
