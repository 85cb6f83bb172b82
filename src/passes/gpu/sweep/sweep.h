/* Sweeps, as the JIT and fuse-kernels see them. */
#ifndef WEFT_PASSES_GPU_SWEEP_SWEEP_H
#define WEFT_PASSES_GPU_SWEEP_SWEEP_H

#include "ir/ir.h"
#include "support/sweep.h"

/* The first kernel of a run carries its sweep in an attribute. Taking it gives NULL for none. */
void attach_sweep(ir_unit *unit, ir_kernel *kernel, const struct sweep *sweep);
const struct sweep *take_sweep(ir_unit *unit, ir_kernel *kernel);

/* Gives a body to a kernel that has the two indices of a sweep, and then the parts' parameters. */
void write_sweep(ir_unit *unit, ir_kernel *whole, ir_kernel *const *parts,
                 const int64_t *block_starts, const struct sweep *sweep);

#endif
