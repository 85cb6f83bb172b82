/* Queues, and the way that work gets onto them. */
#ifndef WEFT_RUNTIME_QUEUE_QUEUE_H
#define WEFT_RUNTIME_QUEUE_QUEUE_H

#include "runtime/queue/lane.h"
#include "runtime/queue/timeline.h"

struct work;
struct worker;

struct weft_queue {
    weft_queue *next; /* of all that were ever made */
    bool live;
    bool blocking;
    bool is_lazy;            /* see plan/backlog.h */
    size_t least_lazy_bytes; /* of a launch that starts it being so; 0 once one has */

    /* Held by the one thread that is putting work on the queue. It comes before the runtime's. */
    pthread_mutex_t turn;
    struct lane lane;
    weft_graph *recording;
    bool is_shared; /* the program may put work of its own on the native queue */

    /* Under the runtime's lock. */
    struct timeline timeline;
    struct worker *worker;   /* for an asynchronous queue on the CPU */
    struct backlog *backlog; /* from when it first has one */
};

weft_status queue_check_flags(const char *call, uint32_t flags);

/* Makes a queue of an open lane, which is closed on failure. */
weft_status queue_start(struct lane *lane, uint32_t flags, weft_queue **out);

/* Takes the queue's turn, if it is a live queue. */
weft_status queue_enter(const char *call, weft_queue *queue);
void queue_leave(weft_queue *queue);

/* Waits for the queue's work so far, and returns its failure. Needs the lock, and may wait. */
weft_status queue_drain(weft_queue *queue);

/* How many queues a mark may name, and the head of their list. Both need the lock. */
size_t queue_count(void);
weft_queue *queue_first(void);

/* Waits for all work that is being timed, and books it. Needs the lock. */
void queues_collect_timers(void);

void queues_drain_for_exit(void);
void queues_after_fork(void);

/* Runs, enqueues or records checked work (submit.c). Needs the turn and the lock, and may
 * wait. */
weft_status queue_submit(weft_queue *queue, struct work *work);

/* ---- The thread behind an asynchronous CPU queue (worker.c). All need the lock. ---- */

weft_status worker_create(weft_queue *queue);
void worker_destroy(weft_queue *queue); /* The queue is idle. May wait. */
void worker_after_fork(struct worker *worker);

/* These two need the turn as well. The second may wait. */
bool worker_has_room(const weft_queue *queue, const struct work *work);
weft_status worker_make_room(weft_queue *queue, const struct work *work);

/* Hands over a copy of settled work, before its uses are committed. */
void worker_push(weft_queue *queue, const struct work *work);

#endif
