/* Checks of an algorithm's arguments, and its scratch memory. */
#include "checks.h"

bool overlap(const void *a, size_t a_bytes, const void *b, size_t b_bytes)
{
    return (uintptr_t)a < (uintptr_t)b + b_bytes && (uintptr_t)b < (uintptr_t)a + a_bytes;
}

weft_status check_call(const char *name, const weft_queue *queue, size_t count,
                       size_t element_bytes)
{
    if (!queue) return weft_error_set(WEFT_ERROR_INVALID, "%s: the queue is NULL", name);
    if (count > INT64_MAX / 2 / element_bytes)
        return weft_error_set(
            WEFT_ERROR_INVALID,
            "%s: %zu elements of %zu bytes cannot fit in memory; is the count negative?", name,
            count, element_bytes);
    return WEFT_OK;
}

weft_status check_arrays(const char *name, const struct array *arrays, size_t count,
                         const void *scratch)
{
    for (const struct array *array = arrays; array->name; array++) {
        if (!array->bytes) continue;
        if (!array->start)
            return weft_error_set(WEFT_ERROR_BOUNDS, "%s: `%s` is NULL", name, array->name);
        if (scratch && overlap(scratch, weft_scan_scratch_bytes(count), array->start, array->bytes))
            return weft_error_set(WEFT_ERROR_INVALID,
                                  "%s: `scratch` overlaps `%s`; give it its own memory, or NULL",
                                  name, array->name);
    }
    return WEFT_OK;
}

/* A fill is the one call that checks the size of a buffer, and this one is cheap. */
static weft_status check_scratch(const char *name, weft_queue *queue, void *scratch, size_t bytes)
{
    const int64_t zero = 0;
    const weft_status status = (uintptr_t)scratch % sizeof zero
                                   ? WEFT_ERROR_INVALID
                                   : weft_fill(queue, scratch, bytes, &zero, sizeof zero);
    if (status != WEFT_ERROR_INVALID && status != WEFT_ERROR_BOUNDS) return status;
    return weft_error_set(status,
                          "%s: `scratch` must be NULL, or be aligned to 8 in a buffer that has "
                          "weft_scan_scratch_bytes(count) = %zu bytes from there on",
                          name, bytes);
}

weft_status take_scratch(const char *name, weft_queue *queue, size_t count, void *scratch,
                         void **own)
{
    const size_t bytes = weft_scan_scratch_bytes(count);
    *own = NULL;
    if (scratch) return check_scratch(name, queue, scratch, bytes);
    if (weft_queue_is_recording(queue))
        return weft_error_set(WEFT_ERROR_INVALID,
                              "%s: a graph needs scratch that outlasts the call; pass a buffer of "
                              "weft_scan_scratch_bytes(count)",
                              name);
    *own = weft_buffer_alloc(bytes);
    return *own ? WEFT_OK : WEFT_ERROR_MEMORY;
}
