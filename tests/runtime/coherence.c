/* The host and the devices see one memory, with no call to say so, and only what is used moves. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

enum { N = 1 << 20, BLOCK_BYTES = 16 << 10, PAGE_BYTES = 4096 };

static uint32_t *numbered(weft_queue *queue, uint32_t *x, int64_t count, uint32_t first)
{
    WEFT_CHECK(number_launch(queue, weft_range1(0, count), first, x));
    return x;
}

static bool is_numbered(const volatile uint32_t *x, int64_t count, uint32_t first)
{
    for (int64_t i = 0; i < count; i++)
        if (x[i] != first + i) return false;
    return true;
}

static void need_small_pages(void)
{
    need_own_memory();
    if (getpagesize() > BLOCK_BYTES) test_skip("a block is a page here");
}

/* ---- What moves ---- */

static void one_value_moves_one_block_each_way(void **state)
{
    need_small_pages();
    volatile uint32_t *x = numbered(test_queue, TEST_ARRAY(uint32_t, N), N, 0);
    assert_int_equal(x[N / 2], N / 2);
    assert_int_equal(transfers_of((void *)x).to_host_bytes, BLOCK_BYTES);
    assert_ok(mix_launch(test_queue, weft_range1(0, N), (uint32_t *)x, (uint32_t *)x));
    assert_int_equal(transfers_of((void *)x).to_device_bytes, 0);

    x[N / 4] = 1;
    assert_ok(mix_launch(test_queue, weft_range1(0, N), (uint32_t *)x, (uint32_t *)x));
    assert_int_equal(transfers_of((void *)x).to_device_bytes, BLOCK_BYTES);
    assert_int_equal(x[N / 4], 5);
    assert_int_equal(x[7], 16 * 7 + 5);
}

static void a_sweep_in_either_direction_takes_few_transfers(void **state)
{
    need_own_memory();
    uint32_t *x = numbered(test_queue, TEST_ARRAY(uint32_t, N), N, 3);
    assert_true(is_numbered(x, N, 3));
    numbered(test_queue, x, N, 4);
    for (int64_t i = N; i-- > 0;) assert_true(((volatile uint32_t *)x)[i]++ == 4 + i);
    assert_true(transfers_of(x).to_host_count <= 24);
    assert_int_equal(transfers_of(x).to_host_bytes, 2 * 4 * N);
    uint32_t sum;
    assert_ok(total_launch(test_queue, weft_range1(N - 2, N), x, &sum));
    assert_int_equal(sum, 2 * N + 7);
}

static void scattered_reads_grow_their_fetches(void **state)
{
    need_small_pages();
    enum { STRIDE = 3 * BLOCK_BYTES / 4, READS = 1000 };
    volatile uint32_t *x = TEST_ARRAY(uint32_t, STRIDE *READS);
    assert_ok(weft_fill(test_queue, (void *)x, 4 * STRIDE * READS, &(uint32_t){6}, 4));
    for (int r = 0; r < READS; r++) assert_int_equal(x[r * STRIDE], 6);
    assert_true(transfers_of((void *)x).to_host_count < READS / 2);
}

static void a_launch_takes_only_the_blocks_that_it_touches(void **state)
{
    need_small_pages();
    uint32_t *x = TEST_ARRAY(uint32_t, N);
    memset(x, 1, 4 * N);
    assert_ok(mix_launch(test_queue, weft_range1(N / 2, N / 2 + 1), x, x));
    assert_int_equal(x[0] + x[N - 1], 0x02020202);
    assert_int_equal(transfers_of(x).to_device_bytes, BLOCK_BYTES);
    assert_int_equal(transfers_of(x).to_host_bytes, 0);
    assert_int_equal(x[N / 2], 0x04040405);
}

static void the_host_may_write_what_it_has_discarded(void **state)
{
    uint32_t *x = numbered(test_queue, TEST_ARRAY(uint32_t, N), N, 0), sum;
    assert_ok(weft_buffer_discard(x));
    x[5] = 9;
    assert_ok(total_launch(test_queue, weft_range1(5, 6), x, &sum));
    assert_int_equal(sum, 9);
    assert_int_equal(transfers_of(x).to_host_bytes, 0);
}

/* ---- Memory that cannot be protected ---- */

static void check_wrapped(uint32_t *all, int64_t count)
{
    uint32_t *x = all + 1;
    all[0] = all[count + 1] = 7;
    assert_ok(weft_buffer_wrap(x, 4 * (size_t)count));
    assert_true(is_numbered(numbered(test_queue, x, count, 1), count, 1));
    x[0] = x[count / 2] = x[count - 1] = 10;
    assert_ok(mix_launch(test_queue, weft_range1(0, count), x, x));
    assert_int_equal(x[0] + x[count / 2] + x[count - 1], 3 * 41);
    assert_int_equal(all[0] + all[count + 1], 14);
    assert_ok(weft_buffer_unwrap(x));
}

static void wrapped_memory_may_be_anywhere(void **state)
{
    enum { COUNT = 20000 };
    static uint32_t in_data[COUNT + 2] = {1};
    uint32_t on_stack[COUNT + 2], *on_heap = malloc(sizeof in_data);
    uint32_t *shared =
        mmap(NULL, sizeof in_data, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    uint32_t *const places[] = {in_data, on_stack, on_heap, shared};
    for (int p = 0; p < 8; p++) check_wrapped(places[p / 2], p % 2 ? COUNT : 3);
    munmap(shared, sizeof in_data);
    free(on_heap);
}

static void edges_that_are_only_read_move_once(void **state)
{
    uint32_t *all = calloc(N + 1, 4), *x = all + 1, *y = TEST_ARRAY(uint32_t, N);
    assert_ok(weft_buffer_wrap(x, 4 * N));
    for (int step = 0; step < 3; step++) assert_ok(mix_launch(test_queue, weft_range1(0, N), x, y));
    assert_true(transfers_of(x).to_device_bytes <= 4 * N);
    assert_int_equal(transfers_of(x).to_host_bytes, 0);
    assert_ok(weft_buffer_unwrap(x));
    free(all);
}

static void read_only_memory_is_not_written_back(void **state)
{
    enum { BYTES = 5 * PAGE_BYTES, COUNT = BYTES / 4 };
    uint32_t *to = mmap(NULL, BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const uint32_t *zeros = TEST_ARRAY(uint32_t, COUNT);
    assert_ok(mix_sized_launch(test_queue, weft_range1(0, COUNT), COUNT, zeros, to));
    assert_ok(weft_buffer_wrap(to, BYTES));
    assert_ok(mix_sized_launch(test_queue, weft_range1(0, COUNT), COUNT, zeros, to));
    assert_ok(weft_buffer_unwrap(to));
    assert_int_equal(to[COUNT - 1], 0);
    munmap(to, BYTES);
}

/* ---- Threads ---- */

enum { RACED = 30000, ROUNDS = 20, READERS = 3 };

struct race {
    volatile uint32_t *x;
    atomic_bool is_over;
    uint32_t turns;
};

static void *count_in_odd_elements(void *context)
{
    struct race *race = context;
    for (; !race->is_over; race->turns++)
        for (int i = 1; i < RACED; i += 1000) race->x[i]++;
    return NULL;
}

static void race_on_neighbours(uint32_t *x)
{
    uint32_t *from = TEST_ARRAY(uint32_t, RACED), expected = 0;
    for (int i = 0; i < RACED; i += 2) from[i] = 1;
    struct race race = {.x = x};
    pthread_t thread;
    pthread_create(&thread, NULL, count_in_odd_elements, &race);
    for (int round = 0; round < ROUNDS; round++, expected = 3 * expected + 2)
        WEFT_CHECK(mix_sized_launch(test_queue, weft_range1(0, RACED), RACED, from, x));
    race.is_over = true;
    pthread_join(thread, NULL);
    for (int i = 0; i < RACED; i++)
        assert_int_equal(x[i], i % 2 == 0 ? expected : i % 1000 == 1 ? race.turns : 0);
}

static void a_thread_may_write_between_the_bytes_that_a_launch_writes(void **state)
{
#ifdef __SANITIZE_THREAD__
    test_skip("a snapshot reads the other thread's bytes, though nothing is made of them");
#endif
    uint32_t *plain = calloc(RACED, 4), *wrapped = calloc(RACED, 4);
    assert_ok(weft_buffer_wrap(wrapped, 4 * RACED));
    race_on_neighbours(plain);
    race_on_neighbours(wrapped);
    race_on_neighbours(TEST_ARRAY(uint32_t, RACED));
    assert_ok(weft_buffer_unwrap(wrapped));
    free(plain);
    free(wrapped);
}

static void *read_holding_a_stream(void *context)
{
    struct race *race = context;
    const bool has_lock = ftrylockfile(stderr) == 0;
    const bool is_right = is_numbered(race->x, N, race->turns);
    if (has_lock) funlockfile(stderr);
    return is_right ? race : NULL;
}

static void racing_readers_see_nothing_stale(void **state)
{
    struct race race = {.x = TEST_ARRAY(uint32_t, N)};
    for (race.turns = 1; race.turns <= 4; race.turns++) {
        pthread_t threads[READERS];
        numbered(test_queue, (uint32_t *)race.x, N, race.turns);
        for (int t = 0; t < READERS; t++)
            pthread_create(&threads[t], NULL, read_holding_a_stream, &race);
        for (int t = 0; t < READERS; t++) {
            void *result;
            pthread_join(threads[t], &result);
            assert_non_null(result);
        }
    }
}

/* ---- The process ---- */

static void a_child_of_fork_has_its_own_current_memory(void **state)
{
    need_own_memory();
    uint32_t *x = numbered(test_queue, TEST_ARRAY(uint32_t, N), N, 1), sum;
    const pid_t child = fork();
    if (child == 0) {
        const bool is_current = is_numbered(x, N, 1);
        memset(x, 0, 4 * N);
        _exit(!is_current);
    }
    int outcome;
    waitpid(child, &outcome, 0);
    assert_int_equal(outcome, 0);
    assert_ok(total_launch(test_queue, weft_range1(0, 3), x, &sum));
    assert_int_equal(sum, 6);
    assert_true(is_numbered(x, N, 1));
}

static void a_result_may_go_to_a_protected_page(void **state)
{
    weft_transfers *figures = (weft_transfers *)TEST_ARRAY(uint32_t, N);
    numbered(test_queue, (uint32_t *)figures, N, 0);
    figures->size = sizeof *figures;
    assert_ok(
        mix_launch(test_queue, weft_range1(100, 200), (uint32_t *)figures, (uint32_t *)figures));
    assert_ok(weft_transfers_get(NULL, figures));
    assert_int_equal(((uint32_t *)figures)[100], 401);
}

static weft_queue *queue;
static uint32_t *data;
static sigjmp_buf escape;

static void escape_from_fault(int number)
{
    siglongjmp(escape, 1);
}

/* The first handler is there before Weft's, and the second comes after it. */
static int catch_wild_accesses(void)
{
    volatile uint32_t *wild = mmap(NULL, PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (volatile uint32_t round = 0; round < 2; round++) {
        signal(SIGSEGV, escape_from_fault);
        numbered(queue, data, N, round);
        if (sigsetjmp(escape, 1)) continue;
        printf("%d ", is_numbered(data, N, round));
        *wild = 1;
        return 1;
    }
    return 0;
}

static int crash_in_child(void)
{
    volatile uint32_t *freed = numbered(queue, weft_buffer_alloc(4 * N), N, 0);
    numbered(queue, data, N, 0);
    weft_buffer_free((void *)freed);
    signal(SIGSEGV, SIG_DFL);
    const pid_t child = fork();
    if (child == 0) _exit(*freed == 0);
    int outcome;
    waitpid(child, &outcome, 0);
    return !WIFSIGNALED(outcome) || WTERMSIG(outcome) != SIGSEGV;
}

static void print_at_exit(void)
{
    printf("%u", data[N - 1]);
}

/* There is room for two of these buffers. */
static int evict(void)
{
    uint32_t *x[4] = {data}, sum;
    weft_graph *graph;
    for (int b = 1; b < 4; b++) x[b] = weft_buffer_alloc(4 * N);
    WEFT_CHECK(weft_graph_begin(queue));
    WEFT_CHECK(mix_launch(queue, weft_range1(0, N), x[0], x[1]));
    WEFT_CHECK(weft_graph_end(queue, &graph));
    numbered(queue, x[0], N, 0);
    for (int round = 0; round < 2; round++) {
        WEFT_CHECK(weft_graph_launch(queue, graph));
        WEFT_CHECK(mix_launch(queue, weft_range1(0, N), x[2], x[3]));
    }
    const route all_three = {.from = x[0], .to = x[1]};
    if (follow_route_launch(queue, weft_range1(0, N), all_three, x[2]) != WEFT_ERROR_MEMORY)
        return 1;
    WEFT_CHECK(total_launch(queue, weft_range1(0, N), x[3], &sum));
    printf("%u %u %u: %s", x[0][N - 1] + 1, x[1][9], sum / N, weft_error_message());
    weft_graph_release(graph);
    return 0;
}

static int read_in_a_loop(void)
{
    uint32_t sum = 0;
    for (uint32_t step = 0; step < 4; step++) {
        WEFT_CHECK(mix_launch(queue, weft_range1(0, N), data, data));
        sum += ((volatile uint32_t *)data)[5]++;
    }
    return sum != 1 + 9 + 41 + 169;
}

static int play_scene(const char *scene)
{
    if (strcmp(scene, "exit") == 0) atexit(print_at_exit);
    WEFT_CHECK(weft_queue_create(NULL, 0, &queue));
    data = weft_buffer_alloc(4 * N);
    if (strcmp(scene, "catch") == 0) return catch_wild_accesses();
    if (strcmp(scene, "crash") == 0) return crash_in_child();
    if (strcmp(scene, "evict") == 0) return evict();
    int (*volatile apart)(void) = read_in_a_loop;
    if (strcmp(scene, "bounce") == 0) return apart();
    numbered(queue, data, N, 1);
    return 0;
}

static void a_wild_access_reaches_the_programs_handler_or_crashes(void **state)
{
    assert_string_equal(rerun("catch", 0, NULL), "1 1 ");
    rerun("crash", 0, NULL);
}

static void exit_handlers_may_read(void **state)
{
    assert_string_equal(rerun("exit", 0, NULL), "1048576");
}

static void a_full_device_evicts_and_loses_nothing(void **state)
{
    need_own_memory();
    assert_contains(rerun("evict", 0, "WEFT_MEMORY_LIMIT=9M", NULL),
                    "1048576 40 4: follow_route: ");
    assert_contains(rerun("evict", 0, "WEFT_MEMORY_LIMIT=9M", "WEFT_PROTECT=0", NULL),
                    "cannot hold a buffer of 4194304 bytes");
}

static void the_profile_names_the_code_that_pulls_data_home(void **state)
{
    need_own_memory();
    const char *table = rerun("bounce", 0, "WEFT_PROFILE=1", NULL);
    assert_contains(table, "(from of mix) goes back and forth");
    assert_contains(table, "it comes home for read_in_a_loop");
    assert_string_equal(rerun("bounce", 0, "WEFT_PROTECT=0", NULL), "");
}

int main(int argc, char **argv)
{
    if (strcmp(argv[0], "scene") == 0) return play_scene(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_value_moves_one_block_each_way),
        cmocka_unit_test(a_sweep_in_either_direction_takes_few_transfers),
        cmocka_unit_test(scattered_reads_grow_their_fetches),
        cmocka_unit_test(a_launch_takes_only_the_blocks_that_it_touches),
        cmocka_unit_test(the_host_may_write_what_it_has_discarded),
        cmocka_unit_test(wrapped_memory_may_be_anywhere),
        cmocka_unit_test(edges_that_are_only_read_move_once),
        cmocka_unit_test(read_only_memory_is_not_written_back),
        cmocka_unit_test(a_thread_may_write_between_the_bytes_that_a_launch_writes),
        cmocka_unit_test(racing_readers_see_nothing_stale),
        cmocka_unit_test(a_child_of_fork_has_its_own_current_memory),
        cmocka_unit_test(a_result_may_go_to_a_protected_page),
        cmocka_unit_test(a_wild_access_reaches_the_programs_handler_or_crashes),
        cmocka_unit_test(exit_handlers_may_read),
        cmocka_unit_test(a_full_device_evicts_and_loses_nothing),
        cmocka_unit_test(the_profile_names_the_code_that_pulls_data_home),
    };
    return test_main(argc, argv, tests, sizeof tests / sizeof *tests);
}
