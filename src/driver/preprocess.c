/* Runs the user's compiler on a kernel file for the front end's sake. */
#include "driver/preprocess.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "driver/kernel_file.h"
#include "ir/build.h"
#include "support/files.h"

static const char *language_of(const argument *input)
{
    return input->language ? input->language : is_cplusplus_source(input) ? "c++" : "c";
}

/* The fortified C library and <tgmath.h> are made of what only their own compiler reads. */
static words reading_command(const options *given, words more)
{
    words command = {0};
    words_join(given->memory, &command, given->compiler);
    WORDS_ADD(given->memory, &command, "-isystem", reader_folder(given));
    options_pass(given, TO_SCAN, &command);
    options_add_weft_headers(given, &command);
    WORDS_ADD(given->memory, &command, "-w", "-g0", "-U_FORTIFY_SOURCE", "-Wp,-U_FORTIFY_SOURCE",
              "-DWEFT_FRONT_END_");
    words_join(given->memory, &command, more);
    return command;
}

static bool run_preprocessor(preprocessed *result, const options *given, workspace *space,
                             const argument *input, words command)
{
    const char *path = strcmp(input->path, "-") != 0 ? input->path : "/dev/stdin";
    WORDS_ADD(given->memory, &command, "-x", language_of(input), path);
    job work = {.command = command,
                .output = workspace_file(space, "preprocessed"),
                .errors = workspace_file(space, "preprocessed.log")};
    if (!workspace_run_all(space, (jobs){&work, 1, 1})) return false;
    *result =
        (preprocessed){work.output, work.status ? NULL : read_text(given->memory, work.output),
                       read_text(given->memory, work.errors)};
    return true;
}

/* It gives host code the runtime's declarations. A name may hold folders, and "..". Returns the
 * folder to look for it in. */
static const char *write_stand_in(arena *memory, workspace *space, const char *name)
{
    const char *folder = workspace_file(space, "headers");
    mkdir(folder, 0700);
    for (const char *up = name; (up = strstr(up, "../")); up++) {
        workspace_claim(space, folder = arena_format(memory, "%s/in", folder));
        mkdir(folder, 0700);
    }
    for (const char *end = name; (end = strchr(end + 1, '/'));) {
        const char *inner = arena_format(memory, "%s/%.*s", folder, (int)(end - name), name);
        if (mkdir(inner, 0700) == 0) workspace_claim(space, inner);
    }
    const char *path = arena_format(memory, "%s/%s", folder, name);
    workspace_claim(space, path);
    return write_text(path, "#include <weft/weft.h>\n") ? folder : NULL;
}

bool preprocess(preprocessed *result, const options *given, workspace *space, const argument *input,
                words *more)
{
    arena *memory = given->memory;
    words command = reading_command(given, *more);
    WORDS_ADD(memory, &command, "-E");
    if (!run_preprocessor(result, given, space, input, command)) return false;
    if (result->text) return true;

    preprocessed rule;
    command = reading_command(given, *more);
    WORDS_ADD(memory, &command, "-M", "-MG");
    if (!run_preprocessor(&rule, given, space, input, command)) return false;
    const words paths = words_of_rule(memory, rule.text ? rule.text : "");
    const int known = more->count;
    FOR_EACH(path, paths) {
        if (!ends_with(*path, ".weft.h") || **path == '/' || is_regular_file(*path)) continue;
        const char *folder = write_stand_in(memory, space, *path);
        if (!folder) return false;
        WORDS_ADD(memory, more, "-idirafter", folder);
    }
    command = reading_command(given, *more);
    WORDS_ADD(memory, &command, "-E");
    return more->count == known || run_preprocessor(result, given, space, input, command);
}

/* Only -g3 needs more in the text than there is without -g. */
static bool keeps_macros(const options *given)
{
    FOR_EACH(flag, given->arguments)
        if (!strcmp(flag->name, "-g") && ends_with(flag->value, "3")) return true;
    return false;
}

/* The line markers name each file that was read. */
bool is_as_compiled(const preprocessed *read, const options *given, bool is_fortified)
{
    for (const char *at = read->text; (at = strstr(at, "weft/")); at++) {
        const char *name = at + strlen("weft/");
        if (starts_with(name, "kernel.h") || starts_with(name, "detail/reader/") ||
            starts_with(name, "detail/complex.h"))
            return false;
    }
    return !is_fortified && !keeps_macros(given) && !strstr(read->text, ".weft.h");
}

bool preprocess_as_compiled(preprocessed *result, const options *given, workspace *space,
                            const argument *input, words more)
{
    words command = options_command(given, TO_SCAN);
    words_join(given->memory, &command, more);
    WORDS_ADD(given->memory, &command, "-w", "-E", keeps_macros(given) ? NULL : "-g0");
    return run_preprocessor(result, given, space, input, command);
}

bool asks_to_wrap(const char *text)
{
    return strstr(text, "wrapv") || strstr(text, "no-strict-overflow");
}

/* WEFT_KERNEL becomes annotate("weft." "kernel"), perhaps with a line marker in between. */
bool has_kernel_mark(const char *text)
{
    return strstr(text, "\"kernel\")");
}

/* A line marker is # LINE "FILE" FLAGS, where the first flag is 1 on entering a file and 2 on
 * coming back. A definition has a brace before it has a semicolon. */
int line_of_own_kernel(const char *text)
{
    int depth = 0, line = 1;
    for (const char *end; (end = strchr(text, '\n')); text = end + 1, line++) {
        if (text[0] == '#' && text[1] == ' ') {
            const char *flags = memrchr(text, '"', (size_t)(end - text));
            line = (int)strtol(text + 1, NULL, 10) - 1;
            if (flags) depth += starts_with(flags, "\" 1") - starts_with(flags, "\" 2");
            continue;
        }
        const char *mark = depth ? NULL : memmem(text, (size_t)(end - text), "\"kernel\")", 9);
        if (mark && mark[strcspn(mark, "{;")] == '{') return line;
    }
    return 0;
}

void check_assumptions(ir_unit *unit, c_source *source, bool is_gcc, const options *given,
                       workspace *space)
{
    arena *memory = given->memory;
    const char *path = workspace_file(space, "assumptions.i");
    job check = {.command = options_command(given, TO_PROBE),
                 .errors = workspace_file(space, "assumptions.log"),
                 .is_in_english = true};
    WORDS_ADD(memory, &check.command, "-O0", "-fsyntax-only", "-finput-charset=UTF-8",
              is_gcc ? "-fno-diagnostics-show-caret" : "-fno-caret-diagnostics",
              is_gcc ? "-fmax-errors=0" : "-ferror-limit=0", "-x", "cpp-output", path);
    if (!write_text(path, assumptions_as_assertions(source)) ||
        !workspace_run_all(space, (jobs){&check, 1, 1})) {
        unit->error_count++;
        return;
    }
    const char *messages = read_text(memory, check.errors);
    if (messages && report_failed_assumptions(unit, source, messages)) return;
    fputs(messages ? messages : "", stderr);
    ir_error(unit, (ir_place){0}, "%s could not check that it reads the kernels as libclang does",
             given->compiler.items[0]);
}
