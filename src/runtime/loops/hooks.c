/* The way from a loop's hook to its launcher: who is to launch, and whether anyone is.
 *
 * To be refused costs more than a short loop does. So a loop that the host has run many times in a
 * row takes a rest, during which it goes straight to the host. */
#include "runtime/loops/hooks.h"

#include <errno.h>
#include <fenv.h>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "runtime/loops/attempt.h"
#include "runtime/profile/profile.h"

enum { RUNS_BEFORE_REST = 64, LONGEST_REST = 4096 };

static const char shared_updates[] =
    "it has atomic or critical updates, and threads that do not share it may make them too";

const char *floating_obstacle(bool may_flush)
{
#ifdef __x86_64__
    enum { MASKS = 0x1e80, ROUNDING = 0x6000, FLUSHES = 0x8040 };
    const unsigned mode = _mm_getcsr();
    const bool traps = (mode & MASKS) != MASKS, rounds = mode & ROUNDING, flushes = mode & FLUSHES;
#else
    enum { FLUSHES = 1 << 24 };
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    const bool traps = fegetexcept(), rounds = fegetround() != FE_TONEAREST,
               flushes = mode & FLUSHES;
#endif
    if (traps) return "the program traps floating-point exceptions";
    if (rounds) return "the program has changed the rounding mode";
    return flushes && !may_flush ? "the program flushes denormal numbers to zero" : NULL;
}

/* ---- One thread's attempt ---- */

/* The link cannot see the threads of a library's caller. Once a second one brings a loop with
 * atomic or critical updates, it waits for the launch in hand, and all such loops go to the host.
 */
static bool try_exclusively(weft_abi_attempt *attempt, void *captures)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static const struct host_thread *first;
    static bool is_contested;
    pthread_mutex_lock(&lock);
    if (!first) first = attempt->thread;
    is_contested |= first != attempt->thread;
    const bool is_launched = is_contested ? attempt_refuse(attempt, shared_updates)
                                          : attempt->loop->launcher(captures, attempt);
    pthread_mutex_unlock(&lock);
    return is_launched;
}

static bool try_launcher(weft_abi_attempt *attempt, void *captures, const char *difference)
{
    const weft_abi_loop *loop = attempt->loop;
    const char *obstacle = floating_obstacle(loop->kernel->flags & WEFT_ABI_CONTRACTS);
    if (obstacle) return attempt_refuse(attempt, obstacle);
    if (!difference && loop->flags & WEFT_ABI_LOOP_EXCLUDES)
        return try_exclusively(attempt, captures);
    if (!difference) return loop->launcher(captures, attempt);
    char reason[256];
    snprintf(reason, sizeof reason, "the threads of its team differ in '%s'", difference);
    return attempt_refuse(attempt, reason);
}

static bool attempt_run(weft_abi_attempt *attempt, void *captures, const char *difference)
{
    struct host_thread *thread = attempt->thread;
    struct seat *seat = attempt->seat;
    int cancelling;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelling);
    thread->is_busy = true;
    const bool has_crew = seat && seat->crew.size > 1 && !seat->team->is_as_written;
    if (has_crew) crew_of_caller = &seat->crew;
    const bool is_launched = try_launcher(attempt, captures, difference);
    if (has_crew) crew_of_caller = NULL;
    thread->is_busy = false;
    pthread_setcancelstate(cancelling, NULL);

    if (is_launched) {
        attempt->history->host_runs = 0;
        record_count_kernel(attempt->record);
        thread_note_launch(thread, thread->desk);
        return true;
    }
    attempt->history->host_runs++;
    record_count_host(attempt->history->cause);
    if (attempt->is_refused && seat && seat->team->is_alone) region_keep_team(seat->team->region);
    return false;
}

/* In loops. It grows with the runs so far, so that a loop whose luck turns loses a quarter more. */
static uint64_t rest_after(const weft_abi_attempt *attempt)
{
    const uint64_t runs = attempt->history->host_runs;
    if (runs < RUNS_BEFORE_REST || !(attempt->is_refused || attempt->may_rest)) return 0;
    return runs / 4 < LONGEST_REST ? runs / 4 : LONGEST_REST;
}

static void count_rest(const weft_abi_attempt *attempt)
{
    struct history *history = attempt->history;
    history->host_runs++;
    record_count_host(history->cause);
    placement_count_rest(attempt->module, history);
}

/* False if there is no memory, or if a signal handler has interrupted the thread's own attempt. */
static bool attempt_begin(weft_abi_attempt *attempt)
{
    struct desk *desk = attempt->thread->is_busy ? NULL : thread_desk(attempt->thread);
    attempt->record = desk ? record_of(attempt->loop) : NULL;
    attempt->history = attempt->record ? desk_history(desk, attempt->record) : NULL;
    return attempt->history != NULL;
}

static bool run_by_itself(weft_abi_attempt *attempt, void *captures)
{
    if (!attempt_begin(attempt)) return false;
    struct history *history = attempt->history;
    const uint64_t passed = ++attempt->thread->desk->loops_passed;
    if (passed <= history->rest_end && history->rest_era == placement_era()) {
        count_rest(attempt);
        return false;
    }
    if (attempt_run(attempt, captures, NULL)) return true;
    history->rest_end = passed + rest_after(attempt);
    history->rest_era = placement_era();
    return false;
}

/* ---- Teams ---- */

static bool lead(weft_abi_attempt *attempt, void *captures)
{
    struct seat *seat = attempt->seat;
    const char *difference = team_gather(seat, attempt->loop, captures);
    const bool has_begun = attempt_begin(attempt);
    const bool is_launched = has_begun && attempt_run(attempt, captures, difference);
    if (seat->team->rests) rests_update(seat->team->rests, placement_era());
    if (has_begun && !is_launched && rest_after(attempt))
        team_rest(seat, attempt->loop, rest_after(attempt));
    team_dismiss(seat, is_launched ? attempt->thread->desk : NULL);
    return is_launched;
}

/* In a region that runs as written, the leader's launcher only tells placement the loop's size. */
static bool run_in_team(weft_abi_attempt *attempt, void *captures)
{
    struct seat *seat = attempt->seat;
    const bool leads = seat->number == 0;
    if (seat->team->is_as_written) return leads && run_by_itself(attempt, captures);
    if (team_passes(seat, attempt->loop)) {
        if (leads && attempt_begin(attempt)) count_rest(attempt);
        return false;
    }
    if (leads) return lead(attempt, captures);
    struct desk *launcher = team_attend(seat, attempt->loop, captures);
    if (launcher) thread_note_launch(attempt->thread, launcher);
    return launcher != NULL;
}

/* NULL if the innermost team was made by a region that has no hook. */
static struct seat *innermost_seat(struct host_thread *thread, const weft_abi_module *module,
                                   int threads)
{
    if (!module->level || thread->region_depth < 1 || thread->region_depth > MOST_SEATS)
        return NULL;
    struct seat *seat = &thread->seats[thread->region_depth - 1];
    const bool is_current = seat->level == module->level() && seat->crew.size == threads &&
                            (threads == 1 || seat->number == module->thread_num());
    return is_current ? seat : NULL;
}

/* Every thread of a team finds the same. */
static const char *team_obstacle(const struct seat *seat, const weft_abi_loop *loop)
{
    const uint32_t flags = seat ? seat->team->region->flags : 0;
    if (!(flags & WEFT_ABI_REGION_LAUNCHES))
        return "the threads of its region may wait for each other, or the region was not built "
               "with Weft";
    if (loop->flags & WEFT_ABI_LOOP_LEAVES_OWN && !(flags & WEFT_ABI_REGION_ANY_DEAL) &&
        !seat->team->is_as_written)
        return "it leaves values in each thread's own variables, and its region may rely on which "
               "thread has which";
    return NULL;
}

/* ---- The hook ---- */

/* For a reason that is not found by trying. A team's loop counts once. */
static void leave_to_host(const weft_abi_module *module, const weft_abi_loop *loop,
                          const char *reason)
{
    struct loop_record *record = __atomic_load_n(loop->state, __ATOMIC_ACQUIRE);
    if (record && record->causes && !profile_is(PROFILE_TIMES)) return;
    if (loop->flags & WEFT_ABI_LOOP_SHARES && module->thread_num && module->thread_num() != 0)
        return;
    if (!this_thread.is_busy && (record = record_of(loop)))
        record_count_host(record_cause(record, reason ? reason : "it is not a kernel"));
}

/* Whether threads that do not share the loop may be running beside it. */
static bool has_outsiders(const weft_abi_module *module, const weft_abi_loop *loop)
{
    const int level = module->level ? module->level() : 0;
    return level > 1 ||
           (level == 1 && !(loop->flags & WEFT_ABI_LOOP_SHARES) && module->num_threads() > 1);
}

static int run(const weft_abi_module *module, const weft_abi_loop *loop, void *captures)
{
    weft_abi_attempt attempt = {.module = module, .loop = loop, .thread = &this_thread};
    if (loop->flags & WEFT_ABI_LOOP_EXCLUDES && has_outsiders(module, loop)) {
        leave_to_host(module, loop, shared_updates);
        return false;
    }
    if (!(loop->flags & WEFT_ABI_LOOP_SHARES)) return run_by_itself(&attempt, captures);
    const int threads = module->num_threads ? module->num_threads() : 1;
    attempt.seat = innermost_seat(attempt.thread, module, threads);
    if (threads == 1) return run_by_itself(&attempt, captures);
    const char *obstacle = team_obstacle(attempt.seat, loop);
    if (!obstacle) return run_in_team(&attempt, captures) ? WEFT_ABI_LOOP_MET : 0;
    leave_to_host(module, loop, obstacle);
    return false;
}

int weft_abi_loop_enter(const weft_abi_module *module, const weft_abi_loop *loop, void *captures)
{
    if (loop->version != WEFT_ABI_VERSION) return 0;
    if (captures == WEFT_ABI_LOOP_END) {
        if (loop->launcher && this_thread.timing.loop == loop)
            placement_end_loop(&this_thread.timing);
        return 0;
    }
    const int error = errno;
    int answer = 0;
    if (!loop->launcher)
        leave_to_host(module, loop, loop->refusal);
    else if (loop->flags & WEFT_ABI_LOOP_RACES && !placement_checks())
        leave_to_host(module, loop, loop->refusal ? loop->refusal : "its iterations race");
    else
        answer = run(module, loop, captures);
    errno = error;
    return answer;
}
