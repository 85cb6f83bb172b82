/* Shapes and sizes at which back ends change how they reach memory: wide loads, several rows a
 * thread, cache blocking, stores that bypass the cache, and 32-bit indices. None may show. */
#include <weft/kernel.h>

WEFT_KERNEL void five_point(weft_index i, weft_index j, int nx, int ny, const double u[ny][nx],
                            double v[ny][nx], float sometimes[ny][nx], WEFT_MAX double *most)
{
    const double sum = u[j][i - 1] + u[j][i + 1] + u[j - 1][i] + u[j + 1][i];
    v[j][i] = sum;
    if (sum > 0.1) sometimes[j][i] = (float)u[j][i];
    *most = fmax(*most, sum);
}

/* The edges clamp in i, wrap in j and mirror in k, and the indices are narrowed to int. */
WEFT_KERNEL void seven_point(weft_index ii, weft_index jj, weft_index kk, int nx, int ny, int nz,
                             const float *u, float *v)
{
    const int i = (int)ii, j = (int)jj, k = (int)kk, row = (k * ny + j) * nx;
    v[row + i] = u[row + (i > 0 ? i - 1 : 0)] + u[row + weft_min(i + 1, nx - 1)] +
                 u[(k * ny + (j + ny - 1) % ny) * nx + i] + u[(k * ny + (j + 1) % ny) * nx + i] +
                 u[((k > 0 ? k - 1 : nz - 1) * ny + j) * nx + (i + 1) % nx] - u[row + nx - 1 - i];
}

/* One colour of a chequerboard reads the other, in the same array. */
WEFT_KERNEL void red_black(weft_index i, weft_index j, int nx, int colour, double u[][nx])
{
    if ((i + j) % 2 == colour) u[j][i] = u[j][i - 1] + u[j][i + 1] - u[j - 1][i] - u[j + 1][i];
}

WEFT_KERNEL void reach_far(weft_index i, int64_t far, uint8_t *bytes)
{
    bytes[i + far] += (uint8_t)(i + 1);
}

#include "harness.h"
#include "tuned_access.weft.h"

static void stencils_match_the_loop_at_any_pitch_and_offset(void **state)
{
    const int shapes[][2] = {{3, 3},    {4, 700},  {34, 7},     {64, 64},
                             {131, 70}, {1030, 9}, {2051, 1203}};
    for (size_t s = 0; s < sizeof shapes / sizeof *shapes; s++) {
        const int nx = shapes[s][0], ny = shapes[s][1];
        const weft_range interior = weft_range2(1, nx - 1, 1, ny - 1);
        void *u = random_doubles(nx * ny + 1, -1, 1) + s % 2;
        void *v = random_doubles(nx * ny + 3, -1, 1) + s % 4;
        void *sometimes = random_floats(nx * ny, -1, 1);
        double *most = TEST_VALUE(double, -INFINITY);
        assert_like_loop2(five_point, interior, nx, ny, u, v, sometimes, most);
        assert_like_loop2(red_black, interior, nx, s % 2, v);
        test_free_buffers();
    }
}

static void edges_that_clamp_wrap_and_mirror_match_the_loop(void **state)
{
    const int shapes[][3] = {{1, 1, 1}, {2, 3, 50}, {16, 16, 16}, {33, 5, 2}, {517, 611, 19}};
    for (size_t s = 0; s < sizeof shapes / sizeof *shapes; s++) {
        const int nx = shapes[s][0], ny = shapes[s][1], nz = shapes[s][2];
        const float *u = random_floats(nx * ny * nz, -1, 1);
        float *v = TEST_ARRAY(float, nx *ny *nz);
        assert_like_loop3(seven_point, weft_range3(0, nx, 0, ny, 0, nz), nx, ny, nz, u, v);
    }
}

static void a_small_range_may_reach_past_2_to_the_31(void **state)
{
    enum { N = 200 };
    const int64_t far = INT32_MAX - N / 2;
    weft_device_properties device = {.size = sizeof device};
    assert_ok(weft_device_get_properties(weft_queue_device(test_queue), &device));
    if (device.memory_bytes / 4 < (uint64_t)far + N)
        test_skip("the device has too little memory"); /* OpenCL's least largest buffer */
    uint8_t *bytes = weft_buffer_alloc(far + N), seen[N];
    assert_non_null(bytes);
    assert_ok(reach_far_launch(test_queue, weft_range1(0, N), far, bytes));
    assert_ok(reach_far_launch(test_queue, weft_range1(far, far + N), 0, bytes));
    assert_ok(weft_copy(test_queue, seen, bytes + far, N));
    weft_buffer_free(bytes);
    for (int i = 0; i < N; i++) assert_int_equal(seen[i], (uint8_t)(2 * (i + 1) + far));
}

TEST_MAIN(cmocka_unit_test(stencils_match_the_loop_at_any_pitch_and_offset),
          cmocka_unit_test(edges_that_clamp_wrap_and_mirror_match_the_loop),
          cmocka_unit_test(a_small_range_may_reach_past_2_to_the_31))
