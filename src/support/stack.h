/* Room for a kernel's local variables, or for the passes, whatever stack its thread was given. */
#ifndef WEFT_SUPPORT_STACK_H
#define WEFT_SUPPORT_STACK_H

#include <stdbool.h>
#include <stddef.h>

/* What a kernel takes beside its variables: spills, libm, printf, and a signal's frame. */
enum { STACK_MARGIN_BYTES = 64 << 10 };

/* Calls the function on this thread, with at least that much stack. Returns false, having called
 * nothing, if there is no memory for it. Calls do not nest. */
bool stack_call(size_t bytes, void (*function)(void *), void *context);

#endif
