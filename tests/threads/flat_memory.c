/* A long run takes no more memory than a short one. */
#include <malloc.h>
#include <unistd.h>

#include "harness.h"
#include "kernels.weft.h"

enum { N = 64 };

static double heap_bytes(void)
{
    const struct mallinfo2 heap = mallinfo2();
    return (double)(heap.uordblks + heap.hblkhd);
}

static double resident_bytes(void)
{
    FILE *file = fopen("/proc/self/statm", "r");
    long pages = 0;
    assert_non_null(file);
    assert_int_equal(fscanf(file, "%*d %ld", &pages), 1);
    fclose(file);
    return (double)pages * sysconf(_SC_PAGESIZE);
}

/* Each round is ten launches, with values and ranges that change. Nothing waits, but every
 * hundredth round makes and drops a buffer and a graph. */
static void run_rounds(weft_queue *queue, int rounds, uint32_t *a, uint32_t *bounds)
{
    for (int round = 0; round < rounds; round++) {
        const int split = 1 + round % (N - 1);
        for (int k = 0; k < 4; k++) {
            assert_ok(add_launch(queue, weft_range1(0, split), k % 2 ? round : 1 - round, a));
            assert_ok(add_launch(queue, weft_range1(split, N), k % 2 ? round : 1 - round, a));
        }
        assert_ok(stir_launch(queue, weft_range1(0, 2), round, a, bounds));
        assert_ok(survey_launch(queue, weft_range1(0, N), a, bounds, bounds + 1));
        if (round % 100) continue;
        uint32_t *passing = weft_buffer_alloc(sizeof(uint32_t[N]));
        weft_graph *graph;
        assert_ok(weft_graph_begin(queue));
        assert_ok(stir_launch(queue, weft_range1(0, N), round, a, passing));
        assert_ok(weft_graph_end(queue, &graph));
        assert_ok(weft_graph_launch(queue, graph));
        weft_graph_release(graph);
        weft_buffer_free(passing);
    }
    assert_ok(weft_queue_wait(queue));
}

/* The least block that malloc could leak on each launch would be 32 times the heap's allowance. */
static void assert_flat(uint32_t flags, int launches)
{
    enum { WARM_ROUNDS = 2000 };
    weft_queue *queue;
    assert_ok(weft_queue_create(NULL, flags, &queue));
    uint32_t *a = TEST_ARRAY(uint32_t, N), *bounds = TEST_ARRAY(uint32_t, 2);
    run_rounds(queue, WARM_ROUNDS, a, bounds);
    const double heap = heap_bytes(), resident = resident_bytes();
    run_rounds(queue, launches / 10, a, bounds);
    const double heap_growth = heap_bytes() - heap, resident_growth = resident_bytes() - resident;
    weft_queue_release(queue);
    print_message("after %d launches: heap %+.0f bytes, resident %+.0f\n", launches, heap_growth,
                  resident_growth);
    assert_true(heap_growth < launches);
    assert_true(resident_growth < 8 << 20);
    test_sync();
    assert_int_equal(bounds[0], 2 * (WARM_ROUNDS + launches / 10));
    assert_int_equal(bounds[1], bounds[0]);
}

/* A launch through PoCL costs too much for a million. */
static void a_million_launches_leave_memory_flat(void **state)
{
    assert_flat(0, test_device_is("opencl") ? 100000 : 1000000);
}

static void a_caller_that_never_waits_leaves_memory_flat(void **state)
{
    assert_flat(WEFT_QUEUE_ASYNC, test_device_is("serial") ? 1000000 : 50000);
}

/* What a graph keeps for one queue is more than ten times the allowance. */
static void a_graph_that_outlives_many_queues_leaves_memory_flat(void **state)
{
    if (!test_device_is("opencl"))
        test_skip("this is OpenCL's alone"); /* on the others, one copy serves all queues */
    enum { WARM_QUEUES = 20, QUEUES = 200, LAUNCHES = 4 };
    uint32_t *a = TEST_ARRAY(uint32_t, N);
    weft_graph *graph;
    assert_ok(weft_graph_begin(test_queue));
    for (int l = 1; l <= LAUNCHES; l++) assert_ok(add_launch(test_queue, weft_range1(0, l), 1, a));
    assert_ok(weft_graph_end(test_queue, &graph));
    double heap = 0;
    for (int q = -WARM_QUEUES; q < QUEUES; q++) {
        if (q == 0) heap = heap_bytes();
        weft_queue *queue;
        assert_ok(weft_queue_create(NULL, 0, &queue));
        assert_ok(weft_graph_launch(queue, graph));
        weft_queue_release(queue);
    }
    const double growth = heap_bytes() - heap;
    weft_graph_release(graph);
    print_message("after %d queues: heap %+.0f bytes\n", QUEUES, growth);
    assert_true(growth < 256 * QUEUES);
    test_sync();
    assert_int_equal(a[0], LAUNCHES * (WARM_QUEUES + QUEUES));
}

TEST_MAIN(cmocka_unit_test(a_million_launches_leave_memory_flat),
          cmocka_unit_test(a_graph_that_outlives_many_queues_leaves_memory_flat),
          cmocka_unit_test(a_caller_that_never_waits_leaves_memory_flat))
