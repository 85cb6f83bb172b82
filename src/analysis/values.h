/* The values that a trace's polynomials take in one launch, at the items of a box. */
#ifndef WEFT_ANALYSIS_VALUES_H
#define WEFT_ANALYSIS_VALUES_H

#include "analysis/trace.h"
#include "support/sites.h"

typedef struct {
    const algebra *algebra;
    const char *arguments;
    struct sites *sites;     /* gains each known value that is read */
    uint64_t values_read;    /* a bit for each of them */
    const traced_loop *loop; /* the innermost, whose axis may occur */
} evaluator;

/* False if it is not linear, or is vast. */
bool evaluate_poly(evaluator *e, const poly *p, const struct box *items, struct linear_form *form);

/* Whether all the assumptions are sure to hold, and likewise the guards. */
bool fits_hold(evaluator *e, const fit *fits, const struct box *items);
bool guards_hold(evaluator *e, const guard *guards, const struct box *items);

/* Trims items off a box for which a guard is sure to fail. */
void trim_to_guards(evaluator *e, const guard *guards, struct box *items);

#endif
