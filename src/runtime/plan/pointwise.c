/* The simplest runs: each item goes through all the launches without waiting for any other. */
#include "backends/backend.h"
#include "support/range.h"

/* Longer ones gain little and compile slowly. */
enum { LONGEST_RUN = 32 };

static bool may_join(const struct chain *chain, size_t first, size_t next, struct fusion *fusion)
{
    const struct launch *launch = &chain->launches[next];
    const struct chain_link *link = &chain->links[next];
    if (!ranges_are_equal(&launch->range, &chain->launches[first].range))
        fusion->reason = "its range differs from that of the launch before";
    else if (next - first == LONGEST_RUN)
        fusion->reason = "a fused kernel holds at most 32 launches";
    for (size_t k = 0; k < link->dependence_count && !fusion->reason; k++) {
        const struct dependence *d = &link->dependences[k];
        if (d->earlier < first || d->is_pointwise) continue;
        fusion->culprit = d;
        fusion->reason = "one item may touch what another writes";
    }
    return !fusion->reason;
}

void fuse_pointwise(void *queue, const struct chain *chain, size_t first, size_t end,
                    struct fusion *fusion)
{
    (void)queue;
    while (first + fusion->count < end && may_join(chain, first, first + fusion->count, fusion))
        fusion->count++;
}
