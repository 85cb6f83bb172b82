/* The program's signal handlers and their stacks. Its action for SIGSEGV is only recorded, for
 * Weft's handler to call, and no other handler's mask blocks that signal. */
#include <errno.h>

#include "runtime/interpose/interpose.h"
#include "runtime/interpose/wrapper.h"
#include "support/signals.h"

/* A child of vfork resets handlers before its exec, which resets them anyway. The record is its
 * parent's, so it is left alone. */
WRAPPER(int, sigaction, (int number, const struct sigaction *action, struct sigaction *old))
{
    struct sigaction kernels;
    if (action) {
        kernels = *action;
        signals_to_kernel(&kernels.sa_mask);
        action = &kernels;
    }
    const int result = number == SIGSEGV && interpose_has_started()
                           ? host_fault_action(interpose_owns_process() ? action : NULL, old)
                           : NEXT(sigaction)(number, action, old);
    if (result == 0 && old) signals_to_program(&old->sa_mask);
    return result;
}

/* ---- Older ways to set a handler, which call glibc's own sigaction directly ---- */

static sighandler_t handle_faults(sighandler_t handler, int flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags}, old;
    if (handler == SIG_ERR) {
        errno = EINVAL;
        return SIG_ERR;
    }
    return wrap_sigaction(SIGSEGV, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

#define SIGNAL(name, flags)                                                                     \
    WRAPPER(sighandler_t, name, (int number, sighandler_t handler))                             \
    {                                                                                           \
        return number == SIGSEGV ? handle_faults(handler, flags) : NEXT(name)(number, handler); \
    }

SIGNAL(signal, SA_RESTART)
SIGNAL(bsd_signal, SA_RESTART)
SIGNAL(ssignal, SA_RESTART)
SIGNAL(sysv_signal, (int)(SA_RESETHAND | SA_NODEFER))
SIGNAL(__sysv_signal, (int)(SA_RESETHAND | SA_NODEFER)) /* `signal`, in strict ISO C */

WRAPPER(int, sigignore, (int number))
{
    if (number != SIGSEGV) return NEXT(sigignore)(number);
    return handle_faults(SIG_IGN, 0) == SIG_ERR ? -1 : 0;
}

WRAPPER(sighandler_t, sigset, (int number, sighandler_t handler))
{
    if (number != SIGSEGV) return NEXT(sigset)(number, handler);
    struct sigaction old;
    sigset_t faults, before;
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    wrap_sigaction(SIGSEGV, NULL, &old);
    if (handler != SIG_HOLD && handle_faults(handler, 0) == SIG_ERR) return SIG_ERR;
    pthread_sigmask(handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, &faults, &before);
    return sigismember(&before, SIGSEGV) ? SIG_HOLD : old.sa_handler;
}

/* ---- The alternate stack, where the kernel writes a handler's frame ---- */

static _Thread_local struct host_hold stack_hold;
static pthread_key_t releaser;
static bool has_releaser;

static void release_stack(void *hold)
{
    host_release(hold);
    *(struct host_hold *)hold = (struct host_hold){0};
}

__attribute__((constructor)) static void make_releaser(void)
{
    has_releaser = pthread_key_create(&releaser, release_stack) == 0;
}

static void hold_stack(const stack_t *stack)
{
    release_stack(&stack_hold);
    if (!(stack->ss_flags & SS_DISABLE) && pthread_setspecific(releaser, &stack_hold) == 0)
        host_hold(&stack_hold, stack->ss_sp, stack->ss_size, true);
}

WRAPPER(int, sigaltstack, (const stack_t *stack, stack_t *old))
{
    if (!has_releaser) return NEXT(sigaltstack)(stack, old);
    const stack_t wanted = stack ? *stack : (stack_t){0};
    struct holds holds;
    holds_begin(&holds);
    holds_add(&holds, old, sizeof *old, true);
    if (!(wanted.ss_flags & SS_DISABLE)) holds_add(&holds, wanted.ss_sp, wanted.ss_size, true);
    const int result = NEXT(sigaltstack)(stack ? &wanted : NULL, old);
    if (result == 0 && stack && interpose_owns_process()) hold_stack(&wanted);
    holds_end(&holds);
    return result;
}
