/* Runs the compiler's stages on one file, and keeps what the rest of the run needs of it. */
#include "driver/kernel_file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "driver/host_math.h"
#include "driver/preprocess.h"
#include "ir/link.h"
#include "ir/text.h"
#include "support/files.h"

/* The tag depends on what was read, not on where it lies, so objects are reproducible. */
static void note_inclusions(kernel_file *file, const c_source *source, const workspace *space)
{
    arena *memory = file->unit.memory;
    const char *name = path_name(file->unit.file);
    uint64_t hash = XXH3_64bits(name, strlen(name));
    const source_files files = source_inclusions(source);
    FOR_EACH(each, files) {
        if (ends_with(each->path, ".weft.h") ||
            strstr(each->path, path_name(workspace_folder(space))))
            continue;
        hash = XXH3_64bits_withSeed(each->text, each->bytes, hash);
        WORDS_ADD(memory, each->is_system ? &file->system_includes : &file->includes, each->path);
    }
    file->unit.tag = arena_format(memory, "%08" PRIx32, (uint32_t)hash);
}

const char *tag_of_text(arena *memory, const argument *input, const char *text)
{
    const char *name = path_name(input->path);
    uint64_t hash = XXH3_64bits(name, strlen(name));
    for (size_t length; *text; text += length + (text[length] == '\n')) {
        length = strcspn(text, "\n");
        if (length && *text != '#') hash = XXH3_64bits_withSeed(text, length, hash);
    }
    return arena_format(memory, "%016" PRIx64, hash);
}

const char *header_folder(const options *given)
{
    const char *output = given->output;
    return output && !starts_with(output, "/dev/std") && !is_special_file(output)
               ? path_folder(given->memory, output)
               : ".";
}

const char *header_name(arena *memory, const char *source)
{
    return arena_format(memory, "%s.weft.h", path_stem(memory, source));
}

/* Why no kernel can be built as this file is to be, or NULL. */
static const char *obstacle(const options *given, const reader *clang, const char *path)
{
    if (strcmp(path, "-") == 0)
        return "kernels cannot come from standard input, since their header is named after a file";
    if (!clang->has_64_bit_pointers) return "kernels need a 64-bit target";
    if (given->mode == MODE_LINK && options_link_statically(given))
        return "kernels need libweft, which is a shared library; link without -static";
    return clang->flags.refusal;
}

ir_unit new_unit(const options *given, const reader *clang, const char *path)
{
    ir_unit unit = {.memory = given->memory,
                    .file = path,
                    .wraps = clang->flags.wraps,
                    .rounds_dynamically = clang->flags.rounds_dynamically,
                    .contracts = given->contracts,
                    .debugging = given->debugging,
                    .is_x86_64 = clang->is_x86_64,
                    .shows_remarks =
                        given->mode != MODE_HEADER && options_find(given, "-fweft-remarks"),
                    .hides_warnings = given->mode == MODE_HEADER || given->mode == MODE_FORTRAN ||
                                      given->mode == MODE_PREPROCESS || options_find(given, "-w")};
    if (given->has_vendor_math) ir_set_integer(&unit, &unit.attributes, "vendor_math", 1);
    const words maps = options_prefix_maps(given);
    FOR_EACH(map, maps) LIST_PUSH(given->memory, unit.prefix_maps, *map);
    return unit;
}

/* Launchers depend only on the passes that settle a kernel's parameters. Those of a file that waits
 * are written from a copy. */
static ir_unit *settle_parameters(kernel_file *file, const options *given)
{
    ir_unit *unit = file->waits ? ir_copy_unit(&file->unit) : &file->unit;
    if (!file->waits)
        run_stage(unit, STAGE_COMMON, &given->passes);
    else if (!unit->error_count)
        run_named_passes(unit, "collapse-indices,split-complex-sums,list-arrays", &given->passes);
    return unit;
}

/* Kernels that are refused in part still go through the stages that can refuse more. */
static void run_stages(kernel_file *file, const options *given, workspace *space,
                       const reader *clang, c_source *source)
{
    ir_unit *unit = &file->unit;
    unit->wraps |= asks_to_wrap(source_text(source));
    lower_unit(unit, source);
    file->statics = source_shared_statics(source);
    file->waits = ir_imports_of(unit).count;
    const bool makes_code = given->mode <= MODE_OBJECT || given->mode == MODE_EMIT;
    if (makes_code && unit->kernels.count)
        check_assumptions(unit, source, clang->flags.is_gcc, given, space);
    const char *fault = given->passes.verifies && !unit->error_count ? ir_verify(unit) : NULL;
    if (fault) ir_error(unit, (ir_place){0}, "the front end's IR is broken %s", fault);
    if (given->passes.prints_only) return;
    unit = settle_parameters(file, given);
    if (!unit->error_count)
        file->interface = describe_interface(unit, source, header_folder(given));
    WORDS_ADD(unit->memory, &file->interface.own_macros, host_math_macro(unit, source));
    if (given->mode == MODE_FORTRAN && !unit->error_count) {
        unit->hides_warnings = options_find(given, "-w");
        file->fortran_module = write_fortran_module(unit, &file->interface);
    }
    file->unit.error_count = unit->error_count;
}

/* Where libclang finds no kernel, its errors are left to the user's compiler, if that is to run. */
static void read_source(kernel_file *file, const options *given, workspace *space,
                        const reader *clang, c_source *source)
{
    ir_unit *unit = &file->unit;
    const bool has_kernels = source_defines_kernels(source);
    if (!has_kernels && given->mode < MODE_HEADER) return;
    const char *reason = has_kernels ? obstacle(given, clang, unit->file) : NULL;
    if (reason) {
        unit->error_count += !complain("%s: %s", unit->file, reason);
        return;
    }
    FOR_EACH(flag, clang->flags.unknown) {
        ir_warning(unit, (ir_place){0},
                   "weftcc does not know %s, so it applies to this file's own code and not to "
                   "launches",
                   *flag);
    }
    note_inclusions(file, source, space);
    report_errors(unit, source, has_kernels);
    if (!unit->error_count) run_stages(file, given, space, clang, source);
}

bool kernel_file_read(kernel_file *file, const options *given, workspace *space,
                      const reader *clang)
{
    arena *memory = given->memory;
    const bool is_piped = strcmp(file->input->path, "-") == 0;
    const char *path = is_piped ? "/dev/stdin" : file->input->path;
    file->unit = new_unit(given, clang, file->input->path);
    if (!chains_are_short(&file->unit, read_text(memory, path))) return false;

    words more = {0};
    WORDS_ADD(memory, &more, "-D", own_source_macro(memory, file->input->path), "-iquote",
              header_folder(given));
    preprocessed expanded;
    if (!preprocess(&expanded, given, space, file->input, &more)) return false;
    if (!expanded.text) {
        if (!clang->has_64_bit_pointers)
            return complain("%s: %s", file->unit.file, obstacle(given, clang, file->unit.file));
        fputs(expanded.messages ? expanded.messages : "", stderr);
        return false;
    }
    if (given->mode < MODE_HEADER && !has_kernel_mark(expanded.text)) return true;
    c_reading reading = clang->reading;
    reading.tag = file->tag = tag_of_text(memory, file->input, expanded.text);
    reading.written_arguments = (words){0};
    words_join(memory, &reading.written_arguments, clang->reading.written_arguments);
    words_join(memory, &reading.written_arguments, more);
    c_source *source = source_parse(memory, &reading, path, expanded.path);
    if (!source) return false;
    read_source(file, given, space, clang, source);
    source_release(source);
    return !file->unit.error_count;
}

bool kernel_file_read_ir(kernel_file *file, const options *given, const char *text)
{
    ir_unit *unit = &file->unit;
    *unit = (ir_unit){.memory = given->memory,
                      .tag = "0",
                      .hides_warnings = options_find(given, "-w"),
                      .shows_remarks = options_find(given, "-fweft-remarks")};
    const char *fault = ir_parse(unit, text);
    if (fault) return complain("%s: %s", file->input->path, fault);
    file->waits = ir_imports_of(unit).count;
    return given->passes.prints_only || file->waits ||
           (run_stage(unit, STAGE_LOOPS, &given->passes) &&
            run_stage(unit, STAGE_COMMON, &given->passes));
}

const char *kernel_file_emit(kernel_file *file, const options *given, stage_id stage,
                             void (*emit)(ir_unit *, FILE *))
{
    ir_unit *unit = ir_copy_unit(&file->unit);
    arena_text stream;
    FILE *out = arena_open_text(&stream);
    if (run_stage(unit, stage, &given->passes)) emit(unit, out);
    const char *text = arena_close_text(unit->memory, &stream);
    file->unit.host_printers = unit->host_printers;
    file->unit.errors = unit->errors;
    file->unit.error_count = unit->error_count;
    /* The other stages' code would lack a loop that only this one refuses. */
    for (int k = file->unit.host_loops.count; k < unit->host_loops.count; k++)
        ir_error(&file->unit, (ir_place){0}, "%s",
                 ir_attribute_text(unit->host_loops.items[k]->attributes, "refusal"));
    return file->unit.error_count ? NULL : text;
}
