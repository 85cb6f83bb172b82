/* Puts the copies of several buffers in one allocation, for a device whose kernels can reach only
 * the allocations that they are given. Buffers that have once shared one stay together, so that two
 * tables with rows in common do not take turns to move them. */
#include <sched.h>
#include <stdlib.h>

#include "runtime/core/lock.h"
#include "runtime/memory/buffer.h"

struct group {
    struct buffer **buffers; /* referenced */
    size_t count;
};

static bool are_together(struct buffer *const *buffers, size_t count, const weft_device *device)
{
    const struct mirror *first = count > 1 ? mirror_on(buffers[0], device) : NULL;
    for (size_t k = 1; k < count; k++) {
        const struct mirror *mirror = mirror_on(buffers[k], device);
        if (!first || !mirror || mirror->place.memory != first->place.memory) return false;
    }
    return true;
}

static void join(struct group *group, struct buffer *buffer)
{
    if (buffer->place_in_uses < group->count && group->buffers[buffer->place_in_uses] == buffer)
        return;
    buffer->place_in_uses = group->count;
    group->buffers[group->count++] = buffer;
    buffer->references++;
}

static weft_status form_group(struct group *group, struct buffer *const *buffers, size_t count,
                              const weft_device *device)
{
    static uint64_t groups_formed;
    const uint64_t number = ++groups_formed;
    size_t room = count;
    while (buffer_at(room - count)) room++;
    if (!(group->buffers = malloc(room * sizeof *group->buffers))) return fail_out_of_memory();
    for (size_t k = 0; k < count; k++) {
        const struct mirror *mirror = mirror_on(buffers[k], device);
        TRY(buffer_check_live(buffers[k]));
        if (mirror && mirror->is_lent)
            return fail(
                WEFT_ERROR_UNSUPPORTED,
                "its items load pointers into several buffers, which must lie together on %s, "
                "but the one at %p has been lent or adopted and cannot move; pass it as a "
                "parameter",
                device->properties.selector, (void *)buffers[k]->base);
        if (mirror && mirror->slab) mirror->slab->wanted_by = number;
        join(group, buffers[k]);
    }
    struct buffer *other;
    for (size_t b = 0; (other = buffer_at(b)); b++) {
        const struct mirror *mirror = other->freed ? NULL : mirror_on(other, device);
        if (mirror && mirror->slab && mirror->slab->wanted_by == number && !mirror->is_lent)
            join(group, other);
    }
    return WEFT_OK;
}

/* Work of another thread's that holds one keeps it, and the caller then tries again. */
static weft_status evict_group(const struct group *group, const weft_device *device,
                               const struct use *bound, size_t bound_count)
{
    weft_status status = WEFT_OK;
    for (size_t u = 0; u < bound_count; u++) bound[u].buffer->binders--;
    for (size_t k = 0; k < group->count && status == WEFT_OK; k++)
        if (mirror_on(group->buffers[k], device)) status = mirror_evict(group->buffers[k], device);
    runtime_unlock();
    sched_yield();
    runtime_lock();
    for (size_t u = 0; u < bound_count; u++) bound[u].buffer->binders++;
    return status;
}

static size_t room_for(const struct buffer *buffer)
{
    return (mirror_bytes(buffer) + BUFFER_ALIGNMENT - 1) / BUFFER_ALIGNMENT * BUFFER_ALIGNMENT;
}

static weft_status place_group(const struct group *group, weft_device *device)
{
    size_t bytes = 0;
    for (size_t k = 0; k < group->count; k++) bytes += room_for(group->buffers[k]);
    struct slab *slab = malloc(sizeof *slab);
    if (!slab) return fail_out_of_memory();
    *slab = (struct slab){.users = 1};
    weft_status status = device_alloc(device, bytes, &slab->memory);
    if (status != WEFT_OK) {
        free(slab);
        return fail(
            status,
            "%s cannot hold the %zu bytes of the %zu buffers that its items' pointers lead to: %s",
            device->properties.selector, bytes, group->count, weft_error_message());
    }
    for (size_t k = 0, offset = 0; k < group->count && status == WEFT_OK;
         offset += room_for(group->buffers[k++]))
        status = mirror_add_in(group->buffers[k], device, slab, offset);
    slab_release(slab, device);
    return status;
}

weft_status mirrors_gather(struct buffer *const *buffers, size_t count, weft_device *device,
                           const struct use *bound, size_t bound_count, bool *has_moved)
{
    if (are_together(buffers, count, device)) return WEFT_OK;
    *has_moved = true;
    struct group group = {0};
    weft_status status = form_group(&group, buffers, count, device);
    if (status == WEFT_OK) status = evict_group(&group, device, bound, bound_count);
    if (status == WEFT_OK) status = place_group(&group, device);
    for (size_t k = 0; k < group.count; k++) buffer_unreference(group.buffers[k]);
    free(group.buffers);
    return status;
}
