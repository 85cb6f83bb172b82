/* Stable compaction by flags, for elements of any size. */
#include "checks.h"
#include "compact_kernels.weft.h"
#include "scan.h"
#include "tile.h"

static weft_status compact(weft_queue *queue, size_t element_bytes, const void *in,
                           const void *flags, void *out, int64_t n, int64_t *kept, int64_t *scratch)
{
    const int64_t tiles = tile_count(n);
    const weft_range range = weft_range1(0, tiles);
    const int word = word_bytes(element_bytes, in, out);
    TRY(count_flags_launch(queue, range, n, flags, scratch));
    TRY(scan_unchecked(queue, WEFT_TYPE_I64, false, scratch, scratch, tiles, scratch + tiles));
    return compact_tiles_launch(queue, range, n, element_bytes / word, word, flags, in, out,
                                scratch, kept);
}

weft_status weft_compact(weft_queue *queue, size_t element_bytes, const void *in, const void *flags,
                         void *out, size_t count, int64_t *kept, void *scratch)
{
    if (!element_bytes)
        return weft_error_set(WEFT_ERROR_INVALID, "weft_compact: element_bytes is 0");
    TRY(check_call("weft_compact", queue, count, element_bytes));
    const size_t bytes = count * element_bytes;
    const struct array arrays[] = {
        {"in", in, bytes}, {"flags", flags, count}, {"out", out, bytes}, {0}};
    const struct scratch needed = scan_scratch(scratch, count);
    TRY(check_arrays("weft_compact", arrays, needed));
    if (overlap(out, bytes, in, bytes) || overlap(out, bytes, flags, count))
        return weft_error_set(
            WEFT_ERROR_INVALID,
            "weft_compact: `out` overlaps `in` or `flags`; give it its own array");

    void *own;
    TRY(take_scratch("weft_compact", queue, needed, &own));
    const weft_status status =
        compact(queue, element_bytes, in, flags, out, count, kept, own ? own : scratch);
    weft_buffer_free(own);
    return status;
}
