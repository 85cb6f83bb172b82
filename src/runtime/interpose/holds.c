/* Holds that last for one call. */
#include "runtime/interpose/holds.h"

#include <errno.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Unlike pthread_cleanup_push, these need no setjmp, and glibc runs them at a longjmp too. */
void _pthread_cleanup_push(struct _pthread_cleanup_buffer *buffer, void (*routine)(void *),
                           void *argument);
void _pthread_cleanup_pop(struct _pthread_cleanup_buffer *buffer, int executes);

struct more_holds {
    struct more_holds *next;
    size_t count;
    struct host_hold holds[1020];
};

static void release(void *opaque)
{
    struct holds *holds = opaque;
    while (holds->more) {
        struct more_holds *more = holds->more;
        while (more->count) host_release(&more->holds[--more->count]);
        holds->more = more->next;
        syscall(SYS_munmap, more, sizeof *more);
    }
    while (holds->count) host_release(&holds->at_hand[--holds->count]);
}

void holds_begin(struct holds *holds)
{
    holds->count = 0;
    holds->more = NULL;
    _pthread_cleanup_push(&holds->cleanup, release, holds);
}

/* A signal handler may not call malloc, nor a wrapper of mmap. */
static struct more_holds *room_for_one(struct holds *holds)
{
    struct more_holds *more = holds->more;
    if (more && more->count < sizeof more->holds / sizeof *more->holds) return more;
    const int error = errno;
    more = (void *)syscall(SYS_mmap, NULL, sizeof *more, (long)(PROT_READ | PROT_WRITE),
                           (long)(MAP_PRIVATE | MAP_ANONYMOUS), -1L, 0L);
    errno = error;
    if (more == MAP_FAILED) return NULL;
    more->next = holds->more;
    return holds->more = more;
}

void holds_add(struct holds *holds, const void *start, size_t bytes, bool writes)
{
    if (!start || !bytes) return;
    if (bytes > UINTPTR_MAX - (uintptr_t)start) bytes = UINTPTR_MAX - (uintptr_t)start;
    if (holds->count < HOLDS_AT_HAND) {
        host_hold(&holds->at_hand[holds->count], start, bytes, writes);
        holds->count++;
        return;
    }
    struct more_holds *more = room_for_one(holds);
    if (!more) {
        holds_touch(start, bytes, writes);
        return;
    }
    host_hold(&more->holds[more->count], start, bytes, writes);
    more->count++;
}

void holds_end(struct holds *holds)
{
    _pthread_cleanup_pop(&holds->cleanup, true);
}

void holds_touch(const void *start, size_t bytes, bool writes)
{
    struct host_hold hold;
    host_hold(&hold, start, bytes, writes);
    host_release(&hold);
}
