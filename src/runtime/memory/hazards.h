/* What makes it unsafe to protect pages. Where that cannot be told, it is taken to be so. */
#ifndef WEFT_RUNTIME_MEMORY_HAZARDS_H
#define WEFT_RUNTIME_MEMORY_HAZARDS_H

#include "runtime/memory/span.h"

/* Whether these pages are private, writable, and not a stack. Others can reach shared ones unseen,
 * and a stack's are used again if the program leaves a function without unwrapping them. */
bool pages_are_ordinary(struct span pages);

/* A debugger stops at each fault and cannot see a device's data, and valgrind does not resume. */
bool process_is_debugged(void);

#endif
