/* Decides which of libclang's errors matter. Host code in a kernel file may use extensions of GCC,
 * and calls launchers that are not declared yet, so errors there are left to the user's compiler.
 * But libclang drops or guesses what it cannot read, so none may touch what a kernel reaches. */
#include <string.h>

#include <stb_ds.h>

#include "frontend/c/source.h"
#include "ir/build.h"

enum { MOST_ERRORS = 20 };

typedef struct {
    arena *memory;
    cursors reached; /* kernels, then the declarations that they name */
    struct {
        const void *key;
        bool value;
    } *seen;
    bool has_guess;    /* one of them names a declaration that libclang gave up on */
    bool skips_bodies; /* of the functions that they call */
} closure;

static bool is_kernel(CXCursor cursor)
{
    if (cursor.kind != CXCursor_FunctionDecl || !clang_Cursor_hasAttrs(cursor)) return false;
    return clang_isCursorDefinition(cursor) && cursor_has_mark(cursor, "weft.kernel");
}

static enum CXChildVisitResult find_kernel(CXCursor cursor, CXCursor parent, CXClientData found)
{
    (void)parent;
    return (*(bool *)found = is_kernel(cursor)) ? CXChildVisit_Break : CXChildVisit_Continue;
}

bool source_defines_kernels(const c_source *source)
{
    bool found = false;
    clang_visitChildren(clang_getTranslationUnitCursor(source->expanded), find_kernel, &found);
    return found;
}

typedef struct {
    arena *memory;
    words names;
} definitions;

static enum CXChildVisitResult note_definition(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    definitions *found = data;
    const bool is_defined =
        cursor.kind == CXCursor_VarDecl ||
        (cursor.kind == CXCursor_FunctionDecl && clang_isCursorDefinition(cursor));
    if (is_defined && !clang_Location_isInSystemHeader(clang_getCursorLocation(cursor)))
        WORDS_ADD(found->memory, &found->names, cursor_name(found->memory, cursor));
    return CXChildVisit_Continue;
}

words source_definitions(arena *memory, const c_source *source)
{
    definitions found = {.memory = memory};
    clang_visitChildren(clang_getTranslationUnitCursor(source->expanded), note_definition, &found);
    return found.names;
}

static void add(closure *state, CXCursor declaration)
{
    if (!clang_isDeclaration(declaration.kind)) return;
    if (hmgeti(state->seen, cursor_identity(declaration)) >= 0) return;
    hmput(state->seen, cursor_identity(declaration), true);
    LIST_PUSH(state->memory, state->reached, declaration);
    state->has_guess |= clang_isInvalidDeclaration(declaration);
    if (declaration.kind == CXCursor_EnumConstantDecl)
        add(state, clang_getCursorSemanticParent(declaration));
}

static void add_unless_skipped(closure *state, CXCursor declaration)
{
    if (!state->skips_bodies || declaration.kind != CXCursor_FunctionDecl ||
        !clang_isCursorDefinition(declaration))
        add(state, declaration);
}

static enum CXChildVisitResult add_named(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    closure *state = data;
    if (cursor.kind == CXCursor_DeclRefExpr || cursor.kind == CXCursor_TypeRef) {
        add_unless_skipped(state, clang_getCursorReferenced(cursor));
        add_unless_skipped(state, clang_getCursorDefinition(cursor));
    }
    if (clang_isExpression(cursor.kind) && clang_getCursorType(cursor).kind == CXType_Dependent)
        state->has_guess = true;
    return CXChildVisit_Recurse;
}

static void close_over_names(closure *state)
{
    for (int k = 0; k < state->reached.count; k++)
        clang_visitChildren(state->reached.items[k], add_named, state);
    hmfree(state->seen);
}

static bool any_holds(cursors declarations, spot where)
{
    FOR_EACH(declaration, declarations) {
        if (!clang_isDeclaration(declaration->kind)) continue;
        const CXSourceRange extent = clang_getCursorExtent(*declaration);
        const spot first = spot_of(clang_getRangeStart(extent));
        if (!clang_File_isEqual(first.file, where.file) || where.offset < first.offset) continue;
        if (where.offset <= spot_of(clang_getRangeEnd(extent)).offset) return true;
    }
    return false;
}

static bool matters(const closure *state, cursors top_level, CXDiagnostic error)
{
    arena *memory = state->memory;
    const CXSourceLocation location = clang_getDiagnosticLocation(error);
    const char *category = take_string(memory, clang_getDiagnosticCategoryText(error));
    CXString marked;
    clang_getPresumedLocation(location, &marked, NULL, NULL);
    if (ends_with(take_string(memory, marked), ".weft.h")) return false;
    if (any_holds(state->reached, spot_of(location))) return true;
    if (clang_Location_isInSystemHeader(location) || !strcmp(category, "Semantic Issue"))
        return false;
    return !any_holds(top_level, spot_of(location));
}

static void report(ir_unit *unit, c_source *file, const closure *state, bool all)
{
    CXTranslationUnit source = file->expanded;
    const cursors top_level = cursor_children(unit->memory, clang_getTranslationUnitCursor(source));
    const unsigned count = clang_getNumDiagnostics(source);
    for (unsigned k = 0; k < count && unit->error_count < MOST_ERRORS; k++) {
        CXDiagnostic error = clang_getDiagnostic(source, k);
        if (clang_getDiagnosticSeverity(error) >= CXDiagnostic_Error &&
            (all || matters(state, top_level, error)))
            ir_error(unit, source_place(file, clang_getDiagnosticLocation(error)), "%s",
                     take_string(unit->memory, clang_getDiagnosticSpelling(error)));
        clang_disposeDiagnostic(error);
    }
}

void report_errors(ir_unit *unit, c_source *source, bool has_kernels)
{
    CXTranslationUnit parsed = source->expanded;
    if (!clang_getNumDiagnostics(parsed)) return;
    closure state = {.memory = unit->memory};
    const cursors top_level = cursor_children(unit->memory, clang_getTranslationUnitCursor(parsed));
    FOR_EACH(cursor, top_level) {
        if (is_kernel(*cursor)) add(&state, *cursor);
    }
    close_over_names(&state);
    report(unit, source, &state, false);
    /* The word is left when <weft/kernel.h> was forgotten. */
    if ((state.has_guess || (!has_kernels && strstr(source_text(source), "WEFT_KERNEL"))) &&
        !unit->error_count)
        report(unit, source, &state, true);
}

/* ---- One function at a time, for a file that offers all of them ---- */

typedef struct {
    CXSourceLocation location;
    unsigned offset;
    const char *message;
} known_error;

struct error_list {
    LIST(known_error) all;
};

static void list_errors(c_source *source)
{
    source->errors = ARENA_NEW(source->memory, struct error_list);
    const unsigned count = clang_getNumDiagnostics(source->expanded);
    for (unsigned k = 0; k < count; k++) {
        CXDiagnostic error = clang_getDiagnostic(source->expanded, k);
        const CXSourceLocation location = clang_getDiagnosticLocation(error);
        if (clang_getDiagnosticSeverity(error) >= CXDiagnostic_Error)
            LIST_PUSH(
                source->memory, source->errors->all,
                (known_error){location, spot_of(location).offset,
                              take_string(source->memory, clang_getDiagnosticSpelling(error))});
        clang_disposeDiagnostic(error);
    }
}

static const known_error *first_error_in(c_source *source, CXCursor declaration)
{
    if (!source->errors) list_errors(source);
    const unsigned start = cursor_start(declaration), end = cursor_end(declaration);
    FOR_EACH(error, source->errors->all)
        if (error->offset >= start && error->offset <= end) return error;
    return NULL;
}

bool source_has_error_in(c_source *source, CXCursor declaration)
{
    return first_error_in(source, declaration);
}

bool report_errors_of(ir_unit *unit, c_source *source, CXCursor definition)
{
    if (!clang_getNumDiagnostics(source->expanded)) return false;
    closure state = {.memory = unit->memory, .skips_bodies = true};
    add(&state, definition);
    close_over_names(&state);
    FOR_EACH(declaration, state.reached) {
        const known_error *error = first_error_in(source, *declaration);
        if (!error) continue;
        ir_error(unit, source_place(source, error->location), "%s", error->message);
        return true;
    }
    if (state.has_guess)
        ir_error(unit, source_place(source, clang_getCursorLocation(definition)),
                 "libclang cannot read a declaration that this function uses");
    return state.has_guess;
}
