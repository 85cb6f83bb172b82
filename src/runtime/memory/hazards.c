/* All of it is read from /proc. */
#include "runtime/memory/hazards.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LINE_BYTES = 4352 };

/* The main thread's is found among the mappings. */
static bool is_on_own_stack(struct span pages)
{
    pthread_attr_t attributes;
    void *start = NULL;
    size_t bytes = 0;
    if (gettid() == getpid()) return false;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return true;
    pthread_attr_getstack(&attributes, &start, &bytes);
    pthread_attr_destroy(&attributes);
    return spans_overlap(pages, span_at(start, bytes));
}

/* Protection may have cut the main stack in pieces, of which only the last has its name. A gap
 * always lies below the first. */
static bool are_mapped_plainly(FILE *maps, struct span pages)
{
    char line[LINE_BYTES];
    uintptr_t reached = pages.low;
    while (fgets(line, sizeof line, maps)) {
        char *rest;
        const uintptr_t low = strtoul(line, &rest, 16), high = strtoul(rest + 1, &rest, 16);
        if (high <= reached) continue;
        if (low > reached) break;
        if (strstr(rest, " [stack]\n")) return false;
        if (low < pages.high && (strncmp(rest, " rw-p", 5) != 0 || strstr(rest, "hugepage")))
            return false;
        reached = high;
    }
    return reached >= pages.high;
}

bool pages_are_ordinary(struct span pages)
{
    FILE *maps = is_on_own_stack(pages) ? NULL : fopen("/proc/self/maps", "re");
    if (!maps) return false;
    const bool are_ordinary = are_mapped_plainly(maps, pages);
    fclose(maps);
    return are_ordinary;
}

/* Leaves the first line that has the word, and returns what follows that. */
static const char *find_in_file(const char *path, const char *word, char line[LINE_BYTES])
{
    FILE *file = fopen(path, "re");
    const char *found = NULL;
    while (file && !found && fgets(line, LINE_BYTES, file)) found = strstr(line, word);
    if (file) fclose(file);
    return found ? found + strlen(word) : NULL;
}

/* Profilers and strace trace a process too, and should see it as it is. */
bool process_is_debugged(void)
{
    char line[LINE_BYTES], path[64];
    if (find_in_file("/proc/self/maps", "/vgpreload_core", line)) return true;
    const char *tracer = find_in_file("/proc/self/status", "TracerPid:", line);
    snprintf(path, sizeof path, "/proc/%ld/comm", tracer ? strtol(tracer, NULL, 10) : 0);
    return find_in_file(path, "gdb", line) || find_in_file(path, "lldb", line);
}
