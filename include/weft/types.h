/* The types that kernels and host code share. <weft/kernel.h> and <weft/weft.h> both include it. */
#ifndef WEFT_TYPES_H
#define WEFT_TYPES_H

#include <stdint.h>

/* The type of a kernel's one to six leading parameters, which name the item. */
typedef int64_t weft_index;

enum { WEFT_MAX_DIMENSIONS = 6 };

/* The items of a launch: lo[d] <= index d < hi[d]. Index 0 varies fastest. */
typedef struct weft_range {
    int64_t lo[WEFT_MAX_DIMENSIONS];
    int64_t hi[WEFT_MAX_DIMENSIONS];
    int64_t dimensions;
} weft_range;

/* Each index has its two bounds in turn, lo, hi, lo, hi, and not all the lower ones first. */
static inline weft_range weft_range6(int64_t i_lo, int64_t i_hi, int64_t j_lo, int64_t j_hi,
                                     int64_t k_lo, int64_t k_hi, int64_t l_lo, int64_t l_hi,
                                     int64_t m_lo, int64_t m_hi, int64_t n_lo, int64_t n_hi)
{
    const weft_range range = {
        {i_lo, j_lo, k_lo, l_lo, m_lo, n_lo}, {i_hi, j_hi, k_hi, l_hi, m_hi, n_hi}, 6};
    return range;
}

static inline weft_range weft_range5(int64_t i_lo, int64_t i_hi, int64_t j_lo, int64_t j_hi,
                                     int64_t k_lo, int64_t k_hi, int64_t l_lo, int64_t l_hi,
                                     int64_t m_lo, int64_t m_hi)
{
    const weft_range range = {
        {i_lo, j_lo, k_lo, l_lo, m_lo, 0}, {i_hi, j_hi, k_hi, l_hi, m_hi, 1}, 5};
    return range;
}

static inline weft_range weft_range4(int64_t i_lo, int64_t i_hi, int64_t j_lo, int64_t j_hi,
                                     int64_t k_lo, int64_t k_hi, int64_t l_lo, int64_t l_hi)
{
    const weft_range range = {{i_lo, j_lo, k_lo, l_lo, 0, 0}, {i_hi, j_hi, k_hi, l_hi, 1, 1}, 4};
    return range;
}

static inline weft_range weft_range3(int64_t i_lo, int64_t i_hi, int64_t j_lo, int64_t j_hi,
                                     int64_t k_lo, int64_t k_hi)
{
    const weft_range range = {{i_lo, j_lo, k_lo, 0, 0, 0}, {i_hi, j_hi, k_hi, 1, 1, 1}, 3};
    return range;
}

static inline weft_range weft_range2(int64_t i_lo, int64_t i_hi, int64_t j_lo, int64_t j_hi)
{
    const weft_range range = {{i_lo, j_lo, 0, 0, 0, 0}, {i_hi, j_hi, 1, 1, 1, 1}, 2};
    return range;
}

static inline weft_range weft_range1(int64_t lo, int64_t hi)
{
    const weft_range range = {{lo, 0, 0, 0, 0, 0}, {hi, 1, 1, 1, 1, 1}, 1};
    return range;
}

/* A least or greatest value and where it is. An index of -1 means that there was no value. */
typedef struct weft_loc {
    double value;
    int64_t index;
} weft_loc;

enum { WEFT_EXACT_DIGITS = 67 };

/* A sum of doubles before rounding; all zeros is the empty sum. Digit d is signed and counts
 * 2^(32 d - 1074). Launches return digits below 2^32 in magnitude, so that up to 2^30 results can
 * be merged by adding their members, as MPI_SUM does on int64_t. */
typedef struct weft_exact {
    int64_t digits[WEFT_EXACT_DIGITS];
    int64_t nans;
    int64_t positive_infinities;
    int64_t negative_infinities;
} weft_exact;

#endif
