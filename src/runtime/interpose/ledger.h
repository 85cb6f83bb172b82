/* Holds that outlast the call that made them, filed under what will end them: a request, a window
 * or a stream. They are made even while nothing is guarded, since a device may start meanwhile.
 *
 * Entries are taken out as a chain, worked on with no lock, and put back or dropped. */
#ifndef WEFT_RUNTIME_INTERPOSE_LEDGER_H
#define WEFT_RUNTIME_INTERPOSE_LEDGER_H

#include <stdatomic.h>
#include <stdint.h>

#include "runtime/memory/host.h"

enum { LEDGER_BUCKET_BITS = 10 };
#define LEDGER_ANY_TAG UINTPTR_MAX
#define LEDGER_NOW UINT64_MAX

struct host_range {
    uintptr_t start, end;
    bool writes;
};

struct ledger_entry {
    struct ledger_entry *next;
    uintptr_t key, tag;
    uint64_t time;
    struct host_range range;
    bool is_held;
    struct host_hold hold;
};

/* Starts as zeros. */
struct ledger {
    atomic_uint lock;
    _Atomic uint64_t time;
    struct ledger_entry *spare;
    _Atomic(struct ledger_entry *) buckets[1 << LEDGER_BUCKET_BITS];
};

static inline struct host_range host_range_of(const volatile void *start, size_t bytes, bool writes)
{
    const uintptr_t low = (uintptr_t)start;
    return (struct host_range){low, bytes > UINTPTR_MAX - low ? UINTPTR_MAX : low + bytes, writes};
}

/* Adds an entry that is not held yet to a chain, which starts as NULL. */
void ledger_extend(struct ledger *ledger, struct ledger_entry **chain, struct host_range range);

void ledger_hold(struct ledger_entry *chain);
void ledger_release(struct ledger_entry *chain);

void ledger_put(struct ledger *ledger, uintptr_t key, uintptr_t tag, struct ledger_entry *chain);

/* Takes what was put under this key and tag no later than `time`. A key may be given out again as
 * soon as the call that ends it has done so, so note the ledger's time before that call. */
struct ledger_entry *ledger_take(struct ledger *ledger, uintptr_t key, uintptr_t tag,
                                 uint64_t time);

/* Releases the entries, and keeps them for reuse. */
void ledger_drop(struct ledger *ledger, struct ledger_entry *chain);

/* Holds a range under a key and tag. However often it is called, those have only a few entries,
 * which grow to cover the ranges. */
void ledger_cover(struct ledger *ledger, uintptr_t key, uintptr_t tag, struct host_range range);

static inline void ledger_end(struct ledger *ledger, uintptr_t key, uintptr_t tag, uint64_t time)
{
    ledger_drop(ledger, ledger_take(ledger, key, tag, time));
}

void ledgers_after_fork(void);

#endif
