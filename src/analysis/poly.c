/* Polynomials, and the uniforms in them. Their size is limited, and so is the work on each. */
#include "analysis/poly.h"

#include <stdlib.h>
#include <string.h>

#include <stb_ds.h>

#include "ir/tree.h"

enum { MAX_TERMS = 32, MAX_UNIFORM_NODES = 200 };

struct interned {
    const void *key;
    size_t bytes;
    void *value;
    struct interned *next;
};

void **intern(algebra *m, const void *key, size_t bytes)
{
    const size_t hash = stbds_hash_bytes((void *)key, bytes, 0);
    struct interned *first = hmget(m->table, hash);
    for (struct interned *known = first; known; known = known->next)
        if (known->bytes == bytes && !memcmp(known->key, key, bytes)) return &known->value;
    struct interned *fresh = ARENA_NEW(m->memory, struct interned);
    *fresh = (struct interned){arena_copy(m->memory, key, bytes), bytes, NULL, first};
    hmput(m->table, hash, fresh);
    return &fresh->value;
}

void algebra_release(algebra *m)
{
    hmfree(m->table);
}

/* ---- Uniforms ---- */

const uniform *uniform_of(algebra *m, const ir_expr *model, const uniform *const *operands,
                          int count)
{
    struct {
        int64_t kind, op, integer;
        double real;
        const void *type, *var, *field, *operands[3];
    } key = {model->kind, model->op,  model->integer, model->real,
             model->type, model->var, model->field,   {0}};
    int nodes = 1;
    for (int k = 0; k < count; k++) {
        if (!operands[k]) return NULL;
        key.operands[k] = operands[k];
        nodes += operands[k]->nodes;
    }
    if (nodes > MAX_UNIFORM_NODES) return NULL;
    if (model->type->kind == TYPE_POINTER) key.type = model->type->element;
    void **known = intern(m, &key, sizeof key);
    if (*known) return *known;
    uniform *u = *known = ARENA_NEW(m->memory, uniform);
    *u = (uniform){*model, m->uniforms.count + 1, .nodes = nodes};
    u->expr.arguments.count = u->expr.arguments.capacity = 0;
    ir_expr **slots[] = {&u->expr.a, &u->expr.b, &u->expr.c};
    for (int k = 0; k < count; k++) {
        u->is_symbol |= operands[k]->is_symbol;
        u->axes |= operands[k]->axes;
        u->arrays |= operands[k]->arrays;
        if (model->kind == EXPR_BUILTIN)
            LIST_PUSH(m->memory, u->expr.arguments, (ir_expr *)&operands[k]->expr);
        else
            *slots[k] = (ir_expr *)&operands[k]->expr;
    }
    LIST_PUSH(m->memory, m->uniforms, u);
    return u;
}

const uniform *uniform_symbol(algebra *m, const ir_type *type, uniform model)
{
    model.expr = (ir_expr){.kind = EXPR_VAR, .type = type};
    model.id = m->uniforms.count + 1;
    model.nodes = 1;
    model.is_symbol = true;
    const uniform *u = arena_copy(m->memory, &model, sizeof model);
    LIST_PUSH(m->memory, m->uniforms, u);
    return u;
}

static const uniform *uniform_constant(algebra *m, const ir_type *type, int64_t value)
{
    const ir_expr model = {.kind = EXPR_CONSTANT, .type = type, .integer = ir_wrap(type, value)};
    return uniform_of(m, &model, NULL, 0);
}

static const uniform *converted(algebra *m, const uniform *u, const ir_type *type)
{
    if (u && u->expr.type == type) return u;
    return uniform_of(m, &(ir_expr){.kind = EXPR_CONVERT, .type = type}, &u, 1);
}

static const uniform *wrapping(algebra *m, ir_op op, const uniform *a, const uniform *b)
{
    return uniform_of(m, &(ir_expr){.kind = EXPR_BINARY, .op = op, .type = &ir_u64},
                      (const uniform *[]){a, converted(m, b, &ir_u64)}, 2);
}

const uniform *uniform_of_poly(algebra *m, const poly *p, const ir_type *type)
{
    if (!p || poly_axes(p)) return NULL;
    if (poly_is_constant(p)) return uniform_constant(m, type, poly_constant_term(p));
    if (p->count == 1 && p->terms->coefficient == 1 && !p->terms->factors[1])
        return converted(m, m->uniforms.items[p->terms->factors[0] - 1], type);
    const uniform *sum = NULL;
    for (int k = 0; k < p->count; k++) {
        const term *t = &p->terms[k];
        const uniform *product = uniform_constant(m, &ir_u64, t->coefficient);
        for (int f = 0; f < MAX_FACTORS && t->factors[f]; f++)
            product = wrapping(m, OP_MULTIPLY, product, m->uniforms.items[t->factors[f] - 1]);
        sum = k ? wrapping(m, OP_ADD, sum, product) : product;
    }
    return converted(m, sum, type);
}

/* ---- Polynomials ---- */

static int compare_terms(const void *left, const void *right)
{
    const term *a = left, *b = right;
    if (a->axis != b->axis) return a->axis - b->axis;
    for (int f = 0; f < MAX_FACTORS; f++)
        if (a->factors[f] != b->factors[f]) return a->factors[f] - b->factors[f];
    return 0;
}

/* Sorts and gathers the terms, in place. No coefficient is INT64_MIN, so each can be negated. */
static const poly *poly_of(algebra *m, term *terms, int count)
{
    qsort(terms, (size_t)count, sizeof *terms, compare_terms);
    int kept = 0;
    for (int k = 0; k < count;) {
        term sum = terms[k++];
        for (; k < count && !compare_terms(&sum, &terms[k]); k++)
            if (__builtin_add_overflow(sum.coefficient, terms[k].coefficient, &sum.coefficient))
                return NULL;
        if (sum.coefficient == INT64_MIN) return NULL;
        if (sum.coefficient) terms[kept++] = sum;
    }
    if (kept > MAX_TERMS) return NULL;
    const size_t bytes = (size_t)kept * sizeof *terms;
    void **known = intern(m, terms, bytes);
    if (!*known) {
        const poly p = {m->poly_count++, kept, arena_copy(m->memory, terms, bytes)};
        *known = arena_copy(m->memory, &p, sizeof p);
    }
    return *known;
}

const poly *poly_constant(algebra *m, int64_t value)
{
    return poly_of(m, &(term){.coefficient = value, .axis = NO_AXIS}, 1);
}

const poly *poly_axis(algebra *m, int axis)
{
    return poly_of(m, &(term){.coefficient = 1, .axis = axis}, 1);
}

const poly *poly_uniform(algebra *m, const uniform *u)
{
    if (u && u->expr.kind == EXPR_CONSTANT) return poly_constant(m, u->expr.integer);
    return u ? poly_of(m, &(term){1, NO_AXIS, {u->id}}, 1) : NULL;
}

const poly *poly_add(algebra *m, const poly *a, int64_t scale, const poly *b)
{
    if (!a || !b) return NULL;
    term terms[2 * MAX_TERMS];
    for (int k = 0; k < a->count; k++) terms[k] = a->terms[k];
    for (int k = 0; k < b->count; k++) {
        term *t = &terms[a->count + k];
        *t = b->terms[k];
        if (__builtin_mul_overflow(t->coefficient, scale, &t->coefficient)) return NULL;
    }
    return poly_of(m, terms, a->count + b->count);
}

const poly *poly_plus(algebra *m, const poly *a, int64_t constant)
{
    return constant ? poly_add(m, a, 1, poly_constant(m, constant)) : a;
}

static bool multiply_terms(const term *a, const term *b, term *product)
{
    if (a->axis != NO_AXIS && b->axis != NO_AXIS) return false;
    product->axis = a->axis == NO_AXIS ? b->axis : a->axis;
    int left = 0, right = 0;
    for (int f = 0; f < MAX_FACTORS; f++)
        product->factors[f] =
            a->factors[left] > b->factors[right] ? a->factors[left++] : b->factors[right++];
    return (left == MAX_FACTORS || !a->factors[left]) &&
           (right == MAX_FACTORS || !b->factors[right]) &&
           !__builtin_mul_overflow(a->coefficient, b->coefficient, &product->coefficient);
}

const poly *poly_multiply(algebra *m, const poly *a, const poly *b)
{
    term terms[4 * MAX_TERMS];
    if (!a || !b || a->count * b->count > 4 * MAX_TERMS) return NULL;
    for (int j = 0; j < a->count; j++)
        for (int k = 0; k < b->count; k++)
            if (!multiply_terms(&a->terms[j], &b->terms[k], &terms[j * b->count + k])) return NULL;
    return poly_of(m, terms, a->count * b->count);
}

const poly *poly_slope(algebra *m, const poly *p, int axis)
{
    if (!p) return NULL;
    term terms[MAX_TERMS];
    int count = 0;
    for (int k = 0; k < p->count; k++) {
        if (p->terms[k].axis != axis) continue;
        terms[count] = p->terms[k];
        terms[count++].axis = NO_AXIS;
    }
    return poly_of(m, terms, count);
}

const poly *poly_substitute(algebra *m, const poly *p, int axis, const poly *value)
{
    const poly *change = poly_add(m, value, -1, poly_axis(m, axis));
    return poly_add(m, p, 1, poly_multiply(m, poly_slope(m, p, axis), change));
}

const poly *poly_divide(algebra *m, const poly *p, int64_t divisor)
{
    term terms[MAX_TERMS];
    for (int k = 0; k < p->count; k++) {
        terms[k] = p->terms[k];
        terms[k].coefficient /= divisor;
    }
    return poly_of(m, terms, p->count);
}

unsigned poly_axes(const poly *p)
{
    unsigned axes = 0;
    for (int k = 0; k < p->count; k++)
        if (p->terms[k].axis != NO_AXIS) axes |= 1U << p->terms[k].axis;
    return axes;
}

static const uniform *factor_of(const algebra *m, const term *t, int f)
{
    return f < MAX_FACTORS && t->factors[f] ? m->uniforms.items[t->factors[f] - 1] : NULL;
}

const poly *poly_symbolic_part(algebra *m, const poly *p)
{
    term terms[MAX_TERMS];
    int count = 0;
    for (const term *t = p->terms; t < p->terms + p->count; t++) {
        bool has_symbol = false;
        for (int f = 0; factor_of(m, t, f); f++) has_symbol |= factor_of(m, t, f)->is_symbol;
        if (has_symbol) terms[count++] = *t;
    }
    return poly_of(m, terms, count);
}

void poly_add_sources(const algebra *m, const poly *p, uniform *model)
{
    model->axes |= poly_axes(p);
    for (const term *t = p->terms; t < p->terms + p->count; t++)
        for (int f = 0; factor_of(m, t, f); f++) {
            model->axes |= factor_of(m, t, f)->axes;
            model->arrays |= factor_of(m, t, f)->arrays;
        }
}

static const ir_attribute *expectation_of(const uniform *u)
{
    const ir_expr *expr = &u->expr;
    if (u->is_symbol) return NULL;
    while (expr->kind == EXPR_CONVERT) expr = expr->a;
    return expr->kind == EXPR_VAR ? ir_attribute_of(expr->var->attributes, "expected") : NULL;
}

const poly *poly_as_expected(algebra *m, const poly *p)
{
    term terms[MAX_TERMS];
    for (int k = 0; p && k < p->count; k++) {
        const term *t = &p->terms[k];
        terms[k] = (term){t->coefficient, .axis = t->axis};
        for (int f = 0, kept = 0; factor_of(m, t, f); f++) {
            const ir_attribute *usual = expectation_of(factor_of(m, t, f));
            if (!usual)
                terms[k].factors[kept++] = t->factors[f];
            else if (__builtin_mul_overflow(terms[k].coefficient, usual->integer,
                                            &terms[k].coefficient))
                return NULL;
        }
    }
    return p ? poly_of(m, terms, p->count) : NULL;
}

static int power_of(const term *t, int id)
{
    int power = 0;
    for (int f = 0; f < MAX_FACTORS; f++) power += t->factors[f] == id;
    return power;
}

const poly *poly_common_factor(algebra *m, const poly *p)
{
    term common = {.axis = NO_AXIS};
    for (int k = 0; k < p->count; k++)
        common.coefficient = greatest_common_divisor(common.coefficient, p->terms[k].coefficient);
    for (int f = 0, kept = 0; p->count && factor_of(m, p->terms, f); f++) {
        const int id = p->terms->factors[f];
        bool divides = !factor_of(m, p->terms, f)->is_symbol;
        for (int k = 1; k < p->count; k++)
            divides &= power_of(&p->terms[k], id) > power_of(&common, id);
        if (divides) common.factors[kept++] = id;
    }
    return poly_of(m, &common, 1);
}

int64_t poly_coefficient(const poly *p, const term *like)
{
    for (int k = 0; k < p->count; k++)
        if (!compare_terms(&p->terms[k], like)) return p->terms[k].coefficient;
    return 0;
}

int64_t poly_constant_term(const poly *p)
{
    return poly_coefficient(p, &(term){.axis = NO_AXIS});
}

bool poly_is_constant(const poly *p)
{
    return p && p->count == (poly_constant_term(p) != 0);
}

ir_expr *poly_expr(const algebra *m, const poly *p)
{
    ir_unit *unit = m->unit;
    ir_expr *sum = NULL;
    for (int k = p->count - 1; k >= 0; k--) {
        const term *t = &p->terms[k];
        ir_expr *product = ir_integer(unit, &ir_i64, t->coefficient);
        for (int f = 0; f < MAX_FACTORS && t->factors[f]; f++) {
            ir_expr *factor = ir_copy_expr(unit, &m->uniforms.items[t->factors[f] - 1]->expr);
            product = ir_binary(unit, OP_MULTIPLY, product, ir_convert(unit, factor, &ir_i64));
        }
        sum = sum ? ir_binary(unit, OP_ADD, sum, product) : product;
    }
    return sum ? sum : ir_integer(unit, &ir_i64, 0);
}
