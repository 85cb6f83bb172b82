/* The run-time calls of OpenMP whose answers depend on the directives around them. The passes,
 * which do not see those, answer the rest. In the plain build the host stands in for the device. */
#include <string.h>

#include "frontend/directives/host.h"

/* A `target` region starts with one team of one thread. */
static ir_expr *in_target(lowering *l, const char *name)
{
    bool has_threads = false, has_teams = false;
    const directive *d = l->frame->construct;
    for (; d; d = d->outer) {
        has_threads |= d->leaves & OMP_PARALLEL;
        has_teams |= clause_of(d, "num_teams") != NULL;
        if (d->leaves & OMP_TARGET) break;
    }
    const bool asks_of_teams = is_one_of(name, "omp_get_num_teams omp_get_team_num");
    const bool asks_of_threads = is_one_of(name, "omp_get_num_threads omp_get_thread_num");
    if (!d || !(asks_of_teams ? !has_teams : asks_of_threads && !has_threads)) return NULL;
    return number_of(l, &ir_i32, !ends_with(name, "_num"));
}

static void write_clauses(FILE *out, const host_loop *loop, const char *names)
{
    FOR_LOOP_DIRECTIVES(d, loop)
    FOR_EACH(c, d->clauses)
        if (is_one_of(c->name, names)) fprintf(out, " %s(%s)", c->name, c->argument);
}

/* What a clause is granted is the library's choice, so the host asks it in a construct like the
 * loop's. */
static ir_expr *ask_host(lowering *l, const char *name)
{
    host_loop *loop = l->frame->loop;
    const directive *team = directive_around(l->frame->construct, OMP_PARALLEL);
    const bool is_asked = !strcmp(name, "omp_get_num_teams") ? loop->leaves & OMP_TEAMS
                          : !strcmp(name, "omp_get_thread_limit")
                              ? loop->leaves & OMP_TARGET
                              : !strcmp(name, "omp_get_num_threads") &&
                                    loop->leaves & OMP_PARALLEL && loop->is_chunked &&
                                    team->number <= loop->innermost->number;
    if (!is_asked || l->frame->is_in_head) return NULL;
    FOR_LOOP_DIRECTIVES(d, loop)
    if (clauses_have_effects(d)) return NULL;
    const char *answer = arena_format(l->memory, "weft_%s", name);
    FOR_EACH(known, loop->captures)
        if (!strcmp(known->value, answer)) return ir_use(l->unit, known->var);

    arena_text text;
    FILE *out = arena_open_text(&text);
    fprintf(out, "int %s = 1; ", answer);
    if (loop->leaves & OMP_TARGET) fprintf(out, "\n#pragma omp target map(%s)", answer);
    if (loop->leaves & OMP_TEAMS) fputs("\n#pragma omp teams", out);
    if (loop->leaves & OMP_TEAMS) write_clauses(out, loop, "num_teams thread_limit");
    fputs("\n#pragma omp parallel", out);
    write_clauses(out, loop, "num_threads");
    fprintf(out, "\n#pragma omp atomic write\n%s = %s(); ", answer, name);
    ir_var *var = add_capture(l, name, &ir_i32, answer);
    loop->captures.items[loop->captures.count - 1].before = arena_close_text(l->memory, &text);
    return ir_use(l->unit, var);
}

bool lower_query(lowering *l, const call_site *call, value *result)
{
    if (!l->frame->loop) return false;
    ir_expr *answer = in_target(l, call->name);
    if (!answer) answer = ask_host(l, call->name);
    if (answer) *result = value_of(l, answer);
    return answer;
}
