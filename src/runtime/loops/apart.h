/* Memory that a launcher has taken out of its loop, as a private copy or a reduction. That is right
 * only if the kernel does not reach it by another name. */
#ifndef WEFT_RUNTIME_LOOPS_APART_H
#define WEFT_RUNTIME_LOOPS_APART_H

#include "runtime/queue/work.h"

enum { MOST_APARTS = 16 };

struct aparts {
    int count;
    struct apart {
        struct span span;
        const char *name;
    } items[MOST_APARTS]; /* the last grows to hold any more */
};

void aparts_add(struct aparts *aparts, struct span span, const char *name);

/* Refuses a launch that may touch one of them. */
weft_status aparts_check(const struct aparts *aparts, const struct work *work);

#endif
