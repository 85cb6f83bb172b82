/* choose-indices. It lifts inner loops while there are indices left, puts first the index that
 * walks along memory, and then weighs that against item loops. It leaves these attributes:
 *
 *   given_dimensions  the kernel's indices are no longer just its launcher's, which has so many
 *   needs_proof       a launch must prove that the kernel's items are independent
 *   scalar            vectors along the first index would lose the inner loops' unit strides
 *   numbers_items     it gives each item a number, of perhaps only 32 bits
 *   given             of an index: its position in the launcher's range
 *   depth             of an index: its position in the nest, from outside
 *   steady            of an array: an item loop's bounds are loaded from it */
#include "passes/loops/indices.h"

#include <math.h>
#include <string.h>

#include "passes/passes.h"

/* On a GPU, threads that each walk a row of their own are worse than scalar code is on a CPU. */
static const double uncoalesced_cost = 1.1;

static void look(chooser *c)
{
    if (c->trace) trace_destroy(c->trace);
    c->trace = trace_kernel(c->unit, c->kernel, TRACE_SYMBOLS);
    c->root = c->trace->points->root;
    c->accesses = find_possible_accesses(c->trace);
}

static void ask_for_proof(const chooser *c, const char *promise)
{
    if (!promise || strcmp(promise, LOOP_THREADS) != 0)
        ir_set_integer(c->unit, &c->kernel->attributes, "needs_proof", 1);
}

bool seems_independent(const chooser *c, const counted_loop *loop, const conflict_query *query)
{
    const likely_conflict found = find_likely_conflict(&c->accesses, query);
    if (!found.store) return true;
    const traced_access *store = found.store;
    ir_remark(c->unit, loop->stmt->place,
              "this loop's iterations may depend on each other, through '%s' on lines %d and %d",
              store->array ? store->array->name : store->object->var->name, store->line,
              found.other->line);
    return false;
}

/* ---- The launcher's indices ---- */

static void refuse(const chooser *c, likely_conflict found)
{
    const traced_access *store = found.store, *other = found.other;
    const ir_place place =
        store->stmt->place.line ? store->stmt->place : c->kernel->function->place;
    if (store == other)
        ir_error(c->unit, place, "two iterations may write the same element of '%s'",
                 store->array->name);
    else
        ir_error(c->unit, place,
                 "an iteration may write an element of '%s' that another %s on line %d",
                 store->array->name, other->access.is_written ? "writes" : "reads", other->line);
}

/* Returns false if it has refused the loop. */
static bool judge_given_indices(const chooser *c)
{
    const ir_kernel *kernel = c->kernel;
    FOR_EACH(array, kernel->arrays)
        if (ir_attribute_of(array->attributes, "unvouched") && !array->accumulator &&
            c->trace->arrays[array - kernel->arrays.items].is_written)
            ask_for_proof(c, NULL);
    const char *unproven = ir_attribute_text(kernel->attributes, "unproven");
    if (!unproven) return true;
    ask_for_proof(c, NULL);
    if (strcmp(unproven, LOOP_CONCURRENT) != 0 &&
        effects_of_block(c->root, kernel->function->body).prints) {
        ir_error(c->unit, kernel->function->place,
                 "the loop prints, and nothing allows its iterations another order");
        return false;
    }
    for (int d = 0; d < kernel->dimensions; d++) {
        const likely_conflict found = find_likely_conflict(
            &c->accesses, &(conflict_query){d, outer_indices(kernel, d), .trusts_promises = true});
        if (!found.store) continue;
        refuse(c, found);
        return false;
    }
    return true;
}

/* ---- More indices, and their order ---- */

static void note_change(const chooser *c)
{
    ir_kernel *kernel = c->kernel;
    if (ir_attribute_of(kernel->attributes, "given_dimensions")) return;
    ir_set_integer(c->unit, &kernel->attributes, "given_dimensions", kernel->dimensions);
    for (int d = 0; d < kernel->dimensions; d++) {
        const ir_attribute **list = &kernel->function->parameters.items[d]->attributes;
        ir_set_integer(c->unit, list, "given", d);
        ir_set_integer(c->unit, list, "depth", kernel->dimensions - 1 - d);
    }
}

static void move_parameter(ir_function *function, int from, int to)
{
    ir_var **all = function->parameters.items, *moved = all[from];
    memmove(all + to + 1, all + to, (size_t)(from - to) * sizeof *all);
    all[to] = moved;
}

static bool end_item(ir_stmt *stmt, void *context)
{
    (void)context;
    if (stmt->kind == STMT_CONTINUE) stmt->kind = STMT_RETURN;
    return stmt->kind != STMT_LOOP;
}

static void add_index(const chooser *c, const lifting *found)
{
    ir_unit *unit = c->unit;
    ir_function *function = c->kernel->function;
    note_change(c);
    ask_for_proof(c, found->promise);
    ir_expr *bounds[2];
    ir_var *index = lift(unit, found, &ir_i64, bounds);
    ir_walk_block(function->body, &(ir_visitor){.stmt = end_item});
    index->storage = VAR_PARAMETER;
    for (int end = 0; end < 2; end++) LIST_PUSH(unit->memory, index->extents, bounds[end]);
    if (refine_handovers(unit, found, index)) {
        ir_set_integer(unit, &c->kernel->attributes, "numbers_items", 1);
        ask_for_proof(c, NULL);
    }
    ir_set_integer(unit, &index->attributes, "depth", c->kernel->dimensions++);
    if (found->promise) ir_set_text(unit, &index->attributes, "parallel", found->promise);
    LIST_PUSH(unit->memory, function->parameters, index);
    move_parameter(function, function->parameters.count - 1, 0);
}

static bool is_less(double a, double b)
{
    return a < b * (1 - 1e-9);
}

/* The cheapest comes first, and the others as their stores lie in memory. Of two alike, the inner
 * comes first. */
static void order_indices(const chooser *c, const double *costs)
{
    const int count = c->kernel->dimensions;
    double keys[INDEX_AXES];
    int cheapest = 0;
    for (int d = 0; d < count; d++) {
        keys[d] = store_distance(c, d);
        if (is_less(costs[d], costs[cheapest])) cheapest = d;
    }
    keys[cheapest] = -1;
    for (int d = 1; d < count; d++)
        for (int k = d; k > 0 && is_less(keys[k], keys[k - 1]); k--) {
            const double nearer = keys[k];
            keys[k] = keys[k - 1];
            keys[k - 1] = nearer;
            note_change(c);
            move_parameter(c->kernel->function, k, k - 1);
        }
}

/* A user's reducer may tell which of two equal terms came first. */
static bool may_reorder(const ir_kernel *kernel)
{
    FOR_EACH(accumulator, kernel->accumulators)
        if ((*accumulator)->reduction == REDUCE_USER) return false;
    return kernel->arrays.count;
}

/* Returns the item loops that it has made. */
static item_nests add_parallelism(chooser *c)
{
    ir_kernel *kernel = c->kernel;
    for (lifting found; kernel->dimensions < INDEX_AXES && can_lift(c, NULL, NULL, &found); look(c))
        add_index(c, &found);

    const bool is_collapsed = ir_attribute_of(kernel->attributes, "indices");
    double costs[INDEX_AXES] = {0}, least = INFINITY;
    for (int d = 0; d < (is_collapsed ? 1 : kernel->dimensions); d++)
        least = fmin(least, costs[d] = access_cost(c, NULL, d));
    const double scalar = access_cost(c, NULL, NO_AXIS);
    const bool stays_scalar = least > scalar && has_contiguous_inner_loops(c);
    const item_nests nests = make_item_loops(c, fmin(least, uncoalesced_cost * scalar));
    FOR_EACH(nest, nests)
        for (const ir_stmt *items = *nest; items; items = inner_items(items))
            ask_for_proof(c, ir_attribute_text(items->attributes, "parallel"));
    kernel->has_groups = nests.count;
    if (!nests.count && stays_scalar) ir_set_integer(c->unit, &kernel->attributes, "scalar", 1);
    if (!is_collapsed) order_indices(c, costs);
    return nests;
}

/* ---- The report ---- */

static void describe(const chooser *c, item_nests nests)
{
    const ir_kernel *kernel = c->kernel;
    arena *memory = c->unit->memory;
    const char *text = kernel->dimensions > 1 ? "indices" : "index";
    for (int d = 0; d < kernel->dimensions; d++)
        text = arena_format(memory, "%s%s %s", text, d ? "," : "",
                            kernel->function->parameters.items[d]->name);
    FOR_EACH(nest, nests)
        text = arena_format(memory, "%s%s %d", text,
                            nest > nests.items ? ","
                            : nests.count > 1  ? "; parallel inner loops on lines"
                                               : "; a parallel inner loop on line",
                            (*nest)->place.line);
    if (ir_attribute_of(kernel->attributes, "needs_proof"))
        text = arena_format(memory, "%s; proven at launch", text);
    const char *rest = ir_attribute_text(kernel->attributes, "mapping");
    if (rest && *rest) text = arena_format(memory, "%s; %s", text, rest);
    ir_set_text(c->unit, &c->kernel->attributes, "mapping", text);
}

void choose_indices(ir_unit *unit, ir_kernel *kernel)
{
    if (!ir_is_loop(kernel) || kernel->has_groups) return;
    chooser c = {.unit = unit, .kernel = kernel};
    look(&c);
    if (judge_given_indices(&c))
        describe(&c, may_reorder(kernel) ? add_parallelism(&c) : (item_nests){0});
    trace_destroy(c.trace);
}
