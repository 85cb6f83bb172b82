/* The proof that a loop's items are independent, where the program does not promise it. */
#ifndef WEFT_RUNTIME_QUEUE_INDEPENDENCE_H
#define WEFT_RUNTIME_QUEUE_INDEPENDENCE_H

#include "runtime/queue/work.h"

/* For a kernel that has a `proof`. Fails with WEFT_ERROR_INVALID unless it holds for this launch,
 * whose range is not empty, whose pools have been found, and whose bindings have `overlaps`. The
 * kernel remembers its last few answers. Needs the lock. */
weft_status launch_prove(const struct work *work);

#endif
