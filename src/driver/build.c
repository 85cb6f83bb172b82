/* Stands in for cc. Kernel files are taken out of the command and done first; what is left goes to
 * the user's compiler in one piece and in its order, with their objects in their places. Under
 * -fweft-loops the other C files and the Fortran files are taken out too. */
#include "driver/build.h"

#include <string.h>
#include <unistd.h>

#include "driver/elf.h"
#include "driver/fortran.h"
#include "driver/link.h"
#include "driver/math_calls.h"
#include "driver/own_code.h"
#include "driver/survey.h"
#include "support/files.h"

typedef struct {
    const options *given;
    workspace *space;
    LIST(kernel_file) files;
    survey found;
} run;

/* ---- Reading the kernel files ---- */

/* A run that makes no code leaves no header behind, unless it has to read it. */
static bool wants_header(const run *r, const kernel_file *file)
{
    return r->given->mode < MODE_SYNTAX ||
           survey_includes(&r->found, header_name(r->given->memory, file->input->path));
}

static bool read_kernel_files(run *r)
{
    reader clang = {0};
    bool all_read = true;
    FOR_EACH(input, r->found.candidates) {
        kernel_file file = {.input = *input};
        if (r->given->mode == MODE_PREPROCESS && !wants_header(r, &file)) continue;
        if (!clang.reading.arguments.count && !reader_open(&clang, r->given, r->space))
            return false;
        all_read &= kernel_file_read(&file, r->given, r->space, &clang);
        if (file.unit.kernels.count) LIST_PUSH(r->given->memory, r->files, file);
    }
    return all_read;
}

static bool write_headers(const run *r)
{
    arena *memory = r->given->memory;
    FOR_EACH(file, r->files) {
        if (!wants_header(r, file)) continue;
        const char *name = header_name(memory, file->input->path);
        for (const kernel_file *other = r->files.items; other < file; other++)
            if (strcmp(name, header_name(memory, other->input->path)) == 0)
                return complain("%s and %s would both write %s; rename one, or compile them with "
                                "-c into separate folders",
                                other->input->path, file->input->path, name);
    }
    FOR_EACH(file, r->files) {
        const char *path = arena_format(memory, "%s/%s", header_folder(r->given),
                                        header_name(memory, file->input->path));
        if (wants_header(r, file) && !workspace_update(r->space, path, file->interface.header))
            return false;
    }
    return true;
}

static const kernel_file *file_of(const run *r, const argument *input)
{
    FOR_EACH(file, r->files) {
        if (file->input == input) return file;
    }
    return NULL;
}

/* A command that makes no object, or that cc may refuse, is left to cc. */
static bool takes_other_files(const options *given)
{
    if (!given->has_loops || given->mode > MODE_OBJECT || options_find(given, "-###")) return false;
    FOR_EACH(input, given->arguments) {
        if (!input->path || !strcmp(input->path, "-")) continue;
        /* What names no file may be the value of a flag that weftcc does not know. */
        if (access(input->path, F_OK) != 0) return false;
        if (given->output && is_same_file(input->path, given->output)) return false;
    }
    return !given->output || given->mode == MODE_LINK ||
           (given->input_count == 1 && strcmp(given->output, "-") != 0);
}

static void add_other_files(run *r)
{
    FOR_EACH(input, r->given->arguments) {
        if ((is_c_source(input) || (input->path && is_fortran_source(input))) &&
            is_regular_file(input->path) && !file_of(r, input))
            LIST_PUSH(r->given->memory, r->files, (kernel_file){.input = input});
    }
}

/* ---- Compiling them ---- */

static void add_header_flags(const run *r, const kernel_file *file, words *command)
{
    arena *memory = r->given->memory;
    if (r->found.folder_flag)
        WORDS_ADD(memory, command, r->found.folder_flag, header_folder(r->given));
    if (!file) return;
    FOR_EACH(macro, file->interface.own_macros) WORDS_ADD(memory, command, "-D", *macro);
}

static const char *object_path(const run *r, const kernel_file *file)
{
    static const char *const leave_files[] = {"--coverage",    "-ftest-coverage", "-fprofile",
                                              "-gsplit-dwarf", "-save-temps",     "-fstack-usage"};
    const options *given = r->given;
    const char *stem = path_stem(given->memory, file->input->path);
    if (given->mode == MODE_OBJECT)
        return given->output ? given->output : arena_format(given->memory, "%s.o", stem);
    /* Files that are named after the object must outlast it. These are the names that GCC gives. */
    for (size_t k = 0; k < sizeof leave_files / sizeof *leave_files; k++)
        if (options_find(given, leave_files[k]))
            return arena_format(given->memory, "%s-%s.o", given->output ? given->output : "a",
                                stem);
    return workspace_file(r->space, "source.o");
}

/* When the object is temporary, -MD must still describe the program. */
static void add_dependency_flags(const options *given, const kernel_file *file, words *command)
{
    arena *memory = given->memory;
    if (given->mode != MODE_LINK || !(options_find(given, "-MD") || options_find(given, "-MMD")))
        return;
    const char *target = given->output
                             ? given->output
                             : arena_format(memory, "%s.o", path_stem(memory, file->input->path));
    if (!options_find(given, "-MF"))
        WORDS_ADD(memory, command, "-MF",
                  arena_format(memory, "%s.d", path_without_suffix(memory, target)));
    if (!options_find(given, "-MT") && !options_find(given, "-MQ"))
        WORDS_ADD(memory, command, "-MQ", target);
}

static own_code describe_file(const run *r, const kernel_file *file)
{
    own_code own = {.given = r->given, .object = object_path(r, file)};
    add_header_flags(r, file, &own.header_flags);
    add_dependency_flags(r->given, file, &own.dependency_flags);
    if (file->unit.kernels.count) return own;
    options *relaxed = ARENA_NEW(r->given->memory, options);
    *relaxed = options_for_loops(r->given);
    own.offload_flags = options_drop_offloading(relaxed);
    own.given = relaxed;
    return own;
}

/* Fortran files go one by one, since each may use the modules of the last. */
static int compile_files(const run *r)
{
    own_code *owns = ARENA_ARRAY(r->given->memory, own_code, r->files.count);
    jobs list = {0};
    for (int k = 0; k < r->files.count; k++) {
        kernel_file *file = &r->files.items[k];
        owns[k] = describe_file(r, file);
        if (is_fortran_source(file->input)) continue;
        plan_own_code(&owns[k], file, &list);
        if (file->unit.kernels.count && !plan_generated_code(file, r->given, r->space, &list))
            return 1;
    }
    for (int k = 0; k < r->files.count; k++)
        if (!is_special_file(owns[k].object)) workspace_claim(r->space, owns[k].object);
    if (!workspace_run_all(r->space, list)) return 1;
    int worst = 0;
    for (int k = 0; k < r->files.count; k++) {
        kernel_file *file = &r->files.items[k];
        int status = is_fortran_source(file->input) ? compile_fortran(&owns[k], file, r->space)
                                                    : judge_objects(file, list);
        if (!status && r->given->has_loops)
            status = !elf_give_arrays_pages(r->given->memory, owns[k].object);
        if (!status) status = !merge_objects(file, r->given, r->space);
        if (!status && r->given->mode == MODE_OBJECT) workspace_keep(r->space, owns[k].object);
        if (status > worst) worst = status;
    }
    return worst;
}

/* ---- The rest of the command ---- */

static bool has_other_sources(const run *r)
{
    FOR_EACH(each, r->given->arguments)
        if (is_preprocessed(each) && !file_of(r, each)) return true;
    return false;
}

static int run_rest(const run *r)
{
    const options *given = r->given;
    arena *memory = given->memory;
    const bool links = given->mode == MODE_LINK && !options_find(given, "-r") &&
                       (given->input_count || options_find(given, "-l"));
    words command = {0}, offload_flags = {0};
    bool has_sources = !given->input_count && given->mode == MODE_PREPROCESS;
    FOR_EACH(each, given->arguments) {
        const kernel_file *file = file_of(r, each);
        if (each->steps & TO_WEFTCC) continue;
        if (links && given->stands_in && is_offload_flag(each) && !has_other_sources(r)) {
            words_join(memory, &offload_flags, each->text);
        } else if (!file || !file->objects.count) {
            words_join(memory, &command, each->text);
            has_sources |= is_preprocessed(each);
        } else if (given->mode == MODE_LINK) {
            if (each->language) WORDS_ADD(memory, &command, "-x", "none");
            WORDS_ADD(memory, &command, file->objects.items[0]);
            if (each->language) WORDS_ADD(memory, &command, "-x", each->language);
        }
    }
    if (has_sources) {
        options_add_weft_headers(given, &command);
        add_header_flags(r, given->input_count == 1 ? r->files.items : NULL, &command);
    }
    /* Or Clang would remark on the flags of the files that were taken out. */
    if (given->has_loops && r->files.count && !has_sources)
        WORDS_ADD(memory, &command, "-Wno-unused-command-line-argument");
    if (links) return link_program(given, r->space, command, offload_flags);
    words whole = {0};
    words_join(memory, &whole, given->compiler);
    words_join(memory, &whole, command);
    return workspace_run(r->space, whole);
}

static bool check_output(const options *given)
{
    if (!given->output) return true;
    if (given->mode == MODE_OBJECT && given->input_count > 1)
        return complain("-c with -o takes one file, but %d are given", given->input_count);
    FOR_EACH(input, given->arguments) {
        if (input->path && is_same_file(input->path, given->output))
            return complain("the output %s is also an input", given->output);
    }
    return true;
}

/* Then a stand-in does all that weftcc does. */
static bool names_weft(const options *given)
{
    static const char *const signs[] = {"<weft/", "\"weft/", ".weft.h", "WEFT_KERNEL"};
    FOR_EACH(input, given->arguments) {
        const char *text = is_preprocessed(input) && is_regular_file(input->path)
                               ? read_text(given->memory, input->path)
                               : NULL;
        for (size_t k = 0; text && k < sizeof signs / sizeof *signs; k++)
            if (strstr(text, signs[k])) return true;
    }
    return false;
}

int build(const options *given, workspace *space)
{
    options own = *given;
    own.stands_in = given->stands_in && !names_weft(given);
    given = &own;
    run r = {.given = given, .space = space};
    if (!keep_standard_input(given, space)) return 1;
    if (!given->stands_in && (!survey_sources(&r.found, given, space) || !read_kernel_files(&r)))
        return 1;
    if (r.files.count && (!check_output(given) || !write_headers(&r))) return 1;
    if (takes_other_files(given)) add_other_files(&r);
    if (!r.files.count || given->mode > MODE_OBJECT) return run_rest(&r);
    const int status = compile_files(&r);
    if (status || (given->mode == MODE_OBJECT && r.files.count == given->input_count))
        return status;
    return run_rest(&r);
}
