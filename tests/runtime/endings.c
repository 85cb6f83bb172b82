/* What happens as a queue or the process ends: late launches, and failures that no call has met. */
#include <unistd.h>

#include "support.h"

enum { N = 100000, TOO_LARGE = 1000 };

static weft_queue *queue;
static uint32_t *x, *y;
static bool launches_in_destructor;

static void launch_failing_assert(void)
{
    x = weft_buffer_alloc(4 * N), y = weft_buffer_alloc(4 * N);
    x[N - 1] = TOO_LARGE;
    WEFT_CHECK(dawdle_launch(queue, weft_range1(0, 1), SLOW_ROUNDS, weft_buffer_alloc(4)));
    WEFT_CHECK(copy_small_launch(queue, weft_range1(0, N), x, y));
}

static void print_sum(weft_status status, const uint32_t *sum)
{
    if (status == WEFT_OK)
        printf("[%s]", *sum == (uint32_t)((uint64_t)N * (N - 1) / 2) ? "right" : "wrong");
    else
        printf("[%s]", strstr(weft_error_message(), "the process is exiting") &&
                               !strstr(weft_error_message(), "no room")
                           ? "refused"
                           : weft_error_message());
}

/* A kernel that has run, one that has not, and a new queue. */
static void launch_late(void)
{
    uint32_t sum = 0;
    weft_status status = number_launch(queue, weft_range1(0, N), 0, x);
    if (status == WEFT_OK) status = weft_buffer_access(x, WEFT_READ);
    for (int i = 0; status == WEFT_OK && i < N; i++) sum += x[i];
    print_sum(status, &sum);
    sum = 0;
    print_sum(total_launch(queue, weft_range1(0, N), x, &sum), &sum);
    weft_queue *late = NULL;
    sum = 0;
    status = weft_queue_create(NULL, 0, &late);
    print_sum(status == WEFT_OK ? total_launch(late, weft_range1(0, N), x, &sum) : status, &sum);
    weft_queue_release(late);
}

__attribute__((destructor)) static void destructor(void)
{
    if (launches_in_destructor) launch_late();
}

static void assert_late(void)
{
    x[0] = TOO_LARGE;
    if (copy_small_launch(queue, weft_range1(0, N), x, y) != WEFT_OK) puts(weft_error_message());
}

static int play_scene(const char *scene)
{
    if (strcmp(scene, "early handler") == 0) atexit(launch_late);
    launches_in_destructor = strcmp(scene, "destructor") == 0;
    WEFT_CHECK(weft_queue_create(NULL, WEFT_QUEUE_ASYNC, &queue));
    if (strcmp(scene, "handler") == 0) atexit(launch_late);
    if (strcmp(scene, "assert") == 0) {
        launch_failing_assert();
        return 0;
    }
    x = weft_buffer_alloc(4 * N), y = weft_buffer_alloc(4 * N);
    if (strcmp(scene, "late assert") == 0) {
        atexit(assert_late);
        WEFT_CHECK(copy_small_launch(queue, weft_range1(0, N), x, y));
        WEFT_CHECK(weft_buffer_access(x, WEFT_READ_WRITE));
        return 0;
    }
    WEFT_CHECK(number_launch(queue, weft_range1(0, N), 1, x));
    return 0;
}

static void late_launches_work_or_are_refused(void **state)
{
    const char *const scenes[] = {"early handler", "handler", "destructor"};
    for (size_t s = 0; s < sizeof scenes / sizeof *scenes; s++) {
        const char *output = rerun(scenes[s], 0, NULL);
        if (test_device_is("opencl"))
            assert_string_equal(output, "[right][refused][refused]");
        else if (!test_device_is("cuda") && !test_device_is("hip"))
            assert_string_equal(output, "[right][right][right]");
        else if (strcmp(output, "[right][right][right]") != 0 &&
                 strcmp(output, "[right][refused][refused]") != 0)
            assert_string_equal(output, "[refused][refused][refused]");
    }
}

static int count_asserts(const char *text)
{
    int count = 0;
    while ((text = strstr(text, "from[i] < 1000"))) text++, count++;
    return count;
}

static void exit_reports_a_failed_assert_once(void **state)
{
    assert_int_equal(count_asserts(rerun("assert", 0, NULL)), 1);
    assert_int_equal(count_asserts(rerun("late assert", 0, NULL)), 1);
}

/* Returns how often the release warns of the assert, after `look` has had its turn. */
static int warnings_after(void (*look)(void))
{
    queue = new_queue(NULL, WEFT_QUEUE_ASYNC);
    log_capture();
    launch_failing_assert();
    look();
    weft_buffer_free(x);
    weft_buffer_free(y);
    weft_queue_release(queue);
    return count_asserts(log_taken());
}

static void look_at_input(void)
{
    assert_ok(weft_buffer_access(x, WEFT_READ_WRITE));
}

static void discard_output(void)
{
    assert_ok(weft_buffer_discard(y));
}

static void look_at_output(void)
{
    assert_refused(weft_buffer_access(y, WEFT_READ), "from[i] < 1000");
}

static void wait_for_queue(void)
{
    assert_refused(weft_queue_wait(queue), "from[i] < 1000");
}

static void release_reports_a_failed_assert_unless_a_call_has(void **state)
{
    assert_int_equal(warnings_after(look_at_input), 1);
    assert_int_equal(warnings_after(discard_output), 1);
    assert_int_equal(warnings_after(look_at_output), 0);
    assert_int_equal(warnings_after(wait_for_queue), 0);
}

int main(int argc, char **argv)
{
    if (strcmp(argv[0], "scene") == 0) return play_scene(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(late_launches_work_or_are_refused),
        cmocka_unit_test(exit_reports_a_failed_assert_once),
        cmocka_unit_test(release_reports_a_failed_assert_unless_a_call_has),
    };
    return test_main(argc, argv, tests, sizeof tests / sizeof *tests);
}
