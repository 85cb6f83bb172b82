/* The scan's kernels, for elements of type T. scan_kernels.c includes this once for each type, with
 * TYPED(name) adding the type's suffix.
 *
 * A result is whole + (band + (tile + (row + run))). Each of those starts from +0, and adds from
 * left to right what comes before: the bands of the whole, the tiles of the band, and so on. Every
 * sum is written out, rather than left to a group reduction, so that its order is fixed. None is
 * ever -0, so padding one with zeros changes nothing. */

static inline T TYPED(sum_of)(const T *values, int count)
{
    T sum = 0;
    for (int k = 0; k < count; k++) sum += values[k];
    return sum;
}

/* Makes each value the sum of those before it, and returns the sum of all. */
static inline T TYPED(scan_in_place)(T *values, int count)
{
    T sum = 0;
    for (int k = 0; k < count; k++) {
        const T before = sum;
        sum += values[k];
        values[k] = before;
    }
    return sum;
}

/* Gives a run's results within its tile, and returns its sum. `out` may be `in`. */
static inline T TYPED(scan_run)(const T *in, T *out, int count, bool is_inclusive, T tile, T row)
{
    T run = 0;
    for (int k = 0; k < count; k++) {
        const T before = run;
        run += in[k];
        out[k] = tile + (row + (is_inclusive ? run : before));
    }
    return run;
}

/* ---- A tile on a GPU ---- */

/* A tile goes through local memory, so that global memory is read and written along rows while each
 * thread takes its own run. The last of `rows` is the sum of the tile. */
typedef struct {
    T values[TILE], runs[ROWS][ROW + 1], rows[ROWS + 1];
} TYPED(local_tile);

static inline void TYPED(read_tile)(TYPED(local_tile) * l, int64_t tile, int64_t n, const T *in)
{
    const int length = tile_length(tile, n);
    const T *first = in + TILE * tile;
    if (length == TILE) /* with no tests between them, a thread's loads are in flight together */
        WEFT_FOR_ITEMS(t, 0, RUNS)
            for (int k = 0; k < RUN; k++) l->values[RUNS * k + t] = first[RUNS * k + t];
    else
        WEFT_FOR_ITEMS(x, 0, TILE) l->values[x] = x < length ? first[x] : 0;
    WEFT_FOR_ITEMS(r, 0, ROWS)
        WEFT_FOR_ITEMS(t, 0, ROW)
            l->runs[r][t] = TYPED(sum_of)(&l->values[RUN * (ROW * r + t)], RUN);
    WEFT_FOR_ITEMS(r, 0, ROWS) l->rows[r] = TYPED(scan_in_place)(l->runs[r], ROW);
    WEFT_FOR_ITEMS(one, 0, 1) l->rows[ROWS] = TYPED(scan_in_place)(l->rows, ROWS);
}

static inline void TYPED(scan_runs)(TYPED(local_tile) * l, bool is_inclusive)
{
    WEFT_FOR_ITEMS(r, 0, ROWS)
        WEFT_FOR_ITEMS(t, 0, ROW) {
            T *run = &l->values[RUN * (ROW * r + t)];
            TYPED(scan_run)(run, run, RUN, is_inclusive, l->rows[r], l->runs[r][t]);
        }
}

static inline void TYPED(write_tile)(const TYPED(local_tile) * l, int64_t tile, int64_t n, T *out,
                                     T whole, T band)
{
    T *first = out + TILE * tile;
    WEFT_FOR_ITEMS(x, 0, tile_length(tile, n)) first[x] = whole + (band + l->values[x]);
}

/* ---- In one pass, where groups may wait for each other ---- */

static inline void TYPED(publish)(slot s, T value)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof value);
    slot_publish(s, bits);
}

static inline T TYPED(await)(slot s)
{
    const uint64_t bits = slot_await(s);
    T value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Decoupled look-back (Merrill and Garland, 2016), in two levels and over a fixed distance, so that
 * what is added does not depend on timing. A band's last tile publishes the band's sum without
 * waiting for any other band, and its first publishes its offset, which is needed only LOOK_BACK
 * bands later. A tile waits only for those with earlier tickets, which have started. */
WEFT_KERNEL WEFT_GROUP_SIZE(RUNS) void TYPED(scan_looking_back)(
    weft_index group, int64_t n, const T in[n], T out[n], bool is_inclusive, uint64_t ticket[1],
    int64_t tiles, int64_t bands, slot sums[tiles], slot band_sums[bands], slot offsets[bands])
{
    (void)group;
    TYPED(local_tile) l;
    T of_tiles[BAND], of_bands[1 + LOOK_BACK];
    const uint64_t tile = weft_atomic_add(ticket, 1);
    const int64_t b = tile / BAND;
    const int place = tile % BAND;
    TYPED(read_tile)(&l, tile, n, in);
    TYPED(publish)(sums[tile], l.rows[ROWS]);
    TYPED(scan_runs)(&l, is_inclusive);

    WEFT_FOR_ITEMS(k, 0, BAND) of_tiles[k] = k < place ? TYPED(await)(sums[BAND * b + k]) : 0;
    const T band = TYPED(sum_of)(of_tiles, BAND);
    if (place == BAND - 1) TYPED(publish)(band_sums[b], band + l.rows[ROWS]);

    WEFT_FOR_ITEMS(k, 0, 1 + LOOK_BACK) {
        const int64_t from = b - LOOK_BACK + (k ? k - 1 : 0);
        of_bands[k] = from >= 0 ? TYPED(await)(k ? band_sums[from] : offsets[from]) : 0;
    }
    const T whole = TYPED(sum_of)(of_bands, 1 + LOOK_BACK);
    if (place == 0) TYPED(publish)(offsets[b], whole);
    TYPED(write_tile)(&l, tile, n, out, whole, band);
}

/* ---- In steps, where they may not ---- */

/* For one group. Turns the sums of some tiles into running sums within their bands, and finds the
 * offset that follows each band which they complete. It carries on from the earlier tiles. */
WEFT_KERNEL void TYPED(carry_sums)(weft_index group, int64_t first, int64_t end, T *sums,
                                   T *offsets)
{
    (void)group;
    WEFT_FOR_ITEMS(k, 0, (int)(band_count(end) - first / BAND)) {
        const int64_t start = BAND * (first / BAND + k);
        for (int64_t t = weft_max(first, start + 1); t < weft_min(end, start + BAND); t++)
            sums[t] += sums[t - 1];
    }
    T whole = first >= BAND ? offsets[first / BAND] : 0;
    for (int64_t b = first / BAND + 1; b <= end / BAND; b++)
        offsets[b] = whole += sums[BAND * b - 1];
}

WEFT_KERNEL WEFT_GROUP_SIZE(RUNS) void TYPED(sum_tiles)(weft_index tile, int64_t n, const T in[n],
                                                        T *sums)
{
    TYPED(local_tile) l;
    TYPED(read_tile)(&l, tile, n, in);
    sums[tile] = l.rows[ROWS];
}

WEFT_KERNEL WEFT_GROUP_SIZE(RUNS) void TYPED(scan_tiles)(weft_index tile, int64_t n, const T in[n],
                                                         T out[n], bool is_inclusive, const T *sums,
                                                         const T *offsets)
{
    TYPED(local_tile) l;
    const T whole = tile >= BAND ? offsets[tile / BAND] : 0,
            band = tile % BAND ? sums[tile - 1] : 0;
    TYPED(read_tile)(&l, tile, n, in);
    TYPED(scan_runs)(&l, is_inclusive);
    TYPED(write_tile)(&l, tile, n, out, whole, band);
}

/* For a CPU, where a plain loop hides the sums' latency behind the memory traffic. The one item
 * loop makes each tile a group, and so keeps tiles from becoming the lanes of a vector. */
WEFT_KERNEL void TYPED(scan_from_zero)(weft_index tile, int64_t n, const T in[n], T out[n],
                                       bool is_inclusive, T *sums)
{
    const int64_t end = TILE * tile + tile_length(tile, n);
    T sum = 0;
    for (int64_t i = TILE * tile; i < end;) {
        T row = 0;
        for (int r = 0; r < ROW && i < end; r++, i += RUN) {
            const int count = (int)weft_min(end - i, RUN);
            row += is_inclusive ? TYPED(scan_run)(in + i, out + i, count, true, sum, row)
                                : TYPED(scan_run)(in + i, out + i, count, false, sum, row);
        }
        sum += row;
    }
    WEFT_FOR_ITEMS(one, 0, 1) sums[tile] = sum;
}

WEFT_KERNEL void TYPED(add_offsets)(weft_index tile, int64_t n, T out[n], const T *sums,
                                    const T *offsets)
{
    const T whole = tile >= BAND ? offsets[tile / BAND] : 0,
            band = tile % BAND ? sums[tile - 1] : 0;
    WEFT_FOR_ITEMS(x, 0, tile_length(tile, n))
        out[TILE * tile + x] = whole + (band + out[TILE * tile + x]);
}

#undef T
#undef TYPED
