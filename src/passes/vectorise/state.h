/* The vectoriser runs the loop's body once, on symbols. Each variable is a set of cells that hold
 * values, and each operation on values leaves a step: a statement that declares a temporary. So
 * helpers are inlined, and structs and small arrays dissolve, as a matter of course. Where lanes
 * part ways, both sides run under masks and their cells are merged.
 *
 * When a run finds that something cannot be done in vectors, it notes what is needed and starts
 * again: a variable then gets a copy in memory for each lane, or a statement runs lane by lane. */
#ifndef WEFT_PASSES_VECTORISE_STATE_H
#define WEFT_PASSES_VECTORISE_STATE_H

#include <setjmp.h>

#include "analysis/affine.h"
#include "analysis/cost.h"
#include "ir/writer.h"
#include "passes/vectorise/blocks.h"
#include "passes/vectorise/vectorise.h"

typedef struct step step;
typedef struct value value;
typedef struct object object;

/* ---- Steps ---- */

/* A block that steps are going into. Its statement joins the parent once it is closed. */
typedef struct region {
    ir_block *block;
    ir_stmt *owner; /* NULL for the body itself */
    struct region *parent;
    int depth;
} region;

/* In units of one plain instruction. Scalar code pays `whole` an item. Vector code pays it once for
 * all lanes, and then `lane` for each. */
typedef struct {
    float whole, lane;
} cost;

/* What is known of a temporary's declaration. */
struct step {
    ir_stmt *declaration;
    LIST(step *) uses;
    region *region;
    bool is_variable;  /* later steps set it */
    bool follows_data; /* what it gives depends on what lanes loaded, so a branch cannot guess it */
    bool is_impure;
    bool is_invariant; /* the same for every item, so it runs before the loop */
    bool is_forgotten; /* it belongs to a run over a loop that was thrown away */
};

/* ---- Values ---- */

/* What an expression gives. NULL is a value that was never set. Pointers are uint64, a varying bool
 * is a mask, and a varying integer narrower than 32 bits is held in 32. */
struct value {
    const ir_type *type;
    const ir_expr *expr; /* a constant, a temporary, or part of a variable from outside */
    step *step;
    bool is_varying;  /* lanes differ; otherwise it is a scalar */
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
    const value *anchor; /* a varying uint64, or a uniform signed integer, is anchor + bias */
    /* It is `yes` where `condition` holds and `no` elsewhere. In all it has so many `pieces`, some
     * of them uniform or linear; 0 if that is too many or none is. */
    const value *condition, *yes, *no;
    int pieces;
    /* A uniform uint64 that is moving + fixed + bias, where only `moving` differs between trips. */
    const value *moving, *fixed;
    int64_t bias;
    bool follows_item;             /* `moving` is a constant times the item in lane 0 */
    const value *lesser, *greater; /* a mask that is lesser < greater */
};

/* Pointers to different variables, merged. Reading it puts them in memory. */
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
    OBJECT_CELLS,  /* one cell a leaf; every subscript must be a constant */
    OBJECT_LANES,  /* an array of vectors, when some subscript is not */
    OBJECT_MEMORY, /* a copy for each lane, when it needs an address or has no fit leaves */
    OBJECT_OUTER   /* a table, or a variable from outside the loop */
} object_kind;

struct object {
    object_kind kind;
    ir_var *var;
    leaf_list leaves;
    cell *cells;
    const value *lanes;   /* OBJECT_LANES: the array. OBJECT_MEMORY: the first lane's address */
    const ir_expr *outer; /* OBJECT_OUTER: the lvalue that holds it */
};

/* The statements from `first` up to `end`, which may be NULL. */
typedef struct {
    const ir_stmt *first, *end;
} stretch;

/* A statement or a helper that is being run, and could run lane by lane instead. */
typedef struct site {
    const struct site *parent;
    const ir_stmt *stmt;
    ir_function *helper;
} site;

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

/* Elements that the items access side by side, or nearly so. */
typedef struct {
    const value *start;
    int64_t element_bytes;
    const ir_array *array;
    const kernel_access *access; /* or NULL */
    row_use use;
} row;

/* An accumulator that stays in vector registers while the loops run. */
typedef struct {
    ir_accumulator *accumulator;
    int element;   /* of an array whose elements are held apart; otherwise -1 */
    ir_var *lanes; /* NULL if it does not */
} held_accumulator;

/* Lane l's scalar is at base + l * stride, in the kernel's memory or in an array of vectors. */
typedef struct {
    const value *base, *stride; /* the first is NULL if not known, and the second for none */
    const ir_type *type;
    const ir_array *array; /* or NULL */
    const object *lanes;   /* or NULL */
} memory_place;

typedef struct {
    memory_place place;
    const value *value, *mask;
    const region *region;
    ir_stmt *unread_store; /* or NULL */
} known_contents;

/* A parameter that vector code takes to have its `expected` value. */
typedef struct {
    const ir_var *parameter;
    const ir_expr *outer; /* the lvalue that holds it */
} expectation;

/* What an earlier run found that a variable needs. */
enum { NEEDS_LANES = 1, NEEDS_COPY = 2, NEEDS_MEMORY = 4 };
enum { RUN_AGAIN = 1, RUN_DECLINED };
enum { RECENT_CONSTANTS = 251 };

/* A vector's `count`: lanes for each 64 bits. */
typedef enum { FAMILY_WIDE = 1, FAMILY_NARROW = 2 } family;

typedef struct {
    ir_unit *unit;
    arena *memory;
    const ir_kernel *kernel;
    struct group_facts *facts;
    family family;
    ir_var *first, *end, *item; /* int64: the row's bounds, and the item in lane 0 */
    int repeated_nest;          /* its number from 1, if it stands in a loop of group code */

    /* Kept from run to run. */
    jmp_buf stop;
    const char *reason; /* for staying scalar */
    ir_place blamed;
    int work;  /* bounds the time taken */
    int loops; /* how many have been made that are not unrolled */
    int clock;
    struct {
        int key, value;
        const char *reason; /* for NEEDS_MEMORY */
        ir_place place;
    } *needs;
    struct {
        const void *key; /* its first statement, or a helper */
        struct outline *value;
    } *outlines;
    struct {
        const ir_function *key;
        ir_var *value;
    } *results;
    const value *constants[RECENT_CONSTANTS]; /* by hash, which only saves memory */
    surveyor sizes;
    bool spares_helpers; /* large ones are not inlined */
    LIST(held_accumulator) accumulators;
    ir_var *turn; /* of the group's loop */
    var_list trails;
    LIST(expectation) expectations;

    struct {
        int key;
        object *value;
    } *objects;
    struct {
        const ir_var *key;
        step *value;
    } *steps;
    struct {
        uint64_t key;
        step *value;
    } *computed; /* by hash, so that nothing is computed twice */
    LIST(step *) made;
    var_list mixed;     /* what the pointers of any vec_conflict point to */
    int64_t lane_bytes; /* of the variables that are in memory */

    ir_place place;
    ir_block *invariants;
    region *body, *region;
    const value *mask, *item_mask; /* the lanes that are on, and those that hold items */
    ir_var *lane;                  /* that vec_lane has mentioned since the last vec_each_lane */
    scope *scope;
    const site *site;
    change_list trail; /* what cells held before they were set */
    LIST(assumption) assumptions;
    int epoch; /* goes up whenever memory may have changed */
    LIST(known_contents) known;
    int coefficients;  /* floating loads that are hoisted */
    bool may_give_way; /* this is the interior, and nothing has had an effect yet */
    bool gives_way;
    int rarity;            /* how many branches that are seldom taken enclose the code being made */
    const ir_array *array; /* the kernel's array that is being accessed, if that is known */
    const kernel_access *access; /* and how, if that is too */
    LIST(row) rows;
    bool is_counted; /* see is_counted_row */
} vectoriser;

/* ---- steps.c ---- */

/* Forgets all that belongs to one run. Steps go into `body`, or `invariants` if they can. */
void vec_begin_run(vectoriser *v, ir_block *invariants, ir_block *body);
void vec_release(vectoriser *v);

const ir_type *vec_held_type(const ir_type *type);
/* The vector that holds it. */
const ir_type *vec_type(const vectoriser *v, const ir_type *type);
/* New expressions: a value; that as a vector; and the number of lanes. */
ir_expr *vec_read(const vectoriser *v, const value *x);
ir_expr *vec_spread(const vectoriser *v, const value *x);
ir_expr *vec_lane_count(const vectoriser *v, const ir_type *type);
/* A call of the family's `name`, with the ending for the type `of` unless that is NULL. It has
 * effects if its result is void. */
ir_expr *vec_support(const vectoriser *v, const char *name, const ir_type *of,
                     const ir_type *result, ir_expr *const *arguments);
ir_expr *vec_any(const vectoriser *v, const value *mask);

value *vec_named(vectoriser *v, const ir_type *type, const ir_expr *expr);
value *vec_define(vectoriser *v, const ir_type *type, cost c, ir_expr *expr);
/* The same for a step that is more than a function of its operands. */
enum { MAY_FAULT = 1, READS_MEMORY = 2, READS_VARIABLE = 4 };
value *vec_define_impure(vectoriser *v, unsigned impurity, const ir_type *type, cost c,
                         ir_expr *expr);
value *vec_variable(vectoriser *v, const ir_type *type, bool is_varying, const value *start);
value *vec_array(vectoriser *v, const ir_type *type, int64_t count);
/* Each adds a step and returns it. The first must change only temporaries. */
ir_stmt *vec_update(vectoriser *v, cost c, ir_stmt *stmt);
ir_stmt *vec_effect(vectoriser *v, cost c, ir_stmt *stmt);
void vec_assign(vectoriser *v, const value *variable, const value *x);
ir_stmt *vec_break_unless(const vectoriser *v, ir_expr *condition);
void vec_mark(const vectoriser *v, ir_stmt *stmt, const char *attribute);
/* Steps go into its body until vec_close. */
ir_stmt *vec_open(vectoriser *v, ir_stmt_kind kind, ir_expr *condition);
void vec_close(vectoriser *v);
bool vec_is_in_loop(const vectoriser *v);

/* ---- lanes.c: what cannot be done in vectors ---- */

/* The current lane of a value. */
ir_expr *vec_lane(vectoriser *v, const value *x);
/* The same, worked out in scalars as far as it is plain arithmetic. That needs no wide vectors. */
ir_expr *vec_lane_afresh(vectoriser *v, const value *x);
/* The current lane of a vector variable, as an lvalue. */
ir_expr *vec_lane_of(vectoriser *v, ir_expr *vector);
/* A block that runs the statement for each lane that is on. `reason` may be NULL. */
ir_stmt *vec_each_lane(vectoriser *v, const value *mask, const char *reason, ir_stmt *stmt);
/* A variable whose lanes that are on get `scalar`, an expression of vec_lane. */
const value *vec_by_lane(vectoriser *v, cost c, const char *reason, ir_expr *scalar);

/* The whole loop stays scalar. */
_Noreturn void vec_give_up(vectoriser *v, const char *reason);
/* Starts afresh, with the innermost statement or helper that can do so running lane by lane. */
_Noreturn void vec_decline(vectoriser *v, const char *reason);
/* Starts afresh, knowing what the variable needs. `reason` goes with NEEDS_MEMORY. */
_Noreturn void vec_run_again(vectoriser *v, const ir_var *var, int need, const char *reason);
/* Says that a pointer went into a vec_conflict; and starts afresh with all such in memory. */
void vec_note_mixed(vectoriser *v, const value *pointer);
_Noreturn void vec_unmix(vectoriser *v);
/* Starts afresh without inlining large helpers, or else gives up. */
_Noreturn void vec_shrink(vectoriser *v);
void vec_spend(vectoriser *v);

/* If statements from the first on must run lane by lane, runs them, and moves `first` past them. */
bool vec_run_apart(vectoriser *v, stretch *code);
/* The same for a helper, whose parameters and result have been declared. */
bool vec_call_apart(vectoriser *v, ir_function *helper);

/* ---- outline.c ---- */

/* A variable that outlined code uses and does not declare. */
typedef struct {
    ir_var *var;
    bool is_written, is_addressed;
} capture;

/* Its function has a parameter for each capture. */
typedef struct outline {
    ir_function *function;
    LIST(capture) captures;
    stretch code;
    const char *reason;
} outline;

/* Otherwise it is passed by its address. */
bool is_passed_by_value(const capture *c);
/* Copies statements into a helper, or returns NULL if a jump leaves them. The variables that they
 * declare for later statements are captures. */
outline *outline_code(ir_unit *unit, stretch code);

/* ---- copies.c and strips.c ---- */

/* `body` runs for each value of `item`. In a flat kernel, `call` gives the other parameters. */
typedef struct {
    ir_var *item;
    ir_block body;
    const ir_expr *call;
    int64_t most_items;
} item_loop;

/* The body in vectors, and what must run before a loop over it. */
typedef struct {
    ir_block invariants, body;
    block_cost cost;
    bool is_wide, has_lane_memory;
} body_copy;

typedef struct {
    body_copy masked, whole, interior;
    ir_var *items, *head; /* the masked copy's mask, and how many items precede an aligned vector */
    ir_block before, after; /* around all the rows */
    family family;
    int least_bytes; /* the narrowest register on which it beats scalar code */
    bool is_wide, is_unrolled, is_aligned, is_pairable, has_interior;
} vector_loop;

/* False if scalar code is needed, or would be faster. */
bool vec_make_loop(vectoriser *v, const item_loop *items, vector_loop *loop);
/* Replaces the item loop `row`, which is or stands in `nest`, and writes the nest. */
void vec_strip_mine(const vectoriser *v, const vector_loop *loop, stmt_writer w, ir_stmt *nest,
                    ir_stmt *row);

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
/* Whether two such values differ by a constant, which is b - a. */
bool vec_find_distance(vectoriser *v, const value *a, const value *b, int64_t *distance);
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

/* A read of an address, which need not be aligned. */
ir_expr *vec_scalar_at(const vectoriser *v, ir_expr *address, const ir_type *type);
const value *vec_load_memory(vectoriser *v, const value *address, const ir_type *type);
void vec_store_memory(vectoriser *v, const value *address, const value *stored);

/* ---- forwarding.c ---- */

/* What the lanes that are on would load, or NULL. */
const value *vec_recall(vectoriser *v, const memory_place *place);
/* Each follows the step that made the access. The first returns what it is given. */
const value *vec_note_load(vectoriser *v, const memory_place *place, const value *loaded);
void vec_note_store(vectoriser *v, const memory_place *place, const value *stored);
/* Later code may not run, so it replaces none of the stores so far. */
void vec_keep_stores(vectoriser *v);
/* For a step that may read or write anything. */
void vec_forget_memory(vectoriser *v);

/* ---- gathers.c ---- */

/* Makes a dear load, but only in a loop's first trip if it gives the same in each. */
typedef const value *loader(vectoriser *v, const value *address, const ir_type *type);
const value *vec_load_once(vectoriser *v, const value *address, const ir_type *type, loader *load);
const value *vec_gather(vectoriser *v, const value *address, const ir_type *type);
void vec_scatter(vectoriser *v, const value *address, const value *stored);

/* ---- rows.c ---- */

void vec_note_row(vectoriser *v, const value *start, int64_t element_bytes, row_use use);
void vec_prefetch_rows(vectoriser *v);
/* Sets `head` so that the first row that is stored is aligned, if there is one. */
bool vec_align_rows(vectoriser *v, ir_var *head);

/* ---- objects.c: variables, and anything at a pointer ---- */

leaf_list vec_leaves_of(vectoriser *v, const ir_type *type);
void vec_declare(vectoriser *v, ir_var *var);
/* From now on the variable is what the lvalue holds, until an item writes to it. */
void vec_borrow(vectoriser *v, ir_var *parameter, const ir_expr *lvalue);
/* Gives it a copy in memory for each lane, and points to those. `reason` may be NULL. */
const value *vec_declare_in_memory(vectoriser *v, ir_var *var, const char *reason);
const value *vec_address_of(vectoriser *v, ir_var *var);
const value *vec_into_object(vectoriser *v, const value *offset, object *target);
/* `bytes` is a multiple of `grain`. */
const value *vec_advance(vectoriser *v, const value *pointer, const value *bytes, int64_t grain);
/* Whether the pointer is a number without more ado; and that number, if need be by starting afresh
 * with its variable in memory. The last is only for reading. */
bool vec_has_address(const vectoriser *v, const value *pointer);
const value *vec_as_address(vectoriser *v, const value *pointer, const char *reason);
const value *vec_as_source(vectoriser *v, const value *pointer, const char *reason);
const value *vec_load(vectoriser *v, const value *pointer, const ir_type *type);
void vec_store(vectoriser *v, const value *pointer, const value *stored);
/* memmove and memset. The bytes are thought to hold elements of the type, which may be void. */
void vec_copy(vectoriser *v, const value *to, const value *from, const value *bytes,
              const ir_type *element);
void vec_fill(vectoriser *v, const value *to, const value *byte, const value *bytes,
              const ir_type *element);
#define ODD_BYTES "its bytes are copied or reinterpreted other than as whole scalars"

/* ---- constants.c ---- */

/* What all of a kernel's loops want to know of its group variables. */
struct group_facts *find_group_facts(ir_unit *unit, const ir_kernel *kernel);
/* The scalar at an offset in a variable from outside the loop, if it is a known constant. */
const value *vec_group_constant(const vectoriser *v, ir_var *var, int64_t offset,
                                const ir_type *type);

/* ---- branches.c ---- */

cell *vec_new_cell(vectoriser *v, const ir_type *type, const value *start);
/* What the lanes that are on see in it, which may be NULL or vec_conflict. */
const value *vec_peek_cell(vectoriser *v, const cell *c);
void vec_set_cell(vectoriser *v, cell *c, const value *x);
void vec_assume(vectoriser *v, const value *condition, bool is_true);

typedef struct {
    int clock, trail, assumptions;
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

/* ---- control.c, loops.c, evaluate.c and reductions.c ---- */

void vec_enter_scope(vectoriser *v, scope *entered);
void vec_leave_scope(vectoriser *v);
void vec_run_block(vectoriser *v, ir_block block);
void vec_run_stretch(vectoriser *v, stretch code);
const value *vec_run_call(vectoriser *v, const ir_expr *call);
/* A STMT_LOOP; or a label and all that follows it up to `end`, which a goto repeats. */
void vec_run_loop(vectoriser *v, stretch loop);
const value *vec_evaluate(vectoriser *v, const ir_expr *expr);
void vec_run_simple(vectoriser *v, const ir_stmt *stmt);
void vec_run_reduce(vectoriser *v, const ir_stmt *reduce);
/* Adds the statements that set up the accumulators' vector registers, and that empty them. */
void vec_hold_accumulators(vectoriser *v, ir_block *before, ir_block *after);

#endif
