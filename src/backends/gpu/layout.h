/* What choosing a variant and planning a launch must agree on. */
#ifndef WEFT_BACKENDS_GPU_LAYOUT_H
#define WEFT_BACKENDS_GPU_LAYOUT_H

#include "backends/gpu/gpu.h"

/* A tile's rows usually have 2^GPU_ROW_SHIFT threads. */
enum { GPU_ROW_SHIFT = 6 };

/* Adds the program that assumes nothing of a launch, or gives NULL if the kernel can have none. */
struct gpu_program *gpu_add_general(const struct gpu_limits *limits, const struct launch *launch);

/* Fills in the range, the origin, the shape of a tile or a piece, and the tiles. */
void gpu_tile(const struct launch *launch, const struct gpu_choices *choices,
              weft_abi_gpu_launch *tiling);

/* Padded. Negative if an extent is, or if no device could hold it. */
int64_t gpu_variable_bytes(const struct launch *launch, uint32_t variable);

static inline uint64_t gpu_elements(const struct launch *launch, uint32_t array)
{
    uint64_t elements = 1;
    for (int d = 0; d < launch->kernel->arrays[array].rank; d++)
        elements *= launch->footprint[array].extents[d];
    return elements;
}

/* The static local memory that the frame takes for itself. */
static inline uint64_t gpu_gather_bytes(const struct gpu_limits *limits, uint32_t each,
                                        bool has_lanes, uint32_t threads)
{
    if (has_lanes && each < 8 * limits->wave) each = 8 * limits->wave;
    return (uint64_t)each * threads / limits->wave + 2 * WEFT_ABI_GPU_ALIGNMENT;
}

/* groups.c. Placing fills in `dynamic` and `spilled`, and refuses a negative extent. */
uint32_t gpu_threads(const struct gpu_limits *limits, const struct launch *launch);
weft_status gpu_place_variables(const struct gpu_limits *limits, const struct launch *launch,
                                struct gpu_choices *choices);
void gpu_warn_of_spills(const struct gpu_limits *limits, const struct launch *launch,
                        const struct gpu_choices *choices);
uint32_t gpu_resident_groups(const struct gpu_limits *limits, const struct launch *launch,
                             const struct gpu_choices *choices);

/* fuse.c. Starts a variant with the run's kernels, their shape, and whether their arrays are apart.
 */
weft_status gpu_fuse(const struct launch *launches, size_t count, struct gpu_variant *variant);

void gpu_log_sweep(const struct gpu_variant *variant);
/* Returns NULL, or why a kernel is in no fused run. */
const char *gpu_why_not_fused(const weft_abi_kernel *kernel);
/* Whether one kernel can hold these launches. */
bool gpu_run_fits(const struct launch *launches, size_t count);

/* fault.c. Gives the kernel's asserts fault words, from `first` on, for gpu_fault to explain. */
weft_status gpu_number_asserts(const weft_abi_kernel *kernel, uint32_t *first);

#endif
