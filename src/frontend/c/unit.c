/* The front end's entry: finds a file's kernels and lowers each. */
#include <string.h>

#include <stb_ds.h>

#include "frontend/c/lower.h"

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
    lowering l = {.unit = unit, .memory = unit->memory, .source = source};
    l.text = source_text(source);
    l.text_bytes = strlen(l.text);
    find_pragmas(&l);
    clang_visitChildren(clang_getTranslationUnitCursor(source->expanded), visit_declaration, &l);
    hmfree(l.symbols);
    hmfree(l.assumed);
    shfree(l.reported);
    shfree(l.weak_names);
}
