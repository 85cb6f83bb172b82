/* Keeps a group array in registers when no two items touch the same element, as with a matrix
 * product's sums.
 *
 * Every access must be in a nest of one constant shape, since the same thread then has the same
 * item in each. Its subscript is a part that depends on the item alone and is the same everywhere,
 * plus one of a few offsets. The array is private if no two items' offsets land on one element,
 * which is checked by trying them all. A thread then holds those few elements for each of its
 * passes, and unrolling makes the subscripts constants. */
#include <stdlib.h>
#include <string.h>

#include "codegen/gpu/linear.h"

const char pass_name[] = "pass";

enum { MOST_OFFSETS = 128, MOST_BYTES_A_THREAD = 512, MOST_PASSES = 16, MOST_ELEMENTS = 1 << 18 };

typedef struct {
    ir_expr *lvalue;
    ir_stmt *innermost;
    linear offset; /* without the item's part */
} use;

typedef struct {
    ir_unit *unit;
    variables known;
    ir_var *array;
    stmt_list nest; /* that is being visited */
    bool is_ruled_out;
    LIST(use) uses;
    linear item; /* a counter for each loop of the nest, counted from 0 */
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

static void add_offsets(candidate *c, const linear *offset, int from, int64_t so_far)
{
    if (from == offset->count) {
        add_offset(c, so_far);
        return;
    }
    const counter *k = &offset->counters[from];
    for (int64_t n = 0; n < (k->factor ? k->count : 1) && !c->is_ruled_out; n++)
        add_offsets(c, offset, from + 1, so_far + k->factor * (k->first + n));
}

/* Moves the item's part out of a subscript, and returns whether it is the same as elsewhere. */
static bool take_item(candidate *c, linear *subscript)
{
    if (c->nest.count > MOST_COUNTERS || (c->uses.count && c->nest.count != c->item.count))
        return false;
    c->item.count = c->nest.count;
    for (int d = 0; d < c->nest.count; d++) {
        counter own = {.count = loop_items(c->nest.items[d])};
        for (counter *k = subscript->counters; k < subscript->counters + subscript->count; k++) {
            if (k->var != c->nest.items[d]->var) continue;
            own.factor = k->factor;
            subscript->constant += k->factor * k->first;
            k->factor = 0;
        }
        const counter *usual = &c->item.counters[d];
        if (c->uses.count && (own.count != usual->count || own.factor != usual->factor))
            return false;
        c->item.counters[d] = own;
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
    if (!c->nest.count || nest_items(c->nest) <= 0) return false;
    use u = {.lvalue = lvalue, .innermost = c->nest.items[c->nest.count - 1]};
    for (const ir_expr *at = lvalue->a; at->kind == EXPR_OFFSET; at = at->a)
        if ((at->stride && at->stride->kind != EXPR_CONSTANT) ||
            !add_linear(&c->known, &u.offset, at->b, at->stride ? at->stride->integer : 1))
            return false;
    if (!take_item(c, &u.offset)) return false;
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
    const ir_stmt *before = NULL;
    FOR_STATEMENTS(stmt, block) {
        ir_walk_expr(stmt->target, &visitor);
        ir_walk_expr(stmt->value, &visitor);
        FOR_EACH(argument, stmt->arguments) ir_walk_expr(*argument, &visitor);
        const bool starts_nest = stmt->kind == STMT_ITEMS && is_shared_out && !stmt->in_order;
        const bool inside = is_shared_out && stmt->kind != STMT_ITEMS && stmt->kind != STMT_ONCE;
        if (starts_nest) c->nest = nest_of(c->unit, stmt);
        /* A loop around the nest is not unrolled. */
        struct variable_facts *counter = c->nest.count ? enter_loop(&c->known, stmt, before) : NULL;
        visit_block(c, stmt->body, inside);
        if (counter) counter->count = 0;
        visit_block(c, stmt->other, inside);
        if (starts_nest) c->nest.count = 0;
        before = stmt;
    }
}

/* ---- The proof ---- */

static int64_t items_of(const candidate *c)
{
    int64_t items = 1;
    for (int d = 0; d < c->item.count; d++) items *= c->item.counters[d].count;
    return items;
}

static bool is_private(const candidate *c)
{
    const int64_t elements = c->array->type->count;
    bool *is_taken = ARENA_ARRAY(c->unit->memory, bool, elements);
    for (int64_t item = 0; item < items_of(c); item++) {
        int64_t start = 0, rest = item;
        for (const counter *k = c->item.counters; k < c->item.counters + c->item.count; k++) {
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

static ir_var *pass_of(ir_unit *unit, ir_stmt *loop)
{
    const ir_stmt *first = loop->body.first;
    if (first->kind != STMT_DECLARE || first->var->name != pass_name) {
        ir_var *pass = ir_new_var(unit, pass_name, &ir_i64, loop->place);
        pass->name = pass_name;
        prepend_stmt(&loop->body, ir_declare(unit, pass, NULL));
    }
    return loop->body.first->var;
}

static void rewrite(const candidate *c, const use *u, lattice l)
{
    ir_unit *unit = c->unit;
    ir_expr *offset = ir_integer(unit, &ir_i64, u->offset.constant - c->offsets[0]);
    for (const counter *k = u->offset.counters; k < u->offset.counters + u->offset.count; k++)
        if (k->factor)
            offset = ir_binary(unit, OP_ADD, offset,
                               with(unit, ir_convert(unit, ir_use(unit, k->var), &ir_i64),
                                    OP_MULTIPLY, k->factor));
    ir_expr *slot = ir_use(unit, pass_of(unit, u->innermost));
    if (c->offset_count > 1) {
        ir_expr *row = with(unit, ir_copy_expr(unit, offset), OP_DIVIDE, l.pitch);
        ir_expr *column = with(unit, with(unit, offset, OP_REMAINDER, l.pitch), OP_DIVIDE, l.step);
        slot = ir_binary(unit, OP_ADD, with(unit, slot, OP_MULTIPLY, c->offset_count),
                         ir_binary(unit, OP_ADD, with(unit, row, OP_MULTIPLY, l.columns), column));
    }
    ir_expr *element = ir_new_expr(unit, EXPR_OFFSET, u->lvalue->a->type, u->lvalue->place);
    element->a = ir_address(unit, ir_use(unit, c->array));
    element->b = slot;
    u->lvalue->a = element;
}

void keep_in_registers(ir_unit *unit, ir_kernel *kernel, uint32_t threads)
{
    const var_list shared = shared_variables(unit, kernel);
    if (!shared.count) return;
    const variables known = study_variables(unit, kernel->function);
    int64_t spare_bytes = MOST_BYTES_A_THREAD * 256 / (threads > 256 ? threads : 256);
    FOR_EACH(var, shared) {
        const ir_type *type = (*var)->type;
        if (type->kind != TYPE_ARRAY || (*var)->length || type->count > MOST_ELEMENTS) continue;
        candidate c = {.unit = unit, .known = known, .array = *var};
        visit_block(&c, kernel->function->body, true);
        if (c.is_ruled_out || !c.uses.count) continue;
        const int64_t passes = (items_of(&c) + threads - 1) / threads;
        const int64_t bytes = passes * c.offset_count * type->element->bytes;
        lattice l;
        if (passes > MOST_PASSES || bytes > spare_bytes || !find_lattice(&c, &l) || !is_private(&c))
            continue;
        spare_bytes -= bytes;
        FOR_EACH(u, c.uses) rewrite(&c, u, l);
        (*var)->is_shared = false;
        (*var)->length = ir_new_expr(unit, EXPR_BINARY, &ir_i64, (*var)->place);
        (*var)->length->op = OP_MULTIPLY;
        (*var)->length->a = ir_integer(unit, &ir_i64, items_of(&c));
        (*var)->length->b = ir_integer(unit, &ir_i64, c.offset_count);
    }
}
