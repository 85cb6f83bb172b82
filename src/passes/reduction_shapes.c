/* The spellings of an update. The new value of an accumulator must be a spine of one kind of
 * operation that ends in its old value, as in `*r + a - b` or `fmin(a, fmin(*r, b))`. What hangs
 * off the spine are the terms. A shape is accepted only if the order of the terms cannot change the
 * result, the rounding of a floating sum or product aside. */
#include <string.h>

#include <stb_ds.h>

#include "ir/tree.h"
#include "passes/find_reductions.h"

typedef struct {
    finder *finder;
    ir_place place;
    ir_expr *element;    /* of an array, the one that is assigned */
    bool keeps_sums;     /* every type on the spine adds and multiplies as the accumulator's does */
    bool keeps_order;    /* every one of them holds all the accumulator's values */
    const char *problem; /* with a shape that is otherwise an update */
} matcher;

bool points_at_accumulator(finder *f, const ir_expr *pointer)
{
    switch (pointer->kind) {
    case EXPR_VAR: return hmgeti(f->pointers, pointer->var) >= 0;
    case EXPR_ADDRESS: return f->scalar && pointer->a->var == f->scalar;
    case EXPR_CONVERT: return points_at_accumulator(f, pointer->a);
    case EXPR_SELECT:
        return ir_reduces_elements(f->accumulator) && points_at_accumulator(f, pointer->b) &&
               points_at_accumulator(f, pointer->c);
    case EXPR_OFFSET:
        return pointer->type->element == f->accumulator->type &&
               (ir_reduces_elements(f->accumulator) || is_integer_constant(pointer->b, 0)) &&
               points_at_accumulator(f, pointer->a);
    default: return false;
    }
}

bool is_accumulator(finder *f, const ir_expr *expr)
{
    if (expr->kind == EXPR_VAR) return expr->var == f->scalar;
    return expr->kind == EXPR_DEREF && expr->type == f->accumulator->type &&
           points_at_accumulator(f, expr->a);
}

ir_expr *accumulator_element(finder *f, const ir_expr *pointer)
{
    ir_unit *unit = f->unit;
    if (pointer->kind == EXPR_CONVERT) return accumulator_element(f, pointer->a);
    if (pointer->kind == EXPR_SELECT)
        return ir_select(unit, ir_copy_expr(unit, pointer->a), accumulator_element(f, pointer->b),
                         accumulator_element(f, pointer->c));
    if (pointer->kind != EXPR_OFFSET) {
        ir_var *element = hmget(f->pointers, pointer->var);
        return element ? ir_use(unit, element) : ir_integer(unit, &ir_i64, 0);
    }
    ir_expr *start = accumulator_element(f, pointer->a), *step = ir_copy_expr(unit, pointer->b);
    if (pointer->stride)
        step = ir_binary(unit, OP_MULTIPLY, step, ir_copy_expr(unit, pointer->stride));
    return is_integer_constant(start, 0) ? step : ir_binary(unit, OP_ADD, start, step);
}

int place_in_pair(finder *f, const ir_expr *element)
{
    if (element->kind == EXPR_CONSTANT && is_integer(element->type))
        return (int)(element->integer & 1);
    if (element->kind == EXPR_CONVERT && element->type->kind == TYPE_INT)
        return place_in_pair(f, element->a);
    for (ptrdiff_t k = 0; element->kind == EXPR_VAR && k < hmlen(f->pointers); k++)
        if (f->pointers[k].value == element->var) return 0;
    if (element->kind == EXPR_SELECT) {
        const int place = place_in_pair(f, element->b);
        return place == place_in_pair(f, element->c) ? place : -1;
    }
    if (element->kind != EXPR_BINARY) return -1;
    const int a = place_in_pair(f, element->a), b = place_in_pair(f, element->b);
    if (element->op == OP_MULTIPLY) return a == 0 || b == 0 ? 0 : a == b ? a : -1;
    return (element->op == OP_ADD || element->op == OP_SUBTRACT) && a >= 0 && b >= 0 ? a ^ b : -1;
}

typedef struct {
    finder *finder;
    ir_expr *found;
} mention;

static bool look_for_mention(ir_expr *expr, void *context)
{
    mention *m = context;
    if (!m->found && expr->kind == EXPR_VAR &&
        (expr->var == m->finder->scalar || hmgeti(m->finder->pointers, expr->var) >= 0))
        m->found = expr;
    return !m->found;
}

ir_expr *find_mention(finder *f, ir_expr *expr)
{
    mention m = {.finder = f};
    ir_walk_expr(expr, &(ir_visitor){.expr = look_for_mention, .context = &m});
    return m.found;
}

/* ---- Terms ---- */

static ir_expr *unwidened(ir_expr *expr)
{
    while (expr->kind == EXPR_CONVERT && type_fits(expr->a->type, expr->type)) expr = expr->a;
    return expr;
}

static bool term_fits(ir_expr *term, const ir_type *type)
{
    term = unwidened(term);
    if (term->kind == EXPR_SELECT) return term_fits(term->b, type) && term_fits(term->c, type);
    if (term->kind == EXPR_CONSTANT && is_integer(term->type))
        return ir_wrap(type, term->integer) == term->integer;
    return type_fits(term->type, type);
}

static ir_expr *negated(ir_unit *unit, ir_expr *term)
{
    if (term->type->kind == TYPE_FLOAT) return ir_unary(unit, OP_NEGATE, term);
    const ir_type *wrapping = ir_integer_type(term->type->bytes, false);
    return ir_binary(unit, OP_SUBTRACT, ir_integer(unit, wrapping, 0),
                     ir_convert(unit, term, wrapping));
}

static const char *kind_problem(finder *f, ir_reduction kind)
{
    ir_accumulator *accumulator = f->accumulator;
    if (accumulator->reduction == REDUCE_NONE) accumulator->reduction = kind;
    if (accumulator->reduction == kind ||
        (accumulator->reduction == REDUCE_EXACT_SUM && kind == REDUCE_SUM))
        return NULL;
    return ir_reducer_rows[kind].action;
}

static const char *pair_problem(const matcher *m, ir_reduction kind)
{
    const int place = place_in_pair(m->finder, m->element);
    if (place < 0) return "this subscript does not show whether it is the minimum or the maximum";
    if (kind == (place ? REDUCE_MAX : REDUCE_MIN)) return NULL;
    return arena_format(m->finder->unit->memory, "%s, and that element is the %s",
                        ir_reducer_rows[kind].action, place ? "maximum" : "minimum");
}

/* The value that sorts the other way round. */
static ir_expr *reversed(ir_unit *unit, ir_expr *term)
{
    const ir_type *type = term->type, *promoted = type->bytes < 4 ? &ir_i32 : type;
    if (type->kind == TYPE_FLOAT) return ir_unary(unit, OP_NEGATE, term);
    return ir_convert(unit,
                      ir_binary(unit, OP_BIT_XOR, ir_convert(unit, term, promoted),
                                ir_integer(unit, promoted, -1)),
                      type);
}

static const char *term_problem(matcher *m, ir_reduction kind, unsigned nan_style, ir_expr *term)
{
    finder *f = m->finder;
    const ir_type *type = f->accumulator->type;
    const char *problem =
        ir_reduces_pairs(f->accumulator) ? pair_problem(m, kind) : kind_problem(f, kind);
    if (problem) return problem;
    if (kind != REDUCE_SUM && ir_reducer_rows[kind].symbol)
        return m->keeps_sums || type == &ir_bool
                   ? NULL
                   : "this converts the running result at each step, so the order of items would "
                     "matter (convert the term to its type first)";
    if (kind == REDUCE_SUM)
        return m->keeps_sums ? NULL
               : type->kind == TYPE_INT
                   ? "this converts the running sum at each step, so the order of items would "
                     "matter (convert the term to its integer type first)"
                   : "this converts the running sum at each step";
    if (!m->keeps_order || (is_integer(type) && !term_fits(term, type)))
        return "it is compared in a type whose values it cannot share, so the order of items would "
               "matter (convert the term to its type first)";
    if (type->kind == TYPE_FLOAT) f->nan_styles |= nan_style;
    /* A group's variable may start as a NaN, which a comparison keeps and fmin does not. */
    const bool is_mixed = f->nan_styles & (f->nan_styles - 1);
    if (is_mixed && (f->nan_styles & NAN_KEPT || f->scalar))
        return "some of its updates keep a NaN and others drop it, so the order of items would "
               "matter (use one spelling throughout)";
    return NULL;
}

static ir_stmt *new_update(const matcher *m, ir_accumulator *accumulator, ir_expr *term)
{
    ir_stmt *stmt = ir_new_stmt(m->finder->unit, STMT_REDUCE, m->place);
    stmt->accumulator = accumulator;
    stmt->reduction = accumulator->reduction;
    stmt->value = term;
    return stmt;
}

/* Returns the term again, by name. */
static ir_expr *add_witness(const matcher *m, ir_expr *term, ir_block *out)
{
    finder *f = m->finder;
    ir_unit *unit = f->unit;
    if (!f->witness) {
        f->witness = ARENA_NEW(unit->memory, ir_accumulator);
        *f->witness = (ir_accumulator){.var = ir_new_var(unit, "has_number", &ir_u32, m->place),
                                       .reduction = REDUCE_MAX,
                                       .type = &ir_u32};
        f->witness->var->is_group = true;
    }
    ir_var *named = ir_new_var(unit, "term", term->type, m->place);
    ir_append(out, ir_declare(unit, named, term));
    ir_expr *is_number = ir_binary(unit, OP_EQUAL, ir_use(unit, named), ir_use(unit, named));
    ir_append(out, new_update(m, f->witness, ir_convert(unit, is_number, &ir_u32)));
    return ir_use(unit, named);
}

static void add_term(matcher *m, ir_reduction kind, unsigned nan_style, ir_expr *term,
                     ir_block *out)
{
    finder *f = m->finder;
    const ir_type *type = f->accumulator->type;
    if (!m->problem) m->problem = term_problem(m, kind, nan_style, term);
    term = ir_convert(f->unit, unwidened(term), type == &ir_bool ? &ir_u8 : type);
    if (f->scalar && nan_style == NAN_DROPPED && type->kind == TYPE_FLOAT)
        term = add_witness(m, term, out);
    if (ir_reduces_pairs(f->accumulator) && kind == REDUCE_MAX) term = reversed(f->unit, term);
    ir_stmt *stmt = new_update(m, f->accumulator, term);
    if (m->element) LIST_PUSH(f->unit->memory, stmt->arguments, ir_copy_expr(f->unit, m->element));
    ir_append(out, stmt);
}

/* ---- The spine ---- */

static bool match_spine(matcher *m, ir_expr *value, ir_block *out);

static void pass_through(matcher *m, const ir_type *type)
{
    const ir_type *own = m->finder->accumulator->type;
    m->keeps_sums &= type->kind == own->kind && type->bytes >= own->bytes;
    m->keeps_order &= type_fits(own, type);
}

static bool is_old_value(matcher *m, const ir_expr *value)
{
    for (; value->kind == EXPR_CONVERT; value = value->a) pass_through(m, value->type);
    return is_accumulator(m->finder, value) &&
           (!m->element || ir_expr_equal(m->element, accumulator_element(m->finder, value->a)));
}

static bool match_operation(matcher *m, ir_expr *value, ir_block *out)
{
    const bool is_binary = value->kind == EXPR_BINARY;
    ir_expr *left = is_binary ? value->a : value->arguments.items[0];
    ir_expr *right = is_binary ? value->b : value->arguments.items[1];
    const bool on_left = find_mention(m->finder, left);
    const bool subtracts = is_binary && value->op == OP_SUBTRACT;
    ir_expr *term = on_left ? right : left;
    if ((subtracts && !on_left) || !match_spine(m, on_left ? left : right, out)) return false;
    if (is_binary) {
        add_term(m, subtracts ? REDUCE_SUM : ir_reduction_by(value->op), 0,
                 subtracts ? negated(m->finder->unit, term) : term, out);
        return true;
    }
    const bool is_least = value->op == OP_FMIN || value->op == OP_MIN;
    const bool drops = value->op == OP_FMIN || value->op == OP_FMAX;
    add_term(m, is_least ? REDUCE_MIN : REDUCE_MAX, drops ? NAN_DROPPED : NAN_KEPT, term, out);
    return true;
}

/* Whether what is stored is the compared term, or that term as the accumulator holds it. */
static bool is_same_term(const matcher *m, ir_expr *compared, ir_expr *stored)
{
    stored = unwidened(stored);
    return ir_expr_equal(unwidened(compared), stored) ||
           (stored->kind == EXPR_CONVERT && stored->type == m->finder->accumulator->type &&
            ir_expr_equal(unwidened(compared), unwidened(stored->a)));
}

static bool match_comparison(matcher *m, ir_expr *test, ir_expr *yes, ir_expr *no, ir_block *out)
{
    finder *f = m->finder;
    if (test->kind != EXPR_BINARY || test->op < OP_LESS || test->op > OP_GREATER_EQUAL)
        return false;
    const bool old_on_left = find_mention(f, test->a), keeps_on_yes = find_mention(f, yes);
    ir_expr *term = old_on_left ? test->b : test->a;
    if (!is_old_value(m, old_on_left ? test->a : test->b) ||
        !is_old_value(m, keeps_on_yes ? yes : no) ||
        !is_same_term(m, term, keeps_on_yes ? no : yes))
        return false;
    if (keeps_on_yes && f->accumulator->type->kind == TYPE_FLOAT && !f->admits_nan)
        m->problem = "this comparison lets a NaN in and the next term replace it, so the order of "
                     "items would matter";
    f->compares = true;
    f->takes_ties |= (test->op == OP_LESS_EQUAL || test->op == OP_GREATER_EQUAL) != keeps_on_yes;
    const bool is_less = test->op == OP_LESS || test->op == OP_LESS_EQUAL;
    add_term(m, is_less ^ old_on_left ^ keeps_on_yes ? REDUCE_MIN : REDUCE_MAX,
             keeps_on_yes ? NAN_KEPT : NAN_COMPARED, term, out);
    return true;
}

static bool find_hazard(ir_expr *expr, void *found)
{
    *(bool *)found |=
        expr->kind == EXPR_DEREF || expr->kind == EXPR_CALL ||
        (is_integer(expr->type) && (expr->op == OP_DIVIDE || expr->op == OP_REMAINDER));
    return true;
}

/* Whether a test may be made even where C would have skipped it. */
static bool is_harmless(ir_expr *test)
{
    bool found = false;
    ir_walk_expr(test, &(ir_visitor){.expr = find_hazard, .context = &found});
    return !found;
}

static bool match_choice(matcher *m, ir_expr *test, ir_expr *yes, ir_expr *no, ir_block *out)
{
    finder *f = m->finder;
    ir_stmt *choice = ir_new_stmt(f->unit, STMT_IF, m->place);
    if (!find_mention(f, test)) {
        choice->value = test;
        ir_append(out, choice);
        return match_spine(m, yes, &choice->body) && match_spine(m, no, &choice->other);
    }
    if (test->kind == EXPR_UNARY) return match_choice(m, test->a, no, yes, out);
    if (test->kind != EXPR_BINARY || test->op != OP_AND)
        return match_comparison(m, test, yes, no, out);
    const bool compares_first = find_mention(f, test->a);
    choice->value = compares_first ? test->b : test->a;
    ir_append(out, choice);
    return is_old_value(m, no) && (!compares_first || is_harmless(test->b)) &&
           match_choice(m, compares_first ? test->a : test->b, yes, no, &choice->body);
}

/* A bool's `^` and `!=`. */
static bool match_parity(matcher *m, ir_expr *value, ir_block *out)
{
    const bool on_left = find_mention(m->finder, value->a);
    ir_expr *term = on_left ? value->b : value->a;
    if (!is_integer(term->type) || !match_spine(m, on_left ? value->a : value->b, out))
        return false;
    if (!term_fits(term, &ir_bool))
        m->problem = "a term other than 0 or 1 always makes it true, so the order of items would "
                     "matter (convert the term to bool first)";
    add_term(m, REDUCE_XOR, 0, term, out);
    return true;
}

/* A bool's `||`, `|` and `+` are a maximum, and its `&&`, `&` and `*` a minimum. */
static bool match_logic(matcher *m, ir_expr *value, ir_block *out)
{
    ir_unit *unit = m->finder->unit;
    const ir_op op = value->op;
    if (op == OP_NOT_EQUAL && is_integer_constant(value->b, 0))
        return match_spine(m, value->a, out);
    if (op == OP_NOT_EQUAL || op == OP_BIT_XOR) return match_parity(m, value, out);
    const bool is_any = op == OP_OR || op == OP_BIT_OR || op == OP_ADD;
    if (!is_any && op != OP_AND && op != OP_BIT_AND && op != OP_MULTIPLY) return false;
    const bool on_left = find_mention(m->finder, value->a);
    ir_expr *term = on_left ? value->b : value->a;
    if (!is_integer(value->type) || !match_spine(m, on_left ? value->a : value->b, out))
        return false;
    /* A group's variable may start as the value that keeps C from reading the term. */
    if (m->finder->scalar && on_left && op >= OP_AND && !is_harmless(term)) return false;
    if (op == OP_ADD && !term_fits(term, &ir_bool))
        m->problem =
            "a negative term could make it false again, so the order of items would matter";
    if (op == OP_BIT_AND) term = ir_binary(unit, op, term, ir_integer(unit, term->type, 1));
    if (term->type != &ir_bool)
        term = ir_binary(unit, OP_NOT_EQUAL, term, ir_integer(unit, term->type, 0));
    add_term(m, is_any ? REDUCE_MAX : REDUCE_MIN, 0, term, out);
    return true;
}

static bool match_spine(matcher *m, ir_expr *value, ir_block *out)
{
    pass_through(m, value->type);
    if (m->finder->accumulator->type == &ir_bool) {
        if (value->kind == EXPR_BINARY) return match_logic(m, value, out);
        if (value->kind == EXPR_CONSTANT && value->type == &ir_bool) { /* as in `found = true` */
            add_term(m, value->integer ? REDUCE_MAX : REDUCE_MIN, 0, value, out);
            return true;
        }
    }
    switch (value->kind) {
    case EXPR_CONVERT: return match_spine(m, value->a, out);
    case EXPR_SELECT: return match_choice(m, value->a, value->b, value->c, out);
    case EXPR_BINARY:
        return (value->op == OP_SUBTRACT || ir_reduction_by(value->op)) &&
               match_operation(m, value, out);
    case EXPR_BUILTIN:
        return value->op >= OP_FMIN && value->op <= OP_MAX && match_operation(m, value, out);
    default: return is_old_value(m, value);
    }
}

/* Calls of a user's combining function, which is commutative. */
static bool match_combination(matcher *m, ir_expr *value, ir_block *out)
{
    finder *f = m->finder;
    ir_accumulator *accumulator = f->accumulator;
    if (value->kind != EXPR_CALL) return is_accumulator(f, value);
    if (strcmp(value->function->name, ir_attribute_text(accumulator->var->attributes, "combine")) !=
            0 ||
        value->arguments.count != 2)
        return false;
    ir_expr *const *operands = value->arguments.items;
    const bool on_left = find_mention(f, operands[0]);
    if (!match_combination(m, operands[!on_left], out)) return false;
    accumulator->combine = value->function;
    ir_append(out, new_update(m, accumulator,
                              ir_combine(f->unit, accumulator, ir_identity(f->unit, accumulator),
                                         operands[on_left])));
    return true;
}

/* ---- Statements ---- */

/* weft_loc_min, weft_loc_max and weft_exact_add. */
static bool match_call(matcher *m, const ir_stmt *stmt, ir_block *out)
{
    finder *f = m->finder;
    const ir_expr *call = stmt->value;
    const ir_type *type = stmt->reduction == REDUCE_EXACT_SUM ? &ir_exact : &ir_loc;
    if (type != f->accumulator->type || !points_at_accumulator(f, call->arguments.items[0]))
        return false;
    m->problem = kind_problem(f, stmt->reduction);
    f->loc_helper = call->function;
    ir_stmt *update = ir_new_stmt(f->unit, STMT_REDUCE, stmt->place);
    update->accumulator = f->accumulator;
    update->reduction = stmt->reduction;
    update->value = call->arguments.items[1];
    if (type == &ir_loc) LIST_PUSH(f->unit->memory, update->arguments, call->arguments.items[2]);
    ir_append(out, update);
    return true;
}

static bool match_assignment(matcher *m, const ir_stmt *stmt, ir_block *out)
{
    finder *f = m->finder;
    if (f->accumulator->reduction == REDUCE_USER)
        return stmt->kind == STMT_ASSIGN && is_accumulator(f, stmt->target) &&
               match_combination(m, stmt->value, out);
    const bool is_guarded = stmt->kind == STMT_IF && !stmt->other.first;
    const ir_stmt *store = is_guarded ? only_stmt(stmt->body) : stmt;
    if (!store || store->kind != STMT_ASSIGN || !ir_is_arithmetic(store->target->type) ||
        !is_accumulator(f, store->target))
        return false;
    if (ir_reduces_elements(f->accumulator)) m->element = accumulator_element(f, store->target->a);
    if (!is_guarded) return match_spine(m, store->value, out);
    return find_mention(f, stmt->value) &&
           match_choice(m, stmt->value, store->value, store->target, out);
}

bool match_update(finder *f, ir_stmt *stmt, ir_block *out)
{
    matcher m = {.finder = f, .place = stmt->place, .keeps_sums = true, .keeps_order = true};
    ir_block updates = {0};
    const bool is_call = stmt->kind == STMT_CALL && stmt->reduction;
    if (!(is_call ? match_call(&m, stmt, &updates) : match_assignment(&m, stmt, &updates)))
        return false;
    if (m.problem)
        refuse_use(f, stmt->place, m.problem);
    else
        append_block(out, updates);
    return true;
}
