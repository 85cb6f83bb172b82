/* Checks of an algorithm's arguments, and its scratch memory. */
#include "checks.h"

bool overlap(const void *a, size_t a_bytes, const void *b, size_t b_bytes)
{
    return (uintptr_t)a < (uintptr_t)b + b_bytes && (uintptr_t)b < (uintptr_t)a + a_bytes;
}

weft_status check_type(const char *name, int32_t type)
{
    if (type >= WEFT_TYPE_I32 && type <= WEFT_TYPE_F64) return WEFT_OK;
    return weft_error_set(WEFT_ERROR_INVALID, "%s: %d is not a WEFT_TYPE_ constant", name, type);
}

size_t type_bytes(int32_t type)
{
    return type == WEFT_TYPE_I32 || type == WEFT_TYPE_U32 || type == WEFT_TYPE_F32 ? 4 : 8;
}

int word_bytes(size_t element_bytes, const void *a, const void *b)
{
    const uintptr_t bits = element_bytes | (uintptr_t)a | (uintptr_t)b;
    return bits % 8 == 0 ? 8 : bits % 4 == 0 ? 4 : 1;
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

weft_status check_arrays(const char *name, const struct array *arrays, struct scratch scratch)
{
    for (const struct array *array = arrays; array->name; array++) {
        if (!array->bytes) continue;
        if (!array->start)
            return weft_error_set(WEFT_ERROR_BOUNDS, "%s: `%s` is NULL", name, array->name);
        if (scratch.start && overlap(scratch.start, scratch.bytes, array->start, array->bytes))
            return weft_error_set(WEFT_ERROR_INVALID,
                                  "%s: `scratch` overlaps `%s`; give it its own memory, or NULL",
                                  name, array->name);
    }
    return WEFT_OK;
}

/* A fill is the one call that refuses all but a buffer, and checks its size. */
static weft_status check_scratch(const char *name, weft_queue *queue, struct scratch scratch)
{
    const int64_t zero = 0;
    const weft_status status =
        (uintptr_t)scratch.start % sizeof zero
            ? WEFT_ERROR_INVALID
            : weft_fill(queue, scratch.start, scratch.checked_bytes, &zero, sizeof zero);
    if (status != WEFT_ERROR_INVALID && status != WEFT_ERROR_BOUNDS) return status;
    return weft_error_set(status,
                          "%s: `scratch` must be NULL, or be aligned to 8 in a buffer that has "
                          "%s = %zu bytes from there on",
                          name, scratch.formula, scratch.bytes);
}

weft_status take_scratch(const char *name, weft_queue *queue, struct scratch scratch, void **own)
{
    *own = NULL;
    if (scratch.start) return check_scratch(name, queue, scratch);
    if (weft_queue_is_recording(queue))
        return weft_error_set(
            WEFT_ERROR_INVALID,
            "%s: a graph needs scratch that outlasts the call; pass a buffer of %s", name,
            scratch.formula);
    *own = weft_buffer_alloc(scratch.bytes);
    return *own ? WEFT_OK : WEFT_ERROR_MEMORY;
}
