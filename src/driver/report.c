/* A build may have many links, at once and again after each edit, and they share one report. Under
 * a lock, each takes out the old lines of its own source files, and adds the new ones.
 *
 * Two folders of a build may each have a main.c, and the report does not tell them apart. So the
 * folder of each line's link is kept in the disk cache, by the report's contents. Without that
 * entry, a link takes any line with the name of one of its files for its own. */
#include "driver/report.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "support/cache.h"

typedef struct {
    const char *text, *folder; /* "" if that is not known */
} line;
typedef LIST(line) lines;

static const char *one_field(arena *memory, const char *text)
{
    words parts = {0};
    char *rest = arena_format(memory, "%s", text);
    for (char *tab = rest; (tab = strchr(tab, '\t'));) *tab = ' ';
    for (const char *part; (part = strsep(&rest, "\n"));)
        if (*(part += strspn(part, " "))) WORDS_ADD(memory, &parts, part);
    return words_joined(memory, parts, "; ");
}

static const char *line_of(arena *memory, const program_loop *loop)
{
    return arena_format(memory, "%s:%d\t%s\t%s", one_field(memory, loop->file), loop->line,
                        loop->refusal ? "host" : "kernel",
                        one_field(memory, loop->refusal ? loop->refusal : loop->mapping));
}

static int compare_lines(const void *first, const void *second)
{
    const line *a = first, *b = second;
    const int order = strverscmp(a->text, b->text);
    return order ? order : strcmp(a->folder, b->folder);
}

/* In order, and each once: a loop in a header or a library is met many times. */
static const char *text_of(arena *memory, lines all)
{
    if (all.count) qsort(all.items, (size_t)all.count, sizeof(line), compare_lines);
    arena_text text;
    FILE *out = arena_open_text(&text);
    FOR_EACH(each, all)
        if (each == all.items || strcmp(each[-1].text, each->text) != 0)
            fprintf(out, "%s\n", each->text);
    return arena_close_text(memory, &text);
}

/* ---- The folders of the lines ---- */

static cache_key key_of(const char *path, const char *text)
{
    return cache_key_of((const char *[]){"report", path, text}, 3);
}

static lines old_lines(arena *memory, const char *path, char *text)
{
    lines all = {0};
    size_t bytes;
    char *kept = cache_load(key_of(path, text), &bytes);
    const words pairs =
        words_split(memory, kept ? arena_format(memory, "%.*s", (int)bytes, kept) : "");
    for (int k = 0; k + 1 < pairs.count; k += 2)
        LIST_PUSH(memory, all, (line){pairs.items[k], pairs.items[k + 1]});
    for (const char *each; !kept && (each = strsep(&text, "\n"));)
        if (*each) LIST_PUSH(memory, all, (line){each, ""});
    free(kept);
    return all;
}

static void keep_folders(arena *memory, const char *path, const char *text, lines all)
{
    words pairs = {0};
    FOR_EACH(each, all) WORDS_ADD(memory, &pairs, each->text, each->folder);
    const char *kept = words_quote(memory, pairs);
    cache_store(key_of(path, text), kept, strlen(kept));
}

/* ---- The file ---- */

static bool is_replaced(const line *old, const char *folder, words files)
{
    if (*old->folder && strcmp(old->folder, folder) != 0) return false;
    FOR_EACH(file, files)
        if (starts_with(old->text, *file) && old->text[strlen(*file)] == ':') return true;
    return false;
}

static bool update_file(arena *memory, const char *path, lines all, words files)
{
    FILE *file = fopen(path, "a+e");
    if (!file) return false;
    flock(fileno(file), LOCK_EX); /* a file system without locks still serves one link at a time */
    char *before = fseek(file, 0, SEEK_SET) ? NULL : read_stream(memory, file);
    const lines old = before ? old_lines(memory, path, before) : (lines){0};
    const char *folder = path_absolute(memory, "");
    FOR_EACH(each, old)
        if (!is_replaced(each, folder, files)) LIST_PUSH(memory, all, *each);
    const char *text = text_of(memory, all);
    keep_folders(memory, path, text, all);
    const bool is_written = ftruncate(fileno(file), 0) == 0 && fputs(text, file) >= 0;
    return fclose(file) == 0 && is_written;
}

static bool append_to_stream(const char *path, const char *text)
{
    FILE *out = fopen(path, "ae");
    const bool is_written = out && fputs(text, out) >= 0;
    return out && fclose(out) == 0 && is_written;
}

static void write_report(arena *memory, const char *path, program_loops loops, stored_irs notes)
{
    lines all = {0};
    words files = {0};
    const char *folder = path_absolute(memory, "");
    FOR_EACH(note, notes) WORDS_ADD(memory, &files, note->file);
    FOR_EACH(loop, loops) {
        if (!(*loop)->is_optional || !(*loop)->refusal)
            LIST_PUSH(memory, all, (line){line_of(memory, *loop), folder});
        WORDS_ADD(memory, &files, (*loop)->file);
    }
    const bool is_stream = is_special_file(path) || starts_with(path, "/dev/std");
    if (!(is_stream ? append_to_stream(path, text_of(memory, all))
                    : update_file(memory, path_absolute(memory, path), all, files)))
        fprintf(stderr, "weft: warning: cannot write the report %s: %m\n", path);
}

/* Only loops that the program marks count. */
static void print_totals(program_loops loops)
{
    int count = 0, on_host = 0;
    FOR_EACH(loop, loops) {
        count += !(*loop)->is_optional;
        on_host += !(*loop)->is_optional && (*loop)->refusal;
    }
    if (on_host)
        fprintf(stderr, "weft: %d of %d loops %s on the host; set WEFT_REPORT=FILE to see why\n",
                on_host, count, on_host == 1 ? "stays" : "stay");
}

void report_loops(arena *memory, program_loops loops, stored_irs notes)
{
    const char *path = getenv("WEFT_REPORT");
    if (path && *path)
        write_report(memory, path, loops, notes);
    else
        print_totals(loops);
}
