/* A CloverLeaf input deck, read and checked. */
#ifndef HYDRO_DECK_H
#define HYDRO_DECK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kernels/region.h"

typedef struct deck_state {
    region region;
    int64_t number;
    int line;
} deck_state;

typedef struct deck {
    const char *path;
    char *text; /* as in the file */
    size_t text_bytes;
    deck_state *states; /* in the order of their numbers, so the background is first */
    size_t state_count;

    int64_t x_cells, y_cells;
    double xmin, xmax, ymin, ymax;
    double initial_timestep, timestep_rise, max_timestep;
    double end_time;
    int64_t end_step;
    int64_t summary_frequency, visit_frequency;
    int64_t test_problem;
    bool profiler_on;
} deck;

/* Fails, naming the line, on a deck that cannot be run as its author meant it. */
deck deck_read(const char *path);
void deck_free(deck *d);

#endif
