/* Making steps. One that is already there is used again, and one that is the same for every item
 * goes before the loop. */
#include <string.h>

#include <stb_ds.h>

#include "passes/vectorise/state.h"

void vec_begin_run(vectoriser *v, ir_block *invariants, ir_block *body)
{
    hmfree(v->objects);
    hmfree(v->steps);
    hmfree(v->computed);
    *invariants = *body = (ir_block){0};
    v->invariants = invariants;
    v->region = v->body = arena_copy(v->memory, &(region){.block = body}, sizeof(region));
    v->lane = NULL;
    v->scope = NULL;
    v->site = NULL;
    v->array = NULL;
    v->access = NULL;
    v->made.count = v->mixed.count = 0;
    v->trail.count = v->assumptions.count = v->rows.count = v->known.count = 0;
    v->lane_bytes = v->epoch = v->coefficients = v->rarity = 0;
    v->gives_way = false;
}

void vec_release(vectoriser *v)
{
    hmfree(v->objects);
    hmfree(v->steps);
    hmfree(v->computed);
    hmfree(v->needs);
    hmfree(v->outlines);
    hmfree(v->results);
    survey_end(&v->sizes);
}

/* ---- Expressions ---- */

const ir_type *vec_held_type(const ir_type *type)
{
    return type->kind == TYPE_POINTER ? &ir_u64 : type;
}

const ir_type *vec_type(const vectoriser *v, const ir_type *type)
{
    const bool is_short = type->kind == TYPE_INT && type->bytes < 4;
    return ir_vector_type(v->unit, is_short ? &ir_i32 : vec_held_type(type), v->family);
}

ir_expr *vec_read(const vectoriser *v, const value *x)
{
    return ir_copy_expr(v->unit, x->expr);
}

ir_expr *vec_spread(const vectoriser *v, const value *x)
{
    if (x->is_varying) return vec_read(v, x);
    return ir_convert(v->unit, vec_read(v, x), vec_type(v, x->type));
}

ir_expr *vec_lane_count(const vectoriser *v, const ir_type *type)
{
    return ir_external_value(v->unit, v->family == FAMILY_WIDE ? "wlanes" : "nlanes", type);
}

ir_expr *vec_support(const vectoriser *v, const char *name, const ir_type *of,
                     const ir_type *result, ir_expr *const *arguments)
{
    name = arena_format(v->memory, "%c%s%s%s", v->family == FAMILY_WIDE ? 'w' : 'n', name,
                        of ? "_" : "", of ? ir_type_suffix(ir_lane_type(of)) : "");
    return ir_external(v->unit, name, result, result != &ir_void, arguments);
}

ir_expr *vec_any(const vectoriser *v, const value *mask)
{
    return vec_support(v, "any", NULL, &ir_bool, IR_LIST(vec_spread(v, mask)));
}

/* ---- Statements ---- */

void vec_mark(const vectoriser *v, ir_stmt *stmt, const char *attribute)
{
    ir_set_integer(v->unit, &stmt->attributes, attribute, 1);
}

static ir_stmt *add(vectoriser *v, ir_block *block, cost c, ir_stmt *stmt)
{
    stmt->place = v->place;
    ir_set_integer(v->unit, &stmt->attributes, "cost", (int64_t)(c.whole * COST_UNIT));
    if (c.lane > 0)
        ir_set_integer(v->unit, &stmt->attributes, "lane_cost", (int64_t)(c.lane * COST_UNIT));
    ir_append(block, stmt);
    return stmt;
}

ir_stmt *vec_update(vectoriser *v, cost c, ir_stmt *stmt)
{
    vec_spend(v);
    vec_mark(v, stmt, "impure");
    return add(v, v->region->block, c, stmt);
}

ir_stmt *vec_effect(vectoriser *v, cost c, ir_stmt *stmt)
{
    v->may_give_way = false;
    return vec_update(v, c, stmt);
}

/* A run that finds a uniform variable to be varying is thrown away, so its step need not verify. */
void vec_assign(vectoriser *v, const value *variable, const value *x)
{
    ir_expr *given = variable->is_varying ? vec_spread(v, x) : vec_read(v, x);
    vec_update(v, (cost){0}, ir_assign(v->unit, vec_read(v, variable), given));
}

ir_stmt *vec_break_unless(const vectoriser *v, ir_expr *condition)
{
    ir_stmt *test = wrap_stmt(v->unit, STMT_IF, ir_new_stmt(v->unit, STMT_BREAK, v->place));
    test->value = ir_unary(v->unit, OP_NOT, condition);
    return test;
}

ir_stmt *vec_open(vectoriser *v, ir_stmt_kind kind, ir_expr *condition)
{
    vec_spend(v);
    ir_stmt *stmt = ir_new_stmt(v->unit, kind, v->place);
    stmt->value = condition;
    const region opened = {&stmt->body, stmt, v->region, v->region->depth + 1};
    v->region = arena_copy(v->memory, &opened, sizeof opened);
    return stmt;
}

void vec_close(vectoriser *v)
{
    ir_append(v->region->parent->block, v->region->owner);
    v->region = v->region->parent;
}

bool vec_is_in_loop(const vectoriser *v)
{
    const region *r = v->region;
    while (r->owner && r->owner->kind != STMT_LOOP) r = r->parent;
    return r->owner;
}

/* ---- Temporaries ---- */

value *vec_named(vectoriser *v, const ir_type *type, const ir_expr *expr)
{
    const value x = {.type = vec_held_type(type),
                     .expr = expr,
                     .is_varying = expr && expr->type->kind == TYPE_VECTOR};
    return arena_copy(v->memory, &x, sizeof x);
}

typedef struct {
    vectoriser *v;
    step *step;
    uint64_t hash;
} operand_survey;

static bool note_operand(ir_expr *expr, void *context)
{
    operand_survey *s = context;
    uint64_t real;
    memcpy(&real, &expr->real, sizeof real);
    const uint64_t parts[] = {expr->kind,
                              expr->op,
                              (uint64_t)expr->integer,
                              real,
                              (uintptr_t)ir_lane_type(expr->type)->bytes,
                              ir_lane_type(expr->type)->kind,
                              ir_lane_type(expr->type)->is_signed,
                              expr->type->kind,
                              (uintptr_t)expr->var,
                              (uintptr_t)expr->field,
                              (uintptr_t)expr->function,
                              (uintptr_t)expr->accumulator,
                              expr->text ? stbds_hash_string((char *)expr->text, 0) : 0};
    for (size_t k = 0; k < sizeof parts / sizeof *parts; k++) {
        s->hash = (s->hash ^ parts[k]) * UINT64_C(0x9e3779b97f4a7c15);
        s->hash ^= s->hash >> 32;
    }
    step *used = expr->kind == EXPR_VAR ? hmget(s->v->steps, expr->var) : NULL;
    if (used) LIST_PUSH(s->v->memory, s->step->uses, used);
    return true;
}

/* Whether a step has run whenever the code now being made does. */
static bool has_run(const vectoriser *v, const step *s)
{
    const region *r = v->region;
    while (r->depth > s->region->depth) r = r->parent;
    return r == s->region && !s->is_forgotten;
}

/* No other item may write what this one reads, so until its own first store a load is the same for
 * all. What may fault, or is dear, must not leave its branch. */
static bool is_invariant(const vectoriser *v, const step *s, unsigned impurity, cost c)
{
    enum { DEAREST_HOISTED = 10 };
    if (impurity & READS_VARIABLE || (impurity & READS_MEMORY && v->epoch)) return false;
    if (v->region->owner && (impurity || c.whole > DEAREST_HOISTED)) return false;
    FOR_EACH(use, s->uses)
        if (!(*use)->is_invariant) return false;
    return true;
}

/* Each hoisted coefficient holds a vector register. Past a few, loading it again is no dearer than
 * spilling it, and lets pairs.c see the chain that it feeds. */
static bool has_register(vectoriser *v, const ir_type *type, unsigned impurity)
{
    enum { MOST_COEFFICIENTS = 12 };
    return !(impurity & READS_MEMORY) || type->kind != TYPE_FLOAT ||
           v->coefficients++ < MOST_COEFFICIENTS;
}

/* `expr` may be NULL. */
static void declare(vectoriser *v, step *s, const ir_type *type, cost c, ir_expr *expr)
{
    ir_var *var = ir_new_var(v->unit, "t", type, v->place);
    s->region = s->is_invariant ? v->body : v->region;
    s->declaration = add(v, s->is_invariant ? v->invariants : v->region->block, c,
                         ir_declare(v->unit, var, expr));
    if (s->is_impure) vec_mark(v, s->declaration, "impure");
    if (!s->is_invariant) LIST_PUSH(v->memory, v->made, s);
    hmput(v->steps, var, s);
}

static value *result_of(vectoriser *v, step *s, const ir_type *type)
{
    value *x = vec_named(v, type, ir_use(v->unit, s->declaration->var));
    x->step = s;
    return x;
}

value *vec_define_impure(vectoriser *v, unsigned impurity, const ir_type *type, cost c,
                         ir_expr *expr)
{
    vec_spend(v);
    step *s = ARENA_NEW(v->memory, step);
    operand_survey found = {v, s, impurity & READS_MEMORY ? (uint64_t)v->epoch : 0};
    ir_walk_expr(expr, &(ir_visitor){NULL, note_operand, &found});
    FOR_EACH(use, s->uses) impurity |= (*use)->is_variable ? READS_VARIABLE : 0;
    step *known = impurity & READS_VARIABLE ? NULL : hmget(v->computed, found.hash);
    if (known && has_run(v, known) && ir_expr_equal(known->declaration->value, expr))
        return result_of(v, known, type);

    const bool is_varying = expr->type->kind == TYPE_VECTOR;
    s->is_impure = impurity;
    s->follows_data = is_varying && impurity;
    FOR_EACH(use, s->uses) s->follows_data |= (*use)->follows_data;
    s->is_invariant =
        !is_varying && is_invariant(v, s, impurity, c) && has_register(v, type, impurity);
    declare(v, s, expr->type, c, expr);
    if (impurity & MAY_FAULT) vec_mark(v, s->declaration, "unsafe");
    if (!(impurity & READS_VARIABLE)) hmput(v->computed, found.hash, s);
    return result_of(v, s, type);
}

value *vec_define(vectoriser *v, const ir_type *type, cost c, ir_expr *expr)
{
    return vec_define_impure(v, 0, type, c, expr);
}

value *vec_variable(vectoriser *v, const ir_type *type, bool is_varying, const value *start)
{
    value *x = vec_define_impure(v, READS_VARIABLE, type, (cost){0},
                                 (is_varying ? vec_spread : vec_read)(v, start));
    x->step->is_variable = true;
    return x;
}

value *vec_array(vectoriser *v, const ir_type *type, int64_t count)
{
    step *s = ARENA_NEW(v->memory, step);
    s->is_variable = s->is_impure = s->follows_data = true;
    declare(v, s, ir_array_type(v->unit, vec_type(v, type), count), (cost){0}, NULL);
    return result_of(v, s, type);
}
