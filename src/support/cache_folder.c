/* Finds, lists and empties the cache's folder. The folder may be one of the user's own, so a file
 * counts as Weft's only if its whole name has the form KEY.weft or KEY.weft.NONCE. Other processes
 * add and remove files meanwhile, so one that has vanished is never an error. */
#include "support/cache_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "support/text.h"

#define SUFFIX ".weft"
#define HEX_DIGITS "0123456789abcdef"

enum {
    KEY_DIGITS = 32,
    NONCE_DIGITS = 16,
    DEFAULT_LIMIT_BYTES = 512 << 20,
    ABANDONED_SECONDS = 3600 /* generous, since a file server's clock is not ours */
};

static const char *setting(const char *name)
{
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

bool cache_folder_path(char path[PATH_MAX])
{
    const char *own = setting("WEFT_CACHE_DIR"), *xdg = setting("XDG_CACHE_HOME");
    const char *home = setting("HOME");
    int length = PATH_MAX;
    if (own)
        length = snprintf(path, PATH_MAX, "%s", own);
    else if (xdg && *xdg == '/')
        length = snprintf(path, PATH_MAX, "%s/weft", xdg);
    else if (home)
        length = snprintf(path, PATH_MAX, "%s/.cache/weft", home);
    return length < PATH_MAX;
}

int cache_folder_make(char *path)
{
    int error = 0;
    for (char *end = path + 1;; end++) {
        const char ending = *end;
        if (ending && ending != '/') continue;
        *end = '\0';
        if (mkdir(path, 0700) != 0 && errno != EEXIST && !error) error = errno;
        *end = ending;
        if (!ending) return error;
    }
}

bool cache_folder_limit(uint64_t *bytes)
{
    const char *text = setting("WEFT_CACHE_LIMIT");
    *bytes = DEFAULT_LIMIT_BYTES;
    return !text || text_to_bytes(text, bytes);
}

/* ---- Names ---- */

void cache_entry_name(cache_key key, char name[CACHE_NAME_BYTES])
{
    snprintf(name, CACHE_NAME_BYTES, "%016" PRIx64 "%016" PRIx64 SUFFIX, key.high, key.low);
}

void cache_draft_name(cache_key key, char name[CACHE_NAME_BYTES])
{
    uint64_t nonce;
    if (getentropy(&nonce, sizeof nonce) != 0) nonce = (uint64_t)gettid();
    cache_entry_name(key, name);
    snprintf(name + strlen(name), NONCE_DIGITS + 2, ".%016" PRIx64, nonce);
}

typedef enum { FOREIGN, ENTRY, DRAFT } file_kind;

static file_kind kind_of(const char *name)
{
    if (strspn(name, HEX_DIGITS) != KEY_DIGITS ||
        strncmp(name + KEY_DIGITS, SUFFIX, strlen(SUFFIX)) != 0)
        return FOREIGN;
    const char *rest = name + KEY_DIGITS + strlen(SUFFIX);
    if (!*rest) return ENTRY;
    return *rest == '.' && strspn(rest + 1, HEX_DIGITS) == NONCE_DIGITS && !rest[1 + NONCE_DIGITS]
               ? DRAFT
               : FOREIGN;
}

/* ---- Listing ---- */

typedef struct {
    char name[CACHE_NAME_BYTES];
    file_kind kind;
    uint64_t bytes;
    struct timespec used;
} cache_file;

typedef struct {
    cache_file *files;
    size_t count;
    cache_usage usage;
} listing;

static int is_ours(const struct dirent *item)
{
    return kind_of(item->d_name) != FOREIGN;
}

static void count_file(cache_usage *usage, const cache_file *file)
{
    usage->entries += file->kind == ENTRY;
    usage->bytes += file->bytes;
}

/* The caller frees list->files, whatever the result. */
static int list_files(int folder, listing *list)
{
    struct dirent **items;
    *list = (listing){0};
    const int count = scandirat(folder, ".", &items, is_ours, NULL);
    if (count < 0) return errno;
    list->files = calloc((size_t)count + 1, sizeof *list->files);
    for (int k = 0; k < count; k++) {
        struct stat status;
        const char *name = items[k]->d_name;
        if (list->files && fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(status.st_mode)) {
            cache_file *file = &list->files[list->count++];
            *file = (cache_file){"", kind_of(name), (uint64_t)status.st_size, status.st_mtim};
            memcpy(file->name, name, strlen(name));
            count_file(&list->usage, file);
        }
        free(items[k]);
    }
    free(items);
    return list->files ? 0 : ENOMEM;
}

int cache_folder_measure(int folder, cache_usage *usage)
{
    listing list;
    const int error = list_files(folder, &list);
    *usage = list.usage;
    free(list.files);
    return error;
}

/* ---- Removal. It goes on past a file that it may not remove, such as another user's. ---- */

static void remove_file(int folder, const cache_file *file, cache_usage *removed, int *error)
{
    if (unlinkat(folder, file->name, 0) == 0 || errno == ENOENT)
        count_file(removed, file);
    else
        *error = errno;
}

static int least_recent_first(const void *a, const void *b)
{
    const struct timespec x = ((const cache_file *)a)->used, y = ((const cache_file *)b)->used;
    if (x.tv_sec != y.tv_sec) return x.tv_sec < y.tv_sec ? -1 : 1;
    return (x.tv_nsec > y.tv_nsec) - (x.tv_nsec < y.tv_nsec);
}

int cache_folder_trim(int folder, uint64_t high_bytes, uint64_t low_bytes)
{
    listing list;
    cache_usage removed = {0};
    int error = list_files(folder, &list);
    const time_t abandoned = time(NULL) - ABANDONED_SECONDS;
    for (size_t k = 0; k < list.count; k++)
        if (list.files[k].kind == DRAFT && list.files[k].used.tv_sec < abandoned)
            remove_file(folder, &list.files[k], &removed, &error);
    if (list.usage.bytes - removed.bytes > high_bytes) {
        qsort(list.files, list.count, sizeof *list.files, least_recent_first);
        for (size_t k = 0; k < list.count && list.usage.bytes - removed.bytes > low_bytes; k++)
            if (list.files[k].kind == ENTRY) remove_file(folder, &list.files[k], &removed, &error);
    }
    free(list.files);
    return error;
}

int cache_folder_clear(int folder, cache_usage *removed)
{
    listing list;
    int error = list_files(folder, &list);
    *removed = (cache_usage){0};
    for (size_t k = 0; k < list.count; k++) remove_file(folder, &list.files[k], removed, &error);
    free(list.files);
    return error;
}
