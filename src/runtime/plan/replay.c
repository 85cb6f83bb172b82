/* A graph as one device runs it: its nodes bound to memory there, and grouped into prepared steps.
 *
 * Where the back end can capture, the steps are performed once, on a lane of the instance's own,
 * and each replay is a single call. Otherwise they are performed on every replay. Their scratch is
 * then the replaying queue's, so each queue has its own instance. */
#include <string.h>

#include "runtime/core/kernel.h"
#include "runtime/core/lock.h"
#include "runtime/plan/graph.h"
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
    struct launch *launches; /* side by side, as a fused run must be */
    char **declined;
    struct step *steps;
    size_t step_count;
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
    for (size_t n = 0; n < instance->node_count; n++) {
        free(instance->works[n]);
        free(instance->declined[n]);
    }
    free(instance->works);
    free(instance->launches);
    free(instance->declined);
    free(instance->steps);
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

const char *instance_declined(const struct instance *instance, size_t node)
{
    return instance->declined[node];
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
    const size_t room = graph->node_count + 1;
    instance->works = calloc(room, sizeof *instance->works);
    instance->launches = calloc(room, sizeof *instance->launches);
    instance->declined = calloc(room, sizeof *instance->declined);
    instance->steps = calloc(room, sizeof *instance->steps);
    if (!instance->works || !instance->launches || !instance->declined || !instance->steps)
        return fail_out_of_memory();

    for (size_t n = 0; n < graph->node_count; n++) {
        void *memory = malloc(work_clone_bytes(graph->nodes[n].work));
        if (!memory) return fail_out_of_memory();
        struct work *work = work_clone(graph->nodes[n].work, memory);
        instance->works[instance->node_count++] = work;
        runtime_lock();
        const weft_status status = bind_node(work, lane);
        runtime_unlock();
        if (status != WEFT_OK) return status;
        instance->launches[n] = work->launch;
        const size_t staging_bytes = work_staging_bytes(work, lane);
        if (staging_bytes > instance->staging_bytes) instance->staging_bytes = staging_bytes;
    }
    return WEFT_OK;
}

/* A run that the device declines may only be too long for it, so its halves are offered in turn. */
static weft_status add_steps(struct instance *instance, struct lane *lane, size_t first,
                             size_t count)
{
    const struct work *head = instance->works[first];
    struct step step = {(const struct work *const *)&instance->works[first],
                        &instance->launches[first], .count = count};
    weft_status status = WEFT_OK;
    if (head->kind == WORK_LAUNCH) {
        runtime_lock();
        status = kernel_prepare(head->kernel_state, lane, step.launches, count, &step.prepared);
        runtime_unlock();
    }
    if (status == WEFT_OK) instance->steps[instance->step_count++] = step;
    if (status == WEFT_OK || count == 1) return status;

    char **reason = &instance->declined[first + count / 2];
    if (asprintf(reason, "%s declines: %s", lane->device->properties.selector,
                 weft_error_message()) < 0) {
        *reason = NULL;
        return fail_out_of_memory();
    }
    TRY(add_steps(instance, lane, first, count / 2));
    return add_steps(instance, lane, first + count / 2, count - count / 2);
}

static weft_status perform_steps(const struct instance *instance, struct lane *lane,
                                 struct tally *region)
{
    for (size_t s = 0; s < instance->step_count; s++) {
        struct step step = instance->steps[s];
        step.region = region;
        TRY(step_perform(&step, lane));
    }
    return WEFT_OK;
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
        if (graph->nodes[n].work->pattern_bytes > SHORT_PATTERN_BYTES) return false;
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
    for (size_t first = 0, end = 1; first < graph->node_count; first = end++) {
        while (end < graph->node_count && !graph->nodes[end].apart) end++;
        TRY(add_steps(instance, lane, first, end - first));
    }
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
