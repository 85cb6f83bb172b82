/* What one run of weftcc has under way: temporary files, unfinished outputs and child processes.
 * None of them outlives the run, even if a signal ends it. */
#ifndef WEFT_SUPPORT_WORKSPACE_H
#define WEFT_SUPPORT_WORKSPACE_H

#include "support/words.h"

typedef struct workspace workspace;

typedef struct {
    words command;
    const char *output, *errors; /* files for its two streams; NULL leaves them as ours */
    bool is_in_english;          /* its messages are to be read by weftcc */
    bool may_be_missing;         /* then nothing is said if it cannot be started */
    /* In place of a command: a copy of this process calls it, and exits with what it returns. It
     * has no workspace until it opens one, and nothing is said if it crashes. */
    int (*task)(void *context);
    void *context;
    int status; /* as a shell would give it, once it has run */
} job;

typedef LIST(job) jobs;

/* There is one at a time, since it takes over the signals that end a build. NULL on failure. */
workspace *workspace_open(arena *memory);
void workspace_close(workspace *space);

/* A new path in the temporary folder. The same calls give the same names within it. */
const char *workspace_file(workspace *space, const char *name);
const char *workspace_folder(const workspace *space);

/* A new temporary folder in `parent`, whose path is the same from run to run, as a compiler's cache
 * needs of its sources. NULL after a message. */
const char *workspace_steady_folder(workspace *space, const char *parent, const char *name);

/* The file or empty folder is removed at the end, unless workspace_keep is called with the same
 * pointer. */
void workspace_claim(workspace *space, const char *path);
void workspace_keep(workspace *space, const char *path);

/* A claimed, empty file beside `path`, which workspace_publish then renames to it. */
const char *workspace_draft(workspace *space, const char *path);
bool workspace_publish(workspace *space, const char *draft, const char *path);
/* Replaces the file atomically, unless it already holds this text. */
bool workspace_update(workspace *space, const char *path, const char *text);

/* Runs them all, as many at once as there are processors. False if one could not be started. */
bool workspace_run_all(workspace *space, jobs list);
/* Runs one with our own streams, and returns its status. */
int workspace_run(workspace *space, words command);

#endif
