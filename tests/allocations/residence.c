/* In a program linked with libweft_loops, memory of every kind stays on a device between launches,
 * and its end leaves no copy there for the next owner of its address. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <weft/abi_memory.h>
#include <weft/kernel.h>

#include "harness.h"
#include "residence.weft.h"

WEFT_KERNEL void count_up(weft_index i, uint32_t *words)
{
    words[i] += (uint32_t)i;
}

WEFT_KERNEL void add_up(weft_index i, const uint32_t *words, WEFT_SUM uint32_t *sum)
{
    *sum += words[i];
}

enum { COUNT = 40000, BYTES = 4 * COUNT, STEPS = 4, BOTH = PROT_READ | PROT_WRITE };

static uint64_t bytes_moved(void)
{
    weft_transfers transfers = {.size = sizeof transfers};
    assert_ok(weft_queue_wait(test_queue));
    assert_ok(weft_transfers_get(NULL, &transfers));
    return transfers.to_device_bytes + transfers.to_host_bytes;
}

static void step(uint32_t *words)
{
    assert_ok(count_up_launch(test_queue, weft_range1(0, COUNT), words));
}

static uint32_t sum_of(const uint32_t *words, int count)
{
    uint32_t sum;
    assert_ok(add_up_launch(test_queue, weft_range1(0, count), words, &sum));
    return sum;
}

/* An array that shares its first and last pages may move those, each way. */
static uint64_t edge_bytes(void)
{
    return 4 * (uint64_t)getpagesize();
}

/* The words start as zeros. */
static void assert_stays(uint32_t *words, uint64_t bytes_a_step)
{
    weft_device_properties device = {.size = sizeof device};
    assert_ok(weft_device_get_properties(weft_queue_device(test_queue), &device));
    const uint64_t at_first = bytes_moved();
    step(words);
    const uint64_t before = bytes_moved();
    for (int s = 1; s < STEPS; s++) step(words);
    assert_in_range(bytes_moved() - before, 0, (STEPS - 1) * bytes_a_step);
    for (uint32_t w = 0; w < COUNT; w++) assert_int_equal(words[w], STEPS * w);
    if (device.host_memory) assert_int_equal(bytes_moved(), at_first);
}

static void heap_arrays_stay(void **state)
{
    void *blocks[] = {calloc(COUNT, 4), malloc(BYTES), aligned_alloc(64, BYTES), valloc(BYTES),
                      realloc(malloc(10), BYTES)};
    for (size_t b = 0; b < sizeof blocks / sizeof *blocks; b++) {
        assert_stays(memset(blocks[b], 0, BYTES), 0);
        free(blocks[b]);
    }
}

static void mapped_arrays_stay(void **state)
{
    const int file = memfd_create("residence", 0);
    assert_int_equal(ftruncate(file, BYTES), 0);
    void *maps[] = {mmap(NULL, BYTES, BOTH, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
                    mmap(NULL, BYTES, BOTH, MAP_PRIVATE, file, 0)};
    for (int m = 0; m < 2; m++) {
        assert_stays(maps[m], 0);
        munmap(maps[m], BYTES);
    }
    close(file);
}

/* Pages that are first touched while their neighbours are protected cannot rejoin them. */
static void a_mapping_that_was_protected_in_parts_can_grow(void **state)
{
    enum { PART = 1 << 16, PARTS = 8 };
    uint32_t *words = mmap(NULL, 4 * PART * PARTS, BOTH, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int p = 1; p < PARTS; p += 2) step(words + p * PART);
    for (int p = 0; p < PARTS; p += 2) words[p * PART + 7] = 7;
    for (size_t bytes = 4 * PART * PARTS; bytes < 1 << 26; bytes *= 4) {
        words = mremap(words, bytes, 4 * bytes, MREMAP_MAYMOVE);
        assert_ptr_not_equal(words, MAP_FAILED);
        for (int p = 0; p < PARTS; p++) assert_int_equal(words[p * PART + 7], 7);
        assert_int_equal(sum_of(words + bytes - COUNT, COUNT), 0);
    }
    munmap(words, 1 << 27);
}

static void static_arrays_stay(void **state)
{
    static uint32_t words[COUNT];
    static const uint32_t constants[COUNT] = {5, 6, [COUNT - 1] = 7};
    assert_stays(words, edge_bytes());
    assert_int_equal(sum_of(constants, COUNT), 18);
    const uint64_t before = bytes_moved();
    assert_int_equal(sum_of(constants, COUNT), 18);
    assert_int_equal(bytes_moved(), before);
}

static void a_library_that_is_loaded_again_starts_afresh(void **state)
{
    for (int round = 0; round < 2; round++) {
        void *library = dlopen(LIBRARY, RTLD_NOW);
        uint32_t *words = dlsym(library, "library_words");
        assert_int_equal(sum_of(dlsym(library, "library_constants"), 5000), 6);
        assert_stays(words, edge_bytes());
        step(words);
        dlclose(library);
    }
}

static void shared_memory_is_current_for_others(void **state)
{
    const int file = memfd_create("residence", 0);
    assert_int_equal(ftruncate(file, BYTES), 0);
    uint32_t *words = mmap(NULL, BYTES, BOTH, MAP_SHARED, file, 0), word = 100;
    for (uint32_t s = 1; s <= 2; s++) {
        assert_int_equal(pwrite(file, &word, 4, BYTES / 2), 4);
        step(words);
        assert_ok(weft_queue_wait(test_queue));
        assert_int_equal(pread(file, &word, 4, BYTES / 2), 4);
        assert_int_equal(word++, 100 + s * (COUNT / 2 + 1) - 1);
    }
    munmap(words, BYTES);
    close(file);
}

static void a_block_that_is_freed_in_use_leaves_nothing_behind(void **state)
{
    for (int count = 10; count <= COUNT; count *= 2)
        for (int round = 0; round < 2; round++) {
            uint32_t *words = calloc((size_t)count, 4);
            assert_int_equal(sum_of(words, count), 0);
            assert_ok(count_up_launch(test_queue, weft_range1(0, count), words));
            free(words);
        }
}

static void an_overrun_of_a_block_is_refused(void **state)
{
    uint32_t *words = calloc(100, 4);
    assert_refused(count_up_launch(test_queue, weft_range1(0, 101), words), "\"words\"", "400");
    free(words);
}

enum way_out { RETURN, JUMP, END_THREAD, BE_CANCELLED };
static jmp_buf escape;

/* Each way out leaves the array newer on the device. */
__attribute__((noinline)) static void use_stack(enum way_out way)
{
    uint32_t words[COUNT] = {0};
    weft_abi_stack_begin(words, sizeof words);
    assert_stays(words, edge_bytes());
    step(words);
    if (way == JUMP) longjmp(escape, 1);
    if (way == END_THREAD) pthread_exit(NULL);
    if (way == BE_CANCELLED && pthread_cancel(pthread_self()) == 0) pthread_testcancel();
    weft_abi_stack_end(words);
}

static void *use_threads_stack(void *way)
{
    use_stack(*(enum way_out *)way);
    return NULL;
}

static void stack_arrays_stay_until_their_function_is_left(void **state)
{
    use_stack(RETURN);
    if (!setjmp(escape)) use_stack(JUMP);
    use_stack(RETURN);
    enum way_out ways[] = {END_THREAD, BE_CANCELLED, RETURN};
    for (int w = 0; w < 3; w++) {
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, use_threads_stack, &ways[w]), 0);
        pthread_join(thread, NULL);
    }
}

static void an_unmarked_stack_array_is_copied(void **state)
{
    uint32_t words[COUNT] = {0};
    assert_stays(words, UINT32_MAX);
}

TEST_MAIN(cmocka_unit_test(heap_arrays_stay), cmocka_unit_test(mapped_arrays_stay),
          cmocka_unit_test(a_mapping_that_was_protected_in_parts_can_grow),
          cmocka_unit_test(static_arrays_stay),
          cmocka_unit_test(a_library_that_is_loaded_again_starts_afresh),
          cmocka_unit_test(shared_memory_is_current_for_others),
          cmocka_unit_test(a_block_that_is_freed_in_use_leaves_nothing_behind),
          cmocka_unit_test(an_overrun_of_a_block_is_refused),
          cmocka_unit_test(stack_arrays_stay_until_their_function_is_left),
          cmocka_unit_test(an_unmarked_stack_array_is_copied))
