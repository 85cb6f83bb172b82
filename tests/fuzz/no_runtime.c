/* What device.c asks of the rest of the runtime. The stand-in back ends need none of it. */
#include "runtime/core/lock.h"
#include "runtime/memory/host.h"
#include "runtime/queue/queue.h"
#include "support/deferral.h"

atomic_bool deferral_is_needed, host_may_be_guarded, host_has_devices;

void runtime_start(void)
{
}

void queues_drain_for_exit(void)
{
}
