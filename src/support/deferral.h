/* Puts off the program's signal handlers while a thread is in the middle of Weft's work. A handler
 * that touched a device's data there would wait for the very call that it had interrupted.
 *
 * Blocking the signals would cost two system calls a launch. So they come as ever, and the wrapper
 * that stands before each handler sends back the few that come too soon. */
#ifndef WEFT_SUPPORT_DEFERRAL_H
#define WEFT_SUPPORT_DEFERRAL_H

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>

/* Set for good when a device with memory of its own is opened, or a lazy queue. Nothing is put off
 * until then. */
extern atomic_bool deferral_is_needed;

void deferral_deepen(void);
void deferral_lessen(void);

/* These nest. The last end runs the handlers that were put off. */
static inline void deferral_begin(void)
{
    if (atomic_load_explicit(&deferral_is_needed, memory_order_relaxed)) deferral_deepen();
}

static inline void deferral_end(void)
{
    if (atomic_load_explicit(&deferral_is_needed, memory_order_relaxed)) deferral_lessen();
}

/* Whether the thread is between a begin and an end. It is safe in a handler. */
bool deferral_is_on(void);

/* For a handler: whether the signal has been put off. If so it returns, and is called again. */
bool deferral_puts_off(int number, siginfo_t *info, void *context);

#endif
