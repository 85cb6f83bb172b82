/* Some passes give a kernel parameters that its callers never see. Launchers derive their values
 * from the other arguments, as each one's attribute says. */
#ifndef WEFT_FRONTEND_C_HEADER_DERIVED_H
#define WEFT_FRONTEND_C_HEADER_DERIVED_H

#include <stdio.h>

#include "ir/ir.h"

/* A view whose parameters stand where the user's do. */
const ir_kernel *kernel_as_declared(arena *memory, const ir_kernel *kernel);
/* Writes the statements that complete a launcher's block, given the text of its range. */
void pack_derived_parameters(const ir_kernel *kernel, const char *range, FILE *out);

#endif
