/* The passes for the check device, which runs a task's entry that tells it of every item and access
 * as <weft/detail/check.h> describes. The entry's reductions and scratch are the CPU's, so it gives
 * the bits of the serial back end. */
#ifndef WEFT_PASSES_CHECK_CHECK_H
#define WEFT_PASSES_CHECK_CHECK_H

#include "ir/ir.h"

/* After make-entry. Each entry gains the parameter `weft_check *check`, and the unit gains the
 * entry weft_TAG_sites, which fills a weft_check_table. */
void instrument(ir_unit *unit);

/* Has the C compiler inline the helpers that it would think too large once they have checks.
 */
void flatten_helpers(ir_unit *unit);

#endif
