/* Finds what each pointer of a launch points into, and refuses a launch that is certain to go
 * wrong.
 *
 * An array with extents may use those bytes, wherever they are. One without may use its whole
 * buffer. What the analysis only suspects is let through. */
#include "runtime/memory/operand.h"

#include <inttypes.h>

#include "runtime/memory/allocations.h"
#include "runtime/memory/walk.h"
#include "support/domain.h"
#include "support/range.h"
#include "support/reduction.h"
#include "support/text.h"

/* One array of a launch. */
struct subject {
    const weft_abi_kernel *kernel;
    const weft_abi_array *array;
    const weft_abi_footprint *footprint;
    bool is_recorded;
};

__attribute__((format(printf, 3, 4), cold)) static weft_status
refuse(const struct subject *subject, weft_status status, const char *format, ...)
{
    char complaint[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(complaint, sizeof complaint, format, arguments);
    va_end(arguments);
    return fail(status, "%s: %s \"%s\" %s", subject->kernel->name, array_noun(subject->array),
                subject->array->name, complaint);
}

struct shape {
    char text[WEFT_ABI_MAX_RANK * 24];
};

static struct shape shape_of(const struct subject *subject)
{
    struct shape shape = {"its result"};
    if (subject->array->is_single) return (struct shape){"its struct"};
    size_t used = 0;
    for (int d = 0; d < subject->array->rank; d++)
        used += (size_t)snprintf(shape.text + used, sizeof shape.text - used, "[%" PRId64 "]",
                                 subject->footprint->extents[d]);
    return shape;
}

static weft_status extent_bytes(const struct subject *subject, size_t *out)
{
    int64_t bytes = subject->array->element_bytes;
    bool overflows = false, empty = false;
    for (int d = 0; d < subject->array->rank; d++) {
        const int64_t extent = subject->footprint->extents[d];
        if (extent < 0)
            return refuse(subject, WEFT_ERROR_INVALID, "has a negative extent: %s",
                          shape_of(subject).text);
        empty |= extent == 0;
        overflows |= __builtin_mul_overflow(bytes, extent, &bytes);
    }
    if (overflows && !empty)
        return refuse(subject, WEFT_ERROR_BOUNDS, "has extents %s, which no memory can hold",
                      shape_of(subject).text);
    *out = empty ? 0 : (size_t)bytes;
    return WEFT_OK;
}

static weft_status refuse_too_small(const struct subject *subject, const struct operand *operand,
                                    size_t bytes)
{
    const struct buffer *buffer = operand->buffer;
    char where[64] = "";
    if (operand->pointer != buffer->base)
        snprintf(where, sizeof where, " left after the pointer's offset of %td",
                 operand->pointer - buffer->base);
    return refuse(subject, WEFT_ERROR_BOUNDS, "needs %zu bytes for %s, but its buffer has %zu%s",
                  bytes, shape_of(subject).text, buffer_bytes_from(buffer, operand->pointer),
                  where);
}

/* A small result comes back sooner through mapped memory than as a buffer of its own. */
static struct buffer *buffer_around(const struct subject *subject, const void *pointer,
                                    size_t bytes)
{
    const bool is_staged =
        subject->array->reduction && bytes <= RESULT_BYTES && !subject->is_recorded;
    struct buffer *buffer = is_staged ? NULL : buffer_for(pointer);
    return buffer ? buffer : buffer_near(pointer);
}

static weft_status resolve_sized(const struct subject *subject, struct operand *operand,
                                 size_t bytes)
{
    const uintptr_t address = (uintptr_t)operand->pointer;
    if (bytes == 0) return WEFT_OK;
    struct buffer *buffer = buffer_around(subject, operand->pointer, bytes);
    /* What follows a wrapped buffer is the program's own memory. */
    if (buffer && (!buffer->wrapped || buffer_bytes_from(buffer, operand->pointer))) {
        operand->buffer = buffer;
        if (!buffer->freed && bytes > buffer_bytes_from(buffer, operand->pointer))
            return refuse_too_small(subject, operand, bytes);
    } else if ((buffer = buffer_overlapping(operand->pointer, bytes))) {
        return refuse(subject, WEFT_ERROR_BOUNDS,
                      "needs %zu bytes for %s, which start outside any buffer and cross into the "
                      "one %td bytes on",
                      bytes, shape_of(subject).text, buffer->base - operand->pointer);
    }
    operand->allowed = (struct span){address, address + bytes};
    return WEFT_OK;
}

static bool is_certain(const weft_abi_footprint *footprint)
{
    return footprint->certain_low < footprint->certain_high || footprint->flags & WEFT_ABI_FOLLOWED;
}

/* A member that was never set stops nothing, unless it is sure to be followed: no correct program
 * follows one that points to no memory. */
static weft_status resolve_outside(const struct subject *subject, struct operand *operand)
{
    const weft_abi_array *array = subject->array;
    struct allocation known;
    if (subject->footprint->flags & WEFT_ABI_UNREACHED) return WEFT_OK;
    if (allocation_find(operand->pointer, &known)) {
        operand->allowed =
            (struct span){(uintptr_t)known.start, (uintptr_t)known.start + known.bytes};
        return WEFT_OK;
    }
    if (!array->origin)
        return refuse(subject, WEFT_ERROR_INVALID,
                      "is not in a buffer, and has no extents to tell its size; use "
                      "weft_buffer_alloc or weft_buffer_wrap, or declare it as %s[n]",
                      array->name);
    if (!is_certain(subject->footprint) && !walk_is_mapped(operand->pointer)) return WEFT_OK;
    return refuse(subject, WEFT_ERROR_INVALID,
                  "is not in a buffer, so its size is not known; use weft_buffer_alloc or "
                  "weft_buffer_wrap, or link with -fweft-loops");
}

/* A pointer may lie just outside its array, as `a + n` and `a - 1` do. A byte that is certain to be
 * accessed then tells which of the program's allocations is meant. */
static weft_status resolve_bare(const struct subject *subject, struct operand *operand)
{
    const weft_abi_footprint *footprint = subject->footprint;
    const bool has_bytes = footprint->certain_low < footprint->certain_high;
    const char *inside =
        (const char *)((uintptr_t)operand->pointer + (uintptr_t)footprint->certain_low);
    struct buffer *buffer = buffer_near(operand->pointer);
    if (buffer &&
        (buffer->is_implicit || (buffer->wrapped && !buffer_bytes_from(buffer, operand->pointer) &&
                                 buffer->bytes && !(has_bytes && footprint->certain_low < 0))))
        buffer = NULL;
    if (!buffer && has_bytes && (buffer = buffer_for(inside)) && !buffer->is_implicit)
        buffer = NULL;
    if (!buffer && !(buffer = buffer_for(operand->pointer)))
        return resolve_outside(subject, operand);
    if (buffer->freed && footprint->flags & WEFT_ABI_UNREACHED) return WEFT_OK;
    operand->buffer = buffer;
    operand->allowed =
        (struct span){(uintptr_t)buffer->base, (uintptr_t)buffer->base + buffer->bytes};
    return WEFT_OK;
}

static int64_t element_of(const struct subject *subject, int64_t byte)
{
    const int64_t size = subject->array->element_bytes ? subject->array->element_bytes : 1;
    return byte / size - (byte % size < 0);
}

static weft_status check_certain(const struct subject *subject, const struct operand *operand)
{
    const weft_abi_footprint *footprint = subject->footprint;
    if (footprint->flags & WEFT_ABI_BAD_SUBSCRIPT)
        return refuse(subject, WEFT_ERROR_BOUNDS,
                      "is out of bounds: subscript %d reaches %" PRId64
                      ", but its extents are %s; check the range",
                      footprint->bad_dimension + 1, footprint->bad_subscript,
                      shape_of(subject).text);
    if (footprint->certain_low >= footprint->certain_high) return WEFT_OK;

    const bool any = span_bytes(operand->allowed) != 0;
    const int64_t low = any ? (int64_t)(operand->allowed.low - (uintptr_t)operand->pointer) : 0;
    const int64_t high = low + (int64_t)span_bytes(operand->allowed);
    if (footprint->certain_low >= low && footprint->certain_high <= high) return WEFT_OK;
    const int64_t element =
        element_of(subject, footprint->certain_low < low ? footprint->certain_low
                                                         : footprint->certain_high - 1);
    if (subject->array->rank)
        return refuse(subject, WEFT_ERROR_BOUNDS,
                      "is out of bounds: the launch reaches element %" PRId64
                      ", but its extents are %s; check the range",
                      element, shape_of(subject).text);
    return refuse(subject, WEFT_ERROR_BOUNDS,
                  "is out of bounds: the launch reaches element %" PRId64 ", but its buffer of %zu "
                  "bytes has elements [%" PRId64 ", %" PRId64 "); check the range",
                  element, span_bytes(operand->allowed), -element_of(subject, -low),
                  element_of(subject, high));
}

static uintptr_t clamp(wide address, struct span span)
{
    if (address < (wide)span.low) return span.low;
    return address > (wide)span.high ? span.high : (uintptr_t)address;
}

static struct span touched_span(const weft_abi_footprint *footprint, const weft_range *range,
                                const struct operand *operand)
{
    if (!(footprint->flags & WEFT_ABI_AFFINE)) return operand->allowed;
    const wide pointer = (uintptr_t)operand->pointer;
    wide low = pointer + footprint->low, high = pointer + footprint->high;
    for (int d = 0; d < range->dimensions; d++) {
        int64_t first, last;
        if (__builtin_mul_overflow(footprint->stride[d], range->lo[d], &first) ||
            __builtin_mul_overflow(footprint->stride[d], range->hi[d] - 1, &last))
            return operand->allowed;
        low += first < last ? first : last;
        high += first < last ? last : first;
    }
    if (footprint->low >= footprint->high) high = low;
    return (struct span){clamp(low, operand->allowed), clamp(high, operand->allowed)};
}

static weft_status resolve_null(const struct subject *subject, size_t bytes)
{
    if (subject->array->reduction && bytes)
        return refuse(subject, WEFT_ERROR_INVALID, "is NULL, but a reduction's result goes there");
    if (!subject->array->reduction && is_certain(subject->footprint))
        return refuse(subject, WEFT_ERROR_BOUNDS, "is NULL%s, but the kernel accesses it",
                      subject->array->origin ? ", or lies behind a pointer that cannot be followed"
                                             : "");
    return WEFT_OK;
}

/* A struct that leads to others often lies on the stack, and its type gives its size. */
static bool is_lone_struct(const struct subject *subject, const struct operand *operand)
{
    if (!subject->array->is_single || !subject->array->access ||
        subject->footprint->flags & WEFT_ABI_UNREACHED)
        return false;
    return buffer_holding(operand->pointer) || walk_is_mapped(operand->pointer);
}

static weft_status resolve(const struct subject *subject, const weft_range *range,
                           struct operand *operand)
{
    const weft_abi_array *array = subject->array;
    const bool empty = range_is_empty(range);
    if ((empty && !array->reduction) || array->origin >= WEFT_ABI_POOL) return WEFT_OK;
    const bool sized = array->rank || array->reduction || is_lone_struct(subject, operand);
    size_t bytes = 0;
    if (sized) TRY(extent_bytes(subject, &bytes));
    if (!operand->pointer) return resolve_null(subject, bytes);
    if (!array->access && !sized) return WEFT_OK;

    TRY(sized ? resolve_sized(subject, operand, bytes) : resolve_bare(subject, operand));
    if (operand->buffer && operand->buffer->freed)
        return refuse(subject, WEFT_ERROR_INVALID, "points into a buffer that was freed");
    if (!empty) TRY(check_certain(subject, operand));
    if (!array->access && !array->reduction) operand->allowed = (struct span){0};
    if (span_bytes(operand->allowed) == 0) return WEFT_OK;
    if (array->element_alignment && (uintptr_t)operand->pointer & (array->element_alignment - 1))
        return refuse(subject, WEFT_ERROR_INVALID, "is %p, which is not aligned to %u bytes",
                      (void *)operand->pointer, array->element_alignment);

    operand->reads = !array->reduction && (array->access & WEFT_ABI_READS);
    operand->writes = array->reduction || (array->access & WEFT_ABI_WRITES);
    operand->touched =
        array->reduction ? operand->allowed : touched_span(subject->footprint, range, operand);
    return WEFT_OK;
}

static weft_status check_results_apart(const struct subject *subject,
                                       const struct operand *operands, size_t index)
{
    for (size_t other = 0; other < index; other++)
        if (subject->kernel->arrays[other].reduction &&
            spans_overlap(operands[other].touched, operands[index].touched))
            return refuse(subject, WEFT_ERROR_INVALID,
                          "overlaps \"%s\"; each reduction needs its own place for its result",
                          subject->kernel->arrays[other].name);
    return WEFT_OK;
}

weft_status operands_resolve(const struct launch *launch, bool is_recorded,
                             struct operand *operands)
{
    const weft_abi_kernel *kernel = launch->kernel;
    for (size_t a = 0; a < kernel->array_count; a++) {
        const struct subject subject = {kernel, &kernel->arrays[a], &launch->footprint[a],
                                        is_recorded};
        operands[a] = (struct operand){.pointer = array_pointer(subject.array, launch->arguments)};
        TRY(resolve(&subject, &launch->range, &operands[a]));
        if (subject.array->reduction) TRY(check_results_apart(&subject, operands, a));
    }
    return WEFT_OK;
}

const struct operand *operand_around(const struct work *work, const char *pointer)
{
    const struct operand *before = NULL;
    for (const struct operand *o = work->operands; o < work->operands + work->operand_count; o++) {
        if (!span_bytes(o->allowed) || (uintptr_t)pointer < o->allowed.low) continue;
        if ((uintptr_t)pointer < o->allowed.high) return o;
        if ((uintptr_t)pointer == o->allowed.high) before = o;
    }
    return before;
}

/* A launch over one column of a mesh spans all its rows, but touches little of each. */
static size_t operand_traffic(const struct launch *launch, size_t index,
                              const struct operand *operand)
{
    const weft_abi_footprint *footprint = &launch->footprint[index];
    const weft_abi_array *array = &launch->kernel->arrays[index];
    const size_t spanned = span_bytes(operand->touched);
    double item_bytes = array->element_bytes;
    if (array->reduction) return spanned;
    if (footprint->flags & WEFT_ABI_AFFINE)
        item_bytes = (double)footprint->high - (double)footprint->low;
    else if (launch->kernel->item_cost == UINT32_MAX || (launch->kernel->flags & WEFT_ABI_GROUPS))
        return spanned;
    /* The two sides of a mirror make a wide window, but each access is an operation. */
    const double most = (double)launch->kernel->item_cost * array->element_bytes;
    if (most > 0 && item_bytes > most) item_bytes = most;
    const double bytes = item_bytes * (double)range_items(&launch->range);
    return bytes >= 0 && bytes < (double)spanned ? (size_t)bytes : spanned;
}

struct binding operand_binding(const struct launch *launch, size_t index,
                               const struct operand *operand)
{
    const uintptr_t pointer =
        span_bytes(operand->allowed) ? (uintptr_t)operand->pointer : operand->allowed.low;
    return (struct binding){.traffic = operand_traffic(launch, index, operand),
                            .before = pointer - operand->allowed.low,
                            .after = operand->allowed.high - pointer};
}
