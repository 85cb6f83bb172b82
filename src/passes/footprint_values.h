/* The code of a footprint function: straight lines that work out polynomials of the kernel's values
 * and store them in `values`. Each is worked out once. */
#ifndef WEFT_PASSES_FOOTPRINT_VALUES_H
#define WEFT_PASSES_FOOTPRINT_VALUES_H

#include "analysis/poly.h"

typedef struct {
    ir_unit *unit;
    const ir_kernel *kernel;
    ir_var *arguments, *item, *values; /* the function's parameters */
    ir_var *lost;                      /* an int64 that an overflow sets */
    algebra *m;
    ir_block code;
    int64_t count; /* of the values so far */
} value_writer;

/* A copy of an expression of the kernel's values, as an int64 that the host can work out. */
ir_expr *on_host(value_writer *w, const ir_expr *expr);

/* Each returns a position in `values`. Polynomials have no axes, and NULL does for 0. */
int64_t values_add(value_writer *w, const poly *const *list, int count);
int64_t values_add_extents(value_writer *w, const ir_var *parameter, const poly *const *known);

/* Stores whether anything has overflowed so far. */
void values_note_loss(value_writer *w, int64_t position);

#endif
