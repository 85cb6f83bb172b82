/* How a launch, or a fused run of launches, is cut up for the CPU. */
#ifndef WEFT_BACKENDS_CPU_SCHEDULE_H
#define WEFT_BACKENDS_CPU_SCHEDULE_H

#include "backends/cpu/cpu.h"
#include "support/pieces.h"

struct schedule {
    weft_range range;
    int threads;
    uint32_t task_flags;
    /* With a reduction whose order matters, each task is one of these, and a chunk is those of some
     * slots. Otherwise there are none. */
    struct pieces pieces;
    /* If threads are to help each other, the chunks that they share out. Otherwise it is 0, and
     * each takes a single one. */
    int64_t claimed_chunks;
    int64_t tile[3]; /* the largest box that one task takes */
};

/* `other_bytes` is the size of one set of the partials whose order does not matter. */
void schedule_make(struct schedule *schedule, const struct cpu_device *device,
                   const struct launch *launches, size_t count, bool is_ordered,
                   size_t other_bytes);

/* The flags for a launch's tasks, where so many bytes pass between two uses of one. */
uint32_t schedule_hints(const struct cpu_device *device, const struct launch *launch, double bytes);

/* Lets the threads of a long run help each other. `item_seconds` is how long the same run last took
 * over its number of items, or 0 if that is not known. */
void schedule_balance(struct schedule *schedule, const struct launch *launches, size_t count,
                      double item_seconds);

/* A chunk is consecutive items: parts of two rows, parts of two planes, and whole planes. */
enum { BOXES_IN_CHUNK = 5 };

/* Fills `boxes` in the order of their items, and returns how many there are. */
int chunk_boxes(const weft_range *range, int64_t chunks, int64_t index, struct box *boxes);

#endif
