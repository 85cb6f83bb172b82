/* gfortran compiles the file once, with the plugin, which puts hooks into the code and writes the
 * IR for the object's note. Only if that fails is the user's own command run: it either gives the
 * user's errors, or shows that the fault was ours. A second run leaves a module's file untouched.
 */
#include "driver/fortran.h"

#include <string.h>
#include <unistd.h>

#include "driver/math_calls.h"
#include "driver/plugin.h"
#include "ir/build.h"

typedef struct {
    const own_code *own;
    const options *given;
    const argument *input;
    workspace *space;
    arena *memory;
    const char *text; /* of the source */
    const char *pairs, *log;
} compiling;

/* There is one memory, so the file's own target regions stay on the host. */
static words users_command(const compiling *c)
{
    words command = options_command(c->given, TO_SOURCE);
    words_join(c->memory, &command, c->own->dependency_flags);
    const char *modules = arena_format(c->memory, "%s/lib/weft/fortran", c->given->prefix);
    if (!c->given->stands_in && is_regular_file(arena_format(c->memory, "%s/weft.mod", modules)))
        WORDS_ADD(c->memory, &command, "-I", modules);
    FOR_EACH(flag, c->own->offload_flags) /* Clang's are left for gfortran to reject */
        if (!starts_with(*flag, "-foffload")) WORDS_ADD(c->memory, &command, *flag);
    if (c->input->language) WORDS_ADD(c->memory, &command, "-x", c->input->language);
    WORDS_ADD(c->memory, &command, "-c", c->input->path);
    /* With -o, a dependency file names the object twice. */
    if (c->given->output || c->given->mode == MODE_LINK)
        WORDS_ADD(c->memory, &command, "-o", c->own->object);
    return command;
}

static words wrapped_command(const compiling *c)
{
    words command = users_command(c);
    WORDS_ADD(c->memory, &command, "-foffload=disable", "-fdata-sections");
    if (!c->given->contracts && !options_find(c->given, "-ffp-contract="))
        WORDS_ADD(c->memory, &command, "-ffp-contract=off");
    return command;
}

/* One source may be compiled twice for a program, with other macros or kinds. No folder counts, so
 * that objects are reproducible. */
static const char *tag_of(const compiling *c)
{
    words parts = {0};
    FOR_EACH(flag, c->given->arguments)
        if (!strcmp(flag->name, "-D") || !strcmp(flag->name, "-U") ||
            (!*flag->name && starts_with(flag->text.items[0], "-f")))
            words_join(c->memory, &parts, flag->text);
    if (c->given->mode == MODE_OBJECT) WORDS_ADD(c->memory, &parts, path_name(c->own->object));
    WORDS_ADD(c->memory, &parts, text_hash(c->memory, c->text));
    return tag_of_text(c->memory, c->input, words_joined(c->memory, parts, " "));
}

/* Neither a note nor a relay can be added to an object that the link is to compile. */
static words plugin_command(const compiling *c, const char *path)
{
    arena *memory = c->memory;
    static const char argument[] = "-fplugin-arg-" PLUGIN_NAME;
    words command = wrapped_command(c);
    WORDS_ADD(memory, &command, "-fno-lto", arena_format(memory, "-fplugin=%s", path),
              arena_format(memory, "%s-output=%s", argument, c->pairs),
              arena_format(memory, "%s-tag=%s", argument, tag_of(c)),
              c->given->has_vendor_math ? arena_format(memory, "%s-vendor-math", argument) : NULL);
    if (c->given->debugging)
        WORDS_ADD(memory, &command, arena_format(memory, "%s-debugging", argument));
    return command;
}

static const char *messages_of(const compiling *c)
{
    const char *messages = read_text(c->memory, c->log);
    return messages ? messages : "";
}

static bool succeeds(const compiling *c, words command)
{
    job work = {.command = command, .errors = c->log};
    return workspace_run_all(c->space, (jobs){&work, 1, 1}) && !work.status;
}

static bool store_ir(const compiling *c)
{
    const byte_string pairs = read_bytes(c->memory, c->pairs);
    if (!pairs.count || !elf_is_machine_code(c->own->object)) return true;
    stored_ir stored = stored_ir_of_pairs(c->memory, pairs);
    ir_unit unit = {.memory = c->memory};
    const words maps = options_prefix_maps(c->given);
    FOR_EACH(map, maps) LIST_PUSH(c->memory, unit.prefix_maps, *map);
    stored.file = ir_file_name(&unit, c->input->path);
    stored.flags = options_of_kernels(c->given);
    return elf_add_notes(c->own->object, STORED_IR_SECTION, stored_ir_encode(c->memory, &stored));
}

/* Other files say nothing, since a configure check may take any message for a failure. */
static void warn_of_lost_loops(const compiling *c, const char *reason)
{
    const bool may_have_loops = strcasestr(c->text, "$omp") || strcasestr(c->text, "$acc") ||
                                strcasestr(c->text, "concurrent");
    if (may_have_loops && !options_find(c->given, "-w"))
        fprintf(stderr, "weft: warning: the loops of %s stay on the host: %s\n", c->input->path,
                reason);
}

static int compile_without_plugin(const compiling *c, const char *reason)
{
    const bool takes_flags = succeeds(c, wrapped_command(c));
    if (takes_flags) fputs(messages_of(c), stderr);
    const int status = takes_flags ? 0 : workspace_run(c->space, users_command(c));
    if (!status) warn_of_lost_loops(c, reason);
    return status;
}

/* The plugin's code may have drawn a warning, which -Werror made an error. */
static int compile_after_failure(const compiling *c, words command)
{
    const char *fault = first_error(c->memory, messages_of(c));
    const int status = workspace_run(c->space, wrapped_command(c));
    if (status) return status;
    WORDS_ADD(c->memory, &command, "-w");
    if (succeeds(c, command)) return !store_ir(c);
    warn_of_lost_loops(c, arena_format(c->memory, "gfortran fails with Weft's plugin: %s", fault));
    return !succeeds(c, wrapped_command(c));
}

/* Debugging information holds the command, so its paths must be the same from run to run. */
static int compile(compiling *c)
{
    if (is_special_file(c->own->object) || options_find(c->given, "-m32"))
        return workspace_run(c->space, users_command(c));
    const char *parent = header_folder(c->given);
    if (access(parent, W_OK | X_OK) != 0) parent = workspace_folder(c->space);
    const char *folder = workspace_steady_folder(c->space, parent, tag_of(c));
    if (!folder) return 1;
    const plugin found = find_plugin(c->given, c->space, folder);
    if (!found.path) return compile_without_plugin(c, found.obstacle);
    c->pairs = arena_format(c->memory, "%s/ir", folder);
    workspace_claim(c->space, c->pairs);
    const words command = plugin_command(c, found.path);
    if (!succeeds(c, command)) return compile_after_failure(c, command);
    fputs(messages_of(c), stderr);
    return !store_ir(c);
}

int compile_fortran(const own_code *own, kernel_file *file, workspace *space)
{
    arena *memory = own->given->memory;
    const char *text = read_text(memory, file->input->path);
    compiling c = {.own = own,
                   .given = own->given,
                   .input = file->input,
                   .space = space,
                   .memory = memory,
                   .text = text ? text : "",
                   .log = workspace_file(space, "gfortran.log")};
    WORDS_ADD(memory, &file->objects, own->object);
    const int status = compile(&c);
    if (!status) add_math_relays(own->given, space, own->object);
    return status;
}
