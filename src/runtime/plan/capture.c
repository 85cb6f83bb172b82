/* Pointers into one array all move by one distance, so a kernel may still compare them. */
#include "runtime/plan/capture.h"

#include <string.h>

#include "runtime/memory/operand.h"
#include "runtime/memory/shadow.h"

enum { LINE_BYTES = 64 };

void *captures_take(struct captures *captures, size_t bytes, uintptr_t address)
{
    const size_t start =
        captures->used + (address - (uintptr_t)captures->memory - captures->used) % LINE_BYTES;
    if (start + bytes > captures->bytes) return NULL;
    captures->used = start + bytes;
    return captures->memory + start;
}

void captures_clear(struct captures *captures)
{
    captures->used = captures->copy_count = 0;
}

/* ---- Copies ---- */

/* A table of coefficients is the same for many launches, which then share one copy in the cache. */
static const char *copy_of(struct captures *captures, struct span span)
{
    const void *bytes = (const void *)span.low;
    for (size_t k = 0; k < captures->copy_count && k < REMEMBERED_COPIES; k++)
        if (captures->copies[k].span.low == span.low &&
            captures->copies[k].span.high == span.high &&
            memcmp(captures->copies[k].copy, bytes, span_bytes(span)) == 0)
            return captures->copies[k].copy;
    char *copy = captures_take(captures, span_bytes(span), span.low);
    if (!copy) return NULL;
    const size_t k = captures->copy_count++ % REMEMBERED_COPIES;
    captures->copies[k].span = span;
    return captures->copies[k].copy = memcpy(copy, bytes, span_bytes(span));
}

static bool are_one_array(const struct operand *a, const struct operand *b)
{
    return a->buffer == b->buffer &&
           (a->buffer ? span_bytes(b->allowed) != 0 : spans_overlap(a->allowed, b->allowed));
}

/* Copies an operand that is only read, with all the others in its array. */
static bool capture_by_value(const struct work *work, size_t index, struct captures *captures,
                             ptrdiff_t *shifts)
{
    const struct operand *own = &work->operands[index];
    struct span hull = {0};
    for (size_t a = 0; a < work->operand_count; a++)
        if (are_one_array(own, &work->operands[a]))
            hull = spans_join(hull, work->operands[a].touched);
    const char *copy = span_bytes(hull) <= MOST_CAPTURED_BYTES ? copy_of(captures, hull) : NULL;
    if (copy) shifts[index] = (ptrdiff_t)((uintptr_t)copy - hull.low);
    return copy != NULL;
}

/* ---- Guards ---- */

static const struct use *use_of(const struct work *work, const struct buffer *buffer)
{
    for (size_t u = 0; buffer && u < work->use_count; u++)
        if (work->uses[u].buffer == buffer) return &work->uses[u];
    return NULL;
}

bool capture_settle(const struct work *work, const weft_queue *queue)
{
    for (const struct use *use = work->uses; use < work->uses + work->use_count; use++)
        if (use->buffer->shadow && shadow_settle(use, queue)) return true;
    return false;
}

static const char *why_not_guardable(const struct work *work)
{
    for (size_t a = 0; a < work->operand_count; a++) {
        const struct operand *operand = &work->operands[a];
        if (!operand->writes || !span_bytes(operand->touched)) continue;
        const char *why = operand->buffer ? shadow_why_not(operand->buffer, work_written(work, a))
                                          : "it writes memory that cannot be guarded";
        if (why) return why;
    }
    return NULL;
}

static bool secure_read(const struct work *work, size_t index, const weft_queue *queue,
                        struct captures *captures, ptrdiff_t *shifts)
{
    const struct use *use = use_of(work, work->operands[index].buffer);
    if (use && (use->buffer->is_constant || shadow_covers(use))) return true;
    if (capture_by_value(work, index, captures, shifts)) return true;
    if (use && span_bytes(use->touched) <= MOST_CAPTURED_BYTES) return false;
    return use && shadow_guard(use, queue);
}

static void drop_use(struct work *work, const struct buffer *buffer)
{
    struct use *use = (struct use *)use_of(work, buffer);
    if (use) *use = work->uses[--work->use_count];
}

const char *capture_arrays(struct work *work, const weft_queue *queue, struct captures *captures,
                           ptrdiff_t *shifts)
{
    const char *why = why_not_guardable(work);
    for (const struct use *use = work->uses; !why && use < work->uses + work->use_count; use++)
        if (use->writes && !shadow_guard(use, queue))
            why = "it writes an array that is in use elsewhere";
    for (size_t a = 0; !why && a < work->operand_count; a++)
        if (span_bytes(work->operands[a].touched) && !secure_read(work, a, queue, captures, shifts))
            why = "it reads memory that can be neither guarded nor copied";
    for (size_t a = 0; a < work->operand_count; a++) {
        if (why) shifts[a] = 0;
        if (shifts[a]) drop_use(work, work->operands[a].buffer);
    }
    return why;
}

/* ---- Addresses ---- */

static ptrdiff_t shift_of(const struct work *work, const struct operand *operand,
                          const ptrdiff_t *shifts)
{
    for (size_t a = 0; a < work->operand_count; a++)
        if (shifts[a] && are_one_array(&work->operands[a], operand))
            return shifts[operand - work->operands] ? shifts[operand - work->operands] : shifts[a];
    return use_of(work, operand->buffer) ? shadow_shift(operand->buffer) : 0;
}

void capture_relocate(const struct work *work, const ptrdiff_t *shifts)
{
    for (size_t a = 0; a < work->operand_count; a++) {
        const struct operand *own = &work->operands[a];
        const struct operand *home = span_bytes(own->allowed) ? own
                                     : own->pointer           ? operand_around(work, own->pointer)
                                                              : NULL;
        if (!home) continue;
        const uintptr_t moved = (uintptr_t)own->pointer + (uintptr_t)shift_of(work, home, shifts);
        memcpy((char *)work->launch.arguments + work->launch.kernel->arrays[a].offset, &moved,
               sizeof moved);
    }
}
