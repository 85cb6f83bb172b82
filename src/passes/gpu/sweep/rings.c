/* A sweep's rings, and all of its traffic with the memory that they stand for. A thread fetches its
 * cells of a slice into registers a turn early, so the loads are in flight while the stages run. */
#include <stdlib.h>

#include "passes/gpu/sweep/writer.h"

static const ir_type *ring_type(const struct sweep_ring *ring)
{
    if (ring->type.is_floating) return ring->type.bytes == 8 ? &ir_f64 : &ir_f32;
    return ir_integer_type(ring->type.bytes, ring->type.is_signed);
}

static int64_t slice_bytes(const struct sweep *sweep, const struct sweep_ring *ring)
{
    return sweep_window_cells(sweep) * ring->type.bytes;
}

/* The first ring of the same size. */
static int twin_of_ring(const struct sweep *s, int ring)
{
    int k = 0;
    while (s->rings[k].depth != s->rings[ring].depth ||
           s->rings[k].type.bytes != s->rings[ring].type.bytes)
        k++;
    return k;
}

static ir_var **declare_slots(const gpu_builder *b, const struct sweep *s,
                              const struct sweep_ring *ring)
{
    ir_var **slots = ARENA_ARRAY(b->unit->memory, ir_var *, ring->depth);
    for (int k = 0; k < ring->depth; k++) {
        ir_expr *own = with(b, as(b, &ir_i32, this_thread(b)), OP_MULTIPLY, ring->type.bytes);
        slots[k] = let(b, "slot", with(b, own, OP_ADD, k * slice_bytes(s, ring)));
    }
    return slots;
}

void declare_rings(const gpu_builder *b, sweep_writer *w)
{
    const struct sweep *s = w->sweep;
    for (int r = 0; r < s->ring_count; r++) {
        const struct sweep_ring *ring = &s->rings[r];
        const char *name = w->parts[ring->part]->arrays.items[ring->array].parameter->name;
        const ir_type *type = ring_type(ring);
        w->rings[r] =
            declare(b, arena_format(b->unit->memory, "%s_ring", name),
                    ir_array_type(b->unit, type, ring->depth * sweep_window_cells(s)), NULL);
        w->rings[r]->is_group = w->rings[r]->is_shared = true;
        ir_set_integer(b->unit, &w->rings[r]->attributes, "place",
                       s->is_static ? PLACE_STATIC : PLACE_DYNAMIC);
        const int twin = twin_of_ring(s, r);
        w->slots[r] = twin < r ? w->slots[twin] : declare_slots(b, s, ring);
        if (box_is_empty(&ring->loaded)) continue;
        w->ahead[r] = new_cell_array(b, w, arena_format(b->unit->memory, "%s_ahead", name), type);
        put(b, ir_declare(b->unit, w->ahead[r], NULL))->zeroed = true;
    }
}

/* The oldest slice's memory becomes the newest's. */
void turn_rings(const gpu_builder *b, const sweep_writer *w)
{
    for (int r = 0; r < w->sweep->ring_count; r++) {
        const int depth = w->sweep->rings[r].depth;
        if (depth == 1 || twin_of_ring(w->sweep, r) < r) continue;
        ir_var *oldest = let(b, "oldest", use(b, w->slots[r][depth - 1]));
        for (int k = depth - 1; k >= 0; k--)
            set(b, use(b, w->slots[r][k]), use(b, k ? w->slots[r][k - 1] : oldest));
    }
}

/* ---- Cells ---- */

static ir_expr *slot_of_age(const gpu_builder *b, const sweep_writer *w, int ring, ir_expr *age)
{
    const struct sweep_ring *r = &w->sweep->rings[ring];
    if (age->kind == EXPR_CONSTANT) return use(b, w->slots[ring][age->integer - r->load_age]);
    const int64_t bytes = slice_bytes(w->sweep, r), end = r->depth * bytes;
    ir_expr *slot = apply(b, use(b, w->slots[ring][0]), OP_ADD,
                          with(b, with(b, age, OP_ADD, -r->load_age), OP_MULTIPLY, bytes));
    slot = as(b, &ir_u32, slot);
    /* Short of the end, the difference wraps around to more. */
    ir_expr *wrapped = with(b, ir_copy_expr(b->unit, slot), OP_SUBTRACT, end);
    return as(b, &ir_i32, ir_builtin_of(b->unit, OP_MIN, slot, wrapped));
}

/* All but the slot is constant, so the address takes no instruction. */
ir_expr *ring_cell(const gpu_builder *b, const sweep_writer *w, int ring, const spot *s,
                   ir_expr *shift, ir_expr *age)
{
    ir_unit *unit = b->unit;
    ir_expr *start = ir_address(unit, use(b, w->rings[ring]));
    ir_expr *first =
        ir_offset(unit, as(b, ir_pointer_type(unit, &ir_u8), start), slot_of_age(b, w, ring, age));
    ir_expr *further = apply(b, use(b, s->cell), OP_SUBTRACT, this_thread(b));
    return element_at(unit, as(b, ir_pointer_type(unit, ring_type(&w->sweep->rings[ring])), first),
                      apply(b, further, OP_ADD, shift));
}

/* The number of a cell's element, from the pointer. It takes 32 bits if any spot's would fit. */
static ir_expr *element_of(const gpu_builder *b, const sweep_writer *w, const struct sweep_ring *r,
                           const spot *s, int64_t elements)
{
    const struct sweep *sweep = w->sweep;
    double most = (double)llabs(r->first + elements);
    for (int d = X; d <= Z; d++)
        most +=
            (double)r->pitch[d] * (double)(llabs(sweep->origin[d]) + llabs(s->range.lo[d]) +
                                           sweep->tiles[d] * sweep->own[d] + llabs(s->range.hi[d]));
    const ir_type *type = most < INT32_MAX ? &ir_i32 : &ir_i64;
    ir_expr *sum = ir_integer(b->unit, type, r->first + elements);
    for (int d = X; d <= Z; d++)
        if (r->pitch[d])
            sum = apply(b, with(b, as(b, type, coordinate(b, w, s, d)), OP_MULTIPLY, r->pitch[d]),
                        OP_ADD, sum);
    return sum;
}

ir_expr *ring_home(const gpu_builder *b, const sweep_writer *w, int ring, const spot *s,
                   int64_t elements)
{
    const struct sweep_ring *r = &w->sweep->rings[ring];
    ir_expr *pointer = pointer_of_array(b->unit, &w->parts[r->part]->arrays.items[r->array]);
    return ir_offset(b->unit, as(b, ir_pointer_type(b->unit, ring_type(r)), pointer),
                     element_of(b, w, r, s, elements));
}

/* The corners of a box may lie outside the array. */
static ir_expr *exists(const gpu_builder *b, const sweep_writer *w, const struct sweep_ring *r,
                       const spot *s, const struct box *box)
{
    int64_t first = r->first, last = r->first;
    for (int d = X; d <= Z; d++) {
        first += r->pitch[d] * box->lo[d];
        last += r->pitch[d] * (box->hi[d] - 1);
    }
    return both(
        b, first < r->low ? with(b, element_of(b, w, r, s, 0), OP_GREATER_EQUAL, r->low) : NULL,
        last >= r->high ? with(b, element_of(b, w, r, s, 0), OP_LESS, r->high) : NULL);
}

static ir_expr *is_outside(const gpu_builder *b, sweep_writer *w, const spot *s,
                           const struct box *box)
{
    return box_is_empty(box) ? NULL : ir_unary(b->unit, OP_NOT, is_within(b, w, s, NULL, box));
}

static ir_expr *is_loaded(const gpu_builder *b, sweep_writer *w, const struct sweep_ring *r,
                          const spot *s)
{
    ir_expr *wanted = is_within(b, w, s, &r->reach, &r->loaded);
    wanted = both(b, wanted, is_outside(b, w, s, &r->not_loaded));
    return both(b, wanted, exists(b, w, r, s, &r->loaded));
}

/* ---- Saved halos ---- */

/* A halo's cells lie in order, so a cell's place is its place in the reach, less the tile's cells
 * that come before it. */
static ir_expr *saved_cell(const gpu_builder *b, const sweep_writer *w, const struct sweep_ring *r,
                           const spot *s)
{
    const struct box cells = sweep_cells(w->sweep, r->reach);
    ir_expr *place = number(b, 0), *before = NULL;
    int64_t wide = 1, narrow = 1;
    for (int d = X; d <= Z; wide *= box_length(&cells, d), narrow *= w->sweep->own[d], d++) {
        ir_expr *along = with(b, use(b, s->at[d]), OP_ADD, -cells.lo[d]);
        place = apply(b, with(b, along, OP_MULTIPLY, wide), OP_ADD, place);
        ir_expr *passed =
            ir_builtin_of(b->unit, OP_MIN, number(b, w->sweep->own[d]),
                          ir_builtin_of(b->unit, OP_MAX, use(b, s->at[d]), number(b, 0)));
        ir_expr *inside = with(b, as(b, &ir_u32, use(b, s->at[d])), OP_LESS, w->sweep->own[d]);
        if (before) before = ir_select(b->unit, inside, before, number(b, 0));
        before =
            apply(b, with(b, passed, OP_MULTIPLY, narrow), OP_ADD, before ? before : number(b, 0));
    }
    ir_expr *start =
        ir_offset(b->unit, use(b, w->halos), ir_integer(b->unit, &ir_i64, r->saved_at));
    return ir_offset(b->unit, as(b, ir_pointer_type(b->unit, ring_type(r)), start),
                     apply(b, place, OP_SUBTRACT, before));
}

static void save_slab(const gpu_builder *outer, sweep_writer *w, int ring, const struct box *slab)
{
    const struct sweep_ring *r = &w->sweep->rings[ring];
    gpu_builder b = *outer;
    if (box_is_empty(slab)) return;
    const spot s = open_box(&b, slab);
    b = provided(&b, is_loaded(&b, w, r, &s));
    set(&b, ir_deref(b.unit, saved_cell(&b, w, r, &s)),
        ir_deref(b.unit, ring_home(&b, w, ring, &s, 0)));
}

void save_halos(const gpu_builder *b, sweep_writer *w)
{
    for (int r = 0; r < w->sweep->ring_count; r++) {
        struct box rest = sweep_cells(w->sweep, w->sweep->rings[r].reach);
        for (int d = Z; d >= X && w->sweep->rings[r].is_saved; d--) {
            struct box below = rest, above = rest;
            rest.lo[d] = below.hi[d] = 0;
            rest.hi[d] = above.lo[d] = w->sweep->own[d];
            save_slab(b, w, r, &below);
            save_slab(b, w, r, &above);
        }
    }
}

/* ---- Each turn ---- */

static void load_ring(gpu_builder b, sweep_writer *w, int ring)
{
    const struct sweep_ring *r = &w->sweep->rings[ring];
    const spot s = open_slice(&b, w, r->load_age - 1);
    ir_expr *held = element_at(b.unit, use(&b, w->ahead[ring]), use(&b, s.cell));
    set(&b, ring_cell(&b, w, ring, &s, number(&b, 0), number(&b, r->load_age)),
        ir_copy_expr(b.unit, held));
    b = provided(&b, is_loaded(&b, w, r, &s));
    ir_expr *source = ring_home(&b, w, ring, &s, 0);
    if (r->is_saved)
        source = ir_select(b.unit, is_within(&b, w, &s, &own_cells, NULL), source,
                           saved_cell(&b, w, r, &s));
    set(&b, held, ir_deref(b.unit, source));
}

void load_rings(const gpu_builder *b, sweep_writer *w)
{
    for (int r = 0; r < w->sweep->ring_count; r++)
        if (w->ahead[r]) load_ring(*b, w, r);
}

static void store_ring(gpu_builder b, sweep_writer *w, int ring)
{
    const struct sweep_ring *r = &w->sweep->rings[ring];
    const spot s = open_slice(&b, w, r->store_age);
    ir_expr *any = NULL;
    for (int k = 0; k < r->store_count; k++) {
        ir_expr *inside = is_within(&b, w, &s, &own_cells, &r->stored[k]);
        inside = both(&b, inside, exists(&b, w, r, &s, &r->stored[k]));
        any = any ? apply(&b, any, OP_OR, inside) : inside;
    }
    b = provided(&b, both(&b, any, is_outside(&b, w, &s, &r->not_stored)));
    set(&b, ir_deref(b.unit, ring_home(&b, w, ring, &s, 0)),
        ring_cell(&b, w, ring, &s, number(&b, 0), number(&b, r->store_age)));
}

void store_rings(const gpu_builder *b, sweep_writer *w)
{
    for (int r = 0; r < w->sweep->ring_count; r++)
        if (w->sweep->rings[r].store_count) store_ring(*b, w, r);
}
