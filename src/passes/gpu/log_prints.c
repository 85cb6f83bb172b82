/* Turns printf into writes to the log that OpenCL's support/library.cl describes. The format is cut
 * after each number, so that libweft can hand the pieces to the C library one at a time. Strings
 * are literals, and become part of the format here. */
#include <string.h>

#include "passes/gpu/builder.h"
#include "passes/thread_parameter.h"

typedef struct {
    const char *format;
    ir_expr *number; /* NULL for text at the end */
} piece;

static void write_string(arena *memory, FILE *out, const char *conversion, const char *string)
{
    for (const char *c = arena_format(memory, conversion, string); *c; c++)
        fprintf(out, *c == '%' ? "%%%c" : "%c", *c);
}

static piece take_piece(arena *memory, const char **format, ir_expr *const **argument)
{
    arena_text text;
    FILE *out = arena_open_text(&text);
    ir_expr *number = NULL;
    while (**format && !number) {
        const char *at = *format;
        const int length = *at == '%' ? 2 + (int)strspn(at + 1, "-+ #0123456789.l") : 1;
        const char last = at[length - 1];
        *format += length;
        ir_expr *value = length > 1 && last != '%' ? *(*argument)++ : NULL;
        if (value && last == 's') {
            write_string(memory, out, arena_format(memory, "%.*s", length, at), value->text);
            continue;
        }
        fprintf(out, "%.*s", length, at);
        number = value;
    }
    return (piece){arena_close_text(memory, &text), number};
}

static void log_piece(const gpu_builder *b, ir_var *log, const piece *item)
{
    ir_expr *value = item->number ? item->number : number(b, 0);
    const bool is_real = value->type->kind == TYPE_FLOAT;
    const char kind = is_real ? 'f' : value->type->bytes == 8 ? 'l' : 'i';
    perform_into(b, use(b, log), "weft_log_piece",
                 IR_LIST(use(b, log), number(b, kind), gpu_bits(b, value),
                         ir_string(b->unit, item->format)));
}

typedef struct {
    gpu_builder b;
    ir_var *frame;
} logger;

static bool log_print(ir_stmt *stmt, void *context)
{
    if (stmt->kind != STMT_PRINT) return true;
    const logger *l = context;
    arena *memory = l->b.unit->memory;
    ir_stmt *print;
    const gpu_builder b = gpu_rewrite(l->b.unit, l->b.kernel, stmt, &print);
    LIST(piece) pieces = {0};
    int64_t format_bytes = 0;
    ir_expr *const *argument = print->arguments.items;
    for (const char *format = print->text; *format;) {
        LIST_PUSH(memory, pieces, take_piece(memory, &format, &argument));
        format_bytes += (int64_t)strlen(pieces.items[pieces.count - 1].format);
    }
    if (!pieces.count) return false;
    ir_var *log = declare(&b, "log", gpu_pointer(&b, &ir_u8, SPACE_GLOBAL), NULL);
    perform_into(&b, use(&b, log), "weft_log_reserve",
                 IR_LIST(member_named(b.unit, use(&b, l->frame), "fault"), number(&b, pieces.count),
                         number(&b, format_bytes)));
    const gpu_builder room =
        within(&b, &put_new(&b, STMT_IF, as(&b, &ir_bool, use(&b, log)))->body);
    FOR_EACH(item, pieces) log_piece(&room, log, item);
    return false;
}

void log_prints(ir_unit *unit, ir_kernel *kernel)
{
    if (!kernel->prints) return;
    logger l = {.b = {.unit = unit, .kernel = kernel}};
    l.frame = gpu_find_var(&l.b, "frame");
    const function_list functions = ir_functions_from(unit, kernel->function);
    FOR_EACH(function, functions)
        ir_walk_block((*function)->body, &(ir_visitor){log_print, NULL, &l});
    thread_parameter(unit, kernel->function, l.frame);
}
