/* The body of a sweep's kernel: which tile a block has, and its turns. */
#include "passes/gpu/sweep/sweep.h"

#include <inttypes.h>

#include "passes/gpu/sweep/writer.h"

/* Two letters stand for each byte. */
void attach_sweep(ir_unit *unit, ir_kernel *kernel, const struct sweep *sweep)
{
    char *text = arena_alloc(unit->memory, 2 * sizeof *sweep + 1);
    for (size_t k = 0; k < 2 * sizeof *sweep; k++)
        text[k] = (char)('a' + (((const unsigned char *)sweep)[k / 2] >> k % 2 * 4 & 15));
    ir_set_text(unit, &kernel->attributes, "sweep", text);
}

const struct sweep *take_sweep(ir_unit *unit, ir_kernel *kernel)
{
    const char *text = ir_attribute_text(kernel->attributes, "sweep");
    if (!text || strlen(text) != 2 * sizeof(struct sweep)) return NULL;
    ir_unset(unit, &kernel->attributes, "sweep");
    struct sweep *sweep = ARENA_NEW(unit->memory, struct sweep);
    for (size_t k = 0; text[k]; k++)
        ((unsigned char *)sweep)[k / 2] |= (unsigned char)((text[k] - 'a') << k % 2 * 4);
    return sweep;
}

/* `specialise` then makes constants of them. */
static void state_values(ir_unit *unit, const sweep_writer *w, const int64_t *block_starts)
{
    for (const struct sweep_value *v = w->sweep->values;
         v < w->sweep->values + w->sweep->value_count; v++) {
        const ir_kernel *part = w->parts[v->part];
        for (int k = part->dimensions; k < part->function->parameters.count; k++) {
            ir_var *parameter = part->function->parameters.items[k];
            const int64_t within = block_starts[v->part] + v->known.offset - parameter->offset;
            const ir_expr *scalar = scalar_at(unit, parameter, within, v->known.bytes);
            if (!scalar || scalar->type->kind != TYPE_INT) continue;
            ir_set_integer(unit, &parameter->attributes,
                           arena_format(unit->memory, "size_%" PRId64, within), v->known.bytes);
            ir_set_integer(unit, &parameter->attributes,
                           arena_format(unit->memory, "known_%" PRId64, within),
                           ir_wrap(scalar->type, v->known.value));
        }
    }
}

static void find_tile(const gpu_builder *b, sweep_writer *w, ir_var *tile)
{
    static const char *const names[] = {"first_x", "first_y", "first_z"};
    const struct sweep *s = w->sweep;
    int64_t before = 1;
    for (int d = X; d <= Z; before *= s->tiles[d++]) {
        ir_expr *along = with(b, as(b, &ir_u32, use(b, tile)), OP_DIVIDE, before);
        along = as(b, &ir_i32, with(b, along, OP_REMAINDER, s->tiles[d]));
        w->corner[d] =
            let(b, names[d], with(b, with(b, along, OP_MULTIPLY, s->own[d]), OP_ADD, s->origin[d]));
    }
    if (!s->saved_bytes) return;
    ir_var *halos =
        ir_add_parameter(b->unit, b->kernel->function, "halos", ir_pointer_type(b->unit, &ir_u8));
    ir_set_integer(b->unit, &halos->attributes, "in_scratch", 1);
    w->halos =
        let(b, "halo",
            ir_offset(b->unit, use(b, halos), with(b, use(b, tile), OP_MULTIPLY, s->saved_bytes)));
}

static void take_turns(const gpu_builder *outer, sweep_writer *w)
{
    const struct sweep *s = w->sweep;
    declare_rings(outer, w);
    w->turn = let(outer, "turn", number(outer, s->first_turn));
    ir_block turn = {0};
    const gpu_builder b = within(outer, &turn);
    load_rings(&b, w);
    for (int k = 0; k < s->stage_count; k++) run_stage_on_slice(&b, w, &s->stages[k]);
    if (s->waits_to_store) put_new(&b, STMT_BARRIER, NULL);
    store_rings(&b, w);
    if (s->waits_to_turn) put_new(&b, STMT_BARRIER, NULL);
    turn_rings(&b, w);

    declare_masks(outer, w);
    ir_expr *end = number(outer, s->own[Z] + s->last_turn);
    const gpu_builder each = within(outer, write_for(writer_of(outer), w->turn, end, NULL).block);
    ir_set_integer(b.unit, &outer->block->last->attributes, "unroll", 1);
    update_masks(&each, w);
    append_block(each.block, turn);
}

void write_sweep(ir_unit *unit, ir_kernel *whole, ir_kernel *const *parts,
                 const int64_t *block_starts, const struct sweep *sweep)
{
    gpu_builder b = {.unit = unit, .kernel = whole, .block = &whole->function->body};
    ir_var *tile = whole->function->parameters.items[0],
           *task = whole->function->parameters.items[1];
    sweep_writer w = {sweep, parts, .halos = NULL};
    whole->has_groups = true;
    state_values(unit, &w, block_starts);
    find_tile(&b, &w, tile);
    if (sweep->saved_bytes) {
        ir_stmt *choice = put_new(&b, STMT_IF, with(&b, use(&b, task), OP_EQUAL, SWEEP_SAVES));
        b.block = &choice->body;
        save_halos(&b, &w);
        b.block = &choice->other;
    }
    take_turns(&b, &w);
}
