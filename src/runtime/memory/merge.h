/* Brings a device's writes into memory that other threads may be writing too. */
#ifndef WEFT_RUNTIME_MEMORY_MERGE_H
#define WEFT_RUNTIME_MEMORY_MERGE_H

#include <stddef.h>

/* The device was given `snapshot`, and now has `fetched`. Stores the bytes that differ, and no
 * others, to `host`, and brings the snapshot up to date. The first two may be the same. */
void merge_changes(char *host, char *snapshot, const char *fetched, size_t bytes);

#endif
