/* What the hooks of loops (hooks.c) and of regions (regions.c) share. */
#ifndef WEFT_RUNTIME_LOOPS_HOOKS_H
#define WEFT_RUNTIME_LOOPS_HOOKS_H

#include "runtime/loops/thread.h"

/* Why a kernel would not treat numbers as this thread now does; or NULL. */
const char *floating_obstacle(bool may_flush);

/* A loop that an ALONE region shares has been refused. */
void region_keep_team(const weft_abi_region *region);

#endif
