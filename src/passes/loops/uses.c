/* A variable that the launch assigns just once stands for that value, if nothing can read it
 * before: it is declared there, or the directive makes it private. */
#include "passes/loops/uses.h"

#include <stb_ds.h>

typedef struct {
    launch_uses *uses;
    ir_stmt *stmt, *section;
} lister;

static bool is_lvalue(const ir_expr *expr)
{
    return expr->kind == EXPR_VAR || expr->kind == EXPR_DEREF || expr->kind == EXPR_MEMBER;
}

static struct launch_variable *variable_of(launch_uses *uses, const ir_var *var)
{
    if (hmgeti(uses->variables, var) < 0)
        hmputs(uses->variables, (struct launch_variable){.key = var});
    return hmgetp(uses->variables, var);
}

/* ---- The list ---- */

static void add_use(const lister *s, ir_expr *lvalue, effects where)
{
    bool is_written = false;
    FOR_EACH(r, where.regions) is_written |= r->uses & USE_WRITE;
    LIST_PUSH(s->uses->l->unit->memory, s->uses->list,
              (memory_use){lvalue, s->stmt, s->section, where, is_written});
}

static bool list_expr(ir_expr *expr, void *context);

static void list_lvalue(lister *s, ir_expr *lvalue, unsigned how)
{
    const ir_expr *whole = lvalue;
    while (whole->kind == EXPR_MEMBER) whole = whole->a;
    ir_walk_expr(whole->a, &(ir_visitor){NULL, list_expr, s});
    if (how) add_use(s, lvalue, effects_on(s->uses->root, lvalue, how));
    if (whole->kind == EXPR_VAR && (!how || (how == USE_WRITE && whole != lvalue)))
        variable_of(s->uses, whole->var)->value.writes += 2;
}

static bool list_expr(ir_expr *expr, void *context)
{
    lister *s = context;
    if (expr->kind == EXPR_CALL)
        add_use(s, NULL, *effects_of_frame(frame_of_call(s->uses->root, expr)));
    if (expr->kind == EXPR_ADDRESS) list_lvalue(s, expr->a, 0);
    if (is_lvalue(expr)) list_lvalue(s, expr, USE_READ);
    return expr->kind != EXPR_ADDRESS && !is_lvalue(expr);
}

static void list_head(lister s, ir_stmt *stmt)
{
    launch_uses *uses = s.uses;
    const ir_visitor visitor = {NULL, list_expr, &s};
    if (stmt->var) {
        variable_of(uses, stmt->var)->value.is_inner = true;
        ir_walk_expr(stmt->var->length, &visitor);
    }
    ir_walk_expr(stmt->value, &visitor);
    FOR_EACH(argument, stmt->arguments) ir_walk_expr(*argument, &visitor);
    if (stmt->target) list_lvalue(&s, stmt->target, USE_WRITE);
    if (stmt->kind == STMT_COPY || stmt->kind == STMT_FILL || stmt->kind == STMT_ATOMIC)
        add_use(&s, NULL, effects_through(uses->root, stmt->arguments.items[0], -1, USE_WRITE));
    if (stmt->kind == STMT_COPY)
        add_use(&s, NULL, effects_through(uses->root, stmt->arguments.items[1], -1, USE_READ));
    const ir_var *assigned = stmt->target ? stmt->target->var : stmt->var;
    if (!assigned || (stmt->kind == STMT_DECLARE && !stmt->value && !stmt->zeroed)) return;
    variable_of(uses, assigned)->value.writes++;
    variable_of(uses, assigned)->value.value = assigned_var(stmt) ? stmt->value : NULL;
}

static void list_block(lister s, ir_block block)
{
    FOR_STATEMENTS(stmt, block) {
        lister inner = s;
        inner.stmt = stmt;
        if (!s.section && is_section(stmt)) inner.section = stmt;
        list_head(inner, stmt);
        list_block(inner, stmt->body);
        list_block(inner, stmt->other);
    }
}

launch_uses find_uses(loop_view *l)
{
    launch_uses uses = {l, .root = view_frame(l)};
    uses.all = effects_of_stmt(uses.root, l->launch);
    const lister s = {&uses, l->launch, NULL};
    list_head(s, l->launch);
    list_block((lister){.uses = &uses}, l->launch->body);
    list_block((lister){.uses = &uses}, l->launch->other);
    return uses;
}

void forget_uses(launch_uses *uses)
{
    hmfree(uses->variables);
}

/* ---- Questions ---- */

static bool regions_meet(const region *a, const region *b)
{
    return a->object == b->object && a->low < b->high && b->low < a->high &&
           !is_null(&(target){.object = a->object});
}

bool uses_may_meet(const memory_use *a, const memory_use *b)
{
    const ir_expr *x = a->lvalue, *y = b->lvalue;
    if (x && y && x->kind == EXPR_MEMBER && y->kind == EXPR_MEMBER && x->a->type == y->a->type &&
        x->field != y->field && !x->a->type->is_union)
        return false;
    FOR_EACH(first, a->where.regions)
        FOR_EACH(second, b->where.regions)
            if (regions_meet(first, second)) return true;
    return false;
}

bool uses_host_memory(const memory_use *use)
{
    FOR_EACH(r, use->where.regions)
        if (r->object->host && r->object->host->kind != HOST_NULL) return true;
    return false;
}

bool varies_by_item(launch_uses *uses, const ir_var *var)
{
    return var->storage < VAR_TABLE &&
           (variable_of(uses, var)->value.is_inner ||
            uses_of(&uses->all, object_of(uses->root, (ir_var *)var)) & USE_WRITE);
}

/* ---- Steady values ---- */

enum { DEEPEST_VALUE = 16 };

typedef struct {
    launch_uses *uses;
    int depth;
    bool has_failed;
} substitution;

static ir_expr *steady_copy(launch_uses *uses, ir_expr *expr, int depth);

static bool put_steady_value(ir_expr *expr, void *context)
{
    substitution *s = context;
    launch_uses *uses = s->uses;
    const ir_var *named = expr->kind == EXPR_ADDRESS ? root_var(expr->a) : NULL;
    if (named) {
        s->has_failed |= variable_of(uses, named)->value.is_inner;
        return false;
    }
    if (expr->kind != EXPR_VAR || !varies_by_item(uses, expr->var)) return true;
    for (const ir_stmt *items = uses->l->launch; items; items = inner_items(items))
        if (uses->keeps_indices && items->var == expr->var) return true;
    const struct launch_variable known = *variable_of(uses, expr->var);
    const ir_expr *value = known.value.writes == 1 && known.value.value &&
                                   (known.value.is_inner || is_promised_private(uses->l, expr->var))
                               ? steady_copy(uses, known.value.value, s->depth + 1)
                               : NULL;
    if (value) *expr = *value;
    s->has_failed |= !value;
    return false;
}

bool is_named_object(const object *o)
{
    const host_object *host = o->host;
    return !host || host->kind == HOST_GLOBAL || host->kind == HOST_NULL ||
           (host->kind == HOST_ARRAY && var_has(host_origin(host), "variable"));
}

/* Under a directive, to change by another name what all iterations read would be a race. */
static bool may_alias(const loop_view *l, const region *written, const region *read)
{
    const host_object *a = written->object->host, *b = read->object->host;
    if (!loop_has(l, "unproven") || !a || !b || !a->element || !b->element) return false;
    return !(is_named_object(written->object) && is_named_object(read->object)) &&
           (ir_holds_pointers(a->element) || b->element->kind != TYPE_POINTER);
}

/* Of a variable that it names, the substitution decides. */
static bool reads_what_changes(const launch_uses *uses, ir_expr *expr)
{
    const effects reads = effects_of_expr(uses->root, expr);
    FOR_EACH(read, reads.regions) {
        const ir_var *var = read->object->frame == uses->root ? read->object->var : NULL;
        if (var && var->type->kind < TYPE_ARRAY && expr_mentions(expr, var)) continue;
        FOR_EACH(r, uses->all.regions)
            if (r->uses & USE_WRITE && (regions_meet(r, read) || may_alias(uses->l, r, read)))
                return true;
    }
    return false;
}

static ir_expr *steady_copy(launch_uses *uses, ir_expr *expr, int depth)
{
    if (depth == DEEPEST_VALUE || reads_what_changes(uses, expr)) return NULL;
    ir_expr *copy = ir_copy_expr(uses->l->unit, expr);
    substitution s = {uses, depth, false};
    ir_walk_expr(copy, &(ir_visitor){NULL, put_steady_value, &s});
    return s.has_failed ? NULL : copy;
}

ir_expr *steady_value(launch_uses *uses, ir_expr *expr)
{
    return steady_copy(uses, expr, 0);
}

/* ---- Evaluating one where the loop might not ---- */

typedef struct {
    ir_unit *unit;
    ir_expr *test;
    bool may_trap;
} speculation;

static bool check_loads(ir_expr *expr, void *context)
{
    speculation *s = context;
    ir_unit *unit = s->unit;
    const ir_expr *divisor = is_integer(expr->type) && expr->kind == EXPR_BINARY &&
                                     (expr->op == OP_DIVIDE || expr->op == OP_REMAINDER)
                                 ? expr->b
                                 : NULL;
    s->may_trap |= expr->kind == EXPR_CALL ||
                   (divisor && (divisor->kind != EXPR_CONSTANT || divisor->integer <= 0));
    const ir_expr *whole = expr->kind == EXPR_ADDRESS ? expr->a : expr;
    while (whole->kind == EXPR_MEMBER) whole = whole->a;
    if (whole->kind != EXPR_DEREF) return true;
    ir_walk_expr(whole->a, &(ir_visitor){NULL, check_loads, s});
    if (expr->kind == EXPR_ADDRESS) return false;
    ir_expr *fails = ir_unary(unit, OP_NOT,
                              ir_external(unit, "weft_abi_loop_can_read", &ir_bool, true,
                                          IR_LIST(ir_address(unit, ir_copy_expr(unit, expr)))));
    s->test = s->test ? ir_binary(unit, OP_OR, s->test, fails) : fails;
    return false;
}

ir_expr *would_fault(ir_unit *unit, ir_expr *steady)
{
    speculation s = {.unit = unit};
    ir_walk_expr(steady, &(ir_visitor){NULL, check_loads, &s});
    return s.may_trap ? NULL : s.test ? s.test : ir_integer(unit, &ir_bool, false);
}

static bool find_own(ir_expr *expr, void *found)
{
    const ir_var *var = expr->var;
    *(bool *)found |= var && (var_has(var, "thread_number") || var_has(var, "thread_local"));
    return true;
}

bool depends_on_thread(const loop_view *l, ir_expr *steady)
{
    bool found = false;
    ir_walk_expr(steady, &(ir_visitor){NULL, find_own, &found});
    FOR_EACH(capture, l->kernel->function->parameters)
        found |=
            var_has(*capture, "own") && loop_has(l, "shares") && expr_mentions(steady, *capture);
    return found;
}
