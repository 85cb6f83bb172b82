/* Launches: all that can refuse one, and then the call itself, which allocates nothing. */
#include <string.h>

#include "backends/cuda/cuda.h"

enum { LEAST_RESERVE_BYTES = 256 << 10 };

/* The entry point's parameters start with plan.launch. Each is a multiple of 8 bytes, so they lie
 * end to end. */
struct parameters {
    struct gpu_plan plan;
    uint64_t words[WEFT_ABI_MAX_ARGUMENT_BYTES / 8 + 3 + WEFT_ABI_MAX_ARRAYS];
};
_Static_assert(offsetof(struct parameters, plan.launch) + sizeof(weft_abi_gpu_launch) ==
                   offsetof(struct parameters, words),
               "the words must follow the launch");

static weft_status reserve(struct cuda_queue *q, struct cuda_reserve *reserve, size_t bytes)
{
    if (bytes <= reserve->bytes) return WEFT_OK;
    if (bytes < LEAST_RESERVE_BYTES) bytes = LEAST_RESERVE_BYTES;
    void *memory;
    TRY(cuda_alloc(q->device, bytes, &memory));
    const cuda_address address = (cuda_address)(uintptr_t)memory;
    int result = reserve == &q->zeroed ? q->api->fill_8(address, 0, bytes, q->stream) : 0;
    if (!result && reserve->address) result = q->api->stream_wait(q->stream);
    const cuda_address unwanted = result ? address : reserve->address;
    if (unwanted) q->api->free(unwanted);
    if (!result) *reserve = (struct cuda_reserve){address, bytes};
    return cuda_check(q->api, result, "reserve a launch's scratch memory");
}

static weft_status acquire(struct cuda_queue *q, struct gpu_program *program,
                           const struct launch *launches)
{
    const struct gpu_variant *variant = &program->variant;
    if (variant->first_fault) TRY(cuda_reserve_fault(q));
    if (variant->arguments_in_memory) TRY(reserve(q, &q->arguments, variant->argument_bytes));
    struct gpu_plan plan;
    gpu_plan(&q->device->limits, program, launches, &plan);
    TRY(reserve(q, &q->zeroed, plan.zeroed_bytes));
    return reserve(q, &q->scratch, plan.scratch_bytes);
}

weft_status cuda_prepare(void *queue, const struct launch *launches, size_t count, void **prepared)
{
    struct cuda_queue *q = queue;
    struct gpu_program *program;
    TRY(gpu_choose(&q->device->limits, launches, count, &program));
    TRY(gpu_acquire(&(struct gpu_builder){q->device, cuda_build}, launches, &program));
    *prepared = program;
    void *previous = cuda_enter(q->device);
    return cuda_leave(q->device, previous, acquire(q, program, launches));
}

void cuda_fuse(void *queue, const struct chain *chain, size_t first, size_t end,
               struct fusion *fusion)
{
    gpu_choose_run(&((const struct cuda_queue *)queue)->device->limits, chain, first, end, fusion);
}

void cuda_foresee(void *handle, const weft_abi_kernel *kernel, void **cache)
{
    const struct cuda_device *device = handle;
    gpu_foresee(&device->limits, &(struct gpu_builder){device, cuda_build},
                &(struct launch){kernel, .cache = cache});
}

void *cuda_find(void *queue, const struct launch *launch)
{
    const struct cuda_queue *q = queue;
    struct gpu_program *program = gpu_find(&q->device->limits, launch);
    if (!program || !program->code) return NULL;
    const struct gpu_variant *variant = &program->variant;
    if (variant->first_fault && !q->fault) return NULL;
    if (variant->arguments_in_memory && variant->argument_bytes > q->arguments.bytes) return NULL;
    if (!variant->choices.loops) return program; /* it neither reduces nor spills */
    struct gpu_plan plan;
    gpu_plan(&q->device->limits, program, launch, &plan);
    const bool has_room =
        plan.zeroed_bytes <= q->zeroed.bytes && plan.scratch_bytes <= q->scratch.bytes;
    return has_room ? program : NULL;
}

/* The driver reads pageable memory before it returns, but a graph reads it at each replay. */
static int upload_arguments(struct cuda_queue *q, const void *arguments, size_t bytes)
{
    if (q->is_capturing) {
        struct cuda_kept_block *block = malloc(sizeof *block + bytes);
        if (!block) return CUDA_OUT_OF_MEMORY;
        block->next = q->kept;
        q->kept = block;
        arguments = memcpy(block->bytes, arguments, bytes);
    }
    return q->api->upload(q->arguments.address, arguments, bytes, q->stream);
}

static int enqueue(struct cuda_queue *q, const struct gpu_program *program,
                   const struct launch *launches)
{
    const struct gpu_variant *variant = &program->variant;
    struct parameters parameters;
    struct gpu_plan *plan = &parameters.plan;
    gpu_plan(&q->device->limits, program, launches, plan);
    uint64_t *word = parameters.words;
    gpu_pack_arguments(program, launches, word);
    if (variant->arguments_in_memory) {
        const int result = upload_arguments(q, word, variant->argument_bytes);
        if (result) return result;
        *word++ = q->arguments.address;
    } else {
        word += variant->argument_bytes / 8;
    }
    *word++ = q->zeroed.address;
    *word++ = q->scratch.address;
    *word++ = q->fault_address;
    for (uint32_t slot = 0; slot < variant->slot_count; slot++)
        *word++ = cuda_address_of(gpu_slot(program, launches, slot));

    size_t bytes = (char *)word - (char *)&plan->launch;
    void *extra[] = {CUDA_LAUNCH_BUFFER, &plan->launch, CUDA_LAUNCH_BUFFER_SIZE, &bytes,
                     q->api->launch_end};
    int result = 0;
    for (int task = plan->saves_halos ? SWEEP_SAVES : SWEEP_WORKS; task >= 0 && !result; task--) {
        if (variant->sweep) plan->launch.lo[1] = task;
        result =
            q->api->launch(program->code, plan->blocks[0], plan->blocks[1], plan->blocks[2],
                           variant->threads, 1, 1, plan->dynamic_bytes, q->stream, NULL, extra);
    }
    if (result || !plan->finish_blocks) return result;
    plan->launch.pass = WEFT_ABI_GPU_FINISH;
    return q->api->launch(program->code, plan->finish_blocks, 1, 1, variant->threads, 1, 1,
                          plan->dynamic_bytes, q->stream, NULL, extra);
}

weft_status cuda_launch(void *queue, const struct launch *launches, size_t count, void *prepared)
{
    (void)count;
    struct cuda_queue *q = queue;
    void *previous = cuda_enter(q->device);
    const int result = enqueue(q, prepared, launches);
    cuda_leave(q->device, previous, WEFT_OK);
    if (result == 0) return WEFT_OK;
    char action[128];
    snprintf(action, sizeof action, "launch %s", launches->kernel->name);
    const weft_status status = cuda_failure(q->api, result, action);
    return result == CUDA_DEINITIALISED ? status : gpu_blame_locals(status, launches->kernel);
}
