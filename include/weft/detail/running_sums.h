/* The queue of a weft_abi_running_sum. It takes all the terms of scalar code, and those that vector
 * code cannot add at once. A whole queue is then summed in vectors, at any spread of sizes. */
#ifndef WEFT_DETAIL_RUNNING_SUMS_H
#define WEFT_DETAIL_RUNNING_SUMS_H

#include <stdbool.h>

#include <weft/detail/sums.h>

#if defined(__AVX512VL__) && defined(__AVX512DQ__)
enum { WEFT_SLICE_LANES = 8 };
#elif defined(__AVX2__)
enum { WEFT_SLICE_LANES = 4 };
#else
enum { WEFT_SLICE_LANES = 2 };
#endif

typedef double weft_slice __attribute__((vector_size(8 * WEFT_SLICE_LANES), aligned(8), may_alias));
typedef int64_t weft_slice_bits __attribute__((vector_size(8 * WEFT_SLICE_LANES)));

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

/* Moves terms to the sum and leaves zeros, in whole vectors. Returns the greatest's leading bit. */
static __attribute__((noinline, unused)) double weft_take_terms(weft_abi_sum *sum, double *terms,
                                                                int count)
{
    enum { MOST_SLICES = 6 };
    weft_slice *const all = (weft_slice *)terms;
    for (; count % WEFT_SLICE_LANES; count++) terms[count] = 0;
    const int vectors = count / WEFT_SLICE_LANES;
    weft_slice greatest = {0};
    for (int k = 0; k < vectors; k++)
        greatest = weft_greater_slice(greatest, weft_leading_bits(all[k]));
    double first = 0;
    for (int lane = 0; lane < WEFT_SLICE_LANES; lane++)
        first = greatest[lane] > first ? greatest[lane] : first;

    double top = first > 0x1p-1022 ? first : 0x1p-1022;
    for (int slice = 0; slice < MOST_SLICES && top < WEFT_LARGE_TERM; slice++) {
        if (!weft_take_slice(sum, all, vectors, top)) return first;
        if (top < 0x1p-960) break;
        top *= 0x1p-43;
    }
    for (int k = 0; k < count; k++) {
        if (terms[k] != 0) weft_abi_sum_spill(sum, terms[k]);
        terms[k] = 0;
    }
    return first;
}

WEFT_SUM_STEP double weft_take_queue(weft_abi_running_sum *sum)
{
    const int count = sum->queued;
    sum->queued = 0;
    return weft_take_terms(&sum->total, sum->queue, count);
}

/* While they have had few terms, all the lanes together have no more than one has room for. */
static inline void weft_take_lanes(weft_abi_running_sum *sum)
{
    if (sum->limit == 0 || sum->room == WEFT_ABI_SUM_ROOM) return;
    if (WEFT_ABI_SUM_ROOM - sum->room > WEFT_ABI_SUM_ROOM / WEFT_ABI_SUM_LANES) {
        weft_take_terms(&sum->total, sum->lanes, 2 * WEFT_ABI_SUM_LANES);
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
