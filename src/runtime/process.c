/* The runtime's lock, and what happens at fork and exit.
 *
 * Nothing is torn down at exit, so that a program's own exit handlers may still use Weft. Drivers
 * do tear themselves down, and ahead of any handler that is older than they are. */
#include "runtime/process.h"

#include <stdatomic.h>
#include <unistd.h>

#include "runtime/buffer.h"
#include "runtime/profile.h"
#include "runtime/queue.h"
#include "runtime/shield.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int sleepers;
static bool is_child;
static atomic_bool is_exiting, drains_at_exit;

void runtime_lock(void)
{
    pthread_mutex_lock(&lock);
}

void runtime_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

void runtime_sleep(void)
{
    sleepers++;
    pthread_cond_wait(&changed, &lock);
    sleepers--;
}

void runtime_sleep_on(pthread_cond_t *condition)
{
    pthread_cond_wait(condition, &lock);
}

void runtime_announce(void)
{
    if (sleepers) pthread_cond_broadcast(&changed);
}

/* The child has one thread. Whatever the others were doing will never finish there. */
static void after_fork_in_child(void)
{
    is_child = true;
    sleepers = 0;
    pthread_cond_init(&changed, NULL);
    log_after_fork();
    shield_after_fork();
    devices_after_fork();
    buffers_after_fork();
    queues_after_fork();
    runtime_unlock();
}

static void start(void)
{
    pthread_atfork(runtime_lock, runtime_unlock, after_fork_in_child);
    profile_start();
}

void process_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
}

bool process_is_child(void)
{
    return is_child;
}

static void begin_exit(void)
{
    is_exiting = true;
    if (drains_at_exit) queues_drain_for_exit();
}

void process_watch_exit(void)
{
    atexit(begin_exit);
}

void process_drain_at_exit(void)
{
    if (!drains_at_exit) drains_at_exit = true;
}

static void begin_exit_as_thread_ends(void *unused)
{
    (void)unused;
    begin_exit();
}

/* The exiting thread's own destructors run before all handlers. */
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *library);

void process_drain_ahead_of_exit(void)
{
    static atomic_bool has_destructor;
    process_drain_at_exit();
    if (gettid() == getpid() && !atomic_exchange(&has_destructor, true))
        __cxa_thread_atexit_impl(begin_exit_as_thread_ends, NULL, &lock);
}

bool process_is_exiting(void)
{
    return is_exiting;
}

weft_status process_check_running(const char *subject, const char *action)
{
    if (!is_exiting) return WEFT_OK;
    return fail(WEFT_ERROR_DEVICE,
                "%s: cannot %s: the process is exiting, and the driver may have shut down; do this "
                "before exit or the end of main, or on the CPU",
                subject, action);
}
