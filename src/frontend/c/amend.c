/* Adds to the preprocessed text of a file what the compiler must compile with it: the aliases of
 * static variables, the hooks of loops, and the marks of stack arrays. */
#include "frontend/c/amend.h"

#include <stdlib.h>
#include <string.h>

#include <stb_ds.h>

#include "frontend/c/linkage.h"

void replace_text(amendment *a, unsigned start, unsigned end, const char *text)
{
    const addition added = {start, end - start, a->additions.count, text};
    LIST_PUSH(a->memory, a->additions, added);
}

void amend_at(amendment *a, unsigned offset, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    replace_text(a, offset, offset, arena_vformat(a->memory, format, arguments));
    va_end(arguments);
}

/* ---- Aliases ---- */

/* Where an asm label goes: before any attribute and the initialiser. */
static unsigned end_of_declarator(const amendment *a, CXCursor variable)
{
    const char *at = a->text + spot_of(clang_getCursorLocation(variable)).offset;
    at += strcspn(at, " \t\n()[=,;");
    for (int depth = 0; *at; at++) {
        if (at[-1] == '\n' && *at == '#') at = strchrnul(at, '\n') - 1;
        if (depth <= 0 && (strchr("=,;", *at) || *at == '_')) break;
        depth += *at == '(' || *at == '[';
        depth -= depth > 0 && (*at == ')' || *at == ']');
    }
    return (unsigned)(at - a->text);
}

static CXCursor find_local_static(const amendment *a, const shared_static *wanted)
{
    const cursors all =
        cursor_children(a->memory, clang_getTranslationUnitCursor(a->source->expanded));
    FOR_EACH(each, all) {
        if (each->kind != CXCursor_FunctionDecl || !clang_isCursorDefinition(*each) ||
            strcmp(cursor_name(a->memory, *each), wanted->function) != 0)
            continue;
        const cursors found = local_statics(a->memory, *each, wanted->name);
        if (wanted->ordinal < found.count) return found.items[wanted->ordinal];
    }
    return clang_getNullCursor();
}

/* GCC makes no alias of a function's variable, so that is given a name, and the assembler
 * makes one. Clang defines it only along with that function. Each is weak, since one object may be
 * linked twice. */
static void add_alias(amendment *a, const shared_static *shared)
{
    const unsigned end = (unsigned)strlen(a->text);
    if (!shared->function) {
        amend_at(a, end,
                 "extern %s__typeof__(%s) %s __attribute__((__weak__, __alias__(\"%s\"), "
                 "__visibility__(\"hidden\"))); ",
                 shared->is_thread_local ? "__thread " : "", shared->typed_like, shared->alias,
                 shared->name);
        return;
    }
    const CXCursor variable = find_local_static(a, shared);
    if (!clang_Cursor_isNull(variable))
        amend_at(a, end_of_declarator(a, variable),
                 " __asm__(\"%s_itself\") __attribute__((__used__)) ", shared->alias);
    amend_at(a, end, "static void *const %s_owner __attribute__((__used__)) = (void *)%s; ",
             shared->alias, shared->function);
    amend_at(a, end, "__asm__(\".weak %s\\n.hidden %s\\n.set %s, %s_itself\"); ", shared->alias,
             shared->alias, shared->alias, shared->alias);
}

static void add_aliases(amendment *a, shared_statics statics)
{
    struct {
        const char *key;
        bool value;
    } *added = NULL;
    FOR_EACH(each, statics) {
        if (shgeti(added, each->alias) < 0) add_alias(a, each);
        shput(added, each->alias, true);
    }
    shfree(added);
}

/* ---- The text ---- */

static int compare_additions(const void *first, const void *second)
{
    const addition *a = first, *b = second;
    return a->offset != b->offset ? (a->offset < b->offset ? -1 : 1) : a->order - b->order;
}

const char *source_amended(c_source *source, shared_statics statics, const host_plan *plan,
                           bool with_marks)
{
    amendment a = {.source = source, .memory = source->memory, .text = source_text(source)};
    if (with_marks) add_stack_marks(&a);
    if (with_marks && !a.additions.count) return NULL;
    if (plan) add_hooks(&a, plan);
    add_aliases(&a, statics);
    if (!a.additions.count) return NULL;
    qsort(a.additions.items, (size_t)a.additions.count, sizeof(addition), compare_additions);

    arena_text text;
    FILE *out = arena_open_text(&text);
    unsigned written = 0;
    FOR_EACH(each, a.additions) {
        fwrite(a.text + written, 1, each->offset - written, out);
        fputs(each->text, out);
        written = each->offset + each->replaced;
    }
    fprintf(out, "%s\n", a.text + written);
    return arena_close_text(a.memory, &text);
}
