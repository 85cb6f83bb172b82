/* Has a device compile a program's loops before they are launched. */
#ifndef WEFT_RUNTIME_LOOPS_FORESIGHT_H
#define WEFT_RUNTIME_LOOPS_FORESIGHT_H

#include <weft/abi_loop.h>

#include "runtime/core/device.h"

/* With a loop that is about to be launched: the module's others, unless that loop was foreseen with
 * them. With NULL: those that have run on the CPU. Needs the lock. */
void foresee_loops(const weft_abi_module *module, const weft_device *device,
                   const weft_abi_loop *current);

#endif
