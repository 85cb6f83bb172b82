/* The loads and stores of one launch, as numbers. The JIT reads them off the kernel's IR, and a
 * GPU's back end plans sweeps with them. */
#ifndef WEFT_SUPPORT_SITES_H
#define WEFT_SUPPORT_SITES_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "support/box.h"

enum { MOST_SPREADS = 4, MOST_KNOWN_VALUES = 64 };

/* first + slopes . item, plus one of the first `count` multiples of each spread's step. */
struct linear_form {
    int64_t first, slopes[3];
    int spread_count;
    struct spread {
        int64_t step, count; /* both positive */
    } spreads[MOST_SPREADS];
};

struct number_type {
    uint8_t bytes;
    bool is_floating, is_signed;
};

/* One load or store in the kernel's text. */
struct access_site {
    uint32_t array;
    bool writes;
    /* It is of one number, in the kernel's own function. Otherwise nothing below holds. */
    bool is_plain;
    bool is_certain; /* each of the items makes this store, or one like it */
    struct number_type type;
    uint32_t node;             /* among the function's expressions, in the order of a walk */
    uint32_t statement;        /* among its outermost statements, braces aside */
    struct box items;          /* no others make it */
    struct linear_form offset; /* in bytes, from the array's pointer */
    uint64_t values;           /* a bit for each known value that all this rests on */
};

/* An integer in the argument block. */
struct known_value {
    uint32_t offset, bytes;
    int64_t value; /* its bytes, and then zeros */
};

static inline bool is_known_value(const struct known_value *known, const void *arguments)
{
    return !memcmp(&known->value, (const char *)arguments + known->offset, known->bytes);
}

struct sites {
    bool is_recomputable; /* running an item twice does no more than repeat its stores and terms */
    /* A bit for each outermost statement that stores, if each of them does nothing else. */
    uint64_t separable;
    double operations; /* of an item, roughly, without those on subscripts */
    uint32_t value_count, count;
    struct known_value values[MOST_KNOWN_VALUES];
    struct access_site items[]; /* in the order of the text */
};

#endif
