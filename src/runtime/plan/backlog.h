/* The lazy queue: launches that have been checked and have their tickets, but that the device has
 * not been given, so that they can be planned together. Waiting for one flushes them all, so the
 * rest of the runtime need know nothing of it.
 *
 * Only a program that is linked with libweft_loops has one, since only there are its clocks and the
 * ends of its arrays seen. All but the last function need the runtime's lock, and may wait. */
#ifndef WEFT_RUNTIME_PLAN_BACKLOG_H
#define WEFT_RUNTIME_PLAN_BACKLOG_H

#include <stdatomic.h>

#include "runtime/queue/queue.h"

extern atomic_size_t backlogs_unflushed; /* how many have launches */

/* For a new queue that was made with these flags. It never waits. */
void backlog_open(weft_queue *queue, uint32_t flags);
void backlog_drain(weft_queue *queue); /* at exit */
void backlog_close(weft_queue *queue);
void backlog_after_fork(weft_queue *queue);

/* ---- The steps of queue_submit, in order, for a lazy queue ---- */

/* Whether the work goes through the backlog. If not, that is left empty. Sets `is_timed`. */
bool backlog_takes(weft_queue *queue, struct work *work);

/* Between these two no thread flushes, so the back end's queue may be used. */
void backlog_pause(weft_queue *queue);
void backlog_resume(weft_queue *queue);

/* Makes room for settled work. Returns whether it waited, so that the work must be settled again.
 */
bool backlog_settle(weft_queue *queue, const struct work *work);

/* Adds a copy of it, before its uses are committed, and never waits. Returns why it must be flushed
 * before its call returns, or NULL. */
const char *backlog_push(weft_queue *queue, struct work *work);

/* ---- Flushing. `why` is a constant for the log, such as "the host reads the clock". ---- */

/* Hands all of it to the device. A failure is left on the queue. */
void backlog_flush(weft_queue *queue, const char *why);

/* The same if the mark is of a launch in a backlog. Returns whether it was. */
bool backlog_flush_to(struct mark mark, const char *why);

/* Flushes each backlog that the calling thread was the last to add to. It takes the lock if there
 * is any, and does nothing in the middle of Weft's own work. */
void backlogs_flush_own(const char *why);

#endif
