/* Puts the wrappers in the way of the program's calls.
 *
 * A program that links libweft finds its exports ahead of libc's. One that gets it through another
 * library, or by dlopen, finds libc's first, and there the calls are rebound. */
#include "runtime/interpose/interpose.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime/interpose/ledger.h"
#include "runtime/interpose/mpi_calls.h"
#include "runtime/interpose/wrapper.h"
#include "support/process.h"
#include "support/signals.h"

/* The linker gathers every wrapper's entry between these. */
extern struct wrapper *const __start_weft_wrappers[] __attribute__((visibility("hidden")));
extern struct wrapper *const __stop_weft_wrappers[] __attribute__((visibility("hidden")));

static pid_t owner;
static struct rebinding *passed_over;
static size_t passed_over_count;

/* Stands for a function that is newer than the C library. */
static long lacking(void)
{
    errno = ENOSYS;
    return -1;
}

/* Before glibc 2.36, RTLD_NEXT gives a function's oldest version. These differ from today's. */
static any_function find_after_libweft(const char *name)
{
    static const struct {
        const char *name, *version;
    } changed[] = {{"lio_listio", "GLIBC_2.4"},
                   {"lio_listio64", "GLIBC_2.4"},
                   {"posix_spawn", "GLIBC_2.15"},
                   {"posix_spawnp", "GLIBC_2.15"},
                   {"timer_create", "GLIBC_2.3.3"}};
    for (size_t c = 0; c < COUNT_OF(changed); c++) {
        if (strcmp(name, changed[c].name) != 0) continue;
        void *function = dlvsym(RTLD_NEXT, name, changed[c].version);
        if (function) return (any_function)function;
    }
    return rebind_lookup(RTLD_NEXT, name);
}

any_function wrapper_find_next(struct wrapper *wrapper)
{
    const int error = errno;
    any_function next = find_after_libweft(wrapper->name);
    if (!next) next = rebind_lookup(RTLD_DEFAULT, wrapper->name);
    if (!next || next == wrapper->function) next = (any_function)lacking;
    wrapper->next = next;
    errno = error;
    return next;
}

/* All are looked up now, since a signal handler may not. A call that the loader would give straight
 * to the next definition has passed the wrapper over. */
static void find_next_definitions(void)
{
    const size_t count = (size_t)(__stop_weft_wrappers - __start_weft_wrappers);
    for (size_t w = 0; w < count; w++) {
        struct wrapper *wrapper = __start_weft_wrappers[w];
        const any_function next = wrapper_next(wrapper);
        if (next != rebind_lookup(RTLD_DEFAULT, wrapper->name)) continue;
        if (!passed_over && !(passed_over = calloc(count, sizeof *passed_over))) continue;
        passed_over[passed_over_count++] =
            (struct rebinding){wrapper->name, next, wrapper->function};
    }
    rebind_sort(passed_over, passed_over_count);
}

void interpose_refresh(void)
{
    static _Atomic unsigned long long loads_seen;
    const unsigned long long loads = rebind_count_loads();
    signals_admit_faults();
    if (loads == loads_seen) return;
    rebind(passed_over, passed_over_count);
    mpi_rebind();
    loads_seen = loads;
}

bool interpose_has_started(void)
{
    return owner != 0;
}

bool interpose_owns_process(void)
{
    return owner == getpid();
}

static void after_fork_in_child(void)
{
    owner = getpid();
    ledgers_after_fork();
}

__attribute__((constructor)) static void start(void)
{
    const int error = errno;
    owner = getpid();
    pthread_atfork(NULL, NULL, after_fork_in_child);
    find_next_definitions();
    interpose_refresh();
    errno = error;
}
