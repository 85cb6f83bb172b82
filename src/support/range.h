/* Sizes of ranges, and the names of their items. A launch's range has at most three dimensions. For
 * a kernel with more indices, the third is stretched to count through the later ones too, whose
 * bounds stay in their places. */
#ifndef WEFT_SUPPORT_RANGE_H
#define WEFT_SUPPORT_RANGE_H

#include <inttypes.h>
#include <stdbool.h>
#include <string.h>

#include <weft/abi.h>

#include "support/text.h"

static inline bool range_is_empty(const weft_range *range)
{
    return range->lo[0] >= range->hi[0] || range->lo[1] >= range->hi[1] ||
           range->lo[2] >= range->hi[2];
}

/* For a range that has been checked and is not empty. */
static inline int64_t range_length(const weft_range *range, int dimension)
{
    return range->hi[dimension] - range->lo[dimension];
}

static inline int64_t range_items(const weft_range *range)
{
    return range_length(range, 0) * range_length(range, 1) * range_length(range, 2);
}

static inline bool ranges_are_equal(const weft_range *a, const weft_range *b)
{
    return a->dimensions == b->dimensions && !memcmp(a->lo, b->lo, 3 * sizeof *a->lo) &&
           !memcmp(a->hi, b->hi, 3 * sizeof *a->hi);
}

static inline int kernel_indices(const weft_abi_kernel *kernel)
{
    return (int)(kernel->indices ? kernel->indices : kernel->dimensions);
}

/* How many times the third dimension is stretched. */
static inline int64_t range_repeats(const weft_range *range, int indices)
{
    int64_t repeats = 1;
    for (int d = 3; d < indices; d++) repeats *= range_length(range, d);
    return repeats;
}

/* Writes a point of a launch's range as the kernel's indices: 7, or (7, 0, 2, 1). */
static inline void range_name_item(const weft_abi_kernel *kernel, const weft_range *range,
                                   const int64_t *point, struct text *text)
{
    const int indices = kernel_indices(kernel);
    int64_t rest = indices > 2 ? point[2] - range->lo[2] : 0;
    for (int d = 0; d < indices; d++) {
        const int64_t length =
            range_length(range, d) / (d == 2 ? range_repeats(range, indices) : 1);
        const char *before = d ? ", " : indices > 1 ? "(" : "";
        text_add(text, "%s%" PRId64, before, d < 2 ? point[d] : range->lo[d] + rest % length);
        if (d >= 2) rest /= length;
    }
    if (indices > 1) text_add(text, ")");
}

#endif
