/* The trace of a kernel: one symbolic run of it, through its helpers, which lists every access to
 * an array with its offset as a polynomial and with the items that are certain to make it.
 *
 * Signed arithmetic is taken not to overflow, since C leaves that undefined. Narrowing and unsigned
 * arithmetic do wrap, so a value that has been through them carries assumptions, which each launch
 * checks. */
#ifndef WEFT_ANALYSIS_TRACE_H
#define WEFT_ANALYSIS_TRACE_H

#include <weft/abi.h>

#include "analysis/analysis.h"
#include "analysis/path.h"
#include "analysis/points_to.h"

typedef struct {
    int dimension;
    const poly *index;
} subscript;

typedef struct {
    kernel_access access; /* without its affine members */
    const ir_array *array;
    const poly *offset;  /* in bytes, or NULL */
    const guard *within; /* holds whenever it is made: the conditions of the loops around it */
    const fit *fits;     /* what those two assume */
    path certain;
    LIST(subscript) subscripts; /* those that C declares to be within the array's own extents */
} traced_access;

typedef struct {
    const poly *extents[WEFT_ABI_MAX_RANK]; /* NULL where only the expression will do */
    bool is_incomplete;                     /* some of its accesses are not listed */
} traced_array;

typedef struct {
    algebra algebra;
    points *points;
    LIST(traced_access) accesses;
    traced_array *arrays;
    int axes; /* how many are in use */
} trace;

/* The trace of one item takes the indices as uniforms, so it follows any arithmetic on them. */
typedef enum { TRACE_ALL_ITEMS, TRACE_ONE_ITEM } trace_scope;

trace *trace_kernel(ir_unit *unit, ir_kernel *kernel, trace_scope scope);
void trace_destroy(trace *t);

#endif
