/* Keeps each kernel's last few surveys, and makes their maps for a device.
 *
 * A map is a buffer like any other, so it moves once, and a launch in flight keeps it in place. It
 * is a cuckoo table, so that an item finds a pointer with no loop. */
#include "runtime/memory/pools.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/core/kernel.h"
#include "runtime/core/lock.h"
#include "runtime/memory/survey.h"

enum { KEPT_SURVEYS = 16, MOST_KICKS = 200 };

struct map_pair {
    uint64_t address, shift;
};

/* For a pool of several buffers, on a device with its own memory. */
struct map {
    struct map_pair *pairs; /* the buffer's base */
    struct buffer *buffer;
    size_t *places; /* for each pair, 1 + the number of its pointer, or 0 */
    bool is_stale;  /* a buffer has moved since the pairs were written */
    size_t mask;
};

struct pools {
    struct pools *older;
    size_t users; /* launches, and the kernel's list */
    struct survey survey;
    uint64_t shared; /* a bit for each pool that leads to a written buffer with another */
    struct map *maps;
    /* Where each pool's buffers were when its map was written, one pool after another. */
    struct pool_part *parts;
    size_t first_parts[WEFT_ABI_MAX_POOLS];
};

/* ---- Maps ---- */

static bool place_pointer(struct map *map, const struct stored_pointer *all, size_t number)
{
    size_t at = SIZE_MAX;
    for (int kicks = 0; number && kicks < MOST_KICKS; kicks++) {
        const uint64_t both = weft_walk_places((uintptr_t)all[number - 1].address);
        at = at == (both & map->mask) ? both >> 32 & map->mask : both & map->mask;
        const size_t displaced = map->places[at];
        map->places[at] = number;
        number = displaced;
    }
    return !number;
}

static weft_status place_pointers(struct map *map, const struct surveyed_pool *pool)
{
    size_t pairs = 4, placed = 0;
    while (2 * pairs < 5 * pool->pointers.count) pairs *= 2;
    for (; placed < pool->pointers.count; pairs *= 2) {
        free(map->places);
        map->mask = pairs - 1;
        if (pairs > UINT32_MAX || !(map->places = calloc(pairs, sizeof *map->places))) {
            map->places = NULL;
            return fail_out_of_memory();
        }
        for (placed = 0; placed < pool->pointers.count; placed++)
            if (!place_pointer(map, pool->pointers.items, placed + 1)) break;
    }
    return WEFT_OK;
}

static weft_status make_map(struct map *map, const struct surveyed_pool *pool)
{
    TRY(place_pointers(map, pool));
    runtime_unlock();
    map->pairs = weft_buffer_alloc((map->mask + 1) * sizeof *map->pairs);
    runtime_lock();
    if (!map->pairs) return WEFT_ERROR_MEMORY;
    map->buffer = buffer_holding(map->pairs);
    return WEFT_OK;
}

/* ---- The kernel's list ---- */

static void drop(struct pools *pools)
{
    if (--pools->users) return;
    for (size_t p = 0; pools->maps && p < pools->survey.pool_count; p++) {
        free(pools->maps[p].places);
        if (!pools->maps[p].pairs) continue;
        runtime_unlock();
        weft_buffer_free(pools->maps[p].pairs);
        runtime_lock();
    }
    survey_clear(&pools->survey);
    free(pools->maps);
    free(pools->parts);
    free(pools);
}

/* Returns whether it was in the list, whose hold on it is then the caller's. */
static bool unlist(struct pools **list, const struct pools *pools)
{
    while (*list && *list != pools) list = &(*list)->older;
    if (!*list) return false;
    *list = pools->older;
    return true;
}

static void list_first(struct pools **list, struct pools *pools)
{
    pools->users += !unlist(list, pools);
    pools->older = *list;
    *list = pools;
    for (int k = 0; *list && k < KEPT_SURVEYS; k++) list = &(*list)->older;
    struct pools *oldest = *list;
    if (oldest && unlist(list, oldest)) drop(oldest);
}

/* A bit for each pool that is written, or for those whose stores may change pointers. */
static uint64_t written_pools(const weft_abi_kernel *kernel, bool with_pointers)
{
    uint64_t written = 0;
    for (size_t p = 0; p < kernel->walk->pool_count; p++) {
        const weft_abi_array *array = &kernel->arrays[kernel->walk->pools[p].array];
        if (array->access & WEFT_ABI_WRITES && !(with_pointers && array->keeps_pointers))
            written |= UINT64_C(1) << p;
    }
    return written;
}

static weft_status make_pools(struct pools *pools, const struct work *work,
                              const weft_device *device)
{
    const struct survey *survey = &pools->survey;
    TRY(survey_make(&pools->survey, work, device));
    const uint64_t written = written_pools(work->launch.kernel, false);
    for (size_t k = 0; k < survey->members.count; k++) {
        const uint64_t leaders = survey->members.items[k].pools;
        if (leaders & written && leaders & (leaders - 1)) pools->shared |= leaders;
    }
    size_t parts = 0;
    for (size_t p = 0; p < survey->pool_count; parts += survey->pools[p++].buffers.count)
        pools->first_parts[p] = parts;
    pools->maps = calloc(survey->pool_count + 1, sizeof *pools->maps);
    pools->parts = calloc(parts + 1, sizeof *pools->parts);
    if (!pools->maps || !pools->parts) return fail_out_of_memory();
    for (size_t p = 0; p < survey->pool_count && !device_is_host(device); p++)
        if (survey->pools[p].buffers.count > 1) TRY(make_map(&pools->maps[p], &survey->pools[p]));
    return WEFT_OK;
}

static weft_status find_or_make(struct work *work, const weft_device *device)
{
    struct pools **list = &work->kernel_state->pools, *known = *list;
    while (known && !survey_has_roots(&known->survey, work)) known = known->older;
    if (known) {
        known->users++;
        work->pools = known;
        if (survey_holds(&known->survey)) return WEFT_OK;
        known->users -= unlist(list, known);
        drop(known);
    }
    if (!(work->pools = calloc(1, sizeof *work->pools))) return fail_out_of_memory();
    work->pools->users = 1;
    return make_pools(work->pools, work, device);
}

weft_status pools_find(struct work *work, const weft_device *device)
{
    const weft_abi_walk *walk = work->launch.kernel->walk;
    TRY(find_or_make(work, device));
    list_first(&work->kernel_state->pools, work->pools);
    work->borrows |= work->pools->survey.borrows;
    for (size_t p = 0; p < walk->pool_count; p++) {
        const struct map *map = &work->pools->maps[p];
        if (!map->pairs) continue;
        const struct span all = {(uintptr_t)map->pairs, (uintptr_t)(map->pairs + map->mask + 1)};
        work->operands[walk->pools[p].array + 1] =
            (struct operand){(char *)map->pairs, map->buffer, all, all, .reads = true};
    }
    return WEFT_OK;
}

const struct survey *pools_survey(const struct work *work)
{
    return &work->pools->survey;
}

void pools_release(struct work *work)
{
    free(work->pooled_uses);
    if (!work->pools) return;
    survey_seal(&work->pools->survey);
    drop(work->pools);
}

/* ---- Uses ---- */

static void mark_overlaps(struct work *work, uint64_t written)
{
    uint64_t overlapping = work->pools->shared;
    const struct survey *survey = &work->pools->survey;
    for (size_t a = 0; a < work->operand_count; a++) {
        const struct operand *operand = &work->operands[a];
        const struct member *member = survey_member(survey, operand->buffer);
        if (!member || !(operand->writes || (operand->reads && member->pools & written))) continue;
        work->bindings[a].overlaps = true;
        overlapping |= member->pools;
    }
    for (size_t p = 0; p < survey->pool_count; p++)
        work->bindings[work->launch.kernel->walk->pools[p].array] =
            (struct binding){.traffic = survey->pools[p].total_bytes,
                             .overlaps = overlapping >> p & 1 || survey->borrows};
}

weft_status pools_add_uses(struct work *work, bool is_host_code)
{
    struct survey *survey = &work->pools->survey;
    const uint64_t written = written_pools(work->launch.kernel, false),
                   rewritten = written_pools(work->launch.kernel, true);
    mark_overlaps(work, written);
    if (is_host_code && survey_is_plain(survey)) return WEFT_OK;
    struct use *uses = work->pooled_uses =
        malloc((survey->members.count + work->use_count + 1) * sizeof *uses);
    if (!uses) return fail_out_of_memory();
    size_t count = 0;
    for (; count < survey->members.count; count++) {
        const struct member *member = &survey->members.items[count];
        uses[count] = use_of_whole(member->buffer, member->pools & written);
        uses[count].keeps_pointers = !(member->pools & rewritten);
    }
    for (const struct use *own = work->uses; own < work->uses + work->use_count; own++) {
        const struct member *member = survey_member(survey, own->buffer);
        if (!member)
            uses[count++] = *own;
        else
            use_extend(&uses[member - survey->members.items], own);
    }
    work->uses = uses;
    work->use_count = count;
    return WEFT_OK;
}

bool pools_point_into(const struct work *work, size_t array, struct span span)
{
    const weft_abi_kernel *kernel = work->launch.kernel;
    const struct survey *survey = &work->pools->survey;
    if (!survey_member(survey, buffer_holding((const void *)span.low))) return false;
    size_t p = 0;
    while (kernel->walk->pools[p].array != array) p++;
    for (size_t k = 0; k < survey->pools[p].pointers.count; k++) {
        const uintptr_t address = (uintptr_t)survey->pools[p].pointers.items[k].address;
        if (spans_overlap(span,
                          (struct span){address, address + kernel->arrays[array].element_bytes}))
            return true;
    }
    return false;
}

/* ---- Places ---- */

weft_status pools_gather(const struct work *work, weft_device *device)
{
    const struct survey *survey = &work->pools->survey;
    for (bool has_moved = !device->backend->address; has_moved;) {
        has_moved = false;
        for (const struct surveyed_pool *pool = survey->pools;
             pool < survey->pools + survey->pool_count; pool++)
            TRY(mirrors_gather(pool->buffers.items, pool->buffers.count, device, work->uses,
                               work->use_count, &has_moved));
    }
    return WEFT_OK;
}

/* From the pool's own pointer, which is at its first buffer. */
static uint64_t shift_of(const struct buffer *buffer, struct place origin,
                         const weft_device *device)
{
    const struct place place = mirror_place(buffer, device, buffer->base);
    const uint64_t apart = place.memory == origin.memory
                               ? place.offset - origin.offset
                               : (uintptr_t)device->backend->address(place) -
                                     (uintptr_t)device->backend->address(origin);
    return apart - (uintptr_t)buffer->base;
}

/* Returns whether any has moved. */
static bool note_places(struct pool_part *parts, const struct surveyed_pool *pool,
                        const weft_device *device)
{
    bool has_moved = false;
    for (size_t k = 0; k < pool->buffers.count; k++) {
        const struct buffer *buffer = pool->buffers.items[k];
        const struct place place = mirror_place(buffer, device, buffer->base);
        if (place.memory == parts[k].place.memory && place.offset == parts[k].place.offset &&
            buffer->evictions == parts[k].evictions)
            continue;
        parts[k] = (struct pool_part){place, buffer->bytes, buffer->evictions};
        has_moved = true;
    }
    return has_moved;
}

static weft_status bind_pool(struct work *work, size_t index, const weft_device *device)
{
    const weft_abi_pool *described = &work->launch.kernel->walk->pools[index];
    const struct surveyed_pool *pool = &work->pools->survey.pools[index];
    struct map *map = &work->pools->maps[index];
    struct pool_part *parts = work->pools->parts + work->pools->first_parts[index];
    struct binding *binding = &work->bindings[described->array];
    binding->place = (struct place){device->nowhere, 0};
    if (!pool->buffers.count) return WEFT_OK;

    map->is_stale |= note_places(parts, pool, device);
    binding->place = parts->place;
    binding->bytes = pool->largest_bytes;
    binding->parts = parts;
    binding->part_count = pool->buffers.count;
    const uint64_t mask = map->mask, shift = -(uintptr_t)pool->buffers.items[0]->base;
    memcpy((char *)work->launch.arguments + described->mask, &mask, sizeof mask);
    memcpy((char *)work->launch.arguments + described->shift, &shift, sizeof shift);
    if (!map->pairs || !map->is_stale) return WEFT_OK;

    const struct use rewrite = use_of_whole(map->buffer, true);
    TRY(use_grant(&rewrite, NULL));
    for (size_t k = 0; k <= map->mask; k++) {
        if (!map->places[k]) continue;
        const struct stored_pointer *stored = &pool->pointers.items[map->places[k] - 1];
        map->pairs[k] = (struct map_pair){(uintptr_t)stored->address,
                                          shift_of(stored->buffer, parts->place, device)};
    }
    map->is_stale = false;
    return WEFT_OK;
}

weft_status pools_bind(struct work *work, const weft_device *device)
{
    for (size_t p = 0; p < work->pools->survey.pool_count; p++) TRY(bind_pool(work, p, device));
    return WEFT_OK;
}
