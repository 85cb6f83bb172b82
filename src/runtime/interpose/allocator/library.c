/* Starts the library, and asks each kind of memory in turn who holds an address. */
#include "runtime/interpose/allocator/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/syscall.h>

static allocation_retirer *retirer;
static uintptr_t libweft_code, libweft_code_bytes;

/* Blocks are not seen if dlopen brought this library, or if another allocator comes first, as
 * valgrind's does. Unless they and libc's other calls are seen, nothing may stay on a device. */
static bool sees_heap, sees_ends;

void *next_function(void *_Atomic *known, const char *name)
{
    void *function = LOAD(known);
    if (function) return function;
    function = dlsym(RTLD_NEXT, name);
    STORE(known, function);
    return function;
}

void retire(const void *start, size_t bytes, bool keeps)
{
    if (retirer) retirer(start, bytes, keeps);
}

bool is_libwefts(const void *code)
{
    return (uintptr_t)code - libweft_code < libweft_code_bytes;
}

static int find_libweft(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    if (!*object->dlpi_name) return 0;
    for (const ElfW(Phdr) *s = object->dlpi_phdr; s < object->dlpi_phdr + object->dlpi_phnum; s++) {
        const uintptr_t start = object->dlpi_addr + s->p_vaddr;
        if (s->p_type != PT_LOAD || (uintptr_t)retirer - start >= s->p_memsz) continue;
        libweft_code = start;
        libweft_code_bytes = s->p_memsz;
        return 1;
    }
    return 0;
}

void *own_pages_map(size_t bytes)
{
    const int error = errno;
    void *start = (void *)syscall(SYS_mmap, NULL, bytes, (long)(PROT_READ | PROT_WRITE),
                                  (long)(MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE), -1L, 0L);
    errno = error;
    return start == MAP_FAILED ? NULL : start;
}

void own_pages_unmap(void *start, size_t bytes)
{
    syscall(SYS_munmap, start, bytes);
}

void ask_for_huge_pages(uintptr_t low, uintptr_t high)
{
    const int error = errno;
    syscall(SYS_madvise, low, high - low, MADV_HUGEPAGE);
    errno = error;
}

void allocation_exclude(struct allocation *allocation, uintptr_t address, uintptr_t low,
                        uintptr_t high)
{
    uintptr_t start = (uintptr_t)allocation->start, end = allocation_end(allocation);
    if (high <= address && high > start) start = high;
    if (low > address && low < end) end = low;
    allocation->start = (char *)start;
    allocation->bytes = end - start;
}

/* A thread's stack may lie in a block or a mapping, so it comes first. */
static bool find_owner(uintptr_t address, struct allocation *found)
{
    if (stack_find_marked(address, found)) return true;
    if (stack_find_unmarked(address, found)) return sanitizer_exclude_redzones(address, found);
    if (sees_heap && heap_find(address, found)) return true;
    /* An unseen allocator's blocks may straddle its mappings. */
    if (sees_ends && mapping_find(address, found)) return true;
    if (static_find(address, found)) return sanitizer_exclude_redzones(address, found);
    return memcheck_find(address, found);
}

static bool find(const void *pointer, struct allocation *found)
{
    const uintptr_t address = (uintptr_t)pointer, frame = (uintptr_t)__builtin_frame_address(0);
    if (!find_owner(address, found) || !protections_apply(address, found)) return false;
    const bool is_coroutines_stack = frame - (uintptr_t)found->start < found->bytes;
    found->may_stay &= sees_ends && !is_coroutines_stack;
    return true;
}

/* Tries the malloc that the program calls, whosever it is. */
static bool is_malloc_wrapped(void *program)
{
    void *(*allocate)(size_t) = (void *(*)(size_t))dlsym(program, "malloc");
    void (*release)(void *) = (void (*)(void *))dlsym(program, "free");
    void *block = allocate(64);
    struct allocation found;
    const bool is_wrapped = heap_find((uintptr_t)block, &found);
    release(block);
    return is_wrapped;
}

__attribute__((constructor)) static void start(void)
{
    const int error = errno;
    void *program = dlopen(NULL, RTLD_LAZY);
    sees_heap = program && (is_malloc_wrapped(program) || sanitizer_watch_heap());
    sees_ends = sees_heap && dlsym(program, "weft_abi_stack_begin");
    dlerror();
    if (sees_ends) statics_ask_for_huge_pages();
    retirer = weft_abi_allocations_attach(find);
    dl_iterate_phdr(find_libweft, NULL);
    errno = error;
}
