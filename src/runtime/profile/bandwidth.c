/* Measures what a device's memory can do: the best of a few copies between two arrays that are
 * well past its cache, counting the bytes read and the bytes written. */
#include "runtime/core/lock.h"
#include "runtime/profile/profile.h"

enum { ROUNDS = 4 };

static size_t array_bytes(const weft_device_properties *device)
{
    const uint64_t least = device->type == WEFT_DEVICE_GPU ? 1 << 30 : 64 << 20;
    const uint64_t wanted = 2 * device->cache_bytes > least ? 2 * device->cache_bytes : least;
    const uint64_t most = device->memory_bytes / 32;
    return (wanted < most ? wanted : most) / HOST_BLOCK_BYTES * HOST_BLOCK_BYTES + HOST_BLOCK_BYTES;
}

/* `memory` holds both arrays. The first two rounds only make each of them real. */
static weft_status time_copies(struct lane *lane, char *memory, size_t bytes, double *best)
{
    struct buffer some_buffer;
    for (int round = -2; round < ROUNDS; round++) {
        struct operand sides[2];
        struct binding bindings[2];
        for (int s = 0; s < 2; s++) {
            const size_t offset = (round + s) % 2 ? bytes : 0;
            const struct span span = {offset, offset + bytes};
            sides[s] = (struct operand){memory + offset, &some_buffer, .touched = span};
            bindings[s] = (struct binding){.place = {memory, offset}};
        }
        const struct work copy = {WORK_COPY, .operands = sides, .bindings = bindings};
        const double start = profile_now();
        TRY(copy_perform(&copy, lane));
        if (!device_is_host(lane->device)) TRY(lane->device->backend->wait(lane->native, NULL));
        const double rate = 2.0 * (double)bytes / (profile_now() - start);
        if (round >= 0 && rate > *best) *best = rate;
    }
    return WEFT_OK;
}

static weft_status measure_on_host(struct lane *lane, size_t bytes, double *best)
{
    struct pages pages;
    char *memory = pages_map(2 * bytes, &pages);
    if (!memory) return fail_out_of_memory();
    const weft_status status = time_copies(lane, memory, bytes, best);
    pages_unmap(&pages);
    return status;
}

static weft_status measure_on_device(struct lane *lane, size_t bytes, double *best)
{
    TRY(lane_grow_staging(lane, 2 * bytes));
    return time_copies(lane, lane->staging, bytes, best);
}

static weft_status measure(weft_device *device)
{
    struct lane lane;
    double best = 0, unmeasured = 0;
    TRY(device_open(device));
    TRY(lane_open(&lane, device));
    const weft_status status = (device_is_host(device) ? measure_on_host : measure_on_device)(
        &lane, array_bytes(&device->properties), &best);
    lane_close(&lane);
    /* If two threads measure at once, the first figure stands. */
    if (status == WEFT_OK) atomic_compare_exchange_strong(&device->bandwidth, &unmeasured, best);
    return status;
}

double device_bandwidth(weft_device *device)
{
    struct saved_message message;
    message_save(&message);
    if (device->bandwidth <= 0) measure(device);
    message_restore(&message);
    return device->bandwidth;
}

weft_status weft_device_measure_bandwidth(weft_device *device, double *bytes_per_second)
{
    if (!device) return fail(WEFT_ERROR_INVALID, "%s: the device is NULL", __func__);
    TRY(check_result(__func__, bytes_per_second));
    if (device->bandwidth <= 0) TRY(measure(device));
    *bytes_per_second = device->bandwidth;
    return WEFT_OK;
}
