/* GENERIC's types as the IR's. A logical is an integer of its size, and a complex number is the
 * record that C's is. gfortran makes several types for one descriptor or derived type, and converts
 * between them freely, so records are told apart by what they hold. */
#include "lower.h"

namespace weft
{

static string record_name(tree type)
{
    if (is_descriptor(type)) return "descriptor";
    tree name = TYPE_IDENTIFIER(TYPE_MAIN_VARIANT(type));
    return name ? IDENTIFIER_POINTER(name) : "record";
}

/* A descriptor's `data` is a void pointer, and analyses do better with the elements' type. */
static tree type_of_field(tree record, tree field)
{
    tree element = is_descriptor(record) && field == TYPE_FIELDS(record)
                       ? element_of_descriptor(record)
                       : NULL_TREE;
    return element ? build_pointer_type(element) : TREE_TYPE(field);
}

static string signature(tree type, bool is_pointed_to)
{
    if (POINTER_TYPE_P(type)) return "*" + signature(innermost_element(TREE_TYPE(type)), true);
    const string size = std::to_string(int_size_in_bytes(type));
    if (is(type, ARRAY_TYPE)) return "[" + size + "]" + signature(TREE_TYPE(type), is_pointed_to);
    if (!RECORD_OR_UNION_TYPE_P(type)) return get_tree_code_name(TREE_CODE(type)) + size;
    string text = record_name(type) + size;
    if (is_pointed_to && !is_descriptor(type)) return text;
    for (tree field = TYPE_FIELDS(type); field; field = DECL_CHAIN(field))
        text += " " + name_of(field) + ":" + signature(type_of_field(type, field), is_pointed_to);
    return "{" + text + "}";
}

static const ir_type *complex_type(unit_state &file, const ir_type *part)
{
    if (!part || part->kind != TYPE_FLOAT) return nullptr;
    const char *name = part == &ir_f32 ? "complex_float" : "complex_double";
    ir_type *&record = file.records[name];
    if (record) return record;
    record = begin_record(file.unit, name, false);
    append_member(file.unit, record, "re", part);
    append_member(file.unit, record, "im", part);
    return record;
}

/* An `equivalence` is a union whose members have offsets, and is lowered as plain bytes. */
static const ir_type *record_type(unit_state &file, tree type)
{
    ir_unit *unit = file.unit;
    const int64_t bytes = int_size_in_bytes(type);
    if (bytes <= 0) return nullptr;
    ir_type *&record = file.records[signature(type, false)];
    if (record) return record;
    record = begin_record(unit, keep(unit, record_name(type)), false);
    record->bytes = bytes;
    record->alignment = 1;
    if (is(type, UNION_TYPE)) {
        while (record->alignment < 8 && bytes % (2 * record->alignment) == 0)
            record->alignment *= 2;
        const ir_type *word = ir_integer_type(record->alignment, false);
        push(unit, record->fields,
             ir_field{"words", ir_array_type(unit, word, bytes / word->bytes), 0});
        return record;
    }
    for (tree field = TYPE_FIELDS(type); field; field = DECL_CHAIN(field)) {
        const int64_t size = int_size_in_bytes(TREE_TYPE(field)), at = int_byte_position(field);
        if (size <= 0) continue;
        /* Analyses follow members more closely than elements. */
        if (is_descriptor(type) && has_type(field, ARRAY_TYPE)) {
            const ir_type *row = known_type(file, TREE_TYPE(TREE_TYPE(field)));
            for (int64_t k = 0; k < size / row->bytes; k++)
                push(unit, record->fields,
                     ir_field{keep(unit, "dim" + std::to_string(k + 1)), row, at + k * row->bytes});
            continue;
        }
        const ir_type *member = known_type(file, type_of_field(type, field));
        if (!member || at % member->alignment || bytes % member->alignment)
            member = ir_array_type(unit, &ir_u8, size);
        record->alignment = std::max(record->alignment, member->alignment);
        push(unit, record->fields, ir_field{keep(unit, name_of(field)), member, at});
    }
    return record;
}

const ir_type *known_type(unit_state &file, tree type)
{
    const int64_t bytes = is(type, VOID_TYPE) ? 0 : int_size_in_bytes(type);
    switch (TREE_CODE(type)) {
    case VOID_TYPE: return &ir_void;
    case BOOLEAN_TYPE:
        return bytes == 1 ? &ir_bool : bytes <= 8 ? ir_integer_type(bytes, true) : nullptr;
    case ENUMERAL_TYPE:
    case INTEGER_TYPE: return bytes <= 8 ? ir_integer_type(bytes, !TYPE_UNSIGNED(type)) : nullptr;
    case REAL_TYPE: return bytes == 4 ? &ir_f32 : bytes == 8 ? &ir_f64 : nullptr;
    case COMPLEX_TYPE: return complex_type(file, known_type(file, TREE_TYPE(type)));
    case POINTER_TYPE:
    case REFERENCE_TYPE: {
        const ir_type *element = known_type(file, innermost_element(TREE_TYPE(type)));
        return ir_pointer_type(file.unit, element ? element : &ir_void);
    }
    case ARRAY_TYPE: {
        const ir_type *element = known_type(file, innermost_element(type));
        if (!element || element == &ir_void) return nullptr;
        return ir_array_type(file.unit, element,
                             bytes < 0 ? 0 : std::max<int64_t>(bytes / element->bytes, 1));
    }
    case RECORD_TYPE:
    case UNION_TYPE: return record_type(file, type);
    default: return nullptr;
    }
}

const ir_type *type_of(lowering &l, tree type)
{
    if (const ir_type *known = known_type(l.file, type)) return known;
    tree element = innermost_element(type);
    tree part = is(element, COMPLEX_TYPE) ? TREE_TYPE(element) : element;
    const string kind = is_scalar_type(part) ? std::to_string(TYPE_PRECISION(part) / 8) : "";
    refuse(l, kind.empty() ? "no device has this type"
                           : string("no device has ") +
                                 (FLOAT_TYPE_P(part) ? "real(" : "integer(") + kind + ")");
    const ir_type *stand_in = is(element, COMPLEX_TYPE) ? complex_type(l.file, &ir_f64)
                              : FLOAT_TYPE_P(element)   ? &ir_f64
                                                        : &ir_i64;
    return element == type ? stand_in : ir_array_type(l.unit, stand_in, 1);
}

} // namespace weft
