/* The rows of memory that a loop walks, for launches whose arrays are far from the cache. One core
 * cannot keep enough loads in flight to fill its share of the memory bus, least of all from a
 * tile's many short rows. So each row is fetched ahead: further along in a flat kernel, and at a
 * later group's tile in a group kernel, where `ahead` has each array's distance to it. Where a
 * group loops over tiles itself, the distance is the one that the row moved since the last turn. */
#include "ir/loops.h"
#include "passes/vectorise/state.h"

enum { BYTES_AHEAD = 4096, MOST_ROWS = 32, MOST_TRAILED_NESTS = 8, TRAILS_A_NEST = 8 };

/* The groups of a program's loop are rows or planes, which follow each other in memory. */
static bool is_tiled(const vectoriser *v)
{
    return v->kernel->has_groups && !ir_is_loop(v->kernel);
}

static bool is_near(int64_t a, int64_t b)
{
    enum { NEAR_BYTES = 512 };
    return (uint64_t)a - (uint64_t)b + NEAR_BYTES <= 2 * NEAR_BYTES;
}

void vec_note_row(vectoriser *v, const value *start, int64_t element_bytes, row_use use)
{
    if (!start->fixed || vec_is_integer(start->fixed, 0) || vec_is_in_loop(v) || v->rarity) return;
    if (!start->follows_item || vec_is_integer(start->moving, 0)) return;
    if ((v->kernel->has_groups && !v->array) || (v->repeated_nest && use != ROW_LOADED)) return;
    FOR_EACH(known, v->rows) {
        /* A tile's other items cover the neighbouring rows of a stencil. */
        const bool is_covered = is_tiled(v) ? known->array == v->array
                                            : vec_is_same(known->start->fixed, start->fixed) &&
                                                  is_near(known->start->bias, start->bias);
        if (is_covered && (use == ROW_LOADED || use == known->use)) return;
    }
    LIST_PUSH(v->memory, v->rows, (row){start, element_bytes, v->array, v->access, use});
}

bool vec_align_rows(vectoriser *v, ir_var *head)
{
    ir_unit *unit = v->unit;
    const row *leading = NULL;
    FOR_EACH(r, v->rows)
        if (r->use > (leading ? leading->use : ROW_LOADED)) leading = r;
    FOR_EACH(held, v->accumulators)
        if (ir_is_ordered(held->accumulator)) return false;
    if (!leading) return false;
    ir_expr *start = ir_binary(unit, OP_ADD, vec_read(v, leading->start->fixed),
                               ir_integer(unit, &ir_u64, leading->start->bias));
    ir_expr *streams = leading->use == ROW_STREAMED ? hint_value(unit, HINT_STREAMING)
                                                    : ir_integer(unit, &ir_bool, false);
    write_set((stmt_writer){unit, v->invariants, v->place}, ir_use(unit, head),
              ir_external(unit, "weft_head", &ir_i64, true,
                          IR_LIST(start, ir_integer(unit, &ir_i64, leading->element_bytes),
                                  ir_use(unit, v->first), ir_use(unit, v->end),
                                  vec_lane_count(v, &ir_i32), streams)));
    return true;
}

/* The address of lane 0's element. */
static ir_expr *address_in(const vectoriser *v, const row *r)
{
    ir_unit *unit = v->unit;
    ir_expr *bytes = ir_binary(unit, OP_MULTIPLY, ir_use(unit, v->item),
                               ir_integer(unit, &ir_i64, r->element_bytes));
    ir_expr *sum =
        ir_binary(unit, OP_ADD, vec_read(v, r->start->fixed), ir_convert(unit, bytes, &ir_u64));
    if (!r->start->bias) return sum;
    return ir_binary(unit, OP_ADD, sum, ir_integer(unit, &ir_u64, r->start->bias));
}

static void prefetch_next_turn(vectoriser *v)
{
    ir_unit *unit = v->unit;
    if (v->repeated_nest > MOST_TRAILED_NESTS || v->rows.count > TRAILS_A_NEST) return;
    for (int k = 0; k < v->rows.count; k++) {
        if (!v->turn) v->turn = ir_new_var(unit, "turn", &ir_u64, v->place);
        if (k == v->trails.count)
            LIST_PUSH(v->memory, v->trails,
                      ir_new_var(unit, "trail", ir_array_type(unit, &ir_u64, 3), v->place));
        vec_effect(v, (cost){0},
                   support_call(unit, "weft_prefetch_trail",
                                IR_LIST(address_in(v, &v->rows.items[k]), ir_use(unit, v->turn),
                                        ir_address(unit, ir_use(unit, v->trails.items[k])))));
    }
}

static ir_stmt *prefetch(const vectoriser *v, const row *r)
{
    ir_unit *unit = v->unit;
    ir_expr *distance = is_tiled(v) ? element_number(unit, hint_value(unit, HINT_AHEAD),
                                                     r->array - v->kernel->arrays.items)
                                    : ir_integer(unit, &ir_i64, BYTES_AHEAD);
    if (r->use != ROW_STREAMED) {
        ir_expr *bytes = ir_binary(unit, OP_MULTIPLY, ir_integer(unit, &ir_i32, r->element_bytes),
                                   vec_lane_count(v, &ir_i32));
        return support_call(unit, "weft_prefetch_lines",
                            IR_LIST(address_in(v, r), distance, bytes));
    }
    ir_expr *is_whole = vec_support(v, "all", NULL, &ir_bool, IR_LIST(vec_spread(v, v->item_mask)));
    ir_expr *streams = ir_binary(unit, OP_AND, hint_value(unit, HINT_STREAMING), is_whole);
    return support_call(unit, "weft_prefetch_cached", IR_LIST(address_in(v, r), distance, streams));
}

/* Whether a stencil has loaded this row as an earlier row's or plane's neighbour. */
static bool is_overtaken(const vectoriser *v, const row *r)
{
    FOR_EACH(other, v->rows) {
        const kernel_access *a = r->access, *b = other->access;
        if (!a || !b || other->use != ROW_LOADED || other->array != r->array ||
            a->family != b->family)
            continue;
        if (a->shift[2] != b->shift[2] ? a->shift[2] < b->shift[2] : a->shift[1] < b->shift[1])
            return true;
    }
    return false;
}

void vec_prefetch_rows(vectoriser *v)
{
    if (v->repeated_nest && is_tiled(v)) {
        prefetch_next_turn(v);
        return;
    }
    if (!v->rows.count || v->rows.count > MOST_ROWS) return;
    ir_expr *hint = hint_value(v->unit, is_tiled(v) ? HINT_AHEAD : HINT_FAR);
    vec_open(v, STMT_IF, ir_convert(v->unit, hint, &ir_bool));
    /* The hardware keeps up with a flat kernel's stores. */
    FOR_EACH(r, v->rows)
        if (is_tiled(v) || (r->use == ROW_LOADED && !is_overtaken(v, r)))
            vec_effect(v, (cost){0}, prefetch(v, r));
    vec_close(v);
}
