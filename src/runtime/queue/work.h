/* A piece of checked work. It starts on its caller's stack, and is cloned if a graph or a worker
 * must keep it. On its way to a device it is bound to memory there, prepared, and performed. */
#ifndef WEFT_RUNTIME_QUEUE_WORK_H
#define WEFT_RUNTIME_QUEUE_WORK_H

#include "runtime/memory/buffer.h"
#include "runtime/queue/lane.h"

/* What one pointer of a launch, or one side of a copy, turned out to be. */
struct operand {
    char *pointer;
    struct buffer *buffer; /* NULL if it is in none */
    struct span allowed;   /* its extents, or its buffer; empty if it is not to be followed */
    struct span touched;   /* the part of that which the work may touch */
    bool reads, writes;
};

static inline bool operand_is_borrowed(const struct operand *operand)
{
    return !operand->buffer && span_bytes(operand->allowed) != 0;
}

enum work_kind { WORK_LAUNCH, WORK_COPY, WORK_FILL, WORK_GRAPH };

struct work;

/* Sees a launch that has items once its memory is known, and before its proofs. It may refuse it
 * with any status. It is called with the lock. */
struct reviewer {
    weft_status (*review)(struct reviewer *reviewer, struct work *work);
};

struct work {
    enum work_kind kind;
    const char *name; /* of the kernel or the call, for messages */
    bool borrows;     /* memory that is not a buffer, so its caller waits for it */
    bool asserts;
    bool is_timed; /* for the planner, as it runs by itself */
    double cost;   /* roughly, in operations or bytes */

    struct use *uses; /* no buffer twice */
    size_t use_count;

    /* A launch has one of each for each array. A copy has two, and a fill one: first is written. */
    struct operand *operands;
    struct binding *bindings;
    size_t operand_count;

    struct launch launch;
    struct kernel_state *kernel_state;
    void *prepared;
    struct pools *pools; /* or NULL; neither this nor the next outlasts the launch's call */
    struct use *pooled_uses;
    struct reviewer *reviewer; /* of a program's loop, or NULL; nor does this */

    const void *pattern;
    size_t pattern_bytes;

    struct tally *region; /* the profiler's, that the work was submitted in */

    weft_graph *graph;
    struct mark *after; /* the graph's last replay: this work follows it and takes its place */
};

/* What a device is handed at once: one piece of work, or a fused run of launches. */
struct step {
    const struct work *const *works;
    const struct launch *launches;
    size_t count;
    void *prepared;
    struct tally *region;
    const struct plan_run *run; /* if it stands for several launches */
};

static inline struct step step_of(const struct work *const *work)
{
    return (struct step){work, &(*work)->launch, 1, (*work)->prepared, (*work)->region, NULL};
}

/* The bytes that the work may write through an operand that `writes`. */
struct span work_written(const struct work *work, size_t index);

/* Derives uses and `borrows` from the operands. `uses` has room for one each. */
void work_gather_uses(struct work *work);

/* A deep copy, in that many bytes of memory from malloc. */
size_t work_clone_bytes(const struct work *work);
struct work *work_clone(const struct work *work, void *memory);

/* How much of a lane's staging memory the work needs. */
size_t work_staging_bytes(const struct work *work, struct lane *lane);

/* Fills the bindings for a lane whose device has its own memory. Needs the lock. */
weft_status work_bind(struct work *work, struct lane *lane);

weft_status work_perform(const struct work *work, struct lane *lane);
weft_status step_perform(const struct step *step, struct lane *lane);
weft_status step_perform_plainly(const struct step *step, struct lane *lane); /* with no profiler */

/* Once the device has finished work that borrows: hands over results and counts transfers. Needs
 * the lock, and may wait. */
void work_conclude(const struct work *work, const struct lane *lane, double start);

/* ---- The parts of the above that differ by kind ---- */

/* dry_run.c. Adds the item and the line to the WEFT_ERROR_BOUNDS that has just been set. */
weft_status launch_locate_refusal(const weft_device *device, const struct work *refused);

/* staging.c: memory that is not a buffer, lent to a launch on a device. */
size_t staging_place(const struct work *work, struct lane *lane, struct binding *bindings);
weft_status staging_send(const struct work *work, const struct lane *lane);
weft_status staging_fetch(const struct work *work, const struct lane *lane);
void staging_conclude(const struct work *work, const struct lane *lane, double start);

/* copy.c and fill.c */
weft_status copy_perform(const struct work *work, struct lane *lane);
weft_status fill_perform(const struct work *work, struct lane *lane);

/* As queue_submit, for a fill that has been checked. */
weft_status fill_submit(weft_queue *queue, const char *name, const struct operand *destination,
                        const void *pattern, size_t pattern_bytes);

/* A longer pattern reaches a device by upload, and a worker by reference. */
enum { SHORT_PATTERN_BYTES = 64 };

/* Checks one side of a copy or fill. Needs the lock. */
weft_status side_resolve(const char *call, const char *side, const void *pointer, size_t bytes,
                         struct operand *operand);

/* Runs `entry` over [0, count) on the threads of a host lane, as if each item moved a page. */
enum { HOST_BLOCK_BYTES = 4096 };
weft_status host_blocks_run(struct lane *lane, weft_abi_cpu_entry *entry, const void *arguments,
                            size_t count);

#endif
