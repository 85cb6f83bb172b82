/* A CPU thread's partial results for floating sums: those of <weft/abi_sum.h>. The functions are as
 * support/reduction.h has them for other reductions, and need the standard floating-point mode. */
#ifndef WEFT_BACKENDS_CPU_SUMS_H
#define WEFT_BACKENDS_CPU_SUMS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#include <weft/abi.h>

/* The digits that one run's sums have needed, on any thread. */
struct spills {
    _Atomic(struct spill *) newest;
    atomic_bool lacks_memory;
};

/* This thread's sums spill there from now on. */
void sums_spill_into(struct spills *spills);
void sums_release(struct spills *spills);

size_t sums_element_bytes(const weft_abi_array *array);
void sums_start(const weft_abi_array *array, void *partial, size_t count);
/* Each thread closes its own, so that the one that combines them reads little. */
void sums_close(const weft_abi_array *array, void *partial, size_t count);
void sums_combine(const weft_abi_array *array, void *partial, const void *other, size_t count);
void sums_finish(const weft_abi_array *array, void *result, const void *partial, size_t count);

#endif
