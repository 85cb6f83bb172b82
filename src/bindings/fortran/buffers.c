/* The calls of weft_buffers.f90. They are written in C because only a C descriptor tells the size
 * and strides of an array of any type and rank. */
#include <inttypes.h>
#include <string.h>

#include "arrays.h"

/* ---- Allocating ---- */

/* One integer stands for every dimension. */
static weft_status read_bounds(const char *name, const CFI_cdesc_t *given, int rank,
                               CFI_index_t *bounds)
{
    const bool is_wide = given->type == CFI_type_int64_t;
    if ((!is_wide && given->type != CFI_type_int32_t) || given->rank > 1 ||
        (given->rank && given->dim[0].extent != rank))
        return weft_error_set(
            WEFT_ERROR_INVALID,
            "weft_buffer_alloc: \"%s\" must be one integer, or one for each of the "
            "array's %d dimensions; all lower bounds come first, as in (a, [1, 1], [nx, ny])",
            name, rank);
    for (int d = 0; d < rank; d++) {
        const void *bound = (char *)given->base_addr + (given->rank ? d * given->dim[0].sm : 0);
        bounds[d] = is_wide ? *(const int64_t *)bound : *(const int32_t *)bound;
    }
    return WEFT_OK;
}

/* Whether the bounds were given as for a range, as in ([1, nx], [1, ny]): they make at most one
 * element, but read in pairs they make a proper array with one lower bound. */
static bool is_in_pairs(const CFI_index_t *lo, const CFI_index_t *hi, int rank)
{
    bool is_empty = false, is_single = true;
    for (int d = 0; d < rank; d++) {
        const int first = 2 * d, second = first + 1;
        const CFI_index_t lower = first < rank ? lo[first] : hi[first - rank];
        const CFI_index_t upper = second < rank ? lo[second] : hi[second - rank];
        if (lower != lo[0] || upper <= lower || upper - 1 == lower) return false;
        is_empty |= hi[d] < lo[d];
        is_single &= hi[d] == lo[d];
    }
    return is_empty || is_single;
}

static weft_status allocate(CFI_cdesc_t *array, const CFI_cdesc_t *lower, const CFI_cdesc_t *upper)
{
    CFI_index_t lo[CFI_MAX_RANK] = {0}, hi[CFI_MAX_RANK] = {0};
    weft_status status = lower ? read_bounds("lower", lower, array->rank, lo) : WEFT_OK;
    if (status == WEFT_OK && upper) status = read_bounds("upper", upper, array->rank, hi);
    if (status != WEFT_OK) return status;
    if (array->rank && !(lower && upper))
        return weft_error_set(WEFT_ERROR_INVALID,
                              "weft_buffer_alloc: an array needs both \"lower\" and \"upper\"");
    if (array->rank > 1 && is_in_pairs(lo, hi, array->rank))
        return weft_error_set(WEFT_ERROR_INVALID,
                              "weft_buffer_alloc: dimension 2 would run from %td to %td, so the "
                              "bounds seem to be in a range's order of lo, hi, lo, hi; give all "
                              "lower bounds first, as in (a, [1, 1], [nx, ny])",
                              lo[1], hi[1]);

    CFI_dim_t dimensions[CFI_MAX_RANK];
    CFI_index_t bytes = (CFI_index_t)array->elem_len;
    for (int d = 0; d < array->rank; d++) {
        CFI_dim_t *next = &dimensions[d];
        *next = (CFI_dim_t){.lower_bound = lo[d], .sm = bytes};
        if ((hi[d] >= lo[d] && (__builtin_sub_overflow(hi[d], lo[d], &next->extent) ||
                                __builtin_add_overflow(next->extent, 1, &next->extent))) ||
            __builtin_mul_overflow(bytes, next->extent, &bytes))
            return weft_error_set(WEFT_ERROR_MEMORY,
                                  "weft_buffer_alloc: no memory can hold an array of these bounds");
    }
    void *base = weft_buffer_alloc((size_t)bytes);
    if (!base) return WEFT_ERROR_MEMORY;
    array->base_addr = base;
    memcpy(array->dim, dimensions, (size_t)array->rank * sizeof *dimensions);
    return WEFT_OK;
}

WEFT_API void weft_fortran_alloc(CFI_cdesc_t *array, const CFI_cdesc_t *lower,
                                 const CFI_cdesc_t *upper, weft_status *stat)
{
    array->base_addr = NULL;
    conclude(allocate(array, lower, upper), stat);
}

WEFT_API void weft_fortran_free(CFI_cdesc_t *array)
{
    weft_buffer_free(array->base_addr);
    array->base_addr = NULL;
}

/* Fortran wants a label of its own for each type. These are the types in CMakeLists.txt. */
#define FOR_TYPE(name)                                                                           \
    WEFT_API __attribute__((alias(                                                               \
        "weft_fortran_alloc"))) extern __typeof__(weft_fortran_alloc) weft_fortran_alloc_##name; \
    WEFT_API __attribute__((                                                                     \
        alias("weft_fortran_free"))) extern __typeof__(weft_fortran_free) weft_fortran_free_##name
FOR_TYPE(c_float);
FOR_TYPE(c_double);
FOR_TYPE(c_int8_t);
FOR_TYPE(c_int16_t);
FOR_TYPE(c_int32_t);
FOR_TYPE(c_int64_t);
FOR_TYPE(c_bool);
FOR_TYPE(weft_loc);
FOR_TYPE(c_float_complex);
FOR_TYPE(c_double_complex);

/* ---- The program's own arrays. An empty one has no address, and needs none. ---- */

WEFT_API void weft_fortran_wrap(const CFI_cdesc_t *array, weft_status *stat)
{
    weft_status status = check_sized("weft_buffer_wrap", "array", array);
    if (status == WEFT_OK && bytes_of(array))
        status = weft_buffer_wrap(array->base_addr, bytes_of(array));
    conclude(status, stat);
}

static bool is_empty(const CFI_cdesc_t *array)
{
    return array->base_addr && !bytes_of(array) && !is_assumed_size(array);
}

WEFT_API void weft_fortran_unwrap(const CFI_cdesc_t *array, weft_status *stat)
{
    conclude(is_empty(array) ? WEFT_OK : weft_buffer_unwrap(array->base_addr), stat);
}

WEFT_API void weft_fortran_access(const CFI_cdesc_t *array, const int32_t *mode, weft_status *stat)
{
    conclude(is_empty(array) ? WEFT_OK
                             : weft_buffer_access(array->base_addr, mode ? *mode : WEFT_READ_WRITE),
             stat);
}

WEFT_API void weft_fortran_access_native(weft_queue *const *queue, const CFI_cdesc_t *array,
                                         const int32_t *mode, void **address, weft_status *stat)
{
    weft_status status = check_whole("weft_buffer_access_native", "array", array);
    if (status == WEFT_OK)
        status = weft_buffer_access_native(*queue, array->base_addr, *mode, address);
    conclude(status, stat);
}

WEFT_API void weft_fortran_discard(const CFI_cdesc_t *array, weft_status *stat)
{
    conclude(is_empty(array) ? WEFT_OK : weft_buffer_discard(array->base_addr), stat);
}

WEFT_API void weft_fortran_pin(weft_queue *const *queue, const CFI_cdesc_t *array,
                               weft_status *stat)
{
    conclude(is_empty(array) ? WEFT_OK : weft_buffer_pin(*queue, array->base_addr), stat);
}

WEFT_API void *weft_fortran_address(const CFI_cdesc_t *array, weft_status *stat)
{
    const weft_status status = check_whole("weft_address", "array", array);
    conclude(status, stat);
    return status != WEFT_OK || is_empty(array) ? NULL : array->base_addr;
}

weft_status weft_fortran_locate_loan(const CFI_cdesc_t *array, void **address)
{
    *address = array->base_addr;
    return check_whole("weft_buffer_borrow", "array", array);
}

WEFT_API void weft_fortran_transfers(weft_transfers *transfers, const CFI_cdesc_t *array,
                                     weft_status *stat)
{
    *transfers = (weft_transfers){.size = sizeof *transfers};
    conclude(array && is_empty(array)
                 ? WEFT_OK
                 : weft_transfers_get(array ? array->base_addr : NULL, transfers),
             stat);
}

/* ---- Copies and fills ---- */

static weft_status check_pair(const char *call, const CFI_cdesc_t *destination, const char *name,
                              const CFI_cdesc_t *source, size_t source_count, bool converts)
{
    weft_status status = check_sized(call, "destination", destination);
    if (status == WEFT_OK) status = check_sized(call, name, source);
    if (status != WEFT_OK) return status;
    if (!converts &&
        (destination->type != source->type || destination->elem_len != source->elem_len))
        return weft_error_set(WEFT_ERROR_INVALID,
                              "%s: \"%s\" must have the type and kind of \"destination\"", call,
                              name);
    if (element_count(source) != source_count)
        return weft_error_set(WEFT_ERROR_INVALID, "%s: \"%s\" has %zu elements, but needs %zu",
                              call, name, element_count(source), source_count);
    return WEFT_OK;
}

WEFT_API void weft_fortran_copy(weft_queue *const *queue, const CFI_cdesc_t *destination,
                                const CFI_cdesc_t *source, weft_status *stat)
{
    weft_status status =
        check_pair("weft_copy", destination, "source", source, element_count(destination), false);
    if (status == WEFT_OK && bytes_of(source))
        status = weft_copy(*queue, destination->base_addr, source->base_addr, bytes_of(source));
    conclude(status, stat);
}

WEFT_API void weft_fortran_fill(weft_queue *const *queue, const CFI_cdesc_t *destination,
                                const CFI_cdesc_t *value, weft_status *stat)
{
    const bool converts = is_logical(destination) && is_logical(value);
    weft_status status = check_pair("weft_fill", destination, "value", value, 1, converts);
    if (status == WEFT_OK && bytes_of(destination)) {
        char logical[converts ? destination->elem_len : 1];
        if (converts) logical_write(logical, sizeof logical, logical_read(value->base_addr));
        status = weft_fill(*queue, destination->base_addr, bytes_of(destination),
                           converts ? logical : value->base_addr, destination->elem_len);
    }
    conclude(status, stat);
}
