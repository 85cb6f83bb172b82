/* A hash table of holds. Its lock covers a few stores, each of which leaves the table whole. */
#include "runtime/interpose/ledger.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>

#include "support/error.h"

enum { MOST_COVERS = 8 };

/* A lock is taken while it holds this, so a child of fork finds them all free. */
static unsigned generation = 1;

void ledgers_after_fork(void)
{
    generation++;
}

static void lock(struct ledger *ledger)
{
    while (atomic_exchange_explicit(&ledger->lock, generation, memory_order_acquire) == generation)
        sched_yield();
}

static void unlock(struct ledger *ledger)
{
    atomic_store_explicit(&ledger->lock, 0, memory_order_release);
}

static _Atomic(struct ledger_entry *) *bucket_of(struct ledger *ledger, uintptr_t key)
{
    return &ledger->buckets[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - LEDGER_BUCKET_BITS)];
}

/* The wrapped call has no way to say that its memory is not safe, and must not go on as if it
 * were. */
static struct ledger_entry *allocate(void)
{
    const int error = errno;
    struct ledger_entry *entry = malloc(sizeof *entry);
    if (!entry) {
        log_warning("there is no memory to keep track of a transfer that is under way");
        abort();
    }
    errno = error;
    return entry;
}

void ledger_extend(struct ledger *ledger, struct ledger_entry **chain, struct host_range range)
{
    if (range.start >= range.end) return;
    lock(ledger);
    struct ledger_entry *entry = ledger->spare;
    if (entry) ledger->spare = entry->next;
    unlock(ledger);
    if (!entry) entry = allocate();
    entry->next = *chain;
    entry->range = range;
    entry->is_held = false;
    *chain = entry;
}

void ledger_hold(struct ledger_entry *chain)
{
    for (; chain; chain = chain->next) {
        const struct host_range *range = &chain->range;
        if (chain->is_held) continue;
        host_hold(&chain->hold, (void *)range->start, range->end - range->start, range->writes);
        chain->is_held = true;
    }
}

void ledger_release(struct ledger_entry *chain)
{
    for (; chain; chain = chain->next) {
        if (chain->is_held) host_release(&chain->hold);
        chain->is_held = false;
    }
}

void ledger_put(struct ledger *ledger, uintptr_t key, uintptr_t tag, struct ledger_entry *chain)
{
    if (!chain) return;
    _Atomic(struct ledger_entry *) *bucket = bucket_of(ledger, key);
    struct ledger_entry *last = chain;
    lock(ledger);
    const uint64_t time = ledger->time + 1;
    for (struct ledger_entry *entry = chain; entry; last = entry, entry = entry->next) {
        entry->key = key;
        entry->tag = tag;
        entry->time = time;
    }
    last->next = *bucket;
    atomic_store_explicit(bucket, chain, memory_order_release);
    atomic_store_explicit(&ledger->time, time, memory_order_release);
    unlock(ledger);
}

struct ledger_entry *ledger_take(struct ledger *ledger, uintptr_t key, uintptr_t tag, uint64_t time)
{
    _Atomic(struct ledger_entry *) *bucket = bucket_of(ledger, key);
    struct ledger_entry *chain = NULL, *kept = NULL, *next;
    if (!*bucket) return NULL;
    lock(ledger);
    for (struct ledger_entry *entry = *bucket; entry; entry = next) {
        next = entry->next;
        if (entry->key != key || (tag != LEDGER_ANY_TAG && entry->tag != tag) ||
            entry->time > time) {
            kept = entry;
            continue;
        }
        if (kept)
            kept->next = next;
        else
            atomic_store_explicit(bucket, next, memory_order_release);
        entry->next = chain;
        chain = entry;
    }
    unlock(ledger);
    return chain;
}

void ledger_drop(struct ledger *ledger, struct ledger_entry *chain)
{
    if (!chain) return;
    ledger_release(chain);
    struct ledger_entry *last = chain;
    while (last->next) last = last->next;
    lock(ledger);
    last->next = ledger->spare;
    ledger->spare = chain;
    unlock(ledger);
}

static struct host_range hull_of(struct host_range a, struct host_range b)
{
    return (struct host_range){a.start < b.start ? a.start : b.start, a.end > b.end ? a.end : b.end,
                               a.writes || b.writes};
}

static uintptr_t growth_of(struct host_range range, struct host_range added)
{
    const struct host_range hull = hull_of(range, added);
    return (hull.end - hull.start) - (range.end - range.start) + (hull.writes != range.writes);
}

void ledger_cover(struct ledger *ledger, uintptr_t key, uintptr_t tag, struct host_range range)
{
    if (range.start >= range.end) return;
    struct ledger_entry *chain = ledger_take(ledger, key, tag, LEDGER_NOW), *replaced = NULL;
    struct ledger_entry **nearest = NULL;
    int count = 0;
    for (struct ledger_entry **link = &chain; *link; link = &(*link)->next, count++)
        if (!nearest || growth_of((*link)->range, range) < growth_of((*nearest)->range, range))
            nearest = link;
    if (!nearest || growth_of((*nearest)->range, range) != 0) {
        if (nearest && count >= MOST_COVERS) {
            replaced = *nearest;
            *nearest = replaced->next;
            replaced->next = NULL;
            range = hull_of(replaced->range, range);
        }
        ledger_extend(ledger, &chain, range);
        ledger_hold(chain);
    }
    ledger_put(ledger, key, tag, chain);
    ledger_drop(ledger, replaced);
}
