/* A stage is a copy of its kernel's item, whose taps go to rings. All else is as it was, so it does
 * the same arithmetic on the same values. */
#include "analysis/launch_sites.h"
#include "passes/gpu/sweep/writer.h"
#include "passes/thread_parameter.h"

/* A tap that has a choice of cells keeps its address, whose distance from the first of them tells
 * which it is. */
static void redirect(const gpu_builder *b, const sweep_writer *w, const struct sweep_stage *stage,
                     const struct sweep_tap *tap, const spot *s, ir_expr *lvalue)
{
    ir_unit *unit = b->unit;
    const struct sweep_ring *ring = &w->sweep->rings[tap->ring];
    int64_t first = 0, room = 0;
    for (int d = X; d <= Z; d++) first += tap->lo[d] * ring->pitch[d];
    ir_expr *offsets[GRID_DIMENSIONS];
    for (int d = Z; d >= X; d--) {
        offsets[d] = number(b, tap->lo[d]);
        if (tap->hi[d] - tap->lo[d] == 1) continue;
        ir_expr *distance = ir_new_expr(unit, EXPR_DISTANCE, &ir_i64, lvalue->place);
        distance->a = ir_address(unit, ir_copy_expr(unit, lvalue));
        distance->b = ring_home(b, w, tap->ring, s, first);
        distance = as(b, ring->pitch[Z] < INT32_MAX / 32 ? &ir_u32 : &ir_u64, distance);
        if (room) distance = with(b, distance, OP_REMAINDER, room);
        room = ring->pitch[d];
        offsets[d] =
            apply(b, as(b, &ir_i32, with(b, distance, OP_DIVIDE, room)), OP_ADD, offsets[d]);
    }
    ir_expr *shift = offsets[X];
    if (!is_integer_constant(offsets[Y], 0))
        shift = apply(b, shift, OP_ADD, with(b, offsets[Y], OP_MULTIPLY, w->sweep->window[X]));
    ir_expr *age = offsets[Z]->kind == EXPR_CONSTANT
                       ? number(b, stage->age - tap->lo[Z])
                       : apply(b, number(b, stage->age), OP_SUBTRACT, offsets[Z]);
    *lvalue = *ring_cell(b, w, tap->ring, s, shift, age);
}

static const struct sweep_tap *tap_at(const struct sweep *sweep, const struct sweep_stage *stage,
                                      int node)
{
    for (int k = stage->first_tap; k < stage->first_tap + stage->tap_count; k++)
        if (sweep->taps[k].node == (uint32_t)node) return &sweep->taps[k];
    return NULL;
}

static ir_expr *index_at(const gpu_builder *b, const sweep_writer *w, const struct index_map *map,
                         const spot *s, int k)
{
    ir_expr *index = number(b, map->first[k]);
    const bool is_flat = map->steps[k][X] && map->steps[k][Z];
    if (is_flat) index = ir_integer(b->unit, &ir_i64, map->first[k]);
    for (int d = X; d <= Z; d++)
        if (map->steps[k][d])
            index = apply(
                b,
                with(b, as(b, index->type, coordinate(b, w, s, d)), OP_MULTIPLY, map->steps[k][d]),
                OP_ADD, index);
    return as(b, &ir_i64, index);
}

static bool is_mentioned(ir_block block, const ir_var *var)
{
    FOR_STATEMENTS(stmt, block)
        if (stmt_mentions(stmt, var)) return true;
    return false;
}

/* An item may change its parameters, so it gets its own. */
static void bind_parameters(const gpu_builder *b, const sweep_writer *w,
                            const struct sweep_stage *stage, const spot *s, const ir_function *item)
{
    const ir_kernel *part = w->parts[stage->part];
    for (int k = 0; k < item->parameters.count; k++) {
        ir_var *own = item->parameters.items[k];
        ir_expr *value = k < part->dimensions ? index_at(b, w, &stage->indices, s, k)
                                              : use(b, part->function->parameters.items[k]);
        if (ir_attribute_of(own->attributes, "table"))
            substitute_var(b->unit, item->body, own, value);
        else if (is_mentioned(item->body, own))
            put(b, ir_declare(b->unit, gpu_make_local(own), value));
    }
}

typedef struct {
    const gpu_builder *b;
    ir_var *is_own;
} owner;

/* Several blocks run an item in a halo, and only one may count it. */
static bool reduce_once(ir_stmt *stmt, void *context)
{
    const owner *o = context;
    if (stmt->kind != STMT_REDUCE) return true;
    ir_stmt *old;
    const gpu_builder b = gpu_rewrite(o->b->unit, o->b->kernel, stmt, &old);
    ir_append(&put_new(&b, STMT_IF, use(&b, o->is_own))->body, old);
    return false;
}

static void run_item(const gpu_builder *b, sweep_writer *w, const struct sweep_stage *stage,
                     const spot *s)
{
    const ir_function *item = ir_copy_function(b->unit, w->parts[stage->part]->function);
    const node_list nodes = nodes_of(b->unit, item->body);
    const statement_list statements = outermost_statements(b->unit, item->body);
    /* A subscript may itself hold a tap, which comes later in the walk. */
    for (int node = nodes.count - 1; node >= 0; node--) {
        const struct sweep_tap *tap = tap_at(w->sweep, stage, node);
        if (tap) redirect(b, w, stage, tap, s, nodes.items[node]);
    }
    ir_stmt *old;
    for (int k = 0; stage->omitted && k < statements.count; k++)
        if (stage->omitted >> k & 1) write_over(b->unit, statements.items[k], &old);
    bind_parameters(b, w, stage, s, item);
    if (find_stmt(item->body, STMT_REDUCE)) {
        owner o = {b, let(b, "is_own", is_within(b, w, s, &own_cells, NULL))};
        ir_walk_block(item->body, &(ir_visitor){reduce_once, NULL, &o});
    }
    fall_through_returns(b->unit, b->block, item->body, item->place);
}

void run_stage_on_slice(const gpu_builder *outer, sweep_writer *w, const struct sweep_stage *stage)
{
    const gpu_builder slice = provided(
        outer, stage->is_thin ? slice_meets(outer, w, stage->age, &stage->reach, &stage->positions)
                              : NULL);
    if (stage->waits_before) put_new(&slice, STMT_BARRIER, NULL);
    gpu_builder b = slice;
    const spot s = open_slice(&b, w, stage->age);
    b = provided(&b, is_within(&b, w, &s, &stage->reach, &stage->positions));
    run_item(&b, w, stage, &s);
    if (stage->waits_after) put_new(&slice, STMT_BARRIER, NULL);
}
