/* The `loops` stage, which makes a kernel and a launcher of each loop in the form of ir/loops.h.
 *
 * Until outline-loop, a loop stays one function: a prologue and an epilogue, which the host will
 * run, around the statement that is marked `launch`. A pass keeps the loop on the host by ir_error,
 * in the user's terms. The launcher may still decline, as long as it has changed nothing.
 *
 * Attributes that the stage gives a kernel:
 *   mapping     how it runs, for the report
 *   unproven    "all" if nothing says that its iterations are independent, and "concurrent" if only
 *               LOOP_CONCURRENT does.
 *   reads_own   what it does may depend on a value that is a thread's own
 *   leaves_own  rounds  races  serial  excludes    the flags of <weft/abi_loop.h>
 * a statement of the prologue or the epilogue:
 *   unagreed    the threads of a team may differ in what it uses
 * and a parameter, and after follow-pointers an array:
 *   unvouched   it may lead to a thread's own memory, of which a directive promises nothing */
#ifndef WEFT_PASSES_LOOPS_LOOPS_H
#define WEFT_PASSES_LOOPS_LOOPS_H

#include "analysis/host_objects.h"
#include "ir/loops.h"
#include "ir/writer.h"

/* What a pass is given. */
typedef struct loop_view {
    ir_unit *unit;
    ir_kernel *kernel;
    ir_stmt *launch;
    /* For the end of the prologue, and the start of the epilogue. See view_settle. */
    stmt_writer before, after;
    points *points; /* see view_frame */
} loop_view;

/* ---- The passes, in order ---- */

/* Names the loop, and sets `unproven`. Refuses a prologue with effects. */
void open_loop(loop_view *l);

/* Inlines the helpers that hold sections or calls for the host. Locks become critical sections. */
void gather_sections(loop_view *l);

/* Gives each run-time call that has one answer for the whole launch that answer. A variable that
 * holds omp_get_thread_num() is a `thread_number`. */
void answer_queries(loop_view *l);

/* Takes out each branch for the host whose condition the prologue can test. */
void decline_branches(loop_view *l);

/* Gives the loop a local for each own or thread-local scalar that it writes. The prologue fills it
 * and the epilogue copies it back, as far as that is needed. */
void copy_own_scalars(loop_view *l);

/* What the loop only updates gets a pointer in the prologue, with its `reduction` set, and with one
 * of these as its attribute `by_hand`. */
void reduce_by_hand(loop_view *l);
#define BY_HAND_LOCAL "local"   /* it is the prologue's */
#define BY_HAND_SHARED "shared" /* sections guarded it, so other threads may update it too */
#define BY_HAND_OWN "own"       /* nothing did, so no other name may reach it */

/* Makes the launch a nest of STMT_ITEMS, with one for each directly nested loop that is `parallel`
 * and can be. Their variables are the kernel's indices, and their bounds variables of the prologue.
 * Counters and linear variables become functions of those. */
void count_loops(loop_view *l);

/* A search for the best value, with what goes with it, becomes a reduction by hand too. */
void reduce_winners(loop_view *l);

/* An array whose length differs between items gets the greatest, which the prologue finds. */
void limit_lengths(loop_view *l);

/* The epilogue now runs the branches that end the program, and then what is critical or output. */
void defer_stops(loop_view *l);
void defer_sections(loop_view *l);

/* Atomic sections become STMT_ATOMIC. */
void make_atomics(loop_view *l);
bool is_atomic_on(ir_unit *unit, const ir_stmt *section, const ir_expr *lvalue);

/* A thread's own arrays that the loop writes and reads become locals, which are `scratch`. */
void find_scratch(loop_view *l);

/* The prologue loads the pointers that all items would, at subscripts that are not constants. */
void hoist_pointers(loop_view *l);

/* The launch now computes no value that it never reads. */
void drop_unused(loop_view *l);

/* Refuses each call that no device can make, and each use of a thread's number. */
void refuse_host_code(loop_view *l);

/* Each reduction now accumulates into a result of the launcher's, in updates that find-reductions
 * can read, and the epilogue joins that to the old value. */
void separate_reductions(loop_view *l);

/* The body now writes no variable that is declared outside it. */
void privatise(loop_view *l);

/* Makes the body the kernel's function, and the rest its launcher. */
void outline_loop(loop_view *l);

/* ---- view.c: what the passes share ---- */

typedef LIST(ir_stmt *) stmt_list;

#define FOR_PROLOGUE(stmt, l)                                                         \
    for (ir_stmt * (stmt) = (l)->kernel->function->body.first; (stmt) != (l)->launch; \
         (stmt) = (stmt)->next)

/* NULL, after an error, if no statement is marked `launch`. */
loop_view *view_open(ir_unit *unit, ir_kernel *kernel);
/* Adds what has been written `before` and `after`, and forgets the points-to solution. */
void view_settle(loop_view *l);
/* The function's frame in a points-to solution. What a reduction points to is an object apart. */
frame *view_frame(loop_view *l);

bool loop_has(const loop_view *l, const char *attribute);
bool var_has(const ir_var *var, const char *attribute);
/* Whether the block takes its address, or that of a member. */
bool takes_address(ir_block block, const ir_var *var);
/* Whether it is atomic or critical. */
bool is_section(const ir_stmt *stmt);
bool jumps_backwards(ir_unit *unit, ir_block block);
/* A block's statements, with those of plain braces in their place. */
stmt_list flat_statements(ir_unit *unit, ir_block block);
ir_stmt *declaration_in_prologue(const loop_view *l, const ir_var *var);
bool epilogue_mentions(const loop_view *l, const ir_var *var);
bool is_set_in_prologue(const loop_view *l, const ir_var *var);
/* Whether the loop's directive makes it private, so that no iteration relies on another's value. */
bool is_promised_private(const loop_view *l, const ir_var *var);
/* Whether it belongs to a thread, or lies behind a pointer that does. */
bool is_own_object(const host_object *host);

ir_expr *bytes_of_var(ir_unit *unit, const ir_var *var); /* as int64 */
/* Writers for an `if` that fills or saves scratch, and for a block that is `unagreed`. */
stmt_writer around_scratch(stmt_writer w, ir_expr *condition);
stmt_writer write_unagreed(stmt_writer w);
/* A new local like another variable. */
ir_var *twin_of(ir_unit *unit, const ir_var *var);
void replace_var(ir_unit *unit, ir_block block, const ir_var *var, ir_var *with);
/* The block now finds in `local` what `pointer` pointed to. */
void replace_target(ir_unit *unit, ir_block block, const ir_var *pointer, ir_var *local);

/* The launcher declines if the condition holds. */
void write_decline(loop_view *l, ir_expr *condition, const char *reason);
/* For a local that holds a thread's own value, and to which the epilogue only joins a result. */
void spare_agreement(const loop_view *l, const ir_var *local);
/* The launch is refused if it may touch these bytes, which the loop has stopped using. */
void write_apart(loop_view *l, ir_expr *start, ir_expr *bytes, const char *name);
__attribute__((format(printf, 2, 3))) void note_mapping(loop_view *l, const char *format, ...);

/* ---- host_calls.c ---- */

/* Whether no device can make it. */
bool is_host_call(const ir_expr *expr);
/* Whether it is such a call, of one of these symbols; see matches_one_of. */
bool is_call_of(const ir_expr *expr, const char *names);
bool calls_one_of(const ir_stmt *stmt, const char *names);
/* The first never returns. The second only writes to a stream. */
bool is_stop(const ir_stmt *stmt);
bool is_output(const ir_stmt *stmt);
/* For a call that is moved to the prologue or the epilogue. */
void call_from_launcher(ir_unit *unit, ir_expr *call);

/* ---- counters.c ---- */

/* var += amount * stride, or -= */
typedef struct {
    ir_var *var;
    ir_expr *amount, *stride; /* the second may be NULL */
    bool subtracts;
} variable_step;

/* for (; step.var `test` bound; update) */
typedef struct {
    variable_step step;
    ir_stmt *update;
    ir_op test;
    ir_expr *bound;
} loop_counter;

/* Each only reads a shape, and knows nothing of what else the loop changes. */
bool read_step(const ir_stmt *stmt, variable_step *step);
bool read_counter(const ir_stmt *loop, loop_counter *counter);

/* ---- items.c: once the launch is a nest of STMT_ITEMS ---- */

ir_block *item_body(const loop_view *l);
/* The next three are int64. The first two count in the order in which one thread would run. */
ir_expr *iteration_of_level(ir_unit *unit, const ir_stmt *items);
ir_expr *iteration_number(const loop_view *l);
ir_expr *iteration_count(const loop_view *l);
/* An int64 from 1 up, which is greatest in the last iteration, or else in the first. */
ir_expr *iteration_rank(const loop_view *l, stmt_writer w, bool wants_first);
ir_expr *is_last_iteration(const loop_view *l);
/* A block at an item's start or end that stays right if choose-indices cuts the items finer. The
 * variables that it hands over are marked `handed`, `partial` or `kept`. It knows where it is only
 * by item_position, and by a STMT_IF with the attribute `in_last_item`. */
stmt_writer write_handover(stmt_writer w);
ir_expr *item_position(const loop_view *l, stmt_writer w);
/* Runs some statements as each item ends. Their variables are declared at the body's start. */
void add_to_item_end(const loop_view *l, ir_block ending);

/* A pointer of the prologue's, to zeros. The launcher frees them on every way out. */
ir_var *allocate_array(loop_view *l, const char *name, const ir_type *type, ir_expr *count);

/* A reduction into a new variable of the launcher's, which holds the result in the epilogue. */
typedef struct {
    ir_var *result, *pointer;
} launch_result;

/* `count` is NULL for a scalar. `result` is then a value, and otherwise a pointer. */
launch_result add_result(loop_view *l, const char *name, const ir_type *type, ir_reduction kind,
                         ir_expr *count);
/* target = target `kind` term */
void write_update(stmt_writer w, ir_expr *target, ir_reduction kind, ir_expr *term);

/* ---- last_values.c ---- */

/* A number as the unsigned integer of its width, and back from one that is at least as wide. */
ir_expr *to_bits(ir_unit *unit, ir_expr *number);
ir_expr *from_bits(ir_unit *unit, ir_expr *bits, const ir_type *type);

/* Numbers that the last iteration to offer any hands to the epilogue, or else the first. */
typedef struct {
    loop_view *l;
    const char *name;
    bool wants_first;
    LIST(launch_result) halves;
} ranked_values;

/* Writes the offer of one. An iteration makes at most one for each slot, and fills slot 0 if any.
 * Returns the value for the epilogue, which is 0 if there was no offer. */
ir_expr *rank_value(ranked_values *values, stmt_writer item, int slot, ir_expr *number);

/* The epilogue is to find in `var` what the last assignment left in `twin`, its private copy.
 * `is_definite` says that the last iteration's value will do. */
void keep_last_value(loop_view *l, ir_var *var, ir_var *twin, bool is_definite);

/* ---- updates.c ---- */

/* How a block updates what a pointer points to. */
typedef struct {
    ir_reduction kind;   /* REDUCE_NONE if it does anything else with it */
    unsigned nan_styles; /* see find_reductions.h */
    bool compares;       /* a floating minimum or maximum, whose ties are decided by their order */
    bool takes_ties;
    bool has_signed_terms; /* one may be -0 */
} update_form;

/* With REDUCE_NONE, the first update decides. It changes nothing. */
update_form read_updates(ir_unit *unit, ir_block block, ir_var *pointer, ir_reduction kind);

#endif
