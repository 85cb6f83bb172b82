/* The IR: the one small language that front ends lower to, passes rewrite and printers print. It
 * keeps C's structured statements, and removes everything that compilers could read differently.
 *
 *  - Expressions have no effects. Assignments, atomics and calls that write are statements, in the
 *    order in which they happen: left to right.
 *  - Every conversion is a node. Operands have the same type. Conditions are bool.
 *  - Arrays have one dimension and nothing points to an array. u[j][i] is two EXPR_OFFSETs.
 *  - There are no qualifiers, typedefs, enums, bit-fields, initialiser lists or compound literals.
 *  - Nodes form trees: none is shared, so a pass may rewrite one in place.
 *  - Whatever a target's support code defines is `external`: a record, a variable or a function,
 *    which printers spell by its exact name.
 *
 * operations.h has the operations, and text.h the written form. Members marked "common" are zero
 * until the common passes have run. */
#ifndef WEFT_IR_IR_H
#define WEFT_IR_IR_H

#include <stdbool.h>
#include <stdint.h>

#include "ir/operations.h"
#include "support/arena.h"

typedef struct ir_type ir_type;
typedef struct ir_expr ir_expr;
typedef struct ir_stmt ir_stmt;
typedef struct ir_function ir_function;

/* In the user's source, where a macro was used rather than defined. Line 0 is nowhere. */
typedef struct {
    const char *file;
    int line, column;
} ir_place;

/* What one pass tells a later one, or a printer, about a node. A list is never changed, so copies
 * of the node share it. */
typedef struct ir_attribute {
    const struct ir_attribute *next;
    const char *name;
    int64_t integer;
    const char *text; /* or NULL */
} ir_attribute;

/* ---- Types ---- */

typedef enum {
    TYPE_VOID,
    TYPE_BOOL,
    TYPE_INT,
    TYPE_FLOAT,
    TYPE_POINTER,
    TYPE_ARRAY,
    TYPE_RECORD,
    /* `count` lanes of `element` for each 64 bits of the target's vector registers. It has no size,
     * so it is never a member. */
    TYPE_VECTOR
} ir_type_kind;

/* Only the opencl stage makes anything but SPACE_GENERIC. */
typedef enum { SPACE_GENERIC, SPACE_PRIVATE, SPACE_GLOBAL, SPACE_LOCAL, SPACE_CONSTANT } ir_space;

typedef struct {
    const char *name; /* never empty: anonymous members are given one */
    const ir_type *type;
    int64_t offset;
} ir_field;

struct ir_type {
    ir_type_kind kind;
    int64_t bytes, alignment; /* the host's */
    bool is_signed;           /* TYPE_INT */
    const ir_type *element;   /* TYPE_POINTER and TYPE_ARRAY; never itself an array */
    ir_space space;           /* TYPE_POINTER: where it points */
    int64_t count;            /* TYPE_ARRAY; 0 when the variable's `length` gives it */
    const char *name;         /* TYPE_RECORD: its tag or typedef; not unique */
    bool is_union;
    bool is_external;      /* TYPE_RECORD: its fields are those that the IR uses, at any offsets */
    LIST(ir_field) fields; /* by offset; none for an incomplete record */
};

/* Each scalar type and each record exists once, so they compare by address. */
extern const ir_type ir_void, ir_bool, ir_i8, ir_u8, ir_i16, ir_u16, ir_i32, ir_u32, ir_i64, ir_u64,
    ir_f32, ir_f64;
extern const ir_type ir_loc, ir_exact; /* weft_loc and weft_exact */

/* ---- Variables ---- */

typedef enum {
    VAR_LOCAL,
    VAR_PARAMETER,
    VAR_TABLE, /* constant, with static storage; string literals too */
    /* The program's own, with static storage. The attribute `symbol` is the linker's name for it,
     * and `thread_local` and `weak` may qualify that. None is left after the common passes. */
    VAR_GLOBAL,
    VAR_EXTERNAL
} ir_storage;

/* See reducers.h. */
typedef enum {
    REDUCE_NONE,
    REDUCE_SUM,
    REDUCE_EXACT_SUM,
    REDUCE_MIN,
    REDUCE_MAX,
    REDUCE_PRODUCT,
    REDUCE_AND,
    REDUCE_OR,
    REDUCE_XOR,
    REDUCE_MINMAX, /* only a parameter's mark */
    REDUCE_USER,
    REDUCE_KINDS
} ir_reduction;

typedef struct ir_var {
    int id;           /* unique, below unit->var_count: an index for side tables */
    const char *name; /* the user's, or a temporary's description; printers make it unique */
    const ir_type *type;
    ir_storage storage;
    ir_place place;
    ir_expr *length;           /* an array sized at run time: its elements, as int64 */
    const unsigned char *data; /* VAR_TABLE: its bytes, which hold no pointers */
    int64_t offset;            /* a kernel's parameter after the indices: in the argument block */
    ir_reduction reduction;    /* a kernel's parameter: its mark */
    ir_expr *identity; /* REDUCE_USER: a table. The attribute `combine` names the function */
    /* A kernel's parameter: int64, outermost first, of its values alone. An index that the launcher
     * does not give has its two bounds here. */
    LIST(ir_expr *) extents;
    bool is_group;  /* common: declared outside the item loops of a group kernel */
    bool is_shared; /* common: a group variable that threads cannot each keep a copy of */
    const ir_attribute *attributes;
} ir_var;

/* ---- Expressions ---- */

struct ir_expr {
    ir_expr_kind kind;
    const ir_type *type;
    ir_place place;
    ir_op op; /* EXPR_UNARY, EXPR_BINARY and EXPR_BUILTIN */
    ir_expr *a, *b, *c;
    ir_expr *stride; /* EXPR_OFFSET: int64; NULL for 1 */
    ir_expr *extent; /* EXPR_OFFSET: int64; C declares 0 <= b < extent for an access. Or NULL */
    int64_t integer; /* extended to 64 bits as its type's sign says */
    double real;
    ir_var *var;
    const ir_field *field;
    ir_function *function;
    const char *text;
    struct ir_accumulator *accumulator;
    LIST(ir_expr *) arguments;
};

/* ---- Statements ---- */

typedef struct {
    ir_stmt *first, *last;
} ir_block;

/* In the order of <weft/detail/plain.h>. */
typedef enum {
    ATOMIC_ADD,
    ATOMIC_SUB,
    ATOMIC_MIN,
    ATOMIC_MAX,
    ATOMIC_AND,
    ATOMIC_OR,
    ATOMIC_XOR,
    ATOMIC_EXCHANGE,
    ATOMIC_COMPARE_EXCHANGE,
    ATOMIC_LOAD /* x gives only its type */
} ir_atomic;

/* A kernel's reduction, or a group variable during one item loop. Each thread accumulates into a
 * partial result of its own, which starts as the identity. A group variable is combined with those
 * as the item loop ends. */
typedef struct ir_accumulator {
    int id;      /* its position in kernel->accumulators */
    ir_var *var; /* the parameter, which nothing else mentions, or the group variable */
    ir_reduction reduction;
    const ir_type *type;  /* an integer, a floating type, ir_loc, ir_exact or a user's record */
    ir_function *combine; /* REDUCE_USER; NULL if nothing accumulates into it */
    bool is_truth;        /* it is a bool: reduced as bytes that are 0 or 1 */
    bool drops_nan;       /* min or max by fmin or by a comparison: a NaN term changes nothing */
} ir_accumulator;

struct ir_stmt {
    ir_stmt_kind kind;
    ir_place place;
    ir_stmt *next;
    ir_var *var;
    ir_expr *target, *value;
    LIST(ir_expr *) arguments;
    ir_block body, other;
    const char *text;
    int label;
    bool zeroed;
    ir_atomic atomic;
    ir_reduction reduction; /* a STMT_CALL of weft_loc_min, weft_loc_max or weft_exact_add */
    ir_accumulator *accumulator;
    /* common, on the outermost STMT_ITEMS of a nest */
    bool in_order;                       /* one thread runs its items in order, as plain loops */
    LIST(ir_accumulator *) accumulators; /* the group variables that it reduces into */
    const ir_attribute *attributes;
};

#define FOR_STATEMENTS(stmt, block) \
    for (ir_stmt * (stmt) = (block).first; (stmt); (stmt) = (stmt)->next)

/* ---- Functions, kernels and the file ---- */

typedef enum {
    LINKAGE_HELPER,  /* printers choose its name */
    LINKAGE_ENTRY,   /* it is called from outside, by its exact name */
    LINKAGE_EXTERNAL /* it has no body. A macro may be several, of one name and different types */
} ir_linkage;

struct ir_function {
    int id;           /* unique, below unit->function_count */
    const char *name; /* the user's; clones share it */
    ir_place place;
    const ir_type *result;
    LIST(ir_var *) parameters;
    ir_block body;
    bool is_pure; /* it writes only its own variables, so a call can stand in an expression */
    ir_linkage linkage;
    const ir_attribute *attributes;
    bool reduces; /* common: it reaches a STMT_REDUCE, and so is a clone that one kernel owns */
};

/* common: one pointer in the argument block, as weft_abi_array describes it. */
typedef struct {
    const char *name;
    ir_var *parameter; /* the pointer itself, or the struct that holds it */
    int64_t offset;
    const ir_type *element;
    bool is_read, is_written, is_atomic;
    ir_accumulator *accumulator; /* a reduction */
    struct access_set *accesses; /* see analysis/affine.h */
    const ir_attribute *attributes;
} ir_array;

/* common: as weft_abi_locals. */
typedef struct {
    int64_t live_bytes, total_bytes;
} ir_locals;

typedef struct {
    ir_function *function; /* its own: a kernel that another calls is lowered again as a helper */
    ir_function *launcher; /* of a program's loop: see passes/loops/outline_loop.c */
    int dimensions;        /* how many leading parameters are indices */
    int group_size;        /* WEFT_GROUP_SIZE, or 0 */
    int64_t argument_bytes;
    /* common */
    bool has_groups, uses_fp64, uses_atomics_64, prints, asserts;
    uint32_t item_cost;
    ir_locals locals;
    LIST(ir_array) arrays;
    LIST(ir_accumulator *) accumulators; /* the kernel's reductions in order, then groups' */
    /* int64, of its parameters alone. An item's array of run-time length has at most as many
     * elements as the one that its attribute `bound` numbers. */
    LIST(ir_expr *) bounds;
    const ir_attribute *attributes;
} ir_kernel;

typedef struct {
    arena *memory;
    const char *file;
    const char *tag; /* hex digits that set this file's hidden symbols apart from other files' */
    bool wraps;      /* -fwrapv */
    bool rounds_dynamically;        /* -frounding-math */
    bool contracts;                 /* -ffp-contract=fast */
    bool debugging;                 /* -O0 or -Og: CPU code keeps the source's shape */
    bool is_x86_64;                 /* the program's host, which need not be weftcc's */
    LIST(const char *) prefix_maps; /* OLD=NEW, for the names of files that a program holds */
    bool is_analysed;               /* the common passes have run */
    const ir_attribute *attributes;
    LIST(ir_kernel *) kernels;
    LIST(ir_kernel *) host_loops;  /* the loops that stay on the host; see loops.h */
    LIST(ir_function *) entries;   /* what a target's passes have made of the kernels */
    LIST(ir_function *) externals; /* those declared so far, so that each is declared once */
    LIST(ir_var *) external_values;
    int var_count, function_count, label_count;
    int error_count;
    int host_printers;   /* see print_open */
    bool hides_warnings; /* -w */
    bool shows_remarks;  /* -Rpass-missed and its kin */
    bool keeps_errors;   /* nothing is printed, and errors go to `errors` with their places */
    LIST(const char *) errors;
} ir_unit;

#endif
