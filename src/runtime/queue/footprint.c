/* Working a plan out takes a few hundred instructions for each array, a good part of a launch. But
 * the outcome depends only on the range and the plan's values, which seldom change, so each kernel
 * keeps its last few. Intervals of bytes hold the first and the last. */
#include "runtime/queue/footprint.h"

#include <stdlib.h>
#include <string.h>

#include "support/range.h"

enum { WAYS = 8, RANGE_WORDS = 6 };

/* A key is the range, the values for all items, and any for the first and for the last. */
struct footprint_cache {
    const weft_abi_plan *plan, *item_plan;
    size_t key_words, way_words;
    unsigned filled, oldest;
    int64_t ways[]; /* each has a key, whether the launch is contested, and the footprints */
};

/* ---- Bounds ---- */

static inline int64_t saturate(wide x)
{
    return __builtin_expect(x == (int64_t)x, 1) ? (int64_t)x : x < 0 ? INT64_MIN : INT64_MAX;
}

static inline void widen(int64_t *low, int64_t *high, int64_t first, int64_t last)
{
    const int64_t end = last < INT64_MAX ? last + 1 : last;
    if (first == end) first--;
    const bool is_first = *low == *high;
    if (is_first || first < *low) *low = first;
    if (is_first || end > *high) *high = end;
}

static inline void apply(weft_abi_footprint *f, const weft_abi_bound *bound, int64_t low,
                         int64_t high)
{
    /* Bytes so far off come from a loop with no known end, and say nothing. */
    const int64_t far = INT64_C(1) << 55;
    if (bound->kind == WEFT_ABI_CERTAIN_BYTES) {
        widen(&f->certain_low, &f->certain_high, low, high);
    } else if (bound->kind == WEFT_ABI_POSSIBLE_BYTES) {
        if (low < -far || high > far) f->flags &= ~(uint32_t)WEFT_ABI_AFFINE;
        widen(&f->low, &f->high, low, high);
    } else if (bound->kind == WEFT_ABI_CERTAIN_SUBSCRIPT) {
        if (low >= 0 && high < f->extents[bound->dimension]) return;
        f->bad_subscript = low < 0 ? low : high;
        f->bad_dimension = (int32_t)bound->dimension;
        f->flags |= WEFT_ABI_BAD_SUBSCRIPT;
    } else if (bound->kind == WEFT_ABI_ASSUMPTION) {
        if (low < bound->least_allowed || high > bound->greatest_allowed)
            f->flags &= ~(uint32_t)WEFT_ABI_AFFINE;
    } else if (bound->kind == WEFT_ABI_REACHED) {
        f->flags &= ~(uint32_t)WEFT_ABI_UNREACHED;
    } else {
        f->flags |= WEFT_ABI_FOLLOWED;
    }
}

/* scale * (base + end) + constant */
static inline int64_t place_end(const weft_abi_bound *bound, int64_t base, wide end,
                                int64_t constant)
{
    int64_t x = (int64_t)end;
    if (__builtin_expect(x == end && !__builtin_add_overflow(x, base, &x) &&
                             !__builtin_mul_overflow(x, bound->scale, &x) &&
                             !__builtin_add_overflow(x, constant, &x),
                         1))
        return x;
    return saturate((end + base) * bound->scale + constant);
}

static inline struct interval span_of(struct space *space, const weft_abi_span *span,
                                      const struct domain *domain, const int64_t *values)
{
    static const int64_t level[WEFT_ABI_MAX_AXES];
    if (domain->is_empty) return (struct interval){1, 0};
    if (domain->guards && span->is_certain)
        return domain_extremes(space, domain, span->slopes ? values + span->slopes : level);
    return span->slopes ? box_bounds(space, &domain->box, values + span->slopes)
                        : (struct interval){0, 0};
}

/* Returns whether nothing overflowed. What was found before that still holds. */
static bool apply_plan(weft_abi_footprint *footprint, const weft_abi_plan *plan,
                       const int64_t *values, const weft_range *range)
{
    struct space space;
    struct domain domains[plan->bound_guards + 1];
    if (values[WEFT_ABI_LOST_CERTAIN]) return false;
    domains_find(&space, plan, values, range, plan->bound_guards, domains);
    const weft_abi_span *span = PLAN_ROWS(plan, spans, weft_abi_span);
    const weft_abi_bound *bound = PLAN_ROWS(plan, bounds, weft_abi_bound);
    for (const weft_abi_span *end = span + plan->spans.count; span < end; span++) {
        const struct interval s = span_of(&space, span, &domains[span->domain], values);
        if (space.lost) return false;
        const weft_abi_bound *last = bound + span->bound_count;
        if (s.low > s.high) bound = last;
        for (; bound < last; bound++)
            apply(&footprint[bound->array], bound,
                  place_end(bound, values[bound->base], s.low, bound->least),
                  place_end(bound, values[bound->base], s.high, bound->greatest));
    }
    return !values[WEFT_ABI_LOST_ANY];
}

/* ---- Launches ---- */

static void start_footprints(const weft_abi_kernel *kernel, const weft_abi_plan *plan,
                             const int64_t *values, weft_abi_footprint *footprint)
{
    const weft_abi_plan_array *row = PLAN_ROWS(plan, arrays, weft_abi_plan_array);
    for (size_t a = 0; a < kernel->array_count; a++, row++) {
        weft_abi_footprint *f = &footprint[a];
        memcpy(f->extents, values + row->extents, kernel->arrays[a].rank * sizeof *values);
        memcpy(f->stride, values + row->stride, sizeof f->stride);
        f->certain_low = f->certain_high = f->low = f->high = f->bad_subscript = 0;
        f->bad_dimension = 0;
        f->flags = (uint32_t)row->flags;
    }
}

/* Returns whether the launch is contested. */
static bool work_out(const struct footprint_cache *cache, const struct launch *launch,
                     const int64_t *values, weft_abi_footprint *footprint)
{
    const weft_abi_plan *plan = cache->plan, *item_plan = cache->item_plan;
    const weft_range *range = &launch->range;
    start_footprints(launch->kernel, plan, values, footprint);
    const bool is_empty = range_is_empty(range);
    const bool is_exact = !is_empty && apply_plan(footprint, plan, values, range);
    for (int end = 0; item_plan && !is_empty && end < 2; end++)
        apply_plan(footprint, item_plan,
                   values + plan->bound_values + end * item_plan->bound_values, range);
    bool is_contested = plan->flags & WEFT_ABI_NEST_SITES;
    for (weft_abi_footprint *f = footprint; f < footprint + launch->kernel->array_count; f++) {
        if (!is_exact) f->flags &= ~(uint32_t)(WEFT_ABI_AFFINE | WEFT_ABI_UNREACHED);
        if (!(f->flags & WEFT_ABI_CONTESTED)) continue;
        if (f->flags & WEFT_ABI_AFFINE && footprint_is_private(f, range))
            f->flags &= ~(uint32_t)WEFT_ABI_CONTESTED;
        else
            is_contested = true;
    }
    return is_contested;
}

static struct footprint_cache *cache_create(const struct launch *launch)
{
    const weft_abi_plan *plan = footprint_plan(launch, NULL, false, NULL);
    const weft_abi_plan *item_plan = plan->flags & WEFT_ABI_ITEM_PLAN
                                         ? footprint_plan(launch, launch->range.lo, false, NULL)
                                         : NULL;
    const size_t key_words =
        (size_t)(RANGE_WORDS + plan->bound_values + (item_plan ? 2 * item_plan->bound_values : 0));
    const size_t way_words =
        key_words + 1 + launch->kernel->array_count * sizeof(weft_abi_footprint) / sizeof(int64_t);
    struct footprint_cache *cache = malloc(sizeof *cache + WAYS * way_words * sizeof(int64_t));
    if (cache) *cache = (struct footprint_cache){plan, item_plan, key_words, way_words, 0, 0};
    return cache;
}

static void fill_key(const struct footprint_cache *cache, const struct launch *launch, int64_t *key)
{
    const weft_range *range = &launch->range;
    memcpy(key, range->lo, 3 * sizeof *key);
    memcpy(key + 3, range->hi, 3 * sizeof *key);
    footprint_plan(launch, NULL, false, key + RANGE_WORDS);
    if (!cache->item_plan) return;
    int64_t *first = key + RANGE_WORDS + cache->plan->bound_values, last[3];
    for (int d = 0; d < 3; d++) last[d] = range->hi[d] - (range->hi[d] > range->lo[d]);
    footprint_plan(launch, range->lo, false, first);
    footprint_plan(launch, last, false, first + cache->item_plan->bound_values);
}

weft_status footprints_find(struct footprint_cache **kept, const struct launch *launch,
                            weft_abi_footprint *footprint, bool *is_contested)
{
    struct footprint_cache *cache = *kept;
    if (!cache && !(cache = *kept = cache_create(launch))) return fail_out_of_memory();
    const size_t words = cache->key_words, bytes = launch->kernel->array_count * sizeof *footprint;
    int64_t key[words], *way = cache->ways;
    fill_key(cache, launch, key);
    for (unsigned k = 0; k < cache->filled; k++, way += cache->way_words) {
        if (way[0] != key[0] || way[3] != key[3] || memcmp(way, key, sizeof key) != 0) continue;
        *is_contested = way[words];
        memcpy(footprint, way + words + 1, bytes);
        return WEFT_OK;
    }
    if (cache->filled < WAYS)
        cache->filled++;
    else
        way = cache->ways + cache->oldest++ % WAYS * cache->way_words;
    memcpy(way, key, sizeof key);
    way[words] = *is_contested = work_out(cache, launch, key + RANGE_WORDS, footprint);
    memcpy(way + words + 1, footprint, bytes);
    return WEFT_OK;
}

/* Going from the shortest stride to the longest, each must step over all that the shorter ones
 * cover. */
bool footprint_is_private(const weft_abi_footprint *footprint, const weft_range *range)
{
    int64_t covered;
    if (__builtin_sub_overflow(footprint->high, footprint->low, &covered)) return false;
    bool done[3] = {false};
    for (int round = 0; round < 3; round++) {
        int next = -1;
        for (int d = 0; d < 3; d++) {
            if (done[d] || range_length(range, d) == 1) continue;
            if (footprint->stride[d] == INT64_MIN) return false;
            if (next < 0 || llabs(footprint->stride[d]) < llabs(footprint->stride[next])) next = d;
        }
        if (next < 0) break;
        done[next] = true;
        int64_t added;
        if (llabs(footprint->stride[next]) < covered ||
            __builtin_mul_overflow(llabs(footprint->stride[next]), range_length(range, next) - 1,
                                   &added) ||
            __builtin_add_overflow(covered, added, &covered))
            return false;
    }
    return true;
}
