/* Inlines the helpers that hold item loops. Barriers and group variables then all lie in one
 * function, and a group's loops can be judged by the variables that they are really given. */
#include "analysis/cost.h"
#include "passes/inline_calls.h"
#include "passes/passes.h"

static bool has_item_loops(ir_function *helper, void *survey)
{
    return survey_function(survey, helper).kinds & STMT_BIT(STMT_ITEMS);
}

void inline_item_loops(ir_unit *unit, ir_kernel *kernel)
{
    if (!kernel->has_groups) return;
    surveyor survey = {0};
    const ir_stmt *excess = inline_calls(unit, &kernel->function->body, has_item_loops, &survey);
    survey_end(&survey);
    if (excess)
        ir_error(unit, excess->place,
                 "a kernel can make at most %d calls to helpers with item loops; use a plain loop "
                 "to repeat them",
                 MAX_INLINED_CALLS);
}
