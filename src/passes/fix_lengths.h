/* Arrays of run-time length, for targets whose compilers need a constant one. */
#ifndef WEFT_PASSES_FIX_LENGTHS_H
#define WEFT_PASSES_FIX_LENGTHS_H

#include "ir/ir.h"

/* `scope` has all the array's uses. */
void fix_length(ir_unit *unit, ir_var *array, int64_t count, ir_block scope);

/* Gives each array with a `bound` the kernel's `capacity_BOUND`, or WEFT_ABI_FIXED_CAPACITY. */
void fix_lengths(ir_unit *unit, ir_kernel *kernel);

#endif
