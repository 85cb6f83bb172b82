/* The checks make helpers too large for the C compiler to inline of its own accord, and a kernel
 * that is written in small helpers would spend half its time on their arguments. */
#include "analysis/cost.h"
#include "passes/check/check.h"

void flatten_helpers(ir_unit *unit)
{
    enum { MOST_NODES = 131072 }; /* which take GCC about five seconds */
    if (unit->debugging) return;
    surveyor s = {0};
    FOR_EACH(kernel, unit->kernels)
        if (survey_function(&s, (*kernel)->function).size <= MOST_NODES)
            ir_set_text(unit, &(*kernel)->function->attributes, "prefix", "WEFT_FLATTENED ");
    survey_end(&s);
}
