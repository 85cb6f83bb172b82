/* Arithmetic on evenly spaced sets of byte offsets. Every result holds the exact one. */
#ifndef WEFT_ANALYSIS_OFFSETS_H
#define WEFT_ANALYSIS_OFFSETS_H

#include "analysis/points_to.h"
#include "ir/tree.h"

static inline offsets one_offset(int64_t offset)
{
    return (offsets){offset, offset, 0};
}

static inline bool same_offsets(offsets a, offsets b)
{
    return a.first == b.first && a.last == b.last && a.step == b.step;
}

static inline offsets add_offsets(offsets a, offsets b)
{
    return (offsets){a.first + b.first, a.last + b.last, greatest_common_divisor(a.step, b.step)};
}

static inline offsets subtract_offsets(offsets a, offsets b)
{
    return add_offsets(a, (offsets){-b.last, -b.first, b.step});
}

/* Keeps those in [low, high), and returns whether any is left. */
static inline bool clip_offsets(offsets *set, int64_t low, int64_t high)
{
    const int64_t step = set->step ? set->step : 1;
    if (set->first < low) set->first += (low - set->first + step - 1) / step * step;
    if (set->last >= high) set->last -= (set->last - high + step) / step * step;
    if (set->first == set->last) set->step = 0;
    return set->first <= set->last;
}

/* All those in [0, bytes) that are a whole number of strides from one of the set. */
static inline offsets spread_offsets(offsets set, int64_t stride, int64_t bytes)
{
    const int64_t step = greatest_common_divisor(set.step, stride ? stride : 1);
    const int64_t first = set.first % step;
    return (offsets){first, first + (bytes - 1 - first) / step * step, step};
}

#endif
