/* Makes room on a full device, by sending home the buffers that it used longest ago. Until then it
 * keeps some spare memory, since programs allocate work arrays at each step and drivers are slow
 * to. */
#include <string.h>

#include "runtime/core/lock.h"
#include "runtime/memory/transfer.h"
#include "support/text.h"

/* The most that buffers may take of each device, or 0 for all that it has. */
static uint64_t memory_limit(void)
{
    static bool is_read;
    static uint64_t limit;
    const char *text = is_read ? NULL : getenv("WEFT_MEMORY_LIMIT");
    if (text && *text && !text_to_bytes(text, &limit))
        log_warning("ignoring WEFT_MEMORY_LIMIT=\"%s\"; use a size such as 200M or 2G", text);
    is_read = true;
    return limit;
}

/* ---- Spares ---- */

static void *take_spare(weft_device *device, size_t index)
{
    struct spare *spare = &device->spares[index];
    void *memory = spare->memory;
    device->spare_bytes -= spare->bytes;
    memmove(spare, spare + 1, (--device->spare_count - index) * sizeof *spare);
    return memory;
}

static bool free_oldest_spare(weft_device *device)
{
    if (!device->spare_count) return false;
    void *memory = take_spare(device, 0);
    runtime_unlock();
    device->backend->free(device->native, memory);
    runtime_lock();
    return true;
}

/* The program's other libraries may want the memory too, so it is only a little. */
bool device_keep_spare(weft_device *device, void *memory, size_t bytes)
{
    const size_t most = device->properties.memory_bytes / 16;
    if (bytes > most || memory_limit() || device_is_on_cpu(device) || device->inherited)
        return false;
    while (device->spare_count == COUNT_OF(device->spares) || device->spare_bytes + bytes > most)
        free_oldest_spare(device);
    device->spares[device->spare_count++] = (struct spare){memory, bytes};
    device->spare_bytes += bytes;
    return true;
}

/* ---- Eviction ---- */

static struct mirror *evictable_mirror(const struct buffer *buffer, const weft_device *device)
{
    struct mirror *mirror = mirror_on(buffer, device);
    return mirror && !mirror->is_lent && !buffer->binders && !buffer->freed ? mirror : NULL;
}

static struct buffer *choose_victim(const weft_device *device)
{
    struct buffer *victim = NULL, *buffer;
    uint64_t oldest = UINT64_MAX;
    for (size_t b = 0; (buffer = buffer_at(b)); b++) {
        const struct mirror *mirror = evictable_mirror(buffer, device);
        if (!mirror || mirror->last_use >= oldest) continue;
        oldest = mirror->last_use;
        victim = buffer;
    }
    return victim;
}

/* Other threads may take the buffer up during any wait, and it is then left alone. */
static weft_status evict_idle(struct buffer *buffer, const weft_device *device)
{
    struct mirror *mirror = evictable_mirror(buffer, device);
    if (!mirror) return WEFT_OK;
    const struct run all = blocks_all(buffer);
    FOR_RUNS(run, buffer, mirror, blocks_away_there, all)
        TRY(transfer_home(buffer, run, RIGHTS_ALL));
    if (!evictable_mirror(buffer, device)) return WEFT_OK;
    buffer->evictions++;
    mirror_free(buffer, mirror);
    return WEFT_OK;
}

weft_status mirror_evict(struct buffer *buffer, const weft_device *device)
{
    buffer->references++;
    buffer_await_idle(buffer);
    buffer_claim(buffer);
    const weft_status status = evict_idle(buffer, device);
    buffer_unclaim(buffer);
    buffer_unreference(buffer);
    return status;
}

bool device_make_room(weft_device *device)
{
    if (free_oldest_spare(device)) return true;
    struct buffer *victim = choose_victim(device);
    return victim && mirror_evict(victim, device) == WEFT_OK;
}

/* Some drivers find memory only at its first use, when it would be too late to evict. So on a
 * device that is filling up, it is used at once. */
static weft_status alloc_in_earnest(weft_device *device, size_t bytes, void **memory)
{
    const struct backend *backend = device->backend;
    TRY(backend->alloc(device->native, bytes, memory));
    if (device->mirrored_bytes + bytes <= device->properties.memory_bytes / 2) return WEFT_OK;
    runtime_unlock();
    pthread_mutex_lock(&device->lock);
    weft_status status = backend->fill(device->mover, (struct place){*memory, 0}, 1, "", 1);
    if (status == WEFT_OK) status = backend->wait(device->mover, NULL);
    pthread_mutex_unlock(&device->lock);
    if (status != WEFT_OK) backend->free(device->native, *memory);
    runtime_lock();
    return status;
}

/* A driver may also promise more than the device has, so what buffers have taken is counted. */
weft_status device_alloc(weft_device *device, size_t bytes, void **memory)
{
    const uint64_t limit = memory_limit();
    const uint64_t capacity = limit ? limit : device->properties.memory_bytes;
    for (size_t s = device->spare_count; s-- > 0;) {
        if (device->spares[s].bytes != bytes) continue;
        *memory = take_spare(device, s);
        return WEFT_OK;
    }
    struct saved_message message;
    message_save(&message);
    for (;;) {
        struct buffer *victim = NULL;
        const bool fits = device->mirrored_bytes + device->spare_bytes + bytes <= capacity;
        if (!fits && free_oldest_spare(device)) continue;
        if (!fits && bytes <= capacity) victim = choose_victim(device);
        if (!fits && !victim && limit)
            return fail(WEFT_ERROR_MEMORY,
                        "WEFT_MEMORY_LIMIT allows %zu bytes, and buffers in use have %zu",
                        (size_t)limit, device->mirrored_bytes);
        if (!victim) {
            const weft_status status = alloc_in_earnest(device, bytes, memory);
            if (status == WEFT_OK) message_restore(&message);
            if (status == WEFT_ERROR_MEMORY && free_oldest_spare(device)) continue;
            if (status == WEFT_ERROR_MEMORY && bytes <= capacity) victim = choose_victim(device);
            if (!victim) return status;
        }
        log_info("%s is full, so the buffer of %zu bytes at %p leaves it",
                 device->properties.selector, victim->bytes, (void *)victim->base);
        TRY(mirror_evict(victim, device));
    }
}
