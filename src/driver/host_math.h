/* Has host code call libweft's maths functions, so that a direct call gives the bits of a launch.
 */
#ifndef WEFT_DRIVER_HOST_MATH_H
#define WEFT_DRIVER_HOST_MATH_H

#include "frontend/c/frontend.h"

/* The definition that <weft/detail/host_math.h> reads, for -D. NULL if the file keeps the C
 * library's functions. */
const char *host_math_macro(const ir_unit *unit, const c_source *source);

typedef struct {
    const char *name, *type; /* "expf", "float" */
    const char *rounded;     /* libweft's, after weft_math_ */
    bool is_binary;
} math_function;
typedef LIST(math_function) math_functions;

/* The C library's functions that Weft rounds correctly. */
math_functions list_math_functions(arena *memory);

#endif
