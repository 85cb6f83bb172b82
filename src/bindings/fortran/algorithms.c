/* The calls of weft_algorithms.f90. A descriptor tells an array's true size, which may be less than
 * its buffer's, so sizes are checked here. */
#include <weft/algorithms.h>

#include "arrays.h"

#define TRY(call)                               \
    do {                                        \
        const weft_status status_ = (call);     \
        if (status_ != WEFT_OK) return status_; \
    } while (0)

/* 0 if it is none of them. */
static int32_t type_of(const CFI_cdesc_t *array)
{
    return array->type == CFI_type_int32_t   ? WEFT_TYPE_I32
           : array->type == CFI_type_int64_t ? WEFT_TYPE_I64
           : array->type == CFI_type_float   ? WEFT_TYPE_F32
           : array->type == CFI_type_double  ? WEFT_TYPE_F64
                                             : 0;
}

static weft_status check_numbers(const char *call, const char *name, const CFI_cdesc_t *array)
{
    TRY(check_sized(call, name, array));
    if (type_of(array)) return WEFT_OK;
    return weft_error_set(WEFT_ERROR_INVALID,
                          "%s: \"%s\" must be integer or real, of 32 or 64 bits", call, name);
}

/* The array has an element for each of `count`, or its last dimension does. */
static weft_status check_one_each(const char *call, const char *name, const CFI_cdesc_t *array,
                                  const char *owner, size_t count)
{
    TRY(check_sized(call, name, array));
    if (element_count(array) == count ||
        (array->rank && (size_t)extent_of(array, array->rank - 1) == count))
        return WEFT_OK;
    return weft_error_set(WEFT_ERROR_INVALID,
                          "%s: \"%s\" has %zu elements, but its size or its last extent must be "
                          "the size of \"%s\", which is %zu",
                          call, name, element_count(array), owner, count);
}

/* An empty array's share is still not 0, which the C calls refuse. */
static size_t share_bytes(const CFI_cdesc_t *array, size_t count)
{
    return count ? bytes_of(array) / count : 1;
}

static weft_status check_out(const char *call, const CFI_cdesc_t *in, const CFI_cdesc_t *out)
{
    TRY(check_sized(call, "out", out));
    if (in->type == out->type && in->elem_len == out->elem_len &&
        element_count(in) == element_count(out))
        return WEFT_OK;
    return weft_error_set(WEFT_ERROR_INVALID,
                          "%s: \"out\" must have the type, kind and size of \"in\"", call);
}

static weft_status check_scratch(const char *call, const CFI_cdesc_t *scratch, size_t bytes)
{
    if (!scratch) return WEFT_OK;
    TRY(check_sized(call, "scratch", scratch));
    if (bytes_of(scratch) >= bytes) return WEFT_OK;
    return weft_error_set(WEFT_ERROR_BOUNDS, "%s: \"scratch\" has %zu bytes, but needs %zu", call,
                          bytes_of(scratch), bytes);
}

static void *address_of(const CFI_cdesc_t *optional)
{
    return optional ? optional->base_addr : NULL;
}

/* ---- Scans and compaction ---- */

WEFT_API int64_t weft_fortran_scan_scratch_bytes(const CFI_cdesc_t *array)
{
    return (int64_t)weft_scan_scratch_bytes(element_count(array));
}

static weft_status scan(const char *call, weft_queue *queue, int32_t kind, const CFI_cdesc_t *in,
                        const CFI_cdesc_t *out, const CFI_cdesc_t *scratch)
{
    TRY(check_numbers(call, "in", in));
    TRY(check_out(call, in, out));
    TRY(check_scratch(call, scratch, weft_fortran_scan_scratch_bytes(in)));
    return weft_scan(queue, type_of(in), kind, in->base_addr, out->base_addr, element_count(in),
                     address_of(scratch));
}

WEFT_API void weft_fortran_scan_exclusive(weft_queue *const *queue, const CFI_cdesc_t *in,
                                          const CFI_cdesc_t *out, const CFI_cdesc_t *scratch,
                                          weft_status *stat)
{
    conclude(scan("weft_scan_exclusive", *queue, WEFT_SCAN_EXCLUSIVE, in, out ? out : in, scratch),
             stat);
}

WEFT_API void weft_fortran_scan_inclusive(weft_queue *const *queue, const CFI_cdesc_t *in,
                                          const CFI_cdesc_t *out, const CFI_cdesc_t *scratch,
                                          weft_status *stat)
{
    conclude(scan("weft_scan_inclusive", *queue, WEFT_SCAN_INCLUSIVE, in, out ? out : in, scratch),
             stat);
}

static weft_status compact(weft_queue *queue, const CFI_cdesc_t *in, const CFI_cdesc_t *flags,
                           const CFI_cdesc_t *out, int64_t *kept, const CFI_cdesc_t *scratch)
{
    const char *const call = "weft_compact";
    TRY(check_sized(call, "flags", flags));
    const size_t count = element_count(flags);
    TRY(check_one_each(call, "in", in, "flags", count));
    TRY(check_out(call, in, out));
    TRY(check_scratch(call, scratch, weft_scan_scratch_bytes(count)));
    return weft_compact(queue, share_bytes(in, count), in->base_addr, flags->base_addr,
                        out->base_addr, count, kept, address_of(scratch));
}

WEFT_API void weft_fortran_compact(weft_queue *const *queue, const CFI_cdesc_t *in,
                                   const CFI_cdesc_t *flags, const CFI_cdesc_t *out, int64_t *kept,
                                   const CFI_cdesc_t *scratch, weft_status *stat)
{
    conclude(compact(*queue, in, flags, out, kept, scratch), stat);
}

/* ---- Sorts ---- */

WEFT_API int64_t weft_fortran_sort_scratch_bytes(const CFI_cdesc_t *keys, const CFI_cdesc_t *values)
{
    const size_t count = element_count(keys);
    return (int64_t)weft_sort_scratch_bytes(type_of(keys), values ? share_bytes(values, count) : 0,
                                            count);
}

static weft_status sort(const char *call, weft_queue *queue, const CFI_cdesc_t *keys,
                        const CFI_cdesc_t *values, const CFI_cdesc_t *scratch)
{
    TRY(check_numbers(call, "keys", keys));
    const size_t count = element_count(keys);
    if (values) TRY(check_one_each(call, "values", values, "keys", count));
    TRY(check_scratch(call, scratch, weft_fortran_sort_scratch_bytes(keys, values)));
    if (!values)
        return weft_sort(queue, type_of(keys), keys->base_addr, count, address_of(scratch));
    return weft_sort_by_key(queue, type_of(keys), keys->base_addr, share_bytes(values, count),
                            values->base_addr, count, address_of(scratch));
}

WEFT_API void weft_fortran_sort(weft_queue *const *queue, const CFI_cdesc_t *keys,
                                const CFI_cdesc_t *scratch, weft_status *stat)
{
    conclude(sort("weft_sort", *queue, keys, NULL, scratch), stat);
}

WEFT_API void weft_fortran_sort_by_key(weft_queue *const *queue, const CFI_cdesc_t *keys,
                                       const CFI_cdesc_t *values, const CFI_cdesc_t *scratch,
                                       weft_status *stat)
{
    conclude(sort("weft_sort_by_key", *queue, keys, values, scratch), stat);
}
