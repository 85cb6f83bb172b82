/* The plain members of each node, which the text lists in brackets unless they are zero. */
#ifndef WEFT_IR_MEMBERS_H
#define WEFT_IR_MEMBERS_H

#include "ir/ir.h"

typedef enum { MEMBER_BOOL, MEMBER_INT, MEMBER_INT64, MEMBER_UNSIGNED, MEMBER_TEXT } member_kind;

typedef struct {
    const char *name; /* NULL ends a table */
    size_t offset;
    member_kind kind;
    const char *const *values; /* of an enum, which is a MEMBER_INT; NULL ends them */
} ir_member_row;

extern const ir_member_row ir_record_members[], ir_var_members[], ir_accumulator_members[],
    ir_stmt_members[], ir_function_members[], ir_array_members[], ir_kernel_members[],
    ir_unit_members[];

extern const char *const ir_space_names[];

/* The types that have names of their own. NULL ends them. */
extern const ir_type *const ir_named_types[];
const char *ir_name_of_type(const ir_type *type);

int64_t ir_member_get(const ir_member_row *row, const void *node);
void ir_member_set(const ir_member_row *row, void *node, int64_t value);

#endif
