/* A work array holds rubbish when a loop first fills it, and that need not be sent to the device.
 */
#ifndef WEFT_RUNTIME_LOOPS_OVERWRITES_H
#define WEFT_RUNTIME_LOOPS_OVERWRITES_H

#include "runtime/queue/work.h"

/* Sets `overwritten` in the uses that would have much to send. Needs the lock. */
void overwrites_find(struct work *work, const weft_device *device);

#endif
