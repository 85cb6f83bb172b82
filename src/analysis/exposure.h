/* Whether a block may read an object before it has assigned it, and whether it is certain to assign
 * it. That is what decides if a loop's iterations can each have a copy of their own. */
#ifndef WEFT_ANALYSIS_EXPOSURE_H
#define WEFT_ANALYSIS_EXPOSURE_H

#include "analysis/points_to.h"

typedef struct {
    const object *object;
    const ir_type *type;
    bool is_exposed;  /* a read may see the value that it had before the block */
    bool is_definite; /* every path to the block's end, or to a `continue`, assigns all of it */
} exposure;

typedef LIST(exposure) exposures;

/* Answers for each of the list. Calls are followed, and the members of a struct are told apart. */
void find_exposures(frame *f, ir_block block, exposures list);

#endif
