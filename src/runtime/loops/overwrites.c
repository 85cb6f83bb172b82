#include "runtime/loops/overwrites.h"

#include "runtime/memory/blocks.h"
#include "runtime/plan/accesses.h"

/* Anything less is sent sooner than it is looked into. */
enum { LEAST_BYTES = 64 << 10 };

static BLOCK_SET(absent)
{
    (void)buffer;
    return ~mirror->current[word];
}

static bool is_candidate(const struct work *work, const struct use *use, const weft_device *device)
{
    if (span_bytes(use->written) < LEAST_BYTES) return false;
    for (const struct operand *o = work->operands; o < work->operands + work->operand_count; o++)
        if (o->buffer == use->buffer && o->reads) return false;
    const struct mirror *mirror = mirror_on(use->buffer, device);
    return !mirror ||
           blocks_any(use->buffer, mirror, absent, blocks_within(use->buffer, use->written));
}

/* The bytes from an access's first that it covers with no gap. An axis adds to them if its stride
 * does not step past them. */
static struct span span_covered(const struct access *access)
{
    int64_t low = access->address, bytes = access->bytes;
    bool is_taken[WEFT_ABI_MAX_AXES] = {false};
    for (int round = 0; round < WEFT_ABI_MAX_AXES; round++)
        for (int k = 0; k < WEFT_ABI_MAX_AXES; k++) {
            if (is_taken[k] || llabs(access->stride[k]) > bytes) continue;
            const int64_t reach = access->stride[k] * (access->count[k] - 1);
            is_taken[k] = true;
            low += reach < 0 ? reach : 0;
            bytes += llabs(reach);
        }
    return (struct span){(uintptr_t)low, (uintptr_t)(low + bytes)};
}

struct search {
    struct work *work;
    const weft_device *device;
};

static void search(arena *memory, void *context)
{
    const struct search *s = context;
    struct work *work = s->work;
    const access_list accesses = accesses_of(memory, work);
    for (struct use *use = work->uses; use < work->uses + work->use_count; use++) {
        if (!is_candidate(work, use, s->device)) continue;
        FOR_EACH(access, accesses) {
            if (access->kind != MUST_WRITE || work->operands[access->array].buffer != use->buffer)
                continue;
            const struct span covered = spans_intersect(span_covered(access), use->written);
            if (span_bytes(covered) > span_bytes(use->overwritten)) use->overwritten = covered;
        }
    }
}

void overwrites_find(struct work *work, const weft_device *device)
{
    if (work->pools || !accesses_can_be_listed(&work->launch)) return;
    size_t u = 0;
    while (u < work->use_count && !is_candidate(work, &work->uses[u], device)) u++;
    if (u < work->use_count) arena_attempt(search, &(struct search){work, device});
}
