/* Makes plans. The runtime cuts a sequence where no device could fuse it, and the back end picks
 * its runs between those cuts. All reasons are put into words here, in the kernels' own names. */
#include "runtime/plan/plan.h"

#include <string.h>

#include "runtime/core/kernel.h"
#include "runtime/core/lock.h"
#include "runtime/plan/accesses.h"
#include "runtime/plan/describe.h"
#include "runtime/plan/stopwatch.h"
#include "support/reduction.h"
#include "support/text.h"

static enum fusion_mode mode;

static void read_mode(void)
{
    const char *setting = getenv("WEFT_FUSION");
    if (setting && strcmp(setting, "force") == 0)
        mode = FUSION_FORCED;
    else
        mode = boolean_setting("WEFT_FUSION", true) ? FUSION_ON : FUSION_OFF;
}

enum fusion_mode fusion_mode(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_mode);
    return mode;
}

/* ---- One piece of work ---- */

const char *work_why_alone(const struct work *work)
{
    if (work->kind != WORK_LAUNCH) return "is not a kernel";
    const weft_abi_kernel *kernel = work->launch.kernel;
    if (kernel->flags & WEFT_ABI_GROUPS && !device_is_host(work->kernel_state->device))
        return "has work-groups";
    if (kernel->flags & WEFT_ABI_ASSERTS) return "has an assert";
    if (kernel->flags & WEFT_ABI_PRINTS) return "prints";
    for (size_t a = 0; a < kernel->array_count; a++) {
        if (kernel->arrays[a].origin == WEFT_ABI_POOL) return "loads pointers";
        if (kernel->arrays[a].reduction && reduction_is_ordered(&kernel->arrays[a]))
            return "has a reduction whose order matters";
    }
    return accesses_can_be_listed(&work->launch) ? NULL : "has indices beyond 2^56";
}

size_t work_bytes(const struct work *work)
{
    size_t bytes = 0;
    for (size_t a = 0; a < work->operand_count; a++) {
        const struct operand *operand = &work->operands[a];
        bool reads = operand->reads, writes = operand->writes;
        for (const struct operand *twin = work->operands; twin < operand; twin++) {
            if (twin->touched.low != operand->touched.low ||
                twin->touched.high != operand->touched.high)
                continue;
            reads &= !twin->reads;
            writes &= !twin->writes;
        }
        bytes += (reads + writes) * work->bindings[a].traffic;
    }
    return bytes;
}

/* A CPU's tiles lie in its cores' own caches, and a GPU's values in registers. */
size_t heavy_bytes_on(const weft_device *device)
{
    const weft_device_properties *p = &device->properties;
    const size_t least = 2 << 20, bytes = device_is_host(device)
                                              ? p->compute_units * p->local_memory_bytes / 2
                                              : p->cache_bytes / 4;
    return bytes > least ? bytes : least;
}

/* ---- Runs ---- */

struct planner {
    struct plan *plan;
    struct lane *lane;
    const struct work *const *works;
    size_t first, count; /* of the stretch that is being planned */
    struct text why;     /* the next run is apart from the last */
    bool lacks_memory;
};

/* Each kernel is named the first two times. */
static char *name_of(const struct work *const *works, size_t count)
{
    size_t bytes = sizeof "+...";
    for (size_t n = 0; n < count; n++) bytes += strlen(works[n]->name) + 1;
    char *name = malloc(bytes), *end = name;
    bool is_short = false;
    for (size_t n = 0; name && n < count; n++) {
        int times = 0;
        for (size_t k = 0; k < n && times < 2; k++) times += works[k]->name == works[n]->name;
        is_short |= times == 2;
        if (times < 2) end = stpcpy(stpcpy(end, n ? "+" : ""), works[n]->name);
    }
    if (name && is_short) stpcpy(end, "+...");
    return name;
}

static struct plan_run *add_run(struct planner *p, size_t first, size_t count)
{
    struct plan_run *run = &p->plan->runs[p->plan->run_count++];
    *run = (struct plan_run){first, count, count, .apart = strdup(p->why.string)};
    if (count > 1) run->name = name_of(p->works + first, count);
    p->lacks_memory |= !run->apart || (count > 1 && !run->name);
    p->why.string[0] = '\0';
    return run;
}

/* An object is read from memory if the run starts by reading it, and is written back once. */
static size_t fused_bytes(arena *memory, const struct chain *chain, size_t first,
                          const struct fusion *fusion)
{
    struct traffic {
        size_t read, written, stored;
    } *objects = ARENA_ARRAY(memory, struct traffic, chain->object_count);
    size_t bytes = 0;
    for (size_t n = first; n < first + fusion->count; n++)
        for (size_t a = 0; a < chain->launches[n].kernel->array_count; a++) {
            const struct chain_array *array = &chain->links[n].arrays[a];
            const size_t traffic = chain->launches[n].bindings[a].traffic;
            struct traffic *o = &objects[array->object];
            if (array->reads.is_used && traffic > o->read && traffic / 2 > o->written)
                o->read = traffic;
            if (!array->writes.is_used) continue;
            if (traffic > o->written) o->written = traffic;
            const bool is_dropped =
                fusion->drops_stores && array->last_reader < first + fusion->count;
            if (!is_dropped && traffic > o->stored) o->stored = traffic;
        }
    for (size_t o = 0; o < chain->object_count; o++) bytes += objects[o].read + objects[o].stored;
    return bytes;
}

static bool is_affine(const struct launch *launch, size_t array)
{
    return launch->footprint[array].flags & WEFT_ABI_AFFINE;
}

static void explain(struct text *why, const struct chain *chain, size_t index,
                    const struct fusion *fusion)
{
    const struct dependence *d = fusion->culprit;
    const char *reason = fusion->reason ? fusion->reason : "the device gains nothing by it";
    if (d) {
        const struct launch *later = &chain->launches[index],
                            *earlier = &chain->launches[d->earlier];
        const weft_abi_array *own = &later->kernel->arrays[d->array];
        const weft_abi_array *other = &earlier->kernel->arrays[d->earlier_array];
        text_add(why, "its \"%s\" overlaps \"%s\" of %s, and ", own->name, other->name,
                 earlier->kernel->name);
        if (own->reduction || other->reduction)
            reason = "a reduction's result is there only when all items are done";
        else if (!is_affine(later, d->array) || !is_affine(earlier, d->earlier_array))
            reason = "the subscripts do not show which item touches which element";
    }
    text_add(why, "%s", reason);
}

static const struct dependence *dependence_on_result(const struct chain *chain, size_t first,
                                                     size_t index)
{
    const struct chain_link *link = &chain->links[index];
    for (size_t k = 0; k < link->dependence_count; k++) {
        const struct dependence *d = &link->dependences[k];
        if (d->earlier >= first &&
            (chain->launches[index].kernel->arrays[d->array].reduction ||
             chain->launches[d->earlier].kernel->arrays[d->earlier_array].reduction))
            return d;
    }
    return NULL;
}

static struct fusion choose_run(const struct planner *p, const struct description *d, size_t first)
{
    const struct backend *backend = p->lane->device->backend;
    struct fusion fusion = {.count = 1}, limit = {.count = 1};
    size_t end = first + 1;
    while (end < d->chain.count &&
           !(limit.reason = p->plan->declined[p->first + d->sources[end]]) &&
           !(limit.culprit = dependence_on_result(&d->chain, first, end)))
        end++;
    if (!backend->fuse)
        fusion.reason = "this device fuses nothing";
    else if (end > first + 1)
        backend->fuse(p->lane->native, &d->chain, first, end, &fusion);
    if (first + fusion.count < end) return fusion;
    fusion.reason = limit.reason;
    fusion.culprit = limit.culprit;
    return fusion;
}

/* A dead launch goes with the run after it. The last is never dead. */
static void plan_stretch(arena *memory, void *context)
{
    struct planner *p = context;
    struct description d = describe_chain(memory, p->works + p->first, p->count);
    d.chain.is_forced = fusion_mode() == FUSION_FORCED;
    d.chain.memory = memory;
    d.chain.notes = ARENA_NEW(memory, void *);
    for (size_t n = 0; n < p->count; n++) p->plan->is_dead[p->first + n] = true;
    for (size_t k = 0; k < d.chain.count; k++) p->plan->is_dead[p->first + d.sources[k]] = false;

    for (size_t first = 0, done = 0; first < d.chain.count;) {
        const struct fusion fusion = choose_run(p, &d, first);
        const size_t end = d.sources[first + fusion.count - 1] + 1;
        struct plan_run *run = add_run(p, p->first + done, end - done);
        run->live_count = fusion.count;
        run->schedule = fusion.schedule;
        run->bytes = fusion.bytes ? fusion.bytes : fused_bytes(memory, &d.chain, first, &fusion);
        size_t apart_bytes = 0;
        for (; done < end; done++) apart_bytes += work_bytes(p->works[p->first + done]);
        run->saved_bytes = apart_bytes > run->bytes ? apart_bytes - run->bytes : 0;
        first += fusion.count;
        if (first < d.chain.count) explain(&p->why, &d.chain, first, &fusion);
    }
}

static void say_why_apart(struct planner *p)
{
    const struct work *work = p->works[p->first];
    if (!p->first)
        text_add(&p->why, "it is the first");
    else if (fusion_mode() == FUSION_OFF)
        text_add(&p->why, "WEFT_FUSION is 0");
    else if (work_why_alone(work))
        text_add(&p->why, "it %s", work_why_alone(work));
    else if (work_why_alone(p->works[p->first - 1]))
        text_add(&p->why, "%s %s", p->works[p->first - 1]->name,
                 work_why_alone(p->works[p->first - 1]));
    else
        text_add(&p->why, "at most %d launches are planned together", LONGEST_CHAIN);
}

static void forget_runs(struct plan *plan)
{
    for (; plan->run_count; plan->run_count--) {
        const struct plan_run *run = &plan->runs[plan->run_count - 1];
        free(run->name);
        free(run->apart);
        free(run->schedule);
    }
}

static weft_status find_runs(struct plan *plan, struct lane *lane, const struct work *const *works)
{
    struct planner p = {plan, lane, works, .first = 0};
    forget_runs(plan);
    for (; p.first < plan->count && !p.lacks_memory; p.first += p.count) {
        const bool may_fuse = fusion_mode() != FUSION_OFF && !work_why_alone(works[p.first]);
        p.count = 1;
        while (may_fuse && p.count < LONGEST_CHAIN && p.first + p.count < plan->count &&
               !work_why_alone(works[p.first + p.count]))
            p.count++;
        say_why_apart(&p);
        if (p.count == 1)
            add_run(&p, p.first, 1);
        else if (!arena_attempt(plan_stretch, &p))
            p.lacks_memory = true;
    }
    return p.lacks_memory ? fail_out_of_memory() : WEFT_OK;
}

/* ---- Plans ---- */

void plan_destroy(struct plan *plan)
{
    if (!plan) return;
    forget_runs(plan);
    for (size_t n = 0; plan->declined && n < plan->count; n++) free(plan->declined[n]);
    free(plan->is_dead);
    free(plan->declined);
    free(plan->runs);
    free(plan->works);
    free(plan->launches);
    free(plan);
}

weft_status plan_make(struct lane *lane, const struct work *const *works, size_t count,
                      struct plan **out)
{
    struct plan *plan = malloc(sizeof *plan);
    if (!plan) return fail_out_of_memory();
    const size_t room = count + 1, longest = room < LONGEST_CHAIN ? room : LONGEST_CHAIN;
    *plan = (struct plan){count,
                          calloc(room, sizeof *plan->is_dead),
                          calloc(room, sizeof *plan->declined),
                          calloc(room, sizeof *plan->runs),
                          .works = calloc(longest, sizeof *plan->works),
                          .launches = calloc(longest, sizeof *plan->launches)};
    const weft_status status =
        plan->is_dead && plan->declined && plan->runs && plan->works && plan->launches
            ? find_runs(plan, lane, works)
            : fail_out_of_memory();
    if (status == WEFT_OK)
        *out = plan;
    else
        plan_destroy(plan);
    return status;
}

struct step plan_step(struct plan *plan, const struct plan_run *run,
                      const struct work *const *works)
{
    const struct work *const *last = &works[run->first + run->count - 1];
    struct step step = step_of(last);
    if (run->count > 1) step.run = run;
    if (run->live_count == 1) return step;
    step = (struct step){plan->works, plan->launches, 0, run->prepared, step.region, run};
    for (size_t n = run->first; n < run->first + run->count; n++) {
        if (plan->is_dead[n]) continue;
        plan->works[step.count] = works[n];
        plan->launches[step.count++] = works[n]->launch;
    }
    plan->launches->schedule = run->schedule;
    return step;
}

/* A run that the device declines may only be too long for it, so it is cut in half. */
static weft_status note_declined(struct plan *plan, const struct plan_run *run,
                                 const weft_device *device)
{
    size_t n = run->first;
    for (size_t live = 0; live < run->live_count / 2 || plan->is_dead[n]; n++)
        live += !plan->is_dead[n];
    if (asprintf(&plan->declined[n], "%s declines: %s", device->properties.selector,
                 weft_error_message()) >= 0)
        return WEFT_OK;
    plan->declined[n] = NULL;
    return fail_out_of_memory();
}

weft_status plan_prepare(struct plan *plan, struct lane *lane, const struct work *const *works)
{
    if (!lane->device->backend->prepare) return WEFT_OK;
    bool has_declined = false;
    for (struct plan_run *run = plan->runs; run < plan->runs + plan->run_count; run++) {
        if (run->live_count == 1) continue;
        const struct step step = plan_step(plan, run, works);
        runtime_lock();
        const weft_status status = kernel_prepare(step.works[0]->kernel_state, lane, step.launches,
                                                  step.count, &run->prepared);
        runtime_unlock();
        if (status != WEFT_OK) TRY(note_declined(plan, run, lane->device));
        has_declined |= status != WEFT_OK;
    }
    if (!has_declined) return WEFT_OK;
    stopwatches_cancel(lane);
    TRY(find_runs(plan, lane, works));
    return plan_prepare(plan, lane, works);
}
