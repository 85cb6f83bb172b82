/* Where libweft meets libweft_loops. */
#include "runtime/memory/allocations.h"

#include <errno.h>

#include "runtime/loops/hints.h"
#include "runtime/memory/host.h"

static allocation_finder *_Atomic attached;

bool allocation_find(const void *pointer, struct allocation *found)
{
    allocation_finder *finder = atomic_load(&attached);
    const int error = errno;
    const bool is_found = finder && finder(pointer, found);
    errno = error;
    return is_found;
}

bool allocations_are_known(void)
{
    return atomic_load(&attached) != NULL;
}

allocation_retirer *weft_abi_allocations_attach(allocation_finder *finder)
{
    atomic_store(&attached, finder);
    hints_bind();
    return host_retire;
}
