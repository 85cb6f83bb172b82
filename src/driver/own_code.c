/* The user's compiler has accepted the file by the time that an amended text is tried. Should it
 * reject that, the next has less added, and the last resort is the user's command again. */
#include "driver/own_code.h"

#include <string.h>

#include "driver/stored_ir.h"
#include "support/files.h"

/* A direct call of a kernel or a helper gives the bits of a launch. An object with kernels cannot
 * be part machine code and part link-time code. */
static void add_own_flags(const own_code *own, words *command)
{
    const options *given = own->given;
    if (!options_find(given, "-ffp-contract="))
        WORDS_ADD(given->memory, command, "-ffp-contract=off");
    if (own->file->unit.kernels.count && options_find(given, "-flto"))
        WORDS_ADD(given->memory, command, "-fno-lto");
}

static words users_command(const own_code *own)
{
    arena *memory = own->given->memory;
    words command = options_command(own->given, TO_SOURCE);
    add_own_flags(own, &command);
    words_join(memory, &command, own->header_flags);
    words_join(memory, &command, own->dependency_flags);
    WORDS_ADD(memory, &command, "-c", "-x", "c", own->file->input->path, "-o", own->object);
    return command;
}

void plan_own_code(own_code *own, kernel_file *file, workspace *space, jobs *list)
{
    arena *memory = own->given->memory;
    own->file = file;
    own->amending_job = own->given->has_loops || file->statics.count ? list->count : -1;
    if (own->amending_job >= 0) {
        own->plain = workspace_file(space, "plain.i");
        own->aliased = workspace_file(space, "aliased.i");
        own->marked = workspace_file(space, "marked.i");
        own->note = workspace_file(space, "note");
        LIST_PUSH(memory, *list,
                  (job){.task = write_amendments, .context = own, .errors = "/dev/null"});
    }
    file->first_job = list->count;
    LIST_PUSH(memory, *list, (job){.command = users_command(own)});
    WORDS_ADD(memory, &file->objects, own->object);
}

/* The preprocessor has done its work, and what describes the source has been written. Clang would
 * expect a text for each device too, and the file has no code for one. */
static bool is_spent(const argument *flag)
{
    static const char *const starts[] = {"-M",        "-Wp,",        "-include",   "-imacros",
                                         "-aux-info", "--serialize", "-save-temps"};
    for (size_t k = 0; k < sizeof starts / sizeof *starts; k++)
        if (starts_with(flag->name, starts[k])) return true;
    return flag->steps == (TO_SOURCE | TO_OFFLOAD) && !starts_with(flag->name, "-foffload");
}

static words amended_command(const own_code *own, const char *path, int status)
{
    const options *given = own->given;
    words command = {0};
    words_join(given->memory, &command, given->compiler);
    for (int k = 0; k < given->arguments.count; k++) {
        const argument *flag = &given->arguments.items[k];
        if (!strcmp(flag->name, "-Xclang") && starts_with(flag->value, "-include"))
            k++; /* and its file */
        else if (flag->steps & TO_SOURCE && !is_spent(flag))
            words_join(given->memory, &command, flag->text);
    }
    add_own_flags(own, &command);
    if (status == AMENDED_IN_ASSEMBLY) WORDS_ADD(given->memory, &command, "-fno-lto");
    /* A C++ exception that passes through a function must end its marks. */
    if (path == own->marked) WORDS_ADD(given->memory, &command, "-fexceptions");
    WORDS_ADD(given->memory, &command, "-w", "-finput-charset=UTF-8", "-c", "-x", "cpp-output",
              path, "-o", own->object);
    return command;
}

static bool runs_in_silence(workspace *space, words command, const char *log)
{
    job work = {.command = command, .output = "/dev/null", .errors = log};
    return workspace_run_all(space, (jobs){&work, 1, 1}) && !work.status;
}

static bool append_text(const char *path, const char *text)
{
    FILE *out = fopen(path, "ae");
    if (!out) return false;
    const bool is_written = fputs(text, out) >= 0;
    return fclose(out) == 0 && is_written;
}

/* Code for the link to compile must carry the note itself: the rest of its object is dropped. */
bool finish_own_code(const own_code *own, workspace *space, jobs list)
{
    if (own->amending_job < 0 || !is_regular_file(own->object)) return true;
    arena *memory = own->given->memory;
    const int status = list.items[own->amending_job].status;
    const bool is_prepared = status == AMENDED || status == AMENDED_IN_ASSEMBLY;
    const byte_string note = is_prepared ? read_bytes(memory, own->note) : (byte_string){0};
    const bool embeds = note.count && !elf_is_machine_code(own->object);
    const bool has_aliases = is_regular_file(own->aliased);
    const char *const texts[] = {own->marked, has_aliases || !embeds ? own->aliased : own->plain};
    const char *log = workspace_file(space, "amended.log");
    bool is_amended = false, is_damaged = false;
    for (size_t k = 0; is_prepared && !is_amended && k < sizeof texts / sizeof *texts; k++) {
        if (!is_regular_file(texts[k])) continue;
        is_amended = (!embeds || append_text(texts[k], stored_ir_as_source(memory, note))) &&
                     runs_in_silence(space, amended_command(own, texts[k], status), log);
        is_damaged = !is_amended;
    }
    if (!is_amended && own->file->statics.count) {
        const char *messages = read_text(memory, log);
        fputs(messages ? messages : "", stderr);
        return complain("%s: its kernels cannot be given its static variables, such as '%s'; "
                        "declare those without `static`, at file scope",
                        own->file->input->path, own->file->statics.items[0].name);
    }
    if (is_damaged && !runs_in_silence(space, users_command(own), log))
        return complain("%s compiled once, but not again", own->file->input->path);
    return !note.count || embeds || (has_aliases && !is_amended) ||
           elf_add_notes(own->object, STORED_IR_SECTION, note);
}
