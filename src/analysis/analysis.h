/* What emitters can ask about a kernel, beyond the members that ir/ir.h marks "analysis".
 *
 * What analyse_unit leaves in a group kernel:
 *  - Every item loop is in the kernel's own function, and so is every variable that is_group.
 *  - Every thread of a group may run the code outside item loops and STMT_ONCE, with its own copy
 *    of each variable that is not is_shared, and all of them take the same path through it.
 *  - A shared variable is a local, never a parameter. Its STMT_DECLARE has no value and is not
 *    `zeroed`, and its `length` mentions only the kernel's parameters, none of which is assigned.
 *  - The variable of a group's accumulator is neither an array nor shared, and holds the identity
 *    as its loop starts. Every thread combines all the partial results into its own copy.
 *  - The same thread runs every STMT_ONCE and every in_order loop.
 *  - The bounds of an item loop do not change while it runs. An in_order loop is the exception, and
 *    one thread runs it, bounds included.
 *  - Barriers stand only outside item loops and STMT_ONCE, and no jump leaves either. The kernel
 *    does not end with a barrier, so a thread that goes on to another group needs one of its own.
 */
#ifndef WEFT_ANALYSIS_ANALYSIS_H
#define WEFT_ANALYSIS_ANALYSIS_H

#include "ir/ir.h"

/* One load or store of a kernel's array. A helper's are listed once for each call. */
typedef struct {
    ir_expr *lvalue; /* the whole EXPR_DEREF or EXPR_MEMBER; NULL for atomics, memcpy and memset */
    int64_t bytes;
    bool is_written, is_atomic;
    bool in_helper;
    bool always; /* every item makes it: no condition, loop or earlier exit stands in its way */

    /* If is_affine, item (i, j, k) accesses the array at the byte
     *
     *     base + constant + stride . ((i, j, k) + shift)
     *
     * in every launch whose reach has WEFT_ABI_AFFINE for the array, which rules out wrap-around.
     * The expressions are int64 and of the kernel's values alone, and constants where they can be.
     * Copy one before putting it in a tree. */
    bool is_affine;
    ir_expr *base, *stride[3];
    int64_t constant, shift[3];
    int family; /* within one array, equal for accesses with the same base and stride */
} kernel_access;

struct access_set {
    LIST(kernel_access) list; /* in the order of the source */
    bool is_complete;         /* the list holds every access to the array */
};

/* Fills `accesses` of each of the kernel's arrays. analyse_unit has done so; call it again on a
 * copy, or after a rewrite, to get that tree's own nodes. */
void list_accesses(ir_unit *unit, ir_kernel *kernel);

#endif
