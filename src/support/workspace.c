/* Temporary files and child processes. The signal handler walks the same two lists as the ordinary
 * clean-up, so an entry is complete before it is linked, and is never unlinked. */
#include "support/workspace.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/files.h"

enum { MOST_CHILDREN = 16, LONGEST_COMMAND_BYTES = 100000 };

typedef struct claim {
    const char *volatile path;
    struct claim *next;
} claim;

struct workspace {
    arena *memory;
    char *folder;
    int file_count;
    claim *_Atomic claims;
    volatile pid_t children[MOST_CHILDREN];
};

static workspace *_Atomic open_workspace; /* a signal handler has no other way to it */

static void remove_files(const workspace *space)
{
    for (const claim *entry = space->claims; entry; entry = entry->next)
        if (entry->path && unlink(entry->path) != 0) rmdir(entry->path);
    rmdir(space->folder);
}

static void abandon(int number)
{
    const workspace *space = open_workspace;
    for (int k = 0; space && k < MOST_CHILDREN; k++)
        if (space->children[k]) kill(space->children[k], SIGTERM);
    for (int k = 0; space && k < MOST_CHILDREN; k++)
        if (space->children[k]) waitpid(space->children[k], NULL, 0);
    if (space) remove_files(space);
    signal(number, SIG_DFL);
    raise(number);
}

static void catch_signals(void)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGABRT, SIGSEGV};
    struct sigaction action = {.sa_handler = abandon, .sa_flags = SA_ONSTACK}, before;
    sigfillset(&action.sa_mask);
    for (size_t k = 0; k < sizeof numbers / sizeof *numbers; k++)
        if (sigaction(numbers[k], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(numbers[k], &action, NULL);
    signal(SIGCHLD, SIG_DFL); /* were it ignored, no child could be waited for */
}

workspace *workspace_open(arena *memory)
{
    workspace *space = ARENA_NEW(memory, workspace);
    const char *parent = getenv("TMPDIR");
    if (!parent || access(parent, W_OK | X_OK) != 0) parent = P_tmpdir; /* as cc does */
    space->memory = memory;
    space->folder = arena_format(memory, "%s/weftcc-XXXXXX", parent);
    open_workspace = space;
    catch_signals();
    if (mkdtemp(space->folder)) return space;
    complain("cannot make a folder in %s: %s; set TMPDIR to another place", parent,
             strerror(errno));
    open_workspace = NULL;
    return NULL;
}

void workspace_close(workspace *space)
{
    remove_files(space);
    open_workspace = NULL;
}

/* ---- Files ---- */

const char *workspace_folder(const workspace *space)
{
    return space->folder;
}

const char *workspace_file(workspace *space, const char *name)
{
    const char *path =
        arena_format(space->memory, "%s/%d-%s", space->folder, space->file_count, name);
    space->file_count++;
    workspace_claim(space, path);
    return path;
}

const char *workspace_steady_folder(workspace *space, const char *parent, const char *name)
{
    for (int k = 0;; k++) {
        const char *path = arena_format(space->memory, "%s/.weftcc-%s-%d", parent, name, k);
        if (mkdir(path, 0700) == 0) {
            workspace_claim(space, path);
            return path;
        }
        if (errno == EEXIST) continue; /* another run has it */
        complain("cannot write in %s: %s", parent, strerror(errno));
        return NULL;
    }
}

void workspace_claim(workspace *space, const char *path)
{
    claim *entry = ARENA_NEW(space->memory, claim);
    *entry = (claim){path, space->claims};
    space->claims = entry;
}

void workspace_keep(workspace *space, const char *path)
{
    for (claim *entry = space->claims; entry; entry = entry->next)
        if (entry->path == path) entry->path = NULL;
}

const char *workspace_draft(workspace *space, const char *path)
{
    char *draft =
        arena_format(space->memory, "%s/.weftcc-XXXXXX", path_folder(space->memory, path));
    workspace_claim(space, draft);
    const int file = mkstemp(draft);
    if (file < 0) {
        complain("cannot write %s: %s", path, strerror(errno));
        return NULL;
    }
    const mode_t mask = umask(0);
    umask(mask);
    fchmod(file, 0666 & ~mask);
    close(file);
    return draft;
}

bool workspace_publish(workspace *space, const char *draft, const char *path)
{
    if (rename(draft, path) != 0) return complain("cannot write %s: %s", path, strerror(errno));
    workspace_keep(space, draft);
    return true;
}

bool workspace_update(workspace *space, const char *path, const char *text)
{
    if (is_special_file(path) || starts_with(path, "/dev/std")) return write_text(path, text);
    const char *old = read_text(space->memory, path);
    if (old && strcmp(old, text) == 0) return true;
    const char *draft = workspace_draft(space, path);
    return draft && write_text(draft, text) && workspace_publish(space, draft, path);
}

/* ---- Processes ---- */

/* A command that came in a response file may be too long to pass on in any other way. */
static char **argument_vector(workspace *space, words command)
{
    size_t bytes = 0;
    int kept = 0;
    while (kept < command.count && (bytes += strlen(command.items[kept])) < LONGEST_COMMAND_BYTES)
        kept++;
    char **vector = ARENA_ARRAY(space->memory, char *, kept + 2);
    memcpy(vector, command.items, (size_t)kept * sizeof *vector);
    if (kept == command.count) return vector;
    const words rest = {command.items + kept, command.count - kept, 0};
    const char *path = workspace_file(space, "arguments");
    vector[kept] = arena_format(space->memory, "@%s", path);
    return write_text(path, words_quote(space->memory, rest)) ? vector : NULL;
}

static char **environment_of(const workspace *space, const job *work)
{
    if (!work->is_in_english) return environ;
    words variables = {0};
    WORDS_ADD(space->memory, &variables, "LC_ALL=C");
    for (char **each = environ; *each; each++)
        if (!starts_with(*each, "LC_ALL=")) WORDS_ADD(space->memory, &variables, *each);
    LIST_PUSH(space->memory, variables, NULL);
    return (char **)variables.items;
}

static bool start_task(workspace *space, const job *work, int slot)
{
    fflush(NULL);
    const pid_t child = fork();
    if (child < 0) return complain("cannot start a process: %m");
    if (!child) {
        open_workspace = NULL;
        const bool is_ready = !work->errors || freopen(work->errors, "w", stderr);
        _exit(is_ready ? work->task(work->context) : 1);
    }
    space->children[slot] = child;
    return true;
}

static bool start(workspace *space, const job *work, int slot)
{
    if (work->task) return start_task(space, work, slot);
    char **vector = argument_vector(space, work->command);
    if (!vector) return false;
    const int mode = O_WRONLY | O_CREAT | O_TRUNC;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (work->output) posix_spawn_file_actions_addopen(&actions, 1, work->output, mode, 0600);
    if (work->errors) posix_spawn_file_actions_addopen(&actions, 2, work->errors, mode, 0600);
    pid_t child;
    const int error =
        posix_spawnp(&child, vector[0], &actions, NULL, vector, environment_of(space, work));
    posix_spawn_file_actions_destroy(&actions);
    if (error)
        return !work->may_be_missing &&
               complain("cannot run %s: %s; set WEFT_CC to a C compiler, or WEFT_FC to gfortran",
                        vector[0], strerror(error));
    space->children[slot] = child;
    return true;
}

/* Waits for any child, and frees its slot. */
static void finish_one(workspace *space, job *running[])
{
    for (;;) {
        int status;
        const pid_t child = wait(&status);
        for (int slot = 0; slot < MOST_CHILDREN; slot++) {
            if (space->children[slot] != child) continue;
            if (WIFSIGNALED(status) && !running[slot]->task)
                complain("%s was ended: %s", running[slot]->command.items[0],
                         strsignal(WTERMSIG(status)));
            running[slot]->status =
                WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
            space->children[slot] = 0;
            return;
        }
    }
}

bool workspace_run_all(workspace *space, jobs list)
{
    cpu_set_t allowed;
    int width = sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : CPU_COUNT(&allowed);
    if (width > MOST_CHILDREN) width = MOST_CHILDREN;
    job *running[MOST_CHILDREN] = {0};
    int busy = 0;
    bool all_started = true;
    FOR_EACH(work, list) {
        for (; busy >= width; busy--) finish_one(space, running);
        int slot = 0;
        while (space->children[slot]) slot++;
        running[slot] = work;
        if (!(all_started = start(space, work, slot))) break;
        busy++;
    }
    for (; busy > 0; busy--) finish_one(space, running);
    return all_started;
}

int workspace_run(workspace *space, words command)
{
    job work = {.command = command};
    return workspace_run_all(space, (jobs){&work, 1, 1}) ? work.status : 1;
}
