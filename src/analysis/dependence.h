/* Dependences between items: where two of them may be certain to touch one byte.
 *
 * The range is an argument, and over one item nothing depends on anything. So the source alone
 * only rules dependences out. For the rest this lists the sites, and each launch looks among them
 * for a witness. Answers live as long as the trace. */
#ifndef WEFT_ANALYSIS_DEPENDENCE_H
#define WEFT_ANALYSIS_DEPENDENCE_H

#include <weft/abi_footprint.h>

#include "analysis/footprint.h"

/* Whether the subscripts show that no two items touch one element. */
bool items_keep_apart(trace *t, const array_footprint *footprint);

/* An index along which all items make one plain store, while other accesses move; or NULL. */
const ir_var *colliding_index(trace *t, const traced_access *access);

/* An access that every point of a domain is certain to make. */
typedef struct {
    const guard *domain;
    const poly *offset, *source;
    const poly *stored; /* in the trace of one item, what tells its value from another's; or NULL */
    weft_abi_site row;  /* without what those give */
} dependence_site;

typedef LIST(dependence_site) dependence_sites;

/* At most so many, stores first. None if the kernel has no store that could be a witness. */
dependence_sites find_dependence_sites(trace *t, int limit);

#endif
