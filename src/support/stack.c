/* A thread whose own stack is too small switches to a spare one, which it keeps until it ends. Only
 * the pages that a kernel touches take memory. */
#include "support/stack.h"

#include <pthread.h>
#include <stdint.h>
#include <sys/mman.h>
#include <ucontext.h>

/* A multiple of every size of page. The lowest of a spare stack is its guard. */
enum { UNIT_BYTES = 1 << 20 };

static _Thread_local struct stacks {
    bool is_measured;
    uintptr_t low, high; /* the thread's own */
    char *spare;
    size_t spare_bytes;
    void (*function)(void *);
    void *context;
} stacks;

static pthread_key_t releaser;
static bool has_releaser;

static void measure(struct stacks *own)
{
    pthread_attr_t attributes;
    void *low;
    size_t bytes;
    own->is_measured = true;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return;
    if (pthread_attr_getstack(&attributes, &low, &bytes) == 0) {
        own->low = (uintptr_t)low;
        own->high = own->low + bytes;
    }
    pthread_attr_destroy(&attributes);
}

/* A coroutine's stack is not the thread's, and its size cannot be known. */
static bool has_room(struct stacks *own, size_t bytes)
{
    const uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    if (!own->is_measured) measure(own);
    return here > own->low && here < own->high && here - own->low >= bytes;
}

static void release(void *opaque)
{
    struct stacks *own = opaque;
    if (own->spare) munmap(own->spare, own->spare_bytes);
    own->spare = NULL;
    own->spare_bytes = 0;
}

static void make_releaser(void)
{
    has_releaser = pthread_key_create(&releaser, release) == 0;
}

static bool reserve(struct stacks *own, size_t bytes)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    bytes = (bytes / UNIT_BYTES + 2) * UNIT_BYTES;
    if (bytes <= own->spare_bytes) return true;
    pthread_once(&once, make_releaser);
    if (!has_releaser || pthread_setspecific(releaser, own) != 0) return false;
    release(own);
    char *spare = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (spare == MAP_FAILED) return false;
    mprotect(spare, UNIT_BYTES, PROT_NONE);
    own->spare = spare;
    own->spare_bytes = bytes;
    return true;
}

static void enter(void)
{
    stacks.function(stacks.context);
}

static bool call_on_spare(struct stacks *own)
{
    ucontext_t caller, callee;
    if (getcontext(&callee) != 0) return false;
    callee.uc_stack =
        (stack_t){.ss_sp = own->spare + UNIT_BYTES, .ss_size = own->spare_bytes - UNIT_BYTES};
    callee.uc_link = &caller;
    makecontext(&callee, enter, 0);
    return swapcontext(&caller, &callee) == 0;
}

bool stack_call(size_t bytes, void (*function)(void *), void *context)
{
    struct stacks *own = &stacks;
    if (has_room(own, bytes)) {
        function(context);
        return true;
    }
    own->function = function;
    own->context = context;
    return reserve(own, bytes) && call_on_spare(own);
}
