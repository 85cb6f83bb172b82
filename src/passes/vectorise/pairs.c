/* Running two vectors of items at once. An item that sums over a row or a table is one long chain
 * of dependent instructions, fed by loads that all items share. Items are independent, so the steps
 * of two vectors may alternate: that gives two chains, and each shared step serves both.
 *
 * A step has a twin if it differs between the two vectors. A branch must not. */
#include <stb_ds.h>

#include "passes/vectorise/blocks.h"
#include "passes/vectorise/vectorise.h"

typedef struct {
    ir_unit *unit;
    ir_var *item;
    const ir_expr *lanes;
    struct {
        const ir_var *key;
        ir_var *value;
    } *twins;
    bool has_changed, parts_ways, is_found;
    int shared_loads;
} pairing;

static bool find_twin(ir_expr *expr, void *context)
{
    pairing *p = context;
    p->is_found |= expr->kind == EXPR_VAR && (expr->var == p->item || hmget(p->twins, expr->var));
    return !p->is_found;
}

static bool find_effect(ir_stmt *stmt, void *context)
{
    pairing *p = context;
    const ir_var *set = variable_set_by(stmt);
    const bool is_simple = !(ir_stmt_rows[stmt->kind].required & PART_BODY);
    const bool only_sets = set && (stmt->kind == STMT_DECLARE || stmt->kind == STMT_ASSIGN);
    p->is_found |= is_simple && !only_sets;
    p->is_found |= set && hmget(p->twins, set);
    return true;
}

static bool has_twin(pairing *p, ir_stmt *stmt)
{
    p->is_found = false;
    if (stmt->kind == STMT_IF || stmt->kind == STMT_LOOP)
        ir_walk_expr(stmt->value, &(ir_visitor){NULL, find_twin, p});
    else
        ir_walk_stmt(stmt, &(ir_visitor){find_effect, find_twin, p});
    return p->is_found;
}

static bool give_twin(ir_stmt *stmt, void *context)
{
    pairing *p = context;
    const ir_var *set = variable_set_by(stmt);
    if (!set || hmget(p->twins, set)) return true;
    hmput(p->twins, set, ir_new_var(p->unit, "twin", set->type, set->place));
    p->has_changed = true;
    return true;
}

static void find_twins(pairing *p, ir_block block, int weight)
{
    FOR_STATEMENTS(stmt, block) {
        const bool differs = has_twin(p, stmt);
        if (stmt->kind == STMT_IF || stmt->kind == STMT_LOOP) {
            p->parts_ways |= differs;
            find_twins(p, stmt->body, stmt->kind == STMT_LOOP ? FEWEST_SHARED_LOADS : weight);
        } else if (differs) {
            ir_walk_stmt(stmt, &(ir_visitor){give_twin, NULL, p});
        } else if (is_marked(stmt, "unsafe")) {
            p->shared_loads += weight;
        }
    }
}

static bool rename_declared(ir_stmt *stmt, void *context)
{
    pairing *p = context;
    if (stmt->var) stmt->var = hmget(p->twins, stmt->var);
    return true;
}

static bool rename_used(ir_expr *expr, void *context)
{
    pairing *p = context;
    if (expr->kind != EXPR_VAR) return true;
    if (expr->var == p->item)
        *expr =
            *ir_binary(p->unit, OP_ADD, ir_use(p->unit, p->item), ir_copy_expr(p->unit, p->lanes));
    else if (hmget(p->twins, expr->var))
        expr->var = hmget(p->twins, expr->var);
    return false;
}

static void interleave(pairing *p, ir_block *block)
{
    ir_block old = take_block(block);
    for (ir_stmt *stmt; (stmt = pop_stmt(&old));) {
        ir_append(block, stmt);
        if (stmt->kind == STMT_IF || stmt->kind == STMT_LOOP) {
            interleave(p, &stmt->body);
        } else if (has_twin(p, stmt)) {
            ir_append(block, ir_copy_stmt(p->unit, stmt));
            ir_walk_stmt(block->last, &(ir_visitor){rename_declared, rename_used, p});
        }
    }
}

static ir_expr *twice(ir_unit *unit, ir_expr *count)
{
    return ir_binary(unit, OP_MULTIPLY, ir_integer(unit, count->type, 2), count);
}

/* The loop is `for (; end - item >= lanes; item = item + lanes)`. */
static bool pair_loop(ir_stmt *loop, void *unit)
{
    ir_stmt *step = loop->other.first;
    if (!is_marked(loop, "pairable") || !loop->value || !loop->value->b || !step ||
        step->kind != STMT_ASSIGN || !step->value->b)
        return true;
    pairing p = {.unit = unit, .item = step->target->var, .lanes = step->value->b};
    do {
        p.has_changed = false;
        p.shared_loads = 0;
        find_twins(&p, loop->body, 1);
    } while (p.has_changed && !p.parts_ways);
    if (!p.parts_ways && p.shared_loads >= FEWEST_SHARED_LOADS) {
        interleave(&p, &loop->body);
        loop->value->b = twice(unit, loop->value->b);
        step->value->b = twice(unit, step->value->b);
    }
    hmfree(p.twins);
    ir_unset(unit, &loop->attributes, "pairable");
    return false;
}

void pair_vectors(ir_unit *unit)
{
    const function_list functions = ir_functions_of(unit);
    FOR_EACH(function, functions)
        ir_walk_block((*function)->body, &(ir_visitor){pair_loop, NULL, unit});
}
