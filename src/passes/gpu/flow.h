/* Which address spaces each pointer of a kernel can point into.
 *
 * A helper is copied for each combination of spaces that its callers give it, so a pointer is
 * ambiguous only when it really takes values from several spaces. The order of statements is
 * ignored. A pointer member has one answer for all records of its type, and pointers that can be
 * reached by other means (through an address, an array, a union or a cast) have one between them.
 */
#ifndef WEFT_PASSES_GPU_FLOW_H
#define WEFT_PASSES_GPU_FLOW_H

#include "ir/ir.h"

/* A bit for each ir_space. SPACE_GENERIC's stands for the null pointer. */
typedef unsigned space_set;

enum {
    IN_NULL = 1 << SPACE_GENERIC,
    IN_PRIVATE = 1 << SPACE_PRIVATE,
    IN_GLOBAL = 1 << SPACE_GLOBAL,
    IN_LOCAL = 1 << SPACE_LOCAL,
    IN_CONSTANT = 1 << SPACE_CONSTANT
};

typedef struct pointer_flow pointer_flow;

/* Points each call that the kernel reaches at the kernel's own copy of the helper. */
pointer_flow *flow_infer(ir_unit *unit, ir_kernel *kernel);
void flow_release(pointer_flow *flow);

space_set flow_of_pointer(pointer_flow *flow, const ir_expr *pointer);
space_set flow_of_variable(pointer_flow *flow, const ir_var *var);
space_set flow_of_result(pointer_flow *flow, const ir_function *function);
/* Where the lvalue itself lives. */
space_set flow_of_address(pointer_flow *flow, const ir_expr *lvalue);
/* Whether a pointer variable can be reached other than by its name. */
bool flow_is_exposed(pointer_flow *flow, const ir_var *var);

#endif
