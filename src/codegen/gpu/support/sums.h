/* A kernel's floating sums, which are exact. A thread holds each as three doubles that add up to it
 * without error. What they cannot hold goes to the block's digits in support/cells.h, and so do the
 * doubles themselves as the thread ends. The block then adds its digits to the device's.
 *
 * A sum of floats uses doubles too. On a device without them, each term goes to the digits. */
#if WEFT_HAS_DOUBLES
#define WEFT_DOUBLES WEFT_KIND(WEFT_EXACT_SUM, WEFT_FLOATING, 8)

/* Under -ffp-contract=fast, a term that is a product must still be rounded before it is added. */
#ifndef weft_add_unfused
#define weft_add_unfused(a, b) ((a) + (b))
#endif

typedef struct {
    double high, middle, low;
} weft_terms;

WEFT_INLINE void weft_begin_terms(weft_terms *terms)
{
    terms->high = terms->middle = terms->low = 0;
}

/* Knuth's two-sum: adds x to the part, and returns what the rounding lost. */
WEFT_INLINE double weft_absorb(double *part, double x)
{
    const double old = *part, sum = weft_add_unfused(old, x), taken = sum - old;
    *part = sum;
    return (old - (sum - taken)) + weft_add_unfused(x, -taken);
}

/* Adds x to the part, and returns whether that was exact. Taking the larger away again always is.
 */
WEFT_INLINE bool weft_adds_exactly(double *part, double x)
{
    const double old = *part, sum = old + x;
    *part = sum;
    return (sum - old == x) & (sum - x == old);
}

WEFT_INLINE uint32_t weft_exponent_of(double x)
{
    return (uint32_t)(weft_bits_u64(x) >> 52) & 0x7ff;
}

/* The digits of a sum of floats are laid out as those of doubles are. */
WEFT_OUTLINE void weft_spill(weft_bins bins, uint32_t element, double x)
{
    weft_add_digits(WEFT_DOUBLES, bins, element * WEFT_CELLS(WEFT_DOUBLES), weft_bits_u64(x));
}

WEFT_INLINE void weft_grow(weft_terms *terms, weft_bins bins, uint32_t element, double x)
{
    /* Less than 2^928 cannot make a part overflow. */
    if (weft_exponent_of(x) < 1023 + 928)
        x = weft_absorb(&terms->low, weft_absorb(&terms->middle, weft_absorb(&terms->high, x)));
    if (x != 0) weft_spill(bins, element, x);
}

/* In as few parts as usually do, and without a branch. Returns whether that was exact. */
#define weft_try_f64(terms, x) weft_adds_exactly(&(terms)->middle, weft_absorb(&(terms)->high, x))
#define weft_try_f32(terms, x) weft_adds_exactly(&(terms)->high, x)

#if WEFT_WAVE > 1
#ifndef WEFT_HAS_WAVE_SUMS
WEFT_INLINE uint32_t weft_wave_max(uint32_t x)
{
    for (uint32_t lanes = WEFT_WAVE / 2; lanes > 0; lanes /= 2)
        x = weft_max_u32(x, weft_shuffle_xor(x, lanes));
    return x;
}

WEFT_INLINE int32_t weft_wave_sum(int32_t x)
{
    for (uint32_t lanes = WEFT_WAVE / 2; lanes > 0; lanes /= 2)
        x += (int32_t)weft_shuffle_xor((uint32_t)x, lanes);
    return x;
}
#endif

/* Rounds x to a multiple of the shifter's last place, and takes that many off it. */
WEFT_INLINE int64_t weft_take_units(double *x, double shifter)
{
    const double shifted = *x + shifter;
    *x -= shifted - shifter;
    return (int64_t)(weft_bits_u64(shifted) - weft_bits_u64(shifter));
}

/* A wave sums its leading digits as integers, and one lane stores each. Few terms reach lower. */
WEFT_INLINE void weft_merge_terms(const weft_frame *frame, weft_terms *terms, weft_bins bins,
                                  uint32_t element)
{
    enum { DIGITS = 4, HIGHEST = 62 };
    const uint32_t lane = weft_thread() % WEFT_WAVE;
    const uint32_t exponent =
        weft_wave_max(weft_max_u32(weft_exponent_of(terms->high), weft_exponent_of(terms->middle)));
    const uint32_t top = weft_max_u32((exponent + 51) / 32, DIGITS - 1);
    weft_terms rest = *terms;
    int64_t own = 0;
    WEFT_UNROLL
    for (uint32_t k = 0; k < DIGITS; k++) {
        const double shifter = weft_bits_f64((uint64_t)(64 * (top - k) + 3) << 51);
        const int64_t units =
            weft_take_units(&rest.high, shifter) + weft_take_units(&rest.middle, shifter);
        const int64_t all = (int64_t)weft_wave_sum((int32_t)(units >> 16)) * 0x10000 +
                            weft_wave_sum((int32_t)(units & 0xffff));
        if (lane == k) own = all;
    }
    if (top > HIGHEST) return;
    *terms = rest;
    if (own) weft_update(WEFT_DOUBLES, bins, element * WEFT_CELLS(WEFT_DOUBLES) + top - lane, own);
}
#else
/* A few threads take the others' parts, since atomics on the same digits would take turns. */
WEFT_INLINE void weft_merge_terms(const weft_frame *frame, weft_terms *terms, weft_bins bins,
                                  uint32_t element)
{
    enum { TAKERS = 16 };
    const uint32_t thread = weft_thread();
    if (frame->threads <= TAKERS) return;
    weft_barrier();
    frame->gather[2 * thread] = weft_bits_u64(terms->high);
    frame->gather[2 * thread + 1] = weft_bits_u64(terms->middle);
    weft_barrier();
    terms->high = terms->middle = 0;
    WEFT_NO_UNROLL
    for (uint32_t word = thread; thread < TAKERS && word < 2 * frame->threads; word += TAKERS)
        weft_grow(terms, bins, element, weft_bits_f64(frame->gather[word]));
}
#endif

WEFT_INLINE void weft_store_terms(const weft_frame *frame, weft_terms *terms, weft_bins bins,
                                  uint32_t element)
{
    weft_merge_terms(frame, terms, bins, element);
    if (terms->high != 0) weft_spill(bins, element, terms->high);
    if (terms->middle != 0) weft_spill(bins, element, terms->middle);
    if (terms->low != 0) weft_spill(bins, element, terms->low);
}
#else
typedef uint32_t weft_terms;
#define weft_begin_terms(terms) (*(terms) = 0)
#define weft_store_terms(frame, terms, bins, element)
#define weft_try_f32(terms, x) false
#define weft_grow(terms, bins, element, x) \
    weft_reduce_bin(WEFT_KIND(WEFT_EXACT_SUM, WEFT_FLOATING, 4), bins, element, weft_bits_u32(x))
#endif

/* Growing branches, which would keep one item's loads from being issued with the next one's. So
 * terms wait in a queue of registers until the end of the items that run together, and are grown
 * only if trying them all at once was not exact. */
#define WEFT_QUEUE(T, t)                                                                   \
    WEFT_INLINE void weft_settle_##t(weft_terms *terms, weft_bins bins, uint32_t element,  \
                                     T *queue, int length, int *count)                     \
    {                                                                                      \
        weft_terms tried = *terms;                                                         \
        bool is_exact = true;                                                              \
        int left = *count;                                                                 \
        if (left == 0) return;                                                             \
        *count = 0;                                                                        \
        WEFT_UNROLL for (int k = 0; k < length; k++) is_exact &=                           \
            weft_try_##t(&tried, k < left ? queue[k] : 0);                                 \
        if (__builtin_expect(is_exact, 1)) {                                               \
            *terms = tried;                                                                \
            return;                                                                        \
        }                                                                                  \
        WEFT_NO_UNROLL for (; left > 0; left--)                                            \
        {                                                                                  \
            weft_grow(terms, bins, element, queue[0]);                                     \
            WEFT_UNROLL for (int k = 1; k < length; k++) queue[k - 1] = queue[k];          \
        }                                                                                  \
    }                                                                                      \
    WEFT_INLINE void weft_enqueue_##t(weft_terms *terms, weft_bins bins, uint32_t element, \
                                      T *queue, int length, int *count, T x)               \
    {                                                                                      \
        if (*count == length) weft_settle_##t(terms, bins, element, queue, length, count); \
        WEFT_UNROLL for (int k = length - 1; k > 0; k--) queue[k] = queue[k - 1];          \
        queue[0] = x;                                                                      \
        ++*count;                                                                          \
    }
WEFT_QUEUE(float, f32)
#if WEFT_FP64
WEFT_QUEUE(double, f64)
#endif

/* The whole GPU waits for this. So the block looks at all the digits at once, and a thread for each
 * sum then rounds only those that are in use. */
WEFT_INLINE void weft_finish_terms(const weft_frame *frame, int kind, weft_bins bins,
                                   WEFT_GLOBAL void *result, bool rounds)
{
    WEFT_ASSUME_GLOBAL(bins.global_cells);
    WEFT_GLOBAL int64_t *cells = (WEFT_GLOBAL int64_t *)bins.global_cells;
    WEFT_LOCAL uint32_t *ends = (WEFT_LOCAL uint32_t *)frame->gather; /* each from the other side */
    const uint32_t thread = weft_thread(), count = frame->finisher ? 0 : (uint32_t)bins.count;
    weft_barrier();
    if (thread == 0) ends[0] = ends[1] = 0;
    weft_barrier();
    WEFT_NO_UNROLL
    for (uint32_t cell = thread; cell < count * WEFT_CELLS(kind); cell += frame->threads) {
        const uint32_t digit = cell % WEFT_CELLS(kind);
        if (!cells[cell] || digit >= WEFT_DIGITS(kind)) continue;
        weft_cell_max_32(&ends[0], WEFT_DIGITS(kind) - digit);
        weft_cell_max_32(&ends[1], digit + 1);
    }
    weft_barrier();
    WEFT_NO_UNROLL
    for (uint32_t element = thread; element < count; element += frame->threads) {
        WEFT_GLOBAL const int64_t *own = cells + element * WEFT_CELLS(kind);
        const int first = WEFT_DIGITS(kind) - ends[0], end = ends[1];
        if (rounds)
            weft_write_result(kind, result, element, weft_round_digits(kind, own, first, end));
        else
            weft_copy_digits(kind, own, (WEFT_GLOBAL int64_t *)result);
    }
    weft_barrier();
    WEFT_NO_UNROLL
    for (uint32_t cell = thread; cell < count * WEFT_CELLS(kind); cell += frame->threads)
        cells[cell] = 0;
}
