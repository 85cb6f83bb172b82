/* Handing a variable down through calls, to the functions that use it. */
#ifndef WEFT_PASSES_THREAD_PARAMETER_H
#define WEFT_PASSES_THREAD_PARAMETER_H

#include "ir/ir.h"

/* A pass may mention `var` in any function that `root` reaches, though only `root` has it in scope,
 * and then call this. Each other function that mentions it, or calls one that does, gains a last
 * parameter with its name, type and attributes, and each call gains the argument. `var` may be an
 * external, which stands in for the variable from one pass to the next.
 *
 * Roots may share helpers, if each root is given the same names in the same order. */
void thread_parameter(ir_unit *unit, ir_function *root, ir_var *var);

/* Replaces each use of `var` in the block by a copy of `value`. */
void substitute_var(ir_unit *unit, ir_block block, const ir_var *var, const ir_expr *value);

#endif
