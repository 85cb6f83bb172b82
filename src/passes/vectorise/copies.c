/* The copies of a loop's body. A masked one takes the ends of each row, and one without masks the
 * middle. A body may have rare cases, such as a subscript that wraps. Its middle copy, the
 * interior, then leaves them out, and gives way to the masked copy for a vector that meets one. */
#include "passes/vectorise/state.h"

enum {
    MOST_STEPS = 8000,
    MOST_STEPS_PAIRED = 400,
    MOST_STEPS_INTERIOR = 800,
    MOST_STEPS_UNROLLED = 64,
    MOST_ITEMS_UNROLLED = 100
};

typedef enum { COPY_MASKED, COPY_WHOLE, COPY_INTERIOR } copy_kind;

static void run_item(vectoriser *v, const item_loop *items, const value *mask)
{
    v->item_mask = v->mask = mask;
    vec_declare(v, items->item);
    value *first = vec_define_impure(v, READS_VARIABLE, &ir_u64, (cost){0},
                                     ir_convert(v->unit, ir_use(v->unit, v->item), &ir_u64));
    first->follows_item = true;
    vec_store(v, vec_address_of(v, items->item), vec_count_from(v, items->item->type, first));
    for (int k = 1; items->call && k < items->call->arguments.count; k++)
        vec_borrow(v, items->call->function->parameters.items[k], items->call->arguments.items[k]);
    scope whole = {.takes_continue = true, .takes_return = true};
    vec_enter_scope(v, &whole);
    vec_run_block(v, items->body);
    vec_leave_scope(v);
    vec_prefetch_rows(v);
}

/* An invariant is dead unless the body needs it, so the two are one block for the time being. */
static void clean_up(ir_unit *unit, body_copy *made)
{
    ir_block all = take_block(&made->invariants);
    ir_stmt *body = ir_new_stmt(unit, STMT_BLOCK, (ir_place){0});
    body->body = made->body;
    ir_append(&all, body);
    remove_dead_code(unit, &all);
    for (ir_stmt *stmt; (stmt = pop_stmt(&all));)
        if (stmt != body) ir_append(&made->invariants, stmt);
    made->body = body->body;
    made->cost = weigh_block(made->body);
    made->is_wide = needs_wide_lanes(made->body);
    hoist_declarations(unit, &made->body);
}

static bool make_copy(vectoriser *v, const item_loop *items, vector_loop *loop, body_copy *made,
                      copy_kind kind)
{
    v->work = 0;
    if (setjmp(v->stop) == RUN_DECLINED) return false;
    vec_begin_run(v, &made->invariants, &made->body);
    v->place = items->item->place;
    v->may_give_way = kind == COPY_INTERIOR;
    run_item(v, items,
             kind == COPY_MASKED ? vec_named(v, &ir_bool, ir_use(v->unit, loop->items))
                                 : vec_truth(v, true));
    if (kind == COPY_MASKED) loop->is_aligned = vec_align_rows(v, loop->head);
    clean_up(v->unit, made);
    made->has_lane_memory = v->lane_bytes;
    v->place = items->item->place;
    if (made->cost.steps > MOST_STEPS) vec_shrink(v);
    return true;
}

/* Returns 0 if no register is wide enough. Without AVX, masks and selects take several
 * instructions each. */
static int least_profitable_bytes(const body_copy *masked, int64_t most_items)
{
    enum { LOOP_COST = 2, FEWEST_ITEMS = 5 };
    const block_cost *costs = &masked->cost;
    if (most_items < 2 || (most_items < FEWEST_ITEMS && costs->lane > 0)) return 0;
    for (int bytes = 16; bytes <= 64; bytes *= 2) {
        const int lanes = bytes / (masked->is_wide ? 8 : 4);
        const double whole = (costs->whole + LOOP_COST) * (bytes == 16 ? 1.5 : 1);
        if (whole / (double)(lanes < most_items ? lanes : most_items) + costs->lane <
            costs->scalar + LOOP_COST)
            return bytes;
    }
    return 0;
}

static bool make_copies(vectoriser *v, const item_loop *items, vector_loop *loop, family lanes)
{
    const ir_place place = items->item->place;
    v->family = lanes;
    v->accumulators.count = 0;
    *loop = (vector_loop){.family = lanes,
                          .items = ir_new_var(v->unit, "items", vec_type(v, &ir_bool), place),
                          .head = ir_new_var(v->unit, "head", &ir_i64, place)};
    if (!make_copy(v, items, loop, &loop->masked, COPY_MASKED)) return false;
    loop->least_bytes = least_profitable_bytes(&loop->masked, items->most_items);
    if (!loop->least_bytes || !make_copy(v, items, loop, &loop->whole, COPY_WHOLE)) return false;
    /* Unrolled, each load of a tile's row has one stride from row to row, which hardware can
     * follow. */
    loop->is_unrolled =
        items->most_items <= MOST_ITEMS_UNROLLED && loop->masked.cost.steps <= MOST_STEPS_UNROLLED;
    /* Twins would reduce into the same register at once, or share a variable's memory. */
    const block_cost *whole = &loop->whole.cost;
    loop->is_pairable = whole->steps <= MOST_STEPS_PAIRED && !v->accumulators.count &&
                        whole->shared_loads >= FEWEST_SHARED_LOADS && !loop->whole.has_lane_memory;
    loop->has_interior = whole->has_rare_side && !loop->is_unrolled &&
                         make_copy(v, items, loop, &loop->interior, COPY_INTERIOR) &&
                         v->gives_way && loop->interior.cost.steps <= MOST_STEPS_INTERIOR;
    vec_hold_accumulators(v, &loop->before, &loop->after);
    loop->is_wide = loop->masked.is_wide || loop->whole.is_wide || loop->interior.is_wide ||
                    needs_wide_lanes(loop->before);
    return true;
}

/* Only dead-code removal shows whether 64-bit lanes are needed, so the narrow family comes second.
 */
bool vec_make_loop(vectoriser *v, const item_loop *items, vector_loop *loop)
{
    if (!make_copies(v, items, loop, FAMILY_WIDE)) return false;
    vector_loop narrow;
    if (!loop->is_wide && make_copies(v, items, &narrow, FAMILY_NARROW) && !narrow.is_wide)
        *loop = narrow;
    v->family = loop->family;
    return true;
}
