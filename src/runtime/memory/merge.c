/* Storing a byte's own value back could undo another thread's store, or fault, so even a word in
 * which most bytes changed is stored by the byte. */
#include "runtime/memory/merge.h"

#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#if __has_include(<valgrind/memcheck.h>)
#include <valgrind/memcheck.h>
#else
#define VALGRIND_MAKE_MEM_DEFINED_IF_ADDRESSABLE(start, bytes) 0
#endif

enum { LINE_BYTES = 64 };

/* Which bytes differ is as good as random, so this chooses an address and does not branch. */
static void merge_line(char *host, char *snapshot, const char *fetched, size_t bytes)
{
    if (memcmp(snapshot, fetched, bytes) == 0) return;
    char unused[LINE_BYTES];
    volatile char *const targets[2] = {host, unused};
    for (size_t b = 0; b < bytes; b++) targets[snapshot[b] == fetched[b]][b] = fetched[b];
    memcpy(snapshot, fetched, bytes);
}

#ifdef __x86_64__
/* Returns how many bytes it has done. */
__attribute__((target("avx512bw"))) static size_t merge_masked(char *host, char *snapshot,
                                                               const char *fetched, size_t bytes)
{
    size_t done = 0;
    for (; bytes - done >= LINE_BYTES; done += LINE_BYTES) {
        const __m512i line = _mm512_loadu_si512(fetched + done);
        const __mmask64 differs =
            _mm512_cmpneq_epi8_mask(line, _mm512_loadu_si512(snapshot + done));
        if (!differs) continue;
        _mm512_mask_storeu_epi8(host + done, differs, line);
        _mm512_mask_storeu_epi8(snapshot + done, differs, line);
    }
    return done;
}
#endif

void merge_changes(char *host, char *snapshot, const char *fetched, size_t bytes)
{
    /* A kernel may initialise an array, even to the bytes that happened to be there. */
    (void)VALGRIND_MAKE_MEM_DEFINED_IF_ADDRESSABLE(host, bytes);
    (void)VALGRIND_MAKE_MEM_DEFINED_IF_ADDRESSABLE(snapshot, bytes);
    (void)VALGRIND_MAKE_MEM_DEFINED_IF_ADDRESSABLE(fetched, bytes);
    size_t done = 0;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512bw")) done = merge_masked(host, snapshot, fetched, bytes);
#endif
    for (; done < bytes; done += LINE_BYTES)
        merge_line(host + done, snapshot + done, fetched + done,
                   bytes - done < LINE_BYTES ? bytes - done : LINE_BYTES);
}
