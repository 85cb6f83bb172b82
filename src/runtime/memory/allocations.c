/* Where libweft meets libweft_loops. */
#include "runtime/memory/allocations.h"

#include <stdatomic.h>

static allocation_finder *_Atomic attached;

bool allocation_find(const void *pointer, struct allocation *found)
{
    allocation_finder *finder = atomic_load(&attached);
    return finder && finder(pointer, found);
}
