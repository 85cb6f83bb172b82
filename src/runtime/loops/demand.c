#include "runtime/loops/demand.h"

#include "runtime/memory/blocks.h"
#include "support/range.h"

void demand_measure(struct demand *demand, const struct work *work)
{
    const uint32_t cost = work->launch.kernel->item_cost;
    size_t bytes = 0;
    for (size_t a = 0; a < work->operand_count; a++) bytes += work->bindings[a].traffic;
    demand->items = (float)range_items(&work->launch.range);
    demand->bytes = (float)bytes;
    demand->operations = cost == UINT32_MAX ? 0 : demand->items * (float)(cost + 1);
}

static BLOCK_SET(current)
{
    (void)buffer;
    return mirror->current[word];
}

/* The host changes an exposed block without a fault, and it is small. */
static BLOCK_SET(current_and_guarded)
{
    return mirror->current[word] & ~buffer->blocks->exposed[word];
}

static double bytes_in(const struct use *use, const struct mirror *mirror, block_set *set,
                       struct span span)
{
    const struct run within = blocks_over(use->buffer, span);
    size_t bytes = 0;
    FOR_RUNS(run, use->buffer, mirror, set, within)
        bytes += span_bytes(spans_intersect(blocks_span(use->buffer, run), span));
    return (double)bytes;
}

struct residence residence_of(const struct work *work, const weft_device *device)
{
    struct residence residence = {0};
    for (const struct use *use = work->uses; use < work->uses + work->use_count; use++) {
        const struct mirror *mirror = mirror_on(use->buffer, device);
        const double present = mirror ? bytes_in(use, mirror, current, use->touched) : 0;
        residence.present += present;
        residence.absent += (double)span_bytes(use->touched) - present;
        if (!mirror) continue;
        residence.away += bytes_in(use, mirror, blocks_away, use->touched);
        residence.disturbed += bytes_in(use, mirror, current_and_guarded, use->written);
    }
    for (const struct operand *o = work->operands; o < work->operands + work->operand_count; o++)
        if (operand_is_borrowed(o)) residence.lent += (double)span_bytes(o->touched);
    return residence;
}

/* A reduction's result is the launcher's own, and each launch replaces it. */
bool work_is_repeatable(const struct work *work)
{
    const weft_abi_kernel *kernel = work->launch.kernel;
    for (size_t a = 0; a < kernel->array_count; a++) {
        const weft_abi_array *array = &kernel->arrays[a];
        const bool updates = array->access & WEFT_ABI_READS && array->access & WEFT_ABI_WRITES;
        if (work->bindings[a].overlaps || (updates && !array->reduction)) return false;
    }
    return !(kernel->flags & (WEFT_ABI_PRINTS | WEFT_ABI_ASSERTS));
}
