/* A counter that threads wait to see rise. Waking a thread can take longer than the work that it
 * waits for, so it first spins or yields, and only then sleeps. Both calls are safe in a signal
 * handler, and neither is a cancellation point. */
#ifndef WEFT_SUPPORT_BEACON_H
#define WEFT_SUPPORT_BEACON_H

#include <stdatomic.h>

struct beacon {
    atomic_uint count, sleepers;
};

/* How a wait begins. */
enum patience { BEACON_SLEEPS, BEACON_YIELDS, BEACON_SPINS };

void beacon_raise(struct beacon *beacon);

/* Returns the count, once it is not `old`. */
unsigned beacon_await(struct beacon *beacon, unsigned old, enum patience patience);

#endif
