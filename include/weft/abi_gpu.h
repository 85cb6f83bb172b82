/* The contract between what weftcc embeds for GPUs and libweft. Programs do not use it directly.
 *
 * An object holds each kernel's IR. libweft lowers that, or the IR of several kernels that it
 * fuses, to a device program. Its entry takes, in order:
 *
 *   launch      a weft_abi_gpu_launch, by value
 *   arguments   the kernels' argument blocks, each padded to 8 bytes; by value or in device memory
 *   zeroed      device memory that is all zeros before and after a launch
 *   scratch     device memory with any contents
 *   fault       a uint32_t; the first assert to fail sets it to launch.first_fault + its number
 *   arrays      one device pointer for each distinct array, reductions included
 *
 * A block is a row of threads that runs tiles of items, or work-groups. */
#ifndef WEFT_ABI_GPU_H
#define WEFT_ABI_GPU_H

#include <stdint.h>

enum {
    WEFT_ABI_GPU_ALIGNMENT = 16,   /* of each group variable that is not static */
    WEFT_ABI_GPU_TICKET_BYTES = 64 /* lead the zeroed memory; the cells follow */
};

/* weft_abi_gpu_launch.pass. Reductions are finished by the last block to end, or by a second launch
 * of any number of blocks. */
enum { WEFT_ABI_GPU_WORK_AND_FINISH, WEFT_ABI_GPU_WORK, WEFT_ABI_GPU_FINISH };

typedef struct weft_abi_gpu_launch {
    int64_t lo[3], hi[3];
    int64_t side[3];       /* of a piece, if the kernel has slots; a tile is then a piece */
    int64_t origin;        /* lo[0], rounded down to at least a multiple of the width */
    uint64_t tiles[3];     /* they start at (origin, lo[1], lo[2]) */
    uint64_t spill_offset; /* in the scratch, after the partial results */
    uint64_t spill_bytes;  /* of each block */
    uint32_t shift[2];     /* a tile has 2^shift threads along i and j, and the rest along k */
    uint32_t blocks;       /* that work, if they loop over the tiles */
    uint32_t pass;
    uint32_t first_fault;
    uint32_t local_cells; /* 0, or 1 + where a block's own cells are in its dynamic local memory */
} weft_abi_gpu_launch;

/* weft_abi_gpu_array.flags */
enum {
    WEFT_ABI_GPU_WIDE = 1, /* neighbouring items access neighbouring elements */
    WEFT_ABI_GPU_BINS = 2  /* a histogram: items go straight to its cells */
};

/* Goes with a weft_abi_array. Reductions whose order cannot matter accumulate in cells, with
 * atomics. Each such array takes its cells' bytes, padded to 8. */
typedef struct weft_abi_gpu_array {
    uint32_t flags;
    uint32_t cell_bytes; /* for each element */
} weft_abi_gpu_array;

/* An integer parameter that a variant may know something about. */
typedef struct weft_abi_gpu_value {
    uint32_t offset; /* in the argument block */
    uint32_t bytes;
} weft_abi_gpu_value;

/* A variable that the threads of a group share. */
typedef struct weft_abi_gpu_variable {
    const char *name;
    int64_t element_bytes;
    int64_t elements; /* -1 when parameters give them */
} weft_abi_gpu_variable;

typedef struct weft_abi_gpu_assert {
    const char *file;
    const char *condition;
    uint32_t line;
} weft_abi_gpu_assert;

typedef struct weft_abi_gpu_kernel {
    const char *ir;       /* a unit with this kernel alone, after the stages `common` and `gpu` */
    uint64_t ir_checksum; /* XXH3's */
    const char *entry;    /* the name that a device program gives it */

    /* The shape that suits it. A thread takes `width` items along i in each of `rows` places along
     * the last dimension, and a one-dimensional reduction has `depth` tiles in flight. */
    uint32_t threads, width, rows, depth;
    uint32_t is_heavy; /* a thread runs those items in a loop, rather than as straight-line code */
    /* Of the results that are floating products or users' reducers. WEFT_ABI_SLOTS times as many
     * lead the scratch. */
    uint32_t slot_bytes;
    /* It has such a result, or a group's floating sum or product. The threads are a power of two,
     * at most WEFT_ABI_LANES, and each needs 8 bytes of static local memory. */
    uint32_t has_lanes;
    uint32_t needs_atomics_64; /* for its cells */
    uint32_t partial_words;    /* the uint64_t that each block leaves in the scratch */
    uint32_t gather_bytes;     /* of static local memory, for each wave that combines results */

    const weft_abi_gpu_array *arrays;
    const weft_abi_gpu_value *pitches; /* rows are aligned if these are multiples of the width */
    const weft_abi_gpu_value *sizes;   /* these size group variables */
    const weft_abi_gpu_variable *variables;
    const weft_abi_gpu_assert *asserts;
    uint32_t pitch_count, size_count, variable_count, assert_count;
    /* The elements of such a variable. For variable_count, the items of a group's main loop if they
     * follow from the sizes, or else 0. NULL when parameters size no variable. */
    int64_t (*count)(const void *arguments, uint32_t variable);
} weft_abi_gpu_kernel;

#endif
