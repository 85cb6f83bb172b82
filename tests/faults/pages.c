/* The calls that protect, move and fill pages, which libweft makes by their numbers. */
#include <errno.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "inject.h"

/* Giving all rights back joins the kernel's ranges, so it does not run out of them. */
static bool may_fail(long number, const long *arguments)
{
    if (number == SYS_mprotect) return !(arguments[2] & PROT_WRITE);
    return number == SYS_mmap || number == SYS_mremap || number == SYS_pwrite64 ||
           number == SYS_openat;
}

/* Signal handlers come here too, where dlsym would not be safe, but never first. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
long syscall(long number, ...)
{
    static __typeof__(&syscall) _Atomic real;
    if (!real) real = NEXT(syscall);
    long x[6];
    va_list arguments;
    va_start(arguments, number);
    for (int k = 0; k < 6; k++) x[k] = va_arg(arguments, long);
    va_end(arguments);
    if (!may_fail(number, x) || !is_ours(CALLER) || !fault_strikes(FAULT_PAGES))
        return real(number, x[0], x[1], x[2], x[3], x[4], x[5]);
    errno = ENOMEM;
    return -1;
}
