/* The table of buffers, and their births and deaths.
 *
 * The last few freed buffers stay in the table with their addresses reserved, so that a launch
 * with a dangling pointer is told so, and does not take it for ordinary memory. */
#include "runtime/memory/buffer.h"

#include <errno.h>
#include <string.h>

#include "runtime/core/lock.h"
#include "runtime/memory/allocations.h"
#include "runtime/memory/blocks.h"

enum { GRAVES = 32, GRAVEYARD_BYTES = 256 << 20 };

/* By falling address, since that is how mmap hands them out. */
static struct buffer **table;
static size_t table_count, table_capacity;
static uint64_t buffers_made;
uint64_t buffer_changes = 1;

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

struct buffer *buffer_overlapping(const void *start, size_t bytes)
{
    if (bytes == 0) return NULL;
    size_t index = table_search((uintptr_t)start + bytes - 1);
    while (index < table_count && table[index]->bytes == 0) index++;
    struct buffer *buffer = table_at(index);
    return buffer && (uintptr_t)buffer->base + buffer->bytes > (uintptr_t)start ? buffer : NULL;
}

struct buffer *buffers_next(struct span *left)
{
    struct buffer *buffer = buffer_overlapping((void *)left->low, span_bytes(*left));
    if (buffer)
        left->high = (uintptr_t)buffer->base > left->low ? (uintptr_t)buffer->base : left->low;
    return buffer;
}

weft_status buffer_find(const char *call, const void *pointer, struct buffer **out)
{
    *out = buffer_near(pointer);
    if (!*out || (*out)->is_implicit) {
        struct buffer *holder = buffer_for(pointer);
        if (holder) *out = holder;
    }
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
                              .owns_pages = pages.start != NULL,
                              .pages = pages,
                              .references = 1};
    if (is_empty_wrap) {
        empties[empty_count++] = buffer;
        return WEFT_OK;
    }
    const size_t index = table_search((uintptr_t)base);
    memmove(&table[index + 1], &table[index], (table_count++ - index) * sizeof *table);
    table[index] = buffer;
    return WEFT_OK;
}

/* The part of a span about this address that no buffer has. It is empty where one of no bytes, or
 * the slack in the pages of one, is in the way. */
static struct span gap_around(uintptr_t address, struct span span)
{
    const size_t index = table_search(address);
    const struct buffer *below = table_at(index), *above = index ? table[index - 1] : NULL;
    struct span gap = {0, UINTPTR_MAX};
    if (below)
        gap.low = below->wrapped ? buffer_span(below).high
                                 : (uintptr_t)below->pages.start + below->pages.bytes;
    if (above) gap.high = (uintptr_t)(above->wrapped ? above->base : above->pages.start);
    return gap.low <= address && address < gap.high ? spans_intersect(gap, span) : (struct span){0};
}

struct buffer *buffer_for(const void *pointer)
{
    struct buffer *buffer = buffer_holding(pointer);
    struct allocation found;
    if (buffer || !allocation_find(pointer, &found) || !found.may_stay) return buffer;
    const struct span span = gap_around((uintptr_t)pointer, span_at(found.start, found.bytes));
    if (!span_bytes(span) || !guard_reserve(span) ||
        table_add((char *)span.low, span_bytes(span), (struct pages){0}) != WEFT_OK)
        return NULL;
    buffer = buffer_holding(pointer);
    buffer->is_implicit = true;
    buffer->is_local = found.kind == ALLOCATION_STACK;
    buffer->owns_pages = found.owns_pages && buffer->bytes == found.bytes;
    buffer->is_constant = found.is_read_only;
    guard_count_implicit(span, 1);
    return buffer;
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
    if (buffer->is_implicit) guard_count_implicit(buffer_span(buffer), -1);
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
    buffer_changes++;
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
    if (status == WEFT_OK) return WEFT_OK;
    blocks_destroy(*out);
    table_remove(*out);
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
    if (buffer->is_implicit)
        return fail(WEFT_ERROR_INVALID, "weft_buffer_free: %p is not from weft_buffer_alloc", base);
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

/* ---- The program's own memory ---- */

/* No work can take the buffer while its data comes home, so none is lost. */
static weft_status end_implicit(struct buffer *buffer, bool keeps)
{
    buffer->freed = true;
    buffer_changes++;
    buffer_await_idle(buffer);
    buffer_claim(buffer);
    const weft_status status =
        keeps ? buffer_pull(buffer, buffer_span(buffer), RIGHTS_ALL) : WEFT_OK;
    buffer_unclaim(buffer);
    retire(buffer);
    table_remove(buffer);
    runtime_announce();
    return status;
}

/* Wrapped pages may now get rights that are not Weft's to change, so they are protected no more. */
static weft_status release_explicit(struct buffer *buffer)
{
    buffer_await_idle(buffer);
    buffer_claim(buffer);
    const weft_status status = buffer_pull(buffer, buffer_span(buffer), RIGHTS_ALL);
    if (status == WEFT_OK && buffer->wrapped && buffer->blocks) blocks_expose_all(buffer);
    buffer->is_the_hosts = true;
    buffer_unclaim(buffer);
    return status;
}

static weft_status retire_within(struct span span, bool keeps, bool is_only_implicit)
{
    weft_status first = WEFT_OK;
    struct span left = span;
    for (struct buffer *buffer; (buffer = buffers_next(&left));) {
        weft_status status = WEFT_OK;
        buffer->references++;
        if (buffer->is_implicit && !buffer->freed)
            status = end_implicit(buffer, keeps || !span_is_within(buffer_span(buffer), span));
        else if (buffer->is_implicit)
            while (buffer_holding(buffer->base) == buffer) runtime_sleep();
        else if (!is_only_implicit && (buffer->blocks || buffer->shadow))
            status = release_explicit(buffer);
        buffer_unreference(buffer);
        if (first == WEFT_OK) first = status;
    }
    return first;
}

weft_status buffers_retire(struct span span, bool keeps)
{
    return retire_within(span, keeps, false);
}

/* A whole block of the heap may have pages to itself, so that it has no edges. */
static bool owns_its_pages(const char *memory, size_t bytes)
{
    struct allocation found;
    return allocation_find(memory, &found) && found.may_stay && found.owns_pages &&
           found.start == memory && found.bytes == bytes;
}

static weft_status wrap(char *memory, size_t bytes)
{
    if (!bytes) return table_add(memory, 0, (struct pages){0});
    if (!memory) return fail(WEFT_ERROR_INVALID, "weft_buffer_wrap: the memory is NULL");
    if (bytes > PTRDIFF_MAX || bytes > UINTPTR_MAX - (uintptr_t)memory)
        return fail(WEFT_ERROR_INVALID, "weft_buffer_wrap: %zu bytes cannot be at %p", bytes,
                    (void *)memory);
    TRY(retire_within(span_at(memory, bytes), true, true));
    const struct buffer *other = table_at(table_search((uintptr_t)memory + bytes - 1));
    if (other && (other->base >= memory || other->base + other->bytes > memory))
        return fail(WEFT_ERROR_INVALID,
                    "weft_buffer_wrap: the %zu bytes at %p overlap the %sbuffer of %zu bytes at %p",
                    bytes, (void *)memory, other->freed ? "freed " : "", other->bytes,
                    (void *)other->base);
    TRY(table_add(memory, bytes, (struct pages){0}));
    buffer_holding(memory)->owns_pages = owns_its_pages(memory, bytes);
    return WEFT_OK;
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
    return buffer_push(buffer, device);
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
    const struct use use = use_of_whole(other, true);
    return use_grant(&use, NULL);
}

static weft_status unwrap(void *base)
{
    struct buffer *buffer = empty_at(base);
    if (buffer) return unwrap_empty(buffer);
    TRY(buffer_find_by_base("weft_buffer_unwrap", base, &buffer));
    if (buffer->is_implicit)
        return fail(WEFT_ERROR_INVALID,
                    "weft_buffer_unwrap: %p is not in a buffer that was wrapped", base);
    if (!buffer->wrapped && !buffer->adopted_on)
        return fail(WEFT_ERROR_INVALID,
                    "weft_buffer_unwrap: %p is from weft_buffer_alloc; use weft_buffer_free", base);
    const struct use use = use_of_whole(buffer, true);
    const weft_status status =
        buffer->adopted_on ? return_to_device(buffer) : uses_settle(&use, 1, NULL);
    if (buffer->freed) return status;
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
    for (size_t index = 0; (buffer = buffer_at(index)); index++) mirrors_after_fork(buffer);
}
