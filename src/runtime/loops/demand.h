/* What the model is told of a launch whose memory is known. All need the lock. */
#ifndef WEFT_RUNTIME_LOOPS_DEMAND_H
#define WEFT_RUNTIME_LOOPS_DEMAND_H

#include "runtime/loops/model.h"
#include "runtime/queue/work.h"

/* Fills in all but the times. */
void demand_measure(struct demand *demand, const struct work *work);

struct residence residence_of(const struct work *work, const weft_device *device);

/* Whether to run some of its items first, and then all of them, does the same as to run them once.
 */
bool work_is_repeatable(const struct work *work);

#endif
