/* What the CPU entries that weftcc writes need, beyond <weft/detail/scalar.h>: their names, their
 * scratch and their reductions. */
#ifndef WEFT_DETAIL_ENTRY_H
#define WEFT_DETAIL_ENTRY_H

#include <weft/detail/running_sums.h>
#include <weft/detail/scalar.h>

#ifndef WEFT_VARIANT
#define WEFT_VARIANT baseline
#endif

#define WEFT_PASTE_NOW(a, b) a##b
#define WEFT_PASTE(a, b) WEFT_PASTE_NOW(a, b)
#define WEFT_FOR_VARIANT(prefix) WEFT_PASTE(prefix, WEFT_VARIANT)

/* Lanes that are switched off may overflow or shift too far, and nothing comes of it. */
#define WEFT_HELPER static inline __attribute__((unused, no_sanitize("undefined")))
#define WEFT_SELDOM static __attribute__((cold, noinline, no_sanitize("undefined")))
#define WEFT_ENTRY __attribute__((visibility("hidden"), no_sanitize("undefined")))

/* GCC 12's loop vectoriser fuses the products in (a * c - b * d, a * d + b * c) with their sums,
 * even under -ffp-contract=off. It leaves most loops alone at -O2, where Clang's does not. */
#if __GNUC__ >= 12 && !defined(__clang__)
#define weft_unfused __builtin_assoc_barrier
#define WEFT_BEGIN_PLAIN_LOOPS _Pragma("GCC push_options") _Pragma("GCC optimize(\"O3\")")
#define WEFT_END_PLAIN_LOOPS _Pragma("GCC pop_options")
#else
#define weft_unfused
#define WEFT_BEGIN_PLAIN_LOOPS
#define WEFT_END_PLAIN_LOOPS
#endif

/* Where the next variable goes after `count` elements at `used`, or -1 if that makes no sense. Each
 * takes an odd number of cache lines, so that tiles of one size do not share cache sets. */
WEFT_INLINE int64_t weft_scratch_after(int64_t used, int64_t count, int64_t element_bytes)
{
    const int64_t most = INT64_C(1) << 48, line = WEFT_ABI_SCRATCH_ALIGNMENT;
    if (used < 0 || used > most || count < 0 || (element_bytes && count > most / element_bytes))
        return -1;
    return used + ((count * element_bytes + line - 1) / line | 1) * line;
}

/* ---- Reducers of one term. One for a "number" ignores a NaN, and a "real" one keeps it. ---- */

#define WEFT_REDUCE(held, term, result)                                   \
    do {                                                                  \
        __typeof__(held) *const weft_place = &(held);                     \
        const __typeof__(held) weft_new = (term), weft_old = *weft_place; \
        *weft_place = (result);                                           \
    } while (0)

#define WEFT_REAL(name, a, b) _Generic(a, float: weft_##name##_f32, double: weft_##name##_f64)(a, b)

#define weft_reduce_sum(held, term) ((held) += (term))
#define weft_running_sum(sums, element) ((weft_abi_running_sum *)(sums) + (element))
#define weft_reduce_running(sums, element, term) weft_enqueue(weft_running_sum(sums, element), term)
#define weft_reduce_bin(bins, bin, term) weft_add_to_sum((weft_abi_sum *)(bins) + (bin), term)
#define weft_reduce_min_integer(held, term) \
    WEFT_REDUCE(held, term, weft_new < weft_old ? weft_new : weft_old)
#define weft_reduce_max_integer(held, term) \
    WEFT_REDUCE(held, term, weft_new > weft_old ? weft_new : weft_old)
#define weft_reduce_min_real(held, term) WEFT_REDUCE(held, term, WEFT_REAL(min, weft_old, weft_new))
#define weft_reduce_max_real(held, term) WEFT_REDUCE(held, term, WEFT_REAL(max, weft_old, weft_new))
#define weft_reduce_min_number(held, term) \
    WEFT_REDUCE(held, term, weft_new <= weft_old ? WEFT_REAL(min, weft_old, weft_new) : weft_old)
#define weft_reduce_max_number(held, term) \
    WEFT_REDUCE(held, term, weft_new >= weft_old ? WEFT_REAL(max, weft_old, weft_new) : weft_old)
#define weft_reduce_min_loc(held, term, index) weft_loc_pick_(&(held), term, index, WEFT_PICK_MIN_)
#define weft_reduce_max_loc(held, term, index) weft_loc_pick_(&(held), term, index, WEFT_PICK_MAX_)

#endif
