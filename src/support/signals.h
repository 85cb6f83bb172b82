/* SIGSEGV brings data home, so no thread may really block it. Where the program blocks it, the
 * kernel's mask holds a stand-in: SIGSTKFLT, which Linux never sends. The kernel then keeps the
 * program's wish for us, through new threads, handlers, siglongjmp and swapcontext. */
#ifndef WEFT_SUPPORT_SIGNALS_H
#define WEFT_SUPPORT_SIGNALS_H

#include <signal.h>

/* Turn a mask as the program sees it into the kernel's, and back. */
void signals_to_kernel(sigset_t *mask);
void signals_to_program(sigset_t *mask);

/* Swaps SIGSEGV for its stand-in, if the calling thread has it blocked in earnest. */
void signals_admit_faults(void);

/* Does what the kernel would have done with a SIGSEGV, had `action` been installed, but for
 * SA_RESETHAND. A handler calls it last, with no lock held, since it may not return. */
void signals_deliver_fault(const struct sigaction *action, siginfo_t *info, void *context);

/* glibc's sigaction, under a name that nothing wraps. */
int __sigaction(int number, const struct sigaction *action, struct sigaction *old);

#endif
