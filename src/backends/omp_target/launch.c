/* Cuts a launch into tasks, runs its one target region, and combines the partial results on the
 * host, which costs less than a second region would. <weft/abi_target.h> has the layout. */
#include <dlfcn.h>
#include <inttypes.h>
#include <math.h>

#include "backends/cpu/events.h"
#include "backends/cpu/floating.h"
#include "backends/omp_target/omp_target.h"
#include "support/pieces.h"
#include "support/process.h"
#include "support/range.h"
#include "support/reduction.h"
#include "support/shield.h"
#include "support/stack.h"
#include "support/text.h"

enum {
    ALIGNMENT = 256,
    /* Many tasks for each worker keep them all busy to the end, but partial results cost time. */
    MOST_TASKS = 1 << 20,
    MOST_CPU_TASKS_THAT_REDUCE = 256,
    MOST_GPU_TASKS_THAT_REDUCE = 1 << 13,
    BRIEF_WORKERS = 1024,
    MOST_BRIEF_COST = 1 << 27,
    LEAST_CPU_TASK_COST = 1 << 14,
    LEAST_ITEMS_FOR_EACH_PARTIAL_WORD = 256,
    MOST_COMMON_COPIES = 32,
    MOST_GPU_LOCALS_BYTES = 512 << 10,
    MEMORY_BUDGET = 1 << 28 /* for partial results, and again for groups' variables */
};

/* The queue's scratch holds the failure word, each reduction's copies, and then the workers'. */
struct layout {
    weft_abi_target_plan plan;
    int reduction_count;
    weft_abi_target_partials partials[WEFT_ABI_MAX_ARRAYS];
    size_t offsets[WEFT_ABI_MAX_ARRAYS], workers_offset;
    uint32_t arrays[WEFT_ABI_MAX_ARRAYS];
    size_t bytes, staging_bytes;
};

static int64_t divide_up(int64_t a, int64_t b)
{
    return a / b + (a % b != 0);
}

static int64_t clamp(double value, int64_t most)
{
    return value < 1 ? 1 : value < (double)most ? (int64_t)value : most;
}

static size_t aligned(size_t bytes)
{
    return (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static bool has_common_bins(const weft_abi_array *array, int64_t lanes)
{
    if (reduction_is_exact(array)) return lanes > 1;
    return lanes > 1 && array->rank > 0 && array->element_bytes >= 4 &&
           array->reduction != WEFT_ABI_PRODUCT &&
           (array->element == WEFT_ABI_SIGNED || array->element == WEFT_ABI_UNSIGNED);
}

static int64_t elements_of(const struct launch *launch, uint32_t a)
{
    return (int64_t)(launch->bindings[a].traffic / launch->kernel->arrays[a].element_bytes);
}

static size_t copy_bytes(const struct launch *launch, uint32_t a)
{
    return (size_t)elements_of(launch, a) *
           reduction_partial_element_bytes(&launch->kernel->arrays[a]);
}

/* How many copies of so many bytes are worth combining, and fit. */
static int64_t affordable_copies(int64_t items, double bytes, int64_t lanes, int64_t most)
{
    const double worthwhile = (double)items / LEAST_ITEMS_FOR_EACH_PARTIAL_WORD * 8;
    return clamp(fmin(worthwhile, (double)MEMORY_BUDGET / (double)lanes) / fmax(bytes, 1), most);
}

/* What a worker's scratch needs for the lanes of floating products and users' reducers. */
static size_t lane_bytes(const struct launch *launch)
{
    size_t bytes = 0;
    for (uint32_t a = 0; a < launch->kernel->array_count; a++)
        if (reduction_is_ordered(&launch->kernel->arrays[a]))
            bytes += WEFT_ABI_LANES * copy_bytes(launch, a) + WEFT_ABI_SCRATCH_ALIGNMENT;
    return bytes;
}

/* Has the plan count pieces. Returns how many slots they have. */
static int64_t deal_pieces(const struct launch *launch, int64_t most, weft_abi_target_plan *plan)
{
    const struct pieces pieces = cut_into_pieces(launch->kernel, &launch->range);
    memcpy(plan->extent, pieces.along, sizeof plan->extent);
    memcpy(plan->side, pieces.side, sizeof plan->side);
    memcpy(plan->hi, launch->range.hi, sizeof plan->hi);
    plan->items = pieces.count;
    plan->tasks = workers_for_slots(pieces.slots, most);
    return pieces.slots;
}

static void cut_into_tasks(const struct launch *launch, int64_t lanes, weft_abi_target_plan *plan)
{
    const weft_abi_kernel *kernel = launch->kernel;
    const bool has_groups = kernel->flags & WEFT_ABI_GROUPS;
    int64_t most = MOST_TASKS;
    double own_bytes = 0;
    for (uint32_t a = 0; a < kernel->array_count; a++) {
        if (!kernel->arrays[a].reduction) continue;
        most = lanes > 1 ? MOST_GPU_TASKS_THAT_REDUCE : MOST_CPU_TASKS_THAT_REDUCE;
        if (!has_common_bins(&kernel->arrays[a], lanes) &&
            !reduction_is_ordered(&kernel->arrays[a]))
            own_bytes += (double)copy_bytes(launch, a);
    }
    /* A heavy item is worth many light ones. */
    const double weight =
        fmin(fmax(kernel->item_cost / 16.0, 1), LEAST_ITEMS_FOR_EACH_PARTIAL_WORD);
    if (own_bytes > 0) most = affordable_copies(plan->items, own_bytes / weight, 1, most);
    if (own_bytes > 0) most = clamp(MEMORY_BUDGET / (own_bytes * (double)lanes), most);

    const int64_t step = has_groups  ? 1
                         : lanes > 1 ? lanes
                                     : divide_up(LEAST_CPU_TASK_COST, kernel->item_cost + 1LL);
    plan->task_items = divide_up(divide_up(plan->items, most), step) * step;
    plan->tasks = divide_up(plan->items, plan->task_items);
    plan->is_brief =
        plan->tasks <= BRIEF_WORKERS || (double)plan->items * kernel->item_cost <= MOST_BRIEF_COST;
}

static void lay_out(const struct launch *launch, int64_t lanes, struct layout *layout)
{
    const weft_abi_kernel *kernel = launch->kernel;
    weft_abi_target_plan *plan = &layout->plan;
    *plan = (weft_abi_target_plan){.items = range_items(&launch->range)};
    for (int d = 0; d < 3; d++) {
        plan->lo[d] = launch->range.lo[d];
        plan->extent[d] = launch->range.hi[d] - launch->range.lo[d];
    }
    cut_into_tasks(launch, lanes, plan);
    const int64_t items = plan->items;
    const int64_t slots = lane_bytes(launch) ? deal_pieces(launch, plan->tasks, plan) : 0;

    layout->reduction_count = 0;
    layout->bytes = ALIGNMENT;
    layout->staging_bytes = 0;
    for (uint32_t a = 0; a < kernel->array_count; a++) {
        if (!kernel->arrays[a].reduction) continue;
        const size_t bytes = copy_bytes(launch, a);
        const bool is_common = has_common_bins(&kernel->arrays[a], lanes);
        const bool is_ordered = reduction_is_ordered(&kernel->arrays[a]);
        const int64_t copies = is_ordered ? slots
                               : is_common
                                   ? affordable_copies(items, (double)bytes, 1, MOST_COMMON_COPIES)
                                   : plan->tasks;
        const int r = layout->reduction_count++;
        layout->arrays[r] = a;
        layout->partials[r] = (weft_abi_target_partials){NULL, elements_of(launch, a), copies};
        layout->offsets[r] = layout->bytes;
        layout->bytes +=
            aligned(bytes * (size_t)(is_common || is_ordered ? copies : copies * lanes));
        if (layout->staging_bytes < bytes * (size_t)(copies + 1))
            layout->staging_bytes = bytes * (size_t)(copies + 1);
    }

    const int64_t each =
        (int64_t)lane_bytes(launch) +
        (kernel->cpu_scratch_bytes ? kernel->cpu_scratch_bytes(launch->arguments) : 0);
    plan->scratch_bytes = (int64_t)aligned((size_t)each);
    plan->most_workers = clamp(MEMORY_BUDGET / fmax((double)each, 1), plan->tasks);
    layout->workers_offset = layout->bytes;
    layout->bytes += (size_t)(plan->scratch_bytes * plan->most_workers);
}

static weft_status reserve(struct target_queue *queue, const struct layout *layout)
{
    if (queue->staging_bytes < layout->staging_bytes) {
        char *grown = realloc(queue->staging, layout->staging_bytes);
        if (!grown) return fail_out_of_memory();
        queue->staging = grown;
        queue->staging_bytes = layout->staging_bytes;
    }
    if (queue->scratch && queue->scratch->bytes >= layout->bytes) return WEFT_OK;
    void *grown;
    TRY(target_alloc(queue->device, layout->bytes, &grown));
    if (queue->scratch) target_free(queue->device, queue->scratch);
    queue->scratch = grown;
    return WEFT_OK;
}

static uint64_t fixed_bytes(const weft_abi_kernel *kernel)
{
    uint64_t bytes = 0;
    for (uint32_t k = 0; kernel->bounds && k < kernel->bounds->count; k++)
        bytes += kernel->bounds->element_bytes[k] * WEFT_ABI_FIXED_CAPACITY;
    return bytes;
}

static weft_status check_capacity(const struct launch *launch)
{
    const weft_abi_bounds *bounds = launch->kernel->bounds;
    for (uint32_t k = 0; bounds && k < bounds->count; k++)
        if (bounds->elements(launch->arguments, k) > WEFT_ABI_FIXED_CAPACITY)
            return fail(
                WEFT_ERROR_UNSUPPORTED,
                "%s: the local array \"%s\" may need %" PRId64 " elements, and on "
                "omp-target it has room for %d; give it a constant bound, or choose another device",
                launch->kernel->name, bounds->names[k], bounds->elements(launch->arguments, k),
                WEFT_ABI_FIXED_CAPACITY);
    return WEFT_OK;
}

static size_t host_stack_bytes(const weft_abi_kernel *kernel)
{
    return kernel->locals.total_bytes + fixed_bytes(kernel) + STACK_MARGIN_BYTES;
}

/* OpenMP would end the process. A device with one lane is the host, under LLVM's library. */
static weft_status check_locals(const weft_abi_kernel *kernel, int32_t lanes)
{
    const uint64_t bytes = kernel->locals.live_bytes + fixed_bytes(kernel);
    if (lanes > 1 && bytes > MOST_GPU_LOCALS_BYTES)
        return fail(WEFT_ERROR_UNSUPPORTED,
                    "%s: its local arrays take %" PRIu64 " bytes, and a GPU's thread has at most "
                    "%d; make them smaller, pass a buffer for scratch, or run it on the CPU",
                    kernel->name, bytes, MOST_GPU_LOCALS_BYTES);
    size_t (*stack_bytes)(void) = dlsym(RTLD_DEFAULT, "kmp_get_stacksize_s");
    if (lanes > 1 || !bytes || !stack_bytes || host_stack_bytes(kernel) <= stack_bytes())
        return WEFT_OK;
    return fail(
        WEFT_ERROR_UNSUPPORTED,
        "%s: its local arrays need %zu bytes of stack, and OpenMP's threads have %zu; raise "
        "OMP_STACKSIZE, pass a buffer for scratch, or run it on openmp",
        kernel->name, host_stack_bytes(kernel), stack_bytes());
}

/* A kernel that has code for the device gets its count of lanes. */
static weft_status probe(const struct target_device *device, const weft_abi_kernel *kernel,
                         int32_t *lanes)
{
    struct shield shield;
    shield_raise(&shield);
    *lanes = kernel->target->runtime->lanes(device->number);
    shield_lower(&shield);
    if (*lanes > 0) {
        TRY(check_locals(kernel, *lanes));
        return nvidia_deepen_stack(kernel);
    }
    return fail(WEFT_ERROR_UNSUPPORTED,
                "%s: OpenMP would run it on the host, and not on omp-target:%d; build %s for that "
                "device, link with the same offload flags, and check OMP_TARGET_OFFLOAD",
                kernel->name, device->number, kernel->file);
}

/* Once its library has shut down, a target region is skipped in silence, or ends the process. */
static weft_status check_running(const weft_abi_kernel *kernel)
{
    return process_check_running(kernel->name, "run it on omp-target");
}

weft_status target_prepare(void *native, const struct launch *launches, size_t count,
                           void **prepared)
{
    struct target_queue *queue = native;
    (void)count;
    TRY(check_running(launches->kernel));
    TRY(check_capacity(launches));
    if (!*launches->cache) {
        int32_t lanes = 0, *kept;
        TRY(probe(queue->device, launches->kernel, &lanes));
        if (!(kept = malloc(sizeof *kept))) return fail_out_of_memory();
        *kept = lanes;
        *launches->cache = kept;
    }
    *prepared = *launches->cache;
    struct layout layout;
    lay_out(launches, *(const int32_t *)*prepared, &layout);
    return reserve(queue, &layout);
}

static weft_status start_common_bins(struct target_queue *queue, const struct launch *launch,
                                     const struct layout *layout, int r)
{
    const weft_abi_array *array = &launch->kernel->arrays[layout->arrays[r]];
    const size_t elements = (size_t)(layout->partials[r].elements * layout->partials[r].copies);
    const size_t bytes = reduction_partial_element_bytes(array);
    uint64_t identity = 0;
    if (bytes <= sizeof identity) reduction_start(array, &identity, 1);
    return target_fill(queue, (struct place){queue->scratch, layout->offsets[r]}, elements * bytes,
                       &identity, bytes < sizeof identity ? bytes : sizeof identity);
}

static weft_status finish_reduction(struct target_queue *queue, const struct launch *launch,
                                    const struct layout *layout, int r)
{
    const uint32_t a = layout->arrays[r];
    const weft_abi_array *array = &launch->kernel->arrays[a];
    const size_t bytes = copy_bytes(launch, a), copies = (size_t)layout->partials[r].copies;
    const size_t elements = (size_t)layout->partials[r].elements;
    char *total = queue->staging, *result = total + copies * bytes;
    TRY(target_download(queue, total, (struct place){queue->scratch, layout->offsets[r]},
                        copies * bytes));
    const floating_mode mode = floating_enter();
    if (reduction_is_ordered(array))
        reduction_halve(array, total, bytes, (int64_t)copies, elements);
    else
        for (size_t c = 1; c < copies; c++)
            reduction_combine(array, total, total + c * bytes, elements);
    reduction_finish(array, result, total, elements);
    floating_leave(mode);
    return target_upload(queue, launch->bindings[a].place, result, elements * array->element_bytes);
}

static weft_status collect_failure(struct target_queue *queue, const weft_abi_kernel *kernel)
{
    uint32_t failure;
    TRY(target_download(queue, &failure, (struct place){queue->scratch, 0}, sizeof failure));
    if (!failure) return WEFT_OK;
    weft_abi_target_assert site = {0};
    kernel->target->describe_assert(failure, &site);
    if (!site.file) return fail(WEFT_ERROR_DEVICE, "%s: it wrote outside its arrays", kernel->name);
    struct text text = {""};
    text_add(&text, "%s: %s:%u: assert(%s) failed", kernel->name, site.file, site.line,
             site.condition);
    return assertion_keep(&queue->assertion, text.string);
}

struct region {
    const struct target_queue *queue;
    const struct launch *launch;
    struct layout *layout;
};

static void run(void *context)
{
    const struct region *region = context;
    const struct target_queue *queue = region->queue;
    const struct launch *launch = region->launch;
    struct layout *layout = region->layout;
    const weft_abi_kernel *kernel = launch->kernel;
    char arguments[kernel->argument_bytes + 1];
    if (kernel->argument_bytes) memcpy(arguments, launch->arguments, kernel->argument_bytes);
    for (uint32_t a = 0; a < kernel->array_count; a++) {
        const struct place place = launch->bindings[a].place;
        const void *pointer = place.memory ? target_address(place) : NULL;
        memcpy(arguments + kernel->arrays[a].offset, &pointer, sizeof pointer);
    }
    char *scratch = queue->scratch->start;
    layout->plan.failure = (uint32_t *)scratch;
    layout->plan.scratch = scratch + layout->workers_offset;
    for (int r = 0; r < layout->reduction_count; r++)
        layout->partials[r].memory = scratch + layout->offsets[r];
    kernel->target->run(queue->device->number, &layout->plan, layout->partials, arguments);
}

weft_status target_launch(void *native, const struct launch *launch, size_t count, void *prepared)
{
    (void)count;
    struct target_queue *queue = native;
    const int32_t lanes = *(const int32_t *)prepared;
    const bool asserts = launch->kernel->flags & WEFT_ABI_ASSERTS;
    struct layout layout;
    TRY(check_running(launch->kernel));
    lay_out(launch, lanes, &layout);
    TRY(reserve(queue, &layout));
    if (asserts)
        TRY(target_upload(queue, (struct place){queue->scratch, 0}, &(uint32_t){0},
                          sizeof(uint32_t)));
    for (int r = 0; r < layout.reduction_count; r++)
        if (layout.partials[r].elements &&
            has_common_bins(&launch->kernel->arrays[layout.arrays[r]], lanes))
            TRY(start_common_bins(queue, launch, &layout, r));

    /* On the host, the caller is one of the workers. */
    struct region region = {queue, launch, &layout};
    if (lanes > 1)
        run(&region);
    else if (!stack_call(host_stack_bytes(launch->kernel), run, &region))
        return fail_out_of_memory();
    for (int r = 0; r < layout.reduction_count; r++)
        if (layout.partials[r].elements) TRY(finish_reduction(queue, launch, &layout, r));
    return asserts ? collect_failure(queue, launch->kernel) : WEFT_OK;
}
