/* Lays a launch over blocks, and sizes the memory that it needs. */
#include <string.h>

#include "backends/gpu/layout.h"
#include "support/pieces.h"

enum {
    ALIGNED_ITEMS = 32,
    /* Blocks for each compute unit, when they loop. Several rounds of them even out the end of a
     * launch, however many the unit holds at once, and each block costs a little to finish. */
    ONE_ROUND = 8,
    MOST_ROUNDS = 3,
    TILES_A_ROUND = 16,
    LONG_ITEM_ROUNDS = 4,
    GROUP_BLOCKS = 48,
    MOST_LOCAL_CELL_BYTES = 96 << 10,
    MOST_FINISHING_BLOCKS = 1024
};

#define MOST_VARIABLE_BYTES ((int64_t)1 << 40)
#define SPILL_BUDGET_BYTES ((uint64_t)256 << 20)

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint64_t shift_up(uint64_t count, uint32_t shift)
{
    return (count + ((uint64_t)1 << shift) - 1) >> shift;
}

/* The least shift that covers the count, but no more than `most`. */
static uint32_t shift_for(uint64_t count, uint32_t most)
{
    return count <= 1 ? 0 : (uint32_t)least(64 - __builtin_clzll(count - 1), most);
}

/* Tiles start on a multiple of a wave's items, so that its accesses fill whole lines. */
static int64_t origin_of(const weft_range *range, uint32_t width)
{
    const uint64_t items = (uint64_t)range->hi[0] - (uint64_t)range->lo[0];
    return range->lo[0] & -(int64_t)(items >= 8 * ALIGNED_ITEMS ? ALIGNED_ITEMS : width);
}

static void tile_with_pieces(const struct launch *launch, weft_abi_gpu_launch *tiling)
{
    const struct pieces pieces = cut_into_pieces(launch->kernel, &launch->range);
    tiling->origin = launch->range.lo[0];
    tiling->shift[0] = tiling->shift[1] = 0;
    for (int d = 0; d < 3; d++) {
        tiling->side[d] = pieces.side[d];
        tiling->tiles[d] = (uint64_t)pieces.along[d];
    }
}

void gpu_tile(const struct launch *launch, const struct gpu_choices *choices,
              weft_abi_gpu_launch *tiling)
{
    enum { SHORTEST_ROW_SHIFT = 5 };
    const weft_range *range = &launch->range;
    const uint32_t width = choices->width, row_shift = __builtin_ctz(choices->rows);
    const bool is_3d = launch->kernel->dimensions == 3;
    const bool has_groups = launch->kernel->flags & WEFT_ABI_GROUPS;
    memcpy(tiling->lo, range->lo, sizeof tiling->lo);
    memcpy(tiling->hi, range->hi, sizeof tiling->hi);
    memset(tiling->side, 0, sizeof tiling->side);
    if (launch->kernel->gpu->slot_bytes) {
        tile_with_pieces(launch, tiling);
        return;
    }
    tiling->origin = has_groups ? range->lo[0] : origin_of(range, width);
    const uint64_t x = shift_up((uint64_t)range->hi[0] - tiling->origin, __builtin_ctz(width));
    const uint64_t y = shift_up((uint64_t)range->hi[1] - range->lo[1], is_3d ? 0 : row_shift);
    const uint64_t z = shift_up((uint64_t)range->hi[2] - range->lo[2], is_3d ? row_shift : 0);

    /* A tile is a few long rows, and gives the threads that one dimension cannot use to another. */
    const uint32_t all = has_groups ? 0 : __builtin_ctz(choices->threads);
    uint32_t shift_y = 0, shift_z = 0;
    if (y > 1 || z > 1) {
        uint32_t row = least(all, GPU_ROW_SHIFT);
        if (row > SHORTEST_ROW_SHIFT && (shift_up(x, row) << row) - x > x / 8)
            row = SHORTEST_ROW_SHIFT;
        shift_y = shift_for(y, all - shift_for(x, row));
        shift_z = shift_for(z, all - shift_y - shift_for(x, all - shift_y));
    }
    tiling->shift[0] = all - shift_y - shift_z;
    tiling->shift[1] = shift_y;
    tiling->tiles[0] = shift_up(x, tiling->shift[0]);
    tiling->tiles[1] = shift_up(y, shift_y);
    tiling->tiles[2] = shift_up(z, shift_z);
}

int64_t gpu_variable_bytes(const struct launch *launch, uint32_t variable)
{
    const weft_abi_gpu_kernel *gpu = launch->kernel->gpu;
    const weft_abi_gpu_variable *v = &gpu->variables[variable];
    const int64_t elements =
        v->elements < 0 ? gpu->count(launch->arguments, variable) : v->elements;
    int64_t bytes;
    if (elements < 0 || __builtin_mul_overflow(elements, v->element_bytes, &bytes) ||
        bytes > MOST_VARIABLE_BYTES)
        return -1;
    return (bytes + WEFT_ABI_GPU_ALIGNMENT - 1) & -WEFT_ABI_GPU_ALIGNMENT;
}

typedef struct {
    uint64_t bytes, most_bins;
} cell_needs;

static void add_cells(const struct launch *launch, cell_needs *cells)
{
    const weft_abi_kernel *kernel = launch->kernel;
    for (uint32_t k = 0; k < kernel->array_count; k++) {
        const weft_abi_gpu_array *array = &kernel->gpu->arrays[k];
        if (!array->cell_bytes) continue;
        const uint64_t bins = gpu_elements(launch, k);
        const uint64_t bytes = (bins * array->cell_bytes + 7) / 8 * 8;
        cells->bytes += bytes;
        if (bins > cells->most_bins) cells->most_bins = bins;
    }
}

/* Their block outweighs its finishing, and should not keep tiles waiting behind it. */
static bool has_long_items(const struct gpu_variant *v)
{
    const weft_abi_kernel *kernel = v->parts[0];
    return kernel->item_cost == UINT32_MAX && kernel->gpu->width * kernel->gpu->rows == 1 &&
           !v->has_bins;
}

static uint64_t looping_blocks(const struct gpu_limits *limits, const struct gpu_variant *v,
                               const weft_abi_gpu_launch *launch)
{
    const uint64_t tiles = launch->tiles[0] * launch->tiles[1] * launch->tiles[2];
    const uint64_t round = (uint64_t)limits->compute_units * ONE_ROUND;
    uint64_t most = least(limits->blocks[0], INT32_MAX / 2);
    if (launch->spill_bytes)
        most = least(round, SPILL_BUDGET_BYTES / launch->spill_bytes + 1);
    else if (v->reduces && (v->parts[0]->flags & WEFT_ABI_GROUPS || v->parts[0]->gpu->slot_bytes))
        most = (uint64_t)limits->compute_units * GROUP_BLOCKS;
    else if (v->reduces && has_long_items(v))
        most = round * LONG_ITEM_ROUNDS;
    else if (v->reduces && tiles > round)
        most = round * least(tiles / (round * TILES_A_ROUND) + 1, v->has_bins ? 1 : MOST_ROUNDS);
    if (!v->parts[0]->gpu->slot_bytes) return least(tiles, most);
    return (uint64_t)workers_for_slots((int64_t)least(tiles, WEFT_ABI_SLOTS), (int64_t)most);
}

static void plan_reductions(const struct gpu_limits *limits, const struct gpu_variant *v,
                            const struct launch *launches, uint64_t local_bytes,
                            struct gpu_plan *plan)
{
    cell_needs cells = {0};
    for (uint32_t part = 0; part < v->part_count; part++) add_cells(&launches[part], &cells);
    plan->zeroed_bytes = WEFT_ABI_GPU_TICKET_BYTES + cells.bytes;
    plan->scratch_bytes = ((uint64_t)8 * v->partial_words * plan->launch.blocks + 255) / 256 * 256;
    plan->scratch_bytes += (size_t)WEFT_ABI_SLOTS * v->parts[0]->gpu->slot_bytes;
    local_bytes +=
        gpu_gather_bytes(limits, v->gather_bytes, v->parts[0]->gpu->has_lanes, v->threads);
    if (cells.bytes && cells.bytes <= MOST_LOCAL_CELL_BYTES &&
        local_bytes + cells.bytes <= limits->local_bytes) {
        plan->launch.local_cells = (uint32_t)plan->dynamic_bytes + 1;
        plan->dynamic_bytes += cells.bytes;
    }
    if (!v->choices.finishes_apart) return;
    plan->launch.pass = WEFT_ABI_GPU_WORK;
    plan->finish_blocks = least(cells.most_bins / v->threads + 1, MOST_FINISHING_BLOCKS);
}

/* A block has one tile, even if it loops. The halos follow the partial results. */
static void plan_sweep(const struct gpu_limits *limits, const struct gpu_variant *v,
                       const struct launch *launches, struct gpu_plan *plan)
{
    const struct sweep *sweep = v->sweep;
    const int64_t tiles = sweep_tiles(sweep);
    *plan = (struct gpu_plan){{(uint32_t)tiles, 1, 1},
                              .saves_halos = sweep->saved_bytes > 0,
                              .dynamic_bytes = sweep->is_static ? 0 : (size_t)sweep->local_bytes,
                              .launch = {.lo = {0, SWEEP_WORKS, 0},
                                         .hi = {tiles, 1, 1},
                                         .tiles = {(uint64_t)tiles, 1, 1},
                                         .blocks = (uint32_t)tiles}};
    if (v->reduces) plan_reductions(limits, v, launches, (uint64_t)sweep->local_bytes, plan);
    plan->launch.spill_offset = plan->scratch_bytes;
    plan->scratch_bytes += (size_t)(tiles * sweep->saved_bytes);
}

void gpu_plan(const struct gpu_limits *limits, const struct gpu_program *program,
              const struct launch *launches, struct gpu_plan *plan)
{
    const struct gpu_variant *v = &program->variant;
    weft_abi_gpu_launch *launch = &plan->launch;
    if (v->sweep) {
        plan_sweep(limits, v, launches, plan);
        return;
    }
    gpu_tile(launches, &v->choices, launch);
    plan->saves_halos = false;
    launch->pass = WEFT_ABI_GPU_WORK_AND_FINISH;
    launch->first_fault = v->first_fault;
    launch->local_cells = plan->finish_blocks = 0;
    plan->zeroed_bytes = plan->scratch_bytes = 0;

    uint64_t bytes[] = {[GPU_STATIC] = 0, [GPU_DYNAMIC] = 0, [GPU_SPILLED] = 0};
    for (uint32_t k = 0; k < launches->kernel->gpu->variable_count; k++)
        bytes[gpu_place_of(&v->choices, k)] += gpu_variable_bytes(launches, k);
    plan->dynamic_bytes = bytes[GPU_DYNAMIC];
    launch->spill_bytes = bytes[GPU_SPILLED];

    launch->blocks = v->choices.loops ? (uint32_t)looping_blocks(limits, v, launch) : 0;
    for (int d = 0; d < 3; d++)
        plan->blocks[d] = !v->choices.loops ? (uint32_t)launch->tiles[d] : d ? 1 : launch->blocks;
    if (v->reduces)
        plan_reductions(limits, v, launches, bytes[GPU_STATIC] + bytes[GPU_DYNAMIC], plan);
    launch->spill_offset = plan->scratch_bytes;
    plan->scratch_bytes += launch->blocks * launch->spill_bytes;
}

void gpu_pack_arguments(const struct gpu_program *program, const struct launch *launches,
                        void *arguments)
{
    char *end = arguments;
    for (uint32_t part = 0; part < program->variant.part_count; part++) {
        const weft_abi_kernel *kernel = launches[part].kernel;
        memset(end + gpu_block_bytes(kernel) - 8, 0, 8);
        if (kernel->argument_bytes) memcpy(end, launches[part].arguments, kernel->argument_bytes);
        end += gpu_block_bytes(kernel);
    }
}
