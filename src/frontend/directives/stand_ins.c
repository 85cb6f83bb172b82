/* Gives a loop the functions of stand_ins.inc in place of the C library's. No device calls through
 * a pointer, so there is a qsort for each function that the file sorts by. */
#include <string.h>

#include "frontend/c/lower.h"
#include "frontend/directives/directives.h"

extern const char weft_stand_ins[];

/* The name that ends the arguments of a call, after any cast; or "". */
static const char *last_name(arena *memory, const char *arguments)
{
    const char *end = printed_scan(arguments, "");
    while (strchr(" \t\r\n)", end[-1])) end--;
    const char *start = end;
    while (!strchr(" \t\r\n(),&", start[-1])) start--;
    const char *name = text_trimmed(memory, start, end);
    return text_is_word(name) ? name : "";
}

/* They count as a system header's, so their errors spoil nothing else. */
const char *stand_ins_for(arena *memory, const char *text)
{
    arena_text added;
    FILE *out = arena_open_text(&added);
    fprintf(out, "\n# 1 \"weft/sys/stand_ins.h\" 3\n%s", weft_stand_ins);
    const char *known = "";
    for (const char *at = text; (at = strstr(at, "qsort")); at++) {
        const char *open = text + next_token(text, (unsigned)(at + strlen("qsort") - text));
        const char *name = *open == '(' ? last_name(memory, open + 1) : "";
        if (!*name || starts_with(name, "__") || is_one_of(name, known)) continue;
        known = arena_format(memory, "%s %s", known, name);
        fprintf(out, "WEFT_STAND_IN_QSORT(%s)\n", name);
    }
    return arena_close_text(memory, &added);
}

static CXCursor function_in(lowering *l, const node *argument)
{
    while ((argument = node_unconverted(l, argument))->kind == CXCursor_CStyleCastExpr ||
           argument->kind == CXCursor_UnaryOperator)
        argument = node_child(argument, -1);
    return argument->kind == CXCursor_DeclRefExpr ? clang_getCursorReferenced(argument->cursor)
                                                  : clang_getNullCursor();
}

bool lower_stand_in(lowering *l, const call_site *call, value *result)
{
    call_site made = *call;
    if (!strcmp(call->name, "qsort") && call->count == 4) {
        const CXCursor compare = function_in(l, call->arguments[--made.count]);
        if (compare.kind != CXCursor_FunctionDecl) return false;
        made.name = arena_format(l->memory, "qsort_%s", cursor_name(l->memory, compare));
    } else if (!is_one_of(call->name, "strlen strcmp strncmp memcmp rand_r") ||
               cursor_constant(l, call->syntax->cursor)) {
        return false;
    }
    const CXCursor definition =
        function_named(l, arena_format(l->memory, "weft_stand_in_%s", made.name));
    if (clang_Cursor_isNull(definition)) return false;
    *result = lower_helper_call(l, &made, definition);
    return true;
}
