/* Marks the lives of the stack arrays that a launch may be given, with <weft/detail/marks.h>. A
 * mark is a variable with a cleanup, declared after its array:
 *
 *     double u[n]; void *volatile weft_mark_1 __attribute__((cleanup(...))) =
 * weft_mark_begin_(...);
 *
 * No jump may pass such a declaration. Where one would, the variable is declared as NULL at the
 * start of the nearest block that no jump enters, and is set after the array.
 *
 * An array without a mark is copied for each launch, so whatever is in doubt gets none. */
#include <string.h>

#include "frontend/c/amend.h"
#include "frontend/c/lower.h"

/* Only whole pages can stay on a device, so a smaller array gains little from its mark, and the two
 * calls would slow a function that does no more than fill it. */
enum { LEAST_BYTES = 32 << 10 };

typedef struct {
    unsigned from, to;
} jump;

typedef struct enclosing {
    CXCursor cursor;
    const struct enclosing *outer;
} enclosing;

typedef struct {
    amendment *a;
    escapes *escapes;
    bool offloads; /* the compiler may build parts of the file for a device, which has no marks */
    int count;
    /* Of the function being marked: */
    CXCursor body;
    LIST(jump) jumps;
    cursors returned;
    bool has_computed_jumps, has_variable_arrays, has_directives, is_unreadable, has_blocks;
    int least_bytes;
} marker;

static bool has_text(const marker *m, CXCursor cursor, const char *text)
{
    const unsigned start = cursor_start(cursor);
    return memmem(m->a->text + start, cursor_end(cursor) - start, text, strlen(text));
}

/* ---- A first look at a function ---- */

static void note_returned(marker *m, CXCursor value)
{
    for (;;) {
        const cursors inner = cursor_children(m->a->memory, value);
        if (inner.count != 1 || value.kind == CXCursor_MemberRefExpr) break;
        value = inner.items[0];
    }
    if (value.kind == CXCursor_DeclRefExpr)
        LIST_PUSH(m->a->memory, m->returned, clang_getCursorReferenced(value));
}

static void survey(marker *m, CXCursor cursor, unsigned switched_at)
{
    arena *memory = m->a->memory;
    if (cursor.kind == CXCursor_SwitchStmt) switched_at = cursor_start(cursor);
    if (cursor.kind == CXCursor_CaseStmt || cursor.kind == CXCursor_DefaultStmt)
        LIST_PUSH(memory, m->jumps, (jump){switched_at, cursor_start(cursor)});
    if (cursor.kind == CXCursor_LabelRef)
        LIST_PUSH(memory, m->jumps,
                  (jump){cursor_start(cursor), cursor_start(clang_getCursorReferenced(cursor))});
    m->has_computed_jumps |= cursor.kind == CXCursor_AddrLabelExpr ||
                             (cursor.kind == CXCursor_GCCAsmStmt && has_text(m, cursor, "goto"));
    m->has_variable_arrays |=
        cursor.kind == CXCursor_VarDecl && type_is_variably_modified(cursor_type(cursor));
    const cursors children = cursor_children(memory, cursor);
    if (cursor.kind == CXCursor_ReturnStmt && children.count &&
        cursor_type(children.items[0]).kind == CXType_Record)
        note_returned(m, children.items[0]);
    FOR_EACH(child, children) survey(m, *child, switched_at);
}

static bool is_entered(const marker *m, unsigned start, unsigned end)
{
    FOR_EACH(j, m->jumps)
        if (j->to >= start && j->to < end && (j->from < start || j->from >= end)) return true;
    return false;
}

/* ---- Where a mark is declared ---- */

/* After what must lead a block: local labels, and the pragmas for floating point. */
static unsigned start_of_contents(const marker *m, CXCursor block)
{
    const char *text = m->a->text, *start = text + cursor_start(block) + 1;
    for (const char *at = start;;) {
        at += strspn(at, " \t\n");
        const pragma p = read_pragma(at);
        const bool leads = is_one_of(p.words[0], "STDC float_control") || !strcmp(p.words[1], "fp");
        if (*at == '#' && (leads || !*p.words[0]))
            at = strchrnul(at, '\n');
        else if (starts_with(at, "__label__"))
            start = at = strchrnul(at, ';') + 1;
        else
            return (unsigned)(start - text);
        /* What follows a pragma needs a line of its own, which a directive may have. */
        if (leads) {
            while (at[0] && at[1] == '#' && !*read_pragma(at + 1).words[0])
                at = strchrnul(at + 1, '\n');
            start = at + 1;
        }
    }
}

static const char *mark_declaration(const marker *m, const char *value)
{
    return arena_format(m->a->memory,
                        " void *volatile weft_mark_%d __attribute__((__cleanup__(weft_mark_end_)))"
                        " = %s; ",
                        m->count, value);
}

/* No computed jump may leave its block either, so with those only the function's body will do. */
static void declare_ahead(const marker *m, const enclosing *place)
{
    const char *declaration = mark_declaration(m, "0");
    for (; place->outer; place = place->outer) {
        const unsigned start = cursor_start(place->cursor), end = cursor_end(place->cursor);
        if (m->has_computed_jumps) continue;
        if (place->cursor.kind == CXCursor_CompoundStmt && !is_entered(m, start + 1, end)) break;
        if (place->cursor.kind == CXCursor_SwitchStmt && m->a->text[end - 1] == '}' &&
            !is_entered(m, start, end)) {
            amend_at(m->a, start, "{%s", declaration);
            amend_at(m->a, end, "}");
            return;
        }
    }
    amend_at(m->a, start_of_contents(m, place->cursor), "%s", declaration);
}

/* ---- What is marked ---- */

static bool holds_array(arena *memory, CXType type)
{
    if (type.kind != CXType_Record) return type_is_array(type);
    const cursors fields = record_fields(memory, type);
    FOR_EACH(field, fields)
        if (holds_array(memory, cursor_type(*field))) return true;
    return false;
}

/* Clang builds a struct that is returned in the caller's memory, which outlives the mark. */
static bool is_returned(const marker *m, CXCursor variable)
{
    FOR_EACH(each, m->returned)
        if (cursor_identity(*each) == cursor_identity(variable)) return true;
    return false;
}

static bool needs_mark(const marker *m, CXCursor variable)
{
    const CXType type = cursor_type(variable);
    const enum CX_StorageClass storage = clang_Cursor_getStorageClass(variable);
    if ((storage != CX_SC_None && storage != CX_SC_Auto) || clang_isInvalidDeclaration(variable))
        return false;
    const bool may_be_large = !m->least_bytes || type_is_variably_modified(type) ||
                              clang_Type_getSizeOf(type) >= m->least_bytes;
    const bool is_aggregate = m->least_bytes ? holds_array(m->a->memory, type)
                                             : type.kind == CXType_Record || type_is_array(type);
    return is_aggregate && may_be_large && !is_returned(m, variable) &&
           (m->is_unreadable || address_escapes(m->escapes, variable));
}

static const char *beginning(const marker *m, CXCursor variable)
{
    return arena_format(m->a->memory, "weft_mark_begin_(&%1$s, sizeof %1$s, %2$d)",
                        cursor_name(m->a->memory, variable), m->least_bytes);
}

/* The user's own cleanup may read the array, so it must run first. */
static void mark_variable(marker *m, CXCursor variable, const enclosing *statement)
{
    const enclosing *block = statement->outer;
    if (block->cursor.kind == CXCursor_ForStmt) return;
    while (block->cursor.kind != CXCursor_CompoundStmt) block = block->outer;
    if (m->offloads && block->outer) return;
    const unsigned after = cursor_end(statement->cursor);
    m->count++;
    if (!m->has_computed_jumps && !has_text(m, statement->cursor, "cleanup") &&
        !is_entered(m, after, cursor_end(block->cursor))) {
        amend_at(m->a, after, "%s", mark_declaration(m, beginning(m, variable)));
    } else if (!type_is_variably_modified(cursor_type(variable)) &&
               !(m->has_computed_jumps && m->has_directives)) {
        declare_ahead(m, block);
        amend_at(m->a, after, " weft_mark_%d = %s; ", m->count, beginning(m, variable));
    }
}

/* The end of an array of variable length frees such blocks too, and threads would share the list.
 */
static void mark_alloca(marker *m, CXCursor call)
{
    if (m->has_variable_arrays || m->has_directives || !address_escapes(m->escapes, call)) return;
    if (!m->has_blocks)
        amend_at(m->a, start_of_contents(m, m->body),
                 " void **volatile weft_blocks __attribute__((__cleanup__(weft_mark_end_blocks_)))"
                 " = 0; ");
    m->has_blocks = true;
    const CXCursor bytes = clang_Cursor_getArgument(call, 0);
    amend_at(m->a, cursor_start(call), "({ unsigned long weft_bytes; void *weft_start = ");
    amend_at(m->a, cursor_start(bytes), "weft_bytes = (");
    amend_at(m->a, cursor_end(bytes), ")");
    amend_at(m->a, cursor_end(call),
             "; if (weft_bytes >= %d) weft_mark_begin_block_(&weft_blocks, "
             "__builtin_alloca(2 * sizeof(void *)), weft_start, weft_bytes); weft_start; })",
             m->least_bytes);
}

static void mark_within(marker *m, const enclosing *place)
{
    const cursors children = cursor_children(m->a->memory, place->cursor);
    FOR_EACH(child, children) {
        if (child->kind == CXCursor_VarDecl && place->cursor.kind == CXCursor_DeclStmt &&
            needs_mark(m, *child))
            mark_variable(m, *child, place);
        if (is_alloca_call(m->a->memory, *child))
            mark_alloca(m, *child);
        else if (child->kind != CXCursor_UnaryExpr)
            mark_within(m, &(enclosing){*child, place});
    }
}

static void mark_function(marker *m, CXCursor function)
{
    const cursors parts = cursor_children(m->a->memory, function);
    if (!parts.count || parts.items[parts.count - 1].kind != CXCursor_CompoundStmt) return;
    const bool is_cold = function_launches(m->escapes, function) ||
                         !strcmp(cursor_name(m->a->memory, function), "main");
    if (m->offloads && !is_cold && !function_has_loops(m->escapes, function)) return;
    *m = (marker){m->a, m->escapes, m->offloads, m->count, .body = parts.items[parts.count - 1]};
    m->least_bytes = is_cold ? 0 : LEAST_BYTES;
    m->has_directives = has_text(m, m->body, "#pragma omp") || has_text(m, m->body, "#pragma acc");
    m->is_unreadable = source_has_error_in(m->a->source, function);
    survey(m, m->body, 0);
    FOR_EACH(part, parts) {
        if (part->kind != CXCursor_ParmDecl || cursor_type(*part).kind != CXType_Record ||
            !needs_mark(m, *part))
            continue;
        m->count++;
        amend_at(m->a, start_of_contents(m, m->body), "%s",
                 mark_declaration(m, beginning(m, *part)));
    }
    mark_within(m, &(enclosing){m->body, NULL});
}

void add_stack_marks(amendment *a)
{
    const cursors all =
        cursor_children(a->memory, clang_getTranslationUnitCursor(a->source->expanded));
    cursors functions = {0};
    FOR_EACH(each, all)
        if (each->kind == CXCursor_FunctionDecl && clang_isCursorDefinition(*each) &&
            !clang_Location_isInSystemHeader(clang_getCursorLocation(*each)))
            LIST_PUSH(a->memory, functions, *each);
    marker m = {.a = a,
                .escapes = escapes_find(a->memory, a->text, functions),
                .offloads = has_offload_directive(a->text)};
    FOR_EACH(function, functions) mark_function(&m, *function);
    escapes_release(m.escapes);
}
