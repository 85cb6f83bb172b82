/* Writing beside a file and renaming over it. What is still partial at exit is removed. */
#include "output.h"

#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "message.h"
#include "ranks.h"

enum { MOST_LINKS = 40 }; /* as in Linux */

static output *open_outputs;

static void remove_partial_files(void)
{
    for (const output *o = open_outputs; o; o = o->next)
        if (o->partial) unlink(o->partial);
}

static _Noreturn void fail_to_write(const char *path)
{
    fail("cannot write %s: %s", path, strerror(errno));
}

/* Takes the stream, which is NULL if it could not be opened, and both strings. */
static output *output_of(FILE *stream, char *path, char *partial)
{
    static bool cleans_up;
    if (!stream) fail_to_write(path);
    if (!cleans_up) cleans_up = atexit(remove_partial_files) == 0;
    output *o = malloc(sizeof *o);
    if (!o) {
        if (partial) unlink(partial);
        fail("out of memory");
    }
    *o = (output){stream, path, partial, open_outputs};
    return open_outputs = o;
}

/* Standard output or error if it is this file, or else -1. */
static int standard_descriptor_of(const char *path)
{
    struct stat file, open;
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (stat(path, &file) == 0 && fstat(descriptor, &open) == 0 && open.st_dev == file.st_dev &&
            open.st_ino == file.st_ino)
            return descriptor;
    return -1;
}

output *output_append(const char *path)
{
    if (ranks_own() > 0) path = "/dev/null";
    char *name = formatted("%s", path);
    const int standard = standard_descriptor_of(path);
    fflush(stdout);
    return output_of(standard >= 0 ? fdopen(dup(standard), "wb") : fopen(path, "ab"), name, NULL);
}

/* realpath would fail on a link to a file that is yet to be written. */
char *output_target(const char *path)
{
    char *target = formatted("%s", path), link[PATH_MAX];
    for (int links = 0; links < MOST_LINKS; links++) {
        const int bytes = (int)readlink(target, link, sizeof link);
        if (bytes <= 0) break;
        const char *slash = link[0] == '/' ? NULL : strrchr(target, '/');
        char *next =
            formatted("%.*s%.*s", slash ? (int)(slash + 1 - target) : 0, target, bytes, link);
        free(target);
        target = next;
    }
    return target;
}

/* Renaming would ignore a file's links and permissions, so they are respected here. */
output *output_create(const char *path)
{
    if (ranks_own() > 0) return output_append(path);
    struct stat file;
    const bool exists = stat(path, &file) == 0;
    if ((exists && !S_ISREG(file.st_mode)) || standard_descriptor_of(path) >= 0)
        return output_append(path);
    if (access(path, W_OK) != 0 && errno != ENOENT) fail_to_write(path);
    char *target = output_target(path), *partial = formatted("%s.partial", target);
    output *o = output_of(fopen(partial, "wb"), target, partial);
    /* Some file systems have no permissions to set. */
    if (exists) (void)fchmod(fileno(o->stream), file.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO));
    return o;
}

void output_flush(output *o)
{
    if (fflush(o->stream) != 0 || ferror(o->stream)) fail_to_write(o->path);
}

char *output_keep_earlier(output *o)
{
    output_flush(o);
    struct stat file;
    for (long number = 1;; number++) {
        char *name = formatted("%s.%ld", o->path, number);
        if (lstat(name, &file) != 0) {
            if (errno != ENOENT || rename(o->path, name) != 0)
                fail("cannot keep the earlier %s as %s: %s", o->path, name, strerror(errno));
            return name;
        }
        free(name);
    }
}

void output_publish(output *o)
{
    output_flush(o);
    if (!o->partial) return;
    if (fsync(fileno(o->stream)) != 0 || rename(o->partial, o->path) != 0) fail_to_write(o->path);
    free(o->partial);
    o->partial = NULL;
}

static void release(output *o)
{
    if (fclose(o->stream) != 0) fail_to_write(o->path);
    output **link = &open_outputs;
    while (*link != o) link = &(*link)->next;
    *link = o->next;
    free(o->path);
    free(o->partial);
    free(o);
}

void output_close(output *o)
{
    output_publish(o);
    release(o);
}

void output_probe(const char *path)
{
    struct stat file;
    if (stat(path, &file) == 0 && S_ISFIFO(file.st_mode)) return; /* closing it ends its reader */
    output *o = output_create(path);
    if (o->partial) unlink(o->partial);
    release(o);
}
