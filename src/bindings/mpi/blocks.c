/* The kernel that packs and unpacks halos. Its arrays have extents, so the runtime checks the size
 * of each field, and a field need not be a buffer. */
#include "blocks.h"

#include <weft/kernel.h>

/* A face across the first index is many short rows, and then the items take a row each. */
enum { SHORTEST_SHARED_ROW = 8 };

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define COPY_BLOCK(word)                                                                         \
    const word *source = (const word *)from + b.from;                                            \
    word *target = (word *)to + b.to;                                                            \
    if (b.width < SHORTEST_SHARED_ROW) {                                                         \
        WEFT_FOR_ITEMS(y, 0, b.rows)                                                             \
            for (int x = 0; x < SHORTEST_SHARED_ROW - 1; x++) {                                  \
                target[y * b.to_row + x] = source[y * b.from_row + x];                           \
                if (x + 1 == b.width) break;                                                     \
            }                                                                                    \
    } else {                                                                                     \
        WEFT_FOR_ITEMS(y, 0, b.rows)                                                             \
            WEFT_FOR_ITEMS(x, 0, b.width) target[y * b.to_row + x] = source[y * b.from_row + x]; \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

WEFT_KERNEL void weft_mpi_copy(weft_index block, const weft_mpi_block *blocks,
                               weft_mpi_sizes from_bytes, const uint8_t from0[from_bytes.a],
                               const uint8_t from1[from_bytes.b], const uint8_t from2[from_bytes.c],
                               const uint8_t from3[from_bytes.d], weft_mpi_sizes to_bytes,
                               uint8_t to0[to_bytes.a], uint8_t to1[to_bytes.b],
                               uint8_t to2[to_bytes.c], uint8_t to3[to_bytes.d])
{
    const weft_mpi_block b = blocks[block];
    const int f = b.from_array, t = b.to_array;
    const uint8_t *from = f == 0 ? from0 : f == 1 ? from1 : f == 2 ? from2 : from3;
    uint8_t *to = t == 0 ? to0 : t == 1 ? to1 : t == 2 ? to2 : to3;
    if (b.word_bytes == 8) {
        COPY_BLOCK(uint64_t)
    } else if (b.word_bytes == 4) {
        COPY_BLOCK(uint32_t)
    } else {
        COPY_BLOCK(uint8_t)
    }
}
