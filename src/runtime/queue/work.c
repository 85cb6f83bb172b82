/* What all kinds of work share: their uses, their clones and their bindings. */
#include "runtime/queue/work.h"

#include <stdalign.h>
#include <string.h>

#include "runtime/core/kernel.h"
#include "runtime/memory/operand.h"
#include "runtime/memory/pools.h"
#include "runtime/plan/graph.h"
#include "runtime/profile/profile.h"
#include "support/shield.h"

static struct use *use_of(const struct work *work, const struct buffer *buffer)
{
    for (size_t u = 0; u < work->use_count; u++)
        if (work->uses[u].buffer == buffer) return &work->uses[u];
    return NULL;
}

struct span work_written(const struct work *work, size_t index)
{
    const struct operand *operand = &work->operands[index];
    const weft_abi_array *array =
        work->kind == WORK_LAUNCH ? &work->launch.kernel->arrays[index] : NULL;
    if (!array || !array->written_high) return operand->touched;
    const uintptr_t pointer = (uintptr_t)operand->pointer;
    return spans_intersect(operand->touched,
                           (struct span){pointer + (uintptr_t)array->written_low,
                                         pointer + (uintptr_t)array->written_high});
}

/* The analysis bounds what a kernel's stores reach, but does not prove that they leave no gap. */
static struct use use_by(const struct work *work, size_t index)
{
    const struct operand *operand = &work->operands[index];
    const struct span none = {0}, written = operand->writes ? work_written(work, index) : none;
    const bool dense = work->kind != WORK_LAUNCH || work->launch.kernel->arrays[index].reduction;
    return (struct use){
        operand->buffer,
        operand->writes,
        .overwrites = dense && operand->writes && span_bytes(written) == operand->buffer->bytes,
        .touched = operand->touched,
        .written = written,
        .overwritten = dense ? written : none,
        .keeps_pointers = !dense && work->launch.kernel->arrays[index].keeps_pointers};
}

void work_gather_uses(struct work *work)
{
    work->use_count = 0;
    for (size_t o = 0; o < work->operand_count; o++) {
        const struct operand *operand = &work->operands[o];
        work->borrows |= operand_is_borrowed(operand);
        if (!operand->buffer || !(operand->reads || operand->writes)) continue;
        struct use *use = uses_find(work->uses, work->use_count, operand->buffer);
        work->uses[work->use_count] = use_by(work, o);
        if (use) {
            use_extend(use, &work->uses[work->use_count]);
            use->overwrites = false;
            use->overwritten = (struct span){0};
        } else {
            operand->buffer->place_in_uses = work->use_count++;
        }
    }
}

/* Copies a part to `*end` if there is memory, and moves `*end` on in any case. */
static void *clone_part(char *memory, size_t *end, const void *part, size_t bytes)
{
    char *copy = memory && bytes ? memcpy(memory + *end, part, bytes) : NULL;
    *end += (bytes + alignof(max_align_t) - 1) / alignof(max_align_t) * alignof(max_align_t);
    return copy;
}

/* Members of an argument block may be aligned as strictly as a cache line. */
enum { ARGUMENT_ALIGNMENT = 64 };

static size_t clone_into(const struct work *work, char *memory)
{
    struct work copy = *work;
    const size_t count = work->operand_count;
    size_t end = 0;
    copy.pools = NULL;
    copy.pooled_uses = NULL;
    copy.reviewer = NULL;
    clone_part(NULL, &end, work, sizeof *work);
    if (work->kind != WORK_GRAPH)
        copy.uses = clone_part(memory, &end, work->uses, work->use_count * sizeof *work->uses);
    copy.operands = clone_part(memory, &end, work->operands, count * sizeof *work->operands);
    copy.bindings = clone_part(memory, &end, work->bindings, count * sizeof *work->bindings);
    if (work->kind == WORK_FILL && !work->borrows)
        copy.pattern = clone_part(memory, &end, work->pattern, work->pattern_bytes);
    if (work->kind == WORK_LAUNCH) {
        const struct launch *launch = &work->launch;
        copy.launch.bindings = copy.bindings;
        copy.launch.footprint =
            clone_part(memory, &end, launch->footprint, count * sizeof *launch->footprint);
        end += memory ? -((uintptr_t)memory + end) % ARGUMENT_ALIGNMENT : ARGUMENT_ALIGNMENT;
        copy.launch.arguments =
            clone_part(memory, &end, launch->arguments, launch->kernel->argument_bytes);
    }
    if (memory) memcpy(memory, &copy, sizeof copy);
    return end;
}

size_t work_clone_bytes(const struct work *work)
{
    return clone_into(work, NULL);
}

struct work *work_clone(const struct work *work, void *memory)
{
    clone_into(work, memory);
    return memory;
}

size_t work_staging_bytes(const struct work *work, struct lane *lane)
{
    if (work->kind == WORK_GRAPH) return graph_staging_bytes(work);
    if (work->kind == WORK_LAUNCH) return work->borrows ? staging_place(work, lane, NULL) : 0;
    const struct operand *sides = work->operands;
    const bool overlaps =
        work->kind == WORK_COPY && spans_overlap(sides[0].touched, sides[1].touched);
    return overlaps ? span_bytes(sides[0].touched) : 0;
}

/* A kernel may still compare a pointer that it never follows, with NULL or with another. */
static void bind_unfollowed(struct work *work, size_t index, const weft_device *device)
{
    const char *pointer = work->operands[index].pointer;
    const struct operand *around = operand_around(work, pointer);
    const struct buffer *buffer = around ? NULL : buffer_near(pointer);
    struct binding *binding = &work->bindings[index];
    binding->bytes = NOWHERE_BYTES;
    if (around) {
        binding->place = work->bindings[around - work->operands].place;
        binding->place.offset += (size_t)(pointer - around->pointer);
    } else if (buffer && use_of(work, buffer)) {
        binding->place = mirror_place(buffer, device, pointer);
    } else {
        size_t first = 0;
        while (work->operands[first].pointer != pointer) first++;
        binding->place =
            (struct place){device->nowhere, first * (NOWHERE_BYTES / WEFT_ABI_MAX_ARRAYS)};
    }
}

static weft_status check_allowed(const struct work *work, size_t index, const weft_device *device)
{
    const struct operand *operand = &work->operands[index];
    if (work->kind != WORK_LAUNCH || operand->buffer->adopted_on != device) return WEFT_OK;
    const uint8_t forbidden = operand->buffer->adopted.forbidden;
    const bool writes = operand->writes && forbidden & WEFT_ABI_WRITES;
    if (!writes && !(operand->reads && forbidden & WEFT_ABI_READS)) return WEFT_OK;
    return fail(WEFT_ERROR_INVALID, "parameter \"%s\" is %s, but its adopted memory is %s-only",
                work->launch.kernel->arrays[index].name, writes ? "written" : "read",
                writes ? "read" : "write");
}

weft_status work_bind(struct work *work, struct lane *lane)
{
    if (work->pools) TRY(pools_gather(work, lane->device));
    for (size_t u = 0; u < work->use_count; u++)
        if (work->kind != WORK_GRAPH) TRY(mirror_reserve(work->uses[u].buffer, lane->device));

    for (size_t o = 0; o < work->operand_count; o++) {
        const struct operand *operand = &work->operands[o];
        struct binding *binding = &work->bindings[o];
        if (operand->buffer && (operand->reads || operand->writes)) {
            TRY(buffer_check_live(operand->buffer));
            TRY(check_allowed(work, o, lane->device));
            binding->place = mirror_place(operand->buffer, lane->device, operand->pointer);
            binding->bytes = mirror_bytes(operand->buffer);
        }
    }
    if (work->kind == WORK_LAUNCH && work->borrows) staging_place(work, lane, work->bindings);
    for (size_t o = 0; o < work->operand_count; o++)
        if (work->operands[o].pointer && !span_bytes(work->operands[o].allowed))
            bind_unfollowed(work, o, lane->device);
    return work->pools ? pools_bind(work, lane->device) : WEFT_OK;
}

static weft_status launch_step(const struct step *step, const struct lane *lane)
{
    return lane->device->backend->launch(lane->native, step->launches, step->count, step->prepared);
}

/* A driver may leave some of its starting or compiling until now. */
__attribute__((noinline)) static weft_status launch_first(const struct step *step,
                                                          const struct lane *lane)
{
    step->works[0]->kernel_state->has_run = true;
    if (device_is_on_cpu(lane->device)) return launch_step(step, lane);
    struct shield shield;
    shield_raise(&shield);
    const weft_status status = launch_step(step, lane);
    shield_lower(&shield);
    return status;
}

weft_status step_perform_plainly(const struct step *step, struct lane *lane)
{
    const struct work *head = step->works[0];
    if (head->kind == WORK_COPY) return copy_perform(head, lane);
    if (head->kind == WORK_FILL) return fill_perform(head, lane);
    return head->kernel_state->has_run ? launch_step(step, lane) : launch_first(step, lane);
}

weft_status step_perform(const struct step *step, struct lane *lane)
{
    return profile_is(PROFILE_TIMES | PROFILE_MARKS) ? timer_perform(step, lane)
                                                     : step_perform_plainly(step, lane);
}

weft_status work_perform(const struct work *work, struct lane *lane)
{
    if (work->kind == WORK_GRAPH) return graph_perform(work, lane);
    const bool lends = work->borrows && work->kind == WORK_LAUNCH && !device_is_host(lane->device);
    if (lends) TRY(staging_send(work, lane));
    const struct step step = step_of(&work);
    TRY(step_perform(&step, lane));
    return lends ? staging_fetch(work, lane) : WEFT_OK;
}

void work_conclude(const struct work *work, const struct lane *lane, double start)
{
    if (work->kind == WORK_LAUNCH) staging_conclude(work, lane, start);
    if (work->kind != WORK_COPY) return;
    const bool to_device = work->operands[0].buffer != NULL;
    transfer_count(work->operands[to_device ? 0 : 1].buffer, lane->device, to_device,
                   span_bytes(work->operands[0].touched), start);
}

weft_status host_blocks_run(struct lane *lane, weft_abi_cpu_entry *entry, const void *arguments,
                            size_t count)
{
    const weft_abi_kernel kernel = {.name = "", .item_cost = HOST_BLOCK_BYTES / 4, .cpu = {entry}};
    const struct launch launch = {&kernel, weft_range1(0, (int64_t)count), .arguments = arguments};
    return lane->device->backend->launch(lane->native, &launch, 1, NULL);
}
