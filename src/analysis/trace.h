/* The trace of a kernel: one symbolic run of it, through its helpers, which lists every access to
 * its arrays or its group's, with the offset as a polynomial and with the items that are certain to
 * make it. Affine forms, footprints and dependences are all read off it.
 *
 * Signed arithmetic is taken not to overflow, since C leaves that undefined. Narrowing and unsigned
 * arithmetic do wrap, so a value that has been through them carries assumptions, which each launch
 * checks. */
#ifndef WEFT_ANALYSIS_TRACE_H
#define WEFT_ANALYSIS_TRACE_H

#include <weft/abi.h>

#include "analysis/affine.h"
#include "analysis/path.h"
#include "analysis/points_to.h"

typedef struct {
    int dimension;
    const poly *index;
} subscript;

/* A list of loads. */
typedef struct origin {
    const struct origin *rest;
    const object *object;
    const poly *offset;
} origin;

typedef struct traced_loop {
    const struct traced_loop *outer;
    const ir_stmt *stmt;
    int axis;          /* NO_AXIS when there are none left */
    const poly *trips; /* at most; or NULL */
    ir_var *counter;   /* is `first` + the axis throughout the body; or NULL */
    const poly *first;
    /* With TRACE_SYMBOLS: what its condition first compares, and what its only update adds or
     * subtracts. Each may be NULL. */
    const uniform *compared[2], *step;
} traced_loop;

typedef struct {
    kernel_access access; /* without its affine members */
    const object *object;
    const ir_array *array;   /* NULL for a group's */
    ir_stmt *stmt;           /* that makes it */
    const traced_loop *loop; /* the innermost in whose body it is, or NULL */
    bool may_wrap;           /* the offset itself assumes something */
    const poly *offset;      /* in bytes, or NULL */
    const guard *within;     /* holds whenever it is made: the conditions of the loops around it */
    const fit *fits;         /* what those two assume */
    const guard *needs;      /* holds too, and is of the kernel's values alone */
    path certain;
    LIST(subscript) subscripts; /* those that C declares to be within the array's own extents */
    int line;                   /* in the kernel's own file */

    /* What it is certain to do. Where it stands for its twin on the other side of a condition too,
     * that is what both do. */
    bool is_plain_store, may_be_atomic, has_twin;
    const uniform *stored; /* if every item stores this one value */
    const origin *source;  /* the value, or part of it, may be just what this load gave */
} traced_access;

typedef struct {
    const poly *extents[WEFT_ABI_MAX_RANK]; /* NULL where only the expression will do */
    bool is_written;                        /* with TRACE_SYMBOLS */
    bool is_incomplete;                     /* some of its accesses are not listed */
} traced_array;

/* The trace of one item takes the indices as uniforms, so it follows any arithmetic on them.
 *
 * TRACE_SYMBOLS is of all items, and gives an integer that it does not know a symbol (poly.h), so
 * that `start[j] + i` still moves with i. It lists every access to the kernel's local arrays too,
 * and leaves the last axis unused.
 *
 * TRACE_BOUNDS is of all items too. Its only symbols are for an integer that is one of two, as an
 * upwind neighbour's subscript is, and its `needs` include conditions on the indices. */
typedef enum { TRACE_ALL_ITEMS, TRACE_ONE_ITEM, TRACE_SYMBOLS, TRACE_BOUNDS } trace_scope;

typedef struct {
    trace_scope scope;
    algebra algebra;
    points *points;
    LIST(traced_access) accesses;
    LIST(const traced_loop *) loops; /* of the kernel's own function */
    traced_array *arrays;
    int axes;        /* how many are in use */
    bool has_labels; /* a jump may pass a condition by, so `needs` means nothing */
} trace;

trace *trace_kernel(ir_unit *unit, ir_kernel *kernel, trace_scope scope);
void trace_destroy(trace *t);

#endif
