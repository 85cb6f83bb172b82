/* malloc and its kin, which C++'s new and Fortran's allocate also call. The allocator that follows
 * this library still does the work, and gets back any pointer that has no record here.
 *
 * A large block is padded, so that it shares no page with a neighbour or with the allocator's
 * headers: a thread that faulted on those would hold the allocator's lock, which drivers need. */
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/interpose/allocator/blocks.h"
#include "runtime/interpose/allocator/spares.h"

enum {
    /* Blocks between SMALL_LIMIT and this are padded only while a thread has few of them, since
     * padding costs two pages. Those few are likely to be arrays, and the many to be rows or nodes.
     */
    ALWAYS_PADDED_BYTES = 32 << 10,
    MOST_PADDED_BELOW = 1024,
    NATURAL_ALIGNMENT = _Alignof(max_align_t),
    WIDEST_PADDED_ALIGNMENT = 1 << 30,
};

static struct {
    void *(*malloc)(size_t);
    void *(*calloc)(size_t, size_t);
    void *(*realloc)(void *, size_t);
    void (*free)(void *);
    int (*posix_memalign)(void **, size_t, size_t);
    size_t (*malloc_usable_size)(void *);
    bool is_checker; /* which must be asked for exact sizes, to catch overruns */
    bool is_glibc;
    bool is_found;
} next;

#define FIND(name) (next.name = (__typeof__(next.name))dlsym(RTLD_NEXT, #name))

/* The first call comes before any thread, since making one allocates. An old dlsym allocates too,
 * but does without if it is refused. */
static bool find_next(void)
{
    static bool is_finding;
    if (is_finding) return false;
    is_finding = true;
    if (!FIND(malloc) || !FIND(calloc) || !FIND(realloc) || !FIND(free) || !FIND(posix_memalign) ||
        !FIND(malloc_usable_size))
        return false;
    void *probe = next.malloc(1);
    const size_t usable = next.malloc_usable_size(probe);
    next.free(probe);
    next.is_checker = usable == 1;
    next.is_glibc = usable == 24 && (void *)next.malloc == dlsym(RTLD_NEXT, "__libc_malloc");
    next.is_found = true;
    if (next.is_glibc) spares_start(next.calloc, next.free);
    return true;
}

static inline bool is_ready(void)
{
    return __builtin_expect(next.is_found, 1) || find_next();
}

static void *refuse(int error)
{
    errno = error;
    return NULL;
}

bool heap_find(uintptr_t address, struct allocation *found)
{
    struct block block;
    if (!blocks_lend(address, &block)) return false;
    *found = (struct allocation){.start = block.start,
                                 .bytes = block.bytes,
                                 .kind = ALLOCATION_HEAP,
                                 .may_stay = true,
                                 .owns_pages = block.lead != 0};
    return true;
}

void heap_retire(const void *start, size_t bytes, bool keeps)
{
    retire(start, bytes, keeps);
    protections_forget(start, bytes);
}

/* ---- Blocks as the allocator gives them ---- */

static inline void *record(void *start, size_t bytes)
{
    const uintptr_t address = (uintptr_t)start;
    small_slot *slot = bytes < SMALL_LIMIT && next.is_glibc ? small_slot_of(address) : NULL;
    if (__builtin_expect(slot && start, 1))
        STORE(slot, small_tag(address) | bytes);
    else if (start)
        blocks_add(&(struct block){.start = start, .bytes = bytes});
    return start;
}

/* What to ask for, so that the block can become a spare. */
static size_t request_for(size_t bytes)
{
    return next.is_glibc && bytes < SPARE_LIMIT ? class_bytes(class_of(bytes)) : bytes;
}

/* A spare, or else a new block. */
static void *obtain(size_t bytes, bool zeroes)
{
    void *start = bytes < SPARE_LIMIT ? spare_take(class_of(bytes)) : NULL;
    if (start) return zeroes ? memset(start, 0, bytes) : start;
    return zeroes ? next.calloc(1, request_for(bytes)) : next.malloc(request_for(bytes));
}

static void *allocate_plain(size_t bytes, size_t alignment, bool zeroes)
{
    void *start = NULL;
    if (alignment == 1 || (next.is_glibc && alignment <= NATURAL_ALIGNMENT))
        start = obtain(bytes, zeroes);
    else if (next.posix_memalign(&start, alignment, request_for(bytes)) != 0)
        errno = ENOMEM;
    return record(start, bytes);
}

/* ---- Padded blocks ---- */

static PER_THREAD unsigned padded_below;

static bool wants_padding(size_t bytes, size_t alignment)
{
    const size_t least = padded_below < MOST_PADDED_BELOW ? SMALL_LIMIT + 1 : ALWAYS_PADDED_BYTES;
    return bytes >= least && bytes <= PTRDIFF_MAX && !next.is_checker &&
           alignment <= WIDEST_PADDED_ALIGNMENT;
}

/* Arrays that start at one offset in their pages compete for the same cache sets. */
static size_t next_stagger(size_t alignment)
{
    static PER_THREAD unsigned turn;
    return turn++ * 5 % 16 * 256 & ~(alignment - 1);
}

static size_t padded_bytes(size_t bytes, size_t boundary, size_t stagger)
{
    return boundary + page_end(stagger + bytes);
}

static char *padded_start(const char *base, size_t boundary, size_t stagger)
{
    return (char *)round_up((uintptr_t)base + 1, boundary) + stagger;
}

/* Protecting a huge page costs no more than a small one. The advice covers all of glibc's mapping,
 * which realloc could not move if it were split. */
static void advise_block(char *base)
{
    if (next.is_glibc && glibc_header(base) & GLIBC_IS_MAPPED)
        ask_for_huge_pages(page_start((uintptr_t)base),
                           (uintptr_t)base + next.malloc_usable_size(base));
}

/* Without a record, free could not find the base, so then the block moves there. */
static void *record_padded(char *base, char *start, size_t bytes)
{
    if (!blocks_add(&(struct block){.start = start, .bytes = bytes, .lead = start - base}))
        return memmove(base, start, bytes);
    /* If libc's own free is called on it, by RTLD_DEEPBIND say, it stops at this header. */
    ((size_t *)start)[-1] = 0;
    padded_below += bytes < ALWAYS_PADDED_BYTES;
    return start;
}

static void *allocate_padded(size_t bytes, size_t alignment, bool zeroes)
{
    const size_t boundary = page_end(alignment), stagger = next_stagger(alignment);
    char *base = obtain(padded_bytes(bytes, boundary, stagger), zeroes);
    if (!base) return NULL;
    if (bytes >= HUGE_BYTES) advise_block(base);
    void *start = record_padded(base, padded_start(base, boundary, stagger), bytes);
    if ((uintptr_t)start % alignment == 0) return start;
    next.free(base);
    return refuse(ENOMEM);
}

/* The allocator may grow it in place, or move its pages and not its bytes. */
static void *resize_padded(const struct block *old, size_t bytes)
{
    const size_t page = (size_t)getpagesize(), stagger = (uintptr_t)old->start % page;
    const size_t request = padded_bytes(bytes, page, stagger);
    char *base = old->start - old->lead;
    if (request != padded_bytes(old->bytes, page, stagger)) {
        if (!(base = next.realloc(base, request))) return NULL;
        if (bytes >= HUGE_BYTES) advise_block(base);
    }
    char *start = padded_start(base, page, stagger);
    if (start != base + old->lead)
        memmove(start, base + old->lead, bytes < old->bytes ? bytes : old->bytes);
    return record_padded(base, start, bytes);
}

/* ---- Either kind ---- */

__attribute__((noinline)) static void *allocate_anew(size_t bytes, size_t alignment, bool zeroes)
{
    if (!is_ready()) return refuse(ENOMEM);
    if (next.is_glibc && spares->room < SPARE_LIMIT) spares_prepare();
    return wants_padding(bytes, alignment) ? allocate_padded(bytes, alignment, zeroes)
                                           : allocate_plain(bytes, alignment, zeroes);
}

/* A short way, for a thread that has room for spares, and so has glibc behind it. */
__attribute__((noinline)) static void *allocate_small(size_t bytes)
{
    return record(next.malloc(class_bytes(class_of(bytes))), bytes);
}

static inline void *allocate(size_t bytes, bool zeroes)
{
    if (bytes >= SMALL_LIMIT) return allocate_anew(bytes, 1, zeroes);
    void *start = spare_take(class_of(bytes));
    if (!start && !zeroes && spares->room >= SPARE_LIMIT) return allocate_small(bytes);
    if (!start) return allocate_anew(bytes, 1, zeroes);
    return record(zeroes ? memset(start, 0, bytes) : start, bytes);
}

static void forget(const struct block *block, bool keeps)
{
    blocks_remove(block);
    if (block->lead && block->bytes < ALWAYS_PADDED_BYTES && padded_below) padded_below--;
    if (block->is_lent) heap_retire(block->start, block->bytes, keeps);
}

static void release_forgotten(const struct block *block)
{
    const size_t page = (size_t)getpagesize(), stagger = (uintptr_t)block->start % page;
    const size_t request = block->lead ? padded_bytes(block->bytes, page, stagger) : block->bytes;
    char *base = block->start - block->lead;
    if (request >= SPARE_LIMIT || !spare_put(base, class_of(request))) next.free(base);
}

__attribute__((noinline)) static void release(void *start)
{
    struct block block;
    if (!start || !is_ready()) return;
    if (blocks_get(start, &block)) {
        forget(&block, false);
        release_forgotten(&block);
    } else {
        spares_release(); /* so that glibc can tell if it is freed twice */
        next.free(start);
    }
}

static bool resizes_in_allocator(const struct block *old, size_t bytes)
{
    if (!old->lead) return !wants_padding(bytes, 1) && (!next.is_glibc || bytes > FINE_BYTES);
    const size_t page = (size_t)getpagesize();
    return wants_padding(bytes, 1) && old->lead <= page + (uintptr_t)old->start % page;
}

static void *resize_forgotten(const struct block *old, size_t bytes)
{
    if (next.is_glibc && !old->lead && bytes < SPARE_LIMIT && old->bytes < SPARE_LIMIT &&
        class_of(bytes) == class_of(old->bytes) && next.malloc_usable_size(old->start) >= bytes)
        return record(old->start, bytes);
    if (resizes_in_allocator(old, bytes))
        return old->lead ? resize_padded(old, bytes)
                         : record(next.realloc(old->start, request_for(bytes)), bytes);
    void *start = allocate(bytes, false);
    if (!start) return NULL;
    memcpy(start, old->start, bytes < old->bytes ? bytes : old->bytes);
    release_forgotten(old);
    return start;
}

static void *resize(void *start, size_t bytes)
{
    struct block old;
    if (!start) return allocate(bytes, false);
    if (!bytes) {
        release(start);
        return NULL;
    }
    if (!is_ready()) return refuse(ENOMEM);
    if (!blocks_get(start, &old)) return record(next.realloc(start, bytes), bytes);
    forget(&old, true);
    void *resized = resize_forgotten(&old, bytes);
    if (!resized) blocks_add(&old);
    return resized;
}

/* As glibc, this takes an alignment that is no power of 2 for the next that is. */
static void *allocate_aligned(size_t alignment, size_t bytes)
{
    if (alignment > SIZE_MAX / 2 + 1) return refuse(EINVAL);
    size_t power = sizeof(void *);
    while (power < alignment) power *= 2;
    if (bytes < SMALL_LIMIT && (uintptr_t)spares->lists[class_of(bytes)] % power == 0) {
        void *start = spare_take(class_of(bytes));
        if (start) return record(start, bytes);
    }
    return allocate_anew(bytes, power, false);
}

/* ---- What the program calls ---- */

EXPORTED void *malloc(size_t bytes)
{
    return allocate(bytes, false);
}

EXPORTED void free(void *start)
{
    small_slot *slot = small_slot_of((uintptr_t)start);
    const size_t bytes = slot ? LOAD(slot) ^ small_tag((uintptr_t)start) : SMALL_LIMIT;
    if (__builtin_expect(bytes >= SMALL_LIMIT, 0)) {
        release(start);
        return;
    }
    STORE(slot, 0);
    if (!spare_put(start, class_of(bytes))) next.free(start);
}

EXPORTED void *calloc(size_t count, size_t each)
{
    size_t bytes;
    return __builtin_mul_overflow(count, each, &bytes) ? refuse(ENOMEM) : allocate(bytes, true);
}

EXPORTED void *realloc(void *start, size_t bytes)
{
    return resize(start, bytes);
}

EXPORTED void *reallocarray(void *start, size_t count, size_t each)
{
    size_t bytes;
    return __builtin_mul_overflow(count, each, &bytes) ? refuse(ENOMEM) : realloc(start, bytes);
}

EXPORTED void *memalign(size_t alignment, size_t bytes)
{
    return allocate_aligned(alignment, bytes);
}

EXPORTED void *aligned_alloc(size_t alignment, size_t bytes)
{
    return allocate_aligned(alignment, bytes);
}

EXPORTED int posix_memalign(void **out, size_t alignment, size_t bytes)
{
    if (alignment < sizeof(void *) || alignment & (alignment - 1)) return EINVAL;
    void *start = allocate_aligned(alignment, bytes);
    if (!start) return ENOMEM;
    *out = start;
    return 0;
}

EXPORTED void *valloc(size_t bytes)
{
    return allocate_aligned((size_t)getpagesize(), bytes);
}

EXPORTED void *pvalloc(size_t bytes)
{
    if (bytes > PTRDIFF_MAX) return refuse(ENOMEM);
    return allocate_aligned((size_t)getpagesize(), page_end(bytes));
}

/* A device has only the bytes that were asked for. */
EXPORTED size_t malloc_usable_size(void *start)
{
    struct block block;
    if (blocks_get(start, &block)) return block.bytes;
    return is_ready() ? next.malloc_usable_size(start) : 0;
}

DECLARE_NEXT(malloc_trim);

EXPORTED int malloc_trim(size_t pad)
{
    spares_release();
    return NEXT(malloc_trim)(pad);
}
