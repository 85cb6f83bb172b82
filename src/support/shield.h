/* Keeps a driver from changing the process. Whatever loads or starts one, or has it compile, goes
 * between shield_raise and shield_lower. Those take some tens of microseconds, so a steady loop
 * calls neither. They may nest, and overlap those of other threads. */
#ifndef WEFT_SUPPORT_SHIELD_H
#define WEFT_SUPPORT_SHIELD_H

#include <signal.h>

#include "support/affinity.h"

/* The calling thread's state. */
struct shield {
    sigset_t mask;
    stack_t alternate_stack;
    struct affinity affinity;
};

/* Holds back the signals that the program handles, and lets new threads use all its cores. */
void shield_raise(struct shield *shield);

/* Puts back the handlers and the thread's state, and then lets the signals in. */
void shield_lower(const struct shield *shield);

/* The caller is about to set this signal's action. If it is the main thread, and has no shield of
 * its own, that is the program's doing, and other threads' shields leave it. */
void shield_heed(int number);

/* All signals but those that cannot be put off: faults, and a profiler's. */
void signals_fill_deferrable(sigset_t *signals);

void shield_after_fork(void);

#endif
