/* Queues and buffers that are shared with another library, whatever the API. The library's work is
 * held up on its queue, so that anything that fails to follow it sees the old values. */
#include <sys/wait.h>
#include <unistd.h>

#include "library.h"

enum { N = 1000, BYTES = N * sizeof(uint32_t), SHORT_MILLISECONDS = 20, LONG_MILLISECONDS = 30000 };

static const struct library *library;
static weft_native_device device;
static void *native; /* test_queue's */
static int holds;

static void hold(void *queue)
{
    holds++;
    library->hold(queue);
}

static void begin(void)
{
    library = test_device_is("cuda")  ? &cuda_library
              : test_device_is("hip") ? &hip_library
                                      : &opencl_library;
    gate_milliseconds = SHORT_MILLISECONDS;
    device.size = sizeof device;
    assert_ok(weft_device_get_native(weft_queue_device(test_queue), library->api, &device));
    assert_ok(weft_queue_borrow(test_queue, library->api, &native));
}

/* The mock driver does all at once, and runs no kernel. */
static void need_real_driver(void)
{
    if (strncmp(properties_of(test_queue).name, "Mock", 4) == 0)
        test_skip("a mock GPU runs no kernels");
}

static void *borrow(weft_queue *queue, const void *buffer, int32_t mode)
{
    void *memory;
    assert_ok(weft_buffer_borrow(queue, library->api, buffer, mode, &memory, NULL));
    return memory;
}

static uint32_t *adopt(weft_queue *queue, void *memory, size_t offset, size_t bytes)
{
    void *buffer;
    assert_ok(weft_buffer_adopt(queue, library->api, memory, offset, bytes, &buffer));
    return buffer;
}

static weft_queue *adopt_queue(void *handle, uint32_t flags)
{
    weft_queue *queue;
    assert_ok(weft_queue_adopt(properties_of(test_queue).backend, handle, flags, &queue));
    return queue;
}

static void fill(weft_queue *queue, uint32_t *buffer, uint32_t word)
{
    assert_ok(weft_fill(queue, buffer, BYTES, &word, sizeof word));
}

/* The library writes this word all over a buffer, late. */
static void write_late(uint32_t *buffer, uint32_t word)
{
    void *memory = borrow(test_queue, buffer, WEFT_READ_WRITE);
    hold(native);
    library->fill(native, memory, 0, word, N);
}

static void a_library_runs_between_two_kernels_with_no_wait_and_no_copy(void **state)
{
    begin();
    need_real_driver();
    const weft_range all = weft_range1(0, N);
    uint32_t *x = TEST_ARRAY(uint32_t, N), *y = TEST_ARRAY(uint32_t, N);
    const uint64_t transfers = transfer_total();
    /* The first round compiles and allocates, which may wait for the device. */
    for (uint32_t round = 0; round < 2; round++) {
        assert_ok(weft_queue_wait(test_queue));
        gate_milliseconds = round ? LONG_MILLISECONDS : 0;
        hold(native);
        assert_ok(number_launch(test_queue, all, 10 * round, x));
        void *from = borrow(test_queue, x, WEFT_READ), *to = borrow(test_queue, y, WEFT_READ_WRITE);
        library->copy(native, to, from, N);
        assert_ok(mix_launch(test_queue, all, y, x));
    }
    assert_int_equal(gate_passes, holds - 1);
    gate_milliseconds = 0;
    assert_int_equal(transfer_total(), transfers);
    assert_int_equal(word_at(x + 5), 3 * 15 + 15 + 1);
}

static void every_later_use_follows_the_librarys_write(void **state)
{
    begin();
    weft_queue *others[] = {new_queue(NULL, 0), new_queue("serial", 0),
                            new_queue("serial", WEFT_QUEUE_ASYNC)};
    uint32_t *x = TEST_ARRAY(uint32_t, N), *y = TEST_ARRAY(uint32_t, N), word = 1, seen;
    write_late(x, ++word);
    assert_int_equal(word_at(x + N - 1), word);
    write_late(x, ++word);
    assert_ok(weft_copy(others[1], &seen, x, sizeof seen));
    assert_int_equal(seen, word);
    for (size_t q = 0; q < sizeof others / sizeof *others; q++) {
        write_late(x, ++word);
        assert_ok(weft_copy(others[q], y, x, BYTES));
        assert_int_equal(word_at(y), word);
    }
    for (size_t q = 0; q < sizeof others / sizeof *others; q++) weft_queue_release(others[q]);
}

static void a_replay_follows_the_librarys_write(void **state)
{
    begin();
    need_real_driver();
    weft_queue *other = new_queue(NULL, 0);
    uint32_t *x = TEST_ARRAY(uint32_t, N), *y = TEST_ARRAY(uint32_t, N);
    weft_graph *graph;
    assert_ok(weft_graph_begin(other));
    assert_ok(weft_copy(other, y, x, BYTES));
    assert_ok(weft_graph_end(other, &graph));
    write_late(x, 5);
    assert_ok(weft_graph_launch(other, graph));
    assert_int_equal(word_at(y), 5);
    weft_graph_release(graph);
    weft_queue_release(other);
}

static void work_and_waits_on_the_same_queue_do_not_end_a_loan(void **state)
{
    begin();
    uint32_t *x = TEST_ARRAY(uint32_t, N);
    void *memory = borrow(test_queue, x, WEFT_READ_WRITE);
    assert_ptr_equal(borrow(test_queue, x, WEFT_READ), memory);
    fill(test_queue, x, 6);
    assert_ok(weft_queue_wait(test_queue));
    hold(native);
    library->fill(native, memory, 0, 7, N);
    assert_int_equal(word_at(x), 7);
}

static void a_write_follows_the_librarys_read_even_past_other_work(void **state)
{
    begin();
    weft_queue *other = new_queue(NULL, 0);
    uint32_t *x = TEST_ARRAY(uint32_t, N), *y = TEST_ARRAY(uint32_t, N);
    void *kept = library->alloc(&device, BYTES);
    for (int32_t mode = WEFT_READ; mode <= WEFT_READ_WRITE; mode += WEFT_READ_WRITE - WEFT_READ) {
        void *from = borrow(test_queue, x, mode);
        fill(test_queue, x, mode);
        assert_ok(weft_copy(test_queue, y, x, BYTES));
        assert_int_equal(word_at(x), mode);
        assert_ok(weft_queue_wait(test_queue));
        hold(native);
        library->copy(native, kept, from, N);
        fill(other, x, 99);
        assert_ok(weft_queue_wait(other));
        assert_int_equal(library->read(native, kept, 0), mode);
    }
    library->free(kept);
    weft_queue_release(other);
}

static void the_library_follows_other_queues_and_the_host(void **state)
{
    begin();
    weft_queue *other = new_queue(NULL, 0);
    uint32_t *x = TEST_ARRAY(uint32_t, N);
    void *others_native;
    x[3] = 4;
    assert_int_equal(library->read(native, borrow(test_queue, x, WEFT_READ), 3), 4);
    assert_int_equal(word_at(x + 3), 4);
    assert_int_equal(transfers_of(x).to_host_count, 0);

    assert_ok(weft_queue_borrow(other, library->api, &others_native));
    hold(others_native);
    fill(other, x, 5);
    assert_int_equal(library->read(native, borrow(test_queue, x, WEFT_READ), 3), 5);
    weft_queue_release(other);
}

static void a_discarded_buffer_is_lent_with_no_copy(void **state)
{
    begin();
    uint32_t *x = TEST_ARRAY(uint32_t, N);
    x[0] = 1;
    assert_ok(weft_buffer_discard(x));
    write_late(x, 2);
    assert_int_equal(word_at(x), 2);
    assert_int_equal(transfers_of(x).to_device_count, 0);
}

static void any_byte_of_a_buffer_can_be_found(void **state)
{
    begin();
    _Alignas(256) static uint32_t own[N];
    void *memory;
    size_t offset;
    own[10] = 6;
    assert_ok(weft_buffer_wrap(own + 3, 400));
    assert_ok(weft_buffer_borrow(test_queue, library->api, own + 10, WEFT_READ, &memory, &offset));
    assert_int_equal(library->read(native, memory, offset / sizeof *own), 6);
    if (library == &opencl_library)
        assert_refused(weft_buffer_borrow(test_queue, "opencl", own + 10, WEFT_READ, &memory, NULL),
                       "40 bytes into", "offset");
    else
        assert_int_equal(offset, 0);
    assert_ok(weft_buffer_unwrap(own + 3));
}

static void waiting_releasing_and_freeing_cover_the_librarys_work(void **state)
{
    begin();
    hold(native);
    assert_ok(weft_queue_wait(test_queue));
    assert_int_equal(gate_passes, holds);

    uint32_t *x = weft_buffer_alloc(BYTES);
    write_late(x, 1);
    weft_buffer_free(x);
    assert_int_equal(gate_passes, holds);

    /* The buffer outlives the queue that it was lent on, and the next takes that queue's place. */
    weft_queue *queue = adopt_queue(native, WEFT_QUEUE_BLOCKING);
    x = TEST_ARRAY(uint32_t, N);
    void *memory = borrow(queue, x, WEFT_READ_WRITE);
    hold(native);
    library->fill(native, memory, 0, 8, N);
    weft_queue_release(queue);
    assert_int_equal(gate_passes, holds);
    queue = new_queue("serial", 0);
    assert_int_equal(word_at(x), 8);
    weft_queue_release(queue);
}

static void wefts_work_goes_on_an_adopted_queue_in_order(void **state)
{
    begin();
    void *own = library->queue_create(&device), *memory = library->alloc(&device, BYTES), *handle;
    weft_queue *queue = adopt_queue(own, 0);
    assert_ptr_equal(weft_queue_device(queue), weft_queue_device(test_queue));
    assert_ok(weft_queue_borrow(queue, library->api, &handle));
    assert_ptr_equal(handle, own);

    const uint64_t transfers = transfer_total();
    uint32_t *x = adopt(queue, memory, 0, BYTES);
    hold(own);
    library->fill(own, memory, 0, 1, N);
    assert_ok(weft_fill(queue, x + 1, 4, &(uint32_t){2}, 4));
    assert_int_equal(library->read(own, memory, 0), 1);
    assert_int_equal(library->read(own, memory, 1), 2);
    weft_queue_release(queue);
    assert_ok(weft_buffer_unwrap(x));
    assert_int_equal(transfer_total(), transfers);

    assert_int_equal(library->read(own, memory, 1), 2);
    library->free(memory);
    library->queue_destroy(own);
}

static void kernels_work_in_adopted_memory_at_any_offset(void **state)
{
    enum { MANY = 1 << 19 }; /* enough for a GPU to take several items a thread */
    begin();
    need_real_driver();
    const size_t bytes = MANY * sizeof(uint32_t);
    void *memory = library->alloc(&device, 3 * bytes);
    for (size_t first = 0; first <= 1001; first += 1001) {
        const uint64_t transfers = transfer_total();
        library->fill(native, memory, 0, 2, 3 * (size_t)MANY);
        uint32_t *x = adopt(test_queue, memory, 4 * first, bytes);
        uint32_t *y = adopt(test_queue, memory, 4 * first + bytes, bytes);
        assert_ok(mix_launch(test_queue, weft_range1(0, MANY), x, y));
        assert_refused(mix_launch(test_queue, weft_range1(0, MANY + 1), x, y), "out of bounds");
        assert_ok(weft_buffer_unwrap(x));
        assert_ok(weft_buffer_unwrap(y));
        for (size_t edge = 1; edge <= 2; edge++) {
            assert_int_equal(library->read(native, memory, first + edge * MANY - 1),
                             edge == 1 ? 2 : 9);
            assert_int_equal(library->read(native, memory, first + edge * MANY), edge == 1 ? 9 : 2);
        }
        assert_int_equal(transfer_total(), transfers);
    }
    library->free(memory);
}

static void adopted_memory_is_read_late_and_gets_the_last_write_back(void **state)
{
    begin();
    void *memory = library->alloc(&device, BYTES);
    hold(native);
    library->fill(native, memory, 0, 3, N);
    uint32_t *x = adopt(test_queue, memory, 8, BYTES - 16);
    assert_ok(weft_buffer_access(x, WEFT_READ_WRITE));
    assert_int_equal(x[N - 5], 3);
    x[0] = 4;

    log_capture();
    weft_buffer_free(x);
    assert_contains(log_taken(), "is adopted; use weft_buffer_unwrap");
    assert_ok(weft_buffer_unwrap(x));
    assert_refused(weft_buffer_access(x, WEFT_READ), "freed");
    assert_int_equal(library->read(native, memory, 1), 3);
    assert_int_equal(library->read(native, memory, 2), 4);
    library->free(memory);
}

static void memory_that_cannot_be_a_buffer_is_refused(void **state)
{
    begin();
    const char *api = library->api;
    void *memory = library->alloc(&device, BYTES), *out = NULL;
    uint32_t *x = adopt(test_queue, memory, 400, 400), *y = TEST_ARRAY(uint32_t, N);
    assert_refused(weft_buffer_adopt(test_queue, api, memory, 0, 401, &out), "overlaps");
    assert_refused(weft_buffer_adopt(test_queue, api, memory, 799, 1, &out), "overlaps");
    assert_refused(weft_buffer_adopt(test_queue, api, borrow(test_queue, y, WEFT_READ), 0, 4, &out),
                   "overlaps");
    assert_refused(weft_buffer_adopt(test_queue, api, NULL, 0, 4, &out), "memory is NULL");
    assert_refused(weft_buffer_adopt(test_queue, api, memory, 800, 1 << 30, &out), "do not fit");
    assert_refused(weft_buffer_adopt(test_queue, api, memory, 800, SIZE_MAX, &out), "do not fit");
    assert_refused(weft_buffer_adopt(test_queue, api, memory, SIZE_MAX, 2, &out), "do not fit");
    assert_null(out);
    assert_ok(weft_buffer_unwrap(adopt(test_queue, memory, 0, 0)));
    assert_ok(weft_buffer_unwrap(x));
    library->free(memory);
}

static void a_wrong_api_selector_or_argument_is_refused(void **state)
{
    begin();
    const char *api = library->api, *wrong = library == &cuda_library ? "hip" : "cuda";
    weft_queue *cpu = new_queue("serial", 0), *queue = NULL;
    uint32_t *x = TEST_ARRAY(uint32_t, N), plain = 0;
    void *out = NULL;
    assert_refused(weft_device_get_native(weft_queue_device(test_queue), wrong, &device), wrong);
    assert_refused(weft_device_get_native(weft_queue_device(cpu), "serial", &device), "no native");
    assert_refused(weft_device_get_native(NULL, api, &device), "device is NULL");
    assert_refused(weft_queue_borrow(test_queue, wrong, &out), api, wrong);
    assert_int_equal(weft_queue_borrow(cpu, api, &out), WEFT_ERROR_UNSUPPORTED);
    assert_refused(weft_queue_borrow(test_queue, NULL, &out), "name is NULL");
    assert_refused(weft_queue_borrow(NULL, api, &out), "queue is NULL");
    assert_refused(weft_queue_borrow(test_queue, api, NULL), "result is NULL");
    assert_refused(weft_buffer_adopt(test_queue, wrong, &plain, 0, 4, &out), api, wrong);
    assert_refused(weft_buffer_borrow(test_queue, wrong, x, WEFT_READ, &out, NULL), api, wrong);
    assert_refused(weft_buffer_borrow(test_queue, api, &plain, WEFT_READ, &out, NULL), "not in a");
    assert_refused(weft_buffer_borrow(test_queue, api, x, 0, &out, NULL), "mode");

    const char *const vague[] = {NULL, "", "gpu", "cuda,opencl"};
    for (int v = 0; v < 4; v++)
        assert_refused(weft_queue_adopt(vague[v], native, 0, &queue), "one back end");
    assert_refused(weft_queue_adopt("cdua", native, 0, &queue), "not a back end");
    assert_refused(weft_queue_adopt("serial", native, 0, &queue), "no native queues");
    assert_refused(weft_queue_adopt(api, native, 3, &queue), "flags");

    weft_graph *graph;
    assert_ok(weft_graph_begin(test_queue));
    assert_refused(weft_buffer_borrow(test_queue, api, x, WEFT_READ, &out, NULL), "recording");
    assert_ok(weft_graph_end(test_queue, &graph));
    weft_graph_release(graph);
    assert_null(out);
    assert_null(queue);
    weft_queue_release(cpu);
}

static void a_child_of_fork_gets_the_librarys_write_and_the_loan_goes_on(void **state)
{
    begin();
    uint32_t *x = TEST_ARRAY(uint32_t, N);
    void *memory = borrow(test_queue, x, WEFT_READ_WRITE);
    hold(native);
    library->fill(native, memory, 0, 1, N);
    const pid_t child = fork();
    if (child == 0) {
        alarm(30);
        _exit(x[N - 1] != 1);
    }
    int outcome;
    waitpid(child, &outcome, 0);
    assert_int_equal(outcome, 0);
    library->fill(native, memory, 0, 2, N);
    assert_int_equal(x[N - 1], 2);
}

static void a_wait_brings_home_what_the_library_wrote_to_unprotected_memory(void **state)
{
    begin();
    _Alignas(256) uint32_t x[N] = {0};
    assert_ok(weft_buffer_wrap(x, BYTES));
    void *memory = borrow(test_queue, x, WEFT_READ_WRITE);
    for (uint32_t word = 1; word <= 2; word++) {
        library->fill(native, memory, 0, word, N);
        assert_ok(weft_queue_wait(test_queue));
        assert_int_equal(x[N - 1], word);
    }
    assert_ok(weft_buffer_unwrap(x));
}

TEST_MAIN(cmocka_unit_test(a_library_runs_between_two_kernels_with_no_wait_and_no_copy),
          cmocka_unit_test(every_later_use_follows_the_librarys_write),
          cmocka_unit_test(a_replay_follows_the_librarys_write),
          cmocka_unit_test(work_and_waits_on_the_same_queue_do_not_end_a_loan),
          cmocka_unit_test(a_write_follows_the_librarys_read_even_past_other_work),
          cmocka_unit_test(the_library_follows_other_queues_and_the_host),
          cmocka_unit_test(a_discarded_buffer_is_lent_with_no_copy),
          cmocka_unit_test(any_byte_of_a_buffer_can_be_found),
          cmocka_unit_test(waiting_releasing_and_freeing_cover_the_librarys_work),
          cmocka_unit_test(wefts_work_goes_on_an_adopted_queue_in_order),
          cmocka_unit_test(kernels_work_in_adopted_memory_at_any_offset),
          cmocka_unit_test(adopted_memory_is_read_late_and_gets_the_last_write_back),
          cmocka_unit_test(memory_that_cannot_be_a_buffer_is_refused),
          cmocka_unit_test(a_wrong_api_selector_or_argument_is_refused),
          cmocka_unit_test(a_child_of_fork_gets_the_librarys_write_and_the_loan_goes_on),
          cmocka_unit_test(a_wait_brings_home_what_the_library_wrote_to_unprotected_memory))
