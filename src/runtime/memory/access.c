/* The calls by which a program says what it will do with a buffer outside any queue. */
#include "runtime/core/lock.h"
#include "runtime/memory/blocks.h"
#include "runtime/memory/host.h"
#include "runtime/memory/shadow.h"
#include "runtime/queue/queue.h"

weft_status use_find(const char *call, const void *pointer, int32_t mode, struct use *use)
{
    if (mode != WEFT_READ && mode != WEFT_READ_WRITE)
        return fail(WEFT_ERROR_INVALID, "%s: the mode is %d; use WEFT_READ or WEFT_READ_WRITE",
                    call, mode);
    struct buffer *buffer;
    TRY(buffer_find(call, pointer, &buffer));
    *use = use_of_whole(buffer, mode == WEFT_READ_WRITE);
    return WEFT_OK;
}

weft_status weft_buffer_access(const void *pointer, int32_t mode)
{
    struct use use;
    runtime_lock();
    weft_status status = use_find(__func__, pointer, mode, &use);
    if (status == WEFT_OK) status = use_grant(&use, NULL);
    runtime_unlock();
    return status;
}

static weft_status access_native(weft_queue *queue, const void *pointer, int32_t mode, void **out)
{
    const char *call = "weft_buffer_access_native";
    weft_device *device = queue->lane.device;
    TRY(check_result(call, out));
    if (queue->recording)
        return fail(WEFT_ERROR_INVALID, "%s: it waits, but the queue is recording a graph", call);
    if (!device_is_host(device) && !device->backend->address)
        return fail(WEFT_ERROR_UNSUPPORTED,
                    "%s: memory on %s has no address; use weft_buffer_access and the host's copy%s",
                    call, device->properties.selector,
                    device->backend->interop ? ", or weft_buffer_borrow" : "");
    struct use use;
    TRY(use_find(call, pointer, mode, &use));
    TRY(mirror_lend(use.buffer, device));
    TRY(use_grant(&use, queue));
    *out = device_is_host(device)
               ? (void *)pointer
               : device->backend->address(mirror_place(use.buffer, device, pointer));
    return WEFT_OK;
}

weft_status weft_buffer_access_native(weft_queue *queue, const void *pointer, int32_t mode,
                                      void **out)
{
    TRY(queue_enter(__func__, queue));
    runtime_lock();
    const weft_status status = access_native(queue, pointer, mode, out);
    runtime_unlock();
    queue_leave(queue);
    return status;
}

static weft_status pin(weft_device *device, void *base)
{
    struct buffer *buffer;
    TRY(buffer_find_by_base("weft_buffer_pin", base, &buffer));
    if (buffer->pinned_by || buffer->bytes == 0 || !device->backend->pin) return WEFT_OK;
    /* A driver can lock only pages that it may write. */
    buffer_claim(buffer);
    weft_status status = buffer_check_live(buffer);
    if (status == WEFT_OK && !buffer->pinned_by) {
        status = buffer_pull(buffer, buffer_span(buffer), RIGHTS_ALL);
        if (status == WEFT_OK) status = device->backend->pin(device->native, base, buffer->bytes);
        if (status == WEFT_OK) buffer->pinned_by = device;
    }
    buffer_unclaim(buffer);
    return status;
}

weft_status weft_buffer_pin(weft_queue *queue, void *base)
{
    TRY(queue_enter(__func__, queue));
    runtime_lock();
    const weft_status status = pin(queue->lane.device, base);
    runtime_unlock();
    queue_leave(queue);
    return status;
}

static weft_status discard(void *base)
{
    struct buffer *buffer;
    TRY(buffer_find_by_base("weft_buffer_discard", base, &buffer));
    buffer_claim(buffer);
    shadow_release(buffer);
    const weft_status status = host_has_devices && !buffer->freed ? blocks_create(buffer) : WEFT_OK;
    if (status == WEFT_OK) {
        if (buffer->blocks) blocks_discard(buffer);
        buffer->dead = true;
        failure_clear(&buffer->failure);
    }
    buffer_unclaim(buffer);
    return status;
}

weft_status weft_buffer_discard(void *base)
{
    runtime_lock();
    const weft_status status = discard(base);
    runtime_unlock();
    return status;
}
