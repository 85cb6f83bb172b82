/* A scan adds to each tile's own scan the sum of the earlier tiles in its band, and then that of
 * the earlier bands. There are three ways to come by those sums, which all add in the one order. */
#include "scan.h"

#include <string.h>

#include "checks.h"
#include "scan_kernels.weft.h"
#include "slot.h"
#include "tile.h"

/* What one CPU thread writes in the first step and reads in the last. It should stay in L2. */
enum { SLAB_BYTES_A_THREAD = 384 << 10 };

#define LAUNCH(type, kernel, ...)                                 \
    ((type) == WEFT_TYPE_F64   ? kernel##_f64_launch(__VA_ARGS__) \
     : (type) == WEFT_TYPE_F32 ? kernel##_f32_launch(__VA_ARGS__) \
     : type_bytes(type) == 8   ? kernel##_u64_launch(__VA_ARGS__) \
                               : kernel##_u32_launch(__VA_ARGS__))

/* The scratch holds the ticket, a slot for each tile, and two for each band. */
static size_t bytes_of_slots(int64_t tiles)
{
    return (1 + tiles + 2 * band_count(tiles)) * sizeof(slot);
}

static weft_status scan_in_one_pass(weft_queue *queue, int32_t type, bool is_inclusive,
                                    const void *in, void *out, int64_t n, void *scratch)
{
    const int64_t tiles = tile_count(n), bands = band_count(tiles), zero = 0;
    slot *sums = (slot *)scratch + 1;
    TRY(weft_fill(queue, scratch, bytes_of_slots(tiles), &zero, sizeof zero));
    return LAUNCH(type, scan_looking_back, queue, weft_range1(0, tiles), n, in, out, is_inclusive,
                  scratch, tiles, bands, sums[0], sums[tiles], sums[tiles + bands]);
}

static weft_status scan_in_two_passes(weft_queue *queue, int32_t type, bool is_inclusive,
                                      const void *in, void *out, int64_t n, void *scratch)
{
    const int64_t tiles = tile_count(n);
    const weft_range range = weft_range1(0, tiles);
    void *offsets = (int64_t *)scratch + tiles;
    if (tiles > 1) {
        TRY(LAUNCH(type, sum_tiles, queue, range, n, in, scratch));
        TRY(LAUNCH(type, carry_sums, queue, weft_range1(0, 1), 0, tiles, scratch, offsets));
    }
    return LAUNCH(type, scan_tiles, queue, range, n, in, out, is_inclusive, scratch, offsets);
}

/* Takes a slab of tiles through all three steps while it is in cache. The sums carry on from slab
 * to slab, so its size, and with it the number of threads, does not change a bit. */
static weft_status scan_by_slabs(weft_queue *queue, int32_t type, bool is_inclusive, const void *in,
                                 void *out, int64_t n, void *scratch, int threads)
{
    const int64_t tiles = tile_count(n);
    const int64_t slab = threads * (SLAB_BYTES_A_THREAD / (TILE * type_bytes(type)));
    void *offsets = (int64_t *)scratch + tiles;
    for (int64_t first = 0; first < tiles; first += slab) {
        const int64_t end = first + slab < tiles ? first + slab : tiles;
        const weft_range range = weft_range1(first, end);
        TRY(LAUNCH(type, scan_from_zero, queue, range, n, in, out, is_inclusive, scratch));
        TRY(LAUNCH(type, carry_sums, queue, weft_range1(0, 1), first, end, scratch, offsets));
        TRY(LAUNCH(type, add_offsets, queue, range, n, out, scratch, offsets));
    }
    return WEFT_OK;
}

/* Whether a group that has started is sure to finish while others wait for it. OpenCL and OpenMP
 * do not promise that. `check` finishes each group before it starts the next. */
static bool may_wait(const weft_device_properties *device)
{
    return !strcmp(device->backend, "cuda") || !strcmp(device->backend, "hip") ||
           !strcmp(device->backend, "check");
}

weft_status scan_unchecked(weft_queue *queue, int32_t type, bool is_inclusive, const void *in,
                           void *out, int64_t n, void *scratch)
{
    weft_device_properties device = {.size = sizeof device};
    TRY(weft_device_get_properties(weft_queue_device(queue), &device));
    if (is_host_cpu(&device))
        return scan_by_slabs(queue, type, is_inclusive, in, out, n, scratch, device.compute_units);
    if (n > TILE && may_wait(&device))
        return scan_in_one_pass(queue, type, is_inclusive, in, out, n, scratch);
    return scan_in_two_passes(queue, type, is_inclusive, in, out, n, scratch);
}

/* It is enough for compaction too, which keeps a count for each tile and scans those. */
size_t weft_scan_scratch_bytes(size_t count)
{
    return bytes_of_slots((int64_t)(count / TILE) + 2);
}

struct scratch scan_scratch(void *start, size_t count)
{
    const size_t bytes = weft_scan_scratch_bytes(count);
    return (struct scratch){start, bytes, "weft_scan_scratch_bytes(count)", bytes};
}

weft_status weft_scan(weft_queue *queue, int32_t type, int32_t kind, const void *in, void *out,
                      size_t count, void *scratch)
{
    TRY(check_type("weft_scan", type));
    if (kind != WEFT_SCAN_EXCLUSIVE && kind != WEFT_SCAN_INCLUSIVE)
        return weft_error_set(
            WEFT_ERROR_INVALID,
            "weft_scan: %d is neither WEFT_SCAN_EXCLUSIVE nor WEFT_SCAN_INCLUSIVE", kind);
    TRY(check_call("weft_scan", queue, count, type_bytes(type)));
    const size_t bytes = count * type_bytes(type);
    const struct array arrays[] = {{"in", in, bytes}, {"out", out, bytes}, {0}};
    const struct scratch needed = scan_scratch(scratch, count);
    TRY(check_arrays("weft_scan", arrays, needed));
    if (in != out && overlap(in, bytes, out, bytes))
        return weft_error_set(
            WEFT_ERROR_INVALID,
            "weft_scan: `out` overlaps `in`; pass the same array, or separate ones");
    if (!count) return WEFT_OK;

    void *own;
    TRY(take_scratch("weft_scan", queue, needed, &own));
    const weft_status status =
        scan_unchecked(queue, type, kind, in, out, count, own ? own : scratch);
    weft_buffer_free(own);
    return status;
}
