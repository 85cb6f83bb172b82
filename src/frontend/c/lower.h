/* What the front end's files share. It copies a function's cursors into a tree of its own, and
 * lowers that in one pass: an expression's effects are put into the current block as they are met,
 * and what is left is a `value` without effects. */
#ifndef WEFT_FRONTEND_C_LOWER_H
#define WEFT_FRONTEND_C_LOWER_H

#include "frontend/c/source.h"
#include "ir/build.h"

/* docs/kernels.md states these. */
enum {
    MAX_SYNTAX_DEPTH = 10000,
    MAX_BLOCK_DEPTH = 2000,
    MAX_CALL_DEPTH = 200,
    MAX_TYPE_DEPTH = 200,
    MAX_RECORD_MEMBERS = 20000,
    MAX_FUNCTION_NODES = 4000000,
    MAX_TABLE_BYTES = 16 << 20,
    MAX_OBJECT_BYTES = 1 << 30
};

/* A cursor with its children, less attributes and the definitions of records and enums. */
typedef struct node {
    CXCursor cursor;
    enum CXCursorKind kind;
    LIST(struct node *) children;
    const char *printed;         /* see printed_text */
    bool has_label, has_case;    /* a goto can enter it; a switch outside it can */
    bool has_wide_field;         /* see wide_fields.c */
    const struct symbol *holder; /* a call of malloc or free; see pair_allocations */
} node;

typedef struct c_type c_type;

typedef struct {
    const c_type *owner, *type;
    int field;            /* in the owner's IR; -1 for an array that takes no room */
    int64_t offset;       /* of that field */
    int first_bit, width; /* a bit-field, within that field's bytes */
} c_member;

/* A type with what the IR leaves out: the shape of arrays, and bit-fields. */
struct c_type {
    const ir_type *ir;
    const c_type *element;   /* of a pointer or an array */
    ir_expr *length;         /* of an array, if known: an int64 that keeps its value. Use copies */
    ir_expr *written_length; /* the same, as it was written */
    LIST(c_member) members;
    int all_members;   /* with those of the records in it, which is what a walk of the type meets */
    bool is_opaque;    /* a member's type that kernels lack, which stands as plain integers */
    bool holds_opaque; /* it is, or has among its members or elements, such a type */
    const c_member *container; /* the anonymous member whose type this is */
};

/* The result of an expression. An array or a bit-field is held by its address. */
typedef struct {
    ir_expr *expr; /* NULL for void */
    const c_type *type;
    const c_member *bits;
    const ir_expr *extent; /* a pointer to the start of an array: the bound on a subscript */
    bool is_unaligned, points_unaligned; /* part of a packed record */
} value;

/* What is known of a declaration or a label. */
typedef struct symbol {
    CXCursor cursor;
    struct symbol *next;
    const c_type *type;
    ir_var *var;
    const ir_expr *extent; /* a kernel's array parameter: the outermost */
    const c_member *member;
    int changes; /* how many expressions assign to it or take its address */
    bool is_addressed;
    node *syntax;
    ir_function *function; /* a helper's IR, or the function that a label is numbered for */
    int label;
    bool is_in_progress, has_failed;
    const char *reason;    /* a helper that has failed: the first error that the unit kept */
    int refusals_at_start; /* a record: one still in progress after a later refusal has failed */
    bool writes_anywhere;  /* a helper: not only through the parameters that say so */
    bool acts;             /* a helper: it prints, asserts, or has atomics or item loops */
} symbol;

typedef struct {
    bool changes, is_addressed;
    bool is_written_through;   /* a pointer parameter */
    int64_t written_at;        /* by lowering.clock */
    const ir_expr *definition; /* an integer that never changes, in terms of others */
} var_facts;

/* What a variable's name stands for inside a directive's construct. */
typedef struct binding {
    const struct binding *next;
    const void *declaration;
    value meaning;
} binding;

/* The function being lowered, or a host function's loop. */
typedef struct frame {
    struct frame *caller;
    const node *call; /* in the caller */
    symbol *source;
    ir_function *function;
    ir_place place;  /* of the current statement */
    ir_block *block; /* where statements go */
    ir_block *scope; /* where an unnamed object is declared, so that it outlives its expression */
    struct breakable *breakable;
    const ir_expr *updated; /* the target of the assignment being lowered */
    int call_depth, block_depth, expression_depth;
    bool writes_anywhere, acts;
    bool has_gap; /* a statement or a parameter was refused, so it cannot be analysed */
    struct host_loop *loop;
    const struct directive *construct; /* the innermost that has been entered */
    const binding *bindings;
    bool is_in_head;  /* the start, the bound or the step of that loop is being lowered */
    bool is_promised; /* the iterations of that construct's loops are independent */
} frame;

typedef struct {
    ir_unit *unit;
    arena *memory;
    frame *frame;
    c_source *source;
    const struct directives *directives; /* NULL where they mean nothing, as in a WEFT_KERNEL */
    const char *text;                    /* preprocessed */
    size_t text_bytes;
    struct handler *handler;
    int refusal_count;
    struct {
        const char *key;
        bool value;
    } *reported, *weak_names;
    struct {
        const void *key;
        bool value;
    } *assumed; /* declarations, types and nodes */
    int plain_reals_assumed;
    struct {
        unsigned key;
        symbol *value;
    } *symbols;
    LIST(var_facts) facts;    /* by the variable's id */
    int64_t clock;            /* ticks at each write */
    int64_t pointer_write_at; /* the last write through a pointer */
    int64_t visible_write_at; /* the last write that a pointer could see */
    int type_depth;
    ir_function *complex_makers[2]; /* for float and double */
    LIST(unsigned) guarded_updates; /* the offsets of `omp atomic` and its kin */
} lowering;

/* ---- unit.c ---- */

lowering open_lowering(ir_unit *unit, c_source *source, bool with_directives);
void close_lowering(lowering *l);

/* ---- cursor.c ---- */

ir_place cursor_place(lowering *l, CXCursor cursor);
CXType cursor_type(CXCursor cursor); /* canonical */
symbol *symbol_of(lowering *l, CXCursor cursor);
/* At file scope; or a null cursor. */
CXCursor function_named(lowering *l, const char *name);
/* The number that clang finds, or NULL. It overlooks effects, so ask only where C forbids them. */
ir_expr *cursor_constant(lowering *l, CXCursor cursor);
int64_t cursor_integer(lowering *l, CXCursor cursor);

/* ---- refusals.c ---- */

/* Runs the step. If that is refused, the frame is as it was, and the result is false. */
bool attempt(lowering *l, void (*step)(lowering *l, void *context), void *context);
/* Reports an error, once for a line, and goes on. */
void report_refusal(lowering *l, ir_place place, const char *message);
/* Refuses a function that libclang could not read, where errors are kept. */
void check_readable(lowering *l, CXCursor definition);
/* Leaves the innermost attempt, after an error has been reported. */
_Noreturn void abandon_attempt(lowering *l);
/* The same, for a declaration that has failed before. */
_Noreturn void repeat_failure(lowering *l, const symbol *failed);
/* Reports, and leaves. */
__attribute__((format(printf, 3, 4))) _Noreturn void refuse_at(lowering *l, CXCursor at,
                                                               const char *format, ...);

/* ---- assumptions.c: notes what the user's compiler is to confirm ---- */

/* On one line, and without line markers. */
const char *text_between(lowering *l, unsigned start, unsigned end);
/* Of an expression that is no bit-field. */
void assume_type(lowering *l, const node *n);
void assume_record_behind(lowering *l, const node *pointer);
void assume_constant(lowering *l, CXCursor cursor, const ir_expr *constant);
void assume_string(lowering *l, const node *literal, const unsigned char *data, int64_t bytes);
void assume_choice(lowering *l, const node *generic, int choice);

/* ---- syntax.c, printed.c and type_name.c ---- */

node *syntax_of(lowering *l, CXCursor declaration);
node *node_child(const node *n, int k); /* a negative k counts from the end */
node *node_initialiser(const node *declaration);
/* Without parentheses, __extension__, and the choices of _Generic and __builtin_choose_expr. */
const node *node_bare(lowering *l, const node *n);
/* Without implicit conversions too. */
const node *node_unconverted(lowering *l, const node *n);
/* Whether a jump from outside can enter it. */
bool node_is_entered(const node *n);
bool node_is_designator(const node *n);
bool node_is_short_conditional(const node *n);

/* How clang prints the head of a `for`, a _Generic's operands, a designator, or the type in a
 * sizeof whose value is not constant; NULL if it cannot be found. */
const char *printed_text(lowering *l, const node *n);
/* The first of `stops` outside brackets and quotes, an unmatched closing bracket, or the end. */
const char *printed_scan(const char *text, const char *stops);

const node *generic_choice(lowering *l, const node *generic);
ir_expr *size_of_written_array(lowering *l, const node *size_of);

/* ---- types.c, records.c and declarator.c ---- */

/* Lengths known only at run time are left unknown. */
const c_type *c_type_of(lowering *l, CXType type, CXCursor at);
const c_type *c_scalar(lowering *l, const ir_type *type);
const c_type *c_pointer(lowering *l, const c_type *element);
c_type *c_array(lowering *l, const c_type *element, ir_expr *length, CXCursor at);
const c_type *c_decayed(lowering *l, const c_type *type);
bool c_is_array(const c_type *type);
bool c_is_pointer(const c_type *type);
bool c_shape_is_known(const c_type *type);
int c_depth(const c_type *type);
/* How many of the IR's elements it has, as an int64: 1 unless it is an array. */
ir_expr *c_count(lowering *l, const c_type *type, CXCursor at);
ir_expr *c_size(lowering *l, const c_type *type, CXCursor at);
bool type_is_array(CXType type);
/* Whether it is a type of number that kernels have. */
bool type_is_arithmetic(CXType type);
bool type_is_variably_modified(CXType type);
bool type_is_const(CXType type);
/* Whether kernels have it, or at least, for a record, its bytes. */
bool type_is_usable(CXType type);

const c_type *c_record(lowering *l, CXType source, CXCursor at);
const c_type *c_bit_field_type(lowering *l, CXCursor field);
/* Whether libclang's name for a declaration is the user's. */
bool is_identifier(const char *name);
const c_member *c_member_of(lowering *l, const node *reference);

/* The type that a declaration or a cast writes in its first `parts` children. */
const c_type *c_written_type(lowering *l, const node *n, int parts);
/* Notes a local's first value, so that lengths can be written without it. */
void remember_definition(lowering *l, const ir_var *var, const ir_expr *first);

/* ---- effects.c ---- */

ir_var *new_local(lowering *l, const char *name, const ir_type *type, ir_place place);
var_facts *facts_of(lowering *l, const ir_var *var);
void put_stmt(lowering *l, ir_stmt *stmt);
ir_stmt *put_new(lowering *l, ir_stmt_kind kind, ir_place place);
void put_assign(lowering *l, ir_expr *target, ir_expr *source);
void put_if(lowering *l, ir_expr *condition, ir_block body, ir_block other);
void put_bytes(lowering *l, ir_stmt_kind kind, ir_expr *to, ir_expr *from, ir_expr *bytes);
/* Declares a temporary, and returns a use of it. */
ir_expr *put_temporary(lowering *l, const char *name, ir_expr *first);
ir_expr *put_result(lowering *l, const char *name, const ir_type *type, ir_place place);
/* The expression itself if it is cheap to copy, else a temporary. */
ir_expr *reusable(lowering *l, ir_expr *expr);
ir_expr *copy_of(lowering *l, const ir_expr *expr);
int expr_size(const ir_expr *expr);
void note_write_through(lowering *l, const ir_expr *pointer);
void note_write_anywhere(lowering *l);
/* Whether a call of it may read memory that its arguments do not lead to. */
bool reads_globals(lowering *l, ir_function *function);

/* A point among the statements. What was lowered before it keeps the value it had there. */
typedef struct {
    ir_stmt *after;
    int64_t clock;
} moment;

moment moment_now(const lowering *l);
void keep_value(lowering *l, ir_expr **expr, moment then);
void keep_address(lowering *l, value *object, moment then);

/* ---- arithmetic.c: nodes, folded where every target would give the same ---- */

ir_expr *fold_convert(lowering *l, ir_expr *a, const ir_type *type);
ir_expr *fold_unary(lowering *l, ir_op op, ir_expr *a);
ir_expr *fold_binary(lowering *l, ir_op op, ir_expr *a, ir_expr *b);
ir_expr *fold_select(lowering *l, ir_expr *condition, ir_expr *a, ir_expr *b);
ir_expr *number_of(lowering *l, const ir_type *type, int64_t number);
ir_expr *with_number(lowering *l, ir_op op, ir_expr *a, int64_t number);
ir_expr *promoted(lowering *l, ir_expr *a);
ir_expr *truth_of(lowering *l, ir_expr *a);
/* With C's usual arithmetic conversions. */
ir_expr *usual_binary(lowering *l, ir_op op, ir_expr *a, ir_expr *b);

/* ---- objects.c and bit_fields.c ---- */

bool is_lvalue(const ir_expr *expr);
value value_of(lowering *l, ir_expr *expr);
value value_copy(lowering *l, value v);
value value_of_var(lowering *l, ir_var *var, const c_type *type);
value value_load(lowering *l, value object);
void value_store(lowering *l, value object, ir_expr *source);
value value_address(lowering *l, value object);
value value_deref(lowering *l, value pointer);
value value_offset(lowering *l, value pointer, ir_expr *index, CXCursor at);
value value_element(lowering *l, value pointer, ir_expr *index, CXCursor at);
value value_member(lowering *l, value record, const c_member *member, CXCursor at);
value value_convert(lowering *l, value v, const c_type *type, CXCursor at);

ir_expr *bits_load(lowering *l, value object);
void bits_store(lowering *l, value object, ir_expr *source);

/* ---- wide_fields.c ---- */

/* An integer type after promotion, as GCC has it. No bits mean another kind of type. */
typedef struct {
    int bits;
    bool is_signed;
} precision;

bool is_wide_field(lowering *l, CXCursor field);
precision precision_of(lowering *l, const node *n);
/* What a binary operator works in; none unless an operand holds a wide field. */
precision precision_of_operands(lowering *l, const node *binary);
ir_expr *cut_to_precision(lowering *l, ir_expr *number, precision p);

/* ---- expression.c, operators.c and conditional.c ---- */

/* An lvalue stays one. */
value lower_expression(lowering *l, const node *n, bool is_used);
value lower_rvalue(lowering *l, const node *n);
ir_expr *lower_condition(lowering *l, const node *n);
/* Left to right. */
value *lower_operands(lowering *l, node *const *operands, int count);

ir_op operation_of(enum CXBinaryOperatorKind kind);
value lower_unary(lowering *l, const node *n, bool is_used);
value lower_binary(lowering *l, const node *n, bool is_used);
value lower_logical(lowering *l, const node *n, ir_op op, bool is_used);
value lower_conditional(lowering *l, const node *n, bool is_used);

/* ---- call.c, marked.c, library.c, math.c and format.c ---- */

typedef struct {
    const node *syntax;
    CXCursor callee;
    const char *name; /* without __builtin_ */
    node *const *arguments;
    int count;
    bool is_used;
    bool is_builtin; /* its name had that prefix */
} call_site;

value lower_helper_call(lowering *l, const call_site *call, CXCursor definition);
/* Why a kernel cannot call a function without a body. */
const char *refusal_of_call(lowering *l, const char *name, bool is_library);
value lower_call(lowering *l, const node *n, bool is_used);
/* `names` are separated by spaces. */
bool is_one_of(const char *name, const char *names);
/* Refuses a call that has not `count` arguments. */
value *lower_arguments(lowering *l, const call_site *call, int count);
ir_expr *new_builtin(lowering *l, ir_op builtin, const ir_type *type, ir_expr *argument);
ir_expr *lower_pick(lowering *l, ir_op builtin, const ir_type *type, node *const *operands);

/* Each returns whether it knows the function. */
bool lower_marked_call(lowering *l, const call_site *call, value *result);
bool lower_library_call(lowering *l, const call_site *call, value *result);
bool lower_math_call(lowering *l, const call_site *call, value *result);
bool lower_print_call(lowering *l, const call_site *call);

/* ---- complex.c ---- */

const ir_type *complex_type(const ir_type *part);
bool is_complex(const ir_type *type);
/* __real__ or __imag__, of any number. An lvalue stays one. */
value complex_part(lowering *l, value z, bool is_imaginary);
/* To or from a complex type. */
ir_expr *complex_convert(lowering *l, ir_expr *z, const ir_type *type);
/* OP_NEGATE, or OP_COMPLEMENT for the conjugate. */
ir_expr *complex_unary(lowering *l, ir_op op, ir_expr *z);
/* One operand may be real. */
ir_expr *complex_binary(lowering *l, ir_op op, ir_expr *left, ir_expr *right, const node *use);
/* Such an operand, without libclang's conversions. */
node *complex_operand(node *operand);
/* A constant to its bytes, and back. */
void complex_image(lowering *l, const ir_type *type, const node *source, unsigned char *bytes);
ir_expr *complex_from_image(lowering *l, const ir_type *type, const unsigned char *bytes);
value lower_imaginary(lowering *l, const node *literal);
bool lower_complex_call(lowering *l, const call_site *call, value *result);

/* ---- initialiser.c, variables.c, constants.c and strings.c ---- */

/* A part of the object being initialised. */
typedef struct part {
    const struct part *parent;
    const c_type *type;
    int64_t index;  /* in the parent, of its elements or its members */
    int64_t offset; /* in the whole object */
} part;

typedef struct {
    const part *part;
    const node *source; /* NULL clears the part, which an earlier entry wrote to */
    bool is_repeated;   /* a range of designators gives other parts the same source */
} initial_entry;

typedef LIST(initial_entry) initial_list;

/* An initialiser as the scalars, whole records and strings that it gives, in order. */
initial_list flatten_initialiser(lowering *l, const c_type *type, const node *initialiser);
const c_member *part_member(const part *p); /* NULL for an element */

void check_object_size(lowering *l, const c_type *type, CXCursor at);
bool has_cleanup(lowering *l, CXCursor variable);
void lower_declaration(lowering *l, const node *n);
ir_var *bind_variable(lowering *l, CXCursor declaration, const c_type *type);
value lower_compound_literal(lowering *l, const node *n);

value lower_table(lowering *l, CXCursor declaration, CXCursor at);
/* A table if it can be one, or else a VAR_GLOBAL. */
value lower_static_object(lowering *l, CXCursor declaration, CXCursor at);
/* The same, but a constant scalar gives its value. */
value lower_static_variable(lowering *l, CXCursor declaration, CXCursor at);
/* The bytes of an initialiser made of constants. */
unsigned char *initial_image(lowering *l, const c_type *type, const node *initialiser);
ir_var *new_table(lowering *l, const char *name, const c_type *type, const unsigned char *data,
                  CXCursor at);

/* A literal's bytes, cut or padded with zeros to fill `bytes`. */
unsigned char *string_bytes(lowering *l, const node *literal, int64_t bytes);
/* The text of an expression that is a narrow literal or __func__, else NULL. */
const char *string_text(lowering *l, const node *n);
value lower_string(lowering *l, const node *literal);

/* ---- pragmas.c ---- */

#define REFUSAL_OF_SECTIONS                                                                       \
    "this pragma means nothing in a kernel, so its items would race; use weft_atomic_add or its " \
    "kin, or a reduction such as WEFT_SUM"

/* The first two words of a #pragma line, or none of another line. */
typedef struct {
    char words[2][256];
} pragma;

pragma read_pragma(const char *line);
/* Fills guarded_updates and weak_names, once for a file. */
void find_pragmas(lowering *l);
/* Reports those that a function would need for its meaning. */
void check_pragmas(lowering *l, CXCursor body);
void check_not_weak(lowering *l, CXCursor definition, CXCursor at);

/* ---- statement.c, loops.c, function.c and signature.c ---- */

/* The loop or switch that a break would leave. */
typedef struct breakable {
    struct breakable *outer;
    const ir_type *subject; /* a switch's */
    LIST(const node *) ranges;
    bool is_jumped_from;
    bool is_head; /* a loop's condition or step is being lowered */
} breakable;

void lower_statement(lowering *l, const node *n);
/* The same, but without its braces. */
void lower_contents(lowering *l, const node *n);
/* A statement as a block of its own. */
ir_block lower_body(lowering *l, const node *n);
void put_block(lowering *l, ir_block body);
void put_label(lowering *l, const node *label);
/* Sets the initialisation, the condition and the step, or leaves them NULL. */
void find_for_parts(lowering *l, const node *n, const node *parts[3]);
/* Lowers a condition or a step into `block`. */
ir_expr *lower_loop_head(lowering *l, const node *n, bool is_condition, ir_block *block);
ir_block lower_loop_body(lowering *l, const node *n, bool *is_jumped_from);
void lower_for(lowering *l, const node *n);
void lower_while(lowering *l, const node *n);
void lower_do(lowering *l, const node *n);

void check_not_variadic(lowering *l, CXCursor function, CXCursor at);
/* `call` is NULL for one that the file offers. */
const symbol *lower_helper(lowering *l, CXCursor definition, const node *call);
ir_function *lower_function(lowering *l, CXCursor definition, const node *call, ir_kernel *kernel);
ir_kernel *lower_kernel(lowering *l, CXCursor definition);
/* The function in a parameter's WEFT_REDUCE_BY, or NULL. */
const char *reducer_named_by(lowering *l, CXCursor parameter);
/* Checks that function, and gives the parameter its identity. */
void lower_reducer(lowering *l, ir_var *var, CXCursor parameter);
/* `declared` is the parameter's type before an array becomes a pointer. */
void add_kernel_parameter(lowering *l, ir_kernel *kernel, CXCursor parameter,
                          const c_type *declared);

/* ---- ../directives: what only a loop, and the helpers that it calls, may hold ---- */

/* Reports those between two offsets that one thread cannot run alone. */
void check_directives(lowering *l, unsigned start, unsigned end);
void check_not_volatile(lowering *l, const node *expression);
bool has_directive(const lowering *l, const node *statement);
/* Gives a loop the promise of the directive that covers it. */
void mark_promise(lowering *l, ir_stmt *loop, const node *n);
/* Each returns whether directives have a say in it. */
bool lower_construct(lowering *l, const node *statement);
bool lower_bound_variable(lowering *l, CXCursor declaration, CXCursor at, value *result);
bool lower_query(lowering *l, const call_site *call, value *result);
bool lower_stand_in(lowering *l, const call_site *call, value *result);
/* Gives a `holder` to the calls whose memory lives only within a compound statement. */
void pair_allocations(lowering *l, const node *block);
value lower_paired_allocation(lowering *l, const call_site *call);
/* For a call in a loop's head, which the host makes. */
value capture_call(lowering *l, const node *call);

#endif
