/* Writing runs of new statements and records, for the passes that make whole functions. */
#ifndef WEFT_IR_WRITER_H
#define WEFT_IR_WRITER_H

#include "ir/tree.h"

/* Statements go to the end of the block, and get the place. */
typedef struct {
    ir_unit *unit;
    ir_block *block;
    ir_place place;
} stmt_writer;

/* Adds an empty function to the unit's entries. */
ir_function *new_entry(ir_unit *unit, const char *name, ir_place place);
stmt_writer write_into(ir_unit *unit, ir_function *function);
/* Turns a statement into an empty block, and moves what it was to `was`. */
stmt_writer write_over(ir_unit *unit, ir_stmt *stmt, ir_stmt **was);
/* Replaces a statement by another, which takes its place in the block and in the source. */
void overwrite_stmt(ir_stmt *stmt, const ir_stmt *with);

/* What is left of a declaration whose variable is declared elsewhere. */
ir_stmt *initialisation(ir_unit *unit, const ir_stmt *declaration);
ir_stmt *zero_fill(ir_unit *unit, ir_expr *lvalue);
/* A copy that may stand in the same function. No jump leaves or enters the statement. */
ir_stmt *relabelled_copy(ir_unit *unit, const ir_stmt *stmt);
/* Adds a void function's body to a block, in braces, which each `return` then only leaves. */
void fall_through_returns(ir_unit *unit, ir_block *block, ir_block body, ir_place place);
/* The block now finds `var` where `pointer` points. */
void go_through_pointer(ir_unit *unit, ir_block block, const ir_var *var, ir_var *pointer);
/* A call of the support code, for its effects. */
ir_stmt *support_call(ir_unit *unit, const char *name, ir_expr *const *arguments);

ir_stmt *write_stmt(stmt_writer w, ir_stmt *stmt);
ir_var *write_let(stmt_writer w, const char *name, ir_expr *value);
ir_var *write_unset(stmt_writer w, const char *name, const ir_type *type);
void write_set(stmt_writer w, ir_expr *target, ir_expr *value);
/* memmove */
void write_move(stmt_writer w, ir_expr *to, ir_expr *from, ir_expr *bytes);
void write_return(stmt_writer w, ir_expr *value);
void write_support(stmt_writer w, const char *name, ir_expr *const *arguments);

/* Each returns a writer for the body. */
stmt_writer write_block(stmt_writer w);
stmt_writer write_if(stmt_writer w, ir_expr *condition);
stmt_writer write_while(stmt_writer w, ir_expr *condition);
/* for (; var < end; var += step), where a NULL step is 1 */
stmt_writer write_for(stmt_writer w, ir_var *var, ir_expr *end, ir_expr *step);
/* A writer for the `else` or the step of the last statement. */
stmt_writer write_other(stmt_writer w);

/* A member of a record, or of the record that a pointer points to. */
ir_expr *member_named(ir_unit *unit, ir_expr *record, const char *name);
/* An element of an array, or of the array that a pointer points into. */
ir_expr *element_at(ir_unit *unit, ir_expr *array, ir_expr *index);
ir_expr *element_number(ir_unit *unit, ir_expr *array, int64_t index);

/* An empty record. Each new member follows the last, as in C. */
ir_type *begin_record(ir_unit *unit, const char *name, bool is_external);
void append_member(ir_unit *unit, ir_type *record, const char *name, const ir_type *type);

#endif
