/* What the sort's host code tells its kernels about one pass, which orders the keys by one byte. */
#ifndef WEFT_DEVICELIB_SORT_PASS_H
#define WEFT_DEVICELIB_SORT_PASS_H

#include <stdbool.h>
#include <stdint.h>

enum {
    DIGITS = 256,
    SORT_THREADS = DIGITS, /* so that each thread of a group looks after one digit */
    SORT_RUN = 15,         /* a thread's keys: odd, as a scan's run is, and countable in 4 bits */
    SORT_TILE = SORT_RUN * SORT_THREADS,
    MOST_TILES_A_CHUNK = UINT16_MAX / SORT_TILE
};

/* The keys are cut into chunks of whole tiles. A key is read as one or two halves of 32 bits, since
 * that is what a GPU computes in, and `high` is the half with the sign. */
typedef struct sort_pass {
    int64_t n, tiles, chunks;
    int64_t value_words; /* in one value; 0 if there are no values */
    uint64_t last_key;   /* of the 64-bit type; its high half is that of the 32-bit one */
    int tiles_a_chunk;
    int key_bytes, word_bytes;
    int shift; /* of the digit within its half */
    bool is_in_low_half;
    uint32_t flip;             /* the bits of the digit that run against the order */
    uint32_t flip_if_negative; /* and those of the half that do so in a negative key */
    uint32_t twice_infinity;   /* a high half that is above this when doubled is a NaN's */
} sort_pass;

#endif
