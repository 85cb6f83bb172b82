/* Paths and whole files. A function that fails has said why on standard error. */
#ifndef WEFT_SUPPORT_FILES_H
#define WEFT_SUPPORT_FILES_H

#include <stdbool.h>
#include <stdio.h>

#include "support/arena.h"

/* Prints "weftcc: error: ...", and returns false. */
__attribute__((format(printf, 1, 2))) bool complain(const char *format, ...);

/* "src/heat.c" has the folder "src", the name "heat.c" and the stem "heat". */
const char *path_folder(arena *memory, const char *path);
const char *path_name(const char *path);
const char *path_stem(arena *memory, const char *path);
const char *path_without_suffix(arena *memory, const char *path);
/* No link is followed. "" gives the current folder. */
const char *path_absolute(arena *memory, const char *path);
/* The installed tree, which is this many levels above this program's file; "" without /proc. */
const char *own_prefix(arena *memory, int levels);

/* A text that changes whenever the file does. */
const char *file_stamp(arena *memory, const char *path);
bool is_regular_file(const char *path);
/* Such as /dev/null: it can be written, but neither replaced nor read back. */
bool is_special_file(const char *path);
bool is_same_file(const char *a, const char *b);

/* NULL, with no message, when it cannot be read. */
char *read_text(arena *memory, const char *path);
char *read_stream(arena *memory, FILE *stream);
bool write_text(const char *path, const char *text);

/* The same for what may hold zero bytes. A file that cannot be read has none. */
typedef struct {
    const char *data;
    size_t count;
} byte_string;

byte_string read_bytes(arena *memory, const char *path);
bool write_bytes(const char *path, byte_string bytes);

#endif
