/* Where a thread is, and tests of that.
 *
 * A light stage would spend more on testing its bounds than on its work. But a thread's columns
 * never change, and its slices cross a bound only near the ends of a tile. So each test is a bit in
 * a mask, which is worked out only in those turns. */
#include "passes/gpu/sweep/writer.h"

enum { MASK_BITS = 32, UNLIMITED = 1 << 30 };

static const struct box everywhere = {{-UNLIMITED, -UNLIMITED, -UNLIMITED},
                                      {UNLIMITED, UNLIMITED, UNLIMITED}};

ir_expr *both(const gpu_builder *b, ir_expr *first, ir_expr *second)
{
    return !first ? second : !second ? first : apply(b, first, OP_AND, second);
}

gpu_builder provided(const gpu_builder *b, ir_expr *condition)
{
    return within(b, &put_new(b, condition ? STMT_IF : STMT_BLOCK, condition)->body);
}

/* ---- Item loops ---- */

static ir_stmt *open_items(gpu_builder *b, const char *name, int64_t lo, int64_t hi)
{
    ir_stmt *loop = put_new(b, STMT_ITEMS, NULL);
    loop->var = ir_new_var(b->unit, name, &ir_i32, (ir_place){0});
    LIST_PUSH(b->unit->memory, loop->arguments, number(b, lo));
    LIST_PUSH(b->unit->memory, loop->arguments, number(b, hi));
    b->block = &loop->body;
    return loop;
}

spot open_box(gpu_builder *b, const struct box *cells)
{
    static const char *const names[] = {"x", "y", "z"};
    spot s = {.range = *cells};
    for (int d = Z; d >= X; d--) s.at[d] = open_items(b, names[d], cells->lo[d], cells->hi[d])->var;
    return s;
}

/* Unrolled, a thread's cells keep their places in registers. */
static spot open_window(gpu_builder *b, const struct sweep *sweep)
{
    enum { MOST_UNROLLED = 8 };
    const int64_t passes = sweep_window_cells(sweep) / setting(b->kernel, "threads");
    ir_stmt *loop = open_items(b, "cell", 0, sweep_window_cells(sweep));
    if (passes <= MOST_UNROLLED) ir_set_integer(b->unit, &loop->attributes, "unroll", passes);
    spot s = {.range = sweep->reach, .cell = loop->var};
    for (int d = X; d <= Y; d++) {
        ir_expr *along = with(b, as(b, &ir_u32, use(b, s.cell)), d == X ? OP_REMAINDER : OP_DIVIDE,
                              sweep->window[X]);
        s.at[d] = let(b, d == X ? "x" : "y", with(b, as(b, &ir_i32, along), OP_ADD, s.range.lo[d]));
        s.range.hi[d] = s.range.lo[d] + sweep->window[d];
    }
    return s;
}

static void set_slice(const gpu_builder *b, const sweep_writer *w, spot *s, int64_t age)
{
    s->age = age;
    s->at[Z] = let(b, "z", with(b, use(b, w->turn), OP_ADD, -age));
    s->range.lo[Z] = w->sweep->first_turn - age;
    s->range.hi[Z] = w->sweep->own[Z] + w->sweep->last_turn - age;
}

spot open_slice(gpu_builder *b, const sweep_writer *w, int64_t age)
{
    spot s = open_window(b, w->sweep);
    set_slice(b, w, &s, age);
    return s;
}

ir_var *new_cell_array(const gpu_builder *b, const sweep_writer *w, const char *name,
                       const ir_type *type)
{
    type = ir_array_type(b->unit, type, sweep_window_cells(w->sweep));
    ir_var *array = ir_new_var(b->unit, name, type, (ir_place){0});
    array->is_group = true;
    ir_set_integer(b->unit, &array->attributes, "per_item", 1);
    return array;
}

ir_expr *coordinate(const gpu_builder *b, const sweep_writer *w, const spot *s, int d)
{
    return apply(b, use(b, w->corner[d]), OP_ADD, use(b, s->at[d]));
}

/* ---- Tests, in full ---- */

/* The value is known to be in [least, end). */
static ir_expr *is_between(const gpu_builder *b, ir_expr *value, int64_t lo, int64_t hi,
                           int64_t least, int64_t end)
{
    if (lo <= least && end <= hi) return NULL;
    if (lo <= least) return with(b, value, OP_LESS, hi);
    if (end <= hi) return with(b, value, OP_GREATER_EQUAL, lo);
    return with(b, as(b, &ir_u32, with(b, value, OP_ADD, -lo)), OP_LESS, hi - lo);
}

static int64_t last_corner(const struct sweep *sweep, int d)
{
    return sweep->origin[d] + (sweep->tiles[d] - 1) * sweep->own[d];
}

/* Along the dimensions from `first` to `last`. */
static ir_expr *is_in_zone(const gpu_builder *b, const sweep_writer *w, const spot *s,
                           const zone *z, int first, int last)
{
    const struct box cells = sweep_cells(w->sweep, z->reach);
    ir_expr *all = NULL;
    for (int d = first; d <= last; d++) {
        all = both(b, all,
                   is_between(b, use(b, s->at[d]), cells.lo[d], cells.hi[d], s->range.lo[d],
                              s->range.hi[d]));
        all = both(b, all,
                   is_between(b, coordinate(b, w, s, d), z->box.lo[d], z->box.hi[d],
                              w->sweep->origin[d] + s->range.lo[d],
                              last_corner(w->sweep, d) + s->range.hi[d]));
    }
    return all;
}

static ir_expr *window_meets(const gpu_builder *b, const sweep_writer *w, const struct box *box)
{
    const struct sweep *sweep = w->sweep;
    ir_expr *all = NULL;
    for (int d = X; d <= Y; d++)
        all = both(b, all,
                   is_between(b, use(b, w->corner[d]),
                              box->lo[d] - sweep->reach.lo[d] - sweep->window[d] + 1,
                              box->hi[d] - sweep->reach.lo[d], sweep->origin[d],
                              last_corner(sweep, d) + 1));
    return all;
}

/* ---- Tests, as bits ---- */

static zone zone_of(int64_t age, const struct box *reach, const struct box *box)
{
    return (zone){age, reach ? *reach : everywhere, box ? *box : everywhere};
}

static int number_zone(const gpu_builder *b, sweep_writer *w, zone wanted)
{
    for (int k = 0; k < w->zones.count; k++)
        if (!memcmp(&w->zones.items[k], &wanted, sizeof wanted)) return k;
    if (w->zones.count % MASK_BITS == 0)
        LIST_PUSH(b->unit->memory, w->masks,
                  (zone_masks){ir_new_var(b->unit, "slice_mask", &ir_u32, (ir_place){0}),
                               new_cell_array(b, w, "column_mask", &ir_u32),
                               new_cell_array(b, w, "cell_mask", &ir_u32)});
    LIST_PUSH(b->unit->memory, w->zones, wanted);
    return w->zones.count - 1;
}

static ir_expr *has_bit(const gpu_builder *b, ir_expr *mask, int bit)
{
    return with(b, with(b, mask, OP_BIT_AND, INT64_C(1) << bit % MASK_BITS), OP_NOT_EQUAL, 0);
}

static ir_expr *own_element(const gpu_builder *b, ir_var *array, const spot *s)
{
    return element_at(b->unit, use(b, array), use(b, s->cell));
}

ir_expr *is_within(const gpu_builder *b, sweep_writer *w, const spot *s, const struct box *reach,
                   const struct box *box)
{
    const zone z = zone_of(s->age, reach, box);
    ir_expr *in_full = is_in_zone(b, w, s, &z, X, Z);
    if (!in_full) return ir_integer(b->unit, &ir_bool, true);
    if (!s->cell) return in_full;
    const int bit = number_zone(b, w, z);
    return has_bit(b, own_element(b, w->masks.items[bit / MASK_BITS].cells, s), bit);
}

ir_expr *slice_meets(const gpu_builder *b, sweep_writer *w, int64_t age, const struct box *reach,
                     const struct box *box)
{
    const int bit = number_zone(b, w, zone_of(age, reach, box));
    return has_bit(b, use(b, w->masks.items[bit / MASK_BITS].slice), bit);
}

static void add_bit(const gpu_builder *b, ir_expr *mask, int bit, ir_expr *condition)
{
    ir_expr *value = ir_integer(b->unit, &ir_u32, INT64_C(1) << bit % MASK_BITS);
    if (condition) value = ir_select(b->unit, condition, value, ir_integer(b->unit, &ir_u32, 0));
    set(b, ir_copy_expr(b->unit, mask), apply(b, mask, OP_BIT_OR, value));
}

void declare_masks(const gpu_builder *outer, const sweep_writer *w)
{
    FOR_EACH(masks, w->masks) {
        put(outer, ir_declare(outer->unit, masks->slice, NULL))->zeroed = true;
        put(outer, ir_declare(outer->unit, masks->columns, NULL))->zeroed = true;
        put(outer, ir_declare(outer->unit, masks->cells, NULL))->zeroed = true;
    }
    gpu_builder b = *outer;
    const spot s = open_window(&b, w->sweep);
    for (int k = 0; k < w->zones.count; k++)
        add_bit(&b, own_element(&b, w->masks.items[k / MASK_BITS].columns, &s), k,
                is_in_zone(&b, w, &s, &w->zones.items[k], X, Y));
}

typedef struct {
    int64_t lo, middle, hi;
} stretch;

/* A test has another outcome in the turn `change` than in the one before. */
static void leave_out(stretch *calm, int64_t change)
{
    if (change <= calm->middle && change >= calm->lo) calm->lo = change + 1;
    if (change > calm->middle && change < calm->hi) calm->hi = change;
}

/* Whether no slice has crossed a bound in this turn, of the tile or of the whole grid. */
static ir_expr *is_calm(const gpu_builder *b, const sweep_writer *w)
{
    const struct sweep *s = w->sweep;
    const int64_t end = s->own[Z] + s->last_turn;
    const int64_t first = s->origin[Z] + s->first_turn, last = last_corner(s, Z) + end;
    stretch in_tile = {s->first_turn + 1, (s->first_turn + end) / 2, end};
    stretch on_grid = {first, (first + last) / 2, last};
    FOR_EACH(z, w->zones) {
        leave_out(&in_tile, z->age + z->reach.lo[Z]);
        leave_out(&in_tile, z->age + z->reach.hi[Z] + s->own[Z]);
        leave_out(&on_grid, z->age + z->box.lo[Z]);
        leave_out(&on_grid, z->age + z->box.hi[Z]);
    }
    if (in_tile.lo >= in_tile.hi || on_grid.lo >= on_grid.hi) return NULL;
    return both(b, is_between(b, use(b, w->turn), in_tile.lo, in_tile.hi, s->first_turn, end),
                is_between(b, apply(b, use(b, w->corner[Z]), OP_ADD, use(b, w->turn)), on_grid.lo,
                           on_grid.hi, first, last));
}

void update_masks(const gpu_builder *outer, const sweep_writer *w)
{
    ir_expr *calm = is_calm(outer, w);
    gpu_builder b = provided(outer, calm ? ir_unary(outer->unit, OP_NOT, calm) : NULL);
    FOR_EACH(masks, w->masks) set(&b, use(&b, masks->slice), number(&b, 0));
    for (int k = 0; k < w->zones.count; k++) {
        const zone *z = &w->zones.items[k];
        spot s = {.cell = NULL};
        set_slice(&b, w, &s, z->age);
        add_bit(&b, use(&b, w->masks.items[k / MASK_BITS].slice), k,
                both(&b, is_in_zone(&b, w, &s, z, Z, Z), window_meets(&b, w, &z->box)));
    }
    const spot s = open_window(&b, w->sweep);
    FOR_EACH(masks, w->masks)
        set(&b, own_element(&b, masks->cells, &s),
            apply(&b, own_element(&b, masks->columns, &s), OP_BIT_AND, use(&b, masks->slice)));
}
