/* A place where one group leaves 64 bits, once, for others that wait for them. It starts as zeros.
 *
 * Atomics are relaxed, so no flag can vouch for another word. The value is therefore its own flag:
 * it goes in the first word, changed so as not to be zero. The one value that would be zero there
 * sets the second word instead. That is the bits of -0, which no sum that starts from +0 has, and
 * of one 64-bit integer. */
#ifndef WEFT_DEVICELIB_SLOT_H
#define WEFT_DEVICELIB_SLOT_H

#include <weft/kernel.h>

typedef uint64_t slot[2];

#define RARE_BITS ((uint64_t)1 << 63)

static inline void slot_publish(slot s, uint64_t bits)
{
    if (bits == RARE_BITS)
        weft_atomic_exchange(&s[1], 1);
    else
        weft_atomic_exchange(&s[0], bits ^ RARE_BITS);
}

/* Hundreds of groups may poll one slot, so they seldom look at its second word. */
static inline uint64_t slot_await(slot s)
{
    for (unsigned tries = 1;; tries++) {
        const uint64_t word = weft_atomic_load(&s[0]);
        if (word || (tries % 8 == 0 && weft_atomic_load(&s[1]))) return word ^ RARE_BITS;
    }
}

#endif
