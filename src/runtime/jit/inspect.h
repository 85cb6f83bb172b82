/* The one analysis that runs in the user's program. */
#ifndef WEFT_RUNTIME_JIT_INSPECT_H
#define WEFT_RUNTIME_JIT_INSPECT_H

#include "backends/backend.h"
#include "support/text.h"

/* As inspect_scratch in analysis/scratch.h. It adds to `reason` only if there is no proof. */
weft_status jit_inspect(const weft_abi_kernel *kernel, const void *arguments, bool *matters,
                        struct text *reason);

#endif
