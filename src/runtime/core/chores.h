/* Threads that do chores while the program goes on; see backend.h. They come when there are chores
 * and go when there are none. Nothing but exit waits for one, since a chore may need the loader's
 * lock, and the program may hold that. */
#ifndef WEFT_RUNTIME_CORE_CHORES_H
#define WEFT_RUNTIME_CORE_CHORES_H

#include "backends/backend.h"

/* Whether to compile in the background: as $WEFT_COMPILE_THREADS says, or else if that is
 * `by_default` and there is a core to spare. */
bool chores_are_wanted(bool by_default);

bool chores_remain(void);

/* Drops the chores that have not begun, and waits for the others. None is taken after it. */
void chores_stop(void);

void chores_after_fork(void);

#endif
