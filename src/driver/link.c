/* Only the linker knows which objects make up a program, so it is asked: the first link is the
 * user's own, and its output holds the IR of the objects that it took. Mostly that is the end. If
 * loops or kernels wait among them, their code is made, and the same link is run again with it.
 *
 * For a stand-in the first link has nothing of Weft's, so a configure check gets the compiler's own
 * answer. Loops can do without the second, so if that fails, the first one's output is kept. */
#include "driver/link.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "driver/kernel_file.h"
#include "driver/math_calls.h"
#include "driver/offload.h"
#include "driver/report.h"
#include "ir/text.h"

typedef struct {
    const options *given;
    workspace *space;
    words inputs;
    const char *output;
    bool has_libraries;      /* the first link had Weft's */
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
        static const char *const optional[] = {"weft_mpi_fortran.so", "weft_fortran.so",
                                               "weft_mpi.so", "weft_algorithms.so", "weft_link.a"};
        for (size_t k = 0; k < sizeof optional / sizeof *optional; k++)
            if (is_regular_file(arena_format(memory, "%s/lib%s", folder, optional[k])))
                WORDS_ADD(memory, command,
                          arena_format(memory, "-l%s", path_stem(memory, optional[k])));
        WORDS_ADD(memory, command, "-lweft", "-Wl,--pop-state");
    }
    WORDS_ADD(memory, command, "-lm"); /* glibc's brings libmvec with it */
}

/* `more` follows the user's files, so it cannot change which members of archives are taken. */
static words link_command(const linking *l, bool has_libraries, words more)
{
    arena *memory = l->given->memory;
    words command = {0};
    words_join(memory, &command, l->given->compiler);
    if (has_libraries) add_wrappers(l->given, &command);
    words_join(memory, &command, l->inputs);
    words_join(memory, &command, more);
    if (has_libraries) add_libraries(l->given, &command);
    return command;
}

typedef struct {
    int status;
    const char *messages;
} outcome;

/* Only the first link may print a map, or whatever else was asked of the linker. */
static outcome try_link(const linking *l, words command, bool is_first)
{
    job work = {.command = command,
                .output = is_first ? NULL : "/dev/null",
                .errors = workspace_file(l->space, "link.log")};
    FOR_EACH(input, l->given->arguments)
        if (input->path && !strcmp(input->path, "-")) lseek(STDIN_FILENO, 0, SEEK_SET);
    if (!workspace_run_all(l->space, (jobs){&work, 1, 1})) work.status = 1;
    const char *messages = read_text(l->given->memory, work.errors);
    return (outcome){work.status, messages ? messages : ""};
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

static bool read_waiting_files(linking *l, stored_irs notes, helper_index *helpers)
{
    bool all_read = true;
    FOR_EACH(stored, notes)
        if (stored->waits) all_read &= read_waiting_file(l, stored, helpers);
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

static stored_irs notes_of(arena *memory, const char *program)
{
    return stored_ir_decode(memory, elf_read_section(memory, program, STORED_IR_SECTION));
}

/* The linker has named any missing function, but not the kernel that calls it. */
static void explain_failure(linking *l)
{
    arena *memory = l->given->memory;
    const char *output = workspace_file(l->space, "unresolved");
    words more = {0};
    WORDS_ADD(memory, &more, "-Wl,--unresolved-symbols=ignore-all", "-o", output);
    if (try_link(l, link_command(l, true, more), false).status) return;
    const stored_irs notes = notes_of(memory, output);
    helper_index *helpers = helper_index_open(l->given, notes);
    read_waiting_files(l, notes, helpers);
    helper_index_close(helpers);
}

/* ---- The first link ---- */

/* A relay is named as the place of a call, when it is libm that is missing. */
static bool misses_libweft(const char *messages)
{
    for (const char *at = messages; (at = strstr(at, "weft_")); at++)
        if (at > messages && strchr("`' ", at[-1]) && !starts_with(at, MATH_RELAY)) return true;
    return false;
}

/* A distribution's GCC builds target regions for each GPU that it has a compiler for, unasked. */
static bool offloads_unasked(const linking *l)
{
    FOR_EACH(word, l->inputs)
        if (starts_with(*word, "-foffload=")) return false;
    words command = {0};
    words_join(l->given->memory, &command, l->given->compiler);
    WORDS_ADD(l->given->memory, &command, "-v");
    return strstr(try_link(l, command, false).messages, "OFFLOAD_TARGET_NAMES=");
}

/* A stand-in adds Weft's libraries if the program calls them, and weftcc drops them if they do
 * harm. */
static int link_first(linking *l, words offload_flags)
{
    const options *given = l->given;
    l->has_libraries = !given->stands_in;
    if (given->has_loops && offloads_unasked(l))
        WORDS_ADD(given->memory, &l->inputs, "-foffload=disable");
    const words command = link_command(l, l->has_libraries, (words){0});
    if (!given->has_loops) return workspace_run(l->space, command);
    outcome first = try_link(l, command, true);
    if (first.status && offload_flags.count) {
        words_join(given->memory, &l->inputs, offload_flags);
        first = try_link(l, link_command(l, l->has_libraries, (words){0}), false);
    }
    if (first.status && (l->has_libraries || misses_libweft(first.messages))) {
        const outcome other = try_link(l, link_command(l, !l->has_libraries, (words){0}), false);
        if (!other.status || !l->has_libraries) {
            first = other;
            l->has_libraries = !l->has_libraries;
        }
    }
    fputs(first.messages, stderr);
    if (first.status && l->has_libraries) explain_failure(l);
    return first.status;
}

/* ---- The second ---- */

static bool needs_library(arena *memory, const char *path, const char *name)
{
    const byte_string names = elf_read_section(memory, path, ".dynstr");
    return names.count && memmem(names.data, names.count, name, strlen(name));
}

/* The wrappers of a shared library that was built so serve it best if the program has them first.
 */
static bool links_wrapped_library(const options *given)
{
    arena *memory = given->memory;
    words paths = {0};
    FOR_EACH(each, given->arguments) {
        if (each->path && strstr(each->path, ".so")) WORDS_ADD(memory, &paths, each->path);
        if (strcmp(each->name, "-l") != 0) continue;
        FOR_EACH(folder, given->arguments)
            if (!strcmp(folder->name, "-L"))
                WORDS_ADD(memory, &paths,
                          arena_format(memory, "%s/lib%s.so", folder->value, each->value));
    }
    FOR_EACH(path, paths)
        if (needs_library(memory, *path, "libweft_loops.so")) return true;
    return false;
}

/* Kernels for omp-target leave a note, and need the devices. */
static const char *offloading_switch(const linking *l)
{
    arena *memory = l->given->memory;
    if (options_find(l->given, "-shared") ||
        elf_read_section(memory, l->output, ".note.weft").count)
        return "";
    FOR_EACH(own, l->file_options)
        if (offload_is_wanted(own)) return "";
    const words imports = elf_undefined_symbols(memory, l->output);
    FOR_EACH(name, imports)
        if (starts_with(*name, "GOMP_target") || starts_with(*name, "GOACC_"))
            return "#include <weft/detail/one_memory.h>\n";
    return "";
}

/* Why the program can have nothing of Weft's, or NULL. */
static const char *obstacle(const linking *l)
{
    if (!can_load_libweft(l->given))
        return "the program is linked with -static, and libweft is a shared library";
    if (options_find(l->given, "-nostdlib") &&
        !needs_library(l->given->memory, l->output, "libc.so"))
        return "the program is linked without the C library, which libweft needs";
    return NULL;
}

/* The first output waits under another name, or make would take it for finished, were this process
 * killed. It comes back if the second link fails. */
static outcome link_again(const linking *l, const char *first, words objects)
{
    words more = {0};
    /* A linker with a sysroot, as conda's is, cannot see the libraries that libweft needs. The
     * first link has judged the user's. */
    WORDS_ADD(l->given->memory, &more, "-Wl,--allow-shlib-undefined", "-x", "none");
    words_join(l->given->memory, &more, objects);
    outcome second = try_link(l, link_command(l, true, more), false);
    if (!second.status && !is_regular_file(l->output)) second = (outcome){1, "nothing was written"};
    if (second.status && rename(first, l->output) != 0) unlink(l->output);
    return second;
}

static const char *reason_of(arena *memory, outcome failure)
{
    return arena_format(memory, "the program does not link with Weft's code: %s",
                        first_error(memory, failure.messages));
}

static int finish(linking *l, linked_loops *loops, helper_index *helpers)
{
    const options *given = l->given;
    arena *memory = given->memory;
    if (!read_waiting_files(l, loops->notes, helpers)) return 1;
    const char *reason = l->files.count ? NULL : obstacle(l);
    const char *overrides =
        arena_format(memory, "%s%s", math_overrides(memory, loops->notes, l->output),
                     loops->notes.count ? offloading_switch(l) : "");
    const bool has_work = l->files.count || loops->loops.count || *overrides ||
                          (!l->has_libraries && links_wrapped_library(given));
    if (reason) loops_refuse(loops, reason);
    if (reason || !has_work) return 0;
    const char *first = workspace_draft(l->space, l->output);
    if (!first || rename(l->output, first) != 0) {
        loops_refuse(loops, "the program's file cannot be replaced");
        return l->files.count != 0;
    }

    words kernels = {0}, objects = {0};
    if (!compile_waiting_files(l, &kernels)) return 1;
    words_join(memory, &objects, kernels);
    const char *glue =
        arena_format(memory, "%s%s", loops_build(loops, helpers, &objects), overrides);
    if (*glue) WORDS_ADD(memory, &objects, compile_glue(given, l->space, glue));
    outcome second = link_again(l, first, objects);
    if (!second.status) return 0;
    loops_refuse(loops, reason_of(memory, second));
    if (!kernels.count) return !is_regular_file(l->output);
    second = link_again(l, first, kernels);
    if (second.status) fputs(second.messages, stderr);
    return second.status;
}

int link_program(const options *given, workspace *space, words inputs, words offload_flags)
{
    linking l = {.given = given,
                 .space = space,
                 .inputs = inputs,
                 .output = given->output ? given->output : "a.out"};
    int status = link_first(&l, offload_flags);
    if (status || options_find(given, "-###") || !is_regular_file(l.output) ||
        elf_is_machine_code(l.output)) /* as under -Wl,-r: its own link is yet to come */
        return status;

    const stored_irs notes = notes_of(given->memory, l.output);
    if (!notes.count && l.has_libraries) return 0;
    workspace_claim(space, l.output);
    linked_loops loops = loops_of_notes(given, space, notes);
    helper_index *helpers = helper_index_open(given, notes);
    status = finish(&l, &loops, helpers);
    helper_index_close(helpers);
    if (status) return status;
    if (notes.count) {
        report_loops(given->memory, loops.loops, notes);
        elf_empty_section(l.output, STORED_IR_SECTION);
    }
    workspace_keep(space, l.output);
    return 0;
}
