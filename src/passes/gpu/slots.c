/* The slots of a floating product or a user's reducer, which support/pieces.h describes. The launch
 * has as many blocks as leave each slot to one of them, and a second launch halves the slots. */
#include <weft/abi.h>

#include "passes/gpu/builder.h"
#include "passes/gpu/reductions.h"

static ir_expr *slot_at(const gpu_builder *b, const ir_accumulator *a, ir_expr *slot,
                        ir_expr *element)
{
    int64_t before = 0;
    for (int k = 0; k < a->id; k++) before += slot_bytes_of(b->kernel->accumulators.items[k]);
    ir_expr *start = ir_offset(b->unit, published(b, "scratch"),
                               ir_integer(b->unit, &ir_i64, before * WEFT_ABI_SLOTS));
    ir_expr *first = with(b, as(b, &ir_i64, slot), OP_MULTIPLY, ir_few_elements(a));
    return element_at(b->unit, as(b, gpu_pointer(b, a->type, SPACE_GLOBAL), start),
                      apply(b, first, OP_ADD, element));
}

static void join(const gpu_builder *b, const ir_accumulator *a, ir_expr *held, ir_expr *term)
{
    set(b, held, ir_combine(b->unit, a, ir_copy_expr(b->unit, held), term));
}

static ir_var *count_slots(const gpu_builder *b)
{
    ir_expr *groups = element_number(b->unit, of_launch(b, "tiles"), 0);
    for (int d = 1; d < b->kernel->dimensions; d++)
        groups = apply(b, groups, OP_MULTIPLY, element_number(b->unit, of_launch(b, "tiles"), d));
    ir_expr *most = ir_integer(b->unit, &ir_u64, WEFT_ABI_SLOTS);
    return let(b, "slots", as(b, &ir_u32, ir_builtin_of(b->unit, OP_MIN, groups, most)));
}

static gpu_builder where(const gpu_builder *b, ir_expr *condition)
{
    return within(b, &put_new(b, STMT_IF, condition)->body);
}

void start_slots(const gpu_builder *b, const ir_accumulator *a)
{
    const gpu_builder first = where(b, with(b, this_thread(b), OP_EQUAL, 0));
    ir_var *slots = count_slots(&first), *slot = let(&first, "slot", this_block(b, 0));
    const gpu_builder each =
        within(b, write_for(writer_of(&first), slot, use(b, slots), of_launch(b, "blocks")).block);
    for (int64_t e = 0; e < ir_few_elements(a); e++)
        set(&each, slot_at(b, a, use(b, slot), number(b, e)), ir_identity(b->unit, a));
}

void join_slot(const gpu_builder *b, const ir_stmt *reduce, ir_var *group)
{
    const ir_accumulator *a = reduce->accumulator;
    ir_expr *slot = with(b, use(b, group), OP_REMAINDER, WEFT_ABI_SLOTS);
    ir_expr *element = reduce->arguments.count ? reduce->arguments.items[0] : number(b, 0);
    join(b, a, slot_at(b, a, slot, element), ir_term_of(reduce));
}

/* Other reductions may have asked for more blocks to finish them, which have no slots here. */
void finish_slots(const gpu_builder *b, const ir_accumulator *a)
{
    ir_unit *unit = b->unit;
    ir_var *slots = count_slots(b);
    ir_expr *none = ir_integer(unit, &ir_u32, 0);
    set(b, use(b, slots),
        ir_select(unit, with(b, this_block(b, 0), OP_EQUAL, 0), use(b, slots), none));
    gpu_builder level = *b;
    ir_var *depth = gpu_count(&level, "depth", &ir_u32, __builtin_ctz(WEFT_ABI_SLOTS), 1);
    ir_var *half =
        let(&level, "half",
            apply(b, ir_integer(unit, &ir_u32, WEFT_ABI_SLOTS / 2), OP_SHIFT_RIGHT, use(b, depth)));
    ir_var *upper = let(&level, "upper", apply(b, use(b, half), OP_ADD, this_thread(b)));
    ir_expr *end =
        ir_builtin_of(unit, OP_MIN, with(b, use(b, half), OP_MULTIPLY, 2), use(b, slots));
    ir_expr *threads = ir_integer(unit, &ir_u32, setting(b->kernel, "threads"));
    const gpu_builder each = within(b, write_for(writer_of(&level), upper, end, threads).block);
    for (int64_t e = 0; e < ir_few_elements(a); e++)
        join(&each, a,
             slot_at(b, a, apply(b, use(b, upper), OP_SUBTRACT, use(b, half)), number(b, e)),
             slot_at(b, a, use(b, upper), number(b, e)));
    perform(&level, "weft_barrier", IR_NONE);

    const gpu_builder first =
        where(b, with(b, apply(b, this_thread(b), OP_BIT_OR, this_block(b, 0)), OP_EQUAL, 0));
    for (int64_t e = 0; e < ir_few_elements(a); e++)
        set(&first, element_number(unit, use(b, a->var), e),
            slot_at(b, a, number(b, 0), number(b, e)));
}
