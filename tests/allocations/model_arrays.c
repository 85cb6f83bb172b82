/* The lives of the model test's arrays. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <weft/weft.h>

#include "model.h"

enum { WORD = sizeof(uint32_t), BOTH = PROT_READ | PROT_WRITE, STATICS = 3 };

static const char *const kind_names[] = {"malloc", "calloc", "aligned", "static",  "mapped",
                                         "shared", "file",   "buffer",  "wrapped", "stack"};

/* Neighbours, which share pages. */
static uint32_t short_static[13], middle_static[3001], long_static[MOST_WORDS - 7];
static struct {
    uint32_t *words;
    size_t count;
    bool is_taken;
} statics[STATICS] = {{short_static, sizeof short_static / WORD, false},
                      {middle_static, sizeof middle_static / WORD, false},
                      {long_static, sizeof long_static / WORD, false}};

int noise_file;
uint32_t noise[MOST_WORDS];

void noise_create(void)
{
    for (size_t w = 0; w < MOST_WORDS; w++) noise[w] = (uint32_t)draw(UINT32_MAX);
    noise_file = memfd_create("noise", 0);
    REQUIRE(write(noise_file, noise, sizeof noise) == sizeof noise);
}

static size_t draw_count(void)
{
    return draw(2) ? 1 + draw(MOST_WORDS) : draw_length(MOST_WORDS);
}

static size_t whole_pages(size_t bytes)
{
    const size_t page = (size_t)getpagesize();
    return (bytes + page - 1) / page * page;
}

static void *map(size_t bytes, int flags, int file)
{
    void *start = mmap(NULL, bytes, BOTH, flags, file, 0);
    return start == MAP_FAILED ? NULL : start;
}

static void *allocate(enum kind kind, size_t bytes)
{
    switch (kind) {
    case CALLOC: return calloc(1, bytes);
    case ALIGNED: return aligned_alloc((size_t)getpagesize(), whole_pages(bytes));
    case MAPPED: return map(bytes, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    case SHARED: return map(bytes, MAP_SHARED | MAP_ANONYMOUS, -1);
    case OF_FILE: return map(bytes, MAP_PRIVATE, noise_file);
    case BUFFER: return weft_buffer_alloc(bytes);
    default: return malloc(bytes);
    }
}

/* The host does not write what is born with contents, so nothing but its birth can tell a device
 * that its copy of those addresses is stale. */
bool array_create(struct array *array)
{
    const size_t s = draw(STATICS);
    array->kind = draw(STACK);
    if (array->kind == STATIC && !statics[s].is_taken) {
        statics[s].is_taken = true;
        array->words = statics[s].words;
        array->count = statics[s].count;
        return false;
    }
    if (array->kind == STATIC) array->kind = MALLOC;
    array->count = draw_count();
    const size_t bytes = array->count * WORD;
    REQUIRE(array->words = allocate(array->kind, bytes));
    if (array->kind == WRAPPED) REQUIRE_OK(weft_buffer_wrap(array->words, bytes));
    if (array->kind == OF_FILE)
        memcpy(array->plain, noise, bytes);
    else
        memset(array->plain, 0, bytes);
    return array->kind != MALLOC && array->kind != ALIGNED && array->kind != WRAPPED;
}

void array_destroy(const struct array *array)
{
    if (array->kind == WRAPPED) REQUIRE_OK(weft_buffer_unwrap(array->words));
    switch (array->kind) {
    case STATIC:
        for (int s = 0; s < STATICS; s++) statics[s].is_taken &= statics[s].words != array->words;
        break;
    case MAPPED:
    case SHARED:
    case OF_FILE: REQUIRE(munmap(array->words, array->count * WORD) == 0); break;
    case BUFFER: weft_buffer_free(array->words); break;
    default: free(array->words);
    }
}

void array_resize(struct array *array)
{
    const size_t count = draw_count();
    const size_t had = whole_pages(array->count * WORD), needs = whole_pages(count * WORD);
    if (array->kind == MALLOC || array->kind == CALLOC) {
        uint32_t *resized = realloc(array->words, count * WORD);
        REQUIRE(array->words = resized);
    } else if (array->kind != MAPPED) {
        return;
    } else if (needs < had && draw(2)) {
        REQUIRE(munmap((char *)array->words + needs, had - needs) == 0);
    } else {
        REQUIRE((array->words = mremap(array->words, had, needs, MREMAP_MAYMOVE)) != MAP_FAILED);
    }
    for (size_t w = array->count; w < count; w++) array->words[w] = array->plain[w] = noise[w];
    array->count = count;
}

void array_clear_pages(const struct array *array)
{
    const size_t page = (size_t)getpagesize(), pages = array->count * WORD / page;
    if (array->kind != MAPPED || !pages) return;
    const size_t cleared = draw_length(pages), offset = draw(pages - cleared + 1) * page;
    REQUIRE(madvise((char *)array->words + offset, cleared * page, MADV_DONTNEED) == 0);
    memset((char *)array->plain + offset, 0, cleared * page);
}

bool array_protect(const struct array *array, int protection)
{
    if (array->kind != ALIGNED && array->kind != MAPPED && array->kind != OF_FILE) return false;
    REQUIRE(mprotect(array->words, array->count * WORD, protection) == 0);
    return true;
}

void array_compare(const struct array *array, const uint32_t *got, size_t first, size_t count)
{
    const uint32_t *expected = array->plain + first;
    if (memcmp(got, expected, count * WORD) == 0) return;
    size_t w = 0;
    while (w + 1 < count && got[w] == expected[w]) w++;
    model_fail("word %zu of the %s array of %zu at %p is %#x, not %#x", first + w,
               kind_names[array->kind], array->count, (void *)array->words, got[w], expected[w]);
}
