/* The accesses of a launch one by one, and the values that it does not change. Both rest on the
 * view's points-to solution, which knows calls by their addresses. */
#ifndef WEFT_PASSES_LOOPS_USES_H
#define WEFT_PASSES_LOOPS_USES_H

#include "passes/loops/loops.h"

typedef struct {
    ir_expr *lvalue; /* NULL for all that a call, a copy or an atomic statement touches */
    ir_stmt *stmt;
    ir_stmt *section; /* the outermost around it, or NULL */
    effects where;
    bool is_written;
} memory_use;

typedef struct {
    loop_view *l;
    frame *root;
    effects all;
    bool keeps_indices;    /* a steady value may then differ from item to item */
    LIST(memory_use) list; /* in the order of the text */
    struct launch_variable {
        const ir_var *key;
        struct {
            bool is_inner; /* declared in the launch */
            int writes;    /* any but to the whole, by name, counts twice */
            ir_expr *value;
        } value;
    } *variables;
} launch_uses;

launch_uses find_uses(loop_view *l);
void forget_uses(launch_uses *uses);

bool uses_may_meet(const memory_use *a, const memory_use *b);
/* Whether it is a variable that the loop names, rather than memory behind a pointer. */
bool is_named_object(const object *o);
bool uses_host_memory(const memory_use *use);
/* Whether each item has its own: it is declared in the launch, or is a variable that that writes.
 */
bool varies_by_item(launch_uses *uses, const ir_var *var);
/* A copy that the prologue can evaluate, if the value is the same throughout the launch; or NULL.
 */
ir_expr *steady_value(launch_uses *uses, ir_expr *expr);
/* A test that holds if evaluating it would fault; or NULL if no test can tell. */
ir_expr *would_fault(ir_unit *unit, ir_expr *steady);
/* Whether threads may differ in it. */
bool depends_on_thread(const loop_view *l, ir_expr *steady);

#endif
