/* A variant: all that is decided about a device program when it is compiled. The JIT makes
 * the program's source from it. */
#ifndef WEFT_BACKENDS_GPU_VARIANT_H
#define WEFT_BACKENDS_GPU_VARIANT_H

#include <stdbool.h>

#include <weft/abi.h>
#include <weft/abi_gpu.h>

enum { GPU_MAX_PARTS = 48, GPU_MAX_SIZES = 8, GPU_PLACED_VARIABLES = 64 };

enum gpu_dialect { GPU_CUDA, GPU_OPENCL };
enum gpu_place { GPU_STATIC, GPU_DYNAMIC, GPU_SPILLED };

/* What tells one kernel's variants apart. It has no padding, so that it compares as bytes. */
struct gpu_choices {
    bool is_narrow;      /* the indices fit in 32 bits, with room to spare */
    bool is_disjoint;    /* no slot that is written shares a byte with another */
    bool is_aligned;     /* so are the wide arrays, and their rows */
    bool loops;          /* a block runs many tiles */
    bool finishes_apart; /* a second launch finishes the reductions */
    uint8_t size_count;
    bool is_small;   /* no buffer has more than 4 GiB */
    uint8_t shift_x; /* if the tile has its usual shape; or 0 */
    uint16_t threads, width, rows, depth;
    int64_t sizes[GPU_MAX_SIZES]; /* the values of the kernel's `sizes`, if they are compiled in */
    /* A bit for each group variable. Those past the last bit share it. */
    uint64_t dynamic, spilled;
    uint8_t capacity_shifts[WEFT_ABI_MAX_BOUNDS]; /* see support/locals.h; or 0 */
};

/* One array parameter of the entry point. Fused kernels share the slot of an array. */
struct gpu_slot {
    uint8_t part, array; /* its first use */
    uint8_t access;
};

struct gpu_variant {
    struct gpu_choices choices;
    enum gpu_dialect dialect;
    const char *entry; /* its name */
    uint32_t wave;     /* as in the limits */
    uint32_t threads;  /* as in the choices */
    uint32_t resident; /* blocks that a compute unit should hold, or 0 */
    uint32_t argument_bytes, partial_words, gather_bytes;
    uint32_t first_fault;
    bool arguments_in_memory, reduces, has_bins, is_heavy;
    uint32_t part_count, slot_count;
    const struct sweep *sweep; /* of a fused run that is not pointwise; or NULL */
    const weft_abi_kernel *parts[GPU_MAX_PARTS];
    uint8_t slot_of[WEFT_ABI_MAX_ARRAYS]; /* for each array of each part in turn */
    struct gpu_slot slots[WEFT_ABI_MAX_ARRAYS];
};

static inline uint64_t gpu_variable_bit(uint32_t variable)
{
    return (uint64_t)1 << (variable < GPU_PLACED_VARIABLES ? variable : GPU_PLACED_VARIABLES - 1);
}

static inline enum gpu_place gpu_place_of(const struct gpu_choices *choices, uint32_t variable)
{
    const uint64_t bit = gpu_variable_bit(variable);
    return choices->spilled & bit ? GPU_SPILLED : choices->dynamic & bit ? GPU_DYNAMIC : GPU_STATIC;
}

/* What a kernel's argument block takes among the parameters. */
static inline uint32_t gpu_block_bytes(const weft_abi_kernel *kernel)
{
    return kernel->argument_bytes ? (kernel->argument_bytes + 7) / 8 * 8 : 8;
}

/* Starts a variant that assumes nothing, of no kernel yet. */
void gpu_variant_begin(struct gpu_variant *variant);
/* Adds a kernel, whose arrays get the given slots, or new ones if that is NULL. */
void gpu_variant_add(struct gpu_variant *variant, const weft_abi_kernel *kernel,
                     const uint8_t *slots);

#endif
