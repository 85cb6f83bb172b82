/* A variant, as the passes read it: attributes on its kernels, which passes/gpu/gpu.h lists. */
#ifndef WEFT_RUNTIME_JIT_SETTINGS_H
#define WEFT_RUNTIME_JIT_SETTINGS_H

#include "backends/backend.h"
#include "ir/ir.h"

/* The unit has the variant's kernels, in order. jit_digest covers all that this reads. */
void jit_apply_variant(ir_unit *unit, const struct gpu_variant *variant);

#endif
