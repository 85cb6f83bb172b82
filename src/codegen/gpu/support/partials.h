/* Reductions that threads keep in registers. A block combines its threads' values and stores the
 * result, and one block then combines those. */
typedef struct {
    uint64_t a, b; /* a number, or a location's value and index */
} weft_partial;

#define WEFT_WORDS(kind) (WEFT_FAMILY(kind) == WEFT_LOC ? 2 : 1)

WEFT_INLINE weft_partial weft_partial_of(uint64_t a, uint64_t b)
{
    const weft_partial partial = {a, b};
    return partial;
}

WEFT_INLINE weft_partial weft_identity(int kind)
{
    const int op = WEFT_OPERATOR(kind);
    if (op == WEFT_SUM) return weft_partial_of(0, 0);
    if (op == WEFT_PRODUCT && WEFT_FAMILY(kind) == WEFT_FLOATING)
        return weft_partial_of(WEFT_IS_WIDE(kind) ? 0x3ff0000000000000UL : 0x3f800000UL, 0);
    if (WEFT_IS_GENERAL(kind)) return weft_partial_of(WEFT_UNIT(kind), 0);
    if (WEFT_FAMILY(kind) == WEFT_SIGNED)
        return weft_partial_of(op == WEFT_MIN ? WEFT_SIGN(kind) - 1 : -WEFT_SIGN(kind), 0);
    if (WEFT_FAMILY(kind) == WEFT_UNSIGNED)
        return weft_partial_of(op == WEFT_MIN ? WEFT_ONES(kind) : 0, 0);
    return weft_partial_of(WEFT_INFINITY(kind) | (op == WEFT_MAX ? WEFT_SIGN(kind) : 0), -1UL);
}

#if WEFT_FP64
WEFT_INLINE weft_loc weft_loc_of(weft_partial partial)
{
    const weft_loc location = {weft_bits_f64(partial.a), (int64_t)partial.b};
    return location;
}

WEFT_INLINE weft_partial weft_partial_of_loc(weft_loc location)
{
    return weft_partial_of(weft_bits_u64(location.value), (uint64_t)location.index);
}
#endif

#define WEFT_APPLY(op, t, x, y)                  \
    ((op) == WEFT_SUM       ? (x) + (y)          \
     : (op) == WEFT_PRODUCT ? (x) * (y)          \
     : (op) == WEFT_MIN     ? weft_min_##t(x, y) \
                            : weft_max_##t(x, y))

WEFT_INLINE weft_partial weft_combine(int kind, weft_partial x, weft_partial y)
{
    const int op = WEFT_OPERATOR(kind), family = WEFT_FAMILY(kind);
    if (WEFT_IS_GENERAL(kind) && family != WEFT_FLOATING)
        x.a = weft_operate(kind, x.a, y.a);
    else if (family == WEFT_UNSIGNED || (family == WEFT_SIGNED && op == WEFT_SUM))
        x.a = WEFT_APPLY(op, u64, x.a, y.a);
    else if (family == WEFT_SIGNED)
        x.a = (uint64_t)WEFT_APPLY(op, i64, (int64_t)x.a, (int64_t)y.a);
    else if (!WEFT_IS_WIDE(kind))
        x.a = weft_bits_u32(
            WEFT_APPLY(op, f32, weft_bits_f32((uint32_t)x.a), weft_bits_f32((uint32_t)y.a)));
#if WEFT_FP64
    else if (family == WEFT_LOC)
        x = weft_partial_of_loc(
            weft_loc_combine(weft_loc_of(x), weft_bits_f64(y.a), (int64_t)y.b, op == WEFT_MAX));
    else
        x.a = weft_bits_u64(WEFT_APPLY(op, f64, weft_bits_f64(x.a), weft_bits_f64(y.a)));
#endif
    return x;
}

WEFT_INLINE void weft_put(const weft_frame *frame, int kind, uint32_t slot, weft_partial x)
{
    WEFT_LOCAL uint64_t *words = frame->gather + slot * WEFT_WORDS(kind);
    words[0] = x.a;
    if (WEFT_WORDS(kind) > 1) words[1] = x.b;
}

WEFT_INLINE weft_partial weft_get(const weft_frame *frame, int kind, uint32_t slot)
{
    WEFT_LOCAL const uint64_t *words = frame->gather + slot * WEFT_WORDS(kind);
    return weft_partial_of(words[0], WEFT_WORDS(kind) > 1 ? words[1] : 0);
}

#if WEFT_WAVE > 1
WEFT_INLINE uint64_t weft_shuffle_word(uint64_t word, uint32_t lanes)
{
    return (uint64_t)weft_shuffle_down((uint32_t)(word >> 32), lanes) << 32 |
           weft_shuffle_down((uint32_t)word, lanes);
}
#endif

/* Combines the values of all the block's threads, for the first thread or for all. */
WEFT_INLINE weft_partial weft_gather(const weft_frame *frame, int kind, weft_partial x,
                                     bool for_all)
{
    const uint32_t thread = weft_thread();
#if WEFT_WAVE > 1
    for (uint32_t lanes = WEFT_WAVE / 2; lanes > 0; lanes /= 2) {
        weft_partial y = weft_partial_of(WEFT_IS_WIDE(kind) || WEFT_OPERATOR(kind) != WEFT_SUM
                                             ? weft_shuffle_word(x.a, lanes)
                                             : weft_shuffle_down((uint32_t)x.a, lanes),
                                         WEFT_WORDS(kind) > 1 ? weft_shuffle_word(x.b, lanes) : 0);
        x = weft_combine(kind, x, y);
    }
    weft_barrier();
    if (thread % WEFT_WAVE == 0) weft_put(frame, kind, thread / WEFT_WAVE, x);
    weft_barrier();
    if (!for_all && thread != 0) return x;
    x = weft_get(frame, kind, 0);
    for (uint32_t wave = 1; wave < frame->threads / WEFT_WAVE; wave++)
        x = weft_combine(kind, x, weft_get(frame, kind, wave));
    return x;
#else
    if (frame->threads == 1) return x;
    /* Two levels, each in a plain loop: compilers for CPUs are slow on barriers in loops. */
    const uint32_t columns = frame->threads < 16 ? frame->threads : 16;
    weft_barrier();
    weft_put(frame, kind, thread, x);
    weft_barrier();
    if (thread < columns) {
        for (uint32_t slot = thread + columns; slot < frame->threads; slot += columns)
            x = weft_combine(kind, x, weft_get(frame, kind, slot));
        weft_put(frame, kind, thread, x);
    }
    weft_barrier();
    if (for_all || thread == 0) {
        x = weft_get(frame, kind, 0);
        for (uint32_t slot = 1; slot < columns; slot++)
            x = weft_combine(kind, x, weft_get(frame, kind, slot));
    }
    return x;
#endif
}

/* A reduction's words start at `word`, and each has a column of the blocks' values. */
WEFT_INLINE void weft_store_partial(const weft_frame *frame, int kind, uint32_t word,
                                    weft_partial x)
{
    x = weft_gather(frame, kind, x, false);
    WEFT_GLOBAL uint64_t *column = frame->partials + word * frame->blocks;
    if (weft_thread() == 0) {
        column[weft_block(0)] = x.a;
        if (WEFT_WORDS(kind) > 1) column[frame->blocks + weft_block(0)] = x.b;
    }
}

/* A thread's share of the blocks' numbers. The whole GPU waits for it, so it has several loads in
 * flight at once. */
WEFT_INLINE weft_partial weft_combine_column(const weft_frame *frame, int kind,
                                             WEFT_GLOBAL const uint64_t *column, uint32_t blocks)
{
    enum { BATCH = 4 };
    const weft_partial identity = weft_identity(kind);
    weft_partial x = identity;
    WEFT_NO_UNROLL
    for (uint32_t block = weft_thread(); block < blocks; block += BATCH * frame->threads) {
        uint64_t loaded[BATCH];
        WEFT_UNROLL
        for (uint32_t k = 0; k < BATCH; k++)
            loaded[k] = column[weft_min_u32(block + k * frame->threads, blocks - 1)];
        WEFT_UNROLL
        for (uint32_t k = 0; k < BATCH; k++) {
            const bool exists = block + k * frame->threads < blocks;
            x = weft_combine(kind, x, weft_partial_of(exists ? loaded[k] : identity.a, 0));
        }
    }
    return x;
}

WEFT_INLINE void weft_finish_partial(const weft_frame *frame, int kind, uint32_t word,
                                     WEFT_GLOBAL void *result, uint32_t element)
{
    WEFT_GLOBAL const uint64_t *column = frame->partials + word * frame->blocks;
    const uint32_t blocks = frame->finisher == 0 ? frame->blocks : 0;
    const bool is_location = WEFT_FAMILY(kind) == WEFT_LOC;
    weft_partial x = weft_identity(kind);
    if (is_location) { /* a batch of these would cost the whole kernel registers */
        _Pragma("unroll 4") for (uint32_t at = weft_thread(); at < blocks; at += frame->threads) x =
            weft_combine(kind, x, weft_partial_of(column[at], column[blocks + at]));
    } else {
        x = weft_combine_column(frame, kind, column, blocks);
    }
    x = weft_gather(frame, kind, x, false);
    if (weft_thread() == 0 && frame->finisher == 0) {
        weft_write_result(kind, result, element, x.a);
        if (is_location) weft_write_result(kind, result, 1, x.b);
    }
}

/* ---- The last block ---- */

#ifndef WEFT_HAS_TICKETS
/* Counts a block in, after all that it has written. */
WEFT_INLINE uint32_t weft_take_ticket(WEFT_GLOBAL uint32_t *ticket)
{
    weft_fence();
    return weft_cell_add_32(ticket, 1U);
}
#endif

/* Whether every other block has stored its results, which this one can then read. */
WEFT_INLINE bool weft_is_last(const weft_frame *frame, WEFT_GLOBAL uint8_t *zeroed)
{
    WEFT_GLOBAL uint32_t *ticket = (WEFT_GLOBAL uint32_t *)zeroed;
    bool is_last = false;
    weft_barrier();
    if (weft_thread() == 0) {
        is_last = weft_take_ticket(ticket) == frame->blocks - 1;
        if (is_last) {
            *ticket = 0;
            weft_fence();
        }
    }
    return weft_any(frame, is_last);
}
