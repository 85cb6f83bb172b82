/* --header, --fortran and --emit: reading one kernel file to write one text, with no compiling. */
#include <string.h>

#include "codegen/emit.h"
#include "driver/build.h"
#include "driver/kernel_file.h"
#include "ir/text.h"
#include "support/files.h"

static const struct target {
    const char *name;
    stage_id stage;
    void (*emit)(ir_unit *unit, FILE *out);
} targets[] = {
    {"ir", STAGES, NULL},
    {"cpu", STAGE_CPU, emit_cpu},
    {"cuda", STAGE_CUDA, emit_cuda},
    {"opencl", STAGE_OPENCL, emit_opencl},
    {"omp-target", STAGE_TARGET, emit_omp_target},
};

static const struct target *find_target(const char *name)
{
    for (size_t k = 0; k < sizeof targets / sizeof *targets; k++)
        if (strcmp(targets[k].name, name) == 0) return &targets[k];
    return NULL;
}

static const char *emitted_text(const options *given, kernel_file *file)
{
    const struct target *target = find_target(given->emit_target);
    const bool is_variant = target->stage == STAGE_CUDA || target->stage == STAGE_OPENCL;
    if (is_variant && !run_stage(&file->unit, STAGE_GPU, &given->passes)) return NULL;
    if (target->emit) return kernel_file_emit(file, given, target->stage, target->emit);
    const argument *passes = options_find(given, "--passes="), *debug = options_find(given, "-g");
    if (passes && !run_named_passes(&file->unit, passes->value, &given->passes)) return NULL;
    arena_text text;
    ir_print(&file->unit, !debug || strcmp(debug->value, "0") != 0, arena_open_text(&text));
    return arena_close_text(given->memory, &text);
}

static void write_for_make(FILE *out, const char *path)
{
    for (; *path; path++) {
        if (strchr(" \t#$", *path)) fputc(*path == '$' ? '$' : '\\', out);
        fputc(*path, out);
    }
}

static void write_targets(FILE *out, const options *given, const char *output)
{
    int count = 0;
    FOR_EACH(flag, given->arguments) {
        const bool is_raw = strcmp(flag->name, "-MT") == 0;
        if (!is_raw && strcmp(flag->name, "-MQ") != 0) continue;
        if (count++) fputc(' ', out);
        if (is_raw)
            fputs(flag->value, out);
        else
            write_for_make(out, flag->value);
    }
    if (!count) write_for_make(out, output);
}

/* -MD and its kin. Generated headers are left out: two may include each other's sources' headers,
 * and that would be a cycle. */
static bool write_dependencies(const options *given, const kernel_file *file, const char *output)
{
    arena *memory = given->memory;
    words paths = {0};
    words_join(memory, &paths, file->includes);
    if (options_find(given, "-MD")) words_join(memory, &paths, file->system_includes);
    arena_text stream;
    FILE *out = arena_open_text(&stream);
    write_targets(out, given, output);
    fputc(':', out);
    FOR_EACH(path, paths) {
        fputs(" \\\n ", out);
        write_for_make(out, *path);
    }
    fputc('\n', out);
    for (int k = 0; options_find(given, "-MP") && k < paths.count; k++) {
        if (is_same_file(paths.items[k], file->input->path)) continue;
        write_for_make(out, paths.items[k]);
        fputs(":\n", out);
    }
    const argument *named = options_find(given, "-MF");
    return write_text(named ? named->value
                            : arena_format(memory, "%s.d", path_without_suffix(memory, output)),
                      arena_close_text(memory, &stream));
}

static bool read_only_input(const options *given, workspace *space, kernel_file *file)
{
    FOR_EACH(input, given->arguments) {
        if (input->path) file->input = input;
    }
    if (given->input_count != 1)
        return complain("%s takes one kernel file, but %d are given",
                        given->mode == MODE_HEADER    ? "--header"
                        : given->mode == MODE_FORTRAN ? "--fortran"
                                                      : "--emit",
                        given->input_count);
    const char *path = file->input->path;
    if (is_special_file(path)) return complain("%s is not a regular file", path);
    const char *text = read_text(given->memory, path);
    if (!text) return complain("cannot read %s: %m", path);
    if (given->output && is_same_file(given->output, path))
        return complain("the output %s is also the input", path);
    if (ends_with(path, ".wir"))
        return given->mode == MODE_EMIT ? kernel_file_read_ir(file, given, text)
                                        : complain("%s is IR, which only --emit reads", path);
    reader clang = {0};
    return reader_open(&clang, given, space) && kernel_file_read(file, given, space, &clang);
}

static bool deliver(workspace *space, const char *output, const char *text)
{
    if (strcmp(output, "-") != 0) return workspace_update(space, output, text);
    return (fputs(text, stdout) >= 0 && fflush(stdout) == 0) || complain("cannot print: %m");
}

int inspect(const options *given, workspace *space)
{
    if (given->mode == MODE_EMIT && !find_target(given->emit_target))
        return !complain("--emit takes ir, cpu, cuda, opencl or omp-target, not \"%s\"",
                         given->emit_target);
    kernel_file file = {0};
    if (!read_only_input(given, space, &file)) return 1;

    const char *text = file.interface.header;
    const char *output = header_name(given->memory, file.input->path);
    if (given->mode == MODE_FORTRAN) {
        text = file.fortran_module;
        output =
            arena_format(given->memory, "%s.weft.f90", path_stem(given->memory, file.input->path));
    } else if (given->mode == MODE_EMIT) {
        if (!file.unit.kernels.count && !file.unit.entries.count)
            return !complain("%s has no kernels", file.input->path);
        if (file.waits && (!given->passes.prints_only || options_find(given, "--passes=")))
            return !complain("the kernels of %s call other files, so only the link can run passes "
                             "on them; give it --dump-after=",
                             file.input->path);
        text = emitted_text(given, &file);
        output = "-";
    }
    if (given->output) output = given->output;
    if (!text || !deliver(space, output, text)) return 1;
    const bool lists = options_find(given, "-MD") || options_find(given, "-MMD");
    return lists && !write_dependencies(given, &file, output);
}
