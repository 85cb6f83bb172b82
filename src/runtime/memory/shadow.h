/* Guards for buffers that the CPU has deferred launches on.
 *
 * Protection cannot tell a kernel's threads from the program's. So a buffer that kernels write has
 * its pages moved to another address, its shadow, and its own addresses are closed. Nothing is
 * copied. Kernels work there, and the pages move back when the host next touches them, so a steady
 * time loop makes no system call. A buffer that kernels only read stays in place, read-only.
 *
 * The first and last bytes of a buffer may share their pages with other things. Those edges stay
 * open, and the shadow has a copy of them, so a launch that writes one cannot be deferred.
 *
 * All need the runtime's lock, unless they say otherwise. */
#ifndef WEFT_RUNTIME_MEMORY_SHADOW_H
#define WEFT_RUNTIME_MEMORY_SHADOW_H

#include <stdatomic.h>

#include "runtime/memory/buffer.h"

/* Rises whenever a buffer is guarded. It needs no lock. */
extern atomic_uint shadows_made;

/* Why a launch that writes these bytes cannot be deferred, or NULL. */
const char *shadow_why_not(struct buffer *buffer, struct span written);

/* Whether the host is kept from disturbing a use; and an attempt to make it so, which never waits.
 */
bool shadow_covers(const struct use *use);
bool shadow_guard(const struct use *use, const weft_queue *queue);

/* Makes a guarded buffer fit for a kernel to run on, where shadow_shift says. Returns whether it
 * waited. */
bool shadow_settle(const struct use *use, const weft_queue *queue);

/* These two need no lock while the use has a ticket that is not done. The second gives the host
 * what a kernel has written to the edges. */
ptrdiff_t shadow_shift(const struct buffer *buffer);
void shadow_publish(const struct use *use);

/* Whether the guard is in the way of a use at the buffer's own addresses. */
bool shadow_obstructs(const struct buffer *buffer, bool writes);

/* Waits for the buffer's work, and ends any guard. The caller must have claimed it. May wait. */
void shadow_release(struct buffer *buffer);

/* Releases all, and makes no more until shadows_allow. May wait. */
void shadows_forbid(void);
void shadows_allow(void);

/* Where these bytes now lie, or NULL if they are partly in each place. */
const void *shadow_address(const struct buffer *buffer, struct span span);

#endif
