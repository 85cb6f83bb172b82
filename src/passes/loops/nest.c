/* Finds the loops of a launch. An inner one joins if the host can work out its range, and if its
 * iterations pass no variable's value on. Assignments in front of it, such as `row = a + j * n`,
 * are sunk into it, so that each item repeats them. */
#include "passes/loops/nest.h"

#include <string.h>

#include <stb_ds.h>

#include "analysis/exposure.h"

typedef struct {
    loop_view *l;
    ir_unit *unit;
    frame *root;
    effects all; /* of the launch */
    struct {
        const ir_var *key;
        ir_expr *value;
    } *inner; /* the variables of the launch, with their values in the prologue's terms, or NULL */
    bool has_failed;
} nest_finder;

static bool writes(const nest_finder *n, const effects *e, ir_var *var)
{
    return uses_of(e, object_of(n->root, var)) & USE_WRITE;
}

/* ---- Values that the host can work out ---- */

static bool note_declaration(ir_stmt *stmt, void *context)
{
    nest_finder *n = context;
    if (stmt->var) hmput(n->inner, stmt->var, NULL);
    return true;
}

static bool put_host_value(ir_expr *expr, void *context)
{
    nest_finder *n = context;
    const ir_expr *named = expr->kind == EXPR_ADDRESS ? expr->a : expr;
    const ir_var *var = named->kind <= EXPR_MEMBER ? root_var(named) : NULL;
    if (!var || hmgeti(n->inner, var) < 0) return true;
    const ir_expr *value = hmget(n->inner, var);
    if (value && expr->kind == EXPR_VAR)
        *expr = *ir_copy_expr(n->unit, value);
    else
        n->has_failed = true;
    return false;
}

static bool is_changed(const nest_finder *n, const region *read)
{
    FOR_EACH(r, n->all.regions)
        if (r->object == read->object && r->uses & USE_WRITE && r->low < read->high &&
            read->low < r->high)
            return true;
    return false;
}

/* A copy that the prologue can evaluate, if the value is the same throughout the launch. */
static ir_expr *host_value(nest_finder *n, ir_expr *expr)
{
    const effects reads = effects_of_expr(n->root, expr);
    FOR_EACH(r, reads.regions)
        if (is_changed(n, r) && !(r->object->var && hmget(n->inner, r->object->var))) return NULL;
    ir_expr *copy = ir_copy_expr(n->unit, expr);
    n->has_failed = false;
    ir_walk_expr(copy, &(ir_visitor){NULL, put_host_value, n});
    return n->has_failed ? NULL : copy;
}

static ir_expr *folded(ir_unit *unit, ir_op op, ir_expr *a, ir_expr *b)
{
    if (a->kind != EXPR_CONSTANT || b->kind != EXPR_CONSTANT) return ir_binary(unit, op, a, b);
    const uint64_t x = (uint64_t)a->integer, y = (uint64_t)b->integer;
    return ir_integer(unit, &ir_i64,
                      (int64_t)(op == OP_ADD        ? x + y
                                : op == OP_SUBTRACT ? x - y
                                                    : x * y));
}

/* Adding 2^32 - 1 to an unsigned int is a step of -1. */
static ir_expr *host_step(nest_finder *n, const variable_step *step)
{
    ir_unit *unit = n->unit;
    ir_expr *amount = host_value(n, step->amount);
    ir_expr *stride = step->stride ? host_value(n, step->stride) : NULL;
    if (!amount || (step->stride && !stride)) return NULL;
    if (step->var->type->kind == TYPE_INT)
        amount = ir_convert(unit, amount, ir_integer_type(step->var->type->bytes, true));
    amount = ir_convert(unit, amount, &ir_i64);
    if (stride) amount = folded(unit, OP_MULTIPLY, amount, stride);
    return step->subtracts ? folded(unit, OP_SUBTRACT, ir_integer(unit, &ir_i64, 0), amount)
                           : amount;
}

/* ---- One loop ---- */

/* Returns what is wrong with it, or NULL. */
static const char *read_level(nest_finder *n, nest_level *level)
{
    const ir_stmt *loop = level->loop;
    const loop_counter *c = &level->counter;
    if (c->step.var->storage != VAR_LOCAL) return "is shared; make it private";
    const effects body = effects_of_block(n->root, loop->body);
    if (writes(n, &body, c->step.var)) return "is changed in the loop's body; use another variable";
    level->bound = host_value(n, c->bound);
    level->step = host_step(n, &c->step);
    if (!level->bound || !level->step)
        return "has a bound or a step that the loop may change; copy it to a variable first";
    if (c->test == OP_NOT_EQUAL && !is_integer_constant(level->step, 1) &&
        !is_integer_constant(level->step, -1))
        return "is tested with != but may not move by 1; use < or >";
    return NULL;
}

/* ---- Linear variables ---- */

/* What an iteration adds to it, if only steps change it, and every iteration takes them all. */
static ir_expr *linear_step(nest_finder *n, ir_stmt *loop, ir_var *var)
{
    ir_expr *total = NULL;
    for (int part = 0; part < 2; part++) {
        const stmt_list statements = flat_statements(n->unit, part ? loop->other : loop->body);
        bool may_be_skipped = !part && find_stmt(loop->body, STMT_LABEL);
        FOR_EACH(stmt, statements) {
            ir_stmt alone = **stmt;
            alone.next = NULL;
            may_be_skipped |= find_escape((ir_block){&alone, &alone}, false) != NULL;
            const effects own = effects_of_stmt(n->root, *stmt);
            if (!writes(n, &own, var)) continue;
            variable_step step;
            ir_expr *amount = read_step(*stmt, &step) ? host_step(n, &step) : NULL;
            if (!amount || may_be_skipped) return NULL;
            total = total ? folded(n->unit, OP_ADD, total, amount) : amount;
        }
    }
    return total;
}

static bool is_linear(const loop_nest *nest, const ir_var *var)
{
    FOR_EACH(each, nest->linear)
        if (each->var == var) return true;
    return false;
}

static void find_linear(nest_finder *n, loop_nest *nest)
{
    const nest_level *level = nest->levels;
    for (int part = 0; part < 2; part++) {
        const stmt_list statements =
            flat_statements(n->unit, part ? level->loop->other : level->loop->body);
        FOR_EACH(stmt, statements) {
            variable_step step = {0};
            if (*stmt == level->counter.update) continue;
            const bool is_candidate = read_step(*stmt, &step) &&
                                      step.var != level->counter.step.var &&
                                      declaration_in_prologue(n->l, step.var);
            if (is_candidate && is_linear(nest, step.var)) continue;
            ir_expr *total = is_candidate ? linear_step(n, level->loop, step.var) : NULL;
            if (total)
                LIST_PUSH(n->unit->memory, nest->linear, (induction){step.var, total});
            else if (part)
                ir_error(n->unit, (*stmt)->place,
                         "the loop's step does more than move counters by fixed amounts; move the "
                         "rest into its body");
        }
    }
}

/* ---- Inner loops ---- */

typedef struct {
    nest_finder *n;
    bool is_sinkable;
} sinking;

static bool check_sinkable(ir_expr *expr, void *context)
{
    sinking *s = context;
    const bool is_costly =
        expr->kind == EXPR_CALL || (expr->kind == EXPR_BUILTIN && expr->op == OP_MATH);
    if (is_costly || (expr->kind == EXPR_DEREF && !host_value(s->n, expr))) s->is_sinkable = false;
    return s->is_sinkable;
}

static bool reads_what_changes(nest_finder *n, ir_expr *expr, const effects *inside)
{
    const effects reads = effects_of_expr(n->root, expr);
    FOR_EACH(r, reads.regions)
        if (r->object->var && uses_of(inside, r->object) & USE_WRITE) return true;
    return false;
}

static bool sink(nest_finder *n, nest_level *level, ir_stmt *stmt)
{
    ir_var *var = assigned_var(stmt), *counter = level->counter.step.var;
    const effects inside = effects_of_stmt(n->root, level->loop);
    if (!var || var->storage != VAR_LOCAL || stmt->zeroed ||
        reads_what_changes(n, stmt->value ? stmt->value : var->length, &inside))
        return false;
    ir_expr *value = stmt->value ? host_value(n, stmt->value) : NULL;
    if (var == counter) {
        level->first = value;
        return true;
    }
    sinking s = {n, true};
    ir_walk_expr(stmt->value, &(ir_visitor){NULL, check_sinkable, &s});
    hmput(n->inner, var, value);
    LIST_PUSH(n->unit->memory, level->sunk, stmt);
    return !stmt->value || (s.is_sinkable && !writes(n, &inside, var));
}

/* Whether an iteration of the nest's next loop may read a variable that an earlier one wrote. One
 * that has no value before the loop is fresh in each, since they are independent. */
static bool passes_values_on(nest_finder *n, const loop_nest *nest)
{
    const ir_block body = nest->levels[nest->count].loop->body;
    const effects inside = effects_of_block(n->root, body);
    exposures list = {0};
    FOR_EACH(r, inside.regions) {
        const ir_var *var = r->object->frame == n->root ? r->object->var : NULL;
        if (!var || !(r->uses & USE_WRITE) || var_has(var, "scratch")) continue;
        if (!declaration_in_prologue(n->l, var) || is_promised_private(n->l, var)) continue;
        if (var->type->kind == TYPE_ARRAY) return true;
        bool is_new = true;
        FOR_EACH(known, list) is_new &= known->object != r->object;
        if (is_new)
            LIST_PUSH(n->unit->memory, list, (exposure){.object = r->object, .type = var->type});
    }
    find_exposures(n->root, body, list);
    FOR_EACH(x, list)
        if (x->is_exposed) return true;
    return false;
}

static bool add_inner_level(nest_finder *n, loop_nest *nest)
{
    const stmt_list statements = flat_statements(n->unit, nest->levels[nest->count - 1].loop->body);
    if (!statements.count || nest->count == WEFT_MAX_DIMENSIONS) return false;
    nest_level *level = &nest->levels[nest->count];
    ir_stmt *loop = level->loop = statements.items[statements.count - 1];
    const char *promise = ir_attribute_text(loop->attributes, "parallel");
    if (!promise || (strcmp(promise, LOOP_THREADS) != 0 && !loop_has(n->l, "unproven")) ||
        !read_counter(loop, &level->counter) || loop->other.first != loop->other.last ||
        find_escape(loop->body, true))
        return false;
    for (int k = 0; k < statements.count - 1; k++)
        if (!sink(n, level, statements.items[k])) return false;
    if (!level->first || read_level(n, level) || passes_values_on(n, nest)) return false;
    nest->count++;
    return true;
}

static bool read_outermost(nest_finder *n, nest_level *level)
{
    ir_unit *unit = n->unit;
    ir_stmt *loop = level->loop = n->l->launch;
    const ir_stmt *exit = find_escape(loop->body, true);
    if (exit)
        ir_error(unit, exit->place,
                 "this leaves the loop early, so its iterations cannot be counted in advance; skip "
                 "the rest with a condition instead");
    if (!read_counter(loop, &level->counter)) {
        ir_error(unit, loop->place,
                 "the loop does not compare an integer or a pointer with a bound, and move it by a "
                 "fixed step; write it that way");
        return false;
    }
    const char *problem = read_level(n, level);
    if (problem)
        ir_error(unit, loop->place, "the counter '%s' %s", level->counter.step.var->name, problem);
    level->first = ir_use(unit, level->counter.step.var);
    return !problem && !exit;
}

bool find_nest(loop_view *l, loop_nest *nest)
{
    nest_finder n = {l, l->unit, .root = view_frame(l)};
    const int errors = l->unit->error_count;
    n.all = effects_of_stmt(n.root, l->launch);
    ir_walk_stmt(l->launch, &(ir_visitor){note_declaration, NULL, &n});
    *nest = (loop_nest){.count = 1};
    if (read_outermost(&n, nest->levels)) {
        find_linear(&n, nest);
        while (add_inner_level(&n, nest)) continue;
    }
    hmfree(n.inner);
    return l->unit->error_count == errors;
}
