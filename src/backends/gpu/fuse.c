/* Makes one variant of a run of launches that the runtime has proven safe to fuse. */
#include <inttypes.h>

#include "backends/gpu/layout.h"

const char *gpu_why_not_fused(const weft_abi_kernel *kernel)
{
    /* Contraction could join one kernel's product to the next one's sum, and change its bits. */
    if (kernel->flags & WEFT_ABI_CONTRACTS) return "it is built with -ffp-contract=fast";
    if (kernel->flags & (WEFT_ABI_GROUPS | WEFT_ABI_PRINTS | WEFT_ABI_ASSERTS) ||
        kernel->gpu->slot_bytes)
        return "it has groups, printf, assert, a floating product or a user's reducer";
    return kernel->bounds ? "it has a local array of run-time length" : NULL;
}

bool gpu_run_fits(const struct launch *launches, size_t count)
{
    size_t arrays = 0, bytes = 0;
    for (size_t part = 0; part < count; part++) {
        if (gpu_why_not_fused(launches[part].kernel)) return false;
        arrays += launches[part].kernel->array_count;
        bytes += gpu_block_bytes(launches[part].kernel);
    }
    return count <= GPU_MAX_PARTS && arrays <= WEFT_ABI_MAX_ARRAYS &&
           bytes <= WEFT_ABI_MAX_ARGUMENT_BYTES;
}

static weft_status check_run(const struct launch *launches, size_t count)
{
    const struct sweep *sweep = launches->schedule;
    for (const struct launch *launch = launches; launch < launches + count; launch++) {
        const char *why = gpu_why_not_fused(launch->kernel);
        if (!why && !sweep && launch->kernel->dimensions != launches->kernel->dimensions)
            why = "it has another number of indices";
        if (why)
            return fail(WEFT_ERROR_UNSUPPORTED, "%s is not fused: %s", launch->kernel->name, why);
    }
    for (int k = 0; sweep && k < sweep->value_count; k++) {
        const struct launch *launch = &launches[sweep->values[k].part];
        if (!is_known_value(&sweep->values[k].known, launch->arguments))
            return fail(WEFT_ERROR_UNSUPPORTED, "the subscripts of %s change from step to step",
                        launch->kernel->name);
    }
    return gpu_run_fits(launches, count)
               ? WEFT_OK
               : fail(WEFT_ERROR_UNSUPPORTED, "a fused kernel cannot take so many arguments");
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
    TRY(check_run(launches, count));
    struct place places[WEFT_ABI_MAX_ARRAYS];
    gpu_variant_begin(variant);
    for (size_t part = 0; part < count; part++) add_part(variant, launches, places);
    variant->sweep = launches->schedule;
    variant->choices.is_disjoint = are_apart(variant, places);
    return WEFT_OK;
}

void gpu_log_sweep(const struct gpu_variant *variant)
{
    const struct sweep *s = variant->sweep;
    int loaded = 0, stored = 0, saved = 0;
    for (const struct sweep_ring *ring = s->rings; ring < s->rings + s->ring_count; ring++) {
        const double half = box_volume(&ring->cells) / 2;
        double stored_cells = -box_volume(&ring->not_stored);
        for (int k = 0; k < ring->store_count; k++) stored_cells += box_volume(&ring->stored[k]);
        loaded += box_volume(&ring->loaded) - box_volume(&ring->not_loaded) > half;
        stored += stored_cells > half;
        saved += ring->is_saved;
    }
    log_info("%s to %s: a sweep of %" PRIu32 " launches; of %d arrays in local memory it loads %d, "
             "stores %d and saves the halos of %d; %" PRId64 " tiles of %" PRId64 " x %" PRId64
             " x %" PRId64 " in a window of %d x %d, with %" PRIu32 " threads and %" PRId64
             " bytes",
             variant->parts[0]->name, variant->parts[variant->part_count - 1]->name,
             variant->part_count, s->ring_count, loaded, stored, saved, sweep_tiles(s), s->own[0],
             s->own[1], s->own[2], s->window[0], s->window[1], variant->threads, s->local_bytes);
}
