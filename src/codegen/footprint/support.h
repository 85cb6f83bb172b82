/* What reach functions are written in. weftcc copies this text in front of them.
 *
 * A domain is a set of points: items, with the iteration counts of the loops that they are in. It
 * is a box, less what some linear guards rule out. Offsets and subscripts are linear in a point, so
 * the box bounds them; and they are certain to take their values at any point that passes the
 * guards.
 *
 * Sums have 128 bits and cannot overflow. A product that is too large sets `lost`, and the launch
 * is then told nothing. WEFT_REACH_AXES says how many coordinates a point has. */
#include <stdbool.h>
#include <stdint.h>

#include <weft/abi.h>

#ifndef WEFT_REACH_AXES
#define WEFT_REACH_AXES 8
#endif

#define WEFT_REACH_INLINE static inline __attribute__((always_inline, unused))
#define WEFT_REACH_FUNCTION static __attribute__((unused))
#define WEFT_REACH_OUTLINE static __attribute__((noinline, unused))

__extension__ typedef __int128 weft_wide;

typedef struct {
    int64_t of[WEFT_REACH_AXES];
} weft_slopes;

typedef struct {
    int64_t lo[WEFT_REACH_AXES], hi[WEFT_REACH_AXES]; /* both inside */
} weft_box;

/* base + slopes . point is at least zero or, if not is_inequality, is not zero. */
typedef struct weft_guard {
    weft_wide base;
    weft_slopes slopes;
    bool is_inequality;
    const struct weft_guard *next;
} weft_guard;

typedef struct {
    weft_box box;
    const weft_guard *guards; /* those that the box does not say all about */
    unsigned guarded;         /* a bit for each axis that they mention */
    bool is_empty;
    bool *lost;
} weft_domain;

/* Both ends are inside. It is empty if low > high. */
typedef struct {
    weft_wide low, high;
} weft_span;

/* ---- Arithmetic ---- */

WEFT_REACH_INLINE weft_wide weft_reach_product(int64_t a, int64_t b, bool *lost)
{
    const weft_wide product = (weft_wide)a * b;
    if (__builtin_expect((uint64_t)(product >> 104) + 1 <= 1, 1)) return product;
    *lost = true;
    return 0;
}

WEFT_REACH_INLINE int64_t weft_reach_narrow(weft_wide x, bool *lost)
{
    if (__builtin_expect(x == (int64_t)x, 1)) return (int64_t)x;
    *lost = true;
    return 0;
}

WEFT_REACH_INLINE int64_t weft_reach_saturate(weft_wide x)
{
    return x == (int64_t)x ? (int64_t)x : x < 0 ? INT64_MIN : INT64_MAX;
}

/* The host also works out quotients that the kernel would have skipped, so none may trap. */
WEFT_REACH_INLINE int64_t weft_reach_divide_signed(int64_t a, int64_t b, bool wants_remainder)
{
    if (b == -1) return wants_remainder ? 0 : (int64_t)(0 - (uint64_t)a);
    return !b ? -1 : wants_remainder ? a % b : a / b;
}

WEFT_REACH_INLINE uint64_t weft_reach_divide_unsigned(uint64_t a, uint64_t b, bool wants_remainder)
{
    return !b ? UINT64_MAX : wants_remainder ? a % b : a / b;
}

/* Adds slope * [lo, hi]. */
WEFT_REACH_INLINE void weft_span_step(weft_span *span, int64_t slope, int64_t lo, int64_t hi,
                                      bool *lost)
{
    if (!slope) return;
    span->low += weft_reach_product(slope, slope < 0 ? hi : lo, lost);
    span->high += weft_reach_product(slope, slope < 0 ? lo : hi, lost);
}

/* ---- Domains ---- */

WEFT_REACH_INLINE weft_span weft_box_span(const weft_box *box, const weft_slopes *slopes,
                                          bool *lost)
{
    weft_span span = {0, 0};
    for (int k = 0; k < WEFT_REACH_AXES; k++)
        weft_span_step(&span, slopes->of[k], box->lo[k], box->hi[k], lost);
    return span;
}

/* Keeps the points of an axis that are within slack / |slope| of the end that the slope favours. */
WEFT_REACH_INLINE void weft_box_trim(weft_box *box, int k, int64_t slope, weft_wide slack)
{
    const uint64_t size = slope < 0 ? 0 - (uint64_t)slope : (uint64_t)slope;
    if (slack >= (weft_wide)size * ((uint64_t)box->hi[k] - (uint64_t)box->lo[k])) return;
    const weft_wide steps = size == 1 ? slack : slack >> 64 ? slack / size : (uint64_t)slack / size;
    if (slope > 0)
        box->lo[k] = (int64_t)(box->hi[k] - steps);
    else
        box->hi[k] = (int64_t)(box->lo[k] + steps);
}

enum { WEFT_GUARD_NEVER, WEFT_GUARD_SOMETIMES, WEFT_GUARD_ALWAYS };

/* Shrinks a box towards the points that pass a guard, and says how many of those left do. */
WEFT_REACH_OUTLINE int weft_box_obey(weft_box *box, const weft_guard *guard, bool *lost)
{
    const weft_span span = weft_box_span(box, &guard->slopes, lost);
    const weft_wide low = span.low + guard->base, high = span.high + guard->base;
    if (guard->is_inequality ? low >= 0 : low > 0 || high < 0) return WEFT_GUARD_ALWAYS;
    if (*lost || high < 0 || low == high) return WEFT_GUARD_NEVER;
    int moving = 0, last = 0;
    for (int k = 0; k < WEFT_REACH_AXES; k++) {
        if (!guard->slopes.of[k] || box->lo[k] == box->hi[k]) continue;
        if (guard->is_inequality) weft_box_trim(box, k, guard->slopes.of[k], high);
        moving++;
        last = k;
    }
    if (moving > 1 || (!guard->is_inequality && low && high)) return WEFT_GUARD_SOMETIMES;
    if (guard->is_inequality) return WEFT_GUARD_ALWAYS;
    if ((low == 0) == (guard->slopes.of[last] > 0))
        box->lo[last]++;
    else
        box->hi[last]--;
    return WEFT_GUARD_ALWAYS;
}

/* No loop is taken to run 2^56 times. */
WEFT_REACH_INLINE bool weft_domain_start(weft_domain *d, const weft_range *range, int dimensions,
                                         bool *lost)
{
    for (int k = 0; k < WEFT_REACH_AXES; k++) {
        if (k < dimensions && range->lo[k] >= range->hi[k]) return false;
        d->box.lo[k] = k < dimensions ? range->lo[k] : 0;
        d->box.hi[k] = k < dimensions ? range->hi[k] - 1 : k < 3 ? 0 : INT64_C(1) << 56;
    }
    d->guards = 0;
    d->guarded = 0;
    d->is_empty = false;
    d->lost = lost;
    return true;
}

/* The guard must last as long as the new domain does. */
WEFT_REACH_OUTLINE void weft_domain_within(weft_domain *d, const weft_domain *outer,
                                           weft_guard *guard)
{
    *d = *outer;
    if (d->is_empty) return;
    const int passes = weft_box_obey(&d->box, guard, d->lost);
    d->is_empty = passes == WEFT_GUARD_NEVER;
    if (passes != WEFT_GUARD_SOMETIMES) return;
    guard->next = d->guards;
    d->guards = guard;
    for (int k = 0; k < WEFT_REACH_AXES; k++)
        d->guarded |= (unsigned)(guard->slopes.of[k] != 0) << k;
}

/* Holds the values of slopes . point at all of a domain's points. */
WEFT_REACH_OUTLINE weft_span weft_domain_bounds(const weft_domain *d, const weft_slopes *slopes)
{
    return d->is_empty ? (weft_span){1, 0} : weft_box_span(&d->box, slopes, d->lost);
}

/* Returns the worst that any guard says of the box, after two rounds of shrinking it. */
WEFT_REACH_OUTLINE int weft_domain_obey(const weft_domain *d, weft_box *box)
{
    int worst = WEFT_GUARD_SOMETIMES;
    for (int round = 0; round < 2 && worst == WEFT_GUARD_SOMETIMES; round++) {
        worst = WEFT_GUARD_ALWAYS;
        for (const weft_guard *guard = d->guards; guard && worst; guard = guard->next) {
            const int passes = weft_box_obey(box, guard, d->lost);
            if (passes < worst) worst = passes;
        }
    }
    return worst;
}

/* Fixes an axis at one end, or near it if the guards forbid the end itself. */
WEFT_REACH_INLINE int weft_domain_fix(const weft_domain *d, weft_box *box, int k, bool at_top)
{
    for (int tries = 0; tries < 8; tries++) {
        weft_box fixed = *box;
        fixed.lo[k] = fixed.hi[k] = at_top ? box->hi[k] : box->lo[k];
        const int passes = weft_domain_obey(d, &fixed);
        if (passes || box->lo[k] == box->hi[k]) return *box = fixed, passes;
        at_top ? box->hi[k]-- : box->lo[k]++;
    }
    return WEFT_GUARD_NEVER;
}

/* Looks for a box of points that all pass the guards, and that holds a high or a low value of
 * slopes . point. It tries the corner, and then fixes the steepest axes first. That finds the
 * extreme for the usual guards. */
WEFT_REACH_OUTLINE weft_span weft_domain_search(const weft_domain *d, const weft_slopes *slopes,
                                                bool wants_high)
{
    weft_box box = d->box;
    for (int k = 0; k < WEFT_REACH_AXES; k++)
        box.lo[k] = box.hi[k] =
            slopes->of[k] && wants_high == (slopes->of[k] > 0) ? box.hi[k] : box.lo[k];
    int passes = weft_domain_obey(d, &box);
    if (!passes) {
        box = d->box;
        passes = weft_domain_obey(d, &box);
    }
    while (passes == WEFT_GUARD_SOMETIMES) {
        int best = -1;
        weft_wide steepest = -1;
        for (int k = 0; k < WEFT_REACH_AXES; k++) {
            const weft_wide size = slopes->of[k] < 0 ? -(weft_wide)slopes->of[k] : slopes->of[k];
            if (d->guarded >> k & 1 && box.lo[k] < box.hi[k] && size > steepest)
                best = k, steepest = size;
        }
        passes = best < 0 ? weft_domain_obey(d, &box)
                          : weft_domain_fix(d, &box, best,
                                            steepest && wants_high == (slopes->of[best] > 0));
    }
    return passes ? weft_box_span(&box, slopes, d->lost) : (weft_span){1, 0};
}

/* Its two ends are values of slopes . point at points of the domain. */
WEFT_REACH_OUTLINE weft_span weft_domain_witnesses(const weft_domain *d, const weft_slopes *slopes)
{
    if (d->is_empty) return (weft_span){1, 0};
    if (!d->guards) return weft_box_span(&d->box, slopes, d->lost);
    const weft_span a = weft_domain_search(d, slopes, false),
                    b = weft_domain_search(d, slopes, true);
    if (a.low > a.high || b.low > b.high) return a.low > a.high ? b : a;
    return (weft_span){a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high};
}

/* The same for the items alone, when only the indices have slopes. */
WEFT_REACH_FUNCTION weft_span weft_range_span(const weft_range *range, bool *lost, int64_t i,
                                              int64_t j, int64_t k)
{
    const int64_t slopes[] = {i, j, k};
    weft_span span = {0, 0};
#pragma GCC unroll 3
    for (int d = 0; d < 3; d++)
        weft_span_step(&span, slopes[d], range->lo[d], (int64_t)((uint64_t)range->hi[d] - 1), lost);
    return span;
}

/* scale * span + base + [least, greatest] */
WEFT_REACH_INLINE weft_span weft_span_map(weft_span span, int scale, weft_wide base, int64_t least,
                                          int64_t greatest)
{
    if (span.low > span.high) return span;
    return (weft_span){scale * span.low + base + least, scale * span.high + base + greatest};
}

/* ---- Results. Spans of bytes hold the first and the last. ---- */

WEFT_REACH_INLINE void weft_reach_clear(weft_abi_footprint *reach)
{
    reach->certain_low = reach->certain_high = reach->low = reach->high = 0;
    reach->stride[0] = reach->stride[1] = reach->stride[2] = 0;
    reach->bad_subscript = reach->bad_dimension = 0;
    reach->flags = 0;
}

WEFT_REACH_INLINE void weft_reach_widen(int64_t *low, int64_t *high, weft_span bytes)
{
    if (bytes.low > bytes.high) return;
    int64_t first = weft_reach_saturate(bytes.low), end = weft_reach_saturate(bytes.high + 1);
    if (first == end) first > 0 ? first-- : end++;
    const bool is_first = *low == *high;
    if (is_first || first < *low) *low = first;
    if (is_first || end > *high) *high = end;
}

/* Whether the pointer at an offset in the argument block is null. Then any byte of it will do to
 * say that it is accessed. */
WEFT_REACH_INLINE bool weft_reach_is_null(const void *arguments, int offset)
{
    const void *pointer;
    __builtin_memcpy(&pointer, (const char *)arguments + offset, sizeof pointer);
    return !pointer;
}

WEFT_REACH_FUNCTION void weft_reach_certain(weft_abi_footprint *reach, weft_span bytes)
{
    weft_reach_widen(&reach->certain_low, &reach->certain_high, bytes);
}

WEFT_REACH_FUNCTION void weft_reach_subscript(weft_abi_footprint *reach, int dimension,
                                              weft_span values)
{
    if (values.low > values.high || (values.low >= 0 && values.high < reach->extents[dimension]))
        return;
    reach->bad_subscript = weft_reach_saturate(values.low < 0 ? values.low : values.high);
    reach->bad_dimension = dimension;
    reach->flags |= WEFT_ABI_BAD_SUBSCRIPT;
}

WEFT_REACH_INLINE void weft_reach_assume(weft_abi_footprint *reach, weft_span values, int64_t least,
                                         int64_t greatest)
{
    if (values.low <= values.high && (values.low < least || values.high > greatest))
        reach->flags &= ~(uint32_t)WEFT_ABI_AFFINE;
}

/* A span so wide comes from a loop with no known end, and says nothing. */
WEFT_REACH_FUNCTION void weft_reach_possible(weft_abi_footprint *reach, weft_span bytes)
{
    weft_reach_assume(reach, bytes, -(INT64_C(1) << 55), INT64_C(1) << 55);
    weft_reach_widen(&reach->low, &reach->high, bytes);
}
