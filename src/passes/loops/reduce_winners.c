/* Makes a reduction of a search for the best, with what goes with it:
 *
 *     if (x > best) { best = x; where = i; }
 *
 * The variables are a thread's own, or the statement is a critical section. Each item keeps them in
 * a record, with its number, which settles ties as one thread would. The epilogue runs the
 * statement once more, for the record that has won. */
#include <string.h>

#include "passes/loops/uses.h"

enum { MOST_PLACES = 8, ORDER = 0, BEST = 1 }; /* the last two are members of the record */

typedef struct {
    loop_view *l;
    ir_unit *unit;
    launch_uses uses;
    ir_stmt *choice, *section;
    ir_expr *old;                 /* the best, in the condition */
    ir_op beats;                  /* new `beats` old */
    stmt_list stores;             /* the best's comes first */
    ir_expr *places[MOST_PLACES]; /* the addresses of their targets, in the prologue's terms */
} contest;

/* ---- Reading the statement ---- */

static bool read_test(contest *c, ir_expr *test, const ir_stmt *store)
{
    static const ir_op mirrored[] = {OP_GREATER, OP_GREATER_EQUAL, OP_LESS, OP_LESS_EQUAL};
    if (test->kind != EXPR_BINARY) return false;
    if (test->op == OP_AND) return read_test(c, test->b, store);
    if (test->op < OP_LESS || test->op > OP_GREATER_EQUAL) return false;
    const bool is_on_right = ir_expr_equal(test->b, store->target);
    c->old = is_on_right ? test->b : test->a;
    c->beats = is_on_right ? test->op : mirrored[test->op - OP_LESS];
    return ir_expr_equal(c->old, store->target) && c->old->type->kind != TYPE_BOOL &&
           ir_expr_equal(is_on_right ? test->a : test->b, store->value);
}

static bool read_stores(contest *c)
{
    c->stores = flat_statements(c->unit, c->choice->body);
    if (c->choice->other.first || c->stores.count < 2 || c->stores.count > MOST_PLACES)
        return false;
    FOR_EACH(store, c->stores)
        if ((*store)->kind != STMT_ASSIGN || !ir_is_arithmetic((*store)->target->type))
            return false;
    FOR_EACH(store, c->stores) {
        ir_stmt *found = *store;
        if (!read_test(c, c->choice->value, found)) continue;
        *store = c->stores.items[0];
        c->stores.items[0] = found;
        return true;
    }
    return false;
}

/* Nothing else may use what a store assigns. */
static bool is_alone(const contest *c, const ir_stmt *store)
{
    FOR_EACH(use, c->uses.list) {
        if (use->lvalue != store->target) continue;
        FOR_EACH(other, c->uses.list)
            if (other != use && (other->lvalue != c->old || store != c->stores.items[0]) &&
                uses_may_meet(use, other))
                return false;
        return !c->section || uses_host_memory(use);
    }
    return false;
}

static bool find_places(contest *c)
{
    for (int k = 0; k < c->stores.count; k++) {
        ir_expr *target = c->stores.items[k]->target;
        const ir_var *var = root_var(target);
        const bool is_carried =
            var && declaration_in_prologue(c->l, var) && !is_promised_private(c->l, var);
        c->places[k] = steady_value(&c->uses, ir_address(c->unit, target));
        if (!c->places[k] || !(is_carried || c->section) || !is_alone(c, c->stores.items[k]))
            return false;
    }
    FOR_EACH(use, c->uses.list)
        FOR_EACH(other, c->uses.list)
            if (c->section && use->section == c->section && other->section != c->section &&
                other->section && other->is_written && uses_may_meet(use, other))
                return false;
    return true;
}

/* ---- The record ---- */

static ir_expr *part(ir_unit *unit, ir_var *var, int k)
{
    ir_expr *whole = ir_use(unit, var);
    if (var->type->kind == TYPE_POINTER) whole = ir_deref(unit, whole);
    return ir_member(unit, whole, &whole->type->fields.items[k]);
}

static bool seeks_least(const contest *c)
{
    return c->beats <= OP_LESS_EQUAL;
}

/* Its order is 0, which loses every tie, and nothing is worse than its best. */
static ir_var *make_identity(const contest *c, const ir_type *record)
{
    ir_unit *unit = c->unit;
    const ir_field *best = &record->fields.items[BEST];
    const ir_expr *worst =
        ir_identity(unit, &(ir_accumulator){.reduction = seeks_least(c) ? REDUCE_MIN : REDUCE_MAX,
                                            .type = best->type});
    const float single = (float)worst->real;
    unsigned char *data = arena_alloc(unit->memory, (size_t)record->bytes);
    memcpy(data + best->offset,
           best->type == &ir_f32   ? (const void *)&single
           : best->type == &ir_f64 ? (const void *)&worst->real
                                   : (const void *)&worst->integer,
           (size_t)best->type->bytes);
    ir_var *table = ir_new_var(unit, "nobody", record, c->choice->place);
    table->storage = VAR_TABLE;
    table->data = data;
    return table;
}

static ir_function *make_combiner(const contest *c, const ir_type *record)
{
    ir_unit *unit = c->unit;
    ir_function *f = ir_new_function(
        unit, arena_format(unit->memory, "weft_winner_%d", unit->function_count), c->choice->place);
    ir_var *a = ir_add_parameter(unit, f, "a", record), *b = ir_add_parameter(unit, f, "b", record);
    f->result = record;
    f->is_pure = true;
    ir_expr *wins = ir_binary(unit, seeks_least(c) ? OP_LESS : OP_GREATER, part(unit, b, BEST),
                              part(unit, a, BEST));
    ir_expr *wins_tie =
        ir_binary(unit, OP_AND, ir_binary(unit, OP_EQUAL, part(unit, b, BEST), part(unit, a, BEST)),
                  ir_binary(unit, OP_GREATER, part(unit, b, ORDER), part(unit, a, ORDER)));
    const stmt_writer w = write_into(unit, f);
    write_return(write_if(w, ir_binary(unit, OP_OR, wins, wins_tie)), ir_use(unit, b));
    write_return(w, ir_use(unit, a));
    return f;
}

/* Returns the pointer that the items reduce through. */
static ir_var *declare_record(const contest *c, ir_var **found)
{
    ir_unit *unit = c->unit;
    const stmt_writer w = c->l->before;
    ir_type *record = begin_record(unit, "winner", false);
    append_member(unit, record, "order", &ir_i64);
    for (int k = 0; k < c->stores.count; k++)
        append_member(unit, record, arena_format(unit->memory, "value %d", k),
                      c->stores.items[k]->target->type);
    ir_var *nobody = make_identity(c, record);
    ir_function *combine = make_combiner(c, record);
    *found = write_let(w, "winner",
                       ir_call(unit, combine, IR_LIST(ir_use(unit, nobody), ir_use(unit, nobody))));
    const ir_var *named = root_var(c->old);
    ir_var *pointer =
        write_let(w, named ? named->name : "the best", ir_address(unit, ir_use(unit, *found)));
    pointer->reduction = REDUCE_USER;
    pointer->identity = ir_use(unit, nobody);
    ir_set_text(unit, &pointer->attributes, "combine", combine->name);
    ir_set_text(unit, &pointer->attributes, "by_hand", BY_HAND_LOCAL);
    return pointer;
}

/* ---- Rewriting ---- */

static void write_epilogue(const contest *c, ir_var *found)
{
    ir_unit *unit = c->unit;
    ir_expr *beats = ir_binary(unit, c->beats, part(unit, found, BEST),
                               ir_deref(unit, ir_copy_expr(unit, c->places[0])));
    const stmt_writer w = write_if(
        c->l->after,
        ir_binary(unit, OP_AND, ir_convert(unit, part(unit, found, ORDER), &ir_bool), beats));
    for (int k = 0; k < c->stores.count; k++)
        write_set(w, ir_deref(unit, c->places[k]), part(unit, found, BEST + k));
}

static void rewrite(const contest *c)
{
    loop_view *l = c->l;
    ir_unit *unit = c->unit;
    ir_var *found, *pointer = declare_record(c, &found);
    write_epilogue(c, found);
    *c->old = *part(unit, pointer, BEST);
    for (int k = 0; k < c->stores.count; k++) {
        ir_expr *target = c->stores.items[k]->target;
        if (root_var(target)) spare_agreement(l, root_var(target));
        *target = *part(unit, pointer, BEST + k);
    }
    const bool takes_ties = c->beats == OP_LESS_EQUAL || c->beats == OP_GREATER_EQUAL;
    const stmt_writer w = {unit, &c->choice->body, c->choice->place};
    write_set(w, part(unit, pointer, ORDER), iteration_rank(l, w, !takes_ties));
    if (c->section) c->section->attributes = NULL;
}

static bool visit(ir_stmt *stmt, void *context)
{
    contest *c = context;
    const bool is_critical = ir_attribute_of(stmt->attributes, "critical");
    c->section = is_critical ? stmt : NULL;
    c->choice = is_critical ? only_stmt(stmt->body) : stmt;
    if (c->choice && c->choice->kind == STMT_IF && read_stores(c)) {
        if (!c->uses.l) c->uses = find_uses(c->l);
        if (find_places(c)) rewrite(c);
    }
    return !is_section(stmt);
}

void reduce_winners(loop_view *l)
{
    contest c = {.l = l, .unit = l->unit};
    if (l->launch->kind == STMT_ITEMS) ir_walk_stmt(l->launch, &(ir_visitor){visit, NULL, &c});
    forget_uses(&c.uses);
}
