/* Recording, replay and fusion. */
#include "support.h"

enum { N = 1000 };

static weft_graph *end_graph(void)
{
    weft_graph *graph;
    assert_ok(weft_graph_end(test_queue, &graph));
    return graph;
}

static weft_graph_node node_of(const weft_graph *graph, size_t index)
{
    weft_graph_node node = {.size = sizeof node};
    assert_ok(weft_graph_node_get(graph, index, &node));
    return node;
}

static void recording_runs_nothing_and_copies_values(void **state)
{
    uint32_t *x = TEST_ARRAY(uint32_t, N), *y = TEST_ARRAY(uint32_t, N), pattern[20] = {9, 8};
    assert_ok(weft_graph_begin(test_queue));
    assert_true(weft_queue_is_recording(test_queue));
    assert_ok(weft_fill(test_queue, x, 80, pattern, sizeof pattern));
    assert_ok(number_launch(test_queue, weft_range1(2, N), pattern[0], x));
    assert_ok(weft_copy(test_queue, x + 1, x, 40));
    assert_ok(mix_launch(test_queue, weft_range1(0, N), x, y));
    weft_graph *graph = end_graph();
    assert_false(weft_queue_is_recording(test_queue));
    memset(pattern, 0, sizeof pattern);
    assert_int_equal(word_at(y), 0);

    assert_ok(weft_graph_launch(test_queue, graph));
    assert_ok(weft_graph_launch(test_queue, graph));
    weft_graph_release(graph);
    assert_int_equal(word_at(y + 2), 4 * (8 + 1));
    assert_int_equal(y[N - 1], 4 * (9 + N));
}

static void a_replay_sees_what_the_host_wrote_and_moves_nothing_else(void **state)
{
    uint32_t *x = TEST_ARRAY(uint32_t, N), *sum = TEST_ARRAY(uint32_t, 1);
    assert_ok(weft_graph_begin(test_queue));
    assert_ok(total_launch(test_queue, weft_range1(0, N), x, sum));
    assert_ok(add_scalar_launch(test_queue, weft_range1(0, N), sum, x));
    weft_graph *graph = end_graph();
    x[5] = 1;
    assert_ok(weft_graph_launch(test_queue, graph));
    const uint64_t transfers = transfer_total();
    assert_ok(weft_graph_launch(test_queue, graph));
    assert_int_equal(transfer_total(), transfers);
    assert_int_equal(word_at(sum), N + 1);

    assert_ok(weft_buffer_access(x, WEFT_READ_WRITE));
    memset(x, 0, 4 * N);
    x[0] = 7;
    assert_ok(weft_graph_launch(test_queue, graph));
    assert_int_equal(word_at(x + 1), 7);
    weft_graph_release(graph);
}

static void refusals_leave_the_recording_usable(void **state)
{
    uint32_t *x = TEST_ARRAY(uint32_t, N), *sum = random_bytes(4), plain[N];
    weft_graph *graph;
    assert_refused(weft_graph_end(test_queue, &graph), "not recording");
    assert_refused(weft_graph_launch(test_queue, NULL), "NULL");
    assert_ok(weft_graph_begin(test_queue));
    assert_ok(number_launch(test_queue, weft_range1(0, N), 1, x));
    assert_refused(weft_graph_begin(test_queue), "already");
    assert_refused(weft_queue_wait(test_queue), "recording");
    assert_refused(total_launch(test_queue, weft_range1(0, N), x, plain), "\"sum\"", "graph");
    assert_refused(total_launch(test_queue, weft_range1(0, 0), x, plain), "\"sum\"", "graph");
    assert_refused(mix_sized_launch(test_queue, weft_range1(0, N), N, plain, x), "\"from\"");
    assert_refused(weft_copy(test_queue, plain, x, 4), "destination", "graph");
    assert_refused(number_launch(test_queue, weft_range1(0, N + 1), 1, x), "out of bounds");
    assert_ok(total_launch(test_queue, weft_range1(0, 0), x, sum));
    graph = end_graph();
    assert_int_equal(weft_graph_node_count(graph), 2);
    assert_ok(weft_graph_launch(test_queue, graph));
    assert_int_equal(word_at(x + 4), 5);
    assert_int_equal(word_at(sum), 0);
    weft_graph_release(graph);
}

static void a_freed_buffer_makes_a_replay_fail(void **state)
{
    for (int while_recording = 0; while_recording <= 1; while_recording++) {
        uint32_t *x = weft_buffer_alloc(4 * N), *y = TEST_ARRAY(uint32_t, N);
        assert_ok(weft_graph_begin(test_queue));
        assert_ok(mix_launch(test_queue, weft_range1(0, N), x, y));
        if (while_recording) weft_buffer_free(x);
        weft_graph *graph = end_graph();
        if (!while_recording) weft_buffer_free(x);
        for (int b = 0; b < 100; b++) weft_buffer_free(weft_buffer_alloc(4 * N));
        assert_refused(weft_graph_launch(test_queue, graph), "freed");
        assert_int_equal(word_at(y), 0);
        weft_graph_release(graph);
    }
}

static void a_graph_replays_on_any_queue_and_inside_another(void **state)
{
    weft_queue *queues[] = {new_queue(NULL, WEFT_QUEUE_ASYNC),
                            new_queue("serial", WEFT_QUEUE_ASYNC)};
    uint32_t *one = TEST_ARRAY(uint32_t, 1), *x = TEST_ARRAY(uint32_t, N);
    *one = 1;
    assert_ok(weft_graph_begin(test_queue));
    assert_ok(add_scalar_launch(test_queue, weft_range1(0, N), one, x));
    weft_graph *inner = end_graph();
    assert_ok(weft_graph_begin(test_queue));
    assert_ok(weft_graph_launch(test_queue, inner));
    assert_ok(weft_graph_launch(test_queue, inner));
    weft_graph *outer = end_graph();
    weft_graph_release(inner);

    for (int round = 0; round < 9; round++)
        assert_ok(weft_graph_launch(round % 3 == 2 ? test_queue : queues[round % 3], outer));
    weft_queue_release(queues[0]);
    weft_queue_release(queues[1]);
    weft_graph_release(outer);
    assert_int_equal(word_at(x + N - 1), 18);
}

static void an_assert_in_a_replay_is_reported(void **state)
{
    weft_queue *queue = new_queue(NULL, WEFT_QUEUE_ASYNC);
    uint32_t *x = weft_buffer_alloc(4);
    *x = 1000;
    assert_ok(weft_graph_begin(test_queue));
    assert_ok(copy_small_launch(test_queue, weft_range1(0, 1), x, x));
    weft_graph *graph = end_graph();
    assert_ok(weft_graph_launch(queue, graph));
    assert_refused(weft_queue_wait(queue), "from[i] < 1000");
    weft_graph_release(graph);
    weft_buffer_free(x);
    weft_queue_release(queue);
}

static void empty_and_abandoned_recordings_are_harmless(void **state)
{
    assert_ok(weft_graph_begin(test_queue));
    weft_graph *graph = end_graph();
    assert_ok(weft_graph_launch(test_queue, graph));
    weft_graph_release(graph);
    weft_graph_release(NULL);

    uint32_t *x = TEST_ARRAY(uint32_t, 1);
    weft_queue *queue = new_queue(NULL, 0);
    assert_ok(weft_graph_begin(queue));
    assert_ok(number_launch(queue, weft_range1(0, 1), 5, x));
    weft_queue_release(queue);
    assert_int_equal(word_at(x), 0);
}

static void a_graph_says_what_was_fused_and_why_not(void **state)
{
    uint32_t *x = TEST_ARRAY(uint32_t, N + 2), *y = TEST_ARRAY(uint32_t, N + 2);
    uint32_t *sum = TEST_ARRAY(uint32_t, 1);
    const weft_range inner = weft_range1(1, N + 1);
    assert_ok(weft_graph_begin(test_queue));
    assert_ok(number_launch(test_queue, inner, 1, x));
    assert_ok(mix_launch(test_queue, inner, x, y));
    assert_ok(total_launch(test_queue, inner, y, sum));
    assert_ok(add_scalar_launch(test_queue, inner, sum, x));
    assert_ok(reverse_launch(test_queue, inner, N + 2, x, y));
    weft_graph *graph = end_graph();

    const char *const reasons[] = {"first", NULL, NULL, "reduction",
                                   "\"from\" overlaps \"to\" of add_scalar, and the subscripts"};
    for (size_t n = 0; n < 5; n++) {
        assert_int_equal(node_of(graph, n).fused, reasons[n] == NULL);
        if (reasons[n]) assert_contains(node_of(graph, n).reason, reasons[n]);
    }
    assert_string_equal(node_of(graph, 2).name, "total");
    assert_refused(weft_graph_node_get(graph, 5, &(weft_graph_node){0}), "no node 5");
    weft_graph_release(graph);
}

static void rows_fuse_only_if_they_line_up(void **state)
{
    enum { NX = 300, NY = 40 };
    uint32_t *u = TEST_ARRAY(uint32_t, NX *NY), *v = TEST_ARRAY(uint32_t, NX *NY);
    const weft_range range = weft_range2(1, 200, 2, 30);
    u[5 * NX + 5] = 1;
    assert_ok(weft_graph_begin(test_queue));
    assert_ok(add_grid_launch(test_queue, range, NX, NY, u, v));
    assert_ok(add_grid_launch(test_queue, range, NX, NY, v, u));
    assert_ok(add_grid_launch(test_queue, range, NX - 1, NY, u, v));
    weft_graph *graph = end_graph();
    assert_true(node_of(graph, 1).fused);
    assert_false(node_of(graph, 2).fused);
    assert_ok(weft_graph_launch(test_queue, graph));
    assert_int_equal(word_at(v + 5 * NX + 5), 3);
    weft_graph_release(graph);
}

static void ten_thousand_launches_make_one_graph(void **state)
{
    enum { LAUNCHES = 10016 };
    uint32_t *one = TEST_ARRAY(uint32_t, 1), *x = TEST_ARRAY(uint32_t, 64);
    *one = 1;
    assert_ok(weft_graph_begin(test_queue));
    for (int l = 0; l < LAUNCHES; l++)
        assert_ok(add_scalar_launch(test_queue, weft_range1(0, 64), one, x));
    weft_graph *graph = end_graph();
    assert_ok(weft_graph_launch(test_queue, graph));
    assert_int_equal(word_at(x + 63), LAUNCHES);
    weft_graph_release(graph);
}

enum { ITEMS = 20000, WORDS = 2 * ITEMS + 64, POOLS = 3 };

/* One launch's arrays are the same or lie apart, so that its items are independent. Between
 * launches anything goes. */
static void launch_at_random(uint32_t *const *pools)
{
    const int64_t a = random_integer(0, 2 * POOLS), b = (a + random_integer(1, 6)) % (2 * POOLS);
    const int64_t shifts[] = {0, 0, 0, 0, 0, 0, 1, -1, 4};
    uint32_t *x = pools[a / 2] + 8 + a % 2 * (ITEMS + 32) + shifts[random_integer(0, 9)];
    uint32_t *y = pools[b / 2] + 8 + b % 2 * (ITEMS + 32) + shifts[random_integer(0, 9)];
    const weft_range range = weft_range1(0, random_integer(0, 12) ? ITEMS : ITEMS / 2);
    const int64_t cell = random_integer(-2, 2);
    switch (random_integer(0, 10)) {
    case 0: assert_ok(number_launch(test_queue, range, (uint32_t)random_bits(), x)); break;
    case 1: assert_ok(smooth_launch(test_queue, range, x, y)); break;
    case 2: assert_ok(reverse_launch(test_queue, range, ITEMS, x, y)); break;
    case 3: assert_ok(total_launch(test_queue, range, x, y + cell)); break;
    case 4: assert_ok(add_scalar_launch(test_queue, range, x + cell, y)); break;
    case 5: assert_ok(mix_launch(test_queue, range, x, x)); break;
    case 6: assert_ok(weft_copy(test_queue, x + cell, x, 400)); break;
    default: assert_ok(mix_launch(test_queue, range, x, y)); break;
    }
}

static void random_sequences_give_the_same_bits_fused_and_one_by_one(void **state)
{
    enum { LENGTH = 12 };
    /* A device that compiles each fused run gets fewer. */
    const bool compiles = has_driver();
    uint32_t *fused[POOLS], *single[POOLS];
    for (int p = 0; p < POOLS; p++) {
        fused[p] = random_bytes(4 * WORDS);
        single[p] = memcpy(TEST_ARRAY(uint32_t, WORDS), fused[p], 4 * WORDS);
    }
    int fusions = 0;
    for (uint64_t seed = 1; seed <= (compiles ? 3 : 300); seed++) {
        random_seed(seed);
        for (int l = 0; l < LENGTH; l++) launch_at_random(single);
        random_seed(seed);
        assert_ok(weft_graph_begin(test_queue));
        for (int l = 0; l < LENGTH; l++) launch_at_random(fused);
        weft_graph *graph = end_graph();
        for (int l = 0; l < LENGTH; l++) fusions += node_of(graph, l).fused;
        assert_ok(weft_graph_launch(test_queue, graph));
        weft_graph_release(graph);
        test_sync();
        for (int p = 0; p < POOLS; p++)
            if (memcmp(fused[p], single[p], 4 * WORDS) != 0) fail_msg("seed %d", (int)seed);
    }
    assert_true(fusions > (compiles ? 3 : 600));
}

TEST_MAIN(cmocka_unit_test(recording_runs_nothing_and_copies_values),
          cmocka_unit_test(a_replay_sees_what_the_host_wrote_and_moves_nothing_else),
          cmocka_unit_test(refusals_leave_the_recording_usable),
          cmocka_unit_test(a_freed_buffer_makes_a_replay_fail),
          cmocka_unit_test(a_graph_replays_on_any_queue_and_inside_another),
          cmocka_unit_test(an_assert_in_a_replay_is_reported),
          cmocka_unit_test(empty_and_abandoned_recordings_are_harmless),
          cmocka_unit_test(a_graph_says_what_was_fused_and_why_not),
          cmocka_unit_test(rows_fuse_only_if_they_line_up),
          cmocka_unit_test(ten_thousand_launches_make_one_graph),
          cmocka_unit_test(random_sequences_give_the_same_bits_fused_and_one_by_one))
