/* A buffer's copies on devices: their memory, from its allocation or adoption to its release. */
#include <string.h>

#include "runtime/core/lock.h"
#include "runtime/memory/blocks.h"
#include "runtime/memory/shadow.h"

static size_t lead_bytes(const struct buffer *buffer)
{
    return (uintptr_t)buffer->base % BUFFER_ALIGNMENT;
}

struct place mirror_place(const struct buffer *buffer, const weft_device *device,
                          const void *pointer)
{
    return mirror_place_in(buffer, mirror_on(buffer, device), (uintptr_t)pointer);
}

size_t mirror_bytes(const struct buffer *buffer)
{
    return lead_bytes(buffer) + (buffer->bytes ? buffer->bytes : 1);
}

/* The same wherever the program's array lies, so that its successor fits. */
static size_t allocation_bytes(const struct buffer *buffer)
{
    return buffer->is_implicit ? BUFFER_ALIGNMENT + buffer->bytes : mirror_bytes(buffer);
}

/* None of its blocks is current. */
static weft_status mirror_add(struct buffer *buffer, weft_device *device, struct place place)
{
    TRY(buffer_check_live(buffer));
    TRY(blocks_create(buffer));
    struct mirror *mirror =
        calloc(1, sizeof *mirror + blocks_word_count(buffer->blocks) * sizeof *mirror->current);
    if (!mirror) return fail_out_of_memory();
    *mirror = (struct mirror){.next = buffer->mirrors, .device = device, .place = place};
    buffer->mirrors = mirror;
    device->mirrored_bytes += mirror_bytes(buffer);
    return WEFT_OK;
}

__attribute__((noinline)) static weft_status allocate(struct buffer *buffer, weft_device *device)
{
    struct place place = {.offset = lead_bytes(buffer)};
    weft_status status = device_alloc(device, allocation_bytes(buffer), &place.memory);
    if (status == WEFT_ERROR_MEMORY)
        return fail(status, "%s cannot hold a buffer of %zu bytes: %s", device->properties.selector,
                    buffer->bytes, weft_error_message());
    TRY(status);
    if (device->backend->describe) device->backend->describe(place, buffer->bytes);

    while (buffer->moving) runtime_sleep();
    const bool is_too_late = mirror_on(buffer, device) != NULL;
    if (!is_too_late) status = mirror_add(buffer, device, place);
    if (is_too_late || status != WEFT_OK) device->backend->free(device->native, place.memory);
    return status;
}

weft_status mirror_reserve(struct buffer *buffer, weft_device *device)
{
    return device_is_host(device) || mirror_on(buffer, device) ? WEFT_OK : allocate(buffer, device);
}

weft_status mirror_add_in(struct buffer *buffer, weft_device *device, struct slab *slab,
                          size_t offset)
{
    while (buffer->moving) runtime_sleep();
    if (buffer->freed || mirror_on(buffer, device)) return WEFT_OK;
    TRY(mirror_add(buffer, device, (struct place){slab->memory, offset + lead_bytes(buffer)}));
    buffer->mirrors->slab = slab;
    slab->users++;
    return WEFT_OK;
}

void slab_release(struct slab *slab, const weft_device *device)
{
    if (--slab->users) return;
    runtime_unlock();
    if (!device->inherited) device->backend->free(device->native, slab->memory);
    free(slab);
    runtime_lock();
}

weft_status mirror_lend(struct buffer *buffer, weft_device *device)
{
    TRY(mirror_reserve(buffer, device));
    if (!device_is_host(device)) mirror_on(buffer, device)->is_lent = true;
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
    TRY(blocks_create(buffer));
    const struct run all = blocks_all(buffer);
    TRY(blocks_restrict(buffer, all, RIGHTS_NONE));
    FOR_RUNS(run, buffer, NULL, blocks_exposed, all) {
        const struct span span = blocks_span(buffer, run);
        memset(blocks_snapshot_at(buffer, span.low), 0, span_bytes(span));
    }
    TRY(mirror_add(buffer, buffer->adopted_on, buffer->adopted.place));
    buffer->mirrors->is_lent = true;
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
    if (device->inherited || mirror->slab) return;
    if (device == buffer->adopted_on)
        adopted_memory_release(device, mirror->place.memory);
    else
        device->backend->free(device->native, mirror->place.memory);
}

void mirror_free(struct buffer *buffer, struct mirror *mirror)
{
    struct mirror **link = &buffer->mirrors;
    while (*link != mirror) link = &(*link)->next;
    *link = mirror->next;
    mirror->device->mirrored_bytes -= mirror_bytes(buffer);
    if (mirror->slab) slab_release(mirror->slab, mirror->device);
    const bool is_kept =
        buffer->is_implicit && buffer->freed && !mirror->slab && !mirror->is_lent &&
        device_keep_spare(mirror->device, mirror->place.memory, allocation_bytes(buffer));
    runtime_unlock();
    if (!is_kept) release(buffer, mirror);
    free(mirror);
    runtime_lock();
}

void mirrors_free(struct buffer *buffer)
{
    buffer_claim(buffer);
    shadow_release(buffer);
    while (buffer->mirrors) mirror_free(buffer, buffer->mirrors);
    blocks_destroy(buffer);
    buffer_unclaim(buffer);
}

/* The devices are dead in the child, and their memory is the parent's. */
void mirrors_after_fork(struct buffer *buffer)
{
    buffer->moving = false;
    buffer->binders = 0;
    if (!buffer->blocks || buffer->blocks->is_left_behind) return;
    for (struct mirror *mirror; (mirror = buffer->mirrors);) {
        buffer->mirrors = mirror->next;
        if (mirror->slab && !--mirror->slab->users) free(mirror->slab);
        free(mirror);
    }
    blocks_destroy(buffer);
}
