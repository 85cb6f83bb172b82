/* How terms join the exact sums of <weft/abi_sum.h>. Every step is free of rounding error, or finds
 * out that it was not, so no order of terms or width of vectors can change a result. It all needs
 * rounding to nearest. */
#ifndef WEFT_DETAIL_SUMS_H
#define WEFT_DETAIL_SUMS_H

#include <weft/abi_sum.h>

/* Adding less than this overflows no double. */
#define WEFT_LARGE_TERM 0x1p928

#define WEFT_SUM_STEP static inline __attribute__((always_inline, unused))

/* Knuth's two-sum: returns what the rounding lost. */
WEFT_SUM_STEP double weft_absorb(double *part, double term)
{
    const double old = *part, sum = old + term, taken = sum - old;
    *part = sum;
    return (old - (sum - taken)) + (term - taken);
}

/* Returns what the parts cannot hold, which is seldom anything but 0. */
WEFT_SUM_STEP double weft_grow(double *parts, double term)
{
    if (!(__builtin_fabs(term) < WEFT_LARGE_TERM)) return term;
    term = weft_absorb(&parts[1], weft_absorb(&parts[0], term));
    return __builtin_expect(term == 0, 1) ? 0 : weft_absorb(&parts[2], term);
}

static __attribute__((noinline, unused)) void weft_grow_sum(weft_abi_sum *sum, double term)
{
    term = weft_grow(sum->parts, term);
    if (term != 0) weft_abi_sum_spill(sum, term);
}

/* An overflow, or a term that is not finite, leaves a NaN as the loss. */
WEFT_SUM_STEP void weft_add_to_sum(weft_abi_sum *sum, double term)
{
    double high = sum->parts[0], middle = sum->parts[1];
    if (__builtin_expect(weft_absorb(&middle, weft_absorb(&high, term)) != 0, 0)) {
        weft_grow_sum(sum, term);
        return;
    }
    sum->parts[0] = high;
    sum->parts[1] = middle;
}

#endif
