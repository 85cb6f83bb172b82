/* Lists each source's includes with cc -M, which is quick, and lets headers be missing. */
#include "driver/survey.h"

#include <stdio.h>
#include <string.h>

#include "driver/kernel_file.h"
#include "driver/preprocess.h"
#include "ir/build.h"
#include "support/files.h"

bool keep_standard_input(const options *given, workspace *space)
{
    FOR_EACH(input, given->arguments) {
        if (!input->path || strcmp(input->path, "-") != 0) continue;
        const char *text = read_stream(given->memory, stdin),
                   *path = workspace_file(space, "input");
        return text && write_text(path, text) && freopen(path, "r", stdin);
    }
    return true;
}

/* Other pipes cannot be read twice, and are skipped. */
static const char *readable_path(const argument *input)
{
    if (!strcmp(input->path, "-")) return "/dev/stdin";
    return is_regular_file(input->path) ? input->path : NULL;
}

static job plan_scan(const options *given, workspace *space, const argument *input,
                     const char *path)
{
    job scan = {.command = options_command(given, TO_SCAN),
                .output = workspace_file(space, "includes"),
                .errors = "/dev/null"};
    WORDS_ADD(given->memory, &scan.command, "-w", "-iquote", header_folder(given), "-M", "-MG",
              "-x",
              input->language      ? input->language
              : is_c_source(input) ? "c"
                                   : "none",
              path);
    return scan;
}

/* A project's own "time.h" beside its output must not take the place of <time.h>. */
static bool would_hide_a_header(const survey *found, const options *given)
{
    FOR_EACH(rule, found->rules) {
        const words paths = words_of_rule(given->memory, *rule);
        FOR_EACH(path, paths) {
            const char *rival =
                arena_format(given->memory, "%s/%s", header_folder(given), path_name(*path));
            if ((*path)[0] == '/' && is_regular_file(rival) && !is_same_file(rival, *path))
                return true;
        }
    }
    return false;
}

/* C++ may include a header with kernels, to call them directly. False after a message. */
static bool has_no_kernels(const options *given, workspace *space, const argument *input)
{
    words more = {0};
    WORDS_ADD(given->memory, &more, "-iquote", header_folder(given));
    preprocessed result;
    if (!preprocess(&result, given, space, input, &more)) return false;
    const int line = result.text ? line_of_own_kernel(result.text) : 0;
    ir_unit unit = {.memory = given->memory};
    if (line)
        ir_error(&unit, (ir_place){input->path, line, 1},
                 "a kernel must be C, and this file is C++; move it to a .c file, and include that "
                 "file's .weft.h here");
    return !line;
}

bool survey_sources(survey *found, const options *given, workspace *space)
{
    arena *memory = given->memory;
    jobs scans = {0};
    LIST(const argument *) sources = {0};
    FOR_EACH(input, given->arguments) {
        const char *path = is_preprocessed(input) ? readable_path(input) : NULL;
        if (!path) continue;
        LIST_PUSH(memory, scans, plan_scan(given, space, input, path));
        LIST_PUSH(memory, sources, input);
    }
    if (!workspace_run_all(space, scans)) return false;

    bool has_failed = false; /* it will fail again, and say why; or it lacked only a header */
    for (int k = 0; k < scans.count; k++) {
        const job *scan = &scans.items[k];
        const char *rule = read_text(memory, scan->output);
        if (!rule) return complain("cannot read %s: %m", scan->output);
        WORDS_ADD(memory, &found->rules, rule);
        has_failed |= scan->status != 0;
        const bool has_marks = strstr(rule, "weft/kernel.h");
        if (is_c_source(sources.items[k]) && (scan->status || has_marks))
            LIST_PUSH(memory, found->candidates, sources.items[k]);
        if (is_cplusplus_source(sources.items[k]) && has_marks &&
            !has_no_kernels(given, space, sources.items[k]))
            return false;
    }
    if (has_failed || survey_includes(found, ".weft.h"))
        found->folder_flag = would_hide_a_header(found, given) ? "-iquote" : "-I";
    return true;
}

bool survey_includes(const survey *found, const char *name)
{
    FOR_EACH(rule, found->rules) {
        if (strstr(*rule, name)) return true;
    }
    return false;
}
