/* The state of a buffer's blocks. Nothing here moves data. */
#include "runtime/memory/blocks.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "runtime/memory/fault.h"
#include "runtime/memory/hazards.h"
#include "runtime/memory/service.h"

/* A block this small comes home in little more time than one value. */
enum { LEAST_BLOCK_BYTES = 16 << 10, SETS = 6 };

static int block_shift;

size_t blocks_bytes_each(void)
{
    return (size_t)1 << block_shift;
}

/* ---- Places ---- */

static size_t block_at(const struct blocks *blocks, uintptr_t address)
{
    if (address < blocks->pages.low) return 0;
    if (address >= blocks->pages.high) return blocks->count - 1;
    return 1 + (address >> block_shift) - (blocks->pages.low >> block_shift);
}

static uintptr_t start_of(const struct blocks *blocks, size_t block)
{
    if (block == 0 || block == blocks->count) return block ? UINTPTR_MAX : 0;
    if (block == 1) return blocks->pages.low;
    if (block == blocks->count - 1) return blocks->pages.high;
    return ((blocks->pages.low >> block_shift) + block - 1) << block_shift;
}

struct span blocks_pages(const struct buffer *buffer, struct run run)
{
    return (struct span){start_of(buffer->blocks, run.first), start_of(buffer->blocks, run.end)};
}

struct span blocks_span(const struct buffer *buffer, struct run run)
{
    return spans_intersect(blocks_pages(buffer, run), buffer_span(buffer));
}

struct run blocks_over(const struct buffer *buffer, struct span span)
{
    span = spans_intersect(span, buffer_span(buffer));
    if (!span_bytes(span)) return (struct run){0};
    return (struct run){block_at(buffer->blocks, span.low),
                        block_at(buffer->blocks, span.high - 1) + 1};
}

struct run blocks_within(const struct buffer *buffer, struct span span)
{
    struct run run = blocks_over(buffer, span);
    if (run.first == run.end) return run;
    const struct span covered = blocks_span(buffer, run);
    run.first += covered.low < span.low;
    run.end -= covered.high > span.high;
    return run.first < run.end ? run : (struct run){0};
}

/* ---- Sets ---- */

size_t blocks_word_count(const struct blocks *blocks)
{
    return (blocks->count + 63) / 64;
}

void bits_put(uint64_t *bits, struct run run, bool value)
{
    for (size_t block = run.first; block < run.end; block = (block | 63) + 1) {
        uint64_t mask = UINT64_MAX << block % 64;
        if (run.end / 64 == block / 64) mask &= ~(UINT64_MAX << run.end % 64);
        bits[block / 64] = value ? bits[block / 64] | mask : bits[block / 64] & ~mask;
    }
}

/* The first block that is in the set, or with `flip` all ones the first that is not. */
static size_t first_of(const struct buffer *buffer, const struct mirror *mirror, block_set *set,
                       struct run run, uint64_t flip)
{
    for (size_t block = run.first; block < run.end; block = (block | 63) + 1) {
        const uint64_t bits = (set(buffer, mirror, block / 64) ^ flip) >> block % 64;
        if (!bits) continue;
        block += (size_t)__builtin_ctzll(bits);
        return block < run.end ? block : run.end;
    }
    return run.end;
}

struct run blocks_find(const struct buffer *buffer, const struct mirror *mirror, block_set *set,
                       struct run within)
{
    within.first = first_of(buffer, mirror, set, within, 0);
    return (struct run){within.first, first_of(buffer, mirror, set, within, UINT64_MAX)};
}

BLOCK_SET(blocks_mirrored)
{
    uint64_t bits = 0;
    for (const struct mirror *each = buffer->mirrors; each; each = each->next)
        bits |= each->current[word];
    return bits;
}

BLOCK_SET(blocks_away)
{
    return blocks_mirrored(buffer, NULL, word) & ~buffer->blocks->home[word];
}

BLOCK_SET(blocks_exposed)
{
    return buffer->blocks->exposed[word];
}

BLOCK_SET(blocks_unreadable)
{
    return buffer->blocks->unreadable[word];
}

static BLOCK_SET(unwritable)
{
    return buffer->blocks->unwritable[word];
}

BLOCK_SET(blocks_guarded_and_readable)
{
    return ~buffer->blocks->unreadable[word] & ~buffer->blocks->exposed[word];
}

static BLOCK_SET(guarded_and_writable)
{
    return ~buffer->blocks->unwritable[word] & ~buffer->blocks->exposed[word];
}

static BLOCK_SET(needlessly_unwritable)
{
    return buffer->blocks->unwritable[word] & ~blocks_mirrored(buffer, NULL, word);
}

/* ---- Births and deaths ---- */

struct span buffer_whole_pages(const struct buffer *buffer)
{
    const uintptr_t page = (uintptr_t)getpagesize();
    const struct span span = buffer_span(buffer);
    const struct span pages = buffer->owns_pages
                                  ? (struct span){span.low & -page, (span.high + page - 1) & -page}
                                  : (struct span){(span.low + page - 1) & -page, span.high & -page};
    return buffer->bytes && pages.low < pages.high ? pages : (struct span){span.high, span.high};
}

bool buffer_can_guard(const struct buffer *buffer, struct span pages)
{
    if (!span_bytes(pages) || buffer->is_constant) return false;
    if (buffer->wrapped && !buffer->is_implicit && !pages_are_ordinary(pages)) return false;
    return service_start() && guard_reserve(pages);
}

/* Pages of it that are never exposed are never touched. */
static weft_status reserve_snapshot(struct buffer *buffer)
{
    struct blocks *blocks = buffer->blocks;
    if (!blocks->snapshot)
        blocks->snapshot = buffer->is_constant ? buffer->base : malloc(buffer->bytes);
    return blocks->snapshot ? WEFT_OK : fail_out_of_memory();
}

weft_status blocks_create(struct buffer *buffer)
{
    if (buffer->blocks) return WEFT_OK;
    if (!block_shift)
        block_shift = __builtin_ctz(getpagesize() > LEAST_BLOCK_BYTES ? (unsigned)getpagesize()
                                                                      : LEAST_BLOCK_BYTES);
    struct blocks shape = {.count = 2, .pages = buffer_whole_pages(buffer)};
    if (span_bytes(shape.pages)) shape.count += block_at(&shape, shape.pages.high - 1);
    shape.can_guard = buffer_can_guard(buffer, shape.pages);

    const size_t words = blocks_word_count(&shape);
    struct blocks *blocks = calloc(1, sizeof *blocks + SETS * words * sizeof *blocks->words);
    if (!blocks) return fail_out_of_memory();
    *blocks = shape;
    uint64_t **const sets[SETS] = {&blocks->home,    &blocks->unreadable, &blocks->unwritable,
                                   &blocks->exposed, &blocks->changed,    &blocks->pulled};
    for (size_t s = 0; s < SETS; s++) *sets[s] = blocks->words + s * words;
    bits_put(blocks->home, (struct run){0, blocks->count}, true);
    bits_put(blocks->exposed, (struct run){0, blocks->count}, true);
    bits_put(blocks->exposed, (struct run){1, blocks->count - 1}, !blocks->can_guard);
    buffer->blocks = blocks;
    buffer_changes++;

    if (!blocks_any(buffer, NULL, blocks_exposed, blocks_all(buffer))) return WEFT_OK;
    const weft_status status = reserve_snapshot(buffer);
    if (status != WEFT_OK) blocks_destroy(buffer);
    return status;
}

void blocks_destroy(struct buffer *buffer)
{
    struct blocks *blocks = buffer->blocks;
    if (!blocks) return;
    const struct run all = blocks_all(buffer);
    FOR_RUNS(run, buffer, NULL, unwritable, all) guard_end(blocks_pages(buffer, run));
    if (!buffer->is_constant) free(blocks->snapshot);
    free(blocks);
    buffer->revision++;
    buffer->blocks = NULL;
}

/* ---- Rights ---- */

static void note_rights(struct buffer *buffer, struct run run, enum rights rights)
{
    buffer->revision += rights == RIGHTS_ALL;
    bits_put(buffer->blocks->unreadable, run, rights == RIGHTS_NONE);
    bits_put(buffer->blocks->unwritable, run, rights != RIGHTS_ALL);
}

static weft_status relax(struct buffer *buffer, struct run run, enum rights rights)
{
    if (!guard_relax(blocks_pages(buffer, run), rights))
        return fail(WEFT_ERROR_MEMORY, "cannot unprotect the pages of the buffer at %p: %s",
                    (void *)buffer->base, strerror(errno));
    note_rights(buffer, run, rights);
    return WEFT_OK;
}

void blocks_drop_mirrors(struct buffer *buffer, struct run run)
{
    bits_put(buffer->blocks->changed, run, false);
    for (struct mirror *mirror = buffer->mirrors; mirror; mirror = mirror->next) {
        bits_put(mirror->current, run, false);
        mirror->ready = mirror->owned = (struct span){0};
    }
}

weft_status blocks_open(struct buffer *buffer, struct run run, bool writes)
{
    bits_put(buffer->blocks->home, run, true);
    for (struct mirror *mirror = buffer->mirrors; mirror; mirror = mirror->next)
        mirror->owned = (struct span){0};
    if (writes) blocks_drop_mirrors(buffer, run);
    FOR_RUNS(part, buffer, NULL, needlessly_unwritable, run) TRY(relax(buffer, part, RIGHTS_ALL));
    FOR_RUNS(part, buffer, NULL, blocks_unreadable, run) TRY(relax(buffer, part, RIGHTS_READ));
    return WEFT_OK;
}

/* The run is readable, and so current on the host. */
static weft_status restrict_run(struct buffer *buffer, struct run run, enum rights rights)
{
    const struct span pages = blocks_pages(buffer, run);
    const bool is_held = guard_is_held(pages);
    if (is_held && run.end - run.first > 1) {
        const size_t middle = (run.first + run.end) / 2;
        TRY(restrict_run(buffer, (struct run){run.first, middle}, rights));
        return restrict_run(buffer, (struct run){middle, run.end}, rights);
    }
    faults_claim();
    note_rights(buffer, run, rights);
    bits_put(buffer->blocks->pulled, run, false);
    if (!is_held && guard_restrict(pages, rights)) return WEFT_OK;

    TRY(blocks_open(buffer, run, true));
    TRY(reserve_snapshot(buffer));
    bits_put(buffer->blocks->exposed, run, true);
    return WEFT_OK;
}

weft_status blocks_restrict(struct buffer *buffer, struct run run, enum rights rights)
{
    block_set *too_open =
        rights == RIGHTS_NONE ? blocks_guarded_and_readable : guarded_and_writable;
    FOR_RUNS(part, buffer, NULL, too_open, run) TRY(restrict_run(buffer, part, rights));
    return WEFT_OK;
}

void blocks_expose_all(struct buffer *buffer)
{
    if (reserve_snapshot(buffer) != WEFT_OK) return;
    buffer->blocks->can_guard = false;
    bits_put(buffer->blocks->exposed, blocks_all(buffer), true);
}

static void inspect(struct buffer *buffer, size_t block)
{
    struct blocks *blocks = buffer->blocks;
    const struct run one = {block, block + 1};
    const bool is_edge = block == 0 || block == blocks->count - 1;
    if (blocks->can_guard && !is_edge && bits_have(blocks->home, block) &&
        !guard_is_held(blocks_pages(buffer, one))) {
        blocks_drop_mirrors(buffer, one);
        bits_put(blocks->exposed, one, false);
    } else if (blocks_any(buffer, NULL, blocks_mirrored, one)) {
        const struct span span = blocks_span(buffer, one);
        if (memcmp((void *)span.low, blocks_snapshot_at(buffer, span.low), span_bytes(span)) != 0)
            bits_put(blocks->changed, one, true);
    }
}

void blocks_inspect(struct buffer *buffer, struct run run)
{
    if (buffer->is_constant) return;
    FOR_RUNS(part, buffer, NULL, blocks_exposed, run)
        for (size_t block = part.first; block < part.end; block++) inspect(buffer, block);
}

/* The host may write without a word, so only a block that it cannot reach can be left for dead. */
void blocks_discard(struct buffer *buffer)
{
    const struct run all = blocks_all(buffer);
    blocks_restrict(buffer, all, RIGHTS_NONE);
    bits_put(buffer->blocks->home, all, true);
    FOR_RUNS(run, buffer, NULL, blocks_unreadable, all) bits_put(buffer->blocks->home, run, false);
    blocks_drop_mirrors(buffer, all);
}
