/* How a launch finds what its kernel reaches beyond its parameters. See <weft/abi.h> first.
 *
 * The launcher's argument block is followed by hidden parameters, which libweft fills:
 *
 *  - the address of each global;
 *  - each value that the kernel loads from one place, which it does not write, such as `nx`, `s->n`
 *    or `s->atoms->r`. The host loads it once. A pointer among these is then an ordinary array;
 *  - a pool for the pointers that items load for themselves, such as `rows[j]`.
 *
 * Memory holds the host's pointers on every device, so no copy of it is ever rewritten. A kernel
 * turns the address A that it has loaded into the pointer `pool + (A + shift)`. If the pool is one
 * buffer, the shift is a parameter. Otherwise `mask` is not 0, and the pool's map has mask + 1
 * pairs of an address and its shift. A's pair is at one of the two places that weft_walk_places
 * gives. */
#ifndef WEFT_ABI_WALK_H
#define WEFT_ABI_WALK_H

#include <stdint.h>

typedef struct weft_abi_load {
    const char *name, *holder; /* "s->atoms->r", "s->atoms" */
    uint32_t offset, bytes;    /* in the block */
    uint32_t from;             /* the holder's pointer, in the block */
    /* Not 0 for a struct. The kernel writes these bytes through no array that has the same. */
    uint32_t record;
    int64_t at;        /* from that pointer */
    int64_t low, high; /* likewise: a pointer from outside these bytes cannot reach it */
    uint8_t is_sure;   /* every item loads it */
    uint8_t is_global; /* the holder is */
} weft_abi_load;

/* Pointers lie at first, first + step, ..., last bytes from the pointer of an array, or from each
 * of a pool's. Unless `stride` is 0, they also lie any number of strides from there. */
typedef struct weft_abi_source {
    uint32_t array;
    uint32_t is_sure; /* every item that loads one follows it */
    int64_t first, last, step, stride;
} weft_abi_source;

typedef struct weft_abi_pool {
    uint32_t array;       /* the next is its map */
    uint32_t mask, shift; /* the offsets of two 64-bit parameters */
    uint32_t source_count;
    const weft_abi_source *sources;
} weft_abi_pool;

enum { WEFT_ABI_MAX_POOLS = 64 };

typedef struct weft_abi_walk {
    uint32_t given_bytes; /* of the launcher's block */
    uint32_t load_count, pool_count;
    void (*place_globals)(void *arguments);
    const weft_abi_load *loads; /* each after that of its holder */
    const weft_abi_pool *pools;
} weft_abi_walk;

#define WEFT_WALK_FIRST_FACTOR UINT64_C(0x9e3779b97f4a7c15)
#define WEFT_WALK_SECOND_FACTOR UINT64_C(0xd6e8feb86659fd93)

/* The places are the two halves of this, each under the mask. */
static inline uint64_t weft_walk_places(uint64_t address)
{
    const uint64_t mixed = address * WEFT_WALK_FIRST_FACTOR;
    return (mixed ^ mixed >> 32) * WEFT_WALK_SECOND_FACTOR;
}

#endif
