/* The one lock over all that threads share: the buffer table, each buffer's state and each queue's
 * tickets. It is held for bookkeeping and allocation, and never while compiling, running a kernel
 * or waiting for a queue. A function that "needs the lock" is called with it held; one that "may
 * wait" drops it meanwhile. */
#ifndef WEFT_RUNTIME_CORE_LOCK_H
#define WEFT_RUNTIME_CORE_LOCK_H

#include "support/process.h"

/* Called by whatever makes the first device, queue or buffer, since there are no constructors. */
void runtime_start(void);

void runtime_lock(void);
void runtime_unlock(void);

/* It is safe in a signal handler. A thread that faults with the lock drops it while it waits, so
 * touching the program's memory "may wait". */
bool runtime_is_locked_by_caller(void);

/* Sleeps until some thread announces a change. Both need the lock. */
void runtime_sleep(void);
void runtime_announce(void);

/* For a thread that has its own wake-up call. */
void runtime_sleep_on(pthread_cond_t *condition);

#endif
