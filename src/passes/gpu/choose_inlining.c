/* Has the vendor's compiler inline all of a kernel's helpers, unless that would make it vast. */
#include "analysis/cost.h"
#include "passes/gpu/queries.h"

enum { MOST_NODES = 400000 };

void choose_inlining(ir_unit *unit, ir_kernel *kernel)
{
    surveyor survey = {0};
    const double nodes = survey_function(&survey, kernel->function).size;
    survey_end(&survey);
    if (nodes > MOST_NODES) return;
    const function_list functions = ir_functions_from(unit, kernel->function);
    FOR_EACH(function, functions)
        ir_set_text(unit, &(*function)->attributes, "prefix", "WEFT_INLINE ");
}
