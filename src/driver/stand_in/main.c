/* stand-in COMPILER ARGUMENT...: what each of `weft wrap`'s scripts runs. It becomes weftcc for a
 * command that compiles or links, and the compiler itself for any other. It is a program of its own
 * because weftcc loads libclang, which takes longer than the compiler does to answer a question. */
#include <errno.h>
#include <stdio.h>

#include "driver/stand_in/folder.h"
#include "support/files.h"

static bool stops_short(const char *compiler, const char *flag)
{
    static const char *const flags[] = {
        "-E",        "-S",         "-M",           "-MM",          "-###",         "--help",
        "--version", "-dumpspecs", "-dumpmachine", "-dumpversion", "-fsyntax-only"};
    for (size_t k = 0; k < sizeof flags / sizeof *flags; k++)
        if (!strcmp(flag, flags[k])) return true;
    return starts_with(flag, "-print-") || starts_with(flag, "--print-") ||
           (!strcmp(flag, "-c") && strstr(path_name(compiler), "++"));
}

static bool is_for_weft(const char *compiler, char **arguments)
{
    bool has_inputs = false, builds = true;
    for (; *arguments; arguments++) {
        const char *word = *arguments;
        if (starts_with(word, "-fweft-") || starts_with(word, "-fno-weft-")) return true;
        has_inputs |= word[0] != '-' || !word[1] || word[1] == 'l';
        builds &= !stops_short(compiler, word);
    }
    return has_inputs && builds;
}

/* The compiler gets the name that it would have been called by, if that still leads to it. */
static const char *shortest_name(arena *memory, words folders, const char *compiler)
{
    FOR_EACH(folder, folders) {
        const char *path =
            arena_format(memory, "%s/%s", **folder ? *folder : ".", path_name(compiler));
        if (access(path, X_OK) == 0) return strcmp(path, compiler) ? compiler : path_name(compiler);
    }
    return compiler;
}

int main(int count, char **vector)
{
    if (count < 2) {
        fputs("usage: stand-in COMPILER [ARGUMENT]...\n", stderr);
        return 2;
    }
    /* A compiler's cache looks for the next compiler of its name, which must not be us again. */
    arena *memory = arena_create();
    const words folders = folders_without_stand_ins(memory);
    if (getenv("PATH")) setenv("PATH", words_joined(memory, folders, ":"), 1);

    words command = {0};
    if (!getenv("WEFT_CC_RUNNING_") && is_for_weft(vector[1], vector + 2))
        WORDS_ADD(memory, &command, arena_format(memory, "%s/bin/weftcc", own_prefix(memory, 3)),
                  "--stand-in", "--compiler-words=1");
    WORDS_ADD(memory, &command, shortest_name(memory, folders, vector[1]));
    words_add(memory, &command, (const char *const *)vector + 2);
    LIST_PUSH(memory, command, NULL);
    execvp(command.items[0], (char **)command.items);
    fprintf(stderr, "weft wrap: cannot run %s: %s\n", command.items[0], strerror(errno));
    arena_destroy(memory);
    return 127;
}
