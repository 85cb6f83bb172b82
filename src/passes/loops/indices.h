/* What the files of choose-indices share.
 *
 * The pass finds more parallelism in a loop than its directive states, in two ways. It lifts an
 * inner loop out to be an index, so that each item runs one iteration and repeats the little that
 * stands around it. Or it makes it an item loop, and the indices then name groups.
 *
 * It proves here that no value passes between iterations through a variable. Of memory it only
 * judges what is likely, and leaves the proof to the launch: see analysis/independence.h. */
#ifndef WEFT_PASSES_LOOPS_INDICES_H
#define WEFT_PASSES_LOOPS_INDICES_H

#include "analysis/independence.h"
#include "passes/loops/loops.h"

typedef struct {
    ir_unit *unit;
    ir_kernel *kernel;
    trace *trace;
    frame *root;
    possible_accesses accesses;
} chooser;

/* for (; counter OP bound; counter += step, others += theirs), or with -= if it `falls`. */
typedef struct {
    const traced_loop *traced;
    ir_stmt *stmt;
    ir_var *counter;
    ir_expr *compared, *bound, *step; /* the first is the counter, perhaps converted */
    ir_op op;
    bool falls;
    stmt_list updates;
    /* As the loop starts, if the launch's arguments decide them. Otherwise all are NULL. */
    const uniform *first, *limit, *stride;
} counted_loop;

typedef LIST(counted_loop) counted_loops;

/* The variables from outside some loops that their bodies write. */
typedef struct {
    var_list scalars;  /* each iteration sets them before it reads them, and none is read later */
    var_list partials; /* private copies of reductions */
    var_list scratch;  /* nothing else mentions them, and a launch can prove the same */
    LIST(const object *) shared; /* arrays of which iterations may have their own elements */
} written_variables;

/* ---- indices.c ---- */

/* If not, a remark says why. */
bool seems_independent(const chooser *c, const counted_loop *loop, const conflict_query *query);

/* ---- indices_counters.c ---- */

const traced_loop *traced_loop_of(const chooser *c, const ir_stmt *loop);
/* It makes so few iterations, in all, that it is better unrolled. */
bool is_tiny(const chooser *c, const traced_loop *loop);
/* False if it has another form, if its count may change while it runs, or if a jump crosses it. */
bool read_counted_loop(const chooser *c, const traced_loop *traced, counted_loop *loop);
bool is_stepped(const counted_loop *loop, const ir_var *var);
bool have_one_range(const counted_loop *a, const counted_loop *b);

/* Gives the bounds of a variable of `type` that takes one value for each iteration. They are of the
 * launch's arguments if `is_lifted`, and otherwise hold where the loop starts. */
void find_range(ir_unit *unit, const counted_loop *loop, const ir_type *type, bool is_lifted,
                ir_expr *bounds[2]);
/* Turns the loop's statement into a block: the iteration that such a variable picks. */
void keep_one_iteration(ir_unit *unit, const counted_loop *loop, ir_var *picker);

/* ---- indices_variables.c ---- */

/* False if an iteration may use what another leaves in a variable, other than a shared array. */
bool find_written_variables(const chooser *c, counted_loops loops, written_variables *written);
/* See write_handover. */
bool is_handover(const ir_stmt *stmt);
bool is_handed(const ir_var *var);
void ask_for_scratch_proof(ir_unit *unit, ir_var *var);

/* ---- indices_lifting.c ---- */

typedef struct {
    counted_loops loops; /* one after another, with one range */
    written_variables written;
    const char *promise; /* see ir/loops.h; or NULL */
    stmt_list handovers;
} lifting;

/* Whether the loops in the kernel's body can become one more index; or, with `outer`, whether those
 * in its body can become an item loop directly inside it. */
bool can_lift(const chooser *c, const counted_loop *outer, const written_variables *of_outer,
              lifting *found);
/* Leaves one iteration of each, and returns the variable that picks it. */
ir_var *lift(ir_unit *unit, const lifting *found, const ir_type *type, ir_expr *bounds[2]);
/* Tells the handovers of the new index. Returns whether any goes by its item's position. */
bool refine_handovers(ir_unit *unit, const lifting *found, ir_var *index);

/* ---- indices_cost.c. A scalar access costs 1, once for each iteration. ---- */

/* Of the accesses in a loop, or with NULL in the kernel, if neighbouring lanes or threads take
 * neighbouring points of an axis; or with NO_AXIS, in scalar code. */
double access_cost(const chooser *c, const traced_loop *loop, int axis);
/* Greater for an axis along which the stores lie further apart. */
double store_distance(const chooser *c, int axis);
/* Whether most accesses lie in inner loops, and move along memory with the innermost. */
bool has_contiguous_inner_loops(const chooser *c);

/* ---- indices_items.c ---- */

/* Makes item loops if they cost less than `flat_cost`, and returns the outermost of each nest. */
typedef LIST(const ir_stmt *) item_nests;
item_nests make_item_loops(const chooser *c, double flat_cost);

#endif
