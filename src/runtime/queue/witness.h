/* The search for a witness of a dependence: two points at which two accesses share a byte. */
#ifndef WEFT_RUNTIME_QUEUE_WITNESS_H
#define WEFT_RUNTIME_QUEUE_WITNESS_H

#include "runtime/queue/domain.h"

/* start + scale * slopes . point */
struct address {
    const int64_t *slopes;
    int64_t scale;
    wide start;
};

/* Each point of a domain touches so many bytes. If `source` has slopes, the points at which it is
 * the same address do not count. Nor do two points with the same source. */
struct touch {
    const struct domain *domain;
    int64_t bytes;
    struct address at, source;
};

/* Masks have a bit for each axis. */
struct witness {
    int axes;
    struct touch touches[2];
    unsigned same;     /* the points agree in all of these */
    unsigned apart[2]; /* and differ in some axis of each of these that is not 0 */
    int64_t points[2][WEFT_ABI_MAX_AXES]; /* the result */
};

/* Returns true only with points that it has checked. It may miss some: it spends what it tries from
 * `budget`, and gives up on numbers near 2^60. */
bool witness_find(struct witness *witness, int *budget);

#endif
