/* weft wrap: becomes the user's command, with the stand-ins first on $PATH. A compiler that is
 * named by its path would pass them by, so where the command or a variable names one, it is
 * replaced. */
#include "driver/cli/wrap.h"

#include <errno.h>
#include <regex.h>

#include "driver/cli/stand_ins.h"
#include "driver/stand_in/folder.h"
#include "support/files.h"

static const char usage_text[] =
    "usage: weft wrap COMMAND [ARGUMENT]...\n"
    "\n"
    "Runs a build, such as make, cmake, ./configure or one compiler command, with Weft's "
    "stand-ins\n"
    "for cc, gcc, clang, gfortran and c++ first on PATH. The program's OpenMP, OpenACC and\n"
    "`do concurrent` loops then run on any device.\n"
    "\n"
    "WEFT_REPORT=FILE lists each loop, with how it was mapped or what keeps it on the host.\n";

/* The word itself, unless it is the path of a compiler. NULL after a message. */
static const char *wrapped_word(arena *memory, const char *word)
{
    if (!strchr(word, '/') || !is_compiler(word)) return word;
    const char *compiler = path_absolute(memory, word);
    const char *folder = stand_ins_for(memory, (words){&compiler, 1, 1});
    return folder ? arena_format(memory, "%s/%s", folder, path_name(word)) : NULL;
}

static bool sets_a_compiler(const char *setting)
{
    regex_t pattern;
    if (regcomp(&pattern,
                "^(-D)?[A-Z0-9_]*(CC|CXX|FC|F77|F90|Fortran_COMPILER|COMPILER)(:[A-Z]+)?=.*/",
                REG_EXTENDED | REG_NOSUB))
        return false;
    const bool matches = !regexec(&pattern, setting, 0, NULL, 0);
    regfree(&pattern);
    return matches;
}

/* The same for CC="ccache /usr/bin/gcc", -DCMAKE_C_COMPILER=/usr/bin/gcc and their kin. */
static const char *wrapped_setting(arena *memory, const char *setting)
{
    if (!sets_a_compiler(setting)) return setting;
    char *rest = arena_format(memory, "%s", setting);
    const char *name = strsep(&rest, "=");
    words value = {0};
    for (const char *word; (word = strsep(&rest, " "));) {
        if (!(word = wrapped_word(memory, word))) return NULL;
        WORDS_ADD(memory, &value, word);
    }
    return arena_format(memory, "%s=%s", name, words_joined(memory, value, " "));
}

/* The build may change its folder, so the report's path is settled here. */
static bool set_environment(arena *memory)
{
    const char *folder = stand_ins_for(memory, compilers_on_path(memory));
    if (!folder) return false;
    for (char **each = environ; *each; each++)
        if (!(*each = (char *)wrapped_setting(memory, *each))) return false;
    const char *report = getenv("WEFT_REPORT");
    if (report && *report) setenv("WEFT_REPORT", path_absolute(memory, report), 1);
    const char *others = words_joined(memory, folders_without_stand_ins(memory), ":");
    return setenv("PATH", arena_format(memory, "%s:%s", folder, others), 1) == 0;
}

static void check_cmake_folder(arena *memory, const char *folder)
{
    static const char *const keys[] = {"\nCMAKE_C_COMPILER:", "\nCMAKE_Fortran_COMPILER:"};
    const char *cache = read_text(memory, arena_format(memory, "%s/CMakeCache.txt", folder));
    for (size_t k = 0; cache && k < sizeof keys / sizeof *keys; k++) {
        const char *line = strstr(cache, keys[k]), *equals = line ? strchr(line, '=') : NULL;
        if (!equals) continue;
        const char *path = arena_format(memory, "%.*s", (int)strcspn(equals + 1, "\n"), equals + 1);
        if (*path != '/' || !is_compiler(path)) continue;
        fprintf(stderr,
                "weft wrap: warning: the CMake folder %s was configured without Weft, and goes on "
                "using %s; configure a new folder with `weft wrap cmake`\n",
                folder, path);
        return;
    }
}

/* A build there would succeed, and leave the program as it was. */
static void check_cmake_folders(arena *memory, char **command)
{
    const char *tool = path_name(*command), *folder = ".";
    if (strcmp(tool, "cmake") != 0 && strcmp(tool, "ninja") != 0 && !ends_with(tool, "make"))
        return;
    for (char **word = command; word[0] && word[1]; word++)
        if (!strcmp(*word, "--build") || !strcmp(*word, strcmp(tool, "cmake") ? "-C" : "-B"))
            folder = word[1];
    check_cmake_folder(memory, folder);
}

static int run_wrapped(arena *memory, char **command)
{
    if (!set_environment(memory)) return 1;
    check_cmake_folders(memory, command);
    for (int k = 0; command[k]; k++) {
        const bool is_program = k == 0 || (k == 1 && ends_with(command[0], "ccache"));
        command[k] = (char *)(is_program ? wrapped_word : wrapped_setting)(memory, command[k]);
        if (!command[k]) return 1;
    }
    execvp(command[0], command);
    const int error = errno;
    fprintf(stderr, "weft wrap: cannot run %s: %s\n", command[0], strerror(error));
    return error == ENOENT ? 127 : 126;
}

int wrap_command(int argc, char **argv)
{
    const char *first = argc > 1 ? argv[1] : "";
    if (!strcmp(first, "--help") || !strcmp(first, "-h")) return fputs(usage_text, stdout) < 0;
    char **command = argv + 1 + !strcmp(first, "--");
    if (!*command || **command == '-') {
        if (*command) fprintf(stderr, "weft wrap: unexpected \"%s\"\n", *command);
        fputs(usage_text, stderr);
        return 2;
    }
    static arena *memory; /* the environment points into it until the process ends */
    memory = arena_create();
    return run_wrapped(memory, command);
}
