/* What lets a launch on the CPU run later than its call: the host must not be able to change what
 * it reads, or to see what it has yet to write. Large arrays are guarded (memory/shadow.h), and
 * small ones that it only reads are copied. All need the runtime's lock. */
#ifndef WEFT_RUNTIME_PLAN_CAPTURE_H
#define WEFT_RUNTIME_PLAN_CAPTURE_H

#include "runtime/queue/work.h"

enum { MOST_CAPTURED_BYTES = 64 << 10, REMEMBERED_COPIES = 16 };

/* The memory of a queue's deferred launches. */
struct captures {
    char *memory;
    size_t used, bytes;
    struct {
        struct span span;
        const char *copy;
    } copies[REMEMBERED_COPIES];
    size_t copy_count;
};

/* Aligned as `address` is in its cache line, or NULL if there is no room. */
void *captures_take(struct captures *captures, size_t bytes, uintptr_t address);
void captures_clear(struct captures *captures);

/* Makes a settled launch's guarded arrays fit for it to run on. Returns whether it had to wait, in
 * which case the launch must be settled again. */
bool capture_settle(const struct work *work, const weft_queue *queue);

/* Guards or copies all that a settled launch touches, and never waits. If it cannot, it says why.
 * `shifts` gets how far each array's copy lies from it, or 0. A buffer that is copied is no longer
 * one of the launch's uses. */
const char *capture_arrays(struct work *work, const weft_queue *queue, struct captures *captures,
                           ptrdiff_t *shifts);

/* Points a clone's arguments at the copies and the shadows. This needs no lock while it has a
 * ticket that is not done. */
void capture_relocate(const struct work *work, const ptrdiff_t *shifts);

#endif
