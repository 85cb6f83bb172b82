/* Moves a mapping one piece at a time. Its last page is a piece of its own, and does the growing.
 */
#include "runtime/interpose/allocator/remap.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "runtime/interpose/allocator/library.h"

static bool remap(char *start, size_t bytes, size_t new_bytes, int flags, void *wanted)
{
    return syscall(SYS_mremap, start, bytes, new_bytes, (long)flags, wanted) != -1;
}

/* The page after these bytes is mapped, so no part of them can grow, and the error tells whether
 * that part is in one piece. */
static size_t first_piece(char *start, size_t bytes)
{
    const size_t page = (size_t)getpagesize();
    size_t whole = 1, split = bytes / page + 1;
    while (split - whole > 1) {
        const size_t pages = (whole + split) / 2;
        remap(start, pages * page, (pages + 1) * page, 0, NULL);
        *(errno == EFAULT ? &split : &whole) = pages;
    }
    return whole * page;
}

/* Returns how many of the bytes it moved. */
static size_t move_pieces(char *start, size_t bytes, int flags, char *to)
{
    size_t done = 0;
    while (done < bytes) {
        const size_t piece = first_piece(start + done, bytes - done);
        if (!remap(start + done, piece, piece, flags | MREMAP_FIXED, to + done)) break;
        done += piece;
    }
    return done;
}

void *remap_in_pieces(char *start, size_t bytes, size_t new_bytes, int flags, void *wanted)
{
    const size_t page = (size_t)getpagesize();
    if (new_bytes < bytes) own_pages_unmap(start + new_bytes, bytes - new_bytes);
    const size_t body = (bytes < new_bytes ? bytes : new_bytes) - page;
    if (!(flags & (MREMAP_FIXED | MREMAP_DONTUNMAP))) {
        if (remap(start + body, page, new_bytes - body, 0, NULL)) return start;
        if (!(flags & MREMAP_MAYMOVE)) return MAP_FAILED;
    }
    char *to = flags & MREMAP_FIXED ? wanted : own_pages_map(new_bytes);
    if (!to) {
        errno = ENOMEM;
        return MAP_FAILED;
    }
    const size_t done = move_pieces(start, body, flags, to);
    if (done == body &&
        remap(start + body, page, new_bytes - body, flags | MREMAP_FIXED, to + body))
        return to;
    move_pieces(to, done, MREMAP_MAYMOVE, start);
    own_pages_unmap(to + done, new_bytes - done);
    errno = ENOMEM;
    return MAP_FAILED;
}
