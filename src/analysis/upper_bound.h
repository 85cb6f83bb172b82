/* Upper bounds on integers, which the host can work out from a kernel's arguments. A bound is an
 * int64 from 0 to 2^31. One near 2^31 stands for any larger number, so a launch must refuse it. */
#ifndef WEFT_ANALYSIS_UPPER_BOUND_H
#define WEFT_ANALYSIS_UPPER_BOUND_H

#include "ir/tree.h"

typedef struct {
    ir_unit *unit;
    var_list steady; /* the parameters that a bound may mention; other variables may be anything */
} bounder;

/* Of a product of extents, each of which C requires to be positive. NULL if it finds none. */
ir_expr *length_bound(const bounder *b, const ir_expr *length);
ir_expr *greater_bound(const bounder *b, ir_expr *x, ir_expr *y);

/* Without the conversions that keep every value. */
const ir_expr *unwidened(const ir_expr *expr);

#endif
