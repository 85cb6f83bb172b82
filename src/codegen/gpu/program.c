/* Prints a whole device program. */
#include <inttypes.h>

#include "codegen/gpu/gpu.h"
#include "ir/build.h"

extern const char gpu_numbers[], gpu_block[], gpu_cells[], gpu_rounding[], gpu_partials[],
    gpu_lanes[], gpu_sums[];

static bool print_own_stmt(printer *p, const ir_stmt *stmt)
{
    const gpu_dialect *dialect = p->context;
    const ir_attribute *unroll = ir_attribute_of(stmt->attributes, "unroll");
    if (!unroll || stmt->kind != STMT_LOOP) return dialect->print.stmt(p, stmt);
    if (unroll->integer)
        print_line(p, "_Pragma(\"unroll %" PRId64 "\")", unroll->integer);
    else
        print_line(p, "_Pragma(\"unroll\")");
    print_place(p, stmt->place);
    return false;
}

static bool any_entry_has(const ir_unit *unit, const char *attribute)
{
    FOR_EACH(entry, unit->entries)
        if (ir_attribute_integer((*entry)->attributes, attribute)) return true;
    return false;
}

void print_device_program(ir_unit *unit, const gpu_dialect *dialect, FILE *out)
{
    fprintf(out, "#define WEFT_FP64 %d\n#define WEFT_ATOMICS_64 %d\n\n",
            any_entry_has(unit, "fp64"), any_entry_has(unit, "atomics_64"));
    const char *const support[] = {dialect->prelude, gpu_numbers, dialect->library,
                                   gpu_block,        gpu_cells,   gpu_rounding,
                                   gpu_partials,     gpu_lanes,   gpu_sums};
    for (size_t k = 0; k < sizeof support / sizeof *support; k++) fprintf(out, "%s\n", support[k]);

    print_dialect print = dialect->print;
    print.stmt = print_own_stmt;
    print.math_definitions =
        "#define WEFT_MATH_INLINE WEFT_INLINE\n#define WEFT_MATH_OUTLINE WEFT_OUTLINE\n"
        "#define WEFT_MATH_HAS_DOUBLES WEFT_HAS_DOUBLES\n";
    arena_text text;
    printer *p = print_open(unit, &print, (void *)dialect, arena_open_text(&text));
    p->is_embedded = true;
    print_entries(p);
    /* Each of several entries would take on every function that another calls through a pointer. */
    fprintf(out, "#define WEFT_MATH_APART%s\n",
            unit->entries.count == 1 ? " WEFT_APART" : "(function) function");
    print_math_library(p, out);
    print_close(p);
    fputs(arena_close_text(unit->memory, &text), out);
}
