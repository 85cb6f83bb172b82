/* How a host function's constructs become loops and regions. plan.c chooses them, launch.c and
 * captures.c lower a loop, hooks.c writes what the host's text gains, and sketch.c describes it. */
#ifndef WEFT_FRONTEND_DIRECTIVES_HOST_H
#define WEFT_FRONTEND_DIRECTIVES_HOST_H

#include "frontend/directives/liveness.h"

/* A parameter of the loop, and the host's C that fills it. */
typedef struct {
    ir_var *var;
    const char *value;
    const char *before, *after; /* a declaration; what follows a launch. Either may be "" */
} capture;

/* Directives that hold nothing but each other, down to a loop, count as one that is combined. */
typedef struct host_loop {
    const directive *outermost, *innermost;
    unsigned leaves; /* of them all */
    const char *hook;
    bool shares;
    bool has_unseen_teams; /* it is dealt to those that another function starts */
    const char *obstacle;  /* in a region around it, or NULL */
    ir_kernel *kernel;
    /* As it is lowered: */
    function_flow *flow;
    LIST(capture) captures;
    const binding *bindings; /* of the variables from outside it */
    ir_block declarations, epilogue;
    ir_block iteration_start, iteration_end;
    bool is_chunked;
    bool depends_on_order; /* it may keep its teams apart by their numbers, but runs as one */
} host_loop;

/* Runs with `d` as each of them, from the loop's own outwards. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `d` is a name. */
#define FOR_LOOP_DIRECTIVES(d, loop) \
    for (const directive *d = (loop)->innermost; d != (loop)->outermost->outer; d = d->outer)
/* NOLINTEND(bugprone-macro-parentheses) */

/* What becomes of one directive. */
typedef struct {
    directive shown; /* as the compiler is to see it; with no name, not at all */
    bool is_rewritten;
    const char *before, *after; /* around the construct */
    const char *inside;         /* between its line and its statement */
    const char *conditions;     /* " && name", for each flag that must be set for a launch in it */
    /* The plan: */
    host_loop *loop;    /* that it is part of */
    const char *region; /* its hook */
    bool is_dissolved;  /* it is in a region for a device, which becomes plain host code */
} directive_plan;

struct host_plan {
    const directives *directives;
    directive_plan *plans; /* by number */
};

/* ---- launch.c: gives the loop its kernel, which may be refused. Without `syntax`, for the unit's
 * errors. ---- */
void lower_host_loop(lowering *l, host_loop *loop, const node *syntax);
ir_place directive_place(lowering *l, const directive *d);

/* ---- captures.c ---- */

/* What a variable from outside the loop stands for. False for a global that is used as it is. */
bool capture_variable(lowering *l, CXCursor declaration, CXCursor at, value *result);
/* Its type, with any lengths that are known only at run time. */
const c_type *captured_type(lowering *l, CXCursor declaration, CXCursor at);
void capture_typedef(lowering *l, CXCursor declaration);
ir_var *add_capture(lowering *l, const char *name, const ir_type *type, const char *text);
/* Makes them the function's parameters. */
void lay_out_captures(lowering *l, host_loop *loop);

/* ---- reductions.c and user_reductions.c: each gives what the body is to update ---- */

value capture_reduction(lowering *l, const instance *outside, const directive *d, CXCursor at);
value capture_user_reduction(lowering *l, const instance *outside, const char *identifier,
                             CXCursor at);
/* captures.c: passes the variable's address, or that of a copy. */
value capture_whole(lowering *l, const instance *outside, bool changes, CXCursor at);
/* captures.c: says what it is to the loop's threads. */
void mark_if_own(lowering *l, ir_var *parameter, const instance *outside);

/* ---- inner.c ---- */

/* Declares a private copy in a block, with the value of `first` if that is given. */
value declare_copy(lowering *l, const variable *v, const c_type *type, const value *first,
                   ir_block *block);
void assign_whole(lowering *l, value to, value from, CXCursor at);

/* ---- hooks.c: for the directives of one function, once they are planned ---- */
void write_hooks(host_plan *plan, function_flow *flow);

/* ---- sketch.c ---- */
const char *write_sketch(ir_unit *unit, c_source *source, const host_plan *plan);

#endif
