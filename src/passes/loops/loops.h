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
 *   leaves_own  rounds  races  serial  excludes    the flags of <weft/abi_loop.h>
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

/* Refuses each call that no device can make, and each section that is not yet lowered. */
void refuse_host_code(loop_view *l);

/* Gives the loop a local for each own or thread-local scalar that it writes. The prologue fills it
 * and the epilogue copies it back, as far as that is needed. */
void copy_own_scalars(loop_view *l);

/* Makes the launch a nest of STMT_ITEMS, with one for each directly nested loop that is `parallel`
 * and can be. Their variables are the kernel's indices, and their bounds variables of the prologue.
 * Counters and linear variables become functions of those. */
void count_loops(loop_view *l);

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
/* A block's statements, with those of plain braces in their place. */
stmt_list flat_statements(ir_unit *unit, ir_block block);
ir_stmt *declaration_in_prologue(const loop_view *l, const ir_var *var);
bool epilogue_mentions(const loop_view *l, const ir_var *var);
/* Whether the loop's directive makes it private, so that no iteration relies on another's value. */
bool is_promised_private(const loop_view *l, const ir_var *var);
/* Whether it belongs to a thread, or lies behind a pointer that does. */
bool is_own_object(const host_object *host);

/* A new local like another variable. */
ir_var *twin_of(ir_unit *unit, const ir_var *var);
void replace_var(ir_unit *unit, ir_block block, const ir_var *var, ir_var *with);
/* The block now finds in `local` what `pointer` pointed to. */
void replace_target(ir_unit *unit, ir_block block, const ir_var *pointer, ir_var *local);

/* The launcher declines if the condition holds. */
void write_decline(loop_view *l, ir_expr *condition, const char *reason);
__attribute__((format(printf, 2, 3))) void note_mapping(loop_view *l, const char *format, ...);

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
ir_expr *is_last_iteration(const loop_view *l);
/* Runs some statements as each item ends. Their variables are declared at the body's start. */
void add_to_item_end(const loop_view *l, ir_block ending);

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
