/* Paths and whole files. */
#include "support/files.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("weftcc: error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return false;
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_folder(arena *memory, const char *path)
{
    const int length = (int)(path_name(path) - path);
    return length ? arena_format(memory, "%.*s", length > 1 ? length - 1 : 1, path) : ".";
}

const char *path_without_suffix(arena *memory, const char *path)
{
    const char *dot = strrchr(path_name(path), '.');
    return dot ? arena_format(memory, "%.*s", (int)(dot - path), path) : path;
}

const char *path_stem(arena *memory, const char *path)
{
    return path_without_suffix(memory, path_name(path));
}

const char *path_absolute(arena *memory, const char *path)
{
    if (*path == '/') return path;
    char *here = getcwd(NULL, 0);
    const char *whole = arena_format(memory, "%s%s%s", here ? here : ".", *path ? "/" : "", path);
    free(here);
    return whole;
}

const char *own_prefix(arena *memory, int levels)
{
    char *self = realpath("/proc/self/exe", NULL);
    if (!self) return "";
    const char *path = self;
    while (levels--) path = path_folder(memory, path);
    free(self);
    return path;
}

const char *file_stamp(arena *memory, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0) return "none";
    return arena_format(memory, "%lx-%lx.%lx", (unsigned long)status.st_size,
                        (unsigned long)status.st_mtim.tv_sec,
                        (unsigned long)status.st_mtim.tv_nsec);
}

bool is_regular_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool is_special_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

char *read_stream(arena *memory, FILE *stream)
{
    char *buffer = NULL;
    size_t capacity = 0;
    const bool is_empty = getdelim(&buffer, &capacity, '\0', stream) < 0;
    char *text = ferror(stream) ? NULL : arena_format(memory, "%s", is_empty ? "" : buffer);
    free(buffer);
    return text;
}

char *read_text(arena *memory, const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file) return NULL;
    char *text = read_stream(memory, file);
    fclose(file);
    return text;
}

byte_string read_bytes(arena *memory, const char *path)
{
    struct stat status;
    FILE *file = stat(path, &status) == 0 ? fopen(path, "re") : NULL;
    if (!file) return (byte_string){0};
    char *data = arena_alloc(memory, (size_t)status.st_size + 1);
    const size_t count = fread(data, 1, (size_t)status.st_size, file);
    fclose(file);
    return (byte_string){data, count};
}

bool write_bytes(const char *path, byte_string bytes)
{
    FILE *file = fopen(path, "we");
    if (file) {
        const bool is_written = fwrite(bytes.data, 1, bytes.count, file) == bytes.count;
        if (fclose(file) == 0 && is_written) return true;
    }
    return complain("cannot write %s: %s", path, strerror(errno));
}

bool write_text(const char *path, const char *text)
{
    return write_bytes(path, (byte_string){text, strlen(text)});
}
