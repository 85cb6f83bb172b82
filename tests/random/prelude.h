/* What each batch of random kernels starts with. BATCH names the function that it defines, and
 * PLAIN makes that call the kernels in plain loops. */
#ifndef WEFT_TESTS_RANDOM_PRELUDE_H
#define WEFT_TESTS_RANDOM_PRELUDE_H

#include <stdlib.h>
#include <string.h>

/* The plain loops keep libgcc's complex arithmetic where it has the same bits as Weft's. */
#if defined PLAIN && !(defined __x86_64__ && (defined __clang__ || __GNUC__ >= 12))
#define WEFT_COMPLEX_
#endif
#include <weft/kernel.h>

#include "world.h"

#define PAIR(T, re, im) __builtin_complex((T)(re), (T)(im))
#define ITEMS -3, NX
#define GROUPS 0, 2

/* Whatever their number, the indices after the first have NY points in all. */
#define RUN2(kernel, first, ...) RUN(kernel, RANGE(2, first, 0, NY), (AT(0), AT(1)), __VA_ARGS__)
#define RUN4(kernel, first, ...) \
    RUN(kernel, RANGE(4, first, 0, 1, -2, NY - 2, 5, 6), (AT(0), AT(1), AT(2), AT(3)), __VA_ARGS__)
#define RUN5(kernel, first, ...)                               \
    RUN(kernel, RANGE(5, first, 1, 2, 3, 4, -4, NY - 4, 0, 1), \
        (AT(0), AT(1), AT(2), AT(3), AT(4)), __VA_ARGS__)
#define RUN6(kernel, first, ...)                                     \
    RUN(kernel, RANGE(6, first, 0, 1, -1, 0, 2, 3, 4, 5, 2, NY + 2), \
        (AT(0), AT(1), AT(2), AT(3), AT(4), AT(5)), __VA_ARGS__)
#define RANGE(dimensions, ...) weft_range##dimensions(__VA_ARGS__)

#ifdef PLAIN
#define KERNEL static
#define AT(d) index_of(box, item, d)
#define BARE(...) __VA_ARGS__
#define RUN(kernel, range, indices, ...)                  \
    do {                                                  \
        const weft_range box = range;                     \
        const int64_t row = box.hi[0] - box.lo[0];        \
        double growths[NY][ROW];                          \
        for (int64_t item = 0; item < NY * row; item++) { \
            *w->growth = 1;                               \
            kernel(BARE indices, NX, w->s, __VA_ARGS__);  \
            growths[item / row][item % row] = *w->growth; \
        }                                                 \
        multiply_in_order(growths, row, w->growth);       \
    } while (0)

#include "../harness/sum_oracles.h"

static inline void multiply_reals(void *into, const void *other)
{
    *(double *)into *= *(const double *)other;
}

/* The range is so small that each item has a lane to itself, and no piece spans rows. */
static inline void fetch_growth(const int64_t at[3], void *lane, const void *growths)
{
    *(double *)lane = ((const double *)growths)[at[1] * ROW + at[0]];
}

static inline void multiply_in_order(const void *growths, int64_t row, double *result)
{
    const double one = 1;
    const ordered_reduction r = {sizeof one, &one, multiply_reals, fetch_growth, growths, false};
    reduce_in_order(&r, (int64_t[]){row, NY, 1}, result);
}

static inline weft_index index_of(weft_range box, int64_t item, int dimension)
{
    for (int d = 0; d < dimension; d++) item /= box.hi[d] - box.lo[d];
    return box.lo[dimension] + item % (box.hi[dimension] - box.lo[dimension]);
}
#else
#define KERNEL WEFT_KERNEL
#define RUN(kernel, range, indices, ...) \
    WEFT_CHECK(kernel##_launch(queue, range, NX, w->s, __VA_ARGS__))
#endif

enum colour { RED, GREEN = 12 };

typedef union {
    float real;
    uint32_t bits;
} pun;

typedef struct {
    unsigned low : 3;
    int middle : 9;
    unsigned high : 13;
} packed_bits;

static const short primes[8] = {2, 3, 5, 7, 11, 13, -17, 19};
static const double weights[4] = {0.25, -1.5, 1e-310, 3};

/* A NaN's sign and payload are outside the promise, so none may show. */
static inline double number(double x)
{
    return x == x ? x : 0.75; // NOLINT(misc-redundant-expression)
}

static inline uint64_t bits_of(double x)
{
    uint64_t bits;
    x = number(x);
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

static inline double from_bits(uint64_t bits)
{
    const union {
        uint64_t bits;
        double real;
    } both = {bits};
    return number(both.real);
}

static inline int to_int(double x)
{
    if (!(fabs(x) < 2e9)) return -1;
    return (int)x;
}

static inline void scale(double *x, double by)
{
    if (by > 100) return;
    *x *= by;
}

static inline double total(const double *x, int count)
{
    double sum = 0;
    for (const double *end = x + count; x != end; x++) sum += *x;
    return sum;
}

static inline summary summarise(summary a, summary b)
{
    return (summary){a.total + b.total, weft_max(a.most, b.most), a.bits ^ b.bits};
}

WEFT_REDUCER(summary, summarise, {.most = INT16_MIN});

static inline cell blend(cell a, cell b, double weight)
{
    if (weight < 0) return b;
    a.x += weight * b.x;
    a.n ^= b.tag;
    return a;
}

#endif
