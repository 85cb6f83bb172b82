/* The refusal of a launch whose items are certain to depend on each other. */
#ifndef WEFT_RUNTIME_QUEUE_DEPENDENCE_H
#define WEFT_RUNTIME_QUEUE_DEPENDENCE_H

#include "backends/backend.h"

/* For a launch with items and arrays, whose bindings say which arrays overlap. Needs the lock. */
weft_status launch_check_dependences(const struct launch *launch);

#endif
