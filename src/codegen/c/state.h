/* What the printer's files share. */
#ifndef WEFT_CODEGEN_C_STATE_H
#define WEFT_CODEGEN_C_STATE_H

#include "codegen/c/print.h"

typedef struct {
    const void *key;
    const char *value;
} text_map;

/* Names that cannot be told apart, and how many have asked for each. */
typedef struct {
    text_map *names;
    struct {
        const char *key;
        int value;
    } *taken;
} name_scope;

struct print_state {
    ir_place wanted;   /* for the next line */
    ir_place believed; /* where the target's compiler thinks that line is */
    name_scope globals, locals;
    int host_number;              /* from 1; 0 for a printer with a file of its own */
    text_map *declared, *defined; /* sets of records, tables and functions */
    bool has_jumps;               /* C++ lets none of them pass an initialiser */
    int continue_label;           /* 0 where C's own `continue` does */
    int continue_labels;
};

/* Whether a table is written as numbers. Any other is a union of its bytes and its `value`. */
bool table_is_numbers(const ir_var *table);
const char *table_name(printer *p, const ir_var *table);
/* The names of locals start afresh. */
void print_enter_function(printer *p, const ir_function *function);

#endif
