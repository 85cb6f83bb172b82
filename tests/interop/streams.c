/* The kinds of CUDA or HIP stream and memory that Weft takes, and those that it must refuse. */
#include "library.h"

enum { N = 1000, BYTES = N * sizeof(uint32_t) };

static const struct library *library;

static weft_native_device handles_of(const char *number)
{
    library = test_device_is("hip") ? &hip_library : &cuda_library;
    char selector[16];
    weft_device *device;
    weft_native_device handles = {.size = sizeof handles};
    snprintf(selector, sizeof selector, "%s%s", library->api, number);
    if (weft_device_select(selector, &device) != WEFT_OK) test_skip("there is no second device");
    assert_ok(weft_device_get_native(device, library->api, &handles));
    vendor_use(&handles);
    return handles;
}

/* Weft and the library each see what the other wrote there. */
static void assert_shares(weft_queue *queue, void *memory)
{
    void *stream, *x;
    assert_ok(weft_queue_borrow(queue, library->api, &stream));
    library->fill(stream, memory, 0, 1, N);
    assert_ok(weft_buffer_adopt(queue, library->api, memory, 0, BYTES, &x));
    assert_int_equal(word_at(x), 1);
    assert_ok(weft_fill(queue, x, BYTES, &(uint32_t){2}, sizeof(uint32_t)));
    assert_int_equal(library->read(stream, memory, N - 1), 2);
    assert_ok(weft_buffer_unwrap(x));
}

static void the_default_stream_is_taken_and_the_per_thread_one_is_not(void **state)
{
    const weft_native_device device = handles_of(":0");
    void *memory = library->alloc(&device, BYTES);
    weft_queue *queue;
    assert_refused(weft_queue_adopt(library->api, (void *)2, 0, &queue), "per-thread");
    assert_ok(weft_queue_adopt(library->api, NULL, 0, &queue));
    assert_shares(queue, memory);
    weft_queue_release(queue);
    library->free(memory);
}

static void managed_and_pooled_memory_is_taken(void **state)
{
    void *stream, *managed = NULL, *pooled = NULL;
    handles_of(":0");
    if (library == &hip_library) test_skip("this is CUDA's alone");
    assert_ok(weft_queue_borrow(test_queue, "cuda", &stream));
    VENDOR(cuMemAllocManaged, , (void **, size_t, unsigned), &managed, BYTES, 1);
    VENDOR(cuMemAllocAsync, , (void **, size_t, void *), &pooled, BYTES, stream);
    assert_shares(test_queue, managed);
    assert_shares(test_queue, pooled);
    library->free(managed);
    library->free(pooled);
}

static void the_hosts_memory_is_refused(void **state)
{
    uint32_t plain[4];
    void *pinned = NULL, *x;
    handles_of(":0");
    VENDOR(cuMemHostAlloc, hipHostMalloc, (void **, size_t, unsigned), &pinned, BYTES, 0);
    assert_refused(weft_buffer_adopt(test_queue, library->api, plain, 0, 4, &x), "not device");
    assert_refused(weft_buffer_adopt(test_queue, library->api, pinned, 0, 4, &x), "not device",
                   "weft_buffer_wrap");
    VENDOR(cuMemFreeHost, hipHostFree, (void *), pinned);
}

static void another_contexts_stream_and_memory_are_refused(void **state)
{
    weft_native_device own = handles_of(":0");
    if (library == &hip_library) test_skip("this is CUDA's alone");
    VENDOR(cuCtxCreate_v2, , (void **, unsigned, int), &own.context, 0, own.ordinal);
    void *stream = library->queue_create(&own), *memory = library->alloc(&own, BYTES), *x, *current;
    weft_queue *queue;
    assert_refused(weft_queue_adopt("cuda", stream, 0, &queue), "stream", "primary");
    assert_refused(weft_queue_adopt("cuda", NULL, 0, &queue), "stream", "primary");
    assert_refused(weft_buffer_adopt(test_queue, "cuda", memory, 0, BYTES, &x), "memory",
                   "primary");
    VENDOR(cuCtxGetCurrent, , (void **), &current);
    assert_ptr_equal(current, own.context);
    library->free(memory);
    library->queue_destroy(stream);
    VENDOR(cuCtxDestroy_v2, , (void *), own.context);
}

static void a_stream_finds_its_gpu_and_another_refuses_its_handles(void **state)
{
    const weft_native_device first = handles_of(":0"), second = handles_of(":1");
    void *stream = library->queue_create(&second), *memory = library->alloc(&second, BYTES), *x;
    const char *named = properties_of(test_queue).selector;
    weft_queue *queue;
    assert_int_equal(second.ordinal, 1);
    assert_refused(weft_queue_adopt(named, stream, 0, &queue), "another device than", named);
    assert_refused(weft_buffer_adopt(test_queue, library->api, memory, 0, BYTES, &x), "on GPU 1");

    /* The default stream is that of the GPU named, or else of the current one. */
    assert_ok(weft_queue_adopt(named, NULL, 0, &queue));
    assert_ptr_equal(weft_queue_device(queue), weft_queue_device(test_queue));
    weft_queue_release(queue);
    assert_ok(weft_queue_adopt(library->api, NULL, 0, &queue));
    assert_ptr_not_equal(weft_queue_device(queue), weft_queue_device(test_queue));
    weft_queue_release(queue);

    vendor_use(&first);
    assert_ok(weft_queue_adopt(library->api, stream, 0, &queue));
    assert_shares(queue, memory);
    weft_queue_release(queue);
    library->free(memory);
    library->queue_destroy(stream);
}

TEST_MAIN(cmocka_unit_test(the_default_stream_is_taken_and_the_per_thread_one_is_not),
          cmocka_unit_test(managed_and_pooled_memory_is_taken),
          cmocka_unit_test(the_hosts_memory_is_refused),
          cmocka_unit_test(another_contexts_stream_and_memory_are_refused),
          cmocka_unit_test(a_stream_finds_its_gpu_and_another_refuses_its_handles))
