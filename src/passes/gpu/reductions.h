/* Where a thread keeps an accumulator: as numbers in registers, which support/partials.h combines;
 * as the terms of support/sums.h; in the bins of support/cells.h; or, after
 * deal-lanes, in the slots that lead the scratch. */
#ifndef WEFT_PASSES_GPU_REDUCTIONS_H
#define WEFT_PASSES_GPU_REDUCTIONS_H

#include "passes/gpu/builder.h"

typedef enum { IN_REGISTERS, IN_TERMS, IN_BINS, IN_SLOTS } accumulator_home;

static inline accumulator_home home_of(const ir_accumulator *a)
{
    if (ir_has_slots(a)) return IN_SLOTS;
    return ir_few_elements(a) < 0 ? IN_BINS : ir_is_exact(a) ? IN_TERMS : IN_REGISTERS;
}

static inline bool has_cells(const ir_accumulator *a)
{
    return home_of(a) == IN_TERMS || home_of(a) == IN_BINS;
}

/* Whether it is one of the kernel's results, and not a group's variable. */
static inline bool is_result(const ir_accumulator *a)
{
    return a->var->reduction != REDUCE_NONE;
}

static inline const ir_type *term_type(const ir_accumulator *a)
{
    return a->type == &ir_exact ? &ir_f64 : a->type;
}

/* What it takes of each slot. */
static inline int64_t slot_bytes_of(const ir_accumulator *a)
{
    return ir_has_slots(a) ? ir_few_elements(a) * a->type->bytes : 0;
}

/* Of an element in registers, each of 64 bits. */
static inline int words_of(const ir_accumulator *a)
{
    return (int)((a->type->bytes + 7) / 8);
}

/* slots.c. `group` counts through the groups that the block runs. */
void start_slots(const gpu_builder *b, const ir_accumulator *a);
void join_slot(const gpu_builder *b, const ir_stmt *reduce, ir_var *group);
void finish_slots(const gpu_builder *b, const ir_accumulator *a);

#endif
