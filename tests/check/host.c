/* The check device among the others. */
#include <weft/kernel.h>

WEFT_KERNEL void twice(weft_index i, const double *x, double *y)
{
    y[i] = 2 * x[i];
}

#include "harness.h"
#include "host.weft.h"

enum { COUNT = 3000 };

static void launch(weft_queue *queue, const double *x, double *y)
{
    assert_ok(twice_launch(queue, weft_range1(0, COUNT), x, y));
}

static void work_on_the_cpu_may_use_the_hosts_copy(void **state)
{
    (void)state;
    double *x = random_doubles(COUNT, 1, 2), *y = TEST_ARRAY(double, COUNT);
    const double first = x[0];
    weft_queue *cpu;
    assert_ok(weft_queue_create("serial", WEFT_QUEUE_ASYNC, &cpu));
    launch(test_queue, x, y);
    launch(cpu, y, x);
    launch(test_queue, x, y);
    weft_queue_release(cpu);
    assert_true(y[0] == 8 * first);
}

static void it_is_chosen_only_by_name(void **state)
{
    (void)state;
    weft_device *cpu;
    weft_device_properties properties = {.size = sizeof properties};
    assert_ok(weft_device_get_properties(weft_queue_device(test_queue), &properties));
    assert_string_equal(properties.selector, "check");
    assert_int_equal(properties.type, WEFT_DEVICE_OTHER);
    assert_false(properties.host_memory);
    assert_ok(weft_device_select("cpu", &cpu));
    assert_ptr_not_equal(cpu, weft_queue_device(test_queue));
}

TEST_MAIN(cmocka_unit_test(work_on_the_cpu_may_use_the_hosts_copy),
          cmocka_unit_test(it_is_chosen_only_by_name))
