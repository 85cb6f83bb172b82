/* A check that runs before libclang does. */
#ifndef WEFT_FRONTEND_C_CHAINS_H
#define WEFT_FRONTEND_C_CHAINS_H

#include "ir/ir.h"

/* Refuses the text of a file with kernels if it holds a sum or a product far past the limit on
 * nesting, and returns whether it is worth parsing. NULL is. */
bool chains_are_short(ir_unit *unit, const char *text);

#endif
