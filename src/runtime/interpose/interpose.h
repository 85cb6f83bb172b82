/* The kernel and a network card do not fault on a protected page: they fail, or read stale data.
 * So whatever hands them the program's memory is wrapped, and holds it at home meanwhile. */
#ifndef WEFT_RUNTIME_INTERPOSE_INTERPOSE_H
#define WEFT_RUNTIME_INTERPOSE_INTERPOSE_H

#include <stdbool.h>

/* Binds the calls of libraries that were loaded since libweft was. It takes the loader's lock. */
void interpose_refresh(void);

/* Whether libweft's constructor has run, and this is not a child of vfork, whose memory is its
 * parent's. */
bool interpose_owns_process(void);

bool interpose_has_started(void);

#endif
