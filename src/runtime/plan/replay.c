/* A graph as one device runs it: its nodes bound to memory there, and planned into prepared runs.
 *
 * Where the back end can capture, the runs are performed once, on a lane of the instance's own,
 * and each replay is a single call. Otherwise they are performed on every replay. Their scratch is
 * then the replaying queue's, so each queue has its own instance. */
#include <string.h>

#include "runtime/core/kernel.h"
#include "runtime/core/lock.h"
#include "runtime/plan/graph.h"
#include "runtime/plan/plan.h"
#include "runtime/profile/profile.h"

struct instance {
    struct instance *next;
    weft_device *device;
    const struct lane *lane; /* the one that it serves, or NULL for all the device's */
    uint64_t lane_number;    /* which that lane loses when its queue's struct is reused */
    bool for_profiler;
    uint64_t evictions; /* of the graph's buffers, when it was bound to them */

    size_t node_count;
    struct work **works;
    struct plan *plan;
    size_t staging_bytes;

    struct lane own_lane;
    void *captured;
};

static void instance_destroy(struct instance *instance)
{
    const weft_device *device = instance->device;
    if (instance->captured && !device->inherited)
        device->backend->graph_destroy(device->native, instance->captured);
    if (instance->own_lane.device) lane_close(&instance->own_lane);
    for (size_t n = 0; n < instance->node_count; n++) free(instance->works[n]);
    free(instance->works);
    plan_destroy(instance->plan);
    free(instance);
}

void instances_destroy(weft_graph *graph)
{
    while (graph->instances) {
        struct instance *instance = graph->instances;
        graph->instances = instance->next;
        instance_destroy(instance);
    }
}

const char *instance_why_apart(const struct instance *instance, size_t node)
{
    const struct plan *plan = instance->plan;
    size_t low = 0, high = plan->run_count;
    while (high - low > 1)
        *(plan->runs[(low + high) / 2].first > node ? &high : &low) = (low + high) / 2;
    return plan->runs[low].first == node ? plan->runs[low].apart : NULL;
}

/* Needs the lock. */
static weft_status bind_node(struct work *work, struct lane *lane)
{
    for (size_t u = 0; u < work->use_count; u++) TRY(buffer_check_live(work->uses[u].buffer));
    profile_name_buffers(work);
    if (work->kind == WORK_LAUNCH) {
        TRY(kernel_state_get(work->launch.kernel, lane->device, &work->kernel_state));
        work->launch.cache = &work->kernel_state->cache;
    }
    return device_is_host(lane->device) ? WEFT_OK : work_bind(work, lane);
}

static weft_status add_nodes(struct instance *instance, const weft_graph *graph, struct lane *lane)
{
    instance->works = calloc(graph->node_count + 1, sizeof *instance->works);
    if (!instance->works) return fail_out_of_memory();
    for (size_t n = 0; n < graph->node_count; n++) {
        void *memory = malloc(work_clone_bytes(graph->nodes[n]));
        if (!memory) return fail_out_of_memory();
        struct work *work = work_clone(graph->nodes[n], memory);
        instance->works[instance->node_count++] = work;
        runtime_lock();
        const weft_status status = bind_node(work, lane);
        runtime_unlock();
        if (status != WEFT_OK) return status;
        const size_t staging_bytes = work_staging_bytes(work, lane);
        if (staging_bytes > instance->staging_bytes) instance->staging_bytes = staging_bytes;
    }
    return WEFT_OK;
}

static const struct work *const *works_of(const struct instance *instance)
{
    return (const struct work *const *)instance->works;
}

static weft_status add_plan(struct instance *instance, struct lane *lane)
{
    TRY(plan_make(lane, works_of(instance), instance->node_count, &instance->plan));
    TRY(plan_prepare(instance->plan, lane, works_of(instance)));
    for (size_t r = 0; r < instance->plan->run_count; r++) {
        const struct plan_run *run = &instance->plan->runs[r];
        struct work *work = instance->works[run->first + run->count - 1];
        if (run->live_count > 1 || work->kind != WORK_LAUNCH) continue;
        runtime_lock();
        const weft_status status =
            kernel_prepare(work->kernel_state, lane, &work->launch, 1, &work->prepared);
        runtime_unlock();
        TRY(status);
    }
    return WEFT_OK;
}

/* On a device only the runs are prepared, so they cannot be tried launch by launch. */
static weft_status perform_steps(const struct instance *instance, struct lane *lane,
                                 struct tally *region)
{
    double saved_seconds = 0;
    for (size_t n = 0; n < instance->node_count && profile_is(PROFILE_TIMES); n++)
        instance->works[n]->region = region;
    return plan_perform(instance->plan, lane, works_of(instance), device_is_host(lane->device),
                        &saved_seconds);
}

static weft_status capture(struct instance *instance)
{
    struct lane *lane = &instance->own_lane;
    const struct backend *backend = lane->device->backend;
    runtime_lock();
    const weft_status grown = lane_grow_staging(lane, instance->staging_bytes);
    runtime_unlock();
    TRY(grown);
    instance->staging_bytes = 0;
    TRY(backend->capture_begin(lane->native));
    lane->capturing = true;
    const weft_status status = perform_steps(instance, lane, NULL);
    void *captured;
    TRY(backend->capture_end(lane->native, &captured));
    instance->captured = captured;
    return status;
}

static bool can_capture(const weft_graph *graph, const weft_device *device)
{
    for (size_t n = 0; n < graph->node_count; n++)
        if (graph->nodes[n]->pattern_bytes > SHORT_PATTERN_BYTES) return false;
    if (device->backend->captures && !device->backend->captures(device->native)) return false;
    /* A failed assert is reported by the lane that ran it, and no one waits on the instance's. */
    return device->backend->capture_begin && graph->node_count > 0 && !graph->asserts;
}

static weft_status build(struct instance *instance, const weft_graph *graph, struct lane *lane)
{
    const bool could_capture = can_capture(graph, lane->device);
    instance->for_profiler = could_capture && profile_is(PROFILE_TIMES);
    const bool captures = could_capture && !instance->for_profiler;
    if (captures) {
        struct lane own;
        TRY(lane_open(&own, lane->device));
        instance->own_lane = own;
        lane = &instance->own_lane;
    } else if (!device_is_host(lane->device)) {
        instance->lane = lane;
        instance->lane_number = lane->number;
    }

    TRY(add_nodes(instance, graph, lane));
    TRY(add_plan(instance, lane));
    return captures ? capture(instance) : WEFT_OK;
}

static uint64_t count_evictions(const weft_graph *graph)
{
    uint64_t count = 0;
    for (size_t u = 0; u < graph->use_count; u++) count += graph->uses[u].buffer->evictions;
    return count;
}

/* The profiler cannot see inside a captured graph, so it gets an instance of the other kind. */
static bool serves(const struct instance *instance, const struct lane *lane)
{
    if (instance->device != lane->device) return false;
    if (instance->captured) return !profile_is(PROFILE_TIMES);
    if (instance->for_profiler && !profile_is(PROFILE_TIMES)) return false;
    return !instance->lane || instance->lane_number == lane->number;
}

/* Those of released queues are of no more use, nor are those bound to memory that was evicted. No
 * replay of either is in flight, since an eviction waits for its buffer's work. */
static void drop_orphans(weft_graph *graph, uint64_t evictions)
{
    for (struct instance **link = &graph->instances, *instance; (instance = *link);) {
        const bool is_orphan = instance->lane && instance->lane->number != instance->lane_number;
        if ((is_orphan || instance->evictions != evictions) && instance != graph->described) {
            *link = instance->next;
            instance_destroy(instance);
        } else {
            link = &instance->next;
        }
    }
}

static weft_status make_instance(const weft_graph *graph, struct lane *lane, struct instance **out)
{
    struct instance *instance = calloc(1, sizeof *instance);
    if (!instance) return fail_out_of_memory();
    instance->device = lane->device;
    struct saved_message message;
    message_save(&message);
    const weft_status status = build(instance, graph, lane);
    if (status != WEFT_OK) {
        instance_destroy(instance);
        return fail(status, "weft_graph_launch: %s", weft_error_message());
    }
    message_restore(&message);
    *out = instance;
    return WEFT_OK;
}

/* Threads that miss at once each make an instance, and any of them will do from then on. */
weft_status graph_prepare(struct work *work, struct lane *lane)
{
    weft_graph *graph = work->graph;
    struct instance *instance = graph->instances;
    const uint64_t evictions = count_evictions(graph);
    while (instance && (instance->evictions != evictions || !serves(instance, lane)))
        instance = instance->next;
    if (!instance) {
        runtime_unlock();
        const weft_status status = make_instance(graph, lane, &instance);
        runtime_lock();
        if (!instance) return status;
        instance->evictions = evictions;
        drop_orphans(graph, evictions);
        instance->next = graph->instances;
        graph->instances = instance;
    }
    work->prepared = instance;
    return WEFT_OK;
}

size_t graph_staging_bytes(const struct work *work)
{
    return ((const struct instance *)work->prepared)->staging_bytes;
}

weft_status graph_perform(const struct work *work, struct lane *lane)
{
    const struct instance *instance = work->prepared;
    if (!instance->captured) return perform_steps(instance, lane, work->region);
    if (profile_is(PROFILE_MARKS)) nvtx_push(work->name);
    const weft_status status = lane->device->backend->replay(lane->native, instance->captured);
    if (profile_is(PROFILE_MARKS)) nvtx_pop();
    return status;
}
