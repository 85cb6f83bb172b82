/* The host's rights over a buffer, as <weft/weft.h> gives them: it may write until the buffer is
 * next passed to work, and read until work that may write it. */
#include "runtime/memory/watch.h"

static void tell(const struct buffer *buffer, int32_t rights, bool forgets)
{
    const struct host_copy copy = {.start = buffer->base,
                                   .bytes = buffer->bytes,
                                   .offset = (uintptr_t)buffer->base % BUFFER_ALIGNMENT,
                                   .owns_pages = !buffer->wrapped,
                                   .rights = rights};
    const struct mirror *mirror = buffer->watcher;
    if (mirror) mirror->device->backend->watch(mirror->place.memory, &copy, forgets);
}

static void set_rights(struct buffer *buffer, int32_t rights, bool forgets)
{
    buffer->host_rights = rights;
    tell(buffer, rights, forgets);
}

void watch_begin(struct buffer *buffer, const struct mirror *mirror)
{
    if (!mirror->device->backend->watch) return;
    buffer->watcher = mirror;
    set_rights(buffer, WEFT_READ_WRITE, false);
}

void watch_end(struct buffer *buffer)
{
    tell(buffer, WEFT_READ_WRITE, false);
    buffer->watcher = NULL;
}

/* Work on the CPU uses the host's copy, so it needs the rights that the host would. */
static int32_t rights_after(const struct use *use, const weft_device *device)
{
    const int32_t before = use->buffer->host_rights;
    if (device && !device_is_host(device)) return use->writes ? 0 : before & WEFT_READ;
    return before | (use->writes ? WEFT_READ_WRITE : WEFT_READ);
}

void watch_use(const struct use *use, const weft_device *device)
{
    struct buffer *buffer = use->buffer;
    const bool forgets = buffer->dead && !use->overwrites && device == buffer->watcher->device;
    set_rights(buffer, rights_after(use, device), forgets);
}

void watch_grant(const struct use *use, const weft_device *device)
{
    set_rights(use->buffer, rights_after(use, device), false);
}

void watch_discard(struct buffer *buffer)
{
    if (mark_is_done(buffer->writer)) set_rights(buffer, buffer->host_rights & WEFT_READ, false);
}

void watch_open(const struct buffer *buffer, bool open)
{
    tell(buffer, open ? WEFT_READ_WRITE : buffer->host_rights, false);
}
