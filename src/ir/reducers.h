/* What each kind of reduction means: an identity, and a way to combine two values. Targets build
 * their partial results from these two, and add only what makes sums, minima and maxima fast. */
#ifndef WEFT_IR_REDUCERS_H
#define WEFT_IR_REDUCERS_H

#include <weft/abi.h>

#include "ir/ir.h"

typedef struct {
    const char *word;   /* in its mark, after WEFT_, and in the runtime's and the GPUs' names */
    const char *action; /* of an update, for messages */
    const char *symbol; /* C's operator, or NULL if it is not one */
    ir_op op;           /* that operator */
    int identity;       /* its identity */
} ir_reducer_row;

extern const ir_reducer_row ir_reducer_rows[REDUCE_KINDS];

/* The kind that combines by an operator, or REDUCE_NONE. */
ir_reduction ir_reduction_by(ir_op op);

/* Whether it is an array, such as a histogram. */
bool ir_reduces_elements(const ir_accumulator *accumulator);
/* How many elements it has, or -1 if that is not a small constant. */
enum { IR_FEW_ELEMENTS = 16 };
int64_t ir_few_elements(const ir_accumulator *accumulator);
/* Whether it is a WEFT_MINMAX. That is an array of minima, whose odd elements take their terms
 * reversed, by negation or complement, and are reversed again as the launch ends. */
bool ir_reduces_pairs(const ir_accumulator *accumulator);
/* Whether it is a kernel's floating sum, which is rounded only as the launch ends. */
bool ir_is_exact(const ir_accumulator *accumulator);
/* Whether the order of its terms can change the result. It then has one order on every target: a
 * nest's item k joins lane k % IR_LANES, and then the upper half of the lanes joins the lower,
 * until one is left. */
enum { IR_LANES = WEFT_ABI_LANES };
bool ir_is_ordered(const ir_accumulator *accumulator);
/* Whether it is such a result of a kernel's. Its lanes last for a group, or for a piece of a flat
 * kernel's range, which is one nest; support/pieces.h has the rest of its order. */
bool ir_has_slots(const ir_accumulator *accumulator);
bool ir_kernel_has_slots(const ir_kernel *kernel);
/* Whether it is such a variable of a group's, whose lanes last for one nest. */
bool ir_keeps_group_order(const ir_accumulator *accumulator);
/* Whether a nest of item loops has one. */
bool ir_nest_keeps_order(const ir_stmt *nest);
/* What its partial results start as; of a location, the value. A group's floating sum starts as
 * -0, which alone changes no sum. */
ir_expr *ir_identity(ir_unit *unit, const ir_accumulator *accumulator);
/* Two values combined, in the accumulator's type. Integers wrap, since one thread's share may
 * overflow where the plain loop never does. */
ir_expr *ir_combine(ir_unit *unit, const ir_accumulator *accumulator, ir_expr *a, ir_expr *b);
/* What a STMT_REDUCE accumulates. For a user's reducer the statement holds combine(identity, term),
 * which has the term's value, and shows the function to every walk and analysis. */
ir_expr *ir_term_of(const ir_stmt *reduce);
/* The host's macro that accumulates one term into it: "weft_reduce_sum", "weft_reduce_min_loc".
 * NULL if it has none, and takes ir_combine. */
const char *ir_reducer_name(ir_unit *unit, const ir_accumulator *accumulator);

#endif
