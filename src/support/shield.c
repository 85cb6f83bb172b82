/* Drivers install signal handlers as they please: PoCL and its LLVM replace fifteen. They cannot be
 * stopped, so what they did is undone. LLVM does it once, and does not notice.
 *
 * Handlers belong to the whole process, so all the shields that are up share one record of them.
 * Otherwise a second thread could take a driver's handlers for the program's. */
#include "support/shield.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "support/process.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int raised;
static struct sigaction programs[NSIG];
static atomic_int raised_elsewhere, raised_by_main;
static _Atomic uint64_t heeded; /* a bit for each signal, since the record was made */

static atomic_int *count_of_caller(void)
{
    return gettid() == getpid() ? &raised_by_main : &raised_elsewhere;
}

void shield_heed(int number)
{
    if (raised_elsewhere && !raised_by_main && gettid() == getpid())
        heeded |= UINT64_C(1) << (number - 1);
}

void signals_fill_deferrable(sigset_t *signals)
{
    const int urgent[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGPROF};
    sigfillset(signals);
    for (size_t u = 0; u < COUNT_OF(urgent); u++) sigdelset(signals, urgent[u]);
}

/* The executable or library that holds this address, or NULL. */
static const void *object_of(uintptr_t address)
{
    Dl_info info;
    return dladdr((const void *)address, &info) ? info.dli_fbase : NULL;
}

/* Another thread may have set a handler meanwhile. It is told from a driver's by where it lies: in
 * the executable, in libweft, or beside one that the program had already. */
static bool is_programs(const struct sigaction *action, const struct sigaction *earlier)
{
    const void *object = object_of((uintptr_t)action->sa_handler);
    if (!object) return false;
    for (int number = 1; number < NSIG; number++)
        if (object == object_of((uintptr_t)earlier[number].sa_handler)) return true;
    return object == object_of(getauxval(AT_PHDR)) || object == object_of((uintptr_t)&raised);
}

static void restore_handlers(void)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction now, *kept = &programs[number];
        if (sigaction(number, NULL, &now) != 0 ||
            (now.sa_handler == kept->sa_handler && now.sa_flags == kept->sa_flags))
            continue;
        if (heeded >> (number - 1) & 1 ||
            (now.sa_handler != kept->sa_handler && is_programs(&now, programs)))
            *kept = now;
        else
            sigaction(number, kept, NULL);
    }
}

/* A signal with no handler is left free to end a process whose driver hangs. */
void shield_raise(struct shield *shield)
{
    sigset_t held;
    signals_fill_deferrable(&held);
    pthread_mutex_lock(&lock);
    if (!raised) heeded = 0;
    ++*count_of_caller();
    for (int number = 1; number < NSIG; number++) {
        if (!raised) sigaction(number, NULL, &programs[number]);
        if (programs[number].sa_handler == SIG_DFL) sigdelset(&held, number);
    }
    raised++;
    pthread_mutex_unlock(&lock);
    pthread_sigmask(SIG_BLOCK, &held, &shield->mask);
    sigaltstack(NULL, &shield->alternate_stack);
    affinity_widen(&shield->affinity);
}

void shield_lower(const struct shield *shield)
{
    process_watch_exit();
    affinity_restore(&shield->affinity);
    pthread_mutex_lock(&lock);
    restore_handlers();
    raised--;
    --*count_of_caller();
    pthread_mutex_unlock(&lock);
    sigaltstack(&shield->alternate_stack, NULL);
    pthread_sigmask(SIG_SETMASK, &shield->mask, NULL);
}

void shield_after_fork(void)
{
    pthread_mutex_init(&lock, NULL);
    raised_elsewhere = raised_by_main = raised = 0;
}
