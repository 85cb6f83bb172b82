/* A thread starts with its maker's mask and cores, so those are changed around the call. */
#include "runtime/core/thread.h"

#include "support/shield.h"

int thread_start(pthread_t *thread, void *(*function)(void *), void *context)
{
    sigset_t blocked, before;
    struct affinity affinity;
    signals_fill_deferrable(&blocked);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    affinity_widen(&affinity);
    const int error = pthread_create(thread, NULL, function, context);
    affinity_restore(&affinity);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}
