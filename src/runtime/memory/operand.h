/* The checks of a launch's pointers. */
#ifndef WEFT_RUNTIME_MEMORY_OPERAND_H
#define WEFT_RUNTIME_MEMORY_OPERAND_H

#include "runtime/queue/work.h"

/* Fills the operands of a launch whose footprint is known, or refuses it. Needs the lock. */
weft_status operands_resolve(const struct launch *launch, bool is_recorded,
                             struct operand *operands);

/* An operand that is followed, and that this pointer lies in or just after; or NULL. */
const struct operand *operand_around(const struct work *work, const char *pointer);

/* What a back end is told of one array, but for its place. */
struct binding operand_binding(const struct launch *launch, size_t index,
                               const struct operand *operand);

#endif
