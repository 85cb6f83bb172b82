/* Passes a launch, as the shared GPU planner lays it out, to an OpenCL kernel. */
#include <inttypes.h>

#include "backends/opencl/opencl.h"
#include "support/locals.h"
#include "support/process.h"
#include "support/stack.h"

enum { LARGEST_PATTERN_BYTES = 128, LEAST_LOCAL_BYTES = 16 };

static bool reports(const struct launch *launches, size_t count)
{
    uint32_t flags = 0;
    for (size_t k = 0; k < count; k++) flags |= launches[k].kernel->flags;
    return flags & (WEFT_ABI_ASSERTS | WEFT_ABI_PRINTS);
}

/* What one thread of a block takes of a CPU's stack, if the driver inlines all and overlays
 * nothing. An entry has an item's code for each of a tile's items, for its edge, and for deep
 * tiles. */
static uint64_t thread_stack_bytes(const weft_abi_kernel *kernel, uint64_t added_bytes)
{
    const weft_abi_gpu_kernel *gpu = kernel->gpu;
    const uint64_t tile = (uint64_t)gpu->width * gpu->rows;
    const uint64_t deep = gpu->depth > 1 ? (uint64_t)gpu->width * gpu->depth : 0;
    return (kernel->locals.total_bytes + added_bytes) * (tile + (tile > 1) + deep);
}

static bool fits_stack(const struct gpu_limits *limits, uint64_t bytes)
{
    return !bytes || bytes + STACK_MARGIN_BYTES <= limits->stack_bytes;
}

static uint64_t run_stack_bytes(const struct launch *launches, size_t count)
{
    uint64_t bytes = 0;
    for (const struct launch *each = launches; each < launches + count; each++)
        bytes += thread_stack_bytes(each->kernel, capacity_bytes(each->kernel, each->arguments));
    return bytes;
}

static weft_status check_stack(const struct opencl_device *device, const char *name, uint64_t bytes)
{
    if (!device->is_cpu || fits_stack(&device->limits, bytes)) return WEFT_OK;
    return fail(WEFT_ERROR_UNSUPPORTED,
                "%s: its local arrays need %" PRIu64
                " bytes of stack on %s, whose threads have %zu; "
                "raise `ulimit -s` to a number, pass a buffer for scratch, or run it on openmp",
                name, bytes + STACK_MARGIN_BYTES, device->name, device->limits.stack_bytes);
}

/* On a CPU, a kernel that would have barriers gets one thread a block, and needs none. Its item
 * loops are then plain loops. PoCL takes exponential time over conditional barriers, and gets some
 * of them wrong. The same goes for one whose block's local arrays would not fit one stack. */
static struct gpu_limits limits_for(const struct opencl_device *device,
                                    const struct launch *launches, size_t count)
{
    struct gpu_limits limits = device->limits;
    for (size_t part = 0; device->is_cpu && part < count; part++) {
        const weft_abi_kernel *kernel = launches[part].kernel;
        if (kernel->flags & WEFT_ABI_GROUPS || (count > 1 && launches->schedule))
            limits.threads = 1;
        for (uint32_t k = 0; k < kernel->array_count; k++)
            if (kernel->arrays[k].reduction) limits.threads = 1;
    }
    if (device->is_cpu && !fits_stack(&limits, run_stack_bytes(launches, count) * limits.threads))
        limits.threads = 1;
    return limits;
}

/* ---- Preparing ---- */

/* The memory starts as zeros. OpenCL keeps what it replaces until the work that uses it is done. */
static weft_status reserve(struct opencl_queue *queue, struct opencl_reserve *held, size_t bytes)
{
    if (bytes <= held->bytes) return WEFT_OK;
    bytes = (bytes + LARGEST_PATTERN_BYTES - 1) & -(size_t)LARGEST_PATTERN_BYTES;
    void *memory;
    TRY(opencl_alloc(queue->device, bytes, &memory));
    const cl_uint zero = 0;
    const cl_int result =
        cl.EnqueueFillBuffer(queue->commands, memory, &zero, sizeof zero, 0, bytes, 0, NULL, NULL);
    cl_mem unwanted = result == CL_SUCCESS ? held->memory : memory;
    if (unwanted) cl.ReleaseMemObject(unwanted);
    if (result == CL_SUCCESS) *held = (struct opencl_reserve){memory, bytes};
    return opencl_check(result, "clear a kernel's scratch memory");
}

/* The runtime has refused a kernel's own 64-bit atomics; these are the ones that Weft would add. */
weft_status opencl_supports(void *opaque, const weft_abi_kernel *kernel)
{
    const struct opencl_device *device = opaque;
    TRY(gpu_supports(&device->limits, kernel));
    TRY(check_stack(device, kernel->name, thread_stack_bytes(kernel, 0)));
    if (device->has_atomics_64 || !kernel->gpu->needs_atomics_64) return WEFT_OK;
    return fail(WEFT_ERROR_UNSUPPORTED,
                "%s: an exact sum, or a reduction into an array of floating or 64-bit elements, "
                "needs 64-bit atomics, which %s lacks; choose another device",
                kernel->name, device->name);
}

/* PoCL compiles a kernel again as it first runs, and once more for a grid of the other size. */
static bool *has_run(const struct gpu_program *program, const uint32_t blocks[3])
{
    enum { LARGE_GRID = 65535 };
    const bool is_large = (uint64_t)program->variant.threads * blocks[0] >= LARGE_GRID ||
                          blocks[1] >= LARGE_GRID || blocks[2] >= LARGE_GRID;
    return &((struct opencl_code *)program->code)->has_run[is_large];
}

/* The driver's compiler crashes once its destructors have run. */
static weft_status check_compiler(const struct gpu_program *program, const struct gpu_plan *plan)
{
    if (!process_is_exiting() || *has_run(program, plan->blocks)) return WEFT_OK;
    return process_check_running(program->variant.parts[0]->name, "compile it for this launch");
}

void opencl_fuse(void *opaque, const struct chain *chain, size_t first, size_t end,
                 struct fusion *fusion)
{
    gpu_choose_run(&((const struct opencl_queue *)opaque)->device->limits, chain, first, end,
                   fusion);
}

weft_status opencl_prepare(void *opaque, const struct launch *launches, size_t count,
                           void **prepared)
{
    struct opencl_queue *queue = opaque;
    const struct gpu_limits limits = limits_for(queue->device, launches, count);
    struct gpu_program *program;
    struct gpu_plan plan;
    if (count > 1 || launches->kernel->bounds)
        TRY(check_stack(queue->device, count > 1 ? "the run" : launches->kernel->name,
                        run_stack_bytes(launches, count)));
    TRY(gpu_choose(&limits, launches, count, &program));
    TRY(gpu_acquire(&(struct gpu_builder){queue->device, opencl_build}, launches, &program));
    gpu_plan(&limits, program, launches, &plan);
    TRY(check_compiler(program, &plan));

    TRY(reserve(queue, &queue->zeroed, plan.zeroed_bytes));
    TRY(reserve(queue, &queue->scratch, plan.scratch_bytes));
    if (program->variant.arguments_in_memory)
        TRY(reserve(queue, &queue->arguments, program->variant.argument_bytes));
    if (reports(launches, count)) TRY(opencl_report_reserve(queue));
    *prepared = program;
    return WEFT_OK;
}

void opencl_foresee(void *device, const weft_abi_kernel *kernel, void **cache)
{
    /* Oclgrind may crash if two threads build programs at once. */
    if (kernel->bounds || ((const struct opencl_device *)device)->is_oclgrind) return;
    const struct launch launch = {kernel, .cache = cache};
    const struct gpu_limits limits = limits_for(device, &launch, 1);
    gpu_foresee(&limits, &(struct gpu_builder){device, opencl_build}, &launch);
}

/* ---- Launching ---- */

/* Sets a kernel's parameters in order, and keeps the first failure. */
typedef struct {
    cl_kernel kernel;
    cl_uint position;
    cl_int result;
} parameters;

static void pass(parameters *to, const void *value, size_t bytes)
{
    if (to->result == CL_SUCCESS)
        to->result = cl.SetKernelArg(to->kernel, to->position++, bytes, value);
}

static void pass_pointer(parameters *to, cl_mem memory, cl_ulong offset)
{
    pass(to, &memory, sizeof memory);
    pass(to, &offset, sizeof offset);
}

static void pass_arguments(parameters *to, const struct opencl_queue *queue,
                           const struct gpu_program *program, const struct launch *launches)
{
    _Alignas(16) char block[WEFT_ABI_MAX_ARGUMENT_BYTES];
    const size_t bytes = program->variant.argument_bytes;
    gpu_pack_arguments(program, launches, block);
    if (!program->variant.arguments_in_memory) {
        pass(to, block, bytes);
        return;
    }
    /* A write would either wait for the queue or keep the block. A fill copies its pattern now. */
    for (size_t at = 0; at < bytes && to->result == CL_SUCCESS; at += LARGEST_PATTERN_BYTES)
        to->result =
            cl.EnqueueFillBuffer(queue->commands, queue->arguments.memory, block + at,
                                 LARGEST_PATTERN_BYTES, at, LARGEST_PATTERN_BYTES, 0, NULL, NULL);
    pass_pointer(to, queue->arguments.memory, 0);
}

static cl_int enqueue(const struct opencl_queue *queue, cl_kernel kernel, size_t threads,
                      const uint32_t blocks[3])
{
    const size_t local[] = {threads, 1, 1}, global[] = {threads * blocks[0], blocks[1], blocks[2]};
    return cl.EnqueueNDRangeKernel(queue->commands, kernel, 3, NULL, global, local, 0, NULL, NULL);
}

static cl_int run(const struct opencl_queue *queue, const struct gpu_program *program,
                  const struct launch *launches, struct gpu_plan plan)
{
    cl_kernel kernel = ((const struct opencl_code *)program->code)->kernel;
    *has_run(program, plan.blocks) = true;
    parameters to = {kernel, 0, CL_SUCCESS};
    if (plan.saves_halos) plan.launch.lo[1] = SWEEP_SAVES;
    pass(&to, &plan.launch, sizeof plan.launch);
    pass_arguments(&to, queue, program, launches);
    pass_pointer(&to, queue->zeroed.memory, 0);
    pass_pointer(&to, queue->scratch.memory, 0);
    pass_pointer(&to, queue->report.memory, 0);
    for (uint32_t slot = 0; slot < program->variant.slot_count; slot++) {
        const struct place place = gpu_slot(program, launches, slot);
        pass_pointer(&to, place.memory, place.memory ? place.offset : 0);
    }
    pass(&to, NULL, plan.dynamic_bytes ? plan.dynamic_bytes : LEAST_LOCAL_BYTES);
    if (to.result != CL_SUCCESS) return to.result;

    const size_t threads = program->variant.threads;
    to.result = enqueue(queue, kernel, threads, plan.blocks);
    if (plan.saves_halos) {
        plan.launch.lo[1] = SWEEP_WORKS;
        to.position = 0;
        pass(&to, &plan.launch, sizeof plan.launch);
        if (to.result == CL_SUCCESS) to.result = enqueue(queue, kernel, threads, plan.blocks);
    }
    if (!plan.finish_blocks) return to.result;
    plan.launch.pass = WEFT_ABI_GPU_FINISH;
    to.position = 0;
    pass(&to, &plan.launch, sizeof plan.launch);
    if (to.result != CL_SUCCESS) return to.result;
    return enqueue(queue, kernel, threads, (const uint32_t[]){plan.finish_blocks, 1, 1});
}

weft_status opencl_launch(void *opaque, const struct launch *launches, size_t count, void *prepared)
{
    struct opencl_queue *queue = opaque;
    const struct gpu_program *program = prepared;
    struct opencl_code *code = program->code;
    const struct gpu_limits limits = limits_for(queue->device, launches, count);
    struct gpu_plan plan;
    gpu_plan(&limits, program, launches, &plan);
    TRY(check_compiler(program, &plan)); /* a graph may have been prepared long ago */

    const bool uses_report = reports(launches, count);
    if (uses_report) pthread_mutex_lock(&queue->report.lock);
    pthread_mutex_lock(&code->lock);
    cl_int result = run(queue, program, launches, plan);
    pthread_mutex_unlock(&code->lock);
    if (uses_report) {
        queue->report.is_unread = true;
        pthread_mutex_unlock(&queue->report.lock);
    }
    /* A driver may hold work back until it is flushed, while the host expects it to run. */
    if (result == CL_SUCCESS) result = cl.Flush(queue->commands);
    const weft_status status =
        gpu_blame_locals(opencl_check(result, "launch it"), launches->kernel);
    return status == WEFT_OK ? WEFT_OK
                             : fail(status, "%s: %s", launches->kernel->name, weft_error_message());
}
