/* The memory that one call holds at home. It is released however the call ends: by returning, by
 * the thread's cancellation, or by a longjmp out of a signal handler. All of this keeps errno, and
 * a signal handler may use it. */
#ifndef WEFT_RUNTIME_INTERPOSE_HOLDS_H
#define WEFT_RUNTIME_INTERPOSE_HOLDS_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

#include "runtime/memory/host.h"

enum { HOLDS_AT_HAND = 32 };

struct holds {
    struct _pthread_cleanup_buffer cleanup;
    size_t count;
    struct host_hold at_hand[HOLDS_AT_HAND];
    struct more_holds *more;
};

void holds_begin(struct holds *holds);
void holds_add(struct holds *holds, const void *start, size_t bytes, bool writes);
void holds_end(struct holds *holds);

/* Brings these bytes home, and lets go of them at once. */
void holds_touch(const void *start, size_t bytes, bool writes);

#endif
