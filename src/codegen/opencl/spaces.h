/* Gives every pointer of a kernel the address space that OpenCL C 1.2 wants in its type. */
#ifndef WEFT_CODEGEN_OPENCL_SPACES_H
#define WEFT_CODEGEN_OPENCL_SPACES_H

#include "ir/ir.h"

/* Returns a copy of the kernel, and of its helpers, in which no pointer is SPACE_GENERIC.
 * Array parameters are global and shared variables local. Records and arrays keep their layout but
 * hold no pointers: a uint64 stands for each, which for global memory is simply its address. Unlike
 * the rest of the IR, the copy converts between pointers and uint64. */
ir_kernel *resolve_spaces(ir_unit *unit, ir_kernel *kernel);

#endif
