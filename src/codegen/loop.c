/* Writes each loop's launcher, weft_abi_loop and hook. passes/loops/outline_loop.c says what a
 * launcher's parameters are. */
#include "codegen/loop.h"

#include <ctype.h>

#include <weft/types.h>

#include "ir/link.h"
#include "ir/loops.h"

/* A printer of host code has no context, so its dialect carries the kernel in hand. */
typedef struct {
    print_dialect dialect;
    const ir_kernel *kernel;
} launcher_dialect;

static bool has(const ir_attribute *attributes, const char *name)
{
    return ir_attribute_of(attributes, name) != NULL;
}

/* ---- The launch ---- */

static void print_range(printer *p, ir_expr *const *bounds, int indices)
{
    const char *rows[2] = {"", ""};
    for (int d = 0; d < WEFT_MAX_DIMENSIONS; d++)
        for (int k = 0; k < 2; k++)
            rows[k] = print_format(p, "%s%s%s", rows[k], d ? ", " : "",
                                   d < indices ? print_expr(p, bounds[2 * d + k])
                                   : k         ? "1"
                                               : "0");
    print_line(p, "const weft_range weft_items = {{%s}, {%s}, %d};", rows[0], rows[1], indices);
}

/* The parameters that collapse-indices has added. */
static const char *derived_value(printer *p, const ir_var *parameter)
{
    const ir_attribute *lower = ir_attribute_of(parameter->attributes, "lower");
    const ir_attribute *length = ir_attribute_of(parameter->attributes, "length");
    if (lower) return print_format(p, "weft_items.lo[%d]", (int)lower->integer);
    return length
               ? print_format(p, "weft_items.hi[%1$d] - weft_items.lo[%1$d]", (int)length->integer)
               : NULL;
}

static bool print_launch(printer *p, const ir_stmt *stmt)
{
    if (stmt->kind != STMT_CALL || !has(stmt->attributes, "indices")) return false;
    const ir_kernel *kernel = ((const launcher_dialect *)p->dialect)->kernel;
    const ir_expr *call = stmt->value;
    const int indices = (int)ir_attribute_integer(stmt->attributes, "indices");
    const ir_attribute *given = ir_attribute_of(kernel->attributes, "given_bytes");
    print_begin(p, "%s", "");
    print_place(p, kernel->function->place);
    print_range(p, call->arguments.items, indices);
    print_line(p, "unsigned char weft_block[%ld] __attribute__((aligned(64))) = {0};",
               (long)(given ? given->integer : kernel->argument_bytes) + 1);
    for (int k = kernel->dimensions; k < kernel->function->parameters.count; k++) {
        const ir_var *parameter = kernel->function->parameters.items[k];
        const int position = 2 * indices + k - kernel->dimensions;
        const ir_expr *argument =
            position < call->arguments.count ? call->arguments.items[position] : NULL;
        const char *value = argument ? print_expr(p, argument) : derived_value(p, parameter);
        if (value)
            print_line(p, "*(%s *)(weft_block + %ld) = %s;",
                       print_type(p, argument ? argument->type : parameter->type),
                       (long)parameter->offset, value);
    }
    print_line(p, "%s = weft_abi_loop_launch(weft_attempt, &weft_items, weft_block);",
               print_expr(p, stmt->target));
    print_end(p);
    return true;
}

/* ---- The descriptor ---- */

static const char *value_of(printer *p, const ir_var *parameter)
{
    if (has(parameter->attributes, "exact")) return "attempt";
    if (ir_symbol_of(parameter->attributes)) return print_global(p, parameter->attributes);
    return print_format(p, "*(%s *)((char *)captures + %ld)", print_type(p, parameter->type),
                        (long)parameter->offset);
}

static void print_launcher(printer *p, const ir_function *launcher, const char *symbol)
{
    print_needs_of_function(p, launcher);
    print_function(p, launcher);
    print_directive(p, "#line 1 \"<loops>\"");
    const char *arguments = "";
    FOR_EACH(parameter, launcher->parameters)
        arguments = print_format(p, "%s%s\n        %s", arguments, *arguments ? "," : "",
                                 value_of(p, *parameter));
    fprintf(p->out,
            "static int %s_launcher(void *captures, weft_abi_attempt *attempt)\n{\n"
            "    return %s(%s);\n}\n",
            symbol, print_function_name(p, launcher), arguments);
}

static int print_owns(printer *p, const ir_function *launcher, const char *symbol)
{
    const char *rows = "";
    int count = 0;
    FOR_EACH(each, launcher->parameters) {
        const ir_attribute *attributes = (*each)->attributes;
        if (!has(attributes, "agreed")) continue;
        const char *value = value_of(p, *each);
        fprintf(p->out, "static const void *%s_own_%d(const void *captures) { return %s%s; }\n",
                symbol, count, has(attributes, "indirect") || ir_symbol_of(attributes) ? "" : "&",
                value);
        rows =
            print_format(p, "%s    {%s, %s_own_%d, %ld},\n", rows, print_string(p, (*each)->name),
                         symbol, count++, (long)ir_attribute_integer(attributes, "agreed"));
    }
    if (count) fprintf(p->out, "static const weft_abi_own %s_owns[] = {\n%s};\n", symbol, rows);
    return count;
}

static void print_flags(printer *p, const ir_kernel *loop)
{
    static const char *const names[] = {"shares", "optional", "leaves_own", "rounds",
                                        "races",  "serial",   "excludes"};
    fputs("    .flags = 0", p->out);
    for (size_t k = 0; k < sizeof names / sizeof *names; k++) {
        if (!has(loop->attributes, names[k])) continue;
        fputs(" | WEFT_ABI_LOOP_", p->out);
        for (const char *c = names[k]; *c; c++) fputc(toupper(*c), p->out);
    }
    fputs(",\n", p->out);
}

static void print_loop(printer *p, const ir_kernel *loop, int number)
{
    FILE *out = p->out;
    const ir_place place = loop->function->place;
    const char *symbol = print_format(p, "weft_loop_%d", number);
    const char *refusal = ir_attribute_text(loop->attributes, "refusal");
    int owns = 0;
    if (loop->launcher) {
        print_launcher(p, loop->launcher, symbol);
        owns = print_owns(p, loop->launcher, symbol);
    }
    fprintf(out, "static void *%1$s_state;\nstatic const weft_abi_loop %1$s = {\n", symbol);
    fputs("    .version = WEFT_ABI_VERSION,\n", out);
    print_flags(p, loop);
    fprintf(out, "    .line = %d,\n    .file = %s,\n", place.line,
            print_string(p, ir_file_name(p->unit, place.line ? place.file : p->unit->file)));
    if (loop->launcher)
        fprintf(out, "    .launcher = %s_launcher,\n    .kernel = &weft_%s_%s_kernel,\n", symbol,
                p->unit->tag, loop->function->name);
    if (refusal) fprintf(out, "    .refusal = %s,\n", print_string(p, refusal));
    if (owns) fprintf(out, "    .own_count = %d,\n    .owns = %s_owns,\n", owns, symbol);
    fprintf(out, "    .state = &%s_state,\n};\n", symbol);
    if (loop->launcher) fprintf(out, "WEFT_ABI_LIST_LOOP(%s);\n", symbol);
    const char *hook = ir_symbol_of(loop->attributes);
    fprintf(out,
            "__attribute__((visibility(\"hidden\"))) int %1$s_hook(void *) __asm__(%2$s);\n"
            "int %1$s_hook(void *captures) { return weft_abi_loop_run(&%1$s, captures); }\n",
            symbol, print_string(p, hook ? hook : symbol));
    print_directive(p, "");
}

void print_loops(ir_unit *unit, FILE *out)
{
    launcher_dialect own = {.dialect = host_dialect};
    own.dialect.stmt = print_launch;
    printer *p = print_open(unit, &own.dialect, NULL, out);
    p->holds_place = true;
    int count = 0;
    for (int k = 0; k < unit->kernels.count + unit->host_loops.count; k++) {
        own.kernel = k < unit->kernels.count ? unit->kernels.items[k]
                                             : unit->host_loops.items[k - unit->kernels.count];
        if (!ir_is_loop(own.kernel)) continue;
        if (!count) fputs("\n#include <weft/abi_loop.h>\n#include <weft/detail/scalar.h>\n", out);
        print_loop(p, own.kernel, ++count);
    }
    print_close(p);
}
