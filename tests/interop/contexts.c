/* OpenCL contexts of the program's own, and the queues and memory that Weft must refuse. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "library.h"

enum { N = 1000, BYTES = N * sizeof(uint32_t) };

static weft_native_device handles_of(weft_device *device)
{
    weft_native_device handles = {.size = sizeof handles};
    assert_ok(weft_device_get_native(device, "opencl", &handles));
    return handles;
}

/* The test's device, in a new context. */
static weft_native_device own_context(void)
{
    weft_native_device own = handles_of(weft_queue_device(test_queue));
    own.context = clCreateContext(NULL, 1, (cl_device_id[]){own.device}, NULL, NULL, NULL);
    assert_non_null(own.context);
    return own;
}

/* Weft holds the only reference to its native queue. */
static weft_queue *adopt_new_queue(const weft_native_device *device)
{
    weft_queue *queue;
    void *native = opencl_library.queue_create(device);
    assert_ok(weft_queue_adopt(getenv("WEFT_DEVICE"), native, 0, &queue));
    opencl_library.queue_destroy(native);
    return queue;
}

static cl_uint references_to(cl_mem memory)
{
    cl_uint count = 0;
    clGetMemObjectInfo(memory, CL_MEM_REFERENCE_COUNT, sizeof count, &count, NULL);
    return count;
}

static void a_context_is_one_device_and_its_buffers_reach_the_others(void **state)
{
    const weft_native_device own = own_context();
    const size_t listed = weft_device_count();
    weft_queue *first = adopt_new_queue(&own), *second = adopt_new_queue(&own);
    clReleaseContext(own.context);
    assert_ptr_equal(weft_queue_device(first), weft_queue_device(second));
    assert_ptr_not_equal(weft_queue_device(first), weft_queue_device(test_queue));
    assert_ptr_equal(handles_of(weft_queue_device(first)).context, own.context);
    assert_int_equal(weft_device_count(), listed);

    void *memory = opencl_library.alloc(&own, BYTES), *x;
    assert_ok(weft_buffer_adopt(first, "opencl", memory, 0, BYTES, &x));
    opencl_library.free(memory);
    assert_ok(number_launch(first, weft_range1(0, N), 1, x));
    assert_ok(mix_launch(second, weft_range1(0, N), x, x));
    assert_int_equal(transfers_of(x).to_host_count, 0);
    assert_ok(mix_launch(test_queue, weft_range1(0, N), x, x));
    assert_int_equal(word_at(x), 21);
    assert_ok(weft_buffer_unwrap(x));
    weft_queue_release(first);
    weft_queue_release(second);
}

static void memory_of_another_context_is_refused(void **state)
{
    const weft_native_device own = own_context();
    void *memory = opencl_library.alloc(&own, BYTES), *x;
    assert_refused(weft_buffer_adopt(test_queue, "opencl", memory, 0, BYTES, &x),
                   "another context");
    assert_int_equal(references_to(memory), 1);
    opencl_library.free(memory);
    clReleaseContext(own.context);
}

static void a_queue_finds_its_device_and_is_refused_on_another(void **state)
{
    weft_device *second;
    weft_queue *queue;
    if (weft_device_select("opencl:1", &second) != WEFT_OK)
        test_skip("there is no second OpenCL device");
    const weft_native_device handles = handles_of(second);
    void *native = opencl_library.queue_create(&handles);
    assert_refused(weft_queue_adopt("opencl:0", native, 0, &queue), "another device than opencl:0");
    assert_refused(weft_queue_adopt("opencl:99", native, 0, &queue), "no device 99");
    assert_ok(weft_queue_adopt("opencl", native, 0, &queue));
    assert_ptr_equal(weft_queue_device(queue), second);
    weft_queue_release(queue);
    opencl_library.queue_destroy(native);
}

static void a_queue_that_is_out_of_order_or_null_is_refused(void **state)
{
    const weft_native_device handles = handles_of(weft_queue_device(test_queue));
    weft_queue *queue;
    assert_refused(weft_queue_adopt("opencl", NULL, 0, &queue), "not a cl_command_queue");
    cl_command_queue native = clCreateCommandQueue(handles.context, handles.device,
                                                   CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    if (!native) test_skip("the device has no queues that run out of order");
    assert_refused(weft_queue_adopt("opencl", native, 0, &queue), "out of order");
    clReleaseCommandQueue(native);
}

static void a_sub_buffer_is_known_to_overlap_its_parent(void **state)
{
    const weft_native_device handles = handles_of(weft_queue_device(test_queue));
    cl_mem whole = opencl_library.alloc(&handles, BYTES);
    cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){2048, 1024}, NULL);
    void *x, *y;
    assert_ok(weft_buffer_adopt(test_queue, "opencl", part, 0, 1024, &x));
    const cl_uint references = references_to(whole);
    assert_refused(weft_buffer_adopt(test_queue, "opencl", whole, 0, 2049, &y), "overlaps");
    assert_ok(weft_buffer_adopt(test_queue, "opencl", whole, 0, 2048, &y));
    assert_ok(weft_buffer_unwrap(y));
    assert_int_equal(references_to(whole), references);
    assert_ok(weft_buffer_unwrap(x));
    clReleaseMemObject(part);
    clReleaseMemObject(whole);
}

static void a_memory_objects_flags_are_respected(void **state)
{
    _Alignas(16) static uint32_t words[N + 1] = {5};
    cl_context context = handles_of(weft_queue_device(test_queue)).context;
    cl_mem input =
        clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, BYTES, words, NULL);
    cl_mem output = clCreateBuffer(context, CL_MEM_WRITE_ONLY, BYTES, NULL, NULL);
    cl_mem askew = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, BYTES, words + 1, NULL);
    const weft_range all = weft_range1(0, N);
    uint32_t *sum = TEST_ARRAY(uint32_t, N);
    void *x, *y;
    assert_refused(weft_buffer_adopt(test_queue, "opencl", askew, 0, BYTES, &x), "not aligned");
    assert_ok(weft_buffer_adopt(test_queue, "opencl", input, 0, BYTES, &x));
    assert_ok(weft_buffer_adopt(test_queue, "opencl", output, 0, BYTES, &y));
    assert_refused(number_launch(test_queue, all, 0, x), "number", "\"to\"", "read-only");
    assert_refused(mix_launch(test_queue, all, y, sum), "mix", "\"from\"", "write-only");
    assert_ok(mix_launch(test_queue, all, x, sum));
    assert_ok(number_launch(test_queue, all, 7, y));
    assert_int_equal(word_at(sum) + word_at(y), 6 + 7);
    assert_ok(weft_buffer_unwrap(x));
    assert_ok(weft_buffer_unwrap(y));
    clReleaseMemObject(input);
    clReleaseMemObject(output);
    clReleaseMemObject(askew);
}

static void the_profiler_says_once_that_a_queue_keeps_no_times(void **state)
{
    const weft_native_device handles = handles_of(weft_queue_device(test_queue));
    weft_queue *queue = adopt_new_queue(&handles);
    uint32_t *x = TEST_ARRAY(uint32_t, N);
    log_capture();
    weft_profile_enable(1);
    for (uint32_t round = 0; round < 2; round++)
        assert_ok(number_launch(queue, weft_range1(0, N), round, x));
    weft_profile_enable(0);
    const char *warnings = log_taken();
    assert_contains(warnings, "CL_QUEUE_PROFILING_ENABLE");
    assert_string_equal(strchr(warnings, '\n'), "\n");
    assert_int_equal(word_at(x), 1);
    weft_queue_release(queue);
}

TEST_MAIN(cmocka_unit_test(a_context_is_one_device_and_its_buffers_reach_the_others),
          cmocka_unit_test(memory_of_another_context_is_refused),
          cmocka_unit_test(a_queue_finds_its_device_and_is_refused_on_another),
          cmocka_unit_test(a_queue_that_is_out_of_order_or_null_is_refused),
          cmocka_unit_test(a_sub_buffer_is_known_to_overlap_its_parent),
          cmocka_unit_test(a_memory_objects_flags_are_respected),
          cmocka_unit_test(the_profiler_says_once_that_a_queue_keeps_no_times))
