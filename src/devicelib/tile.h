/* The share of a scan or a compaction that one group takes. A tile is cut into runs of neighbouring
 * elements, one for each thread, and the runs are counted off in rows. These sizes fix the order of
 * a floating-point scan, which docs/algorithms.md states, so they are the same on every device. */
#ifndef WEFT_DEVICELIB_TILE_H
#define WEFT_DEVICELIB_TILE_H

#include <stdint.h>

enum {
    RUN = 29, /* odd, so that threads which walk their runs together meet different memory banks */
    ROW = 16, /* runs in a row */
    ROWS = 8,
    RUNS = ROWS * ROW,
    TILE = RUN * RUNS,
    BAND = 32 /* tiles in a band */
};

static inline int64_t tile_count(int64_t elements)
{
    return (elements + TILE - 1) / TILE;
}

static inline int64_t band_count(int64_t tiles)
{
    return (tiles + BAND - 1) / BAND;
}

static inline int tile_length(int64_t tile, int64_t elements)
{
    return elements - TILE * tile < TILE ? (int)(elements - TILE * tile) : TILE;
}

#endif
