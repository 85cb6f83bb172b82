/* Native handles, and queues and buffers that are shared with other libraries.
 *
 * Weft never sees the work that a program puts on a shared queue, and there is no call to say that
 * it is all there. So a borrowed buffer's mark is left open, and gets its ticket only when the host
 * or another queue needs the buffer: see mark_close. */
#include <string.h>

#include <weft/interop.h>

#include "runtime/core/lock.h"
#include "runtime/memory/buffer.h"
#include "runtime/plan/backlog.h"
#include "runtime/queue/queue.h"

static weft_status check_api(const char *call, const weft_device *device, const char *api)
{
    const struct interop *interop = device->backend->interop;
    if (!api) return fail(WEFT_ERROR_INVALID, "%s: the API's name is NULL", call);
    if (interop && strcmp(api, device->backend->name) == 0) return WEFT_OK;
    if (!interop)
        return fail(WEFT_ERROR_UNSUPPORTED,
                    "%s: %s has no native handles, so none of \"%.64s\"; choose a device that has",
                    call, device->properties.selector, api);
    return fail(WEFT_ERROR_UNSUPPORTED, "%s: %s works through \"%s\", not \"%.64s\"", call,
                device->properties.selector, device->backend->name, api);
}

weft_status weft_device_get_native(weft_device *device, const char *api, weft_native_device *out)
{
    if (!device) return fail(WEFT_ERROR_INVALID, "%s: the device is NULL", __func__);
    TRY(device_check_alive(device));
    weft_native_device handles = device->found_as;
    if (!handles.size || !api || strcmp(api, device->properties.backend) != 0) {
        TRY(check_api(__func__, device, api));
        TRY(device_open(device));
        handles = device->backend->interop->device_handles(device->native);
    }
    return sized_struct_fill(__func__, out, &handles, sizeof handles);
}

/* ---- Queues ---- */

weft_status weft_queue_borrow(weft_queue *queue, const char *api, void **out)
{
    TRY(check_result(__func__, out));
    TRY(queue_enter(__func__, queue));
    const weft_status status = check_api(__func__, queue->lane.device, api);
    if (status == WEFT_OK) {
        runtime_lock();
        backlog_flush(queue, "another library borrows the queue");
        runtime_unlock();
        queue->is_shared = true;
        *out = queue->lane.device->backend->interop->queue_handle(queue->lane.native);
    }
    queue_leave(queue);
    return status;
}

/* Sets `*home` to this device, or its twin in another context, if the native queue is there. */
static weft_status try_device(weft_device *device, void *native, bool is_named, weft_device **home)
{
    const struct interop *interop = device->backend->interop;
    if (!interop)
        return fail(WEFT_ERROR_UNSUPPORTED, "%s has no native queues; use weft_queue_create",
                    device->properties.selector);
    TRY(device_check_alive(device));
    void *found = NULL;
    pthread_mutex_lock(&device->lock);
    weft_status status = interop->queue_locate(device->native, native, is_named, &found);
    if (status == WEFT_OK && found) status = device_find_twin(device, found, home);
    pthread_mutex_unlock(&device->lock);
    return status;
}

static weft_status find_home(const char *selector, void *native, weft_device **home)
{
    weft_device *devices, *named;
    TRY(devices_of_backend(selector, &devices, &named));
    *home = NULL;
    for (weft_device *device = devices; device && !*home; device = device->next)
        if (!named || device == named) TRY(try_device(device, native, named != NULL, home));
    if (*home) return WEFT_OK;
    if (named)
        return fail(WEFT_ERROR_INVALID,
                    "the native queue is on another device than %s; leave out the number to take "
                    "its own",
                    named->properties.selector);
    return fail(WEFT_ERROR_INVALID,
                "the native queue is on no usable device of %s; `weft devices` lists them",
                devices->properties.backend);
}

static weft_status adopt_queue(const char *selector, void *native, uint32_t flags, weft_queue **out)
{
    weft_device *device;
    struct lane lane;
    TRY(find_home(selector, native, &device));
    TRY(device_open(device));
    TRY(lane_adopt(&lane, device, native));
    TRY(queue_start(&lane, flags, out));
    (*out)->is_shared = true;
    return WEFT_OK;
}

weft_status weft_queue_adopt(const char *selector, void *native, uint32_t flags, weft_queue **out)
{
    TRY(check_result(__func__, out));
    TRY(queue_check_flags(__func__, flags));
    const weft_status status = adopt_queue(selector, native, flags, out);
    return status == WEFT_OK ? WEFT_OK : fail(status, "%s: %s", __func__, weft_error_message());
}

/* ---- Buffers. The static functions need the queue's turn and the lock. ---- */

static weft_status check_queue(const char *call, weft_queue *queue, const char *api)
{
    TRY(check_api(call, queue->lane.device, api));
    backlog_flush(queue, "another library borrows an array");
    if (!queue->recording) return timeline_check_sound(queue);
    return fail(WEFT_ERROR_INVALID,
                "%s: the queue is recording a graph, which cannot hold another library's work",
                call);
}

/* Leaves the marks of work that is yet to come. Reads may go on after writes have had to end. */
static void lend(struct buffer *buffer, bool writes, weft_queue *queue)
{
    const struct mark open = {queue, TICKET_OPEN};
    queue->is_shared = true;
    const struct use uses[] = {use_of_whole(buffer, true), use_of_whole(buffer, false)};
    uses_commit(uses + !writes, 1 + writes, open);
}

static weft_status borrow_buffer(weft_queue *queue, const void *pointer, int32_t mode,
                                 void **memory, size_t *offset)
{
    const char *call = "weft_buffer_borrow";
    weft_device *device = queue->lane.device;
    struct use use;
    TRY(use_find(call, pointer, mode, &use));
    TRY(mirror_lend(use.buffer, device));
    struct place place = mirror_place(use.buffer, device, pointer);
    if (device->backend->address) place = (struct place){device->backend->address(place), 0};
    if (place.offset && !offset)
        return fail(WEFT_ERROR_INVALID,
                    "%s: the pointer is %zu bytes into its memory, so it needs a place for the "
                    "offset",
                    call, place.offset);

    TRY(uses_settle(&use, 1, queue));
    TRY(uses_follow(&use, 1, queue));
    lend(use.buffer, use.writes, queue);
    *memory = place.memory;
    if (offset) *offset = place.offset;
    return WEFT_OK;
}

weft_status weft_buffer_borrow(weft_queue *queue, const char *api, const void *pointer,
                               int32_t mode, void **memory, size_t *offset)
{
    TRY(check_result(__func__, memory));
    TRY(queue_enter(__func__, queue));
    runtime_lock();
    weft_status status = check_queue(__func__, queue, api);
    if (status == WEFT_OK) status = borrow_buffer(queue, pointer, mode, memory, offset);
    runtime_unlock();
    queue_leave(queue);
    return status;
}

static weft_status adopt_buffer(weft_queue *queue, struct place place, size_t bytes, void **out)
{
    weft_device *device = queue->lane.device;
    struct adopted_memory adopted;
    struct buffer *buffer;
    if (!place.memory) return fail(WEFT_ERROR_INVALID, "the memory is NULL");
    TRY(device->backend->interop->memory_adopt(device->native, place, bytes, &adopted));
    const weft_status status = buffer_adopt(device, &adopted, bytes, &buffer);
    if (status != WEFT_OK) {
        adopted_memory_release(device, adopted.place.memory);
        return status;
    }
    lend(buffer, true, queue);
    *out = buffer->base;
    return WEFT_OK;
}

weft_status weft_buffer_adopt(weft_queue *queue, const char *api, void *memory, size_t offset,
                              size_t bytes, void **out)
{
    TRY(check_result(__func__, out));
    TRY(queue_enter(__func__, queue));
    runtime_lock();
    weft_status status = check_queue(__func__, queue, api);
    if (status == WEFT_OK) {
        status = adopt_buffer(queue, (struct place){memory, offset}, bytes, out);
        if (status != WEFT_OK) fail(status, "%s: %s", __func__, weft_error_message());
    }
    runtime_unlock();
    queue_leave(queue);
    return status;
}
