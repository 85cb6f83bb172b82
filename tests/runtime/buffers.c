/* Buffers: their lives, and that they move when stale and only then. */
#include <sys/mman.h>
#include <unistd.h>

#include "support.h"

enum { N = 1000 };

static size_t resident_pages(const void *start, size_t bytes)
{
    const size_t page = (size_t)getpagesize(), lead = (uintptr_t)start % page;
    unsigned char *resident = calloc(bytes / page + 2, 1);
    assert_int_equal(mincore((char *)start - lead, lead + bytes, resident), 0);
    size_t count = 0;
    for (size_t p = 0; p < bytes / page + 2; p++) count += resident[p] & 1;
    free(resident);
    return count;
}

static void a_new_buffer_is_aligned_zeros_with_no_pages(void **state)
{
    for (size_t bytes = 0; bytes < 50000000; bytes = 7 * bytes + 4) {
        uint32_t *x = weft_buffer_alloc(bytes), sum = 1;
        assert_non_null(x);
        assert_int_equal((uintptr_t)x % 256, 0);
        assert_int_equal(resident_pages(x, bytes), 0);
        assert_ok(total_launch(test_queue, weft_range1(0, (int64_t)bytes / 4), x, &sum));
        assert_int_equal(sum, 0);
        weft_buffer_free(x);
    }
}

static void large_buffers_start_in_different_cache_sets(void **state)
{
    char *buffers[8];
    for (int b = 0; b < 8; b++) {
        buffers[b] = weft_buffer_alloc(4 << 20);
        for (int other = 0; other < b; other++)
            assert_int_not_equal((uintptr_t)buffers[b] % 4096, (uintptr_t)buffers[other] % 4096);
    }
    for (int b = 0; b < 8; b++) weft_buffer_free(buffers[b]);
}

static void an_impossible_size_gives_null_and_a_reason(void **state)
{
    assert_null(weft_buffer_alloc(SIZE_MAX));
    assert_null(weft_buffer_alloc((size_t)1 << 60));
    assert_contains(weft_error_message(), "1152921504606846976 bytes");
}

static void a_buffer_that_stays_on_a_device_takes_no_host_pages(void **state)
{
    need_own_memory();
    const int64_t n = 4 << 20;
    uint32_t *x = weft_buffer_alloc(4 * n), sum;
    assert_ok(mix_launch(test_queue, weft_range1(0, n), x, x));
    assert_ok(total_launch(test_queue, weft_range1(0, n), x, &sum));
    assert_int_equal(sum, n);
    assert_int_equal(transfers_of(x).to_device_bytes + transfers_of(x).to_host_bytes, 0);
    assert_int_equal(resident_pages(x, 4 * n), 0);
    weft_buffer_free(x);
}

static void only_the_written_part_of_a_new_buffer_is_sent(void **state)
{
    const int64_t n = (4 << 20) + 1;
    uint32_t *x = weft_buffer_alloc(4 * n), sum;
    x[0] = 1, x[n / 2] = 20, x[n - 1] = 300;
    assert_ok(total_launch(test_queue, weft_range1(0, n), x, &sum));
    assert_int_equal(sum, 321);
    assert_true(transfers_of(x).to_device_bytes <= 3 << 20);
    weft_buffer_free(x);
}

static void a_buffer_moves_only_when_stale(void **state)
{
    need_own_memory();
    uint32_t *x = random_bytes(4 * N), *y = random_bytes(4 * N), sum;
    for (int step = 0; step < 20; step++) {
        assert_ok(mix_launch(test_queue, weft_range1(0, N), x, y));
        assert_ok(total_launch(test_queue, weft_range1(0, N), y, &sum));
        assert_ok(weft_buffer_access(x, WEFT_READ));
    }
    assert_int_equal(transfers_of(x).to_device_count + transfers_of(y).to_device_count, 2);
    assert_int_equal(transfers_of(x).to_host_count + transfers_of(y).to_host_count, 0);

    assert_ok(weft_buffer_access(y, WEFT_READ));
    assert_ok(weft_buffer_access(y + 5, WEFT_READ));
    assert_ok(mix_launch(test_queue, weft_range1(0, N), y, x));
    assert_int_equal(transfers_of(y).to_host_bytes, 4 * N);
    assert_int_equal(transfers_of(y).to_device_count, 1);
}

static void a_discarded_buffer_is_not_copied(void **state)
{
    uint32_t *x = random_bytes(4 * N);
    const uint64_t before = transfer_total();
    assert_ok(weft_buffer_discard(x));
    assert_ok(number_launch(test_queue, weft_range1(0, N), 0, x));
    assert_ok(weft_buffer_discard(x));
    assert_ok(weft_buffer_access(x, WEFT_READ_WRITE));
    assert_int_equal(transfer_total(), before);

    uint32_t sum;
    for (int i = 0; i < N; i++) x[i] = 2;
    assert_ok(total_launch(test_queue, weft_range1(0, N), x, &sum));
    assert_int_equal(sum, 2 * N);
}

static void a_kernel_may_index_either_way_from_an_interior_pointer(void **state)
{
    uint32_t *x = TEST_ARRAY(uint32_t, N);
    assert_ok(number_launch(test_queue, weft_range1(-10, 10), 100, x + 10));
    assert_ok(number_launch(test_queue, weft_range1(-2, 0), 7, x + N));
    assert_int_equal(word_at(x), 90);
    assert_int_equal(x[19], 109);
    assert_int_equal(x[20], 0);
    assert_int_equal(x[N - 1], 6);
}

static void wrapped_memory_comes_home(void **state)
{
    uint32_t memory[N + 2] = {11};
    memory[N + 1] = 22;
    assert_ok(weft_buffer_wrap(memory + 1, 4 * N));
    assert_ok(number_launch(test_queue, weft_range1(0, N), 5, memory + 1));
    assert_ok(weft_buffer_unwrap(memory + 1));
    assert_int_equal(memory[0], 11);
    assert_int_equal(memory[N], 5 + N - 1);
    assert_int_equal(memory[N + 1], 22);
    assert_refused(number_launch(test_queue, weft_range1(0, N), 5, memory + 1), "not in a buffer");
}

static void zero_bytes_may_be_wrapped_anywhere(void **state)
{
    static uint32_t memory[8];
    uint32_t *const places[] = {NULL, NULL, memory, memory, memory + 3, memory + 8};
    enum { PLACES = sizeof places / sizeof *places };
    for (int p = 0; p < 3; p++) assert_ok(weft_buffer_wrap(places[p], 0));
    assert_ok(weft_buffer_wrap(memory, sizeof memory));
    for (int p = 3; p < PLACES; p++) assert_ok(weft_buffer_wrap(places[p], 0));
    for (int p = 0; p < PLACES; p++) assert_ok(weft_buffer_access(places[p], WEFT_READ));

    assert_ok(number_launch(test_queue, weft_range1(0, 8), 0, memory));
    /* Whichever of the wraps at this address is meant, the data is home. */
    assert_ok(weft_buffer_unwrap(memory));
    assert_int_equal(memory[7], 7);
    for (int p = 0; p < PLACES; p++) assert_ok(weft_buffer_unwrap(places[p]));
    assert_refused(weft_buffer_unwrap(memory), "not in a buffer");
    assert_refused(weft_buffer_unwrap(NULL), "not in a buffer");
}

static void wraps_may_touch_but_not_overlap(void **state)
{
    char memory[300];
    assert_ok(weft_buffer_wrap(memory + 100, 100));
    assert_refused(weft_buffer_wrap(memory + 100, 100), "overlap");
    assert_refused(weft_buffer_wrap(memory, 101), "overlap");
    assert_refused(weft_buffer_wrap(memory + 199, 5), "overlap");
    assert_refused(weft_buffer_wrap(memory, 300), "overlap");
    assert_refused(weft_buffer_wrap(TEST_ARRAY(char, 10) + 2, 1), "overlap");
    assert_ok(weft_buffer_wrap(memory, 100));
    assert_ok(weft_buffer_wrap(memory + 200, 0));
    for (int part = 0; part < 3; part++) assert_ok(weft_buffer_unwrap(memory + 100 * part));
}

static void wrong_buffer_calls_are_refused(void **state)
{
    uint32_t plain[4], *x = TEST_ARRAY(uint32_t, N);
    assert_refused(weft_buffer_access(plain, WEFT_READ), "not in a buffer");
    assert_refused(weft_buffer_access(x, 42), "WEFT_READ_WRITE");
    assert_refused(weft_buffer_discard(x + 1), "4 bytes into", "base");
    assert_refused(weft_buffer_unwrap(x), "weft_buffer_free");
    assert_refused(weft_buffer_unwrap(plain), "not in a buffer");
    assert_refused(weft_buffer_wrap(NULL, 8), "NULL");
    assert_refused(weft_buffer_wrap(plain, SIZE_MAX), "cannot be");
}

static void a_wrong_free_warns_and_harms_nothing(void **state)
{
    uint32_t *x = weft_buffer_alloc(4 * N);
    log_capture();
    weft_buffer_free(NULL);
    weft_buffer_free(x + 1);
    assert_ok(number_launch(test_queue, weft_range1(0, N), 0, x));
    weft_buffer_free(x);
    weft_buffer_free(x);
    const char *warnings = log_taken();
    assert_contains(warnings, "pass the base");
    assert_contains(warnings, "was freed");
    assert_refused(mix_sized_launch(test_queue, weft_range1(0, N), N, x, x), "\"from\"", "freed");
}

static void free_while_running_is_safe(void **state)
{
    weft_queue *queue = new_queue(NULL, WEFT_QUEUE_ASYNC);
    uint32_t *x = weft_buffer_alloc(4), *y = TEST_ARRAY(uint32_t, 1);
    assert_ok(dawdle_launch(queue, weft_range1(0, 1), SLOW_ROUNDS, x));
    assert_ok(mix_launch(queue, weft_range1(0, 1), x, y));
    weft_buffer_free(x);
    weft_queue_release(queue);
    assert_int_equal(word_at(y), dawdled(SLOW_ROUNDS) + 1);
}

static void a_pinned_buffer_works_as_any_other(void **state)
{
    uint32_t *x = random_bytes(4 * N);
    assert_ok(weft_buffer_pin(test_queue, x));
    assert_ok(weft_buffer_pin(test_queue, x));
    assert_refused(weft_buffer_pin(test_queue, x + 1), "base");
    x[7] = 1;
    assert_ok(mix_launch(test_queue, weft_range1(0, N), x, x));
    assert_int_equal(word_at(x + 7), 5);
}

static void native_access_lends_the_devices_copy(void **state)
{
    weft_queue *queue = new_queue(NULL, WEFT_QUEUE_ASYNC);
    uint32_t *x = TEST_ARRAY(uint32_t, N);
    void *first, *second;
    assert_ok(dawdle_launch(queue, weft_range1(0, 1), SLOW_ROUNDS, x));
    if (test_device_is("opencl")) {
        assert_refused(weft_buffer_access_native(queue, x, WEFT_READ, &first), "no address");
    } else {
        assert_ok(weft_buffer_access_native(queue, x, WEFT_READ, &first));
        if (!has_driver()) assert_int_equal(*(uint32_t *)first, dawdled(SLOW_ROUNDS));
        assert_int_equal(word_at(x + 1), 0);
        assert_ok(weft_buffer_access_native(queue, x + 1, WEFT_READ_WRITE, &second));
        assert_ptr_equal(second, (char *)first + 4);
        if (!has_driver()) *(uint32_t *)second = 9;
        assert_int_equal(word_at(x + 1), has_driver() ? 0 : 9);
    }
    weft_queue_release(queue);
}

static void many_buffers_are_told_apart(void **state)
{
    enum { COUNT = 3000 };
    static char *buffers[COUNT];
    for (int b = 0; b < COUNT; b++) buffers[b] = weft_buffer_alloc(1 + b % 50);
    for (int b = 0; b < COUNT; b += 2) weft_buffer_free(buffers[b]);
    for (int b = 1; b < COUNT; b += 2) {
        assert_ok(weft_buffer_access(buffers[b] + b % 50, WEFT_READ));
        assert_refused(weft_buffer_access(buffers[b] + 60, WEFT_READ), "not in a buffer");
        weft_buffer_free(buffers[b]);
    }
}

TEST_MAIN(cmocka_unit_test(a_new_buffer_is_aligned_zeros_with_no_pages),
          cmocka_unit_test(large_buffers_start_in_different_cache_sets),
          cmocka_unit_test(an_impossible_size_gives_null_and_a_reason),
          cmocka_unit_test(a_buffer_that_stays_on_a_device_takes_no_host_pages),
          cmocka_unit_test(only_the_written_part_of_a_new_buffer_is_sent),
          cmocka_unit_test(a_buffer_moves_only_when_stale),
          cmocka_unit_test(a_discarded_buffer_is_not_copied),
          cmocka_unit_test(a_kernel_may_index_either_way_from_an_interior_pointer),
          cmocka_unit_test(wrapped_memory_comes_home),
          cmocka_unit_test(zero_bytes_may_be_wrapped_anywhere),
          cmocka_unit_test(wraps_may_touch_but_not_overlap),
          cmocka_unit_test(wrong_buffer_calls_are_refused),
          cmocka_unit_test(a_wrong_free_warns_and_harms_nothing),
          cmocka_unit_test(free_while_running_is_safe),
          cmocka_unit_test(a_pinned_buffer_works_as_any_other),
          cmocka_unit_test(native_access_lends_the_devices_copy),
          cmocka_unit_test(many_buffers_are_told_apart))
