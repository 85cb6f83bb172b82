/* Prints the IR in the C that C11, CUDA C++ and OpenCL C all read alike. A target supplies
 * a dialect, prints its own entry point, and takes over the nodes that it runs in its own way.
 *
 * A name of the user's ends in an underscore, after a number if it is taken, so it cannot meet a
 * keyword or a name that an emitter makes up. The text relies on the target's support code for
 * int8_t .. uint64_t and for these, where T is a type's suffix:
 *
 *   weft_fmin_T  weft_fmax_T  weft_min_T  weft_max_T  weft_abs_T  weft_popcount_T  weft_clz_T
 *   weft_ctz_T  weft_frexp_fraction_T  weft_frexp_exponent_T  weft_bits_T (named by its result)
 *   weft_atomic_add_T(p, x) and its kin   weft_atomic_compare_exchange_T(p, x, expected)
 *   weft_copy_bytes(to, from, n)  weft_fill_bytes(to, byte, n)  weft_printf(format, ...)
 *   weft_assert(condition, file, line, text)  weft_loc  weft_exact
 *
 * Passes direct it by these attributes, whose text is printed as it stands:
 *
 *   prefix      before a function, in place of the dialect's, or before a variable's type
 *   qualifier   between a variable's type and its name
 *   exact       a variable keeps its name, for a macro that mentions it
 *   pragma      on a line before a statement
 *   static      an `if` is decided by the preprocessor */
#ifndef WEFT_CODEGEN_C_PRINT_H
#define WEFT_CODEGEN_C_PRINT_H

#include <stdio.h>

#include "ir/ir.h"

typedef struct printer printer;

typedef struct {
    const char *function_prefix; /* "static inline " */
    const char *table_prefix;    /* "static const " */
    const char *math_prefix;     /* before a <math.h> name: "__builtin_" */
    /* Code that cannot call libweft holds the maths library, after these lines, which define
     * WEFT_MATH_INLINE, WEFT_MATH_OUTLINE and WEFT_MATH_HAS_DOUBLES. */
    const char *math_definitions;
    /* If not NULL, locals keep the user's names, for a debugger, except the names in this list. */
    const char *const *reserved_names;
    bool math_is_overloaded; /* sqrt of a float is spelt sqrt, not sqrtf */
    /* May be NULL. Returns whether it printed the statement. */
    bool (*stmt)(printer *p, const ir_stmt *stmt);
    /* May be NULL. Returns text that binds as tightly as a call, or NULL for the default. */
    const char *(*expr)(printer *p, const ir_expr *expr);
    const char *(*vector_type)(printer *p, const ir_type *type);
} print_dialect;

/* Plain GNU C. */
extern const print_dialect host_dialect;

struct printer {
    ir_unit *unit;
    const print_dialect *dialect;
    void *context; /* the target's */
    FILE *out;
    int depth;
    bool is_embedded; /* the text is kept in the object, so no compiler maps its #line */
    bool holds_place; /* every line, not just the next, is at the place last given */
    bool rounds_floats, rounds_doubles; /* what has been printed calls the maths library */
    struct print_state *state;
};

/* Printers without a context write host code, which may share a file. Each names its records,
 * tables and helpers in its own way. */
printer *print_open(ir_unit *unit, const print_dialect *dialect, void *context, FILE *out);
void print_close(printer *p);

/* ---- Lines. Each is indented. print_place gives the source line of the next one. ---- */

void print_place(printer *p, ir_place place);
__attribute__((format(printf, 2, 3))) void print_line(printer *p, const char *format, ...);
/* Prints the text and " {", and indents what follows until print_end. */
__attribute__((format(printf, 2, 3))) void print_begin(printer *p, const char *format, ...);
void print_end(printer *p);
void print_blank(printer *p);
/* #if, #else or #endif. */
void print_directive(printer *p, const char *text);

/* ---- Text, which lives in the unit's arena ---- */

__attribute__((format(printf, 2, 3))) const char *print_format(printer *p, const char *format, ...);
const char *print_type(printer *p, const ir_type *type);
/* "double *u_", or "float tile_[1056]". */
const char *print_declarator(printer *p, const ir_type *type, const char *name);
const char *print_var(printer *p, const ir_var *var);
/* The program's variable with these attributes, as an array of char. */
const char *print_global(printer *p, const ir_attribute *attributes);
const char *print_var_declarator(printer *p, const ir_var *var);
const char *print_field(printer *p, const ir_type *record, const ir_field *field);
const char *print_function_name(printer *p, const ir_function *function);
const char *print_expr(printer *p, const ir_expr *expr);
/* In parentheses, unless it binds as tightly as a cast. */
const char *print_operand(printer *p, const ir_expr *expr);
const char *print_integer(printer *p, const ir_type *type, int64_t value);
const char *print_real(printer *p, const ir_type *type, double value);
const char *print_string(printer *p, const char *text);
const char *print_operator(ir_op op);
/* The function to call for an EXPR_BUILTIN. */
const char *print_builtin_name(printer *p, const ir_expr *expr);
/* The function to call for a STMT_ATOMIC. */
const char *print_atomic_name(printer *p, const ir_stmt *stmt);

/* ---- Statements and definitions ---- */

void print_stmt(printer *p, const ir_stmt *stmt);
void print_block(printer *p, ir_block block);

/* Defines the records, tables and helpers that something needs and that are not yet defined. For a
 * function, that covers its parameters, their extents and its body, but not the function itself. */
void print_needs_of_function(printer *p, const ir_function *function);
void print_needs_of_expr(printer *p, const ir_expr *expr);
void print_needs_of_type(printer *p, const ir_type *type);
void print_needs_of_global(printer *p, const ir_attribute *attributes);

/* Prints a helper's definition, whose needs have been met. */
void print_function(printer *p, const ir_function *function);

/* Defines the unit's entries, and all that they need. */
void print_entries(printer *p);

/* ../imports.c: defines a kernel's weft_abi_kernel.helpers, and returns its value. */
const char *print_helpers(printer *p, const ir_kernel *kernel, const char *symbol);

/* Writes as much of the maths library as what has been printed needs, to go ahead of it. */
void print_math_library(const printer *p, FILE *out);

#endif
