/* The runtime's lock, and what happens to all that it guards at a fork. */
#include "runtime/core/lock.h"

#include "runtime/core/chores.h"
#include "runtime/memory/buffer.h"
#include "runtime/memory/fault.h"
#include "runtime/memory/host.h"
#include "runtime/memory/service.h"
#include "runtime/memory/shadow.h"
#include "runtime/profile/profile.h"
#include "runtime/queue/queue.h"
#include "support/deferral.h"
#include "support/shield.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int sleepers;
static void *_Atomic owner; /* its thread pointer, which takes no call to read */

static void set_owner(void *thread)
{
    atomic_store_explicit(&owner, thread, memory_order_relaxed);
}

void runtime_lock(void)
{
    deferral_begin();
    pthread_mutex_lock(&lock);
    set_owner(__builtin_thread_pointer());
}

void runtime_unlock(void)
{
    set_owner(NULL);
    pthread_mutex_unlock(&lock);
    deferral_end();
}

bool runtime_is_locked_by_caller(void)
{
    return atomic_load_explicit(&owner, memory_order_relaxed) == __builtin_thread_pointer();
}

void runtime_sleep(void)
{
    sleepers++;
    runtime_sleep_on(&changed);
    sleepers--;
}

void runtime_sleep_on(pthread_cond_t *condition)
{
    set_owner(NULL);
    pthread_cond_wait(condition, &lock);
    set_owner(__builtin_thread_pointer());
}

void runtime_announce(void)
{
    if (sleepers) pthread_cond_broadcast(&changed);
}

static void after_fork_in_parent(void)
{
    shadows_allow();
    runtime_unlock();
}

/* The child has one thread. Whatever the others were doing will never finish there. */
static void after_fork_in_child(void)
{
    process_after_fork();
    sleepers = 0;
    pthread_cond_init(&changed, NULL);
    log_after_fork();
    shield_after_fork();
    chores_after_fork();
    devices_after_fork();
    host_may_be_guarded = host_has_devices = false;
    faults_after_fork();
    service_after_fork();
    buffers_after_fork();
    uses_after_fork();
    shadows_allow();
    queues_after_fork();
    runtime_unlock();
}

static void start(void)
{
    pthread_atfork(uses_stop_for_fork, after_fork_in_parent, after_fork_in_child);
    profile_start();
}

void runtime_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
}
