/* How far each queue has got. All that is declared here needs the runtime's lock. */
#ifndef WEFT_RUNTIME_QUEUE_TIMELINE_H
#define WEFT_RUNTIME_QUEUE_TIMELINE_H

#include <stdbool.h>

#include "support/error.h"

/* One piece of work: a queue numbers its own from 1. A queue's struct is never freed, and counts on
 * when it is reused, so a mark holds no reference. All zeros is work that is done. */
struct mark {
    weft_queue *queue;
    uint64_t ticket;
};

/* The ticket of work that the program may yet put on a shared queue. It is only in a buffer's
 * marks, and must be closed before it is waited for or followed. */
#define TICKET_OPEN UINT64_MAX

/* A device's event, which follows all work up to a ticket. */
struct fence {
    void *event;
    uint64_t ticket;
    int waiters;
};

enum { FENCES = 64 };

/* What a GPU could have done in the time that it takes to launch anything. */
enum { LEAST_COST = 5000000 };

struct timeline {
    uint64_t issued;    /* the last ticket given out */
    uint64_t submitted; /* the last that the device has been handed */
    uint64_t completed; /* the last known to be over, well or badly */
    /* The first and last launches that may fail an assert, since all such were known to be over. */
    uint64_t first_asserting, last_asserting;
    struct fence fences[FENCES];
    double cost_since_fence;
    int waiters; /* threads inside the back end's wait */
    struct failure failure;
};

bool mark_is_done(struct mark mark);

/* Returns a new ticket, for all that the program has put on a shared queue so far. */
uint64_t timeline_cover_foreign_work(weft_queue *queue);

/* Gives such a ticket to a mark that is open, or to all of a queue's. */
void mark_close(struct mark *mark);
void timeline_close_marks(weft_queue *queue);

/* Returns once that work is over. A failure is left on its queue and buffers. May wait. */
void timeline_await(struct mark mark);

/* Whether work on `queue`, which may be NULL, can be ordered after the mark without a wait here. */
bool timeline_can_follow(const weft_queue *queue, struct mark mark);

/* Orders a device queue's later work after such a mark. */
weft_status timeline_follow(weft_queue *queue, struct mark mark);

/* Called ahead of work of this cost on a device. Now and then it lets the work so far be waited for
 * apart from what comes next. */
void timeline_separate(weft_queue *queue, double cost);

/* Sticks this thread's last failure to the queue, and to what its work from `ticket` on wrote. */
void timeline_fail(weft_queue *queue, weft_status status, uint64_t ticket);

/* Fails if the queue has, which counts as reporting it. */
weft_status timeline_check_sound(weft_queue *queue);

/* Logs a failure of the queue's that has not been reported. `occasion` is what is now happening. */
void timeline_report_failure(weft_queue *queue, const char *occasion);

#endif
