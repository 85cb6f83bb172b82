/* Affine forms: subscripts and loop bounds as sums of the indices and of loop counters.
 *
 * These are the answers that passes use, as IR in the unit's arena. All are read off one symbolic
 * run of the kernel (trace.h), whose values are polynomials (poly.h). They describe the tree as it
 * is when asked, and are no part of the IR's text, so each pass asks for itself. */
#ifndef WEFT_ANALYSIS_AFFINE_H
#define WEFT_ANALYSIS_AFFINE_H

#include "ir/ir.h"

/* ---- The kernel's arrays ---- */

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
     * in every launch whose footprint has WEFT_ABI_AFFINE for the array, which rules out
     * wrap-around. The expressions are int64 and of the kernel's values alone, and constants where
     * they can be. Copy one before putting it in a tree. */
    bool is_affine;
    ir_expr *base, *stride[3];
    int64_t constant, shift[3];
    int family; /* within one array, equal for accesses with the same base and stride */
} kernel_access;

struct access_set {
    LIST(kernel_access) list; /* in the order of the source */
    bool is_complete;         /* the list holds every access to the array */
};

/* Fills `accesses` of each of the kernel's arrays. */
void list_accesses(ir_unit *unit, ir_kernel *kernel);

/* ---- Loops, and a group's arrays, in the kernel's own function ---- */

/* A loop whose variable goes up by one in each iteration, between constants. */
typedef struct {
    const ir_stmt *loop;
    ir_var *var;
    int64_t first, count; /* it takes no other values in the loop's body */
    int64_t factor;       /* of the variable, in a subscript */
    bool in_items;        /* it is an item loop, or lies in one */
} affine_counter;

/* The element `constant + the sum of factor * var` of a group's array. No number in it is beyond
 * AFFINE_LARGEST in size, so the sum cannot overflow. */
typedef struct {
    const ir_expr *element; /* the EXPR_DEREF */
    const ir_var *array;
    int64_t constant;
    LIST(affine_counter) counters; /* outermost first; no factor is 0 */
} affine_subscript;

enum { AFFINE_LARGEST = 1 << 20 };

typedef struct {
    const ir_stmt *loop;
    ir_expr *trips;
} affine_loop;

typedef struct {
    LIST(affine_subscript) subscripts;
    LIST(affine_loop) loops;
} affine_forms;

affine_forms find_affine_forms(ir_unit *unit, ir_kernel *kernel);
/* NULL if the subscript has no such form. */
const affine_subscript *affine_subscript_of(const affine_forms *forms, const ir_expr *element);
/* The most iterations that a loop or an item loop makes, as an int64 of the kernel's values alone,
 * which is negative or 0 for none; or NULL. Copy it before putting it in a tree. */
const ir_expr *affine_trips_of(const affine_forms *forms, const ir_stmt *loop);

#endif
