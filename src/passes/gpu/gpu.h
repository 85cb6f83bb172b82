/* The passes for GPUs. They run at two times, and tell each other things through attributes.
 *
 * weftcc plans each kernel. That leaves it a kernel, and sets these, from which its descriptor is
 * printed; <weft/abi_gpu.h> says what they mean.
 *
 *   kernel      entry  threads  width  rows  depth  heavy  partial_words  gather_bytes
 *               slot_bytes  lanes  atomics_64  count
 *   array       wide  bins  cell_bytes
 *   parameter   pitch_OFFSET  size_OFFSET   the bytes of such an integer, at that offset in it
 *               table                       it is large, and only read
 *   variable    per_item                    a group's array in registers: each item's elements
 *   statement   unroll  main  number        of a nest of item loops; of an assert
 *
 * libweft then makes a variant. It sets the kernel's shape anew, adds what it knows of the launch,
 * and lowers the kernel to an entry. Whatever it leaves out is not assumed.
 *
 *   kernel      narrow  small  disjoint  aligned  one_grid  shift_x  finishes_apart  resident
 *               arguments_in_memory  wave   as in backends/gpu/variant.h
 *               capacity_BOUND              the elements of arrays with that bound
 *               fused                       it belongs to the run of the kernel before
 *               sweep                       of a run that is not pointwise; see sweep/sweep.h
 *   array       slot                        which of the entry's pointers it is
 *   parameter   known_OFFSET                the value of a size
 *               in_scratch                  it points to the launch's own scratch
 *   variable    place                       of a shared one: a group_place
 *
 * The lowering works outwards from the item. add_frame makes the kernel's function
 *
 *   what a thread does first
 *   block [+tile] {
 *       block [+item] { the kernel's body, which a `return` leaves }
 *       what follows each batch of items
 *   }
 *   what a thread does last
 *
 * and each later pass fills in its part. */
#ifndef WEFT_PASSES_GPU_GPU_H
#define WEFT_PASSES_GPU_GPU_H

#include "ir/ir.h"

typedef enum { PLACE_STATIC, PLACE_DYNAMIC, PLACE_SPILLED } group_place;

/* Planning. */
void separate_kernels(ir_unit *unit);
void size_reductions(ir_unit *unit, ir_kernel *kernel);
void choose_shape(ir_unit *unit, ir_kernel *kernel);
void choose_threads(ir_unit *unit, ir_kernel *kernel);
void choose_unrolling(ir_unit *unit, ir_kernel *kernel);
void keep_in_registers(ir_unit *unit, ir_kernel *kernel);
void size_groups(ir_unit *unit, ir_kernel *kernel);
void number_gpu_asserts(ir_unit *unit, ir_kernel *kernel);
void find_tables(ir_unit *unit, ir_kernel *kernel);

/* Lowering. */
void fuse_kernels(ir_unit *unit);
void complete_variants(ir_unit *unit);
void resolve_spaces(ir_unit *unit, ir_kernel *kernel);
void narrow_subscripts(ir_unit *unit, ir_kernel *kernel);
void choose_inlining(ir_unit *unit, ir_kernel *kernel);
void add_frame(ir_unit *unit, ir_kernel *kernel);
void share_tables(ir_unit *unit, ir_kernel *kernel);
void place_group_variables(ir_unit *unit, ir_kernel *kernel);
void lower_gpu_reductions(ir_unit *unit, ir_kernel *kernel);
void lower_gpu_asserts(ir_unit *unit, ir_kernel *kernel);
void log_prints(ir_unit *unit, ir_kernel *kernel);
void distribute_items(ir_unit *unit, ir_kernel *kernel);
void outline_item(ir_unit *unit, ir_kernel *kernel);
void walk_tiles(ir_unit *unit, ir_kernel *kernel);
void coarsen(ir_unit *unit, ir_kernel *kernel);
void specialise(ir_unit *unit, ir_kernel *kernel);
void make_gpu_entries(ir_unit *unit);

#endif
