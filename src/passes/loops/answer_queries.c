/* Answers the run-time calls of OpenMP and OpenACC as the host would, if the launching thread were
 * dealt every iteration. A team that the loop itself would make has that one thread.
 *
 * A thread's number may then only choose its own memory, which later passes take out of the loop.
 * If it is left in the items, the program wants to know how they were dealt. */
#include <string.h>

#include "passes/loops/loops.h"
#include "support/words.h"

enum { ACC_DEVICE_NONE = 0, ACC_DEVICE_HOST = 2 };

static const char of_the_program[] =
    "omp_get_num_procs* omp_get_num_devices* omp_get_initial_device* omp_get_device_num* "
    "omp_get_default_device* omp_get_wtick* acc_get_device_type*";
static const char of_a_team[] =
    "omp_get_thread_num* omp_get_num_threads* omp_get_max_threads* omp_in_parallel* "
    "omp_get_level* omp_get_active_level* omp_get_thread_limit* omp_get_dynamic*";
static const char of_a_league[] = "omp_get_team_num* omp_get_num_teams*";

static bool construct_has(const loop_view *l, const char *word)
{
    const char *construct = ir_attribute_text(l->kernel->attributes, "loop");
    return construct && starts_with(construct, "omp") && strstr(construct, word);
}

/* The prologue starts with it. */
static ir_expr *from_prologue(loop_view *l, ir_block *answers, const ir_expr *query, ir_expr *value)
{
    ir_unit *unit = l->unit;
    FOR_STATEMENTS(stmt, *answers)
        if (stmt->var && !strcmp(stmt->var->name, query->function->name))
            return ir_use(unit, stmt->var);
    const stmt_writer w = {unit, answers, query->place};
    ir_var *answer = write_unset(w, query->function->name, query->type);
    if (is_call_of(query, "omp_get_thread_num*"))
        ir_set_integer(unit, &answer->attributes, "thread_number", 1);
    if (value) {
        answers->last->value = value;
    } else {
        ir_expr *call = ir_copy_expr(unit, query);
        call_from_launcher(unit, call);
        write_stmt(w, ir_perform(unit, ir_use(unit, answer), call));
    }
    return ir_use(unit, answer);
}

static ir_expr *is_host_device(ir_unit *unit, ir_expr *kind, const ir_type *result)
{
    if (kind->type->kind == TYPE_POINTER) kind = ir_deref(unit, kind);
    if (!is_integer(kind->type)) return NULL;
    ir_expr *none = ir_binary(unit, OP_EQUAL, ir_copy_expr(unit, kind),
                              ir_integer(unit, kind->type, ACC_DEVICE_NONE));
    ir_expr *host = ir_binary(unit, OP_EQUAL, kind, ir_integer(unit, kind->type, ACC_DEVICE_HOST));
    return ir_convert(unit, ir_binary(unit, OP_OR, none, host), result);
}

static bool drop_promise(ir_stmt *stmt, void *unit)
{
    ir_unset(unit, &stmt->attributes, "parallel");
    return true;
}

/* Iterations that share a number run in order, and the program may rely on that. */
static ir_expr *break_promises(const loop_view *l, ir_expr *number)
{
    ir_walk_stmt(l->launch, &(ir_visitor){drop_promise, NULL, l->unit});
    ir_set_text(l->unit, &l->kernel->attributes, "unproven", "all");
    return number;
}

/* Of a team or league that the loop makes. */
static ir_expr *answer_for_one(loop_view *l, ir_block *answers, const ir_expr *query)
{
    ir_unit *unit = l->unit;
    const ir_type *type = query->type;
    if (loop_has(l, "chunked")) return NULL;
    if (is_call_of(query, "omp_get_num_threads* omp_get_num_teams*"))
        return ir_integer(unit, type, 1);
    if (is_call_of(query, "omp_get_team_num*") ||
        (is_call_of(query, "omp_get_thread_num*") && loop_has(l, "on_target")))
        return break_promises(l, ir_integer(unit, type, 0));
    if (is_call_of(query, "omp_get_thread_num*"))
        return from_prologue(l, answers, query, ir_integer(unit, type, 0));
    if (is_call_of(query, "omp_in_parallel* omp_get_active_level* omp_get_max_threads*") &&
        !loop_has(l, "on_target"))
        return from_prologue(l, answers, query, NULL);
    return NULL;
}

static ir_expr *answer_of(loop_view *l, ir_block *answers, const ir_expr *query, bool is_inside)
{
    if (is_call_of(query, "acc_on_device*") && query->arguments.count == 1)
        return is_host_device(l->unit, ir_copy_expr(l->unit, query->arguments.items[0]),
                              query->type);
    if (query->arguments.count || !ir_is_arithmetic(query->type)) return NULL;
    if (is_call_of(query, "omp_is_initial_device*")) return ir_integer(l->unit, query->type, 1);
    const bool makes_team = construct_has(l, "parallel") || construct_has(l, "target") ||
                            construct_has(l, "teams") || construct_has(l, "distribute");
    const bool asks_team = is_call_of(query, of_a_team);
    const bool asks_league = is_call_of(query, of_a_league);
    if (is_inside && loop_has(l, "chunked") && is_call_of(query, "omp_get_thread_num*")) {
        ir_error(l->unit, query->place,
                 "the loop uses its thread's number, and a clause chooses its team or its chunks");
        return ir_integer(l->unit, query->type, 0);
    }
    /* How many teams a league has outside a target region is the library's choice. */
    if (is_inside && asks_league && construct_has(l, "teams"))
        return construct_has(l, "target") ? answer_for_one(l, answers, query) : NULL;
    if (is_inside && asks_team && makes_team) return answer_for_one(l, answers, query);
    if (is_inside && is_call_of(query, "omp_get_team_num*") && construct_has(l, "distribute"))
        return NULL;
    return asks_team || asks_league || is_call_of(query, of_the_program)
               ? from_prologue(l, answers, query, NULL)
               : NULL;
}

typedef struct {
    loop_view *l;
    ir_block answers;
    bool is_inside;
} answerer;

/* Programs often wrap a query, so that they build without OpenMP too. */
static const ir_expr *unwrapped(const ir_expr *call)
{
    const ir_stmt *only = only_stmt(call->function->body);
    return only && only->kind == STMT_RETURN && only->value && only->value->kind == EXPR_CALL &&
                   !call->arguments.count && !only->value->arguments.count
               ? unwrapped(only->value)
               : call;
}

static bool answer(ir_expr *expr, void *context)
{
    answerer *a = context;
    const ir_expr *value = expr->kind == EXPR_CALL && is_host_call(unwrapped(expr))
                               ? answer_of(a->l, &a->answers, unwrapped(expr), a->is_inside)
                               : NULL;
    if (value) *expr = *value;
    return true;
}

static bool assign_answer(ir_stmt *stmt, void *unit)
{
    if (stmt->kind == STMT_CALL && stmt->value->kind != EXPR_CALL)
        overwrite_stmt(stmt, stmt->target ? ir_assign(unit, stmt->target, stmt->value)
                                          : ir_new_stmt(unit, STMT_BLOCK, stmt->place));
    return true;
}

void answer_queries(loop_view *l)
{
    answerer a = {.l = l};
    ir_block *body = &l->kernel->function->body;
    FOR_STATEMENTS(stmt, *body) {
        a.is_inside = stmt == l->launch;
        ir_walk_stmt(stmt, &(ir_visitor){NULL, answer, &a});
    }
    ir_walk_block(*body, &(ir_visitor){assign_answer, NULL, l->unit});
    append_block(&a.answers, take_block(body));
    *body = a.answers;
}
