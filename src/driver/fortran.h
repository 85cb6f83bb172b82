/* Compiling a Fortran file whose loops are to be Weft's. */
#ifndef WEFT_DRIVER_FORTRAN_H
#define WEFT_DRIVER_FORTRAN_H

#include "driver/own_code.h"

/* Makes the file's only object, and returns the compiler's status. It never fails for Weft's sake.
 */
int compile_fortran(const own_code *own, kernel_file *file, workspace *space);

#endif
