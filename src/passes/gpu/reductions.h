/* Where a thread keeps an accumulator: as numbers in registers, which support/partials.h combines;
 * as the terms of support/sums.h; or in the bins of support/cells.h. */
#ifndef WEFT_PASSES_GPU_REDUCTIONS_H
#define WEFT_PASSES_GPU_REDUCTIONS_H

#include "passes/gpu/builder.h"

typedef enum { IN_REGISTERS, IN_TERMS, IN_BINS } accumulator_home;

static inline accumulator_home home_of(const ir_accumulator *a)
{
    return ir_few_elements(a) < 0 ? IN_BINS : ir_is_exact(a) ? IN_TERMS : IN_REGISTERS;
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

/* Of an element in registers, each of 64 bits. */
static inline int words_of(const ir_accumulator *a)
{
    return (int)((a->type->bytes + 7) / 8);
}

/* combine_structs.c, for a user's reducer: the first combines the block's threads' values and
 * stores the result, from that word on, and the second combines the blocks'. */
void store_struct(const gpu_builder *b, const ir_accumulator *a, ir_var *frame, int64_t first_word,
                  ir_expr *value);
void finish_struct(const gpu_builder *b, const ir_accumulator *a, ir_var *frame,
                   int64_t first_word);

#endif
