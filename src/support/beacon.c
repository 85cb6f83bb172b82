#include "support/beacon.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support/clock.h"

static inline void relax(void)
{
#ifdef __x86_64__
    __builtin_ia32_pause();
#else
    __asm__ volatile("yield");
#endif
}

void beacon_raise(struct beacon *beacon)
{
    beacon->count++;
    if (beacon->sleepers) syscall(SYS_futex, &beacon->count, FUTEX_WAKE_PRIVATE, INT_MAX);
}

static void yield_for_a_while(struct beacon *beacon, unsigned old)
{
    const int64_t end = clock_nanoseconds() + 1000000;
    while (beacon->count == old && clock_nanoseconds() < end) sched_yield();
}

static void sleep_on(struct beacon *beacon, unsigned old)
{
    const int error = errno;
    beacon->sleepers++;
    while (beacon->count == old) syscall(SYS_futex, &beacon->count, FUTEX_WAIT_PRIVATE, old, NULL);
    beacon->sleepers--;
    errno = error;
}

unsigned beacon_await(struct beacon *beacon, unsigned old, enum patience patience)
{
    enum { SPINS = 1 << 17 }; /* some milliseconds, as in GCC's OpenMP library */
    for (int spin = 0; patience == BEACON_SPINS && spin < SPINS && beacon->count == old; spin++)
        relax();
    if (patience == BEACON_YIELDS && beacon->count == old) yield_for_a_while(beacon, old);
    if (beacon->count == old) sleep_on(beacon, old);
    return beacon->count;
}
