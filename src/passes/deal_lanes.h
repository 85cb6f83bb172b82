/* Floating products and users' reducers, on targets where several threads share a group. */
#ifndef WEFT_PASSES_DEAL_LANES_H
#define WEFT_PASSES_DEAL_LANES_H

#include "ir/writer.h"

/* Leaves a kernel that has such a result as a group kernel, whose threads must divide IR_LANES.
 * Each group ends by giving each element of the result one term, in a STMT_ONCE of the kernel's own
 * function. The target joins that to the group's slot, as support/pieces.h says.
 *
 * The groups of a kernel that was flat are its pieces, counted from the range's lower corner. */
void deal_lanes(ir_unit *unit, ir_kernel *kernel);

/* Tells such a kernel the range and the size of a piece. The record, or the one that it points to,
 * has the int64 arrays `lo`, `hi` and `side`. */
void supply_pieces(ir_unit *unit, ir_kernel *kernel, const ir_expr *record);

/* Sets an lvalue to the identity, without mentioning a table. */
void write_identity(stmt_writer w, const ir_accumulator *accumulator, ir_expr *held);

#endif
