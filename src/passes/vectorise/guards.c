/* Each side of a branch that lanes decide stands behind a test that some lane takes it. Masks make
 * that test optional, unless the side is unsafe. So is the test of a uniform side that only defines
 * values. A test that skips little costs more in mispredictions than it saves. */
#include <string.h>

#include <stb_ds.h>

#include "passes/vectorise/blocks.h"
#include "passes/vectorise/vectorise.h"

enum { LEAST_SKIPPED = 40, LEAST_SKIPPED_BY_ALL = 3 };

static bool is_masked(const ir_stmt *stmt)
{
    const char *side = ir_attribute_text(stmt->attributes, "side");
    return side && strcmp(side, "masked") == 0;
}

static bool is_hoisted(const ir_var *var)
{
    return var && ir_attribute_of(var->attributes, "hoisted");
}

static bool only_defines(ir_block block)
{
    FOR_STATEMENTS(stmt, block)
        if (!is_step(stmt) || is_marked(stmt, "impure")) return false;
    return true;
}

static bool is_worth_a_test(const ir_stmt *side)
{
    if (is_marked(side, "rare") || (!is_masked(side) && !only_defines(side->body))) return true;
    const block_cost skipped = weigh_block(side->body);
    return skipped.whole + 4 * skipped.lane >=
           (is_masked(side) ? LEAST_SKIPPED : LEAST_SKIPPED_BY_ALL);
}

/* Marks each side that is not worth its test, before any has gone and changed the weights.
 * Returns whether the block must not run with no lane on. */
static bool choose(ir_unit *unit, ir_block block)
{
    bool is_unsafe = false;
    FOR_STATEMENTS(stmt, block) {
        is_unsafe |= is_marked(stmt, "unsafe") || stmt->kind == STMT_LOOP;
        if (is_step(stmt)) continue;
        bool holds_unsafe = choose(unit, stmt->body);
        holds_unsafe |= choose(unit, stmt->other);
        is_unsafe |= holds_unsafe && !is_masked(stmt);
        if (stmt->kind == STMT_IF && is_marked(stmt, "side") && !stmt->other.first &&
            !holds_unsafe && !is_worth_a_test(stmt))
            ir_set_integer(unit, &stmt->attributes, "flattened", 1);
    }
    return is_unsafe;
}

/* A variable that is now set in the block to which it was hoisted is declared there once more. */
static void sink_declarations(ir_block *block)
{
    struct {
        const ir_var *key;
        ir_stmt *value;
    } *hoisted = NULL;
    FOR_STATEMENTS(stmt, *block) {
        ir_var *var = variable_set_by(stmt);
        if (!is_hoisted(var)) continue;
        if (stmt->kind == STMT_DECLARE) {
            hmput(hoisted, var, stmt);
        } else if (hmget(hoisted, var)) {
            hmget(hoisted, var)->var = NULL;
            var->attributes = NULL;
            stmt->kind = STMT_DECLARE;
            stmt->var = var;
            stmt->target = NULL;
        }
    }
    hmfree(hoisted);
    ir_block old = take_block(block);
    for (ir_stmt *stmt; (stmt = pop_stmt(&old));)
        if (stmt->kind != STMT_DECLARE || stmt->var) ir_append(block, stmt);
}

static void flatten(ir_block *block)
{
    bool has_changed = false;
    ir_block old = take_block(block);
    for (ir_stmt *stmt; (stmt = pop_stmt(&old));) {
        flatten(&stmt->body);
        flatten(&stmt->other);
        has_changed |= is_marked(stmt, "flattened");
        if (is_marked(stmt, "flattened"))
            append_block(block, stmt->body);
        else
            ir_append(block, stmt);
    }
    if (has_changed) sink_declarations(block);
}

void flatten_guards(ir_unit *unit)
{
    const function_list functions = ir_functions_of(unit);
    FOR_EACH(function, functions) {
        choose(unit, (*function)->body);
        flatten(&(*function)->body);
    }
}
