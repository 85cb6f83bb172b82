/* The program's view of SIGSEGV, which is not the kernel's. */
#include "support/signals.h"

#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { STAND_IN = SIGSTKFLT };

static bool has(const sigset_t *mask, int number)
{
    return sigismember(mask, number) == 1;
}

static void set(sigset_t *mask, int number, bool is_member)
{
    (is_member ? sigaddset : sigdelset)(mask, number);
}

void signals_to_kernel(sigset_t *mask)
{
    set(mask, STAND_IN, has(mask, SIGSEGV));
    sigdelset(mask, SIGSEGV);
}

/* The stand-in has no bit of its own left. Programs block it only by blocking everything, so it
 * reads as another signal of that kind does. */
void signals_to_program(sigset_t *mask)
{
    if (has(mask, STAND_IN)) sigaddset(mask, SIGSEGV);
    set(mask, STAND_IN, has(mask, SIGPWR));
}

static void set_kernels_mask(const sigset_t *mask, sigset_t *old)
{
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, mask, old, _NSIG / 8);
}

void signals_admit_faults(void)
{
    sigset_t mask = {0};
    set_kernels_mask(NULL, &mask);
    if (!has(&mask, SIGSEGV)) return;
    signals_to_kernel(&mask);
    set_kernels_mask(&mask, NULL);
}

void signals_deliver_fault(const struct sigaction *action, siginfo_t *info, void *context)
{
    const sigset_t *interrupted = &((ucontext_t *)context)->uc_sigmask;
    const bool was_sent = info->si_code <= 0;
    if (was_sent && action->sa_handler == SIG_IGN) return;
    if (action->sa_handler == SIG_DFL || action->sa_handler == SIG_IGN ||
        (!was_sent && has(interrupted, STAND_IN))) {
        /* The instruction runs again, so a core or a debugger shows the program's own line. */
        __sigaction(SIGSEGV, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        if (was_sent) raise(SIGSEGV);
        return;
    }
    sigset_t mask = {0};
    sigorset(&mask, interrupted, &action->sa_mask);
    if (has(&mask, STAND_IN) || !(action->sa_flags & SA_NODEFER)) sigaddset(&mask, SIGSEGV);
    signals_to_kernel(&mask);
    set_kernels_mask(&mask, NULL);
    if (action->sa_flags & SA_SIGINFO)
        action->sa_sigaction(SIGSEGV, info, context);
    else
        action->sa_handler(SIGSEGV);
}
