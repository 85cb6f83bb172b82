/* The clock by which the runtime and the back ends time their own work. */
#ifndef WEFT_SUPPORT_CLOCK_H
#define WEFT_SUPPORT_CLOCK_H

#include <time.h>

static inline double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
