/* What the C side of the Fortran modules shares: reading a C descriptor, and ending a call. */
#ifndef WEFT_BINDINGS_FORTRAN_ARRAYS_H
#define WEFT_BINDINGS_FORTRAN_ARRAYS_H

#include <stdbool.h>
#include <string.h>

#include <ISO_Fortran_binding.h>

#include <weft/weft.h>

/* Gives the status to `stat`. Where the caller left that out, a failure ends the program, as it
 * does in Fortran's own statements. */
static inline void conclude(weft_status status, weft_status *stat)
{
    if (stat) {
        *stat = status;
    } else if (status != WEFT_OK) {
        fprintf(stderr, "weft: %s\n", weft_error_message());
        exit(EXIT_FAILURE);
    }
}

/* gfortran gives a(5:1) a negative extent. */
static inline int64_t extent_of(const CFI_cdesc_t *array, int d)
{
    return array->dim[d].extent > 0 ? array->dim[d].extent : 0;
}

static inline bool is_assumed_size(const CFI_cdesc_t *array)
{
    return array->rank && array->dim[array->rank - 1].extent == -1;
}

static inline size_t element_count(const CFI_cdesc_t *array)
{
    size_t count = 1;
    for (int d = 0; d < array->rank; d++) count *= (size_t)extent_of(array, d);
    return count;
}

/* Unlike CFI_is_contiguous, it accepts a(1:1:2) and every empty section. */
static inline bool is_contiguous(const CFI_cdesc_t *array)
{
    CFI_index_t bytes = (CFI_index_t)array->elem_len;
    for (int d = 0; d < array->rank; d++) {
        if (array->dim[d].sm != bytes && array->dim[d].extent > 1) return !element_count(array);
        bytes *= array->dim[d].extent;
    }
    return true;
}

/* The standard has a code only for logical(c_bool). flang gives other kinds those of int_leastN_t.
 */
static inline bool is_logical(const CFI_cdesc_t *array)
{
#ifdef CFI_type_Logical
    return (array->type & CFI_type_mask) == CFI_type_Logical;
#else
    return array->type == CFI_type_Bool || array->type == CFI_type_int_least32_t;
#endif
}

/* The host is little-endian, so the first byte of a logical of any kind tells its value. */
static inline bool logical_read(const void *logical)
{
    return *(const unsigned char *)logical != 0;
}

static inline void logical_write(void *logical, size_t bytes, bool value)
{
    memset(logical, 0, bytes);
    *(unsigned char *)logical = value;
}

#define NOT_CONTIGUOUS \
    "is a section that is not contiguous; pass the whole array, or copy the section to one"

/* Refuses an argument that is not one stretch of memory. */
static inline weft_status check_whole(const char *call, const char *name, const CFI_cdesc_t *array)
{
    if (is_contiguous(array)) return WEFT_OK;
    return weft_error_set(WEFT_ERROR_INVALID, "%s: \"%s\" " NOT_CONTIGUOUS, call, name);
}

/* Also refuses an array of assumed size, which would count as empty. gfortran gives a(2:0) the
 * extent that marks one, so the two cannot be told apart. */
static inline weft_status check_counted(const char *call, const char *name,
                                        const CFI_cdesc_t *array)
{
    if (!is_assumed_size(array)) return check_whole(call, name, array);
    return weft_error_set(WEFT_ERROR_INVALID,
                          "%s: \"%s\" has no known size; pass a section, as a(1:n)", call, name);
}

static inline weft_status check_sized(const char *call, const char *name, const CFI_cdesc_t *array)
{
    if (!array->base_addr)
        return weft_error_set(WEFT_ERROR_INVALID, "%s: \"%s\" is not allocated", call, name);
    return check_counted(call, name, array);
}

static inline size_t bytes_of(const CFI_cdesc_t *array)
{
    return element_count(array) * array->elem_len;
}

#endif
