/* A launch that is certain to leave an array is refused on every device, and changes nothing. The
 * check device also owes the item and the line, so it runs the launch on throwaway copies. */
#include "runtime/core/lock.h"
#include "runtime/memory/operand.h"
#include "support/text.h"

/* Needs the lock, and may wait. */
static weft_status copy_operand(const struct operand *operand, struct host_copy *copy)
{
    const struct span span = operand->allowed;
    const size_t bytes = span_bytes(span);
    if (!operand->pointer) return WEFT_OK;
    *copy = (struct host_copy){calloc(bytes + 1, 1), bytes,
                               .offset = bytes ? (uintptr_t)operand->pointer - span.low : 0};
    if (!copy->start) return fail_out_of_memory();
    if (!bytes) return WEFT_OK;
    if (!operand->buffer) {
        memcpy(copy->start, (const void *)span.low, bytes);
        return WEFT_OK;
    }
    buffer_await_idle(operand->buffer);
    TRY(buffer_check_live(operand->buffer));
    return mirror_read(operand->buffer, copy->start, (const void *)span.low, bytes);
}

static weft_status dry_run(const weft_device *device, struct work *work, struct host_copy *copies)
{
    runtime_lock();
    weft_status status = operands_resolve(&work->launch, false, work->operands);
    for (size_t a = 0; a < work->operand_count && status == WEFT_OK; a++) {
        status = copy_operand(&work->operands[a], &copies[a]);
        work->bindings[a] = operand_binding(&work->launch, a, &work->operands[a]);
    }
    runtime_unlock();
    if (status != WEFT_OK) return status;

    void *queue;
    TRY(device->backend->queue_create(device->native, &queue));
    status = device->backend->dry_run(queue, &work->launch, copies);
    device->backend->queue_destroy(queue);
    return status;
}

weft_status launch_locate_refusal(const weft_device *device, const struct work *refused)
{
    struct text refusal = {""};
    text_add(&refusal, "%s", weft_error_message());
    const size_t count = refused->operand_count;
    weft_abi_footprint footprint[count];
    struct host_copy copies[count];
    for (size_t a = 0; a < count; a++) {
        footprint[a] = refused->launch.footprint[a];
        footprint[a].certain_low = footprint[a].certain_high = 0;
        footprint[a].flags &= ~(uint32_t)(WEFT_ABI_BAD_SUBSCRIPT | WEFT_ABI_FOLLOWED);
        copies[a] = (struct host_copy){0};
    }
    struct work work = *refused;
    work.launch.footprint = footprint;
    const bool is_found = dry_run(device, &work, copies) == WEFT_ERROR_CHECK;
    for (size_t a = 0; a < count; a++) free(copies[a].start);
    if (!is_found) return fail(WEFT_ERROR_BOUNDS, "%s", refusal.string);
    if (refused->reviewer) return WEFT_ERROR_CHECK;
    return fail(WEFT_ERROR_BOUNDS, "%s. The launch was refused: %s", weft_error_message(),
                refusal.string);
}
