/* Follows a launch's pointers through the host's memory. A struct that is only read here needs no
 * buffer, and no copy on the device. */
#include "runtime/memory/walk.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <weft/abi_walk.h>

#include "runtime/memory/allocations.h"
#include "runtime/memory/backdoor.h"
#include "runtime/memory/pools.h"
#include "runtime/memory/shadow.h"
#include "runtime/queue/queue.h"
#include "support/range.h"
#include "support/reduction.h"

static bool is_in_a_callers_frame(uintptr_t address)
{
    static _Thread_local struct span stack;
    if (!stack.high) {
        pthread_attr_t attributes;
        void *low = NULL;
        size_t bytes = 1;
        if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
            pthread_attr_getstack(&attributes, &low, &bytes);
            pthread_attr_destroy(&attributes);
        }
        stack = span_at(low, bytes);
    }
    const uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    return stack.low <= here && here <= address && address < stack.high;
}

/* Asking the kernel takes longer than all the rest of a launch. */
bool walk_is_mapped(const void *pointer)
{
    struct allocation known;
    if (is_in_a_callers_frame((uintptr_t)pointer) || allocation_find(pointer, &known)) return true;
    const uintptr_t page_bytes = (uintptr_t)getpagesize();
    const int before = errno;
    unsigned char is_resident;
    const bool is_unmapped =
        mincore((void *)((uintptr_t)pointer & -page_bytes), 1, &is_resident) && errno == ENOMEM;
    errno = before;
    return !is_unmapped;
}

weft_status walk_await(struct buffer *buffer, const void *start, size_t bytes)
{
    if (!buffer) return WEFT_OK;
    buffer->references++;
    const struct use use = {buffer, .touched = span_at(start, bytes)};
    const weft_status status = use_grant(&use, NULL);
    if (status == WEFT_OK && mirror_is_current(buffer, NULL, buffer_span(buffer)))
        buffer->written = (struct span){0};
    buffer_unreference(buffer);
    return status;
}

/* One value is no reason to move a whole array back. Returns whether it could be read so. */
static bool read_in_shadow(struct buffer *buffer, void *to, struct span span)
{
    buffer->references++;
    while (!mark_is_done(buffer->writer) && device_is_host(buffer->writer.queue->lane.device) &&
           spans_overlap(buffer->written, span))
        timeline_await(buffer->writer);
    const void *from = shadow_shift(buffer) ? shadow_address(buffer, span) : NULL;
    if (from) memcpy(to, from, span_bytes(span));
    buffer_unreference(buffer);
    return from != NULL;
}

/* While kernels write one member of a struct, the host's copy of the others is still right. Reading
 * that neither waits for them nor takes the block from the device. */
static weft_status read_value(void *to, const char *from, size_t bytes)
{
    struct buffer *buffer = buffer_holding(from);
    const struct span span = span_at(from, bytes);
    if (buffer && shadow_shift(buffer) && read_in_shadow(buffer, to, span)) return WEFT_OK;
    if (buffer && (buffer->moving || shadow_shift(buffer) || buffer->adopted_on ||
                   spans_overlap(buffer->written, span)))
        TRY(walk_await(buffer, from, bytes));
    if (guard_rights(span) != RIGHTS_NONE || !backdoor_read(to, span.low, bytes))
        memcpy(to, from, bytes);
    return WEFT_OK;
}

/* ---- Loads ---- */

static char *holder_of(const weft_abi_load *load, const void *block)
{
    char *holder;
    memcpy(&holder, (const char *)block + load->from, sizeof holder);
    return holder;
}

static struct span loaded_span(const weft_abi_load *load, const void *block)
{
    const uintptr_t holder = (uintptr_t)holder_of(load, block), low = holder + (uintptr_t)load->at;
    return holder ? (struct span){low, low + load->bytes} : (struct span){0};
}

/* What is wrong with a load's holder, or NULL. A struct's loads come together, so the last page
 * that was found sound saves a system call. */
static const char *obstacle(const weft_abi_load *load, const char *holder, uintptr_t *sound)
{
    enum { LEAST_PAGE_BYTES = 4096 };
    if (!holder) return "is NULL";
    const struct buffer *buffer = buffer_holding(holder);
    const size_t end = (size_t)load->at + load->bytes;
    if (buffer && buffer->freed) return "points into a buffer that was freed";
    if (load->is_global || (buffer && buffer_bytes_from(buffer, holder) >= end)) return NULL;
    if (buffer && !buffer->wrapped) return "points too near the end of its buffer";
    const uintptr_t ends[] = {(uintptr_t)holder + (uintptr_t)load->at, (uintptr_t)holder + end - 1};
    for (int k = 0; k < 2; k++) {
        if (ends[k] / LEAST_PAGE_BYTES != *sound && !walk_is_mapped((const void *)ends[k]))
            return "points to no memory";
        *sound = ends[k] / LEAST_PAGE_BYTES;
    }
    return NULL;
}

weft_status walk_fill(const struct launch *launch, const void *given, char *block)
{
    const weft_abi_kernel *kernel = launch->kernel;
    const weft_abi_walk *walk = kernel->walk;
    uintptr_t sound = UINTPTR_MAX;
    memcpy(block, given, walk->given_bytes);
    memset(block + walk->given_bytes, 0, kernel->argument_bytes - walk->given_bytes);
    walk->place_globals(block);
    for (const weft_abi_load *load = walk->loads; load < walk->loads + walk->load_count; load++) {
        const char *holder = holder_of(load, block);
        const char *fault = obstacle(load, holder, &sound);
        if (fault && load->is_sure && !range_is_empty(&launch->range))
            return fail(WEFT_ERROR_INVALID, "%s: \"%s\" %s, but the kernel reads \"%s\"",
                        kernel->name, load->holder, fault, load->name);
        if (fault) continue;
        TRY(read_value(block + load->offset, holder + load->at, load->bytes));
    }
    return WEFT_OK;
}

/* ---- Writes to what was loaded ---- */

/* Where subscripts are not known, C still keeps a pointer within the object that it points into. */
static bool may_write(const struct work *work, size_t index, const weft_abi_load *load)
{
    const struct launch *launch = &work->launch;
    const weft_abi_array *array = &launch->kernel->arrays[index];
    const struct operand *operand = &work->operands[index];
    if (!(array->access & WEFT_ABI_WRITES) || array->reduction || array->offset == load->from ||
        (load->record && load->record == array->record))
        return false;
    const uintptr_t holder = (uintptr_t)holder_of(load, launch->arguments);
    const struct span object = {holder + (uintptr_t)load->low, holder + (uintptr_t)load->high};
    if (array->origin == WEFT_ABI_POOL) return pools_point_into(work, index, object);
    if (!spans_overlap(work_written(work, index), loaded_span(load, launch->arguments)))
        return false;
    const uintptr_t pointer = (uintptr_t)operand->pointer;
    return array->rank || launch->footprint[index].flags & WEFT_ABI_AFFINE ||
           spans_overlap(object, (struct span){pointer, pointer + array->element_bytes});
}

weft_status walk_check_writes(const struct work *work)
{
    const weft_abi_kernel *kernel = work->launch.kernel;
    const weft_abi_walk *walk = kernel->walk;
    for (const weft_abi_load *load = walk->loads; load < walk->loads + walk->load_count; load++)
        for (size_t a = 0; a < kernel->array_count; a++)
            if (may_write(work, a, load))
                return fail(WEFT_ERROR_INVALID,
                            "%s: it reads \"%s\", and may write the same bytes through %s \"%s\"; "
                            "use one name for both, or write to another place",
                            kernel->name, load->name, array_noun(&kernel->arrays[a]),
                            kernel->arrays[a].name);
    return WEFT_OK;
}

bool walk_reads(const struct launch *launch, struct span span)
{
    const weft_abi_walk *walk = launch->kernel->walk;
    for (const weft_abi_load *load = walk->loads; load < walk->loads + walk->load_count; load++)
        if (spans_overlap(span, loaded_span(load, launch->arguments))) return true;
    return false;
}

bool walk_depends_on(const struct launch *launch, const struct work *writer)
{
    for (size_t o = 0; o < writer->operand_count; o++)
        if (writer->operands[o].writes && walk_reads(launch, work_written(writer, o))) return true;
    return false;
}
