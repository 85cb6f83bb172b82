/* Nothing is torn down at exit, so that a program's own exit handlers may still use Weft. Drivers
 * do tear themselves down, and ahead of any handler that is older than they are. */
#include "support/process.h"

#include <stdatomic.h>
#include <unistd.h>

static bool is_child;
static atomic_bool is_exiting;
static void (*_Atomic drain_at_exit)(void);

void process_after_fork(void)
{
    is_child = true;
}

bool process_is_child(void)
{
    return is_child;
}

static void begin_exit(void)
{
    is_exiting = true;
    if (drain_at_exit) drain_at_exit();
}

void process_watch_exit(void)
{
    atexit(begin_exit);
}

void process_drain_at_exit(void (*drain)(void))
{
    if (!drain_at_exit) drain_at_exit = drain;
}

static void begin_exit_as_thread_ends(void *unused)
{
    (void)unused;
    begin_exit();
}

/* The exiting thread's own destructors run before all handlers. */
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *library);

void process_drain_ahead_of_exit(void (*drain)(void))
{
    static atomic_bool has_destructor;
    process_drain_at_exit(drain);
    if (gettid() == getpid() && !atomic_exchange(&has_destructor, true))
        __cxa_thread_atexit_impl(begin_exit_as_thread_ends, NULL, &is_child);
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
