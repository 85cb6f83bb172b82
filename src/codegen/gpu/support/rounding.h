/* Turns cells into results, and clears them. An exact sum is rounded with integers alone, from
 * its lowest digit up, so it needs neither an array nor fp64. */

/* The leading digits of a number, and whether any below them is set. */
typedef struct {
    int64_t carry;
    uint64_t previous; /* the two digits below the next one */
    bool has_lower;
    int top;
    uint32_t leading;
    uint64_t following;
    bool is_inexact;
} weft_window;

WEFT_INLINE void weft_slide_window(weft_window *w, int position, int64_t cell)
{
    const int64_t sum = w->carry + cell;
    const uint32_t digit = (uint32_t)sum;
    w->carry = sum >> 32;
    if (digit) {
        w->top = position;
        w->leading = digit;
        w->following = w->previous;
        w->is_inexact = w->has_lower;
    }
    w->has_lower |= (uint32_t)w->previous != 0;
    w->previous = (uint64_t)digit << 32 | w->previous >> 32;
}

/* To nearest, ties to even. */
WEFT_INLINE uint64_t weft_round_window(int kind, const weft_window *w)
{
    if (!w->leading) return 0;
    const int zeros = weft_clz_u32(w->leading), precision = WEFT_FRACTION_BITS(kind) + 1;
    const int length = 32 * w->top + 32 - zeros - WEFT_FIRST_BIT(kind);
    const uint64_t high = (uint64_t)w->leading << (32 + zeros) | w->following >> (32 - zeros);
    if (length <= precision) return high >> (64 - length);
    const bool is_inexact = w->is_inexact || w->following << (32 + zeros) != 0;
    const uint64_t kept = high >> (64 - precision), dropped = high << precision | is_inexact;
    const bool rounds_up = dropped > 1UL << 63 || (dropped == 1UL << 63 && (kept & 1));
    const uint64_t bits = ((uint64_t)(length - precision) << (precision - 1)) + kept + rounds_up;
    return weft_min_u64(bits, WEFT_INFINITY(kind));
}

/* The digits outside [first, end) are zero. */
WEFT_INLINE uint64_t weft_round_digits(int kind, WEFT_GLOBAL const int64_t *cells, int first,
                                       int end)
{
    WEFT_GLOBAL const int64_t *counts = cells + WEFT_DIGITS(kind);
    const uint64_t sign = WEFT_SIGN(kind);
    if (counts[0] || (counts[1] && counts[2])) return sign - 1;
    if (counts[1] || counts[2]) return WEFT_INFINITY(kind) | (counts[2] ? sign : 0);
    int64_t carry = 0;
    _Pragma("unroll 4") for (int d = first; d < end; d++) carry = (carry + cells[d]) >> 32;
    weft_window magnitude = {0};
    /* The last digit may hold more than 32 bits. */
    WEFT_NO_UNROLL
    for (int d = first; d <= end; d++)
        weft_slide_window(&magnitude, d, d == end ? 0 : carry < 0 ? -cells[d] : cells[d]);
    return weft_round_window(kind, &magnitude) | (carry < 0 ? sign : 0);
}

/* Brings every digit but the last into [0, 2^32). */
WEFT_INLINE void weft_copy_digits(int kind, WEFT_GLOBAL const int64_t *cells,
                                  WEFT_GLOBAL int64_t *result)
{
    int64_t carry = 0;
    WEFT_NO_UNROLL
    for (int cell = 0; cell < WEFT_CELLS(kind); cell++) {
        const int64_t sum = carry + cells[cell];
        const bool carries = cell + 1 < WEFT_DIGITS(kind);
        result[cell] = carries ? sum & 0xffffffff : sum;
        carry = carries ? sum >> 32 : 0;
    }
}

WEFT_INLINE void weft_write_result(int kind, WEFT_GLOBAL void *result, uint64_t k, uint64_t bits)
{
    if (kind & WEFT_PAIRS && k % 2)
        bits ^= WEFT_FAMILY(kind) == WEFT_FLOATING ? WEFT_SIGN(kind) : WEFT_ONES(kind);
    switch (WEFT_BYTES(kind)) {
    case 1:
        ((WEFT_GLOBAL uint8_t *)result)[k] = kind & WEFT_TRUTH ? bits != 0 : (uint8_t)bits;
        break;
    case 2: ((WEFT_GLOBAL uint16_t *)result)[k] = (uint16_t)bits; break;
    case 4: ((WEFT_GLOBAL uint32_t *)result)[k] = (uint32_t)bits; break;
    default: ((WEFT_GLOBAL uint64_t *)result)[k] = bits;
    }
}

WEFT_INLINE void weft_finish_bin(int kind, weft_bins bins, uint64_t bin, WEFT_GLOBAL void *result)
{
    WEFT_GLOBAL uint32_t *narrow = (WEFT_GLOBAL uint32_t *)bins.global_cells + bin;
    WEFT_GLOBAL int64_t *wide = (WEFT_GLOBAL int64_t *)bins.global_cells + bin * WEFT_CELLS(kind);
    if (!WEFT_HAS_DIGITS(kind)) {
        const uint64_t cell = WEFT_CELL_IS_WIDE(kind) ? (uint64_t)*wide : *narrow;
        weft_write_result(kind, result, bin,
                          WEFT_OPERATOR(kind) == WEFT_SUM ? cell : weft_value_of_key(kind, cell));
    } else {
        weft_write_result(kind, result, bin, weft_round_digits(kind, wide, 0, WEFT_DIGITS(kind)));
    }
    if (!WEFT_CELL_IS_WIDE(kind))
        *narrow = 0;
    else
        for (int cell = 0; cell < WEFT_CELLS(kind); cell++) wide[cell] = 0;
}

WEFT_INLINE void weft_finish_bins(const weft_frame *frame, int kind, weft_bins bins,
                                  WEFT_GLOBAL void *result)
{
    WEFT_NO_UNROLL
    for (uint64_t bin = frame->finisher * frame->threads + weft_thread(); bin < bins.count;
         bin += frame->finishers * frame->threads)
        weft_finish_bin(kind, bins, bin, result);
}
