/* Works out the memory that a kernel's reductions take, and whether their order matters. */
#include "passes/gpu/queries.h"
#include "passes/gpu/reductions.h"

enum { DOUBLE_CELLS = 70, FLOAT_CELLS = 14, TERM_WORDS = 2 };

static int cell_bytes(const ir_accumulator *a)
{
    if (ir_is_exact(a))
        return 8 * (a->type == &ir_f32 && home_of(a) == IN_BINS ? FLOAT_CELLS : DOUBLE_CELLS);
    return term_type(a)->bytes == 8 ? 8 : 4;
}

void size_reductions(ir_unit *unit, ir_kernel *kernel)
{
    /* A group's threads agree on a failed assert through the same memory. */
    int64_t gather_words = kernel->asserts, partial_words = 0;
    FOR_EACH(each, kernel->accumulators) {
        const ir_accumulator *a = *each;
        const int words = home_of(a) == IN_TERMS ? TERM_WORDS : words_of(a);
        const int at_once = a->reduction == REDUCE_USER ? 1 : words;
        if (at_once > gather_words) gather_words = at_once;
        if (home_of(a) != IN_REGISTERS) continue;
        if (is_result(a)) partial_words += words * ir_few_elements(a);
        if (ir_is_ordered(a)) settle(unit, kernel, is_result(a) ? "ordered" : "lanes", 1);
    }
    settle(unit, kernel, "gather_bytes", 8 * gather_words);
    settle(unit, kernel, "partial_words", partial_words);
    FOR_EACH(array, kernel->arrays) {
        const ir_accumulator *a = array->accumulator;
        if (!a || home_of(a) == IN_REGISTERS) continue;
        ir_set_integer(unit, &array->attributes, "cell_bytes", cell_bytes(a));
        if (home_of(a) != IN_BINS) continue;
        ir_set_integer(unit, &array->attributes, "bins", 1);
        if (cell_bytes(a) >= 8) settle(unit, kernel, "atomics_64", 1);
    }
}
