/* Prints the target stage's entries for the host, all that they call for the device too, and each
 * kernel's weft_abi_target_kernel. */
#include <inttypes.h>

#include "codegen/c/print.h"
#include "codegen/emit.h"
#include "ir/build.h"

static void print_descriptors(printer *p)
{
    enum { ACCURATE_PATH_BYTES = 6144 };
    const int64_t for_math = p->rounds_floats || p->rounds_doubles ? ACCURATE_PATH_BYTES : 0;
    const char *tag = p->unit->tag;
    const char *runtime = print_format(p, "weft_%s_%s_target_runtime", tag,
                                       p->unit->kernels.items[0]->function->name);
    print_line(p, "WEFT_DEFINE_RUNTIME(%s);", runtime);
    FOR_EACH(kernel, p->unit->kernels) {
        const char *symbol = print_format(p, "weft_%s_%s", tag, (*kernel)->function->name);
        print_blank(p);
        print_line(p, "__attribute__((visibility(\"hidden\")))");
        print_line(p, "const weft_abi_target_kernel %s_target = {", symbol);
        print_line(p, "    WEFT_LANE_STACK(%" PRId64 "), &%s,",
                   ir_attribute_integer((*kernel)->attributes, "stack_bytes") + for_math, runtime);
        print_line(p, "    %s_run, weft_%s_describe_assert};", symbol, tag);
    }
}

void emit_omp_target(ir_unit *unit, FILE *out)
{
    static const print_dialect dialect = {
        .function_prefix = "WEFT_HELPER ",
        .table_prefix = "static const ",
        .math_definitions =
            "#define WEFT_MATH_INLINE WEFT_INLINE\n#define WEFT_MATH_HAS_DOUBLES 1\n"
            "#define WEFT_MATH_APART(function) function\n"
            "#define WEFT_MATH_OUTLINE static __attribute__((noinline))\n"};
    arena_text text;
    printer *p = print_open(unit, &dialect, NULL, arena_open_text(&text));
    fputs("/* OpenMP target code, written by weftcc. */\n#include <weft/detail/target.h>\n\n", out);
    fputs("#pragma omp declare target\n", out);
    FOR_EACH(entry, unit->entries) print_needs_of_function(p, *entry);
    print_line(p, "#pragma omp end declare target");
    print_blank(p);
    print_entries(p);
    if (unit->kernels.count) print_descriptors(p);
    print_math_library(p, out);
    print_close(p);
    fputs(arena_close_text(unit->memory, &text), out);
}
