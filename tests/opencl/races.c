/* Small groups and reductions, for races.sh to run under Oclgrind. */
#include <weft/kernel.h>

#include "harness.h"

WEFT_KERNEL void transposed(weft_index gx, weft_index gy, int n, const float a[n][n], float t[n][n])
{
    float tile[8][9];
    WEFT_FOR_ITEMS(y, 0, 8)
        WEFT_FOR_ITEMS(x, 0, 8) tile[y][x] = a[8 * gy + y][8 * gx + x];
    WEFT_FOR_ITEMS(y, 0, 8)
        WEFT_FOR_ITEMS(x, 0, 8) t[8 * gx + y][8 * gy + x] = tile[x][y];
}

/* Barriers in a loop and under a condition, group reductions, and code that runs once a group. */
WEFT_KERNEL void smoothed(weft_index g, int width, int sweeps, int *rows, int *sums)
{
    int now[width], next[width];
    WEFT_FOR_ITEMS(x, 0, width) now[x] = rows[g * width + x];
    for (int sweep = 0; sweep < sweeps; sweep++) {
        int sum = 0, least = 1000;
        WEFT_FOR_ITEMS(x, 0, width) {
            next[x] = (now[(x + 1) % width] + now[(x + width - 1) % width]) / 2;
            sum += now[x];
            least = weft_min(least, now[x]);
        }
        sums[g] += sum;
        next[0] = least;
        if (sum % 3)
            WEFT_FOR_ITEMS(x, 0, width) now[x] = next[width - 1 - x] + sums[g] % 5;
    }
    WEFT_FOR_ITEMS(x, 0, width) rows[g * width + x] = now[width - 1 - x];
}

WEFT_KERNEL void reduced(weft_index i, const int *a, WEFT_SUM double *sum, WEFT_MIN weft_loc *least,
                         WEFT_SUM int bins[40], WEFT_EXACT_SUM double *exact, float *atomic)
{
    *sum += a[i];
    weft_loc_min(least, a[i], i);
    bins[a[i] % 40] += 1;
    *exact += a[i];
    weft_atomic_add(atomic, 1.0f);
}

/* Its threads are rounded up to 128, so each has two lanes. */
WEFT_KERNEL WEFT_GROUP_SIZE(96) void ordered(weft_index g, int n, const float *a, float *out)
{
    float sum = 0;
    WEFT_FOR_ITEMS(x, 0, n) sum += a[x];
    out[g] = sum;
}

/* Its threads are half as many as the lanes. */
WEFT_KERNEL WEFT_GROUP_SIZE(128) void multiplied(weft_index g, int n, const float *a,
                                                 WEFT_PRODUCT float *product)
{
    WEFT_FOR_ITEMS(x, 0, n) *product *= a[g + x];
    *product *= a[g];
}

WEFT_KERNEL void compounded(weft_index i, weft_index j, const float *a, WEFT_PRODUCT float *product)
{
    *product *= a[i + j];
}

/* Threads share out nests of run-time bounds, and of constant ones that they do not divide. */
WEFT_KERNEL WEFT_GROUP_SIZE(32) void nested(weft_index g, int nx, int ny, int *out)
{
    int own[7][2 * 11];
    WEFT_FOR_ITEMS(y, 1, 8)
        WEFT_FOR_ITEMS(x, -2, 9)
            for (int k = 0; k < 2; k++) own[y - 1][2 * x + 4 + k] = 100 * y + x * k;
    WEFT_FOR_ITEMS(z, -1, 2)
        WEFT_FOR_ITEMS(y, 0, ny)
            WEFT_FOR_ITEMS(x, 2, nx) out[((z + 1) * ny + y) * nx + x] += 1 + x * y + z;
    WEFT_FOR_ITEMS(y, 1, 8)
        WEFT_FOR_ITEMS(x, -2, 9) out[11 * y + x] += own[y - 1][2 * x + 4] * own[y - 1][2 * x + 5];
}

/* It breaks the promise that items are independent. */
WEFT_KERNEL void planted(weft_index g, const int *where, int *out)
{
    int tile[16];
    WEFT_FOR_ITEMS(x, 0, 16) tile[where[x]] = x;
    WEFT_FOR_ITEMS(x, 0, 16) out[16 * g + x] = tile[0];
}

#include "races.weft.h"
#include "sum_oracles.h"

static void clean_tiles(void **state)
{
    void *a = random_floats(16 * 16, 0, 1), *t = TEST_ARRAY(float, 16 * 16);
    assert_like_loop2(transposed, weft_range2(0, 2, 0, 2), 16, a, t);
}

static void clean_sweeps(void **state)
{
    const int widths[] = {33, 4500}; /* the second spills */
    for (int k = 0; k < 2; k++) {
        int *rows = random_ints(2 * widths[k], 0, 100), *sums = TEST_ARRAY(int, 2);
        assert_like_loop1(smoothed, weft_range1(0, 2), widths[k], 3 - k, rows, sums);
    }
}

static void clean_nests(void **state)
{
    const int shapes[][2] = {{7, 3}, {40, 2}, {3, 50}, {2, 5}, {9, 0}, {18, 2}};
    for (size_t k = 0; k < sizeof shapes / sizeof *shapes; k++) {
        int *out = random_ints(450, 0, 100);
        assert_like_loop1(nested, weft_range1(0, 1), shapes[k][0], shapes[k][1], out);
    }
}

static void clean_reductions(void **state)
{
    enum { N = 1100 };
    int *a = random_ints(N, 0, 100), *bins = TEST_ARRAY(int, 40);
    double *sum = TEST_ARRAY(double, 1), *exact = TEST_ARRAY(double, 1);
    weft_loc *least = TEST_ARRAY(weft_loc, 1);
    float *atomic = TEST_ARRAY(float, 1);
    *least = (weft_loc){INFINITY, -1};
    assert_like_loop1(reduced, weft_range1(0, N), a, sum, least, bins, exact, atomic);
}

static void clean_order(void **state)
{
    enum { N = 700 };
    float *a = random_floats(N, -1, 1), *out = TEST_ARRAY(float, 1), expected = 0;
    assert_ok(ordered_launch(test_queue, weft_range1(0, 1), N, a, out));
    test_sync();
    IN_GROUP_ORDER(float, +, -0.0F, N, lane += a[k], expected);
    assert_same_real(*out, expected);
}

enum { FACTORS = 300 };

static void times(void *into, const void *other)
{
    *(float *)into *= *(const float *)other;
}

static void multiply_group(const int64_t at[3], void *lanes, const void *context)
{
    const float *a = context;
    for (int x = 0; x < FACTORS; x++) times((float *)lanes + x % ORDER_LANES, &a[at[0] + x]);
    times(lanes, &a[at[0]]);
}

static void compound_item(const int64_t at[3], void *lane, const void *a)
{
    compounded(at[0], at[1], a, lane);
}

static void clean_products(void **state)
{
    float *a = random_floats(FACTORS + 3, 0.99F, 1.01F), one = 1, got, expected;
    assert_ok(multiplied_launch(test_queue, weft_range1(0, 3), FACTORS, a, &got));
    reduce_in_order(&(ordered_reduction){sizeof one, &one, times, multiply_group, a, true},
                    (int64_t[]){3, 1, 1}, &expected);
    assert_same_real(got, expected);
    assert_ok(compounded_launch(test_queue, weft_range2(0, 7, 0, 11), a, &got));
    reduce_in_order(&(ordered_reduction){sizeof one, &one, times, compound_item, a, false},
                    (int64_t[]){7, 11, 1}, &expected);
    assert_same_real(got, expected);
}

static void planted_race(void **state)
{
    int *where = TEST_ARRAY(int, 16), *out = TEST_ARRAY(int, 16);
    assert_ok(planted_launch(test_queue, weft_range1(0, 1), where, out));
    test_sync();
    assert_in_range(out[0], 0, 15);
}

TEST_MAIN(cmocka_unit_test(clean_tiles), cmocka_unit_test(clean_sweeps),
          cmocka_unit_test(clean_nests), cmocka_unit_test(clean_reductions),
          cmocka_unit_test(clean_order), cmocka_unit_test(clean_products),
          cmocka_unit_test(planted_race))
