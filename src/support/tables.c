/* The one copy of stb_ds, whose hash tables the compiler uses. Its arrays are not for use, since
 * arrfree would call free where it stands; there is LIST. */
#include "support/arena.h"

#define STBDS_REALLOC(context, block, bytes) arena_heap_resize(block, bytes)
#define STBDS_FREE(context, block) arena_heap_free(block)

/* Making a table changes a seed, so each thread that runs passes needs its own. The first mention
 * of the seed is its declaration, and this slips a keyword into that. */
#define stbds_hash_seed SEED_AT(__COUNTER__)
#define SEED_AT(mention) SEED_PASTED(mention)
#define SEED_PASTED(mention) SEED_##mention
#define SEED_0 _Thread_local seed_of_thread
#define SEED_1 seed_of_thread
#define SEED_2 seed_of_thread
#define SEED_3 seed_of_thread
#define SEED_4 seed_of_thread

#define STB_DS_IMPLEMENTATION
#include <stb_ds.h>
