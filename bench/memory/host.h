/* The rows of work that never touches a device. */
#ifndef WEFT_BENCH_MEMORY_HOST_H
#define WEFT_BENCH_MEMORY_HOST_H

void bench_host(void);

#endif
