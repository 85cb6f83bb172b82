/* Loads and stores of scalars. The address's shape picks the instruction: one scalar, a vector, a
 * few vectors and shuffles, a stride or a gather. A choice among addresses becomes a masked access
 * for each. No lane that is off ever touches memory. */
#include "ir/loops.h"
#include "passes/vectorise/state.h"

typedef struct {
    const value *address;
    const ir_type *type;
    const value *stored; /* NULL for a load */
} access;

static const value *perform(vectoriser *v, const access *a);

/* Lanes that lie far apart, and each walk a row of their own in a loop, make more streams than the
 * hardware can follow, where scalar code makes one. */
static cost stride_cost(const vectoriser *v, const value *stride)
{
    enum { NEAR_BYTES = 256 };
    const bool is_near =
        stride->is_constant && stride->integer >= -NEAR_BYTES && stride->integer <= NEAR_BYTES;
    return (cost){1, !is_near && vec_is_in_loop(v) ? 8 : 2};
}

/* How many elements apart the lanes are, if a few vectors cover them; or 0. */
static int spread_of(const access *a)
{
    enum { WIDEST_SPREAD = 4 };
    for (int step = 2; step <= WIDEST_SPREAD && a->type->bytes >= 4; step++)
        if (a->address->base && vec_is_integer(a->address->stride, step * a->type->bytes))
            return step;
    return 0;
}

static bool is_repeated(const access *a)
{
    const value *coarse = a->address->coarse;
    return coarse && !a->stored && a->type->bytes >= 4 &&
           vec_is_integer(coarse->stride, a->type->bytes);
}

ir_expr *vec_scalar_at(const vectoriser *v, ir_expr *address, const ir_type *type)
{
    const char *name = arena_format(v->memory, "weft_at_%s", ir_type_suffix(type));
    return ir_external(v->unit, name, type, true, IR_LIST(address));
}

static ir_expr *number(vectoriser *v, int64_t n)
{
    return ir_integer(v->unit, &ir_i32, n);
}

static const value *load_by(vectoriser *v, const access *a, const char *name, cost c,
                            ir_expr *const *operands)
{
    return vec_define_impure(v, READS_MEMORY, a->type, c,
                             vec_support(v, name, a->type, vec_type(v, a->type), operands));
}

/* The lanes lie at a stride. */
static const value *load_apart(vectoriser *v, const value *address, const ir_type *type)
{
    const access *a = &(access){address, type, NULL};
    const value *base = address->base;
    ir_expr *mask = vec_spread(v, v->mask);
    if (spread_of(a))
        return load_by(v, a, v->array && v->array->is_written ? "reload_spread" : "load_spread",
                       (cost){1, 0.5F}, IR_LIST(vec_read(v, base), number(v, spread_of(a)), mask));
    return load_by(v, a, "load_strided", stride_cost(v, address->stride),
                   IR_LIST(vec_read(v, base), vec_read(v, address->stride), mask));
}

static const value *load(vectoriser *v, const access *a, const value *base, bool is_dense)
{
    const value *address = a->address;
    if (!address->is_varying)
        return vec_define_impure(v, MAY_FAULT | READS_MEMORY, a->type, (cost){1, 0},
                                 vec_scalar_at(v, vec_read(v, address), a->type));
    if (is_dense && vec_is_integer(v->mask, 1))
        return load_by(v, a, "load", (cost){1, 0}, IR_LIST(vec_read(v, base)));
    ir_expr *mask = vec_spread(v, v->mask);
    if (is_dense)
        return load_by(v, a, "load_masked", (cost){1, 0}, IR_LIST(vec_read(v, base), mask));
    if (spread_of(a)) return vec_load_once(v, address, a->type, load_apart);
    if (is_repeated(a))
        return load_by(v, a, "load_repeated", (cost){1, 0.5F},
                       IR_LIST(vec_read(v, address->coarse->base), vec_read(v, address->phase),
                               number(v, address->shift), mask));
    if (base) return vec_load_once(v, address, a->type, load_apart);
    return vec_gather(v, address, a->type);
}

static void store_by(vectoriser *v, const access *a, const char *name, cost c,
                     ir_expr *const *operands)
{
    vec_effect(v, c, ir_perform(v->unit, NULL, vec_support(v, name, a->type, &ir_void, operands)));
}

static void store_dense(vectoriser *v, const access *a, const value *base)
{
    const bool is_mostly_full = !v->mask->step || !v->mask->step->follows_data;
    /* A program's groups also store to their private rows, which would wait behind the streams. */
    const bool is_mixed = v->repeated_nest || (v->kernel->has_groups && ir_is_loop(v->kernel));
    const bool streams = !is_mixed && v->array && !v->array->is_read && a->type->bytes >= 4;
    if (is_mostly_full || streams)
        vec_note_row(v, base, a->type->bytes, streams ? ROW_STREAMED : ROW_STORED);
    ir_expr *at = vec_read(v, base), *x = vec_spread(v, a->stored), *mask = vec_spread(v, v->mask);
    if (streams)
        store_by(v, a, is_mostly_full ? "stream" : "stream_masked", (cost){1, 0},
                 IR_LIST(at, x, mask, hint_value(v->unit, HINT_STREAMING)));
    else if (vec_is_integer(v->mask, 1))
        store_by(v, a, "store", (cost){1, 0}, IR_LIST(at, x));
    else
        store_by(v, a, is_mostly_full ? "store_mostly" : "store_masked", (cost){1, 0},
                 IR_LIST(at, x, mask));
}

static const value *perform_plainly(vectoriser *v, const access *a)
{
    const value *address = a->address, *base = address->base;
    const bool is_dense = base && vec_is_integer(address->stride, a->type->bytes);
    const memory_place place = {address->is_varying ? base : address,
                                address->is_varying ? address->stride : NULL, a->type,
                                .array = address->array};
    const value *known = a->stored ? NULL : vec_recall(v, &place);
    if (known) return known;
    if ((is_dense || spread_of(a)) && !a->stored)
        vec_note_row(v, base, address->stride->integer, ROW_LOADED);
    if (!a->stored) return vec_note_load(v, &place, load(v, a, base, is_dense));
    if (is_dense)
        store_dense(v, a, base);
    else if (spread_of(a))
        store_by(v, a, "store_spread", (cost){1, 1},
                 IR_LIST(vec_read(v, base), number(v, spread_of(a)), vec_spread(v, a->stored),
                         vec_spread(v, v->mask)));
    else if (base)
        store_by(v, a, "store_strided", stride_cost(v, address->stride),
                 IR_LIST(vec_read(v, base), vec_read(v, address->stride), vec_spread(v, a->stored),
                         vec_spread(v, v->mask)));
    else
        vec_scatter(v, address, a->stored);
    vec_note_store(v, &place, a->stored);
    v->epoch++;
    return NULL;
}

static const value *perform_piece(vectoriser *v, const void *context, bool side)
{
    access piece = *(const access *)context;
    piece.address = side ? piece.address->yes : piece.address->no;
    return perform(v, &piece);
}

/* The two sides of a linear address that holds only if nothing wraps. */
static const value *perform_tested(vectoriser *v, const void *context, bool is_valid)
{
    access tested = *(const access *)context;
    value address = *tested.address;
    address.valid = NULL;
    if (!is_valid) address.base = address.coarse = NULL;
    tested.address = &address;
    return perform_plainly(v, &tested);
}

static const value *perform(vectoriser *v, const access *a)
{
    const value *address = a->address;
    const value *linear = is_repeated(a) ? address->coarse : address;
    if (linear->base && linear->valid)
        return vec_branch_value(v, vec_usually(v, linear->valid), perform_tested, a);
    if (address->is_varying && !address->base && address->pieces)
        return vec_branch_value(v, address->condition, perform_piece, a);
    return perform_plainly(v, a);
}

const value *vec_load_memory(vectoriser *v, const value *address, const ir_type *type)
{
    if (type == &ir_bool) return vec_convert(v, vec_load_memory(v, address, &ir_u8), type);
    return perform(v, &(access){address, vec_held_type(type), NULL});
}

void vec_store_memory(vectoriser *v, const value *address, const value *stored)
{
    if (stored->type == &ir_bool) stored = vec_convert(v, stored, &ir_u8);
    perform(v, &(access){address, stored->type, stored});
}
