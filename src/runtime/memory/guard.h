/* The protection of the host's pages, and the holds that keep them open.
 *
 * Signal handlers and libc's wrappers must know a page's state without a lock, so it is kept in a
 * table by address. The table never gives a page more rights than the kernel does. Only the
 * functions that change it need the runtime's lock. */
#ifndef WEFT_RUNTIME_MEMORY_GUARD_H
#define WEFT_RUNTIME_MEMORY_GUARD_H

#include "runtime/memory/span.h"

enum rights { RIGHTS_NONE, RIGHTS_READ, RIGHTS_ALL };

static inline enum rights rights_for(bool writes)
{
    return writes ? RIGHTS_ALL : RIGHTS_READ;
}

/* As mprotect, which it goes round, since its wrapper would take the call for the program's. */
bool rights_apply(struct span pages, enum rights rights);

/* Makes room in the table. All functions that change it need that done for their span. */
bool guard_reserve(struct span span);

/* Takes rights from whole pages. It fails if any is held, or if the kernel cannot keep so many
 * ranges apart. The pages may then have lost some rights all the same. */
bool guard_restrict(struct span pages, enum rights rights);

bool guard_relax(struct span pages, enum rights rights);

/* Gives back all rights, even to pages that are gone. */
void guard_end(struct span pages);

/* Whether so many ranges differ from their neighbours that no more should be made. */
bool guard_is_fragmented(void);

/* The least that any of these bytes has. */
enum rights guard_rights(struct span span);

bool guard_was_ever_on(uintptr_t address);

/* Rises whenever pages gain rights. */
uint64_t guard_relaxations(void);

/* Counts the implicit buffers that have a part in each page, with a change of 1 or -1. */
void guard_count_implicit(struct span span, int change);

/* Whether any of these bytes is in a page that is protected, or that has such a buffer. */
bool guard_is_concerned(struct span span);

/* After this, either guard_restrict fails for these bytes or guard_rights shows its work. The
 * result is not 0. */
unsigned guard_hold(struct span span);
void guard_release(unsigned hold);
bool guard_is_held(struct span span);

#endif
