/* Scratch: memory that a thread reuses from one iteration to the next. Each item may have its own
 * only if no value passes through it, and that turns on the launch's arguments.
 *
 * A local with the attribute `scratch`, whose text names it, asks for this proof: after its
 * declaration, no byte of it is read before it is written. With the attribute `kept` too, all items
 * must write the same bytes, so that the last one leaves what the loop would. With `filled`,
 * each item starts with the same contents, and may read the bytes that no item writes.
 *
 * The proof passes over a STMT_IF with the attribute `keeps_scratch`, which fills or saves it.
 * It ignores a path to a STMT_RETURN with the attribute `stops`, after which the program ends. */
#ifndef WEFT_ANALYSIS_SCRATCH_H
#define WEFT_ANALYSIS_SCRATCH_H

#include "ir/ir.h"

bool has_scratch(ir_unit *unit, ir_kernel *kernel);

/* Gives NULL for a proof, or else why there is none. It takes about as long as a hundred items.
 *
 * `matters` has a flag for each byte of the argument block. Those that are false at first are taken
 * to have any value. The answer holds for all blocks that agree on those that are true at the end.
 */
const char *inspect_scratch(ir_unit *unit, const ir_kernel *kernel, const void *arguments,
                            bool *matters);

#endif
