/* Weft among the things that processes do: exit, fork, affinity, locales, and loading libraries. */
#include <locale.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

enum { N = 1 << 18 };

static weft_queue *scene_queue;
static uint32_t *scene_buffer;

static void clean_up(void)
{
    weft_buffer_free(scene_buffer);
    weft_queue_release(scene_queue);
}

static void queue_slow_work(void)
{
    WEFT_CHECK(weft_queue_create(NULL, WEFT_QUEUE_ASYNC, &scene_queue));
    scene_buffer = weft_buffer_alloc(4 * N);
    for (int round = 0; round < 4; round++)
        WEFT_CHECK(dawdle_launch(scene_queue, weft_range1(0, 2), SLOW_ROUNDS, scene_buffer));
}

static int count_lines(const char *path, const char *word)
{
    char line[1024];
    int count = 0;
    FILE *file = fopen(path, "r");
    while (fgets(line, sizeof line, file)) count += strstr(line, word) != NULL;
    fclose(file);
    return count;
}

static int run_on_one_cpu(void)
{
    cpu_set_t before, after;
    sched_getaffinity(0, sizeof before, &before);
    WEFT_CHECK(weft_queue_create("cpu", 0, &scene_queue));
    WEFT_CHECK(number_launch(scene_queue, weft_range1(0, N), 0, weft_buffer_alloc(4 * N)));
    sched_getaffinity(0, sizeof after, &after);
    printf("%d %d %d", CPU_EQUAL(&before, &after),
           count_lines("/proc/self/status", "Threads:\t1\n"),
           count_lines("/proc/self/maps", "libOpenCL") + count_lines("/proc/self/maps", "libcuda") +
               count_lines("/proc/self/maps", "libamdhip"));
    return 0;
}

/* Exits with 0 if a literal and an argument keep their bits, and prints 0.1 in the locale. */
static int run_in_locale(void)
{
    if (!setlocale(LC_NUMERIC, "de_DE")) return 2;
    double *x = weft_buffer_alloc(sizeof *x);
    WEFT_CHECK(weft_queue_create(NULL, 0, &scene_queue));
    WEFT_CHECK(take_a_tenth_launch(scene_queue, weft_range1(0, 1), 0.1, x));
    WEFT_CHECK(weft_buffer_access(x, WEFT_READ));
    printf("%.1f", 0.1);
    return *x != 0.1 * 0.1;
}

static int play_scene(const char *scene)
{
    if (strcmp(scene, "one CPU") == 0) return run_on_one_cpu();
    if (strcmp(scene, "locale") == 0) return run_in_locale();
    if (strcmp(scene, "free at exit") == 0) atexit(clean_up);
    queue_slow_work();
    exit(3);
}

static void exit_with_work_queued_is_quiet(void **state)
{
    assert_string_equal(rerun("exit", 3, NULL), "");
}

static void exit_handlers_may_free_buffers(void **state)
{
    assert_string_equal(rerun("free at exit", 3, NULL), "");
}

static void a_failed_check_prints_why_and_exits_with_1(void **state)
{
    assert_contains(rerun("exit", 1, "WEFT_DEVICE=cdua", NULL), "WEFT_DEVICE=\"cdua\"");
}

static void one_cpu_means_one_thread_and_no_gpu_library(void **state)
{
    cpu_set_t all, one;
    sched_getaffinity(0, sizeof all, &all);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    const char *output = rerun("one CPU", 0, "OMP_NUM_THREADS", NULL);
    sched_setaffinity(0, sizeof all, &all);
    assert_string_equal(output, "1 1 0");
}

/* With the cache off, a device compiles the kernel under that locale. */
static void a_decimal_comma_changes_no_bit(void **state)
{
    if (access(LOCALES "/de_DE/LC_NUMERIC", R_OK) != 0) test_skip("no German locale was built");
    assert_string_equal(rerun("locale", 0, "LOCPATH=" LOCALES, "WEFT_CACHE_LIMIT=0", NULL), "0,1");
}

/* The CPU must work, and another device must say why it cannot. */
static bool launch_in_child(weft_queue *queue, bool on_host)
{
    uint32_t *x = weft_buffer_alloc(4 * N), sum = 0;
    weft_status status = number_launch(queue, weft_range1(0, N), 0, x);
    if (status == WEFT_OK) status = total_launch(queue, weft_range1(0, N), x, &sum);
    weft_buffer_free(x);
    weft_queue_release(queue);
    if (on_host) return status == WEFT_OK && sum == (uint32_t)((uint64_t)N * (N - 1) / 2);
    return status == WEFT_ERROR_DEVICE && strstr(weft_error_message(), "fork");
}

static void a_child_of_fork_works_or_fails_at_once(void **state)
{
    weft_queue *async = new_queue(NULL, WEFT_QUEUE_ASYNC), *cpu = new_queue("cpu", 0);
    weft_queue *busy = new_queue(NULL, WEFT_QUEUE_ASYNC);
    uint32_t *x = TEST_ARRAY(uint32_t, N), *slow = TEST_ARRAY(uint32_t, 1);
    const bool on_host = properties_of(async).host_memory;
    assert_ok(number_launch(cpu, weft_range1(0, N), 0, x));
    assert_ok(number_launch(async, weft_range1(0, N), 0, x));
    assert_ok(weft_queue_wait(async));
    assert_ok(dawdle_launch(busy, weft_range1(0, 1), SLOW_ROUNDS, slow));

    int outcome;
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        const bool sound = weft_buffer_access(slow, WEFT_READ) != WEFT_OK || *slow != 0;
        weft_queue_release(busy);
        _exit(!(sound && launch_in_child(async, on_host) && launch_in_child(cpu, true)));
    }
    waitpid(child, &outcome, 0);
    assert_int_equal(outcome, 0);
    assert_int_equal(word_at(slow), dawdled(SLOW_ROUNDS));
    weft_queue_release(busy);
    weft_queue_release(async);
    weft_queue_release(cpu);
}

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
enum { COUNTS_ALLOCATIONS = 0, allocations = 0 };
#else
enum { COUNTS_ALLOCATIONS = 1 };
static _Atomic long allocations;

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
void *malloc(size_t bytes)
{
    allocations++;
    return __libc_malloc(bytes);
}

void *calloc(size_t count, size_t bytes)
{
    allocations++;
    return __libc_calloc(count, bytes);
}

void *realloc(void *memory, size_t bytes)
{
    allocations++;
    return __libc_realloc(memory, bytes);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
#endif

/* A device's driver allocates as it pleases. */
static void a_steady_loop_on_the_cpu_allocates_nothing(void **state)
{
    if (!COUNTS_ALLOCATIONS || !properties_of(test_queue).host_memory)
        test_skip("allocations cannot be counted here");
    weft_queue *queues[] = {test_queue, new_queue(NULL, WEFT_QUEUE_ASYNC)};
    uint32_t *x = TEST_ARRAY(uint32_t, N), *y = TEST_ARRAY(uint32_t, N), sum;
    weft_graph *graph;
    assert_ok(weft_graph_begin(test_queue));
    assert_ok(mix_launch(test_queue, weft_range1(0, N), x, y));
    assert_ok(mix_launch(test_queue, weft_range1(0, N), y, x));
    assert_ok(weft_graph_end(test_queue, &graph));

    long before = 0;
    for (int step = 0; step < 24; step++) {
        if (step == 4) before = allocations;
        WEFT_CHECK(mix_launch(queues[step % 2], weft_range1(0, N), x, y));
        WEFT_CHECK(weft_graph_launch(queues[step % 2], graph));
        WEFT_CHECK(weft_fill(queues[step % 2], x, 4 * N, &step, sizeof step));
        WEFT_CHECK(total_launch(queues[step % 2], weft_range1(0, N), y, &sum));
    }
    assert_int_equal(allocations, before);
    weft_graph_release(graph);
    weft_queue_release(queues[1]);
}

int main(int argc, char **argv)
{
    if (strcmp(argv[0], "scene") == 0) return play_scene(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exit_with_work_queued_is_quiet),
        cmocka_unit_test(exit_handlers_may_free_buffers),
        cmocka_unit_test(a_failed_check_prints_why_and_exits_with_1),
        cmocka_unit_test(one_cpu_means_one_thread_and_no_gpu_library),
        cmocka_unit_test(a_decimal_comma_changes_no_bit),
        cmocka_unit_test(a_child_of_fork_works_or_fails_at_once),
        cmocka_unit_test(a_steady_loop_on_the_cpu_allocates_nothing),
    };
    return test_main(argc, argv, tests, sizeof tests / sizeof *tests);
}
