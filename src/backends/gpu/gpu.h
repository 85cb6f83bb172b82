/* What all GPU back ends share: choosing a variant, and laying out a launch as
 * <weft/abi_gpu.h> describes. A back end's prepare calls gpu_choose and gpu_acquire, and reserves
 * the memory that gpu_plan asks for. Its launch calls gpu_plan again, and passes the parameters. */
#ifndef WEFT_BACKENDS_GPU_H
#define WEFT_BACKENDS_GPU_H

#include <stdatomic.h>

#include "backends/backend.h"
#include "backends/gpu/variant.h"
#include "support/sweep.h"

struct gpu_limits {
    enum gpu_dialect dialect;
    uint32_t compute_units;
    uint32_t threads;          /* in a block */
    uint32_t wave;             /* the least that the dialect's WEFT_WAVE can be */
    uint32_t blocks[3];        /* in a grid */
    size_t static_local_bytes; /* of a block */
    size_t local_bytes;        /* static and dynamic together */
    size_t stack_bytes;        /* of the thread that runs a block, on a CPU; otherwise 0 */
    size_t parameter_bytes;
    size_t pointer_bytes; /* of them, for each device pointer */
    bool finishes_apart;  /* weft_fence cannot be relied on, so reductions take a second launch */
    bool spills_together; /* pointers are not generic */
};

/* One variant of a kernel, or of a fused run, on one device. It lives as long as the process. */
struct gpu_program {
    struct gpu_program *next;
    struct gpu_variant variant;
    void *_Atomic code;    /* the back end's; at first NULL */
    bool is_general;       /* it can run any launch of its kernel */
    double stand_in_items; /* that the general one has run for it */
};

/* How far a build goes. Each may succeed and give no code, but for the last. */
enum gpu_effort {
    GPU_LOADS,  /* only from the disk cache */
    GPU_STOCKS, /* only if the disk cache lacks it */
    GPU_COMPILES
};

/* It is called on any thread, and shields the process itself. */
struct gpu_builder {
    const void *device;
    weft_status (*build)(const void *device, const struct gpu_variant *variant,
                         enum gpu_effort effort, void **code);
};

/* For a back end's `supports`: refuses a kernel whose local arrays no GPU can hold. */
weft_status gpu_supports(const struct gpu_limits *limits, const weft_abi_kernel *kernel);

/* For a back end's `fuse`. A run's schedule is a sweep, or NULL if it is pointwise. */
void gpu_choose_run(const struct gpu_limits *limits, const struct chain *chain, size_t first,
                    size_t end, struct fusion *fusion);

/* Finds or adds the program for these launches, in launches[0].cache. Declines a run that cannot be
 * fused with WEFT_ERROR_UNSUPPORTED. */
weft_status gpu_choose(const struct gpu_limits *limits, const struct launch *launches, size_t count,
                       struct gpu_program **program);

/* The program that gpu_choose would give for one launch, or NULL if it would add one or fail. */
struct gpu_program *gpu_find(const struct gpu_limits *limits, const struct launch *launch);

/* Gives a chosen program its code, or replaces it with one that has code. */
weft_status gpu_acquire(const struct gpu_builder *builder, const struct launch *launches,
                        struct gpu_program **program);

/* For a back end's `foresee`. The launch has only a kernel and a cache. */
void gpu_foresee(const struct gpu_limits *limits, const struct gpu_builder *builder,
                 const struct launch *launch);

struct gpu_plan {
    uint32_t blocks[3];     /* each of variant.threads x 1 x 1 */
    uint32_t finish_blocks; /* if not 0, launch that many again with WEFT_ABI_GPU_FINISH */
    bool saves_halos;       /* first launch them with launch.lo[1] at SWEEP_SAVES */
    size_t dynamic_bytes;   /* of local memory; may be 0 */
    size_t zeroed_bytes, scratch_bytes; /* may be 0, and the pointer then null */
    weft_abi_gpu_launch launch; /* last, so that the other parameters can be laid after it */
};

/* Cannot fail, once gpu_choose has given this program for the same launches. */
void gpu_plan(const struct gpu_limits *limits, const struct gpu_program *program,
              const struct launch *launches, struct gpu_plan *plan);

/* Writes variant.argument_bytes, which is at most WEFT_ABI_MAX_ARGUMENT_BYTES. They are passed by
 * value, or as a pointer parameter if variant.arguments_in_memory. */
void gpu_pack_arguments(const struct gpu_program *program, const struct launch *launches,
                        void *arguments);

/* What to pass as each of the variant.slot_count array parameters. It may have no memory. */
static inline struct place gpu_slot(const struct gpu_program *program,
                                    const struct launch *launches, uint32_t slot)
{
    const struct gpu_slot *s = &program->variant.slots[slot];
    return launches[s->part].bindings[s->array].place;
}

/* Adds to the failure of a launch that large local arrays may be its cause, if it has them. */
weft_status gpu_blame_locals(weft_status status, const weft_abi_kernel *kernel);

/* The failure that a fault word other than 0 stands for. */
weft_status gpu_fault(uint32_t fault);

#endif
