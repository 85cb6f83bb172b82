/* A gfortran is known by what -v says of its target, configuration and version. The installed
 * plugin has that text beside it, and a cached one has it in its key. */
#include "driver/plugin.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "support/cache.h"
#include "support/cache_folder.h"
#include "support/files.h"

enum { NOT_STARTED = -1 };

typedef struct {
    const options *given;
    workspace *space;
    arena *memory;
    const char *identity;
    const char *sources; /* the folder that their includes start from */
    const char *library; /* of the IR's builders and printer */
    words files;
    const char *path;
} builder;

/* What a command prints on both streams. It may be no program at all. */
static const char *answer_of(const builder *b, words command, int *status)
{
    job query = {.command = command,
                 .output = workspace_file(b->space, "answer"),
                 .errors = workspace_file(b->space, "answer.log"),
                 .is_in_english = true,
                 .may_be_missing = true};
    *status = workspace_run_all(b->space, (jobs){&query, 1, 1}) ? query.status : NOT_STARTED;
    const char *output = read_text(b->memory, query.output);
    const char *errors = read_text(b->memory, query.errors);
    return arena_format(b->memory, "%s%s", output ? output : "", errors ? errors : "");
}

static const char *ask_gfortran(const builder *b, const char *question)
{
    words command = {0};
    words_join(b->memory, &command, b->given->compiler);
    WORDS_ADD(b->memory, &command, question);
    int status;
    const char *answer = answer_of(b, command, &status);
    return status ? "" : answer;
}

static const char *first_line(arena *memory, const char *text)
{
    return arena_format(memory, "%.*s", (int)strcspn(text, "\n"), text);
}

/* ---- Building it ---- */

static const char *major_version(const builder *b)
{
    const char *version = strstr(b->identity, "gcc version ") + strlen("gcc version ");
    return arena_format(b->memory, "%.*s", (int)strspn(version, "0123456789"), version);
}

/* The first is the g++ that came with this gfortran, whose C++ library is the one that it has. */
static words cplusplus_compilers(const builder *b, const char *gcc_prefix)
{
    words names = {0};
    const char *major = major_version(b);
    WORDS_ADD(b->memory, &names, arena_format(b->memory, "%s/bin/g++-%s", gcc_prefix, major),
              arena_format(b->memory, "%s/bin/g++", gcc_prefix), "g++", "c++", "clang++");
    return names;
}

/* GCC's headers take most of the time, so they are read once. */
static const char *one_source(const builder *b)
{
    const char *text = "";
    FOR_EACH(file, b->files)
        if (ends_with(*file, ".cc"))
            text = arena_format(b->memory, "%s#include \"frontend/fortran/%s\"\n", text,
                                path_name(*file));
    return text;
}

static bool lacks_gmp(const char *messages)
{
    return strstr(messages, "gmp.h: No such file") || strstr(messages, "'gmp.h' file not found");
}

static const char *reason_of_failure(arena *memory, const char *messages)
{
    if (lacks_gmp(messages))
        return "gfortran's plugin headers need <gmp.h>; install the package libgmp-dev (Debian, "
               "Ubuntu), gmp-devel (Fedora, RHEL) or gmp (conda-forge)";
    return arena_format(memory, "Weft's plugin does not compile for this gfortran: %s",
                        first_error(memory, messages));
}

/* Returns what stands in the way, or NULL. */
static const char *build_plugin(const builder *b)
{
    arena *memory = b->memory;
    const char *folder = first_line(memory, ask_gfortran(b, "-print-file-name=plugin"));
    const char *headers = arena_format(memory, "%s/include", folder);
    if (*folder != '/' || !is_regular_file(arena_format(memory, "%s/gcc-plugin.h", headers)))
        return arena_format(memory,
                            "this gfortran's plugin headers are missing; install the package "
                            "gcc-%s-plugin-dev (Debian, Ubuntu) or gcc-plugin-devel (Fedora, RHEL)",
                            major_version(b));
    /* That folder is PREFIX/lib/gcc/TARGET/VERSION/plugin, and the headers include <gmp.h>. */
    const char *gcc_prefix = arena_format(memory, "%s/../../../../..", folder);
    const char *whole = workspace_file(b->space, "plugin.cc");
    if (!write_text(whole, one_source(b))) return "a temporary file cannot be written";
    const words compilers = cplusplus_compilers(b, gcc_prefix);
    const char *obstacle = "a C++ compiler must build Weft's plugin for this gfortran; install g++";
    FOR_EACH(compiler, compilers) {
        words command = {0};
        WORDS_ADD(memory, &command, *compiler, "-std=gnu++17", "-O0", "-w", "-fPIC", "-fno-rtti",
                  "-fno-exceptions", "-shared", "-I", b->sources, "-isystem", headers, "-idirafter",
                  arena_format(memory, "%s/include", gcc_prefix), "-I",
                  arena_format(memory, "%s/include", b->given->prefix), whole, b->library, "-o",
                  b->path);
        int status;
        const char *messages = answer_of(b, command, &status);
        if (status == NOT_STARTED) continue;
        if (!status) return NULL;
        obstacle = reason_of_failure(memory, messages);
        if (!lacks_gmp(messages)) break; /* the next may look in other folders */
    }
    return obstacle;
}

/* ---- The cache ---- */

static words list_sources(const builder *b)
{
    words files = {0};
    glob_t found = {0};
    char *folder = arena_alloc(b->memory, 2 * strlen(b->sources) + 1), *end = folder;
    for (const char *c = b->sources; *c; *end++ = *c++)
        if (strchr("*?[\\", *c)) *end++ = '\\';
    glob(arena_format(b->memory, "%s/frontend/fortran/*.[ch]*", folder), 0, NULL, &found);
    for (size_t k = 0; k < found.gl_pathc; k++)
        WORDS_ADD(b->memory, &files, arena_format(b->memory, "%s", found.gl_pathv[k]));
    globfree(&found);
    return files;
}

static cache_key key_of(const builder *b)
{
    words parts = {0};
    WORDS_ADD(b->memory, &parts, "plugin", b->identity, file_stamp(b->memory, b->library));
    FOR_EACH(file, b->files) WORDS_ADD(b->memory, &parts, read_text(b->memory, *file));
    return cache_key_of(parts.items, (size_t)parts.count);
}

static bool take_from_cache(const builder *b, cache_key key)
{
    size_t bytes;
    char *kept = cache_load(key, &bytes);
    const bool is_taken = kept && write_bytes(b->path, (byte_string){kept, bytes});
    free(kept);
    return is_taken;
}

/* Under make -j, one process builds and the others wait for it. Without the lock, each builds. */
static int lock_cache(void)
{
    char path[PATH_MAX];
    if (!cache_folder_path(path)) return -1;
    cache_folder_make(path);
    const int lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock >= 0) flock(lock, LOCK_EX);
    return lock;
}

static const char *take_or_build(builder *b)
{
    b->files = list_sources(b);
    if (!b->files.count)
        return arena_format(b->memory, "the sources of Weft's plugin are not in %s", b->sources);
    const cache_key key = key_of(b);
    if (take_from_cache(b, key)) return NULL;
    const int lock = lock_cache();
    const bool is_taken = take_from_cache(b, key);
    const char *obstacle = is_taken ? NULL : build_plugin(b);
    if (!is_taken && !obstacle) {
        const byte_string built = read_bytes(b->memory, b->path);
        cache_store(key, built.data, built.count);
    }
    if (lock >= 0) close(lock);
    return obstacle;
}

plugin find_plugin(const options *given, workspace *space, const char *folder)
{
    arena *memory = given->memory;
    const char *home = arena_format(memory, "%s/lib/weft/plugin", given->prefix);
    builder b = {.given = given,
                 .space = space,
                 .memory = memory,
                 .sources = arena_format(memory, "%s/share/weft/plugin", given->prefix),
                 .library = arena_format(memory, "%s/libweft_ir.a", home),
                 .path = arena_format(memory, "%s/" PLUGIN_NAME ".so", folder)};
    b.identity = strstr(ask_gfortran(&b, "-v"), "Target: ");
    if (!b.identity || !strstr(b.identity, "gcc version "))
        return (plugin){.obstacle = arena_format(memory, "%s is not gfortran",
                                                 words_joined(memory, given->compiler, " "))};

    const char *installed = arena_format(memory, "%s/" PLUGIN_NAME ".so", home);
    const char *suits = read_text(memory, arena_format(memory, "%s/gfortran.txt", home));
    if (suits && !strcmp(suits, b.identity) && is_regular_file(installed))
        return (plugin){.path = installed};
    workspace_claim(space, b.path);
    const char *obstacle = take_or_build(&b);
    return (plugin){obstacle ? NULL : b.path, obstacle};
}
