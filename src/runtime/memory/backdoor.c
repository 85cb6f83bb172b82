/* /proc/self/mem ignores protection, as it must for debuggers, but copies a page at a time. mremap
 * copies nothing, and with MREMAP_DONTUNMAP leaves no hole for another mapping to fall into.
 *
 * These calls go round libc, whose wrappers would take them for the program's. */
#include "runtime/memory/backdoor.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { HUGE_PAGE_BYTES = 2 << 20, DONT_UNMAP = 4 };

static bool can_write, can_move;

static pthread_mutex_t file_lock = PTHREAD_MUTEX_INITIALIZER;
static int file = -1;
static struct stat identity;

/* The program may have closed the descriptor, and have it for a file of its own by now. */
static bool file_is_open(void)
{
    struct stat now;
    return file >= 0 && fstat(file, &now) == 0 && now.st_dev == identity.st_dev &&
           now.st_ino == identity.st_ino;
}

/* It keeps off the standard streams, where a program that has closed one may yet print. */
static void open_file(void)
{
    file = (int)syscall(SYS_openat, AT_FDCWD, "/proc/self/mem", O_RDWR | O_CLOEXEC);
    if (file >= 0 && file <= STDERR_FILENO) {
        const int low = file;
        file = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        syscall(SYS_close, low);
    }
    if (file >= 0) fstat(file, &identity);
}

static int current_file(void)
{
    pthread_mutex_lock(&file_lock);
    if (!file_is_open()) open_file();
    const int open = file;
    pthread_mutex_unlock(&file_lock);
    return open;
}

bool backdoor_read(void *to, uintptr_t from, size_t bytes)
{
    return can_write && syscall(SYS_pread64, current_file(), to, bytes, from) == (long)bytes;
}

static bool write_through_file(uintptr_t to, const char *from, size_t bytes)
{
    const int open = current_file();
    for (size_t done = 0; done < bytes;) {
        const long step = syscall(SYS_pwrite64, open, from + done, bytes - done, to + done);
        if (step <= 0) return false;
        done += (size_t)step;
    }
    return true;
}

static long reserve(size_t bytes)
{
    return syscall(SYS_mmap, NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0L);
}

/* A free address that lies within its huge page as these do, so that whole tables of pages move. */
static uintptr_t place_like(struct span pages)
{
    const size_t bytes = span_bytes(pages) + HUGE_PAGE_BYTES;
    const long room = span_bytes(pages) >= HUGE_PAGE_BYTES ? reserve(bytes) : -1;
    if (room == -1) return 0;
    syscall(SYS_munmap, room, bytes);
    return (uintptr_t)room + (pages.low - (uintptr_t)room) % HUGE_PAGE_BYTES;
}

static bool move_back(char *taken, struct span pages)
{
    const size_t bytes = span_bytes(pages);
    return syscall(SYS_mremap, taken, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, pages.low) != -1;
}

static char *take_to(struct span pages, uintptr_t address, int flags)
{
    const size_t bytes = span_bytes(pages);
    const long moved =
        syscall(SYS_mremap, pages.low, bytes, bytes, MREMAP_MAYMOVE | DONT_UNMAP | flags, address);
    if (moved == -1) return NULL;
    char *taken = (char *)moved;
    if (rights_apply(span_at(taken, bytes), RIGHTS_ALL)) return taken;
    if (!move_back(taken, pages)) syscall(SYS_munmap, taken, bytes);
    return NULL;
}

char *backdoor_take(struct span pages)
{
    return can_move ? take_to(pages, place_like(pages), 0) : NULL;
}

/* The hole between them may be another's by now. */
static void unmap_margins(struct span reserved, struct span hole)
{
    syscall(SYS_munmap, reserved.low, hole.low - reserved.low);
    syscall(SYS_munmap, hole.high, reserved.high - hole.high);
}

char *backdoor_take_with_margins(struct span pages, struct span *reserved)
{
    const size_t page = (size_t)getpagesize(), bytes = span_bytes(pages);
    const size_t unit = bytes >= HUGE_PAGE_BYTES ? HUGE_PAGE_BYTES : page;
    const long room = can_move ? reserve(bytes + unit + page) : -1;
    if (room == -1) return NULL;
    *reserved = span_at((void *)room, bytes + unit + page);
    const uintptr_t low = reserved->low + page + (pages.low - reserved->low - page) % unit;
    if (!rights_apply((struct span){low - page, low}, RIGHTS_ALL) ||
        !rights_apply((struct span){low + bytes, low + bytes + page}, RIGHTS_ALL)) {
        syscall(SYS_munmap, room, span_bytes(*reserved));
        return NULL;
    }
    char *taken = take_to(pages, low, MREMAP_FIXED);
    if (!taken) unmap_margins(*reserved, (struct span){low, low + bytes});
    return taken;
}

void backdoor_return_with_margins(char *taken, struct span pages, struct span reserved)
{
    backdoor_return(taken, pages, RIGHTS_ALL);
    unmap_margins(reserved, span_at(taken, span_bytes(pages)));
}

bool backdoor_return(char *taken, struct span pages, enum rights rights)
{
    const struct span there = span_at(taken, span_bytes(pages));
    if (rights_apply(there, rights) && move_back(taken, pages)) return true;
    const bool is_written =
        rights_apply(there, RIGHTS_READ) && write_through_file(pages.low, taken, span_bytes(pages));
    syscall(SYS_munmap, taken, span_bytes(pages));
    return is_written;
}

/* One page is always in one range. */
static bool write_by_moving(struct span to, const char *from)
{
    const size_t size = (size_t)getpagesize();
    for (uintptr_t low = to.low - to.low % size; low < to.high; low += size) {
        const struct span page = {low, low + size}, part = spans_intersect(page, to);
        char *taken = backdoor_take(page);
        if (!taken) return false;
        memcpy(taken + (part.low - low), from + (part.low - to.low), span_bytes(part));
        if (!backdoor_return(taken, page, RIGHTS_NONE)) return false;
    }
    return true;
}

bool backdoor_write(uintptr_t to, const void *from, size_t bytes)
{
    return (can_write && write_through_file(to, from, bytes)) ||
           write_by_moving((struct span){to, to + bytes}, from);
}

/* The call reads the mask before it finds that it has no such operation. */
bool backdoor_is_needless(uintptr_t page)
{
    enum { NO_OPERATION = -1, MASK_BYTES = 8 };
    return syscall(SYS_rt_sigprocmask, NO_OPERATION, page, NULL, MASK_BYTES) != 0 &&
           errno == EINVAL;
}

bool backdoor_start(void)
{
    const size_t size = (size_t)getpagesize();
    const long trial = reserve(size);
    if (trial == -1) return false;
    const struct span page = span_at((void *)trial, size);
    can_write = write_through_file(page.low, "", 1);
    can_move = true;
    char *taken = backdoor_take(page);
    can_move = taken && backdoor_return(taken, page, RIGHTS_NONE);
    syscall(SYS_munmap, trial, size);
    return can_write || can_move;
}

/* The file is of the parent's memory. */
void backdoor_after_fork(void)
{
    pthread_mutex_init(&file_lock, NULL);
    if (file_is_open()) syscall(SYS_close, file);
    file = -1;
}
