/* Lvalues and pointers: loads, stores, subscripts, members and conversions. An array is held as the
 * address of its first scalar, so a row of a matrix is an offset with a stride. Part of a packed
 * record may lie at an address that a GPU cannot load from, so it moves as bytes. */
#include "frontend/c/lower.h"

value value_of(lowering *l, ir_expr *expr)
{
    return (value){.expr = expr, .type = c_scalar(l, expr ? expr->type : &ir_void)};
}

value value_copy(lowering *l, value v)
{
    v.expr = copy_of(l, v.expr);
    return v;
}

static value object_at(lowering *l, ir_expr *lvalue, const c_type *type)
{
    return (value){.expr = c_is_array(type) ? ir_address(l->unit, lvalue) : lvalue, .type = type};
}

value value_of_var(lowering *l, ir_var *var, const c_type *type)
{
    return object_at(l, ir_use(l->unit, var), type);
}

static ir_expr *byte_address(lowering *l, ir_expr *lvalue)
{
    return ir_convert(l->unit, ir_address(l->unit, lvalue), ir_pointer_type(l->unit, &ir_u8));
}

static bool moves_as_bytes(value object)
{
    return object.is_unaligned && object.type->ir->alignment > 1 &&
           !ir_holds_pointers(object.type->ir);
}

static void put_move(lowering *l, ir_expr *to, ir_expr *from)
{
    put_bytes(l, STMT_COPY, byte_address(l, to), byte_address(l, from),
              number_of(l, &ir_u64, to->type->bytes));
}

value value_load(lowering *l, value object)
{
    if (object.bits) return (value){.expr = bits_load(l, object), .type = object.type};
    if (c_is_array(object.type)) {
        const ir_expr *length = object.type->length;
        object.extent =
            length && (length->kind != EXPR_CONSTANT || length->integer) ? length : NULL;
        object.type = c_decayed(l, object.type);
        object.points_unaligned = object.is_unaligned;
    } else if (moves_as_bytes(object)) {
        ir_expr *aligned = put_result(l, "aligned", object.type->ir, object.expr->place);
        put_move(l, aligned, object.expr);
        object.expr = copy_of(l, aligned);
    }
    object.is_unaligned = false;
    return object;
}

void value_store(lowering *l, value object, ir_expr *source)
{
    if (object.bits)
        bits_store(l, object, source);
    else if (moves_as_bytes(object))
        put_move(l, object.expr, put_temporary(l, "aligned", source));
    else
        put_assign(l, object.expr, source);
}

value value_address(lowering *l, value object)
{
    const bool is_address = c_is_array(object.type);
    return (value){.expr = is_address ? object.expr : ir_address(l->unit, object.expr),
                   .type = c_pointer(l, object.type),
                   .points_unaligned = object.is_unaligned};
}

value value_deref(lowering *l, value pointer)
{
    const c_type *type = pointer.type->element;
    if (type->ir == &ir_void) return value_of(l, NULL);
    ir_expr *expr = pointer.expr;
    if (!c_is_array(type))
        expr = expr->kind == EXPR_ADDRESS && expr->a->type->kind != TYPE_ARRAY
                   ? expr->a
                   : ir_deref(l->unit, expr);
    return (value){.expr = expr, .type = type, .is_unaligned = pointer.points_unaligned};
}

static ir_expr *new_offset(lowering *l, ir_expr *pointer, ir_expr *index)
{
    ir_expr *offset = ir_new_expr(l->unit, EXPR_OFFSET, pointer->type, pointer->place);
    offset->a = pointer;
    offset->b = fold_convert(l, index, &ir_i64);
    return offset;
}

static ir_expr *offset_in_bytes(lowering *l, ir_expr *pointer, ir_expr *bytes, const ir_type *type)
{
    pointer = ir_convert(l->unit, pointer, ir_pointer_type(l->unit, &ir_u8));
    return ir_convert(l->unit, new_offset(l, pointer, bytes), type);
}

value value_offset(lowering *l, value pointer, ir_expr *index, CXCursor at)
{
    const c_type *element = pointer.type->element;
    pointer.extent = NULL;
    if (element->ir == &ir_void) {
        pointer.expr = offset_in_bytes(l, pointer.expr, index, pointer.type->ir);
        return pointer;
    }
    pointer.expr = new_offset(l, pointer.expr, index);
    if (c_is_array(element)) pointer.expr->stride = c_count(l, element, at);
    return pointer;
}

value value_element(lowering *l, value pointer, ir_expr *index, CXCursor at)
{
    const value element = value_offset(l, pointer, index, at);
    element.expr->extent = copy_of(l, pointer.extent);
    return value_deref(l, element);
}

bool is_lvalue(const ir_expr *expr)
{
    return expr->kind == EXPR_VAR || expr->kind == EXPR_DEREF || expr->kind == EXPR_MEMBER;
}

/* Gives a record that a call or a conditional made somewhere to live. */
static ir_expr *materialise(lowering *l, ir_expr *record)
{
    if (l->frame->block == l->frame->scope) return put_temporary(l, "record", record);
    ir_var *var = new_local(l, "record", record->type, record->place);
    ir_append(l->frame->scope, ir_declare(l->unit, var, NULL));
    put_assign(l, ir_use(l->unit, var), record);
    return ir_use(l->unit, var);
}

value value_member(lowering *l, value record, const c_member *member, CXCursor at)
{
    if (member->owner != record.type) {
        if (!member->owner->container) refuse_at(l, at, "weftcc cannot tell which member this is");
        record = value_member(l, record, member->owner->container, at);
    }
    if (!is_lvalue(record.expr)) record.expr = materialise(l, record.expr);

    value result = {.type = member->type};
    if (member->field < 0) {
        result.expr = offset_in_bytes(l, ir_address(l->unit, record.expr),
                                      number_of(l, &ir_i64, member->offset),
                                      ir_pointer_type(l->unit, member->type->ir));
    } else {
        ir_expr *field =
            ir_member(l->unit, record.expr, &record.type->ir->fields.items[member->field]);
        result = object_at(l, field, member->type);
        if (member->width) {
            result.expr = ir_address(l->unit, field);
            result.bits = member;
        }
    }
    const int64_t alignment = member->type->ir->alignment;
    result.is_unaligned =
        record.is_unaligned || record.type->ir->alignment < alignment || member->offset % alignment;
    return result;
}

static ir_expr *convert_pointer(lowering *l, ir_expr *pointer, const ir_type *type, CXCursor at)
{
    if (pointer->kind == EXPR_CONSTANT && !pointer->integer) return ir_integer(l->unit, type, 0);
    if (pointer->type->kind != TYPE_POINTER)
        refuse_at(l, at,
                  "a kernel cannot make a pointer from an integer, since addresses differ between "
                  "devices; pass the array, and add an index to it");
    if (!ir_type_equal(pointer->type, type) && ir_holds_pointers(type->element) &&
        pointer->type->element != &ir_void)
        refuse_at(l, at,
                  "a kernel cannot read other memory as pointers; declare this with the type that "
                  "it has");
    return ir_convert(l->unit, pointer, type);
}

value value_convert(lowering *l, value v, const c_type *type, CXCursor at)
{
    const ir_type *from = v.type->ir, *to = type->ir;
    value result = {.expr = v.expr, .type = type, .points_unaligned = v.points_unaligned};
    if (to == &ir_void)
        result.expr = NULL;
    else if (to->kind == TYPE_POINTER && (from->kind == TYPE_POINTER || from->kind == TYPE_INT))
        result.expr = convert_pointer(l, v.expr, to, at);
    else if ((ir_is_arithmetic(from) && ir_is_arithmetic(to)) ||
             (from->kind == TYPE_POINTER && to == &ir_bool))
        result.expr = fold_convert(l, v.expr, to);
    else if ((is_complex(from) || ir_is_arithmetic(from)) &&
             (is_complex(to) || ir_is_arithmetic(to)))
        result.expr = complex_convert(l, v.expr, to);
    else if (from->kind == TYPE_POINTER && to->kind == TYPE_INT)
        refuse_at(l, at,
                  "a kernel cannot turn a pointer into an integer, since addresses differ between "
                  "devices; compare or subtract the pointers themselves");
    else if (from != to)
        refuse_at(l, at, "a kernel cannot make this conversion; assign to a member instead");
    return result;
}
