/* Tries find-reductions on a copy of a block, to learn whether and how it updates something. */
#include <string.h>

#include <stb_ds.h>

#include "passes/find_reductions.h"
#include "passes/loops/loops.h"

enum { DEEPEST_TERM = 4 };

typedef struct {
    ir_block block;
    const ir_var *var;
    int depth;
    bool is_assigned, is_signed;
} sign_search;

static bool may_be_negative_zero(ir_block block, const ir_expr *value, int depth);

static bool check_assignment(ir_stmt *stmt, void *context)
{
    sign_search *s = context;
    if (!stmt->value || (stmt->target ? root_var(stmt->target) : stmt->var) != s->var) return true;
    s->is_assigned = true;
    s->is_signed |= may_be_negative_zero(s->block, stmt->value, s->depth + 1);
    return true;
}

static bool may_be_negative_zero(ir_block block, const ir_expr *value, int depth)
{
    if (value->type->kind != TYPE_FLOAT) return !is_integer(value->type) || value->type->is_signed;
    if (value->kind == EXPR_BUILTIN && value->op == OP_MATH)
        return strcmp(value->text, "fabs") != 0;
    if (value->kind == EXPR_CONVERT)
        return value->a->type->kind == TYPE_FLOAT && may_be_negative_zero(block, value->a, depth);
    if (value->kind != EXPR_VAR || depth == DEEPEST_TERM) return true;
    sign_search s = {block, value->var, .depth = depth};
    ir_walk_block(block, &(ir_visitor){check_assignment, NULL, &s});
    return s.is_signed || takes_address(block, value->var) || !s.is_assigned;
}

typedef struct {
    ir_block block;
    bool is_signed;
} term_search;

static bool check_term(ir_stmt *stmt, void *context)
{
    term_search *s = context;
    s->is_signed |= (stmt->kind == STMT_CALL && stmt->value->function->reduces) ||
                    (stmt->kind == STMT_REDUCE && may_be_negative_zero(s->block, stmt->value, 0));
    return true;
}

update_form read_updates(ir_unit *unit, ir_block block, ir_var *pointer, ir_reduction kind)
{
    ir_accumulator accumulator = {
        .var = pointer, .reduction = kind, .type = pointer->type->element};
    finder f = {.unit = unit, .accumulator = &accumulator, .is_trial = true, .admits_nan = true};
    hmput(f.pointers, pointer, NULL);
    term_search terms = {ir_copy_block(unit, block), false};
    if (!rewrite_updates(&f, &terms.block)) return (update_form){0};
    if (f.compares) ir_walk_block(terms.block, &(ir_visitor){check_term, NULL, &terms});
    return (update_form){accumulator.reduction, f.nan_styles, f.compares, f.takes_ties,
                         terms.is_signed};
}
