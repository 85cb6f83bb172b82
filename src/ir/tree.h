/* Small questions about trees of the IR, and edits to them, that several passes share. */
#ifndef WEFT_IR_TREE_H
#define WEFT_IR_TREE_H

#include "ir/build.h"

typedef LIST(ir_var *) var_list;

/* Takes the first statement off a block. A pass rebuilds a block by moving them all. */
ir_stmt *pop_stmt(ir_block *block);
/* Returns what the block held, and leaves it empty. */
ir_block take_block(ir_block *block);
void append_block(ir_block *block, ir_block more);
void prepend_stmt(ir_block *block, ir_stmt *stmt);
/* A new STMT_BLOCK, STMT_ONCE or the like, around one statement. */
ir_stmt *wrap_stmt(ir_unit *unit, ir_stmt_kind kind, ir_stmt *stmt);
/* A block's one statement, inside any number of braces; NULL if it has none or several. */
ir_stmt *only_stmt(ir_block block);

/* The first statement of that kind at any depth, not counting those of helpers; or NULL. */
ir_stmt *find_stmt(ir_block block, ir_stmt_kind kind);
bool stmt_contains(ir_stmt *stmt, ir_stmt_kind kind);
/* The first jump that leaves the block, or label or case that can be reached from outside it. */
ir_stmt *find_escape(ir_block block, bool allows_continue);

/* The item loop that is directly nested in another, or NULL. */
ir_stmt *inner_items(const ir_stmt *items);

/* The variable that a statement declares, or assigns as a whole; or NULL. */
ir_var *assigned_var(const ir_stmt *stmt);
/* What a declaration or assignment with the attribute `lossless` converts to an int32, which is
 * known to hold it. NULL for any other statement. */
ir_expr *lossless_operand(const ir_stmt *stmt);
/* The variable that an lvalue is, or is a member of; NULL if it lies behind a pointer. */
ir_var *root_var(const ir_expr *lvalue);
bool expr_mentions(ir_expr *expr, const ir_var *var);
bool stmt_mentions(ir_stmt *stmt, const ir_var *var);
bool is_integer_constant(const ir_expr *expr, int64_t value);

typedef struct {
    ir_var *var;
    ir_function *owner;
    int bound; /* in kernel->bounds */
} bounded_array;
typedef LIST(bounded_array) bounded_arrays;

/* The arrays of run-time length that a kernel's items and helpers declare. */
bounded_arrays find_bounded_arrays(ir_unit *unit, const ir_kernel *kernel);

/* Whether it is one of the program's variables, which no other such overlaps. It may be NULL. */
bool is_global_array(const ir_array *array);

bool is_integer(const ir_type *type); /* bool is one */
/* Whether every value of one arithmetic type is a value of the other. */
bool type_fits(const ir_type *from, const ir_type *to);

int64_t greatest_common_divisor(int64_t a, int64_t b);

#endif
