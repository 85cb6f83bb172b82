/* The check of one access: its bounds, what other items did to those bytes, and whether anything
 * has written them. Most accesses fall on one granule of the object that their site met last, and
 * take a short path that leaves all else, and every fault, to the general one. */
#include <math.h>

#include "backends/check/check.h"

/* What a cell becomes, or 0 if the access races with the one that the cell remembers. An atomic
 * counts as a read, since it races only with a plain write. */
static inline uint32_t after_read(const struct check_run *run, const struct object *object,
                                  uint32_t cell)
{
    const uint32_t now = run->check.now;
    if (cell >= run->loop_start) return cell & WRITTEN_IN_LOOP && cell < now ? 0 : cell;
    if (cell < object->birth) return now;
    if (cell >= run->group_start) return now | (cell & WRITTEN_IN_GROUP);
    return cell & WRITTEN_IN_GROUP ? 0 : cell;
}

static inline uint32_t after_write(const struct check_run *run, const struct object *object,
                                   uint32_t cell)
{
    const uint32_t now = run->check.now;
    if (cell >= object->birth &&
        (cell < run->group_start || (cell >= run->loop_start && cell < now)))
        return 0;
    return now | WRITTEN_IN_LOOP | WRITTEN_IN_GROUP;
}

/* ---- The general path ---- */

static bool reads_unwritten(const weft_check_site *site, size_t written, size_t all)
{
    if (!(site->flags & WEFT_CHECK_READS) || (site->flags & WEFT_CHECK_BLIND)) return false;
    return site->flags & WEFT_CHECK_AGGREGATE ? written == 0 : written < all;
}

static void check_cells(struct check_run *run, const weft_check_site *site,
                        const struct object *object, uintptr_t address, size_t bytes)
{
    struct shadow *shadow = object->shadow;
    const uintptr_t offset = address - shadow->low;
    if ((offset | bytes) & ((1U << shadow->shift) - 1)) shadow_refine(run, shadow, offset | bytes);
    const bool writes = site->flags & WEFT_CHECK_WRITES,
               is_atomic = site->flags & WEFT_CHECK_ATOMIC;
    uint32_t *cells = shadow->cells + (offset >> shadow->shift);
    const size_t count = bytes >> shadow->shift;
    size_t written = 0;
    for (size_t c = 0; c < count; c++) {
        /* Such a variable's cells are live only where it has been written. */
        const bool is_unwritten = object->starts_unwritten && cells[c] < object->birth;
        written += !is_unwritten;
        if (is_unwritten && !writes) continue;
        const uint32_t next = writes && !is_atomic ? after_write(run, object, cells[c])
                                                   : after_read(run, object, cells[c]);
        if (!next) report_race(run, site, object, address + (c << shadow->shift), cells[c]);
        cells[c] = next;
    }
    if (reads_unwritten(site, written, count)) report_unwritten(run, site, object, address);
}

static void check_discarded(struct check_run *run, const weft_check_site *site,
                            const struct object *object, uintptr_t address, size_t bytes)
{
    struct memory *memory = object->memory;
    const size_t offset = address - (uintptr_t)memory->data;
    size_t written = 0;
    for (size_t b = 0; b < bytes; b++) written += memory->written[offset + b];
    if (reads_unwritten(site, written, bytes)) report_unwritten(run, site, object, address);
    if (site->flags & WEFT_CHECK_WRITES && written < bytes)
        memory_mark_written(memory, offset, bytes);
}

void access_review_store(struct check_run *run)
{
    const struct store store = run->store;
    if (!store.site) return;
    run->store.site = NULL;
    const char *reals = site_text(run, store.site->reals);
    const size_t period = strlen(reals);
    for (size_t at = 0; at + sizeof(float) <= store.bytes; at += sizeof(float)) {
        const char kind = reals[at / sizeof(float) % period];
        const void *bytes = (const void *)(store.address + at);
        float single = 0;
        double wide = 0;
        if (kind == 'f') memcpy(&single, bytes, sizeof single);
        if (kind == 'd' && at + sizeof wide <= store.bytes) memcpy(&wide, bytes, sizeof wide);
        if (isnan(single) || isnan(wide))
            report_nan(run, store.site, store.object, store.address + at);
    }
}

static inline bool is_within(const struct object *object, const void *base, const void *address,
                             size_t bytes)
{
    const uintptr_t at = (uintptr_t)address - object->low;
    return at < object->bytes && bytes <= object->bytes - at &&
           (uintptr_t)base - object->low <= object->bytes;
}

static inline struct object **recent_for(struct check_run *run, const void *base)
{
    return &run->recent[(uintptr_t)base * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RECENT_BITS)];
}

__attribute__((noinline)) void *access_bytes(weft_check *check, uint32_t number, const void *base,
                                             const void *address, uint64_t bytes)
{
    struct check_run *run = run_of(check);
    const weft_check_site *site = &run->table.sites[number];
    const uintptr_t at = (uintptr_t)address;
    if (run->store.site) access_review_store(run);
    if (bytes == 0) return (void *)address;

    struct object *object = run->met[number];
    if (!is_within(object, base, address, bytes)) {
        const struct object *meant;
        object = object_find(run, site, (uintptr_t)base, at, bytes, &meant);
        if (!object) report_stray(run, site, meant, at, bytes);
        *recent_for(run, base) = object;
    }
    if (object->shadow) check_cells(run, site, object, at, bytes);
    if (object->memory && object->memory->written) check_discarded(run, site, object, at, bytes);

    /* A store that is to be reviewed must always come this way. */
    if (run->watches_nans && site->reals && object->shadow)
        run->store = (struct store){site, object, at, bytes};
    else if (!run->watches_nans || !(site->flags & WEFT_CHECK_WRITES))
        run->met[number] = object;
    return (void *)address;
}

void *access_element(weft_check *check, uint32_t site, const void *base, const void *address)
{
    return access_bytes(check, site, base, address, run_of(check)->table.sites[site].bytes);
}

/* ---- The short path, for words of 1 << shift bytes ---- */

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* The rotation turns a word that is not aligned into one that is far out of bounds. */
ALWAYS_INLINE bool passes(const struct check_run *run, const struct object *object,
                          const void *base, const void *address, unsigned shift, bool writes)
{
    const uint64_t at = (uintptr_t)address - object->low, word = at >> shift | at << (-shift & 63);
    if (word >= object->words[shift] || (uintptr_t)base - object->low > object->bytes) return false;
    if (!object->cells) return true;
    uint32_t *cell = &object->cells[word];
    if (!writes && *cell >= run->loop_start)
        return !(*cell & WRITTEN_IN_LOOP) || *cell >= run->check.now;
    if (!writes && *cell < object->birth && object->starts_unwritten) return false;
    const uint32_t next = writes ? after_write(run, object, *cell) : after_read(run, object, *cell);
    if (next) *cell = next;
    return next;
}

/* A helper's site meets one array after another. */
ALWAYS_INLINE void *access_elsewhere(weft_check *check, uint32_t site, const void *base,
                                     const void *address, unsigned shift, bool writes)
{
    struct check_run *run = run_of(check);
    struct object *object = *recent_for(run, base);
    if (!object || !run->slots[site].wanders || !passes(run, object, base, address, shift, writes))
        return access_element(check, site, base, address);
    run->met[site] = object;
    return (void *)address;
}

/* The second try is a function of its own, so that the first needs few registers. */
#define WORD_ACCESS(name, shift, writes)                                                           \
    __attribute__((noinline)) static void *name##_elsewhere(weft_check *check, uint32_t site,      \
                                                            const void *base, const void *address) \
    {                                                                                              \
        return access_elsewhere(check, site, base, address, shift, writes);                        \
    }                                                                                              \
    static void *name(weft_check *check, uint32_t site, const void *base, const void *address)     \
    {                                                                                              \
        const struct check_run *run = run_of(check);                                               \
        if (__builtin_expect(passes(run, run->met[site], base, address, shift, writes), 1))        \
            return (void *)address;                                                                \
        return name##_elsewhere(check, site, base, address);                                       \
    }

WORD_ACCESS(read_1, 0, false)
WORD_ACCESS(read_2, 1, false)
WORD_ACCESS(read_4, 2, false)
WORD_ACCESS(read_8, 3, false)
WORD_ACCESS(write_1, 0, true)
WORD_ACCESS(write_2, 1, true)
WORD_ACCESS(write_4, 2, true)
WORD_ACCESS(write_8, 3, true)

void access_offer_words(weft_check *check)
{
    weft_check_word *const reads[] = {read_1, read_2, read_4, read_8};
    weft_check_word *const writes[] = {write_1, write_2, write_4, write_8};
    memcpy(check->read_word, reads, sizeof reads);
    memcpy(check->write_word, writes, sizeof writes);
}
