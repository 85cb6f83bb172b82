/* The share of a scan or a compaction that one group takes. A tile is cut into runs of neighbouring
 * elements, one for each thread, and the runs are counted off in rows. */
#ifndef WEFT_DEVICELIB_TILE_H
#define WEFT_DEVICELIB_TILE_H

#include <stdint.h>

enum {
    RUN = 9, /* odd, so that threads which walk their runs together meet different memory banks */
    ROW = 16,
    RUNS = ROW * ROW,
    TILE = RUN * RUNS
};

static inline int64_t tile_count(int64_t elements)
{
    return (elements + TILE - 1) / TILE;
}

static inline int tile_length(int64_t tile, int64_t elements)
{
    return elements - TILE * tile < TILE ? (int)(elements - TILE * tile) : TILE;
}

#endif
