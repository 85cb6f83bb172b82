/* The front end's entry: finds a file's kernels and lowers each, or the functions that it offers to
 * the kernels of other files. */
#include <string.h>

#include <stb_ds.h>

#include "frontend/c/linkage.h"

enum { MOST_REASONS = 5 };

lowering open_lowering(ir_unit *unit, c_source *source, bool with_directives)
{
    lowering l = {.unit = unit, .memory = unit->memory, .source = source};
    if (with_directives) l.directives = source->directives;
    l.text = source_text(source);
    l.text_bytes = strlen(l.text);
    find_pragmas(&l);
    return l;
}

void close_lowering(lowering *l)
{
    hmfree(l->symbols);
    hmfree(l->assumed);
    shfree(l->reported);
    shfree(l->weak_names);
}

static void add_kernel(lowering *l, void *context)
{
    const CXCursor cursor = *(const CXCursor *)context;
    if (cursor.kind != CXCursor_FunctionDecl)
        refuse_at(l, cursor, "only a function can be a kernel; remove WEFT_KERNEL");
    if (clang_isCursorDefinition(cursor) && !symbol_of(l, cursor)->has_failed)
        LIST_PUSH(l->memory, l->unit->kernels, lower_kernel(l, cursor));
}

static enum CXChildVisitResult visit_declaration(CXCursor cursor, CXCursor parent, CXClientData l)
{
    (void)parent;
    if (clang_isDeclaration(cursor.kind) && cursor_has_mark(cursor, "weft.kernel"))
        attempt(l, add_kernel, &cursor);
    return CXChildVisit_Continue;
}

void lower_unit(ir_unit *unit, c_source *source)
{
    lowering l = open_lowering(unit, source, false);
    clang_visitChildren(clang_getTranslationUnitCursor(source->expanded), visit_declaration, &l);
    close_lowering(&l);
}

/* ---- Offers ---- */

static void lower_offer(lowering *l, void *definition)
{
    lower_helper(l, *(const CXCursor *)definition, NULL);
}

static const char *reasons_from(const ir_unit *unit, int first)
{
    arena_text text;
    FILE *out = arena_open_text(&text);
    for (int k = first; k < unit->errors.count && k < first + MOST_REASONS; k++)
        if (k == first || unit->errors.items[k] != unit->errors.items[k - 1])
            fprintf(out, "\n    %s", unit->errors.items[k]);
    return arena_close_text(unit->memory, &text);
}

/* What only the passes for loops can take out. */
static bool report_section(ir_stmt *stmt, void *l)
{
    if (ir_attribute_of(stmt->attributes, "atomic") ||
        ir_attribute_of(stmt->attributes, "critical"))
        report_refusal(l, stmt->place, REFUSAL_OF_SECTIONS);
    return true;
}

static bool report_host_call(ir_expr *expr, void *l)
{
    if (expr->kind == EXPR_CALL && ir_attribute_of(expr->function->attributes, "refusal"))
        report_refusal(l, expr->place, refusal_of_call(l, expr->function->name, true));
    return true;
}

static void add_entry(lowering *l, CXCursor definition, offer *made)
{
    ir_unit *unit = l->unit;
    const int known = unit->errors.count;
    if (!attempt(l, lower_offer, &definition)) {
        made->reasons = reasons_from(unit, known);
        return;
    }
    ir_function *function = symbol_of(l, definition)->function;
    function->linkage = LINKAGE_ENTRY;
    ir_set_text(unit, &function->attributes, "symbol", made->symbol);
    LIST_PUSH(l->memory, unit->entries, function);
    const function_list reached = ir_functions_from(unit, function);
    FOR_EACH(each, reached)
        ir_walk_block((*each)->body, &(ir_visitor){report_section, report_host_call, l});
    made->suits_loops = unit->errors.count > known;
    if (made->suits_loops) made->reasons = reasons_from(unit, known);
}

void refuse_offers(ir_unit *unit, offers list, int first)
{
    FOR_EACH(each, list) {
        if (!each->reasons || each->suits_loops) each->reasons = reasons_from(unit, first);
        each->suits_loops = false;
    }
    unit->entries.count = 0;
}

offers lower_offers(ir_unit *unit, c_source *source)
{
    const bool is_readable = !unit->error_count;
    lowering l = open_lowering(unit, source, true);
    offers list = {0};
    const cursors definitions = exported_functions(source);
    FOR_EACH(each, definitions) {
        offer made = {.symbol = linker_name(l.memory, *each),
                      .is_weak = shgeti(l.weak_names, cursor_name(l.memory, *each)) >= 0};
        if (!strcmp(made.symbol, "main")) continue;
        if (is_readable && !made.is_weak) add_entry(&l, *each, &made);
        LIST_PUSH(l.memory, list, made);
    }
    close_lowering(&l);
    if (!is_readable) refuse_offers(unit, list, 0);
    return list;
}
