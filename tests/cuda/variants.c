/* What the cuda back end compiles and launches, seen through the mock driver. NVRTC is the real
 * one. */
#include <string.h>

#include "harness.h"
#include "kernels.weft.h"
#include "mock.h"

enum { N = 1 << 20 };

static void a_steady_loop_compiles_allocates_and_transfers_nothing(void **state)
{
    double *x = random_doubles(N, 0, 1), *y = TEST_ARRAY(double, N), sum;
    struct mock_cuda before = mock_cuda;
    for (int round = 0; round < 20; round++) {
        if (round == 1) before = mock_cuda;
        assert_ok(scale_launch(test_queue, weft_range1(round, N - round), 2, x, y));
        assert_ok(total_launch(test_queue, weft_range1(0, N - round), y, &sum));
    }
    assert_int_equal(mock_cuda.launches, before.launches + 2 * 19);
    assert_int_equal(mock_cuda.modules, before.modules);
    assert_int_equal(mock_cuda.allocations, before.allocations);
    assert_int_equal(mock_cuda.transfers, before.transfers);
}

/* One asks which context is current. Now and then an event is recorded too. */
static void a_steady_launch_is_two_calls_of_the_driver(void **state)
{
    enum { ROUNDS = 50, EVENT_CALLS = 3 };
    double *x = TEST_ARRAY(double, N), *y = TEST_ARRAY(double, N), *sum = TEST_ARRAY(double, 1);
    int before = 0;
    for (int round = -1; round < ROUNDS; round++) {
        if (round == 0) before = mock_cuda.calls;
        assert_ok(scale_launch(test_queue, weft_range1(0, N), 2, x, y));
        assert_ok(total_launch(test_queue, weft_range1(0, N), y, sum));
    }
    assert_in_range(mock_cuda.calls - before, 4 * ROUNDS, 4 * ROUNDS + 2 * EVENT_CALLS);
}

static void a_new_queue_gets_its_own_scratch_for_a_known_variant(void **state)
{
    double *x = TEST_ARRAY(double, N), *product = TEST_ARRAY(double, 1);
    int *count = TEST_ARRAY(int, 1);
    const weft_range one = weft_range3(0, 1, 0, 1, 0, 1);
    weft_queue *queue;
    assert_ok(weft_queue_create(NULL, 0, &queue));
    assert_ok(compound_launch(test_queue, weft_range1(0, N), x, product));
    assert_ok(visit_launch(test_queue, one, count));
    const int before = mock_cuda.allocations;
    assert_ok(compound_launch(queue, weft_range1(0, N), x, product));
    assert_int_equal(mock_cuda.allocations, before + 2);
    assert_ok(visit_launch(queue, one, count));
    assert_int_equal(mock_cuda.allocations, before + 3);
    weft_queue_release(queue);
}

static void only_aligned_arrays_apart_get_two_items_a_thread(void **state)
{
    double *x = TEST_ARRAY(double, N + 1), *y = TEST_ARRAY(double, N);
    assert_ok(scale_launch(test_queue, weft_range1(0, N), 2, x, y));
    assert_int_equal(mock_cuda.grid[0] * mock_cuda.threads, N / 2);
    assert_ok(scale_launch(test_queue, weft_range1(0, N), 2, x + 1, y));
    assert_int_equal(mock_cuda.grid[0] * mock_cuda.threads, N);
    assert_ok(scale_launch(test_queue, weft_range1(0, N), 2, y, y));
    assert_int_equal(mock_cuda.grid[0] * mock_cuda.threads, N);
}

static void any_range_fits_the_grid(void **state)
{
    const int64_t sides[] = {1, 3, 70000, 50000000, ((int64_t)1 << 42) + 3};
    int *count = TEST_ARRAY(int, 1);
    for (int k = 0; k < 125; k++) {
        const int64_t x = sides[k % 5], y = sides[k / 5 % 5], z = sides[k / 25];
        if ((double)x * (double)y * (double)z < 0x1p62)
            assert_ok(visit_launch(test_queue, weft_range3(-7, x - 7, 5, y + 5, -z, 0), count));
    }
}

static void large_arguments_reach_any_driver(void **state)
{
    static const table t;
    assert_ok(look_up_launch(test_queue, weft_range1(0, N), t, TEST_ARRAY(double, N)));
    assert_int_equal(mock_cuda.parameter_bytes > sizeof t, !getenv("MOCK_CUDA_VERSION"));
}

static void count_spills(int32_t level, const char *message, void *count)
{
    *(int *)count +=
        level == WEFT_LOG_WARNING && strstr(message, "\"row\"") && strstr(message, "spills");
}

static void group_arrays_take_all_local_memory_and_then_spill(void **state)
{
    double *rows = TEST_ARRAY(double, N);
    int spills = 0;
    weft_log_set_callback(count_spills, &spills);
    assert_ok(reverse_launch(test_queue, weft_range1(0, 2), 25000, rows));
    assert_int_equal(mock_cuda.dynamic_bytes, 25000 * sizeof(double));
    assert_int_equal(spills, 0);
    for (int k = 0; k < 2; k++)
        assert_ok(reverse_launch(test_queue, weft_range1(0, 2), 30000, rows));
    weft_log_set_callback(NULL, NULL);
    assert_int_equal(mock_cuda.dynamic_bytes, 0);
    assert_int_equal(spills, 1);
    assert_refused(reverse_launch(test_queue, weft_range1(0, 1), -1, rows), "reverse", "negative");
}

static void threads_follow_a_groups_size_and_variants_are_bounded(void **state)
{
    double *rows = TEST_ARRAY(double, N);
    const int before = mock_cuda.modules;
    for (int width = 65; width <= 96; width++) {
        assert_ok(reverse_launch(test_queue, weft_range1(0, 4), width, rows));
        assert_int_equal(mock_cuda.threads, 96);
    }
    assert_in_range(mock_cuda.modules - before, 2, 9);
}

static void a_fused_run_is_one_launch_and_a_replay_one_call(void **state)
{
    double *x = TEST_ARRAY(double, N), *y = TEST_ARRAY(double, N), *sum = TEST_ARRAY(double, 1);
    const struct mock_cuda before = mock_cuda;
    weft_graph *graph;
    assert_ok(weft_graph_begin(test_queue));
    assert_ok(scale_launch(test_queue, weft_range1(0, N), 2, x, y));
    assert_ok(scale_launch(test_queue, weft_range1(0, N), 3, y, x));
    assert_ok(total_launch(test_queue, weft_range1(0, N), x, sum));
    assert_ok(weft_graph_end(test_queue, &graph));
    for (int k = 0; k < 3; k++) assert_ok(weft_graph_launch(test_queue, graph));
    weft_graph_release(graph);
    assert_int_equal(mock_cuda.launches, before.launches + 1);
    assert_int_equal(mock_cuda.replays, before.replays + 3);
}

static void running_out_of_memory_says_how_much_there_is(void **state)
{
    double *huge = weft_buffer_alloc((size_t)17 << 30);
    assert_non_null(huge);
    assert_refused(scale_launch(test_queue, weft_range1(0, 1), 2, huge, huge), "18253611008",
                   "free");
    weft_buffer_free(huge);
}

TEST_MAIN(cmocka_unit_test(a_steady_loop_compiles_allocates_and_transfers_nothing),
          cmocka_unit_test(a_steady_launch_is_two_calls_of_the_driver),
          cmocka_unit_test(a_new_queue_gets_its_own_scratch_for_a_known_variant),
          cmocka_unit_test(only_aligned_arrays_apart_get_two_items_a_thread),
          cmocka_unit_test(any_range_fits_the_grid),
          cmocka_unit_test(large_arguments_reach_any_driver),
          cmocka_unit_test(group_arrays_take_all_local_memory_and_then_spill),
          cmocka_unit_test(threads_follow_a_groups_size_and_variants_are_bounded),
          cmocka_unit_test(a_fused_run_is_one_launch_and_a_replay_one_call),
          cmocka_unit_test(running_out_of_memory_says_how_much_there_is))
