/* Where every launch from Fortran arrives. Fortran knows more of an array than its address, so this
 * refuses what C cannot see: gaps between elements, and a shape that is not the kernel's. It also
 * catches a range whose bounds are in the order that Fortran's weft_buffer_alloc takes. */
#include <inttypes.h>
#include <string.h>

#include <weft/detail/fortran.h>

#include "arrays.h"

typedef struct {
    const weft_range *range;
    char *arguments;
    const void *const *descriptors;
} call;

typedef struct {
    char text[2 * WEFT_MAX_DIMENSIONS * 24];
} shape;

static shape shape_text(const int64_t *extents, int rank)
{
    shape s = {""};
    size_t used = 0;
    for (int d = 0; d < rank; d++)
        used += (size_t)snprintf(s.text + used, sizeof s.text - used, "%s%" PRId64, d ? ", " : "",
                                 extents[d]);
    return s;
}

/* The kernel's first extent is Fortran's last, and is the only one that may be larger. */
static bool fits(const CFI_cdesc_t *given, const int64_t *extents, int rank)
{
    for (int d = 0; d < rank - 1; d++)
        if (given->dim[d].extent != extents[rank - 1 - d]) return false;
    return given->dim[rank - 1].extent >= extents[0];
}

/* An array that no item can reach may have any shape. The runtime refuses a negative extent. */
static weft_status judge_misfit(const weft_abi_kernel *kernel, const weft_abi_array *array,
                                const int64_t *extents, const CFI_cdesc_t *given,
                                const weft_range *range)
{
    for (int d = 0; d < range->dimensions; d++)
        if (range->hi[d] <= range->lo[d] && !array->reduction) return WEFT_OK;
    int64_t has[WEFT_ABI_MAX_RANK] = {0}, needs[WEFT_ABI_MAX_RANK] = {0};
    for (int d = 0; d < array->rank; d++) {
        has[d] = extent_of(given, d);
        needs[d] = extents[array->rank - 1 - d];
        if (needs[d] <= 0) return WEFT_OK;
    }
    return weft_error_set(
        WEFT_ERROR_BOUNDS,
        "%s: parameter \"%s\" has the shape (%s), but the kernel's extents make "
        "it (%s); only the last dimension may be larger%s",
        kernel->name, array->name, shape_text(has, array->rank).text,
        shape_text(needs, array->rank).text,
        array->rank > 1 && has[0] == 1 && needs[0] > 1
            ? ". If it is from weft_buffer_alloc, that takes all lower bounds first"
            : "");
}

/* Out of line, so that the usual launch does not pay for its frame. */
__attribute__((noinline)) static weft_status check_unusual(const weft_abi_kernel *kernel,
                                                           const weft_abi_array *array,
                                                           const int64_t *extents,
                                                           const CFI_cdesc_t *given, const call *c)
{
    if (!given->base_addr) return WEFT_OK;
    if (!is_contiguous(given))
        return weft_error_set(WEFT_ERROR_INVALID, "%s: parameter \"%s\" " NOT_CONTIGUOUS,
                              kernel->name, array->name);
    if (array->rank)
        return fits(given, extents, array->rank)
                   ? WEFT_OK
                   : judge_misfit(kernel, array, extents, given, c->range);
    /* An empty array's address means nothing, so it stands for NULL. */
    if (!element_count(given) && !is_assumed_size(given))
        memset(c->arguments + array->offset, 0, sizeof(void *));
    return WEFT_OK;
}

static bool is_exactly(const CFI_cdesc_t *given, const int64_t *extents, int rank)
{
    CFI_index_t bytes = (CFI_index_t)given->elem_len;
    for (const CFI_dim_t *d = given->dim; rank > 0; bytes *= d++->extent)
        if (d->sm != bytes || d->extent != extents[--rank]) return false;
    return true;
}

/* Whether these bounds, read with all the lower ones first, cover the array but for the same ghosts
 * in each dimension. */
static bool would_cover(const int64_t *bounds, const int64_t *extents, int rank)
{
    enum { MOST_GHOSTS = 8 };
    int64_t ghosts[WEFT_MAX_DIMENSIONS] = {0}, length;
    for (int d = 0; d < rank; d++)
        if (bounds[d] != bounds[0] ||
            __builtin_sub_overflow(bounds[rank + d], bounds[d], &length) || length < 2 ||
            __builtin_sub_overflow(extents[rank - 1 - d], length, &ghosts[d]) ||
            ghosts[d] != ghosts[0])
            return false;
    return ghosts[0] >= -1 && ghosts[0] <= MOST_GHOSTS;
}

/* weft_range2(1, 1, nx, ny) is empty, and would run nothing in silence. Empty ranges are allowed,
 * so it is refused only if an array's extents show what was meant. */
__attribute__((noinline)) static weft_status check_order(const weft_abi_kernel *kernel,
                                                         const weft_abi_footprint *footprint,
                                                         const weft_range *range)
{
    const int rank = (int)range->dimensions;
    int64_t bounds[2 * WEFT_MAX_DIMENSIONS] = {0}, meant[2 * WEFT_MAX_DIMENSIONS] = {0};
    for (int k = 0; k < 2 * rank; k++) bounds[k] = k % 2 ? range->hi[k / 2] : range->lo[k / 2];
    for (int k = 0; k < 2 * rank; k++) meant[k] = bounds[k % 2 * rank + k / 2];
    for (uint32_t a = 0; a < kernel->array_count; a++)
        if (kernel->arrays[a].rank == rank && would_cover(bounds, footprint[a].extents, rank))
            return weft_error_set(
                WEFT_ERROR_INVALID,
                "%s: weft_range%d(%s) is empty, and seems to have all lower bounds "
                "first; a range takes lo, hi, lo, hi, as in weft_range%d(%s)",
                kernel->name, rank, shape_text(bounds, 2 * rank).text, rank,
                shape_text(meant, 2 * rank).text);
    return WEFT_OK;
}

static int32_t check_arrays(const weft_abi_kernel *kernel, const weft_abi_footprint *footprint,
                            void *context)
{
    const call *c = context;
    for (uint32_t a = 0; a < kernel->array_count && !kernel->arrays[a].origin; a++) {
        const weft_abi_array *array = &kernel->arrays[a];
        const CFI_cdesc_t *given = c->descriptors[a];
        if (!given || (array->rank && is_exactly(given, footprint[a].extents, array->rank)))
            continue;
        const weft_status status = check_unusual(kernel, array, footprint[a].extents, given, c);
        if (status != WEFT_OK) return status;
    }
    if (c->range->lo[0] != c->range->hi[0] || c->range->dimensions == 1) return WEFT_OK;
    return check_order(kernel, footprint, c->range);
}

void weft_fortran_launch(weft_queue *queue, const weft_abi_kernel *kernel, const weft_range *range,
                         void *arguments, const void *const *descriptors, int32_t *stat)
{
    call c = {range, arguments, descriptors};
    conclude(weft_abi_launch_checked(queue, kernel, range, arguments, check_arrays, &c), stat);
}
