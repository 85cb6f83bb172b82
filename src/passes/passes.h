/* The passes that every target shares, in the order in which they run.
 *
 * What they leave in a group kernel:
 *  - Every item loop is in the kernel's own function, and so is every variable that is_group.
 *  - Every thread of a group may run the code outside item loops and STMT_ONCE, with its own copy
 *    of each variable that is not is_shared, and all of them take the same path through it.
 *  - A shared variable is a local, never a parameter. Its STMT_DECLARE has no value and is not
 *    `zeroed`, and its `length` mentions only the kernel's parameters, none of which is assigned.
 *  - The variable of a group's accumulator is neither an array nor shared, and holds the identity
 *    as its loop starts. Every thread combines all the partial results into its own copy.
 *  - The same thread runs every STMT_ONCE and every in_order loop.
 *  - The bounds of an item loop do not change while it runs. An in_order loop is the exception, and
 *    one thread runs it, bounds included.
 *  - Barriers stand only outside item loops and STMT_ONCE, and no jump leaves either. The kernel
 *    does not end with a barrier, so a thread that goes on to another group needs one of its own.
 */
#ifndef WEFT_PASSES_PASSES_H
#define WEFT_PASSES_PASSES_H

#include "ir/tree.h"

/* Refuses misplaced item loops, and sets has_groups. */
void check_item_loops(ir_unit *unit, ir_kernel *kernel);

/* Lists the pointers in the argument block, and gives each reduction its accumulator. */
void list_arrays(ir_unit *unit, ir_kernel *kernel);
/* Adds one variable's pointers to the kernel's arrays, and no more. */
void list_pointers_of(ir_unit *unit, ir_kernel *kernel, ir_var *parameter);

/* follow/: leaves no global, and no pointer that is followed as the host stored it. They become the
 * hidden parameters and arrays of <weft/abi_walk.h>. */
void follow_pointers(ir_unit *unit, ir_kernel *kernel);
/* For a target that shares the host's memory: takes out the translation of stored pointers. */
void keep_addresses(ir_unit *unit, ir_kernel *kernel);

/* Takes out each OP_EXPECT. A parameter that one was about gets the attribute `expected`. */
void note_expectations(ir_unit *unit, ir_kernel *kernel);

/* loops/indices.c: gives a loop's kernel more indices or item loops, and orders its indices. It
 * refuses a loop that nothing vouches for, if its iterations seem to depend on each other. */
void choose_indices(ir_unit *unit, ir_kernel *kernel);

/* Brings every item loop into the kernel's own function. The variables that stand for a helper's
 * parameters have the attribute "argument". */
void inline_item_loops(ir_unit *unit, ir_kernel *kernel);

/* Sets is_group. */
void mark_group_variables(ir_unit *unit, ir_kernel *kernel);

/* Replaces "argument" variables, and a group's pointers, by their values where it can. */
void substitute_arguments(ir_unit *unit, ir_kernel *kernel);

/* Writes each array's `length` in terms of the kernel's parameters, or refuses it. */
void resolve_lengths(ir_unit *unit, ir_kernel *kernel);

/* Turns every use of a kernel's reduction into a STMT_REDUCE, or refuses it. */
void find_reductions(ir_unit *unit, ir_kernel *kernel);

/* Says which arrays are read and written, and whether the kernel prints or asserts. */
void mark_arrays(ir_unit *unit, ir_kernel *kernel);

/* Finds each item loop's group reductions, or that it must run in order. */
void classify_items(ir_unit *unit, ir_kernel *kernel);

/* Sets is_shared, and wraps group code that has effects in STMT_ONCE. */
void share_group_code(ir_unit *unit, ir_kernel *kernel);

/* The first adds each STMT_BARRIER. The second moves them into the branches that need them. */
void place_barriers(ir_unit *unit, ir_kernel *kernel);
void sink_barriers(ir_unit *unit, ir_kernel *kernel);

/* Sets item_cost, what the kernel needs of a device, and whether its scratch is `inspected`. */
void measure_kernel(ir_unit *unit, ir_kernel *kernel);

/* For all kernels at once, since they share helpers, whose reductions it would disguise. */
void wrap_arithmetic(ir_unit *unit);

/* Chooses Weft's own exp, sin and so on, unless the unit has the attribute "vendor_math". */
void round_math(ir_unit *unit);

/* Refuses a race that the source alone shows. */
void refuse_races(ir_unit *unit, ir_kernel *kernel);

/* The footprint stage: gives each kernel with arrays the entry of <weft/abi_footprint.h>. */
void build_footprints(ir_unit *unit, ir_kernel *kernel);
/* Adds the entries for weft_abi_kernel's finish_range and proof. */
void build_proofs(ir_unit *unit, ir_kernel *kernel);
/* Adds an entry for each user's reducer: see weft_abi_reducer. */
void build_combiners(ir_unit *unit, ir_kernel *kernel);

/* bound_arrays.c: gives an item's arrays of run-time length a constant one, or a `bound`. */
void bound_arrays(ir_unit *unit, ir_kernel *kernel);
/* collapse_indices.c: after it a kernel has at most three indices. `indices` says if it had more.
 */
void collapse_indices(ir_unit *unit, ir_kernel *kernel);
/* split_complex_sums.c: runs before the arrays are listed. */
void split_complex_sums(ir_unit *unit, ir_kernel *kernel);
/* derived_parameters.c: gives a parameter that a pass has just added its offset. */
void place_last_parameter(ir_unit *unit, ir_kernel *kernel);

#endif
