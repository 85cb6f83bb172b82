/* Compares what a launcher has set apart with all that its launch may touch. */
#include "runtime/loops/apart.h"

#include "runtime/memory/walk.h"

void aparts_add(struct aparts *aparts, struct span span, const char *name)
{
    if (aparts->count == MOST_APARTS) span = spans_join(span, aparts->items[--aparts->count].span);
    aparts->items[aparts->count++] = (struct apart){span, name};
}

static bool may_touch(const struct work *work, struct span span)
{
    for (size_t a = 0; a < work->operand_count; a++)
        if (spans_overlap(work->operands[a].touched, span)) return true;
    for (size_t u = 0; work->pools && u < work->use_count; u++)
        if (spans_overlap(work->uses[u].touched, span)) return true;
    return work->launch.kernel->walk && walk_reads(&work->launch, span);
}

weft_status aparts_check(const struct aparts *aparts, const struct work *work)
{
    for (int k = 0; k < aparts->count; k++)
        if (may_touch(work, aparts->items[k].span))
            return fail(WEFT_ERROR_INVALID,
                        "%s: it changes \"%s\", and may reach the same bytes by another name",
                        work->launch.kernel->name, aparts->items[k].name);
    return WEFT_OK;
}
