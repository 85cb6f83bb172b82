/* A device that lacks things, which disguise.c makes of the real one. It refuses just the kernels
 * that need them, and the rest give C's bits. */
#include <stdio.h>
#include <stdlib.h>

#include <weft/kernel.h>

#include "harness.h"

WEFT_KERNEL void in_floats(weft_index i, const float *a, const float *b, float *quotients,
                           float *roots, float *count, WEFT_MAX float *largest)
{
    quotients[i] = a[i] / b[i];
    roots[i] = sqrtf(a[i]);
    weft_atomic_add(count, 1.0f);
    *largest = fmaxf(*largest, b[i]);
}

WEFT_KERNEL void float_maths(weft_index i, const float *a, const float *b, float *out)
{
    out[2 * i] = sinf(a[i]);
    out[2 * i + 1] = powf(a[i], b[i]);
}

WEFT_KERNEL void sum_floats(weft_index i, const float *a, WEFT_SUM float *sum)
{
    *sum += a[i];
}

WEFT_KERNEL void in_doubles(weft_index i, float *a)
{
    a[i] = (float)(a[i] * 0.1);
}

WEFT_KERNEL void wide_count(weft_index i, int64_t *count)
{
    weft_atomic_add(count, i);
}

WEFT_KERNEL void wide_histogram(weft_index i, int n, WEFT_SUM int64_t bins[n])
{
    bins[i % n] += i;
}

enum { REFUSED_LINE = __LINE__ + 3 };
WEFT_KERNEL void uncompilable(weft_index i, float *a)
{
    a[i] = logbf(a[i]);
}

#include "modest.weft.h"
#include "sum_oracles.h"

static void float_kernels_run_and_round_correctly(void **state)
{
    static const float edges[] = {
        0,        -0.0f,           1,        -3,  0x1p-149f, 0x3p-149f, 0x1p-126f,
        0x1p127f, 0x1.fffffep127f, INFINITY, NAN, 2,         0.5f,      0x1.fffffcp-127f};
    enum { N = 200000, EDGES = sizeof edges / sizeof *edges };
    float *a = random_bytes(N * sizeof(float)), *b = random_bytes(N * sizeof(float));
    float *quotients = TEST_ARRAY(float, N), *roots = TEST_ARRAY(float, N);
    float *count = TEST_ARRAY(float, 1), *largest = TEST_ARRAY(float, 1);
    for (int k = 0; k < EDGES * EDGES; k++) {
        a[k] = edges[k / EDGES];
        b[k] = edges[k % EDGES];
    }
    for (int k = 0; k < N; k++)
        if (isnan(b[k])) b[k] = NAN; /* fmaxf need not drop a signalling one */
    *largest = -INFINITY;
    assert_like_loop1(in_floats, weft_range1(0, N), a, b, quotients, roots, count, largest);
}

static void float_maths_needs_no_doubles(void **state)
{
    enum { N = 20000 };
    float *a = random_floats(N, 0, 100), *b = random_floats(N, -20, 20);
    float *out = TEST_ARRAY(float, 2 * N);
    a[0] = 4097, b[0] = 2; /* a midpoint */
    a[1] = 1e30f;
    assert_like_loop1(float_maths, weft_range1(0, N), a, b, out);
}

static void a_sum_of_floats_is_still_exact(void **state)
{
    enum { N = 20000 };
    float *a = random_floats(N, -1, 1), sum;
    expansion e = {0};
    for (int k = 0; k < N; k++) grow(&e, a[k] = ldexpf(a[k], k % 60 - 140));
    assert_ok(sum_floats_launch(test_queue, weft_range1(0, N), a, &sum));
    assert_same_real(sum, round_expansion_to_float(&e));
}

static void kernels_that_need_more_are_refused_by_name(void **state)
{
    const weft_range range = weft_range1(0, 4);
    float *a = TEST_ARRAY(float, 4);
    int64_t *counts = TEST_ARRAY(int64_t, 4);
    assert_refused(in_doubles_launch(test_queue, range, a), "in_doubles", "double");
    assert_refused(wide_count_launch(test_queue, range, counts), "wide_count", "64-bit atomics");
    assert_refused(wide_histogram_launch(test_queue, range, 4, counts), "wide_histogram",
                   "64-bit atomics");
    assert_ok(weft_queue_wait(test_queue));
}

static void a_program_can_ask_which_kernels_those_are(void **state)
{
    const weft_device *device = weft_queue_device(test_queue);
    weft_device *cpu;
    assert_ok(weft_device_check_kernel(device, WEFT_KERNEL_OF(in_floats)));
    assert_refused(weft_device_check_kernel(device, WEFT_KERNEL_OF(in_doubles)), "in_doubles",
                   "fp64", "modest");
    assert_refused(weft_device_check_kernel(device, WEFT_KERNEL_OF(wide_count)), "64-bit atomics");
    assert_int_equal(weft_device_check_kernel(device, WEFT_KERNEL_OF(wide_histogram)),
                     WEFT_ERROR_UNSUPPORTED);
    assert_ok(weft_device_select("cpu", &cpu));
    assert_ok(weft_device_check_kernel(cpu, WEFT_KERNEL_OF(wide_histogram)));
    assert_refused(weft_device_check_kernel(NULL, WEFT_KERNEL_OF(in_floats)), "device is NULL");
    assert_refused(weft_device_check_kernel(cpu, NULL), "kernel is NULL");
    assert_true(weft_device_has_extension(device, "cl_khr_fp64_not"));
    assert_false(weft_device_has_extension(device, "cl_khr_fp64"));
    assert_false(weft_device_has_extension(device, ""));
}

static void a_compile_failure_gives_the_log_with_the_users_line(void **state)
{
    char place[32];
    snprintf(place, sizeof place, "modest.c:%d", REFUSED_LINE);
    float *a = TEST_ARRAY(float, 4);
    setenv("DISGUISE_SOURCE", "#undef logb\n#define logb(x) not_on_this_device\n", 1);
    assert_refused(uncompilable_launch(test_queue, weft_range1(0, 4), a), "uncompilable", place,
                   "not_on_this_device");
    unsetenv("DISGUISE_SOURCE");
    assert_ok(weft_queue_wait(test_queue));
}

TEST_MAIN(cmocka_unit_test(float_kernels_run_and_round_correctly),
          cmocka_unit_test(float_maths_needs_no_doubles),
          cmocka_unit_test(a_sum_of_floats_is_still_exact),
          cmocka_unit_test(kernels_that_need_more_are_refused_by_name),
          cmocka_unit_test(a_program_can_ask_which_kernels_those_are),
          cmocka_unit_test(a_compile_failure_gives_the_log_with_the_users_line))
