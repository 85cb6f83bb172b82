/* Recognising reductions. One accumulator is followed at a time, from the variable that names it
 * through local pointers and into helpers. Each statement that accumulates into it becomes a
 * STMT_REDUCE, and whatever still mentions it afterwards is a use that an order of items could
 * change. */
#ifndef WEFT_PASSES_FIND_REDUCTIONS_H
#define WEFT_PASSES_FIND_REDUCTIONS_H

#include "ir/ir.h"

/* How a floating minimum or maximum treats a NaN. */
enum { NAN_KEPT = 1, NAN_DROPPED = 2, NAN_COMPARED = 4 };

typedef struct {
    ir_unit *unit;
    ir_accumulator *accumulator;
    /* A group variable that is on trial, where a refusal only sets `failed`; otherwise NULL. The
     * first update then decides what kind the accumulator is. */
    ir_var *scalar;
    bool is_trial; /* the same for one that a pointer names */
    /* `m = m > x ? m : x` keeps any NaN. The plain loop's result then hangs on their order, and
     * OpenMP's on the threads. */
    bool admits_nan;
    bool failed;
    unsigned nan_styles;
    bool compares;   /* an update is a comparison, and no function */
    bool takes_ties; /* so that a zero of the other sign replaces the old one */
    /* For a group's fmin or fmax: whether any term was a number, which replaces a NaN. */
    ir_accumulator *witness;
    ir_function *loc_helper; /* the plain weft_loc_min or weft_loc_max that an update called */

    /* The variables that point at it. For an array, each has an int64 that takes its place. */
    struct {
        ir_var *key, *value;
    } *pointers;
    LIST(struct helper_clone {
        const ir_function *helper;
        const char *binding;
        ir_function *clone;
    })
    clones;
} finder;

/* find_reductions.c: rewrites a block in place, and returns whether every use was an update. */
bool rewrite_updates(finder *f, ir_block *block);

/* reduction_shapes.c */
bool points_at_accumulator(finder *f, const ir_expr *pointer);
/* Whether an expression is the accumulator, or an element of it. */
bool is_accumulator(finder *f, const ir_expr *expr);
/* Which element a pointer points at, as an int64. */
ir_expr *accumulator_element(finder *f, const ir_expr *pointer);
/* Whether an element's number is even or odd, as 0 or 1; or -1 if that is not known. */
int place_in_pair(finder *f, const ir_expr *element);
/* The first variable in an expression that is or points at the accumulator, or NULL. */
ir_expr *find_mention(finder *f, ir_expr *expr);
/* If a statement is an update, appends what it becomes and returns true; also if it is refused. */
bool match_update(finder *f, ir_stmt *stmt, ir_block *out);
void refuse_use(finder *f, ir_place place, const char *problem);

#endif
