/* The clock by which the runtime and the back ends time their own work. */
#ifndef WEFT_SUPPORT_CLOCK_H
#define WEFT_SUPPORT_CLOCK_H

#include <stdint.h>
#include <time.h>

/* For a thread that may trap on inexact arithmetic. */
static inline int64_t clock_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return INT64_C(1000000000) * now.tv_sec + now.tv_nsec;
}

static inline double clock_seconds(void)
{
    return 1e-9 * (double)clock_nanoseconds();
}

#endif
