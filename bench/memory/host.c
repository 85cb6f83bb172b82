/* Work that never touches a device, through Weft's wrappers and then straight through libc. */
#include "host.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench.h"

struct calls {
    void *(*malloc)(size_t);
    void *(*realloc)(void *, size_t);
    void (*free)(void *);
    ssize_t (*write)(int, const void *, size_t);
    size_t (*fwrite)(const void *, size_t, size_t, FILE *);
};

static struct calls calls_of(void *library)
{
    return (struct calls){dlsym(library, "malloc"), dlsym(library, "realloc"),
                          dlsym(library, "free"), dlsym(library, "write"),
                          dlsym(library, "fwrite")};
}

static struct calls wrapped, plain;
static FILE *sink;

struct job {
    const char *name;
    void (*work)(const struct calls *calls, size_t size);
    size_t size;
};

static void allocate_and_free(const struct calls *calls, size_t bytes)
{
    for (int k = 0; k < 10000; k++) {
        char *block = calls->malloc(bytes);
        *block = 1;
        calls->free(block);
    }
}

/* A thousand blocks of up to so many bytes, replaced at random. */
static void churn(const struct calls *calls, size_t most_bytes)
{
    enum { SLOTS = 1024 };
    char *blocks[SLOTS] = {0};
    uint64_t state = 1;
    for (int k = 0; k < 50000; k++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        char **block = &blocks[state >> 54];
        const size_t bytes = 1 + (state >> 20 & (most_bytes - 1));
        calls->free(*block);
        *block = calls->malloc(bytes);
        memset(*block, 1, bytes < 4096 ? bytes : 4096);
    }
    for (int s = 0; s < SLOTS; s++) calls->free(blocks[s]);
}

static void build_list(const struct calls *calls, size_t nodes)
{
    void **head = NULL;
    for (size_t n = 0; n < nodes; n++) {
        void **node = calls->malloc(40);
        *node = head;
        head = node;
    }
    for (void **rest; head; head = rest) {
        rest = *head;
        calls->free(head);
    }
}

static void grow(const struct calls *calls, size_t most_bytes)
{
    char *block = NULL;
    for (size_t bytes = 8; bytes <= most_bytes; bytes += 8) {
        block = calls->realloc(block, bytes);
        block[bytes - 1] = 1;
    }
    calls->free(block);
}

static void write_small(const struct calls *calls, size_t bytes)
{
    const char line[256] = "";
    for (int k = 0; k < 1000; k++) calls->write(fileno(sink), line, bytes);
}

static void fwrite_small(const struct calls *calls, size_t bytes)
{
    const char line[256] = "";
    for (int k = 0; k < 10000; k++) calls->fwrite(line, 1, bytes, sink);
}

static void run_wrapped(void *context, int repeats)
{
    const struct job *job = context;
    while (repeats--) job->work(&wrapped, job->size);
}

static void run_plain(void *context, int repeats)
{
    const struct job *job = context;
    while (repeats--) job->work(&plain, job->size);
}

void bench_host(void)
{
    struct job jobs[] = {{"malloc-pairs", allocate_and_free, 64},
                         {"malloc-small", churn, 512},
                         {"malloc-medium", churn, 16 << 10},
                         {"malloc-large", churn, 256 << 10},
                         {"malloc-list", build_list, 50000},
                         {"malloc-long-list", build_list, (size_t)bench_size(2000000, 1000)},
                         {"realloc", grow, 16 << 10},
                         {"small-write", write_small, 64},
                         {"small-fwrite", fwrite_small, 64}};
    wrapped = calls_of(RTLD_DEFAULT);
    plain = calls_of(dlopen(LIBC_SO, RTLD_NOW));
    sink = fopen("/dev/null", "w");
    for (struct job *job = jobs; job < jobs + sizeof jobs / sizeof *jobs; job++)
        if (bench_wants(job->name))
            bench_time(&(bench_row){job->name, "libc alone", run_wrapped, run_plain, job,
                                    .target = 1 / 1.03});
    fclose(sink);
}
