/* The directories of the heap's blocks. A block's slot is written only by the thread that owns the
 * block, or launches on it, so relaxed accesses do. */
#include "runtime/interpose/allocator/blocks.h"

/* The granule of level 0 is SMALL_LIMIT, and that of the last is a whole directory. */
enum { LEVELS = 4, FIRST_SHIFT = 12, SHIFT_STEP = 6 };

/* It holds no pointer, which would hide a leak from a checker. */
struct slot {
    _Atomic uint64_t bytes;  /* 0 for none */
    _Atomic uint32_t offset; /* in its directory, with SLOT_LENT */
    _Atomic uint32_t lead;
};

static const uint32_t SLOT_LENT = 1U << 31;

struct directory {
    small_slot small[1 << (DIRECTORY_SHIFT - SMALL_SHIFT)];
    struct slot slots[(1 << 18) + (1 << 12) + (1 << 6) + 1];
};

static const size_t first_slots[LEVELS] = {0, 1 << 18, (1 << 18) + (1 << 12),
                                           (1 << 18) + (1 << 12) + (1 << 6)};

small_slot *_Atomic directories[DIRECTORY_COUNT];

static int shift_of(int level)
{
    return FIRST_SHIFT + SHIFT_STEP * level;
}

static int level_of(size_t bytes)
{
    int level = 0;
    while (level < LEVELS - 1 && bytes >> shift_of(level + 1)) level++;
    return level;
}

static uint32_t offset_of(uintptr_t address)
{
    return address % (1 << DIRECTORY_SHIFT);
}

static struct slot *slot_of(uintptr_t address, int level)
{
    struct directory *directory = (struct directory *)small_slot_of(address - offset_of(address));
    if (!directory) return NULL;
    return &directory->slots[first_slots[level] + (offset_of(address) >> shift_of(level))];
}

static bool make_directory(uintptr_t address)
{
    if (address >> DIRECTORY_SHIFT >= DIRECTORY_COUNT) return false;
    small_slot *made = own_pages_map(sizeof(struct directory)), *none = NULL;
    if (!made) return false;
    if (!atomic_compare_exchange_strong(&directories[address >> DIRECTORY_SHIFT], &none, made))
        own_pages_unmap(made, sizeof(struct directory));
    return true;
}

/* The longest block so far, which bounds a search of the last level. */
static _Atomic size_t longest;

bool blocks_add(const struct block *block)
{
    const uintptr_t start = (uintptr_t)block->start;
    if (!small_slot_of(start) && !make_directory(start)) return false;
    if (block->bytes < SMALL_LIMIT) {
        small_slot *slot = small_slot_of(start);
        if (LOAD(slot) && (LOAD(slot) & ~SMALL_LENT & -SMALL_LIMIT) != small_tag(start))
            return false;
        STORE(slot, small_tag(start) | block->bytes);
        return true;
    }
    struct slot *slot = slot_of(start, level_of(block->bytes));
    STORE(&slot->offset, offset_of(start));
    STORE(&slot->lead, block->lead);
    STORE(&slot->bytes, block->bytes);
    size_t known = LOAD(&longest);
    while (known < block->bytes && !atomic_compare_exchange_weak(&longest, &known, block->bytes)) {
    }
    return true;
}

/* These two give the block that starts in the address's granule. */
static bool read_small(uintptr_t address, struct block *block)
{
    const small_slot *slot = small_slot_of(address);
    const unsigned value = slot ? LOAD(slot) : 0;
    if (!value) return false;
    *block = (struct block){.start = (char *)(address >> SMALL_SHIFT << SMALL_SHIFT) +
                                     (value >> 10 & 24),
                            .bytes = value % SMALL_LIMIT,
                            .is_lent = value & SMALL_LENT};
    return true;
}

static bool read_level(uintptr_t address, int level, struct block *block)
{
    const struct slot *slot = slot_of(address, level);
    const size_t bytes = slot ? LOAD(&slot->bytes) : 0;
    if (!bytes) return false;
    const uint32_t offset = LOAD(&slot->offset);
    *block = (struct block){.start = (char *)(address - offset_of(address)) + (offset & ~SLOT_LENT),
                            .bytes = bytes,
                            .lead = LOAD(&slot->lead),
                            .is_lent = offset & SLOT_LENT};
    return true;
}

/* Largest first, here and below: a library that calls libc's free directly leaves its record
 * behind, and such blocks are small. */
bool blocks_get(const void *start, struct block *block)
{
    for (int level = LEVELS - 1; level >= 0; level--)
        if (read_level((uintptr_t)start, level, block) && block->start == start) return true;
    return read_small((uintptr_t)start, block) && block->start == start;
}

void blocks_remove(const struct block *block)
{
    const uintptr_t start = (uintptr_t)block->start;
    if (block->bytes < SMALL_LIMIT)
        STORE(small_slot_of(start), 0);
    else
        STORE(&slot_of(start, level_of(block->bytes))->bytes, 0);
}

/* Level -1 is that of small blocks. */
static bool search(uintptr_t address, int level, struct block *block)
{
    const size_t granule = (size_t)1 << (level < 0 ? SMALL_SHIFT : shift_of(level));
    const size_t reach = level < LEVELS - 1 ? (size_t)1 << shift_of(level + 1) : LOAD(&longest);
    for (size_t back = 0; back < reach + granule && back <= address; back += granule) {
        const bool is_there = level < 0 ? read_small(address - back, block)
                                        : read_level(address - back, level, block);
        if (is_there && (uintptr_t)block->start <= address)
            return address - (uintptr_t)block->start < block->bytes;
    }
    return false;
}

bool blocks_lend(uintptr_t address, struct block *block)
{
    for (int level = LEVELS - 1; level >= -1; level--) {
        if (!search(address, level, block)) continue;
        const uintptr_t start = (uintptr_t)block->start;
        if (level >= 0) {
            atomic_fetch_or(&slot_of(start, level)->offset, SLOT_LENT);
            return true;
        }
        /* A stray pointer may name a block that its owner is just freeing. */
        uint16_t value = small_tag(start) | block->bytes;
        return block->is_lent ||
               atomic_compare_exchange_strong(small_slot_of(start), &value, value | SMALL_LENT);
    }
    return false;
}
