/* The passes for OpenMP target. A kernel becomes a function for one item or group, a worker that
 * runs tasks of them, and a target region that starts the workers. <weft/detail/target.h> says what
 * a worker and a lane are. The result is the same for every compiler and device.
 *
 * The kernel's function gains parameters that the worker supplies: `failure` if it asserts,
 * `partials`, `scratch` if it has groups, and `plan` if it has slots. */
#ifndef WEFT_PASSES_TARGET_TARGET_H
#define WEFT_PASSES_TARGET_TARGET_H

#include "passes/deal_lanes.h"

/* frames.c: sets the kernel's `frame_bytes`, which is at most how much stack a lane takes. */
void measure_frames(ir_unit *unit, ir_kernel *kernel);

/* asserts.c: a failed assert sets *failure to its number and returns, as each caller then does. The
 * unit gains the entry weft_TAG_describe_assert. */
void lower_target_asserts(ir_unit *unit);

/* quirks.c: rewrites what GCC would compile wrongly for a device. */
void avoid_quirks(ir_unit *unit);

/* reductions.c: each STMT_REDUCE goes into the lane's record of partial results. */
void lower_lane_reductions(ir_unit *unit, ir_kernel *kernel);

/* groups.c: large group variables move to scratch, and item loops into functions for the lanes. */
void outline_item_loops(ir_unit *unit, ir_kernel *kernel);

/* worker.c: adds the entry weft_TAG_NAME_run, and sets the kernel's `stack_bytes`. */
void make_region(ir_unit *unit, ir_kernel *kernel);

/* ---- lanes.c: what these passes share ---- */

ir_var *add_state(ir_unit *unit, ir_kernel *kernel, const char *name, const ir_type *type);
/* NULL if the kernel's function has not gained it. */
ir_var *find_state(const ir_kernel *kernel, const char *name);
/* Its `partials`; or else it refuses the kernel, since --passes has left out a pass. */
ir_var *required_partials(ir_unit *unit, const ir_kernel *kernel);

ir_expr *lane_count(ir_unit *unit); /* WEFT_LANES */
ir_expr *copy_count(ir_unit *unit); /* WEFT_COPIES */
/* An `if` that the preprocessor decides, for workers of several lanes. */
stmt_writer write_if_lanes(stmt_writer w);

/* A function (int lane, copies), to which the caller may add parameters. `copies` points to the
 * worker's WEFT_COPIES records of partial results. */
ir_function *new_lane_function(ir_unit *unit, const ir_kernel *kernel, const char *role);
/* Has each lane call it. The caller adds the further arguments to the call that is returned. */
ir_expr *write_lane_call(stmt_writer w, ir_function *function, ir_expr *copies);

/* ---- reductions.c, for them too ---- */

/* Combines the partial result `other` into `held`. */
void write_merge(stmt_writer w, const ir_accumulator *accumulator, ir_expr *held, ir_expr *other);
/* The bodies of the lane functions (lane, copies, launch, task) that come before and after a task.
 */
void write_task_start(stmt_writer w, const ir_kernel *kernel, const ir_function *function);
void write_task_finish(stmt_writer w, const ir_kernel *kernel, const ir_function *function);
/* Before and after a group, for the results that have slots. `copies` are as a lane function's. */
void write_slots_loaded(stmt_writer w, const ir_kernel *kernel, ir_var *launch, ir_var *copies,
                        ir_var *group);
void write_slots_stored(stmt_writer w, const ir_kernel *kernel, ir_var *launch, ir_var *copies,
                        ir_var *group);

#endif
