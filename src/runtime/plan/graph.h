/* Graphs: recorded work (graph.c), and its form on each device (replay.c). */
#ifndef WEFT_RUNTIME_PLAN_GRAPH_H
#define WEFT_RUNTIME_PLAN_GRAPH_H

#include "runtime/queue/work.h"

struct weft_graph {
    struct work **nodes;
    size_t node_count, node_capacity;

    /* Set when the recording ends. */
    struct use *uses;
    size_t use_count;
    bool asserts;
    double cost;
    bool walks;       /* a kernel uses globals or stored pointers */
    const char *live; /* why its nodes are always submitted one by one, or NULL */

    /* Under the runtime's lock. */
    struct instance *instances;
    const struct instance *described; /* the one for the queue that recorded it, if it was made */
    struct mark last_replay;
};

/* These need the lock, and the turn of a queue that is recording. */
weft_status graph_check_recordable(const struct work *work);
weft_status graph_record(weft_queue *queue, const struct work *work);

/* live.c. Each needs the lock, and the last two may wait. */
const char *graph_why_live(const weft_graph *graph);
bool graph_is_as_recorded(const weft_graph *graph);
weft_status graph_submit_nodes(weft_queue *queue, weft_graph *graph);

/* Finds or makes the graph's instance for this lane, as the work's `prepared`. Its uses must be
 * bound. Needs the lock, and may wait. */
weft_status graph_prepare(struct work *work, struct lane *lane);
size_t graph_staging_bytes(const struct work *work);
weft_status graph_perform(const struct work *work, struct lane *lane);

/* Why a node is not fused with the one before, or NULL if it is. */
const char *instance_why_apart(const struct instance *instance, size_t node);

void instances_destroy(weft_graph *graph);

#endif
