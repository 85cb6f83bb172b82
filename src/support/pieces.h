/* The order of a kernel's floating product or user's reducer, as back ends see it. The range is cut
 * into pieces, each of which gives one value. Piece p joins slot p % WEFT_ABI_SLOTS, in turn, and
 * then the upper half of the slots joins the lower, until one is left. A group is a piece.
 * docs/kernels.md promises all of this, so nothing here may depend on more than the range. */
#ifndef WEFT_SUPPORT_PIECES_H
#define WEFT_SUPPORT_PIECES_H

#include "support/range.h"

struct pieces {
    int64_t side[3];  /* of each but the last along a dimension */
    int64_t along[3]; /* how many there are */
    int64_t count, slots;
};

/* A piece grows as the root of the range. So a few heavy items still fill a CPU, and many light
 * ones outweigh the combining of their lanes. */
static inline struct pieces cut_into_pieces(const weft_abi_kernel *kernel, const weft_range *range)
{
    enum { MOST_ITEMS = 1 << 16 };
    int64_t room = kernel->flags & WEFT_ABI_GROUPS ? 1 : 2;
    while (room > 1 && room < MOST_ITEMS && room * room / 4 < range_items(range)) room *= 2;
    struct pieces pieces = {.count = 1};
    for (int d = 0; d < 3; d++) {
        const int64_t length = range_length(range, d);
        pieces.side[d] = length < room ? length : room;
        pieces.along[d] = (length - 1) / pieces.side[d] + 1;
        pieces.count *= pieces.along[d];
        room /= pieces.side[d];
    }
    pieces.slots = pieces.count < WEFT_ABI_SLOTS ? pieces.count : WEFT_ABI_SLOTS;
    return pieces;
}

/* How many workers, up to `most`, may each take every so many pieces, and never share a slot. */
static inline int64_t workers_for_slots(int64_t slots, int64_t most)
{
    return most >= slots ? slots : INT64_C(1) << (63 - __builtin_clzll((uint64_t)most));
}

#endif
