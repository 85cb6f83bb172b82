/* Launches that must be refused, with the words that say why, and their near misses. */
#include <weft/abi.h>

#include "support.h"

enum { N = 100 };

static void extents_must_fit_their_buffer(void **state)
{
    uint32_t *u = TEST_ARRAY(uint32_t, 800 * 1000), *half = TEST_ARRAY(uint32_t, 400 * 1000);
    const weft_range corner = weft_range2(0, 1, 0, 1);
    assert_int_equal(add_grid_launch(test_queue, corner, 1000, 800, half, u), WEFT_ERROR_BOUNDS);
    assert_string_equal(weft_error_message(), "add_grid: parameter \"u\" needs 3200000 bytes for "
                                              "[800][1000], but its buffer has 1600000");
    assert_refused(add_grid_launch(test_queue, corner, 1000, 800, u, u + 1), "\"v\"",
                   "offset of 4");
    assert_refused(add_grid_launch(test_queue, corner, -1, 800, u, u), "negative", "[800][-1]");
    assert_refused(add_grid_launch(test_queue, corner, INT32_MAX, INT32_MAX, u, u), "no memory");
}

static void extents_may_not_run_into_a_buffer(void **state)
{
    uint32_t plain[N] = {0}, *x = TEST_ARRAY(uint32_t, N);
    assert_ok(weft_buffer_wrap(plain + N / 2, 8));
    assert_refused(mix_sized_launch(test_queue, weft_range1(0, 1), N, plain, x), "\"from\"",
                   "cross");
    assert_ok(mix_sized_launch(test_queue, weft_range1(0, 1), N / 2, plain, x));
    assert_ok(mix_sized_launch(test_queue, weft_range1(0, 1), 4, plain + N / 2 + 2, x));
    assert_ok(weft_buffer_unwrap(plain + N / 2));
}

static void a_certain_overrun_is_refused_and_changes_nothing(void **state)
{
    uint32_t *x = random_bytes(4 * N), *y = TEST_ARRAY(uint32_t, N);
    const uint64_t transfers = transfer_total();
    assert_refused(smooth_launch(test_queue, weft_range1(0, N - 1), x, y), "smooth", "\"from\"",
                   "element -1", "[0, 100)");
    assert_refused(smooth_launch(test_queue, weft_range1(1, N), x, y), "element 100");
    assert_refused(number_launch(test_queue, weft_range1(0, N), 0, y + 1), "\"to\"", "[-1, 99)");
    assert_refused(add_grid_launch(test_queue, weft_range2(0, 11, 0, 2), 10, 10, x, y),
                   "subscript 2 reaches 10", "[10][10]");
    assert_refused(number_launch(test_queue, weft_range1(INT64_MAX - 1, INT64_MAX), 0, y),
                   "\"to\"");
    assert_int_equal(transfer_total(), transfers);
    assert_memory_equal(y, (uint32_t[N]){0}, 4 * N);
    assert_ok(smooth_launch(test_queue, weft_range1(1, N - 1), x, y));
    assert_ok(weft_queue_wait(test_queue));
}

static void an_array_without_extents_must_be_a_buffer(void **state)
{
    uint32_t plain[N];
    assert_refused(number_launch(test_queue, weft_range1(0, N), 0, plain), "number", "\"to\"",
                   "weft_buffer_wrap");
    const route r = {plain, TEST_ARRAY(uint32_t, N), NULL};
    assert_refused(follow_route_launch(test_queue, weft_range1(0, N), r, NULL), "\"r.from\"");
}

static void pointers_that_are_not_followed_may_be_anything(void **state)
{
    uint32_t *x = TEST_ARRAY(uint32_t, N), *y = TEST_ARRAY(uint32_t, N);
    x[3] = 5;
    assert_ok(follow_route_launch(test_queue, weft_range1(0, N), (route){x, y, NULL}, NULL));
    assert_int_equal(word_at(y + 3), 5);
    assert_ok(follow_route_launch(test_queue, weft_range1(0, N), (route){x, y, "label"}, x));
    assert_int_equal(word_at(y + 3), 110);
    assert_ok(mix_sized_launch(test_queue, weft_range1(0, 0), 0, NULL, NULL));
}

static void null_is_refused_where_it_is_used(void **state)
{
    uint32_t *x = TEST_ARRAY(uint32_t, N);
    assert_refused(mix_launch(test_queue, weft_range1(0, N), NULL, x), "\"from\"", "NULL");
    assert_refused(total_launch(test_queue, weft_range1(0, N), x, NULL), "\"sum\"", "NULL");
    assert_refused(mix_launch(NULL, weft_range1(0, N), x, x), "mix", "queue is NULL");
}

static void misplaced_pointers_are_refused(void **state)
{
    char *bytes = TEST_ARRAY(char, 4 * N);
    assert_refused(number_launch(test_queue, weft_range1(0, 1), 0, (void *)(bytes + 1)), "aligned");
    weft_loc where;
    int least;
    assert_refused(extremes_launch(test_queue, weft_range1(0, 1), (int *)bytes, &least,
                                   &where.value, &where, 1, (int64_t[1]){0}),
                   "\"where\" overlaps \"most\"");
}

static void a_range_must_suit_its_kernel(void **state)
{
    uint8_t *x = TEST_ARRAY(uint8_t, N);
    assert_refused(nothing_launch(test_queue, weft_range2(0, 1, 0, 1)), "nothing", "weft_range1");
    assert_refused(nothing_launch(test_queue, weft_range1(INT64_MIN, INT64_MAX)), "2^63");
    const int64_t big = (int64_t)1 << 32;
    assert_refused(visit_launch(test_queue, weft_range3(0, 1, 0, big, 0, big), 0, 0, x), "2^63");
    assert_ok(visit_launch(test_queue, weft_range3(0, big, 0, big, 5, 5), 0, 0, x));
}

static void another_releases_descriptor_is_refused(void **state)
{
    const weft_range range = weft_range1(0, 1);
    const weft_abi_kernel old = {WEFT_ABI_VERSION - 1, .name = "old"};
    const weft_abi_kernel new = {WEFT_ABI_VERSION + 1, .name = "new"};
    assert_refused(weft_abi_launch(test_queue, &old, &range, NULL), "old", "earlier", "rebuild");
    assert_refused(weft_abi_launch(test_queue, &new, &range, NULL), "new", "later", "rebuild");
}

static void structs_led_by_their_size_may_be_shorter_or_longer(void **state)
{
    struct {
        weft_device_properties known;
        int64_t later;
    } both = {{.size = offsetof(weft_device_properties, name), .name = "kept"}, 7};
    const weft_device *device = weft_queue_device(test_queue);
    assert_ok(weft_device_get_properties(device, &both.known));
    assert_string_equal(both.known.name, "kept");
    assert_true(test_device_is(both.known.backend));
    both.known.size = sizeof both;
    assert_ok(weft_device_get_properties(device, &both.known));
    assert_int_equal(both.later, 0);
    assert_true(both.known.memory_bytes > 0);
    both.known.size = 0;
    assert_refused(weft_device_get_properties(device, &both.known), "sizeof");
}

TEST_MAIN(cmocka_unit_test(extents_must_fit_their_buffer),
          cmocka_unit_test(extents_may_not_run_into_a_buffer),
          cmocka_unit_test(a_certain_overrun_is_refused_and_changes_nothing),
          cmocka_unit_test(an_array_without_extents_must_be_a_buffer),
          cmocka_unit_test(pointers_that_are_not_followed_may_be_anything),
          cmocka_unit_test(null_is_refused_where_it_is_used),
          cmocka_unit_test(misplaced_pointers_are_refused),
          cmocka_unit_test(a_range_must_suit_its_kernel),
          cmocka_unit_test(another_releases_descriptor_is_refused),
          cmocka_unit_test(structs_led_by_their_size_may_be_shorter_or_longer))
