/* Questions about a kernel that several of the GPU passes ask. */
#ifndef WEFT_PASSES_GPU_QUERIES_H
#define WEFT_PASSES_GPU_QUERIES_H

#include "ir/tree.h"
#include "passes/gpu/gpu.h"

/* One of the attributes that gpu.h lists. */
static inline int64_t setting(const ir_kernel *kernel, const char *name)
{
    return ir_attribute_integer(kernel->attributes, name);
}

static inline void settle(ir_unit *unit, ir_kernel *kernel, const char *name, int64_t value)
{
    ir_set_integer(unit, &kernel->attributes, name, value);
}

/* Whether the kernel has a reduction among its parameters. */
bool has_results(const ir_kernel *kernel);

/* What its argument block takes among the entry's parameters. */
static inline int64_t block_bytes(const ir_kernel *kernel)
{
    return kernel->argument_bytes ? ir_round_up(kernel->argument_bytes, 8) : 8;
}

/* Gives the attribute KIND_OFFSET to each parameter with an integer that the expression reads. */
void mark_values(ir_unit *unit, const ir_kernel *kernel, ir_expr *expr, const char *kind);
/* Of a variable or one of its members, in that variable. */
int64_t offset_in_variable(const ir_expr *lvalue);
/* The pointer or integer that takes those bytes of a variable, or NULL. */
ir_expr *scalar_at(ir_unit *unit, ir_var *var, int64_t offset, int64_t bytes);
/* The pointer in the kernel's parameters that an array is. */
ir_expr *pointer_of_array(ir_unit *unit, const ir_array *array);

/* Those that a group's threads share, in the order of their declarations. */
var_list variables_in_common(ir_unit *unit, const ir_kernel *kernel);

/* The item loops that form one with the outermost, outermost first. */
typedef LIST(ir_stmt *) loop_nest;
loop_nest nest_from(ir_unit *unit, ir_stmt *outermost);
/* How many items the loop has, or -1 if its bounds are not constants. */
int64_t items_of_loop(const ir_stmt *loop);
/* The same for a nest; also -1 if they are too many to number. */
int64_t items_of_nest(loop_nest nest);

#endif
