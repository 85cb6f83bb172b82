/* Launching, for the runtime's own use. */
#ifndef WEFT_RUNTIME_QUEUE_LAUNCH_H
#define WEFT_RUNTIME_QUEUE_LAUNCH_H

#include "runtime/queue/work.h"

/* Launches a recorded kernel afresh, from its range and its launcher's arguments. Needs the queue's
 * turn, and not the lock. */
weft_status launch_again(weft_queue *queue, const struct launch *recorded);

/* As weft_abi_launch. What the check device finds in a refused launch is WEFT_ERROR_CHECK. */
weft_status launch_reviewed(weft_queue *queue, const weft_abi_kernel *kernel,
                            const weft_range *range, const void *arguments,
                            struct reviewer *reviewer);

#endif
