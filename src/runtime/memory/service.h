/* The thread that brings data home for threads that cannot do it themselves. One that faults may
 * hold any lock of libc's, and be on a small stack, so all that it does is post a request and wait.
 */
#ifndef WEFT_RUNTIME_MEMORY_SERVICE_H
#define WEFT_RUNTIME_MEMORY_SERVICE_H

#include "runtime/memory/span.h"

/* Whether pages can be protected, in which case the thread is running. Needs the lock. */
bool service_start(void);
void service_after_fork(void);
bool service_is_caller(void);

/* Has these bytes brought home and opened, and returns whether they were. After a fault, more are
 * likely to be wanted. It is safe in a signal handler, and drops the runtime's lock if the caller
 * has it. */
bool service_request(struct span span, bool writes, bool is_fault);

#endif
