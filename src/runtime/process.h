/* The one lock over all that threads share: the buffer table, each buffer's state and each queue's
 * tickets. It is held for bookkeeping and allocation, and never while compiling, running a kernel
 * or waiting for a queue. A function that "needs the lock" is called with it held; one that "may
 * wait" drops it meanwhile. */
#ifndef WEFT_RUNTIME_PROCESS_H
#define WEFT_RUNTIME_PROCESS_H

#include <pthread.h>
#include <stdbool.h>

#include "runtime/error.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Called by whatever makes the first device, queue or buffer, since there are no constructors. */
void process_start(void);

/* Whether this process was forked from one that had started Weft. */
bool process_is_child(void);

/* Has exit be noticed before any handler or destructor that has been registered so far. */
void process_watch_exit(void);

/* Has exit wait for the work that needs it, and report failures that no call has. */
void process_drain_at_exit(void);

/* For a driver that registers destructors on its own threads: the same, ahead of every handler. */
void process_drain_ahead_of_exit(void);

/* Whether exit has begun, so that a driver's destructors may have run. */
bool process_is_exiting(void);

/* Fails if so. `action` completes "cannot ...". */
weft_status process_check_running(const char *subject, const char *action);

void runtime_lock(void);
void runtime_unlock(void);

/* Sleeps until some thread announces a change. Both need the lock. */
void runtime_sleep(void);
void runtime_announce(void);

/* For a thread that has its own wake-up call. */
void runtime_sleep_on(pthread_cond_t *condition);

#endif
