/* The part of <weft/abi_walk.h> that the host does for every device: globals, and the values that
 * it loads for a kernel. All that is declared here needs the lock. */
#ifndef WEFT_RUNTIME_MEMORY_WALK_H
#define WEFT_RUNTIME_MEMORY_WALK_H

#include "runtime/queue/work.h"

/* Fills a whole argument block from a launcher's. A value behind a pointer that cannot be followed
 * is zeros, unless the launch is sure to need it. May wait. */
weft_status walk_fill(const struct launch *launch, const void *given, char *block);

/* Refuses a resolved launch that may write what the host has loaded for it. */
weft_status walk_check_writes(const struct work *work);

/* Whether one piece of work may write what the host has loaded for a launch. */
bool walk_depends_on(const struct launch *launch, const struct work *writer);

/* Whether the host has loaded any of these bytes for a launch. */
bool walk_reads(const struct launch *launch, struct span span);

/* Returns once the host may read these bytes, which lie in `buffer` if that is not NULL. May wait.
 */
weft_status walk_await(struct buffer *buffer, const void *start, size_t bytes);

/* Whether a plain program could follow a pointer without a crash. */
bool walk_is_mapped(const void *pointer);

#endif
