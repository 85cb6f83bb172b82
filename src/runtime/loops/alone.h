/* GCC's OpenMP library makes new threads for every region that is nested in another, even in one
 * of one thread. So where Weft has one thread run a region, its function is called directly, and
 * the launches within it get the program's pool. */
#ifndef WEFT_RUNTIME_LOOPS_ALONE_H
#define WEFT_RUNTIME_LOOPS_ALONE_H

#include <weft/abi_loop.h>

/* Arranges that for the region's executable or library, if it can. It takes the loader's lock. */
void alone_bind(const weft_abi_region *region);

#endif
