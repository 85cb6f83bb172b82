/* The hooks of a program's `parallel` regions. */
#include "codegen/c/print.h"
#include "codegen/emit.h"

void emit_regions(ir_unit *unit, region_verdicts verdicts, FILE *out)
{
    static const print_dialect plain = {0};
    printer *p = print_open(unit, &plain, NULL, out);
    fputs("#include <weft/abi_loop.h>\n", out);
    FOR_EACH(each, verdicts) {
        const fact *region = each->region;
        fprintf(out,
                "\n__attribute__((visibility(\"hidden\"))) int %s(void *team, int step)\n"
                "{\n"
                "    static void *state;\n"
                "    static const weft_abi_region region = {\n"
                "        .version = WEFT_ABI_VERSION, .flags = %u, .file = %s, .line = %d,\n"
                "        .state = &state};\n"
                "    return weft_abi_region_step(&region, team, step);\n"
                "}\n",
                region->name, each->flags, print_string(p, region->place.file), region->place.line);
    }
    print_close(p);
}
