/* The typed form: the small language that the front end lowers C to, and that the analysis and
 * every emitter read. It keeps C's statements, and removes everything that compilers could read
 * differently.
 *
 *  - Expressions have no effects. Assignments, atomics and calls that write are statements, in the
 *    order in which they happen: left to right.
 *  - Every conversion is a node. Operands have the same type, never narrower than int. Conditions
 *    are bool.
 *  - Arrays have one dimension and nothing points to an array. u[j][i] is two EXPR_OFFSETs.
 *  - There are no qualifiers, typedefs, enums, bit-fields, initialiser lists or compound literals.
 *  - Nodes form trees: none is shared, so a pass may rewrite one in place.
 *
 * Members marked "analysis" are zero until analyse_unit has run. */
#ifndef WEFT_COMPILER_IR_H
#define WEFT_COMPILER_IR_H

#include <stdbool.h>
#include <stdint.h>

#include "ir/arena.h"

typedef struct ir_type ir_type;
typedef struct ir_expr ir_expr;
typedef struct ir_stmt ir_stmt;
typedef struct ir_function ir_function;

/* In the user's source, where a macro was used rather than defined. Line 0 is nowhere. */
typedef struct {
    const char *file;
    int line, column;
} ir_place;

/* ---- Types ---- */

typedef enum {
    TYPE_VOID,
    TYPE_BOOL,
    TYPE_INT,
    TYPE_FLOAT,
    TYPE_POINTER,
    TYPE_ARRAY,
    TYPE_RECORD
} ir_type_kind;

/* Only the OpenCL emitter's own copy of a kernel has anything but SPACE_GENERIC. */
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
    VAR_TABLE /* constant, with static storage; string literals too */
} ir_storage;

typedef enum { FOLD_NONE, FOLD_SUM, FOLD_EXACT_SUM, FOLD_MIN, FOLD_MAX } ir_fold;

typedef struct ir_var {
    int id;           /* unique, below unit->var_count: an index for side tables */
    const char *name; /* the user's, or a temporary's description; printers make it unique */
    const ir_type *type;
    ir_storage storage;
    ir_place place;
    ir_expr *length;           /* an array sized at run time: its elements, as int64 */
    const unsigned char *data; /* VAR_TABLE: its bytes, which hold no pointers */
    int64_t offset;            /* a kernel's parameter after the indices: in the argument block */
    ir_fold reduction;         /* a kernel's parameter: its mark */
    LIST(ir_expr *) extents; /* a kernel's parameter: int64, outermost first, of its values alone */
    bool is_group;           /* analysis: declared outside the item loops of a group kernel */
    bool is_shared; /* analysis: a group variable that threads cannot each keep a copy of */
} ir_var;

/* ---- Expressions ---- */

typedef enum {
    EXPR_CONSTANT, /* `integer` (a bool, an integer, or 0 for a null pointer) or `real` */
    EXPR_VAR,      /* lvalue: `var` */
    EXPR_DEREF,    /* lvalue: *a */
    EXPR_MEMBER,   /* lvalue: a.field, where a is an lvalue */
    EXPR_ADDRESS,  /* &a; for an array, the address of its first element */
    EXPR_OFFSET,   /* a + b * stride, in elements, with b an int64 */
    EXPR_DISTANCE, /* a - b of two pointers, in elements, as int64 */
    EXPR_CONVERT,  /* between two arithmetic types, or two pointer types */
    EXPR_UNARY,    /* op a */
    EXPR_BINARY,   /* a op b; comparisons take pointers too; OP_AND and OP_OR short-circuit */
    EXPR_SELECT,   /* a ? b : c, which evaluates only the one chosen; never void */
    EXPR_BUILTIN,  /* builtin(arguments) */
    EXPR_CALL,     /* function(arguments); has effects only as a STMT_CALL's own value */
    EXPR_STRING    /* `text`; only as an argument of STMT_PRINT */
} ir_expr_kind;

typedef enum {
    OP_NEGATE,
    OP_COMPLEMENT,
    OP_NOT,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_REMAINDER,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_BIT_AND,
    OP_BIT_OR,
    OP_BIT_XOR,
    OP_EQUAL, /* from here on the result is bool */
    OP_NOT_EQUAL,
    OP_LESS,
    OP_LESS_EQUAL,
    OP_GREATER,
    OP_GREATER_EQUAL,
    OP_AND,
    OP_OR
} ir_op;

/* Functions of values alone. The first argument's type says which variant is meant. */
typedef enum {
    BUILTIN_MATH, /* <math.h>'s function `text`, in its double spelling: "sqrt", "exp", "ldexp" */
    BUILTIN_FMIN, /* drops a NaN, and -0 is less than +0 */
    BUILTIN_FMAX,
    BUILTIN_MIN, /* weft_min, of integers too */
    BUILTIN_MAX,
    BUILTIN_ABS,            /* of a signed integer */
    BUILTIN_BITS,           /* the same bits as the other type of that width: float <-> unsigned */
    BUILTIN_FREXP_FRACTION, /* frexp's two results; modf and the like are written out */
    BUILTIN_FREXP_EXPONENT,
    BUILTIN_POPCOUNT, /* these three take an unsigned integer and give an int32 */
    BUILTIN_CLZ,
    BUILTIN_CTZ
} ir_builtin;

struct ir_expr {
    ir_expr_kind kind;
    const ir_type *type;
    ir_place place;
    ir_op op;
    ir_builtin builtin;
    ir_expr *a, *b, *c;
    ir_expr *stride; /* EXPR_OFFSET: int64; NULL for 1 */
    ir_expr *extent; /* EXPR_OFFSET: int64; C declares 0 <= b < extent for an access. Or NULL */
    int64_t integer; /* extended to 64 bits as its type's sign says */
    double real;
    ir_var *var;
    const ir_field *field;
    ir_function *function;
    const char *text;
    LIST(ir_expr *) arguments;
};

/* ---- Statements ---- */

typedef struct {
    ir_stmt *first, *last;
} ir_block;

typedef enum {
    STMT_DECLARE,  /* `var`, set to `value` if there is one, or to zero bytes if `zeroed` */
    STMT_ASSIGN,   /* target = value, of a scalar, pointer or record */
    STMT_CALL,     /* [target =] value, an EXPR_CALL; the target is a whole variable */
    STMT_BLOCK,    /* { body } */
    STMT_IF,       /* if (value) body else other */
    STMT_LOOP,     /* for (; [value]; other) body; `other` has no jump that leaves it */
    STMT_SWITCH,   /* switch (value) body, with STMT_CASEs anywhere inside, as in C */
    STMT_CASE,     /* case value:, or default: without one */
    STMT_BREAK,    /* of the nearest loop or switch */
    STMT_CONTINUE, /* of the nearest loop or item loop */
    STMT_RETURN,   /* return [value] */
    STMT_LABEL,    /* `label`, a number unique in the unit */
    STMT_GOTO,
    STMT_ATOMIC, /* [target =] atomic(arguments: pointer, x[, expected]); target as for a call */
    STMT_COPY,   /* memmove(arguments: to, from, uint64 bytes); pointers keep their own types */
    STMT_FILL,   /* memset(arguments: to, int32 byte, uint64 bytes) */
    STMT_PRINT,  /* printf(text, arguments), which match the format */
    STMT_ASSERT, /* assert(value), whose source is `text` */
    /* for (int var = arguments[0]; var < arguments[1]; var++) body, shared by a group's threads.
     * Directly nested ones, the body's only statement, form one loop. */
    STMT_ITEMS,
    /* analysis: folds `value` into `accumulator`, at element arguments[0] if that is an array, or
     * with the index arguments[0] if it is a location. The value has the accumulator's type, or is
     * a double for a location or an exact sum. */
    STMT_FOLD,
    STMT_ONCE,   /* analysis: group code with effects, which one thread runs: body */
    STMT_BARRIER /* analysis: the group's threads wait for each other's writes */
} ir_stmt_kind;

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
    ATOMIC_COMPARE_EXCHANGE
} ir_atomic;

/* What folds go into: a kernel's reduction, or a group variable during one item loop. A thread
 * folds into a private copy that starts as the identity. A group variable is combined with those
 * copies as the item loop ends. */
typedef struct {
    int id;      /* its position in kernel->accumulators */
    ir_var *var; /* the parameter, which nothing else mentions, or the group variable */
    ir_fold fold;
    const ir_type *type; /* an integer, a floating type, ir_loc or ir_exact */
    bool is_truth;       /* it is a bool: a minimum or maximum of bytes that are 0 or 1 */
    bool drops_nan;      /* min or max by fmin or by a comparison: a NaN term changes nothing */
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
    ir_fold fold; /* a STMT_CALL of weft_loc_min, weft_loc_max or weft_exact_add */
    ir_accumulator *accumulator;
    /* analysis, on the outermost STMT_ITEMS of a nest */
    bool in_order;                       /* one thread runs its items in order, as plain loops */
    LIST(ir_accumulator *) accumulators; /* the group variables that it folds into */
};

#define FOR_STATEMENTS(stmt, block) \
    for (ir_stmt * (stmt) = (block).first; (stmt); (stmt) = (stmt)->next)

/* ---- Functions, kernels and the file ---- */

struct ir_function {
    int id;           /* unique, below unit->function_count */
    const char *name; /* the user's; clones share it */
    ir_place place;
    const ir_type *result;
    LIST(ir_var *) parameters;
    ir_block body;
    bool is_pure; /* it writes only its own variables, so a call can stand in an expression */
    bool folds;   /* analysis: it reaches a STMT_FOLD, and so is a clone that one kernel owns */
};

/* analysis: one pointer in the argument block, as weft_abi_array describes it. */
typedef struct {
    const char *name;
    ir_var *parameter; /* the pointer itself, or the struct that holds it */
    int64_t offset;
    const ir_type *element;
    bool is_read, is_written, is_atomic;
    ir_accumulator *accumulator; /* a reduction */
    struct access_set *accesses; /* see analysis/analysis.h */
} ir_array;

/* analysis: as weft_abi_locals. */
typedef struct {
    int64_t live_bytes, total_bytes;
} ir_locals;

typedef struct {
    ir_function *function; /* its own: a kernel that another calls is lowered again as a helper */
    int dimensions;        /* how many leading parameters are indices */
    int group_size;        /* WEFT_GROUP_SIZE, or 0 */
    int64_t argument_bytes;
    /* analysis */
    bool has_groups, uses_fp64, uses_atomics_64, prints, asserts;
    uint32_t item_cost;
    ir_locals locals;
    LIST(ir_array) arrays;
    LIST(ir_accumulator *) accumulators; /* the kernel's reductions in order, then groups' */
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
    LIST(ir_kernel *) kernels;
    int var_count, function_count, label_count;
    int error_count;
    int host_printers;   /* see print_open */
    bool hides_warnings; /* -w */
} ir_unit;

#endif
