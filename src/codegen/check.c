/* Prints the check stage's entries. They are static, and the descriptors follow them. */
#include "codegen/c/print.h"
#include "codegen/emit.h"

void emit_check(ir_unit *unit, FILE *out)
{
    print_dialect dialect = host_dialect;
    dialect.function_prefix = "WEFT_HELPER ";
    fputs("/* Code for the check device, written by weftcc. */\n"
          "#include <weft/detail/check.h>\n#include <weft/detail/entry.h>\n\n",
          out);
    printer *p = print_open(unit, &dialect, NULL, out);
    p->holds_place = unit->debugging;
    print_entries(p);
    print_close(p);
}
