/* The part of a descriptor that <weft/abi_walk.h> describes. */
#ifndef WEFT_CODEGEN_WALK_H
#define WEFT_CODEGEN_WALK_H

#include "codegen/c/print.h"

/* Defines SYMBOL_walk if the kernel has hidden parameters, and returns whether it has. */
bool print_walk(printer *p, const ir_kernel *kernel, const char *symbol);

#endif
