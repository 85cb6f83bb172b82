/* Has host code call libweft's maths functions, so that a direct call gives the bits of a launch.
 */
#ifndef WEFT_DRIVER_HOST_MATH_H
#define WEFT_DRIVER_HOST_MATH_H

#include "frontend/c/frontend.h"

/* The definition that <weft/detail/host_math.h> reads, for -D. NULL if the file keeps the C
 * library's functions. */
const char *host_math_macro(const ir_unit *unit, const c_source *source);

/* Whether this text of IR calls one of those functions. */
bool ir_text_has_rounded_math(arena *memory, const char *text);

#endif
