/* Prints the footprint functions. */
#include "codegen/c/print.h"
#include "codegen/emit.h"

void emit_footprints(ir_unit *unit, FILE *out)
{
    fputs("#line 1 \"<footprints>\"\n#include <weft/abi_footprint.h>\n"
          "#include <weft/detail/scalar.h>\n\n",
          out);
    printer *p = print_open(unit, &host_dialect, NULL, out);
    print_entries(p);
    print_close(p);
}
