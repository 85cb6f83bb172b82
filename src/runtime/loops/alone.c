/* GOMP_parallel is rebound, and only in objects that have such regions. To export it would catch
 * the calls of libraries that have an OpenMP library of their own, and would let the linker drop
 * the real one. */
#include "runtime/loops/alone.h"

#include <dlfcn.h>

#include "runtime/interpose/rebind.h"
#include "runtime/loops/thread.h"

typedef void parallel_function(void (*body)(void *), void *data, unsigned threads, unsigned flags);

static _Atomic(any_function) real;

static void open_parallel(void (*body)(void *), void *data, unsigned threads, unsigned flags)
{
    if (threads == 1 && this_thread.opens_alone)
        body(data);
    else
        ((parallel_function *)real)(body, data, threads, flags);
}

/* What the loader binds the object's calls to. The library stays loaded, since `real` lasts. */
static any_function find_for(const void *address, const char *name)
{
    Dl_info info;
    any_function found = rebind_lookup(RTLD_DEFAULT, name);
    void *object =
        !found && dladdr(address, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (object) {
        found = rebind_lookup(object, name);
        dlclose(object);
    }
    if (!found || !dladdr((void *)found, &info)) return NULL;
    if (dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD)) return found;
    dlerror();
    return NULL;
}

void alone_bind(const weft_abi_region *region)
{
    static const char name[] = "GOMP_parallel";
    const any_function found = find_for(region, name);
    any_function first = NULL;
    if (found && (atomic_compare_exchange_strong(&real, &first, found) || first == found))
        rebind_within(region, &(struct rebinding){name, found, (any_function)open_parallel});
}
