/* Reads subscripts as sums of loop counters. Bounds and factors are kept too small to overflow. */
#include "codegen/gpu/linear.h"

#include <stdlib.h>

enum { LARGEST = 1 << 20 };

static bool note_stmt(ir_stmt *stmt, void *context)
{
    variables *known = context;
    const ir_var *target = stmt->target ? root_var(stmt->target) : NULL;
    if (target) known->of[target->id].changes++;
    if (stmt->kind == STMT_DECLARE) known->of[stmt->var->id].value = stmt->value;
    return true;
}

static bool note_expr(ir_expr *expr, void *context)
{
    variables *known = context;
    const ir_var *exposed = expr->kind == EXPR_ADDRESS ? root_var(expr->a) : NULL;
    if (exposed) known->of[exposed->id].changes += 2;
    return true;
}

variables study_variables(ir_unit *unit, const ir_function *function)
{
    variables known = {ARENA_ARRAY(unit->memory, struct variable_facts, unit->var_count)};
    ir_walk_block(function->body, &(ir_visitor){note_stmt, note_expr, &known});
    return known;
}

static bool is_use_of(const ir_expr *expr, const ir_var *var)
{
    return expr && expr->kind == EXPR_VAR && expr->var == var;
}

static bool counts_up(const ir_stmt *loop, const ir_var *var)
{
    const ir_stmt *step = only_stmt(loop->other);
    const ir_expr *test = loop->value;
    return test && test->kind == EXPR_BINARY && test->op == OP_LESS && is_use_of(test->a, var) &&
           step && step->kind == STMT_ASSIGN && is_use_of(step->target, var) &&
           step->value->kind == EXPR_BINARY && step->value->op == OP_ADD &&
           is_use_of(step->value->a, var) && is_integer_constant(step->value->b, 1) &&
           !find_stmt(loop->body, STMT_LABEL) && !find_stmt(loop->body, STMT_CASE);
}

struct variable_facts *enter_loop(variables *known, const ir_stmt *loop, const ir_stmt *before)
{
    const bool is_items = loop->kind == STMT_ITEMS;
    if (!is_items && (loop->kind != STMT_LOOP || !before || before->kind != STMT_DECLARE ||
                      !before->value || !counts_up(loop, before->var)))
        return NULL;
    struct variable_facts *facts = &known->of[(is_items ? loop : before)->var->id];
    const ir_expr *lo = is_items ? loop->arguments.items[0] : before->value;
    const ir_expr *hi = is_items ? loop->arguments.items[1] : loop->value->b;
    if (facts->changes != (is_items ? 0 : 1) || lo->kind != EXPR_CONSTANT ||
        hi->kind != EXPR_CONSTANT || lo->integer < -LARGEST || hi->integer > LARGEST ||
        hi->integer <= lo->integer)
        return NULL;
    facts->first = lo->integer;
    facts->count = hi->integer - lo->integer;
    return facts;
}

static bool add_variable(const variables *known, linear *sum, ir_var *var, int64_t factor)
{
    const struct variable_facts *facts = &known->of[var->id];
    if (!facts->count)
        return !facts->changes && facts->value && !expr_mentions(facts->value, var) &&
               add_linear(known, sum, facts->value, factor);
    int k = 0;
    while (k < sum->count && sum->counters[k].var != var) k++;
    if (k == MOST_COUNTERS) return false;
    if (k == sum->count)
        sum->counters[sum->count++] = (counter){var, facts->first, facts->count, 0};
    sum->counters[k].factor += factor;
    return true;
}

static bool is_small_constant(const ir_expr *expr)
{
    return expr->kind == EXPR_CONSTANT && expr->integer >= -LARGEST && expr->integer <= LARGEST;
}

bool add_linear(const variables *known, linear *sum, const ir_expr *expr, int64_t factor)
{
    if (expr->type->kind != TYPE_INT || !expr->type->is_signed || llabs(factor) > LARGEST ||
        ++sum->steps > MOST_STEPS)
        return false;
    if (is_small_constant(expr)) {
        sum->constant += factor * expr->integer;
        return true;
    }
    if (expr->kind == EXPR_VAR) return add_variable(known, sum, expr->var, factor);
    if (expr->kind == EXPR_CONVERT)
        return type_fits(expr->a->type, expr->type) && add_linear(known, sum, expr->a, factor);
    if (expr->kind != EXPR_BINARY) return false;
    if (expr->op == OP_ADD || expr->op == OP_SUBTRACT)
        return add_linear(known, sum, expr->a, factor) &&
               add_linear(known, sum, expr->b, expr->op == OP_ADD ? factor : -factor);
    if (expr->op != OP_MULTIPLY) return false;
    if (is_small_constant(expr->a))
        return add_linear(known, sum, expr->b, factor * expr->a->integer);
    return is_small_constant(expr->b) && add_linear(known, sum, expr->a, factor * expr->b->integer);
}
