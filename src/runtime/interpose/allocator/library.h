/* libweft_loops, which -fweft-loops links ahead of libc. It knows where each piece of the program's
 * memory starts and ends, and tells libweft before a piece that a launch has used ends.
 *
 * A piece is "lent" once allocation_find has returned it. Only the end of a lent one costs more
 * than a few instructions. */
#ifndef WEFT_RUNTIME_INTERPOSE_ALLOCATOR_LIBRARY_H
#define WEFT_RUNTIME_INTERPOSE_ALLOCATOR_LIBRARY_H

#include <stdatomic.h>
#include <stdint.h>
#include <unistd.h>

#include "runtime/memory/allocations.h"

#define EXPORTED __attribute__((visibility("default")))

#define LOAD(place) atomic_load_explicit(place, memory_order_relaxed)
#define STORE(place, value) atomic_store_explicit(place, value, memory_order_relaxed)

/* The other models of thread-local storage may call malloc. */
#define PER_THREAD _Thread_local __attribute__((tls_model("initial-exec")))

/* The definition of a function that this library hides. NEXT(name) needs a DECLARE_NEXT(name). */
#define DECLARE_NEXT(name) static void *_Atomic next_##name
#define NEXT(name) ((__typeof__(&(name)))next_function(&next_##name, #name))
void *next_function(void *_Atomic *known, const char *name);

/* As host_retire. */
void retire(const void *start, size_t bytes, bool keeps);

bool is_libwefts(const void *code);

/* Zeros from the kernel, past every wrapper, or NULL. Only touched pages take memory. */
void *own_pages_map(size_t bytes);
void own_pages_unmap(void *start, size_t bytes);

/* For memory of HUGE_BYTES or more. `low` starts a page. */
enum { HUGE_BYTES = 4 << 20 };
void ask_for_huge_pages(uintptr_t low, uintptr_t high);

static inline uintptr_t round_up(uintptr_t value, size_t power_of_2)
{
    return (value + power_of_2 - 1) & ~(uintptr_t)(power_of_2 - 1);
}

static inline uintptr_t page_end(uintptr_t address)
{
    return round_up(address, (size_t)getpagesize());
}

static inline uintptr_t page_start(uintptr_t address)
{
    return address & ~((uintptr_t)getpagesize() - 1);
}

static inline uintptr_t allocation_end(const struct allocation *allocation)
{
    return (uintptr_t)allocation->start + allocation->bytes;
}

/* Takes the bytes from `low` to `high` out of an allocation, and all beyond them as seen from
 * `address`, which is not among them. */
void allocation_exclude(struct allocation *allocation, uintptr_t address, uintptr_t low,
                        uintptr_t high);

/* Each kind of memory has a function that is as allocation_find. */

/* malloc.c */
bool heap_find(uintptr_t address, struct allocation *found);
void heap_retire(const void *start, size_t bytes, bool keeps);

/* mappings.c */
bool mapping_find(uintptr_t address, struct allocation *found);
/* Amends any allocation for what the program has asked of mprotect. False if it cannot be read. */
bool protections_apply(uintptr_t address, struct allocation *found);
void protections_forget(const void *start, size_t bytes);

/* statics.c */
bool static_find(uintptr_t address, struct allocation *found);
void statics_ask_for_huge_pages(void);

/* stacks.c */
bool stack_find_marked(uintptr_t address, struct allocation *found);
bool stack_find_unmarked(uintptr_t address, struct allocation *found);

/* checkers.c */
bool sanitizer_watch_heap(void); /* false if the program has no sanitizer with an allocator */
bool sanitizer_exclude_redzones(uintptr_t address, struct allocation *found);
bool memcheck_find(uintptr_t address, struct allocation *found);

#endif
