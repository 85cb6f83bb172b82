/* Independence: that no two iterations touch one byte which either writes.
 *
 * Where dependence.h lists what is certain, this lists all that is possible. Strides, bounds and
 * pointers are arguments, so the proof is the launch's. The compiler only asks whether a typical
 * launch would pass. Answers live as long as the trace, which has TRACE_SYMBOLS.
 *
 * What the program promises is in attributes. The launcher's indices have the promise of the
 * directive, unless the kernel is `unproven` or the array `unvouched`. An index with `extents`, an
 * item loop and a plain loop have that of their own `parallel`. */
#ifndef WEFT_ANALYSIS_INDEPENDENCE_H
#define WEFT_ANALYSIS_INDEPENDENCE_H

#include <weft/abi_footprint.h>

#include "analysis/trace.h"

typedef struct {
    const traced_access *traced; /* the first of those that it stands for */
    const guard *domain;
    const poly *offset, *row; /* without symbols; NULL where the flags say so */
    weft_abi_access fields;   /* without what those give */
} possible_access;

typedef struct {
    int64_t array;
    const guard *domain;
    const fit *fit;
} assumption;

typedef struct {
    trace *trace;
    int axes; /* the last stands for symbols */
    LIST(possible_access) accesses;
    LIST(assumption) assumptions;
} possible_accesses;

/* Of the kernel's arrays and its local arrays, but not of reductions, or of a statement that is
 * `uncontested`: one item runs it, on memory that nothing else touches. */
possible_accesses find_possible_accesses(trace *t);

/* A bit for each index whose loop lay around that of the index `axis`. */
unsigned outer_indices(const ir_kernel *kernel, int axis);

/* A bit for each index, and for each loop that some guards mention. */
unsigned bounded_axes(const guard *g);

/* Whether an access lies in the body of a loop. */
bool lies_in(const traced_access *access, const traced_loop *loop);

/* ---- likely_conflicts.c ---- */

typedef struct {
    int axis;
    unsigned same;
    const traced_loop *loop;     /* only the accesses in it count; NULL for all */
    LIST(const object *) shared; /* the local arrays that count */
    bool trusts_promises;
    bool is_wary; /* a pair counts if real launches often fail on it, as with a[i] = a[i] / a[k] */
} conflict_query;

typedef struct {
    const traced_access *store, *other; /* NULL if there is none */
} likely_conflict;

/* Two accesses to one array that would fail the proof in a launch where arrays do not overlap, rows
 * are longer than the loops over them, and no two arguments are related. */
likely_conflict find_likely_conflict(const possible_accesses *all, const conflict_query *query);

#endif
