/* weft cache: shows or clears the disk cache of compiled kernels. */
#include "driver/cli/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/cache_folder.h"

static const char usage_text[] =
    "usage: weft cache [show | clear]\n"
    "\n"
    "  show   print the folder, the number of compiled kernels in it, and its size (the default)\n"
    "  clear  remove them, and nothing else in the folder; running programs are not harmed\n"
    "\n"
    "The folder is $WEFT_CACHE_DIR, else $XDG_CACHE_HOME/weft, else ~/.cache/weft.\n"
    "WEFT_CACHE_LIMIT sets its greatest size, such as 200M or 2G; 0 turns the cache off.\n";

static double mebibytes(uint64_t bytes)
{
    return (double)bytes / (1 << 20);
}

static int show(const char *path, cache_usage usage)
{
    uint64_t limit;
    if (!cache_folder_limit(&limit)) {
        fprintf(stderr, "weft cache: WEFT_CACHE_LIMIT is \"%s\", not a size such as 200M or 2G\n",
                getenv("WEFT_CACHE_LIMIT"));
        return 1;
    }
    printf("folder   %s\nentries  %" PRIu64 "\nsize     %.2f MiB\nlimit    %.2f MiB\n", path,
           usage.entries, mebibytes(usage.bytes), mebibytes(limit));
    return 0;
}

static int run(bool clears)
{
    char path[PATH_MAX];
    if (!cache_folder_path(path)) {
        fputs("weft cache: there is no cache folder; set WEFT_CACHE_DIR or HOME\n", stderr);
        return 1;
    }
    cache_usage usage = {0};
    const int folder = open(path, O_RDONLY | O_DIRECTORY);
    int error = folder >= 0 || errno == ENOENT ? 0 : errno;
    if (folder >= 0) {
        error = clears ? cache_folder_clear(folder, &usage) : cache_folder_measure(folder, &usage);
        close(folder);
    }
    if (error) {
        fprintf(stderr, "weft cache: cannot %s %s: %s\n", clears ? "clear" : "read", path,
                strerror(error));
        return 1;
    }
    if (!clears) return show(path, usage);
    printf("removed %" PRIu64 " %s (%.2f MiB) from %s\n", usage.entries,
           usage.entries == 1 ? "entry" : "entries", mebibytes(usage.bytes), path);
    return 0;
}

int cache_command(int argc, char **argv)
{
    const char *action = argc > 1 ? argv[1] : "show";
    const char *last = argv[argc - 1];
    if (strcmp(last, "--help") == 0 || strcmp(last, "-h") == 0) {
        fputs(usage_text, stdout);
        return 0;
    }
    const bool clears = strcmp(action, "clear") == 0;
    const bool is_known = clears || strcmp(action, "show") == 0;
    if (is_known && argc <= 2) return run(clears);
    fprintf(stderr, "weft cache: unexpected \"%s\"\n%s", is_known ? argv[2] : action, usage_text);
    return 2;
}
