/* Large local arrays give the plain loop's values. */
#include <pthread.h>

#include <weft/kernel.h>

#include "harness.h"

enum { ITEMS = 600, SMALL = 1000, MEDIUM = 5000, USED = 200 };

/* Touches both ends of the array, and reads it back in an order that the compiler cannot know. */
static int64_t shuffle(int64_t *cells, int64_t length, int used, int64_t seed)
{
    int64_t sum = 0;
    for (int k = 0; k < used; k++) cells[(length - 1) * k / (used - 1)] = seed * k + 1;
    for (int k = 0; k < used; k++)
        sum += k * cells[(length - 1) * ((k + seed) % used) / (used - 1)];
    return sum;
}

WEFT_KERNEL void in_lanes(weft_index i, int used, int64_t *out)
{
    int cells[SMALL];
    for (int k = 0; k < used; k++) cells[k] = (int)i * k;
    int64_t sum = 0;
    for (int k = 0; k < used; k++) sum += k * cells[used - 1 - k];
    out[i] = sum;
}

WEFT_KERNEL void in_kernel(weft_index i, int used, int64_t *out)
{
    int64_t cells[MEDIUM];
    out[i] = shuffle(cells, MEDIUM, used, i);
}

static int64_t with_own_array(int used, int64_t seed)
{
    struct {
        int64_t cells[SMALL];
    } record;
    return shuffle(record.cells, SMALL, used, seed);
}

WEFT_KERNEL void in_helpers(weft_index i, int used, int64_t *out)
{
    out[i] = with_own_array(used, i) - with_own_array(used, i + 1) + with_own_array(used, 2 * i);
}

WEFT_KERNEL void in_items(weft_index group, int used, int64_t *out)
{
    WEFT_FOR_ITEMS(item, 0, 4) {
        int64_t cells[MEDIUM];
        out[4 * group + item] = shuffle(cells, MEDIUM, used, group + item);
    }
}

#include "locals.weft.h"

static void kernels_helpers_and_items_may_have_large_arrays(void **state)
{
    int64_t *out = TEST_ARRAY(int64_t, 4 * ITEMS);
    assert_like_loop1(in_lanes, weft_range1(0, ITEMS), USED, out);
    assert_like_loop1(in_kernel, weft_range1(0, ITEMS), USED, out);
    assert_like_loop1(in_helpers, weft_range1(0, ITEMS), USED, out);
    assert_like_loop1(in_items, weft_range1(0, ITEMS), USED, out);
}

static bool runs_on_wefts_threads(void)
{
    return test_device_is("serial") || test_device_is("openmp") || test_device_is("tbb") ||
           test_device_is("check");
}

static void *launch_both(void *out)
{
    const weft_range range = weft_range1(0, ITEMS);
    return in_lanes_launch(test_queue, range, USED, out) == WEFT_OK &&
                   in_kernel_launch(test_queue, range, USED, (int64_t *)out + ITEMS) == WEFT_OK
               ? out
               : NULL;
}

/* A driver has needs of its own. */
static void the_callers_stack_may_be_small(void **state)
{
    if (!runs_on_wefts_threads()) test_skip("the device does not run on the caller's stack");
    int64_t *out = TEST_ARRAY(int64_t, 2 * ITEMS), expected[2 * ITEMS];
    pthread_attr_t attributes;
    pthread_t thread;
    void *result;
    pthread_attr_init(&attributes);
    if (pthread_attr_setstacksize(&attributes, 80 << 10) != 0)
        test_skip("a thread's stack cannot be so small");
    assert_int_equal(pthread_create(&thread, &attributes, launch_both, out), 0);
    pthread_join(thread, &result);
    pthread_attr_destroy(&attributes);
    assert_ptr_equal(result, out);
    test_sync();
    for (int i = 0; i < ITEMS; i++) {
        in_lanes(i, USED, expected);
        in_kernel(i, USED, expected + ITEMS);
    }
    assert_memory_equal(out, expected, sizeof expected);
}

TEST_MAIN(cmocka_unit_test(kernels_helpers_and_items_may_have_large_arrays),
          cmocka_unit_test(the_callers_stack_may_be_small))
