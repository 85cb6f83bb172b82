/* Graphs whose kernels use globals or stored pointers. Each replay must see those as they are then,
 * but a graph's plan and instances are for what was there when it was recorded. So they serve only
 * while that is unchanged, and otherwise the nodes are submitted one by one. */
#include <stdalign.h>
#include <string.h>

#include <weft/abi_walk.h>

#include "runtime/core/lock.h"
#include "runtime/memory/walk.h"
#include "runtime/plan/graph.h"
#include "runtime/queue/launch.h"
#include "runtime/queue/queue.h"

static bool walks(const struct work *work)
{
    return work->kind == WORK_LAUNCH && work->launch.kernel->walk;
}

const char *graph_why_live(const weft_graph *graph)
{
    for (size_t n = 0; n < graph->node_count; n++) {
        const struct work *work = graph->nodes[n];
        if (!walks(work)) continue;
        if (work->launch.kernel->walk->pool_count) return "a kernel's items load pointers";
        if (work->borrows) return "a kernel uses a global or a struct that is not in a buffer";
        for (size_t earlier = 0; earlier < n; earlier++)
            if (walk_depends_on(&work->launch, graph->nodes[earlier]))
                return "a kernel reads a global or a member that an earlier node writes";
    }
    return NULL;
}

static bool is_as_recorded(const struct work *work)
{
    const struct launch *launch = &work->launch;
    alignas(max_align_t) char block[launch->kernel->argument_bytes];
    if (walk_fill(launch, launch->arguments, block) != WEFT_OK) return false;
    for (size_t u = 0; u < work->use_count; u++)
        if (work->uses[u].buffer->freed) return false;
    return !memcmp(block, launch->arguments, sizeof block);
}

bool graph_is_as_recorded(const weft_graph *graph)
{
    for (size_t n = 0; n < graph->node_count && graph->walks && !graph->live; n++)
        if (walks(graph->nodes[n]) && !is_as_recorded(graph->nodes[n])) return false;
    return !graph->live;
}

/* A fill's pattern stays in its node, which lasts until the graph's last replay is over. */
static weft_status submit_again(weft_queue *queue, weft_graph *graph, const struct work *recorded)
{
    for (size_t u = 0; u < recorded->use_count && !walks(recorded); u++)
        TRY(buffer_check_live(recorded->uses[u].buffer));
    if (recorded->kind == WORK_LAUNCH) {
        runtime_unlock();
        const weft_status status = launch_again(queue, &recorded->launch);
        runtime_lock();
        return status;
    }
    struct binding bindings[2] = {0};
    struct work work = *recorded;
    work.bindings = bindings;
    work.after = &graph->last_replay;
    return queue_submit(queue, &work);
}

weft_status graph_submit_nodes(weft_queue *queue, weft_graph *graph)
{
    for (size_t n = 0; n < graph->node_count; n++) {
        const weft_status status = submit_again(queue, graph, graph->nodes[n]);
        if (status != WEFT_OK) return fail(status, "weft_graph_launch: %s", weft_error_message());
    }
    return WEFT_OK;
}
