/* The table of pages has a leaf for each GiB that has had a buffer. Leaves are never freed, so
 * readers need no lock, and only their parts in use take memory. */
#include "runtime/memory/guard.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ENTRY_SHIFT = 12, LEAF_ENTRIES = 1 << 18, LEAVES = 1 << 18 };

/* Linux allows a process 65,530 ranges, and the program needs some. */
enum { MANY_BORDERS = 8192, MOST_BORDERS = 32768 };

struct leaf {
    _Atomic uint8_t states[LEAF_ENTRIES]; /* 0, or 1 more than the rights that it has lost */
    _Atomic uint16_t implicit[LEAF_ENTRIES];
};

static struct leaf *_Atomic leaves[LEAVES];
static atomic_uint_fast64_t relaxations;
static long borders; /* between pages with different rights */

#define STORE(object, value) atomic_store_explicit(&(object), value, memory_order_release)

static struct leaf *leaf_of(uintptr_t entry)
{
    return entry / LEAF_ENTRIES < LEAVES ? leaves[entry / LEAF_ENTRIES] : NULL;
}

static struct span entries_of(struct span span)
{
    if (span.low == span.high) return (struct span){0};
    return (struct span){span.low >> ENTRY_SHIFT, ((span.high - 1) >> ENTRY_SHIFT) + 1};
}

static int state_of(uintptr_t entry)
{
    const struct leaf *leaf = leaf_of(entry);
    return leaf ? leaf->states[entry % LEAF_ENTRIES] : 0;
}

static enum rights rights_of(uintptr_t entry)
{
    const int state = state_of(entry);
    return state ? (enum rights)(RIGHTS_ALL + 1 - state) : RIGHTS_ALL;
}

/* The first entry from this one on that has a leaf, or `end`. */
static uintptr_t next_entry(uintptr_t entry, uintptr_t end)
{
    for (; entry < end && entry / LEAF_ENTRIES < LEAVES; entry = (entry | (LEAF_ENTRIES - 1)) + 1)
        if (leaf_of(entry)) return entry;
    return end;
}

#define FOR_ENTRIES(entry, span)                                                           \
    for (uintptr_t end_ = entries_of(span).high,                                           \
                   entry = next_entry(entries_of(span).low, end_); /* NOLINT(bugprone*) */ \
         (entry) < end_; (entry) = next_entry((entry) + 1, end_))

bool guard_reserve(struct span span)
{
    const struct span entries = entries_of(span);
    for (uintptr_t l = entries.low / LEAF_ENTRIES; l * LEAF_ENTRIES < entries.high; l++) {
        if (l >= LEAVES) return false;
        if (leaves[l]) continue;
        const long leaf = syscall(SYS_mmap, NULL, sizeof(struct leaf), PROT_READ | PROT_WRITE,
                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0L);
        if (leaf == -1) return false;
        leaves[l] = (struct leaf *)leaf;
    }
    return true;
}

static void record(struct span pages, enum rights rights)
{
    const struct span entries = entries_of(pages);
    const enum rights before = rights_of(entries.low - 1), after = rights_of(entries.high);
    enum rights last = before;
    for (uintptr_t entry = entries.low; entry < entries.high; entry++) {
        const enum rights old = rights_of(entry);
        borders -= old != last;
        last = old;
        STORE(leaf_of(entry)->states[entry % LEAF_ENTRIES], (uint8_t)(RIGHTS_ALL + 1 - rights));
    }
    borders += (rights != before) + (rights != after) - (last != after);
}

bool rights_apply(struct span pages, enum rights rights)
{
    const long protections[] = {PROT_NONE, PROT_READ, PROT_READ | PROT_WRITE};
    return syscall(SYS_mprotect, pages.low, span_bytes(pages), protections[rights]) == 0;
}

/* A holder writes its slot and then reads the table, so one of the two sees the other. Adding
 * nothing is a fence that ThreadSanitizer understands. */
bool guard_restrict(struct span pages, enum rights rights)
{
    if (borders > MOST_BORDERS) return false;
    record(pages, rights);
    atomic_fetch_add(&relaxations, 0);
    return !guard_is_held(pages) && rights_apply(pages, rights);
}

bool guard_relax(struct span pages, enum rights rights)
{
    if (!rights_apply(pages, rights)) return false;
    relaxations++;
    record(pages, rights);
    return true;
}

void guard_end(struct span pages)
{
    if (!guard_relax(pages, RIGHTS_ALL)) record(pages, RIGHTS_ALL);
}

bool guard_is_fragmented(void)
{
    return borders > MANY_BORDERS;
}

enum rights guard_rights(struct span span)
{
    enum rights least = RIGHTS_ALL;
    FOR_ENTRIES(entry, span) {
        const enum rights rights = rights_of(entry);
        if (rights == RIGHTS_NONE) return rights;
        if (rights < least) least = rights;
    }
    return least;
}

bool guard_was_ever_on(uintptr_t address)
{
    return state_of(address >> ENTRY_SHIFT) != 0;
}

uint64_t guard_relaxations(void)
{
    return relaxations;
}

void guard_count_implicit(struct span span, int change)
{
    FOR_ENTRIES(entry, span) {
        _Atomic uint16_t *count = &leaf_of(entry)->implicit[entry % LEAF_ENTRIES];
        STORE(*count, (uint16_t)(*count + change));
    }
}

bool guard_is_concerned(struct span span)
{
    FOR_ENTRIES(entry, span) {
        if (rights_of(entry) != RIGHTS_ALL || leaf_of(entry)->implicit[entry % LEAF_ENTRIES])
            return true;
    }
    return false;
}

/* ---- Holds. One that finds no slot holds everything. ---- */

enum { SLOTS = 1 << 16 };

static struct {
    atomic_uintptr_t low, high; /* a slot is free while `high` is 0 */
} slots[SLOTS];
static atomic_uint slots_used, last_released, without_slot;

static bool take_slot(unsigned slot, struct span span)
{
    if (slots[slot].high ||
        !atomic_compare_exchange_strong(&slots[slot].high, &(uintptr_t){0}, span.high))
        return false;
    for (unsigned used = slots_used; used <= slot;)
        atomic_compare_exchange_weak(&slots_used, &used, slot + 1);
    slots[slot].low = span.low;
    return true;
}

unsigned guard_hold(struct span span)
{
    const unsigned likely = last_released;
    if (take_slot(likely, span)) return likely + 1;
    for (unsigned slot = 0; slot < SLOTS; slot++)
        if (take_slot(slot, span)) return slot + 1;
    without_slot++;
    return SLOTS + 1;
}

void guard_release(unsigned hold)
{
    if (hold > SLOTS) {
        without_slot--;
        return;
    }
    STORE(slots[hold - 1].high, 0);
    if (last_released != hold - 1) STORE(last_released, hold - 1);
}

bool guard_is_held(struct span span)
{
    for (unsigned slot = 0, used = slots_used; slot < used; slot++)
        if (spans_overlap(span, (struct span){slots[slot].low, slots[slot].high})) return true;
    return without_slot != 0;
}
