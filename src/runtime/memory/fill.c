/* weft_fill. Devices repeat only short, aligned patterns; any other is written once and then
 * doubled by copies, which is how the host does it too. */
#include <string.h>

#include "runtime/core/lock.h"
#include "runtime/queue/queue.h"
#include "runtime/queue/work.h"

/* A double's zero, for one, is a single byte eight times. */
static size_t shortest_period(const char *pattern, size_t bytes)
{
    for (size_t period = 1; period < bytes && period <= SHORT_PATTERN_BYTES; period *= 2)
        if (bytes % period == 0 && memcmp(pattern, pattern + period, bytes - period) == 0)
            return period;
    return bytes;
}

/* A block is a whole number of patterns. */
static size_t block_bytes(const struct work *work)
{
    return (HOST_BLOCK_BYTES + work->pattern_bytes - 1) / work->pattern_bytes * work->pattern_bytes;
}

static void fill_blocks(const weft_abi_task *task)
{
    const struct work *work = task->arguments;
    const size_t block = block_bytes(work), all = span_bytes(work->operands[0].touched);
    const size_t start = (size_t)task->lo[0] * block, end = (size_t)task->hi[0] * block;
    const size_t bytes = (end < all ? end : all) - start;
    char *to = work->operands[0].pointer + start;
    if (work->pattern_bytes == 1) {
        memset(to, *(const unsigned char *)work->pattern, bytes);
        return;
    }
    memmove(to, work->pattern, work->pattern_bytes);
    for (size_t done = work->pattern_bytes, piece; done < bytes; done += piece) {
        piece = done < block ? done : block;
        if (piece > bytes - done) piece = bytes - done;
        memcpy(to + done, to, piece);
    }
}

static struct place advanced(struct place place, size_t bytes)
{
    return (struct place){place.memory, place.offset + bytes};
}

static weft_status write_pattern_once(const struct work *work, const struct lane *lane)
{
    const struct backend *backend = lane->device->backend;
    const struct place to = work->bindings[0].place;
    if (work->pattern_bytes > SHORT_PATTERN_BYTES)
        return backend->upload(lane->native, to, work->pattern, work->pattern_bytes);
    const size_t word = (to.offset | work->pattern_bytes) % 4 ? 1 : 4;
    for (size_t done = 0; done < work->pattern_bytes; done += word)
        TRY(backend->fill(lane->native, advanced(to, done), word,
                          (const char *)work->pattern + done, word));
    return WEFT_OK;
}

weft_status fill_perform(const struct work *work, struct lane *lane)
{
    const struct backend *backend = lane->device->backend;
    const size_t bytes = span_bytes(work->operands[0].touched), period = work->pattern_bytes;
    if (device_is_host(lane->device))
        return host_blocks_run(lane, fill_blocks, work, (bytes - 1) / block_bytes(work) + 1);

    const struct place to = work->bindings[0].place;
    const bool short_enough = period <= 4 || period <= backend->largest_pattern;
    if (short_enough && (period & (period - 1)) == 0 && to.offset % period == 0)
        return backend->fill(lane->native, to, bytes, work->pattern, period);
    TRY(write_pattern_once(work, lane));
    for (size_t done = period; done < bytes; done *= 2)
        TRY(backend->copy(lane->native, advanced(to, done), to,
                          done < bytes - done ? done : bytes - done));
    return WEFT_OK;
}

weft_status fill_submit(weft_queue *queue, const char *name, const struct operand *destination,
                        const void *pattern, size_t pattern_bytes)
{
    struct operand operand = *destination;
    struct binding binding = {.traffic = span_bytes(operand.touched)};
    struct use use;
    struct work work = {.kind = WORK_FILL,
                        .name = name,
                        .cost = (double)binding.traffic,
                        .uses = &use,
                        .operands = &operand,
                        .bindings = &binding,
                        .operand_count = 1,
                        .pattern = pattern,
                        .pattern_bytes = shortest_period(pattern, pattern_bytes)};
    operand.writes = true;
    work_gather_uses(&work);
    work.borrows = work.pattern_bytes > SHORT_PATTERN_BYTES && !queue->recording;
    return queue_submit(queue, &work);
}

/* Needs the lock, and may wait. */
static weft_status submit(weft_queue *queue, void *destination, size_t bytes, const void *pattern,
                          size_t pattern_bytes)
{
    if (!pattern || pattern_bytes == 0)
        return fail(WEFT_ERROR_INVALID, "weft_fill: the pattern is %s", pattern ? "empty" : "NULL");
    if (bytes % pattern_bytes)
        return fail(WEFT_ERROR_INVALID,
                    "weft_fill: %zu bytes is not a multiple of the pattern's %zu", bytes,
                    pattern_bytes);
    if (bytes == 0) return WEFT_OK;

    struct operand operand;
    buffer_for(destination);
    TRY(side_resolve("weft_fill", "destination", destination, bytes, &operand));
    if (!operand.buffer)
        return fail(WEFT_ERROR_INVALID, "weft_fill: the destination is not in a buffer; use "
                                        "weft_buffer_alloc or weft_buffer_wrap");

    return fill_submit(queue, "weft_fill", &operand, pattern, pattern_bytes);
}

/* A pattern may be in a buffer, where the fill could change it, or a driver be unable to read it.
 */
static weft_status submit_copy(weft_queue *queue, void *destination, size_t bytes,
                               const void *pattern, size_t pattern_bytes)
{
    if (!pattern || pattern_bytes > bytes || !buffer_overlapping(pattern, pattern_bytes))
        return submit(queue, destination, bytes, pattern, pattern_bytes);
    void *copy = malloc(pattern_bytes);
    if (!copy) return fail_out_of_memory();
    memcpy(copy, pattern, pattern_bytes);
    const weft_status status = submit(queue, destination, bytes, copy, pattern_bytes);
    free(copy);
    return status;
}

weft_status weft_fill(weft_queue *queue, void *destination, size_t bytes, const void *pattern,
                      size_t pattern_bytes)
{
    TRY(queue_enter(__func__, queue));
    runtime_lock();
    const weft_status status = submit_copy(queue, destination, bytes, pattern, pattern_bytes);
    runtime_unlock();
    queue_leave(queue);
    return status;
}
