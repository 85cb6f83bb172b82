/* Readies a loop for the other passes. The host runs the loop's whole construct again if the
 * launcher declines, so the prologue may change nothing but its own variables. */
#include <ctype.h>
#include <string.h>

#include "ir/link.h"
#include "passes/loops/loops.h"

/* Generated symbols hold the function's name, and only the hook's is sure to be unique. */
static void name_function(const loop_view *l)
{
    const char *hook = ir_symbol_of(l->kernel->attributes);
    if (!hook) return;
    char *name = arena_format(l->unit->memory, "%s", hook);
    for (char *c = name; *c; c++)
        if (!isalnum((unsigned char)*c)) *c = '_';
    l->kernel->function->name = name;
}

static bool has_effects(loop_view *l, ir_stmt *stmt)
{
    const effects e = effects_of_stmt(view_frame(l), stmt);
    FOR_EACH(r, e.regions) {
        const host_object *host = r->object->host;
        const ir_var *capture = host && host->array ? host->array->parameter : NULL;
        const bool is_own_scalar = capture && var_has(capture, "own") &&
                                   var_has(capture, "variable") && !capture->extents.count;
        if (host && r->uses & USE_WRITE && !is_own_scalar) return true;
    }
    return e.prints || e.asserts;
}

void open_loop(loop_view *l)
{
    name_function(l);
    const char *promise = ir_attribute_text(l->launch->attributes, "parallel");
    if (!promise || strcmp(promise, LOOP_THREADS) != 0)
        ir_set_text(l->unit, &l->kernel->attributes, "unproven",
                    promise && !strcmp(promise, LOOP_CONCURRENT) ? "concurrent" : "all");
    if (loop_has(l, "unproven") || loop_has(l, "on_target"))
        ir_set_integer(l->unit, &l->kernel->attributes, "serial", 1);
    FOR_PROLOGUE(stmt, l)
    if (has_effects(l, stmt))
        ir_error(l->unit, stmt->place,
                 "working out the loop's bounds or clauses has a side effect; do that in a "
                 "statement before the loop");
}
