/* Optimising takes most of the time, so it is done once if the compiler has no more to say of the
 * amended text than of the file's syntax. Otherwise the user's own command gives the
 * diagnostics. Should the compiler reject an amended text, the next has less added, and the last
 * resort is the file as it is. */
#include "driver/own_code.h"

#include <string.h>

#include "driver/math_calls.h"

typedef struct {
    own_code own;
    workspace *space;
    arena *memory;
    const char *log;
    words texts;      /* the amended ones, the fullest first */
    words flags;      /* more, for any compile */
    byte_string note; /* unless those texts hold it */
} compiling;

/* ---- The commands ---- */

static words users_command(const compiling *c, const char *mode)
{
    const own_code *own = &c->own;
    words command = options_command(own->given, TO_SOURCE);
    words_join(c->memory, &command, c->flags);
    words_join(c->memory, &command, own->header_flags);
    words_join(c->memory, &command, own->dependency_flags);
    WORDS_ADD(c->memory, &command, mode, "-x", "c", own->file->input->path, "-o", own->object);
    return command;
}

static bool starts_with_any(const char *name, const char *const *starts)
{
    while (*starts && !starts_with(name, *starts)) starts++;
    return *starts;
}

/* The preprocessor has done its work, and what describes the source has been written. Clang would
 * expect a text for each device too, and the file has no code for one. */
static bool is_spent(const argument *flag)
{
    static const char *const starts[] = {"-M",        "-Wp,",        "-include",    "-imacros",
                                         "-aux-info", "--serialize", "-save-temps", NULL};
    return starts_with_any(flag->name, starts) ||
           (is_offload_flag(flag) && !starts_with(flag->name, "-foffload"));
}

static words amended_command(const compiling *c, const char *path, const char *warnings)
{
    const options *given = c->own.given;
    words command = {0};
    words_join(c->memory, &command, given->compiler);
    for (int k = 0; k < given->arguments.count; k++) {
        const argument *flag = &given->arguments.items[k];
        if (!strcmp(flag->name, "-Xclang") && starts_with(flag->value, "-include"))
            k++; /* and its file */
        else if (flag->steps & TO_SOURCE && !is_spent(flag))
            words_join(c->memory, &command, flag->text);
    }
    words_join(c->memory, &command, c->flags);
    /* A C++ exception that passes through a function must end its marks. */
    if (path == c->own.marked) WORDS_ADD(c->memory, &command, "-fexceptions");
    WORDS_ADD(c->memory, &command, warnings, "-Wno-unused-command-line-argument",
              "-finput-charset=UTF-8", "-c", "-x", "cpp-output", path, "-o", c->own.object);
    return command;
}

static bool runs_in_silence(const compiling *c, words command)
{
    job work = {.command = command, .output = "/dev/null", .errors = c->log, .is_in_english = true};
    return workspace_run_all(c->space, (jobs){&work, 1, 1}) && !work.status;
}

static char *last_messages(const compiling *c)
{
    char *messages = read_text(c->memory, c->log);
    return messages ? messages : arena_format(c->memory, "%s", "");
}

/* Each is FILE:LINE:COLUMN: warning: TEXT, and amending moves columns. */
static bool adds_warnings(char *messages, const char *known)
{
    if (!*known) return *messages;
    for (char *line; (line = strsep(&messages, "\n"));) {
        char *text = strcasestr(line, "warning: "), *end = strstr(line, ": ");
        if (!text) continue;
        char *column = end < text ? memrchr(line, ':', (size_t)(end - line)) : NULL;
        if (!column || !strstr(known, text)) return true;
        column[1] = '\0';
        if (!strstr(known, line)) return true;
    }
    return false;
}

/* ---- What there is to add ---- */

static bool append_text(const char *path, const char *text)
{
    FILE *out = fopen(path, "ae");
    if (!out) return false;
    const bool is_written = fputs(text, out) >= 0;
    return fclose(out) == 0 && is_written;
}

/* GCC may do so unasked, and is known by its line markers. */
static bool gcc_may_offload(const char *text)
{
    return strstr(text, "\"<command-line>\"") && has_offload_directive(text);
}

/* There is one memory, so the file's own target regions stay on the host. The other compiler's
 * flags are left for this one to reject. */
static void settle_offloading(compiling *c, const char *text)
{
    if (c->own.file->unit.kernels.count) return;
    const words flags = c->own.offload_flags;
    const bool is_gcc = strstr(text, "\"<command-line>\"");
    const bool is_clang = strstr(text, "\"<command line>\"");
    if (flags.count && !(starts_with(flags.items[0], "-foffload") ? is_gcc : is_clang))
        words_join(c->memory, &c->flags, flags);
    if (gcc_may_offload(text)) WORDS_ADD(c->memory, &c->flags, "-foffload=disable");
}

/* An object with kernels or relays cannot be part machine code and part link-time code. One for the
 * link to compile must carry the note in its text, since the rest of it is dropped; and GCC loses
 * even that from a file with code to offload. */
static void settle_lto(compiling *c, const char *text, int status)
{
    const options *given = c->own.given;
    if (!options_is_on(given, "-flto", "-fno-lto")) return;
    if (c->own.file->unit.kernels.count || status == AMENDED_IN_ASSEMBLY ||
        (given->has_loops && gcc_may_offload(text)) ||
        (given->has_loops && math_is_rounded(given) && text_calls_math(c->memory, text))) {
        WORDS_ADD(c->memory, &c->flags, "-fno-lto");
        return;
    }
    if (!c->note.count) return;
    if (!is_regular_file(c->own.aliased) && is_regular_file(c->own.plain))
        WORDS_ADD(c->memory, &c->texts, c->own.plain);
    FOR_EACH(path, c->texts) append_text(*path, stored_ir_as_source(c->memory, c->note));
    c->note.count = 0;
}

static void amend(compiling *c)
{
    own_code *own = &c->own;
    own->plain = workspace_file(c->space, "plain.i");
    own->aliased = workspace_file(c->space, "aliased.i");
    own->marked = workspace_file(c->space, "marked.i");
    own->note = workspace_file(c->space, "note");
    own->bare_note = workspace_file(c->space, "bare_note");
    job work = {
        .task = write_amendments, .context = own, .errors = "/dev/null", .status = NOT_AMENDED};
    if ((own->given->has_loops || own->file->statics.count) && !is_special_file(own->object))
        workspace_run_all(c->space, (jobs){&work, 1, 1});
    if (work.status == AMENDED || work.status == AMENDED_IN_ASSEMBLY) {
        c->note = read_bytes(c->memory, own->note);
        if (is_regular_file(own->marked)) WORDS_ADD(c->memory, &c->texts, own->marked);
        if (is_regular_file(own->aliased)) WORDS_ADD(c->memory, &c->texts, own->aliased);
    }
    const char *text = read_text(c->memory, is_regular_file(own->plain) ? own->plain
                                            : c->texts.count            ? c->texts.items[0]
                                                                        : own->file->input->path);
    /* A direct call of a kernel or a helper gives the bits of a launch. */
    if (!own->given->contracts && !options_find(own->given, "-ffp-contract="))
        WORDS_ADD(c->memory, &c->flags, "-ffp-contract=off");
    if (own->given->has_loops) WORDS_ADD(c->memory, &c->flags, "-fdata-sections");
    settle_offloading(c, text ? text : "");
    settle_lto(c, text ? text : "", work.status);
}

/* ---- Compiling ---- */

/* Whether a flag has the compiler print or write more than diagnostics and dependencies. */
static bool reports_more(const options *given)
{
    static const char *const plain[] = {"-W",      "-w",         "-MD",           "-MMD",
                                        "-MP",     "-MF",        "-MT",           "-MQ",
                                        "-p",      "-flto",      "-fdiagnostics", "-fmax-errors",
                                        "-fcolor", "-fmessage-", "-ferror-limit", NULL};
    FOR_EACH(flag, given->arguments)
        if (flag->steps == TO_SOURCE &&
            (!starts_with_any(flag->name, plain) || !strcmp(flag->name, "-Wa,-a")))
            return true;
    return false;
}

/* The amended object is set aside while the user's command gives its warnings. */
static int give_warnings(const compiling *c)
{
    const char *draft = workspace_draft(c->space, c->own.object);
    if (!draft || rename(c->own.object, draft) != 0) return 1;
    const int status = workspace_run(c->space, users_command(c, "-c"));
    return status ? status : !workspace_publish(c->space, draft, c->own.object);
}

/* Once the user's command has made the object, each amended text is tried in its place. */
static bool replace_object(compiling *c)
{
    const kernel_file *file = c->own.file;
    FOR_EACH(path, c->texts)
        if (runs_in_silence(c, amended_command(c, *path, "-w"))) return true;
    if (file->statics.count) {
        fputs(last_messages(c), stderr);
        return complain("%s: its kernels cannot be given its static variables, such as '%s'; "
                        "declare those without `static`, at file scope",
                        file->input->path, file->statics.items[0].name);
    }
    if (is_regular_file(c->own.aliased)) c->note = read_bytes(c->memory, c->own.bare_note);
    return !c->texts.count || runs_in_silence(c, users_command(c, "-c")) ||
           complain("%s compiled once, but not again", file->input->path);
}

static int make_object(compiling *c)
{
    if (c->texts.count && !reports_more(c->own.given) &&
        runs_in_silence(c, users_command(c, "-fsyntax-only"))) {
        const char *known = last_messages(c);
        if (runs_in_silence(c, amended_command(c, c->texts.items[0], "-Wno-error")))
            return adds_warnings(last_messages(c), known) ? give_warnings(c)
                   : *known ? workspace_run(c->space, users_command(c, "-fsyntax-only"))
                            : 0;
    }
    const int status = workspace_run(c->space, users_command(c, "-c"));
    return status || !is_regular_file(c->own.object) ? status : !replace_object(c);
}

static int compile(compiling *c)
{
    const own_code *own = &c->own;
    c->log = workspace_file(c->space, "amended.log");
    amend(c);
    const int status = make_object(c);
    if (status || !elf_is_machine_code(own->object)) return status;
    if (c->note.count && !elf_add_notes(own->object, STORED_IR_SECTION, c->note)) return 1;
    if (!own->file->unit.kernels.count) add_math_relays(own->given, c->space, own->object);
    return 0;
}

static int compile_own_code(void *own)
{
    compiling c = {.own = *(own_code *)own};
    c.memory = c.own.given->memory;
    c.space = workspace_open(c.memory);
    if (!c.space) return 1;
    const int status = compile(&c);
    workspace_close(c.space);
    return status;
}

void plan_own_code(own_code *own, kernel_file *file, jobs *list)
{
    own->file = file;
    file->first_job = list->count;
    LIST_PUSH(own->given->memory, *list, (job){.task = compile_own_code, .context = own});
    WORDS_ADD(own->given->memory, &file->objects, own->object);
}
