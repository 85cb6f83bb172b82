/* Small questions about libclang's cursors, and the table of symbols. */
#include <string.h>

#include <stb_ds.h>

#include "frontend/c/lower.h"

ir_place cursor_place(lowering *l, CXCursor cursor)
{
    return source_place(l->source, clang_getCursorLocation(cursor));
}

CXType cursor_type(CXCursor cursor)
{
    return clang_getCanonicalType(clang_getCursorType(cursor));
}

/* A label's cursor differs with the way that it was reached. */
static bool same_entity(CXCursor a, CXCursor b)
{
    if (a.kind != CXCursor_LabelStmt) return clang_equalCursors(a, b);
    return clang_equalLocations(clang_getCursorLocation(a), clang_getCursorLocation(b));
}

symbol *symbol_of(lowering *l, CXCursor cursor)
{
    const unsigned hash = clang_hashCursor(cursor) >> 1;
    symbol *first = hmget(l->symbols, hash);
    for (symbol *s = first; s; s = s->next)
        if (same_entity(s->cursor, cursor)) return s;
    symbol *added = ARENA_NEW(l->memory, symbol);
    *added = (symbol){.cursor = cursor, .next = first};
    hmput(l->symbols, hash, added);
    return added;
}

CXCursor function_named(lowering *l, const char *name)
{
    const cursors all =
        cursor_children(l->memory, clang_getTranslationUnitCursor(l->source->expanded));
    for (int k = all.count; k--;)
        if (all.items[k].kind == CXCursor_FunctionDecl &&
            !strcmp(cursor_name(l->memory, all.items[k]), name))
            return all.items[k];
    return clang_getNullCursor();
}

ir_expr *cursor_constant(lowering *l, CXCursor cursor)
{
    CXEvalResult result = clang_Cursor_Evaluate(cursor);
    if (!result) return NULL;
    ir_expr *constant = NULL;
    if (clang_EvalResult_getKind(result) == CXEval_Float)
        constant = ir_real(l->unit, &ir_f64, clang_EvalResult_getAsDouble(result));
    else if (clang_EvalResult_getKind(result) == CXEval_Int)
        constant = ir_integer(l->unit, clang_EvalResult_isUnsignedInt(result) ? &ir_u64 : &ir_i64,
                              clang_EvalResult_getAsLongLong(result));
    clang_EvalResult_dispose(result);
    return constant;
}

int64_t cursor_integer(lowering *l, CXCursor cursor)
{
    const ir_expr *constant = cursor_constant(l, cursor);
    if (!constant || constant->type->kind != TYPE_INT)
        refuse_at(l, cursor, "this must be an integer constant");
    assume_constant(l, cursor, constant);
    return constant->integer;
}
