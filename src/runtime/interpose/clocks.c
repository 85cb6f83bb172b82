/* A program's own timers stay true, because reading a clock first finishes the thread's loops. The
 * clocks of OpenMP, Fortran and C++ come to these. */
#include "runtime/interpose/clocks.h"

#include <link.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/times.h>
#include <time.h>
#include <unistd.h>

#include "runtime/core/lock.h"
#include "runtime/interpose/wrapper.h"
#include "runtime/loops/thread.h"
#include "runtime/plan/backlog.h"
#include "support/deferral.h"

/* The linker marks the two ends of libweft's code. */
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char __etext[] __attribute__((visibility("hidden")));

static bool is_driver(const char *path)
{
    static const char *const starts[] = {"libcu",   "libnv",     "libamd", "libhsa", "libhip",
                                         "libpocl", "libOpenCL", "libze_", "libig"};
    const char *name = basename(path);
    for (size_t s = 0; s < COUNT_OF(starts); s++)
        if (strncmp(name, starts[s], strlen(starts[s])) == 0) return true;
    return false;
}

/* Ends the search with 1 for a driver, and 2 for anything else. */
static int classify(struct dl_phdr_info *object, size_t bytes, void *address)
{
    (void)bytes;
    for (const ElfW(Phdr) *s = object->dlpi_phdr; s < object->dlpi_phdr + object->dlpi_phnum; s++)
        if (s->p_type == PT_LOAD &&
            (uintptr_t)address - object->dlpi_addr - s->p_vaddr < s->p_memsz)
            return is_driver(object->dlpi_name) ? 1 : 2;
    return 0;
}

/* Weft and the drivers read clocks while they hold locks that a wait would need. */
void clock_is_read(void *caller)
{
    if ((char *)caller >= __ehdr_start && (char *)caller < __etext) return;
    struct host_thread *thread = thread_with_loops();
    if (!thread || runtime_is_locked_by_caller() || deferral_is_on()) return;
    if (host_has_devices && dl_iterate_phdr(classify, caller) == 1) return;
    backlogs_flush_own("the host reads a clock");
    thread_finish_loops(thread);
}

/* A sanitizer's allocator reads this clock, even inside the dlsym that looks for the next one. */
WRAPPER(int, clock_gettime, (clockid_t clock, struct timespec *now))
{
    if (threads_have_launched) clock_is_read(__builtin_return_address(0));
    if (!wrapper_clock_gettime.next) return (int)syscall(SYS_clock_gettime, clock, now);
    return NEXT(clock_gettime)(clock, now);
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define CLOCK(type, name, parameters, arguments)                               \
    WRAPPER(type, name, parameters)                                            \
    {                                                                          \
        if (threads_have_launched) clock_is_read(__builtin_return_address(0)); \
        return NEXT(name) arguments;                                           \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

// clang-format off
CLOCK(int, gettimeofday, (struct timeval *now, void *zone), (now, zone))
CLOCK(int, timespec_get, (struct timespec *now, int base), (now, base))
CLOCK(time_t, time, (time_t *now), (now))
CLOCK(clock_t, clock, (void), ())
// clang-format on

/* The kernel fills these two's structs. */
WRAPPER(clock_t, times, (struct tms * spent))
{
    if (threads_have_launched) clock_is_read(__builtin_return_address(0));
    CALL_HOLDING(clock_t, times, (spent), holds_add(holds, spent, sizeof *spent, true))
}

WRAPPER(int, getrusage, (int who, struct rusage *usage))
{
    if (threads_have_launched) clock_is_read(__builtin_return_address(0));
    CALL_HOLDING(int, getrusage, (who, usage), holds_add(holds, usage, sizeof *usage, true))
}
