/* Reductions on the host. A partial is what a task accumulates into: the reduction's own elements,
 * or a weft_exact for each element of a floating sum. */
#ifndef WEFT_SUPPORT_REDUCTION_H
#define WEFT_SUPPORT_REDUCTION_H

#include <stdbool.h>
#include <string.h>

#include <weft/abi.h>

static inline char *array_pointer(const weft_abi_array *array, const void *arguments)
{
    char *pointer;
    memcpy(&pointer, (const char *)arguments + array->offset, sizeof pointer);
    return pointer;
}

/* For a message, before its name. */
static inline const char *array_noun(const weft_abi_array *array)
{
    return !array->origin ? "parameter" : array->origin == WEFT_ABI_GLOBAL ? "global" : "pointer";
}
/* Whether it is a floating sum. */
bool reduction_is_exact(const weft_abi_array *array);

/* Whether the order of its terms can change the result. */
bool reduction_is_ordered(const weft_abi_array *array);

size_t reduction_partial_element_bytes(const weft_abi_array *array);

/* Sets `count` elements of a partial to the identity. */
void reduction_start(const weft_abi_array *array, void *partial, size_t count);

void reduction_combine(const weft_abi_array *array, void *partial, const void *other, size_t count);

/* Leaves in the first of so many slots, `stride` bytes apart, what they all give. See pieces.h. */
void reduction_halve(const weft_abi_array *array, void *slots, size_t stride, int64_t slot_count,
                     size_t count);

/* Turns a partial into the result that the program sees. */
void reduction_finish(const weft_abi_array *array, void *result, const void *partial, size_t count);

/* Writes a floating sum, from the double that is nearest to it and the sign of what that lacks. */
void reduction_store_sum(const weft_abi_array *array, void *element, double nearest, double error);

/* What the result of an empty range repeats. Returns its bytes, at most those of a weft_exact. */
size_t reduction_empty_result(const weft_abi_array *array, void *result);

#endif
