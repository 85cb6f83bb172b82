/* Locations and exact sums, held in wide vectors while a loop runs. */
#ifndef WEFT_DETAIL_VECTOR_REDUCE_H
#define WEFT_DETAIL_VECTOR_REDUCE_H

/* ---- Locations. A greatest value is held negated. ---- */
#if WEFT_USES(begin_loc)

typedef struct {
    wf64 value;
    wi64 index;
} wloc;

WEFT_INLINE wloc wbegin_loc(void)
{
    return (wloc){wsplat_f64(INFINITY), wsplat_i64(INT64_MAX)};
}

WEFT_INLINE void wreduce_loc(wloc *held, wf64 value, wi64 index, wmask mask, int pick)
{
    if (pick == WEFT_PICK_MAX_) value = -value;
    mask &= ~wlt_f64(held->value, value);
    if (!wany(mask)) return;
    const wmask is_nan = wne_f64(value, value), holds_nan = wne_f64(held->value, held->value);
    const wmask better = wlt_f64(value, held->value) | (is_nan & ~holds_nan);
    const wmask tie = weq_f64(value, held->value) | (is_nan & holds_nan);
    mask &= better | (tie & wlt_i64(index, held->index));
    held->value = wselect_f64(mask, value, held->value);
    held->index = wselect_i64(mask, index, held->index);
}

WEFT_OUT_OF_LINE void wend_loc(wloc held, weft_loc *total, int pick)
{
    for (int lane = 0; lane < wlanes; lane++) {
        const double value = held.value[lane];
        if (value == INFINITY && held.index[lane] == INT64_MAX) continue;
        weft_loc_pick_(total, pick == WEFT_PICK_MAX_ ? -value : value, held.index[lane], pick);
    }
}

#endif

/* ---- Exact sums. Each lane's sum is three doubles that add up to it without error. A term that
 * they cannot take in full, or that is not finite, goes to the weft_exact instead. ---- */
#if WEFT_USES(begin_exact)

typedef struct {
    wf64 high, middle, low;
} wexact;

WEFT_INLINE wexact wbegin_exact(void)
{
    return (wexact){{0}, {0}, {0}};
}

/* Knuth's two-sum: returns what rounding lost. */
WEFT_INLINE wf64 wadd_exactly(wf64 *sum, wf64 term)
{
    const wf64 before = *sum;
    *sum += term;
    const wf64 taken = *sum - before;
    return (before - (*sum - taken)) + (term - taken);
}

WEFT_OUT_OF_LINE void wspill_exact(wf64 terms, wmask mask, weft_exact *total)
{
    for (unsigned lane = 0, on = wbits(mask); lane < wlanes; lane++)
        if (on >> lane & 1) weft_exact_add_(total, terms[lane]);
}

WEFT_INLINE void wreduce_exact(wexact *held, wf64 term, wmask mask, weft_exact *total)
{
    const wf64 zero = {0};
    wexact sum = *held;
    const wf64 rest =
        wadd_exactly(&sum.middle, wadd_exactly(&sum.high, wselect_f64(mask, term, zero)));
    if (wany(wne_f64(rest, zero))) {
        const wmask spills = wne_f64(wadd_exactly(&sum.low, rest), zero);
        if (__builtin_expect(wany(spills), 0)) {
            wspill_exact(term, spills & mask, total);
            sum = (wexact){wselect_f64(spills, held->high, sum.high),
                           wselect_f64(spills, held->middle, sum.middle),
                           wselect_f64(spills, held->low, sum.low)};
        }
    }
    *held = sum;
}

WEFT_INLINE void wend_exact(wexact held, weft_exact *total)
{
    const wf64 zero = {0};
    wspill_exact(held.high, wne_f64(held.high, zero), total);
    wspill_exact(held.middle, wne_f64(held.middle, zero), total);
    wspill_exact(held.low, wne_f64(held.low, zero), total);
}

#endif

#endif
