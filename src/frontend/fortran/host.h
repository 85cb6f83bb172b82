/* The host's side of a file's loops: where they are, what they take from outside, and the calls of
 * their hooks. All loops are lowered before any tree is changed. */
#ifndef WEFT_FRONTEND_FORTRAN_HOST_H
#define WEFT_FRONTEND_FORTRAN_HOST_H

#include "lower.h"

namespace weft
{

struct capture {
    ir_var *var;
    tree value; /* as the host works it out */
};

/* An `omp parallel` that is not combined with a loop. */
struct host_region {
    tree *slot;
    string hook;
    tree flag; /* a variable: whether its hook is called */
};

struct host_loop {
    tree function, *slot; /* the statement that a launch stands for */
    trees around;         /* the constructs that hold it, outermost first */
    trees chain;          /* its own; none if no directive marks it */
    statements code;      /* in that case: any temporaries, and last the loop */
    host_region *region;  /* whose team it shares, if that is in sight */
    ir_place place;
    string words, hook;
    bool shares, is_optional;
    std::vector<capture> captures;
    ir_kernel *kernel;

    const counted_loop *unmarked() const
    {
        return chain.empty() ? code.back().loop.get() : nullptr;
    }
};

/* ---- liveness.cc ---- */

/* The flow of control in one procedure. */
struct flow;
std::shared_ptr<flow> flow_of(tree function);
/* Whether anything may read the value that a variable has as the loop starts. */
bool is_live_before(const flow &graph, const host_loop &loop, tree decl);
/* The same as it ends. The second does not count this loop when it runs again. */
bool is_live_after(const flow &graph, const host_loop &loop, tree decl);
bool is_live_elsewhere(const flow &graph, const host_loop &loop, tree decl);
/* Whether a pointer or another procedure may reach an automatic variable. */
bool has_escaped(const flow &graph, tree decl);
/* Whether the variable is an array's first stride, which is most often 1. */
bool is_first_stride(const flow &graph, tree t);

/* ---- changes.cc: what a loop may write ---- */

/* A variable, and then fields, and for subscripts and indirections two nodes that stand for any. */
using access_path = trees;

struct changes {
    std::vector<access_path> written, lent; /* the second to calls that may write */
    std::set<tree> declared, atomic;
    std::set<machine_mode> through_pointers; /* what it stores where a `pointer` may lead */
    bool calls;                              /* a procedure that may write what it is not given */
};

changes changes_of(const host_loop &loop);
/* By the object's own name. */
bool is_assigned(const changes &all, tree object, bool counts_calls);
/* By any name. */
bool may_change(const changes &all, const flow &graph, tree object, bool is_promised);
/* The variable that a reference starts from, or null. */
tree root_of(tree object);
/* Adds the variables that the scopes in a statement declare. */
void find_declared(tree t, std::set<tree> &into);

/* ---- loop.cc and captures.cc ---- */

struct loop_frame {
    host_loop &site;
    const flow &graph;
    changes changed;
    const char *promise;
    ir_block prologue = {}, epilogue = {};
    std::map<tree, ir_expr *> shared = {};   /* the bindings that stand for the host's variables */
    std::map<tree, ir_expr *> elements = {}; /* of allocatables that are private or reduced */
    std::set<tree> kept = {};                /* the variables that the epilogue assigns */
};

/* Makes its kernel and its captures. An optional loop that would be refused gets none. */
void lower_loop(unit_state &file, const flow &graph, host_loop &loop);

/* ---- sharing.cc: what clauses and defaults say of a variable ---- */

enum { COPY_PRIVATE = 1, COPY_FIRST = 2, COPY_LAST = 4, COPY_REDUCED = 8 };

/* The copy that the loop's own directives make, or 0. */
unsigned copy_made_by(const host_loop &loop, tree decl);
bool is_privatised_around(const host_loop &loop, tree decl);
/* Whether each of those who share the loop's iterations has its own. */
bool is_own(const host_loop &loop, tree decl);
/* Whether a region for a device works on a copy that it then drops. */
bool is_dropped_by(tree region, const trees &around, tree decl);
/* The innermost construct of that kind around the loop, or null. */
tree construct_around(const trees &around, tree_code code);

/* ---- host_code.cc ---- */

struct host_plan {
    std::vector<std::shared_ptr<host_loop>> loops;
    std::vector<std::shared_ptr<host_region>> regions;
    trees targets;
    string sketch;
};

/* Finds and lowers a procedure's loops, and adds to the sketch. */
void survey_procedure(unit_state &file, tree function, host_plan &plan);

/* ---- hooks.cc ---- */

void add_hooks(host_plan &plan);
/* Marks the lives of a procedure's large local arrays, so that they can stay on a device. */
void mark_stack_arrays(tree function);
/* A condition: that an optional loop has enough elements. */
tree is_worth_launching(const host_loop &loop);

} // namespace weft

#endif
