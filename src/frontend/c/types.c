/* C's types, and the refusal of those that some device lacks. A c_type keeps the rows of an array,
 * which the IR flattens. */
#include "frontend/c/lower.h"

static c_type *new_type(lowering *l, const ir_type *ir, const c_type *element)
{
    c_type *type = ARENA_NEW(l->memory, c_type);
    *type = (c_type){.ir = ir, .element = element};
    return type;
}

const c_type *c_scalar(lowering *l, const ir_type *type)
{
    return new_type(l, type, NULL);
}

const c_type *c_pointer(lowering *l, const c_type *element)
{
    return new_type(l, ir_pointer_type(l->unit, element->ir), element);
}

c_type *c_array(lowering *l, const c_type *element, ir_expr *length, CXCursor at)
{
    const int64_t count = length && length->kind == EXPR_CONSTANT ? length->integer : 0;
    if (count < 0) refuse_at(l, at, "this array's length is %lld", (long long)count);
    if (count && element->ir->bytes > INT64_MAX / count)
        refuse_at(l, at, "this array is too large");
    c_type *type = new_type(l, ir_array_type(l->unit, element->ir, count), element);
    type->length = type->written_length = length;
    type->holds_opaque = element->holds_opaque;
    return type;
}

bool c_is_array(const c_type *type)
{
    return type->ir->kind == TYPE_ARRAY;
}

bool c_is_pointer(const c_type *type)
{
    return type->ir->kind == TYPE_POINTER;
}

const c_type *c_decayed(lowering *l, const c_type *type)
{
    return c_is_array(type) ? c_pointer(l, type->element) : type;
}

bool c_shape_is_known(const c_type *type)
{
    for (; type; type = type->element)
        if (c_is_array(type) && !type->length) return false;
    return true;
}

int c_depth(const c_type *type)
{
    return type->element ? 1 + c_depth(type->element) : 0;
}

ir_expr *c_count(lowering *l, const c_type *type, CXCursor at)
{
    if (!c_is_array(type)) return number_of(l, &ir_i64, 1);
    if (!type->length)
        refuse_at(l, at,
                  "weftcc cannot tell this array's length; store the pointer in a variable whose "
                  "type gives it");
    ir_expr *length = copy_of(l, type->length);
    if (!c_is_array(type->element)) return length;
    return fold_binary(l, OP_MULTIPLY, length, c_count(l, type->element, at));
}

ir_expr *c_size(lowering *l, const c_type *type, CXCursor at)
{
    const ir_type *element = c_is_array(type) ? type->ir->element : type->ir;
    return with_number(l, OP_MULTIPLY, fold_convert(l, c_count(l, type, at), &ir_u64),
                       element->bytes);
}

bool type_is_array(CXType type)
{
    return type.kind == CXType_ConstantArray || type.kind == CXType_VariableArray ||
           type.kind == CXType_IncompleteArray;
}

bool type_is_arithmetic(CXType type)
{
    if (type.kind == CXType_Enum) return clang_Type_getSizeOf(type) > 0;
    return type.kind >= CXType_Bool && type.kind <= CXType_Double && type.kind != CXType_Int128 &&
           type.kind != CXType_UInt128;
}

bool type_is_variably_modified(CXType type)
{
    if (type.kind == CXType_Pointer) return type_is_variably_modified(clang_getPointeeType(type));
    return type.kind == CXType_VariableArray ||
           (type_is_array(type) && type_is_variably_modified(clang_getArrayElementType(type)));
}

bool type_is_const(CXType type)
{
    type = clang_getCanonicalType(type);
    return clang_isConstQualifiedType(type) ||
           (type_is_array(type) && type_is_const(clang_getArrayElementType(type)));
}

bool type_is_usable(CXType type)
{
    type = clang_getCanonicalType(type);
    if (type.kind == CXType_Pointer) return type_is_usable(clang_getPointeeType(type));
    if (type_is_array(type)) return type_is_usable(clang_getArrayElementType(type));
    if (type.kind == CXType_Record) return clang_Type_getSizeOf(type) != 0;
    if (type.kind == CXType_Complex)
        return clang_getElementType(type).kind == CXType_Float ||
               clang_getElementType(type).kind == CXType_Double;
    return type_is_arithmetic(type) || type.kind == CXType_Void || type.kind == CXType_Enum ||
           type.kind == CXType_NullPtr;
}

static _Noreturn void refuse_type(lowering *l, CXType type, CXCursor at)
{
    const char *advice = "use an integer type, float or double";
    switch (type.kind) {
    case CXType_FunctionProto:
    case CXType_FunctionNoProto:
        refuse_at(l, at,
                  "a kernel cannot use a function pointer; call the function by its name, or "
                  "choose one with a switch");
    case CXType_LongDouble:
    case CXType_Float128: advice = "use double"; break;
    case CXType_Complex: advice = "use float _Complex or double _Complex"; break;
    case CXType_Int128:
    case CXType_UInt128: advice = "use two 64-bit halves"; break;
    case CXType_Atomic: advice = "use a plain type with weft_atomic_add and its kin"; break;
    case CXType_Vector:
    case CXType_ExtVector: advice = "use scalars, which weftcc vectorises"; break;
    default: break;
    }
    refuse_at(l, at, "a kernel cannot use the type '%s'; %s",
              take_string(l->memory, clang_getTypeSpelling(clang_getUnqualifiedType(type))),
              advice);
}

static const c_type *translate(lowering *l, CXType type, CXCursor at)
{
    switch (type.kind) {
    case CXType_Void: return c_scalar(l, &ir_void);
    case CXType_Bool: return c_scalar(l, &ir_bool);
    case CXType_Char_S:
    case CXType_SChar:
    case CXType_Short:
    case CXType_Int:
    case CXType_Long:
    case CXType_LongLong: return c_scalar(l, ir_integer_type(clang_Type_getSizeOf(type), true));
    case CXType_Char_U:
    case CXType_UChar:
    case CXType_UShort:
    case CXType_UInt:
    case CXType_ULong:
    case CXType_ULongLong: return c_scalar(l, ir_integer_type(clang_Type_getSizeOf(type), false));
    case CXType_Float: return c_scalar(l, &ir_f32);
    case CXType_Double: return c_scalar(l, &ir_f64);
    case CXType_Complex: {
        const enum CXTypeKind kind = clang_getElementType(type).kind;
        if (kind != CXType_Float && kind != CXType_Double) refuse_type(l, type, at);
        return c_scalar(l, complex_type(kind == CXType_Float ? &ir_f32 : &ir_f64));
    }
    case CXType_Enum:
        if (clang_Type_getSizeOf(type) < 0) return c_scalar(l, &ir_u32); /* only pointed to */
        return c_type_of(l, clang_getEnumDeclIntegerType(clang_getTypeDeclaration(type)), at);
    case CXType_NullPtr: return c_pointer(l, c_scalar(l, &ir_void));
    case CXType_Pointer: return c_pointer(l, c_type_of(l, clang_getPointeeType(type), at));
    case CXType_ConstantArray:
        return c_array(l, c_type_of(l, clang_getArrayElementType(type), at),
                       number_of(l, &ir_i64, clang_getArraySize(type)), at);
    case CXType_VariableArray:
    case CXType_IncompleteArray:
        return c_array(l, c_type_of(l, clang_getArrayElementType(type), at), NULL, at);
    case CXType_Record: return c_record(l, type, at);
    default: refuse_type(l, type, at);
    }
}

const c_type *c_type_of(lowering *l, CXType type, CXCursor at)
{
    if (++l->type_depth > MAX_TYPE_DEPTH)
        refuse_at(l, at, "this type is nested more than %d deep; flatten it", MAX_TYPE_DEPTH);
    const c_type *result = translate(l, clang_getCanonicalType(type), at);
    l->type_depth--;
    return result;
}
