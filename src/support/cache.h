/* The disk cache of compiled device code. It is only ever a short cut: whatever is wrong with the
 * folder or an entry, a load misses and a store does nothing, with one warning a process. Any
 * number of threads, processes and hosts may use one folder at once. */
#ifndef WEFT_SUPPORT_CACHE_H
#define WEFT_SUPPORT_CACHE_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t high, low;
} cache_key;

/* Give everything that the compiled code depends on: the back end, the device, the versions of the
 * driver and the compiler, each flag, and the source. Order and boundaries count. */
cache_key cache_key_of(const char *const *texts, size_t count);

/* Returns what was stored, which the caller frees, or NULL. */
void *cache_load(cache_key key, size_t *bytes);

/* Replaces any entry with this key, so a caller whose driver refuses a loaded entry compiles again
 * and stores the result. */
void cache_store(cache_key key, const void *data, size_t bytes);

#endif
