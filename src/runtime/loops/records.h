/* What the process knows of each of its loops: how often it was a kernel, and why else it was not.
 * Records are never freed, and outlast the library that held their loop. */
#ifndef WEFT_RUNTIME_LOOPS_RECORDS_H
#define WEFT_RUNTIME_LOOPS_RECORDS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>

#include <weft/abi_loop.h>

/* One reason for which the host ran a loop. */
struct cause {
    struct cause *_Atomic next;
    _Atomic uint64_t runs; /* while the profiler was on */
    char reason[];
};

struct loop_record {
    struct loop_record *next;
    size_t number; /* from 0 */
    bool is_optional;
    _Atomic uint64_t kernel_runs; /* while the profiler was on */
    struct cause *_Atomic causes;
    char name[]; /* "main.c:42" */
};

/* NULL if there is no memory. */
struct loop_record *record_create(const weft_abi_loop *loop);

static inline struct loop_record *record_of(const weft_abi_loop *loop)
{
    struct loop_record *record = __atomic_load_n(loop->state, __ATOMIC_ACQUIRE);
    return record ? record : record_create(loop);
}

/* Logs a reason that is new. Reasons that differ only in their numbers are one. May give NULL. */
struct cause *record_cause(struct loop_record *record, const char *reason);

/* These count one run, if the profiler is on. The cause may be NULL. */
void record_count_kernel(struct loop_record *record);
void record_count_host(struct cause *cause);

bool records_have_runs(void);
void records_print(FILE *out);
void records_reset(void);

#endif
