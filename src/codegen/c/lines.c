/* The printer's output: indented lines, with a #line wherever the source's numbering departs from
 * the output's. */
#include <string.h>

#include <stb_ds.h>

#include "codegen/c/state.h"
#include "ir/build.h"

const print_dialect host_dialect = {.function_prefix = "static inline ",
                                    .table_prefix = "static const ",
                                    .math_prefix = "__builtin_"};

printer *print_open(ir_unit *unit, const print_dialect *dialect, void *context, FILE *out)
{
    const printer p = {.unit = unit,
                       .dialect = dialect,
                       .context = context,
                       .out = out,
                       .state = ARENA_NEW(unit->memory, struct print_state)};
    if (!context) p.state->host_number = ++unit->host_printers;
    return arena_copy(unit->memory, &p, sizeof p);
}

void print_close(printer *p)
{
    struct print_state *state = p->state;
    hmfree(state->globals.names);
    shfree(state->globals.taken);
    hmfree(state->locals.names);
    shfree(state->locals.taken);
    hmfree(state->declared);
    hmfree(state->defined);
}

const char *print_format(printer *p, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vformat(p->unit->memory, format, arguments);
    va_end(arguments);
    return text;
}

void print_place(printer *p, ir_place place)
{
    if (place.line) p->state->wanted = place;
}

static void synchronise(printer *p)
{
    const ir_place wanted = p->state->wanted, believed = p->state->believed;
    if (!wanted.line) return;
    if (!believed.file || strcmp(believed.file, wanted.file) != 0)
        fprintf(p->out, "#line %d %s\n", wanted.line,
                print_string(p, p->is_embedded ? ir_file_name(p->unit, wanted.file) : wanted.file));
    else if (believed.line != wanted.line)
        fprintf(p->out, "#line %d\n", wanted.line);
    p->state->believed = wanted;
    if (!p->holds_place) p->state->wanted.line = 0;
}

void print_line(printer *p, const char *format, ...)
{
    enum { DEEPEST_INDENT = 24 };
    synchronise(p);
    fprintf(p->out, "%*s", 4 * (p->depth < DEEPEST_INDENT ? p->depth : DEEPEST_INDENT), "");
    va_list arguments;
    va_start(arguments, format);
    vfprintf(p->out, format, arguments);
    va_end(arguments);
    print_blank(p);
}

void print_begin(printer *p, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vformat(p->unit->memory, format, arguments);
    va_end(arguments);
    print_line(p, "%s%s{", text, *text ? " " : "");
    p->depth++;
}

void print_end(printer *p)
{
    p->depth--;
    print_line(p, "}");
}

void print_blank(printer *p)
{
    fputc('\n', p->out);
    p->state->believed.line++;
}

void print_directive(printer *p, const char *text)
{
    fprintf(p->out, "%s\n", text);
    p->state->believed.file = NULL; /* a #line before it may have been skipped */
}
