/* Compaction's kernels: count each tile's flags, and then move each tile's kept elements to where
 * the scan of those counts puts them. */
#include <weft/kernel.h>

#include "tile.h"

WEFT_KERNEL WEFT_GROUP_SIZE(RUNS) void count_flags(weft_index tile, int64_t n,
                                                   const uint8_t flags[n], int64_t *counts)
{
    int count = 0;
    WEFT_FOR_ITEMS(x, 0, tile_length(tile, n)) count += flags[TILE * tile + x] != 0;
    counts[tile] = count;
}

static int sum_of(const int *values, int count)
{
    int sum = 0;
    for (int k = 0; k < count; k++) sum += values[k];
    return sum;
}

/* An element is `words` words of `word_bytes`. Each run lists its kept elements, and the list is
 * then shared out afresh, so that neighbouring threads write neighbouring elements. */
WEFT_KERNEL WEFT_GROUP_SIZE(RUNS) void compact_tiles(weft_index tile, int64_t n, int64_t words,
                                                     int word_bytes, const uint8_t flags[n],
                                                     const uint8_t in[n * words * word_bytes],
                                                     uint8_t out[n * words * word_bytes],
                                                     const int64_t *offsets, WEFT_SUM int64_t *kept)
{
    int runs[RUNS], rows[ROWS], sources[TILE];
    const int length = tile_length(tile, n);
    WEFT_FOR_ITEMS(t, 0, RUNS) {
        int count = 0;
        for (int x = RUN * t; x < RUN * (t + 1); x++) count += x < length && flags[TILE * tile + x];
        runs[t] = count;
    }
    WEFT_FOR_ITEMS(t, 0, ROWS) rows[t] = sum_of(&runs[ROW * t], ROW);
    WEFT_FOR_ITEMS(t, 0, RUNS) {
        int place = sum_of(rows, t / ROW) + sum_of(&runs[t - t % ROW], t % ROW);
        for (int x = RUN * t; x < RUN * (t + 1); x++)
            if (x < length && flags[TILE * tile + x]) sources[place++] = x;
    }
    const int count = sum_of(rows, ROWS);
    const int64_t offset = offsets[tile];
    *kept += count;
    WEFT_FOR_ITEMS(k, 0, count) {
        const int64_t from = words * (TILE * tile + sources[k]), to = words * (offset + k);
        for (int64_t w = 0; w < words; w++) {
            if (word_bytes == 8)
                ((uint64_t *)out)[to + w] = ((const uint64_t *)in)[from + w];
            else if (word_bytes == 4)
                ((uint32_t *)out)[to + w] = ((const uint32_t *)in)[from + w];
            else
                out[to + w] = in[from + w];
        }
    }
}
