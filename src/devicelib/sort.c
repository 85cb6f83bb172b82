/* A radix sort, from the lowest byte of the keys to the highest. Each pass counts the digits of
 * each chunk, scans the counts by digit and then by chunk, and moves the elements between the
 * caller's arrays and spare ones in the scratch. No group waits for another, so this runs on any
 * device. The passes are even in number, and the first writes only scratch, so a refusal changes
 * nothing. */
#include "checks.h"
#include "scan.h"
#include "sort_kernels.weft.h"
#include "sort_pass.h"

/* Chunks are as long as they may be, unless that would leave too few to share out. */
enum { CHUNKS_A_COMPUTE_UNIT = 8, ENOUGH_CHUNKS = 1024 };

/* Where each part of the scratch starts. The chunks' totals come first. */
struct layout {
    size_t scan, so_far, keys, values, end;
};

struct elements {
    uint8_t *keys, *values;
};

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t divide_up(int64_t a, int64_t b)
{
    return (a + b - 1) / b;
}

/* Rounds up, so that the next part is aligned as a buffer is. */
static size_t padded(size_t bytes)
{
    return (bytes + 255) / 256 * 256;
}

/* It has room for the most chunks that any device cuts. */
static struct layout lay_out(size_t key_bytes, size_t value_bytes, size_t count)
{
    const int64_t tiles = divide_up(count, SORT_TILE);
    const int64_t chunks = least(tiles, ENOUGH_CHUNKS + tiles / MOST_TILES_A_CHUNK);
    struct layout at = {.scan = chunks * sizeof(int64_t[DIGITS])};
    at.so_far = at.scan + padded(weft_scan_scratch_bytes(chunks * DIGITS));
    at.keys = at.so_far + tiles * sizeof(uint16_t[DIGITS]);
    at.values = at.keys + padded(count * key_bytes);
    at.end = at.values + padded(count * value_bytes);
    return at;
}

size_t weft_sort_scratch_bytes(int32_t type, size_t value_bytes, size_t count)
{
    if (value_bytes > INT64_MAX / 2 || count > INT64_MAX / 2 / (type_bytes(type) + value_bytes))
        return SIZE_MAX;
    return lay_out(type_bytes(type), value_bytes, count).end;
}

static void cut_into_chunks(sort_pass *p, int compute_units)
{
    const int64_t wanted = least((int64_t)CHUNKS_A_COMPUTE_UNIT * compute_units, ENOUGH_CHUNKS);
    p->tiles = divide_up(p->n, SORT_TILE);
    p->tiles_a_chunk = (int)least(divide_up(p->tiles, wanted), MOST_TILES_A_CHUNK);
    p->chunks = divide_up(p->tiles, p->tiles_a_chunk);
}

/* Keys are in the order of unsigned integers once a signed one's sign is flipped, and a negative
 * real's other bits too. */
static void aim_at_byte(sort_pass *p, int32_t type, int byte)
{
    const bool is_real = type == WEFT_TYPE_F32 || type == WEFT_TYPE_F64;
    const bool is_signed = type != WEFT_TYPE_U32 && type != WEFT_TYPE_U64;
    p->shift = 8 * (byte % 4);
    p->is_in_low_half = byte < p->key_bytes - 4;
    p->flip = is_signed && byte == p->key_bytes - 1 ? DIGITS / 2 : 0;
    p->flip_if_negative = !is_real ? 0 : p->is_in_low_half ? UINT32_MAX : INT32_MAX;
    p->twice_infinity = !is_real ? UINT32_MAX : p->key_bytes == 4 ? 0xff000000 : 0xffe00000;
    p->last_key = is_signed ? INT64_MAX : UINT64_MAX;
}

static weft_status run_pass(weft_queue *queue, bool is_on_cpu, sort_pass p, struct elements from,
                            struct elements to, uint8_t *scratch, struct layout at)
{
    int64_t *totals = (int64_t *)scratch;
    uint16_t *so_far = (uint16_t *)(scratch + at.so_far);
    TRY((is_on_cpu ? count_digits_cpu_launch : count_digits_gpu_launch)(
        queue, weft_range1(0, p.chunks), p, from.keys, totals, so_far, at.end, scratch));
    TRY(scan_unchecked(queue, WEFT_TYPE_I64, false, totals, totals, DIGITS * p.chunks,
                       scratch + at.scan));
    return (is_on_cpu ? sort_tiles_cpu_launch
                      : sort_tiles_gpu_launch)(queue, weft_range1(0, p.tiles), p, totals, so_far,
                                               from.keys, from.values, to.keys, to.values);
}

static weft_status run_passes(weft_queue *queue, int32_t type, struct elements given,
                              size_t value_bytes, size_t count, uint8_t *scratch)
{
    weft_device_properties device = {.size = sizeof device};
    TRY(weft_device_get_properties(weft_queue_device(queue), &device));
    const struct layout at = lay_out(type_bytes(type), value_bytes, count);
    const struct elements sides[] = {given, {scratch + at.keys, scratch + at.values}};
    sort_pass p = {.n = count,
                   .key_bytes = type_bytes(type),
                   .word_bytes = word_bytes(value_bytes, sides[0].values, sides[1].values)};
    p.value_words = value_bytes / p.word_bytes;
    cut_into_chunks(&p, device.compute_units);
    for (int byte = 0; byte < p.key_bytes; byte++) {
        aim_at_byte(&p, type, byte);
        TRY(run_pass(queue, is_host_cpu(&device), p, sides[byte % 2], sides[1 - byte % 2], scratch,
                     at));
    }
    return WEFT_OK;
}

static weft_status sort(const char *name, weft_queue *queue, int32_t type, void *keys,
                        size_t value_bytes, void *values, size_t count, void *scratch)
{
    TRY(check_type(name, type));
    const size_t key_bytes = type_bytes(type);
    TRY(check_call(name, queue, count, key_bytes + value_bytes));
    const struct array arrays[] = {
        {"keys", keys, count * key_bytes}, {"values", values, count * value_bytes}, {0}};
    /* Filling all of it would cost a good part of a pass, so the first launch checks its size. */
    const struct scratch needed = {scratch, weft_sort_scratch_bytes(type, value_bytes, count),
                                   "weft_sort_scratch_bytes(type, value_bytes, count)",
                                   sizeof(int64_t)};
    TRY(check_arrays(name, arrays, needed));
    if (overlap(keys, arrays[0].bytes, values, arrays[1].bytes))
        return weft_error_set(WEFT_ERROR_INVALID,
                              "%s: `values` overlaps `keys`; give it its own array", name);
    if (!count) return WEFT_OK;
    if ((uintptr_t)keys % key_bytes)
        return weft_error_set(WEFT_ERROR_INVALID,
                              "%s: `keys` is %p, which is not aligned to %zu bytes", name, keys,
                              key_bytes);

    void *own;
    TRY(take_scratch(name, queue, needed, &own));
    const weft_status status = run_passes(queue, type, (struct elements){keys, values}, value_bytes,
                                          count, own ? own : scratch);
    weft_buffer_free(own);
    return status;
}

weft_status weft_sort(weft_queue *queue, int32_t type, void *keys, size_t count, void *scratch)
{
    return sort("weft_sort", queue, type, keys, 0, NULL, count, scratch);
}

weft_status weft_sort_by_key(weft_queue *queue, int32_t type, void *keys, size_t value_bytes,
                             void *values, size_t count, void *scratch)
{
    if (!value_bytes || value_bytes > INT64_MAX / 2)
        return weft_error_set(WEFT_ERROR_INVALID,
                              "weft_sort_by_key: value_bytes is %zu, which is no value's size; "
                              "weft_sort sorts keys alone",
                              value_bytes);
    return sort("weft_sort_by_key", queue, type, keys, value_bytes, values, count, scratch);
}
