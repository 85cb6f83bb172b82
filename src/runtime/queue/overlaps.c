/* One sweep over the pieces of memory that the launch may touch, in the order of their addresses.
 */
#include "runtime/queue/overlaps.h"

#include <stdlib.h>

#include "runtime/memory/pools.h"

struct overlapped_array {
    bool has_row_bytes, meets_others, meets_itself;
    int64_t row_low, row_high; /* both inside */
    uintptr_t reached;         /* the end of its pieces so far */
};

struct piece {
    struct span span;
    size_t array;
};

weft_status overlaps_begin(struct overlaps *overlaps, const struct work *work)
{
    const size_t count = work->operand_count;
    *overlaps = (struct overlaps){work, calloc(count + 1, sizeof *overlaps->arrays),
                                  .pairs = calloc(count * count + 1, sizeof *overlaps->pairs)};
    return overlaps->arrays && overlaps->pairs ? WEFT_OK : fail_out_of_memory();
}

void overlaps_end(struct overlaps *overlaps)
{
    free(overlaps->arrays);
    free(overlaps->pairs);
}

static wide clamp(wide x, wide low, wide high)
{
    return x < low ? low : x > high ? high : x;
}

void overlaps_add_row_bytes(struct overlaps *overlaps, int64_t array, struct interval bytes)
{
    struct overlapped_array *a = &overlaps->arrays[array];
    if (!a->has_row_bytes || bytes.low < a->row_low)
        a->row_low = (int64_t)clamp(bytes.low, INT64_MIN, INT64_MAX);
    if (!a->has_row_bytes || bytes.high > a->row_high)
        a->row_high = (int64_t)clamp(bytes.high, INT64_MIN, INT64_MAX);
    a->has_row_bytes = true;
}

/* A row keeps to its buffer, and may use all of that if nothing more is known. */
static struct span row_span(const struct overlapped_array *a, const struct stored_pointer *row)
{
    const struct span all = buffer_span(row->buffer);
    if (!a->has_row_bytes) return all;
    const wide address = (uintptr_t)row->address;
    return (struct span){(uintptr_t)clamp(address + a->row_low, all.low, all.high),
                         (uintptr_t)clamp(address + a->row_high + 1, all.low, all.high)};
}

/* Returns how many there are. `pieces` may be NULL. */
static size_t list_pieces(struct overlaps *overlaps, struct piece *pieces)
{
    const struct work *work = overlaps->work;
    size_t count = 0;
    for (; count < work->operand_count; count++)
        if (pieces) pieces[count] = (struct piece){work->operands[count].touched, count};
    const struct survey *survey = work->pools ? pools_survey(work) : NULL;
    for (size_t p = 0; survey && p < survey->pool_count; p++) {
        const struct surveyed_pool *pool = &survey->pools[p];
        const size_t array = work->launch.kernel->walk->pools[p].array;
        overlaps->arrays[array].meets_itself = pool->has_repeats || survey->borrows;
        for (size_t k = 0; k < pool->pointers.count; k++, count++)
            if (pieces)
                pieces[count] = (struct piece){
                    row_span(&overlaps->arrays[array], &pool->pointers.items[k]), array};
    }
    return count;
}

static int compare_pieces(const void *first, const void *second)
{
    const struct piece *a = first, *b = second;
    return (a->span.low > b->span.low) - (a->span.low < b->span.low);
}

static bool is_written(const struct overlaps *overlaps, size_t array)
{
    const weft_abi_array *described = &overlaps->work->launch.kernel->arrays[array];
    return described->access & WEFT_ABI_WRITES && !described->reduction;
}

static void note_meeting(struct overlaps *overlaps, size_t a, size_t b)
{
    const size_t count = overlaps->work->operand_count;
    if (a == b) overlaps->arrays[a].meets_itself = true;
    if (a == b || !(is_written(overlaps, a) || is_written(overlaps, b))) return;
    overlaps->pairs[a * count + b] = overlaps->pairs[b * count + a] = true;
    overlaps->arrays[a].meets_others = overlaps->arrays[b].meets_others = true;
    if (is_written(overlaps, a)) overlaps->changing |= weft_abi_array_bit((int64_t)b);
    if (is_written(overlaps, b)) overlaps->changing |= weft_abi_array_bit((int64_t)a);
}

static void judge_pools(struct overlaps *overlaps)
{
    const struct work *work = overlaps->work;
    const weft_abi_walk *walk = work->launch.kernel->walk;
    overlaps->rows_are_apart = true;
    if (!work->pools) return;
    for (const weft_abi_pool *pool = walk->pools; pool < walk->pools + walk->pool_count; pool++) {
        if (is_written(overlaps, pool->array))
            overlaps->rows_are_apart &= !overlaps->arrays[pool->array].meets_itself;
        for (uint32_t k = 0; k < pool->source_count; k++)
            overlaps->rows_are_apart &= !overlaps->arrays[pool->sources[k].array].meets_itself;
        /* The survey does not list all that such a pool leads to. */
        for (size_t a = 0; pools_survey(work)->borrows && a < work->operand_count; a++)
            note_meeting(overlaps, pool->array, a);
    }
}

weft_status overlaps_find(struct overlaps *overlaps)
{
    const size_t count = list_pieces(overlaps, NULL);
    struct piece *pieces = malloc((count + 1) * sizeof *pieces);
    if (!pieces) return fail_out_of_memory();
    list_pieces(overlaps, pieces);
    qsort(pieces, count, sizeof *pieces, compare_pieces);
    for (const struct piece *piece = pieces; piece < pieces + count; piece++) {
        if (piece->span.low >= piece->span.high) continue;
        for (size_t a = 0; a < overlaps->work->operand_count; a++)
            if (overlaps->arrays[a].reached > piece->span.low)
                note_meeting(overlaps, a, piece->array);
        uintptr_t *reached = &overlaps->arrays[piece->array].reached;
        if (piece->span.high > *reached) *reached = piece->span.high;
    }
    free(pieces);
    judge_pools(overlaps);
    return WEFT_OK;
}

bool overlaps_meet(const struct overlaps *overlaps, int64_t first, int64_t second)
{
    return overlaps->pairs[(size_t)first * overlaps->work->operand_count + (size_t)second];
}

bool overlaps_is_alone(const struct overlaps *overlaps, int64_t array)
{
    return !overlaps->arrays[array].meets_others;
}
