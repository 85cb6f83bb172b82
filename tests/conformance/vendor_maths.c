/* Under -fweft-math=fast, each device's own functions are close to the host's. */
#include <weft/kernel.h>

WEFT_KERNEL void vendors(weft_index i, const double *a, double *doubles, float *floats)
{
    doubles[2 * i] = i % 7 == 3 ? exp(a[i]) : a[i];
    doubles[2 * i + 1] = hypot(a[i], 3);
    floats[i] = powf((float)a[i], 1.5F);
}

#include "harness.h"
#include "vendor_maths.weft.h"

enum { N = 3000 };

static void results_are_close_and_ignore_the_items_place_in_the_range(void **state)
{
    const double *a = random_doubles(N, 0, 20), loosest_opencl_bound = 16;
    double *whole = TEST_ARRAY(double, 2 * N), *pieces = TEST_ARRAY(double, 2 * N);
    float *floats = TEST_ARRAY(float, N);
    test_tolerate(whole, loosest_opencl_bound);
    test_tolerate(floats, loosest_opencl_bound);
    assert_like_loop1(vendors, weft_range1(0, N), a, whole, floats);
    for (int lo = 0, n = 1; lo < N; lo += n++)
        assert_ok(vendors_launch(test_queue, weft_range1(lo, lo + n < N ? lo + n : N), a, pieces,
                                 floats));
    test_sync();
    assert_memory_equal(whole, pieces, sizeof(double[2 * N]));
}

TEST_MAIN(cmocka_unit_test(results_are_close_and_ignore_the_items_place_in_the_range))
