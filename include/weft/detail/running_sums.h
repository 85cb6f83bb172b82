/* The queue of a weft_abi_running_sum. It takes all the terms of scalar code, and those that vector
 * code cannot add at once. A whole queue is then summed in vectors, at any spread of sizes. */
#ifndef WEFT_DETAIL_RUNNING_SUMS_H
#define WEFT_DETAIL_RUNNING_SUMS_H

#include <stdbool.h>

#include <weft/detail/sums.h>

#if defined(__AVX512VL__) && defined(__AVX512DQ__)
enum { WEFT_SLICE_LANES = 8 };
#define WEFT_PAIRS(k) (k), (k) + 8, (k) + 2, (k) + 10, (k) + 4, (k) + 12, (k) + 6, (k) + 14
#elif defined(__AVX2__)
enum { WEFT_SLICE_LANES = 4 };
#define WEFT_PAIRS(k) (k), (k) + 4, (k) + 2, (k) + 6
#else
enum { WEFT_SLICE_LANES = 2 };
#define WEFT_PAIRS(k) (k), (k) + 2
#endif

/* The even or odd lanes of two vectors, in turn. */
#ifdef __clang__
#define WEFT_INTERLEAVE(a, b, odd) __builtin_shufflevector(a, b, WEFT_PAIRS(odd))
#else
#define WEFT_INTERLEAVE(a, b, odd) __builtin_shuffle(a, b, (weft_slice_bits){WEFT_PAIRS(odd)})
#endif

typedef double weft_slice __attribute__((vector_size(8 * WEFT_SLICE_LANES), aligned(8), may_alias));
typedef int64_t weft_slice_bits __attribute__((vector_size(8 * WEFT_SLICE_LANES)));
typedef uint64_t weft_slice_words __attribute__((vector_size(8 * WEFT_SLICE_LANES)));

/* The greatest power of two that is no more than |x|; 0 for a denormal, and infinite for a NaN. */
WEFT_SUM_STEP weft_slice weft_leading_bits(weft_slice x)
{
    return (weft_slice)((weft_slice_bits)x & 0x7ff0000000000000);
}

WEFT_SUM_STEP weft_slice weft_greater_slice(weft_slice a, weft_slice b)
{
#ifdef __SSE2__
#ifdef __AVX__
    __asm__("vmaxpd %2, %1, %0" : "=v"(a) : "v"(a), "v"(b));
#else
    a = __builtin_ia32_maxpd(a, b);
#endif
    return a;
#else
    const weft_slice_bits wins = a > b;
    return (weft_slice)((wins & (weft_slice_bits)a) | (~wins & (weft_slice_bits)b));
#endif
}

/* Takes from each term its bits down to 2^-42 of `top`, the leading bit of the greatest. Up to 1024
 * of those add up without error. Returns whether anything is left. */
WEFT_SUM_STEP bool weft_take_slice(weft_abi_sum *sum, weft_slice *terms, int vectors, double top)
{
    const double shifter = 0x1.8p10 * top;
    weft_slice taken = {0};
    weft_slice_bits left = {0};
    for (int k = 0; k < vectors; k++) {
        const weft_slice part = (terms[k] + shifter) - shifter;
        taken += part;
        left |= (weft_slice_bits)(terms[k] -= part);
    }
    double all = 0;
    uint64_t any = 0;
    for (int lane = 0; lane < WEFT_SLICE_LANES; lane++) {
        all += taken[lane];
        any |= (uint64_t)left[lane];
    }
    weft_add_to_sum(sum, all);
    return any << 1 != 0;
}

/* ---- Shelves. The top six bits of a term's exponent pick one. In its units the term is a whole
 * number of at most 84 bits, so a million of each half of that fit in a word. ---- */

enum { WEFT_HALF_BITS = 42, WEFT_MOST_SHELVED = 1 << 20 };

/* The bits of a number whose last place is the unit of a half, and that has room for either sign.
 */
#define WEFT_SHIFTER_BITS(term_bits, half) \
    (((term_bits) & 0x7e00000000000000) + ((int64_t)(2 * WEFT_HALF_BITS * (half) + 1) << 51))

static __attribute__((noinline, unused, cold)) void weft_clear_shelves(weft_abi_running_sum *sum)
{
    for (int64_t shelf = 0; shelf < WEFT_ABI_SUM_SHELVES; shelf++)
        for (int half = 0; half < 2; half++) {
            int64_t all = 0;
            for (int rack = 0; rack < WEFT_ABI_SUM_RACKS; rack++)
                all += sum->shelves[rack][shelf][half];
            if (!all) continue;
            const weft_slice_bits shifter = {WEFT_SHIFTER_BITS(shelf << 57, half)};
            const double unit = ((weft_slice)(shifter + 1) - (weft_slice)shifter)[0];
            weft_abi_sum_spill(&sum->total, (double)(uint32_t)all * unit);
            weft_abi_sum_spill(&sum->total, (double)(all - (uint32_t)all) * unit);
        }
    sum->shelved = 0;
}

/* The terms are less than WEFT_LARGE_TERM, and fill every rack equally. */
WEFT_SUM_STEP void weft_shelve(weft_abi_running_sum *sum, const double *terms, int count)
{
    typedef int64_t halves __attribute__((vector_size(16), aligned(8), may_alias));
    typedef uint64_t word __attribute__((may_alias));
    if (!sum->shelved) __builtin_memset(sum->shelves, 0, sizeof sum->shelves);
    for (const double *next = terms; next < terms + count; next += WEFT_ABI_SUM_RACKS) {
#pragma GCC unroll 4
        for (int rack = 0; rack < WEFT_ABI_SUM_RACKS; rack += WEFT_SLICE_LANES) {
            const weft_slice x = *(const weft_slice *)(next + rack);
            const weft_slice_bits upper = WEFT_SHIFTER_BITS((weft_slice_bits)x, 1);
            const weft_slice_bits lower = WEFT_SHIFTER_BITS((weft_slice_bits)x, 0);
            const weft_slice shifted = x + (weft_slice)upper;
            const weft_slice rest = x - (shifted - (weft_slice)upper);
            const weft_slice_bits high = (weft_slice_bits)shifted - upper;
            const weft_slice_bits low = (weft_slice_bits)(rest + (weft_slice)lower) - lower;
            const union {
                weft_slice_bits whole;
                halves of[WEFT_SLICE_LANES / 2];
            } pairs[2] = {{WEFT_INTERLEAVE(low, high, 0)}, {WEFT_INTERLEAVE(low, high, 1)}};
#pragma GCC unroll 8
            for (int lane = 0; lane < WEFT_SLICE_LANES; lane++) {
                const uint64_t top = ((const volatile word *)next)[rack + lane] >> 56;
                *(halves *)((int64_t *)sum->shelves[rack + lane] + (top & 0x7e)) +=
                    pairs[lane % 2].of[lane / 2];
            }
        }
    }
    sum->shelved += count;
    if (sum->shelved >= WEFT_MOST_SHELVED) weft_clear_shelves(sum);
}

/* Moves terms to the sum, and spoils them. Returns the greatest's leading bit. */
static __attribute__((noinline, unused)) double weft_take_terms(weft_abi_running_sum *sum,
                                                                double *terms, int count)
{
    enum { FEW_TERMS = 64, MOST_SLICES = 6 };
    weft_slice *const all = (weft_slice *)terms;
    for (; count % WEFT_ABI_SUM_RACKS; count++) terms[count] = 0;
    const int vectors = count / WEFT_SLICE_LANES;
    /* Negating the bits turns the exponents' order round, but leaves zeros last. */
    weft_slice greatest = {0}, inverse_least = {0};
    for (int k = 0; k < vectors; k++) {
        greatest = weft_greater_slice(greatest, weft_leading_bits(all[k]));
        inverse_least = weft_greater_slice(
            inverse_least, weft_leading_bits((weft_slice) - (weft_slice_words)all[k]));
    }
    double first = 0, inverse = 0;
    for (int lane = 0; lane < WEFT_SLICE_LANES; lane++) {
        first = greatest[lane] > first ? greatest[lane] : first;
        inverse = inverse_least[lane] > inverse ? inverse_least[lane] : inverse;
    }
    const bool takes_many_slices = (first + 0x1p-1022) * inverse > 0x1p34;
    if (count > FEW_TERMS && first < WEFT_LARGE_TERM && takes_many_slices) {
        weft_shelve(sum, terms, count);
        return first;
    }

    double top = first > 0x1p-1022 ? first : 0x1p-1022;
    for (int slice = 0; slice < MOST_SLICES && top < WEFT_LARGE_TERM; slice++) {
        if (!weft_take_slice(&sum->total, all, vectors, top)) return first;
        if (top < 0x1p-960) break;
        top *= 0x1p-43;
    }
    for (int k = 0; k < count; k++)
        if (terms[k] != 0) weft_abi_sum_spill(&sum->total, terms[k]);
    return first;
}

WEFT_SUM_STEP double weft_take_queue(weft_abi_running_sum *sum)
{
    const int count = sum->queued;
    sum->queued = 0;
    return weft_take_terms(sum, sum->queue, count);
}

/* While they have had few terms, all the lanes together have no more than one has room for. */
static inline void weft_take_lanes(weft_abi_running_sum *sum)
{
    if (sum->limit == 0 || sum->room == WEFT_ABI_SUM_ROOM) return;
    if (WEFT_ABI_SUM_ROOM - sum->room > WEFT_ABI_SUM_ROOM / WEFT_ABI_SUM_LANES) {
        weft_take_terms(sum, sum->lanes, 2 * WEFT_ABI_SUM_LANES);
        __builtin_memset(sum->lanes, 0, sizeof sum->lanes);
        return;
    }
    double high = 0, low = 0;
    for (int lane = 0; lane < WEFT_ABI_SUM_LANES; lane++) {
        high += sum->lanes[lane];
        low += sum->lanes[WEFT_ABI_SUM_LANES + lane];
        sum->lanes[lane] = sum->lanes[WEFT_ABI_SUM_LANES + lane] = 0;
    }
    weft_add_to_sum(&sum->total, high);
    weft_add_to_sum(&sum->total, low);
}

WEFT_SUM_STEP void weft_enqueue(weft_abi_running_sum *sum, double term)
{
    const int32_t queued = sum->queued;
    sum->queue[queued] = term;
    sum->queued = queued + 1;
    if (__builtin_expect(queued + 1 >= WEFT_ABI_SUM_QUEUE, 0)) weft_take_queue(sum);
}

#endif
