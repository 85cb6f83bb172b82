/* How a CPU thread holds a kernel's floating sum, which is exact until the launch rounds it.
 * Generated code and libweft share this. Programs do not use it directly. */
#ifndef WEFT_ABI_SUM_H
#define WEFT_ABI_SUM_H

#include <weft/types.h>

/* Doubles that add up to a sum without error, and what they cannot hold. All zeros is the empty
 * sum. Each bin of a histogram is one of these, so the digits exist only where they are needed. */
typedef struct weft_abi_sum {
    double parts[3];
    weft_exact *rest;
} weft_abi_sum;

enum {
    WEFT_ABI_SUM_LANES = 8, /* doubles in the widest vector */
    WEFT_ABI_SUM_ROOM = 1 << 10,
    WEFT_ABI_SUM_QUEUE = 256,
    WEFT_ABI_SUM_RACKS = 8,
    WEFT_ABI_SUM_SHELVES = 64 /* one for every 32 exponents */
};

/* A scalar sum, or one of a few, which takes terms faster. Its value is that of `total`, `lanes`,
 * the queue and the shelves together. It lasts from one task to the next, and starts as zeros up to
 * `queue`. */
typedef struct weft_abi_running_sum {
    weft_abi_sum total;
    /* Vector code may add to each lane `room` more terms that are not too far below the limit. */
    double limit;
    int32_t room, queued;
    int64_t shelved; /* how many terms the shelves hold. While none, they have any contents */
    double lanes[2 * WEFT_ABI_SUM_LANES];
    double queue[WEFT_ABI_SUM_QUEUE + 3 * WEFT_ABI_SUM_LANES];
    /* Terms that differ widely in size, as the low and high halves of integers. They take the racks
     * in turn, so that none waits for its neighbour's addition. */
    int64_t shelves[WEFT_ABI_SUM_RACKS][WEFT_ABI_SUM_SHELVES][2];
} weft_abi_running_sum;

/* Adds any double to the sum's `rest`. If there is no memory for that, the launch fails. */
__attribute__((visibility("default"))) void weft_abi_sum_spill(weft_abi_sum *sum, double term);

#endif
