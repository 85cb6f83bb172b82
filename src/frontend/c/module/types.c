/* Turns structs into bind(c) types and enums into constants. Fortran lays a type out as C does by
 * default, so a struct that is laid out in any other way has no Fortran type. */
#include "frontend/c/module/types.h"

#include <string.h>

static bool is_array(CXType type)
{
    return clang_getArrayElementType(type).kind != CXType_Invalid;
}

static CXType element_of(CXType type)
{
    type = clang_getCanonicalType(type);
    return is_array(type) ? element_of(clang_getArrayElementType(type))
                          : clang_getUnqualifiedType(type);
}

static bool is_integer(CXType type)
{
    return type.kind == CXType_Enum || (type.kind >= CXType_Char_U && type.kind <= CXType_LongLong);
}

/* NULL for a struct, and for a type that Fortran lacks. */
static const char *intrinsic_name(arena *memory, CXType type)
{
    if (is_integer(type))
        return arena_format(memory, "integer(c_int%lld_t)", 8 * clang_Type_getSizeOf(type));
    switch (type.kind) {
    case CXType_Bool: return "logical(c_bool)";
    case CXType_Float: return "real(c_float)";
    case CXType_Double: return "real(c_double)";
    case CXType_Complex:
        return clang_getElementType(type).kind == CXType_Float    ? "complex(c_float_complex)"
               : clang_getElementType(type).kind == CXType_Double ? "complex(c_double_complex)"
                                                                  : NULL;
    case CXType_Pointer: return "type(c_ptr)";
    default: return NULL;
    }
}

/* Its tag, or the typedef that first names it, or NULL. */
static const char *record_name(arena *memory, CXType type)
{
    if (clang_Cursor_isAnonymous(clang_getTypeDeclaration(type))) return NULL;
    const char *text = take_string(memory, clang_getTypeSpelling(type));
    return strchr(text, ' ') ? strchr(text, ' ') + 1 : text;
}

/* The module `weft` defines these. */
static bool is_wefts(arena *memory, CXType type)
{
    const char *name = record_name(memory, type);
    return name && (strcmp(name, "weft_loc") == 0 || strcmp(name, "weft_exact") == 0 ||
                    strcmp(name, "weft_range") == 0);
}

static const char *member_name(arena *memory, CXCursor field)
{
    const CXCursor declaration = clang_getTypeDeclaration(clang_getCursorType(field));
    return clang_Cursor_isAnonymousRecordDecl(declaration) ? "anonymous"
                                                           : cursor_name(memory, field);
}

/* ---- What Fortran lacks ---- */

static long long round_up(long long bytes, long long alignment)
{
    return (bytes + alignment - 1) / alignment * alignment;
}

static const char *record_obstacle(arena *memory, CXType record, const char *path)
{
    if (clang_getTypeDeclaration(record).kind == CXCursor_UnionDecl)
        return arena_format(memory, "'%s' is a union", path);
    const cursors fields = record_fields(memory, record);
    if (!fields.count) return arena_format(memory, "'%s' is a struct with no members", path);
    long long end = 0, greatest = 1;
    bool is_natural = true;
    FOR_EACH(field, fields) {
        const CXType type = clang_getCanonicalType(clang_getCursorType(*field));
        const char *inner = arena_format(memory, "%s.%s", path, member_name(memory, *field));
        if (clang_Cursor_isBitField(*field))
            return arena_format(memory, "'%s' is a bit-field", inner);
        const char *obstacle = fortran_obstacle(memory, type, inner);
        if (obstacle) return obstacle;
        if (clang_Type_getSizeOf(type) <= 0)
            return arena_format(memory, "'%s' is an array with no size", inner);
        const long long alignment = clang_Type_getAlignOf(element_of(type));
        is_natural &= clang_Cursor_getOffsetOfField(*field) == 8 * round_up(end, alignment);
        end = round_up(end, alignment) + clang_Type_getSizeOf(type);
        if (alignment > greatest) greatest = alignment;
    }
    is_natural &= clang_Type_getSizeOf(record) == round_up(end, greatest) &&
                  clang_Type_getAlignOf(record) == greatest;
    return is_natural ? NULL
                      : arena_format(memory, "'%s' is a packed or specially aligned struct", path);
}

const char *fortran_obstacle(arena *memory, CXType type, const char *path)
{
    type = element_of(type);
    if (type.kind == CXType_Record) return record_obstacle(memory, type, path);
    if (type.kind == CXType_Void) return NULL;
    if (intrinsic_name(memory, type) &&
        (type.kind == CXType_Complex || clang_Type_getSizeOf(type) <= 8))
        return NULL;
    return arena_format(memory, "'%s' has the type %s", path,
                        take_string(memory, clang_getTypeSpelling(type)));
}

/* ---- Gathering ---- */

static const fortran_type *find_type(const fortran_types *known, CXType type)
{
    FOR_EACH(each, known->types) {
        if (clang_equalTypes(each->type, type)) return each;
    }
    return NULL;
}

static cursors constants_of(arena *memory, CXType type)
{
    const cursors children = cursor_children(memory, clang_getTypeDeclaration(type));
    cursors constants = {0};
    FOR_EACH(child, children) {
        if (child->kind == CXCursor_EnumConstantDecl) LIST_PUSH(memory, constants, *child);
    }
    return constants;
}

/* An array behind a member needs its elements' type too, if Fortran can have it. That comes after
 * the member's own struct, to which it may lead back. */
static void gather_member(fortran_types *known, CXCursor field, const char *owner, bool pointers)
{
    arena *memory = known->memory;
    CXType type = element_of(clang_getCursorType(field));
    if ((type.kind == CXType_Pointer) != pointers) return;
    if (pointers) type = clang_getPointeeType(type);
    if (!fortran_obstacle(memory, type, ""))
        gather_fortran_types(known, type,
                             arena_format(memory, "%s_%s", owner, member_name(memory, field)));
}

void gather_fortran_types(fortran_types *known, CXType type, const char *otherwise)
{
    arena *memory = known->memory;
    fortran_type next = {.type = element_of(type)};
    if (find_type(known, next.type)) return;
    if (next.type.kind == CXType_Enum) {
        const cursors constants = constants_of(memory, next.type);
        FOR_EACH(constant, constants) {
            LIST_PUSH(memory, next.constants,
                      scope_add(memory, &known->scope, cursor_name(memory, *constant)));
        }
    } else if (next.type.kind == CXType_Record && !is_wefts(memory, next.type)) {
        const char *name = record_name(memory, next.type);
        next.name = scope_add(memory, &known->scope, name ? name : otherwise);
        const cursors fields = record_fields(memory, next.type);
        FOR_EACH(field, fields) gather_member(known, *field, next.name->in_c, false);
        LIST_PUSH(memory, known->types, next);
        FOR_EACH(field, fields) gather_member(known, *field, next.name->in_c, true);
        return;
    } else {
        return;
    }
    LIST_PUSH(memory, known->types, next);
}

/* ---- Writing ---- */

const char *fortran_type_name(const fortran_types *known, CXType type)
{
    type = element_of(type);
    if (type.kind == CXType_Void) return "type(*)";
    if (type.kind != CXType_Record) return intrinsic_name(known->memory, type);
    const fortran_type *found = find_type(known, type);
    return arena_format(known->memory, "type(%s)",
                        found ? found->name->text : record_name(known->memory, type));
}

/* An unsigned value keeps its bits. The least of a kind has no literal. */
static void define_constants(const fortran_types *known, const fortran_type *each, FILE *out)
{
    arena *memory = known->memory;
    const cursors constants = constants_of(memory, each->type);
    const int bits = 8 * (int)clang_Type_getSizeOf(each->type);
    for (int k = 0; k < constants.count; k++) {
        const unsigned long long high = clang_getEnumConstantDeclUnsignedValue(constants.items[k])
                                        << (64 - bits);
        const long long value = (long long)high >> (64 - bits);
        note_renaming(each->constants.items[k], 2, out);
        const char *literal = high == 1ULL << 63
                                  ? arena_format(memory, "ibset(0_c_int%d_t, %d)", bits, bits - 1)
                                  : arena_format(memory, "%lld_c_int%d_t", value, bits);
        declare_in_fortran(2, arena_format(memory, "integer(c_int%d_t), parameter, public", bits),
                           arena_format(memory, "%s = %s", each->constants.items[k]->text, literal),
                           out);
    }
}

/* C's last dimension is Fortran's first. */
static const char *dimensions_of(arena *memory, CXType type)
{
    const char *text = NULL;
    for (; is_array(type); type = clang_getArrayElementType(type))
        text = arena_format(memory, "%lld%s%s", clang_getArraySize(type), text ? ", " : "",
                            text ? text : "");
    return text ? arena_format(memory, "(%s)", text) : "";
}

static void define_record(const fortran_types *known, const fortran_type *each, FILE *out)
{
    arena *memory = known->memory;
    const cursors fields = record_fields(memory, each->type);
    fortran_scope members = {0};
    FOR_EACH(field, fields) scope_add(memory, &members, member_name(memory, *field));
    scope_spell(memory, &members);
    note_renaming(each->name, 2, out);
    fprintf(out, "  type, bind(c), public :: %s\n", each->name->text);
    for (int k = 0; k < fields.count; k++) {
        const CXType type = clang_getCanonicalType(clang_getCursorType(fields.items[k]));
        const char *name = arena_format(
            memory, "%s%s%s", members.names.items[k]->text, dimensions_of(memory, type),
            element_of(type).kind == CXType_Pointer ? " = c_null_ptr" : "");
        note_renaming(members.names.items[k], 4, out);
        declare_in_fortran(4, fortran_type_name(known, type), name, out);
    }
    fputs("  end type\n", out);
}

void define_fortran_types(const fortran_types *known, FILE *out)
{
    FOR_EACH(each, known->types) {
        if (each->name)
            define_record(known, each, out);
        else
            define_constants(known, each, out);
        fputc('\n', out);
    }
}

void declare_in_fortran(int indent, const char *type, const char *name, FILE *out)
{
    const bool wraps = (size_t)indent + strlen(type) + strlen(" :: ") + strlen(name) > 100;
    fprintf(out, "%*s%s :: %s%*s%s\n", indent, "", type, wraps ? "&\n" : "", wraps ? indent + 2 : 0,
            "", name);
}
