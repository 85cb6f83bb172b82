/* The program's mappings, and the protection that it has asked for on any memory.
 *
 * A record is erased before its system call and added after it, so that no thread finds one for
 * addresses that another has been given meanwhile. */
#undef _TIME_BITS
#undef _FILE_OFFSET_BITS /* which would rename mmap */
#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "runtime/interpose/allocator/ranges.h"
#include "runtime/interpose/allocator/remap.h"

/* The values of `mappings`. */
enum {
    PRESENT = 1,
    OF_FILE = 2,
    EXPOSED = 4, /* others reach it unseen, or its pages cannot be protected one by one */
    /* The program placed it, so that it may be one array with its neighbour on that side. */
    JOINS_BELOW = 8,
    JOINS_ABOVE = 16,
};

/* The values of `protections` are the PROT_ flags, with this one. */
enum { ASKED = 1 << 8, PLAIN = ASKED | PROT_READ | PROT_WRITE };

static struct ranges mappings, protections;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static PER_THREAD bool has_lock;

/* A change went unrecorded. From then on no mapping is found, and nothing stays on a device. */
static atomic_bool is_lost;

/* False for a signal handler that has interrupted this very file. */
static bool enter(void)
{
    if (has_lock) is_lost = true;
    if (is_lost) return false;
    has_lock = true;
    pthread_mutex_lock(&lock);
    return true;
}

static void leave(void)
{
    pthread_mutex_unlock(&lock);
    has_lock = false;
}

/* Taking the lock for a fork could deadlock with an allocator that takes its own later. */
static void after_fork_in_child(void)
{
    if (pthread_mutex_trylock(&lock) == 0)
        pthread_mutex_unlock(&lock);
    else
        is_lost = true;
}

__attribute__((constructor)) static void start_mappings(void)
{
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

static void set(struct ranges *ranges, const void *start, size_t bytes, unsigned value)
{
    const struct range range = {(uintptr_t)start, page_end((uintptr_t)start + bytes), value};
    if (!enter()) return;
    if (!ranges_set(ranges, range)) is_lost = true;
    leave();
}

static struct range get(const struct ranges *ranges, const void *pointer)
{
    if (!enter()) return (struct range){0};
    const struct range range = ranges_get(ranges, (uintptr_t)pointer);
    leave();
    return range;
}

static void record(const void *start, size_t bytes, unsigned kind, unsigned protection)
{
    set(&protections, start, bytes, protection == PLAIN ? 0 : protection);
    set(&mappings, start, bytes, kind);
}

static unsigned protection_of(int flags)
{
    return ASKED | (flags & (PROT_READ | PROT_WRITE | PROT_EXEC));
}

void protections_forget(const void *start, size_t bytes)
{
    const uintptr_t low = page_end((uintptr_t)start), high = (uintptr_t)start + bytes;
    if (low < page_start(high)) set(&protections, (void *)low, page_start(high) - low, 0);
}

/* ---- Finding ---- */

static bool is_past_file(uintptr_t address)
{
    char byte;
    const struct iovec to = {&byte, 1}, from = {(void *)address, 1};
    return syscall(SYS_process_vm_readv, getpid(), &to, 1L, &from, 1L, 0L) < 0 && errno == EFAULT;
}

/* A mapping may be longer than its file, and to read the rest would raise SIGBUS. Such a one is
 * measured again for each launch, since the file may grow. */
static bool end_with_file(uintptr_t address, struct allocation *found)
{
    const size_t page = (size_t)getpagesize();
    uintptr_t low = page_start(address), high = page_start(allocation_end(found) - 1);
    if (!is_past_file(high)) return true;
    if (is_past_file(low)) return false;
    while (high - low > page) {
        const uintptr_t middle = page_start(low + (high - low) / 2);
        *(is_past_file(middle) ? &high : &low) = middle;
    }
    allocation_exclude(found, address, high, UINTPTR_MAX);
    found->may_stay = false;
    return true;
}

static bool are_one(const struct range *lower, const struct range *upper)
{
    return lower->high == upper->low && !((lower->value ^ upper->value) & EXPOSED) &&
           (lower->value & JOINS_ABOVE || upper->value & JOINS_BELOW);
}

static struct range whole_mapping(uintptr_t address)
{
    struct range whole = ranges_get(&mappings, address);
    if (!whole.value) return whole;
    const struct range *items = mappings.items;
    const size_t index = ranges_search(&mappings, address);
    for (size_t i = index; i > 0 && are_one(&items[i], &items[i - 1]); i--) {
        whole.high = items[i - 1].high;
        whole.value |= items[i - 1].value;
    }
    for (size_t i = index + 1; i < mappings.count && are_one(&items[i], &items[i - 1]); i++) {
        whole.low = items[i].low;
        whole.value |= items[i].value;
    }
    return whole;
}

bool mapping_find(uintptr_t address, struct allocation *found)
{
    if (!enter()) return false;
    const struct range whole = whole_mapping(address);
    leave();
    if (!whole.value) return false;
    *found = (struct allocation){.start = (char *)whole.low,
                                 .bytes = whole.high - whole.low,
                                 .kind = ALLOCATION_MAPPED,
                                 .may_stay = !(whole.value & EXPOSED),
                                 .owns_pages = true};
    return protections_apply(address, found) &&
           (!(whole.value & OF_FILE) || end_with_file(address, found));
}

/* Weft would give protected pages back as plain ones, so only those may stay, or read-only ones. */
static void weigh_protections(struct allocation *found)
{
    const uintptr_t low = (uintptr_t)found->start, high = allocation_end(found);
    size_t read_only_bytes = 0;
    bool has_writable = false, has_odd = false;
    for (size_t i = ranges_search(&protections, high - 1);
         i < protections.count && protections.items[i].high > low; i++) {
        const struct range *each = &protections.items[i];
        has_odd |= each->value != PLAIN;
        if (each->value & PROT_WRITE)
            has_writable = true;
        else
            read_only_bytes +=
                (each->high < high ? each->high : high) - (each->low > low ? each->low : low);
    }
    if (found->is_read_only && has_writable) found->is_read_only = found->may_stay = false;
    if (read_only_bytes == found->bytes) found->is_read_only = true;
    if (has_odd && !found->is_read_only) found->may_stay = false;
}

bool protections_apply(uintptr_t address, struct allocation *found)
{
    if (!enter()) {
        found->may_stay = false;
        return true;
    }
    bool is_readable = true;
    for (size_t i = ranges_search(&protections, allocation_end(found) - 1);
         i < protections.count && protections.items[i].high > (uintptr_t)found->start; i++) {
        const struct range *each = &protections.items[i];
        if (each->value & (PROT_READ | PROT_WRITE)) continue;
        is_readable &= address < each->low || address >= each->high;
        allocation_exclude(found, address, each->low, each->high);
    }
    if (is_readable) weigh_protections(found);
    leave();
    return is_readable;
}

/* ---- What the program calls ---- */

/* With the byte on each side, since what is found there may now reach further. */
static void retire_around(const void *start, size_t bytes)
{
    retire((const char *)start - 1, page_end(bytes) + 2, true);
}

/* A placed mapping that ends just where the one that it replaces did reaches no further. */
static unsigned joins_of(const char *start, size_t bytes)
{
    const char *end = start + page_end(bytes);
    const struct range first = get(&mappings, start), last = get(&mappings, end - 1);
    return (first.low == (uintptr_t)start ? first.value & JOINS_BELOW : JOINS_BELOW) |
           (last.high == (uintptr_t)end ? last.value & JOINS_ABOVE : JOINS_ABOVE);
}

DECLARE_NEXT(mmap);

EXPORTED void *mmap(void *wanted, size_t bytes, int protection, int flags, int file, off_t offset)
{
    if (flags & MAP_FIXED) retire(wanted, page_end(bytes), true);
    void *start = NEXT(mmap)(wanted, bytes, protection, flags, file, offset);
    if (start == MAP_FAILED) return start;
    const bool is_exposed = flags & (MAP_SHARED | MAP_HUGETLB | MAP_GROWSDOWN | MAP_STACK);
    record(start, bytes,
           PRESENT | (flags & MAP_ANONYMOUS ? 0 : OF_FILE) |
               (start == wanted ? joins_of(start, bytes) : 0) | (is_exposed ? EXPOSED : 0),
           protection_of(protection));
    if (start == wanted && protection != PROT_NONE) retire_around(start, bytes);
    return start;
}

EXPORTED __typeof__(mmap) mmap64 __attribute__((alias("mmap")));

/* If not, the call will fail, and must change nothing. */
static bool are_pages(const void *start, size_t bytes)
{
    return (uintptr_t)start == page_start((uintptr_t)start) && bytes < (size_t)1 << 47;
}

DECLARE_NEXT(munmap);

EXPORTED int munmap(void *start, size_t bytes)
{
    if (are_pages(start, bytes)) {
        record(start, bytes, 0, 0);
        retire(start, page_end(bytes), false);
    }
    return NEXT(munmap)(start, bytes);
}

static bool is_one_private_mapping(const void *start, size_t bytes)
{
    if (!enter()) return false;
    const struct range whole = whole_mapping((uintptr_t)start);
    leave();
    struct allocation part = {.start = (char *)start, .bytes = page_end(bytes), .may_stay = true};
    return bytes && !(whole.value & EXPOSED) && allocation_end(&part) <= whole.high &&
           protections_apply((uintptr_t)start, &part) && part.may_stay && part.bytes >= bytes;
}

DECLARE_NEXT(mremap);

EXPORTED void *mremap(void *start, size_t bytes, size_t new_bytes, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    void *wanted = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(rest, void *) : NULL;
    va_end(rest);
    if (!are_pages(start, bytes)) return NEXT(mremap)(start, bytes, new_bytes, flags, wanted);
    const unsigned kind = get(&mappings, start).value, protection = get(&protections, start).value;
    const unsigned plain = kind & ~(unsigned)(JOINS_BELOW | JOINS_ABOVE);
    const unsigned in_place = kind ? plain | joins_of(start, bytes) : 0;
    const bool may_be_split = is_one_private_mapping(start, bytes);
    record(start, bytes, 0, 0);
    retire(start, page_end(bytes), true);
    if (flags & MREMAP_FIXED) retire(wanted, page_end(new_bytes), true);

    void *moved = NEXT(mremap)(start, bytes, new_bytes, flags, wanted);
    if (moved == MAP_FAILED && errno == EFAULT && may_be_split)
        moved = remap_in_pieces(start, page_end(bytes), page_end(new_bytes), flags, wanted);
    if (moved == MAP_FAILED ? errno != EFAULT : flags & MREMAP_DONTUNMAP)
        record(start, bytes, in_place, protection);
    if (moved == MAP_FAILED) return moved;
    const unsigned elsewhere = kind && moved == wanted ? plain | joins_of(moved, new_bytes) : plain;
    record(moved, new_bytes, moved == start ? in_place : elsewhere, protection);
    return moved;
}

static void before_protecting(void *start, size_t bytes)
{
    struct allocation block;
    heap_find((uintptr_t)start, &block); /* a lent block's protections are forgotten with it */
    retire(start, page_end(bytes), true);
}

static int after_protecting(int result, void *start, size_t bytes, int flags)
{
    if (result != 0) return result;
    const bool was_unreadable = get(&protections, start).value == ASKED;
    set(&protections, start, bytes, protection_of(flags));
    if (was_unreadable) retire_around(start, bytes);
    return 0;
}

DECLARE_NEXT(mprotect);

EXPORTED int mprotect(void *start, size_t bytes, int flags)
{
    before_protecting(start, bytes);
    return after_protecting(NEXT(mprotect)(start, bytes, flags), start, bytes, flags);
}

DECLARE_NEXT(pkey_mprotect);

EXPORTED int pkey_mprotect(void *start, size_t bytes, int flags, int key)
{
    before_protecting(start, bytes);
    return after_protecting(NEXT(pkey_mprotect)(start, bytes, flags, key), start, bytes, flags);
}

static bool is_only_a_hint(int advice)
{
    return advice == MADV_NORMAL || advice == MADV_RANDOM || advice == MADV_SEQUENTIAL ||
           advice == MADV_WILLNEED || advice == MADV_HUGEPAGE || advice == MADV_NOHUGEPAGE ||
           advice == MADV_DONTDUMP || advice == MADV_DODUMP;
}

DECLARE_NEXT(madvise);

EXPORTED int madvise(void *start, size_t bytes, int advice)
{
    if (!is_only_a_hint(advice)) retire(start, page_end(bytes), true);
    return NEXT(madvise)(start, bytes, advice);
}

DECLARE_NEXT(shmat);

EXPORTED void *shmat(int id, const void *wanted, int flags)
{
    struct shmid_ds segment;
    void *start = NEXT(shmat)(id, wanted, flags);
    if (start != (void *)-1 && shmctl(id, IPC_STAT, &segment) == 0)
        record(start, segment.shm_segsz, PRESENT | EXPOSED,
               flags & SHM_RDONLY ? protection_of(PROT_READ) : PLAIN);
    return start;
}

DECLARE_NEXT(shmdt);

EXPORTED int shmdt(const void *start)
{
    const struct range segment = get(&mappings, start);
    if (segment.low == (uintptr_t)start && segment.value & EXPOSED)
        record(start, segment.high - segment.low, 0, 0);
    return NEXT(shmdt)(start);
}
