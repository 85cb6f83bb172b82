/* The kernels of a radix sort's pass. One counts the digits of each tile. After the scan of those
 * counts, another orders a tile by digit in fast memory, and so writes runs of neighbours. There is
 * a pair for a CPU and a pair for a GPU. Types are run-time values, and only ever bits, so these
 * four serve every key and value. */
#include <weft/kernel.h>

#include "sort_pass.h"
#include "tile.h"

/* A tile is ordered as entries: each is a key's digit, above that key's place in the tile. */
enum { SOURCE_BITS = 12, ENTRY_BITS = SOURCE_BITS + 8 };

_Static_assert(SORT_TILE <= 1 << SOURCE_BITS, "an entry holds a place");

static inline uint32_t source_of(uint32_t entry)
{
    return entry % (1U << SOURCE_BITS);
}

/* Every digit of a NaN is the largest, so NaNs go last and stay in order. */
static inline uint32_t digit_of(sort_pass p, int bytes, uint64_t key)
{
    const uint32_t high = key >> (8 * bytes - 32), low = bytes == 8 ? (uint32_t)key : 0;
    const uint32_t half = bytes == 8 && p.is_in_low_half ? low : high;
    const uint32_t bits = half ^ ((uint32_t)((int32_t)high >> 31) & p.flip_if_negative);
    const bool is_nan = 2 * high + (low != 0) > p.twice_infinity;
    return is_nan ? DIGITS - 1 : (bits >> p.shift ^ p.flip) % DIGITS;
}

static inline uint64_t load_word(const uint8_t *words, int bytes, int64_t i)
{
    return bytes == 8   ? ((const uint64_t *)words)[i]
           : bytes == 4 ? ((const uint32_t *)words)[i]
                        : words[i];
}

static inline void store_word(uint8_t *words, int bytes, int64_t i, uint64_t word)
{
    if (bytes == 8)
        ((uint64_t *)words)[i] = word;
    else if (bytes == 4)
        ((uint32_t *)words)[i] = (uint32_t)word;
    else
        words[i] = (uint8_t)word;
}

static inline void move_value(sort_pass p, const uint8_t *in, int64_t from, uint8_t *out,
                              int64_t to)
{
    for (int64_t w = 0; w < p.value_words; w++)
        store_word(out, p.word_bytes, p.value_words * to + w,
                   load_word(in, p.word_bytes, p.value_words * from + w));
}

/* ---- Counting ---- */

static inline int sort_tile_length(sort_pass p, int64_t tile)
{
    return (int)weft_min(p.n - SORT_TILE * tile, SORT_TILE);
}

/* The type's last key pads a short tile. The choice of width stands outside the loops, so that a
 * thread's loads are all in flight together. */
static inline void read_digits(sort_pass p, const uint8_t *keys, int64_t tile,
                               uint32_t digits[SORT_TILE])
{
    const int length = sort_tile_length(p, tile);
    const uint8_t *first = keys + SORT_TILE * tile * p.key_bytes;
    if (p.key_bytes == 4)
        WEFT_FOR_ITEMS(x, 0, SORT_TILE)
            digits[x] = digit_of(p, 4, x < length ? load_word(first, 4, x) : p.last_key >> 32);
    else
        WEFT_FOR_ITEMS(x, 0, SORT_TILE)
            digits[x] = digit_of(p, 8, x < length ? load_word(first, 8, x) : p.last_key);
}

/* so_far[tile] counts the digits from the start of the tile's chunk to the end of the tile. What
 * pads the last tile counts too, but it is last of all, and so moves no key. */
static inline void count_chunk(sort_pass p, int64_t chunk, bool is_one_thread, const uint8_t *keys,
                               int64_t *totals, uint16_t so_far[][DIGITS])
{
    uint32_t counts[DIGITS], digits[SORT_TILE];
    WEFT_FOR_ITEMS(d, 0, DIGITS) counts[d] = 0;
    const int64_t end = weft_min((chunk + 1) * p.tiles_a_chunk, p.tiles);
    for (int64_t tile = chunk * p.tiles_a_chunk; tile < end; tile++) {
        read_digits(p, keys, tile, digits);
        if (is_one_thread)
            for (int x = 0; x < SORT_TILE; x++) counts[digits[x]]++;
        else
            WEFT_FOR_ITEMS(x, 0, SORT_TILE) weft_atomic_add(&counts[digits[x]], 1);
        WEFT_FOR_ITEMS(d, 0, DIGITS) so_far[tile][d] = (uint16_t)counts[d];
    }
    WEFT_FOR_ITEMS(d, 0, DIGITS) totals[d * p.chunks + chunk] = counts[d];
}

/* These two take `scratch` only for the launch to check its size. */
WEFT_KERNEL void count_digits_cpu(weft_index chunk, sort_pass p,
                                  const uint8_t keys[p.n * p.key_bytes],
                                  int64_t totals[DIGITS * p.chunks],
                                  uint16_t so_far[p.tiles][DIGITS], int64_t scratch_bytes,
                                  const uint8_t scratch[scratch_bytes])
{
    (void)scratch;
    count_chunk(p, chunk, true, keys, totals, so_far);
}

WEFT_KERNEL WEFT_GROUP_SIZE(SORT_THREADS) void count_digits_gpu(
    weft_index chunk, sort_pass p, const uint8_t keys[p.n * p.key_bytes],
    int64_t totals[DIGITS * p.chunks], uint16_t so_far[p.tiles][DIGITS], int64_t scratch_bytes,
    const uint8_t scratch[scratch_bytes])
{
    (void)scratch;
    count_chunk(p, chunk, false, keys, totals, so_far);
}

/* How many of the digit come before the tile, in its chunk. */
static inline uint32_t count_before(sort_pass p, const uint16_t so_far[][DIGITS], int64_t chunk,
                                    int64_t tile, int digit)
{
    return tile > chunk * p.tiles_a_chunk ? so_far[tile - 1][digit] : 0;
}

/* ---- For a CPU: one thread deals a tile's entries out ---- */

static inline void deal_words(const uint32_t *sorted, int length, const int64_t origins[DIGITS],
                              int bytes, const uint8_t *in, uint8_t *out)
{
    for (int x = 0; x < length; x++)
        store_word(out, bytes, origins[sorted[x] >> SOURCE_BITS] + x,
                   load_word(in, bytes, source_of(sorted[x])));
}

WEFT_KERNEL void sort_tiles_cpu(weft_index tile, sort_pass p,
                                const int64_t offsets[DIGITS][p.chunks],
                                const uint16_t so_far[p.tiles][DIGITS],
                                const uint8_t keys[p.n * p.key_bytes],
                                const uint8_t values[p.n * p.value_words * p.word_bytes],
                                uint8_t new_keys[p.n * p.key_bytes],
                                uint8_t new_values[p.n * p.value_words * p.word_bytes])
{
    uint32_t digits[SORT_TILE], sorted[SORT_TILE], places[DIGITS];
    int64_t origins[DIGITS]; /* the sorted tile's entry x goes to its digit's origin, plus x */
    const int length = sort_tile_length(p, tile);
    const int64_t chunk = tile / p.tiles_a_chunk, first = SORT_TILE * tile;
    uint32_t place = 0;
    for (int d = 0; d < DIGITS; d++) {
        const uint32_t before = count_before(p, so_far, chunk, tile, d);
        origins[d] = offsets[d][chunk] + before - place;
        places[d] = place;
        place += so_far[tile][d] - before;
    }
    read_digits(p, keys, tile, digits);
    for (int x = 0; x < length; x++) sorted[places[digits[x]]++] = digits[x] << SOURCE_BITS | x;

    if (p.key_bytes == 4)
        deal_words(sorted, length, origins, 4, keys + 4 * first, new_keys);
    else
        deal_words(sorted, length, origins, 8, keys + 8 * first, new_keys);
    if (p.value_words == 1 && p.word_bytes == 4)
        deal_words(sorted, length, origins, 4, values + 4 * first, new_values);
    else if (p.value_words == 1 && p.word_bytes == 8)
        deal_words(sorted, length, origins, 8, values + 8 * first, new_values);
    else if (p.value_words)
        for (int x = 0; x < length; x++)
            move_value(p, values, first + source_of(sorted[x]), new_values,
                       origins[sorted[x] >> SOURCE_BITS] + x);
}

/* ---- For a GPU: threads order a tile together, by one nibble and then the other ---- */

enum {
    NIBBLES = 16,
    PAIRS = NIBBLES / 2, /* one word holds the counts of nibbles j and j + PAIRS */
    BANKS = 32,
    COUNTS_ROW = SORT_THREADS + BANKS
};

_Static_assert(SORT_TILE >= PAIRS * COUNTS_ROW, "the counts borrow a tile's array");

/* Scans one number from each thread, in rows. */
typedef struct {
    uint32_t numbers[ROW][ROW + 1], rows[ROW + 1];
} thread_scan;

static inline uint32_t scan_row(uint32_t row[ROW])
{
    uint32_t sum = 0;
    for (int k = 0; k < ROW; k++) {
        const uint32_t before = sum;
        sum += row[k];
        row[k] = before;
    }
    return sum;
}

/* The last of `rows` becomes the sum of all. */
static inline void scan_threads(thread_scan *s)
{
    WEFT_FOR_ITEMS(r, 0, ROW) s->rows[r] = scan_row(s->numbers[r]);
    WEFT_FOR_ITEMS(one, 0, 1) s->rows[ROW] = scan_row(s->rows);
}

static inline uint32_t sum_before(const thread_scan *s, unsigned t)
{
    return s->rows[t / ROW] + s->numbers[t / ROW][t % ROW];
}

/* Where thread t's counts of a pair lie. The gaps give each thread of a warp a memory bank to
 * itself, both when it takes any pair of its own, and when it walks along PAIRS neighbours. */
static inline unsigned count_at(unsigned pair, unsigned t)
{
    return COUNTS_ROW * pair + t + t / BANKS;
}

/* Orders the entries, stably, by the nibble at `shift`. A thread counts those of its run in one
 * 64-bit number, which also ranks each among its like. The scan of all counts, by nibble and then
 * by thread, gives the place where each thread's entries of each nibble start. */
static inline void split(uint32_t entries[SORT_TILE], int shift, uint32_t *counts, thread_scan *s)
{
    uint32_t ranked[SORT_THREADS][SORT_RUN];
    WEFT_FOR_ITEMS(t, 0, SORT_THREADS) {
        uint64_t seen = 0;
        for (int k = 0; k < SORT_RUN; k++) {
            const uint32_t entry = entries[SORT_RUN * t + k], at = entry >> (shift - 2) & 4 * 15;
            ranked[t][k] = entry | (uint32_t)(seen >> at) << 28;
            seen += (uint64_t)1 << at;
        }
        for (int j = 0; j < PAIRS; j++)
            counts[count_at(j, t)] =
                ((uint32_t)seen >> 4 * j & 15) | ((uint32_t)(seen >> 32) >> 4 * j & 15) << 16;
    }
    WEFT_FOR_ITEMS(t, 0, SORT_THREADS) {
        const unsigned u = t, first = count_at(u / BANKS, u % BANKS * PAIRS);
        uint32_t sum = 0;
        for (int j = 0; j < PAIRS; j++) sum += counts[first + j];
        s->numbers[u / ROW][u % ROW] = sum;
    }
    scan_threads(s);
    WEFT_FOR_ITEMS(t, 0, SORT_THREADS) {
        const unsigned u = t, first = count_at(u / BANKS, u % BANKS * PAIRS);
        uint32_t sum = sum_before(s, u) + (s->rows[ROW] << 16); /* high halves follow all low */
        for (int j = 0; j < PAIRS; j++) {
            const uint32_t before = sum;
            sum += counts[first + j];
            counts[first + j] = before;
        }
    }
    WEFT_FOR_ITEMS(t, 0, SORT_THREADS)
        for (int k = 0; k < SORT_RUN; k++) {
            const uint32_t nibble = ranked[t][k] >> shift;
            const uint32_t pair = counts[count_at(nibble % PAIRS, t)];
            const uint32_t start = nibble & PAIRS ? pair >> 16 : pair & UINT16_MAX;
            entries[start + (ranked[t][k] >> 28)] = ranked[t][k] % (1U << ENTRY_BITS);
        }
}

/* Moves a tile's elements of 4 or 8 bytes. They go through local memory, as halves, so that global
 * memory is both read and written along rows. */
static inline void move_words(sort_pass p, int64_t tile, const uint32_t sorted[SORT_TILE],
                              const int64_t origins[DIGITS], uint32_t *low, uint32_t *high,
                              int bytes, const uint8_t *in, uint8_t *out)
{
    const int length = sort_tile_length(p, tile);
    const uint8_t *first = in + SORT_TILE * tile * bytes;
    WEFT_FOR_ITEMS(x, 0, SORT_TILE) {
        const uint64_t word = x < length ? load_word(first, bytes, x) : 0;
        low[x] = (uint32_t)word;
        if (bytes == 8) high[x] = word >> 32;
    }
    WEFT_FOR_ITEMS(x, 0, SORT_TILE) {
        const uint32_t source = source_of(sorted[x]);
        const int64_t origin = origins[sorted[x] >> SOURCE_BITS];
        const uint64_t word = low[source] | (bytes == 8 ? (uint64_t)high[source] << 32 : 0);
        if (x < length) store_word(out, bytes, origin + x, word);
    }
}

WEFT_KERNEL WEFT_GROUP_SIZE(SORT_THREADS) void sort_tiles_gpu(
    weft_index tile, sort_pass p, const int64_t offsets[DIGITS][p.chunks],
    const uint16_t so_far[p.tiles][DIGITS], const uint8_t keys[p.n * p.key_bytes],
    const uint8_t values[p.n * p.value_words * p.word_bytes], uint8_t new_keys[p.n * p.key_bytes],
    uint8_t new_values[p.n * p.value_words * p.word_bytes])
{
    /* Until the elements move, `low` holds the entries and `high` their counts. */
    uint32_t low[SORT_TILE], high[SORT_TILE], digits[SORT_TILE], sorted[SORT_TILE];
    int64_t origins[DIGITS];
    thread_scan s;
    const int64_t chunk = tile / p.tiles_a_chunk;
    read_digits(p, keys, tile, digits);
    WEFT_FOR_ITEMS(x, 0, SORT_TILE) low[x] = digits[x] << SOURCE_BITS | x;
    WEFT_FOR_ITEMS(t, 0, DIGITS) {
        const unsigned d = t, before = count_before(p, so_far, chunk, tile, t);
        s.numbers[d / ROW][d % ROW] = so_far[tile][d] - before;
        origins[d] = offsets[d][chunk] + before;
    }
    scan_threads(&s);
    WEFT_FOR_ITEMS(d, 0, DIGITS) origins[d] -= sum_before(&s, d);
    /* The two splits and the two moves are written out. As loops, they keep their addresses in
     * twice the registers, which halves the groups that a compute unit holds. */
    split(low, SOURCE_BITS, high, &s);
    split(low, SOURCE_BITS + 4, high, &s);
    WEFT_FOR_ITEMS(x, 0, SORT_TILE) sorted[x] = low[x];

    const bool are_values_words = p.value_words == 1 && p.word_bytes >= 4;
    if (p.key_bytes == 4)
        move_words(p, tile, sorted, origins, low, high, 4, keys, new_keys);
    else
        move_words(p, tile, sorted, origins, low, high, 8, keys, new_keys);
    if (are_values_words && p.word_bytes == 4)
        move_words(p, tile, sorted, origins, low, high, 4, values, new_values);
    else if (are_values_words)
        move_words(p, tile, sorted, origins, low, high, 8, values, new_values);
    if (are_values_words || !p.value_words) return;
    WEFT_FOR_ITEMS(x, 0, SORT_TILE) low[x] = sorted[x];
    WEFT_FOR_ITEMS(x, 0, sort_tile_length(p, tile))
        move_value(p, values, SORT_TILE * tile + source_of(low[x]), new_values,
                   origins[low[x] >> SOURCE_BITS] + x);
}
