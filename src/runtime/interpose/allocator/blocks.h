/* Where the heap's blocks start, and how long they are. No record lies in the heap, whose pages may
 * be protected, and nothing here takes a lock.
 *
 * Each GiB of addresses has a directory, with a table for each level of sizes. A table has a slot
 * for each granule of addresses, and its blocks are no shorter than a granule, so that at most one
 * starts in each. Adding a block is then one store, and finding the one round an address is a short
 * search backwards on each level. */
#ifndef WEFT_RUNTIME_INTERPOSE_ALLOCATOR_BLOCKS_H
#define WEFT_RUNTIME_INTERPOSE_ALLOCATOR_BLOCKS_H

#include "runtime/interpose/allocator/library.h"

struct block {
    char *start;
    size_t bytes;
    size_t lead; /* if it is padded to own its pages: how far before it the allocator's starts */
    bool is_lent;
};

/* False if there is no memory for the record, or another small block starts in the same granule,
 * which glibc's never do. */
bool blocks_add(const struct block *block);

/* The block that starts here. */
bool blocks_get(const void *start, struct block *block);
void blocks_remove(const struct block *block);

/* The block that holds this byte, which becomes lent. */
bool blocks_lend(uintptr_t address, struct block *block);

/* ---- The level of small blocks, inline for the sake of malloc and free ---- */

enum {
    DIRECTORY_SHIFT = 30,
    DIRECTORY_COUNT = 1 << (48 - DIRECTORY_SHIFT),
    SMALL_SHIFT = 5,
    SMALL_LIMIT = 1 << 12,
    /* A slot has the block's bytes, then these, and between them bits 3 and 4 of its address. */
    SMALL_PRESENT = SMALL_LIMIT,
    SMALL_LENT = 1 << 15,
};

typedef _Atomic uint16_t small_slot;

/* Each starts with its table of small blocks. */
extern __attribute__((visibility("hidden"))) small_slot *_Atomic directories[DIRECTORY_COUNT];

/* NULL if no block was ever near. */
static inline small_slot *small_slot_of(uintptr_t address)
{
    if (address >> DIRECTORY_SHIFT >= DIRECTORY_COUNT) return NULL;
    small_slot *table = LOAD(&directories[address >> DIRECTORY_SHIFT]);
    return table ? table + (address % (1 << DIRECTORY_SHIFT) >> SMALL_SHIFT) : NULL;
}

/* The slot's value for a block that is not lent, but for its bytes. */
static inline unsigned small_tag(uintptr_t start)
{
    return SMALL_PRESENT | (unsigned)(start & 24) << 10;
}

#endif
