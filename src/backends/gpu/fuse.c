/* Makes one variant of a run of launches that the runtime has proven safe to fuse. */
#include "backends/gpu/layout.h"

static bool can_fuse(const struct launch *launches, size_t count)
{
    /* Contraction could join one kernel's product to the next one's sum, and change its bits. */
    const uint32_t loners =
        WEFT_ABI_GROUPS | WEFT_ABI_PRINTS | WEFT_ABI_ASSERTS | WEFT_ABI_CONTRACTS;
    size_t arrays = 0, bytes = 0;
    for (size_t part = 0; part < count; part++) {
        const weft_abi_kernel *kernel = launches[part].kernel;
        if (kernel->flags & loners || kernel->bounds || kernel->gpu->slot_bytes ||
            kernel->dimensions != launches[0].kernel->dimensions)
            return false;
        arrays += kernel->array_count;
        bytes += gpu_block_bytes(kernel);
    }
    return count <= GPU_MAX_PARTS && arrays <= WEFT_ABI_MAX_ARRAYS &&
           bytes <= WEFT_ABI_MAX_ARGUMENT_BYTES;
}

/* Arrays that start at the same byte share a pointer, so the compiler sees one kernel's store reach
 * the next one's load. */
static void add_part(struct gpu_variant *v, const struct launch *launches, struct place *places)
{
    const struct launch *launch = &launches[v->part_count];
    uint8_t slots[WEFT_ABI_MAX_ARRAYS];
    uint32_t known = v->slot_count;
    for (uint32_t k = 0; k < launch->kernel->array_count; k++) {
        const struct place place = launch->bindings[k].place;
        uint32_t slot = 0;
        while (slot < known &&
               (places[slot].memory != place.memory || places[slot].offset != place.offset))
            slot++;
        if (slot == known) places[known++] = place;
        slots[k] = (uint8_t)slot;
    }
    gpu_variant_add(v, launch->kernel, slots);
}

static bool is_reduction(const struct gpu_variant *v, uint32_t slot)
{
    return v->parts[v->slots[slot].part]->arrays[v->slots[slot].array].reduction;
}

/* Two pointers into one buffer may overlap. A result is written last, and nothing in the run uses
 * it. */
static bool are_apart(const struct gpu_variant *v, const struct place *places)
{
    for (uint32_t a = 0; a < v->slot_count; a++)
        for (uint32_t b = 0; b < v->slot_count; b++)
            if (a != b && places[a].memory == places[b].memory &&
                v->slots[a].access & WEFT_ABI_WRITES && !is_reduction(v, a))
                return false;
    return true;
}

weft_status gpu_fuse(const struct launch *launches, size_t count, struct gpu_variant *variant)
{
    if (!can_fuse(launches, count))
        return fail(WEFT_ERROR_UNSUPPORTED,
                    "a GPU fuses at most %d launches, and none with groups, printf, assert, a "
                    "floating product, a user's reducer or "
                    "-ffp-contract=fast",
                    GPU_MAX_PARTS);
    struct place places[WEFT_ABI_MAX_ARRAYS];
    gpu_variant_begin(variant);
    for (size_t part = 0; part < count; part++) add_part(variant, launches, places);
    variant->choices.is_disjoint = are_apart(variant, places);
    return WEFT_OK;
}
