/* A signal that is put off is sent again, and stays blocked until the thread's work is done. */
#include "support/deferral.h"

#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

atomic_bool deferral_is_needed;

static _Thread_local struct deferral {
    volatile sig_atomic_t depth;
    _Atomic uint64_t blocked; /* as the kernel has masks */
    bool is_known;
} deferral;

/* A handler finds its thread's by this key, since a library's thread-local variables may be
 * allocated on first use. */
static pthread_key_t key;
static bool has_key;

__attribute__((constructor)) static void make_key(void)
{
    has_key = pthread_key_create(&key, NULL) == 0;
}

static void change_mask(int how, uint64_t signals)
{
    syscall(SYS_rt_sigprocmask, how, &signals, NULL, sizeof signals);
}

void deferral_deepen(void)
{
    struct deferral *own = &deferral;
    own->depth++;
    if (own->is_known || !has_key) return;
    own->is_known = true;
    pthread_setspecific(key, own);
}

/* An end has no beginning if the device was opened between the two. */
void deferral_lessen(void)
{
    struct deferral *own = &deferral;
    if (own->depth > 0) own->depth--;
    if (own->depth == 0 && own->blocked)
        change_mask(SIG_UNBLOCK, atomic_exchange(&own->blocked, 0));
}

bool deferral_is_on(void)
{
    const struct deferral *own = has_key ? pthread_getspecific(key) : NULL;
    return own && own->depth > 0;
}

bool deferral_puts_off(int number, siginfo_t *info, void *context)
{
    if (!deferral_is_on()) return false;
    struct deferral *own = pthread_getspecific(key);
    const int error = errno;
    const uint64_t signal = UINT64_C(1) << (number - 1);
    change_mask(SIG_BLOCK, signal);
    const bool is_sent = syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), number, info) == 0;
    errno = error;
    if (!is_sent) return false;
    sigaddset(&((ucontext_t *)context)->uc_sigmask, number);
    own->blocked |= signal;
    return true;
}
