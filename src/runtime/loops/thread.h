/* A host thread that runs loops. */
#ifndef WEFT_RUNTIME_LOOPS_THREAD_H
#define WEFT_RUNTIME_LOOPS_THREAD_H

#include "runtime/loops/placement.h"
#include "runtime/loops/team.h"

/* What a thread needs in order to launch. One that ends leaves it to the next, so a program of many
 * short threads makes few queues. It is never freed. */
struct desk {
    struct desk *next; /* that is free */
    weft_queue *_Atomic queues[SIDES];
    struct history **histories; /* by the number of a loop's record */
    size_t history_count;
    uint64_t loops_passed; /* outside teams */
    struct rests rests;    /* of the team that it leads */
};

enum { MOST_SEATS = 4 };

struct host_thread {
    struct desk *desk;    /* or NULL */
    struct desk *leaders; /* that launched for its team last, or NULL */
    bool is_known;        /* so that its end, and its signal handlers, find it */
    bool is_busy;         /* it is in a hook, or finishing loops */
    bool has_launched;    /* since it last finished its loops */
    bool opens_alone; /* the region that it is about to open has one thread, and no outer team */
    int region_depth; /* of those with hooks; only the first few have seats */
    struct seat seats[MOST_SEATS];
    struct timing timing; /* of a loop that it is running as written */
};

extern _Thread_local struct host_thread this_thread;

/* Set for good by the first launch of a loop. */
extern atomic_bool threads_have_launched;

/* These three give NULL on failure. */
struct desk *thread_take_desk(struct host_thread *thread);
struct history *desk_add_history(struct desk *desk, const struct loop_record *record);
weft_queue *desk_queue(struct desk *desk, enum side side, const weft_device *device);

static inline struct desk *thread_desk(struct host_thread *thread)
{
    return thread->desk ? thread->desk : thread_take_desk(thread);
}

static inline struct history *desk_history(struct desk *desk, const struct loop_record *record)
{
    struct history *known =
        record->number < desk->history_count ? desk->histories[record->number] : NULL;
    return known ? known : desk_add_history(desk, record);
}

/* Notes a launch from that desk, for the thread or for its team. */
void thread_note_launch(struct host_thread *thread, struct desk *desk);

/* The calling thread, if it has loops to finish and is not in the middle of one; or NULL. It is
 * safe in a signal handler. */
struct host_thread *thread_with_loops(void);

/* Waits for them. The program ends if one has failed. */
void thread_finish_loops(struct host_thread *thread);

#endif
