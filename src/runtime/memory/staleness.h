/* What a use of a buffer asks of its blocks. A NULL device, or one with host memory, is the host.
 * All need the lock, and a buffer that has blocks and that no other thread is moving. */
#ifndef WEFT_RUNTIME_MEMORY_STALENESS_H
#define WEFT_RUNTIME_MEMORY_STALENESS_H

#include "runtime/memory/buffer.h"

enum need {
    NEEDS_NOTHING,
    NEEDS_RIGHTS, /* the host's pages must gain or lose some, which disturbs no work */
    NEEDS_DATA
};

/* With `inspects`, it first looks for what the host has written to exposed blocks. */
enum need use_need(const struct use *use, const weft_device *device, bool inspects);

/* Sees to that need, though it may raise another. The caller has claimed the buffer. May wait. */
weft_status use_refresh(const struct use *use, const weft_device *device);

/* For a use that needs nothing: declares all other copies of what it writes stale. Returns whether
 * some of those are exposed, and so must be brought home. */
bool use_take(const struct use *use, const weft_device *device);

#endif
