/* Reductions in scalar CPU code. A floating-point sum has WEFT_SUM_LANES partial sums, and an item
 * adds to the one that its position in its row picks. Vector code of any width keeps to that, so
 * the order is the same on every instruction set. No other fold depends on its order. */
#include "codegen/cpu/cpu.h"
#include "ir/build.h"

bool has_bins(const ir_accumulator *accumulator)
{
    return ir_reduces_elements(accumulator) || accumulator->reduction == REDUCE_EXACT_SUM;
}

static bool has_lanes(const ir_accumulator *accumulator)
{
    return !has_bins(accumulator) && accumulator->reduction == REDUCE_SUM &&
           accumulator->type->kind == TYPE_FLOAT;
}

const char *held_type(printer *p, const ir_accumulator *accumulator)
{
    return print_type(p,
                      accumulator->reduction == REDUCE_EXACT_SUM ? &ir_exact : accumulator->type);
}

const char *folds_type(printer *p, const ir_kernel *kernel)
{
    if (!kernel->accumulators.count) return NULL;
    return print_format(p, "struct %sfolds", print_function_name(p, kernel->function));
}

void define_folds(printer *p, const ir_kernel *kernel)
{
    if (!kernel->accumulators.count) return;
    print_begin(p, "%s", folds_type(p, kernel));
    FOR_EACH(each, kernel->accumulators)
        print_line(p, "%s %sr%d%s;", held_type(p, *each), has_bins(*each) ? "*" : "", (*each)->id,
                   has_lanes(*each) ? "[WEFT_SUM_LANES]" : "");
    print_line(p, "int64_t lane;");
    p->depth--;
    print_line(p, "};");
    print_blank(p);
}

void begin_folding(printer *p, const ir_accumulator *accumulator, const char *total)
{
    const int id = accumulator->id;
    if (has_bins(accumulator))
        print_line(p, "folds->r%d = &%s;", id, total);
    else if (has_lanes(accumulator))
        print_line(p, "weft_begin_sum(folds->r%d);", id);
    else
        print_line(p, "folds->r%d = %s;", id, total);
}

void end_folding(printer *p, const ir_accumulator *accumulator, const char *total)
{
    if (has_lanes(accumulator))
        print_line(p, "weft_end_sum(%s, folds->r%d);", total, accumulator->id);
    else if (!has_bins(accumulator))
        print_line(p, "%s = folds->r%d;", total, accumulator->id);
}

void print_fold_lane(printer *p, const ir_kernel *kernel, const char *position)
{
    FOR_EACH(accumulator, kernel->accumulators) {
        if (!has_lanes(*accumulator)) continue;
        print_line(p, "folds->lane = (%s) & (WEFT_SUM_LANES - 1);", position);
        return;
    }
}

void print_fold(printer *p, const ir_stmt *fold)
{
    const ir_accumulator *accumulator = fold->accumulator;
    const char *held = print_format(p, "folds->r%d", accumulator->id);
    const char *term = print_expr(p, fold->value);
    const char *other = fold->arguments.count ? print_expr(p, fold->arguments.items[0]) : "0";
    if (ir_reduces_elements(accumulator) || has_lanes(accumulator))
        held = print_format(p, "%s[%s]", held, has_lanes(accumulator) ? "folds->lane" : other);
    print_line(p, "%s(%s, %s%s%s);", ir_reducer_name(p->unit, accumulator), held, term,
               accumulator->type == &ir_loc ? ", " : "", accumulator->type == &ir_loc ? other : "");
}
