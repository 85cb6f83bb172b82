/* Only the linker knows which objects make up a program, so it is asked: the first link is the
 * user's own, and its output holds the IR of the objects that it took. Mostly that is the end. If
 * kernels wait among them, their code is made, and the same link is run again with it. */
#include "driver/link.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "driver/helpers.h"
#include "driver/kernel_file.h"
#include "ir/text.h"
#include "support/files.h"

typedef struct {
    const options *given;
    workspace *space;
    words inputs;
    LIST(kernel_file) files; /* those that wait */
    LIST(options) file_options;
} linking;

/* ---- The command ---- */

/* The linker takes a libweft that -L leads to, such as another processor's, before our own. */
static const char *library_folder(const options *given)
{
    FOR_EACH(flag, given->arguments) {
        if (strcmp(flag->name, "-L") != 0) continue;
        char *folder = realpath(flag->value, NULL);
        const char *whole = arena_format(given->memory, "%s", folder ? folder : flag->value);
        free(folder);
        if (is_regular_file(arena_format(given->memory, "%s/libweft.so", whole))) return whole;
    }
    return arena_format(given->memory, "%s/lib", given->prefix);
}

static bool can_load_libweft(const options *given)
{
    return !options_link_statically(given) && !options_find(given, "-m32");
}

/* They come first, to be found before the libraries that they wrap, and nothing need name them. */
static void add_wrappers(const options *given, words *command)
{
    const char *path = arena_format(given->memory, "%s/libweft_loops.so", library_folder(given));
    if (given->has_loops && can_load_libweft(given) && !options_find(given, "-nostdlib") &&
        is_regular_file(path))
        WORDS_ADD(given->memory, command, "-Wl,--push-state,--no-as-needed", path,
                  "-Wl,--pop-state");
}

static void add_libraries(const options *given, words *command)
{
    arena *memory = given->memory;
    const char *folder = library_folder(given);
    if (can_load_libweft(given)) {
        WORDS_ADD(memory, command, "-L", folder, "-Xlinker", "-rpath", "-Xlinker", folder,
                  "-Wl,--push-state,--as-needed");
        static const char *const optional[] = {"weft_mpi.so", "weft_algorithms.so", "weft_link.a"};
        for (size_t k = 0; k < sizeof optional / sizeof *optional; k++)
            if (is_regular_file(arena_format(memory, "%s/lib%s", folder, optional[k])))
                WORDS_ADD(memory, command,
                          arena_format(memory, "-l%s", path_stem(memory, optional[k])));
        WORDS_ADD(memory, command, "-lweft", "-Wl,--pop-state");
    }
    WORDS_ADD(memory, command, "-lm"); /* glibc's brings libmvec with it */
}

/* `more` follows the user's files, so it cannot change which members of archives are taken. */
static words link_command(const linking *l, words more)
{
    arena *memory = l->given->memory;
    words command = {0};
    words_join(memory, &command, l->given->compiler);
    add_wrappers(l->given, &command);
    words_join(memory, &command, l->inputs);
    words_join(memory, &command, more);
    add_libraries(l->given, &command);
    return command;
}

/* The first link has given any warnings. */
static job link_again(const linking *l, words more)
{
    job work = {.command = link_command(l, more),
                .output = "/dev/null",
                .errors = workspace_file(l->space, "link.log")};
    FOR_EACH(input, l->given->arguments)
        if (input->path && !strcmp(input->path, "-")) lseek(STDIN_FILENO, 0, SEEK_SET);
    if (!workspace_run_all(l->space, (jobs){&work, 1, 1})) work.status = 1;
    return work;
}

/* ---- The kernels that wait ---- */

static bool read_waiting_file(linking *l, const stored_ir *stored, helper_index *helpers)
{
    const options *given = l->given;
    kernel_file file = {.unit = {.memory = given->memory,
                                 .hides_warnings = options_find(given, "-w"),
                                 .shows_remarks = options_find(given, "-fweft-remarks")}};
    const char *fault = ir_parse(&file.unit, stored->text);
    if (fault) return complain("the kernels of %s cannot be read: %s", stored->file, fault);
    options own;
    if (!options_for_kernels(&own, given, stored->flags) || !take_in_helpers(helpers, &file.unit))
        return false;
    own.debugging = file.unit.debugging;
    own.contracts = file.unit.contracts;
    LIST_PUSH(given->memory, l->files, file);
    LIST_PUSH(given->memory, l->file_options, own);
    return true;
}

static bool read_waiting_files(linking *l, byte_string notes)
{
    const stored_irs all = stored_ir_decode(l->given->memory, notes);
    helper_index *helpers = helper_index_open(l->given, all);
    bool all_read = true;
    FOR_EACH(stored, all)
        if (stored->waits) all_read &= read_waiting_file(l, stored, helpers);
    helper_index_close(helpers);
    return all_read;
}

static bool compile_waiting_files(const linking *l, words *objects)
{
    jobs list = {0};
    bool all_planned = true;
    for (int k = 0; k < l->files.count; k++) {
        kernel_file *file = &l->files.items[k];
        const options *own = &l->file_options.items[k];
        file->first_job = list.count;
        all_planned &= run_stage(&file->unit, STAGE_COMMON, &own->passes) &&
                       plan_generated_code(file, own, l->space, &list);
    }
    if (!all_planned || !workspace_run_all(l->space, list)) return false;
    for (int k = 0; k < l->files.count; k++) {
        const kernel_file *file = &l->files.items[k];
        if (judge_objects(file, list) ||
            !link_device_code(file, &l->file_options.items[k], l->space))
            return false;
        words_join(l->given->memory, objects, file->objects);
    }
    return true;
}

static int finish_kernels(const linking *l)
{
    words objects = {0};
    WORDS_ADD(l->given->memory, &objects, "-x", "none");
    if (!compile_waiting_files(l, &objects)) return 1;
    const job last = link_again(l, objects);
    const char *messages = last.status ? read_text(l->given->memory, last.errors) : NULL;
    fputs(messages ? messages : "", stderr);
    return last.status;
}

/* The linker has named any missing function, but not the kernel that calls it. */
static void explain_failure(linking *l)
{
    arena *memory = l->given->memory;
    const char *output = workspace_file(l->space, "unresolved");
    words more = {0};
    WORDS_ADD(memory, &more, "-Wl,--unresolved-symbols=ignore-all", "-o", output);
    if (!link_again(l, more).status)
        read_waiting_files(l, elf_read_section(memory, output, STORED_IR_SECTION));
}

int link_program(const options *given, workspace *space, words inputs)
{
    linking l = {.given = given, .space = space, .inputs = inputs};
    int status = workspace_run(space, link_command(&l, (words){0}));
    if (status && given->has_loops) explain_failure(&l);
    if (status) return status;

    const char *output = given->output ? given->output : "a.out";
    const byte_string notes = elf_read_section(given->memory, output, STORED_IR_SECTION);
    if (!notes.count) return 0;
    workspace_claim(space, output);
    if (!read_waiting_files(&l, notes)) return 1;
    if (l.files.count) {
        unlink(output); /* or make would take it for finished, were this process killed */
        status = finish_kernels(&l);
    }
    if (status) return status;
    elf_empty_section(output, STORED_IR_SECTION);
    workspace_keep(space, output);
    return 0;
}
