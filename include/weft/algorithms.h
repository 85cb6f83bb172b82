/* Scans, compaction and sorts, on any queue. They live in libweft_algorithms, which weftcc links.
 *
 * Each call is a few launches. Its arrays may be in buffers or in ordinary memory, and their sizes
 * are checked. `scratch` lies apart from them, in a buffer that has weft_scan_scratch_bytes(count)
 * from there on, or weft_sort_scratch_bytes for a sort, aligned to 8; the call then waits no more
 * than a launch does. If `scratch` is NULL the call allocates its own, and waits for its work in
 * order to free it, which a graph cannot record. */
#ifndef WEFT_ALGORITHMS_H
#define WEFT_ALGORITHMS_H

#include <weft/weft.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    WEFT_TYPE_I32 = 1,
    WEFT_TYPE_U32 = 2,
    WEFT_TYPE_I64 = 3,
    WEFT_TYPE_U64 = 4,
    WEFT_TYPE_F32 = 5,
    WEFT_TYPE_F64 = 6
};

enum { WEFT_SCAN_EXCLUSIVE = 0, WEFT_SCAN_INCLUSIVE = 1 };

/* About one byte for every 200 elements. */
WEFT_API size_t weft_scan_scratch_bytes(size_t count);

/* out[k] becomes the sum of in[0] up to in[k - 1], or up to in[k] if the scan is inclusive. `out`
 * may be `in`, but may not overlap it otherwise. Integer sums wrap. Floating-point sums have the
 * one order that docs/algorithms.md gives, so every device gives the same bits. */
WEFT_API weft_status weft_scan(weft_queue *queue, int32_t type, int32_t kind, const void *in,
                               void *out, size_t count, void *scratch);

/* Copies the elements whose flags are not 0 to the front of `out`, in order, and sets *kept to how
 * many they are, as a reduction would. A flag is one byte, such as a bool. `out` must have room
 * for `count` elements, and overlap neither input; what follows the kept ones is left alone. */
WEFT_API weft_status weft_compact(weft_queue *queue, size_t element_bytes, const void *in,
                                  const void *flags, void *out, size_t count, int64_t *kept,
                                  void *scratch);

/* A little more than the keys and values themselves. `value_bytes` is 0 for weft_sort. What serves
 * a count serves any smaller one. SIZE_MAX if no memory could hold it. */
WEFT_API size_t weft_sort_scratch_bytes(int32_t type, size_t value_bytes, size_t count);

/* Puts the keys in ascending order, in place. The sort is stable: equal keys keep their order. -0
 * comes before +0. NaNs of either sign come last, after infinity, and count as equal. No key's bits
 * change, and the result is the same on every device. */
WEFT_API weft_status weft_sort(weft_queue *queue, int32_t type, void *keys, size_t count,
                               void *scratch);

/* The same, and each value, of any size, goes where its key does. The arrays may not overlap. */
WEFT_API weft_status weft_sort_by_key(weft_queue *queue, int32_t type, void *keys,
                                      size_t value_bytes, void *values, size_t count,
                                      void *scratch);

#ifdef __cplusplus
}
#else

/* weft_scan for the type that `in` and `out` both point to, with its own scratch. */
#define weft_scan_exclusive(queue, in, out, count) \
    weft_scan(queue, WEFT_TYPE_OF_(in, out), WEFT_SCAN_EXCLUSIVE, in, out, count, NULL)
#define weft_scan_inclusive(queue, in, out, count) \
    weft_scan(queue, WEFT_TYPE_OF_(in, out), WEFT_SCAN_INCLUSIVE, in, out, count, NULL)

/* weft_sort and weft_sort_by_key for the types that are pointed to, with their own scratch. */
#define weft_sort_keys(queue, keys, count) \
    weft_sort(queue, WEFT_TYPE_OF_(keys, keys), keys, count, NULL)
#define weft_sort_pairs(queue, keys, values, count) \
    weft_sort_by_key(queue, WEFT_TYPE_OF_(keys, keys), keys, sizeof *(values), values, count, NULL)

/* Pointers to different types cannot be subtracted, so a mismatch does not compile. */
// clang-format off
#define WEFT_TYPE_OF_(in, out)                                                  \
    _Generic((in)[(out) - (in)], /* NOLINT(misc-redundant-expression) */        \
             int: WEFT_TYPE_I32, unsigned: WEFT_TYPE_U32,                       \
             long: WEFT_TYPE_I64, unsigned long: WEFT_TYPE_U64,                 \
             long long: WEFT_TYPE_I64, unsigned long long: WEFT_TYPE_U64,       \
             float: WEFT_TYPE_F32, double: WEFT_TYPE_F64)
// clang-format on

#endif

#endif
