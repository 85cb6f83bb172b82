/* A scan in three steps: sum each tile, scan those sums into offsets, and add each offset to its
 * tile's own scan. No group waits for another, so this runs on any device and always adds in one
 * order. */
#include "scan.h"

#include "checks.h"
#include "scan_kernels.weft.h"
#include "tile.h"

/* What one CPU thread writes in the first step and reads in the last. It should stay in L2. */
enum { SLAB_BYTES_A_THREAD = 256 << 10 };

#define LAUNCH(type, kernel, ...)                                 \
    ((type) == WEFT_TYPE_F64   ? kernel##_f64_launch(__VA_ARGS__) \
     : (type) == WEFT_TYPE_F32 ? kernel##_f32_launch(__VA_ARGS__) \
     : type_bytes(type) == 8   ? kernel##_u64_launch(__VA_ARGS__) \
                               : kernel##_u32_launch(__VA_ARGS__))

/* The scratch holds the tiles' sums, then the sums of tiles of those, and so on. */
static weft_status scan_by_levels(weft_queue *queue, int32_t type, bool is_inclusive,
                                  const void *in, void *out, int64_t n, void *scratch)
{
    const int64_t tiles = tile_count(n);
    const weft_range range = weft_range1(0, tiles);
    if (tiles > 1) {
        TRY(LAUNCH(type, sum_tiles, queue, range, n, in, scratch));
        TRY(scan_by_levels(queue, type, false, scratch, scratch, tiles,
                           (int64_t *)scratch + tiles));
    }
    return LAUNCH(type, scan_tiles, queue, range, n, in, out, scratch, is_inclusive);
}

/* Takes a slab of tiles through all three steps while it is in cache. The offsets are one running
 * sum, so the slab's size, and with it the number of threads, does not change a bit. */
static weft_status scan_by_slabs(weft_queue *queue, int32_t type, bool is_inclusive, const void *in,
                                 void *out, int64_t n, void *scratch, int threads)
{
    const int64_t tiles = tile_count(n);
    const int64_t slab = threads * (SLAB_BYTES_A_THREAD / (TILE * type_bytes(type)));
    void *carry = (int64_t *)scratch + tiles;
    for (int64_t first = 0; first < tiles; first += slab) {
        const int64_t end = first + slab < tiles ? first + slab : tiles;
        const weft_range range = weft_range1(first, end);
        TRY(LAUNCH(type, scan_from_zero, queue, range, n, in, out, scratch, is_inclusive));
        TRY(LAUNCH(type, carry_sums, queue, weft_range1(0, 1), first, end, scratch, carry));
        TRY(LAUNCH(type, add_offsets, queue, range, n, out, scratch));
    }
    return WEFT_OK;
}

weft_status scan_unchecked(weft_queue *queue, int32_t type, bool is_inclusive, const void *in,
                           void *out, int64_t n, void *scratch)
{
    weft_device_properties device = {.size = sizeof device};
    TRY(weft_device_get_properties(weft_queue_device(queue), &device));
    if (is_host_cpu(&device))
        return scan_by_slabs(queue, type, is_inclusive, in, out, n, scratch, device.compute_units);
    return scan_by_levels(queue, type, is_inclusive, in, out, n, scratch);
}

/* There is one level more than a scan needs, since compaction scans its tiles' counts. */
size_t weft_scan_scratch_bytes(size_t count)
{
    size_t sums = 2;
    for (; count > 1; sums += count) count = (count - 1) / TILE + 1;
    return (sums + 1) * sizeof(int64_t);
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
