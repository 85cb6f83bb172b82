/* Each of a program's queues has a lane, and so has each graph that a back end has captured. */
#include "runtime/queue/lane.h"

#include "runtime/plan/stopwatch.h"
#include "runtime/profile/profile.h"

static atomic_uint_fast64_t opened;

weft_status lane_open(struct lane *lane, weft_device *device)
{
    *lane = (struct lane){.device = device, .number = ++opened};
    return device->backend->queue_create(device->native, &lane->native);
}

weft_status lane_adopt(struct lane *lane, weft_device *device, void *handle)
{
    *lane = (struct lane){.device = device, .number = ++opened};
    return device->backend->interop->queue_adopt(device->native, handle, &lane->native);
}

void lane_close(struct lane *lane)
{
    const weft_device *device = lane->device;
    free(lane->snapshots);
    stopwatches_destroy(lane);
    if (device->inherited) return;
    timers_destroy(lane);
    if (lane->staging) device->backend->free(device->native, lane->staging);
    if (lane->results)
        device->backend->free_mapped(device->native, lane->results, lane->results_on_host);
    device->backend->queue_destroy(lane->native);
}

weft_status lane_grow_staging(struct lane *lane, size_t bytes)
{
    weft_device *device = lane->device;
    if (bytes <= lane->staging_bytes) return WEFT_OK;
    if (lane->staging) device->backend->free(device->native, lane->staging);
    lane->staging = NULL;
    lane->staging_bytes = 0;

    void *memory;
    const weft_status status = device_alloc(device, bytes, &memory);
    if (status == WEFT_ERROR_MEMORY)
        return fail(status, "%s has no room for a temporary copy of %zu bytes: %s",
                    device->properties.selector, bytes, weft_error_message());
    TRY(status);
    lane->staging = memory;
    lane->staging_bytes = bytes;
    return WEFT_OK;
}

weft_status lane_grow_snapshots(struct lane *lane, size_t bytes)
{
    if (bytes <= lane->snapshot_bytes) return WEFT_OK;
    free(lane->snapshots);
    lane->snapshots = malloc(2 * bytes);
    lane->snapshot_bytes = lane->snapshots ? bytes : 0;
    return lane->snapshots ? WEFT_OK : fail_out_of_memory();
}

bool lane_has_results(struct lane *lane)
{
    const weft_device *device = lane->device;
    if (lane->results || !device->backend->alloc_mapped) return lane->results != NULL;
    struct saved_message message;
    void *memory, *host;
    message_save(&message);
    if (device->backend->alloc_mapped(device->native, RESULT_BYTES, &memory, &host) == WEFT_OK) {
        lane->results = memory;
        lane->results_on_host = host;
    }
    message_restore(&message);
    return lane->results != NULL;
}
