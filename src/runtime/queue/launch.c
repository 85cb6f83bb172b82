/* The entry point of every launcher. A launch's whole description lives on the stack. */
#include "runtime/queue/launch.h"

#include <fenv.h>
#include <inttypes.h>
#include <stdalign.h>
#include <string.h>

#include <weft/abi_walk.h>

#include "runtime/core/kernel.h"
#include "runtime/core/lock.h"
#include "runtime/memory/operand.h"
#include "runtime/memory/pools.h"
#include "runtime/memory/walk.h"
#include "runtime/plan/graph.h"
#include "runtime/queue/dependence.h"
#include "runtime/queue/footprint.h"
#include "runtime/queue/independence.h"
#include "runtime/queue/queue.h"
#include "runtime/queue/scratch.h"
#include "support/range.h"
#include "support/reduction.h"

/* In place of a range's dimensions, while it is still its launcher's. */
enum { UNFINISHED = 0 };

/* Stretches the third dimension over the later ones; see support/range.h. */
static weft_status collapse_range(const weft_abi_kernel *kernel, weft_range *range)
{
    const int indices = (int)kernel->indices;
    range->dimensions = 3;
    for (int d = 3; d < indices; d++)
        if (range->hi[d] <= range->lo[d]) range->hi[2] = range->lo[2];
    if (range_is_empty(range)) return WEFT_OK;

    int64_t points = 1, length;
    for (int d = 2; d < indices; d++)
        if (__builtin_sub_overflow(range->hi[d], range->lo[d], &length) ||
            __builtin_mul_overflow(points, length, &points))
            return fail(WEFT_ERROR_INVALID, "%s: the range has 2^63 items or more", kernel->name);
    if (!__builtin_add_overflow(range->lo[2], points, &range->hi[2])) return WEFT_OK;
    return fail(WEFT_ERROR_INVALID,
                "%s: the third index starts too near 2^63 for a range of %d dimensions",
                kernel->name, indices);
}

/* Checks a range, and sets those of the first three dimensions that it does not use. */
static weft_status complete_range(const weft_abi_kernel *kernel, int indices, weft_range *range)
{
    if (range->dimensions != indices)
        return fail(WEFT_ERROR_INVALID,
                    "%s: the kernel has %d %s, but the range has %" PRId64
                    " dimension%s; use weft_range%d",
                    kernel->name, indices, indices == 1 ? "index" : "indices", range->dimensions,
                    range->dimensions == 1 ? "" : "s", indices);
    if (indices > 3) TRY(collapse_range(kernel, range));
    for (int d = indices; d < 3; d++) range->lo[d] = 0, range->hi[d] = 1;
    if (range_is_empty(range)) return WEFT_OK;

    int64_t items = 1, length;
    for (int d = 0; d < 3; d++)
        if (__builtin_sub_overflow(range->hi[d], range->lo[d], &length) ||
            __builtin_mul_overflow(items, length, &items))
            return fail(WEFT_ERROR_INVALID, "%s: the range has 2^63 items or more", kernel->name);
    return WEFT_OK;
}

/* The bounds of a loop's own indices may be values that the walk has loaded. */
static weft_status finish_range(struct launch *launch)
{
    const weft_abi_kernel *kernel = launch->kernel;
    weft_range given = launch->range;
    kernel->finish_range((void *)launch->arguments, (int64_t *)&given, (int64_t *)&launch->range);
    launch->range.dimensions = kernel->dimensions;
    return complete_range(kernel, (int)kernel->dimensions, &launch->range);
}

/* Only under -frounding-math may a direct call follow the caller's mode. */
static weft_status check_rounding(const weft_abi_kernel *kernel)
{
    if (!(kernel->flags & WEFT_ABI_ROUNDING_MATH) || fegetround() == FE_TONEAREST) return WEFT_OK;
    return fail(WEFT_ERROR_UNSUPPORTED,
                "%s: it was built with -frounding-math, but devices only round to nearest; call "
                "fesetround(FE_TONEAREST) before the launch, or call the kernel in a plain loop",
                kernel->name);
}

static weft_status check_bounds(const weft_abi_kernel *kernel, const void *arguments)
{
    const weft_abi_bounds *bounds = kernel->bounds;
    for (uint32_t k = 0; k < bounds->count; k++)
        if ((wide)bounds->elements(arguments, k) * bounds->element_bytes[k] > 1 << 30)
            return fail(WEFT_ERROR_INVALID,
                        "%s: these arguments may make the local array \"%s\" larger than 1 GiB; "
                        "pass a buffer for scratch",
                        kernel->name, bounds->names[k]);
    return WEFT_OK;
}

static weft_status check_group_arrays(const weft_abi_kernel *kernel, const void *arguments)
{
    const int64_t most_bytes = (int64_t)1 << 40;
    const int64_t bytes = kernel->cpu_scratch_bytes ? kernel->cpu_scratch_bytes(arguments) : 0;
    if (bytes >= 0 && bytes <= most_bytes) return WEFT_OK;
    return fail(WEFT_ERROR_INVALID,
                "%s: these arguments give a group array a negative or too large extent",
                kernel->name);
}

/* With no items, all that is left of a launch is to give each reduction its identity. */
static weft_status submit_empty(weft_queue *queue, const struct work *work)
{
    if (queue->recording) TRY(graph_check_recordable(work));
    TRY(timeline_check_sound(queue));
    for (size_t a = 0; a < work->operand_count; a++) {
        const weft_abi_array *array = &work->launch.kernel->arrays[a];
        const struct operand *result = &work->operands[a];
        if (!result->writes) continue;
        weft_exact identity;
        const size_t bytes = reduction_empty_result(array, &identity);
        if (result->buffer) {
            TRY(fill_submit(queue, work->name, result, &identity, bytes));
            continue;
        }
        for (size_t done = 0; done < span_bytes(result->touched); done += bytes)
            memcpy(result->pointer + done, &identity, bytes);
    }
    return WEFT_OK;
}

/* Returns whether any two do. */
static bool mark_overlaps(struct work *work)
{
    bool any = false;
    const struct operand *operands = work->operands;
    for (size_t a = 0; a < work->operand_count; a++) {
        if (!operands[a].writes) continue;
        for (size_t b = 0; b < work->operand_count; b++)
            if (a != b && spans_overlap(operands[a].touched, operands[b].touched))
                any = work->bindings[a].overlaps = work->bindings[b].overlaps = true;
    }
    return any;
}

/* Needs the lock, and may wait. */
static weft_status submit_resolved(weft_queue *queue, struct work *work, bool is_contested)
{
    struct launch *launch = &work->launch;
    work_gather_uses(work);
    if (range_is_empty(&launch->range)) return submit_empty(queue, work);
    if (launch->kernel->bounds) TRY(check_bounds(launch->kernel, launch->arguments));
    TRY(check_group_arrays(launch->kernel, launch->arguments));
    launch->cache = &work->kernel_state->cache;
    for (size_t a = 0; a < work->operand_count; a++)
        work->bindings[a] = operand_binding(launch, a, &work->operands[a]);
    is_contested |= mark_overlaps(work);
    if (work->pools)
        TRY(pools_add_uses(work, work->reviewer && device_is_host(queue->lane.device)));
    if (work->reviewer) TRY(work->reviewer->review(work->reviewer, work));
    if (launch->kernel->proof) TRY(launch_prove(work));
    if (launch->kernel->inspected) TRY(launch_check_scratch(&work->kernel_state->scratch, launch));
    /* The check device runs a racy launch, since it finds every race and has its own report. */
    if (is_contested && !queue->lane.device->backend->dry_run)
        TRY(launch_check_dependences(launch));
    work->cost = (double)range_items(&launch->range) * launch->kernel->item_cost;
    return queue_submit(queue, work);
}

/* Needs the lock, and may wait. `given` is the launcher's block. */
static weft_status find_footprints(struct work *work, const void *given, bool *is_contested)
{
    if (work->launch.kernel->walk)
        TRY(walk_fill(&work->launch, given, (char *)work->launch.arguments));
    if (work->launch.range.dimensions == UNFINISHED) TRY(finish_range(&work->launch));
    if (!work->launch.kernel->footprint) return WEFT_OK;
    return footprints_find(&work->kernel_state->footprints, &work->launch,
                           (weft_abi_footprint *)work->launch.footprint, is_contested);
}

/* Needs the lock, and drops it. The check may make a pointer NULL, which a condition may test. */
static weft_status ask_caller(struct work *work, const void *given, weft_abi_check *check,
                              void *context, bool *is_contested)
{
    const weft_abi_kernel *kernel = work->launch.kernel;
    runtime_unlock();
    const weft_status status = check(kernel, work->launch.footprint, context);
    runtime_lock();
    for (size_t a = 0; a < kernel->array_count && status == WEFT_OK; a++)
        if (!kernel->arrays[a].origin && !array_pointer(&kernel->arrays[a], given))
            return find_footprints(work, given, is_contested);
    return status;
}

/* Needs the lock, and may wait. */
static weft_status finish_walk(struct work *work, const weft_device *device)
{
    if (range_is_empty(&work->launch.range)) return WEFT_OK;
    if (work->launch.kernel->walk->pool_count) TRY(pools_find(work, device));
    return walk_check_writes(work);
}

static weft_status submit(weft_queue *queue, struct work *work, const void *given,
                          weft_abi_check *check, void *context)
{
    const weft_device *device = queue->lane.device;
    const weft_abi_walk *walk = work->launch.kernel->walk;
    bool is_contested = false, dry_runs = false;
    runtime_lock();
    weft_status status = kernel_state_get(work->launch.kernel, device, &work->kernel_state);
    if (status == WEFT_OK) status = find_footprints(work, given, &is_contested);
    if (status == WEFT_OK && check) status = ask_caller(work, given, check, context, &is_contested);
    if (status == WEFT_OK) {
        status = operands_resolve(&work->launch, queue->recording, work->operands);
        dry_runs =
            status == WEFT_ERROR_BOUNDS && device->backend->dry_run && !(walk && walk->pool_count);
    }
    if (status == WEFT_OK && walk) status = finish_walk(work, device);
    if (status == WEFT_OK) status = submit_resolved(queue, work, is_contested);
    if (walk) pools_release(work);
    runtime_unlock();
    return dry_runs ? launch_locate_refusal(device, work) : status;
}

/* Needs the queue's turn, and a range that is complete. */
static weft_status launch(weft_queue *queue, const weft_abi_kernel *kernel, const weft_range *range,
                          const void *given, weft_abi_check *check, void *context,
                          struct reviewer *reviewer)
{
    const size_t room = kernel->array_count + 1;
    weft_abi_footprint footprint[room];
    struct operand operands[room];
    struct binding bindings[room];
    struct use uses[room];
    alignas(WEFT_ABI_SCRATCH_ALIGNMENT) char block[kernel->walk ? kernel->argument_bytes : 1];
    /* With any member left out, GCC would first clear them all, which takes a tenth of a launch. */
    struct work work = {
        .kind = WORK_LAUNCH,
        .name = kernel->name,
        .borrows = false,
        .asserts = kernel->flags & WEFT_ABI_ASSERTS,
        .is_timed = false,
        .cost = 0,
        .uses = uses,
        .use_count = 0,
        .operands = operands,
        .bindings = bindings,
        .operand_count = kernel->array_count,
        .launch = {kernel, *range, kernel->walk ? block : given, footprint, bindings, .cache = NULL,
                   .owns_are_shared = false, .schedule = NULL},
        .kernel_state = NULL,
        .prepared = NULL,
        .pattern = NULL,
        .pattern_bytes = 0,
        .region = NULL,
        .graph = NULL,
        .after = NULL,
        .pools = NULL,
        .pooled_uses = NULL,
        .reviewer = reviewer,
    };
    return submit(queue, &work, given, check, context);
}

weft_status launch_again(weft_queue *queue, const struct launch *recorded)
{
    return launch(queue, recorded->kernel, &recorded->range, recorded->arguments, NULL, NULL, NULL);
}

static weft_status enter(weft_queue *queue, const weft_abi_kernel *kernel, const weft_range *range,
                         const void *arguments, weft_abi_check *check, void *context,
                         struct reviewer *reviewer)
{
    TRY(kernel_check_version(kernel));
    weft_range complete = *range;
    const int given = (int)kernel->given_dimensions;
    TRY(complete_range(kernel, given ? given : kernel_indices(kernel), &complete));
    if (given) complete.dimensions = UNFINISHED;
    TRY(check_rounding(kernel));
    TRY(queue_enter(kernel->name, queue));
    const weft_status status =
        launch(queue, kernel, &complete, arguments, check, context, reviewer);
    queue_leave(queue);
    return status;
}

int32_t weft_abi_launch(weft_queue *queue, const weft_abi_kernel *kernel, const weft_range *range,
                        const void *arguments)
{
    return enter(queue, kernel, range, arguments, NULL, NULL, NULL);
}

int32_t weft_abi_launch_checked(weft_queue *queue, const weft_abi_kernel *kernel,
                                const weft_range *range, const void *arguments,
                                weft_abi_check *check, void *context)
{
    return enter(queue, kernel, range, arguments, check, context, NULL);
}

weft_status launch_reviewed(weft_queue *queue, const weft_abi_kernel *kernel,
                            const weft_range *range, const void *arguments,
                            struct reviewer *reviewer)
{
    return enter(queue, kernel, range, arguments, NULL, NULL, reviewer);
}
