/* A buffer in blocks: which copies of each are current, and what the host may do with it. All that
 * is declared here needs the runtime's lock.
 *
 * A block that is current on a device is one of two kinds:
 *
 * - Guarded. The host can read its pages only while they are current, and can write them only while
 *   no other copy is. So it faults before it could miss or make a change.
 * - Exposed. Its pages are open, because they hold other things too, or are held, or cannot be
 *   protected. A snapshot has what the devices were given. Each launch compares the host's bytes
 *   with that, and before it returns brings home the bytes that it changed.
 *
 * A block with no current copy has been discarded. */
#ifndef WEFT_RUNTIME_MEMORY_BLOCKS_H
#define WEFT_RUNTIME_MEMORY_BLOCKS_H

#include "runtime/memory/buffer.h"

/* The blocks [first, end). */
struct run {
    size_t first, end;
};

/* Blocks are aligned in memory. The first and last are the buffer's edges: its bytes before and
 * after `pages`, if it has any. */
struct blocks {
    size_t count;
    struct span pages;
    bool can_guard;
    bool is_left_behind; /* it could not be brought home for a fork */
    char *snapshot;      /* as long as the buffer, from when a block is exposed */
    size_t faults;       /* since a device last wrote the buffer */

    /* A bit for each block. */
    uint64_t *home; /* the host's copy is current */
    uint64_t *unreadable, *unwritable;
    uint64_t *exposed;
    uint64_t *changed; /* the host's copy is known to differ from the snapshot */
    uint64_t *pulled;  /* a fault opened it */
    uint64_t words[];
};

/* The pages that hold nothing but the buffer, and whether they may be protected. */
struct span buffer_whole_pages(const struct buffer *buffer);
bool buffer_can_guard(const struct buffer *buffer, struct span pages);

/* Gives the buffer blocks, if it has none yet. */
weft_status blocks_create(struct buffer *buffer);

/* Opens all its pages, whatever they hold. The buffer must have no mirrors. */
void blocks_destroy(struct buffer *buffer);

size_t blocks_word_count(const struct blocks *blocks);
size_t blocks_bytes_each(void);

/* Those that have any of these bytes of the buffer, and those that have only such bytes. */
struct run blocks_over(const struct buffer *buffer, struct span span);
struct run blocks_within(const struct buffer *buffer, struct span span);

static inline struct run blocks_all(const struct buffer *buffer)
{
    return blocks_over(buffer, buffer_span(buffer));
}

/* The buffer's bytes in a run, and the pages of one that has no edge. */
struct span blocks_span(const struct buffer *buffer, struct run run);
struct span blocks_pages(const struct buffer *buffer, struct run run);

static inline char *blocks_snapshot_at(const struct buffer *buffer, uintptr_t address)
{
    return buffer->blocks->snapshot + (address - (uintptr_t)buffer->base);
}

/* ---- Finding blocks ---- */

static inline bool bits_have(const uint64_t *bits, size_t block)
{
    return bits[block / 64] >> block % 64 & 1;
}

void bits_put(uint64_t *bits, struct run run, bool value);

/* Gives one word of a set of blocks. Some sets are of one mirror. */
typedef uint64_t block_set(const struct buffer *buffer, const struct mirror *mirror, size_t word);

#define BLOCK_SET(name)                        \
    uint64_t name(const struct buffer *buffer, \
                  __attribute__((unused)) const struct mirror *mirror, size_t word)

block_set blocks_mirrored; /* current on some device */
block_set blocks_away;     /* and not on the host */
block_set blocks_exposed, blocks_unreadable, blocks_guarded_and_readable;

/* The first run of the set's blocks, as long as it can be, or an empty one. */
struct run blocks_find(const struct buffer *buffer, const struct mirror *mirror, block_set *set,
                       struct run within);

static inline bool blocks_any(const struct buffer *buffer, const struct mirror *mirror,
                              block_set *set, struct run within)
{
    return blocks_find(buffer, mirror, set, within).first < within.end;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_RUNS(name, buffer, mirror, set, within)                                         \
    for (struct run name = blocks_find(buffer, mirror, set, within); name.first < name.end; \
         name = blocks_find(buffer, mirror, set, (struct run){name.end, (within).end}))
/* NOLINTEND(bugprone-macro-parentheses) */

/* ---- Changing them. No other thread may be moving the buffer. ---- */

/* Takes rights from the host. A block that must keep them is exposed, and loses its other copies.
 */
weft_status blocks_restrict(struct buffer *buffer, struct run run, enum rights rights);

/* Declares the host's copy current, and if it `writes`, all others stale. Opens it to match. */
weft_status blocks_open(struct buffer *buffer, struct run run, bool writes);

/* Declares all the devices' copies stale. */
void blocks_drop_mirrors(struct buffer *buffer, struct run run);

/* Finds which exposed blocks the host has changed, and which need be exposed no longer. */
void blocks_inspect(struct buffer *buffer, struct run run);

/* Leaves a buffer that is the host's alone unprotected for good, if there is memory for that. */
void blocks_expose_all(struct buffer *buffer);

void blocks_discard(struct buffer *buffer);

#endif
