/* A map from ranges of addresses to values, which never calls malloc: allocators call mmap. */
#ifndef WEFT_RUNTIME_INTERPOSE_ALLOCATOR_RANGES_H
#define WEFT_RUNTIME_INTERPOSE_ALLOCATOR_RANGES_H

#include "runtime/interpose/allocator/library.h"

struct range {
    uintptr_t low, high;
    unsigned value;
};

/* By falling address, since that is how mmap hands them out. Neighbours are not joined. */
struct ranges {
    struct range *items;
    size_t count, capacity;
};

/* Replaces whatever these addresses had; a value of 0 just erases. False if memory runs out. */
bool ranges_set(struct ranges *ranges, struct range range);

/* The index of the highest range that starts at or below the address, or the count. */
size_t ranges_search(const struct ranges *ranges, uintptr_t address);

/* The range that holds the address, or one with a value of 0. */
struct range ranges_get(const struct ranges *ranges, uintptr_t address);

#endif
