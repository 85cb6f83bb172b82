/* Spells the user's types for the header, and defines again those that the kernel file defines.
 * Definitions are written from the tree, not copied, so they need none of the file's macros, and
 * C++ can read them. */
#include <stdint.h>
#include <string.h>

#include "frontend/c/header/preamble.h"

static const char *spell(preamble *p, CXType type, const char *name, bool needs_size, int depth);

static bool is_array(CXType type)
{
    return type.kind == CXType_ConstantArray || type.kind == CXType_VariableArray ||
           type.kind == CXType_IncompleteArray;
}

static bool is_tagged(CXType type)
{
    return type.kind == CXType_Record || type.kind == CXType_Enum;
}

/* Takes off one layer of naming. Qualifiers may go with it. */
static CXType unwrap(CXType type)
{
    if (type.kind == CXType_Elaborated) return clang_Type_getNamedType(type);
    if (type.kind == CXType_Typedef)
        return clang_getTypedefDeclUnderlyingType(clang_getTypeDeclaration(type));
    return clang_getCanonicalType(type);
}

/* Whether a record or an enum lies under its pointers and arrays. */
static bool leads_to_tag(CXType type)
{
    type = clang_getCanonicalType(type);
    if (type.kind == CXType_Pointer) return leads_to_tag(clang_getPointeeType(type));
    return is_array(type) ? leads_to_tag(clang_getArrayElementType(type)) : is_tagged(type);
}

static const char *type_name(preamble *p, CXType type)
{
    return take_string(p->memory, clang_getTypeSpelling(clang_getUnqualifiedType(type)));
}

static const char *keyword_of(CXCursor tag)
{
    return tag.kind == CXCursor_EnumDecl    ? "enum"
           : tag.kind == CXCursor_UnionDecl ? "union"
                                            : "struct";
}

/* libclang calls an untagged type by the typedef that first names it. */
static bool has_tag(preamble *p, CXCursor tag)
{
    return !clang_Cursor_isAnonymous(tag) && strchr(type_name(p, clang_getCursorType(tag)), ' ');
}

/* ---- Bodies ---- */

static const char *value_of_constant(arena *memory, CXCursor constant)
{
    const enum CXTypeKind kind = clang_getCursorType(constant).kind;
    if (kind != CXType_UInt && kind != CXType_ULong && kind != CXType_ULongLong)
        return arena_format(memory, "%lld", clang_getEnumConstantDeclValue(constant));
    const unsigned long long value = clang_getEnumConstantDeclUnsignedValue(constant);
    return arena_format(memory, "%llu%s", value, value > INT64_MAX ? "U" : "");
}

static void write_constants(preamble *p, CXCursor tag, int depth, FILE *out)
{
    const cursors constants = cursor_children(p->memory, tag);
    FOR_EACH(constant, constants) {
        if (constant->kind != CXCursor_EnumConstantDecl) continue;
        fprintf(out, "%*s%s = %s,\n", 4 * depth, "", cursor_name(p->memory, *constant),
                value_of_constant(p->memory, *constant));
    }
}

/* Pragmas and attributes are not copied; the layout that they gave is stated instead. Returns the
 * greatest alignment among the fields. */
static long long write_fields(preamble *p, CXType record, int depth, FILE *out)
{
    const cursors fields = record_fields(p->memory, record);
    const long long most = clang_Type_getAlignOf(record);
    long long end = 0, greatest = 1;
    FOR_EACH(field, fields) {
        const CXType type = clang_getCursorType(*field);
        const bool is_unnamed = clang_Cursor_isAnonymousRecordDecl(clang_getTypeDeclaration(type));
        const char *name = is_unnamed ? "" : cursor_name(p->memory, *field);
        fprintf(out, "%*s%s", 4 * depth, "", spell(p, type, name, true, depth));
        const long long offset = clang_Cursor_getOffsetOfField(*field) / 8;
        const long long natural = clang_Type_getAlignOf(clang_getCanonicalType(type));
        long long alignment = natural < 1 ? 1 : natural;
        if (clang_Cursor_isBitField(*field)) {
            const int width = clang_getFieldDeclBitWidth(*field);
            fprintf(out, " : %d%s", width, alignment > most ? " __attribute__((packed))" : "");
            end = (clang_Cursor_getOffsetOfField(*field) + width + 7) / 8;
        } else {
            while (alignment > most || offset % alignment) alignment /= 2;
            while (offset - end >= alignment) alignment *= 2;
            if (natural > 0 && alignment != natural)
                fprintf(out, " __attribute__((%saligned(%lld)))",
                        alignment < natural ? "packed, " : "", alignment);
            end = offset + clang_Type_getSizeOf(type);
        }
        if (alignment <= most && alignment > greatest) greatest = alignment;
        fputs(";\n", out);
    }
    return greatest;
}

/* "struct tag { ... }" */
static const char *body_of(preamble *p, CXCursor tag, int depth)
{
    const CXType type = clang_getCursorType(tag);
    const long long alignment = clang_Type_getAlignOf(type);
    arena_text stream;
    FILE *out = arena_open_text(&stream);
    fprintf(out, "%s {\n", has_tag(p, tag) ? type_name(p, type) : keyword_of(tag));
    const char *attribute = "";
    if (tag.kind == CXCursor_EnumDecl) {
        write_constants(p, tag, depth + 1, out);
        if (alignment < (long long)sizeof(int)) attribute = " __attribute__((packed))";
    } else if (write_fields(p, type, depth + 1, out) < alignment) {
        attribute = arena_format(p->memory, " __attribute__((aligned(%lld)))", alignment);
    }
    fprintf(out, "%*s}%s", 4 * depth, "", attribute);
    return arena_close_text(p->memory, &stream);
}

/* ---- Definitions ---- */

static void define_typedef(preamble *p, CXCursor declaration)
{
    const char *name = cursor_name(p->memory, declaration);
    const CXType type = clang_getTypedefDeclUnderlyingType(declaration);
    const CXType canonical = clang_getCanonicalType(type);
    const bool names_tag = is_tagged(canonical) && strcmp(type_name(p, canonical), name) == 0;
    const char *text = names_tag
                           ? arena_format(p->memory, "%s %s",
                                          body_of(p, clang_getTypeDeclaration(canonical), 0), name)
                           : spell(p, type, name, false, 0);
    const long long alignment = clang_Type_getAlignOf(clang_getCursorType(declaration));
    if (alignment != clang_Type_getAlignOf(type))
        text = arena_format(p->memory, "%s __attribute__((aligned(%lld)))", text, alignment);
    add_type(p, arena_format(p->memory, "typedef %s;", text));
}

void define_type(preamble *p, CXCursor declaration)
{
    if (declaration.kind == CXCursor_EnumConstantDecl)
        declaration = clang_getCursorSemanticParent(declaration);
    const CXType type = clang_getCursorType(declaration);
    if (declaration.kind == CXCursor_TypedefDecl) {
        if (preamble_visit(p, declaration) && !include_declaration(p, declaration))
            define_typedef(p, declaration);
        return;
    }
    const bool is_tag = declaration.kind == CXCursor_StructDecl ||
                        declaration.kind == CXCursor_UnionDecl ||
                        declaration.kind == CXCursor_EnumDecl;
    if (!is_tag) return;
    declaration = clang_getTypeDeclaration(type);
    if (!preamble_visit(p, declaration) || include_declaration(p, declaration)) return;
    if (!clang_isCursorDefinition(declaration))
        fprintf(p->out, "%s;\n", type_name(p, type));
    else if (has_tag(p, declaration) || clang_Cursor_isAnonymous(declaration))
        add_type(p, arena_format(p->memory, "%s;", body_of(p, declaration, 0)));
    else
        define_type(p, find_typedef(p, type_name(p, type)));
}

void define_pending(preamble *p)
{
    for (int k = 0; k < p->pending.count; k++) define_type(p, p->pending.items[k]);
    p->pending.count = 0;
}

/* ---- Spelling ---- */

/* A record that is only pointed to is defined later, since it may hold the one being defined. */
static const char *spell_tag(preamble *p, CXType type, bool needs_size, int depth)
{
    const CXCursor tag = clang_getTypeDeclaration(type);
    if (clang_Cursor_isAnonymous(tag)) return body_of(p, tag, depth);
    if (needs_size || type.kind == CXType_Enum || !has_tag(p, tag))
        define_type(p, tag);
    else
        LIST_PUSH(p->memory, p->pending, tag);
    return type_name(p, type);
}

/* A kernel file's own name for a number, such as `real`, stays its own: another may differ. */
static const char *spell_typedef(preamble *p, CXType type, bool needs_size)
{
    const CXCursor declaration = clang_getTypeDeclaration(type);
    if (!include_declaration(p, declaration) && !leads_to_tag(type)) return NULL;
    define_type(p, declaration);
    CXType inner = clang_getCanonicalType(type);
    if (is_tagged(inner) && !clang_Cursor_isAnonymous(clang_getTypeDeclaration(inner)))
        spell_tag(p, inner, needs_size, 0);
    return cursor_name(p->memory, declaration);
}

/* C++ has these as std::complex. */
static const char *spell_complex(preamble *p, CXType type)
{
    const CXType part = clang_getCanonicalType(clang_getElementType(type));
    if (part.kind != CXType_Float && part.kind != CXType_Double) return type_name(p, type);
    if (!p->has_complex) fputs("#include <weft/detail/complex_types.h>\n", p->out);
    p->has_complex = true;
    return part.kind == CXType_Float ? "weft_complex_float_" : "weft_complex_double_";
}

static const char *spell_qualified(preamble *p, CXType type, bool is_const, const char *name,
                                   bool needs_size, int depth)
{
    arena *memory = p->memory;
    is_const |= clang_isConstQualifiedType(type);
    const char *base = NULL;
    if (type.kind == CXType_Pointer) {
        const CXType target = clang_getPointeeType(type);
        if (clang_getResultType(target).kind != CXType_Invalid)
            return arena_format(memory, "void (*%s)(void)", name); /* no kernel can call it */
        name = arena_format(memory, is_const ? "*const %s" : "*%s", name);
        return spell(p, target, name, false, depth);
    }
    if (is_array(type)) {
        const long long count = clang_getArraySize(type);
        name = arena_format(memory, name[0] == '*' ? "(%s)[%s]" : "%s[%s]", name,
                            count < 0 ? "" : arena_format(memory, "%lld", count));
        return spell_qualified(p, clang_getArrayElementType(type), is_const, name, true, depth);
    }
    if (type.kind == CXType_Typedef)
        base = spell_typedef(p, type, needs_size);
    else if (is_tagged(type))
        base = spell_tag(p, type, needs_size, depth);
    else if (type.kind == CXType_Bool)
        base = "bool";
    else if (type.kind == CXType_Complex)
        base = spell_complex(p, type);
    else if (clang_equalTypes(type, clang_getCanonicalType(type)))
        base = type_name(p, type);
    if (!base) return spell_qualified(p, unwrap(type), is_const, name, needs_size, depth);
    return arena_format(memory, "%s%s%s%s", is_const ? "const " : "", base, *name ? " " : "", name);
}

static const char *spell(preamble *p, CXType type, const char *name, bool needs_size, int depth)
{
    return spell_qualified(p, type, false, name, needs_size, depth);
}

const char *declare(preamble *p, CXType type, const char *name)
{
    return spell(p, type, name, true, 0);
}

/* ---- Parameters ---- */

static bool is_array_within(CXType type)
{
    return is_array(clang_getCanonicalType(type));
}

static CXType flatten(CXType type, bool *is_const)
{
    *is_const |= clang_isConstQualifiedType(clang_getCanonicalType(type));
    if (!is_array_within(type)) return type;
    return flatten(is_array(type) ? clang_getArrayElementType(type) : unwrap(type), is_const);
}

/* What a parameter points to, with all its dimensions taken off. A pointer to a named array type,
 * such as `vec3 *`, keeps that type. */
static CXType element_of(CXType type, bool *is_const)
{
    if (is_array_within(type)) return flatten(type, is_const);
    while (type.kind != CXType_Pointer) type = unwrap(type);
    const CXType target = clang_getPointeeType(type);
    const bool is_named = target.kind == CXType_Elaborated || target.kind == CXType_Typedef;
    return is_named ? target : flatten(target, is_const);
}

static bool points(CXType type)
{
    return is_array_within(type) || clang_getCanonicalType(type).kind == CXType_Pointer;
}

CXType parameter_element(CXType type)
{
    bool is_const = false;
    return points(type) ? flatten(element_of(type, &is_const), &is_const) : type;
}

const char *declare_parameter(preamble *p, CXType type, const char *name)
{
    if (!points(type)) return declare(p, type, name);
    bool is_const = false;
    const CXType element = element_of(type, &is_const);
    return spell_qualified(p, element, is_const, arena_format(p->memory, "*%s", name), true, 0);
}
