/* The run-time calls of OpenMP and OpenACC that have one answer in the plain build, where the host
 * stands in for the device. */
#include <string.h>

#include "frontend/directives/host.h"

enum { ACC_DEVICE_NONE = 0, ACC_DEVICE_HOST = 2 };

static ir_expr *on_device(lowering *l, const call_site *call)
{
    ir_expr *kind = reusable(l, promoted(l, lower_arguments(l, call, 1)[0].expr));
    ir_expr *is_none = with_number(l, OP_EQUAL, copy_of(l, kind), ACC_DEVICE_NONE);
    return promoted(
        l, fold_binary(l, OP_OR, is_none, with_number(l, OP_EQUAL, kind, ACC_DEVICE_HOST)));
}

/* A `target` region starts with one team of one thread. */
static ir_expr *in_target(lowering *l, const char *name)
{
    bool has_threads = false, has_teams = false;
    const directive *d = l->frame->loop ? l->frame->construct : NULL;
    for (; d; d = d->outer) {
        has_threads |= d->leaves & OMP_PARALLEL;
        has_teams |= clause_of(d, "num_teams") != NULL;
        if (d->leaves & OMP_TARGET) break;
    }
    const bool asks_of_teams = is_one_of(name, "omp_get_num_teams omp_get_team_num");
    const bool asks_of_threads = is_one_of(name, "omp_get_num_threads omp_get_thread_num");
    if (!d || !(asks_of_teams ? !has_teams : asks_of_threads && !has_threads)) return NULL;
    /* The program may keep its teams apart by their numbers. */
    l->frame->loop->depends_on_order |= !strcmp(name, "omp_get_team_num");
    return number_of(l, &ir_i32, !ends_with(name, "_num"));
}

bool lower_query(lowering *l, const call_site *call, value *result)
{
    ir_expr *answer = !strcmp(call->name, "omp_is_initial_device") ? number_of(l, &ir_i32, 1)
                      : !strcmp(call->name, "acc_on_device")       ? on_device(l, call)
                                                                   : in_target(l, call->name);
    if (answer) *result = value_of(l, answer);
    return answer;
}
