/* The passes that make vector code for the CPU. They run between the host's open-partials and
 * lower-items.
 *
 * Each lane runs one item, as in ISPC, and does what C says in C's order, so no result changes and
 * arrays may overlap. The IR is the same for every instruction set: <weft/detail/vector.h> gives
 * the width, and `static` ifs choose among copies of a loop. `vectorise` leaves these attributes:
 *
 *   cost, lane_cost  on a step, which is a statement that counts as a whole; in quarters of an
 *                    instruction, once for the vector and once for each lane
 *   impure           a step is more than a function of its operands
 *   unsafe           a step may fault when no lane is on
 *   by_lane          why a block or a variable has each lane apart, as text for a remark
 *   side             an `if` is one side of a branch: "masked" or "uniform"
 *   rare             its body is seldom run
 *   divergent        lanes leave a loop at different times
 *   hoisted          a variable is set once, further in than it is declared
 *   pairable         a loop over whole vectors may take two at a time
 *   plain_loops      an entry has a program's loops as they were written, for the C compiler to
 *                    optimise as it would the program's own */
#ifndef WEFT_PASSES_VECTORISE_VECTORISE_H
#define WEFT_PASSES_VECTORISE_VECTORISE_H

#include "ir/ir.h"

/* Gives vector code to the row of a flat kernel's box, or to the innermost loop of each nest of a
 * group kernel, unless scalar code would be faster. A comment says which. What vectors leave of the
 * row is still an item loop. */
void vectorise(ir_unit *unit, ir_kernel *kernel);

/* Drops each test that skips too little to be worth a branch. */
void flatten_guards(ir_unit *unit);

/* Interleaves two vectors of items where they share loads. */
void pair_vectors(ir_unit *unit);

/* Tells the C compiler that the arrays of `plain_loops` lie apart. It comes last in the stage. */
void restrict_arrays(ir_unit *unit, ir_kernel *kernel);

/* The runtime's hints to a task. Vector code mentions them as externals, and read_hints makes them
 * variables. HINT_AHEAD points to how far each array's accesses move in two groups, or is NULL. */
typedef enum { HINT_FAR, HINT_STREAMING, HINT_GATHERING, HINT_APART, HINT_AHEAD } hint;
ir_expr *hint_value(ir_unit *unit, hint which);
void read_hints(ir_unit *unit, ir_kernel *kernel);

#endif
