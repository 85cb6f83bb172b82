/* Keeps the check device told of what the host may do with the buffers that it holds. A buffer is
 * watched from the moment it has a copy there, and any other costs one test. All need the lock. */
#ifndef WEFT_RUNTIME_MEMORY_WATCH_H
#define WEFT_RUNTIME_MEMORY_WATCH_H

#include "runtime/memory/buffer.h"

/* The buffer has a new copy, which may be one that watches. */
void watch_begin(struct buffer *buffer, const struct mirror *mirror);
void watch_end(struct buffer *buffer);

/* Settled work on that device is about to use a watched buffer. */
void watch_use(const struct use *use, const weft_device *device);

/* The program has been given the copy on that device, or the host's if it is NULL. */
void watch_grant(const struct use *use, const weft_device *device);

void watch_discard(struct buffer *buffer);

/* Weft itself may write the host's copy while it is open. */
void watch_open(const struct buffer *buffer, bool open);

/* Fails, once, if the host has broken the rules for this or any other watched buffer. */
static inline weft_status watch_audit(const struct buffer *buffer)
{
    const struct mirror *mirror = buffer->watcher;
    return mirror ? mirror->device->backend->audit(mirror->place.memory) : WEFT_OK;
}

#endif
