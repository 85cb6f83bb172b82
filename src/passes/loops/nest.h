/* What the files of count-loops share. nest.c finds the loops that become indices, and changes
 * nothing, since the points-to analysis knows nodes by their addresses. count_loops.c rewrites. */
#ifndef WEFT_PASSES_LOOPS_NEST_H
#define WEFT_PASSES_LOOPS_NEST_H

#include <weft/types.h>

#include "passes/loops/loops.h"

/* A variable that each iteration moves by the same int64, which the prologue can work out. */
typedef struct {
    ir_var *var;
    ir_expr *step;
} induction;

typedef struct {
    ir_stmt *loop;
    loop_counter counter;
    ir_expr *first, *bound, *step; /* in the prologue's terms */
    stmt_list sunk;                /* what stood before it, and each item will run */
} nest_level;

typedef struct {
    nest_level levels[WEFT_MAX_DIMENSIONS]; /* outermost first */
    int count;
    LIST(induction) linear; /* of the outermost */
} loop_nest;

/* Returns false after an error. */
bool find_nest(loop_view *l, loop_nest *nest);

#endif
