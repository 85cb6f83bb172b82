/* The IR as text, which is what `weftcc --emit=ir` prints and what objects carry. docs/ir.md has
 * the grammar. Printing what was parsed gives the same bytes. Both need the "C" locale's numbers.
 */
#ifndef WEFT_IR_TEXT_H
#define WEFT_IR_TEXT_H

#include <stdio.h>

#include "ir/ir.h"

void ir_print(ir_unit *unit, bool with_places, FILE *out);

/* Fills a unit that has only its memory, and verifies it. Returns NULL, or what is wrong, after the
 * line and column if the text has one for it. */
const char *ir_parse(ir_unit *unit, const char *text);

/* Returns NULL, or the first rule of ir.h and operations.h that the unit breaks. */
const char *ir_verify(ir_unit *unit);

#endif
