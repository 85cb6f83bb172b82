/* Footprints: which elements of an array an item reads and writes, dimension by dimension, and the
 * bounds on bytes and subscripts that each launch works out. Answers live as long as the trace. */
#ifndef WEFT_ANALYSIS_FOOTPRINT_H
#define WEFT_ANALYSIS_FOOTPRINT_H

#include "analysis/trace.h"

/* Both ends are inside, and are of the indices and the kernel's values. NULL is no limit. */
typedef struct {
    const poly *low, *high;
} interval;

/* It holds all of some accesses of one item, in a launch where the array is WEFT_ABI_AFFINE. */
typedef struct {
    bool is_used;
    interval subscripts[WEFT_ABI_MAX_RANK]; /* outermost first */
    int64_t first_byte, last_byte;          /* within an element */
} footprint_box;

typedef struct {
    int rank; /* an array without extents has one dimension */
    footprint_box reads, writes, both;
    /* The terms in the indices that all its offsets have, or 0 if they differ. NULL if the array is
     * not affine in any launch. */
    const poly *stride;
    bool may_be_unreached; /* a WEFT_ABI_REACHED bound stands for each of its accesses */
} array_footprint;

array_footprint footprint_of(trace *t, const ir_array *array);

/* The values that form + [least, greatest] takes on a domain. The form has no constant term, so
 * accesses that differ by a constant make one bound. See weft_abi_bound. */
typedef struct {
    struct {
        int64_t kind, array, dimension, least_allowed, greatest_allowed;
        const guard *domain;
        const poly *form;
    } key;
    int64_t least, greatest;
} footprint_bound;

typedef struct {
    array_footprint *arrays;
    LIST(footprint_bound *) bounds; /* the certain ones first */
} footprints;

footprints find_footprints(trace *all);

/* Whether the trace of one item may know more, as it does of a[i / 2]. */
bool has_doubtful_accesses(const trace *all);
/* From that trace, the certain bounds of the accesses that are doubtful in the other. */
footprints find_item_footprints(trace *one, const trace *all);

#endif
