/* What device.c asks of the rest of the runtime. The stand-in back ends need none of it. */
#include "runtime/core/lock.h"
#include "runtime/queue/queue.h"

void runtime_start(void)
{
}

void queues_drain_for_exit(void)
{
}
