/* The program's own memory, as libweft_loops knows it. Only -fweft-loops links that library, which
 * wraps the allocator, and which introduces itself to libweft as it is loaded. */
#ifndef WEFT_RUNTIME_MEMORY_ALLOCATIONS_H
#define WEFT_RUNTIME_MEMORY_ALLOCATIONS_H

#include <stdbool.h>
#include <stddef.h>

enum allocation_kind { ALLOCATION_HEAP, ALLOCATION_STATIC, ALLOCATION_MAPPED, ALLOCATION_STACK };

struct allocation {
    char *start;
    size_t bytes;
    enum allocation_kind kind;
    bool is_read_only;
    /* It may stay on a device, and the pages that lie wholly within it may be protected: it is
     * retired before it ends or its protection changes. Otherwise nobody will tell, or others can
     * reach it unseen, as with a shared mapping. Then it must be copied for each launch and
     * forgotten, and it may be wider than the program's object. */
    bool may_stay;
    /* Nothing else is in its first and last pages, so they may be protected too. */
    bool owns_pages;
};

/* The heap block, static object or segment, mapping or stack variable that holds this byte. Always
 * false in a program that was not linked with -fweft-loops. Any address is allowed. It reads none
 * of the program's data, and may be called with the runtime's lock. */
bool allocation_find(const void *pointer, struct allocation *found);

/* Whether it was. */
bool allocations_are_known(void);

typedef bool allocation_finder(const void *pointer, struct allocation *found);

/* As host_retire. */
typedef void allocation_retirer(const void *start, size_t bytes, bool keeps);

/* For libweft_loops alone. */
__attribute__((visibility("default"))) allocation_retirer *
weft_abi_allocations_attach(allocation_finder *finder);

#endif
