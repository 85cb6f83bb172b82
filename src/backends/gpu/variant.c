/* Puts kernels together into a variant. */
#include "backends/gpu/variant.h"

#include <string.h>

void gpu_variant_begin(struct gpu_variant *variant)
{
    memset(variant, 0, sizeof *variant);
    variant->choices.loops = true;
}

static uint32_t least(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

static uint32_t greatest(uint32_t a, uint32_t b)
{
    return a > b ? a : b;
}

/* A fused item is as heavy as its heaviest part, and as narrow as its narrowest. */
static void add_shape(struct gpu_variant *v, const weft_abi_gpu_kernel *gpu)
{
    enum { MOST_DEEP_PARTS = 4 };
    struct gpu_choices *c = &v->choices;
    const bool is_first = v->part_count == 0;
    v->threads = c->threads = gpu->threads;
    c->width = is_first ? gpu->width : least(c->width, gpu->width);
    c->rows = is_first ? gpu->rows : least(c->rows, gpu->rows);
    v->is_heavy |= gpu->is_heavy != 0;
    c->depth = v->is_heavy || v->part_count >= MOST_DEEP_PARTS ? 1 : greatest(c->depth, gpu->depth);
    v->partial_words += gpu->partial_words;
    v->gather_bytes = greatest(v->gather_bytes, gpu->gather_bytes);
}

void gpu_variant_add(struct gpu_variant *v, const weft_abi_kernel *kernel, const uint8_t *slots)
{
    uint32_t first = 0;
    for (uint32_t part = 0; part < v->part_count; part++) first += v->parts[part]->array_count;
    for (uint32_t k = 0; k < kernel->array_count; k++) {
        const uint32_t slot = slots ? slots[k] : v->slot_count;
        if (slot == v->slot_count)
            v->slots[v->slot_count++] = (struct gpu_slot){.part = v->part_count, .array = k};
        v->slot_of[first + k] = (uint8_t)slot;
        v->slots[slot].access |=
            kernel->arrays[k].reduction ? WEFT_ABI_WRITES : kernel->arrays[k].access;
        v->reduces |= kernel->arrays[k].reduction != WEFT_ABI_NO_REDUCTION;
        v->has_bins |= (kernel->gpu->arrays[k].flags & WEFT_ABI_GPU_BINS) != 0;
    }
    add_shape(v, kernel->gpu);
    v->argument_bytes += gpu_block_bytes(kernel);
    v->entry = v->part_count ? "weft_fused_kernel" : kernel->gpu->entry;
    v->parts[v->part_count++] = kernel;
}
