/* Each thread's spare blocks: freed by the program, but not yet returned to glibc. A block that
 * comes from here saves more time than its record costs, so that a program which is heavy in malloc
 * is no slower for being watched. */
#ifndef WEFT_RUNTIME_INTERPOSE_ALLOCATOR_SPARES_H
#define WEFT_RUNTIME_INTERPOSE_ALLOCATOR_SPARES_H

#include "runtime/interpose/allocator/library.h"

/* Classes of sizes are glibc's own up to FINE_BYTES, and then eight to each doubling. */
enum { FINE_BYTES = 1032, FINE_CLASSES = 65, SPARE_LIMIT = 512 << 10, CLASSES = FINE_CLASSES + 72 };

struct spares {
    size_t room; /* for so many more bytes */
    void *lists[CLASSES];
};

/* One with no room, until spares_prepare. */
extern __attribute__((visibility("hidden"))) PER_THREAD struct spares *spares;

/* For at most SPARE_LIMIT bytes. */
static inline size_t class_of(size_t bytes)
{
    if (__builtin_expect(bytes <= FINE_BYTES, 1)) return (bytes + 7) / 16;
    const int power = 63 - __builtin_clzll(bytes - 1);
    return FINE_CLASSES + 8 * (size_t)(power - 10) + ((bytes - 1) >> (power - 3)) % 8;
}

static inline size_t class_bytes(size_t size_class)
{
    if (__builtin_expect(size_class < FINE_CLASSES, 1)) return 16 * size_class + 8;
    return (9 + (size_class - FINE_CLASSES) % 8) << (7 + (size_class - FINE_CLASSES) / 8);
}

/* The word before each of glibc's blocks has its size, that word included, and flags. */
enum { GLIBC_FLAGS = 7, GLIBC_IS_MAPPED = 2 };

static inline size_t glibc_header(const void *block)
{
    return ((const size_t *)block)[-1];
}

static inline void *spare_take(size_t size_class)
{
    struct spares *own = spares;
    void **block = own->lists[size_class];
    if (!block) return NULL;
    own->lists[size_class] = *block;
    own->room += class_bytes(size_class);
    return block;
}

/* False if there is no room, or the block is too short for its class. */
static inline bool spare_put(void *block, size_t size_class)
{
    struct spares *own = spares;
    const size_t bytes = class_bytes(size_class);
    if (own->room < bytes || (glibc_header(block) & ~(size_t)GLIBC_FLAGS) < bytes + 8) return false;
    *(void **)block = own->lists[size_class];
    own->lists[size_class] = block;
    own->room -= bytes;
    return true;
}

/* Lets threads have spares from now on. These are glibc's functions. */
void spares_start(void *(*allocate)(size_t, size_t), void (*release)(void *));

/* For a thread that found no spare: gives it room, at first or when other sizes have taken all. */
void spares_prepare(void);

/* Returns this thread's to glibc. */
void spares_release(void);

#endif
