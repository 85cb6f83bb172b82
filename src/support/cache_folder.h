/* The cache's folder: where it is, how large it may grow, and which files in it are Weft's. Both
 * the library and the weft command are built with this. */
#ifndef WEFT_SUPPORT_CACHE_FOLDER_H
#define WEFT_SUPPORT_CACHE_FOLDER_H

#include <limits.h>
#include <stdbool.h>

#include "support/cache.h"

enum { CACHE_NAME_BYTES = 64 };

/* Returns false if the environment names no folder. */
bool cache_folder_path(char path[PATH_MAX]);

/* Makes the folder and its parents. Returns 0 or an errno. */
int cache_folder_make(char *path);

/* Returns false, and gives the default, if WEFT_CACHE_LIMIT is not a size. */
bool cache_folder_limit(uint64_t *bytes);

void cache_entry_name(cache_key key, char name[CACHE_NAME_BYTES]);
/* A name under which to write that entry, which no other writer on any host will choose. */
void cache_draft_name(cache_key key, char name[CACHE_NAME_BYTES]);

typedef struct {
    uint64_t entries, bytes;
} cache_usage;

/* These take the open folder and return 0 or an errno. None touches a file that is not Weft's. */

int cache_folder_measure(int folder, cache_usage *usage);

/* Removes drafts that their writers have abandoned. Then, if more than `high_bytes` are in use,
 * removes the least recently used entries until `low_bytes` are. */
int cache_folder_trim(int folder, uint64_t high_bytes, uint64_t low_bytes);

int cache_folder_clear(int folder, cache_usage *removed);

#endif
