/* Reductions. An accumulator is one of three things in a thread's `self`: numbers in registers,
 * which support/partials.h combines; the terms of an exact sum; or the bins of support/cells.h. */
#include <inttypes.h>

#include "codegen/gpu/kernel.h"

enum { MOST_IN_REGISTERS = 16, DOUBLE_CELLS = 70, FLOAT_CELLS = 14 };

typedef enum { IN_REGISTERS, IN_TERMS, IN_BINS } home;

/* How many elements it has, or -1 if that is not a small constant. */
static int64_t few_elements(const ir_accumulator *a)
{
    int64_t count = 1;
    FOR_EACH(extent, a->var->extents) {
        if ((*extent)->kind != EXPR_CONSTANT || (*extent)->integer < 1 ||
            (*extent)->integer > MOST_IN_REGISTERS / count)
            return -1;
        count *= (*extent)->integer;
    }
    return count;
}

static home home_of(const ir_accumulator *a)
{
    if (a->reduction == REDUCE_EXACT_SUM) return ir_reduces_elements(a) ? IN_BINS : IN_TERMS;
    return few_elements(a) < 0 ? IN_BINS : IN_REGISTERS;
}

static bool is_reduction(const ir_accumulator *a)
{
    return a->var->reduction != REDUCE_NONE;
}

/* The type of what is folded. */
static const ir_type *term_type(const ir_accumulator *a)
{
    return a->reduction == REDUCE_EXACT_SUM ? &ir_f64 : a->type;
}

static uint32_t words_of(const ir_accumulator *a)
{
    return a->type == &ir_loc ? 2 : 1;
}

fold_needs needs_of_fold(const ir_accumulator *a)
{
    const ir_type *type = term_type(a);
    const bool adds_reals =
        type->kind == TYPE_FLOAT && a->reduction != REDUCE_MIN && a->reduction != REDUCE_MAX;
    const uint32_t cell_bytes = adds_reals ? 8 * (type == &ir_f64 ? DOUBLE_CELLS : FLOAT_CELLS)
                                : type->bytes == 8 ? 8
                                                   : 4;
    switch (home_of(a)) {
    case IN_TERMS: return (fold_needs){.gather_bytes = 24, .cell_bytes = cell_bytes};
    case IN_BINS:
        return (fold_needs){.gather_bytes = 8, .cell_bytes = cell_bytes, .has_bins = true};
    default:
        return (fold_needs){.partial_words = is_reduction(a) ? words_of(a) * few_elements(a) : 0,
                            .gather_bytes = 8 * words_of(a),
                            .is_ordered = adds_reals};
    }
}

static const char *kind_of(printer *p, const ir_accumulator *a)
{
    static const char *const folds[] = {[REDUCE_SUM] = "SUM",
                                        [REDUCE_EXACT_SUM] = "EXACT_SUM",
                                        [REDUCE_MIN] = "MIN",
                                        [REDUCE_MAX] = "MAX"};
    const ir_type *type = term_type(a);
    const char *family = type == &ir_loc            ? "LOC"
                         : type->kind == TYPE_FLOAT ? "FLOATING"
                         : type->is_signed          ? "SIGNED"
                                                    : "UNSIGNED";
    return print_format(p, "WEFT_KIND(WEFT_%s, WEFT_%s, %" PRId64 ")%s", folds[a->reduction],
                        family, type->bytes, a->is_truth ? " + WEFT_TRUTH" : "");
}

static const char *bits_of(printer *p, const ir_type *type, const char *value)
{
    return print_format(p, "%s(%s)",
                        type == &ir_f64   ? "weft_bits_u64"
                        : type == &ir_f32 ? "weft_bits_u32"
                                          : "(uint64_t)",
                        value);
}

static const char *partial_of(printer *p, const ir_type *type, const char *value)
{
    return type == &ir_loc ? print_format(p, "weft_partial_of_loc(%s)", value)
                           : print_format(p, "weft_partial_of(%s, 0)", bits_of(p, type, value));
}

static const char *value_of(printer *p, const ir_type *type, const char *partial)
{
    if (type == &ir_loc) return print_format(p, "weft_loc_of(%s)", partial);
    if (type == &ir_f64) return print_format(p, "weft_bits_f64(%s.a)", partial);
    if (type == &ir_f32) return print_format(p, "weft_bits_f32((uint32_t)%s.a)", partial);
    return print_format(p, "(%s)%s.a", print_type(p, type), partial);
}

/* What `held` becomes when a term, and for a location its index, is folded into it. */
static const char *folded(printer *p, const ir_accumulator *a, const char *held, const char *term,
                          const char *index)
{
    const ir_type *type = a->type;
    if (type == &ir_loc)
        return print_format(p, "weft_loc_offer(%s, %s, %s, %s, WEFT_TOGETHER == 1)", held, term,
                            index, a->reduction == REDUCE_MAX ? "true" : "false");
    const ir_type *promoted = type->bytes < 4 ? &ir_i32 : type;
    if (a->reduction == REDUCE_SUM && type->kind == TYPE_FLOAT)
        return print_format(p, "%s + %s", held, term);
    /* One thread's share of a sum may overflow where the plain loop's never does. */
    if (a->reduction == REDUCE_SUM)
        return print_format(p, "(%s)((%s)%s + %s)", print_type(p, type),
                            print_type(p, ir_integer_type(promoted->bytes, false)), held, term);
    return print_format(
        p, "weft_%s%s_%s(%s, %s)", a->drops_nan && type->kind == TYPE_FLOAT ? "f" : "",
        a->reduction == REDUCE_MIN ? "min" : "max", ir_type_suffix(promoted), held, term);
}

static const char *element_of(printer *p, const ir_accumulator *a, int64_t element)
{
    return print_format(p, "self->fold%d_%" PRId64, a->id, element);
}

static const char *queue_of(printer *p, const ir_accumulator *a)
{
    return print_format(
        p,
        "&self->terms%d, self->queue%d, &self->queued%d, WEFT_TOGETHER, self->bins%d.global_cells",
        a->id, a->id, a->id, a->id);
}

#define FOR_ACCUMULATORS(a, p) FOR_EACH(a, ((gpu_writer *)(p)->context)->kernel->accumulators)

void print_fold_members(printer *p)
{
    FOR_ACCUMULATORS(a, p) {
        const int id = (*a)->id;
        if (home_of(*a) != IN_REGISTERS) print_line(p, "weft_bins bins%d;", id);
        if (home_of(*a) == IN_TERMS) {
            print_line(p, "weft_partial terms%d;", id);
            print_line(p, "double queue%d[WEFT_TOGETHER];", id);
            print_line(p, "int queued%d;", id);
        }
        for (int64_t e = 0; home_of(*a) == IN_REGISTERS && e < few_elements(*a); e++)
            print_line(p, "%s fold%d_%" PRId64 ";", print_type(p, (*a)->type), id, e);
    }
}

/* Selects, so that a subscript that varies does not move the elements to memory. */
static void print_element_fold(printer *p, const ir_accumulator *a, const char *term,
                               const ir_expr *element)
{
    print_begin(p, "%s", "");
    print_line(p, "const %s term = %s;", print_type(p, a->type), term);
    print_line(p, "const int32_t element = (int32_t)%s;", print_operand(p, element));
    for (int64_t e = 0; e < few_elements(a); e++) {
        const char *held = element_of(p, a, e);
        print_line(p, "%s = element == %" PRId64 " ? %s : %s;", held, e,
                   folded(p, a, held, "term", NULL), held);
    }
    print_end(p);
}

void print_folding(printer *p, const ir_stmt *fold)
{
    const ir_accumulator *a = fold->accumulator;
    const char *term = print_operand(p, fold->value);
    const char *index = fold->arguments.count ? print_expr(p, fold->arguments.items[0]) : NULL;
    if (home_of(a) == IN_TERMS) {
        print_line(p, "weft_enqueue(%s, %s);", queue_of(p, a), term);
    } else if (home_of(a) == IN_BINS) {
        if (a->drops_nan && a->type->kind == TYPE_FLOAT)
            term = folded(p, a,
                          value_of(p, a->type, print_format(p, "weft_identity(%s)", kind_of(p, a))),
                          term, NULL);
        print_line(p, "weft_reduce_bin(%s, self->bins%d, %s, %s);", kind_of(p, a), a->id, index,
                   bits_of(p, term_type(a), term));
    } else if (ir_reduces_elements(a)) {
        print_element_fold(p, a, term, fold->arguments.items[0]);
    } else {
        const char *held = element_of(p, a, 0);
        print_line(p, "%s = %s;", held, folded(p, a, held, term, index));
    }
}

void print_group_fold_begin(printer *p, const ir_accumulator *a)
{
    const char *identity =
        a->type == &ir_loc
            ? value_of(p, a->type, print_format(p, "weft_identity(%s)", kind_of(p, a)))
            : print_expr(p, ir_identity(p->unit, a));
    for (int64_t e = 0; e < few_elements(a); e++)
        print_line(p, "%s = %s;", element_of(p, a, e), identity);
}

void print_group_fold_end(printer *p, const ir_accumulator *a)
{
    const char *total = print_format(p, "weft_gather(&self->frame, %s, %s, 0, true)", kind_of(p, a),
                                     partial_of(p, a->type, element_of(p, a, 0)));
    print_line(p, "%s = %s;", print_var(p, a->var), value_of(p, a->type, total));
}

/* Cells lie in the order of the kernel's arrays, as its reductions do. */
void print_folds_begin(printer *p)
{
    const gpu_writer *w = p->context;
    FOR_ACCUMULATORS(a, p) {
        if (!is_reduction(*a)) continue;
        const int id = (*a)->id;
        const char *count = "1UL";
        FOR_EACH(extent, (*a)->var->extents)
            count = print_format(p, "%s * %s", count, print_operand(p, *extent));
        if (home_of(*a) == IN_REGISTERS)
            print_group_fold_begin(p, *a);
        else
            print_line(p, "self->bins%d = weft_begin_bins(frame, %s, %s, %s);", id, kind_of(p, *a),
                       count, home_of(*a) == IN_BINS ? "true" : "false");
        if (home_of(*a) != IN_TERMS) continue;
        print_line(p, "self->terms%d = weft_partial_of(0, 0);", id);
        print_line(p, "self->queued%d = 0;", id);
    }
    if (w->about->descriptor.partial_words)
        print_line(p, "frame->partials += %u * frame->blocks;", w->about->descriptor.partial_words);
}

void print_folds_settle(printer *p)
{
    FOR_ACCUMULATORS(a, p)
        if (home_of(*a) == IN_TERMS) print_line(p, "weft_settle(%s);", queue_of(p, *a));
}

void print_folds_store(printer *p)
{
    uint32_t word = 0;
    FOR_ACCUMULATORS(a, p) {
        if (!is_reduction(*a)) continue;
        const int id = (*a)->id;
        if (home_of(*a) == IN_TERMS)
            print_line(p,
                       "weft_store_terms(&self->frame, self->terms%d, self->bins%d.global_cells);",
                       id, id);
        if (home_of(*a) == IN_BINS)
            print_line(p, "weft_store_bins(&self->frame, %s, self->bins%d);", kind_of(p, *a), id);
        for (int64_t e = 0; home_of(*a) == IN_REGISTERS && e < few_elements(*a); e++) {
            print_line(p, "weft_store_partial(&self->frame, %s, %u, %s);", kind_of(p, *a), word,
                       partial_of(p, (*a)->type, element_of(p, *a, e)));
            word += words_of(*a);
        }
    }
}

void print_folds_finish(printer *p)
{
    uint32_t word = 0;
    FOR_ACCUMULATORS(a, p) {
        if (!is_reduction(*a)) continue;
        const char *result = print_format(p, "(WEFT_GLOBAL void *)%s", print_var(p, (*a)->var));
        if (home_of(*a) != IN_REGISTERS)
            print_line(p, "weft_finish_bins(&self->frame, %s, self->bins%d, %s, %s);",
                       kind_of(p, *a), (*a)->id, result,
                       (*a)->type == &ir_exact ? "false" : "true");
        for (int64_t e = 0; home_of(*a) == IN_REGISTERS && e < few_elements(*a); e++) {
            print_line(p, "weft_finish_partial(&self->frame, %s, %u, %s, %" PRId64 ");",
                       kind_of(p, *a), word, result, e);
            word += words_of(*a);
        }
    }
}
