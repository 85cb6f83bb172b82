/* A thread starts with its maker's mask and cores, so those are changed around the call. */
#include "support/thread.h"

#include "support/shield.h"

static int start(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *),
                 void *context)
{
    sigset_t blocked, before;
    struct affinity affinity;
    signals_fill_deferrable(&blocked);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    affinity_widen(&affinity);
    const int error = pthread_create(thread, attributes, function, context);
    affinity_restore(&affinity);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

int thread_start(pthread_t *thread, void *(*function)(void *), void *context)
{
    return start(thread, NULL, function, context);
}

int thread_start_with_stack(pthread_t *thread, void *(*function)(void *), void *context,
                            size_t stack_bytes)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    const int error = start(thread, &attributes, function, context);
    pthread_attr_destroy(&attributes);
    return error;
}
