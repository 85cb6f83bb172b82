/* Follows an accumulator through local pointers and helpers, and refuses what is not an update. A
 * pointer to it disappears, or becomes an element's number if it is an array. A helper that is
 * given such a pointer is cloned, so that its updates can name the accumulator. */
#include "passes/find_reductions.h"

#include <string.h>

#include <stb_ds.h>

#include "ir/loops.h"
#include "ir/tree.h"
#include "passes/passes.h"

static void rewrite_block(finder *f, ir_block *block);

static const char *spelling(const finder *f)
{
    arena *memory = f->unit->memory;
    const ir_accumulator *accumulator = f->accumulator;
    const char *name = accumulator->var->name;
    const char *self =
        arena_format(memory, ir_reduces_elements(accumulator) ? "%s[k]" : "*%s", name);
    const char *word = accumulator->reduction == REDUCE_MIN ? "min" : "max";
    if (accumulator->reduction == REDUCE_USER)
        return arena_format(memory, "%s = %s(%s, x)", self,
                            ir_attribute_text(accumulator->var->attributes, "combine"), self);
    const char *symbol = ir_reducer_rows[accumulator->reduction].symbol;
    if (symbol) return arena_format(memory, "%s %s= x", self, symbol);
    if (ir_reduces_pairs(accumulator)) {
        const char *pair = accumulator->var->extents.count > 1 ? self : name;
        return arena_format(memory, "%s[0] = weft_min(%s[0], x)' and '%s[1] = weft_max(%s[1], x)",
                            pair, pair, pair, pair);
    }
    if (accumulator->type == &ir_bool)
        return arena_format(memory, "%s %c= x", self,
                            accumulator->reduction == REDUCE_MIN ? '&' : '|');
    if (accumulator->type == &ir_exact) return arena_format(memory, "weft_exact_add(%s, x)", name);
    if (accumulator->type == &ir_loc)
        return arena_format(memory, "weft_loc_%s(%s, value, index)", word, name);
    if (accumulator->reduction == REDUCE_MIN || accumulator->reduction == REDUCE_MAX)
        return arena_format(memory, "%s = weft_%s(%s, x)", self, word, self);
    return arena_format(memory, "%s += x", self);
}

void refuse_use(finder *f, ir_place place, const char *problem)
{
    f->failed = true;
    if (f->scalar || f->is_trial) return;
    ir_error(f->unit, place, "'%s' is a WEFT_%s reduction, but %s; accumulate into it with '%s'",
             f->accumulator->var->name, ir_reducer_rows[f->accumulator->var->reduction].word,
             problem, spelling(f));
}

/* ---- Pointers ---- */

static void bind(finder *f, ir_var *pointer)
{
    if (hmgeti(f->pointers, pointer) >= 0) return;
    ir_var *element = NULL;
    if (ir_reduces_elements(f->accumulator)) {
        element = ir_new_var(f->unit, pointer->name, &ir_i64, pointer->place);
        element->storage = pointer->storage;
        element->is_group = pointer->is_group;
    }
    hmput(f->pointers, pointer, element);
}

/* The number that takes a pointer's place. place_in_pair relies on its being even. */
static ir_expr *element_for_pointer(finder *f, const ir_expr *pointer, ir_place place)
{
    ir_expr *element = accumulator_element(f, pointer);
    if (ir_reduces_pairs(f->accumulator) && place_in_pair(f, element) != 0)
        refuse_use(f, place, "this pointer may not point at the start of a pair");
    return element;
}

static bool bind_copies(ir_stmt *stmt, void *context)
{
    finder *f = context;
    ir_var *var = assigned_var(stmt);
    if (var && var->storage == VAR_LOCAL && !(f->scalar && var->is_group) && stmt->value &&
        points_at_accumulator(f, stmt->value))
        bind(f, var);
    return true;
}

static bool rewrite_pointer(finder *f, ir_stmt *stmt, ir_block *out)
{
    ir_var *var = assigned_var(stmt);
    if (!var || var == f->accumulator->var || hmgeti(f->pointers, var) < 0) return false;
    if (stmt->value && !points_at_accumulator(f, stmt->value)) {
        refuse_use(f, stmt->place, "a pointer to it is made to point elsewhere here");
        return true;
    }
    ir_var *element = hmget(f->pointers, var);
    if (!element) return true;
    if (stmt->value) stmt->value = element_for_pointer(f, stmt->value, stmt->place);
    if (stmt->kind == STMT_DECLARE)
        stmt->var = element;
    else
        stmt->target = ir_use(f->unit, element);
    ir_append(out, stmt);
    return true;
}

/* ---- An old value in a variable ---- */

typedef struct {
    finder *finder;
    const ir_stmt *load;
    bool found;
} forwarding;

static bool find_any_mention(ir_expr *expr, void *context)
{
    forwarding *w = context;
    w->found |= find_mention(w->finder, expr) != NULL;
    return false;
}

static bool put_load(ir_expr *expr, void *context)
{
    const forwarding *w = context;
    if (expr->kind != EXPR_VAR || expr->var != w->load->var) return true;
    *expr = *ir_copy_expr(w->finder->unit, w->load->value);
    return false;
}

/* `*r = fmin(*r, g(p))` is lowered as `t = *r; u = g(p); *r = fmin(t, u)`. This moves the load
 * back, if nothing in between touches the accumulator and nothing else wants the value. */
static bool forward_load(finder *f, const ir_stmt *load, ir_block rest)
{
    if (load->kind != STMT_DECLARE || !load->value) return false;
    const ir_expr *old = load->value;
    while (old->kind == EXPR_CONVERT) old = old->a;
    if (!is_accumulator(f, old) ||
        (ir_reduces_elements(f->accumulator) && old->a->kind != EXPR_VAR))
        return false;
    forwarding w = {f, load, false};
    ir_stmt *user = rest.first;
    for (; user && !stmt_mentions(user, load->var); user = user->next) {
        ir_walk_stmt(user, &(ir_visitor){.expr = find_any_mention, .context = &w});
        if (w.found || stmt_contains(user, STMT_LABEL) || stmt_contains(user, STMT_CASE))
            return false;
    }
    if (!user || user->kind != STMT_ASSIGN || !is_accumulator(f, user->target) ||
        expr_mentions(user->target, load->var))
        return false;
    for (ir_stmt *later = user->next; later; later = later->next)
        if (stmt_mentions(later, load->var)) return false;
    ir_walk_expr(user->value, &(ir_visitor){.expr = put_load, .context = &w});
    return true;
}

/* ---- What is left over ---- */

typedef struct {
    finder *finder;
    const ir_stmt *stmt, *refused;
} checker;

static bool check_stmt(ir_stmt *stmt, void *context)
{
    ((checker *)context)->stmt = stmt;
    return true;
}

static bool check_expr(ir_expr *expr, void *context)
{
    checker *c = context;
    const ir_expr *mention = find_mention(c->finder, expr);
    if (!mention || c->refused == c->stmt) return false;
    const ir_place at = mention->place, start = c->stmt->place;
    const bool is_inside = at.line >= start.line && (!start.line || !strcmp(at.file, start.file));
    refuse_use(c->finder, is_inside ? at : start,
               "this use of it is not an accumulation, and it has no value until the launch ends");
    c->refused = c->stmt;
    return false;
}

static void rewrite_body(finder *f, ir_block *body)
{
    ir_walk_block(*body, &(ir_visitor){.stmt = bind_copies, .context = f});
    rewrite_block(f, body);
    ir_walk_block(*body, &(ir_visitor){check_stmt, check_expr, &(checker){.finder = f}});
}

/* ---- Helpers ---- */

/* `binding` has an 'x' for each parameter that points at the accumulator. */
static ir_function *clone_helper(finder *f, const ir_function *helper, const char *binding)
{
    FOR_EACH(known, f->clones)
        if (known->helper == helper && !strcmp(known->binding, binding)) return known->clone;
    ir_function *clone = ir_copy_function(f->unit, helper);
    int kept = 0;
    for (int k = 0; binding[k]; k++) {
        ir_var *parameter = clone->parameters.items[k];
        if (binding[k] == 'x') {
            bind(f, parameter);
            parameter = hmget(f->pointers, parameter);
        }
        if (parameter) clone->parameters.items[kept++] = parameter;
    }
    clone->parameters.count = kept;
    clone->reduces = !helper->is_pure;
    rewrite_body(f, &clone->body);
    LIST_PUSH(f->unit->memory, f->clones, (struct helper_clone){helper, binding, clone});
    return clone;
}

static bool rewrite_call(ir_expr *call, void *context)
{
    finder *f = context;
    if (call->kind != EXPR_CALL) return true;
    char *binding = arena_alloc(f->unit->memory, (size_t)call->arguments.count + 1);
    const int count = call->arguments.count;
    call->arguments.count = 0;
    for (int k = 0; k < count; k++) {
        ir_expr *argument = call->arguments.items[k];
        binding[k] = points_at_accumulator(f, argument) ? 'x' : '-';
        if (binding[k] == 'x')
            argument = ir_reduces_elements(f->accumulator)
                           ? element_for_pointer(f, argument, call->place)
                           : NULL;
        if (argument) call->arguments.items[call->arguments.count++] = argument;
    }
    const int errors = f->unit->error_count;
    if (strchr(binding, 'x')) call->function = clone_helper(f, call->function, binding);
    if (f->unit->error_count > errors)
        ir_note(f->unit, call->place, "'%s' is passed to '%s' here", f->accumulator->var->name,
                call->function->name);
    return true;
}

static void rewrite_block(finder *f, ir_block *block)
{
    ir_block rest = take_block(block);
    for (ir_stmt *stmt; (stmt = pop_stmt(&rest));) {
        if (rewrite_pointer(f, stmt, block) || forward_load(f, stmt, rest) ||
            match_update(f, stmt, block))
            continue;
        if (!stmt->reduction)
            ir_walk_expr(stmt->value, &(ir_visitor){.expr = rewrite_call, .context = f});
        rewrite_block(f, &stmt->body);
        rewrite_block(f, &stmt->other);
        ir_append(block, stmt);
    }
}

bool rewrite_updates(finder *f, ir_block *block)
{
    rewrite_body(f, block);
    f->accumulator->drops_nan = f->nan_styles & (NAN_DROPPED | NAN_COMPARED);
    f->accumulator->is_truth = f->accumulator->type == &ir_bool;
    if (f->accumulator->is_truth) f->accumulator->type = &ir_u8;
    hmfree(f->pointers);
    return !f->failed;
}

void find_reductions(ir_unit *unit, ir_kernel *kernel)
{
    FOR_EACH(accumulator, kernel->accumulators) {
        finder f = {.unit = unit, .accumulator = *accumulator, .admits_nan = ir_is_loop(kernel)};
        hmput(f.pointers, (*accumulator)->var, NULL);
        rewrite_updates(&f, &kernel->function->body);
    }
}
