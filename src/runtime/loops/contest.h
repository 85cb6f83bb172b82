/* Which is faster on the CPU: a kernel, or the program's own code. The holder runs, and now and
 * then the other gets a short trial. Trials are spaced so that they lose about a hundredth of the
 * time.
 *
 * This reads no clock, and decides only from the times that it is given. */
#ifndef WEFT_RUNTIME_LOOPS_CONTEST_H
#define WEFT_RUNTIME_LOOPS_CONTEST_H

#include <stdint.h>

enum entrant { AS_KERNEL, AS_WRITTEN };

/* All zeros at first, when the kernel holds it. */
struct contest {
    enum entrant holder;
    uint32_t wait;     /* runs of the holder before the next trial */
    uint32_t interval; /* the least that the next wait will be; 0 before the first run */
    struct form {
        uint32_t runs;
        float best, total;
    } forms[2]; /* in this trial, by entrant */
};

/* For the first run. The first trial comes after that many. */
void contest_open(struct contest *contest, uint32_t runs);

enum entrant contest_next(const struct contest *contest);

/* Books a run of either entrant. */
void contest_book(struct contest *contest, enum entrant entrant, double seconds);

#endif
