#include "runtime/core/chores.h"

#include "runtime/queue/queue.h"
#include "support/affinity.h"
#include "support/process.h"
#include "support/thread.h"

/* Each holds a compiler's memory, and its recursion. */
enum { MOST_THREADS = 32, STACK_BYTES = 64 << 20 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t ended = PTHREAD_COND_INITIALIZER;
static struct chore *first, **end = &first;
static int threads;
static bool is_stopped;
static _Thread_local bool is_choring;

static int most_threads;
static bool is_asked;

static void read_limit(void)
{
    const char *setting = getenv("WEFT_COMPILE_THREADS");
    struct affinity all;
    affinity_of_program(&all);
    long count = CPU_COUNT_S(sizeof all.cpus, all.cpus) - 1;
    if (setting && *setting) {
        char *rest;
        const long asked = strtol(setting, &rest, 10);
        if ((is_asked = !*rest && asked >= 0))
            count = asked;
        else
            log_warning("ignoring WEFT_COMPILE_THREADS=\"%s\"; use a number from 0", setting);
    }
    most_threads = count < MOST_THREADS ? (int)count : MOST_THREADS;
}

static int thread_limit(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_limit);
    return most_threads;
}

bool chores_are_wanted(bool by_default)
{
    return thread_limit() > 0 && (by_default || is_asked);
}

static void *do_chores(void *unused)
{
    (void)unused;
    is_choring = true;
    pthread_setname_np(pthread_self(), "weft-compile");
    pthread_mutex_lock(&lock);
    for (struct chore *chore; !is_stopped && (chore = first);) {
        if (!(first = chore->next)) end = &first;
        pthread_mutex_unlock(&lock);
        chore->run(chore);
        pthread_mutex_lock(&lock);
    }
    threads--;
    pthread_cond_broadcast(&ended);
    pthread_mutex_unlock(&lock);
    return NULL;
}

static void add_thread(void)
{
    pthread_t thread;
    if (thread_start_with_stack(&thread, do_chores, NULL, STACK_BYTES) != 0) return;
    pthread_detach(thread);
    threads++;
}

bool chore_post(struct chore *chore, bool is_urgent)
{
    const int limit = thread_limit();
    process_drain_ahead_of_exit(queues_drain_for_exit);
    pthread_mutex_lock(&lock);
    if (!is_stopped && (!threads || threads < limit)) {
        if (!threads) process_watch_exit();
        add_thread();
    }
    const bool is_taken = threads && !is_stopped;
    if (is_taken) {
        struct chore **link = is_urgent ? &first : end;
        if (!(chore->next = *link)) end = &chore->next;
        *link = chore;
    }
    pthread_mutex_unlock(&lock);
    return is_taken;
}

bool chores_remain(void)
{
    pthread_mutex_lock(&lock);
    const bool remain = threads > 0;
    pthread_mutex_unlock(&lock);
    return remain;
}

/* A driver may itself call exit, on one of these threads. */
void chores_stop(void)
{
    pthread_mutex_lock(&lock);
    is_stopped = true;
    while (threads > is_choring) pthread_cond_wait(&ended, &lock);
    pthread_mutex_unlock(&lock);
}

void chores_after_fork(void)
{
    pthread_mutex_init(&lock, NULL);
    pthread_cond_init(&ended, NULL);
    *(end = &first) = NULL;
    threads = 0;
}
