/* Prints each kernel's weft_abi_gpu_kernel: its IR, and what libweft must know to choose a variant
 * and lay out a launch without reading that. passes/gpu/gpu.h lists the attributes. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "codegen/c/print.h"
#include "codegen/emit.h"
#include "codegen/kernel_text.h"
#include "ir/build.h"
#include "support/words.h"

/* The rows of one of the descriptor's tables. */
typedef struct {
    printer *p;
    words rows;
} table;

static void add_row(table *t, const char *row)
{
    WORDS_ADD(t->p->unit->memory, &t->rows, row);
}

/* `what` names the table's type, and its count unless that is the kernel's. */
static void print_table(const table *t, const char *member, const char *what, const char *count)
{
    if (!t->rows.count) return;
    print_begin(t->p, ".%s = (const weft_abi_gpu_%s[])", member, what);
    FOR_EACH(row, t->rows) print_line(t->p, "{%s},", *row);
    t->p->depth--;
    print_line(t->p, "},");
    if (count) print_line(t->p, ".%s_count = %d,", count, t->rows.count);
}

static void print_arrays(printer *p, const ir_kernel *kernel)
{
    table t = {.p = p};
    FOR_EACH(array, kernel->arrays) {
        const ir_attribute *list = array->attributes;
        add_row(&t, print_format(p, "%s, %" PRId64,
                                 ir_attribute_of(list, "wide")   ? "WEFT_ABI_GPU_WIDE"
                                 : ir_attribute_of(list, "bins") ? "WEFT_ABI_GPU_BINS"
                                                                 : "0",
                                 ir_attribute_integer(list, "cell_bytes")));
    }
    print_table(&t, "arrays", "array", NULL);
}

static void print_values(printer *p, const ir_kernel *kernel, const char *member, const char *kind)
{
    table t = {.p = p};
    const char *lead = print_format(p, "%s_", kind);
    FOR_EACH(parameter, kernel->function->parameters)
        for (const ir_attribute *mark = (*parameter)->attributes; mark; mark = mark->next)
            if (starts_with(mark->name, lead))
                add_row(&t, print_format(p, "%lld, %" PRId64,
                                         (*parameter)->offset + atoll(mark->name + strlen(lead)),
                                         mark->integer));
    print_table(&t, member, "value", kind);
}

static bool add_variable(ir_stmt *stmt, void *context)
{
    table *t = context;
    if (stmt->kind != STMT_DECLARE || !stmt->var->is_shared) return true;
    const ir_type *type = stmt->var->type;
    const bool is_array = type->kind == TYPE_ARRAY;
    const int64_t elements = stmt->var->length ? -1 : is_array && type->count ? type->count : 1;
    add_row(t, print_format(t->p, "%s, %" PRId64 ", %" PRId64, print_string(t->p, stmt->var->name),
                            is_array ? type->element->bytes : type->bytes, elements));
    return true;
}

static bool add_assert(ir_stmt *stmt, void *context)
{
    table *t = context;
    printer *p = t->p;
    if (stmt->kind != STMT_ASSERT) return true;
    add_row(t,
            print_format(p, "%s, %s, %d", print_string(p, ir_file_name(p->unit, stmt->place.file)),
                         print_string(p, stmt->text), stmt->place.line));
    return true;
}

/* The asserts come in the order in which they were numbered. */
static void print_statements(printer *p, const ir_kernel *kernel)
{
    table variables = {.p = p}, asserts = {.p = p};
    ir_walk_block(kernel->function->body, &(ir_visitor){add_variable, NULL, &variables});
    print_table(&variables, "variables", "variable", "variable");
    const function_list functions = ir_functions_from(p->unit, kernel->function);
    FOR_EACH(function, functions)
        ir_walk_block((*function)->body, &(ir_visitor){add_assert, NULL, &asserts});
    print_table(&asserts, "asserts", "assert", "assert");
}

static void print_descriptor(printer *p, ir_kernel *kernel)
{
    static const char *const members[][2] = {{"threads", "threads"},
                                             {"width", "width"},
                                             {"rows", "rows"},
                                             {"depth", "depth"},
                                             {"is_heavy", "heavy"},
                                             {"slot_bytes", "slot_bytes"},
                                             {"has_lanes", "lanes"},
                                             {"needs_atomics_64", "atomics_64"},
                                             {"partial_words", "partial_words"},
                                             {"gather_bytes", "gather_bytes"}};
    const ir_attribute *list = kernel->attributes;
    print_begin(
        p, "__attribute__((visibility(\"hidden\"))) const weft_abi_gpu_kernel weft_%s_%s_gpu =",
        p->unit->tag, kernel->function->name);
    print_kernel_text(p, kernel, "ir");
    print_line(p, ".entry = %s,", print_string(p, ir_attribute_text(list, "entry")));
    for (size_t k = 0; k < sizeof members / sizeof *members; k++)
        print_line(p, ".%s = %" PRId64 ",", members[k][0],
                   ir_attribute_integer(list, members[k][1]));
    print_arrays(p, kernel);
    print_values(p, kernel, "pitches", "pitch");
    print_values(p, kernel, "sizes", "size");
    print_statements(p, kernel);
    if (ir_attribute_of(list, "count"))
        print_line(p, ".count = %s,", ir_attribute_text(list, "count"));
    p->depth--;
    print_line(p, "};");
    print_blank(p);
}

void emit_gpu(ir_unit *unit, FILE *out)
{
    printer *p = print_open(unit, &host_dialect, NULL, out);
    print_line(p, "#include <weft/abi_gpu.h>");
    print_line(p, "#include <weft/detail/scalar.h>");
    print_blank(p);
    print_entries(p);
    FOR_EACH(kernel, unit->kernels) print_descriptor(p, *kernel);
    print_close(p);
}
