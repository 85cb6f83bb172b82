/* Launches large enough for a GPU to give each thread several items, with edges that do not fit the
 * shape, against the plain loop. */
#include <weft/kernel.h>

#include "harness.h"

enum { MANY = 400000, SIDE = 32, PART = 4 };

typedef struct {
    float weights[40];
} filter;

WEFT_KERNEL void blend(weft_index i, const uint8_t *a, filter f, uint8_t *b)
{
    b[i] = (uint8_t)(b[i] / 2 + (int)(f.weights[a[i] % 40] * (float)a[i + 1]));
}

WEFT_KERNEL void lift(weft_index i, weft_index j, int nx, const float *a, float *b)
{
    b[j * nx + i] = a[j * nx + i] + (float)j;
}

WEFT_KERNEL void smooth(weft_index i, weft_index j, weft_index k, int nx, int ny, int nz,
                        const double u[nz][ny][nx], double v[nz][ny][nx], WEFT_MAX weft_loc *most)
{
    v[k][j][i] = u[k - 1][j][i] + u[k + 1][j][i] - u[k][j - 1][i] * u[k][j][i + 1];
    weft_loc_max(most, u[k][j][i], (k * ny + j) * nx + i);
}

WEFT_KERNEL void add_exactly(weft_index i, const double *x, WEFT_EXACT_SUM double *sum)
{
    *sum += x[i];
    if (x[i] > 0) *sum += -x[i];
}

WEFT_KERNEL void bin(weft_index i, int n, const int *keys, WEFT_SUM int64_t sums[n],
                     WEFT_SUM float weights[n], WEFT_MIN double least[n], WEFT_MAX int most[n])
{
    const int k = keys[i] % n;
    sums[k] += (int64_t)(keys[i] - 500000) * 100000;
    weights[k] += (float)(keys[i] % 7 - 3) / 4;
    least[k] = weft_min(least[k], 1000.0 - keys[i]);
    most[k] = weft_max(most[k], -keys[i]);
}

WEFT_KERNEL void add_lightly(weft_index i, const float *x, WEFT_SUM float *sum)
{
    *sum += x[i];
}

WEFT_KERNEL void add_heavily(weft_index i, int n, const float *x, WEFT_SUM float *sum,
                             WEFT_SUM int counts[n])
{
    for (int k = 0; k < 30; k++) counts[k % n] += x[i] > (float)k;
    *sum += x[i];
}

WEFT_KERNEL void add_in_a_loop(weft_index i, const int *counts, WEFT_SUM double *sum,
                               WEFT_MAX weft_loc *most)
{
    for (int k = 0; k < counts[i % 1000]; k++) *sum += (double)(i % 7 + k);
    weft_loc_max(most, counts[i % 999] + (double)(i % 300007), i);
}

/* Each item keeps a block of sums, and a block of strided ones. */
WEFT_KERNEL void accumulate(weft_index g, int rounds, const int *in, int *out)
{
    int blocks[SIDE][SIDE], strided[SIDE * SIDE], shifted[SIDE][SIDE + 1];
    for (int round = 0; round < rounds; round++)
        WEFT_FOR_ITEMS(y, 0, SIDE / PART)
            WEFT_FOR_ITEMS(x, 0, SIDE / PART)
                for (int r = 0; r < PART; r++)
                    for (int c = 0; c < PART; c++) {
                        const int row = PART * y + r, at = (y + 8 * r) * SIDE + x + 8 * c;
                        blocks[row][PART * x + c] =
                            (round ? blocks[row][PART * x + c] : 0) + in[at];
                        strided[at] = (round ? strided[at] : 1) ^ in[g + row];
                        shifted[row][PART * x + c + 1] = row - x;
                    }
    WEFT_FOR_ITEMS(y, 1, SIDE / PART + 1)
        WEFT_FOR_ITEMS(x, 0, SIDE / PART)
            for (int r = 0; r < PART; r++)
                for (int c = 0; c < PART; c++)
                    out[(g * SIDE + PART * (y - 1) + r) * SIDE + PART * x + c] =
                        blocks[PART * y - 1 - r][PART * x + c] +
                        strided[(y - 1 + 8 * c) * SIDE + x + 8 * r] * shifted[y][PART * x + c + 1];
}

WEFT_KERNEL void mark(weft_index i, weft_index j, int nx, float *a)
{
    a[j * nx + i] = (float)(j + i);
}

WEFT_KERNEL void fetch(weft_index i, weft_index j, int nx, int ny, const float a[ny][nx], float *to)
{
    to[i - (nx - SIDE)] = a[j + 1][i];
}

#include "shapes.weft.h"

static void wide_items_stop_at_any_edge_and_any_alignment(void **state)
{
    uint8_t *a = random_bytes(MANY + 64), *b = random_bytes(MANY + 64);
    filter f;
    for (int k = 0; k < 40; k++) f.weights[k] = (float)random_real(0, 0.5);
    assert_like_loop1(blend, weft_range1(3, MANY - 5), a, f, b);
    assert_like_loop1(blend, weft_range1(-31, MANY), a + 32, f, b + 32);
    assert_like_loop1(blend, weft_range1(0, MANY), a + 1, f, b);
}

static void wide_rows_stop_at_any_edge_and_any_pitch(void **state)
{
    float *a = random_floats(MANY, -1, 1), *b = random_floats(MANY, -1, 1);
    assert_like_loop2(lift, weft_range2(1, 4999, 1, 79), 5000, a, b);
    assert_like_loop2(lift, weft_range2(4, 4996, 0, 79), 5001, a, b);
    assert_like_loop2(lift, weft_range2(0, 8, 0, MANY / 8), 8, a, b);
}

static void columns_of_points_stop_at_the_last_plane(void **state)
{
    static const int sides[][3] = {{101, 71, 55}, {3, 400, 333}, {400, 333, 3}};
    double *u = random_doubles(3 * MANY, -1, 1), *v = TEST_ARRAY(double, 3 * MANY);
    weft_loc *most = TEST_ARRAY(weft_loc, 1);
    for (int k = 0; k < 3; k++) {
        const int nx = sides[k][0], ny = sides[k][1], nz = sides[k][2];
        *most = (weft_loc){-INFINITY, -1};
        assert_like_loop3(smooth, weft_range3(0, nx - 1, 1, ny, 1, nz - 1), nx, ny, nz, (void *)u,
                          (void *)v, most);
    }
}

/* The positive terms cancel, and the negative ones are small whole numbers. */
static void queued_terms_of_any_size_add_exactly(void **state)
{
    enum { COUNT = 12 * MANY };
    double *x = TEST_ARRAY(double, COUNT), expected = 0, sum;
    for (int k = 0; k < COUNT; k++) {
        x[k] = k % 97 ? (double)-random_integer(0, 9) : ldexp(random_real(1, 2), k % 2000 - 1000);
        if (k > 0 && x[k] < 0) expected += x[k];
    }
    assert_ok(add_exactly_launch(test_queue, weft_range1(1, COUNT), x, &sum));
    assert_same_real(sum, expected);
}

static void bins_are_right_in_local_and_global_memory(void **state)
{
    static const int counts[] = {1, 19, 600, 5001};
    int *keys = random_ints(MANY, 0, 1000000);
    for (int k = 0; k < 4; k++) {
        const int n = counts[k];
        double *least = TEST_ARRAY(double, n);
        int *most = TEST_ARRAY(int, n);
        for (int b = 0; b < n; b++) least[b] = INFINITY, most[b] = INT32_MIN;
        int64_t *sums = TEST_ARRAY(int64_t, n);
        float *weights = TEST_ARRAY(float, n);
        assert_like_loop1(bin, weft_range1(0, k < 3 ? MANY : 9000), n, keys, sums, weights, least,
                          most);
    }
}

static void light_and_heavy_kernels_give_one_sum(void **state)
{
    const float *x = random_floats(MANY, -1e3, 1e3);
    float light, heavy;
    int counts[2];
    assert_ok(add_lightly_launch(test_queue, weft_range1(1, MANY), x, &light));
    assert_ok(add_heavily_launch(test_queue, weft_range1(1, MANY), 2, x, &heavy, counts));
    assert_same_real(heavy, light);
}

/* The terms are whole numbers, so their order does not show. */
static void long_items_reduce_over_many_blocks(void **state)
{
    const int *counts = random_ints(1000, 0, 4);
    for (int n = 3 * MANY; n > 0; n /= 37) {
        double *sum = TEST_VALUE(double, 0);
        weft_loc *most = TEST_ARRAY(weft_loc, 1);
        *most = (weft_loc){-INFINITY, -1};
        assert_like_loop1(add_in_a_loop, weft_range1(0, n), counts, sum, most);
    }
}

static void arrays_that_items_keep_to_themselves_match_the_loop(void **state)
{
    int *in = random_ints(SIDE * SIDE, 0, 1000), *out = TEST_ARRAY(int, 5 * SIDE * SIDE);
    assert_like_loop1(accumulate, weft_range1(0, 5), 3, in, out);
}

/* The largest array with 32-bit subscripts, and one of more than 2^31 elements. Only the last row
 * is touched. */
static void subscripts_reach_the_end_of_a_huge_array(void **state)
{
    enum { NX = 1 << 16 };
    static const int heights[] = {1 << 14, (1 << 15) + 2};
    float *got = TEST_ARRAY(float, SIDE);
    for (int k = 0; k < 2; k++) {
        const int ny = heights[k];
        float *a = weft_buffer_alloc(sizeof(float[ny][NX]));
        if (!a) test_skip("the host has too little memory");
        assert_ok(weft_buffer_discard(a));
        weft_status status = mark_launch(test_queue, weft_range2(NX - SIDE, NX, ny - 1, ny), NX, a);
        if (status == WEFT_OK)
            status = fetch_launch(test_queue, weft_range2(NX - SIDE, NX, ny - 2, ny - 1), NX, ny, a,
                                  got);
        weft_buffer_free(a);
        if (status == WEFT_ERROR_MEMORY) test_skip("the device has too little memory");
        assert_ok(status);
        test_sync();
        for (int i = 0; i < SIDE; i++) assert_same_real(got[i], ny - 1 + NX - SIDE + i);
    }
}

TEST_MAIN(cmocka_unit_test(subscripts_reach_the_end_of_a_huge_array),
          cmocka_unit_test(wide_items_stop_at_any_edge_and_any_alignment),
          cmocka_unit_test(wide_rows_stop_at_any_edge_and_any_pitch),
          cmocka_unit_test(columns_of_points_stop_at_the_last_plane),
          cmocka_unit_test(queued_terms_of_any_size_add_exactly),
          cmocka_unit_test(bins_are_right_in_local_and_global_memory),
          cmocka_unit_test(light_and_heavy_kernels_give_one_sum),
          cmocka_unit_test(long_items_reduce_over_many_blocks),
          cmocka_unit_test(arrays_that_items_keep_to_themselves_match_the_loop))
