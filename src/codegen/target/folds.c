/* Reductions in OpenMP target code. OpenMP's own have no fixed order, so none is used. Each lane
 * folds into its own accumulators, and as a task ends they are merged in the order of the lanes. */
#include "codegen/target/target.h"
#include "ir/build.h"

/* Their order cannot matter, and atomics spare a histogram a copy for each lane. */
static bool has_common_bins(const ir_accumulator *accumulator)
{
    return has_bins(accumulator) && accumulator->type->kind == TYPE_INT &&
           accumulator->type->bytes >= 4;
}

bool keeps_folds(const ir_kernel *kernel)
{
    return kernel->accumulators.count || kernel->asserts;
}

int count_reductions(const ir_kernel *kernel)
{
    int count = 0;
    FOR_EACH(array, kernel->arrays) count += array->accumulator != NULL;
    return count;
}

void define_lane_folds(printer *p)
{
    const target_writer *w = p->context;
    print_begin(p, "struct %sfolds", w->name);
    FOR_EACH(each, w->kernel->accumulators)
        print_line(p, "%s %sr%d;", held_type(p, *each), has_bins(*each) ? "*" : "", (*each)->id);
    if (w->kernel->asserts || !w->kernel->accumulators.count) print_line(p, "uint32_t failure;");
    p->depth--;
    print_line(p, "};");
    print_blank(p);
}

const char *fold_identity(printer *p, const ir_accumulator *accumulator)
{
    if (accumulator->reduction == REDUCE_EXACT_SUM) return "(weft_exact){0}";
    const char *number = print_expr(p, ir_identity(p->unit, accumulator));
    return accumulator->type == &ir_loc ? print_format(p, "(weft_loc){%s, -1}", number) : number;
}

void print_lane_fold(printer *p, const ir_stmt *fold)
{
    static const char *const atomics[] = {
        [REDUCE_SUM] = "add", [REDUCE_MIN] = "min", [REDUCE_MAX] = "max"};
    const ir_accumulator *accumulator = fold->accumulator;
    const char *name = ir_reducer_name(p->unit, accumulator), *term = print_expr(p, fold->value);
    const char *held = print_format(p, "folds->r%d", accumulator->id);
    const char *other = fold->arguments.count ? print_expr(p, fold->arguments.items[0]) : "0";
    if (has_bins(accumulator))
        held = print_format(p, "%s[%s]", held, ir_reduces_elements(accumulator) ? other : "0");
    if (has_common_bins(accumulator))
        print_line(p, "weft_reduce_common(%s, weft_atomic_%s_%s, %s, %s);", name,
                   atomics[accumulator->reduction], ir_type_suffix(accumulator->type), held, term);
    else if (accumulator->type == &ir_loc)
        print_line(p, "%s(%s, %s, %s);", name, held, term, other);
    else if (accumulator->reduction == REDUCE_EXACT_SUM)
        print_line(p, "%s(&%s, %s);", name, held, term);
    else
        print_line(p, "%s(%s, %s);", name, held, term);
}

void print_merge(printer *p, const ir_accumulator *accumulator, const char *held, const char *other)
{
    const char *name = ir_reducer_name(p->unit, accumulator);
    if (accumulator->reduction == REDUCE_EXACT_SUM)
        print_line(p, "weft_merge_exact(&%s, &%s);", held, other);
    else if (accumulator->type == &ir_loc)
        print_line(p, "%s(%s, %s.value, %s.index);", name, held, other, other);
    else
        print_line(p, "%s(%s, %s);", name, held, other);
}

static void print_start(printer *p, const ir_accumulator *accumulator, const char *partials)
{
    const char *type = held_type(p, accumulator), *first = fold_identity(p, accumulator);
    const bool is_common = has_common_bins(accumulator);
    if (has_bins(accumulator)) {
        const char *bins = is_common ? print_format(p, "weft_common_bins(%s, %s)", type, partials)
                                     : print_format(p, "weft_bins(%s, %s, lane)", type, partials);
        print_line(p, "for (int64_t bin = 0; %sbin < %s.elements; bin++)",
                   is_common ? "WEFT_LANES == 1 && " : "", partials);
        print_line(p, "    %s[bin] = %s;", bins, first);
        first = bins;
    }
    print_line(p, "for (int copy = lane; copy < WEFT_COPIES; copy += WEFT_LANES)");
    print_line(p, "    copies[copy].r%d = %s;", accumulator->id, first);
}

/* The lanes share out the bins. One that is alone has folded straight into the task's copy. */
static void print_finish(printer *p, const ir_accumulator *accumulator, const char *partials)
{
    const char *type = held_type(p, accumulator);
    const int id = accumulator->id;
    if (has_common_bins(accumulator)) return;
    if (has_bins(accumulator)) {
        print_begin(p, "for (int64_t bin = lane; bin < %s.elements; bin += WEFT_LANES)", partials);
        print_begin(p, "for (int copy = 1; copy < WEFT_LANES; copy++)");
        print_merge(p, accumulator, print_format(p, "copies[0].r%d[bin]", id),
                    print_format(p, "copies[copy].r%d[bin]", id));
        print_end(p);
    } else {
        print_begin(p, "if (lane == 0)");
        print_line(p, "%s total = copies[0].r%d;", type, id);
        print_begin(p, "for (int copy = 1; copy < WEFT_COPIES; copy++)");
        print_merge(p, accumulator, "total", print_format(p, "copies[copy].r%d", id));
        print_end(p);
        print_line(p, "((%s *)%s.memory)[task] = total;", type, partials);
    }
    print_end(p);
}

static void define_step(printer *p, const char *step,
                        void (*print)(printer *, const ir_accumulator *, const char *),
                        const char *on_failure)
{
    const target_writer *w = p->context;
    print_line(p, "WEFT_LANE_FUNCTION void %s%s(int lane, struct %sfolds *copies,", w->name, step,
               w->name);
    print_begin(p, "    const struct %slaunch *launch, int64_t task)", w->name);
    int position = 0;
    FOR_EACH(array, w->kernel->arrays)
        if (array->accumulator)
            print(p, array->accumulator, print_format(p, "launch->partials[%d]", position++));
    if (w->kernel->asserts) {
        print_line(p, "for (int copy = lane; copy < WEFT_COPIES; copy += WEFT_LANES)");
        print_line(p, "    %s;", on_failure);
    }
    print_end(p);
    print_blank(p);
}

void define_start_and_finish(printer *p)
{
    define_step(p, "start", print_start, "copies[copy].failure = 0");
    define_step(p, "finish", print_finish,
                "if (copies[copy].failure) "
                "weft_atomic_exchange_u32(launch->plan.failure, copies[copy].failure)");
}
