/* What must happen before work may use a buffer: a reader follows the last writer, a writer follows
 * the readers too, and the copy in use is current.
 *
 * Every wait drops the lock, and lets other threads change buffers that were already seen to. So
 * uses are settled in passes, until one pass finds nothing to do; the caller then commits them
 * before it lets go of the lock. The first pass moves nothing, so that work which is refused for
 * one buffer leaves the others with the host, which may go on writing them. */
#include <string.h>

#include "runtime/core/lock.h"
#include "runtime/memory/buffer.h"
#include "runtime/memory/watch.h"
#include "runtime/queue/queue.h"

weft_status buffer_check_live(const struct buffer *buffer)
{
    if (!buffer->freed) return WEFT_OK;
    return fail(WEFT_ERROR_INVALID, "it uses the buffer of %zu bytes at %p, which has been %s",
                buffer->bytes, (void *)buffer->base,
                buffer->wrapped || buffer->adopted_on ? "freed by unwrapping" : "freed");
}

weft_status buffer_check_sound(const struct buffer *buffer)
{
    if (buffer->failure.status == WEFT_OK) return WEFT_OK;
    struct failure *queues = buffer->writer.queue ? &buffer->writer.queue->timeline.failure : NULL;
    if (queues && queues->status != WEFT_OK &&
        strcmp(failure_message(queues), failure_message(&buffer->failure)) == 0)
        queues->is_reported = true;
    return fail(buffer->failure.status, "the buffer at %p was written by work that failed: %s",
                (void *)buffer->base, failure_message(&buffer->failure));
}

/* Earlier work that this use must follow, and that `queue` cannot be left to wait for. The
 * program's turn with a borrowed buffer ends here, unless the one queue orders both. */
static const struct mark *obstacle(const struct use *use, const weft_queue *queue, bool stale)
{
    struct buffer *buffer = use->buffer;
    if (stale || buffer->writer.queue != queue) mark_close(&buffer->writer);
    for (size_t r = 0; use->writes && r < buffer->reader_count; r++)
        if (buffer->readers[r].queue != queue) mark_close(&buffer->readers[r]);
    if (!timeline_can_follow(stale ? NULL : queue, buffer->writer)) return &buffer->writer;
    for (size_t r = 0; use->writes && r < buffer->reader_count; r++)
        if (!timeline_can_follow(queue, buffer->readers[r])) return &buffer->readers[r];
    return NULL;
}

weft_status buffer_reserve_reader(struct buffer *buffer)
{
    if (buffer->reader_count < buffer->reader_capacity) return WEFT_OK;
    const size_t capacity = 2 * buffer->reader_capacity + 4;
    struct mark *grown = realloc(buffer->readers, capacity * sizeof *grown);
    if (!grown) return fail_out_of_memory();
    buffer->readers = grown;
    buffer->reader_capacity = capacity;
    return WEFT_OK;
}

static weft_status settle(const struct use *use, weft_queue *queue, bool may_move, bool *again)
{
    struct buffer *buffer = use->buffer;
    weft_device *device = queue ? queue->lane.device : NULL;
    for (;; *again = true) {
        TRY(buffer_check_live(buffer));
        const bool stale = !buffer->dead && !use->overwrites && !mirror_is_current(buffer, device);
        const struct mark *earlier = obstacle(use, queue, stale);
        if (buffer->moving) {
            runtime_sleep();
        } else if (earlier) {
            timeline_await(*earlier);
        } else {
            if (!use->overwrites) TRY(buffer_check_sound(buffer));
            if (!stale) return buffer_reserve_reader(buffer);
            *again = true;
            if (!may_move) return WEFT_OK;
            TRY(mirror_refresh(buffer, device));
        }
    }
}

weft_status uses_settle(const struct use *uses, size_t count, weft_queue *queue)
{
    for (bool again = true, may_move = false; again; may_move = true) {
        again = false;
        for (size_t u = 0; u < count; u++) TRY(settle(&uses[u], queue, may_move, &again));
    }
    return WEFT_OK;
}

weft_status uses_follow(const struct use *uses, size_t count, weft_queue *queue)
{
    for (const struct use *use = uses; use < uses + count; use++) {
        TRY(timeline_follow(queue, use->buffer->writer));
        for (size_t r = 0; use->writes && r < use->buffer->reader_count; r++)
            TRY(timeline_follow(queue, use->buffer->readers[r]));
    }
    return WEFT_OK;
}

static void add_reader(struct buffer *buffer, struct mark mark)
{
    size_t r = 0;
    while (r < buffer->reader_count && buffer->readers[r].queue != mark.queue) r++;
    if (r == buffer->reader_count)
        buffer->readers[buffer->reader_count++] = mark;
    else if (buffer->readers[r].ticket != TICKET_OPEN)
        buffer->readers[r] = mark;
}

/* Marks that are still open are of the same queue, and will cover this write when they close. */
static void set_writer(struct buffer *buffer, struct mark mark)
{
    if (buffer->writer.ticket != TICKET_OPEN) buffer->writer = mark;
    size_t kept = 0;
    for (size_t r = 0; r < buffer->reader_count; r++)
        if (buffer->readers[r].ticket == TICKET_OPEN) buffer->readers[kept++] = buffer->readers[r];
    buffer->reader_count = kept;
}

void uses_commit(const struct use *uses, size_t count, struct mark mark)
{
    for (size_t u = 0; u < count; u++) {
        struct buffer *buffer = uses[u].buffer;
        if (buffer->watcher) watch_use(&uses[u], mark.queue->lane.device);
        if (uses[u].writes) {
            mirror_make_only(buffer, mark.queue->lane.device);
            set_writer(buffer, mark);
        } else {
            add_reader(buffer, mark);
        }
        if (uses[u].overwrites) failure_clear(&buffer->failure);
    }
}

void buffer_await_idle(struct buffer *buffer)
{
    const struct use use = {buffer, .writes = true};
    for (const struct mark *earlier; (earlier = obstacle(&use, NULL, false)) || buffer->moving;) {
        if (earlier)
            timeline_await(*earlier);
        else
            runtime_sleep();
    }
}

weft_status use_grant(const struct use *use, weft_queue *queue)
{
    for (;;) {
        TRY(uses_settle(use, 1, queue));
        const struct mark *earlier = obstacle(use, NULL, false);
        if (!earlier) break;
        timeline_await(*earlier);
    }
    watch_grant(use, queue ? queue->lane.device : NULL);
    if (use->writes) mirror_make_only(use->buffer, queue ? queue->lane.device : NULL);
    return WEFT_OK;
}
