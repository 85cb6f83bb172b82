/* Recording, replaying and releasing graphs.
 *
 * A node is a clone of checked work, and holds a reference to each of its buffers' structs, so that
 * a freed buffer is known for what it is even after its addresses have been used again. */
#include "runtime/plan/graph.h"

#include "runtime/core/lock.h"
#include "runtime/plan/backlog.h"
#include "runtime/queue/queue.h"

static weft_status begin(weft_queue *queue)
{
    if (queue->recording)
        return fail(WEFT_ERROR_INVALID, "weft_graph_begin: the queue is already recording");
    runtime_lock();
    backlog_flush(queue, "a recording begins");
    runtime_unlock();
    queue->recording = calloc(1, sizeof *queue->recording);
    return queue->recording ? WEFT_OK : fail_out_of_memory();
}

weft_status weft_graph_begin(weft_queue *queue)
{
    TRY(queue_enter(__func__, queue));
    const weft_status status = begin(queue);
    queue_leave(queue);
    return status;
}

int32_t weft_queue_is_recording(weft_queue *queue)
{
    if (queue_enter(__func__, queue) != WEFT_OK) return 0;
    const bool recording = queue->recording != NULL;
    queue_leave(queue);
    return recording;
}

weft_status graph_check_recordable(const struct work *work)
{
    for (size_t o = 0; o < work->operand_count; o++) {
        if (!operand_is_borrowed(&work->operands[o])) continue;
        if (work->kind == WORK_LAUNCH && work->launch.kernel->arrays[o].origin) continue;
        const char *cure = "so it cannot be recorded in a graph; use weft_buffer_alloc or "
                           "weft_buffer_wrap";
        if (work->kind == WORK_LAUNCH)
            return fail(WEFT_ERROR_INVALID, "%s: parameter \"%s\" is not in a buffer, %s",
                        work->name, work->launch.kernel->arrays[o].name, cure);
        return fail(WEFT_ERROR_INVALID, "%s: the %s is not in a buffer, %s", work->name,
                    o ? "source" : "destination", cure);
    }
    return WEFT_OK;
}

static weft_status append(weft_graph *graph, const struct work *work)
{
    if (graph->node_count == graph->node_capacity) {
        const size_t capacity = 2 * graph->node_capacity + 16;
        struct work **grown = realloc(graph->nodes, capacity * sizeof *grown);
        if (!grown) return fail_out_of_memory();
        graph->nodes = grown;
        graph->node_capacity = capacity;
    }
    void *memory = malloc(work_clone_bytes(work));
    if (!memory) return fail_out_of_memory();
    graph->nodes[graph->node_count++] = work_clone(work, memory);
    for (size_t u = 0; u < work->use_count; u++) work->uses[u].buffer->references++;
    return WEFT_OK;
}

/* Needs the lock. */
static void truncate_nodes(weft_graph *graph, size_t count)
{
    while (graph->node_count > count) {
        struct work *work = graph->nodes[--graph->node_count];
        for (size_t u = 0; u < work->use_count; u++) buffer_unreference(work->uses[u].buffer);
        free(work);
    }
}

/* A replay is recorded as the work that it stands for. */
static weft_status append_graph(weft_graph *graph, const weft_graph *other)
{
    const size_t before = graph->node_count;
    weft_status status = WEFT_OK;
    for (size_t n = 0; n < other->node_count && status == WEFT_OK; n++)
        status = append(graph, other->nodes[n]);
    if (status != WEFT_OK) truncate_nodes(graph, before);
    return status;
}

weft_status graph_record(weft_queue *queue, const struct work *work)
{
    if (work->kind == WORK_GRAPH) return append_graph(queue->recording, work->graph);
    TRY(graph_check_recordable(work));
    return append(queue->recording, work);
}

/* A buffer's first use decides whether its old contents matter. Needs the lock. */
static void merge_uses(weft_graph *graph, const struct work *work)
{
    for (const struct use *use = work->uses; use < work->uses + work->use_count; use++) {
        struct use *earlier = uses_find(graph->uses, graph->use_count, use->buffer);
        if (earlier) {
            use_extend(earlier, use);
        } else {
            use->buffer->place_in_uses = graph->use_count;
            graph->uses[graph->use_count++] = *use;
        }
    }
}

static weft_status summarise(weft_graph *graph)
{
    size_t room = 1;
    for (size_t n = 0; n < graph->node_count; n++) room += graph->nodes[n]->use_count;
    struct use *uses = realloc(graph->uses, room * sizeof *uses);
    if (!uses) return fail_out_of_memory();
    graph->uses = uses;
    graph->use_count = 0;

    graph->cost = 0;
    runtime_lock();
    for (size_t n = 0; n < graph->node_count; n++) {
        const struct work *work = graph->nodes[n];
        merge_uses(graph, work);
        graph->asserts |= work->asserts;
        graph->walks |= work->kind == WORK_LAUNCH && work->launch.kernel->walk;
        graph->cost += work->cost + LEAST_COST;
    }
    graph->live = graph_why_live(graph);
    runtime_unlock();
    return WEFT_OK;
}

static struct work replay_of(weft_graph *graph)
{
    return (struct work){.kind = WORK_GRAPH,
                         .name = "weft_graph_launch",
                         .asserts = graph->asserts,
                         .cost = graph->cost,
                         .uses = graph->uses,
                         .use_count = graph->use_count,
                         .graph = graph,
                         .after = &graph->last_replay};
}

static const char *why_apart(const weft_graph *graph, size_t index)
{
    if (graph->live) return graph->live;
    return graph->described ? instance_why_apart(graph->described, index)
                            : "the device could not prepare the graph";
}

static void log_plan(const weft_graph *graph)
{
    for (size_t n = 0; n < graph->node_count; n++) {
        const char *apart = why_apart(graph, n);
        log_info("graph node %zu, %s, is %s%s", n, graph->nodes[n]->name,
                 apart ? "not fused: " : "fused with the one before", apart ? apart : "");
    }
}

/* This keeps compilation out of the first replay, which tries again and reports any failure. */
static void prepare_early(weft_graph *graph, struct lane *lane)
{
    struct work replay = replay_of(graph);
    struct saved_message message;
    message_save(&message);
    runtime_lock();
    uses_bind(graph->uses, graph->use_count);
    if (graph_prepare(&replay, lane) == WEFT_OK) graph->described = replay.prepared;
    uses_unbind(graph->uses, graph->use_count);
    runtime_unlock();
    message_restore(&message);
}

static weft_status end(weft_queue *queue, weft_graph **out)
{
    weft_graph *graph = queue->recording;
    if (!graph)
        return fail(WEFT_ERROR_INVALID,
                    "weft_graph_end: the queue is not recording; call weft_graph_begin first");
    TRY(summarise(graph));
    if (!graph->live) prepare_early(graph, &queue->lane);
    log_plan(graph);
    queue->recording = NULL;
    *out = graph;
    return WEFT_OK;
}

weft_status weft_graph_end(weft_queue *queue, weft_graph **out)
{
    TRY(check_result(__func__, out));
    TRY(queue_enter(__func__, queue));
    const weft_status status = end(queue, out);
    queue_leave(queue);
    return status;
}

weft_status weft_graph_launch(weft_queue *queue, weft_graph *graph)
{
    if (!graph) return fail(WEFT_ERROR_INVALID, "%s: the graph is NULL", __func__);
    TRY(queue_enter(__func__, queue));
    struct work replay = replay_of(graph);
    runtime_lock();
    const weft_status status = queue->recording || graph_is_as_recorded(graph)
                                   ? queue_submit(queue, &replay)
                                   : graph_submit_nodes(queue, graph);
    runtime_unlock();
    queue_leave(queue);
    return status;
}

void weft_graph_release(weft_graph *graph)
{
    if (!graph) return;
    runtime_lock();
    timeline_await(graph->last_replay);
    truncate_nodes(graph, 0);
    runtime_unlock();
    instances_destroy(graph);
    free(graph->nodes);
    free(graph->uses);
    free(graph);
}

size_t weft_graph_node_count(const weft_graph *graph)
{
    return graph ? graph->node_count : 0;
}

weft_status weft_graph_node_get(const weft_graph *graph, size_t index, weft_graph_node *out)
{
    if (index >= weft_graph_node_count(graph))
        return fail(WEFT_ERROR_INVALID, "%s: there is no node %zu, only %zu in all", __func__,
                    index, weft_graph_node_count(graph));
    const char *apart = why_apart(graph, index);
    const weft_graph_node node = {
        .name = graph->nodes[index]->name, .reason = apart ? apart : "", .fused = !apart};
    return sized_struct_fill(__func__, out, &node, sizeof node);
}
