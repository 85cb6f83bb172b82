/* The statements that OpenCL C spells in its own way, since they depend on address spaces. */
#ifndef WEFT_CODEGEN_OPENCL_STATEMENTS_H
#define WEFT_CODEGEN_OPENCL_STATEMENTS_H

#include "codegen/c/print.h"

void opencl_print_copy(printer *p, const ir_stmt *stmt);
void opencl_print_fill(printer *p, const ir_stmt *stmt);
void opencl_print_atomic(printer *p, const ir_stmt *stmt);

#endif
