/* Which of a function's variables keep the value that they are declared with. */
#ifndef WEFT_ANALYSIS_STABLE_H
#define WEFT_ANALYSIS_STABLE_H

#include "ir/ir.h"

typedef struct {
    ir_var *key;
    ir_expr *value; /* what it is declared with, or NULL */
    bool changes;   /* it is assigned, or its address is taken and it is not `constant` */
} fact;

/* An stb_ds table, for the caller to free. */
fact *gather_facts(const ir_function *function);
/* Good until the next call. */
fact *fact_of(fact **facts, ir_var *var);

#endif
