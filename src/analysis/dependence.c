/* Items that store the same value leave what the plain loop leaves. So each store comes with the
 * axes along which its value may change, which are found by spreading them from the indices and the
 * loops to every variable that they may affect. */
#include "analysis/dependence.h"

#include <string.h>

#include "ir/tree.h"

enum { ALL_AXES = (1 << MAX_AXES) - 1 };

_Static_assert(+MAX_AXES == +WEFT_ABI_MAX_AXES && +INDEX_AXES == +WEFT_ABI_INDEX_AXES, "one point");

/* ---- What the source shows ---- */

/* Whether each step of an index moves an interval past all that it held. */
static bool separates(algebra *m, interval s, int axis)
{
    if (!s.low || !s.high || poly_axes(s.low) != 1U << axis) return false;
    const poly *width = poly_add(m, s.high, -1, s.low), *slope = poly_slope(m, s.low, axis);
    for (int sign = -1; sign <= 1; sign += 2) {
        const poly *overlap = poly_add(m, width, sign, slope);
        if (poly_is_constant(overlap) && poly_constant_term(overlap) < 0) return true;
    }
    return false;
}

bool items_keep_apart(trace *t, const array_footprint *footprint)
{
    for (int axis = 0; axis < t->points->kernel->dimensions; axis++) {
        bool is_separated = false;
        for (int d = 0; d < footprint->rank; d++)
            is_separated |= separates(&t->algebra, footprint->both.subscripts[d], axis);
        if (!is_separated) return false;
    }
    return true;
}

static bool is_of_indices(const traced_access *a)
{
    return a->array && !a->array->accumulator && a->offset && !(poly_axes(a->offset) >> INDEX_AXES);
}

const ir_var *colliding_index(trace *t, const traced_access *access)
{
    if (!access->is_plain_store || !access->access.always || !is_of_indices(access)) return NULL;
    unsigned moving = 0;
    FOR_EACH(a, t->accesses)
        if (is_of_indices(a)) moving |= poly_axes(a->offset);
    moving &= ~poly_axes(access->offset);
    return moving ? t->points->kernel->function->parameters.items[__builtin_ctz(moving)] : NULL;
}

/* ---- Along which axes values change ---- */

typedef struct {
    trace *trace;
    frame *root;
    LIST(unsigned) axes; /* by object */
    bool changed;
} variation;

static void vary(variation *v, const object *o, unsigned axes)
{
    while (v->axes.count <= o->id) LIST_PUSH(v->trace->algebra.memory, v->axes, 0);
    v->changed |= (axes & ~v->axes.items[o->id]) != 0;
    v->axes.items[o->id] |= axes;
}

static unsigned axes_read(const variation *v, effects e)
{
    unsigned axes = 0;
    FOR_EACH(r, e.regions) {
        if (r->uses & USE_ATOMIC) return ALL_AXES;
        if (r->uses & USE_READ && r->object->id < v->axes.count)
            axes |= v->axes.items[r->object->id];
    }
    return axes;
}

static unsigned axis_of_loop(const trace *t, const ir_stmt *stmt)
{
    FOR_EACH(loop, t->loops)
        if ((*loop)->stmt == stmt && (*loop)->axis != NO_AXIS) return 1U << (*loop)->axis;
    return 0;
}

/* `control` has the axes that decide whether the block runs, and how often. */
static void spread(variation *v, ir_block block, unsigned control)
{
    FOR_STATEMENTS(stmt, block) {
        const bool repeats = stmt->kind == STMT_LOOP || stmt->kind == STMT_ITEMS;
        ir_stmt head = *stmt;
        head.body = head.other = (ir_block){0};
        const effects own = effects_of_stmt(v->root, &head);
        unsigned axes = axes_read(v, own) | (stmt->kind == STMT_DECLARE ? 0 : control);
        if (repeats) axes |= axis_of_loop(v->trace, stmt);
        if ((repeats || stmt->kind == STMT_SWITCH) && find_escape(stmt->body, false))
            axes |= axes_read(v, effects_of_stmt(v->root, stmt));
        FOR_EACH(r, own.regions)
            if (r->uses & (USE_WRITE | USE_REDUCE) && r->object->var) vary(v, r->object, axes);
        spread(v, stmt->body, axes);
        spread(v, stmt->other, axes);
    }
}

static variation find_variation(trace *t)
{
    const ir_kernel *kernel = t->points->kernel;
    variation v = {t, t->points->root, .changed = true};
    for (int d = 0; d < kernel->dimensions; d++)
        vary(&v, object_of(v.root, kernel->function->parameters.items[d]), 1U << d);
    while (v.changed) {
        v.changed = false;
        spread(&v, kernel->function->body, 0);
    }
    return v;
}

static unsigned axes_of_store(const variation *v, const traced_access *a)
{
    if (a->has_twin || (a->stored && v->trace->scope == TRACE_ALL_ITEMS)) return 0;
    unsigned around = (1U << INDEX_AXES) - 1;
    for (const traced_loop *loop = a->loop; loop; loop = loop->outer)
        if (loop->axis != NO_AXIS) around |= 1U << loop->axis;
    const bool is_bulk = a->stmt->kind == STMT_COPY || a->stmt->kind == STMT_FILL;
    ir_expr *value = is_bulk ? a->stmt->arguments.items[1] : a->stmt->value;
    if (!value || a->access.in_helper) return value && value->kind == EXPR_CONSTANT ? 0 : around;
    return around & axes_read(v, effects_of_expr(v->root, value));
}

/* ---- Sites ---- */

static void describe_store(const variation *v, const traced_access *a, weft_abi_site *row)
{
    row->flags |= WEFT_ABI_SITE_STORES;
    if (!a->stored || a->stored->expr.kind != EXPR_CONSTANT || a->has_twin) {
        row->varies = axes_of_store(v, a);
        return;
    }
    row->flags |= WEFT_ABI_SITE_CONSTANT;
    row->stored = a->stored->expr.integer;
    if (a->stored->expr.type->kind == TYPE_FLOAT)
        memcpy(&row->stored, &a->stored->expr.real, sizeof row->stored);
}

static void describe_nest(const trace *t, const traced_access *a, weft_abi_site *row)
{
    const traced_loop *outermost = NULL;
    unsigned axes = 0;
    for (const traced_loop *loop = a->loop; loop; loop = loop->outer) {
        if (loop->stmt->kind != STMT_ITEMS) continue;
        if (loop->stmt->in_order || loop->axis == NO_AXIS) return;
        outermost = loop;
        axes |= 1U << loop->axis;
    }
    row->nest_axes = axes;
    FOR_EACH(loop, t->loops)
        if (*loop == outermost) row->nest = loop - t->loops.items + 1;
}

static bool moves_members(const traced_access *a)
{
    if (a->access.lvalue) return a->access.lvalue->type->kind == TYPE_RECORD;
    return !a->access.is_atomic && a->array->element->kind == TYPE_RECORD;
}

static void add_sites(const variation *v, const traced_access *a, int limit,
                      dependence_sites *sites)
{
    trace *t = v->trace;
    const ir_array *arrays = t->points->kernel->arrays.items;
    dependence_site site = {
        .offset = a->offset,
        .row = {.at.array = a->array ? a->array - arrays : -1 - a->object->id,
                .bytes = a->access.bytes,
                .flags = (a->access.is_atomic || a->may_be_atomic ? WEFT_ABI_SITE_ATOMIC : 0) |
                         (moves_members(a) ? WEFT_ABI_SITE_RECORD : 0)}};
    if (a->is_plain_store) describe_store(v, a, &site.row);
    if (t->scope == TRACE_ONE_ITEM && a->stored && ir_is_arithmetic(a->stored->expr.type))
        site.stored = poly_uniform(&t->algebra, a->stored);
    if (a->is_plain_store && a->source && !a->array == !a->source->object->array) {
        const object *from = a->source->object;
        site.source = a->source->offset;
        site.row.source.array = a->array ? from->array - arrays : -1 - from->id;
        site.row.flags |= WEFT_ABI_SITE_COPIES;
    }
    describe_nest(t, a, &site.row);
    if (!a->array && !site.row.nest) return;
    for (int k = 0; k < a->certain.count && sites->count < limit; k++) {
        site.domain = a->certain.ways[k];
        void **is_listed = intern(&t->algebra, &site, sizeof site);
        if (*is_listed) continue;
        *is_listed = t;
        LIST_PUSH(t->algebra.memory, *sites, site);
        sites->items[sites->count - 1].row.line = a->line;
    }
}

static bool is_site(const traced_access *a)
{
    return a->offset && a->certain.count && a->access.bytes > 0 &&
           !(a->array && a->array->accumulator);
}

dependence_sites find_dependence_sites(trace *t, int limit)
{
    dependence_sites sites = {0};
    const variation v = find_variation(t);
    FOR_EACH(a, t->accesses)
        if (is_site(a) && a->is_plain_store) add_sites(&v, a, limit / 2, &sites);
    FOR_EACH(a, t->accesses)
        if (is_site(a) && !a->is_plain_store && sites.count) add_sites(&v, a, limit, &sites);
    return sites;
}
