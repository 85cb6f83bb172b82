/* The GPU of a program that has named no device: starting it, moving there, and leaving. The
 * decisions are those of model.h. */
#ifndef WEFT_RUNTIME_LOOPS_GPU_H
#define WEFT_RUNTIME_LOOPS_GPU_H

#include <stdatomic.h>

#include <weft/abi_loop.h>

#include "runtime/core/device.h"
#include "runtime/loops/model.h"

/* Rises whenever the program moves. */
extern atomic_uint gpu_era;

/* The GPU while the program is on it; otherwise NULL. */
weft_device *gpu_in_use(void);

/* Whether the program is on the CPU, and there may be a GPU to move to. */
bool gpu_is_possible(void);

struct machine gpu_machine(void);

/* Books a run on the CPU, of a loop of that module. */
void gpu_book_cpu(const weft_abi_module *module, struct times times);

/* Moves now, waiting for the GPU to start, unless an earlier stay did not pay. */
void gpu_move_now(void);

/* Books a run on the GPU, or with no gain one beside it. Needs the lock. */
void gpu_book(double saved);

#endif
