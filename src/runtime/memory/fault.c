/* Tells a fault on a protected page from the program's own, and keeps the program's action for
 * those. Nothing here uses a thread's own variables, since a library's may be allocated on first
 * use. */
#include "runtime/memory/fault.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/memory/guard.h"
#include "runtime/memory/host.h"
#include "runtime/memory/service.h"
#include "support/signals.h"

/* ---- The program's action ---- */

static atomic_flag is_locked = ATOMIC_FLAG_INIT;
static bool is_installed;
static struct sigaction programs;
static struct sigaction displaced; /* the program's, before one that took the handler's place */

/* Handlers take this lock too, so no signal may come while it is held. Returns the mask. */
static uint64_t lock_actions(void)
{
    const uint64_t all = UINT64_MAX;
    uint64_t mask = 0;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &mask, sizeof mask);
    while (atomic_flag_test_and_set(&is_locked)) sched_yield();
    return mask;
}

static void unlock_actions(uint64_t mask)
{
    atomic_flag_clear(&is_locked);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

int host_fault_action(const struct sigaction *action, struct sigaction *old)
{
    struct sigaction wanted, before = {0};
    int result = 0;
    if (action) wanted = *action;
    const uint64_t mask = lock_actions();
    if (is_installed) {
        before = programs;
        if (action) programs = wanted;
    } else {
        result = __sigaction(SIGSEGV, action ? &wanted : NULL, &before);
    }
    unlock_actions(mask);
    if (old && result == 0) *old = before;
    return result;
}

/* A handler that took this one's place may pass the fault back, as to the one before it. Linux
 * leaves si_errno at 0, so that can tell. */
static void pass_on(siginfo_t *info, void *context)
{
    const int turn = info->si_errno++;
    const uint64_t mask = lock_actions();
    struct sigaction action = {.sa_handler = SIG_DFL};
    if (turn < 2) action = turn ? displaced : programs;
    if (turn == 0 && programs.sa_flags & SA_RESETHAND)
        programs = (struct sigaction){.sa_handler = SIG_DFL};
    unlock_actions(mask);
    signals_deliver_fault(&action, info, context);
}

/* ---- Weft's own faults ---- */

static bool is_known_to_write(const ucontext_t *context)
{
#ifdef __x86_64__
    enum { WAS_A_WRITE = 2 };
    return context->uc_mcontext.gregs[REG_ERR] & WAS_A_WRITE;
#else
    (void)context;
    return false;
#endif
}

/* Whether this thread has faulted here before, and no page has gained rights since. Threads that
 * share a record only make each other try again. */
static bool is_repeated(uintptr_t address)
{
    static atomic_uint_fast64_t records[64];
    const uint64_t odd = 0x9e3779b97f4a7c15, self = (uint64_t)pthread_self() * odd;
    const uint64_t key = ((self ^ address) * odd ^ guard_relaxations()) * odd;
    return atomic_exchange(&records[self >> 58], key) == key;
}

/* Another thread may have had the page opened since the fault, so an access that seems to be
 * allowed gets another try. If that faults too, it is a write, or it is not Weft's doing. */
static bool resolve(uintptr_t address, const ucontext_t *context)
{
    if (!guard_was_ever_on(address)) return false;
    const struct span byte = {address, address + 1};
    const enum rights rights = guard_rights(byte);
    bool writes = is_known_to_write(context);
    if (rights >= rights_for(writes)) {
        if (!is_repeated(address)) return true;
        if (rights == RIGHTS_ALL) return false;
        writes = true;
    }
    return service_request(byte, writes, true);
}

static void on_fault(int number, siginfo_t *info, void *context)
{
    (void)number;
    const int error = errno;
    const bool is_resolved =
        info && info->si_code == SEGV_ACCERR && resolve((uintptr_t)info->si_addr, context);
    errno = error;
    if (!is_resolved && info) pass_on(info, context);
}

/* The program's handlers may run while this one waits, and fault in their turn. */
void faults_claim(void)
{
    const struct sigaction own = {.sa_sigaction = on_fault,
                                  .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART};
    struct sigaction found;
    __sigaction(SIGSEGV, NULL, &found);
    if (found.sa_sigaction == on_fault && found.sa_flags & SA_SIGINFO) return;
    const uint64_t mask = lock_actions();
    if (__sigaction(SIGSEGV, &own, &found) == 0 && found.sa_sigaction != on_fault) {
        if (found.sa_handler != programs.sa_handler) displaced = programs;
        programs = found;
    }
    is_installed = true;
    unlock_actions(mask);
}

void faults_after_fork(void)
{
    atomic_flag_clear(&is_locked);
}
