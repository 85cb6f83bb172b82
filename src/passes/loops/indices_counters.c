/* Counted loops: recognising them, their ranges, and the values of their counters. */
#include "passes/loops/indices.h"

enum { TINY_TRIPS = 8 };

const traced_loop *traced_loop_of(const chooser *c, const ir_stmt *loop)
{
    FOR_EACH(each, c->trace->loops)
        if ((*each)->stmt == loop) return *each;
    return NULL;
}

bool is_tiny(const chooser *c, const traced_loop *loop)
{
    if (!poly_is_constant(loop->trips) || poly_constant_term(loop->trips) > TINY_TRIPS)
        return false;
    FOR_EACH(inner, c->trace->loops)
        if ((*inner)->outer == loop && !is_tiny(c, *inner)) return false;
    return true;
}

/* ---- Recognising them ---- */

static bool list_updates(ir_unit *unit, counted_loop *loop)
{
    const stmt_list statements = flat_statements(unit, loop->stmt->other);
    FOR_EACH(stmt, statements) {
        variable_step step;
        if (!read_step(*stmt, &step) || step.var->type->bytes < 4 || is_stepped(loop, step.var))
            return false;
        LIST_PUSH(unit->memory, loop->updates, *stmt);
    }
    return true;
}

bool is_stepped(const counted_loop *loop, const ir_var *var)
{
    FOR_EACH(update, loop->updates)
        if ((*update)->target->var == var) return true;
    return false;
}

static bool is_signed(const counted_loop *loop)
{
    return loop->counter->type->is_signed && loop->compared->type->is_signed;
}

/* Leaves a step of the counter's type that is positive, if the loop ends, and a comparison that
 * goes its way. */
static bool settle_direction(ir_unit *unit, counted_loop *loop)
{
    const ir_type *type = loop->counter->type;
    if (loop->step->kind == EXPR_CONSTANT) {
        const int64_t step = ir_wrap(ir_integer_type(type->bytes, true), loop->step->integer);
        if (step <= INT32_MIN) return false;
        loop->step = ir_integer(unit, type, step < 0 ? -step : step);
        loop->falls ^= step < 0;
    }
    const bool is_unit = is_integer_constant(loop->step, 1);
    if (loop->op == OP_NOT_EQUAL && is_unit && is_signed(loop))
        loop->op = loop->falls ? OP_GREATER : OP_LESS;
    /* Any other might wrap past its bound. */
    if (!is_signed(loop) && !is_unit && (loop->falls || type->bytes < 8)) return false;
    return loop->step->type == type &&
           (loop->falls ? loop->op == OP_GREATER || loop->op == OP_GREATER_EQUAL
                        : loop->op == OP_LESS || loop->op == OP_LESS_EQUAL);
}

static bool is_known(const uniform *u)
{
    return u && !u->is_symbol;
}

static bool find_counter(ir_unit *unit, counted_loop *loop)
{
    loop_counter shape;
    if (!read_counter(loop->stmt, &shape) || shape.step.var->type->kind != TYPE_INT) return false;
    const bool is_left = shape.bound == loop->stmt->value->b;
    loop->counter = shape.step.var;
    loop->compared = is_left ? loop->stmt->value->a : loop->stmt->value->b;
    loop->bound = shape.bound;
    loop->op = shape.test;
    loop->step = shape.step.amount;
    loop->falls = shape.step.subtracts;
    const traced_loop *traced = loop->traced;
    const uniform *stride = loop->step == shape.update->value->b ? traced->step : NULL;
    if (is_known(stride) && stride->expr.kind == EXPR_CONSTANT)
        loop->step = ir_copy_expr(unit, &stride->expr);
    const bool is_constant = loop->step->kind == EXPR_CONSTANT;
    if (is_known(traced->compared[0]) && is_known(traced->compared[1]) &&
        (is_constant || is_known(stride))) {
        loop->first = traced->compared[!is_left];
        loop->limit = traced->compared[is_left];
        loop->stride = is_constant ? NULL : stride;
    }
    return settle_direction(unit, loop);
}

/* `arrays` says whether it may load from those that the loop does not write. */
static bool is_invariant(const chooser *c, ir_expr *expr, const effects *loop, bool arrays)
{
    const effects inputs = effects_of_expr(c->root, expr);
    FOR_EACH(r, inputs.regions)
        if (uses_of(loop, r->object) & USE_WRITE || (r->object->array && !arrays)) return false;
    return true;
}

typedef struct {
    const ir_stmt *loop;
    bool is_entered;
} entry_search;

static bool has_label(ir_block block, int label)
{
    FOR_STATEMENTS(stmt, block)
        if ((stmt->kind == STMT_LABEL && stmt->label == label) || has_label(stmt->body, label) ||
            has_label(stmt->other, label))
            return true;
    return false;
}

static bool find_entry(ir_stmt *stmt, void *context)
{
    entry_search *s = context;
    s->is_entered |= stmt->kind == STMT_GOTO && has_label(s->loop->body, stmt->label);
    return stmt != s->loop;
}

bool read_counted_loop(const chooser *c, const traced_loop *traced, counted_loop *loop)
{
    ir_stmt *stmt = (ir_stmt *)traced->stmt;
    *loop = (counted_loop){.traced = traced, .stmt = stmt};
    entry_search entries = {stmt, false};
    ir_walk_block(c->kernel->function->body, &(ir_visitor){find_entry, NULL, &entries});
    if (traced->axis == NO_AXIS || entries.is_entered || find_escape(stmt->body, true) ||
        !list_updates(c->unit, loop) || !find_counter(c->unit, loop))
        return false;
    const effects body = effects_of_block(c->root, stmt->body),
                  all = effects_of_stmt(c->root, stmt);
    FOR_EACH(update, loop->updates) {
        variable_step step;
        read_step(*update, &step);
        if (uses_of(&body, object_of(c->root, step.var)) & USE_WRITE ||
            !is_invariant(c, step.amount, &all, false) ||
            !is_invariant(c, step.stride, &all, false))
            return false;
    }
    return !body.prints && is_invariant(c, loop->bound, &all, true);
}

/* Whether the counter can itself be the index. Independent iterations may run in any order, so a
 * loop that falls can be turned round. */
static bool counts_itself(const counted_loop *loop)
{
    return is_integer_constant(loop->step, 1) && loop->updates.count == 1 &&
           (is_signed(loop) || !loop->falls);
}

bool have_one_range(const counted_loop *a, const counted_loop *b)
{
    return a->first == b->first && a->limit == b->limit && a->stride == b->stride &&
           a->op == b->op && a->falls == b->falls && a->counter->type == b->counter->type &&
           ir_expr_equal(a->step, b->step) && counts_itself(a) == counts_itself(b);
}

/* ---- Ranges ---- */

typedef struct {
    ir_unit *unit;
    const counted_loop *loop;
    const ir_expr *first, *limit, *step;
} range_writer;

static ir_expr *as(const range_writer *w, const ir_expr *expr, const ir_type *type)
{
    if (expr->kind == EXPR_CONSTANT) return ir_integer(w->unit, type, ir_wrap(type, expr->integer));
    return ir_convert(w->unit, ir_copy_expr(w->unit, expr), type);
}

static ir_expr *plus(ir_unit *unit, ir_expr *expr, int64_t constant)
{
    if (!constant) return expr;
    if (expr->kind == EXPR_CONSTANT)
        return ir_integer(unit, expr->type,
                          ir_wrap(expr->type, (int64_t)((uint64_t)expr->integer + constant)));
    return ir_binary(unit, OP_ADD, expr, ir_integer(unit, expr->type, constant));
}

static bool is_inclusive(const counted_loop *loop)
{
    return loop->op == OP_LESS_EQUAL || loop->op == OP_GREATER_EQUAL;
}

/* As a uint64. */
static ir_expr *trips(const range_writer *w)
{
    ir_unit *unit = w->unit;
    const ir_expr *low = w->loop->falls ? w->limit : w->first;
    const ir_expr *high = w->loop->falls ? w->first : w->limit;
    ir_expr *runs =
        ir_binary(unit, w->loop->op, ir_copy_expr(unit, w->first), ir_copy_expr(unit, w->limit));
    ir_expr *last = ir_binary(unit, OP_SUBTRACT, as(w, high, &ir_u64), as(w, low, &ir_u64));
    last = plus(unit, last, is_inclusive(w->loop) ? 0 : -1);
    if (!is_integer_constant(w->step, 1)) {
        last = ir_binary(unit, OP_DIVIDE, last, as(w, w->step, &ir_u64));
        runs = ir_binary(unit, OP_AND, runs,
                         ir_binary(unit, OP_GREATER, ir_copy_expr(unit, w->step),
                                   ir_integer(unit, w->step->type, 0)));
    }
    return ir_select(unit, runs, plus(unit, last, 1), ir_integer(unit, &ir_u64, 0));
}

/* A signed bound in a type that holds the counter's values. */
static ir_expr *signed_bound(const range_writer *w, const ir_expr *expr, int64_t more,
                             const ir_type *type)
{
    if (type->bytes >= expr->type->bytes) return plus(w->unit, as(w, expr, type), more);
    return ir_saturate(w->unit, plus(w->unit, ir_copy_expr(w->unit, expr), more));
}

static const ir_expr *choose_tree(const uniform *known, const ir_expr *source, bool is_lifted)
{
    return known && (is_lifted || known->expr.kind == EXPR_CONSTANT) ? &known->expr : source;
}

void find_range(ir_unit *unit, const counted_loop *loop, const ir_type *type, bool is_lifted,
                ir_expr *bounds[2])
{
    const range_writer w = {unit, loop, choose_tree(loop->first, loop->compared, is_lifted),
                            choose_tree(loop->limit, loop->bound, is_lifted),
                            choose_tree(loop->stride, loop->step, is_lifted)};
    if (!counts_itself(loop)) {
        bounds[0] = ir_integer(unit, type, 0);
        bounds[1] = ir_convert(unit, trips(&w), type);
    } else if (!is_signed(loop)) {
        const ir_expr *first = as(&w, w.first, loop->counter->type);
        bounds[0] = as(&w, first, type);
        bounds[1] =
            ir_convert(unit, ir_binary(unit, OP_ADD, as(&w, first, &ir_u64), trips(&w)), type);
    } else {
        bounds[loop->falls] = signed_bound(&w, w.first, loop->falls, type);
        bounds[!loop->falls] = signed_bound(&w, w.limit, is_inclusive(loop) != loop->falls, type);
    }
}

/* ---- Iterations ---- */

void keep_one_iteration(ir_unit *unit, const counted_loop *loop, ir_var *picker)
{
    ir_stmt *was;
    const stmt_writer w = write_over(unit, loop->stmt, &was);
    FOR_EACH(each, loop->updates) {
        ir_stmt *update = ir_copy_stmt(unit, *each);
        variable_step step;
        read_step(update, &step);
        const ir_type *type = step.var->type->kind == TYPE_POINTER ? &ir_i64 : step.amount->type;
        if (counts_itself(loop)) ir_set_integer(unit, &update->attributes, "lossless", 1);
        if (counts_itself(loop))
            update->value = ir_convert(unit, ir_use(unit, picker), step.var->type);
        else
            *step.amount = *ir_binary(unit, OP_MULTIPLY,
                                      ir_convert(unit, ir_copy_expr(unit, step.amount), type),
                                      ir_convert(unit, ir_use(unit, picker), type));
        write_stmt(w, update);
    }
    append_block(w.block, was->body);
}
