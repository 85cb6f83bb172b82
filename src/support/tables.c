/* The one copy of stb_ds, whose hash tables the compiler uses. Its arrays are not for use, since
 * arrfree would call free where it stands; there is LIST. Making a table changes a global seed, so
 * only one thread at a time may run passes. */
#include "support/arena.h"

#define STBDS_REALLOC(context, block, bytes) arena_heap_resize(block, bytes)
#define STBDS_FREE(context, block) arena_heap_free(block)
#define STB_DS_IMPLEMENTATION
#include <stb_ds.h>
