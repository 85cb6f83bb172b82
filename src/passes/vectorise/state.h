/* The vectoriser runs the loop's body once, on symbols. Each variable is a set of cells that hold
 * values; each operation on values leaves a step, a line of C; and steps that nothing needs are
 * dropped at the end. So helpers are inlined, and structs and small arrays dissolve, as a matter of
 * course. Where lanes part ways, both sides run under masks and their cells are merged. */
#ifndef WEFT_PASSES_VECTORISE_STATE_H
#define WEFT_PASSES_VECTORISE_STATE_H

#include <setjmp.h>

#include "codegen/c/print.h"
#include "ir/build.h"

typedef struct step step;
typedef struct value value;
typedef struct object object;

/* ---- Steps ---- */

typedef struct step_block {
    LIST(step *) steps;
    step *owner; /* NULL for the body itself */
    int depth;
    LIST(step *) hoisted;    /* defined further in, and used out here */
    LIST(step *) invariants; /* the body's: the same for every item, so they run before the loop */
} step_block;

typedef enum {
    STEP_DEFINE,   /* a temporary: `declarator = text` */
    STEP_VARIABLE, /* the same, but updates change it, and it may have no text */
    STEP_UPDATE,   /* a statement that matters only if its variable or loop does */
    STEP_EFFECT,   /* a statement that always matters */
    STEP_IF,       /* if (text) body */
    STEP_GUARD,    /* the same, where masks make the test optional unless the body is unsafe */
    STEP_LOOP      /* for (;;) body */
} step_kind;

/* In units of one plain instruction. Scalar code pays `whole` an item. Vector code pays it once for
 * all lanes, and then `lane` for each. */
typedef struct {
    float whole, lane;
} cost;

struct step {
    step_kind kind;
    ir_place place;
    const char *declarator, *name, *text; /* FAMILY stands for the vector types' first letter */
    LIST(step *) uses, updates;
    step_block *block, *home; /* where it stands, and where all that use it can see it */
    step_block body;
    cost cost;
    bool is_unsafe;    /* it may fault or not end when no lane is on */
    bool is_wide;      /* it needs lanes of 64 bits */
    bool follows_data; /* what it gives depends on what lanes loaded, so a branch cannot guess it */
    bool is_impure, is_invariant;
    bool is_divergent; /* a loop that lanes leave at different times */
    bool is_rare;      /* its body is seldom run */
    bool is_forgotten; /* it and its body belong to a run over a loop that was thrown away */
    bool has_twin;     /* it differs between two vectors of items */
    bool is_live, is_flattened;
};

#define FAMILY '\1'

/* ---- Values ---- */

/* What an expression gives. NULL is a value that was never set. Pointers are uint64, a varying bool
 * is a mask, and a varying integer narrower than 32 bits is held in 32. */
struct value {
    const ir_type *type;
    const char *text;
    step *step;
    bool is_varying; /* lanes differ; otherwise it is a scalar */
    bool is_literal;
    bool is_usual;    /* a uniform bool that is nearly always true */
    bool is_constant; /* an integer or bool, known to be `integer` */
    int64_t integer;
    const value **parts;   /* a record: one for each leaf */
    object *object;        /* a pointer to a variable, at this many bytes into it */
    const ir_array *array; /* a pointer into this array of a flat kernel, if that is certain */

    /* The rest is further knowledge, which turns gathers into loads.
     * Lane l holds base + l * stride, wherever `valid` is NULL or true. These are uniform. */
    const value *base, *stride, *valid;
    /* Lane l holds what lane (l + phase) >> shift of `coarse` does, which is linear. */
    const value *coarse, *phase;
    int shift;
    const value *anchor; /* a varying uint64 is anchor + bias */
    /* It is `yes` where `condition` holds and `no` elsewhere. In all it has so many `pieces`, some
     * of them uniform or linear; 0 if that is too many or none is. */
    const value *condition, *yes, *no;
    int pieces;
    /* A uniform uint64 that is moving + fixed + bias, where only `moving` differs between trips. */
    const value *moving, *fixed;
    int64_t bias;
    const value *lesser, *greater; /* a mask that is lesser < greater */
};

/* Pointers to different variables, merged. Reading it ends the attempt. */
extern const value vec_conflict;

/* ---- Variables ---- */

typedef struct {
    const ir_type *type;
    const value *value;
    int birth, visit; /* by the vectoriser's clock */
    const value *other;
} cell;

typedef struct {
    cell *cell;
    const value *value;
} change;
typedef LIST(change) change_list;

/* The scalars that a type is made of. */
typedef struct {
    int64_t offset;
    const ir_type *type;
} leaf;
typedef LIST(leaf) leaf_list;

typedef enum {
    OBJECT_CELLS, /* one cell a leaf; every subscript must be a constant */
    OBJECT_LANES, /* a C array of vectors, when some subscript is not */
    OBJECT_OUTER  /* a table, or a variable from outside the loop */
} object_kind;

struct object {
    object_kind kind;
    const ir_var *var;
    leaf_list leaves;
    cell *cells;
    const value *lanes;
};

/* A stretch of code that a jump can end. `inside` is false in the lanes that have jumped. */
typedef struct scope {
    struct scope *parent;
    cell *inside;
    const value *result; /* a function: points to its result */
    bool takes_break, takes_continue, takes_return, takes_goto;
    int label;
} scope;

/* ---- One run ---- */

typedef struct {
    const value *condition;
    bool truth;
} assumption;

typedef enum { ROW_LOADED, ROW_STORED, ROW_STREAMED } row_use;

/* Elements that the items reach side by side, or nearly so. */
typedef struct {
    const value *start;
    int64_t element_bytes;
    const ir_array *array;
    row_use use;
} row;

/* What an earlier run found that a variable needs. */
enum { NEEDS_LANES = 1, NEEDS_COPY = 2 };
enum { RUN_AGAIN = 1, RUN_DECLINED };

typedef struct {
    printer *p;
    arena *memory;
    const ir_kernel *kernel;
    struct group_facts *facts;
    jmp_buf stop;
    const char *reason; /* for declining */
    int work;           /* bounds the time taken, over all runs */
    int loops;          /* how many have been made that are not unrolled */
    int clock, names;
    struct {
        int key;
        object *value;
    } *objects;
    struct {
        int key, value;
    } *needs;

    struct {
        const char *key;
        step *value;
    } *computed; /* by text, so that nothing is computed twice */

    ir_place place;
    step_block *body, *block;
    const value *mask, *item_mask; /* the lanes that are on, and those that hold items */
    scope *scope;
    change_list trail; /* what cells held before they were set */
    LIST(assumption) assumptions;
    int epoch;         /* goes up whenever memory may have changed */
    int coefficients;  /* floating loads that are hoisted */
    int repeated_nest; /* as in item_loop */
    bool may_give_way; /* this is the interior, and nothing has had an effect yet */
    bool gives_way;
    int rarity;            /* how many branches that are seldom taken enclose the code being made */
    const ir_array *array; /* the kernel's array that is being accessed, if that is known */
    LIST(row) rows;
    LIST(ir_accumulator *) accumulators; /* those that it folds into */
} vectoriser;

/* ---- steps.c. In a format, $ is a value, # that value as a vector, ` its current lane, % a string
 * and @ the family. ---- */

/* Gives up on the loop, which stays scalar. */
_Noreturn void vec_decline(vectoriser *v, const char *reason);
#define MIXED_POINTERS "a pointer may point to any of several local variables"
#define ODD_BYTES "bytes are copied or reinterpreted other than as whole scalars"
#define TOO_LARGE "it is too large with its helpers inlined"
/* Starts afresh, knowing what the variable needs. */
_Noreturn void vec_run_again(vectoriser *v, const ir_var *var, int need);
void vec_spend(vectoriser *v);
void vec_release(vectoriser *v);

const ir_type *vec_held_type(const ir_type *type);
const char *vec_lane_suffix(const ir_type *type);
value *vec_named(vectoriser *v, const ir_type *type, bool is_varying, const char *text);
value *vec_define(vectoriser *v, const ir_type *type, bool is_varying, cost c, const char *format,
                  ...);
/* The same for a step that is more than a function of its operands. */
enum { MAY_FAULT = 1, READS_MEMORY = 2, READS_VARIABLE = 4 };
value *vec_define_impure(vectoriser *v, unsigned impurity, const ir_type *type, bool is_varying,
                         cost c, const char *format, ...);
/* `count` vectors make an array; 0 makes one plain variable. `start` may be NULL. */
value *vec_variable(vectoriser *v, const ir_type *type, bool is_varying, int64_t count,
                    const value *start);
step *vec_update(vectoriser *v, step *updated, cost c, const char *format, ...);
step *vec_effect(vectoriser *v, cost c, const char *format, ...);
/* Steps go into its body until vec_close_step. */
step *vec_open_step(vectoriser *v, step_kind kind, const char *format, ...);
void vec_close_step(vectoriser *v);
bool vec_is_in_loop(const vectoriser *v);
bool vec_is_forgotten(const step *s);

/* ---- listing.c ---- */

typedef struct {
    int steps;
    bool is_wide, has_rare_side;
    double scalar, whole, lane; /* costs, with loops weighted */
} listing_summary;

/* Finds what is needed, and where it must be declared. */
listing_summary vec_finish_listing(vectoriser *v, step_block *body);
const char *vec_in_family(printer *p, const char *text, bool is_wide);
void vec_print_invariants(printer *p, const step_block *body, bool is_wide);
void vec_print_listing(printer *p, const step_block *body, bool is_wide, bool is_paired);

/* ---- pairs.c ---- */

/* Whether two vectors of items can share the body's control flow, and gain by it. */
bool vec_pair_up(const step_block *body);
/* Part of a step's text, as the second vector has it. */
const char *vec_twin_text(printer *p, const step *s, const char *text);

/* ---- arithmetic.c ---- */

const value *vec_integer(vectoriser *v, const ir_type *type, int64_t number);
const value *vec_number(vectoriser *v, const ir_type *type, double x);
const value *vec_truth(vectoriser *v, bool is_true);
bool vec_is_integer(const value *x, int64_t number);
bool vec_is_same(const value *a, const value *b);
const value *vec_unary(vectoriser *v, ir_op op, const value *a);
const value *vec_binary(vectoriser *v, ir_op op, const value *a, const value *b);
const value *vec_convert(vectoriser *v, const value *a, const ir_type *type);
const value *vec_choose(vectoriser *v, const value *condition, const value *yes, const value *no);
const value *vec_usually(vectoriser *v, const value *condition);
const value *vec_both(vectoriser *v, const value *a, const value *b);

/* ---- shapes.c: what is known of a varying integer, carried through each operation ---- */

/* A uniform uint64 sum or product in a form that suits addressing, or NULL. */
const value *vec_regroup(vectoriser *v, ir_op op, const value *a, const value *b);
/* The integers from `base` up, one a lane. */
value *vec_count_from(vectoriser *v, const ir_type *type, const value *base);
void vec_shape_binary(vectoriser *v, value *result, ir_op op, const value *a, const value *b);
/* `result` is a >> shift, or a / 2^shift. */
void vec_shape_quotient(vectoriser *v, value *result, const value *a, int64_t shift);
void vec_shape_conversion(vectoriser *v, value *result, const value *a);
void vec_shape_choice(vectoriser *v, value *result, const value *condition, const value *yes,
                      const value *no);

/* ---- builtins.c ---- */

const value *vec_divide_integers(vectoriser *v, ir_op op, const value *a, const value *b);
const value *vec_pick(vectoriser *v, ir_op builtin, const value *a, const value *b);
const value *vec_reinterpret(vectoriser *v, const value *a, const ir_type *type);
const value *vec_call_builtin(vectoriser *v, const ir_expr *call, const value *const *x);

/* ---- memory.c: scalars at addresses ---- */

const value *vec_load_memory(vectoriser *v, const value *address, const ir_type *type);
void vec_store_memory(vectoriser *v, const value *address, const value *stored);

/* ---- gathers.c ---- */

const value *vec_gather(vectoriser *v, const value *address, const ir_type *type);
void vec_scatter(vectoriser *v, const value *address, const value *stored);

/* ---- rows.c ---- */

void vec_note_row(vectoriser *v, const value *start, int64_t element_bytes, row_use use);
void vec_prefetch_rows(vectoriser *v);
/* The row that the loop should be aligned to, or NULL. */
const row *vec_leading_row(vectoriser *v);

/* ---- objects.c: variables, and anything at a pointer ---- */

leaf_list vec_leaves_of(vectoriser *v, const ir_type *type);
object *vec_declare(vectoriser *v, const ir_var *var);
const value *vec_address_of(vectoriser *v, const ir_var *var);
const value *vec_into_object(vectoriser *v, const value *offset, object *target);
const value *vec_advance(vectoriser *v, const value *pointer, const value *bytes);
/* The pointer as a number, or NULL if what it points to has no address. */
const value *vec_as_address(vectoriser *v, const value *pointer);
const value *vec_load(vectoriser *v, const value *pointer, const ir_type *type);
void vec_store(vectoriser *v, const value *pointer, const value *stored);
void vec_clear(vectoriser *v, const value *pointer, const ir_type *type);

/* ---- constants.c ---- */

/* The scalar at an offset in a variable from outside the loop, if it is a known constant. */
const value *vec_group_constant(const vectoriser *v, const ir_var *var, int64_t offset,
                                const ir_type *type);

/* ---- branches.c ---- */

cell *vec_new_cell(vectoriser *v, const ir_type *type, const value *start);
/* What the lanes that are on see in it, which may be NULL or vec_conflict. */
const value *vec_peek_cell(vectoriser *v, const cell *c);
void vec_set_cell(vectoriser *v, cell *c, const value *x);
void vec_assume(vectoriser *v, const value *condition, bool is_true);

typedef struct {
    int clock, trail, assumptions, steps;
    const value *mask;
} moment;

moment vec_now(vectoriser *v);
/* Puts cells, mask and assumptions back, and returns what older cells had become. Steps stay. */
change_list vec_rewind_to(vectoriser *v, moment then);

/* Runs both sides, each for its own lanes, and merges them. The second gives their values. */
typedef void arm(vectoriser *v, const void *context, bool side);
typedef const value *valued_arm(vectoriser *v, const void *context, bool side);
void vec_branch(vectoriser *v, const value *condition, arm *run, const void *context);
const value *vec_branch_value(vectoriser *v, const value *condition, valued_arm *run,
                              const void *context);

/* ---- control.c, loops.c, evaluate.c and folds.c ---- */

void vec_enter_scope(vectoriser *v, scope *entered);
void vec_leave_scope(vectoriser *v);
void vec_run_block(vectoriser *v, ir_block block);
const value *vec_run_call(vectoriser *v, const ir_expr *call);
void vec_run_loop(vectoriser *v, const ir_stmt *loop);
const value *vec_evaluate(vectoriser *v, const ir_expr *expr);
void vec_run_simple(vectoriser *v, const ir_stmt *stmt);
void vec_run_fold(vectoriser *v, const ir_stmt *fold);
bool vec_keeps_lane_order(const ir_accumulator *accumulator);
/* The statements that set up and empty an accumulator's vector registers, or NULL. */
const char *vec_fold_begin_text(printer *p, const ir_accumulator *accumulator);
const char *vec_fold_end_text(printer *p, const ir_accumulator *accumulator);

#endif
