/* Writes the C file that embeds each kernel's text, in every dialect, with its descriptor. */
#include <inttypes.h>
#include <string.h>

#include "codegen/emit.h"
#include "codegen/gpu/kernel.h"

static const gpu_dialect *const dialects[WEFT_ABI_GPU_DIALECTS] = {
    [WEFT_ABI_GPU_CUDA] = &cuda_dialect, [WEFT_ABI_GPU_OPENCL] = &opencl_dialect};

static void print_text(printer *p, const char *name, const char *text)
{
    print_line(p, "static const char %s[] =", name);
    while (*text) {
        const size_t line = strcspn(text, "\n"), bytes = line + (text[line] == '\n');
        print_line(p, "    %s", print_string(p, print_format(p, "%.*s", (int)bytes, text)));
        text += bytes;
    }
    print_line(p, "    \"\";");
    print_blank(p);
}

static void print_end_with_comma(printer *p)
{
    p->depth--;
    print_line(p, "},");
}

static void print_values(printer *p, const char *member, const weft_abi_gpu_value *values,
                         uint32_t count)
{
    if (!count) return;
    print_begin(p, ".%s = (const weft_abi_gpu_value[])", member);
    for (uint32_t n = 0; n < count; n++)
        print_line(p, "{%u, %u},", values[n].offset, values[n].bytes);
    print_end_with_comma(p);
}

static void print_tables(printer *p, const gpu_kernel *k)
{
    const weft_abi_gpu_kernel *d = &k->descriptor;
    if (k->kernel->arrays.count) {
        print_begin(p, ".arrays = (const weft_abi_gpu_array[])");
        for (int n = 0; n < k->kernel->arrays.count; n++)
            print_line(p, "{%u, %u},", d->arrays[n].flags, d->arrays[n].cell_bytes);
        print_end_with_comma(p);
    }
    print_values(p, "pitches", d->pitches, d->pitch_count);
    print_values(p, "sizes", d->sizes, d->size_count);
    if (d->variable_count) {
        print_begin(p, ".variables = (const weft_abi_gpu_variable[])");
        for (uint32_t n = 0; n < d->variable_count; n++)
            print_line(p, "{%s, %" PRId64 ", %" PRId64 "},", print_string(p, d->variables[n].name),
                       d->variables[n].element_bytes, d->variables[n].elements);
        print_end_with_comma(p);
    }
    if (d->assert_count) {
        print_begin(p, ".asserts = (const weft_abi_gpu_assert[])");
        for (uint32_t n = 0; n < d->assert_count; n++)
            print_line(p, "{%s, %s, %u},", print_string(p, d->asserts[n].file),
                       print_string(p, d->asserts[n].condition), d->asserts[n].line);
        print_end_with_comma(p);
    }
    print_line(p, ".pitch_count = %u, .size_count = %u, .variable_count = %u, .assert_count = %u,",
               d->pitch_count, d->size_count, d->variable_count, d->assert_count);
}

/* Returns whether there is such a function. */
static bool print_sizing(printer *p, const gpu_kernel *k, const char *name)
{
    const ir_function *function = k->kernel->function;
    const var_list shared = shared_variables(p->unit, k->kernel);
    bool is_sized = false;
    FOR_EACH(var, shared) {
        is_sized |= (*var)->length != NULL;
        print_needs_of_expr(p, (*var)->length);
    }
    if (!is_sized) return false;
    print_argument_block(p, k->kernel, name);
    FOR_EACH(parameter, function->parameters)
        print_bind(p, *parameter, print_format(p, "in->%s", print_var(p, *parameter)));
    print_begin(p, "static int64_t %s_count(const void *arguments, uint32_t what)", name);
    print_line(p, "const struct %s *in = arguments;", name);
    print_line(p, "(void)in;");
    print_begin(p, "switch (what)");
    for (int n = 0; n < shared.count; n++)
        if (shared.items[n]->length)
            print_line(p, "case %d: return %s;", n, print_expr(p, shared.items[n]->length));
    print_line(p, "default: return %s;", k->group_items ? print_expr(p, k->group_items) : "0");
    print_end(p);
    print_end(p);
    print_blank(p);
    return true;
}

static void print_descriptor(printer *p, const gpu_kernel *k)
{
    const weft_abi_gpu_kernel *d = &k->descriptor;
    const char *name = print_format(p, "weft_%s_%s_gpu", p->unit->tag, k->kernel->function->name);
    for (int n = 0; n < WEFT_ABI_GPU_DIALECTS; n++)
        print_text(p, print_format(p, "%s_text%d", name, n), kernel_text(p->unit, k, dialects[n]));
    const bool is_sized = print_sizing(p, k, name);
    print_begin(p, "__attribute__((visibility(\"hidden\"))) const weft_abi_gpu_kernel %s =", name);
    print_begin(p, ".sources = (const weft_abi_gpu_source[])");
    for (int n = 0; n < WEFT_ABI_GPU_DIALECTS; n++)
        print_line(p, "{weft_gpu_support%d, %s_text%d, weft_gpu_frame},", n, name, n);
    print_end_with_comma(p);
    print_line(p, ".threads = %u, .width = %u, .rows = %u, .depth = %u,", d->threads, d->width,
               d->rows, d->depth);
    print_line(p, ".is_heavy = %u, .is_ordered = %u, .partial_words = %u, .gather_bytes = %u,",
               d->is_heavy, d->is_ordered, d->partial_words, d->gather_bytes);
    print_tables(p, k);
    if (is_sized) print_line(p, ".count = %s_count,", name);
    p->depth--;
    print_line(p, "};");
    print_blank(p);
}

void emit_gpu(ir_unit *unit, FILE *out)
{
    static const print_dialect host = {.function_prefix = "static inline ",
                                       .table_prefix = "static const ",
                                       .math_prefix = "__builtin_"};
    printer *p = print_open(unit, &host, NULL, out);
    print_line(p, "#include <weft/abi_gpu.h>");
    print_line(p, "#include <weft/detail/scalar.h>");
    print_blank(p);
    for (int n = 0; n < WEFT_ABI_GPU_DIALECTS; n++)
        print_text(p, print_format(p, "weft_gpu_support%d", n), support_text(unit, dialects[n]));
    print_text(p, "weft_gpu_frame", gpu_frame);
    FOR_EACH(kernel, unit->kernels) {
        const gpu_kernel k = describe_kernel(unit, *kernel);
        print_descriptor(p, &k);
    }
    print_close(p);
}
