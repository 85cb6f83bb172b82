/* The passes for targets whose threads each run whole items or groups: the CPU, the check device
 * and OpenMP target. A stage that runs tasks lists them in this order, with its own at the gap:
 *
 *   make-entry  open-partials  ...  lower-items  lower-reductions  use-scratch
 *
 * At the gap, item loops, reductions and group variables are as the common passes left them, but no
 * item loop has `accumulators` any more, so a pass may replace a whole nest. */
#ifndef WEFT_PASSES_HOST_HOST_H
#define WEFT_PASSES_HOST_HOST_H

#include "ir/writer.h"

/* ---- entry.c ---- */

/* Adds the entry weft_TAG_NAME_task(const weft_abi_task *task), which a stage may rename. It copies
 * the arguments into variables of its own, and ends with the box:
 *
 *   block [+box=1] { plain loops over the outer dimensions { items (first, end) { kernel(...) } } }
 *
 * The kernel's function stays whole. If it has groups, those items are groups. */
void make_entry(ir_unit *unit, ir_kernel *kernel);

ir_function *entry_of(const ir_unit *unit, const ir_kernel *kernel);
/* The same, for a pass that --passes may run too early: if there is none, it refuses the kernel. */
ir_function *required_entry(ir_unit *unit, const ir_kernel *kernel);
/* The entry's block with the attribute `box`. */
ir_stmt *box_of(const ir_function *entry);
/* A member of the entry's weft_abi_task, as an lvalue. */
ir_expr *task_member(ir_unit *unit, const ir_function *entry, const char *name);
ir_expr *task_has_flag(ir_unit *unit, const ir_function *entry, uint32_t flag);
/* "weft_TAG_NAME_ending" */
const char *kernel_symbol(ir_unit *unit, const ir_kernel *kernel, const char *ending);

/* The layout of the kernel's argument block, as a record. */
const ir_type *argument_block_type(ir_unit *unit, const ir_kernel *kernel);
/* Declares a variable for each member of `block`, an lvalue of that type, and returns them. */
var_list unpack_argument_block(ir_unit *unit, ir_block *into, const ir_expr *block);

/* ---- partials.c ---- */

/* A thread's partial result is what EXPR_PARTIAL points to: the accumulator's type; for an array,
 * its first element; for an exact sum, bytes that only the support code knows. Where order matters,
 * each element has IR_LANES of them in a row. An item joins the lane that its position in its nest
 * picks, as vector code of any width can. */
ir_expr *partial_result(ir_unit *unit, ir_accumulator *accumulator);
/* Whether it is an exact sum or an array without lanes, which stay in the memory of their totals.
 */
bool reduces_in_place(const ir_accumulator *accumulator);
/* How many of its nest's items came before the row that is running. */
ir_expr *items_before_row(ir_unit *unit);

/* Starts the partial results before the box, or before the nest of a group's reduction, and
 * combines them with their totals afterwards. */
void open_partials(ir_unit *unit, ir_kernel *kernel);

/* Says that a scalar item loop is only the rest of a row, which began at the int64 `first`. */
void continue_row(ir_unit *unit, const ir_kernel *kernel, ir_stmt *items, ir_expr *first);

/* Whether a row is one of several, which items_before_row has to count. */
bool is_counted_row(const ir_stmt *items);
/* Writes what follows such a row, unless that has been done. Its bounds are int64. */
void finish_row(stmt_writer w, ir_stmt *items, ir_expr *first, ir_expr *end);

/* Replaces each STMT_REDUCE and EXPR_PARTIAL that the entry reaches. The partial results become one
 * record in the entry, and functions that need it get its address. */
void lower_reductions(ir_unit *unit, ir_kernel *kernel);

/* The parts of that, for a stage with no task. The record has a member for each accumulator. */
ir_type *partials_record(ir_unit *unit, const ir_kernel *kernel, bool keeps_lanes);
/* `partials` is such a record, or points to one. */
ir_expr *partial_member(ir_unit *unit, ir_expr *partials, const ir_accumulator *accumulator);
void resolve_partials(ir_unit *unit, ir_function *function, ir_var *partials);
/* Combines a term with the lvalue `held`. Only a location takes the index. */
ir_stmt *reducer_call(ir_unit *unit, const ir_accumulator *accumulator, ir_expr *held,
                      ir_expr *term, ir_expr *index);

/* ---- items.c ---- */

/* Turns the item loops that the entry reaches into plain loops, and drops barriers and `once`.
 * One with the attribute `narrow` has bounds that stay as they are, and counts in its own variable.
 */
void lower_items(ir_unit *unit, ir_kernel *kernel);
/* The same for one block, but each item loop becomes just what C would make of it. */
void lower_items_plainly(ir_unit *unit, ir_block *block);

/* ---- scratch.c ---- */

/* Whether it is a group variable that could overflow a thread's stack. */
bool belongs_in_scratch(const ir_var *var);
/* Moves those into the task's scratch. */
void use_scratch(ir_unit *unit, ir_kernel *kernel);
/* The same for a stage with no task. The kernel's function is left mentioning `scratch`, a *u8. */
void move_to_scratch(ir_unit *unit, ir_kernel *kernel, ir_var *scratch);
/* For a kernel with groups, adds the entry weft_TAG_NAME_scratch_bytes(const void *arguments). Only
 * the check stage lists it, since the descriptors share that stage's file. */
void size_scratch(ir_unit *unit, ir_kernel *kernel);

#endif
