/* Two ways to fill pages that stay protected meanwhile, so that no thread sees them half done. Both
 * keep the very same physical pages, which a network card may know. */
#ifndef WEFT_RUNTIME_MEMORY_BACKDOOR_H
#define WEFT_RUNTIME_MEMORY_BACKDOOR_H

#include "runtime/memory/guard.h"

/* Whether this system has either way. It is called once, before all the rest. */
bool backdoor_start(void);
void backdoor_after_fork(void);

/* For a few pages. Returns false with errno set. */
bool backdoor_write(uintptr_t to, const void *from, size_t bytes);

/* Reads what a protected page held when the host last had it, if the system allows. */
bool backdoor_read(void *to, uintptr_t from, size_t bytes);

/* For many: moves whole pages to an address where they can be written. That fails, with NULL, on
 * older kernels, and for pages that the kernel keeps in more than one range. */
char *backdoor_take(struct span pages);

/* Moves them back, with those rights. */
bool backdoor_return(char *taken, struct span pages, enum rights rights);

/* As those two, for pages that will be away for long, and come back with all rights. There is at
 * least a page of zeros on each side of them, within `reserved`. */
char *backdoor_take_with_margins(struct span pages, struct span *reserved);
void backdoor_return_with_margins(char *taken, struct span pages, struct span reserved);

/* Whether the kernel lets the program read this page. */
bool backdoor_is_needless(uintptr_t page);

#endif
