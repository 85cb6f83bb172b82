/* Compiling a Fortran file whose loops are to be Weft's. */
#ifndef WEFT_DRIVER_FORTRAN_H
#define WEFT_DRIVER_FORTRAN_H

#include "driver/options.h"
#include "support/workspace.h"

/* Compiles one file with the user's flags and `more`. Returns the compiler's status. */
int compile_fortran(const options *given, workspace *space, const argument *input,
                    const char *object, words more);

#endif
