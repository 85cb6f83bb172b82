/* What must happen before work may use a buffer: a reader follows the last writer, a writer follows
 * the readers too, and the copy in use is current.
 *
 * Every wait drops the lock, and lets other threads change buffers that were already seen to. So
 * uses are settled in passes, until one pass finds nothing to wait for. Only then does anything
 * move, with all the buffers claimed at once, so that a host thread that is busy with them cannot
 * undo one while the next is sent. The caller commits the uses before it lets go of the lock. */
#include <string.h>

#include "runtime/core/lock.h"
#include "runtime/memory/buffer.h"
#include "runtime/memory/shadow.h"
#include "runtime/memory/staleness.h"
#include "runtime/queue/queue.h"
#include "support/deferral.h"

static int forks_waiting;

weft_status buffer_check_live(const struct buffer *buffer)
{
    if (!buffer->freed) return WEFT_OK;
    return fail(WEFT_ERROR_INVALID, "it uses the buffer of %zu bytes at %p, which has been %s",
                buffer->bytes, (void *)buffer->base,
                (buffer->wrapped && !buffer->is_implicit) || buffer->adopted_on
                    ? "freed by unwrapping"
                    : "freed");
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

void buffer_claim(struct buffer *buffer)
{
    deferral_begin();
    buffer->references++;
    while (buffer->moving) runtime_sleep();
    buffer->moving = true;
}

void buffer_unclaim(struct buffer *buffer)
{
    buffer->moving = false;
    runtime_announce();
    buffer_unreference(buffer);
    deferral_end();
}

void uses_stop_for_fork(void)
{
    runtime_lock();
    forks_waiting++;
    shadows_forbid();
    pull_before_fork();
    forks_waiting--;
    runtime_announce();
}

void uses_after_fork(void)
{
    forks_waiting = 0;
}

static bool is_on(struct mark mark, const weft_queue *queue)
{
    return queue && !mark_is_done(mark) && mark.queue->lane.device == queue->lane.device;
}

/* A fault does not wait for a writer on the CPU, so that must not hide one on a device. */
static bool hides_device(const struct use *use, const weft_queue *queue)
{
    const struct mark writer = use->buffer->writer;
    return use->buffer->blocks && use->writes && queue && queue->worker && !mark_is_done(writer) &&
           !device_is_host(writer.queue->lane.device);
}

/* Earlier work that this use must follow, and that `queue` cannot be left to wait for. The
 * program's turn with a borrowed buffer ends here, unless the one queue orders both. A transfer is
 * on no queue, and must not change what work on its device is still reading. */
static const struct mark *obstacle(const struct use *use, const weft_queue *queue, bool stale)
{
    struct buffer *buffer = use->buffer;
    if (stale || buffer->writer.queue != queue) mark_close(&buffer->writer);
    if (!timeline_can_follow(stale || hides_device(use, queue) ? NULL : queue, buffer->writer))
        return &buffer->writer;
    for (size_t r = 0; (use->writes || stale) && r < buffer->reader_count; r++) {
        struct mark *reader = &buffer->readers[r];
        const bool is_disturbed = stale && is_on(*reader, queue);
        if (!is_disturbed && !use->writes) continue;
        if (is_disturbed || reader->queue != queue) mark_close(reader);
        if (!timeline_can_follow(is_disturbed ? NULL : queue, *reader)) return reader;
    }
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

struct pass {
    weft_queue *queue;
    weft_device *device;
    bool inspects; /* not once data has moved, or a thread that keeps writing would hold work up */
    bool has_waited, has_needs;
};

/* A device's guards and the CPU's are never on the same pages. */
static bool is_obstructed(const struct use *use, const weft_device *device)
{
    return shadow_obstructs(use->buffer, use->writes || (device && !device_is_host(device)));
}

static weft_status settle(const struct use *use, struct pass *pass)
{
    struct buffer *buffer = use->buffer;
    for (;; pass->has_waited = true) {
        TRY(buffer_check_live(buffer));
        if (buffer->moving || (buffer->blocks && forks_waiting)) {
            runtime_sleep();
            continue;
        }
        if (buffer->shadow && !use->follows_shadow && is_obstructed(use, pass->device)) {
            buffer_claim(buffer);
            shadow_release(buffer);
            buffer_unclaim(buffer);
            continue;
        }
        const enum need need =
            buffer->blocks ? use_need(use, pass->device, pass->inspects) : NEEDS_NOTHING;
        const struct mark *earlier = obstacle(use, pass->queue, need == NEEDS_DATA);
        if (!earlier) {
            pass->has_needs |= need != NEEDS_NOTHING;
            if (!use->overwrites) TRY(buffer_check_sound(buffer));
            return buffer_reserve_reader(buffer);
        }
        timeline_await(*earlier);
    }
}

static weft_status refresh_all(const struct use *uses, size_t count, const weft_device *device)
{
    weft_status status = WEFT_OK;
    for (size_t u = 0; u < count; u++) buffer_claim(uses[u].buffer);
    for (const struct use *use = uses; use < uses + count && status == WEFT_OK; use++)
        if (use->buffer->blocks && use_need(use, device, false)) status = use_refresh(use, device);
    for (size_t u = 0; u < count; u++) buffer_unclaim(uses[u].buffer);
    return status;
}

weft_status uses_settle(const struct use *uses, size_t count, weft_queue *queue)
{
    struct pass pass = {queue, queue ? queue->lane.device : NULL, .inspects = true};
    do {
        pass.has_waited = pass.has_needs = false;
        for (size_t u = 0; u < count; u++) TRY(settle(&uses[u], &pass));
        if (pass.has_waited || !pass.has_needs) continue;
        TRY(refresh_all(uses, count, pass.device));
        pass.inspects = false;
    } while (pass.has_waited || pass.has_needs);
    return WEFT_OK;
}

weft_status buffer_push(struct buffer *buffer, weft_device *device)
{
    const struct use use = use_of_whole(buffer, false);
    if (mirror_on(buffer, device) && use_need(&use, device, true) != NEEDS_DATA) return WEFT_OK;
    TRY(device_check_alive(device));
    return refresh_all(&use, 1, device);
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

static void note_write(const struct use *use)
{
    use->buffer->dead = false;
    use->buffer->revision += !use->keeps_pointers;
    use->buffer->written = spans_join(use->buffer->written, use->written);
}

bool uses_commit(const struct use *uses, size_t count, struct mark mark)
{
    bool writes_exposed = false;
    for (size_t u = 0; u < count; u++) {
        struct buffer *buffer = uses[u].buffer;
        if (buffer->blocks) writes_exposed |= use_take(&uses[u], mark.queue->lane.device);
        if (uses[u].writes) {
            note_write(&uses[u]);
            set_writer(buffer, mark);
        } else {
            add_reader(buffer, mark);
        }
        if (uses[u].overwrites) failure_clear(&buffer->failure);
    }
    return writes_exposed;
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
    if (use->buffer->blocks) use_take(use, queue ? queue->lane.device : NULL);
    if (use->writes && queue) note_write(use);
    if (use->writes) use->buffer->dead = false;
    return WEFT_OK;
}
