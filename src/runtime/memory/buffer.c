/* The table of buffers, and their births and deaths.
 *
 * The last few freed buffers stay in the table with their addresses reserved, so that a launch
 * with a dangling pointer is told so, and does not take it for ordinary memory. */
#include "runtime/memory/buffer.h"

#include <errno.h>
#include <string.h>

#include "runtime/core/lock.h"
#include "runtime/memory/watch.h"

enum { GRAVES = 32, GRAVEYARD_BYTES = 256 << 20 };

/* By falling address, since that is how mmap hands them out. */
static struct buffer **table;
static size_t table_count, table_capacity;
static uint64_t buffers_made;

/* Wraps of no bytes. They may lie anywhere, even within another buffer, so they are kept apart. */
static struct buffer **empties;
static size_t empty_count, empty_capacity;

static struct buffer *graves[GRAVES]; /* oldest first */
static size_t grave_count, graveyard_bytes;

/* The index of the buffer with the highest base that is at most `address`. */
static size_t table_search(uintptr_t address)
{
    size_t low = 0, high = table_count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if ((uintptr_t)table[middle]->base > address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct buffer *table_at(size_t index)
{
    return index < table_count ? table[index] : NULL;
}

struct buffer *buffer_at(size_t index)
{
    if (index < table_count) return table[index];
    return index - table_count < empty_count ? empties[index - table_count] : NULL;
}

static struct buffer *empty_at(const void *pointer)
{
    for (size_t e = 0; e < empty_count; e++)
        if (empties[e]->base == pointer && !empties[e]->freed) return empties[e];
    return NULL;
}

struct buffer *buffer_near(const void *pointer)
{
    struct buffer *buffer = table_at(table_search((uintptr_t)pointer));
    if (buffer && (uintptr_t)pointer - (uintptr_t)buffer->base > buffer->bytes) buffer = NULL;
    if (buffer && (!buffer->wrapped || buffer_bytes_from(buffer, pointer))) return buffer;
    struct buffer *empty = empty_at(pointer);
    return empty ? empty : buffer;
}

struct buffer *buffer_holding(const void *pointer)
{
    struct buffer *buffer = buffer_near(pointer);
    return buffer && buffer_bytes_from(buffer, pointer) ? buffer : NULL;
}

struct buffer *buffer_for(const void *pointer)
{
    return buffer_holding(pointer);
}

struct buffer *buffer_overlapping(const void *start, size_t bytes)
{
    if (bytes == 0) return NULL;
    size_t index = table_search((uintptr_t)start + bytes - 1);
    while (index < table_count && table[index]->bytes == 0) index++;
    struct buffer *buffer = table_at(index);
    return buffer && (uintptr_t)buffer->base + buffer->bytes > (uintptr_t)start ? buffer : NULL;
}

weft_status buffer_find(const char *call, const void *pointer, struct buffer **out)
{
    *out = buffer_near(pointer);
    if (!*out)
        return fail(WEFT_ERROR_INVALID,
                    "%s: %p is not in a buffer; use weft_buffer_alloc or weft_buffer_wrap", call,
                    pointer);
    if ((*out)->freed)
        return fail(WEFT_ERROR_INVALID, "%s: %p is in a buffer that was freed", call, pointer);
    return WEFT_OK;
}

weft_status buffer_find_by_base(const char *call, const void *base, struct buffer **out)
{
    TRY(buffer_find(call, base, out));
    if ((*out)->base == base) return WEFT_OK;
    return fail(WEFT_ERROR_INVALID, "%s: %p is %td bytes into its buffer; pass the base, %p", call,
                base, (const char *)base - (*out)->base, (void *)(*out)->base);
}

static weft_status make_room(struct buffer ***list, size_t count, size_t *capacity)
{
    if (count < *capacity) return WEFT_OK;
    const size_t more = 2 * *capacity + 64;
    struct buffer **grown = realloc(*list, more * sizeof *grown);
    if (!grown) return fail_out_of_memory();
    *list = grown;
    *capacity = more;
    return WEFT_OK;
}

static weft_status table_add(char *base, size_t bytes, struct pages pages)
{
    const bool is_empty_wrap = !pages.start && !bytes;
    TRY(is_empty_wrap ? make_room(&empties, empty_count, &empty_capacity)
                      : make_room(&table, table_count, &table_capacity));
    struct buffer *buffer = malloc(sizeof *buffer);
    if (!buffer) return fail_out_of_memory();
    *buffer = (struct buffer){.base = base,
                              .bytes = bytes,
                              .number = ++buffers_made,
                              .wrapped = !pages.start,
                              .pages = pages,
                              .references = 1,
                              .host_current = true};
    if (is_empty_wrap) {
        empties[empty_count++] = buffer;
        return WEFT_OK;
    }
    const size_t index = table_search((uintptr_t)base);
    memmove(&table[index + 1], &table[index], (table_count++ - index) * sizeof *table);
    table[index] = buffer;
    return WEFT_OK;
}

void buffer_unreference(struct buffer *buffer)
{
    if (--buffer->references) return;
    failure_clear(&buffer->failure);
    free(buffer->readers);
    free(buffer);
}

static void table_remove(struct buffer *buffer)
{
    if (buffer->wrapped && !buffer->bytes) {
        size_t index = 0;
        while (empties[index] != buffer) index++;
        empties[index] = empties[--empty_count];
    } else {
        const size_t index = table_search((uintptr_t)buffer->base);
        memmove(&table[index], &table[index + 1], (--table_count - index) * sizeof *table);
    }
    pages_unmap(&buffer->pages);
    buffer_unreference(buffer);
}

static void clear_oldest_grave(void)
{
    graveyard_bytes -= graves[0]->bytes;
    table_remove(graves[0]);
    memmove(graves, graves + 1, --grave_count * sizeof *graves);
}

static void bury(struct buffer *buffer)
{
    failure_clear(&buffer->failure);
    if (buffer->bytes > GRAVEYARD_BYTES) {
        table_remove(buffer);
        return;
    }
    while (grave_count == GRAVES || graveyard_bytes + buffer->bytes > GRAVEYARD_BYTES)
        clear_oldest_grave();
    graves[grave_count++] = buffer;
    graveyard_bytes += buffer->bytes;
}

/* Ends the buffer's life on the devices. From the first line on, no new work can take it. */
static void retire(struct buffer *buffer)
{
    buffer->freed = true;
    buffer_await_idle(buffer);
    mirrors_free(buffer);
    const weft_device *pinner = buffer->pinned_by;
    if (pinner && !pinner->inherited) pinner->backend->unpin(pinner->native, buffer->base);
}

/* A buffer in pages of its own, which starts `lead` bytes past an aligned address. */
static weft_status allocate(size_t lead, size_t bytes, struct buffer **out)
{
    struct pages pages;
    char *start = pages_map(lead + bytes, &pages);
    if (!start && grave_count) {
        while (grave_count) clear_oldest_grave();
        start = pages_map(lead + bytes, &pages);
    }
    if (!start)
        return fail(WEFT_ERROR_MEMORY, "cannot allocate %zu bytes: %s", bytes, strerror(errno));
    const weft_status status = table_add(start + lead, bytes, pages);
    if (status == WEFT_OK)
        *out = buffer_near(start + lead);
    else
        pages_unmap(&pages);
    return status;
}

void *weft_buffer_alloc(size_t bytes)
{
    struct buffer *buffer = NULL;
    runtime_start();
    runtime_lock();
    const weft_status status = allocate(0, bytes, &buffer);
    void *base = buffer ? buffer->base : NULL;
    runtime_unlock();
    if (status != WEFT_OK) fail(status, "%s: %s", __func__, weft_error_message());
    return base;
}

weft_status buffer_adopt(weft_device *device, const struct adopted_memory *memory, size_t bytes,
                         struct buffer **out)
{
    TRY(allocate(memory->place.offset % BUFFER_ALIGNMENT, bytes, out));
    (*out)->adopted_on = device;
    (*out)->adopted = *memory;
    weft_status status = buffer_reserve_reader(*out);
    if (status == WEFT_OK) status = mirror_adopt(*out);
    if (status != WEFT_OK) table_remove(*out);
    return status;
}

/* Ends a buffer that has pages of its own. */
static void destroy(struct buffer *buffer)
{
    retire(buffer);
    runtime_unlock();
    pages_revoke(&buffer->pages);
    runtime_lock();
    bury(buffer);
}

static weft_status free_buffer(void *base)
{
    struct buffer *buffer;
    TRY(buffer_find_by_base("weft_buffer_free", base, &buffer));
    if (buffer->wrapped || buffer->adopted_on)
        return fail(WEFT_ERROR_INVALID, "weft_buffer_free: %p is %s; use weft_buffer_unwrap", base,
                    buffer->wrapped ? "wrapped" : "adopted");
    destroy(buffer);
    return WEFT_OK;
}

void weft_buffer_free(void *base)
{
    if (!base) return;
    runtime_lock();
    const weft_status status = free_buffer(base);
    runtime_unlock();
    if (status != WEFT_OK) log_warning("%s", weft_error_message());
}

static weft_status wrap(char *memory, size_t bytes)
{
    if (!bytes) return table_add(memory, 0, (struct pages){0});
    if (!memory) return fail(WEFT_ERROR_INVALID, "weft_buffer_wrap: the memory is NULL");
    if (bytes > PTRDIFF_MAX || bytes > UINTPTR_MAX - (uintptr_t)memory)
        return fail(WEFT_ERROR_INVALID, "weft_buffer_wrap: %zu bytes cannot be at %p", bytes,
                    (void *)memory);
    const struct buffer *other = table_at(table_search((uintptr_t)memory + bytes - 1));
    if (other && (other->base >= memory || other->base + other->bytes > memory))
        return fail(WEFT_ERROR_INVALID,
                    "weft_buffer_wrap: the %zu bytes at %p overlap the %sbuffer of %zu bytes at %p",
                    bytes, (void *)memory, other->freed ? "freed " : "", other->bytes,
                    (void *)other->base);
    return table_add(memory, bytes, (struct pages){0});
}

weft_status weft_buffer_wrap(void *memory, size_t bytes)
{
    runtime_start();
    runtime_lock();
    const weft_status status = wrap(memory, bytes);
    runtime_unlock();
    return status;
}

/* Leaves the latest data in adopted memory. The queue that it came with may be gone. */
static weft_status return_to_device(struct buffer *buffer)
{
    weft_device *device = buffer->adopted_on;
    buffer_await_idle(buffer);
    TRY(buffer_check_live(buffer));
    TRY(buffer_check_sound(buffer));
    if (buffer->dead || mirror_is_current(buffer, device)) return WEFT_OK;
    TRY(device_check_alive(device));
    return mirror_refresh(buffer, device);
}

/* If other wrapped memory starts at the same address, the caller may mean that. So its data comes
 * home too, though it stays a buffer until the next call. */
static weft_status unwrap_empty(struct buffer *empty)
{
    const char *base = empty->base;
    retire(empty);
    table_remove(empty);
    struct buffer *other = buffer_holding(base);
    if (!other || !other->wrapped || other->base != base) return WEFT_OK;
    return use_grant(&(struct use){other, .writes = true}, NULL);
}

static weft_status unwrap(void *base)
{
    struct buffer *buffer = empty_at(base);
    if (buffer) return unwrap_empty(buffer);
    TRY(buffer_find_by_base("weft_buffer_unwrap", base, &buffer));
    if (!buffer->wrapped && !buffer->adopted_on)
        return fail(WEFT_ERROR_INVALID,
                    "weft_buffer_unwrap: %p is from weft_buffer_alloc; use weft_buffer_free", base);
    weft_status status = buffer->adopted_on
                             ? return_to_device(buffer)
                             : uses_settle(&(struct use){buffer, .writes = true}, 1, NULL);
    if (buffer->freed) return status;
    if (status == WEFT_OK) status = watch_audit(buffer);
    if (buffer->adopted_on) {
        destroy(buffer);
    } else {
        retire(buffer);
        table_remove(buffer);
    }
    return status;
}

weft_status weft_buffer_unwrap(void *base)
{
    runtime_lock();
    const weft_status status = unwrap(base);
    runtime_unlock();
    return status;
}

void buffers_after_fork(void)
{
    struct buffer *buffer;
    for (size_t index = 0; (buffer = buffer_at(index)); index++) buffer->moving = false;
}
