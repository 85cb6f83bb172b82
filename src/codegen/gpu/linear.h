/* Subscripts as sums of loop counters, each with a constant factor and constant bounds. */
#ifndef WEFT_CODEGEN_GPU_LINEAR_H
#define WEFT_CODEGEN_GPU_LINEAR_H

#include "codegen/gpu/kernel.h"

enum { MOST_COUNTERS = 8, MOST_STEPS = 200 };

typedef struct {
    ir_var *var;
    int64_t first, count; /* the values that it takes */
    int64_t factor;
} counter;

typedef struct {
    int64_t constant;
    int count, steps;
    counter counters[MOST_COUNTERS];
} linear;

/* What is known of the variables of one function. */
typedef struct {
    struct variable_facts {
        int changes; /* assignments, and uses of its address */
        ir_expr *value;
        int64_t first, count; /* while its loop's body is being visited; else a count of 0 */
    } *of;
} variables;

variables study_variables(ir_unit *unit, const ir_function *function);

/* If the statement is an item loop or a `for` that counts up by one between constants, marks its
 * variable as a counter and returns it, for the caller to set its count back to 0. */
struct variable_facts *enter_loop(variables *known, const ir_stmt *loop, const ir_stmt *before);

/* Adds factor * expr to the sum, or returns false. */
bool add_linear(const variables *known, linear *sum, const ir_expr *expr, int64_t factor);

#endif
