/* A configure check must find only the compilers that are there, so each set of them gets a folder
 * of its own. CMake remembers a compiler by its path, so that folder lasts, and each script names
 * its compiler. ccache knows a compiler by its file's time, so a script is written again when the
 * compiler or Weft has changed. */
#include "driver/cli/stand_ins.h"

#include <dirent.h>
#include <errno.h>
#include <regex.h>
#include <stdint.h>
#include <sys/stat.h>

#include "driver/stand_in/folder.h"
#include "support/files.h"

/* ---- Finding the compilers ---- */

static bool has_compilers_name(const char *name)
{
    static regex_t pattern;
    static bool is_compiled;
    if (!is_compiled)
        is_compiled = !regcomp(
            &pattern,
            "^(.*-linux.*-)?(g?cc|clang|gfortran|f77|f95|(c|g|clang)\\+\\+)(-?[0-9][0-9.]*)?$",
            REG_EXTENDED | REG_NOSUB);
    return is_compiled && !regexec(&pattern, name, 0, NULL, 0);
}

/* f77 and f95 may be any vendor's. */
bool is_compiler(const char *path)
{
    const char *name = path_name(path);
    if (!has_compilers_name(name) || is_stand_in(path) || !is_regular_file(path) ||
        access(path, X_OK) != 0)
        return false;
    char *target = *name == 'f' ? realpath(path, NULL) : NULL;
    const bool is_known = !target || strstr(path_name(target), "gfortran");
    free(target);
    return is_known;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(path_name(*(const char *const *)a), path_name(*(const char *const *)b));
}

static void add_compilers(arena *memory, const char *folder, words *found)
{
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        const char *path = arena_format(memory, "%s/%s", folder, entry->d_name);
        bool is_first = is_compiler(path);
        FOR_EACH(known, *found) is_first = is_first && compare_names(known, &path) != 0;
        if (is_first) WORDS_ADD(memory, found, path);
    }
    if (listing) closedir(listing);
}

words compilers_on_path(arena *memory)
{
    words found = {0};
    const words folders = folders_without_stand_ins(memory);
    FOR_EACH(folder, folders) add_compilers(memory, path_absolute(memory, *folder), &found);
    if (found.count) qsort(found.items, (size_t)found.count, sizeof *found.items, compare_names);
    return found;
}

/* ---- The scripts ---- */

static const char *quoted(arena *memory, const char *word)
{
    words pieces = {0};
    char *rest = arena_format(memory, "%s", word);
    for (const char *piece; (piece = strsep(&rest, "'"));) WORDS_ADD(memory, &pieces, piece);
    return arena_format(memory, "'%s'", words_joined(memory, pieces, "'\\''"));
}

static bool write_script(arena *memory, const char *path, const char *prefix, const char *compiler)
{
    const char *text = arena_format(
        memory,
        "#!/bin/sh\n# Written by `weft wrap`, for the versions %s and %s.\nexec %s %s \"$@\"\n",
        file_stamp(memory, arena_format(memory, "%s/bin/weftcc", prefix)),
        file_stamp(memory, compiler),
        quoted(memory, arena_format(memory, "%s/libexec/weft/stand-in", prefix)),
        quoted(memory, compiler));
    const char *old = read_text(memory, path);
    if (old && !strcmp(old, text)) return access(path, X_OK) == 0;
    char *draft = arena_format(memory, "%s/.draft-XXXXXX", path_folder(memory, path));
    const int file = mkstemp(draft);
    if (file < 0) return false;
    const bool is_written =
        write(file, text, strlen(text)) == (ssize_t)strlen(text) && fchmod(file, 0755) == 0;
    if (close(file) == 0 && is_written && rename(draft, path) == 0) return access(path, X_OK) == 0;
    unlink(draft);
    return false;
}

static void make_folders(arena *memory, const char *path)
{
    if (mkdir(path, 0755) == 0 || errno != ENOENT) return;
    make_folders(memory, path_folder(memory, path));
    mkdir(path, 0755);
}

/* Makefiles use a compiler's path unquoted, and $PATH is split at colons. */
static bool is_plain_path(const char *path)
{
    return path && *path == '/' && !strpbrk(path, ": \t\n\"'`$&()*;<>?[\\|#");
}

static bool is_own_folder(const char *path)
{
    struct stat status;
    mkdir(path, 0755);
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IWGRP | S_IWOTH));
}

static bool fill_folder(arena *memory, const char *folder, const char *prefix, words compilers)
{
    if (!is_plain_path(folder)) return false;
    make_folders(memory, folder);
    FOR_EACH(each, compilers)
        if (!write_script(memory, arena_format(memory, "%s/%s", folder, path_name(*each)), prefix,
                          *each))
            return false;
    return true;
}

const char *stand_ins_for(arena *memory, words compilers)
{
    const char *prefix = own_prefix(memory, 2);
    if (!is_regular_file(arena_format(memory, "%s/libexec/weft/stand-in", prefix))) {
        fprintf(stderr, "weft wrap: %s has only Weft's runtime; install the package weft too\n",
                prefix);
        return NULL;
    }
    const char *key = text_hash(
        memory, arena_format(memory, "%s\n%s", prefix, words_joined(memory, compilers, "\n")));
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    if (!is_plain_path(state)) state = home ? arena_format(memory, "%s/.local/state", home) : ".";
    const char *folder = arena_format(memory, "%s" STAND_IN_FOLDERS "%s", state, key);
    if (fill_folder(memory, folder, prefix, compilers)) return folder;

    const char *spare = arena_format(memory, "%s/weft-%ju",
                                     is_plain_path(getenv("TMPDIR")) ? getenv("TMPDIR") : P_tmpdir,
                                     (uintmax_t)geteuid());
    folder = arena_format(memory, "%s" STAND_IN_FOLDERS "%s", spare, key);
    if (is_own_folder(spare) && fill_folder(memory, folder, prefix, compilers)) return folder;
    fprintf(stderr,
            "weft wrap: cannot keep programs in %s or in %s; set XDG_STATE_HOME to a folder that "
            "can hold them\n",
            state, spare);
    return NULL;
}
