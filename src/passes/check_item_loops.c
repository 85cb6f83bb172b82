/* Where item loops may stand. The threads of a group enter and leave a nest of them together and
 * deal out its items beforehand, so nothing may jump across its edge, and it must be a box. */
#include <stb_ds.h>

#include "analysis/cost.h"
#include "passes/passes.h"

typedef struct {
    ir_unit *unit;
    surveyor *survey;
    const ir_stmt *nest; /* the one being walked, or NULL */
    struct {
        int key;
        const ir_stmt *value;
    } *labels; /* the nest that each lies in */
    LIST(const ir_stmt *) outer_gotos;
} checker;

static void check_bounds(ir_unit *unit, const ir_stmt *nest, const ir_stmt *loop)
{
    for (const ir_stmt *outer = nest;; outer = inner_items(outer)) {
        if (expr_mentions(loop->arguments.items[0], outer->var) ||
            expr_mentions(loop->arguments.items[1], outer->var)) {
            ir_error(unit, loop->place,
                     "the bounds of this item loop depend on the item '%s'; loop over the whole "
                     "box and skip items with 'if', or use a plain 'for' loop",
                     outer->var->name);
            return;
        }
        if (outer == loop) return;
    }
}

static void check_body(ir_unit *unit, ir_block body)
{
    const ir_stmt *inner = find_stmt(body, STMT_ITEMS), *jump = find_escape(body, true);
    if (inner)
        ir_error(unit, inner->place,
                 "an item loop inside another must be that loop's only statement; move the other "
                 "statements into it, or use a plain 'for' loop");
    else if (jump && jump->kind == STMT_CASE)
        ir_error(unit, jump->place,
                 "this case label jumps into an item loop; put the whole loop under one case");
    else if (jump)
        ir_error(unit, jump->place,
                 "'%s' cannot leave an item loop, whose items run at the same time; use 'continue' "
                 "to end an item",
                 jump->kind == STMT_BREAK    ? "break"
                 : jump->kind == STMT_RETURN ? "return"
                                             : "goto");
}

static bool check_stmt(ir_stmt *stmt, void *context)
{
    checker *c = context;
    if (stmt->kind == STMT_LABEL) hmput(c->labels, stmt->label, c->nest);
    if (stmt->kind == STMT_GOTO && !c->nest) LIST_PUSH(c->unit->memory, c->outer_gotos, stmt);
    if (stmt->kind == STMT_CALL && c->nest &&
        survey_function(c->survey, stmt->value->function).kinds & STMT_BIT(STMT_ITEMS))
        ir_error(c->unit, stmt->place,
                 "'%s' has an item loop, so it cannot be called inside another item loop; call it "
                 "from the group's code, or make its loop a plain one",
                 stmt->value->function->name);
    if (stmt->kind != STMT_ITEMS || c->nest) return true;
    ir_stmt *loop = stmt;
    for (ir_stmt *inner; check_bounds(c->unit, stmt, loop), (inner = inner_items(loop));) {
        loop->body = (ir_block){inner, inner};
        loop = inner;
    }
    check_body(c->unit, loop->body);
    c->nest = stmt;
    ir_walk_block(loop->body, &(ir_visitor){.stmt = check_stmt, .context = c});
    c->nest = NULL;
    return false;
}

static void check_function(ir_unit *unit, surveyor *survey, ir_function *function)
{
    checker c = {.unit = unit, .survey = survey};
    ir_walk_block(function->body, &(ir_visitor){.stmt = check_stmt, .context = &c});
    FOR_EACH(jump, c.outer_gotos)
        if (hmget(c.labels, (*jump)->label))
            ir_error(unit, (*jump)->place,
                     "'goto' cannot enter an item loop; jump to a label in front of it");
    hmfree(c.labels);
}

void check_item_loops(ir_unit *unit, ir_kernel *kernel)
{
    surveyor survey = {0};
    const function_list functions = ir_functions_from(unit, kernel->function);
    FOR_EACH(function, functions) check_function(unit, &survey, *function);
    kernel->has_groups = survey_function(&survey, kernel->function).kinds & STMT_BIT(STMT_ITEMS);
    survey_end(&survey);
}
