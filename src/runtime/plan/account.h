/* What deferring launches on the CPU has cost, against what fusing them has saved. While that
 * account is overdrawn, launches run when they are made. All need the runtime's lock. */
#ifndef WEFT_RUNTIME_PLAN_ACCOUNT_H
#define WEFT_RUNTIME_PLAN_ACCOUNT_H

#include <stdbool.h>

/* A cost is negative. */
void account_book(double saved_seconds);

bool account_is_overdrawn(void);

#endif
