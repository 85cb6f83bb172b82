/* Arrays whose length is known only at run time. A group's is traced back to the kernel's
 * parameters, so that the host can work it out before the launch. An item's are bound_arrays.c's.
 */
#include <stb_ds.h>

#include "analysis/points_to.h"
#include "analysis/stable.h"
#include "passes/passes.h"

enum { MAX_LENGTH_NODES = 1000 };

typedef struct {
    ir_unit *unit;
    ir_kernel *kernel;
    points *points; /* NULL until a length needs it and the next two */
    fact *facts;
    effects all;
    const char *problem; /* with the length in hand */
    int nodes;           /* of that length */
} resolver;

static const char *parameter_problem(resolver *r, ir_var *var)
{
    for (int d = 0; d < r->kernel->dimensions; d++)
        if (var == r->kernel->function->parameters.items[d])
            return arena_format(r->unit->memory, "depends on the index '%s'", var->name);
    if (uses_of(&r->all, object_of(r->points->root, var)) & USE_WRITE)
        return arena_format(r->unit->memory, "depends on '%s', which the kernel changes",
                            var->name);
    return NULL;
}

static bool resolve_expr(ir_expr *expr, void *context)
{
    resolver *r = context;
    if (r->problem) return false;
    if (++r->nodes > MAX_LENGTH_NODES) {
        r->problem = "takes too many steps to work out";
        return false;
    }
    if (expr->kind != EXPR_VAR || expr->var->storage == VAR_TABLE) return true;
    const fact f = *fact_of(&r->facts, expr->var);
    if (expr->var->storage == VAR_PARAMETER) {
        r->problem = parameter_problem(r, expr->var);
    } else if (f.value && !f.changes) {
        *expr = *ir_copy_expr(r->unit, f.value);
        ir_walk_expr(expr, &(ir_visitor){.expr = resolve_expr, .context = r});
    } else {
        r->problem =
            arena_format(r->unit->memory, "depends on '%s', which may change", expr->var->name);
    }
    return false;
}

static void resolve_length(resolver *r, ir_var *var)
{
    if (!r->points) {
        r->facts = gather_facts(r->kernel->function);
        r->points = points_solve(r->kernel);
        r->all = effects_of_block(r->points->root, r->kernel->function->body);
    }
    r->problem = NULL;
    r->nodes = 0;
    ir_walk_expr(var->length, &(ir_visitor){.expr = resolve_expr, .context = r});
}

/* Runs with a fresh solution, since the calls in a resolved length are new. */
static bool check_length_reads(ir_stmt *stmt, void *context)
{
    resolver *r = context;
    if (stmt->kind != STMT_DECLARE || !stmt->var->length || !stmt->var->is_group) return true;
    const effects reads = effects_of_expr(r->points->root, stmt->var->length);
    FOR_EACH(read, reads.regions) {
        if (!read->object->array) continue;
        ir_error(r->unit, stmt->place,
                 "the size of group array '%s' depends on the contents of '%s'; pass the size as a "
                 "scalar parameter",
                 stmt->var->name, read->object->array->name);
        break;
    }
    return true;
}

static bool visit_stmt(ir_stmt *stmt, void *context)
{
    resolver *r = context;
    if (stmt->kind != STMT_DECLARE || !stmt->var->length || !stmt->var->is_group) return true;
    resolve_length(r, stmt->var);
    if (r->problem)
        ir_error(r->unit, stmt->place,
                 "the size of group array '%s' %s; size it by the kernel's scalar parameters alone",
                 stmt->var->name, r->problem);
    return false;
}

void resolve_lengths(ir_unit *unit, ir_kernel *kernel)
{
    resolver r = {.unit = unit, .kernel = kernel};
    const int errors = unit->error_count;
    ir_walk_block(kernel->function->body, &(ir_visitor){visit_stmt, NULL, &r});
    if (r.points && unit->error_count == errors) {
        points_destroy(r.points);
        r.points = points_solve(kernel);
        ir_walk_block(kernel->function->body,
                      &(ir_visitor){.stmt = check_length_reads, .context = &r});
    }
    if (r.points) points_destroy(r.points);
    hmfree(r.facts);
}
