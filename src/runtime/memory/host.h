/* What libc's wrappers need of page protection. The kernel does not fault as a program does, so a
 * system call on a protected page fails, and so may whatever a library does behind Weft's back.
 *
 * None of these needs the runtime's lock. All keep errno, are no cancellation points, and may be
 * called with any lock of libc's, or by a signal handler. On memory that is in no buffer they take
 * no lock and make no system call. */
#ifndef WEFT_RUNTIME_MEMORY_HOST_H
#define WEFT_RUNTIME_MEMORY_HOST_H

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

extern atomic_bool host_may_be_guarded;
extern atomic_bool host_has_devices; /* with memory of their own */

/* Whether pages may be protected. It is true from the opening of such a device, or of a lazy queue,
 * which is well before the first is. */
static inline bool host_is_guarded(void)
{
    return atomic_load_explicit(&host_may_be_guarded, memory_order_relaxed);
}

/* All zeros holds nothing. It may be moved, and released by any thread. */
struct host_hold {
    unsigned slot;
};

/* Brings these bytes home and unprotects them. They stay so until they are released, even in a
 * buffer that is made later: launches meanwhile copy them eagerly. Any range is allowed. Bytes that
 * cannot be brought home stay protected, so that the call that they are for fails. */
void host_hold(struct host_hold *hold, const void *start, size_t bytes, bool writes);
void host_release(struct host_hold *hold);

/* As sigaction for SIGSEGV. Weft's handler calls this action for faults that are not its own. */
int host_fault_action(const struct sigaction *action, struct sigaction *old);

/* These bytes are about to be freed or unmapped, or to go out of scope or change their protection.
 * Waits for work on them, and unprotects them. Newer data comes home first with `keeps`, or if a
 * buffer has other bytes too. An implicit buffer ends. Any range is allowed. */
void host_retire(const void *start, size_t bytes, bool keeps);

#endif
