/* A rectangle of words to copy. Packing, unpacking and a periodic rank's own ghosts are all lists
 * of these, so each takes one launch for a bundle of fields. */
#ifndef WEFT_BINDINGS_MPI_BLOCKS_H
#define WEFT_BINDINGS_MPI_BLOCKS_H

#include <stdint.h>

typedef struct weft_mpi_block {
    int64_t from, from_row; /* the first word, and the words from row to row */
    int64_t to, to_row;
    int16_t width, rows;
    uint8_t from_array, to_array; /* among the launch's sources, and its targets */
    uint8_t word_bytes;
} weft_mpi_block;

/* The bytes of a launch's sources, or of its targets. */
typedef struct weft_mpi_sizes {
    int64_t a, b, c, d;
} weft_mpi_sizes;

#endif
