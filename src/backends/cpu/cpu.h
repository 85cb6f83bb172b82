/* What the back ends that run on the host share. Each of them supplies only a team of threads. */
#ifndef WEFT_BACKENDS_CPU_H
#define WEFT_BACKENDS_CPU_H

#include "backends/backend.h"

struct run;

/* Does one thread's part of a run. `threads` is the team's true size. */
void run_share(const struct run *run, int thread, int threads);

struct cpu_device {
    int (*team_size)(void);
    /* Calls run_share for each thread of a team of at most that many, and returns when all are
     * done. No call waits for another. A team of one needs none. */
    weft_status (*team_run)(int threads, struct run *run);

    /* Filled by cpu_discover. */
    int instruction_set;     /* WEFT_ABI_BASELINE and so on */
    bool gathers;            /* see WEFT_ABI_GATHER */
    size_t core_cache_bytes; /* the second level */
    size_t cache_bytes;      /* the last level, over all the cores that this process may use */
};

void cpu_discover(struct discovery *discovery, struct cpu_device *device, const char *platform);

/* For the table in backends/backend.h. */
weft_status cpu_queue_create(void *device, void **queue);
void cpu_queue_destroy(void *queue);
void cpu_fuse(void *queue, const struct chain *chain, size_t first, size_t end,
              struct fusion *fusion);
void cpu_stand_in(void *queue, bool is_on);
weft_status cpu_launch(void *queue, const struct launch *launches, size_t count, void *prepared);

#endif
