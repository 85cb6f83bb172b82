/* Writes each kernel's weft_abi_kernel: all that the runtime knows of it. */
#include "codegen/c/print.h"
#include "codegen/emit.h"
#include "codegen/kernel_text.h"
#include "codegen/loop.h"
#include "codegen/walk.h"
#include "ir/loops.h"
#include "ir/tree.h"

static const char *const variants[] = {"baseline", "avx2", "avx512"};
static const char hidden[] = "__attribute__((visibility(\"hidden\")))";

static const char *element_kind(const ir_type *type)
{
    if (type == &ir_loc) return "LOC";
    if (type == &ir_exact) return "EXACT";
    if (type->kind == TYPE_FLOAT) return "FLOATING";
    if (type->kind == TYPE_BOOL) return "BOOL";
    if (type->kind == TYPE_INT) return type->is_signed ? "SIGNED" : "UNSIGNED";
    return "OTHER";
}

static const char *access_flags(const ir_array *array)
{
    if (array->is_atomic) return "WEFT_ABI_READS | WEFT_ABI_WRITES | WEFT_ABI_ATOMIC";
    if (array->is_read)
        return array->is_written ? "WEFT_ABI_READS | WEFT_ABI_WRITES" : "WEFT_ABI_READS";
    return array->is_written ? "WEFT_ABI_WRITES" : "0";
}

static void print_reducer(printer *p, const ir_accumulator *accumulator, const char *symbol)
{
    const int id = accumulator->id;
    fprintf(p->out, "%s void %s_combine_%d(void *, void *);\n", hidden, symbol, id);
    fprintf(p->out, "static const weft_abi_reducer %s_reducer_%d = {\"", symbol, id);
    for (int64_t k = 0; k < accumulator->type->bytes; k++)
        fprintf(p->out, "\\%o", accumulator->var->identity->var->data[k]);
    fprintf(p->out, "\", %s_combine_%d};\n", symbol, id);
}

static const char *reduction_word(const ir_array *array)
{
    const ir_accumulator *a = array->accumulator;
    const bool is_running = a && ir_is_exact(a) && ir_few_elements(a) > 0;
    return ir_reducer_rows[is_running ? REDUCE_EXACT_SUM : array->parameter->reduction].word;
}

static void print_arrays(printer *p, const ir_kernel *kernel, const char *symbol)
{
    FOR_EACH(accumulator, kernel->accumulators)
        if ((*accumulator)->reduction == REDUCE_USER) print_reducer(p, *accumulator, symbol);
    fprintf(p->out, "static const weft_abi_array %s_arrays[] = {\n", symbol);
    FOR_EACH(array, kernel->arrays) {
        const ir_var *parameter = array->parameter;
        fprintf(p->out, "    {%s, %ld, %ld, %ld, WEFT_ABI_%s, %d, %s, WEFT_ABI_%s, %s",
                print_string(p, array->name), (long)array->offset, (long)array->element->bytes,
                (long)array->element->alignment, element_kind(array->element),
                parameter->type->kind == TYPE_POINTER ? parameter->extents.count : 0,
                access_flags(array), reduction_word(array),
                parameter->identity
                    ? print_format(p, "&%s_reducer_%d", symbol, array->accumulator->id)
                    : "0");
        const char *origin = ir_attribute_text(array->attributes, "origin");
        static const char *const words[] = {"single", "keeps_pointers", "record", "written_low",
                                            "written_high"};
        fprintf(p->out, ", WEFT_ABI_%s", origin ? origin : "GIVEN");
        for (size_t k = 0; k < sizeof words / sizeof *words; k++)
            fprintf(p->out, ", %ld", (long)ir_attribute_integer(array->attributes, words[k]));
        fputs("},\n", p->out);
    }
    fputs("};\n", p->out);
}

static void print_bounds(printer *p, const ir_kernel *kernel, const char *symbol)
{
    const bounded_arrays arrays = find_bounded_arrays(p->unit, kernel);
    fprintf(p->out, "static const weft_abi_bounds %s_bounds = {%d, %s_bound,\n", symbol,
            kernel->bounds.count, symbol);
    for (int k = 0; k < kernel->bounds.count; k++) {
        int64_t bytes = 0;
        const char *name = "";
        FOR_EACH(each, arrays)
            if (each->bound == k) bytes += each->var->type->element->bytes, name = each->var->name;
        fprintf(p->out, "    .element_bytes[%d] = %ld, .names[%d] = %s,\n", k, (long)bytes, k,
                print_string(p, name));
    }
    fputs("};\n", p->out);
}

static void print_flags(printer *p, const ir_kernel *kernel)
{
    fprintf(
        p->out, "    .flags = 0%s%s%s%s%s%s%s,\n", kernel->has_groups ? " | WEFT_ABI_GROUPS" : "",
        kernel->uses_fp64 ? " | WEFT_ABI_FP64" : "",
        kernel->uses_atomics_64 ? " | WEFT_ABI_ATOMICS_64" : "",
        kernel->prints ? " | WEFT_ABI_PRINTS" : "", kernel->asserts ? " | WEFT_ABI_ASSERTS" : "",
        p->unit->contracts ? " | WEFT_ABI_CONTRACTS" : "",
        p->unit->rounds_dynamically ? " | WEFT_ABI_ROUNDING_MATH" : "");
}

static void print_descriptor(printer *p, const ir_kernel *kernel, variant_range built,
                             bool has_target)
{
    FILE *out = p->out;
    const ir_function *function = kernel->function;
    const char *symbol = print_format(p, "weft_%s_%s", p->unit->tag, function->name);
    fputc('\n', out);
    for (int k = built.first; k <= built.last; k++)
        fprintf(out, "%s weft_abi_cpu_entry %s_%s;\n", hidden, symbol, variants[k]);
    if (kernel->arrays.count) {
        fprintf(out, "%s weft_abi_footprint_function %s_footprint;\n", hidden, symbol);
        print_arrays(p, kernel, symbol);
    }
    const int given = (int)ir_attribute_integer(kernel->attributes, "given_dimensions");
    const bool has_proof = ir_attribute_of(kernel->attributes, "needs_proof");
    if (given) fprintf(out, "%s weft_abi_range_function %s_range;\n", hidden, symbol);
    if (has_proof) fprintf(out, "%s weft_abi_footprint_function %s_proof;\n", hidden, symbol);
    if (kernel->bounds.count) print_bounds(p, kernel, symbol);
    const bool walks = print_walk(p, kernel, symbol);
    if (has_target)
        fprintf(out, "%s extern const struct weft_abi_target_kernel %s_target;\n", hidden, symbol);
    fprintf(out, "static const weft_check_kernel %s_check = {%s_task, weft_%s_sites};\n", symbol,
            symbol, p->unit->tag);
    fprintf(out, "static void *%s_state;\n", symbol);
    const char *helpers = print_helpers(p, kernel, symbol);

    fprintf(out, "%s const weft_abi_kernel %s_kernel = {\n", hidden, symbol);
    fputs("    .version = WEFT_ABI_VERSION,\n", out);
    const char *file = ir_file_name(p->unit, function->place.file);
    fprintf(out, "    .name = %s,\n",
            print_string(p, ir_is_loop(kernel)
                                ? print_format(p, "%s:%d", file, function->place.line)
                                : function->name));
    fprintf(out, "    .file = %s,\n", print_string(p, file));
    fprintf(out, "    .line = %d,\n", function->place.line);
    fprintf(out, "    .dimensions = %d,\n", kernel->dimensions);
    if (ir_attribute_of(kernel->attributes, "indices"))
        fprintf(out, "    .indices = %d,\n",
                (int)ir_attribute_integer(kernel->attributes, "indices"));
    print_flags(p, kernel);
    fprintf(out, "    .item_cost = %u,\n", kernel->item_cost);
    fprintf(out, "    .locals = {%ld, %ld},\n", (long)kernel->locals.live_bytes,
            (long)kernel->locals.total_bytes);
    fprintf(out, "    .argument_bytes = %ld,\n", (long)kernel->argument_bytes);
    if (kernel->arrays.count)
        fprintf(
            out,
            "    .array_count = %d,\n    .arrays = %s_arrays,\n    .footprint = %s_footprint,\n",
            kernel->arrays.count, symbol, symbol);
    for (int k = 0; k <= built.last; k++)
        fprintf(out, "    .cpu[%d] = %s_%s,\n", k, symbol,
                variants[k < built.first ? built.first : k]);
    if (kernel->bounds.count) fprintf(out, "    .bounds = &%s_bounds,\n", symbol);
    if (kernel->has_groups || kernel->bounds.count)
        fprintf(out, "    .cpu_scratch_bytes = %s_scratch_bytes,\n", symbol);
    if (given)
        fprintf(out, "    .given_dimensions = %d,\n    .finish_range = %s_range,\n", given, symbol);
    if (has_proof) fprintf(out, "    .proof = %s_proof,\n", symbol);
    fprintf(out, "    .helpers = %s,\n", helpers);
    if (walks) fprintf(out, "    .walk = &%s_walk,\n", symbol);
    if (ir_attribute_of(kernel->attributes, "inspected")) print_kernel_text(p, kernel, "inspected");
    fprintf(out, "    .gpu = &%s_gpu,\n", symbol);
    fprintf(out, "    .check = &%s_check,\n", symbol);
    if (has_target) fprintf(out, "    .target = &%s_target,\n", symbol);
    fprintf(out, "    .state = &%s_state,\n};\n", symbol);
}

void emit_descriptors(ir_unit *unit, variant_range built, bool has_target, FILE *out)
{
    static const print_dialect plain = {0};
    printer *p = print_open(unit, &plain, NULL, out);
    fputs("#line 1 \"<descriptors>\"\n#include <weft/abi.h>\n", out);
    FOR_EACH(kernel, unit->kernels) print_descriptor(p, *kernel, built, has_target);
    print_loops(unit, out);
    /* Beside the target code, GCC would hand the note to the device's assembler too. */
    if (has_target && unit->kernels.count)
        fprintf(
            out,
            "\n#include <weft/abi_target.h>\nWEFT_ABI_TARGET_NOTE(weft_%s_%s_target_runtime);\n",
            unit->tag, unit->kernels.items[0]->function->name);
    print_close(p);
}
