/* The trace of statements, other than loops, and of calls. Each is traced once. Where control can
 * arrive in several ways that are not worth following, the variables that may differ are forgotten.
 */
#include <string.h>

#include "analysis/tracer.h"

/* Expressions that are traced in helpers: a file's kernels share the first, and each gets the
 * second. */
enum { UNIT_BUDGET = 200000, KERNEL_BUDGET = 2000 };
enum { MAX_PAIRS = 4096 };

/* ---- Branches ---- */

static const guard *needs_where(tracer *t, const test *condition, bool outcome)
{
    return t->trace->scope == TRACE_BOUNDS
               ? index_guards(t->m, t->needs, condition, outcome, &t->within_fits)
               : uniform_guards(t->m, t->needs, condition, outcome, NO_AXIS);
}

/* When nothing is known of the condition, both ways are traced as if they were certain, and only
 * what they have in common stays so. */
fork_state trace_fork(tracer *t, value choice, bool first_outcome)
{
    const test *condition = value_test(t, choice, &ir_bool);
    const fork_state f = {.before = t->path,
                          .second = condition ? path_where(t->m, t->path, condition, !first_outcome)
                                              : t->path,
                          .needs = t->needs,
                          .second_needs = needs_where(t, condition, !first_outcome),
                          .exits = t->exits,
                          .first_access = t->trace->accesses.count,
                          .is_blind = !condition};
    if (condition) t->path = path_where(t->m, t->path, condition, first_outcome);
    t->needs = needs_where(t, condition, first_outcome);
    t->exits = 0;
    return f;
}

void trace_second_way(tracer *t, fork_state *f)
{
    f->after_first = t->path;
    f->second_access = t->trace->accesses.count;
    t->path = f->second;
    t->needs = f->second_needs;
}

/* If one of some others makes the same access, keeps what both are certain to do. */
static bool match_twin(traced_access *a, const traced_access *begin, const traced_access *end)
{
    bool is_found = false, stores = false;
    for (const traced_access *b = begin; a->offset && a->certain.count && b < end; b++) {
        if (a->object != b->object || a->offset != b->offset ||
            a->access.bytes != b->access.bytes || !path_equal(&a->certain, &b->certain))
            continue;
        is_found = a->has_twin = true;
        a->may_be_atomic |= b->access.is_atomic || b->may_be_atomic;
        stores |= b->is_plain_store && a->loop == b->loop;
        if (b->source && (!a->source || b->source->offset == a->offset)) a->source = b->source;
    }
    a->is_plain_store &= stores;
    return is_found;
}

static void keep_common_accesses(tracer *t, const fork_state *f)
{
    if (f->first_access == t->trace->accesses.count) return;
    traced_access *all = t->trace->accesses.items;
    traced_access *second = all + f->second_access, *end = all + t->trace->accesses.count;
    const bool is_quick = (f->second_access - f->first_access) * (end - second) <= MAX_PAIRS;
    for (traced_access *a = all + f->first_access; a < end; a++) {
        a->access.always = false;
        if (a >= second || !is_quick || !match_twin(a, second, end)) a->certain.count = 0;
    }
}

void trace_join(tracer *t, const fork_state *f)
{
    if (f->is_blind) keep_common_accesses(t, f);
    if (!(t->exits & ~EXIT_ENTERED))
        t->path = f->before;
    else if (f->is_blind)
        t->path.count = 0;
    else
        t->path = path_union(f->after_first, t->path);
    t->needs = f->needs;
    t->exits |= f->exits;
}

static bool ends_in_jump(ir_block block)
{
    const ir_stmt *last = block.last;
    return last &&
           (last->kind == STMT_BLOCK ? ends_in_jump(last->body)
                                     : last->kind == STMT_BREAK || last->kind == STMT_CONTINUE ||
                                           last->kind == STMT_RETURN || last->kind == STMT_GOTO);
}

static bool has_no_result(const outcome *o)
{
    return o->has_returned.number && !o->has_returned.number->count;
}

static outcome choose_outcome(tracer *t, value choice, outcome yes, outcome no)
{
    if (has_no_result(&yes)) yes.result = no.result;
    if (has_no_result(&no)) no.result = yes.result;
    return (outcome){choose_value(t, choice, yes.has_returned, no.has_returned),
                     choose_value(t, choice, yes.result, no.result)};
}

static void trace_if(tracer *t, const ir_stmt *stmt)
{
    const outcome before = t->call->outcome;
    value choice = trace_expr(t, stmt->value);
    const int mark = t->trail.count;
    fork_state f = trace_fork(t, choice, true);
    trace_block(t, stmt->body);
    const cell_list yes = undo_writes(t, mark);
    const outcome if_yes = t->call->outcome;
    t->call->outcome = before;
    trace_second_way(t, &f);
    trace_block(t, stmt->other);
    const cell_list no = undo_writes(t, mark);
    if (t->exits & EXIT_ENTERED) choice = (value){0};
    if (t->exits & EXIT_RETURN)
        t->call->outcome = choose_outcome(t, choice, if_yes, t->call->outcome);
    trace_join(t, &f);
    if (ends_in_jump(stmt->body)) t->needs = f.second_needs;
    if (ends_in_jump(stmt->body))
        redo_writes(t, no);
    else if (ends_in_jump(stmt->other))
        redo_writes(t, yes);
    else
        merge_writes(t, choice, yes, no);
}

/* The items that a switch sends to one of its cases, or to its default if the label is NULL. */
static path path_to_case(tracer *t, path p, value chosen, ir_expr *label, const ir_stmt *owner)
{
    if (label) {
        const value same = compare_values(t, OP_EQUAL, chosen, trace_expr(t, label), label->type);
        return path_where(t->m, p, same.test, true);
    }
    FOR_STATEMENTS(stmt, owner->body) {
        if (stmt->kind != STMT_CASE && stmt->kind != STMT_SWITCH && stmt_contains(stmt, STMT_CASE))
            return (path){0};
        if (stmt->kind != STMT_CASE || !stmt->value) continue;
        const value other = trace_expr(t, stmt->value);
        p = path_where(t->m, p, compare_values(t, OP_EQUAL, chosen, other, stmt->value->type).test,
                       false);
    }
    return p;
}

static void trace_switch(tracer *t, const ir_stmt *stmt)
{
    const value chosen = exact_value(t, trace_expr(t, stmt->value), stmt->value->type);
    const effects inside = effects_of_block(t->call->frame, stmt->body);
    const path before = t->path;
    const unsigned exits = t->exits;
    const guard *needs = t->needs;
    t->exits = 0;
    t->path.count = 0;
    forget(t, &inside);
    const int mark = t->trail.count;
    FOR_STATEMENTS(inner, stmt->body) {
        if (inner->kind != STMT_CASE) {
            trace_stmt(t, inner);
            t->needs = needs;
            continue;
        }
        if (!(t->exits & EXIT_ENTERED)) undo_writes(t, mark);
        forget(t, &inside);
        t->path = path_union(t->path, path_to_case(t, before, chosen, inner->value, stmt));
    }
    forget(t, &inside);
    if (t->exits & EXIT_ENTERED) forget_function(t);
    t->call->is_tangled |= t->exits & EXIT_RETURN;
    t->exits &= ~EXIT_BREAK;
    t->path = t->exits & ~EXIT_ENTERED ? (path){0} : before;
    t->exits |= exits;
}

void forget_function(tracer *t)
{
    activation *call = t->call;
    if (!call->all) {
        const effects all = effects_of_block(call->frame, call->frame->function->body);
        call->all = arena_copy(t->m->memory, &all, sizeof all);
    }
    forget(t, call->all);
    call->is_tangled = t->trace->has_labels = true;
    t->exits |= EXIT_ENTERED;
}

/* ---- Calls ---- */

static void leave(tracer *t, unsigned exit)
{
    t->exits |= exit;
    t->path.count = 0;
}

static void skip_call(tracer *t, const effects *summary)
{
    if (t->trace->scope == TRACE_SYMBOLS) trace_effects(t, summary);
    FOR_EACH(r, summary->regions)
        if (r->object->array)
            t->trace->arrays[r->object->array - t->trace->points->kernel->arrays.items]
                .is_incomplete = true;
    forget(t, summary);
    if (summary->asserts) leave(t, EXIT_STOP);
}

value trace_call(tracer *t, ir_expr *call)
{
    const ir_function *helper = call->function;
    value *arguments = ARENA_ARRAY(t->m->memory, value, call->arguments.count);
    for (int k = 0; k < call->arguments.count; k++)
        arguments[k] = trace_expr(t, call->arguments.items[k]);
    /* A stored pointer is its own symbol's bytes into its pool. */
    if (t->trace->scope == TRACE_SYMBOLS && ir_attribute_of(helper->attributes, "translates") &&
        call->arguments.count > 1)
        return (value){arguments[0].kind, .number = arguments[1].number, .fits = arguments[1].fits,
                       .object = arguments[0].object};
    activation *caller = t->call, callee = {.frame = frame_of_call(caller->frame, call)};
    const effects *summary = effects_of_frame(callee.frame);
    const bool gives_index = helper->result->kind != TYPE_FLOAT && helper->result != &ir_void;
    const bool matters =
        summary->regions.count || summary->reduces || summary->asserts || gives_index;
    if (t->budget <= 0 || !matters) {
        skip_call(t, summary);
        return (value){0};
    }
    const path before = t->path;
    const unsigned exits = t->exits;
    t->exits = 0;
    t->budget--;
    t->call = &callee;
    callee.outcome.has_returned = integer_value(poly_constant(t->m, 0));
    for (int k = 0; k < call->arguments.count; k++)
        store_var(t, helper->parameters.items[k], arguments[k]);
    trace_block(t, helper->body);
    t->call = caller;
    if (!(t->exits & EXIT_STOP)) t->path = before;
    t->exits = exits | (t->exits & EXIT_STOP);
    if (callee.returns_early) forget(t, summary);
    return callee.is_tangled ? (value){0} : callee.outcome.result;
}

/* ---- Statements ---- */

static void trace_reduce(tracer *t, const ir_stmt *stmt)
{
    points *p = t->trace->points;
    trace_expr(t, stmt->value);
    if (!stmt->arguments.count) return;
    const value element = exact_value(t, trace_expr(t, stmt->arguments.items[0]), &ir_i64);
    FOR_EACH(array, p->kernel->arrays) {
        if (array->accumulator != stmt->accumulator || !array->parameter->extents.count) continue;
        const int64_t bytes = array->element->bytes;
        const value at = {VALUE_POINTER,
                          .number = poly_add(t->m, poly_constant(t->m, 0), bytes, element.number),
                          .fits = element.fits, .object = object_of_array(p, array)};
        trace_use(t, NULL, at, bytes, USE_WRITE);
    }
}

static void trace_atomic(tracer *t, const ir_stmt *stmt)
{
    ir_expr **arguments = stmt->arguments.items;
    const value at = trace_expr(t, arguments[0]);
    for (int k = 1; k < stmt->arguments.count; k++) trace_expr(t, arguments[k]);
    trace_use(t, arguments[0], at, arguments[1]->type->bytes, USE_READ | USE_WRITE | USE_ATOMIC);
    if (stmt->target) trace_store(t, stmt->target, (value){0});
}

static void trace_bulk(tracer *t, const ir_stmt *stmt)
{
    ir_expr **arguments = stmt->arguments.items;
    const value count = exact_value(t, trace_expr(t, arguments[2]), &ir_u64);
    if (stmt->kind == STMT_COPY)
        trace_bytes(t, arguments[1], count, USE_READ);
    else
        trace_expr(t, arguments[1]);
    trace_bytes(t, arguments[0], count, USE_WRITE);
}

static void trace_simple(tracer *t, ir_stmt *stmt)
{
    FOR_EACH(argument, stmt->arguments) trace_expr(t, *argument);
    value v = {stmt->zeroed ? VALUE_ZERO : VALUE_UNKNOWN, .number = NULL};
    if (stmt->value) v = trace_expr(t, lossless_operand(stmt) ? stmt->value->a : stmt->value);
    if (stmt->target) trace_store(t, stmt->target, v);
    if (stmt->kind == STMT_DECLARE) store_var(t, stmt->var, v);
    if (stmt->kind == STMT_ASSERT) {
        t->path = path_where(t->m, t->path, value_test(t, v, &ir_bool), true);
        t->exits |= EXIT_STOP;
    }
    if (stmt->kind != STMT_RETURN) return;
    outcome *o = &t->call->outcome;
    *o = (outcome){integer_value(poly_constant(t->m, 1)),
                   choose_value(t, o->has_returned, o->result, v)};
    if (stmt == t->call->frame->function->body.last) return; /* the path goes on in the caller */
    t->call->returns_early = true;
    leave(t, EXIT_RETURN);
}

void trace_stmt(tracer *t, ir_stmt *stmt)
{
    ir_stmt *outer = t->stmt;
    const int outer_line = t->line;
    const char *own_file = t->trace->points->kernel->function->place.file;
    t->stmt = stmt;
    if (stmt->place.line && own_file && !strcmp(stmt->place.file, own_file))
        t->line = stmt->place.line;
    switch (stmt->kind) {
    case STMT_BLOCK:
    case STMT_ONCE: trace_block(t, stmt->body); break;
    case STMT_IF: trace_if(t, stmt); break;
    case STMT_SWITCH: trace_switch(t, stmt); break;
    case STMT_LOOP:
    case STMT_ITEMS: trace_loop(t, stmt); break;
    case STMT_CASE:
    case STMT_LABEL: forget_function(t); break;
    case STMT_BREAK: leave(t, EXIT_BREAK); break;
    case STMT_CONTINUE: leave(t, EXIT_CONTINUE); break;
    case STMT_GOTO: leave(t, EXIT_RETURN); break;
    case STMT_REDUCE: trace_reduce(t, stmt); break;
    case STMT_ATOMIC: trace_atomic(t, stmt); break;
    case STMT_COPY:
    case STMT_FILL: trace_bulk(t, stmt); break;
    default: trace_simple(t, stmt);
    }
    t->stmt = outer;
    t->line = outer_line;
}

void trace_block(tracer *t, ir_block block)
{
    const guard *needs = t->needs;
    FOR_STATEMENTS(stmt, block) trace_stmt(t, stmt);
    t->needs = needs;
}

/* ---- Kernels ---- */

static void bind_parameters(tracer *t, const ir_kernel *kernel, int axes)
{
    for (int k = 0; k < kernel->function->parameters.count; k++) {
        ir_var *parameter = kernel->function->parameters.items[k];
        const value argument = {VALUE_ARGUMENT, .object = object_of(t->call->frame, parameter)};
        store_var(t, parameter, k < axes ? integer_value(poly_axis(t->m, k)) : argument);
    }
    for (int k = 0; k < kernel->arrays.count; k++) {
        const ir_var *parameter = kernel->arrays.items[k].parameter;
        for (int d = 0; d < parameter->extents.count; d++) {
            const value extent =
                exact_value(t, trace_expr(t, parameter->extents.items[d]), &ir_i64);
            if (extent.number && !extent.fits && !poly_axes(extent.number))
                t->trace->arrays[k].extents[d] = extent.number;
        }
    }
}

static void note_written_arrays(trace *t)
{
    const ir_kernel *kernel = t->points->kernel;
    const effects all = effects_of_block(t->points->root, kernel->function->body);
    FOR_EACH(r, all.regions)
        if (r->object->array && r->uses & USE_WRITE)
            t->arrays[r->object->array - kernel->arrays.items].is_written = true;
}

trace *trace_kernel(ir_unit *unit, ir_kernel *kernel, trace_scope scope)
{
    points *p = points_solve(kernel);
    trace *result = ARENA_NEW(p->memory, trace);
    *result = (trace){.scope = scope,
                      .algebra = {.unit = unit, .memory = p->memory},
                      .points = p,
                      .arrays = ARENA_ARRAY(p->memory, traced_array, kernel->arrays.count),
                      .axes = kernel->dimensions};
    tracer t = {.trace = result,
                .m = &result->algebra,
                .call = &(activation){.frame = p->root},
                .path = {.count = 1},
                .line = kernel->function->place.line,
                .budget = KERNEL_BUDGET + UNIT_BUDGET / (unit->kernels.count + 3)};
    if (scope == TRACE_SYMBOLS) note_written_arrays(result);
    bind_parameters(&t, kernel, scope == TRACE_ONE_ITEM ? 0 : kernel->dimensions);
    trace_block(&t, kernel->function->body);
    return result;
}

void trace_destroy(trace *t)
{
    algebra_release(&t->algebra);
    points_destroy(t->points);
}
