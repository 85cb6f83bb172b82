/* A fused run on the CPU: skewed tiles that stay in a core's cache.
 *
 * Each launch lags behind those that it depends on. At its position plus its `lag`, no item comes
 * before one that it needs, in any dimension, so boxes in those skewed positions may be run in
 * order, each through all the launches. A thread cuts the inner dimensions into strips, and streams
 * along the outer one, so that what a launch writes is still near when the next reads it.
 *
 * Threads get bands of the outer dimension. A band narrows from launch to launch, by `lead` at its
 * start and `lag` at its end, and so needs nothing from its neighbours. That leaves a wedge between
 * two bands, the seam. A thread goes on into it if the next band has begun, as it usually has.
 * Otherwise it is left for whichever of the two ends last. So no thread ever waits, and no item is
 * run twice.
 *
 * A periodic boundary joins the two ends of the outer dimension, which no lag can bridge. The few
 * items that reach so far, and all that need them, form the rim. It is left out of the tiles, and
 * run after them, launch by launch. */
#ifndef WEFT_BACKENDS_CPU_TILING_H
#define WEFT_BACKENDS_CPU_TILING_H

#include "backends/cpu/run.h"

struct tiled_launch {
    int axis[GRID_DIMENSIONS]; /* these are the chain_link's */
    int64_t origin[GRID_DIMENSIONS], fold;
    struct box range;
    struct box positions; /* without the rim */
    struct box rim[2];    /* as ranges of items, which may be empty */
    int64_t lag[GRID_DIMENSIONS], lead[GRID_DIMENSIONS];
    uint32_t flags; /* for its tasks */
};

/* A run's `schedule`. */
struct tiling {
    int outer;
    struct box extent; /* of its large launches. The tiles at each end take all beyond */
    int64_t tile[GRID_DIMENSIONS]; /* 0 for a dimension that is not cut */
    int64_t seam;                  /* the widest, which no band may be narrower than */
    bool is_long;                  /* it is worth calling a team that may be late */
    struct tiled_launch launches[];
};

/* As a back end's `fuse`. */
void tiling_choose(const struct cpu_device *device, const struct chain *chain, size_t first,
                   size_t end, struct fusion *fusion);

/* ---- One execution (tiles.c) ---- */

enum { MOST_BANDS_EACH = 4 };

struct band {
    atomic_bool is_taken;
    /* For the seam at its start: */
    _Atomic int64_t strips_begun; /* of this band, far enough for it */
    int64_t strips_sewn;
    atomic_int sides_done;
};

struct bands {
    const struct tiling *tiling;
    int count;
    struct band *each;
};

/* `room` is for MOST_BANDS_EACH for each thread. */
void bands_start(struct bands *bands, const struct tiling *tiling, int threads, struct band *room);

/* Runs the thread's own bands, and then any that others have not reached. */
void tiles_run(const struct run *run, int thread, void **partials, void *scratch);

#endif
