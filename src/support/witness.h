/* The search for a witness of a dependence: two points at which two accesses share a byte. */
#ifndef WEFT_SUPPORT_WITNESS_H
#define WEFT_SUPPORT_WITNESS_H

#include "support/domain.h"

/* start + scale * slopes . point */
struct address {
    const int64_t *slopes;
    int64_t scale;
    wide start;
};

/* Each point of a domain touches so many bytes. If `source` has slopes, the points at which it is
 * the same address do not count. Nor do two points with the same source. If `row` has slopes in
 * both touches, only points with the same row count. */
struct touch {
    const struct domain *domain;
    int64_t bytes;
    struct address at, source, row;
};

/* Masks have a bit for each axis. */
struct witness {
    int axes;
    struct touch touches[2];
    unsigned same;     /* the points agree in all of these */
    unsigned apart[2]; /* and differ in some axis of each of these that is not 0 */
    int64_t points[2][WEFT_ABI_MAX_AXES]; /* the result */
};

enum finding { WITNESS_NONE, WITNESS_UNDECIDED, WITNESS_FOUND };

/* WITNESS_FOUND comes with points that it has checked, and WITNESS_NONE is a proof. It spends what
 * it tries from `budget`, and gives up on numbers near 2^60. It takes no axis to have more than
 * 2^40 points, nor to move an access by more bytes than memory has. */
enum finding witness_find(struct witness *witness, int *budget);

#endif
