/* A kernel's IR, as a string in generated code. */
#ifndef WEFT_CODEGEN_KERNEL_TEXT_H
#define WEFT_CODEGEN_KERNEL_TEXT_H

#include "codegen/c/print.h"

/* Prints the members NAME and NAME_checksum of an initialiser. */
void print_kernel_text(printer *p, const ir_kernel *kernel, const char *name);

#endif
