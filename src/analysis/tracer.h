/* The state of a trace while it is made, which trace_memory.c, trace_expr.c, trace_stmt.c,
 * trace_loop.c and trace_symbols.c share. */
#ifndef WEFT_ANALYSIS_TRACER_H
#define WEFT_ANALYSIS_TRACER_H

#include "analysis/trace.h"
#include "ir/tree.h"

typedef enum {
    VALUE_UNKNOWN,
    VALUE_INTEGER,  /* `number`, or `test`, or both */
    VALUE_REAL,     /* `real`; a null pointer too */
    VALUE_POINTER,  /* `number` bytes into `object`; the number may not be known */
    VALUE_RECORD,   /* what `cells` held from `shift` on */
    VALUE_ARGUMENT, /* the bytes of the kernel's parameter `object`, from `shift` on */
    VALUE_ZERO
} value_kind;

typedef struct {
    value_kind kind;
    bool wraps; /* the number is right only modulo the range of its type */
    const poly *number;
    const fit *fits;
    const test *test;    /* the value is 1 if this holds and 0 if not */
    const uniform *real; /* also for a pointer that is just as it was passed */
    object *object;
    const struct cell *cells;
    int64_t shift;
    const origin *origins; /* it may be just what one of these gave */
} value;

/* One write to a variable, in front of all the earlier ones. */
typedef struct cell {
    const struct cell *earlier;
    object *object;
    int64_t low, high;
    const ir_type *type; /* NULL if nothing is known of the value */
    value value;
    unsigned axes; /* that were open */
} cell;

typedef LIST(const cell *) cell_list;

/* tracer.exits: how the code traced so far may fail to run from its start to its end. */
enum { EXIT_BREAK = 1, EXIT_CONTINUE = 2, EXIT_RETURN = 4, EXIT_STOP = 8, EXIT_ENTERED = 16 };

/* What a call gives, if it has returned by now. */
typedef struct {
    value has_returned, result;
} outcome;

/* One call. */
typedef struct {
    frame *frame;
    outcome outcome;
    bool returns_early;
    bool is_tangled;    /* it has a label, or returns from a loop or a switch: `outcome` is void */
    const effects *all; /* of the whole body, once a label has needed them */
} activation;

typedef struct {
    trace *trace;
    algebra *m;
    activation *call;
    cell_list contents; /* by object */
    cell_list trail;    /* every write, so that a branch can be undone */
    path path;
    const guard *within;
    const fit *within_fits;
    const guard *needs;
    unsigned exits;
    ir_stmt *stmt;
    int line;
    const traced_loop *loop;
    int loop_depth;
    int budget;    /* of expressions in helpers; past it, calls are not followed */
    bool is_quiet; /* accesses are not listed */
} tracer;

/* ---- trace_memory.c ---- */

value load_value(tracer *t, object *o, int64_t offset, const ir_type *type);
void store_value(tracer *t, object *o, int64_t offset, const ir_type *type, value v);
value load_var(tracer *t, ir_var *var);
void store_var(tracer *t, ir_var *var, value v);
/* Forgets the values of the variables that some effects may write. */
void forget(tracer *t, const effects *e);
/* Takes back the writes from a position in the trail on, and returns them. */
cell_list undo_writes(tracer *t, int mark);
void redo_writes(tracer *t, cell_list writes);
const origin *join_origins(tracer *t, const origin *a, const origin *b);
/* The value of `choice ? yes : no`. */
value choose_value(tracer *t, value choice, value yes, value no);
/* Carries on after two branches, both of which have been undone. */
void merge_writes(tracer *t, value choice, cell_list yes, cell_list no);

/* ---- trace_expr.c ---- */

value trace_expr(tracer *t, ir_expr *expr);
value integer_value(const poly *number);
/* NULL unless it is the same for all items, or is made of symbols. */
const uniform *uniform_value(tracer *t, value v, const ir_type *type);
/* The same value with `wraps` cleared, at the price of an assumption. */
value exact_value(tracer *t, value v, const ir_type *type);
value compare_values(tracer *t, ir_op op, value a, value b, const ir_type *type);
/* The condition that a value is not zero. */
const test *value_test(tracer *t, value v, const ir_type *type);
void trace_store(tracer *t, ir_expr *lvalue, value v);
/* Lists a use of the bytes at a pointer, whose value is `at`. */
void trace_use(tracer *t, ir_expr *pointer, value at, int64_t bytes, unsigned uses);
/* Lists the uses of arrays in code that is not traced. */
void trace_effects(tracer *t, const effects *e);

/* ---- trace_symbols.c. Each returns what it is given, but under TRACE_SYMBOLS. ---- */

/* A bit for each index, and for each loop that is being traced. */
unsigned open_axes(const tracer *t);
/* What a variable holds, where `last` is its latest write. */
value name_contents(tracer *t, value v, const cell *last, int64_t offset, const ir_type *type);
/* What a load from an array gave. `at` is its address. */
value name_load(tracer *t, value v, value at, const ir_type *type);
/* The result of an operation that polynomials lack. */
value name_result(tracer *t, value v, const ir_expr *expr, const value *operands, int count);
/* Under TRACE_BOUNDS, a symbol for `choice ? yes : no`, whose test may be NULL. Otherwise NULL. */
const poly *name_either(tracer *t, const test *choice, value yes, value no);

/* ---- trace_stmt.c ---- */

void trace_block(tracer *t, ir_block block);
void trace_stmt(tracer *t, ir_stmt *stmt);
value trace_call(tracer *t, ir_expr *call);
/* Before code that a jump can enter from anywhere in the function. */
void forget_function(tracer *t);

/* The two ways on from a condition, which trace_fork starts and trace_join ends. */
typedef struct {
    path before, after_first, second;
    const guard *needs, *second_needs;
    unsigned exits;
    int first_access, second_access;
    bool is_blind; /* nothing is known of the condition */
} fork_state;

fork_state trace_fork(tracer *t, value choice, bool first_outcome);
void trace_second_way(tracer *t, fork_state *f);
void trace_join(tracer *t, const fork_state *f);

/* ---- trace_loop.c ---- */

void trace_loop(tracer *t, ir_stmt *loop);
/* A use of `count` bytes at a pointer. */
void trace_bytes(tracer *t, ir_expr *pointer, value count, unsigned uses);

#endif
