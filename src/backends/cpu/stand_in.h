/* A team for launches that were deferred, and that another thread has to run: usually Weft's own,
 * while the program's waits at a fault. An OpenMP library would give that thread a second pool for
 * good, and seeing more threads than cores, would stop spinning in the first. */
#ifndef WEFT_BACKENDS_CPU_STAND_IN_H
#define WEFT_BACKENDS_CPU_STAND_IN_H

#include "backends/cpu/cpu.h"

/* Makes a copy of the device whose team, for the calling thread, is so many new threads. */
void stand_in_for(const struct cpu_device *device, int threads, struct cpu_device *copy);

#endif
