/* Files that appear whole or not at all. Each is written as PATH.partial and then renamed, so a
 * failure leaves any earlier file of that name as it was. Every call here fails on an error.
 * What ranks other than the first write goes nowhere. */
#ifndef HYDRO_OUTPUT_H
#define HYDRO_OUTPUT_H

#include <stdio.h>

typedef struct output {
    FILE *stream;
    char *path;
    char *partial; /* NULL once published, and for a device or a pipe, which is written directly */
    struct output *next;
} output;

/* The file that a path leads to through any links, as a new string. It need not exist. */
char *output_target(const char *path);

/* A link stays a link, and a file that is replaced keeps its permissions. */
output *output_create(const char *path);

/* Opens the file itself, to add to its end. */
output *output_append(const char *path);

/* Fails if anything written so far was lost. */
void output_flush(output *o);

/* Renames the file that publishing would replace to the first free name of PATH.1, PATH.2 and so
 * on. Returns that name, as a new string. */
char *output_keep_earlier(output *o);

/* Gives the file its name, once its contents are on the disk. Writing may go on. */
void output_publish(output *o);

/* Publishes the file and frees `o`. */
void output_close(output *o);

/* Fails if the file could not be created, and leaves nothing behind. */
void output_probe(const char *path);

#endif
