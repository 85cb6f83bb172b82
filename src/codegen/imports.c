/* What generated code says of the helpers that kernels take from other files. */
#include <string.h>

#include "codegen/c/print.h"
#include "codegen/emit.h"
#include "ir/link.h"

static const char hidden[] = "__attribute__((visibility(\"hidden\")))";

/* `symbols` has one on each line. */
static void print_table(printer *p, const char *table, const char *symbols)
{
    arena_text rows;
    FILE *out = arena_open_text(&rows);
    char *rest = arena_format(p->unit->memory, "%s", symbols);
    int k = 0;
    for (const char *symbol; (symbol = strsep(&rest, "\n")) && *symbol; k++) {
        const char *name = print_string(p, symbol);
        fprintf(p->out, "void %s_%d(void) __asm__(%s);\n", table, k, name);
        fprintf(out, "{%s, %s_%d}, ", name, table, k);
    }
    fprintf(p->out, "static const weft_abi_helper %s[] = {%s{0}};\n", table,
            arena_close_text(p->unit->memory, &rows));
}

const char *print_helpers(printer *p, const ir_kernel *kernel, const char *symbol)
{
    const char *symbols = ir_attribute_text(kernel->attributes, "helpers");
    if (!symbols) return "0";
    const char *table = print_format(p, "%s_helpers", symbol);
    print_table(p, table, symbols);
    return table;
}

/* The table makes the linker take the helpers from archives, even if no host code calls them. */
void emit_placeholders(ir_unit *unit, FILE *out)
{
    static const print_dialect plain = {0};
    static const char marker[] = "weft_kernels_call_other_files_so_link_with_weftcc";
    printer *p = print_open(unit, &plain, NULL, out);
    fprintf(out, "#include <weft/abi.h>\n%s extern const char %s;\n", hidden, marker);
    arena_text symbols;
    FILE *list = arena_open_text(&symbols);
    const function_list imports = ir_imports_of(unit);
    FOR_EACH(import, imports) fprintf(list, "%s\n", ir_symbol_of((*import)->attributes));
    print_table(p, "weft_imports", arena_close_text(unit->memory, &symbols));
    FOR_EACH(kernel, unit->kernels) {
        const char *name = (*kernel)->function->name;
        fprintf(out,
                "%s __attribute__((weak)) const weft_abi_kernel weft_%s_%s_kernel = {\n"
                "    .name = %s, .file = &%s, .helpers = weft_imports};\n",
                hidden, unit->tag, name,
                print_string(p, print_format(p, "%s, which its link did not finish", name)),
                marker);
    }
    print_close(p);
}
