/* Reductions whose order cannot matter: arrays, and exact sums. They accumulate in cells with
 * integer atomics. A cell of zeros is the identity, and finishing leaves it so for the next launch.
 *
 * A sum of integers is its own cell. A minimum or maximum is a key that grows as the value gets
 * better. A floating-point sum is exact, in digits laid out as weft_exact's are; a histogram of
 * floats, whose operator is WEFT_SUM, has only those that a float can reach. The other operators'
 * cells hold the bits in which a value differs from the identity.
 *
 * Values travel as their bits, and a reduction's constant `kind` says what they are. */
enum { WEFT_SUM, WEFT_MIN, WEFT_MAX, WEFT_EXACT_SUM, WEFT_PRODUCT, WEFT_AND, WEFT_OR, WEFT_XOR };
enum { WEFT_SIGNED, WEFT_UNSIGNED, WEFT_FLOATING, WEFT_LOC };
#define WEFT_KIND(op, family, bytes) ((op) | (family) << 3 | (bytes) << 5)
#define WEFT_TRUTH 1024 /* added to the kind of a bool, which is reduced as a byte */
#define WEFT_PAIRS 2048 /* added to that of minima whose odd elements are maxima, reversed */
#define WEFT_BYTES(kind) ((kind) >> 5 & 31)
#define WEFT_OPERATOR(kind) ((kind) & 7)
#define WEFT_FAMILY(kind) ((kind) >> 3 & 3)
#define WEFT_IS_WIDE(kind) (WEFT_BYTES(kind) >= 8)
#define WEFT_SIGN(kind) (1UL << (WEFT_IS_WIDE(kind) ? 63 : 8 * (WEFT_BYTES(kind)) - 1))
#define WEFT_ONES(kind) (WEFT_SIGN(kind) - 1 + WEFT_SIGN(kind))
#define WEFT_FRACTION_BITS(kind) (WEFT_IS_WIDE(kind) ? 52 : 23)
#define WEFT_INFINITY(kind) (WEFT_SIGN(kind) - (1UL << WEFT_FRACTION_BITS(kind)))
#define WEFT_HAS_DIGITS(kind)                                                 \
    (WEFT_FAMILY(kind) == WEFT_FLOATING && WEFT_OPERATOR(kind) != WEFT_MIN && \
     WEFT_OPERATOR(kind) != WEFT_MAX)
#define WEFT_DIGITS(kind) (WEFT_IS_WIDE(kind) || WEFT_OPERATOR(kind) == WEFT_EXACT_SUM ? 67 : 11)
/* Where the least denormal is among them. */
#define WEFT_FIRST_BIT(kind) (!WEFT_IS_WIDE(kind) && WEFT_DIGITS(kind) == 67 ? 1074 - 149 : 0)
/* The counts of NaNs and of the two infinities follow the digits. */
#define WEFT_CELLS(kind) (WEFT_HAS_DIGITS(kind) ? WEFT_DIGITS(kind) + 3 : 1)
#define WEFT_CELL_IS_WIDE(kind) (WEFT_IS_WIDE(kind) || WEFT_HAS_DIGITS(kind))

#ifndef WEFT_ASSUME_GLOBAL
#define WEFT_ASSUME_GLOBAL(p)
#define WEFT_ASSUME_LOCAL(p)
#endif

typedef struct {
    WEFT_GLOBAL uint8_t *global_cells;
    WEFT_LOCAL uint8_t *local_cells;
    uint64_t count;
    bool is_local;
} weft_bins;

/* For integers, and the operators from WEFT_PRODUCT on. */
#define WEFT_IS_GENERAL(kind) (WEFT_OPERATOR(kind) >= WEFT_PRODUCT)
#define WEFT_UNIT(kind) \
    (WEFT_OPERATOR(kind) == WEFT_AND ? -1UL : WEFT_OPERATOR(kind) == WEFT_PRODUCT ? 1UL : 0UL)

WEFT_INLINE uint64_t weft_operate(int kind, uint64_t x, uint64_t y)
{
    const int op = WEFT_OPERATOR(kind);
    return op == WEFT_PRODUCT ? x * y : op == WEFT_AND ? x & y : op == WEFT_OR ? x | y : x ^ y;
}

/* Guesses that the cell is still empty, and stops as soon as the key would not change it. */
#define WEFT_OPERATE_ON_CELL(T, swap, kind, p, key)                                      \
    do {                                                                                 \
        const uint64_t unit = WEFT_UNIT(kind);                                           \
        T guess, found = 0;                                                              \
        do {                                                                             \
            guess = found;                                                               \
            const T wanted = (T)(weft_operate(kind, guess ^ unit, (key) ^ unit) ^ unit); \
            if (wanted != guess) found = swap(p, guess, wanted);                         \
        } while (found != guess);                                                        \
    } while (0)

WEFT_INLINE uint64_t weft_key(int kind, uint64_t bits)
{
    if (WEFT_IS_GENERAL(kind)) return bits ^ WEFT_UNIT(kind);
    const uint64_t sign = WEFT_SIGN(kind), ones = WEFT_ONES(kind), infinity = WEFT_INFINITY(kind);
    const bool is_min = WEFT_OPERATOR(kind) == WEFT_MIN;
    if (WEFT_FAMILY(kind) != WEFT_FLOATING)
        return (bits ^ (WEFT_FAMILY(kind) == WEFT_SIGNED ? sign : 0) ^ (is_min ? ones : 0)) & ones;
    const uint64_t magnitude = bits & (sign - 1);
    if (magnitude > infinity) return ones;
    return ((bits & sign) != 0) == is_min ? infinity + 1 + magnitude : infinity - magnitude;
}

WEFT_INLINE uint64_t weft_value_of_key(int kind, uint64_t key)
{
    const uint64_t sign = WEFT_SIGN(kind), infinity = WEFT_INFINITY(kind);
    if (WEFT_FAMILY(kind) != WEFT_FLOATING) return weft_key(kind, key);
    if (key == WEFT_ONES(kind)) return sign - 1;
    const bool is_negative = (key > infinity) == (WEFT_OPERATOR(kind) == WEFT_MIN);
    return (key > infinity ? key - infinity - 1 : infinity - key) | (is_negative ? sign : 0);
}

#define WEFT_ADD_IN_HALVES(halves, x)                                                 \
    do {                                                                              \
        const uint32_t sum = weft_cell_add_32(halves, (uint32_t)(x)) + (uint32_t)(x); \
        const uint32_t high = (uint32_t)((x) >> 32) + (sum < (uint32_t)(x));          \
        if (high) weft_cell_add_32((halves) + 1, high);                               \
    } while (0)

/* Returns the old value, or 0 on a device that may lack atomics of 64 bits. Of the kernels that
 * have wide cells, only those whose blocks add their own digits first are let run there. */
WEFT_INLINE uint64_t weft_add_to_wide_cell(WEFT_GLOBAL uint64_t *p, uint64_t x)
{
#if WEFT_ATOMICS_64 || WEFT_WAVE > 1
    return weft_cell_add_64(p, x);
#else
    WEFT_ADD_IN_HALVES((WEFT_GLOBAL uint32_t *)p, x);
    return 0;
#endif
}

WEFT_INLINE void weft_update_global(int kind, weft_bins bins, uint64_t cell, uint64_t x)
{
    const bool adds = WEFT_OPERATOR(kind) == WEFT_SUM || WEFT_OPERATOR(kind) == WEFT_EXACT_SUM;
    WEFT_ASSUME_GLOBAL(bins.global_cells);
    if (!WEFT_CELL_IS_WIDE(kind)) {
        WEFT_GLOBAL uint32_t *p = (WEFT_GLOBAL uint32_t *)bins.global_cells + cell;
        if (WEFT_IS_GENERAL(kind))
            WEFT_OPERATE_ON_CELL(uint32_t, weft_cell_swap_32, kind, p, x);
        else
            (void)(adds ? weft_cell_add_32(p, (uint32_t)x) : weft_cell_max_32(p, (uint32_t)x));
        return;
    }
    WEFT_GLOBAL uint64_t *p = (WEFT_GLOBAL uint64_t *)bins.global_cells + cell;
#if WEFT_ATOMICS_64
    if (WEFT_IS_GENERAL(kind))
        WEFT_OPERATE_ON_CELL(uint64_t, weft_cell_swap_64, kind, p, x);
    else if (!adds)
        weft_cell_max_64(p, x);
#endif
    if (!adds) return;
    const int64_t old = (int64_t)weft_add_to_wide_cell(p, x);
    /* Whoever finds a digit nearly full carries a little of it, which keeps the value however many
     * threads do. */
    if (WEFT_HAS_DIGITS(kind) && (old > (1L << 62) || old < -(1L << 62))) {
        const uint64_t carry = old > 0 ? 256UL : -256UL;
        weft_add_to_wide_cell(p, -(carry << 32));
        weft_add_to_wide_cell(p + 1, carry);
    }
}

WEFT_INLINE void weft_update_local(int kind, weft_bins bins, uint32_t cell, uint64_t x)
{
    const bool adds = WEFT_OPERATOR(kind) == WEFT_SUM || WEFT_OPERATOR(kind) == WEFT_EXACT_SUM;
    WEFT_ASSUME_LOCAL(bins.local_cells);
    WEFT_LOCAL uint32_t *halves = (WEFT_LOCAL uint32_t *)bins.local_cells;
    const uint32_t low = (uint32_t)x;
    if (!WEFT_CELL_IS_WIDE(kind) && WEFT_IS_GENERAL(kind)) {
        WEFT_OPERATE_ON_CELL(uint32_t, weft_cell_swap_32, kind, halves + cell, x);
    } else if (!WEFT_CELL_IS_WIDE(kind)) {
        (void)(adds ? weft_cell_add_32(halves + cell, low) : weft_cell_max_32(halves + cell, low));
    } else if (adds) {
        /* Local memory adds 32 bits in hardware, and 64 only in a loop. */
        WEFT_ADD_IN_HALVES(halves + 2 * cell, x);
    } else {
#if WEFT_ATOMICS_64
        WEFT_LOCAL uint64_t *p = (WEFT_LOCAL uint64_t *)bins.local_cells + cell;
        if (WEFT_IS_GENERAL(kind))
            WEFT_OPERATE_ON_CELL(uint64_t, weft_cell_swap_64, kind, p, x);
        else
            weft_cell_max_64(p, x);
#endif
    }
}

WEFT_INLINE void weft_update(int kind, weft_bins bins, uint64_t cell, uint64_t x)
{
    if (bins.is_local)
        weft_update_local(kind, bins, (uint32_t)cell, x);
    else
        weft_update_global(kind, bins, cell, x);
}

WEFT_INLINE void weft_add_digits(int kind, weft_bins bins, uint64_t first, uint64_t bits)
{
    const uint64_t magnitude = bits & (WEFT_SIGN(kind) - 1), one = 1UL << WEFT_FRACTION_BITS(kind);
    const bool is_negative = magnitude != bits;
    if (magnitude >= WEFT_INFINITY(kind)) {
        const int counter = magnitude > WEFT_INFINITY(kind) ? 0 : is_negative ? 2 : 1;
        weft_update(kind, bins, first + WEFT_DIGITS(kind) + counter, 1);
        return;
    }
    const uint32_t exponent = (uint32_t)(magnitude >> WEFT_FRACTION_BITS(kind));
    const uint32_t position = (exponent ? exponent - 1 : 0) + WEFT_FIRST_BIT(kind);
    const uint64_t significand = (magnitude & (one - 1)) | (exponent ? one : 0);
    uint64_t digit = significand << position % 32 & 0xffffffff;
    uint64_t rest = significand >> (32 - position % 32);
    WEFT_NO_UNROLL
    for (uint64_t cell = first + position / 32; digit | rest; cell++) {
        if (digit) weft_update(kind, bins, cell, is_negative ? -digit : digit);
        digit = rest & 0xffffffff;
        rest >>= 32;
    }
}

WEFT_INLINE void weft_reduce_bin(int kind, weft_bins bins, int64_t bin, uint64_t bits)
{
    if ((uint64_t)bin >= bins.count) return;
    if (WEFT_HAS_DIGITS(kind))
        weft_add_digits(kind, bins, (uint64_t)bin * WEFT_CELLS(kind), bits);
    else
        weft_update(kind, bins, bin, WEFT_OPERATOR(kind) == WEFT_SUM ? bits : weft_key(kind, bits));
}

/* Takes the next cells, and clears the block's own. A barrier must follow. */
WEFT_INLINE weft_bins weft_begin_bins(weft_frame *frame, int kind, uint64_t count)
{
    const weft_bins bins = {frame->cells, frame->local_cells, count, frame->has_local_cells};
    const uint64_t words = WEFT_CELL_IS_WIDE(kind) ? count * WEFT_CELLS(kind) : (count + 1) / 2;
    frame->cells += 8 * words;
    if (!bins.is_local) return bins;
    frame->local_cells += 8 * words;
    for (uint32_t word = weft_thread(); word < words; word += frame->threads)
        ((WEFT_LOCAL uint64_t *)bins.local_cells)[word] = 0;
    return bins;
}

/* Moves the block's own cells to the device's. */
WEFT_INLINE void weft_store_bins(const weft_frame *frame, int kind, weft_bins bins)
{
    const uint32_t cells = bins.is_local ? (uint32_t)bins.count * WEFT_CELLS(kind) : 0;
    WEFT_ASSUME_LOCAL(bins.local_cells);
    weft_barrier();
    for (uint32_t cell = weft_thread(); cell < cells; cell += frame->threads) {
        uint64_t x = WEFT_CELL_IS_WIDE(kind) ? ((WEFT_LOCAL uint64_t *)bins.local_cells)[cell]
                                             : ((WEFT_LOCAL uint32_t *)bins.local_cells)[cell];
        if (!WEFT_HAS_DIGITS(kind)) {
            if (x) weft_update_global(kind, bins, cell, x);
            continue;
        }
        /* Once each has taken its neighbour's carry, all the blocks together cannot fill a digit.
         */
        const uint32_t digit = cell % WEFT_CELLS(kind);
        if (digit + 1 < WEFT_DIGITS(kind)) x &= 0xffffffff;
        if (digit > 0 && digit < WEFT_DIGITS(kind))
            x += (uint64_t)(((WEFT_LOCAL int64_t *)bins.local_cells)[cell - 1] >> 32);
        WEFT_ASSUME_GLOBAL(bins.global_cells);
        if (x) weft_add_to_wide_cell((WEFT_GLOBAL uint64_t *)bins.global_cells + cell, x);
    }
}
