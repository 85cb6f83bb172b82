/* The hooks of `parallel` regions: whether one thread is to run each, and who is in its team. */
#include <errno.h>

#include "runtime/core/lock.h"
#include "runtime/loops/alone.h"
#include "runtime/loops/hooks.h"

/* Of a region that one thread may run. */
struct region_state {
    struct region_state *older; /* keeps those of an unloaded library from looking like leaks */
    atomic_bool keeps_team;
    struct region_history history;
};

static struct region_state *state_create(const weft_abi_region *region)
{
    static struct region_state *newest;
    alone_bind(region);
    runtime_start();
    runtime_lock();
    struct region_state *state = *region->state;
    if (!state && (state = calloc(1, sizeof *state))) {
        state->older = newest;
        newest = state;
        __atomic_store_n(region->state, state, __ATOMIC_RELEASE);
    }
    runtime_unlock();
    return state;
}

static struct region_state *state_of(const weft_abi_region *region)
{
    struct region_state *state = __atomic_load_n(region->state, __ATOMIC_ACQUIRE);
    return state ? state : state_create(region);
}

void region_keep_team(const weft_abi_region *region)
{
    if (!atomic_exchange(&state_of(region)->keeps_team, true))
        log_info("%s:%u: the region keeps its team from now on, since the host has run one of its "
                 "loops",
                 region->file, region->line);
}

static void choose_team(struct team *team, bool is_outermost)
{
    const weft_abi_region *region = team->region;
    if (!(region->flags & WEFT_ABI_REGION_ALONE) || floating_obstacle(true)) return;
    struct region_state *state = state_of(region);
    if (!state || state->keeps_team) return;
    if (is_outermost && !(region->flags & WEFT_ABI_REGION_ROUNDS))
        placement_begin_region(&state->history, team);
    team->is_alone = !team->is_as_written;
}

static void lend_rests(struct team *team, struct desk *desk)
{
    if (!desk || desk->rests.is_taken) return;
    team->rests = &desk->rests;
    team->rests->is_taken = true;
    team->loops_passed = team->rests->loops_passed;
    rests_update(team->rests, placement_era());
}

static bool open_region(struct host_thread *thread, const weft_abi_module *module,
                        struct team *team)
{
    const int error = errno;
    const bool is_outermost = module->level() == 0;
    if (!thread->is_busy) choose_team(team, is_outermost);
    if (!thread->is_busy && !team->is_alone && thread->region_depth < MOST_SEATS)
        lend_rests(team, thread_desk(thread));
    thread->opens_alone = team->is_alone && is_outermost;
    errno = error;
    return team->is_alone;
}

static void join_region(struct host_thread *thread, const weft_abi_module *module,
                        struct team *team)
{
    thread->opens_alone = false;
    if (thread->region_depth < MOST_SEATS)
        seat_take(&thread->seats[thread->region_depth], team, module);
    thread->region_depth++;
}

static void leave_region(struct host_thread *thread, struct team *team)
{
    if (--thread->region_depth >= MOST_SEATS) return;
    const struct seat *seat = &thread->seats[thread->region_depth];
    if (seat->number != 0) {
        thread->leaders = NULL;
        return;
    }
    if (team->opened) placement_end_region(&state_of(team->region)->history, team);
    if (!team->rests) return;
    team->rests->loops_passed = seat->loops_passed;
    team->rests->is_taken = false;
}

int weft_abi_region_enter(const weft_abi_module *module, const weft_abi_region *region, void *words,
                          int step, void *frame)
{
    if (region->version != WEFT_ABI_VERSION || !module->level) return 0;
    struct team *team = (struct team *)((char *)words + -(uintptr_t)words % alignof(struct team));
    if (step == WEFT_ABI_OPEN) {
        *team = (struct team){.region = region, .frame = (uintptr_t)frame};
        return open_region(&this_thread, module, team);
    }
    if (step == WEFT_ABI_JOIN)
        join_region(&this_thread, module, team);
    else
        leave_region(&this_thread, team);
    return 0;
}
