/* Temporary files and child processes. The signal handler walks the same two lists as the ordinary
 * clean-up, so an entry is complete before it is linked, and is never unlinked. */
#include "driver/workshop.h"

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

#include "driver/files.h"

enum { MOST_CHILDREN = 16, LONGEST_COMMAND_BYTES = 100000 };

typedef struct claim {
    const char *volatile path;
    struct claim *next;
} claim;

struct workshop {
    arena *memory;
    char *folder;
    int file_count;
    claim *_Atomic claims;
    volatile pid_t children[MOST_CHILDREN];
};

static workshop *_Atomic open_shop; /* a signal handler has no other way to it */

static void remove_files(const workshop *shop)
{
    for (const claim *entry = shop->claims; entry; entry = entry->next)
        if (entry->path && unlink(entry->path) != 0) rmdir(entry->path);
    rmdir(shop->folder);
}

static void abandon(int number)
{
    const workshop *shop = open_shop;
    for (int k = 0; shop && k < MOST_CHILDREN; k++)
        if (shop->children[k]) kill(shop->children[k], SIGTERM);
    for (int k = 0; shop && k < MOST_CHILDREN; k++)
        if (shop->children[k]) waitpid(shop->children[k], NULL, 0);
    if (shop) remove_files(shop);
    signal(number, SIG_DFL);
    raise(number);
}

static void catch_signals(void)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGABRT, SIGSEGV};
    struct sigaction action = {.sa_handler = abandon}, before;
    sigfillset(&action.sa_mask);
    for (size_t k = 0; k < sizeof numbers / sizeof *numbers; k++)
        if (sigaction(numbers[k], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(numbers[k], &action, NULL);
    signal(SIGCHLD, SIG_DFL); /* were it ignored, no child could be waited for */
}

workshop *workshop_open(arena *memory)
{
    workshop *shop = ARENA_NEW(memory, workshop);
    const char *parent = getenv("TMPDIR");
    if (!parent || access(parent, W_OK | X_OK) != 0) parent = P_tmpdir; /* as cc does */
    shop->memory = memory;
    shop->folder = arena_format(memory, "%s/weftcc-XXXXXX", parent);
    open_shop = shop;
    catch_signals();
    if (mkdtemp(shop->folder)) return shop;
    complain("cannot make a folder in %s: %s; set TMPDIR to another place", parent,
             strerror(errno));
    open_shop = NULL;
    return NULL;
}

void workshop_close(workshop *shop)
{
    remove_files(shop);
    open_shop = NULL;
}

/* ---- Files ---- */

const char *workshop_folder(const workshop *shop)
{
    return shop->folder;
}

const char *workshop_file(workshop *shop, const char *name)
{
    const char *path = arena_format(shop->memory, "%s/%d-%s", shop->folder, shop->file_count, name);
    shop->file_count++;
    workshop_claim(shop, path);
    return path;
}

const char *workshop_steady_folder(workshop *shop, const char *parent, const char *name)
{
    for (int k = 0;; k++) {
        const char *path = arena_format(shop->memory, "%s/.weftcc-%s-%d", parent, name, k);
        if (mkdir(path, 0700) == 0) {
            workshop_claim(shop, path);
            return path;
        }
        if (errno == EEXIST) continue; /* another run has it */
        complain("cannot write in %s: %s", parent, strerror(errno));
        return NULL;
    }
}

void workshop_claim(workshop *shop, const char *path)
{
    claim *entry = ARENA_NEW(shop->memory, claim);
    *entry = (claim){path, shop->claims};
    shop->claims = entry;
}

void workshop_keep(workshop *shop, const char *path)
{
    for (claim *entry = shop->claims; entry; entry = entry->next)
        if (entry->path == path) entry->path = NULL;
}

const char *workshop_draft(workshop *shop, const char *path)
{
    char *draft = arena_format(shop->memory, "%s/.weftcc-XXXXXX", path_folder(shop->memory, path));
    workshop_claim(shop, draft);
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

bool workshop_publish(workshop *shop, const char *draft, const char *path)
{
    if (rename(draft, path) != 0) return complain("cannot write %s: %s", path, strerror(errno));
    workshop_keep(shop, draft);
    return true;
}

bool workshop_update(workshop *shop, const char *path, const char *text)
{
    if (is_special_file(path) || starts_with(path, "/dev/std")) return write_text(path, text);
    const char *old = read_text(shop->memory, path);
    if (old && strcmp(old, text) == 0) return true;
    const char *draft = workshop_draft(shop, path);
    return draft && write_text(draft, text) && workshop_publish(shop, draft, path);
}

/* ---- Processes ---- */

/* A command that came in a response file may be too long to pass on in any other way. */
static char **argument_vector(workshop *shop, words command)
{
    size_t bytes = 0;
    int kept = 0;
    while (kept < command.count && (bytes += strlen(command.items[kept])) < LONGEST_COMMAND_BYTES)
        kept++;
    char **vector = ARENA_ARRAY(shop->memory, char *, kept + 2);
    memcpy(vector, command.items, (size_t)kept * sizeof *vector);
    if (kept == command.count) return vector;
    const words rest = {command.items + kept, command.count - kept, 0};
    const char *path = workshop_file(shop, "arguments");
    vector[kept] = arena_format(shop->memory, "@%s", path);
    return write_text(path, words_quote(shop->memory, rest)) ? vector : NULL;
}

static char **environment_of(const workshop *shop, const job *work)
{
    if (!work->is_in_english) return environ;
    words variables = {0};
    WORDS_ADD(shop->memory, &variables, "LC_ALL=C");
    for (char **each = environ; *each; each++)
        if (!starts_with(*each, "LC_ALL=")) WORDS_ADD(shop->memory, &variables, *each);
    LIST_PUSH(shop->memory, variables, NULL);
    return (char **)variables.items;
}

static bool start(workshop *shop, const job *work, int slot)
{
    char **vector = argument_vector(shop, work->command);
    if (!vector) return false;
    const int mode = O_WRONLY | O_CREAT | O_TRUNC;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (work->output) posix_spawn_file_actions_addopen(&actions, 1, work->output, mode, 0600);
    if (work->errors) posix_spawn_file_actions_addopen(&actions, 2, work->errors, mode, 0600);
    pid_t child;
    const int error =
        posix_spawnp(&child, vector[0], &actions, NULL, vector, environment_of(shop, work));
    posix_spawn_file_actions_destroy(&actions);
    if (error)
        return complain("cannot run %s: %s; set WEFT_CC to a C compiler", vector[0],
                        strerror(error));
    shop->children[slot] = child;
    return true;
}

/* Waits for any child, and frees its slot. */
static void finish_one(workshop *shop, job *running[])
{
    for (;;) {
        int status;
        const pid_t child = wait(&status);
        for (int slot = 0; slot < MOST_CHILDREN; slot++) {
            if (shop->children[slot] != child) continue;
            if (WIFSIGNALED(status))
                complain("%s was ended: %s", running[slot]->command.items[0],
                         strsignal(WTERMSIG(status)));
            running[slot]->status =
                WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
            shop->children[slot] = 0;
            return;
        }
    }
}

bool workshop_run_all(workshop *shop, jobs list)
{
    cpu_set_t allowed;
    int width = sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : CPU_COUNT(&allowed);
    if (width > MOST_CHILDREN) width = MOST_CHILDREN;
    job *running[MOST_CHILDREN] = {0};
    int busy = 0;
    bool all_started = true;
    FOR_EACH(work, list) {
        for (; busy >= width; busy--) finish_one(shop, running);
        int slot = 0;
        while (shop->children[slot]) slot++;
        running[slot] = work;
        if (!(all_started = start(shop, work, slot))) break;
        busy++;
    }
    for (; busy > 0; busy--) finish_one(shop, running);
    return all_started;
}

int workshop_run(workshop *shop, words command)
{
    job work = {.command = command};
    return workshop_run_all(shop, (jobs){&work, 1, 1}) ? work.status : 1;
}
