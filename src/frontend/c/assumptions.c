/* The guard against libclang and the user's compiler reading C differently. Lowering notes each
 * type, layout, constant and _Generic choice that it takes from libclang. They are then written as
 * static assertions into a copy of the preprocessed text, each beside its own expression, so that
 * scopes and pragmas are those of the original:
 *
 *     sizeof(cell)   becomes   __builtin_choose_expr(1, sizeof(cell), sizeof(struct {
 *                                  _Static_assert(sizeof(cell) == 24, ""); char c; }))
 *
 * Host code in that copy may not compile, since launchers are not declared yet. So a line marker
 * gives each assertion a line in a file of its own, and only errors in that file count. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <stb_ds.h>

#include "frontend/c/lower.h"

/* A longer expression is passed over, and the next one with its type is taken. */
enum { LONGEST_TEXT = 600, MOST_PLAIN_REALS = 500 };

#define ASSERTIONS_FILE "weft-assertions"

struct assumption {
    CXCursor cursor;
    const char *subject;    /* for the message */
    const char *assertions; /* as a struct's members, on one line */
    unsigned start, end;    /* of the expression; both 0 if it means the same anywhere */
};

/* ---- Text ---- */

const char *text_between(lowering *l, unsigned start, unsigned end)
{
    if (end < start || end > l->text_bytes) return "";
    char *text = arena_alloc(l->memory, end - start + 1), *to = text;
    for (const char *from = l->text + start; from < l->text + end; from++) {
        if (from[0] == '\n' && from[1] == '#')
            from = strchrnul(from + 1, '\n') - 1;
        else
            *to++ = (char)(*from == '\n' ? ' ' : *from);
    }
    return text;
}

/* NULL unless it can be written a second time: braces may define a tag or a label. */
static const char *repeatable(const char *text)
{
    return *text && strlen(text) <= LONGEST_TEXT && !strchr(text, '{') ? text : NULL;
}

static const char *text_of(lowering *l, CXCursor cursor)
{
    const unsigned start = cursor_start(cursor), end = cursor_end(cursor);
    return end - start > 16 * LONGEST_TEXT ? NULL : repeatable(text_between(l, start, end));
}

static void assume(lowering *l, CXCursor cursor, const char *subject, const char *assertions)
{
    const assumption noted = {cursor, subject, assertions, cursor_start(cursor),
                              cursor_end(cursor)};
    if (*assertions)
        LIST_PUSH(l->memory, l->source->assumptions, arena_copy(l->memory, &noted, sizeof noted));
}

/* Whether this is the first call for the key. */
static bool is_new(lowering *l, const void *key)
{
    if (hmgeti(l->assumed, key) >= 0) return false;
    hmput(l->assumed, key, true);
    return true;
}

/* ---- Types ---- */

static void assert_type(lowering *l, FILE *out, const char *object, CXType type);

static void assert_members(lowering *l, FILE *out, const char *object, CXType record, int64_t start)
{
    const cursors fields = record_fields(l->memory, record);
    FOR_EACH(field, fields) {
        if (clang_Cursor_isBitField(*field)) continue;
        const CXType type = cursor_type(*field);
        const int64_t offset = start + clang_Cursor_getOffsetOfField(*field) / 8;
        const char *name = cursor_name(l->memory, *field);
        if (!is_identifier(name)) {
            assert_members(l, out, object, type, offset);
            continue;
        }
        fprintf(out, "_Static_assert(__builtin_offsetof(__typeof__(%s), %s) == %" PRId64 ", \"\");",
                object, name, offset);
        assert_type(l, out, arena_format(l->memory, "%s.%s", object, name), type);
    }
}

/* Only a warning shows that GCC stores a record's numbers in the other order. */
static void assert_record(lowering *l, FILE *out, const char *object, CXType type)
{
    if (!is_new(l, cursor_identity(clang_getTypeDeclaration(type)))) return;
    fprintf(out, "_Static_assert(sizeof(%s) == %lld, \"\");", object, clang_Type_getSizeOf(type));
    if (l->source->is_gcc)
        fprintf(out,
                "_Static_assert(sizeof(union __attribute__((__scalar_storage_order__("
                "\"little-endian\"))) { __typeof__(%s) record; int other; }), \"\");",
                object);
    assert_members(l, out, object, type, 0);
}

/* Clang 14 takes no floating arithmetic in an assertion. 8 is the class of floating types. */
static void assert_number(FILE *out, const char *object, const ir_type *type)
{
    fprintf(out, "_Static_assert(sizeof(%s) == %d && ", object, (int)type->bytes);
    if (type->kind == TYPE_FLOAT)
        fprintf(out, "__builtin_classify_type(%s) == 8, \"\");", object);
    else
        fprintf(out,
                "__builtin_classify_type(%1$s) != 8 && ((__typeof__(%1$s))-1 < 0) == %2$d && "
                "(__typeof__(%1$s))2 == %3$d, \"\");",
                object, type->is_signed, type->kind == TYPE_BOOL ? 1 : 2);
}

/* A record that is only pointed to may still be incomplete here. */
static void assert_target(lowering *l, FILE *out, const char *pointer, CXType target)
{
    target = clang_getCanonicalType(target);
    if (target.kind != CXType_Record && target.kind != CXType_Enum)
        assert_type(l, out, arena_format(l->memory, "(*%s)", pointer), target);
}

static void assert_type(lowering *l, FILE *out, const char *object, CXType type)
{
    type = clang_getCanonicalType(type);
    if (type_is_arithmetic(type)) {
        assert_number(out, object, c_type_of(l, type, clang_getNullCursor())->ir);
    } else if (type.kind == CXType_Complex) {
        assert_type(l, out, arena_format(l->memory, "(__real__ %s)", object),
                    clang_getElementType(type));
    } else if (type.kind == CXType_Record && clang_Type_getSizeOf(type) > 0) {
        assert_record(l, out, object, type);
    } else if (type.kind == CXType_Pointer) {
        assert_target(l, out, object, clang_getPointeeType(type));
    } else if (type_is_array(type)) {
        if (type.kind == CXType_ConstantArray && !type_is_variably_modified(type))
            fprintf(out,
                    "_Static_assert(__builtin_constant_p(sizeof(%1$s)) ? sizeof(%1$s) == %2$lld : "
                    "1, \"\");",
                    object, clang_Type_getSizeOf(type));
        assert_type(l, out, arena_format(l->memory, "%s[0]", object),
                    clang_getArrayElementType(type));
    }
}

void assume_type(lowering *l, const node *n)
{
    const CXType written = clang_getCursorType(n->cursor), type = clang_getCanonicalType(written);
    const CXCursor named = clang_getCursorReferenced(n->cursor);
    /* The step into an anonymous member has no text of its own. */
    if (clang_Cursor_isAnonymousRecordDecl(clang_getTypeDeclaration(type))) return;
    const bool is_name = n->kind == CXCursor_DeclRefExpr;
    const void *key = is_name ? cursor_identity(named) : written.data[0];
    if (hmgeti(l->assumed, key) >= 0) return;
    const char *text = text_of(l, n->cursor);
    if (!text || !is_new(l, key)) return;
    const char *object = arena_format(l->memory, "(%s)", text);
    arena_text assertions;
    FILE *out = arena_open_text(&assertions);
    /* libclang shows an array parameter as an array, also in what is computed from it. */
    if (type_is_array(type) && !(is_name && named.kind == CXCursor_VarDecl))
        assert_target(l, out, object, clang_getArrayElementType(type));
    else
        assert_type(l, out, object, type);
    assume(l, n->cursor, "the type or layout of this", arena_close_text(l->memory, &assertions));
}

void assume_record_behind(lowering *l, const node *pointer)
{
    const CXType type = cursor_type(pointer->cursor);
    const CXType record = clang_getCanonicalType(
        type_is_array(type) ? clang_getArrayElementType(type) : clang_getPointeeType(type));
    if (hmgeti(l->assumed, cursor_identity(clang_getTypeDeclaration(record))) >= 0) return;
    const char *text = text_of(l, pointer->cursor);
    if (!text) return;
    arena_text assertions;
    assert_type(l, arena_open_text(&assertions), arena_format(l->memory, "(*(%s))", text), record);
    assume(l, pointer->cursor, "the layout of what this points to",
           arena_close_text(l->memory, &assertions));
}

/* ---- Values ---- */

/* The text of a constant may lack the conversion that its place gives it. */
static const char *cast_to(lowering *l, const ir_type *type)
{
    if (type->kind == TYPE_FLOAT) return type->bytes == 4 ? "(double)(float)" : "(double)";
    if (type->kind == TYPE_BOOL) return "(_Bool)";
    static const char *const names[] = {[1] = "char", [2] = "short", [4] = "int", [8] = "long"};
    return arena_format(l->memory, "(%ssigned %s)", type->is_signed ? "" : "un",
                        names[type->bytes]);
}

void assume_constant(lowering *l, CXCursor cursor, const ir_expr *constant)
{
    const char *text = text_of(l, cursor);
    if (!text || (constant->type->kind == TYPE_FLOAT && !isfinite(constant->real))) return;
    /* These mean something else where the assertion stands. */
    if (strstr(text, "__builtin_LINE") || strstr(text, "__func__") || strstr(text, "FUNCTION__"))
        return;
    /* A table may have millions of plain numbers, and a flag that changes one changes the first. */
    const bool is_real = constant->type->kind == TYPE_FLOAT;
    const bool is_plain = strchr("0123456789.-", *text) && !strpbrk(text, " (*/'");
    if (is_plain && (!is_real || l->plain_reals_assumed++ > MOST_PLAIN_REALS)) return;
    const char *number =
        is_real ? arena_format(l->memory, "%aL", constant->real)
        : constant->type->is_signed
            ? arena_format(l->memory, "(long long)%#" PRIx64 "ULL", constant->integer)
            : arena_format(l->memory, "%#" PRIx64 "ULL", constant->integer);
    assume(
        l, cursor, "the value of this constant",
        arena_format(l->memory,
                     "_Static_assert(__builtin_constant_p(%1$s) ? %2$s(%1$s) == %3$s : 1, \"\");",
                     text, cast_to(l, constant->type), number));
}

/* Clang cannot compare wide strings while it compiles, and they are Unicode without a flag. */
void assume_string(lowering *l, const node *literal, const unsigned char *data, int64_t bytes)
{
    const char *text = text_between(l, cursor_start(literal->cursor), cursor_end(literal->cursor));
    const CXType type = cursor_type(literal->cursor);
    const bool is_wide = clang_Type_getSizeOf(type) != clang_getArraySize(type);
    if (!strchr(text, '"') || (is_wide && !l->source->is_gcc) || !is_new(l, literal)) return;
    arena_text assertions;
    FILE *out = arena_open_text(&assertions);
    fprintf(out, "_Static_assert(__builtin_memcmp(%s, \"", text);
    for (int64_t k = 0; k < bytes; k++) fprintf(out, "\\%o", data[k]);
    fprintf(out, "\", sizeof(%1$s) < %2$" PRId64 " ? sizeof(%1$s) : %2$" PRId64 ") == 0, \"\");",
            text, bytes);
    const assumption noted = {literal->cursor, "the bytes of this string",
                              arena_close_text(l->memory, &assertions), 0, 0};
    LIST_PUSH(l->memory, l->source->assumptions, arena_copy(l->memory, &noted, sizeof noted));
}

/* The same selection, with each association's number in place of its expression. */
void assume_choice(lowering *l, const node *generic, int choice)
{
    if (!is_new(l, generic)) return;
    const char *text = text_of(l, node_child(generic, 0)->cursor);
    for (int k = 1; text && k < generic->children.count; k++) {
        const char *head =
            repeatable(text_between(l, cursor_end(node_child(generic, k - 1)->cursor),
                                    cursor_start(node_child(generic, k)->cursor)));
        text = head ? arena_format(l->memory, "%s%s%d", text, head, k) : NULL;
    }
    if (text)
        assume(l, generic->cursor, "which association this selects",
               arena_format(l->memory, "_Static_assert(_Generic(%s) == %d, \"\");", text, choice));
}

/* ---- The compiler's turn ---- */

typedef struct {
    unsigned offset;
    int number; /* of the assumption that ends here, counting from 1; or 0 where one starts */
} insertion;

static int compare_insertions(const void *first, const void *second)
{
    const insertion *a = first, *b = second;
    return a->offset != b->offset ? (a->offset < b->offset ? -1 : 1) : b->number - a->number;
}

static void write_assertions(FILE *out, int number, const char *assertions)
{
    fprintf(out, "struct {\n# %d \"" ASSERTIONS_FILE "\"\n%s\n# 1 \"source\"\nchar weft_c; }",
            number, assertions);
}

/* Line markers, and pragmas that would restrict the code's form or silence a warning. */
static bool is_left_out(const char *line)
{
    if (line[0] != '#') return false;
    const pragma p = read_pragma(line);
    return !*p.words[0] || is_one_of(p.words[0], "omp acc") ||
           is_one_of(p.words[1], "diagnostic system_header");
}

const char *assumptions_as_assertions(const c_source *source)
{
    LIST(insertion) insertions = {0};
    const int count = source->assumptions.count;
    for (int k = 0; k < count; k++) {
        const assumption *a = source->assumptions.items[k];
        if (!a->end) continue;
        LIST_PUSH(source->memory, insertions, (insertion){a->start, 0});
        LIST_PUSH(source->memory, insertions, (insertion){a->end, k + 1});
    }
    LIST_PUSH(source->memory, insertions, (insertion){UINT32_MAX, 0});
    qsort(insertions.items, (size_t)insertions.count, sizeof(insertion), compare_insertions);

    arena_text copy;
    FILE *out = arena_open_text(&copy);
    fputs("# 1 \"source\"\n", out);
    const char *text = source_text(source);
    const insertion *next = insertions.items;
    for (const char *at = text; *at; at++) {
        if ((at == text || at[-1] == '\n') && is_left_out(at)) at += strcspn(at, "\n");
        for (; next->offset <= at - text; next++) {
            fputs(next->number ? ", sizeof(" : " __builtin_choose_expr(1, ", out);
            if (!next->number) continue;
            write_assertions(out, next->number,
                             source->assumptions.items[next->number - 1]->assertions);
            fputs("))", out);
        }
        if (!*at) break;
        fputc(*at, out);
    }
    /* One more, which must fail. */
    for (int k = 0; k <= count; k++) {
        if (k < count && source->assumptions.items[k]->end) continue;
        write_assertions(out, k + 1,
                         k < count ? source->assumptions.items[k]->assertions
                                   : "_Static_assert(0, \"\");");
        fputs(";\n", out);
    }
    return arena_close_text(source->memory, &copy);
}

bool report_failed_assumptions(ir_unit *unit, c_source *source, const char *messages)
{
    const int count = source->assumptions.count;
    bool *has_failed = ARENA_ARRAY(source->memory, bool, count + 1);
    char *rest = arena_format(source->memory, "%s", messages);
    for (const char *line; (line = strsep(&rest, "\n"));) {
        const char *at = strstr(line, ASSERTIONS_FILE ":");
        const long k = at ? strtol(at + strlen(ASSERTIONS_FILE ":"), NULL, 10) - 1 : -1;
        const bool is_reversed = strstr(line, "scalar storage order");
        if (k < 0 || k > count || has_failed[k] || !(is_reversed || strstr(line, "error: ")))
            continue;
        has_failed[k] = true;
        if (k == count) continue;
        const assumption *a = source->assumptions.items[k];
        const ir_place place = source_place(source, clang_getCursorLocation(a->cursor));
        if (is_reversed)
            ir_error(unit, place,
                     "a kernel cannot use a struct or union with a reversed storage order; swap "
                     "its bytes with __builtin_bswap32 or its kin");
        else
            ir_error(unit, place,
                     "your compiler and libclang, which reads kernels, disagree on %s; write it "
                     "without the flag, pragma or extension that it depends on",
                     a->subject);
    }
    return has_failed[count];
}
