/* A buffer's copies on devices, and the transfers between them and the host.
 *
 * A transfer runs on the device's own mover queue, beside whatever the program's queues are doing,
 * and the calling thread waits for it. So a copy is either current or stale, and never on its way:
 * all that can be unfinished about a buffer is its one writer and its readers. */
#include <string.h>

#include "runtime/core/lock.h"
#include "runtime/memory/buffer.h"
#include "runtime/memory/watch.h"
#include "runtime/profile/profile.h"

static weft_transfers all_transfers;

static void add_transfer(weft_transfers *transfers, bool to_device, size_t bytes)
{
    ++*(to_device ? &transfers->to_device_count : &transfers->to_host_count);
    *(to_device ? &transfers->to_device_bytes : &transfers->to_host_bytes) += bytes;
}

double transfer_clock(void)
{
    return profile_is(PROFILE_TIMES) ? profile_now() : -1;
}

void transfer_count(struct buffer *buffer, weft_device *device, bool to_device, size_t bytes,
                    double start)
{
    if (bytes == 0) return;
    if (start >= 0) profile_transfer(buffer, device, to_device, bytes, start);
    add_transfer(&all_transfers, to_device, bytes);
    if (buffer) add_transfer(&buffer->transfers, to_device, bytes);
}

weft_status weft_transfers_get(const void *pointer, weft_transfers *out)
{
    struct buffer *buffer = NULL;
    runtime_lock();
    weft_status status = pointer ? buffer_find(__func__, pointer, &buffer) : WEFT_OK;
    if (status == WEFT_OK)
        status = sized_struct_fill(__func__, out, buffer ? &buffer->transfers : &all_transfers,
                                   sizeof *out);
    runtime_unlock();
    return status;
}

static bool is_host(const weft_device *device)
{
    return !device || device_is_host(device);
}

static struct mirror *mirror_on(const struct buffer *buffer, const weft_device *device)
{
    struct mirror *mirror = buffer->mirrors;
    while (mirror && mirror->device != device) mirror = mirror->next;
    return mirror;
}

static size_t lead_bytes(const struct buffer *buffer)
{
    return (uintptr_t)buffer->base % BUFFER_ALIGNMENT;
}

static struct place place_in(const struct buffer *buffer, const struct mirror *mirror,
                             const void *pointer)
{
    return (struct place){mirror->place.memory,
                          mirror->place.offset + (size_t)((const char *)pointer - buffer->base)};
}

struct place mirror_place(const struct buffer *buffer, const weft_device *device,
                          const void *pointer)
{
    return place_in(buffer, mirror_on(buffer, device), pointer);
}

size_t mirror_bytes(const struct buffer *buffer)
{
    return lead_bytes(buffer) + (buffer->bytes ? buffer->bytes : 1);
}

weft_status mirror_reserve(struct buffer *buffer, weft_device *device)
{
    if (is_host(device) || mirror_on(buffer, device)) return WEFT_OK;
    struct mirror *mirror = malloc(sizeof *mirror);
    if (!mirror) return fail_out_of_memory();
    *mirror = (struct mirror){buffer->mirrors, device, .place.offset = lead_bytes(buffer)};
    const weft_status status =
        device->backend->alloc(device->native, mirror_bytes(buffer), &mirror->place.memory);
    if (status != WEFT_OK) {
        free(mirror);
        if (status != WEFT_ERROR_MEMORY) return status;
        return fail(status, "%s cannot hold a buffer of %zu bytes: %s", device->properties.selector,
                    buffer->bytes, weft_error_message());
    }
    buffer->mirrors = mirror;
    watch_begin(buffer, mirror);
    return WEFT_OK;
}

/* As in struct adopted_memory. */
static struct place identity_of(const struct buffer *buffer, const struct mirror *mirror)
{
    const struct backend *backend = mirror->device->backend;
    if (mirror->device == buffer->adopted_on) return buffer->adopted.identity;
    if (!backend->address) return mirror->place;
    return (struct place){NULL, (uintptr_t)backend->address(mirror->place)};
}

weft_status mirror_adopt(struct buffer *buffer)
{
    const struct place own = buffer->adopted.identity;
    const struct buffer *other;
    for (size_t b = 0; (other = buffer_at(b)); b++) {
        const struct mirror *mirror = mirror_on(other, buffer->adopted_on);
        if (!mirror) continue;
        const struct place its = identity_of(other, mirror);
        if (its.memory == own.memory && its.offset < own.offset + buffer->bytes &&
            own.offset < its.offset + other->bytes)
            return fail(WEFT_ERROR_INVALID,
                        "the memory overlaps that of the buffer of %zu bytes at %p; use that one",
                        other->bytes, (void *)other->base);
    }
    buffer->mirrors = malloc(sizeof *buffer->mirrors);
    if (!buffer->mirrors) return fail_out_of_memory();
    *buffer->mirrors = (struct mirror){NULL, buffer->adopted_on, buffer->adopted.place, false};
    return WEFT_OK;
}

void adopted_memory_release(const weft_device *device, void *memory)
{
    const struct interop *interop = device->backend->interop;
    if (interop->memory_release) interop->memory_release(device->native, memory);
}

static void release(const struct buffer *buffer, const struct mirror *mirror)
{
    const weft_device *device = mirror->device;
    if (device->inherited) return;
    if (device == buffer->adopted_on)
        adopted_memory_release(device, mirror->place.memory);
    else
        device->backend->free(device->native, mirror->place.memory);
}

void mirrors_free(struct buffer *buffer)
{
    struct mirror *mirror = buffer->mirrors;
    if (!mirror) return;
    watch_end(buffer);
    buffer->mirrors = NULL;
    runtime_unlock();
    while (mirror) {
        struct mirror *next = mirror->next;
        release(buffer, mirror);
        free(mirror);
        mirror = next;
    }
    runtime_lock();
}

bool mirror_is_current(const struct buffer *buffer, const weft_device *device)
{
    if (is_host(device)) return buffer->host_current;
    const struct mirror *mirror = mirror_on(buffer, device);
    return mirror && mirror->current;
}

void mirror_make_only(struct buffer *buffer, const weft_device *device)
{
    buffer->dead = false;
    buffer->host_current = is_host(device);
    for (struct mirror *mirror = buffer->mirrors; mirror; mirror = mirror->next)
        mirror->current = mirror->device == device;
}

/* Between these two the runtime's lock is dropped, and other threads keep off the buffer. */
static void move_begin(struct buffer *buffer, weft_device *device)
{
    buffer->moving = true;
    runtime_unlock();
    pthread_mutex_lock(&device->lock);
}

static weft_status move_end(struct buffer *buffer, weft_device *device, weft_status status)
{
    const weft_status waited = device->backend->wait(device->mover, NULL);
    pthread_mutex_unlock(&device->lock);
    runtime_lock();
    buffer->moving = false;
    runtime_announce();
    return status != WEFT_OK ? status : waited;
}

static weft_status download(struct buffer *buffer, void *to, const void *from, size_t bytes)
{
    const struct mirror *mirror = buffer->mirrors;
    while (!mirror->current) mirror = mirror->next;
    weft_device *device = mirror->device;
    TRY(device_check_alive(device));
    if (bytes == 0) return WEFT_OK;

    const double start = transfer_clock();
    move_begin(buffer, device);
    const weft_status status =
        device->backend->download(device->mover, to, place_in(buffer, mirror, from), bytes);
    TRY(move_end(buffer, device, status));
    transfer_count(buffer, device, false, bytes, start);
    return WEFT_OK;
}

/* The length of the stretch from `offset` on that is all blank, or all not. Probes are aligned in
 * memory, so that they never share a huge page with the stretch before. */
static size_t stretch_at(const struct buffer *buffer, size_t offset, bool *blank)
{
    size_t end = offset;
    while (end < buffer->bytes) {
        const char *start = buffer->base + end;
        size_t bytes = PAGES_PROBE_BYTES - (uintptr_t)start % PAGES_PROBE_BYTES;
        if (bytes > buffer->bytes - end) bytes = buffer->bytes - end;
        const bool is_blank = pages_are_blank(start, bytes);
        if (end > offset && is_blank != *blank) break;
        *blank = is_blank;
        end += bytes;
    }
    return end - offset;
}

/* The host may write a new buffer without a word to Weft, so only its pages can tell what must be
 * sent. The device zeroes the rest. */
static weft_status send(const struct buffer *buffer, const struct mirror *mirror, bool is_first,
                        size_t *sent)
{
    const weft_device *device = mirror->device;
    for (size_t offset = 0, bytes; offset < buffer->bytes; offset += bytes) {
        bool blank = false;
        bytes = is_first && !buffer->wrapped ? stretch_at(buffer, offset, &blank) : buffer->bytes;
        const char *from = buffer->base + offset;
        const struct place to = place_in(buffer, mirror, from);
        const uint32_t zero = 0;
        if (blank) {
            TRY(device->backend->fill(device->mover, to, bytes, &zero, bytes % 4 ? 1 : 4));
        } else {
            TRY(device->backend->upload(device->mover, to, from, bytes));
            *sent += bytes;
        }
    }
    return WEFT_OK;
}

static weft_status upload(struct buffer *buffer, struct mirror *mirror)
{
    const bool is_first = buffer->transfers.to_device_count + buffer->transfers.to_host_count == 0;
    const double start = transfer_clock();
    size_t sent = 0;
    move_begin(buffer, mirror->device);
    TRY(move_end(buffer, mirror->device, send(buffer, mirror, is_first, &sent)));
    transfer_count(buffer, mirror->device, true, sent, start);
    mirror->current = true;
    return WEFT_OK;
}

static weft_status refresh(struct buffer *buffer, weft_device *device)
{
    if (!buffer->host_current) TRY(download(buffer, buffer->base, buffer->base, buffer->bytes));
    buffer->host_current = true;
    return is_host(device) ? WEFT_OK : upload(buffer, mirror_on(buffer, device));
}

weft_status mirror_refresh(struct buffer *buffer, weft_device *device)
{
    watch_open(buffer, true);
    const weft_status status = refresh(buffer, device);
    watch_open(buffer, false);
    return status;
}

weft_status mirror_read(struct buffer *buffer, void *to, const void *from, size_t bytes)
{
    if (buffer->dead) return WEFT_OK;
    if (!buffer->host_current) return download(buffer, to, from, bytes);
    buffer->moving = true;
    watch_open(buffer, true);
    runtime_unlock();
    memcpy(to, from, bytes);
    runtime_lock();
    watch_open(buffer, false);
    buffer->moving = false;
    runtime_announce();
    return WEFT_OK;
}
