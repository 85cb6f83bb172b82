/* Whatever an entry's file holds, a load gives exactly what a store would have put there, or
 * misses, and a store mends it. What follows the header is also tried as a limit, and as the name
 * of a file in the folder, which clearing may remove only if it is Weft's. */
#include "support/cache.h"

#include <fcntl.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "fuzz.h"
#include "support/cache_folder.h"

typedef struct {
    cache_key key;
    uint64_t bytes, checksum;
} header;

static const cache_key key = {1, 2};
static char path[PATH_MAX];
static int folder;
static regex_t own_name;

static void remove_folder(void)
{
    rmdir(path);
}

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    (void)count, (void)arguments;
    snprintf(path, sizeof path, "%s/cache.XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    if (!mkdtemp(path)) abort();
    atexit(remove_folder);
    setenv("WEFT_CACHE_DIR", path, 1);
    folder = open(path, O_PATH);
    return regcomp(&own_name, "^[0-9a-f]{32}\\.weft(\\.[0-9a-f]{16})?$", REG_EXTENDED | REG_NOSUB);
}

static header header_for(const uint8_t *entry, size_t bytes)
{
    bytes -= sizeof(header);
    return (header){key, bytes, XXH3_64bits(entry + sizeof(header), bytes)};
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t bytes, size_t most, unsigned seed)
{
    bytes = LLVMFuzzerMutate(data, bytes, most);
    if (bytes < sizeof(header) || seed % UNSEALED_EVERY == 0) return bytes;
    const header right = header_for(data, bytes);
    memcpy(data, &right, sizeof right);
    return bytes;
}

static bool create(const char *name, const void *data, size_t bytes)
{
    const int file = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL, 0600);
    if (file < 0) return false;
    if (write(file, data, bytes) != (ssize_t)bytes) abort();
    close(file);
    return true;
}

/* NULL stands for a miss. */
static void check_load(const void *expected, size_t expected_bytes)
{
    size_t bytes = 0;
    void *data = cache_load(key, &bytes);
    assert(expected ? data && bytes == expected_bytes && !memcmp(data, expected, bytes) : !data);
    free(data);
}

static void check_entry(const uint8_t *data, size_t bytes)
{
    char name[CACHE_NAME_BYTES];
    cache_entry_name(key, name);
    if (!create(name, data, bytes)) abort();
    const header right = bytes >= sizeof right ? header_for(data, bytes) : (header){0};
    const bool is_whole = bytes >= sizeof right && memcmp(data, &right, sizeof right) == 0;
    check_load(is_whole ? data + sizeof right : NULL, right.bytes);
    cache_store(key, data, bytes);
    check_load(data, bytes);
}

static void check_clearing(const char *name)
{
    cache_usage removed;
    const bool exists = !strchr(name, '/') && create(name, "", 0);
    const int error = cache_folder_clear(folder, &removed);
    assert(!error && removed.entries > 0);
    if (!exists) return;
    const bool was_left = unlinkat(folder, name, 0) == 0;
    assert(was_left == (regexec(&own_name, name, 0, NULL, 0) != 0));
}

static void check_limit(const char *text)
{
    static char setting[64];
    uint64_t bytes = UINT64_MAX;
    snprintf(setting, sizeof setting, "WEFT_CACHE_LIMIT=%s", text);
    putenv(setting);
    cache_folder_limit(&bytes);
    assert(bytes <= INT64_MAX);
    unsetenv("WEFT_CACHE_LIMIT");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    const size_t start = bytes < sizeof(header) ? bytes : sizeof(header);
    char *text = strndup((const char *)data + start, bytes - start);
    check_limit(text);
    check_entry(data, bytes);
    check_clearing(text);
    free(text);
    return 0;
}
