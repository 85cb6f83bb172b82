/* printf, as writes to the log that support/library.cl describes. The format is cut after each
 * number, so that libweft can hand the pieces to the C library one at a time. Strings are literals,
 * and become part of the format here. */
#include <string.h>

#include "codegen/opencl/statements.h"

typedef struct {
    const char *format;
    const ir_expr *number; /* NULL for text at the end */
} piece;

static void write_string(printer *p, FILE *out, const char *conversion, const char *string)
{
    for (const char *c = print_format(p, conversion, string); *c; c++)
        fprintf(out, *c == '%' ? "%%%c" : "%c", *c);
}

static piece take_piece(printer *p, const char **format, ir_expr *const **argument)
{
    arena_text text;
    FILE *out = arena_open_text(&text);
    const ir_expr *number = NULL;
    while (**format && !number) {
        const char *at = *format;
        const int length = *at == '%' ? 2 + (int)strspn(at + 1, "-+ #0123456789.l") : 1;
        const char last = at[length - 1];
        *format += length;
        const ir_expr *value = length > 1 && last != '%' ? *(*argument)++ : NULL;
        if (value && last == 's') {
            write_string(p, out, print_format(p, "%.*s", length, at), value->text);
            continue;
        }
        fprintf(out, "%.*s", length, at);
        number = value;
    }
    return (piece){arena_close_text(p->unit->memory, &text), number};
}

static void print_piece(printer *p, const piece *item)
{
    const ir_expr *number = item->number;
    const bool is_real = number && number->type->kind == TYPE_FLOAT;
    const char kind = is_real ? 'f' : number && number->type->bytes == 8 ? 'l' : 'i';
    print_line(p, "weft_log = weft_log_piece(weft_log, '%c', %s(%s), %s);", kind,
               is_real ? "weft_bits_u64" : "(uint64_t)", number ? print_expr(p, number) : "0",
               print_string(p, item->format));
}

void opencl_print_printf(printer *p, const ir_stmt *stmt)
{
    LIST(piece) pieces = {0};
    size_t format_bytes = 0;
    ir_expr *const *argument = stmt->arguments.items;
    for (const char *format = stmt->text; *format;) {
        LIST_PUSH(p->unit->memory, pieces, take_piece(p, &format, &argument));
        format_bytes += strlen(pieces.items[pieces.count - 1].format);
    }
    if (!pieces.count) return;
    print_begin(p, "%s", "");
    print_line(p, "__global uint8_t *weft_log = weft_log_reserve(WEFT_FAULT, %d, %zu);",
               pieces.count, format_bytes);
    print_begin(p, "if (weft_log)");
    FOR_EACH(item, pieces) print_piece(p, item);
    print_end(p);
    print_end(p);
}
