/* Each thread that arrives compares what it has with the thread before it, which is waiting. So the
 * comparisons are made in parallel, and the leader makes just one. */
#include "runtime/loops/team.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "support/affinity.h"

_Static_assert(sizeof(struct team) + alignof(struct team) - sizeof(void *) <=
                   WEFT_ABI_TEAM_WORDS * sizeof(void *),
               "a team must fit its words, however they are aligned");

struct arrival {
    const weft_abi_loop *loop;
    const void *const *owns;
};

/* ---- Waiting ---- */

static int cores; /* 0 if threads are not to spin at all */

static void count_cores(void)
{
    const char *policy = getenv("OMP_WAIT_POLICY");
    struct affinity all;
    affinity_of_program(&all);
    if (!policy || strcasecmp(policy, "passive") != 0)
        cores = CPU_COUNT_S(sizeof all.cpus, all.cpus);
}

static enum patience patience_for(int threads)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, count_cores);
    return !cores ? BEACON_SLEEPS : threads > cores ? BEACON_YIELDS : BEACON_SPINS;
}

static void await_all(struct seat *leader)
{
    struct beacon *arrivals = &leader->team->arrivals;
    leader->arrivals += (unsigned)leader->crew.size - 1;
    for (unsigned count = arrivals->count; count != leader->arrivals;)
        count = beacon_await(arrivals, count, leader->patience);
}

static void run_crew(struct crew *crew, int threads, crew_share *share, void *context)
{
    struct seat *leader = (struct seat *)crew;
    struct team *team = leader->team;
    team->share = share;
    team->context = context;
    team->threads = threads;
    beacon_raise(&team->calls);
    share(context, 0, threads);
    await_all(leader);
}

void seat_take(struct seat *seat, struct team *team, const weft_abi_module *module)
{
    const int size = module->num_threads();
    *seat = (struct seat){.crew = {size, run_crew},
                          .team = team,
                          .level = module->level(),
                          .number = module->thread_num(),
                          .patience = size > 1 ? patience_for(size) : BEACON_SLEEPS,
                          .loops_passed = team->loops_passed};
}

/* ---- Rests ---- */

static struct rest *rest_of(struct rests *rests, const weft_abi_loop *loop)
{
    return &rests->loops[(uintptr_t)loop * UINT64_C(0x9e3779b97f4a7c15) >> (64 - REST_BITS)];
}

bool team_passes(struct seat *seat, const weft_abi_loop *loop)
{
    const struct rest *rest = seat->team->rests ? rest_of(seat->team->rests, loop) : NULL;
    seat->loops_passed++;
    return rest && rest->loop == loop && seat->loops_passed <= rest->end;
}

void team_rest(struct seat *seat, const weft_abi_loop *loop, uint64_t loops)
{
    if (seat->team->rests)
        *rest_of(seat->team->rests, loop) = (struct rest){loop, seat->loops_passed + loops};
}

void rests_update(struct rests *rests, unsigned era)
{
    if (rests->era == era) return;
    memset(rests->loops, 0, sizeof rests->loops);
    rests->era = era;
}

/* ---- Meetings ---- */

static void find_owns(const weft_abi_loop *loop, const void *captures, const void **owns)
{
    for (uint32_t k = 0; k < loop->own_count; k++) owns[k] = loop->owns[k].address(captures);
}

static const char *difference(const struct arrival *a, const struct arrival *b)
{
    if (a->loop != b->loop) return "the loop";
    for (uint32_t k = 0; k < a->loop->own_count; k++) {
        const void *x = a->owns[k], *y = b->owns[k];
        if (x != y && (!x || !y || memcmp(x, y, a->loop->owns[k].bytes) != 0))
            return a->loop->owns[k].name;
    }
    return NULL;
}

struct desk *team_attend(struct seat *seat, const weft_abi_loop *loop, const void *captures)
{
    struct team *team = seat->team;
    const void *owns[loop->own_count + 1];
    find_owns(loop, captures, owns);
    const struct arrival own = {loop, owns}, *before = atomic_exchange(&team->last, &own);
    const char *name = before ? difference(&own, before) : NULL;
    if (name) team->difference = name;
    for (;;) {
        beacon_raise(&team->arrivals);
        seat->calls = beacon_await(&team->calls, seat->calls, seat->patience);
        if (!team->share) return team->launcher;
        if (seat->number < team->threads) team->share(team->context, seat->number, team->threads);
    }
}

const char *team_gather(struct seat *seat, const weft_abi_loop *loop, const void *captures)
{
    struct team *team = seat->team;
    const void *owns[loop->own_count + 1];
    find_owns(loop, captures, owns);
    await_all(seat);
    const char *name = team->difference;
    if (!name) name = difference(&(struct arrival){loop, owns}, team->last);
    atomic_store_explicit(&team->last, NULL, memory_order_relaxed);
    atomic_store_explicit(&team->difference, NULL, memory_order_relaxed);
    return name;
}

void team_dismiss(struct seat *seat, struct desk *launcher)
{
    seat->team->share = NULL;
    seat->team->launcher = launcher;
    beacon_raise(&seat->team->calls);
}
