/* The calls of host.h. */
#include "runtime/memory/host.h"

#include "runtime/core/lock.h"
#include "runtime/memory/buffer.h"

atomic_bool host_may_be_guarded;

int __sigaction(int number, const struct sigaction *action, struct sigaction *old);

void host_hold(struct host_hold *hold, const void *start, size_t bytes, bool writes)
{
    (void)start, (void)bytes, (void)writes;
    hold->slot = 0;
}

void host_release(struct host_hold *hold)
{
    hold->slot = 0;
}

int host_fault_action(const struct sigaction *action, struct sigaction *old)
{
    return __sigaction(SIGSEGV, action, old);
}

void host_retire(const void *start, size_t bytes, bool keeps)
{
    (void)start, (void)bytes, (void)keeps;
}
