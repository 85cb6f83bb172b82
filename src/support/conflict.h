/* Whether two accesses may make one iteration of a loop depend on another. The compiler asks this
 * of a typical launch, to choose indices, and libweft of the real one, to prove the choice. */
#ifndef WEFT_SUPPORT_CONFLICT_H
#define WEFT_SUPPORT_CONFLICT_H

#include "support/witness.h"

/* An access with the numbers of one launch. */
struct placed_access {
    const weft_abi_access *fields;
    struct touch touch;
};

/* It is about two points that agree on the axes `same`, and differ on `axis`. */
struct question {
    int axes, axis;
    unsigned same;
    int64_t changing_arrays; /* see weft_abi_array_bit: another name may write them */
    bool rows_are_apart;     /* different stored pointers lead to different bytes */
};

/* Whether the two cannot be swapped, if they touch one byte. */
bool accesses_clash(const weft_abi_access *a, const weft_abi_access *b);

/* The two are in one array, or in two whose addresses have one origin. If too little is known of
 * where they lie, that counts as WITNESS_FOUND. */
enum finding conflict_find(const struct placed_access *a, const struct placed_access *b,
                           struct question question, int *budget);

#endif
