/* Inlining of the calls that are statements. */
#ifndef WEFT_PASSES_INLINE_CALLS_H
#define WEFT_PASSES_INLINE_CALLS_H

#include "ir/ir.h"

enum { MAX_INLINED_CALLS = 4096 };

typedef bool call_chooser(ir_function *helper, void *context);

/* Inlines those that are wanted, at any depth. The variables that stand for a helper's parameters
 * have the attribute "argument". Returns NULL, or the first call too many; the block is then good
 * for nothing. */
const ir_stmt *inline_calls(ir_unit *unit, ir_block *block, call_chooser *wants, void *context);

#endif
