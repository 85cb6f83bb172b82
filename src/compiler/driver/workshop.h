/* What one run of weftcc has under way: temporary files, unfinished outputs and child processes.
 * None of them outlives the run, even if a signal ends it. */
#ifndef WEFT_COMPILER_WORKSHOP_H
#define WEFT_COMPILER_WORKSHOP_H

#include "driver/words.h"

typedef struct workshop workshop;

typedef struct {
    words command;
    const char *output, *errors; /* files for its two streams; NULL leaves them as ours */
    bool is_in_english;          /* its messages are to be read by weftcc */
    int status;                  /* as a shell would give it, once it has run */
} job;

typedef LIST(job) jobs;

/* There is one at a time, since it takes over the signals that end a build. NULL on failure. */
workshop *workshop_open(arena *memory);
void workshop_close(workshop *shop);

/* A new path in the temporary folder. The same calls give the same names within it. */
const char *workshop_file(workshop *shop, const char *name);
const char *workshop_folder(const workshop *shop);

/* A new temporary folder in `parent`, whose path is the same from run to run, as a compiler's cache
 * needs of its sources. NULL after a message. */
const char *workshop_steady_folder(workshop *shop, const char *parent, const char *name);

/* The file or empty folder is removed at the end, unless workshop_keep is called with the same
 * pointer. */
void workshop_claim(workshop *shop, const char *path);
void workshop_keep(workshop *shop, const char *path);

/* A claimed, empty file beside `path`, which workshop_publish then renames to it. */
const char *workshop_draft(workshop *shop, const char *path);
bool workshop_publish(workshop *shop, const char *draft, const char *path);
/* Replaces the file atomically, unless it already holds this text. */
bool workshop_update(workshop *shop, const char *path, const char *text);

/* Runs them all, as many at once as there are processors. False if one could not be started. */
bool workshop_run_all(workshop *shop, jobs list);
/* Runs one with our own streams, and returns its status. */
int workshop_run(workshop *shop, words command);

#endif
