/* The inspector's statements, and its entry. */
#include <string.h>

#include <stb_ds.h>

#include "analysis/scratch/inspector.h"
#include "ir/tree.h"

/* A loop that may have been left is followed for so many more trips, and then as a whole. */
enum { MOST_DOUBTFUL_TRIPS = 1024, MOST_STEPS = 400000000 };

/* A loop that has taken so long is worth a trial of its other trips as one. */
enum { STEPS_BEFORE_TRIAL = 100000 };

static const known nothing = {.kind = KNOWN_NOTHING};

static void run_block(inspector *in, ir_block block);

/* ---- Jumps ---- */

static void jump(inspector *in, landing *to)
{
    if (!to->is_reached) *to = (landing){true, in->now};
    in->is_live = false;
}

static void land(inspector *in, landing *at)
{
    if (!at->is_reached || in->failure) return;
    forget_since(in, at->since);
    at->is_reached = false;
    in->is_live = true;
}

/* Takes up the path that left the others then. */
static void resume(inspector *in, moment then)
{
    land(in, &(landing){true, then});
}

/* In a branch for n == 2, n is known. */
static void assume(inspector *in, const ir_expr *test, bool holds)
{
    if (test->kind != EXPR_BINARY || in->failure) return;
    if (test->op == (holds ? OP_AND : OP_OR)) {
        assume(in, test->a, holds);
        assume(in, test->b, holds);
    }
    if (test->op == (holds ? OP_EQUAL : OP_NOT_EQUAL) && test->a->kind == EXPR_VAR &&
        test->a->var->storage == VAR_LOCAL && test->a->type->kind == TYPE_INT &&
        test->b->kind == EXPR_CONSTANT && inspect_expr(in, test->a).kind != KNOWN_NUMBER)
        known_store(in, inspect_address(in, test->a), test->a->type, inspect_expr(in, test->b));
}

static void run_if(inspector *in, const ir_stmt *stmt)
{
    const known condition = inspect_expr(in, stmt->value);
    if (decides(in, condition)) {
        run_block(in, condition.number ? stmt->body : stmt->other);
        return;
    }
    const moment parted = in->now;
    assume(in, stmt->value, true);
    run_block(in, stmt->body);
    const bool arrives = in->is_live;
    const first_writes written =
        arrives && stmt->other.first ? writes_since(in, parted) : (first_writes){0};
    resume(in, parted);
    if (stmt->other.first) assume(in, stmt->value, false);
    run_block(in, stmt->other);
    if (!arrives || in->failure) return;
    meet_writes(in, parted, written);
    in->is_live = true;
}

static void run_from(inspector *in, const ir_stmt *first, const moment *cases);

static const ir_stmt *chosen_case(inspector *in, const ir_stmt *stmt, known subject)
{
    const ir_stmt *otherwise = NULL;
    FOR_STATEMENTS(each, stmt->body) {
        if (each->kind != STMT_CASE) continue;
        if (!each->value) otherwise = each;
        if (each->value && inspect_expr(in, each->value).number == subject.number) return each;
    }
    return otherwise;
}

static bool find_hidden_case(ir_stmt *stmt, void *is_found)
{
    *(bool *)is_found |= stmt->kind == STMT_CASE;
    return stmt->kind != STMT_SWITCH;
}

static void run_switch(inspector *in, const ir_stmt *stmt)
{
    bool has_default = false, hides_case = false;
    FOR_STATEMENTS(each, stmt->body) {
        has_default |= each->kind == STMT_CASE && !each->value;
        if (each->kind != STMT_CASE)
            ir_walk_stmt(each, &(ir_visitor){.stmt = find_hidden_case, .context = &hides_case});
    }
    if (hides_case) {
        inspector_fail(in, "a switch jumps into a block");
        return;
    }
    landing end = {0}, *outer = in->breaks;
    in->breaks = &end;
    const known subject = inspect_expr(in, stmt->value);
    const moment parted = in->now;
    if (decides(in, subject)) {
        run_from(in, chosen_case(in, stmt, subject), NULL);
    } else {
        if (!has_default) jump(in, &end);
        in->is_live = false;
        run_from(in, stmt->body.first, &parted);
    }
    in->breaks = outer;
    land(in, &end);
}

/* ---- Loops ---- */

static known goes_on(inspector *in, const ir_stmt *loop, known end)
{
    known more = {.kind = KNOWN_NUMBER, .number = 1};
    if (loop->kind == STMT_LOOP) return loop->value ? inspect_expr(in, loop->value) : more;
    const known item = known_load(in, address_of_var(in, loop->var), loop->var->type);
    if (item.kind != KNOWN_NUMBER || end.kind != KNOWN_NUMBER) return nothing;
    ir_fold(OP_LESS, loop->var->type, item.number, end.number, &more.number);
    more.sources = item.sources | end.sources;
    return more;
}

static void run_trip(inspector *in, const ir_stmt *loop)
{
    landing next = {0}, *outer = in->continues;
    in->continues = &next;
    run_block(in, loop->body);
    in->continues = outer;
    land(in, &next);
    run_block(in, loop->other);
    if (loop->kind == STMT_LOOP || !in->is_live) return;
    const known counter = address_of_var(in, loop->var);
    known item = known_load(in, counter, loop->var->type);
    item.number++;
    known_store(in, counter, loop->var->type, item);
}

/* Any number of trips: they are run until one forgets nothing that the others did not. */
static void run_any_trips(inspector *in, const ir_stmt *loop, known end)
{
    const moment head = in->now;
    for (int before = -1, after = 0; before != after && !in->failure;) {
        before = after;
        goes_on(in, loop, end);
        run_trip(in, loop);
        resume(in, head);
        after = changes_since(in, head);
    }
}

/* Often the trips differ only in what they do with other memory. If they are right for any values
 * of what has changed since `start`, and write no new byte, the loop is done. */
static bool try_other_trips(inspector *in, const ir_stmt *loop, known end, moment start)
{
    FOR_EACH(failed, in->failed_trials)
        if (*failed == loop) return false;
    if (in->is_trial) return false;
    const size_t label_bytes = (size_t)(in->unit->label_count + 1) * sizeof(landing);
    const landing *labels = arena_copy(in->unit->memory, in->labels, label_bytes);
    const int pending_gotos = in->pending_gotos;
    const snapshot saved = take_snapshot(in);
    const landing left = *in->breaks, returned = *in->returns;
    in->is_trial = true;
    for (int before = -1; before != changes_since(in, start) && !in->failure;) {
        before = changes_since(in, start);
        forget_values_since(in, start);
        goes_on(in, loop, end);
        run_trip(in, loop);
        in->is_live = true;
    }
    in->is_trial = false;
    forget_values_since(in, start);
    if (!in->failure) return true;
    LIST_PUSH(in->unit->memory, in->failed_trials, loop);
    restore_snapshot(in, saved);
    memcpy(in->labels, labels, label_bytes);
    in->pending_gotos = pending_gotos;
    *in->breaks = left;
    *in->returns = returned;
    in->failure = NULL;
    return false;
}

static void run_loop(inspector *in, const ir_stmt *loop)
{
    known end = nothing;
    if (loop->kind == STMT_ITEMS) {
        declare_storage(in, loop->var, nothing);
        known_store(in, address_of_var(in, loop->var), loop->var->type,
                    inspect_expr(in, loop->arguments.items[0]));
        end = inspect_expr(in, loop->arguments.items[1]);
    }
    landing left = {0}, *outer = in->breaks;
    in->breaks = &left;
    const int most_doubtful = loop->kind == STMT_LOOP && !loop->value ? 2 : MOST_DOUBTFUL_TRIPS;
    const moment start = in->now;
    const int64_t steps_at_start = in->steps_left;
    for (int doubtful = 0; in->is_live; run_trip(in, loop)) {
        if (--in->steps_left < 0) inspector_fail(in, "an iteration is too long to follow");
        const known more = goes_on(in, loop, end);
        if (more.kind == KNOWN_NUMBER && !more.number && decides(in, more)) break;
        if (steps_at_start - in->steps_left > STEPS_BEFORE_TRIAL &&
            try_other_trips(in, loop, end, start))
            break;
        doubtful += left.is_reached || in->returns->is_reached || in->pending_gotos;
        if (doubtful <= most_doubtful && decides(in, more)) continue;
        run_any_trips(in, loop, end);
        break;
    }
    in->breaks = outer;
    land(in, &left);
}

/* ---- Statements ---- */

static void declare(inspector *in, const ir_stmt *stmt)
{
    const ir_var *var = stmt->var;
    const known value = stmt->value ? inspect_expr(in, stmt->value) : nothing;
    declare_storage(in, var, var->length ? inspect_expr(in, var->length) : nothing);
    const known at = address_of_var(in, var);
    if (stmt->value) known_store(in, at, var->type, value);
    if (stmt->zeroed)
        known_copy(in, at, NULL, (known){.kind = KNOWN_NUMBER, .number = at.into->bytes});
}

static void move_bytes(inspector *in, const ir_stmt *stmt)
{
    ir_expr *const *operands = stmt->arguments.items;
    const known to = inspect_expr(in, operands[0]), from = inspect_expr(in, operands[1]);
    known_copy(in, to, stmt->kind == STMT_COPY ? &from : NULL, inspect_expr(in, operands[2]));
}

static void run_plain(inspector *in, const ir_stmt *stmt)
{
    known value = stmt->value ? inspect_expr(in, stmt->value) : nothing;
    FOR_EACH(argument, stmt->arguments)
        if (inspect_expr(in, *argument).kind > KNOWN_NUMBER)
            inspector_fail(in, "a local variable is updated atomically, or printed");
    if (stmt->kind == STMT_REDUCE && stmt->accumulator->var->is_group)
        known_store(in, address_of_var(in, stmt->accumulator->var), stmt->accumulator->type,
                    nothing);
    if (stmt->target) known_store(in, inspect_address(in, stmt->target), stmt->target->type, value);
}

static void run_stmt(inspector *in, const ir_stmt *stmt)
{
    if (stmt->place.line) in->place = stmt->place;
    switch (stmt->kind) {
    case STMT_DECLARE: declare(in, stmt); break;
    case STMT_BLOCK:
    case STMT_ONCE: run_block(in, stmt->body); break;
    case STMT_IF:
        if (!ir_attribute_of(stmt->attributes, "keeps_scratch")) run_if(in, stmt);
        break;
    case STMT_LOOP:
    case STMT_ITEMS: run_loop(in, stmt); break;
    case STMT_SWITCH: run_switch(in, stmt); break;
    case STMT_BREAK: jump(in, in->breaks); break;
    case STMT_CONTINUE: jump(in, in->continues); break;
    case STMT_RETURN:
        in->is_live = !ir_attribute_of(stmt->attributes, "stops");
        if (!in->is_live) break;
        if (stmt->value)
            known_store(in, address_in(in->result), stmt->value->type,
                        inspect_expr(in, stmt->value));
        jump(in, in->returns);
        break;
    case STMT_GOTO:
        in->pending_gotos += !in->labels[stmt->label].is_reached;
        jump(in, &in->labels[stmt->label]);
        break;
    case STMT_COPY:
    case STMT_FILL: move_bytes(in, stmt); break;
    default: run_plain(in, stmt);
    }
}

/* With `cases`, each case may be entered as things were then. */
static void run_from(inspector *in, const ir_stmt *first, const moment *cases)
{
    for (const ir_stmt *stmt = first; stmt && !in->failure; stmt = stmt->next) {
        if (stmt->kind == STMT_CASE) {
            if (cases) resume(in, *cases);
        } else if (stmt->kind == STMT_LABEL) {
            in->pending_gotos -= in->labels[stmt->label].is_reached;
            land(in, &in->labels[stmt->label]);
        } else if (in->is_live) {
            run_stmt(in, stmt);
        }
    }
}

static void run_block(inspector *in, ir_block block)
{
    run_from(in, block.first, NULL);
}

/* A goto that no label has met by the end leads backwards, or into a block. */
void inspect_function(inspector *in, const ir_function *function, storage *result)
{
    landing end = {0}, *outer = in->returns;
    storage *outer_result = in->result;
    const int outer_gotos = in->pending_gotos;
    const ir_place place = in->place;
    in->returns = &end;
    in->result = result;
    in->pending_gotos = 0;
    run_block(in, function->body);
    if (in->pending_gotos) inspector_fail(in, "a goto cannot be followed");
    land(in, &end);
    in->returns = outer;
    in->result = outer_result;
    in->pending_gotos = outer_gotos;
    in->place = place;
}

/* ---- The entry ---- */

static bool find_scratch(ir_stmt *stmt, void *is_found)
{
    *(bool *)is_found |=
        stmt->kind == STMT_DECLARE && ir_attribute_of(stmt->var->attributes, "scratch");
    return true;
}

bool has_scratch(ir_unit *unit, ir_kernel *kernel)
{
    bool is_found = false;
    const function_list functions = ir_functions_from(unit, kernel->function);
    FOR_EACH(each, functions)
        ir_walk_block((*each)->body, &(ir_visitor){.stmt = find_scratch, .context = &is_found});
    return is_found;
}

const char *inspect_scratch(ir_unit *unit, const ir_kernel *kernel, const void *arguments,
                            bool *matters)
{
    inspector in = {.unit = unit,
                    .arguments = arguments,
                    .argument_bytes = kernel->argument_bytes,
                    .is_given = matters,
                    .of_var = ARENA_ARRAY(unit->memory, storage *, unit->var_count),
                    .labels = ARENA_ARRAY(unit->memory, landing, unit->label_count + 1),
                    .is_live = true,
                    .steps_left = MOST_STEPS};
    const ir_function *function = kernel->function;
    for (int k = kernel->dimensions; k < function->parameters.count; k++) {
        const ir_var *parameter = function->parameters.items[k];
        address_of_var(&in, parameter).into->image = in.arguments + parameter->offset;
    }
    inspect_function(&in, function, NULL);
    end_storage(&in);
    hmfree(in.results);
    memset(matters, false, (size_t)kernel->argument_bytes);
    for (int k = 0; k < in.source_count; k++)
        if (in.decisive >> k & 1)
            memset(matters + in.sources[k].low, true,
                   (size_t)(in.sources[k].high - in.sources[k].low));
    return in.failure;
}
