/* The program's signal masks, in which the kernel gets a stand-in for SIGSEGV. This is so from the
 * start, since a thread may block everything long before the first launch. */
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <time.h>

#include "runtime/interpose/wrapper.h"
#include "support/signals.h"

static const sigset_t *translate(const sigset_t *mask, sigset_t *room)
{
    if (!mask) return NULL;
    *room = *mask;
    signals_to_kernel(room);
    return room;
}

#define FOR_KERNEL(mask) translate(mask, &(sigset_t){0})

static int change_mask(int (*change)(int, const sigset_t *, sigset_t *), int how,
                       const sigset_t *mask, sigset_t *old)
{
    sigset_t kernels, before = {0};
    const bool unblocks_faults = mask && how == SIG_UNBLOCK && sigismember(mask, SIGSEGV);
    mask = translate(mask, &kernels);
    /* The kernel itself blocks it, for a handler that ran before Weft's was installed. */
    if (unblocks_faults) sigaddset(&kernels, SIGSEGV);
    const int result = change(how, mask, &before);
    signals_to_program(&before);
    if (result == 0 && old) memcpy(old, &before, _NSIG / 8);
    return result;
}

WRAPPER(int, pthread_sigmask, (int how, const sigset_t *mask, sigset_t *old))
{
    return change_mask(NEXT(pthread_sigmask), how, mask, old);
}

WRAPPER(int, sigprocmask, (int how, const sigset_t *mask, sigset_t *old))
{
    return change_mask(NEXT(sigprocmask), how, mask, old);
}

WRAPPER(int, pthread_attr_setsigmask_np, (pthread_attr_t * attributes, const sigset_t *mask))
{
    return NEXT(pthread_attr_setsigmask_np)(attributes, FOR_KERNEL(mask));
}

WRAPPER(int, pthread_attr_getsigmask_np, (const pthread_attr_t *attributes, sigset_t *mask))
{
    const int result = NEXT(pthread_attr_getsigmask_np)(attributes, mask);
    if (result == 0) signals_to_program(mask);
    return result;
}

/* ---- Masks for the length of a wait, under which handlers run ---- */

WRAPPER(int, sigsuspend, (const sigset_t *mask))
{
    return NEXT(sigsuspend)(FOR_KERNEL(mask));
}

// clang-format off
#define WAITING(name, parameters, arguments, ...) \
    WRAPPER(int, name, parameters) CALL_HOLDING(int, name, arguments, __VA_ARGS__)
#define RESULTS(start, count) holds_add(holds, start, (count) > 0 ? (count) * sizeof *(start) : 0, true)

WAITING(ppoll, (struct pollfd *p, nfds_t n, const void *time, const sigset_t *mask),
        (p, n, time, FOR_KERNEL(mask)), RESULTS(p, n))
WAITING(__ppoll_chk, (struct pollfd *p, nfds_t n, const void *time, const sigset_t *mask, size_t room),
        (p, n, time, FOR_KERNEL(mask), room), RESULTS(p, n))
WAITING(pselect, (int n, fd_set *in, fd_set *out, fd_set *odd, const void *time, const sigset_t *mask),
        (n, in, out, odd, time, FOR_KERNEL(mask)), RESULTS(in, 1), RESULTS(out, 1), RESULTS(odd, 1))
WAITING(epoll_pwait, (int f, struct epoll_event *p, int n, int time, const sigset_t *mask),
        (f, p, n, time, FOR_KERNEL(mask)), RESULTS(p, n))
#if __GLIBC_PREREQ(2, 35)
WAITING(epoll_pwait2, (int f, struct epoll_event *p, int n, const void *time, const sigset_t *mask),
        (f, p, n, time, FOR_KERNEL(mask)), RESULTS(p, n))
#endif
// clang-format on

/* ---- Older calls, which use glibc's own sigprocmask directly ---- */

static int change_one(int how, int number)
{
    sigset_t mask;
    sigemptyset(&mask);
    return sigaddset(&mask, number) == 0 ? wrap_sigprocmask(how, &mask, NULL) : -1;
}

WRAPPER(int, sighold, (int number))
{
    return change_one(SIG_BLOCK, number);
}

WRAPPER(int, sigrelse, (int number))
{
    return change_one(SIG_UNBLOCK, number);
}

static int change_bits(int how, int bits)
{
    sigset_t mask = {{(unsigned)bits}}, old = {0};
    return wrap_sigprocmask(how, &mask, &old) == 0 ? (int)old.__val[0] : -1;
}

WRAPPER(int, sigblock, (int bits))
{
    return change_bits(SIG_BLOCK, bits);
}

WRAPPER(int, sigsetmask, (int bits))
{
    return change_bits(SIG_SETMASK, bits);
}

/* ---- A timer's callback, which glibc runs on a thread that blocks everything ---- */

/* One may still start after its timer is deleted, so they are shared and never freed. */
struct callback {
    struct callback *next;
    void (*function)(union sigval);
    union sigval value;
};

static const struct callback *callback_of(const struct sigevent *event)
{
    static _Atomic(struct callback *) known;
    struct callback *callback = known;
    for (; callback; callback = callback->next)
        if (callback->function == event->sigev_notify_function &&
            callback->value.sival_ptr == event->sigev_value.sival_ptr)
            return callback;
    if (!(callback = malloc(sizeof *callback))) return NULL;
    *callback = (struct callback){known, event->sigev_notify_function, event->sigev_value};
    while (!atomic_compare_exchange_weak(&known, &callback->next, callback)) continue;
    return callback;
}

static void call_back(union sigval value)
{
    const struct callback *callback = value.sival_ptr;
    signals_admit_faults();
    callback->function(callback->value);
}

WRAPPER(int, timer_create, (clockid_t clock, struct sigevent *event, timer_t *timer))
{
    if (!event || event->sigev_notify != SIGEV_THREAD)
        return NEXT(timer_create)(clock, event, timer);
    struct sigevent ours = *event;
    ours.sigev_notify_function = call_back;
    ours.sigev_value.sival_ptr = (void *)callback_of(event);
    return ours.sigev_value.sival_ptr ? NEXT(timer_create)(clock, &ours, timer) : -1;
}
