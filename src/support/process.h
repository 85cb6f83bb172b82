/* What has become of the process: whether it is a child of fork, and whether it is exiting. */
#ifndef WEFT_SUPPORT_PROCESS_H
#define WEFT_SUPPORT_PROCESS_H

#include <pthread.h>
#include <stdbool.h>

#include "support/error.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

void process_after_fork(void);

/* Whether this process was forked from one that had started Weft. */
bool process_is_child(void);

/* Has exit be noticed before any handler or destructor that has been registered so far. */
void process_watch_exit(void);

/* Has exit call `drain`, which waits for the work that needs it. */
void process_drain_at_exit(void (*drain)(void));

/* For a driver that registers destructors on its own threads: the same, ahead of every handler. */
void process_drain_ahead_of_exit(void (*drain)(void));

/* Whether exit has begun, so that a driver's destructors may have run. */
bool process_is_exiting(void);

/* Fails if so. `action` completes "cannot ...". */
weft_status process_check_running(const char *subject, const char *action);

#endif
