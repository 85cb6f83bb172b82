/* What a block of vector code costs, and what the same work would cost in scalar code. */
#include <string.h>

#include "passes/vectorise/blocks.h"

enum { LOOP_TRIPS = 8 };

bool is_marked(const ir_stmt *stmt, const char *attribute)
{
    return ir_attribute_of(stmt->attributes, attribute);
}

bool is_step(const ir_stmt *stmt)
{
    return is_marked(stmt, "cost");
}

static void add_step(block_cost *sum, const ir_stmt *step)
{
    const double whole = (double)ir_attribute_integer(step->attributes, "cost") / COST_UNIT;
    sum->scalar += whole;
    sum->whole += whole;
    sum->lane += (double)ir_attribute_integer(step->attributes, "lane_cost") / COST_UNIT;
    sum->shared_loads += is_marked(step, "unsafe");
}

static void add_control(block_cost *sum, const ir_stmt *stmt)
{
    const block_cost inner = weigh_block(stmt->body);
    const bool is_loop = stmt->kind == STMT_LOOP;
    sum->steps += inner.steps;
    sum->shared_loads += inner.shared_loads * (is_loop ? FEWEST_SHARED_LOADS : 1);
    if (sum->shared_loads > FEWEST_SHARED_LOADS) sum->shared_loads = FEWEST_SHARED_LOADS;
    sum->has_rare_side |= is_marked(stmt, "rare") || inner.has_rare_side;
    if (is_marked(stmt, "rare")) return;

    /* An item takes one side of a branch, where a vector takes both and waits for its slowest
     * lane. A branch that guesses wrong is dear too, so neither side counts for half. */
    const char *side = ir_attribute_text(stmt->attributes, "side");
    const double taken = is_loop ? LOOP_TRIPS : side && strcmp(side, "masked") == 0 ? 0.75 : 1;
    const double run = !is_loop ? 1 : is_marked(stmt, "divergent") ? 1.5 * LOOP_TRIPS : LOOP_TRIPS;
    sum->scalar += taken * inner.scalar;
    sum->whole += run * inner.whole;
    /* Any other guarded block of lane-by-lane work is mostly the rare way to do something. */
    sum->lane += (is_loop ? run : side ? taken : 0.5) * inner.lane;
}

block_cost weigh_block(ir_block block)
{
    block_cost sum = {0};
    FOR_STATEMENTS(stmt, block) {
        sum.steps++;
        (is_step(stmt) ? add_step : add_control)(&sum, stmt);
    }
    return sum;
}

static bool find_wide(ir_expr *expr, void *found)
{
    *(bool *)found |= expr->type->kind == TYPE_VECTOR && expr->type->element->bytes == 8;
    return !*(bool *)found;
}

bool needs_wide_lanes(ir_block block)
{
    bool found = false;
    ir_walk_block(block, &(ir_visitor){NULL, find_wide, &found});
    return found;
}
