/* Turns a nest's counters into indices. An integer that moves by 1 or -1 is its own index, so that
 * subscripts stay as the user wrote them. Any other is first + index * step, from 0.
 *
 * The prologue counts in uint64, which holds the gap between any two bounds. It declines a loop
 * whose counter would wrap round, where C and OpenMP disagree. */
#include "passes/loops/nest.h"

/* Variables of the prologue. Inner loops have zeros in them if an outer one does not run. */
typedef struct {
    ir_var *first, *bound, *runs, *trips;
    ir_expr *step; /* a constant, or a use of one more */
    bool rises;
} counted;

static ir_expr *u64_of(ir_unit *unit, ir_expr *value)
{
    return ir_convert(unit, value, &ir_u64);
}

static ir_expr *both(ir_unit *unit, ir_var *guard, ir_expr *test)
{
    return guard ? ir_binary(unit, OP_AND, ir_use(unit, guard), test) : test;
}

static ir_var *let_if(const loop_view *l, ir_var *guard, const char *name, ir_expr *value)
{
    ir_unit *unit = l->unit;
    if (guard && value->kind != EXPR_CONSTANT)
        value = ir_select(unit, ir_use(unit, guard), value, ir_integer(unit, value->type, 0));
    return write_let(l->before, name, value);
}

static ir_expr *settled(const loop_view *l, ir_var *guard, const char *name, ir_expr *value)
{
    return value->kind == EXPR_CONSTANT ? value : ir_use(l->unit, let_if(l, guard, name, value));
}

/* start + count * step, in the start's type. */
static ir_expr *advanced(ir_unit *unit, ir_expr *start, ir_expr *count, const ir_expr *step)
{
    const ir_type *type = start->type, *wide = type == &ir_u64 ? type : &ir_i64;
    ir_expr *way = ir_convert(unit, count, wide);
    if (!is_integer_constant(step, 1))
        way = ir_binary(unit, OP_MULTIPLY, way, ir_convert(unit, ir_copy_expr(unit, step), wide));
    if (type->kind == TYPE_POINTER) return ir_offset(unit, start, way);
    return ir_convert(unit, ir_binary(unit, OP_ADD, ir_convert(unit, start, wide), way), type);
}

/* ---- The range ---- */

static void decline_wrapping(loop_view *l, const nest_level *level, ir_expr *condition)
{
    write_decline(l, condition,
                  arena_format(l->unit->memory,
                               "the counter '%s' would wrap round, or never reach its bound",
                               level->counter.step.var->name));
}

static ir_expr *first_compared(ir_unit *unit, const counted *c, ir_op test)
{
    return ir_binary(unit, test, ir_convert(unit, ir_use(unit, c->first), c->bound->type),
                     ir_use(unit, c->bound));
}

/* C compares in the wider type, and OpenMP in the counter's. */
static void check_types(loop_view *l, const nest_level *level, const counted *c)
{
    ir_unit *unit = l->unit;
    const ir_type *own = c->first->type, *compared = c->bound->type;
    if (own->kind != TYPE_INT || own == compared) return;
    ir_expr *narrowed = ir_convert(unit, ir_use(unit, c->bound), own);
    ir_expr *differs =
        ir_binary(unit, OP_NOT_EQUAL, ir_convert(unit, ir_copy_expr(unit, narrowed), compared),
                  ir_use(unit, c->bound));
    if (own->is_signed && !compared->is_signed) {
        ir_expr *least = ir_builtin_of(unit, OP_MIN, ir_convert(unit, narrowed, &ir_i64),
                                       ir_convert(unit, ir_use(unit, c->first), &ir_i64));
        differs = ir_binary(unit, OP_OR, differs,
                            ir_binary(unit, OP_LESS, least, ir_integer(unit, &ir_i64, 0)));
    }
    decline_wrapping(l, level, differs);
}

/* From the first value to the bound, in the direction of travel. */
static ir_expr *gap_of(ir_unit *unit, const counted *c)
{
    ir_expr *first = ir_convert(unit, ir_use(unit, c->first), c->bound->type);
    ir_expr *bound = ir_use(unit, c->bound);
    ir_expr *low = c->rises ? first : bound, *high = c->rises ? bound : first;
    if (first->type->kind != TYPE_POINTER)
        return ir_binary(unit, OP_SUBTRACT, u64_of(unit, high), u64_of(unit, low));
    ir_expr *distance = ir_new_expr(unit, EXPR_DISTANCE, &ir_i64, first->place);
    distance->a = high;
    distance->b = low;
    return u64_of(unit, distance);
}

static void count_trips(loop_view *l, const nest_level *level, counted *c)
{
    ir_unit *unit = l->unit;
    const ir_op test = level->counter.test;
    ir_var *gap = let_if(l, c->runs, "gap", gap_of(unit, c));
    ir_expr *step = u64_of(unit, ir_copy_expr(unit, c->step));
    if (c->step->kind != EXPR_CONSTANT || (c->rises ? c->step->integer < 1 : c->step->integer > -1))
        decline_wrapping(
            l, level,
            both(unit, c->runs,
                 ir_binary(unit, c->rises ? OP_LESS_EQUAL : OP_GREATER_EQUAL,
                           ir_copy_expr(unit, c->step), ir_integer(unit, &ir_i64, 0))));
    if (test == OP_NOT_EQUAL)
        decline_wrapping(
            l, level,
            both(unit, c->runs, first_compared(unit, c, c->rises ? OP_GREATER : OP_LESS)));
    if (c->first->type->bytes == 8)
        decline_wrapping(l, level,
                         ir_binary(unit, OP_GREATER_EQUAL, ir_use(unit, gap),
                                   ir_integer(unit, &ir_u64, INT64_MAX)));
    const bool is_inclusive = test == OP_LESS_EQUAL || test == OP_GREATER_EQUAL;
    ir_expr *way =
        ir_binary(unit, OP_SUBTRACT, ir_use(unit, gap), ir_integer(unit, &ir_u64, !is_inclusive));
    ir_expr *steps =
        ir_binary(unit, OP_DIVIDE, way, c->rises ? step : ir_unary(unit, OP_NEGATE, step));
    c->trips = let_if(
        l, c->runs, "trips",
        ir_convert(unit, ir_binary(unit, OP_ADD, steps, ir_integer(unit, &ir_u64, 1)), &ir_i64));
}

static counted count_level(loop_view *l, const nest_level *level, ir_var *outer_runs)
{
    ir_unit *unit = l->unit;
    const char *name = level->counter.step.var->name;
    const ir_op test = level->counter.test;
    counted c = {.rises = test == OP_NOT_EQUAL ? level->step->integer > 0 : test <= OP_LESS_EQUAL};
    c.first = let_if(l, outer_runs, arena_format(unit->memory, "first %s", name), level->first);
    c.bound = let_if(l, outer_runs, "bound", ir_copy_expr(unit, level->bound));
    c.step = settled(l, outer_runs, "step", ir_copy_expr(unit, level->step));
    c.runs = write_let(l->before, "runs", both(unit, outer_runs, first_compared(unit, &c, test)));
    check_types(l, level, &c);
    count_trips(l, level, &c);
    return c;
}

static bool is_own_index(const counted *c)
{
    return c->first->type->kind == TYPE_INT && is_integer_constant(c->step, c->rises ? 1 : -1);
}

static void add_bounds(loop_view *l, const nest_level *level, const counted *c, ir_stmt *items)
{
    ir_unit *unit = l->unit;
    ir_expr *trips = u64_of(unit, ir_use(unit, c->trips));
    ir_expr *low =
        is_own_index(c) ? u64_of(unit, ir_use(unit, c->first)) : ir_integer(unit, &ir_u64, 0);
    if (is_own_index(c) && !c->rises) {
        low =
            ir_binary(unit, OP_SUBTRACT, ir_binary(unit, OP_ADD, low, ir_integer(unit, &ir_u64, 1)),
                      ir_copy_expr(unit, trips));
        ir_set_integer(unit, &items->attributes, "backwards", 1);
    }
    ir_var *lo = write_let(l->before, "lo", ir_convert(unit, low, &ir_i64));
    ir_var *hi = write_let(
        l->before, "hi",
        ir_convert(unit, ir_binary(unit, OP_ADD, u64_of(unit, ir_use(unit, lo)), trips), &ir_i64));
    if (is_own_index(c) && c->first->type->bytes == 8)
        decline_wrapping(l, level, ir_binary(unit, OP_LESS, ir_use(unit, hi), ir_use(unit, lo)));
    LIST_PUSH(unit->memory, items->arguments, ir_use(unit, lo));
    LIST_PUSH(unit->memory, items->arguments, ir_use(unit, hi));
}

/* ---- The body ---- */

typedef struct {
    loop_view *l;
    ir_block head;          /* of each item */
    LIST(ir_var *) renamed; /* variables and their twins, in turn */
} rewriter;

/* The body gets a twin with that value, and the epilogue the final value. */
static void add_induction(rewriter *r, ir_var *var, ir_expr *value, ir_expr *final)
{
    ir_unit *unit = r->l->unit;
    ir_var *twin = twin_of(unit, var);
    ir_append(&r->head, ir_declare(unit, twin, value));
    LIST_PUSH(unit->memory, r->renamed, var);
    LIST_PUSH(unit->memory, r->renamed, twin);
    if (epilogue_mentions(r->l, var)) write_set(r->l->after, ir_use(unit, var), final);
}

static bool find_load(ir_expr *expr, void *found)
{
    *(bool *)found |= expr->kind == EXPR_DEREF || expr->kind == EXPR_CALL ||
                      (expr->kind == EXPR_VAR && expr->var->storage == VAR_GLOBAL);
    return true;
}

/* Without a directive, C reads a bound again and again. Items read it too, so that the launch sees
 * any write to it by another name. */
static void keep_reading(rewriter *r, const ir_expr *value)
{
    ir_unit *unit = r->l->unit;
    ir_expr *copy = ir_copy_expr(unit, value);
    bool loads = false;
    ir_walk_expr(copy, &(ir_visitor){NULL, find_load, &loads});
    if (!loads) return;
    ir_var *bound = write_let((stmt_writer){unit, &r->head, value->place}, "bound", copy);
    ir_set_integer(unit, &bound->attributes, "watched", 1);
}

static ir_stmt *add_index(rewriter *r, const nest_level *level, const counted *c)
{
    ir_unit *unit = r->l->unit;
    ir_var *counter = level->counter.step.var;
    ir_stmt *items = ir_new_stmt(unit, STMT_ITEMS, level->loop->place);
    items->var = ir_new_var(unit, counter->name, &ir_i64, counter->place);
    add_bounds(r->l, level, c, items);
    if (loop_has(r->l, "unproven")) {
        keep_reading(r, level->bound);
        keep_reading(r, level->step);
    }
    FOR_EACH(stmt, level->sunk) ir_append(&r->head, *stmt);
    ir_expr *index = ir_use(unit, items->var);
    add_induction(r, counter,
                  is_own_index(c) ? ir_convert(unit, index, counter->type)
                                  : advanced(unit, ir_use(unit, c->first), index, c->step),
                  advanced(unit, ir_use(unit, c->first), ir_use(unit, c->trips), c->step));
    ir_set_integer(unit, &r->head.last->attributes, "lossless", 1);
    return items;
}

static void add_linear(rewriter *r, const induction *linear, const ir_stmt *items, ir_var *trips)
{
    ir_unit *unit = r->l->unit;
    ir_var *first = write_let(r->l->before, linear->var->name, ir_use(unit, linear->var));
    const ir_expr *step = settled(r->l, NULL, "step", linear->step);
    add_induction(r, linear->var,
                  advanced(unit, ir_use(unit, first), iteration_of_level(unit, items), step),
                  advanced(unit, ir_use(unit, first), ir_use(unit, trips), step));
    note_mapping(r->l, "%s is linear", linear->var->name);
}

void count_loops(loop_view *l)
{
    ir_unit *unit = l->unit;
    loop_nest nest;
    if (l->launch->kind != STMT_LOOP || !find_nest(l, &nest)) return;
    rewriter r = {.l = l};
    ir_block outermost = {0}, *innermost = &outermost;
    ir_var *runs = NULL;
    for (int k = 0; k < nest.count; k++) {
        const counted c = count_level(l, &nest.levels[k], runs);
        ir_stmt *items = add_index(&r, &nest.levels[k], &c);
        if (!k)
            FOR_EACH(linear, nest.linear) add_linear(&r, linear, items, c.trips);
        ir_append(innermost, items);
        innermost = &items->body;
        runs = c.runs;
    }
    /* What an epilogue is to do then differs from one construct to the next. */
    if (l->launch->next)
        write_decline(l, ir_unary(unit, OP_NOT, ir_use(unit, runs)), "it has no iterations");
    append_block(&r.head, nest.levels[nest.count - 1].loop->body);
    for (int k = 0; k < r.renamed.count; k += 2)
        replace_var(unit, r.head, r.renamed.items[k], r.renamed.items[k + 1]);
    *innermost = r.head;
    ir_set_integer(unit, &outermost.first->attributes, "launch", 1);
    overwrite_stmt(l->launch, outermost.first);
}
