/* The test at launch that no value passes between items through their scratch. */
#ifndef WEFT_RUNTIME_QUEUE_SCRATCH_H
#define WEFT_RUNTIME_QUEUE_SCRATCH_H

#include "backends/backend.h"

/* Refuses the launch unless analysis/scratch.h has a proof for its arguments. `*answers` is at
 * first NULL, and is never freed. Needs the lock, and may wait. */
struct scratch_answers;
weft_status launch_check_scratch(struct scratch_answers **answers, const struct launch *launch);

#endif
