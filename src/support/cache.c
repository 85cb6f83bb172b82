/* Loads and stores the cache's entries. An entry is one file, written under a name of its own and
 * renamed into place, so a reader sees all of it or none. There are no locks, which shared file
 * systems often lack: processes that miss together each compile, and the last rename wins. There is
 * no fsync either, since the checksum catches whatever a crash leaves. */
#include "support/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "support/cache_folder.h"
#include "support/error.h"

enum {
    FORMAT_VERSION = 1,
    RESTAMP_SECONDS = 600 /* so that a thousand ranks' loads are not a thousand writes */
};

/* What comes before an entry's data. */
typedef struct {
    cache_key key;
    uint64_t bytes, checksum;
} entry_header;

cache_key cache_key_of(const char *const *texts, size_t count)
{
    XXH3_state_t state;
    XXH3_INITSTATE(&state);
    XXH3_128bits_reset_withSeed(&state, FORMAT_VERSION);
    for (size_t k = 0; k < count; k++) XXH3_128bits_update(&state, texts[k], strlen(texts[k]) + 1);
    const XXH128_hash_t hash = XXH3_128bits_digest(&state);
    return (cache_key){hash.high64, hash.low64};
}

static entry_header header_for(cache_key key, const void *data, size_t bytes)
{
    return (entry_header){key, bytes, XXH3_64bits(data, bytes)};
}

static uint64_t limit_bytes(void)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    uint64_t bytes;
    if (!cache_folder_limit(&bytes) && !atomic_flag_test_and_set(&warned))
        log_warning("WEFT_CACHE_LIMIT is \"%s\", not a size such as 200M or 2G; using the default",
                    getenv("WEFT_CACHE_LIMIT"));
    return bytes;
}

static int open_folder(const char *path)
{
    return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/* ---- Loading ---- */

static bool read_all(int file, void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        const ssize_t step = read(file, (char *)data + done, bytes - done);
        if (step == 0 || (step < 0 && errno != EINTR)) return false;
        if (step > 0) done += (size_t)step;
    }
    return true;
}

static void *read_entry(int file, cache_key key, size_t *bytes)
{
    struct stat status;
    entry_header header;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) ||
        !read_all(file, &header, sizeof header) ||
        header.bytes != (uint64_t)status.st_size - sizeof header)
        return NULL;
    void *data = malloc(header.bytes + 1);
    if (data && read_all(file, data, header.bytes)) {
        const entry_header expected = header_for(key, data, header.bytes);
        if (memcmp(&header, &expected, sizeof header) == 0) {
            /* Eviction goes by this time, as many file systems keep no time of access. */
            if (status.st_mtime < time(NULL) - RESTAMP_SECONDS) futimens(file, NULL);
            *bytes = header.bytes;
            return data;
        }
    }
    free(data);
    return NULL;
}

void *cache_load(cache_key key, size_t *bytes)
{
    char path[PATH_MAX], name[CACHE_NAME_BYTES];
    const int folder = limit_bytes() && cache_folder_path(path) ? open_folder(path) : -1;
    if (folder < 0) return NULL;
    cache_entry_name(key, name);
    const int file = openat(folder, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    close(folder);
    if (file < 0) return NULL;
    void *data = read_entry(file, key, bytes);
    close(file);
    if (!data) log_info("the cache entry %s/%s is damaged, and will be rebuilt", path, name);
    return data;
}

/* ---- Storing. These return 0 or an errno. ---- */

static int write_all(int file, const void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        const ssize_t step = write(file, (const char *)data + done, bytes - done);
        if (step < 0 && errno != EINTR) return errno;
        if (step > 0) done += (size_t)step;
    }
    return 0;
}

static int write_entry(int folder, cache_key key, const void *data, size_t bytes)
{
    const entry_header header = header_for(key, data, bytes);
    /* A write past this limit would end the process with SIGXFSZ. */
    struct rlimit largest;
    if (getrlimit(RLIMIT_FSIZE, &largest) == 0 && largest.rlim_cur < sizeof header + bytes)
        return EFBIG;

    char draft[CACHE_NAME_BYTES], name[CACHE_NAME_BYTES];
    cache_draft_name(key, draft);
    cache_entry_name(key, name);
    const int file = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0) return errno;
    int error = write_all(file, &header, sizeof header);
    if (!error) error = write_all(file, data, bytes);
    if (close(file) != 0 && !error) error = errno;
    if (!error && renameat(folder, draft, folder, name) != 0) error = errno;
    if (error) unlinkat(folder, draft, 0);
    return error == ENOENT ? 0 : error; /* someone cleared the cache meanwhile */
}

/* Listing a large folder is slow, so a process does it before its first store, and then once for
 * each sixteenth of the limit that it writes. It leaves that much room. */
static void make_room(int folder, uint64_t limit, uint64_t bytes)
{
    static _Atomic int64_t room;
    if (atomic_fetch_sub(&room, (int64_t)bytes) >= (int64_t)bytes) return;
    const uint64_t wanted = bytes > limit / 16 ? bytes : limit / 16;
    const uint64_t high = limit - wanted;
    cache_folder_trim(folder, high, high - high / 8);
    atomic_store(&room, (int64_t)(wanted - bytes));
}

static int store_in(char *path, uint64_t limit, cache_key key, const void *data, size_t bytes)
{
    int folder = open_folder(path);
    if (folder < 0) {
        const int error = cache_folder_make(path);
        folder = open_folder(path);
        if (folder < 0) return error ? error : errno;
    }
    make_room(folder, limit, sizeof(entry_header) + bytes);
    const int error = write_entry(folder, key, data, bytes);
    close(folder);
    return error;
}

void cache_store(cache_key key, const void *data, size_t bytes)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    char path[PATH_MAX];
    const uint64_t limit = limit_bytes();
    if (sizeof(entry_header) + bytes > limit) return;
    const bool has_folder = cache_folder_path(path);
    const int error = has_folder ? store_in(path, limit, key, data, bytes) : ENOENT;
    if (!error || atomic_flag_test_and_set(&warned)) return;
    log_warning("cannot write to the kernel cache in %s (%s), so kernels are compiled in each run; "
                "set WEFT_CACHE_DIR to a folder that can be written",
                has_folder ? path : "$HOME/.cache/weft", strerror(error));
}
