/* The program's signal handlers and their stacks. Its action for SIGSEGV is only recorded, for
 * Weft's handler to call, and no other handler's mask blocks that signal. A handler that can wait
 * is called through a relay, which puts it off while the thread is in the middle of Weft's work. */
#include <errno.h>

#include "runtime/interpose/interpose.h"
#include "runtime/interpose/wrapper.h"
#include "runtime/loops/thread.h"
#include "support/deferral.h"
#include "support/shield.h"
#include "support/signals.h"

/* ---- The relay ---- */

typedef void (*full_handler)(int, siginfo_t *, void *);

/* A handler of one parameter ignores the other two, so a signal never needs the flags. */
static struct relayed {
    _Atomic full_handler handler;
    atomic_int flags;
} relayed[NSIG];

static void relay(int number, siginfo_t *info, void *context);

/* The kernel has spent a one-shot action on the signal that was put off. */
static void rearm(int number)
{
    struct sigaction action;
    if (__sigaction(number, NULL, &action) != 0 || action.sa_handler != SIG_DFL) return;
    action.sa_sigaction = relay;
    __sigaction(number, &action, NULL);
}

/* A handler that reads a clock must not wait for loops, since it may have interrupted malloc. */
static void call_handler(int number, siginfo_t *info, void *context)
{
    struct host_thread *thread = threads_have_launched ? thread_with_loops() : NULL;
    if (thread) thread->has_launched = false;
    relayed[number].handler(number, info, context);
    if (thread) thread->has_launched = true;
}

static void relay(int number, siginfo_t *info, void *context)
{
    if (!deferral_puts_off(number, info, context))
        call_handler(number, info, context);
    else if (relayed[number].flags & SA_RESETHAND)
        rearm(number);
}

/* abort does not wait for its handler. */
static bool needs_relay(int number, const struct sigaction *action)
{
    sigset_t deferrable;
    signals_fill_deferrable(&deferrable);
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN &&
           action->sa_sigaction != relay && sigismember(&deferrable, number) == 1 &&
           number != SIGABRT && interpose_owns_process();
}

/* ---- sigaction ---- */

DECLARE_WRAPPER(int, sigaction,
                (int number, const struct sigaction *action, struct sigaction *old));

static int change_relayed(int number, struct sigaction *action, struct sigaction *old)
{
    const full_handler handler = relayed[number].handler;
    const int flags = relayed[number].flags;
    if (action && needs_relay(number, action)) {
        relayed[number].handler = action->sa_sigaction;
        relayed[number].flags = action->sa_flags;
        action->sa_sigaction = relay;
        action->sa_flags |= SA_SIGINFO;
    }
    const int result = NEXT(sigaction)(number, action, old);
    if (result == 0 && old && old->sa_sigaction == relay) {
        old->sa_sigaction = handler;
        if (!(flags & SA_SIGINFO)) old->sa_flags &= ~SA_SIGINFO;
    }
    return result;
}

/* A child of vfork resets handlers before its exec, which resets them anyway. The records are its
 * parent's, so they are left alone. */
static int change_action(int number, struct sigaction *action, struct sigaction *old)
{
    if (!interpose_has_started() || number <= 0 || number >= NSIG)
        return NEXT(sigaction)(number, action, old);
    if (action) shield_heed(number);
    if (number == SIGSEGV) return host_fault_action(interpose_owns_process() ? action : NULL, old);
    return change_relayed(number, action, old);
}

static int wrap_sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    struct sigaction kernels;
    if (action) {
        kernels = *action;
        signals_to_kernel(&kernels.sa_mask);
    }
    const int result = change_action(number, action ? &kernels : NULL, old);
    if (result == 0 && old) signals_to_program(&old->sa_mask);
    return result;
}

/* ---- Older ways to set a handler, which call glibc's own sigaction directly ---- */

static _Atomic uint64_t interrupting;

static uint64_t bit_of(int number)
{
    return UINT64_C(1) << (number - 1U) % 64;
}

WRAPPER(int, siginterrupt, (int number, int interrupts))
{
    if (NEXT(siginterrupt)(number, interrupts) != 0) return -1;
    if (interrupts)
        interrupting |= bit_of(number);
    else
        interrupting &= ~bit_of(number);
    return 0;
}

static sighandler_t set_handler(int number, sighandler_t handler, int flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags}, old;
    if (handler == SIG_ERR) {
        errno = EINVAL;
        return SIG_ERR;
    }
    if (flags & SA_RESTART) sigaddset(&action.sa_mask, number);
    if (interrupting & bit_of(number)) action.sa_flags &= ~SA_RESTART;
    return wrap_sigaction(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

#define SIGNAL(name, flags)                                         \
    WRAPPER(sighandler_t, name, (int number, sighandler_t handler)) \
    {                                                               \
        return set_handler(number, handler, flags);                 \
    }

SIGNAL(signal, SA_RESTART)
SIGNAL(bsd_signal, SA_RESTART)
SIGNAL(ssignal, SA_RESTART)
SIGNAL(sysv_signal, (int)(SA_RESETHAND | SA_NODEFER))
SIGNAL(__sysv_signal, (int)(SA_RESETHAND | SA_NODEFER)) /* `signal`, in strict ISO C */

WRAPPER(int, sigignore, (int number))
{
    return set_handler(number, SIG_IGN, 0) == SIG_ERR ? -1 : 0;
}

WRAPPER(sighandler_t, sigset, (int number, sighandler_t handler))
{
    struct sigaction old;
    sigset_t one, before;
    sigemptyset(&one);
    if (sigaddset(&one, number) != 0 || wrap_sigaction(number, NULL, &old) != 0 ||
        (handler != SIG_HOLD && set_handler(number, handler, 0) == SIG_ERR))
        return SIG_ERR;
    pthread_sigmask(handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, &one, &before);
    return sigismember(&before, number) ? SIG_HOLD : old.sa_handler;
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
