/* The scan's kernels, for elements of type T. scan_kernels.c includes this once for each type, with
 * TYPED(name) adding the type's suffix. Every sum is written out, rather than left to a group
 * reduction, so that its order is fixed. */

WEFT_KERNEL WEFT_GROUP_SIZE(RUNS) void TYPED(sum_tiles)(weft_index tile, int64_t n, const T in[n],
                                                        T *sums)
{
    T columns[RUNS], rows[ROW];
    const int length = tile_length(tile, n);
    WEFT_FOR_ITEMS(t, 0, RUNS) {
        T sum = 0;
        for (int k = 0; k < RUN; k++)
            sum += RUNS * k + t < length ? in[TILE * tile + RUNS * k + t] : 0;
        columns[t] = sum;
    }
    WEFT_FOR_ITEMS(t, 0, ROW) {
        T sum = 0;
        for (int k = 0; k < ROW; k++) sum += columns[ROW * k + t];
        rows[t] = sum;
    }
    T sum = 0;
    for (int k = 0; k < ROW; k++) sum += rows[k];
    sums[tile] = sum;
}

/* Scans the values in place, and returns their sum. */
static inline T TYPED(scan_in_place)(T *values, int count, bool is_inclusive)
{
    T sum = 0;
    for (int k = 0; k < count; k++) {
        const T before = sum;
        sum += values[k];
        values[k] = is_inclusive ? sum : before;
    }
    return sum;
}

/* For a GPU. The tile goes through local memory, so that global memory is read and written along
 * rows while each thread scans its own run. The first tile needs no offset. */
WEFT_KERNEL WEFT_GROUP_SIZE(RUNS) void TYPED(scan_tiles)(weft_index tile, int64_t n, const T in[n],
                                                         T out[n], const T *offsets,
                                                         bool is_inclusive)
{
    T values[TILE], runs[ROW][ROW + 1], rows[ROW];
    const int length = tile_length(tile, n);
    const T offset = tile > 0 ? offsets[tile] : 0;
    WEFT_FOR_ITEMS(t, 0, RUNS)
        for (int k = 0; k < RUN; k++)
            values[RUNS * k + t] = RUNS * k + t < length ? in[TILE * tile + RUNS * k + t] : 0;
    WEFT_FOR_ITEMS(t, 0, RUNS)
        runs[t / ROW][t % ROW] = TYPED(scan_in_place)(&values[RUN * t], RUN, is_inclusive);
    WEFT_FOR_ITEMS(t, 0, ROW) rows[t] = TYPED(scan_in_place)(runs[t], ROW, false);
    TYPED(scan_in_place)(rows, ROW, false);
    WEFT_FOR_ITEMS(t, 0, RUNS)
        for (int k = 0; k < RUN; k++) {
            const unsigned x = RUNS * k + t, run = x / RUN;
            if (x < (unsigned)length)
                out[TILE * tile + x] =
                    offset + (rows[run / ROW] + (runs[run / ROW][run % ROW] + values[x]));
        }
}

/* For a CPU, where a plain loop hides the sum's latency behind the memory traffic. The one
 * item loop makes each tile a group, and so keeps tiles from becoming the lanes of a vector. */
WEFT_KERNEL void TYPED(scan_from_zero)(weft_index tile, int64_t n, const T in[n], T out[n], T *sums,
                                       bool is_inclusive)
{
    const int64_t end = TILE * tile + tile_length(tile, n);
    T sum = 0;
    if (is_inclusive) {
        for (int64_t i = TILE * tile; i < end; i++) out[i] = sum += in[i];
    } else {
        for (int64_t i = TILE * tile; i < end; i++) {
            const T term = in[i];
            out[i] = sum;
            sum += term;
        }
    }
    WEFT_FOR_ITEMS(x, 0, 1) sums[tile] = sum;
}

WEFT_KERNEL void TYPED(add_offsets)(weft_index tile, int64_t n, T out[n], const T *offsets)
{
    const T offset = offsets[tile];
    WEFT_FOR_ITEMS(x, 0, tile_length(tile, n)) out[TILE * tile + x] += offset;
}

/* For one item: turns the sums of some tiles into their offsets, carrying on from earlier tiles. */
WEFT_KERNEL void TYPED(carry_sums)(weft_index item, int64_t first, int64_t end, T *sums, T *carry)
{
    T sum = first > 0 ? carry[item] : 0;
    for (int64_t tile = first; tile < end; tile++) {
        const T before = sum;
        sum += sums[tile];
        sums[tile] = before;
    }
    carry[item] = sum;
}

#undef T
#undef TYPED
