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
    int64_t gather_words = kernel->asserts, partial_words = 0, slot_bytes = 0;
    FOR_EACH(each, kernel->accumulators) {
        const ir_accumulator *a = *each;
        if (ir_is_ordered(a)) settle(unit, kernel, "lanes", 1);
        slot_bytes += slot_bytes_of(a);
        if (home_of(a) == IN_SLOTS) continue;
        const int words = home_of(a) == IN_TERMS ? TERM_WORDS : words_of(a);
        if (words > gather_words) gather_words = words;
        if (home_of(a) == IN_REGISTERS && is_result(a)) partial_words += words * ir_few_elements(a);
    }
    if (slot_bytes) settle(unit, kernel, "slot_bytes", slot_bytes);
    settle(unit, kernel, "gather_bytes", 8 * gather_words);
    settle(unit, kernel, "partial_words", partial_words);
    FOR_EACH(array, kernel->arrays) {
        const ir_accumulator *a = array->accumulator;
        if (!a || !has_cells(a)) continue;
        ir_set_integer(unit, &array->attributes, "cell_bytes", cell_bytes(a));
        if (home_of(a) != IN_BINS) continue;
        ir_set_integer(unit, &array->attributes, "bins", 1);
        if (cell_bytes(a) >= 8) settle(unit, kernel, "atomics_64", 1);
    }
}
