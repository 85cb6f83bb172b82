/* What the hip back end compiles and launches, seen through the forwarder and the mock driver. The
 * compiler is AMD's own from ROCm 6 on, and NVRTC under ROCm 5. */
#include <dlfcn.h>
#include <elf.h>
#include <stdlib.h>

#include <weft/interop.h>

#include "harness.h"
#include "kernels.weft.h"
#include "mock.h"

enum { N = 1 << 20 };

/* '5' for ROCm 5. */
static char major_version(void)
{
    weft_device_properties device = {.size = sizeof device};
    assert_ok(weft_device_get_properties(weft_queue_device(test_queue), &device));
    return device.driver[strlen("HIP ")];
}

static bool is_rocm_5(void)
{
    return major_version() == '5';
}

static void *hip_function(const char *name)
{
    char library[32];
    snprintf(library, sizeof library, "libamdhip64.so.%c", major_version());
    return dlsym(dlopen(library, RTLD_NOW), name);
}

static int wave(void)
{
    return getenv("FORWARD_WAVE") ? 32 : 64;
}

static void a_steady_loop_compiles_once(void **state)
{
    double *x = random_doubles(N, 0, 1), *y = TEST_ARRAY(double, N), sum;
    const int before = mock_cuda.modules;
    for (int round = 0; round < 3; round++) {
        assert_ok(scale_launch(test_queue, weft_range1(0, N), 2, x, y));
        assert_ok(total_launch(test_queue, weft_range1(0, N), y, &sum));
    }
    assert_int_equal(mock_cuda.modules, before + 2);
    assert_int_equal(((const Elf64_Ehdr *)mock_cuda.image)->e_machine,
                     is_rocm_5() ? EM_CUDA : EM_AMDGPU);
}

static void a_grid_has_fewer_than_2_to_the_32_threads(void **state)
{
    int *count = TEST_ARRAY(int, 1);
    for (int shift = 29; shift < 42; shift++) {
        const weft_range range = weft_range3(0, ((int64_t)1 << shift) + 3, 0, 1, 0, 1);
        assert_ok(visit_launch(test_queue, range, count));
    }
    assert_ok(visit_launch(test_queue, weft_range3(0, 1, 0, 1, 0, 50000000), count));
}

static void large_arguments_go_through_memory(void **state)
{
    static const table t;
    assert_ok(look_up_launch(test_queue, weft_range1(0, N), t, TEST_ARRAY(double, N)));
    assert_true(mock_cuda.parameter_bytes < sizeof t);
}

static void a_group_has_whole_waves(void **state)
{
    assert_ok(reverse_launch(test_queue, weft_range1(0, 4), 70, TEST_ARRAY(double, 4 * 70)));
    assert_int_equal(mock_cuda.threads, wave() == 64 ? 128 : 96);
}

static void a_graph_is_fused_and_captured_from_rocm_6_on(void **state)
{
    const bool captures = !is_rocm_5();
    double *x = TEST_ARRAY(double, N), *sum = TEST_ARRAY(double, 1);
    const struct mock_cuda before = mock_cuda;
    weft_graph *graph;
    assert_ok(weft_graph_begin(test_queue));
    assert_ok(scale_launch(test_queue, weft_range1(0, N), 2, x, x));
    assert_ok(total_launch(test_queue, weft_range1(0, N), x, sum));
    assert_ok(weft_graph_end(test_queue, &graph));
    for (int k = 0; k < 3; k++) assert_ok(weft_graph_launch(test_queue, graph));
    weft_graph_release(graph);
    assert_int_equal(mock_cuda.launches, before.launches + (captures ? 1 : 3));
    assert_int_equal(mock_cuda.replays, before.replays + (captures ? 3 : 0));
}

static void another_gpu_leaves_the_programs_own_current(void **state)
{
    int (*get_device)(int *), current = -1;
    *(void **)&get_device = hip_function("hipGetDevice");
    weft_queue *queue;
    assert_ok(weft_queue_create("hip:1", 0, &queue));
    double *x = TEST_ARRAY(double, N), *y = TEST_ARRAY(double, N);
    assert_ok(scale_launch(queue, weft_range1(0, N), 2, x, y));
    weft_queue_release(queue);
    assert_int_equal(mock_cuda.device, 1);
    assert_int_equal(get_device(&current), 0);
    assert_int_equal(current, 0);
}

static void memory_of_any_size_is_adopted_and_the_hosts_refused(void **state)
{
    const size_t bytes = (size_t)5 << 30;
    int (*allocate)(void **, size_t), (*release)(void *);
    *(void **)&allocate = hip_function("hipMalloc");
    *(void **)&release = hip_function("hipFree");
    void *memory, *buffer;
    if (allocate(&memory, bytes) != 0) test_skip("the device has too little memory");
    assert_ok(weft_buffer_adopt(test_queue, "hip", memory, 0, bytes, &buffer));
    assert_ok(weft_buffer_unwrap(buffer));
    assert_refused(weft_buffer_adopt(test_queue, "hip", &buffer, 0, 8, &buffer),
                   "not device memory");
    assert_int_equal(release(memory), 0);
}

static weft_queue *last_queue;
static double *last_buffer;

static void clean_up(void)
{
    weft_buffer_free(last_buffer);
    weft_queue_release(last_queue);
}

__attribute__((constructor)) static void register_before_hip_starts(void)
{
    atexit(clean_up);
}

/* The program's exit status is the verdict. */
static void an_exit_handler_may_free_after_hip_has_shut_down(void **state)
{
    last_buffer = weft_buffer_alloc(sizeof(double[N]));
    assert_ok(weft_queue_create(NULL, 0, &last_queue));
    assert_ok(scale_launch(last_queue, weft_range1(0, N), 2, TEST_ARRAY(double, N), last_buffer));
}

TEST_MAIN(cmocka_unit_test(a_steady_loop_compiles_once),
          cmocka_unit_test(a_grid_has_fewer_than_2_to_the_32_threads),
          cmocka_unit_test(large_arguments_go_through_memory),
          cmocka_unit_test(a_group_has_whole_waves),
          cmocka_unit_test(a_graph_is_fused_and_captured_from_rocm_6_on),
          cmocka_unit_test(another_gpu_leaves_the_programs_own_current),
          cmocka_unit_test(memory_of_any_size_is_adopted_and_the_hosts_refused),
          cmocka_unit_test(an_exit_handler_may_free_after_hip_has_shut_down))
