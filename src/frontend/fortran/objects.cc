/* Variables, their parts and their addresses. GENERIC adds bytes to pointers, and the IR elements.
 */
#include "lower.h"

#include <varasm.h>

namespace weft
{

/* ---- Static storage ---- */

static ir_var *table_of(lowering &l, const string &name, tree type, tree contents)
{
    const int64_t bytes = int_size_in_bytes(type);
    const ir_type *own = known_type(l.file, type);
    if (!own || bytes <= 0 || bytes > INT_MAX || ir_holds_pointers(own)) return nullptr;
    auto *data = static_cast<unsigned char *>(arena_alloc(l.unit->memory, size_t(bytes)));
    if (native_encode_initializer(contents, data, int(bytes)) != bytes) return nullptr;
    ir_var *table = ir_new_var(l.unit, keep(l.unit, name), own, l.place);
    table->storage = VAR_TABLE;
    table->data = data;
    return table;
}

/* Code that is made at the link needs a symbol for it. */
static void export_hidden(const ir_unit *unit, tree decl)
{
    const string symbol = "weft_static_" + string(unit->tag) + "_" + name_of(decl) + "_" +
                          std::to_string(DECL_UID(decl));
    varpool_node::get_create(decl);
    symtab->change_decl_assembler_name(decl, get_identifier(symbol.c_str()));
    SET_DECL_RTL(decl, nullptr);
    TREE_PUBLIC(decl) = 1;
    DECL_VISIBILITY(decl) = VISIBILITY_HIDDEN;
    DECL_VISIBILITY_SPECIFIED(decl) = 1;
    if (!varpool_node::get(decl)->definition) varpool_node::finalize_decl(decl);
}

ir_expr *static_variable(lowering &l, tree decl)
{
    const ir_type *type = type_of(l, TREE_TYPE(decl));
    ir_var *&var = l.file.statics[decl];
    if (!var && TREE_READONLY(decl) && DECL_INITIAL(decl) && DECL_INITIAL(decl) != error_mark_node)
        var = table_of(l, name_of(decl), TREE_TYPE(decl), DECL_INITIAL(decl));
    if (!var) {
        if (!TREE_PUBLIC(decl) && !DECL_EXTERNAL(decl)) export_hidden(l.unit, decl);
        var = ir_new_var(l.unit, keep(l.unit, name_of(decl)), type, l.place);
        var->storage = VAR_GLOBAL;
        ir_set_text(l.unit, &var->attributes, "symbol", keep(l.unit, symbol_of(decl)));
        if (is_thread_local(decl)) ir_set_integer(l.unit, &var->attributes, "thread_local", 1);
    }
    return ir_use(l.unit, var);
}

/* ---- Sizes ---- */

static ir_expr *index_value(lowering &l, tree t)
{
    while ((CONVERT_EXPR_P(t) || is(t, NON_LVALUE_EXPR)) && has_type(operand(t, 0), INTEGER_TYPE) &&
           TYPE_PRECISION(TREE_TYPE(t)) == 64)
        t = operand(t, 0);
    return converted(l, value_of(l, t), &ir_i64);
}

ir_expr *element_count(lowering &l, tree type)
{
    if (!is(type, ARRAY_TYPE)) return number(l, &ir_i64, 1);
    const int64_t bytes = int_size_in_bytes(type),
                  each = int_size_in_bytes(innermost_element(type));
    if (bytes >= 0 && each > 0) return ir_integer(l.unit, &ir_i64, bytes / each);
    tree range = TYPE_DOMAIN(type);
    if (!range || !TYPE_MAX_VALUE(range))
        return refused(l, &ir_i64, "the size of this array is not known");
    tree count = fold_build2(MINUS_EXPR, TREE_TYPE(TYPE_MAX_VALUE(range)), TYPE_MAX_VALUE(range),
                             fold_convert(TREE_TYPE(TYPE_MAX_VALUE(range)), TYPE_MIN_VALUE(range)));
    ir_expr *rows = with_number(l, OP_ADD, index_value(l, count), 1);
    if (!is(TREE_TYPE(type), ARRAY_TYPE)) return rows;
    return binary(l, OP_MULTIPLY, rows, element_count(l, TREE_TYPE(type)));
}

ir_expr *declare_like(lowering &l, const string &name, tree type)
{
    const ir_type *own = type_of(l, type);
    ir_expr *length = own->kind == TYPE_ARRAY && !own->count ? element_count(l, type) : nullptr;
    ir_expr *local = new_local(l, name, own);
    local->var->length = length;
    return local;
}

void copy_bytes(lowering &l, ir_expr *to, ir_expr *from, ir_expr *bytes)
{
    bytes = converted(l, bytes, &ir_u64);
    ir_stmt *stmt = put(l, from->type->kind == TYPE_POINTER ? STMT_COPY : STMT_FILL);
    for (ir_expr *each : {to, from, bytes}) push(l.unit, stmt->arguments, each);
}

/* ---- Pointers ---- */

/* sum * factor, with products that the host can work out. That keeps subscripts linear. */
static ir_expr *scaled(lowering &l, tree sum, tree factor)
{
    tree type = TREE_TYPE(factor);
    const auto times = [&](tree t) {
        return build2(MULT_EXPR, type, fold_convert(type, t), factor);
    };
    if (ir_expr *whole = captured_value(l, times(sum))) return whole;
    if (is(sum, PLUS_EXPR)) {
        ir_expr *left = scaled(l, operand(sum, 0), factor);
        return binary(l, OP_ADD, left, scaled(l, operand(sum, 1), factor));
    }
    for (int k = 0; k < 2 && is(sum, MULT_EXPR); k++)
        if (ir_expr *stride = captured_value(l, times(operand(sum, k))))
            return binary(l, OP_MULTIPLY, index_value(l, operand(sum, !k)), stride);
    ir_expr *left = index_value(l, sum), *right = captured_value(l, factor);
    return binary(l, OP_MULTIPLY, left, right ? right : index_value(l, factor));
}

static bool is_span(tree t)
{
    t = stripped(t);
    return is(t, COMPONENT_REF) && name_of(operand(t, 1)) == "span" &&
           is_descriptor(TREE_TYPE(operand(t, 0)));
}

/* The span of a pointer array is a multiple of its elements' alignment. */
ir_expr *in_elements(lowering &l, tree offset, const ir_type *element)
{
    while ((CONVERT_EXPR_P(offset) || is(offset, NON_LVALUE_EXPR)) &&
           TYPE_PRECISION(TREE_TYPE(operand(offset, 0))) == 64)
        offset = operand(offset, 0);
    const int64_t size = element->bytes;
    if (size == 1) return index_value(l, offset);
    if (is(offset, INTEGER_CST)) {
        const int64_t bytes = int_cst_value(offset);
        return bytes % size ? nullptr : ir_integer(l.unit, &ir_i64, bytes / size);
    }
    if (is(offset, PLUS_EXPR) || is(offset, MINUS_EXPR)) {
        ir_expr *a = in_elements(l, operand(offset, 0), element);
        ir_expr *b = a ? in_elements(l, operand(offset, 1), element) : nullptr;
        return b ? binary(l, is(offset, PLUS_EXPR) ? OP_ADD : OP_SUBTRACT, a, b) : nullptr;
    }
    const auto elements_in = [&](tree span) {
        return build2(TRUNC_DIV_EXPR, TREE_TYPE(span), span, build_int_cst(TREE_TYPE(span), size));
    };
    if (size == element->alignment && is_span(offset)) return index_value(l, elements_in(offset));
    for (int k = 1; k >= 0 && is(offset, MULT_EXPR); k--) {
        tree factor = operand(offset, k), other = operand(offset, !k);
        if (size == element->alignment && is_span(factor))
            return scaled(l, other, elements_in(stripped(factor)));
        ir_expr *count = in_elements(l, factor, element);
        if (count && is_integer_constant(count, 1)) return index_value(l, other);
        if (count) return binary(l, OP_MULTIPLY, index_value(l, other), count);
    }
    return nullptr;
}

static ir_expr *advanced(lowering &l, ir_expr *pointer, tree bytes)
{
    if (integer_zerop(bytes)) return pointer;
    const ir_type *type = pointer->type;
    ir_expr *count = type->element == &ir_void ? nullptr : in_elements(l, bytes, type->element);
    if (count) return ir_offset(l.unit, pointer, count);
    pointer = converted(l, pointer, ir_pointer_type(l.unit, &ir_u8));
    return converted(l, ir_offset(l.unit, pointer, index_value(l, bytes)), type);
}

ir_expr *pointer_value(lowering &l, tree t, const ir_type *type)
{
    while ((CONVERT_EXPR_P(t) || is(t, NON_LVALUE_EXPR)) &&
           POINTER_TYPE_P(TREE_TYPE(operand(t, 0))))
        t = operand(t, 0);
    const bool is_typed = type && type->element != &ir_void;
    ir_expr *pointer;
    if (is(t, POINTER_PLUS_EXPR))
        pointer =
            advanced(l, pointer_value(l, operand(t, 0), is_typed ? type : nullptr), operand(t, 1));
    else if (is(t, ADDR_EXPR))
        pointer = address_of(l, operand(t, 0));
    else if (is(t, COMPONENT_REF) && !(pointer = captured_value(l, t)))
        pointer = object_of(l, t);
    else if (!is(t, COMPONENT_REF))
        pointer = value_of(l, t);
    return type ? converted(l, pointer, type) : pointer;
}

/* ---- Objects ---- */

static ir_expr *element_address(lowering &l, tree t)
{
    ir_expr *base = address_of(l, operand(t, 0));
    tree index = operand(t, 1), low = array_ref_low_bound(t);
    if (!integer_zerop(low))
        index = fold_build2(MINUS_EXPR, long_integer_type_node,
                            fold_convert(long_integer_type_node, index),
                            fold_convert(long_integer_type_node, low));
    ir_expr *count = index_value(l, index);
    if (has_type(t, ARRAY_TYPE))
        count = binary(l, OP_MULTIPLY, count, element_count(l, TREE_TYPE(t)));
    return ir_offset(l.unit, base, count);
}

static ir_expr *constant_address(lowering &l, tree t, const ir_type *type)
{
    if (is(t, STRING_CST) && strlen(TREE_STRING_POINTER(t)) + 1 == size_t(TREE_STRING_LENGTH(t)))
        return converted(l, ir_string(l.unit, keep(l.unit, TREE_STRING_POINTER(t))), type);
    ir_var *table = table_of(l, "constant", TREE_TYPE(t), t);
    return table ? ir_address(l.unit, ir_use(l.unit, table))
                 : refused(l, type, "no device can hold this constant");
}

static bool is_in_union(tree t)
{
    return is(t, COMPONENT_REF) && has_type(operand(t, 0), UNION_TYPE);
}

ir_expr *address_of(lowering &l, tree t)
{
    if (is(t, FUNCTION_DECL) || is(t, LABEL_DECL))
        return refused(l, ir_pointer_type(l.unit, &ir_void),
                       "a device cannot take the address of a procedure");
    const ir_type *type = ir_pointer_type(l.unit, type_of(l, TREE_TYPE(t)));
    if (is(t, CONST_DECL)) t = DECL_INITIAL(t);
    if (is(t, TARGET_EXPR)) { /* a temporary, which its first use sets */
        value_of(l, t);
        t = operand(t, 0);
    }
    if (is(t, ARRAY_REF)) return converted(l, element_address(l, t), type);
    if (is(t, INDIRECT_REF)) return pointer_value(l, operand(t, 0), type);
    if (is(t, MEM_REF)) return advanced(l, pointer_value(l, operand(t, 0), type), operand(t, 1));
    if (is(t, VIEW_CONVERT_EXPR)) return converted(l, address_of(l, operand(t, 0)), type);
    if (is_in_union(t))
        return advanced(l, converted(l, address_of(l, operand(t, 0)), type),
                        byte_position(operand(t, 1)));
    if (is(t, STRING_CST) || (is(t, CONSTRUCTOR) && has_type(t, ARRAY_TYPE)))
        return constant_address(l, t, type);
    if (is_variable(t) || handled_component_p(t))
        return converted(l, ir_address(l.unit, object_of(l, t)), type);
    ir_expr *value = value_of(l, t), *room = new_local(l, "argument", value->type);
    put_assignment(l, copy(l, room), value);
    if (CONSTANT_CLASS_P(t)) ir_set_integer(l.unit, &room->var->attributes, "constant", 1);
    return ir_address(l.unit, room);
}

static ir_expr *variable_object(lowering &l, tree decl)
{
    if (TREE_THIS_VOLATILE(decl)) refuse(l, "'" + name_of(decl) + "' is volatile");
    if (l.unsized.erase(decl)) {
        ir_expr *array = declare_like(l, name_of(decl), TREE_TYPE(decl));
        l.bindings[decl] = array;
    }
    if (!l.bindings.count(decl) && l.loop) capture_variable(l, decl);
    if (l.bindings.count(decl)) return copy(l, l.bindings[decl]);
    if (alias_target(decl)) return object_of(l, alias_target(decl));
    if (is_static(decl)) return copy(l, static_variable(l, decl));
    return refused(l, type_of(l, TREE_TYPE(decl)), "a device cannot reach '" + name_of(decl) + "'");
}

static ir_expr *member_object(lowering &l, tree t, int64_t dimension)
{
    ir_expr *record = object_of(l, operand(t, 0));
    const ir_type *type = type_of(l, is_dimensions(t) ? TREE_TYPE(TREE_TYPE(t)) : TREE_TYPE(t));
    const int64_t offset = is(t, COMPONENT_REF)
                               ? int_byte_position(operand(t, 1)) + dimension * type->bytes
                           : is(t, IMAGPART_EXPR) ? type->bytes
                                                  : 0;
    FOR_EACH(field, record->type->fields)
        if (field->offset == offset && field->type->kind == type->kind &&
            (type->kind != TYPE_ARRAY || ir_type_equal(field->type->element, type->element)))
            return ir_member(l.unit, record, field);
    return refused(l, type, "this component is packed, or has no size");
}

ir_expr *object_of(lowering &l, tree t)
{
    if (is_variable(t)) return variable_object(l, t);
    if ((is(t, COMPONENT_REF) && !is_in_union(t)) || is(t, REALPART_EXPR) || is(t, IMAGPART_EXPR))
        return member_object(l, t, 0);
    if (is(t, ARRAY_REF) && is_dimensions(operand(t, 0)) && tree_fits_shwi_p(operand(t, 1)))
        return member_object(l, operand(t, 0), tree_to_shwi(operand(t, 1)));
    if (is(t, BIT_FIELD_REF) || is(t, ARRAY_RANGE_REF))
        return refused(l, type_of(l, TREE_TYPE(t)), "this takes a value apart by its bits");
    if (TREE_THIS_VOLATILE(t)) refuse(l, "this uses a volatile variable");
    return pointee(l, address_of(l, t));
}

} // namespace weft
