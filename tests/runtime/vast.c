/* A local array that is larger than any thread's stack. No GPU's compiler would take this file, so
 * it is not with the conformance suite. */
#include <weft/kernel.h>

#include "harness.h"

enum { LENGTH = 3000000, USED = 200, ITEMS = 4 };

WEFT_KERNEL void vast(weft_index i, int used, int64_t *out)
{
    int64_t cells[LENGTH];
    const int64_t step = (LENGTH - 1) / (used - 1);
    for (int k = 0; k < used; k++) cells[k * step] = i * k;
    for (int k = 0; k < used; k++) out[i] += cells[(k + i) % used * step];
}

#include "vast.weft.h"

static void it_works_on_the_cpu_and_is_refused_elsewhere(void **state)
{
    int64_t *out = TEST_ARRAY(int64_t, ITEMS);
    const weft_status status = vast_launch(test_queue, weft_range1(0, ITEMS), USED, out);
    /* OpenCL on a CPU has the room under a high `ulimit -s`. */
    const bool is_refused = test_device_is("cuda") || test_device_is("hip") ||
                            (test_device_is("opencl") && status != WEFT_OK);
    if (is_refused) {
        assert_int_equal(status, WEFT_ERROR_UNSUPPORTED);
        assert_refused(status, "vast", "local arrays");
    } else {
        assert_ok(status);
    }
    test_sync();
    for (int i = 0; i < ITEMS; i++)
        assert_int_equal(out[i], is_refused ? 0 : i * USED * (USED - 1) / 2);
}

TEST_MAIN(cmocka_unit_test(it_works_on_the_cpu_and_is_refused_elsewhere))
