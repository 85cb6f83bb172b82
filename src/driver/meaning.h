/* The flags that change what C means. Each is followed by kernels, or refused. */
#ifndef WEFT_DRIVER_MEANING_H
#define WEFT_DRIVER_MEANING_H

#include "driver/options.h"
#include "frontend/c/frontend.h"

typedef struct {
    bool is_gcc;
    bool wraps, rounds_dynamically, has_unsigned_bit_fields, zeroes_variables,
        makes_integers_complex;
    complex_range complex_range;
    words for_libclang;
    const char *refusal; /* why no kernel can be built with these flags, or NULL */
    words unknown;       /* of the user's, those that weftcc knows nothing of */
} meaning;

/* `macros` and `report` are what the compiler prints for -E -dM --verbose. */
meaning meaning_of_flags(const options *given, const char *macros, const char *report);

#endif
