/* Buffers come straight from mmap, so that a page exists only once something touches it: a buffer
 * that lives on a GPU takes none, and on the CPU each lands near the thread that computes on it. */
#include "support/pages.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

enum { HUGE_PAGE_BYTES = 2 << 20, SMALLEST_PAGE_BYTES = 4096 };

static size_t round_up(size_t bytes, size_t unit)
{
    return (bytes + unit - 1) / unit * unit;
}

/* Arrays that start at the same offset in their pages compete for the same cache sets, and their
 * loads and stores look alike to the processor. Each step here is a page and five sixteenths. */
static size_t stagger(size_t bytes)
{
    static atomic_uint turn;
    enum { STEP_BYTES = 21 * 256, TURNS = 32 };
    if (bytes < SMALLEST_PAGE_BYTES) return 0;
    const size_t offset = atomic_fetch_add(&turn, 1) % TURNS * (size_t)STEP_BYTES;
    return bytes < HUGE_PAGE_BYTES ? offset % SMALLEST_PAGE_BYTES : offset;
}

char *pages_map(size_t bytes, struct pages *pages)
{
    if (bytes > PTRDIFF_MAX / 2) {
        errno = ENOMEM;
        return NULL;
    }
    /* The spare byte keeps a pointer just past the end out of any other object. */
    const size_t offset = stagger(bytes);
    const size_t length = round_up(offset + bytes + 1, (size_t)getpagesize());
    const size_t slack = bytes >= HUGE_PAGE_BYTES ? HUGE_PAGE_BYTES : 0;
    char *mapped =
        mmap(NULL, length + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) return NULL;

    char *start = mapped;
    if (slack) {
        start = (char *)round_up((uintptr_t)mapped, HUGE_PAGE_BYTES);
        if (start > mapped) munmap(mapped, start - mapped);
        munmap(start + length, mapped + slack - start);
        madvise(start, length, MADV_HUGEPAGE);
    }
    *pages = (struct pages){start, length};
    return start + offset;
}

void pages_revoke(struct pages *pages)
{
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE;
    if (mmap(pages->start, pages->bytes, PROT_NONE, flags, -1, 0) == MAP_FAILED)
        madvise(pages->start, pages->bytes, MADV_DONTNEED);
}

void pages_unmap(struct pages *pages)
{
    if (pages->start) munmap(pages->start, pages->bytes);
    *pages = (struct pages){0};
}

/* A page that is not resident was never touched, unless it went to swap. */
static bool never_touched(const char *start, size_t bytes)
{
    const size_t page = (size_t)getpagesize();
    const size_t lead = (uintptr_t)start % page;
    unsigned char resident[PAGES_PROBE_BYTES / SMALLEST_PAGE_BYTES + 2];
    if (mincore((void *)(start - lead), lead + bytes, resident) != 0) return false;
    for (size_t p = 0; p * page < lead + bytes; p++)
        if (resident[p] & 1) return false;
    struct sysinfo system;
    return sysinfo(&system) == 0 && system.freeswap == system.totalswap;
}

/* Reading an untouched page only maps the system's shared page of zeros. */
bool pages_are_blank(const char *start, size_t bytes)
{
    return never_touched(start, bytes) || (*start == 0 && memcmp(start, start + 1, bytes - 1) == 0);
}
