/* A key has 128 bits, so two chains that share one are the same. A value that no subscript uses,
 * such as the time step, is no part of it. */
#include "runtime/plan/cache.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "runtime/plan/stopwatch.h"
#include "runtime/queue/footprint.h"

enum { MOST_MISSES = 4 };

/* A kernel's state is never freed, so it tells kernels apart even after a dlclose. */
static XXH128_hash_t extend_key(XXH128_hash_t key, const struct work *work)
{
    enum { HEAD_WORDS = 3, RANGE_WORDS = 2 * WEFT_ABI_INDEX_AXES, OPERAND_WORDS = 3 };
    const struct launch *launch = &work->launch;
    const weft_abi_plan *plan =
        launch->kernel->footprint ? footprint_plan(launch, NULL, true, NULL) : NULL;
    int64_t words[HEAD_WORDS + RANGE_WORDS + OPERAND_WORDS * work->operand_count +
                  (plan ? (size_t)plan->value_count : 0)];
    int64_t *end = words;
    *end++ = (int64_t)key.low64;
    *end++ = (int64_t)key.high64;
    *end++ = (intptr_t)work->kernel_state;
    for (int d = 0; d < WEFT_ABI_INDEX_AXES; d++) {
        *end++ = launch->range.lo[d];
        *end++ = launch->range.hi[d];
    }
    for (const struct operand *o = work->operands; o < work->operands + work->operand_count; o++) {
        *end++ = span_bytes(o->touched) ? (intptr_t)o->pointer : 0;
        *end++ = (int64_t)o->touched.low;
        *end++ = (int64_t)o->touched.high;
    }
    if (plan) footprint_plan(launch, NULL, true, end);
    return XXH3_128bits(words, sizeof words);
}

static bool has_key(const struct kept_plan *kept, XXH128_hash_t key)
{
    return kept->key[0] == key.low64 && kept->key[1] == key.high64;
}

/* The one that has the key, or else the one that has lain idle longest. */
static struct kept_plan *entry_for(struct plan_cache *cache, XXH128_hash_t key)
{
    struct kept_plan *oldest = cache->plans;
    for (struct kept_plan *kept = cache->plans; kept < cache->plans + KEPT_PLANS; kept++) {
        if (has_key(kept, key)) return kept;
        if (kept->last_use < oldest->last_use) oldest = kept;
    }
    return oldest;
}

weft_status plan_cache_get(struct plan_cache *cache, struct lane *lane,
                           const struct work *const *works, size_t count, struct kept_plan **out)
{
    XXH128_hash_t key = {0, 0};
    for (size_t n = 0; n < count; n++) key = extend_key(key, works[n]);
    struct kept_plan *kept = entry_for(cache, key);
    const bool is_repeat = has_key(kept, key);
    if (!is_repeat) {
        if (kept->plan) stopwatches_cancel(lane);
        plan_destroy(kept->plan);
        *kept = (struct kept_plan){{key.low64, key.high64}, .plan = NULL};
    }
    kept->last_use = ++cache->uses;
    cache->misses = is_repeat ? 0 : cache->misses + 1;
    *out = kept;
    const bool may_wait = !device_is_host(lane->device) && fusion_mode() != FUSION_FORCED;
    if (kept->plan || (may_wait && cache->misses > MOST_MISSES)) return WEFT_OK;
    return plan_make(lane, works, count, &kept->plan);
}

void plan_cache_clear(struct plan_cache *cache)
{
    for (size_t k = 0; k < KEPT_PLANS; k++) plan_destroy(cache->plans[k].plan);
}
