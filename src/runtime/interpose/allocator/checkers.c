/* The heap under a sanitizer or valgrind, whose allocators come before this library's wrappers. */
#include <dlfcn.h>

#include "runtime/interpose/allocator/blocks.h"

#if __has_include(<valgrind/memcheck.h>)
#include <valgrind/memcheck.h>
#else
#define VALGRIND_GET_VBITS(start, bits, bytes) ((void)(start), (void)(bits), (void)(bytes), 0)
#endif

typedef void allocation_hook(const volatile void *start, size_t bytes);
typedef void release_hook(const volatile void *start);

static void *(*first_poisoned)(void *start, size_t bytes);

static void on_allocation(const volatile void *start, size_t bytes)
{
    if (start) blocks_add(&(struct block){.start = (char *)start, .bytes = bytes});
}

/* The data comes home, since this may be a realloc that has yet to copy it. */
static void on_release(const volatile void *start)
{
    struct block block;
    if (!blocks_get((const void *)start, &block)) return;
    blocks_remove(&block);
    if (block.is_lent) heap_retire(block.start, block.bytes, true);
}

bool sanitizer_watch_heap(void)
{
    int (*install)(allocation_hook *, release_hook *) =
        (__typeof__(install))dlsym(RTLD_DEFAULT, "__sanitizer_install_malloc_and_free_hooks");
    first_poisoned = (__typeof__(first_poisoned))dlsym(RTLD_DEFAULT, "__asan_region_is_poisoned");
    return install && install(on_allocation, on_release);
}

/* ASan puts them between variables, and Clang counts them in a symbol's size. */
bool sanitizer_exclude_redzones(uintptr_t address, struct allocation *found)
{
    if (!first_poisoned) return true;
    for (char *bad; (bad = first_poisoned(found->start, found->bytes));) {
        if ((uintptr_t)bad == address) return false;
        allocation_exclude(found, address, (uintptr_t)bad, (uintptr_t)bad + 1);
    }
    return true;
}

enum { PROBE_BYTES = 4096 };

/* Always false unless this is Memcheck. */
static bool is_addressable(uintptr_t start, size_t bytes)
{
    char bits[PROBE_BYTES];
    return VALGRIND_GET_VBITS(start, bits, bytes) == 1;
}

/* Memcheck has no hooks, but keeps bytes that cannot be addressed on both sides of each block. */
bool memcheck_find(uintptr_t address, struct allocation *found)
{
    if (!is_addressable(address, 1)) return false;
    uintptr_t low = address, high = address;
    for (size_t step = PROBE_BYTES; step; step /= 2) {
        while (is_addressable(low - step, step)) low -= step;
        while (is_addressable(high, step)) high += step;
    }
    *found =
        (struct allocation){.start = (char *)low, .bytes = high - low, .kind = ALLOCATION_HEAP};
    return true;
}
