/* Writes the C function that a Fortran launcher binds to. Every argument arrives by address, and a
 * descriptor starts with the address of its elements whatever the compiler, so the block is filled
 * with no knowledge of the user's types or of Fortran's. */
#include <string.h>

#include "frontend/c/header/derived.h"
#include "frontend/c/module/fortran.h"
#include "frontend/c/module/names.h"
#include "ir/build.h"

const char *fortran_symbol(arena *memory, const char *kernel, const char *hash)
{
    const char *name = fortran_spelling(memory, kernel);
    const char *symbol = arena_format(memory, "%s_launch_fortran_%s", name, hash);
    /* Fortran compilers hold a label to the rules for names, and some ignore its case. */
    if (strspn(kernel, "abcdefghijklmnopqrstuvwxyz0123456789_") == strlen(kernel) &&
        strcmp(name, kernel) == 0)
        return fortran_spelling(memory, symbol);
    return fortran_spelling(memory,
                            arena_format(memory, "%s_%s", symbol, text_hash(memory, kernel)));
}

/* An array without extents has no size to convert. */
bool takes_any_logical(const ir_var *parameter)
{
    if (parameter->type->kind != TYPE_POINTER) return parameter->type->kind == TYPE_BOOL;
    return parameter->type->element->kind == TYPE_BOOL &&
           (parameter->reduction || parameter->extents.count);
}

bool has_fortran_descriptor(const ir_var *parameter)
{
    return takes_any_logical(parameter) || (parameter->type->kind == TYPE_POINTER &&
                                            (!parameter->reduction || parameter->extents.count));
}

static int count_logicals(const ir_kernel *kernel)
{
    int count = 0;
    FOR_EACH(parameter, kernel->function->parameters) count += takes_any_logical(*parameter);
    return count;
}

static void write_launch(const ir_unit *unit, const ir_kernel *kernel, FILE *out)
{
    const char *arguments =
        arena_format(unit->memory, "*queue, &weft_%s_%s_kernel, range, weft_block, descriptors",
                     unit->tag, kernel->function->name);
    if (!count_logicals(kernel)) {
        fprintf(out, "    weft_fortran_launch(%s, stat);\n", arguments);
        return;
    }
    fputs("    const weft_fortran_logical logicals[] = {\n", out);
    FOR_EACH(each, kernel->function->parameters) {
        if (takes_any_logical(*each))
            fprintf(out, "        {\"%s\", p%d, %ld},\n", (*each)->name, (*each)->id,
                    (long)(*each)->offset);
    }
    fprintf(out, "    };\n    weft_fortran_launch_logicals(%s, logicals, %d, stat);\n", arguments,
            count_logicals(kernel));
}

void define_fortran_entry(const ir_unit *unit, const fortran_kernel *kernel, const char *visibility,
                          FILE *out)
{
    const ir_function *function = kernel->kernel->function;
    const int first = kernel->kernel->dimensions;
    fprintf(out, "%svoid %s(weft_queue *const *queue, const weft_range *range", visibility,
            kernel->symbol);
    for (int k = first; k < function->parameters.count; k++)
        fprintf(out, ",\n    const void *p%d", function->parameters.items[k]->id);
    fputs(", weft_status *stat)\n{\n    const void *descriptors[] = {", out);
    FOR_EACH(array, kernel->kernel->arrays) {
        if (ir_attribute_of(array->parameter->attributes, "hidden")) break;
        if (has_fortran_descriptor(array->parameter))
            fprintf(out, "p%d, ", array->parameter->id);
        else
            fputs("NULL, ", out);
    }
    fprintf(out, "NULL};\n    WEFT_BLOCK_(%ld);\n", (long)kernel->kernel->argument_bytes);
    for (int k = first; k < function->parameters.count; k++) {
        const ir_var *parameter = function->parameters.items[k];
        if (parameter->type->kind == TYPE_BOOL) continue;
        const bool is_result = parameter->reduction && !has_fortran_descriptor(parameter);
        fprintf(out, "    __builtin_memcpy(weft_block + %ld, %sp%d, %ld);\n",
                (long)parameter->offset, is_result ? "&" : "", parameter->id,
                (long)parameter->type->bytes);
    }
    pack_derived_parameters(kernel->compiled, "(*range)", out);
    fputs("    WEFT_NEED_FORTRAN_();\n", out);
    write_launch(unit, kernel->kernel, out);
    fputs("}\n", out);
}
