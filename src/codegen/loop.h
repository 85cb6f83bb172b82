/* The descriptors, launchers and hooks of <weft/abi_loop.h>. */
#ifndef WEFT_CODEGEN_LOOP_H
#define WEFT_CODEGEN_LOOP_H

#include "codegen/c/print.h"

/* For each of the unit's loops, on the host or not. The kernels' descriptors come before. */
void print_loops(ir_unit *unit, FILE *out);

#endif
