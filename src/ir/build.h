/* Making, copying and walking the IR. */
#ifndef WEFT_IR_BUILD_H
#define WEFT_IR_BUILD_H

#include "ir/ir.h"
#include "ir/reducers.h"

/* ---- Types ---- */

const ir_type *ir_integer_type(int64_t bytes, bool is_signed);
const ir_type *ir_pointer_type(ir_unit *unit, const ir_type *element);
const ir_type *ir_array_type(ir_unit *unit, const ir_type *element, int64_t count);
const ir_type *ir_vector_type(ir_unit *unit, const ir_type *element, int64_t count);
/* A vector's element, or else the type itself. */
const ir_type *ir_lane_type(const ir_type *type);
/* The type that follows from an expression's operands, or NULL if it must be given. */
const ir_type *ir_implied_type(ir_unit *unit, const ir_expr *expr);
bool ir_type_equal(const ir_type *a, const ir_type *b);
bool ir_is_arithmetic(const ir_type *type);
/* Whether it is a pointer, or has one among its members or elements. */
bool ir_holds_pointers(const ir_type *type);
int64_t ir_round_up(int64_t bytes, int64_t alignment);
/* "i32", "u8", "f64": the ending of a support function for an arithmetic type. */
const char *ir_type_suffix(const ir_type *type);
/* The value that a conversion to an integer type or to bool leaves. */
int64_t ir_wrap(const ir_type *type, int64_t value);
/* A binary operation on integers of that type, yet to be wrapped. False where C gives no result. */
bool ir_fold(ir_op op, const ir_type *type, int64_t a, int64_t b, int64_t *result);
/* A number of that type in a table's bytes. */
int64_t ir_read_integer(const ir_type *type, const unsigned char *data);
double ir_read_real(const ir_type *type, const unsigned char *data);

/* ---- Nodes. An expression takes its place from its first operand. ---- */

ir_var *ir_new_var(ir_unit *unit, const char *name, const ir_type *type, ir_place place);
ir_function *ir_new_function(ir_unit *unit, const char *name, ir_place place);
ir_expr *ir_new_expr(ir_unit *unit, ir_expr_kind kind, const ir_type *type, ir_place place);
ir_stmt *ir_new_stmt(ir_unit *unit, ir_stmt_kind kind, ir_place place);
void ir_append(ir_block *block, ir_stmt *stmt);

ir_expr *ir_integer(ir_unit *unit, const ir_type *type, int64_t value);
ir_expr *ir_real(ir_unit *unit, const ir_type *type, double value);
ir_expr *ir_use(ir_unit *unit, ir_var *var);
ir_expr *ir_deref(ir_unit *unit, ir_expr *pointer);
ir_expr *ir_member(ir_unit *unit, ir_expr *record, const ir_field *field);
ir_expr *ir_address(ir_unit *unit, ir_expr *lvalue);
/* Returns `value` itself when it has that type. */
ir_expr *ir_convert(ir_unit *unit, ir_expr *value, const ir_type *type);
ir_expr *ir_unary(ir_unit *unit, ir_op op, ir_expr *a);
ir_expr *ir_binary(ir_unit *unit, ir_op op, ir_expr *a, ir_expr *b);
ir_expr *ir_select(ir_unit *unit, ir_expr *condition, ir_expr *a, ir_expr *b);
/* A minimum or maximum of two values. */
ir_expr *ir_builtin_of(ir_unit *unit, ir_op builtin, ir_expr *a, ir_expr *b);
/* The int nearest to an integer, and that integer again; or else the expression itself. */
ir_expr *ir_saturate(ir_unit *unit, ir_expr *value);
ir_expr *ir_unsaturated(ir_expr *value);
ir_stmt *ir_declare(ir_unit *unit, ir_var *var, ir_expr *value);
ir_stmt *ir_assign(ir_unit *unit, ir_expr *target, ir_expr *value);
ir_expr *ir_offset(ir_unit *unit, ir_expr *pointer, ir_expr *elements);
ir_expr *ir_string(ir_unit *unit, const char *text);
ir_stmt *ir_if(ir_unit *unit, ir_expr *condition, ir_block body);
ir_var *ir_add_parameter(ir_unit *unit, ir_function *function, const char *name,
                         const ir_type *type);

/* A list of operands, for the next two. */
#define IR_LIST(...) ((ir_expr *const[]){__VA_ARGS__, NULL})
#define IR_NONE ((ir_expr *const[]){NULL})
ir_expr *ir_call(ir_unit *unit, ir_function *function, ir_expr *const *arguments);
/* A call of a function or macro of the support code, which is declared for these types. One that
 * has effects is not `is_pure`, and must be the value of ir_perform. */
ir_expr *ir_external(ir_unit *unit, const char *name, const ir_type *result, bool is_pure,
                     ir_expr *const *arguments);
/* [target =] call */
ir_stmt *ir_perform(ir_unit *unit, ir_expr *target, ir_expr *call);
/* A use of a variable, constant or macro of the support code. */
ir_expr *ir_external_value(ir_unit *unit, const char *name, const ir_type *type);

/* Whether it is one of Weft's correctly rounded functions. */
bool ir_is_rounded_math(const ir_expr *expr);

/* ---- Attributes ---- */

/* NULL if the list has none of that name. */
const ir_attribute *ir_attribute_of(const ir_attribute *list, const char *name);
/* Its integer, or 0; its text, or NULL. */
int64_t ir_attribute_integer(const ir_attribute *list, const char *name);
const char *ir_attribute_text(const ir_attribute *list, const char *name);
/* Each replaces any attribute of that name. */
void ir_set_integer(ir_unit *unit, const ir_attribute **list, const char *name, int64_t integer);
void ir_set_text(ir_unit *unit, const ir_attribute **list, const char *name, const char *text);
void ir_unset(ir_unit *unit, const ir_attribute **list, const char *name);

/* ---- Copies ---- */

/* Deep copies that name the same variables, labels and functions. */
ir_expr *ir_copy_expr(ir_unit *unit, const ir_expr *expr); /* NULL gives NULL */
ir_stmt *ir_copy_stmt(ir_unit *unit, const ir_stmt *stmt);
ir_block ir_copy_block(ir_unit *unit, ir_block block);
/* A deep copy with new parameters, locals and labels, which calls the same functions. */
ir_function *ir_copy_function(ir_unit *unit, const ir_function *function);
/* A unit in the same arena that shares only types and tables, for a target's passes to rewrite. */
ir_unit *ir_copy_unit(const ir_unit *unit);
bool ir_expr_equal(const ir_expr *a, const ir_expr *b);

/* ---- Walks. Parents come first, and returning false skips the children. Calls are not followed.
 * Either function may be NULL. ---- */

typedef struct {
    bool (*stmt)(ir_stmt *stmt, void *context);
    bool (*expr)(ir_expr *expr, void *context);
    void *context;
} ir_visitor;

void ir_walk_expr(ir_expr *expr, const ir_visitor *visitor);
void ir_walk_stmt(ir_stmt *stmt, const ir_visitor *visitor);
void ir_walk_block(ir_block block, const ir_visitor *visitor);

typedef LIST(ir_function *) function_list;
/* Every function with a body that the unit's kernels, launchers and entries reach, callees first.
 */
function_list ir_functions_of(ir_unit *unit);
/* The same from one function, which comes last. */
function_list ir_functions_from(ir_unit *unit, ir_function *root);

/* The name of a source file as generated code holds it: __FILE__, after -ffile-prefix-map. */
const char *ir_file_name(const ir_unit *unit, const char *path);

/* ---- Messages, with file, line, source text and caret, on standard error ---- */

__attribute__((format(printf, 3, 4))) void ir_error(ir_unit *unit, ir_place place,
                                                    const char *format, ...);
__attribute__((format(printf, 3, 4))) void ir_warning(ir_unit *unit, ir_place place,
                                                      const char *format, ...);
/* About speed. It is shown only if the user asks for remarks. */
__attribute__((format(printf, 3, 4))) void ir_remark(ir_unit *unit, ir_place place,
                                                     const char *format, ...);
__attribute__((format(printf, 3, 4))) void ir_note(ir_unit *unit, ir_place place,
                                                   const char *format, ...);

#endif
