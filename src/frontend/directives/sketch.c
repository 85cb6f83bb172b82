/* Writes the sketch of ir/sketch.h. libclang's cursors come in the order of the text, and so do the
 * directives, so the two are merged by their offsets. */
#include <string.h>

#include <stb_ds.h>

#include "frontend/c/linkage.h"
#include "frontend/directives/host.h"

typedef struct {
    ir_unit *unit;
    c_source *source;
    const char *text;
    const host_plan *plan;
    FILE *out;
    int next;            /* the first directive not yet written */
    LIST(unsigned) ends; /* of what is open */
    struct {
        const char *key;
        bool value;
    } *written; /* since the last line that opened or closed */
} sketcher;

static void write_fact(sketcher *s, const char *kind, const char *name)
{
    const char *line = arena_format(s->unit->memory, "%s%s%s\n", kind, *name ? "\t" : "", name);
    if (shgeti(s->written, line) < 0) fputs(line, s->out);
    shput(s->written, line, true);
}

static void open_scope(sketcher *s, const char *kind, const char *name, unsigned end)
{
    shfree(s->written);
    write_fact(s, kind, name);
    shfree(s->written);
    LIST_PUSH(s->unit->memory, s->ends, end);
}

static void close_scopes(sketcher *s, unsigned offset)
{
    for (; s->ends.count && s->ends.items[s->ends.count - 1] <= offset; s->ends.count--) {
        fputs("end\n", s->out);
        shfree(s->written);
    }
}

static void write_region(sketcher *s, const directive *d, const char *hook)
{
    CXTranslationUnit parsed = s->source->expanded;
    CXFile file = clang_getFile(
        parsed, take_string(s->unit->memory, clang_getTranslationUnitSpelling(parsed)));
    const ir_place place =
        source_place(s->source, clang_getLocationForOffset(parsed, file, d->start));
    open_scope(s, "region",
               arena_format(s->unit->memory, "%s\t%s:%d", hook, ir_file_name(s->unit, place.file),
                            place.line),
               d->end);
    FOR_EACH(c, d->clauses) write_fact(s, "clause", c->name);
}

static void write_directive(sketcher *s, const directive *d)
{
    const directive_plan *p = &s->plan->plans[d->number];
    if (clauses_have_effects(d)) write_fact(s, "call", "*");
    if (p->loop) {
        if (p->loop->outermost == d) open_scope(s, "loop", p->loop->hook, d->end);
    } else if (p->region) {
        write_region(s, d, p->region);
    } else if (d->leaves == OMP_ONCE && d->is_placed && !clause_of(d, "filter")) {
        open_scope(s, "once", "", d->end);
    } else if (d->leaves != ANY_DECLARATIVE && !d->is_implied) {
        const bool reads = d->leaves == ANY_ATOMIC && clause_of(d, "read");
        write_fact(s, "directive", reads ? "omp atomic read" : d->name);
    }
}

static void advance_to(sketcher *s, unsigned offset)
{
    const directives *ds = s->plan->directives;
    for (; s->next < ds->all.count && ds->all.items[s->next]->start <= offset; s->next++) {
        close_scopes(s, ds->all.items[s->next]->start);
        write_directive(s, ds->all.items[s->next]);
    }
    close_scopes(s, offset);
}

static const char *symbol_for(const sketcher *s, CXCursor declaration)
{
    arena *memory = s->unit->memory;
    if (clang_getCursorLinkage(declaration) == CXLinkage_External)
        return linker_name(memory, declaration);
    return arena_format(memory, "%s.%s", cursor_name(memory, declaration), s->source->tag);
}

static void write_use(sketcher *s, CXCursor cursor, const char *kind, const char *name)
{
    advance_to(s, cursor_start(cursor));
    write_fact(s, kind, name);
}

/* libclang does not show the built-in atomics as calls. */
static bool is_built_in_atomic(const sketcher *s, CXCursor cursor)
{
    const char *text = s->text + spot_of(clang_getCursorLocation(cursor)).offset;
    return starts_with(text, "__atomic_") || starts_with(text, "__c11_atomic_");
}

static enum CXChildVisitResult sketch_cursor(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    sketcher *s = data;
    if (cursor.kind == CXCursor_GCCAsmStmt) write_use(s, cursor, "call", "*");
    if (!clang_isExpression(cursor.kind)) return CXChildVisit_Recurse;
    const CXType type = cursor_type(cursor);
    if (clang_isVolatileQualifiedType(type) || type.kind == CXType_Atomic ||
        (cursor.kind == CXCursor_UnexposedExpr && is_built_in_atomic(s, cursor)))
        write_use(s, cursor, "volatile", "");
    if (cursor.kind != CXCursor_CallExpr && cursor.kind != CXCursor_DeclRefExpr)
        return CXChildVisit_Recurse;
    const CXCursor named = clang_getCursorReferenced(cursor);
    if (cursor.kind == CXCursor_CallExpr)
        write_use(s, cursor, "call",
                  named.kind == CXCursor_FunctionDecl ? symbol_for(s, named) : "*");
    else if (clang_Cursor_hasVarDeclGlobalStorage(named) == 1 && is_thread_local(s->source, named))
        write_use(s, cursor, "thread-local", symbol_for(s, named));
    return CXChildVisit_Recurse;
}

static void sketch_function(sketcher *s, CXCursor function)
{
    s->next = directive_from(s->plan->directives, cursor_start(function));
    open_scope(s, "function", symbol_for(s, function), cursor_end(function));
    if (source_has_error_in(s->source, function)) write_fact(s, "call", "*");
    clang_visitChildren(function, sketch_cursor, s);
    advance_to(s, cursor_end(function) - 1);
    close_scopes(s, UINT32_MAX);
}

const char *write_sketch(ir_unit *unit, c_source *source, const host_plan *plan)
{
    arena_text text;
    sketcher s = {.unit = unit,
                  .source = source,
                  .text = source_text(source),
                  .plan = plan,
                  .out = arena_open_text(&text)};
    const cursors all =
        cursor_children(unit->memory, clang_getTranslationUnitCursor(source->expanded));
    FOR_EACH(each, all)
        if (each->kind == CXCursor_FunctionDecl && clang_isCursorDefinition(*each) &&
            !clang_Location_isInSystemHeader(clang_getCursorLocation(*each)))
            sketch_function(&s, *each);
    shfree(s.written);
    return arena_close_text(unit->memory, &text);
}
