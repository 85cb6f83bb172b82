/* Has the host code of wrapped files call libweft's maths functions, so that a loop's result does
 * not depend on where it ran. It works on the finished object, and so for any language. */
#ifndef WEFT_DRIVER_MATH_CALLS_H
#define WEFT_DRIVER_MATH_CALLS_H

#include "driver/options.h"
#include "driver/stored_ir.h"
#include "support/workspace.h"

#define MATH_RELAY "weft_relay_"

/* Whether the flags let a file's calls go to Weft's functions. */
bool math_is_rounded(const options *given);

/* Whether this preprocessed C may call one of them. An object for LTO does not tell. */
bool text_calls_math(arena *memory, const char *text);

/* Gives the object a weak relay for each such function. On any failure it stays as it was. */
void add_math_relays(const options *given, workspace *space, const char *object);

/* C that overrides the relays in a linked program, or "". */
const char *math_overrides(arena *memory, stored_irs notes, const char *program);

#endif
