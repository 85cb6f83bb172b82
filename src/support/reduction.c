/* Identities, and the combining of partial results, by the same plain C that defines a reduction.
 */
#include "support/reduction.h"

#include <weft/kernel.h>
#include <weft/weft.h>

_Static_assert(WEFT_ABI_MAX_REDUCER_BYTES <= sizeof(weft_exact), "an empty result fits");

bool reduction_is_exact(const weft_abi_array *array)
{
    return array->reduction == WEFT_ABI_EXACT_SUM ||
           (array->reduction == WEFT_ABI_SUM && array->element == WEFT_ABI_FLOATING);
}

static bool is_minimum(const weft_abi_array *array)
{
    return array->reduction == WEFT_ABI_MIN || array->reduction == WEFT_ABI_MINMAX;
}

bool reduction_is_ordered(const weft_abi_array *array)
{
    return array->reducer ||
           (array->reduction == WEFT_ABI_PRODUCT && array->element == WEFT_ABI_FLOATING);
}

size_t reduction_partial_element_bytes(const weft_abi_array *array)
{
    return reduction_is_exact(array) ? sizeof(weft_exact) : array->element_bytes;
}

/* Integers of every width are handled as their bits, in the low end of a uint64_t. */
static uint64_t load_bits(const void *from, size_t bytes)
{
    switch (bytes) {
    case 1: return *(const uint8_t *)from;
    case 2: return *(const uint16_t *)from;
    case 4: return *(const uint32_t *)from;
    default: return *(const uint64_t *)from;
    }
}

static void store_bits(void *to, size_t bytes, uint64_t bits)
{
    switch (bytes) {
    case 1: *(uint8_t *)to = (uint8_t)bits; break;
    case 2: *(uint16_t *)to = (uint16_t)bits; break;
    case 4: *(uint32_t *)to = (uint32_t)bits; break;
    default: *(uint64_t *)to = bits; break;
    }
}

/* With this bit flipped, signed integers compare as unsigned ones do. */
static uint64_t sign_bit(const weft_abi_array *array)
{
    return array->element == WEFT_ABI_SIGNED ? (uint64_t)1 << (8 * array->element_bytes - 1) : 0;
}

static void store_real(const weft_abi_array *array, void *element, float x)
{
    if (array->element_bytes == sizeof(float))
        *(float *)element = x;
    else
        *(double *)element = x;
}

static uint64_t integer_identity(const weft_abi_array *array)
{
    if (array->reduction == WEFT_ABI_PRODUCT) return 1;
    if (array->reduction == WEFT_ABI_AND) return UINT64_MAX;
    return (is_minimum(array) ? UINT64_MAX : 0) ^ sign_bit(array);
}

/* For those that are not all zeros. */
static void set_identity(const weft_abi_array *array, void *element)
{
    const float infinity = is_minimum(array) ? INFINITY : -INFINITY;
    if (array->reducer)
        memcpy(element, array->reducer->identity, array->element_bytes);
    else if (array->element == WEFT_ABI_LOC)
        *(weft_loc *)element = (weft_loc){infinity, -1};
    else if (array->element == WEFT_ABI_BOOL)
        *(bool *)element = integer_identity(array) != 0;
    else if (array->element != WEFT_ABI_FLOATING)
        store_bits(element, array->element_bytes, integer_identity(array));
    else
        store_real(array, element, array->reduction == WEFT_ABI_PRODUCT ? 1 : infinity);
}

void reduction_start(const weft_abi_array *array, void *partial, size_t count)
{
    const size_t bytes = reduction_partial_element_bytes(array);
    switch (array->reduction) {
    case WEFT_ABI_SUM:
    case WEFT_ABI_EXACT_SUM:
    case WEFT_ABI_OR:
    case WEFT_ABI_XOR: memset(partial, 0, count * bytes); break;
    default:
        for (size_t e = 0; e < count; e++) set_identity(array, (char *)partial + e * bytes);
    }
}

static uint64_t combine_integers(const weft_abi_array *array, uint64_t a, uint64_t b)
{
    switch (array->reduction) {
    case WEFT_ABI_SUM: return a + b;
    case WEFT_ABI_PRODUCT: return a * b;
    case WEFT_ABI_AND: return a & b;
    case WEFT_ABI_OR: return a | b;
    case WEFT_ABI_XOR: return a ^ b;
    default: return ((a ^ sign_bit(array)) < (b ^ sign_bit(array))) == is_minimum(array) ? a : b;
    }
}

static void combine_element(const weft_abi_array *array, void *partial, const void *other)
{
    const bool product = array->reduction == WEFT_ABI_PRODUCT;
    const int pick = is_minimum(array) ? WEFT_PICK_MIN_ : WEFT_PICK_MAX_;
    const size_t bytes = array->element_bytes;
    if (array->reducer) {
        array->reducer->combine(partial, (void *)other);
    } else if (reduction_is_exact(array)) {
        weft_exact_merge(partial, other);
    } else if (array->element == WEFT_ABI_LOC) {
        const weft_loc *offered = other;
        weft_loc_pick_(partial, offered->value, offered->index, pick);
    } else if (array->element != WEFT_ABI_FLOATING) {
        store_bits(partial, bytes,
                   combine_integers(array, load_bits(partial, bytes), load_bits(other, bytes)));
    } else if (bytes == sizeof(float)) {
        float *a = partial, b = *(const float *)other;
        *a = product ? *a * b : weft_pick_float_(pick, *a, b);
    } else {
        double *a = partial, b = *(const double *)other;
        *a = product ? *a * b : weft_pick_double_(pick, *a, b);
    }
}

/* Turns the second of each pair from a minimum of reversed terms into a maximum. */
static void reverse_maxima(const weft_abi_array *array, char *result, size_t count)
{
    const size_t bytes = array->element_bytes;
    for (size_t e = 1; e < count; e += 2) {
        void *maximum = result + e * bytes;
        if (array->element != WEFT_ABI_FLOATING)
            store_bits(maximum, bytes, ~load_bits(maximum, bytes));
        else if (bytes == sizeof(float))
            *(float *)maximum = -*(float *)maximum;
        else
            *(double *)maximum = -*(double *)maximum;
    }
}

void reduction_combine(const weft_abi_array *array, void *partial, const void *other, size_t count)
{
    const size_t bytes = reduction_partial_element_bytes(array);
    for (size_t e = 0; e < count; e++)
        combine_element(array, (char *)partial + e * bytes, (const char *)other + e * bytes);
}

void reduction_halve(const weft_abi_array *array, void *slots, size_t stride, int64_t slot_count,
                     size_t count)
{
    for (int64_t half = WEFT_ABI_SLOTS / 2; half; half /= 2)
        for (int64_t slot = 0; slot < half && slot + half < slot_count; slot++)
            reduction_combine(array, (char *)slots + (size_t)slot * stride,
                              (char *)slots + (size_t)(slot + half) * stride, count);
}

/* An inexact double with an odd last bit is never a tie, so rounding it again does no harm. */
void reduction_store_sum(const weft_abi_array *array, void *element, double nearest, double error)
{
    if (array->element_bytes == sizeof(double)) {
        *(double *)element = nearest;
        return;
    }
    uint64_t bits;
    memcpy(&bits, &nearest, sizeof bits);
    if (error != 0 && bits % 2 == 0) bits += (error > 0) == (nearest > 0) ? 1 : UINT64_MAX;
    memcpy(&nearest, &bits, sizeof bits);
    *(float *)element = (float)nearest;
}

static void round_sum(const weft_abi_array *array, void *element, const weft_exact *sum)
{
    const double nearest = weft_exact_round(sum);
    double error = 0;
    if (array->element_bytes == sizeof(float) && isfinite(nearest)) {
        weft_exact left = *sum;
        weft_exact_add_(&left, -nearest);
        error = weft_exact_round(&left);
    }
    reduction_store_sum(array, element, nearest, error);
}

void reduction_finish(const weft_abi_array *array, void *result, const void *partial, size_t count)
{
    if (count == 0) return;
    if (!reduction_is_exact(array)) {
        memcpy(result, partial, count * array->element_bytes);
        if (array->reduction == WEFT_ABI_MINMAX) reverse_maxima(array, result, count);
        return;
    }
    const weft_exact *sums = partial;
    for (size_t e = 0; e < count; e++) {
        if (array->element == WEFT_ABI_EXACT) {
            ((weft_exact *)result)[e] = sums[e];
            weft_exact_carry_((weft_exact *)result + e);
        } else {
            round_sum(array, (char *)result + e * array->element_bytes, &sums[e]);
        }
    }
}

size_t reduction_empty_result(const weft_abi_array *array, void *result)
{
    const size_t count = array->reduction == WEFT_ABI_MINMAX ? 2 : 1;
    if (reduction_is_exact(array))
        memset(result, 0, array->element_bytes);
    else
        reduction_start(array, result, count);
    reverse_maxima(array, result, count);
    return count * array->element_bytes;
}
