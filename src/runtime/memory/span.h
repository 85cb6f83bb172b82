/* Stretches of the host's address space. */
#ifndef WEFT_RUNTIME_MEMORY_SPAN_H
#define WEFT_RUNTIME_MEMORY_SPAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The bytes [low, high). */
struct span {
    uintptr_t low, high;
};

/* It stops at the end of the address space. */
static inline struct span span_at(const void *start, size_t bytes)
{
    const uintptr_t low = (uintptr_t)start;
    return (struct span){low, bytes > UINTPTR_MAX - low ? UINTPTR_MAX : low + bytes};
}

static inline size_t span_bytes(struct span span)
{
    return span.high - span.low;
}

static inline bool spans_overlap(struct span a, struct span b)
{
    return a.low < b.high && b.low < a.high && a.low < a.high && b.low < b.high;
}

static inline bool span_is_within(struct span part, struct span whole)
{
    return part.low == part.high || (whole.low <= part.low && part.high <= whole.high);
}

/* The least span that holds both. */
static inline struct span spans_join(struct span a, struct span b)
{
    if (a.low == a.high || b.low == b.high) return a.low == a.high ? b : a;
    return (struct span){a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high};
}

static inline struct span spans_intersect(struct span a, struct span b)
{
    if (!spans_overlap(a, b)) return (struct span){0};
    return (struct span){a.low > b.low ? a.low : b.low, a.high < b.high ? a.high : b.high};
}

#endif
