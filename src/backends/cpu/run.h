/* A launch, or a fused run of launches, as the threads of a team see it. */
#ifndef WEFT_BACKENDS_CPU_RUN_H
#define WEFT_BACKENDS_CPU_RUN_H

#include <stdalign.h>
#include <stdatomic.h>

#include "backends/cpu/schedule.h"
#include "backends/cpu/sums.h"

/* One reduction of one launch. */
struct reduction {
    const weft_abi_array *array;
    void *result;
    size_t count;
    size_t offset;  /* in a slot's partials if it is ordered, else in a thread's */
    size_t ordered; /* 0 or 1, and wide so that the struct has no padding to compare */
};

struct stage {
    weft_abi_cpu_entry *entry;
    const void *arguments;
    const weft_abi_footprint *footprint;
    size_t first_reduction;
};

/* What the threads tell the caller. They write it only when something unusual happens. */
struct outcome {
    int threads; /* if the team turned out smaller than planned */
    atomic_bool failed, lacks_stack;
    const char *file, *condition;
    uint32_t line;
    struct spills spills;
};

/* What threads write is kept two lines apart, since processors fetch lines in pairs. */
enum { LINE_BYTES = 64, SEPARATION_BYTES = 2 * LINE_BYTES };

/* One thread's share. */
struct share {
    alignas(SEPARATION_BYTES) _Atomic int64_t taken; /* of its chunks, by that thread or others */
    double seconds;                                  /* that the thread worked, in a team */
};

struct run {
    struct schedule schedule;
    struct stage *stages;
    size_t stage_count;
    struct bands *bands; /* if there are several */
    struct reduction *reductions;
    size_t reduction_count;
    struct share *shares;
    size_t shares_done; /* by the caller, before it called the team */
    size_t stack_bytes; /* that a thread needs, or 0 if any will do */
    char *for_threads, *for_slots;
    size_t thread_bytes, slot_bytes;
    size_t group_offset; /* in a thread's memory, after its partials */
    struct outcome *outcome;
    size_t asserts; /* likewise */
};

/* Does one share of a run whose chunks are not claimed, in the stead of its thread. */
void run_share_alone(const struct run *run, int share);

/* Combines the partials in order, and writes each reduction's result. */
void run_deliver_results(const struct run *run);

#endif
