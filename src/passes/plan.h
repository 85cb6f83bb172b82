/* Writing a plan of <weft/abi_footprint.h>, and the function that works out its values. */
#ifndef WEFT_PASSES_PLAN_H
#define WEFT_PASSES_PLAN_H

#include <weft/abi_footprint.h>

#include "analysis/independence.h"
#include "passes/footprint_values.h"

typedef struct {
    weft_abi_span row;
    LIST(weft_abi_bound) bounds;
} span;

typedef struct {
    value_writer values;
    trace *trace;
    weft_abi_plan plan;
    LIST(weft_abi_plan_array) arrays;
    LIST(const guard *) domains; /* from 1 */
    LIST(weft_abi_guard) guards;
    LIST(span) spans;
    LIST(weft_abi_site) sites;
    LIST(weft_abi_access) accesses;
    LIST(weft_abi_assumption) assumptions;
} planner;

/* Each adds the entry weft_TAG_NAME_ending, and a writer for it. The first has the parameters
 * `arguments` and `item`, and the second is a weft_abi_footprint_function. */
ir_function *new_host_function(ir_unit *unit, const ir_kernel *kernel, const char *ending,
                               value_writer *values);
ir_function *new_plan_function(ir_unit *unit, const ir_kernel *kernel, const char *ending,
                               value_writer *values);

planner start_plan(value_writer values, trace *t);
/* if (values) { ... } return plan; */
ir_block finish_plan(planner *p);
ir_expr *is_given(ir_unit *unit, ir_var *pointer);

/* Each returns a position in the values. The second's form has no constant term. */
int64_t add_slopes(planner *p, const poly *form, int axes);
int64_t add_base(planner *p, const poly *form);
/* Takes a common factor out of a form, so that bytes and subscripts share their values. */
int64_t take_scale(planner *p, const poly **form);
/* Returns its number, or -1 if there is no room. */
int64_t add_domain(planner *p, const guard *g);
void add_address(planner *p, const poly *offset, weft_abi_address *at);
void add_access(planner *p, const possible_access *access);
void add_assumption(planner *p, const assumption *a);

#endif
