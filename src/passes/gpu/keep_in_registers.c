/* Keeps a group array in registers when no two items touch the same element, as with a matrix
 * product's sums.
 *
 * Every access must be in a nest of one constant shape, since the same thread then has the same
 * item in each. Its subscript is a part that depends on the item alone and is the same everywhere,
 * plus one of a few offsets. The array is private if no two items' offsets land on one element,
 * which is checked by trying them all. It then becomes a row of those few elements for each item.
 * distribute_items leaves a thread its own rows, and unrolling makes the subscripts constants. */
#include <string.h>

#include "analysis/affine.h"
#include "passes/gpu/queries.h"

enum { MOST_OFFSETS = 128, MOST_BYTES_A_THREAD = 512, MOST_PASSES = 16, MOST_ELEMENTS = 1 << 18 };

typedef struct {
    ir_expr *lvalue;
    ir_stmt *outermost;
    affine_subscript offset; /* without the item's part */
} use;

typedef struct {
    ir_unit *unit;
    const affine_forms *forms;
    ir_var *array;
    loop_nest nest; /* that is being visited */
    bool is_ruled_out;
    LIST(use) uses;
    LIST(affine_counter) item; /* one for each loop of the nest, counted from 0 */
    int64_t offsets[MOST_OFFSETS];
    int offset_count;
} candidate;

/* ---- Finding the uses ---- */

static void add_offset(candidate *c, int64_t offset)
{
    int at = 0;
    while (at < c->offset_count && c->offsets[at] < offset) at++;
    if (at < c->offset_count && c->offsets[at] == offset) return;
    c->is_ruled_out |= c->offset_count == MOST_OFFSETS;
    if (c->is_ruled_out) return;
    memmove(c->offsets + at + 1, c->offsets + at, (c->offset_count++ - at) * sizeof *c->offsets);
    c->offsets[at] = offset;
}

static void add_offsets(candidate *c, const affine_subscript *offset, int from, int64_t so_far)
{
    if (from == offset->counters.count) {
        add_offset(c, so_far);
        return;
    }
    const affine_counter *k = &offset->counters.items[from];
    for (int64_t n = 0; n < k->count && !c->is_ruled_out; n++)
        add_offsets(c, offset, from + 1, so_far + k->factor * (k->first + n));
}

/* Takes the item's part from a subscript, and leaves the rest in `offset`. Returns whether that
 * part is the same as elsewhere, and the rest will be constant once its loops are unrolled. */
static bool take_item(candidate *c, const affine_subscript *whole, affine_subscript *offset)
{
    if (c->uses.count && c->nest.count != c->item.count) return false;
    *offset = (affine_subscript){.constant = whole->constant};
    for (int d = 0; d < c->nest.count; d++) {
        affine_counter own = {.count = items_of_loop(c->nest.items[d])};
        FOR_EACH(k, whole->counters) {
            if (k->loop != c->nest.items[d]) continue;
            own.factor = k->factor;
            offset->constant += k->factor * k->first;
        }
        if (!c->uses.count) LIST_PUSH(c->unit->memory, c->item, own);
        if (own.count != c->item.items[d].count || own.factor != c->item.items[d].factor)
            return false;
    }
    FOR_EACH(k, whole->counters) {
        if (!k->in_items) return false;
        bool is_of_nest = false;
        FOR_EACH(loop, c->nest) is_of_nest |= k->loop == *loop;
        if (!is_of_nest) LIST_PUSH(c->unit->memory, offset->counters, *k);
    }
    return true;
}

static bool is_access(const candidate *c, const ir_expr *expr)
{
    if (expr->kind != EXPR_DEREF) return false;
    do expr = expr->a;
    while (expr->kind == EXPR_OFFSET);
    return expr->kind == EXPR_ADDRESS && expr->a->kind == EXPR_VAR && expr->a->var == c->array;
}

static bool add_use(candidate *c, ir_expr *lvalue)
{
    const affine_subscript *subscript = affine_subscript_of(c->forms, lvalue);
    if (!subscript || !c->nest.count || items_of_nest(c->nest) <= 0) return false;
    use u = {.lvalue = lvalue, .outermost = c->nest.items[0]};
    if (!take_item(c, subscript, &u.offset)) return false;
    add_offsets(c, &u.offset, 0, u.offset.constant);
    LIST_PUSH(c->unit->memory, c->uses, u);
    return true;
}

static bool visit_expr(ir_expr *expr, void *context)
{
    candidate *c = context;
    const ir_expr *place = expr->kind == EXPR_ADDRESS ? expr->a : expr;
    while (place->kind == EXPR_MEMBER) place = place->a;
    if ((expr->kind == EXPR_ADDRESS && is_access(c, place)) ||
        (expr->kind == EXPR_VAR && expr->var == c->array) ||
        (is_access(c, expr) && !add_use(c, expr)))
        c->is_ruled_out = true;
    return !c->is_ruled_out && !is_access(c, expr);
}

static void visit_block(candidate *c, ir_block block, bool is_shared_out)
{
    const ir_visitor visitor = {NULL, visit_expr, c};
    FOR_STATEMENTS(stmt, block) {
        ir_walk_expr(stmt->target, &visitor);
        ir_walk_expr(stmt->value, &visitor);
        FOR_EACH(argument, stmt->arguments) ir_walk_expr(*argument, &visitor);
        const bool starts_nest = stmt->kind == STMT_ITEMS && is_shared_out && !stmt->in_order;
        const bool inside = is_shared_out && stmt->kind != STMT_ITEMS && stmt->kind != STMT_ONCE;
        if (starts_nest) c->nest = nest_from(c->unit, stmt);
        visit_block(c, stmt->body, inside);
        visit_block(c, stmt->other, inside);
        if (starts_nest) c->nest.count = 0;
    }
}

/* ---- The proof ---- */

static int64_t items_of(const candidate *c)
{
    int64_t items = 1;
    FOR_EACH(k, c->item) items *= k->count;
    return items;
}

static bool is_private(const candidate *c)
{
    const int64_t elements = c->array->type->count;
    bool *is_taken = ARENA_ARRAY(c->unit->memory, bool, elements);
    for (int64_t item = 0; item < items_of(c); item++) {
        int64_t start = 0, rest = item;
        FOR_EACH(k, c->item) {
            start += k->factor * (rest % k->count);
            rest /= k->count;
        }
        for (int n = 0; n < c->offset_count; n++) {
            const int64_t element = start + c->offsets[n];
            if (element < 0 || element >= elements || is_taken[element]) return false;
            is_taken[element] = true;
        }
    }
    return true;
}

/* The offsets as rows: `columns` of them `step` apart, and the rows `pitch` apart. */
typedef struct {
    int64_t step, columns, pitch;
} lattice;

static bool find_lattice(const candidate *c, lattice *l)
{
    const int64_t *offsets = c->offsets;
    *l = (lattice){c->offset_count > 1 ? offsets[1] - offsets[0] : 1, 1, 0};
    while (l->columns < c->offset_count && offsets[l->columns] == offsets[0] + l->columns * l->step)
        l->columns++;
    l->pitch =
        l->columns < c->offset_count ? offsets[l->columns] - offsets[0] : l->columns * l->step;
    for (int n = 0; n < c->offset_count; n++)
        if (offsets[n] != offsets[0] + n / l->columns * l->pitch + n % l->columns * l->step)
            return false;
    return true;
}

/* ---- The rewrite ---- */

static ir_expr *with(ir_unit *unit, ir_expr *a, ir_op op, int64_t b)
{
    return ir_binary(unit, op, a, ir_integer(unit, &ir_i64, b));
}

static ir_expr *times(ir_unit *unit, ir_var *var, int64_t factor)
{
    return with(unit, ir_convert(unit, ir_use(unit, var), &ir_i64), OP_MULTIPLY, factor);
}

static ir_expr *number_of_item(ir_unit *unit, ir_stmt *outermost)
{
    const loop_nest nest = nest_from(unit, outermost);
    int64_t inner = items_of_nest(nest), first = 0;
    ir_expr *sum = NULL;
    FOR_EACH(loop, nest) {
        inner /= items_of_loop(*loop);
        first += inner * (*loop)->arguments.items[0]->integer;
        ir_expr *term = times(unit, (*loop)->var, inner);
        sum = sum ? ir_binary(unit, OP_ADD, sum, term) : term;
    }
    return with(unit, sum, OP_SUBTRACT, first);
}

static ir_expr *place_in_row(const candidate *c, const use *u, lattice l)
{
    ir_unit *unit = c->unit;
    ir_expr *offset = ir_integer(unit, &ir_i64, u->offset.constant - c->offsets[0]);
    FOR_EACH(k, u->offset.counters)
        offset = ir_binary(unit, OP_ADD, offset, times(unit, k->var, k->factor));
    ir_expr *row = with(unit, ir_copy_expr(unit, offset), OP_DIVIDE, l.pitch);
    ir_expr *column = with(unit, with(unit, offset, OP_REMAINDER, l.pitch), OP_DIVIDE, l.step);
    return ir_binary(unit, OP_ADD, with(unit, row, OP_MULTIPLY, l.columns), column);
}

static void rewrite(const candidate *c, lattice l, int64_t passes)
{
    ir_unit *unit = c->unit;
    c->array->is_shared = false;
    c->array->type = ir_array_type(unit, c->array->type->element, items_of(c) * c->offset_count);
    ir_set_integer(unit, &c->array->attributes, "per_item", c->offset_count);
    FOR_EACH(u, c->uses) {
        ir_set_integer(unit, &u->outermost->attributes, "unroll", passes);
        u->lvalue->a = ir_offset(unit, ir_address(unit, ir_use(unit, c->array)),
                                 number_of_item(unit, u->outermost));
        if (c->offset_count == 1) continue;
        u->lvalue->a->stride = ir_integer(unit, &ir_i64, c->offset_count);
        u->lvalue->a = ir_offset(unit, u->lvalue->a, place_in_row(c, u, l));
    }
}

void keep_in_registers(ir_unit *unit, ir_kernel *kernel)
{
    const var_list shared = variables_in_common(unit, kernel);
    const int64_t threads = setting(kernel, "threads");
    if (!shared.count || threads < 1) return;
    const affine_forms forms = find_affine_forms(unit, kernel);
    int64_t spare_bytes = MOST_BYTES_A_THREAD * 256 / (threads > 256 ? threads : 256);
    FOR_EACH(var, shared) {
        const ir_type *type = (*var)->type;
        if (type->kind != TYPE_ARRAY || (*var)->length || type->count > MOST_ELEMENTS) continue;
        candidate c = {.unit = unit, .forms = &forms, .array = *var};
        visit_block(&c, kernel->function->body, true);
        if (c.is_ruled_out || !c.uses.count) continue;
        const int64_t passes = (items_of(&c) + threads - 1) / threads;
        const int64_t bytes = passes * c.offset_count * type->element->bytes;
        lattice l;
        if (passes > MOST_PASSES || bytes > spare_bytes || !find_lattice(&c, &l) || !is_private(&c))
            continue;
        spare_bytes -= bytes;
        rewrite(&c, l, passes);
    }
}
