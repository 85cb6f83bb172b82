/* printf, puts and putchar. The format is checked against the arguments, and rewritten into the
 * subset that the C library, CUDA and OpenCL read alike: `l` is the only length, and it means a
 * 64-bit integer. */
#include <string.h>

#include "frontend/c/lower.h"

/* CUDA's limit. */
enum { MAX_PRINTED_VALUES = 32 };

enum { MAX_STRING_CHOICES = 8 };

typedef struct {
    lowering *l;
    CXCursor at;
    node *const *arguments;
    int left, choices;
    LIST(char) text;
    LIST(ir_expr *) values;
    LIST(moment) moments;
} formatting;

static void add_text(formatting *f, const char *text, size_t length)
{
    for (size_t k = 0; k < length; k++) LIST_PUSH(f->l->memory, f->text, text[k]);
}

static void add_string(formatting *f, const char *text)
{
    add_text(f, text, strlen(text));
}

static void add_value(formatting *f, ir_expr *expr)
{
    if (f->values.count == MAX_PRINTED_VALUES)
        refuse_at(f->l, f->at, "a kernel's printf takes at most %d values; split it in two",
                  MAX_PRINTED_VALUES);
    LIST_PUSH(f->l->memory, f->values, expr);
    LIST_PUSH(f->l->memory, f->moments, moment_now(f->l));
}

static const node *take_argument(formatting *f)
{
    if (!f->left) refuse_at(f->l, f->at, "this format needs more arguments than it is given");
    f->left--;
    return *f->arguments++;
}

/* A width or a precision. */
static const char *copy_number(formatting *f, const char *at, bool is_precision)
{
    if (*at != '*') {
        if (is_precision) add_string(f, ".");
        const size_t digits = strspn(at, "0123456789");
        add_text(f, at, digits);
        return at + digits;
    }
    const node *argument = take_argument(f);
    const ir_expr *number = lower_rvalue(f->l, argument).expr;
    if (number->kind != EXPR_CONSTANT || number->type->kind != TYPE_INT)
        refuse_at(f->l, argument->cursor,
                  "in a kernel, a width or precision must be constant; write it in the format");
    if (is_precision ? number->integer >= 0 : number->integer != 0)
        add_string(
            f, arena_format(f->l->memory, "%s%d", is_precision ? "." : "", (int)number->integer));
    return at + 1;
}

/* Turns the address of a constant string into its text, and a choice of them into one of texts. */
static ir_expr *as_text(formatting *f, ir_expr *pointer, CXCursor at)
{
    if (pointer->kind == EXPR_SELECT) {
        f->choices++;
        return ir_select(f->l->unit, pointer->a, as_text(f, pointer->b, at),
                         as_text(f, pointer->c, at));
    }
    const ir_var *table = pointer->kind == EXPR_ADDRESS ? pointer->a->var : NULL;
    if (!table || !table->data || pointer->type->element->bytes != 1)
        refuse_at(
            f->l, at,
            "in a kernel, %%s takes only a string literal or a choice between literals; print "
            "other characters with %%c");
    ir_expr *text = ir_new_expr(f->l->unit, EXPR_STRING, pointer->type, pointer->place);
    text->text =
        arena_format(f->l->memory, "%.*s", (int)table->type->bytes, (const char *)table->data);
    return text;
}

static ir_expr *string_argument(formatting *f, const node *argument)
{
    return as_text(f, lower_rvalue(f->l, argument).expr, argument->cursor);
}

static ir_expr *number_argument(formatting *f, const char *length, char conversion)
{
    lowering *l = f->l;
    const node *argument = take_argument(f);
    ir_expr *expr = lower_rvalue(l, argument).expr;
    const bool is_real = strchr("aAeEfFgG", conversion), is_wide = *length && *length != 'h';
    const int bytes = is_real || is_wide ? 8 : 4;
    if (expr->type->kind != (is_real ? TYPE_FLOAT : TYPE_INT) || expr->type->bytes != bytes)
        refuse_at(
            l, argument->cursor, "%%%s%c takes %s, but this is '%s'; change one to match", length,
            conversion,
            is_real   ? "a double"
            : is_wide ? "a 64-bit integer"
                      : "an int",
            take_string(l->memory, clang_getTypeSpelling(clang_getCursorType(argument->cursor))));
    if (is_real) return expr;
    const bool is_signed = strchr("dic", conversion);
    if (*length == 'h') expr = fold_convert(l, expr, ir_integer_type(length[1] ? 1 : 2, is_signed));
    if (is_wide) add_string(f, "l");
    return fold_convert(l, expr, ir_integer_type(bytes, is_signed));
}

/* From just after a % to just after its conversion. */
static const char *copy_conversion(formatting *f, const char *at)
{
    const size_t flags = strspn(at, "-+ #0");
    add_text(f, at, flags);
    at = copy_number(f, at + flags, false);
    if (*at == '.') at = copy_number(f, at + 1, true);
    const char *length = arena_format(f->l->memory, "%.*s", (int)strspn(at, "hljzt"), at);
    at += strlen(length);
    if (!*at || !strchr(*length ? "diouxXaAeEfFgG" : "diouxXaAeEfFgGcs", *at))
        refuse_at(f->l, f->at,
                  "a kernel's printf has no conversion %%%s%.1s; use d, i, o, u, x, c, s, e, f, g "
                  "or a",
                  length, at);
    add_value(f,
              *at == 's' ? string_argument(f, take_argument(f)) : number_argument(f, length, *at));
    add_text(f, at, 1);
    return at + 1;
}

static bool chooses_text(const ir_expr *expr)
{
    return expr->kind == EXPR_SELECT && expr->type->kind == TYPE_POINTER;
}

static void keep_choice(lowering *l, ir_expr **expr, moment then)
{
    if (!chooses_text(*expr)) {
        keep_value(l, expr, then);
        return;
    }
    keep_value(l, &(*expr)->a, then);
    keep_choice(l, &(*expr)->b, then);
    keep_choice(l, &(*expr)->c, then);
}

/* Targets need each string as a constant, so a choice between two becomes an if. */
static ir_stmt *print_of(formatting *f)
{
    lowering *l = f->l;
    ir_stmt *stmt = ir_new_stmt(l->unit, STMT_PRINT, cursor_place(l, f->at));
    FOR_EACH(argument, f->values) {
        ir_expr *choice = *argument;
        if (!chooses_text(choice)) continue;
        stmt->kind = STMT_IF;
        stmt->value = copy_of(l, choice->a);
        *argument = choice->b;
        ir_append(&stmt->body, print_of(f));
        *argument = choice->c;
        ir_append(&stmt->other, print_of(f));
        *argument = choice;
        return stmt;
    }
    stmt->text = f->text.items;
    FOR_EACH(argument, f->values) LIST_PUSH(l->memory, stmt->arguments, copy_of(l, *argument));
    return stmt;
}

static void put_print(formatting *f, const char *format)
{
    lowering *l = f->l;
    while (*format) {
        const size_t plain = !strncmp(format, "%%", 2) ? 2 : 1;
        add_text(f, format, plain);
        format = plain == 1 && *format == '%' ? copy_conversion(f, format + 1) : format + plain;
    }
    add_text(f, "", 1);
    while (f->left) lower_expression(l, take_argument(f), false);
    for (int k = f->values.count - 1; k >= 0; k--)
        keep_choice(l, &f->values.items[k], f->moments.items[k]);
    if (f->choices > MAX_STRING_CHOICES)
        refuse_at(l, f->at, "a kernel's printf has at most %d choices of string; split it in two",
                  MAX_STRING_CHOICES);
    put_stmt(l, print_of(f));
    l->frame->acts = true;
}

bool lower_print_call(lowering *l, const call_site *call)
{
    if (!is_one_of(call->name, "printf __printf_chk puts putchar")) return false;
    formatting f = {
        .l = l, .at = call->syntax->cursor, .arguments = call->arguments, .left = call->count};
    if (call->is_used)
        refuse_at(l, f.at, "devices do not agree on what %s returns; ignore its result",
                  call->name);
    if (!strcmp(call->name, "__printf_chk")) take_argument(&f);
    const char *format = !strcmp(call->name, "puts")      ? "%s\n"
                         : !strcmp(call->name, "putchar") ? "%c"
                                                          : string_text(l, take_argument(&f));
    if (!format) refuse_at(l, f.at, "in a kernel, printf's format must be a string literal");
    put_print(&f, format);
    return true;
}
