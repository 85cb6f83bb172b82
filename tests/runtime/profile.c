/* The profiler's figures, table, trace and NVTX ranges. */
#include <jansson.h>
#include <unistd.h>

#include "support.h"

enum { N = 100000 };

static void begin(void)
{
    weft_profile_reset();
    weft_profile_enable(1);
}

/* All zeros if there is none. */
static weft_profile_entry entry_of(int32_t kind, const char *ending)
{
    for (size_t e = 0; e < weft_profile_count(); e++) {
        weft_profile_entry entry = {.size = sizeof entry};
        assert_ok(weft_profile_get(e, &entry));
        const size_t length = strlen(entry.name), wanted = strlen(ending);
        if (entry.kind == kind && length >= wanted && !strcmp(entry.name + length - wanted, ending))
            return entry;
    }
    return (weft_profile_entry){0};
}

static void kernels_get_calls_time_and_bytes(void **state)
{
    begin();
    weft_queue *queue = new_queue(NULL, WEFT_QUEUE_ASYNC);
    uint32_t *x = TEST_ARRAY(uint32_t, 2 * N), *y = TEST_ARRAY(uint32_t, 2 * N);
    for (int call = 0; call < 3; call++) assert_ok(mix_launch(queue, weft_range1(0, N), x, y));
    const weft_profile_entry mix = entry_of(WEFT_PROFILE_KERNEL, "mix");
    assert_int_equal(mix.calls, 3);
    assert_int_equal(mix.bytes, 3 * 12 * N);
    assert_true(mix.seconds > 0);
    assert_string_equal(mix.device, properties_of(queue).selector);

    weft_profile_enable(0);
    assert_ok(mix_launch(queue, weft_range1(0, N), x, y));
    weft_queue_release(queue);
    assert_int_equal(entry_of(WEFT_PROFILE_KERNEL, "mix").calls, 3);
    weft_profile_reset();
    assert_int_equal(weft_profile_count(), 0);
}

static void a_long_queue_loses_no_call(void **state)
{
    begin();
    uint32_t *x = TEST_ARRAY(uint32_t, 1);
    for (int call = 0; call < 2500; call++)
        assert_ok(mix_launch(test_queue, weft_range1(0, 1), x, x));
    assert_int_equal(entry_of(WEFT_PROFILE_KERNEL, "mix").calls, 2500);
}

static void a_fused_run_counts_each_array_once(void **state)
{
    uint32_t *x = TEST_ARRAY(uint32_t, N), *y = TEST_ARRAY(uint32_t, N);
    weft_graph *graph;
    weft_profile_enable(0);
    assert_ok(weft_graph_begin(test_queue));
    assert_ok(number_launch(test_queue, weft_range1(0, N), 0, x));
    assert_ok(mix_launch(test_queue, weft_range1(0, N), x, y));
    assert_ok(weft_graph_end(test_queue, &graph));
    begin();
    assert_ok(weft_graph_launch(test_queue, graph));
    assert_int_equal(entry_of(WEFT_PROFILE_KERNEL, "number+mix").bytes, 12 * N);
    weft_graph_release(graph);
    assert_int_equal(word_at(y + 5), 6);
}

static void regions_nest_and_take_their_kernels_time(void **state)
{
    begin();
    uint32_t *x = TEST_ARRAY(uint32_t, N);
    assert_ok(weft_region_begin("step"));
    for (int call = 0; call < 2; call++) {
        assert_ok(weft_region_begin("inner"));
        assert_ok(number_launch(test_queue, weft_range1(0, N), 0, x));
        assert_ok(weft_region_end());
    }
    assert_ok(weft_region_end());
    assert_refused(weft_region_end(), "no open region");
    assert_int_equal(entry_of(WEFT_PROFILE_REGION, "step/inner").calls, 2);
    assert_same_real(entry_of(WEFT_PROFILE_REGION, "step").device_seconds,
                     entry_of(WEFT_PROFILE_KERNEL, "number").seconds);
}

static int play_scene(void)
{
    weft_queue *queue;
    WEFT_CHECK(weft_queue_create(NULL, 0, &queue));
    uint32_t *x = weft_buffer_alloc(4 * N), *y = weft_buffer_alloc(4 * N);
    WEFT_CHECK(weft_region_begin("a \"b\"\n"));
    for (int step = 0; step < 4; step++) {
        WEFT_CHECK(weft_buffer_access(y, WEFT_READ_WRITE));
        y[0] = 1;
        WEFT_CHECK(mix_launch(queue, weft_range1(0, N), x, y));
    }
    WEFT_CHECK(weft_region_end());
    return 0;
}

static void the_table_comes_at_exit_and_points_out_ping_pong(void **state)
{
    const char *table = rerun("", 0, "WEFT_PROFILE=1", NULL), *row = strstr(table, "\n  mix ");
    assert_contains(table, "a copy reaches");
    assert_non_null(row);
    assert_int_equal(strtol(row + strlen("\n  mix "), NULL, 10), 4);
    if (!properties_of(test_queue).host_memory)
        assert_contains(table, "buffer 2 (to of mix) goes back and forth, 4 times");
    assert_null(strstr(table, "(from of mix)"));
    if (has_driver()) assert_contains(table, "Compiling");
    assert_string_equal(rerun("", 0, "WEFT_PROFILE=0", NULL), "");
}

static void the_trace_is_json_with_a_slice_for_each_call(void **state)
{
    char setting[] = "WEFT_TRACE=/tmp/weft trace XXXXXX", *path = strchr(setting, '/');
    close(mkstemp(path));
    assert_string_equal(rerun("", 0, setting, NULL), "");
    json_t *trace = json_load_file(path, 0, NULL), *event;
    unlink(path);

    size_t e, kernels = 0, regions = 0;
    json_array_foreach(json_object_get(trace, "traceEvents"), e, event)
    {
        const char *name, *category;
        double start, duration;
        if (json_unpack(event, "{ss ss sF sF}", "name", &name, "cat", &category, "ts", &start,
                        "dur", &duration))
            continue;
        assert_true(start >= 0 && duration >= 0);
        kernels += !strcmp(category, "kernel") && !strcmp(name, "mix");
        regions += !strcmp(name, "a \"b\"\n");
    }
    json_decref(trace);
    assert_int_equal(kernels, 4);
    assert_int_equal(regions, 1);
    assert_refused(weft_profile_write_trace("/no/such/folder/x"), "/no/such/folder/x");
    assert_refused(weft_profile_write_trace("/dev/full"), "No space");
}

static void an_attached_tool_gets_nvtx_ranges(void **state)
{
    if (access(NVTX_TOOL, R_OK) != 0) test_skip("no NVTX tool was built");
    assert_string_equal(rerun("", 0, "NVTX_INJECTION64_PATH=" NVTX_TOOL, NULL),
                        "(a \"b\"\n(mix)(mix)(mix)(mix))");
}

int main(int argc, char **argv)
{
    if (strcmp(argv[0], "scene") == 0) return play_scene();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_get_calls_time_and_bytes),
        cmocka_unit_test(a_long_queue_loses_no_call),
        cmocka_unit_test(a_fused_run_counts_each_array_once),
        cmocka_unit_test(regions_nest_and_take_their_kernels_time),
        cmocka_unit_test(the_table_comes_at_exit_and_points_out_ping_pong),
        cmocka_unit_test(the_trace_is_json_with_a_slice_for_each_call),
        cmocka_unit_test(an_attached_tool_gets_nvtx_ranges),
    };
    return test_main(argc, argv, tests, sizeof tests / sizeof *tests);
}
