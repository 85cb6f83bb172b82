/* A sweep: a run of stencil launches as one GPU kernel. A back end plans it, and a pass writes it.
 *
 * Space is cut into tiles, and a block owns one. It walks through the tile along z, a slice at a
 * time: a row in two dimensions, where y is not used, and a plane in three. Each array that the run
 * writes has a ring of a few slices in local memory, which stands in for it. In each turn the block
 * loads one slice into each ring, runs each stage on one slice, some turns behind the stages that
 * it depends on, and stores the finished slice of each ring. What no one will read is not stored.
 *
 * Blocks never wait for each other. Each recomputes the halo that it needs around its tile, in a
 * window that is that much wider, and stores only its own cells. Where that would overwrite another
 * block's halo before it is loaded, an earlier launch of the same kernel saves all halos.
 *
 * A `reach` is a box about a tile: lo counts from the tile's first cell, and hi from its end. An
 * age is how many turns after its z a slice is touched. All of this compares and hashes as bytes.
 */
#ifndef WEFT_SUPPORT_SWEEP_H
#define WEFT_SUPPORT_SWEEP_H

#include "support/sites.h"

enum {
    SWEEP_STAGES = 64,
    SWEEP_RINGS = 32,
    SWEEP_TAPS = 768,
    SWEEP_VALUES = 512,
    SWEEP_STORES = 10
};

/* The values of the second index of a sweep's kernel. The first counts through the tiles. */
enum { SWEEP_WORKS, SWEEP_SAVES };

struct sweep_ring {
    /* Cell c is the number at first + pitch . c from the pointer of one launch's array. Only those
     * in [low, high) may exist. */
    int32_t part, array;
    struct number_type type;
    int64_t first, pitch[GRID_DIMENSIONS], low, high;
    struct box cells; /* that the run may touch */

    int32_t load_age, store_age, depth;
    struct box reach; /* of what is loaded */
    struct box loaded, not_loaded;
    int32_t store_count;
    struct box stored[SWEEP_STORES], not_stored;
    bool is_saved;
    int64_t saved_at; /* among a tile's saved bytes */
};

/* A site that goes to a ring. The item at position p touches a cell in p + [lo, hi). */
struct sweep_tap {
    uint32_t node;
    uint8_t ring;
    bool writes;
    int8_t lo[GRID_DIMENSIONS], hi[GRID_DIMENSIONS];
};

/* Its index k at position p is first[k] + steps[k] . p. */
struct index_map {
    int64_t first[3], steps[3][GRID_DIMENSIONS];
};

/* Some items of a launch, without the outermost statements that are `omitted`. */
struct sweep_stage {
    int32_t part, age, first_tap, tap_count;
    uint64_t omitted;
    struct index_map indices;
    struct box positions, reach;
    bool is_thin; /* few turns or few blocks run it, and only those meet its barriers */
    bool waits_before, waits_after;
};

struct sweep {
    int32_t threads, resident;
    int32_t window[2];
    int64_t origin[GRID_DIMENSIONS], own[GRID_DIMENSIONS], tiles[GRID_DIMENSIONS];
    struct box reach;                 /* of the window */
    int32_t first_turn, last_turn;    /* from the tile's first slice, and from its end */
    int64_t local_bytes, saved_bytes; /* of a tile */
    bool is_static;                   /* its local memory */
    bool waits_to_store, waits_to_turn;

    int32_t stage_count, ring_count, tap_count, value_count;
    struct sweep_stage stages[SWEEP_STAGES];
    struct sweep_ring rings[SWEEP_RINGS];
    struct sweep_tap taps[SWEEP_TAPS];
    struct sweep_value {
        int64_t part;
        struct known_value known;
    } values[SWEEP_VALUES]; /* that the launches must have */
};

static inline int64_t sweep_tiles(const struct sweep *sweep)
{
    return sweep->tiles[0] * sweep->tiles[1] * sweep->tiles[2];
}

static inline int64_t sweep_window_cells(const struct sweep *sweep)
{
    return (int64_t)sweep->window[0] * sweep->window[1];
}

/* The cells of a reach, from the tile's first. */
static inline struct box sweep_cells(const struct sweep *sweep, struct box reach)
{
    for (int d = 0; d < GRID_DIMENSIONS; d++) reach.hi[d] += sweep->own[d];
    return reach;
}

#endif
