/* Matches directives with libclang's tree. A directive's statement is the outermost that starts at
 * the first token after its line. */
#include <stdlib.h>
#include <string.h>

#include "frontend/c/lower.h"
#include "frontend/directives/directives.h"

/* ---- Questions ---- */

int directive_from(const directives *ds, unsigned offset)
{
    int low = 0, high = ds->all.count;
    while (low < high) {
        const int middle = (low + high) / 2;
        if (ds->all.items[middle]->start < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const directive *directive_on(const directives *ds, unsigned statement, const directive *entered)
{
    const directive *found = NULL;
    for (int k = directive_from(ds, statement + 1) - 1; k > (entered ? entered->number : -1); k--) {
        if (ds->all.items[k]->statement != statement) break;
        if (ds->all.items[k]->is_placed) found = ds->all.items[k];
    }
    return found;
}

const directive *directive_around(const directive *d, unsigned leaves)
{
    while (d && !(d->leaves & leaves)) d = d->outer;
    return d;
}

bool directive_holds(const directive *d, unsigned offset)
{
    return offset >= d->start && offset < d->end;
}

/* ---- Statements ---- */

typedef struct {
    arena *memory;
    const char *text;
    directives *ds;
    LIST(directive *) implied;
    unsigned function;
} placing;

/* Where libclang's extent leaves out the semicolon, this does not. 0 if there is none. */
static unsigned statement_end(const placing *p, CXCursor statement)
{
    switch (statement.kind) {
    case CXCursor_CompoundStmt:
    case CXCursor_NullStmt:
    case CXCursor_DeclStmt: return cursor_end(statement);
    case CXCursor_ForStmt:
    case CXCursor_WhileStmt:
    case CXCursor_IfStmt:
    case CXCursor_SwitchStmt:
    case CXCursor_LabelStmt:
    case CXCursor_CaseStmt:
    case CXCursor_DefaultStmt:
    case CXCursor_UnexposedStmt: {
        const cursors parts = cursor_children(p->memory, statement);
        return parts.count ? statement_end(p, parts.items[parts.count - 1]) : 0;
    }
    default: {
        const unsigned next = next_token(p->text, cursor_end(statement));
        return p->text[next] == ';' ? next + 1 : 0;
    }
    }
}

static CXCursor core_of(const placing *p, CXCursor statement)
{
    if (statement.kind != CXCursor_CompoundStmt && statement.kind != CXCursor_UnexposedStmt)
        return statement;
    const cursors inner = cursor_children(p->memory, statement);
    return inner.count == 1 ? core_of(p, inner.items[0]) : statement;
}

/* 0 if it is written in a way that only the compiler can work out. */
static int64_t loops_covered(const directive *d)
{
    const clause *collapse = clause_of(d, "collapse"), *tile = clause_of(d, "tile");
    int64_t count = 1;
    if (collapse && collapse->argument &&
        !text_as_integer(collapse->argument + strlen(collapse->modifier), &count))
        return 0;
    if (tile && tile->argument)
        for (const char *at = tile->argument; *(at = printed_scan(at, ",")); at++) count++;
    return count;
}

static void note_counter(const placing *p, directive *d, CXCursor start)
{
    if (clang_getCursorBinaryOperatorKind(start) != CXBinaryOperator_Assign) return;
    CXCursor target = cursor_children(p->memory, start).items[0];
    while (target.kind == CXCursor_ParenExpr) target = cursor_children(p->memory, target).items[0];
    if (target.kind == CXCursor_DeclRefExpr)
        WORDS_ADD(p->memory, &d->counters, cursor_name(p->memory, target));
}

/* Other statements may stand beside an inner loop. It notes none unless it finds all. */
static bool note_loops(const placing *p, directive *d, CXCursor statement, int64_t count)
{
    const cursors parts = cursor_children(p->memory, statement);
    if (statement.kind == CXCursor_CompoundStmt || statement.kind == CXCursor_UnexposedStmt) {
        FOR_EACH(part, parts)
            if (note_loops(p, d, *part, count)) return true;
        return false;
    }
    if (statement.kind != CXCursor_ForStmt || !parts.count || count < 1 ||
        (count > 1 && !note_loops(p, d, parts.items[parts.count - 1], count - 1)))
        return false;
    LIST_PUSH(p->memory, d->loops, cursor_start(statement));
    note_counter(p, d, parts.items[0]);
    return true;
}

static void place(const placing *p, directive *d, CXCursor statement)
{
    const unsigned end = statement_end(p, statement);
    if (!end || d->is_placed || d->leaves & (ANY_STANDALONE | ANY_DECLARATIVE)) return;
    d->is_placed = true;
    d->function = p->function;
    d->end = end;
    d->core = cursor_start(core_of(p, statement));
    if (d->leaves & (OMP_LOOPS | OMP_SIMD | ACC_LOOP))
        note_loops(p, d, statement, loops_covered(d));
}

/* ---- Unmarked loops in `acc kernels` ---- */

/* A hook may not come between a loop and a hint such as `#pragma GCC ivdep`. */
static unsigned before_hints(const placing *p, unsigned statement)
{
    const char *start = p->text + statement, *line = start;
    while (line[-1] == ' ' || line[-1] == '\t') line--;
    while (line[-1] == '\n') {
        const char *newline = memrchr(p->text, '\n', (size_t)(line - 1 - p->text));
        if (!newline) break;
        line = newline + 1;
        const pragma hint = read_pragma(line);
        if (is_one_of(hint.words[0], "GCC clang unroll nounroll"))
            start = line;
        else if (*hint.words[0] || next_token(line, 0) != p->text + statement - line)
            break;
    }
    return (unsigned)(start - p->text);
}

static bool is_covered(const placing *p, const directive *kernels, unsigned loop)
{
    FOR_EACH(covered, kernels->loops)
        if (*covered == loop) return true;
    FOR_DIRECTIVES_IN(inner, p->ds, kernels)
    FOR_EACH(covered, (*inner)->loops)
        if (*covered == loop) return true;
    return false;
}

static void imply_directive(placing *p, CXCursor loop)
{
    const unsigned statement = cursor_start(loop), start = before_hints(p, statement);
    CXTranslationUnit parsed = clang_Cursor_getTranslationUnit(loop);
    const CXFile file = spot_of(clang_getCursorLocation(loop)).file;
    unsigned line;
    clang_getPresumedLocation(clang_getLocationForOffset(parsed, file, start), NULL, &line, NULL);
    directive *d = ARENA_NEW(p->memory, directive);
    *d = (directive){.name = "acc kernels",
                     .leaves = ACC_LOOP,
                     .line = (int)line,
                     .start = start,
                     .line_end = start,
                     .statement = statement,
                     .is_implied = true};
    place(p, d, loop);
    if (d->is_placed) LIST_PUSH(p->memory, p->implied, d);
}

/* ---- The walk ---- */

static void place_within(placing *p, CXCursor parent, const directive *kernels)
{
    const cursors children = cursor_children(p->memory, parent);
    FOR_EACH(child, children) {
        const unsigned start = cursor_start(*child), end = cursor_end(*child);
        if (parent.kind == CXCursor_TranslationUnit) p->function = start;
        const directive *around = kernels;
        const int next = directive_from(p->ds, start);
        for (int k = next - 1; k >= 0 && p->ds->all.items[k]->statement == start; k--) {
            directive *d = p->ds->all.items[k];
            if (clang_isStatement(parent.kind)) place(p, d, *child);
            if (d->is_placed && d->leaves & ACC_KERNELS) around = d;
        }
        if (around && child->kind == CXCursor_ForStmt && !is_covered(p, around, start))
            imply_directive(p, *child);
        if (around || (next < p->ds->all.count && p->ds->all.items[next]->start < end))
            place_within(p, *child, around);
    }
}

static int compare_starts(const void *first, const void *second)
{
    const directive *a = *(directive *const *)first, *b = *(directive *const *)second;
    return (a->start > b->start) - (a->start < b->start);
}

void place_directives(c_source *source)
{
    directives *ds = source->directives;
    if (!ds->all.count) return;
    placing p = {.memory = source->memory, .text = source_text(source), .ds = ds};
    place_within(&p, clang_getTranslationUnitCursor(source->expanded), NULL);
    FOR_EACH(each, p.implied) LIST_PUSH(p.memory, ds->all, *each);
    qsort(ds->all.items, (size_t)ds->all.count, sizeof *ds->all.items, compare_starts);
    const directive *open = NULL;
    for (int k = 0; k < ds->all.count; k++) {
        directive *d = ds->all.items[k];
        while (open && !directive_holds(open, d->start)) open = open->outer;
        d->number = k;
        d->outer = open;
        open = d;
    }
}
