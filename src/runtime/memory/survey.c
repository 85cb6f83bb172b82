/* Reads the pointers that lie where a launch's items may load them, and those behind them in turn.
 *
 * Where subscripts are not known, that is all of a buffer, which may hold other things too. A value
 * that points to no memory is passed over, since no correct program follows it. */
#include "runtime/memory/survey.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/memory/allocations.h"
#include "runtime/memory/blocks.h"
#include "runtime/memory/walk.h"
#include "support/domain.h"
#include "support/range.h"

enum { POINTER_BYTES = 8, LEAST_ADDRESS = 4096, ADDRESS_BITS = 57 };

static bool make_room(void *items, size_t count, size_t *capacity, size_t item_bytes)
{
    if (count < *capacity) return true;
    void *grown = realloc(*(void **)items, (2 * count + 8) * item_bytes);
    if (!grown) return false;
    *(void **)items = grown;
    *capacity = 2 * count + 8;
    return true;
}

#define PUSH(list, ...)                                                                      \
    do {                                                                                     \
        if (!make_room(&(list).items, (list).count, &(list).capacity, sizeof *(list).items)) \
            return fail_out_of_memory();                                                     \
        (list).items[(list).count++] = __VA_ARGS__;                                          \
    } while (0)

/* ---- Sets of pairs, of which the first is not 0 ---- */

struct pair_set {
    uintptr_t (*pairs)[2];
    size_t count, mask;
};

static uintptr_t *place_for(const struct pair_set *set, uintptr_t first, uintptr_t second)
{
    size_t k = weft_walk_places(first ^ second * WEFT_WALK_SECOND_FACTOR) >> 16 & set->mask;
    while (set->pairs[k][0] && (set->pairs[k][0] != first || set->pairs[k][1] != second))
        k = (k + 1) & set->mask;
    return set->pairs[k];
}

static weft_status set_add(struct pair_set *set, uintptr_t first, uintptr_t second, bool *is_new)
{
    if (2 * set->count >= set->mask) {
        struct pair_set grown = {calloc(4 * (set->mask + 1), sizeof *set->pairs), set->count,
                                 4 * set->mask + 3};
        if (!grown.pairs) return fail_out_of_memory();
        for (size_t k = 0; set->pairs && k <= set->mask; k++)
            if (set->pairs[k][0])
                memcpy(place_for(&grown, set->pairs[k][0], set->pairs[k][1]), set->pairs[k],
                       sizeof *set->pairs);
        free(set->pairs);
        *set = grown;
    }
    uintptr_t *pair = place_for(set, first, second);
    *is_new = !pair[0];
    set->count += *is_new;
    pair[0] = first;
    pair[1] = second;
    return WEFT_OK;
}

/* ---- One survey ---- */

struct surveyor {
    struct survey *survey;
    const struct work *work;
    const weft_abi_walk *walk;
    const weft_device *device;
    struct pair_set seen; /* pointers with their pools, and buffers' places with their sources */
};

/* The bytes in which to look for one source's pointers. */
struct search {
    size_t pool;
    const weft_abi_source *source;
    const char *pointer;
    struct span within;
    struct buffer *buffer;
    bool is_exact, is_sure; /* the launch may load each pointer there; it is sure to follow each */
};

static weft_status refuse(const struct surveyor *s, const struct search *in, const char *place,
                          const char *value, const char *fault)
{
    const weft_abi_kernel *kernel = s->work->launch.kernel;
    const weft_abi_array *holder = &kernel->arrays[in->source->array];
    const ptrdiff_t bytes = holder->element_bytes, at = place - in->pointer;
    return fail(
        WEFT_ERROR_INVALID,
        "%s: pointer \"%s\" cannot be followed: the one in element %td of \"%s\" is 0x%" PRIxPTR
        ", %s",
        kernel->name, kernel->arrays[s->walk->pools[in->pool].array].name,
        at / bytes - (at % bytes < 0), holder->name, (uintptr_t)value, fault);
}

/* Only the host can use memory that is known but may not stay on a device. */
static weft_status meet_outsider(struct surveyor *s, const struct search *in, const char *place,
                                 char *value)
{
    const bool is_possible =
        (uintptr_t)value >= LEAST_ADDRESS && !((uintptr_t)value >> ADDRESS_BITS);
    if (!is_possible || !walk_is_mapped(value)) {
        if (is_possible) PUSH(s->survey->strays, value);
        return in->is_sure ? refuse(s, in, place, value, "where there is no memory") : WEFT_OK;
    }
    struct allocation known;
    if (!allocation_find(value, &known))
        return refuse(s, in, place, value,
                      "which is not in a buffer; use weft_buffer_alloc or weft_buffer_wrap, link "
                      "with -fweft-loops, or set it to NULL if it is not used");
    s->survey->borrows = true;
    if (device_is_host(s->device)) return WEFT_OK;
    return refuse(s, in, place, value,
                  "which is in memory that cannot stay on a device, such as a shared mapping or a "
                  "stack that weftcc did not compile; use weft_buffer_wrap");
}

/* A pointer to a buffer's end, as an empty last row has, counts only beside one into it. Otherwise
 * it is more likely to be one before the next block. */
static struct buffer *buffer_of(const struct surveyed_pool *pool, const char *value)
{
    struct buffer *last =
        pool->pointers.count ? pool->pointers.items[pool->pointers.count - 1].buffer : NULL;
    if (last && !last->freed && (uintptr_t)value - (uintptr_t)last->base < last->bytes) return last;
    struct buffer *buffer = buffer_for(value);
    if (buffer || !(buffer = buffer_near(value)) || !buffer->wrapped || !buffer->bytes)
        return buffer;
    for (size_t k = pool->pointers.count; k-- > 0;)
        if (pool->pointers.items[k].buffer == buffer) return buffer;
    return NULL;
}

static weft_status meet_pointer(struct surveyor *s, const struct search *in, const char *place)
{
    struct surveyed_pool *pool = &s->survey->pools[in->pool];
    char *value;
    memcpy(&value, place, sizeof value);
    PUSH(s->survey->values, (uintptr_t)value);
    if (!value) return in->is_sure ? refuse(s, in, place, value, "which is NULL") : WEFT_OK;
    bool is_new = false;
    TRY(set_add(&s->seen, (uintptr_t)value, in->pool, &is_new));
    pool->has_repeats |= !is_new;
    if (!is_new) return WEFT_OK;
    struct buffer *buffer = buffer_of(pool, value);
    if (!buffer) return meet_outsider(s, in, place, value);
    if (buffer->freed) {
        PUSH(s->survey->strays, value);
        return in->is_exact ? refuse(s, in, place, value, "in a buffer that was freed") : WEFT_OK;
    }
    PUSH(pool->pointers, (struct stored_pointer){value, buffer});
    buffer->references++;
    return WEFT_OK;
}

static struct span span_of(const struct pointer_run *run)
{
    return span_at(run->first, (run->count - 1) * run->step + POINTER_BYTES);
}

static weft_status await_run(struct pointer_run *run)
{
    if (!run->buffer) return WEFT_OK;
    TRY(walk_await(run->buffer, run->first, span_bytes(span_of(run))));
    run->revision = run->buffer->revision;
    run->is_sealed = false;
    return WEFT_OK;
}

/* The places first + k * step that lie within the search, for k in [least, most]. */
static weft_status read_run(struct surveyor *s, const struct search *in, wide first, wide step,
                            wide least, wide most)
{
    const wide low = in->within.low, last = (wide)in->within.high - POINTER_BYTES;
    if (first + least * step < low) least += (low - first - least * step + step - 1) / step;
    if (first + most * step > last) most -= (first + most * step - last + step - 1) / step;
    if (least > most) return WEFT_OK;
    struct pointer_run run = {(const char *)(uintptr_t)(first + least * step), (size_t)step,
                              (size_t)(most - least + 1), .buffer = in->buffer};
    TRY(await_run(&run));
    PUSH(s->survey->runs, run);
    if (run.buffer) run.buffer->references++;
    for (size_t k = 0; k < run.count; k++) TRY(meet_pointer(s, in, run.first + k * run.step));
    return WEFT_OK;
}

static weft_status read_source(struct surveyor *s, const struct search *in)
{
    const weft_abi_source *source = in->source;
    const wide pointer = (uintptr_t)in->pointer, step = source->step ? source->step : 1;
    if (!source->stride)
        return read_run(s, in, pointer + source->first, step, 0,
                        (source->last - source->first) / step);
    for (wide at = source->first; at <= source->last; at += step)
        TRY(read_run(s, in, pointer + at, source->stride, INT64_MIN / 2, INT64_MAX / 2));
    return WEFT_OK;
}

/* ---- From the launch's own arrays ---- */

static struct root root_of(const struct work *work, const weft_abi_pool *pool,
                           const weft_abi_source *source)
{
    const struct operand *operand = &work->operands[source->array];
    return (struct root){operand->pointer, operand->touched,
                         work->launch.footprint[pool->array].flags & WEFT_ABI_UNREACHED};
}

/* Whether its items are certain to load every element that it may touch. */
static bool loads_all(const struct launch *launch, size_t index, const struct operand *operand)
{
    const weft_abi_footprint *f = &launch->footprint[index];
    const int64_t bytes = launch->kernel->arrays[index].element_bytes;
    int moving = 0;
    for (int d = 0; d < 3; d++) {
        if (!f->stride[d]) continue;
        if (f->stride[d] != bytes || range_length(&launch->range, d) < (f->high - f->low) / bytes)
            return false;
        moving++;
    }
    return moving == 1 && (bytes == POINTER_BYTES || f->high - f->low <= bytes) &&
           f->certain_high - f->certain_low == (int64_t)span_bytes(operand->touched);
}

static weft_status read_roots(struct surveyor *s, size_t index)
{
    const struct launch *launch = &s->work->launch;
    const weft_abi_pool *pool = &s->walk->pools[index];
    for (const weft_abi_source *from = pool->sources; from < pool->sources + pool->source_count;
         from++) {
        const struct operand *operand = &s->work->operands[from->array];
        const struct root root = root_of(s->work, pool, from);
        PUSH(s->survey->roots, root);
        if (root.is_unreached || !span_bytes(root.touched)) continue;
        const bool is_exact = launch->footprint[from->array].flags & WEFT_ABI_AFFINE;
        TRY(read_source(s, &(struct search){index, from, root.pointer, root.touched,
                                            operand->buffer, is_exact,
                                            is_exact && from->is_sure &&
                                                loads_all(launch, from->array, operand)}));
    }
    return WEFT_OK;
}

bool survey_has_roots(const struct survey *survey, const struct work *work)
{
    const weft_abi_walk *walk = work->launch.kernel->walk;
    const struct root *known = survey->roots.items;
    for (const weft_abi_pool *pool = walk->pools; pool < walk->pools + walk->pool_count; pool++)
        for (uint32_t k = 0; k < pool->source_count; k++, known++) {
            const struct root root = root_of(work, pool, &pool->sources[k]);
            if (root.pointer != known->pointer || root.touched.low != known->touched.low ||
                root.touched.high != known->touched.high ||
                root.is_unreached != known->is_unreached)
                return false;
        }
    return true;
}

/* ---- From pools ---- */

static weft_status read_behind(struct surveyor *s, uint32_t array, struct stored_pointer stored)
{
    const uintptr_t base = (uintptr_t)stored.buffer->base;
    for (size_t p = 0; p < s->walk->pool_count; p++) {
        const weft_abi_pool *pool = &s->walk->pools[p];
        if (s->work->launch.footprint[pool->array].flags & WEFT_ABI_UNREACHED) continue;
        for (const weft_abi_source *from = pool->sources; from < pool->sources + pool->source_count;
             from++) {
            bool is_new = from->array == array;
            if (is_new && from->stride)
                TRY(set_add(&s->seen,
                            base + ((uintptr_t)stored.address - base) % (uintptr_t)from->stride,
                            (uintptr_t)from, &is_new));
            if (is_new)
                TRY(read_source(s, &(struct search){p,
                                                    from,
                                                    stored.address,
                                                    {base, base + stored.buffer->bytes},
                                                    .buffer = stored.buffer}));
        }
    }
    return WEFT_OK;
}

static weft_status read_all(struct surveyor *s)
{
    size_t done[WEFT_ABI_MAX_POOLS] = {0};
    for (size_t p = 0; p < s->walk->pool_count; p++) TRY(read_roots(s, p));
    for (bool again = true; again;) {
        again = false;
        for (size_t p = 0; p < s->walk->pool_count; p++)
            for (; done[p] < s->survey->pools[p].pointers.count; again = true)
                TRY(read_behind(s, s->walk->pools[p].array,
                                s->survey->pools[p].pointers.items[done[p]++]));
    }
    return WEFT_OK;
}

/* ---- Members ---- */

/* An empty buffer may start where another does. */
static int compare_members(const void *first, const void *second)
{
    const struct buffer *a = ((const struct member *)first)->buffer,
                        *b = ((const struct member *)second)->buffer;
    if (a->base != b->base) return (uintptr_t)a->base < (uintptr_t)b->base ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

static weft_status list_members(struct survey *survey)
{
    for (size_t p = 0; p < survey->pool_count; p++) {
        const struct stored_pointer *all = survey->pools[p].pointers.items;
        for (size_t k = 0; k < survey->pools[p].pointers.count; k++)
            if (!k || all[k].buffer != all[k - 1].buffer)
                PUSH(survey->members, (struct member){all[k].buffer, UINT64_C(1) << p});
    }
    struct member *members = survey->members.items;
    const size_t count = survey->members.count;
    if (count) qsort(members, count, sizeof *members, compare_members);
    size_t kept = 0;
    for (size_t k = 0; k < count; k++) {
        if (kept && members[kept - 1].buffer == members[k].buffer)
            members[kept - 1].pools |= members[k].pools;
        else
            members[kept++] = members[k];
    }
    survey->members.count = kept;
    for (size_t k = 0; k < kept; k++)
        for (uint64_t rest = members[k].pools; rest; rest &= rest - 1) {
            struct surveyed_pool *pool = &survey->pools[__builtin_ctzll(rest)];
            const size_t bytes = members[k].buffer->bytes;
            PUSH(pool->buffers, members[k].buffer);
            pool->total_bytes += bytes;
            if (bytes > pool->largest_bytes) pool->largest_bytes = bytes;
        }
    return WEFT_OK;
}

const struct member *survey_member(const struct survey *survey, const struct buffer *buffer)
{
    if (!buffer || !survey->members.count) return NULL;
    return bsearch(&(struct member){(struct buffer *)buffer, 0}, survey->members.items,
                   survey->members.count, sizeof(struct member), compare_members);
}

weft_status survey_make(struct survey *survey, const struct work *work, const weft_device *device)
{
    struct surveyor s = {survey, work, work->launch.kernel->walk, .device = device};
    static uint64_t made;
    *survey = (struct survey){++made, .pools = calloc(s.walk->pool_count, sizeof *survey->pools)};
    if (!survey->pools) return fail_out_of_memory();
    survey->pool_count = s.walk->pool_count;
    const weft_status status = read_all(&s);
    free(s.seen.pairs);
    return status == WEFT_OK ? list_members(survey) : status;
}

/* ---- Later launches ---- */

static BLOCK_SET(writable)
{
    return ~buffer->blocks->unwritable[word];
}

void survey_seal(struct survey *survey)
{
    for (size_t k = 0; k < survey->runs.count; k++) {
        struct pointer_run *run = &survey->runs.items[k];
        const struct buffer *buffer = run->buffer;
        if (run->is_sealed || !buffer || !buffer->blocks || buffer->revision != run->revision)
            continue;
        run->is_sealed = !blocks_any(buffer, NULL, writable, blocks_over(buffer, span_of(run)));
    }
}

static bool run_holds(struct pointer_run *run, const uintptr_t *values)
{
    if (run->is_sealed && run->revision == run->buffer->revision) return true;
    if (await_run(run) != WEFT_OK) return false;
    if (run->step == POINTER_BYTES) return !memcmp(run->first, values, run->count * POINTER_BYTES);
    for (size_t k = 0; k < run->count; k++)
        if (memcmp(run->first + k * run->step, &values[k], POINTER_BYTES) != 0) return false;
    return true;
}

static bool members_live(struct survey *survey)
{
    if (survey->changes_seen == buffer_changes) return true;
    bool are_plain = true;
    for (size_t k = 0; k < survey->members.count; k++) {
        const struct buffer *buffer = survey->members.items[k].buffer;
        if (buffer->freed) return false;
        are_plain &= buffer_is_plain(buffer);
    }
    survey->are_plain = are_plain;
    survey->changes_seen = buffer_changes;
    return true;
}

bool survey_is_plain(struct survey *survey)
{
    return members_live(survey) && survey->are_plain;
}

bool survey_holds(struct survey *survey)
{
    if (survey->borrows || !members_live(survey)) return false;
    for (size_t k = 0; k < survey->strays.count; k++) {
        const struct buffer *buffer = buffer_for(survey->strays.items[k]);
        if (buffer && !buffer->freed) return false;
    }
    const uintptr_t *values = survey->values.items;
    for (size_t k = 0; k < survey->runs.count; values += survey->runs.items[k++].count) {
        struct pointer_run *run = &survey->runs.items[k];
        if ((run->buffer && run->buffer->freed) || !run_holds(run, values)) return false;
    }
    return true;
}

void survey_clear(struct survey *survey)
{
    for (struct surveyed_pool *pool = survey->pools; pool < survey->pools + survey->pool_count;
         pool++) {
        for (size_t k = 0; k < pool->pointers.count; k++)
            buffer_unreference(pool->pointers.items[k].buffer);
        free(pool->pointers.items);
        free(pool->buffers.items);
    }
    for (size_t k = 0; k < survey->runs.count; k++)
        if (survey->runs.items[k].buffer) buffer_unreference(survey->runs.items[k].buffer);
    free(survey->pools);
    free(survey->members.items);
    free(survey->roots.items);
    free(survey->runs.items);
    free(survey->values.items);
    free(survey->strays.items);
}
