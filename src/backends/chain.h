/* A chain: launches that follow each other on a queue, as the planner describes them to a back end,
 * which picks the runs that it can do as one.
 *
 * The launches' ranges differ in their bounds, their number of indices and what each index means.
 * So items are given positions on one grid of three dimensions, which follow the memory that they
 * touch: x along rows, y across rows, and z across planes. A loop over a column of ghost cells then
 * lies beside the cells that it copies. Everything here is in those terms, and is exact or errs on
 * the safe side. None of it depends on the arrays' contents, so it holds for each repeat. */
#ifndef WEFT_BACKENDS_CHAIN_H
#define WEFT_BACKENDS_CHAIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "support/arena.h"
#include "support/box.h"

enum { LONGEST_CHAIN = 256 };

/* A stretch of memory that the chain's arrays lie in. Two objects share no byte. Its cell (x, y, z)
 * is pitch . (x, y, z) bytes from its start. */
struct chain_object {
    int64_t pitch[GRID_DIMENSIONS]; /* 0 for a dimension that it does not have */
    int64_t low, high;              /* the host's addresses of all that may be touched */
};

/* A launch's reads of one array, or its writes. */
struct chain_touch {
    bool is_used;
    /* The item at position p touches only the cells p + offsets. Otherwise they mean nothing. */
    bool is_stencil;
    bool is_certain; /* and there is one offset, and each item writes all of that cell */
    struct box offsets;
};

enum { NEVER_DEAD = INT32_MAX };

/* Goes with a weft_abi_array. */
struct chain_array {
    uint32_t object; /* if it is touched */
    struct chain_touch reads, writes;
    /* No launch after this one reads what is written here, and neither can the host, since the
     * chain overwrites it all. So a run that holds that launch need not store it. */
    uint32_t last_reader; /* or NEVER_DEAD */
};

enum dependence_kind { READ_AFTER_WRITE, WRITE_AFTER_READ, WRITE_AFTER_WRITE };

/* Some items of a launch must follow some of an earlier one. The later item's position less the
 * earlier's is in `distances`. Those that follow from others, by way of a launch between that
 * overwrites the bytes, are left out. */
struct dependence {
    uint32_t earlier;
    uint16_t earlier_array, array;
    enum dependence_kind kind;
    /* The ranges are the same, and each item depends on the same item alone. */
    bool is_pointwise;
    struct box distances;
    struct box waiting; /* the positions of the later launch's items that it may concern */
};

/* One launch. Along dimension d, an item's position is origin[d] plus its index number axis[d], or
 * just origin[d] if that is negative. An index that is no dimension's axis must not be cut. */
struct chain_link {
    int axis[GRID_DIMENSIONS];
    int64_t origin[GRID_DIMENSIONS];
    /* If not 0, it is a flat loop over rows of so many items. Its one index i then counts as two:
     * i modulo this, and i divided by it, rounded down. Its first and last rows may be partial. */
    int64_t fold;
    struct box positions;
    const struct chain_array *arrays;
    const struct dependence *dependences;
    size_t dependence_count;
};

struct chain {
    const struct launch *launches;
    const struct chain_link *links; /* one for each */
    size_t count;
    const struct chain_object *objects;
    size_t object_count;
    bool is_forced; /* fuse all that can be, whether or not it pays, and in small pieces */
    /* These last while the chain is planned. The notes are the back end's own, and at first NULL.
     */
    arena *memory;
    void **notes;
};

/* A back end's choice of one run. */
struct fusion {
    size_t count; /* of launches: at least 1 */
    /* From malloc, or NULL. The runtime keeps it with the plan, and shows it to prepare and launch
     * as the first launch's `schedule`. It must hold no address of the program's. */
    void *schedule;
    /* If the run stops short: why the next launch does not join, as a constant sentence such as
     * "its range differs", and any dependence of that launch which is to blame. */
    const char *reason;
    const struct dependence *culprit;
    bool drops_stores; /* it heeds last_reader, which the profile's count of bytes should too */
    size_t bytes;      /* that the run moves, if the back end counts them itself; or 0 */
};

#endif
