/* How the CPU back ends cut ranges among threads, and what they shield kernels from. */
#include <fenv.h>
#include <float.h>
#include <omp.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "support.h"

static void assert_each_item_once(int64_t nx, int64_t ny, int64_t nz)
{
    const int64_t row = nx + 1, plane = row * (ny + 1), cells = plane * nz;
    uint8_t *visits = weft_buffer_alloc(cells);
    /* Item (0, 1, 0) is the first. */
    const weft_range range = weft_range3(0, nx, 1, ny + 1, 0, nz);
    assert_ok(visit_launch(test_queue, range, row, plane, visits));
    for (int64_t k = 0, cell = 0; k < nz; k++)
        for (int64_t j = 0; j <= ny; j++)
            for (int64_t i = 0; i <= nx; i++, cell++)
                if (visits[cell] != (i < nx && j > 0)) fail_msg("%ld x %ld x %ld", nx, ny, nz);
    weft_buffer_free(visits);
}

static void every_item_runs_once_on_any_team(void **state)
{
    for (int threads = 1; threads <= 7; threads += 2) {
        omp_set_num_threads(threads);
        for (int round = 0; round < 30; round++) {
            int64_t n[3];
            for (int d = 0; d < 3; d++) n[d] = random_integer(1, d == round % 3 ? 20000 : 8);
            assert_each_item_once(n[0], n[1], n[2]);
        }
    }
    assert_each_item_once(1, 1, 5000000);
    assert_each_item_once(1, 5000000, 1);
    assert_each_item_once(5000000, 1, 1);
}

static void ranges_may_be_vast_or_lie_at_the_limits(void **state)
{
    int64_t items;
    omp_set_num_threads(3);
    assert_ok(count_launch(test_queue, weft_range1(-2, ((int64_t)1 << 32) + 1), &items));
    assert_int_equal(items, ((int64_t)1 << 32) + 3);
    assert_ok(count_launch(test_queue, weft_range1(INT64_MAX - 100001, INT64_MAX), &items));
    assert_int_equal(items, 100001);
    assert_ok(count_launch(test_queue, weft_range1(INT64_MIN, INT64_MIN + 100001), &items));
    assert_int_equal(items, 100001);
}

static void a_stencil_in_bands_misses_nothing(void **state)
{
    enum { N = 400, M = 6 };
    uint32_t(*u)[N][N] = random_bytes(4 * M * N * N), (*v)[N][N] = random_bytes(4 * M * N * N);
    uint32_t(*before)[N][N] = memcpy(TEST_ARRAY(uint32_t, M *N *N), v, 4 * M * N * N);
    assert_ok(stencil_launch(test_queue, weft_range3(0, N - 1, 1, N, 1, M - 1), N, M, **u, **v));
    for (int k = 1; k < M - 1; k++)
        for (int j = 1; j < N; j++)
            for (int i = 0; i < N - 1; i++)
                before[k][j][i] +=
                    u[k - 1][j][i] + 2 * u[k + 1][j][i] + 3 * u[k][j - 1][i] + u[k][j][i + 1];
    assert_memory_equal(v, before, 4 * M * N * N);
}

static void a_floating_sum_has_the_same_bits_on_any_team(void **state)
{
    enum { N = 1000000 };
    weft_queue *serial = new_queue("serial", 0);
    double *x = TEST_ARRAY(double, N), expected, got;
    for (int i = 0; i < N; i++) x[i] = ldexp(random_real(-1, 1), (int)random_integer(-53, 53));
    for (int64_t n = 1; n <= N; n *= 10) {
        assert_ok(sum_doubles_launch(serial, weft_range1(0, n), x, &expected));
        for (int threads = 1; threads <= 5; threads++) {
            omp_set_num_threads(threads);
            assert_ok(sum_doubles_launch(test_queue, weft_range1(0, n), x, &got));
            assert_same_real(got, expected);
        }
    }
    weft_queue_release(serial);
}

static void a_thread_that_is_held_up_is_helped(void **state)
{
    enum { N = 4096 };
    int *has_run = TEST_ARRAY(int, 1), *was_seen = TEST_ARRAY(int, 1);
    omp_set_num_threads(2);
    if (omp_get_thread_limit() < 2) test_skip("OpenMP is held to one thread");
    assert_ok(await_item_launch(test_queue, weft_range1(0, N), N / 4, has_run, was_seen));
    assert_int_equal(*was_seen, 1);
}

static void uneven_work_gives_the_same_results_on_any_team(void **state)
{
    enum { N = 5001 };
    weft_queue *serial = new_queue("serial", 0);
    int *steps = TEST_ARRAY(int, N);
    uint32_t *once = TEST_ARRAY(uint32_t, N), *visits = TEST_ARRAY(uint32_t, N);
    weft_loc least[2];
    int64_t all[2];
    for (int i = 0; i < N; i++) steps[i] = (int)random_integer(0, i < N / 8 ? 2000 : 20);
    assert_ok(walk_unevenly_launch(serial, weft_range1(0, N), steps, once, least, all));
    for (int threads = 2; threads <= 7; threads++) {
        omp_set_num_threads(threads);
        memset(visits, 0, N * sizeof *visits);
        assert_ok(
            walk_unevenly_launch(test_queue, weft_range1(0, N), steps, visits, least + 1, all + 1));
        assert_memory_equal(visits, once, N * sizeof *visits);
        assert_int_equal(least[1].index, least[0].index);
        assert_int_equal(all[1], all[0]);
    }
    weft_queue_release(serial);
}

static void set_odd_arithmetic(bool odd)
{
#pragma omp parallel
    {
        fesetround(odd ? FE_UPWARD : FE_TONEAREST);
#ifdef __x86_64__
        enum { FLUSH_AND_IGNORE_DENORMALS = 0x8040 };
        const unsigned others = _mm_getcsr() & ~FLUSH_AND_IGNORE_DENORMALS;
        _mm_setcsr(odd ? others | FLUSH_AND_IGNORE_DENORMALS : others);
#endif
    }
}

static void kernels_ignore_the_hosts_rounding_and_flushing(void **state)
{
    enum { N = 100000 };
    double *x = random_doubles(N, 0, DBL_MIN), *y = TEST_ARRAY(double, N), expected, got;
    assert_ok(sum_doubles_launch(test_queue, weft_range1(0, N), x, &expected));
    set_odd_arithmetic(true);
    assert_ok(multiply_launch(test_queue, weft_range1(0, N), x, 0.3, y));
    assert_ok(sum_doubles_launch(test_queue, weft_range1(0, N), x, &got));
    const int rounding = fegetround();
    set_odd_arithmetic(false);
    assert_int_equal(rounding, FE_UPWARD);
    assert_same_real(got, expected);
    for (int i = 0; i < N; i++) assert_same_real(y[i], x[i] * 0.3);
}

static void launches_may_come_from_a_parallel_region(void **state)
{
    enum { N = 200000, THREADS = 3 };
    double *x = random_doubles(N, -1, 1), expected, sums[THREADS] = {0};
    assert_ok(sum_doubles_launch(test_queue, weft_range1(0, N), x, &expected));
#pragma omp parallel for num_threads(THREADS)
    for (int t = 0; t < THREADS; t++)
        WEFT_CHECK(sum_doubles_launch(test_queue, weft_range1(0, N), x, &sums[t]));
    for (int t = 0; t < THREADS; t++) assert_same_real(sums[t], expected);
}

static void an_assert_on_any_thread_fails_the_launch(void **state)
{
    enum { N = 400000 };
    uint32_t *x = TEST_ARRAY(uint32_t, N), *y = TEST_ARRAY(uint32_t, N);
    omp_set_num_threads(4);
    for (int at = 0; at < N; at += N / 4 + 1) {
        x[at] = 1000;
        assert_refused(copy_small_launch(test_queue, weft_range1(0, N), x, y), "from[i] < 1000");
        x[at] = 0;
    }
    assert_ok(copy_small_launch(test_queue, weft_range1(0, N), x, y));
}

TEST_MAIN(cmocka_unit_test(every_item_runs_once_on_any_team),
          cmocka_unit_test(ranges_may_be_vast_or_lie_at_the_limits),
          cmocka_unit_test(a_stencil_in_bands_misses_nothing),
          cmocka_unit_test(a_floating_sum_has_the_same_bits_on_any_team),
          cmocka_unit_test(a_thread_that_is_held_up_is_helped),
          cmocka_unit_test(uneven_work_gives_the_same_results_on_any_team),
          cmocka_unit_test(kernels_ignore_the_hosts_rounding_and_flushing),
          cmocka_unit_test(launches_may_come_from_a_parallel_region),
          cmocka_unit_test(an_assert_on_any_thread_fails_the_launch))
