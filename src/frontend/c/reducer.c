/* A user's reducer. WEFT_REDUCE_BY(f) names the combining function in its mark, and WEFT_REDUCER
 * has defined the identity as a constant whose name ends in f's. */
#include <string.h>

#include <weft/abi.h>

#include "frontend/c/lower.h"

const char *reducer_named_by(lowering *l, CXCursor parameter)
{
    static const char mark[] = "weft.reduce_by.";
    const char *found = NULL;
    const cursors children = cursor_children(l->memory, parameter);
    FOR_EACH(child, children) {
        if (child->kind != CXCursor_AnnotateAttr) continue;
        const char *text = cursor_name(l->memory, *child);
        if (strncmp(text, mark, strlen(mark)) != 0) continue;
        if (found && strcmp(found, text + strlen(mark)) != 0)
            refuse_at(l, parameter, "a parameter can be only one kind of reduction");
        found = text + strlen(mark);
    }
    return found;
}

/* At file scope; or a null cursor. */
static CXCursor definition_named(lowering *l, enum CXCursorKind kind, const char *name)
{
    const cursors all =
        cursor_children(l->memory, clang_getTranslationUnitCursor(l->source->expanded));
    FOR_EACH(each, all)
        if (each->kind == kind && !strcmp(cursor_name(l->memory, *each), name))
            return clang_getCursorDefinition(*each);
    return clang_getNullCursor();
}

static void check_type(lowering *l, const ir_var *var, CXCursor parameter)
{
    const ir_type *type = var->type->element;
    if (type->kind != TYPE_RECORD || type == &ir_loc || type == &ir_exact || !type->bytes)
        refuse_at(l, parameter, "WEFT_REDUCE_BY takes a struct of your own; put '%s' in one",
                  var->name);
    if (ir_holds_pointers(type))
        refuse_at(l, parameter, "a reducer's struct cannot hold pointers; store indices in '%s'",
                  var->name);
    if (var->extents.count)
        refuse_at(l, parameter,
                  "'%s' cannot be an array, since it has a reducer of your own; put the array in "
                  "the struct",
                  var->name);
    if (type->bytes > WEFT_ABI_MAX_REDUCER_BYTES || type->alignment > 8)
        refuse_at(l, parameter,
                  "a reducer's struct has at most %d bytes and an alignment of at most 8; split "
                  "'%s' into several reductions",
                  WEFT_ABI_MAX_REDUCER_BYTES, var->name);
}

static void check_function(lowering *l, const ir_var *var, CXCursor parameter, const char *name)
{
    const ir_type *type = var->type->element;
    const CXCursor definition = definition_named(l, CXCursor_FunctionDecl, name);
    if (clang_Cursor_isNull(definition))
        refuse_at(l, parameter, "the combining function '%s' has no visible body; define it here",
                  name);
    ir_function *function = lower_helper(l, definition, syntax_of(l, parameter))->function;
    bool fits = function->result == type && function->parameters.count == 2;
    FOR_EACH(each, function->parameters) fits &= (*each)->type == type;
    if (!fits)
        refuse_at(l, parameter,
                  "the combining function '%s' must take two values of the type that '%s' points "
                  "to, and return one",
                  name, var->name);
    if (reads_globals(l, function))
        refuse_at(l, parameter,
                  "the combining function '%s' also runs between items, so it cannot use a global; "
                  "put the value in the struct",
                  name);
    if (!function->is_pure)
        refuse_at(l, parameter,
                  "the combining function '%s' is called any number of times, so it cannot print, "
                  "assert or store; make it only return a value",
                  name);
}

void lower_reducer(lowering *l, ir_var *var, CXCursor parameter)
{
    const char *name = reducer_named_by(l, parameter);
    check_type(l, var, parameter);
    check_function(l, var, parameter, name);
    const CXCursor identity =
        definition_named(l, CXCursor_VarDecl, arena_format(l->memory, "weft_identity_of_%s", name));
    if (clang_Cursor_isNull(identity))
        refuse_at(l, parameter,
                  "'%s' has no identity; write WEFT_REDUCER(type, %s, {...}); at file scope", name,
                  name);
    var->identity = lower_table(l, identity, parameter).expr;
    if (var->identity->type != var->type->element)
        refuse_at(l, parameter, "WEFT_REDUCER gives '%s' another type than '%s' points to", name,
                  var->name);
    ir_set_text(l->unit, &var->attributes, "combine", name);
}
