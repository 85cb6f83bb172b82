/* Sizes of ranges. */
#ifndef WEFT_SUPPORT_RANGE_H
#define WEFT_SUPPORT_RANGE_H

#include <stdbool.h>

#include <weft/types.h>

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

#endif
