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

/* ---- Exact sums. Terms within a window of sizes are all multiples of one small power of two, so
 * a limited number of them add up without error. A float's bits then fit one double. A double's are
 * split between two: `high` starts so large that it takes only the upper ones. A vector with any
 * other term joins the sum's queue, and the window follows what it finds there. ---- */
#if WEFT_USES(begin_exact)

/* The room and the window's binades are all that fit: 10 + 20 + 24 bits in one double, and
 * 2 * 10 + 32 + 53 in two, less what signs save. */
enum { WEFT_FLOAT_BINADES = 20, WEFT_DOUBLE_BINADES = 32 };

typedef uint32_t weft_words __attribute__((vector_size(WEFT_VECTOR_BYTES)));

typedef struct {
    wf64 high, low;
    wu64 wide_key;         /* the bits of the least double in the window */
    weft_words narrow_key; /* adding it to twice the bits of the least float gives INT32_MIN */
    int32_t room;
} wexact;

WEFT_INLINE double weft_window_bias(const weft_abi_running_sum *sum, bool of_floats)
{
    return of_floats ? 0 : 3 * WEFT_ABI_SUM_ROOM * sum->limit;
}

/* Wide lanes can only test for 2^n binades, so there floats get 16. */
WEFT_INLINE wexact wbegin_exact(const weft_abi_running_sum *sum, bool of_floats)
{
    const uint64_t exponent = weft_bits_u64(sum->limit) >> 52;
    const uint32_t least_float = (uint32_t)exponent - 1023 + 127 - WEFT_FLOAT_BINADES;
    return (wexact){WEFT_AT(wf64, sum->lanes) + weft_window_bias(sum, of_floats),
                    WEFT_AT(wf64, sum->lanes + WEFT_ABI_SUM_LANES),
                    (wu64){0} + ((exponent - (WEFT_DOUBLE_BINADES >> of_floats)) << 52),
                    (weft_words){0} + (0x80000000 - (least_float << 24)), sum->room};
}

WEFT_INLINE void wend_exact(wexact held, weft_abi_running_sum *sum, bool of_floats)
{
    WEFT_AT(wf64, sum->lanes) = held.high - weft_window_bias(sum, of_floats);
    WEFT_AT(wf64, sum->lanes + WEFT_ABI_SUM_LANES) = held.low;
    sum->room = held.room;
}

/* The queue may be a small sample, so a window that roughly suits it stays. */
WEFT_OUT_OF_LINE void weft_renew_window(weft_abi_running_sum *sum, bool of_floats)
{
    weft_take_lanes(sum);
    const double top = weft_take_queue(sum), margin = of_floats ? 4 : 16;
    const double most = of_floats ? 0x1p100 : 0x1p900;
    const bool suits = top < sum->limit && top * margin * margin >= sum->limit;
    if (!suits && top > 1 / most && top < most) sum->limit = margin * top;
    if (sum->limit == 0) sum->limit = 1;
    sum->room = WEFT_ABI_SUM_ROOM;
}

WEFT_INLINE void wenqueue(weft_abi_running_sum *sum, wf64 terms)
{
    const int32_t queued = sum->queued;
    WEFT_AT(wf64, sum->queue + queued) = terms;
    sum->queued = queued + wlanes;
}

WEFT_INLINE void wrenew_if_due(wexact *held, weft_abi_running_sum *sum, bool of_floats)
{
    if (weft_usually(sum->queued < WEFT_ABI_SUM_QUEUE && held->room > 0)) return;
    wend_exact(*held, sum, of_floats);
    weft_renew_window(sum, of_floats);
    *held = wbegin_exact(sum, of_floats);
}

WEFT_INLINE bool wany_outside(const wexact *held, wf64 term, bool of_floats)
{
    const uint64_t beyond = (uint64_t)(2048 - (WEFT_DOUBLE_BINADES >> of_floats)) << 52;
    const wu64 excess = ((wu64)term - held->wide_key) & beyond;
    const wmask counts = wne_f64(term, (wf64){0});
#if WEFT_HAS_AVX2 && !WEFT_HAS_AVX512
    return !__builtin_ia32_ptestz256((weft_register)excess, (weft_register)counts);
#else
    return wany(counts & wne_f64((wf64)excess, (wf64){0}));
#endif
}

WEFT_INLINE void wadd_exactly(wexact *held, wf64 term, weft_abi_running_sum *sum, bool of_floats)
{
    if (weft_usually(!wany_outside(held, term, of_floats) && --held->room >= 0)) {
        const wf64 before = held->high;
        held->high += term;
        if (!of_floats) held->low += term - (held->high - before);
        return;
    }
    wenqueue(sum, term);
    wrenew_if_due(held, sum, of_floats);
}

WEFT_INLINE void wreduce_exact_f64(wexact *held, wf64 term, wmask mask, weft_abi_running_sum *sum)
{
    wadd_exactly(held, wselect_f64(mask, term, (wf64){0}), sum, false);
}

WEFT_INLINE void wreduce_exact_f32(wexact *held, wf32 term, wmask mask, weft_abi_running_sum *sum)
{
    wadd_exactly(held, wselect_f64(mask, wf64_of(term), (wf64){0}), sum, true);
}

#if WEFT_USES(nf32)
WEFT_INLINE void nreduce_exact_f32(wexact *held, nf32 term, nmask mask, weft_abi_running_sum *sum)
{
    term = nselect_f32(mask, term, (nf32){0});
    const union {
        nf32 whole;
        wf32 halves[2];
    } split = {term};
    const wf64 first = wf64_of(split.halves[0]), second = wf64_of(split.halves[1]);
    const ni32 place = (ni32)((weft_words)term + (weft_words)term + held->narrow_key);
    const nmask outside = nlt_i32(nsplat_i32(INT32_MIN + (WEFT_FLOAT_BINADES << 24) - 1), place);
    if (weft_usually(!nany(outside & nne_f32(term, (nf32){0})) && --held->room >= 0)) {
        held->high += first;
        held->low += second;
        return;
    }
    wenqueue(sum, first);
    wenqueue(sum, second);
    wrenew_if_due(held, sum, true);
}
#endif

#endif

#endif
