/* Memory that is not a buffer, lent to one launch on a device with its own memory.
 *
 * Arrays that overlap on the host share a region of the lane's staging memory, so that they overlap
 * on the device too. What a kernel may write is sent from a snapshot, and only the bytes that come
 * back different are stored: the rest may be read-only, or another thread's. Small results go
 * through mapped memory where there is some, which saves a download. */
#include <string.h>

#include "runtime/core/lock.h"
#include "runtime/memory/merge.h"
#include "runtime/queue/work.h"

static bool is_result(const struct work *work, size_t index)
{
    return work->launch.kernel->arrays[index].reduction != WEFT_ABI_NO_REDUCTION;
}

static bool is_lent_array(const struct work *work, size_t index)
{
    return operand_is_borrowed(&work->operands[index]) && !is_result(work, index);
}

/* The union of this array's extents and those of all that are joined to it by overlaps. */
static struct span region_of(const struct work *work, size_t index)
{
    struct span region = work->operands[index].allowed;
    for (size_t before = 0; before != span_bytes(region);) {
        before = span_bytes(region);
        for (size_t o = 0; o < work->operand_count; o++) {
            const struct span other = work->operands[o].allowed;
            if (!is_lent_array(work, o) || !spans_overlap(region, other)) continue;
            if (other.low < region.low) region.low = other.low;
            if (other.high > region.high) region.high = other.high;
        }
    }
    return region;
}

/* The next offset from `*end` on that is aligned as `address` is. */
static size_t take(size_t *end, uintptr_t address, size_t bytes)
{
    const size_t offset = *end + (address - *end) % BUFFER_ALIGNMENT;
    *end = offset + bytes;
    return offset;
}

static void bind(struct binding *bindings, size_t index, void *memory, size_t offset, size_t bytes)
{
    if (!bindings) return;
    bindings[index].place = (struct place){memory, offset};
    bindings[index].bytes = bytes;
}

size_t staging_place(const struct work *work, struct lane *lane, struct binding *bindings)
{
    bool placed[WEFT_ABI_MAX_ARRAYS] = {false};
    size_t staging_end = 0, results_end = 0;
    for (size_t a = 0; a < work->operand_count; a++) {
        const struct operand *operand = &work->operands[a];
        const size_t bytes = span_bytes(operand->allowed);
        if (!operand_is_borrowed(operand) || placed[a]) continue;
        if (!is_result(work, a)) {
            const struct span region = region_of(work, a);
            const size_t offset = take(&staging_end, region.low, span_bytes(region));
            for (size_t b = a; b < work->operand_count; b++) {
                const struct operand *member = &work->operands[b];
                if (!is_lent_array(work, b) || !spans_overlap(region, member->allowed)) continue;
                placed[b] = true;
                bind(bindings, b, lane->staging, offset + ((uintptr_t)member->pointer - region.low),
                     lane->staging_bytes);
            }
        } else if (results_end + BUFFER_ALIGNMENT + bytes <= RESULT_BYTES &&
                   lane_has_results(lane)) {
            bind(bindings, a, lane->results, take(&results_end, 0, bytes), RESULT_BYTES);
        } else {
            bind(bindings, a, lane->staging, take(&staging_end, 0, bytes), lane->staging_bytes);
        }
    }
    return staging_end;
}

static struct place touched_place(const struct work *work, size_t index)
{
    const struct operand *operand = &work->operands[index];
    struct place place = work->bindings[index].place;
    place.offset += operand->touched.low - (uintptr_t)operand->pointer;
    return place;
}

static bool is_sent(const struct work *work, size_t index)
{
    return is_lent_array(work, index) && span_bytes(work->operands[index].touched);
}

static bool is_fetched(const struct work *work, size_t index, const struct lane *lane)
{
    const struct operand *operand = &work->operands[index];
    return operand_is_borrowed(operand) && operand->writes && span_bytes(operand->touched) &&
           work->bindings[index].place.memory == lane->staging;
}

static char *snapshot_of(const struct work *work, size_t index, const struct lane *lane)
{
    return lane->snapshots + touched_place(work, index).offset;
}

static char *fetched_of(const struct work *work, size_t index, const struct lane *lane)
{
    return snapshot_of(work, index, lane) + lane->snapshot_bytes;
}

/* Written arrays go last, so that the device has just their snapshots where others overlap them. */
weft_status staging_send(const struct work *work, const struct lane *lane)
{
    const struct operand *operands = work->operands;
    for (size_t a = 0; a < work->operand_count; a++)
        if (is_sent(work, a) && operands[a].writes)
            memcpy(snapshot_of(work, a, lane), (void *)operands[a].touched.low,
                   span_bytes(operands[a].touched));
    for (int writes = 0; writes <= 1; writes++)
        for (size_t a = 0; a < work->operand_count; a++) {
            if (!is_sent(work, a) || operands[a].writes != writes) continue;
            const void *from =
                writes ? snapshot_of(work, a, lane) : (void *)operands[a].touched.low;
            TRY(lane->device->backend->upload(lane->native, touched_place(work, a), from,
                                              span_bytes(operands[a].touched)));
        }
    return WEFT_OK;
}

weft_status staging_fetch(const struct work *work, const struct lane *lane)
{
    for (size_t a = 0; a < work->operand_count; a++)
        if (is_fetched(work, a, lane))
            TRY(lane->device->backend->download(lane->native, fetched_of(work, a, lane),
                                                touched_place(work, a),
                                                span_bytes(work->operands[a].touched)));
    return WEFT_OK;
}

static void merge_array(const struct work *work, size_t index, const struct lane *lane)
{
    const struct span touched = work->operands[index].touched;
    runtime_unlock();
    merge_changes((char *)touched.low, snapshot_of(work, index, lane),
                  fetched_of(work, index, lane), span_bytes(touched));
    runtime_lock();
}

/* Results come last, in case one lies within an array. The transfers are not timed apart, so the
 * whole call's time is booked to the first kind. */
void staging_conclude(const struct work *work, const struct lane *lane, double start)
{
    size_t sent = 0, fetched = 0;
    for (size_t a = 0; a < work->operand_count; a++) {
        if (!is_sent(work, a)) continue;
        sent += span_bytes(work->operands[a].touched);
        if (!work->operands[a].writes) continue;
        fetched += span_bytes(work->operands[a].touched);
        merge_array(work, a, lane);
    }
    for (size_t a = 0; a < work->operand_count; a++) {
        const struct operand *operand = &work->operands[a];
        if (!operand_is_borrowed(operand) || !is_result(work, a)) continue;
        memcpy(operand->pointer,
               is_fetched(work, a, lane) ? fetched_of(work, a, lane)
                                         : lane->results_on_host + work->bindings[a].place.offset,
               span_bytes(operand->touched));
    }
    transfer_count(NULL, lane->device, true, sent, start);
    transfer_count(NULL, lane->device, false, fetched, transfer_clock());
}
