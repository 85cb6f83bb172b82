/* Holds the host's idea of a type to the kernel's. The header asserts each size and offset, under
 * whichever compiler and flags read it, and a launcher's symbol ends in a hash of its types. */
#include <string.h>

#include <stb_ds.h>

#include "frontend/c/header/preamble.h"

static void assert_type(layout_writer *writer, CXType type, const char *name);

static CXType strip_arrays(arena *memory, CXType type, const char **path)
{
    type = clang_getCanonicalType(type);
    for (; clang_getArrayElementType(type).kind != CXType_Invalid;
         type = clang_getArrayElementType(type))
        *path = arena_format(memory, "%s[0]", *path);
    return type;
}

/* Inner records are named by their path, since C++ would scope their tags. */
static void assert_fields(layout_writer *writer, CXType record, const char *name,
                          const char *within, long long start)
{
    arena *memory = writer->types->memory;
    const cursors fields = record_fields(memory, record);
    FOR_EACH(field, fields) {
        const CXType type = clang_getCanonicalType(clang_getCursorType(*field));
        const long long offset = start + clang_Cursor_getOffsetOfField(*field) / 8;
        if (clang_Cursor_isBitField(*field) || clang_Type_getSizeOf(type) <= 0) continue;
        if (clang_Cursor_isAnonymousRecordDecl(clang_getTypeDeclaration(type))) {
            assert_fields(writer, type, name, within, offset);
            continue;
        }
        const char *path = arena_format(memory, "%s%s", within, cursor_name(memory, *field));
        fprintf(writer->out, "WEFT_MEMBER_IS_(%s, %s, %lld, %lld);\n", name, path, offset,
                clang_Type_getSizeOf(type));
        const CXType element = strip_arrays(memory, type, &path);
        if (element.kind == CXType_Record)
            assert_fields(writer, element, name, arena_format(memory, "%s.", path), offset);
        if (element.kind == CXType_Pointer)
            assert_type(writer, clang_getPointeeType(element),
                        arena_format(memory, "WEFT_TARGET_OF_(%s, %s)", name, path));
    }
}

static void assert_type(layout_writer *writer, CXType type, const char *name)
{
    arena *memory = writer->types->memory;
    const CXType canonical = clang_getUnqualifiedType(clang_getCanonicalType(type));
    const long long bytes = clang_Type_getSizeOf(canonical);
    const bool is_function = clang_getResultType(canonical).kind != CXType_Invalid;
    if (bytes <= 0 || is_function || canonical.kind == CXType_Void) return;
    const char *own_name = take_string(memory, clang_getTypeSpelling(canonical));
    const char *key = canonical.kind == CXType_Record ? own_name : name;
    if (shgeti(writer->asserted, key) >= 0) return;
    shput(writer->asserted, key, true);
    const CXCursor declaration = clang_getTypeDeclaration(canonical);
    const bool is_systems = clang_Location_isInSystemHeader(clang_getCursorLocation(declaration));
    /* A header may only declare the record that a member points to. */
    if (canonical.kind == CXType_Record && !clang_Cursor_isAnonymous(declaration))
        define_type(writer->types, declaration);
    const bool is_built_in = canonical.kind <= CXType_LastBuiltin && strcmp(name, own_name) == 0;
    if (!is_built_in) fprintf(writer->out, "WEFT_SIZE_IS_(%s, %lld);\n", name, bytes);
    if (canonical.kind == CXType_Record && !is_systems)
        assert_fields(writer, canonical, name, "", 0);
}

void assert_layout(layout_writer *writer, CXType type)
{
    const CXType element = parameter_element(type);
    const char *name = declare(writer->types, element, "");
    assert_type(writer, element, starts_with(name, "const ") ? name + strlen("const ") : name);
}

/* Records that point to each other have more paths than can be listed, so each is described once.
 */
static bool is_first_meeting(arena *memory, cursors *met, CXCursor record, FILE *out)
{
    FOR_EACH(each, *met) {
        if (!clang_equalCursors(*each, record)) continue;
        fprintf(out, " #%d", (int)(each - met->items));
        return false;
    }
    LIST_PUSH(memory, *met, record);
    return true;
}

static void describe(arena *memory, CXType type, cursors *met, FILE *out)
{
    type = clang_getCanonicalType(type);
    fprintf(out, "(%d %d %lld", type.kind, clang_isConstQualifiedType(type),
            clang_Type_getSizeOf(type));
    const CXCursor declaration = clang_getTypeDeclaration(type);
    if (type.kind == CXType_Pointer) {
        describe(memory, clang_getPointeeType(type), met, out);
    } else if (clang_getArrayElementType(type).kind != CXType_Invalid) {
        describe(memory, clang_getArrayElementType(type), met, out);
    } else if (type.kind == CXType_Enum) {
        const cursors constants = cursor_children(memory, declaration);
        FOR_EACH(constant, constants) {
            fprintf(out, " %s=%lld", cursor_name(memory, *constant),
                    clang_getEnumConstantDeclValue(*constant));
        }
    } else if (type.kind == CXType_Record && is_first_meeting(memory, met, declaration, out)) {
        const cursors fields = record_fields(memory, type);
        FOR_EACH(field, fields) {
            const CXType inner = clang_getCursorType(*field);
            const bool is_unnamed =
                clang_Cursor_isAnonymousRecordDecl(clang_getTypeDeclaration(inner));
            fprintf(out, " %s@%lld:%d", is_unnamed ? "" : cursor_name(memory, *field),
                    clang_Cursor_getOffsetOfField(*field), clang_getFieldDeclBitWidth(*field));
            describe(memory, inner, met, out);
        }
    }
    fputc(')', out);
}

void describe_layout(arena *memory, CXType type, FILE *out)
{
    describe(memory, type, &(cursors){0}, out);
}
