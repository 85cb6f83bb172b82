/* weft_copy. It runs where its queue does, except that reading a buffer into the program's own
 * memory takes just those bytes from wherever they are current. */
#include <string.h>

#include "runtime/core/lock.h"
#include "runtime/queue/queue.h"
#include "runtime/queue/work.h"

weft_status side_resolve(const char *call, const char *side, const void *pointer, size_t bytes,
                         struct operand *operand)
{
    const uintptr_t address = (uintptr_t)pointer;
    if (!pointer) return fail(WEFT_ERROR_INVALID, "%s: the %s is NULL", call, side);
    struct buffer *buffer = buffer_near(pointer);
    if (buffer && buffer->wrapped) buffer = buffer_holding(pointer);
    if (buffer && buffer->freed)
        return fail(WEFT_ERROR_INVALID, "%s: the %s is in a buffer that was freed", call, side);
    if (buffer && bytes > buffer_bytes_from(buffer, pointer))
        return fail(WEFT_ERROR_BOUNDS,
                    "%s: the %s needs %zu bytes, but its buffer has %zu from there", call, side,
                    bytes, buffer_bytes_from(buffer, pointer));
    if (!buffer && (bytes > UINTPTR_MAX - address || buffer_overlapping(pointer, bytes)))
        return fail(WEFT_ERROR_BOUNDS,
                    "%s: the %s's %zu bytes start outside any buffer and cross into one", call,
                    side, bytes);
    const struct span span = {address, address + bytes};
    *operand = (struct operand){(char *)pointer, buffer, .allowed = span, .touched = span};
    return WEFT_OK;
}

static void copy_blocks(const weft_abi_task *task)
{
    const struct operand *sides = task->arguments;
    const size_t bytes = span_bytes(sides[0].touched);
    const size_t start = (size_t)task->lo[0] * HOST_BLOCK_BYTES;
    const size_t end = (size_t)task->hi[0] * HOST_BLOCK_BYTES;
    memcpy(sides[0].pointer + start, sides[1].pointer + start, (end < bytes ? end : bytes) - start);
}

weft_status copy_perform(const struct work *work, struct lane *lane)
{
    const struct backend *backend = lane->device->backend;
    const struct operand *sides = work->operands;
    const struct place to = work->bindings[0].place, from = work->bindings[1].place;
    const size_t bytes = span_bytes(sides[0].touched);
    const bool overlaps = spans_overlap(sides[0].touched, sides[1].touched);

    if (device_is_host(lane->device)) {
        if (!overlaps)
            return host_blocks_run(lane, copy_blocks, sides, (bytes - 1) / HOST_BLOCK_BYTES + 1);
        memmove(sides[0].pointer, sides[1].pointer, bytes);
        return WEFT_OK;
    }
    if (!sides[0].buffer) return backend->download(lane->native, sides[0].pointer, from, bytes);
    if (!sides[1].buffer) return backend->upload(lane->native, to, sides[1].pointer, bytes);
    if (!overlaps) return backend->copy(lane->native, to, from, bytes);
    const struct place between = {lane->staging, 0};
    TRY(backend->copy(lane->native, between, from, bytes));
    return backend->copy(lane->native, to, between, bytes);
}

static weft_status read_from_elsewhere(weft_queue *queue, const struct operand *sides)
{
    struct buffer *buffer = sides[1].buffer;
    TRY(timeline_check_sound(queue));
    while (buffer->moving || !mark_is_done(buffer->writer)) {
        if (buffer->moving) runtime_sleep();
        mark_close(&buffer->writer);
        timeline_await(buffer->writer);
    }
    TRY(buffer_check_sound(buffer));
    return mirror_read(buffer, sides[0].pointer, sides[1].pointer, span_bytes(sides[0].touched));
}

static weft_status resolve_sides(struct operand *sides, void *destination, const void *source,
                                 size_t bytes)
{
    if (!buffer_holding(destination) && !buffer_holding(source)) {
        buffer_for(destination);
        buffer_for(source);
    }
    TRY(side_resolve("weft_copy", "destination", destination, bytes, &sides[0]));
    TRY(side_resolve("weft_copy", "source", source, bytes, &sides[1]));
    sides[0].writes = sides[1].reads = true;
    if (sides[0].buffer || sides[1].buffer) return WEFT_OK;
    return fail(WEFT_ERROR_INVALID, "weft_copy: neither side is in a buffer; use "
                                    "weft_buffer_alloc or weft_buffer_wrap, or memcpy");
}

/* Needs the lock, and may wait. */
static weft_status submit(weft_queue *queue, void *destination, const void *source, size_t bytes)
{
    struct operand sides[2];
    TRY(resolve_sides(sides, destination, source, bytes));
    if (!sides[0].buffer && !queue->recording &&
        !mirror_is_current(sides[1].buffer, queue->lane.device, sides[1].touched))
        return read_from_elsewhere(queue, sides);

    struct use uses[2];
    struct binding bindings[2] = {{.traffic = bytes}, {.traffic = bytes}};
    struct work work = {.kind = WORK_COPY,
                        .name = "weft_copy",
                        .cost = (double)bytes,
                        .uses = uses,
                        .operands = sides,
                        .bindings = bindings,
                        .operand_count = 2};
    work_gather_uses(&work);
    return queue_submit(queue, &work);
}

weft_status weft_copy(weft_queue *queue, void *destination, const void *source, size_t bytes)
{
    TRY(queue_enter(__func__, queue));
    runtime_lock();
    const weft_status status = bytes ? submit(queue, destination, source, bytes) : WEFT_OK;
    runtime_unlock();
    queue_leave(queue);
    return status;
}
