/* The one table of operations: each kind of expression and statement, with its name in the IR's
 * text and the operands that it takes. The printer, the parser and the verifier all read it. */
#ifndef WEFT_IR_OPERATIONS_H
#define WEFT_IR_OPERATIONS_H

// clang-format off

/* X(kind, name, how many of the operands a, b and c it has) */
#define IR_EXPRESSIONS(X)                                                                          \
    X(CONSTANT, "",         0) /* `integer` (a bool, an integer or a null pointer), or `real` */   \
    X(VAR,      "",         0) /* lvalue: `var` */                                                 \
    X(DEREF,    "deref",    1) /* lvalue: *a */                                                    \
    X(MEMBER,   "member",   1) /* lvalue: a.field, where a is an lvalue */                         \
    X(ADDRESS,  "address",  1) /* &a; for an array, the address of its first element */            \
    X(OFFSET,   "offset",   2) /* a + b * stride, in elements, with b an integer */                \
    X(DISTANCE, "distance", 2) /* a - b of two pointers, in elements, as int64 */                  \
    X(CONVERT,  "convert",  1) /* of a number, a pointer or each lane; or a number to all lanes */ \
    X(UNARY,    "",         1) /* op a */                                                          \
    X(BINARY,   "",         2) /* a op b */                                                        \
    X(SELECT,   "select",   3) /* a ? b : c, which evaluates only the one chosen; or by lanes */   \
    X(BUILTIN,  "",         0) /* op(arguments) */                                                 \
    X(CALL,     "",         0) /* function(arguments); has effects only as a STMT_CALL's value */  \
    X(STRING,   "string",   0) /* `text`, for STMT_PRINT or an external function */                \
    X(LANE,     "lane",     2) /* lane b of the vector a; an lvalue if a is */                     \
    X(PARTIAL,  "partial",  0) /* points to this thread's partial result for `accumulator` */

/* X(op, kind, name, C's operator, operands, what they may be, result) */
#define IR_OPERATIONS(X)                                                                           \
    X(NEGATE,         UNARY,   "negate",         "-",  1, NUMBERS,            SAME)                \
    X(COMPLEMENT,     UNARY,   "complement",     "~",  1, INTEGERS,           SAME)                \
    X(NOT,            UNARY,   "not",            "!",  1, BOOLS,              SAME)                \
    X(ADD,            BINARY,  "add",            "+",  2, NUMBERS,            SAME)                \
    X(SUBTRACT,       BINARY,  "subtract",       "-",  2, NUMBERS,            SAME)                \
    X(MULTIPLY,       BINARY,  "multiply",       "*",  2, NUMBERS,            SAME)                \
    X(DIVIDE,         BINARY,  "divide",         "/",  2, NUMBERS,            SAME)                \
    X(REMAINDER,      BINARY,  "remainder",      "%",  2, INTEGERS,           SAME)                \
    X(SHIFT_LEFT,     BINARY,  "shift_left",     "<<", 2, INTEGERS,           SAME)                \
    X(SHIFT_RIGHT,    BINARY,  "shift_right",    ">>", 2, INTEGERS,           SAME)                \
    X(BIT_AND,        BINARY,  "bit_and",        "&",  2, INTEGERS | BOOLS,   SAME)                \
    X(BIT_OR,         BINARY,  "bit_or",         "|",  2, INTEGERS | BOOLS,   SAME)                \
    X(BIT_XOR,        BINARY,  "bit_xor",        "^",  2, INTEGERS | BOOLS,   SAME)                \
    /* From here on a binary operation gives a bool. The last two short-circuit. */                \
    X(EQUAL,          BINARY,  "equal",          "==", 2, SCALARS,            BOOL)                \
    X(NOT_EQUAL,      BINARY,  "not_equal",      "!=", 2, SCALARS,            BOOL)                \
    X(LESS,           BINARY,  "less",           "<",  2, SCALARS,            BOOL)                \
    X(LESS_EQUAL,     BINARY,  "less_equal",     "<=", 2, SCALARS,            BOOL)                \
    X(GREATER,        BINARY,  "greater",        ">",  2, SCALARS,            BOOL)                \
    X(GREATER_EQUAL,  BINARY,  "greater_equal",  ">=", 2, SCALARS,            BOOL)                \
    X(AND,            BINARY,  "and",            "&&", 2, BOOLS,              BOOL)                \
    X(OR,             BINARY,  "or",             "||", 2, BOOLS,              BOOL)                \
    /* <math.h>'s function `text`, in its double spelling, with any number of operands. It is the  \
     * target's own, unless the name ends in IR_ROUNDED. */                                        \
    X(MATH,           BUILTIN, "math",           "",   0, NUMBERS,            SAME)                \
    /* These two drop a NaN, and the next two keep it. In all four -0 is less than +0. */          \
    X(FMIN,           BUILTIN, "fmin",           "",   2, FLOATS,             SAME)                \
    X(FMAX,           BUILTIN, "fmax",           "",   2, FLOATS,             SAME)                \
    X(MIN,            BUILTIN, "min",            "",   2, NUMBERS | BOOLS,    SAME)                \
    X(MAX,            BUILTIN, "max",            "",   2, NUMBERS | BOOLS,    SAME)                \
    X(ABS,            BUILTIN, "abs",            "",   1, INTEGERS,           SAME)                \
    /* Its first operand, which nearly always equals the second, a constant: a Fortran array's     \
     * first stride, say. None is left after note-expectations. */                                 \
    X(EXPECT,         BUILTIN, "expect",         "",   2, INTEGERS,           SAME)                \
    /* The same bits, as another type of that width. */                                            \
    X(BITS,           BUILTIN, "bits",           "",   1, NUMBERS,            GIVEN)               \
    X(FREXP_FRACTION, BUILTIN, "frexp_fraction", "",   1, FLOATS,             SAME)                \
    X(FREXP_EXPONENT, BUILTIN, "frexp_exponent", "",   1, FLOATS,             INT)                 \
    X(POPCOUNT,       BUILTIN, "popcount",       "",   1, INTEGERS,           INT)                 \
    X(CLZ,            BUILTIN, "clz",            "",   1, INTEGERS,           INT)                 \
    X(CTZ,            BUILTIN, "ctz",            "",   1, INTEGERS,           INT)

/* X(kind, name, the members that it has, those that it may have) */
#define IR_STATEMENTS(X)                                                                           \
    /* `var`, set to `value` if there is one, or to zero bytes if `zeroed` */                      \
    X(DECLARE,  "declare",  VAR,                      VALUE)                                       \
    X(ASSIGN,   "set",      TARGET | VALUE,           0)                                           \
    /* [target =] value, an EXPR_CALL; the target is a whole variable */                           \
    X(CALL,     "call",     VALUE,                    TARGET)                                      \
    /* The text is a comment. */                                                                   \
    X(BLOCK,    "block",    BODY,                     TEXT)                                        \
    X(IF,       "if",       VALUE | BODY,             OTHER)                                       \
    /* for (; [value]; other) body; `other` has no jump that leaves it */                          \
    X(LOOP,     "loop",     BODY,                     VALUE | OTHER)                               \
    /* Its cases may be anywhere inside, as in C. One without a value is the default. */           \
    X(SWITCH,   "switch",   VALUE | BODY,             0)                                           \
    X(CASE,     "case",     0,                        VALUE)                                       \
    /* Of the nearest loop or switch; of the nearest loop or item loop. */                         \
    X(BREAK,    "break",    0,                        0)                                           \
    X(CONTINUE, "continue", 0,                        0)                                           \
    X(RETURN,   "return",   0,                        VALUE)                                       \
    X(LABEL,    "label",    LABEL,                    0)                                           \
    X(GOTO,     "goto",     LABEL,                    0)                                           \
    /* [target =] atomic(pointer, x[, expected]); the target is as for a call */                   \
    X(ATOMIC,   "atomic",   ARGUMENTS,                TARGET)                                      \
    /* memmove(to, from, uint64 bytes) and memset(to, int32 byte, uint64 bytes) */                 \
    X(COPY,     "copy",     ARGUMENTS,                0)                                           \
    X(FILL,     "fill",     ARGUMENTS,                0)                                           \
    /* printf(text, arguments), which match the format */                                          \
    X(PRINT,    "print",    TEXT,                     ARGUMENTS)                                   \
    /* assert(value), whose source is `text` */                                                    \
    X(ASSERT,   "assert",   TEXT | VALUE,             0)                                           \
    /* A parallel loop: for (var = arguments[0]; var < arguments[1]; var++) body. Directly nested  \
     * ones, each the only statement of its parent, form one loop. */                              \
    X(ITEMS,    "items",    VAR | ARGUMENTS | BODY,   0)                                           \
    /* common: accumulates `value`, at element arguments[0] if the accumulator is an array, or     \
     * with the index arguments[0] if it is a location. The value has the accumulator's type, or   \
     * is a double for a location or an exact sum. */                                              \
    X(REDUCE,   "reduce",   ACCUMULATOR | VALUE,      ARGUMENTS)                                   \
    /* common: group code with effects, which one thread runs */                                   \
    X(ONCE,     "once",     BODY,                     0)                                           \
    /* common: the group's threads wait for each other's writes */                                 \
    X(BARRIER,  "barrier",  0,                        0)

// clang-format on

#define IR_ROUNDED "_rounded"

#define IR_EXPR_KIND(kind, ...) EXPR_##kind,
#define IR_OP(op, ...) OP_##op,
#define IR_STMT_KIND(kind, ...) STMT_##kind,
typedef enum { IR_EXPRESSIONS(IR_EXPR_KIND) } ir_expr_kind;
typedef enum { IR_OPERATIONS(IR_OP) } ir_op;
typedef enum { IR_STATEMENTS(IR_STMT_KIND) } ir_stmt_kind;
enum { IR_EXPR_KINDS = EXPR_PARTIAL + 1, IR_OPS = OP_CTZ + 1, IR_STMT_KINDS = STMT_BARRIER + 1 };

enum { TAKES_BOOLS = 1, TAKES_INTEGERS = 2, TAKES_FLOATS = 4, TAKES_POINTERS = 8 };
typedef enum { GIVES_SAME, GIVES_BOOL, GIVES_INT, GIVES_GIVEN } ir_result;

enum {
    PART_VAR = 1,
    PART_TARGET = 2,
    PART_VALUE = 4,
    PART_ARGUMENTS = 8,
    PART_TEXT = 16,
    PART_LABEL = 32,
    PART_ACCUMULATOR = 64,
    PART_BODY = 128,
    PART_OTHER = 256
};

extern const struct ir_expr_row {
    const char *name;
    int operands;
} ir_expr_rows[IR_EXPR_KINDS];

extern const struct ir_op_row {
    ir_expr_kind kind;
    const char *name, *symbol;
    int operands;
    unsigned takes; /* of a vector, its lanes */
    ir_result result;
} ir_op_rows[IR_OPS];

extern const struct ir_stmt_row {
    const char *name;
    unsigned required, optional;
} ir_stmt_rows[IR_STMT_KINDS];

#endif
