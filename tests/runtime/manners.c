/* Weft leaves the program's signals and cores alone. This is built twice: as a program with OpenMP
 * of its own, and as one without. */
#include <dirent.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>
#ifdef _OPENMP
#include <omp.h>
#endif

#include "support.h"

enum { N = 1 << 20 };

static weft_queue *start_and_launch(const char *selector, uint32_t flags)
{
    weft_queue *queue;
    uint32_t *x = weft_buffer_alloc(4 * N), sum;
    WEFT_CHECK(weft_queue_create(selector, flags, &queue));
    WEFT_CHECK(number_launch(queue, weft_range1(0, N), 0, x));
    WEFT_CHECK(total_launch(queue, weft_range1(0, N), x, &sum));
    weft_buffer_free(x);
    return queue;
}

/* ---- Signals ---- */

static atomic_int received;

static void receive(int number)
{
    received++;
}

struct signal_state {
    void (*handlers[NSIG])(int);
    bool blocked[NSIG];
    void *alternate_stack;
};

static void read_signal_state(struct signal_state *state)
{
    sigset_t mask;
    stack_t stack;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    sigaltstack(NULL, &stack);
    state->alternate_stack = stack.ss_sp;
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action = {0};
        sigaction(number, NULL, &action);
        state->handlers[number] = action.sa_handler;
        state->blocked[number] = sigismember(&mask, number) == 1;
    }
}

static int print_changed_signals(void)
{
    struct signal_state before, after;
    signal(SIGUSR2, receive);
    signal(SIGHUP, SIG_IGN);
    read_signal_state(&before);
    weft_device_count();
    start_and_launch(NULL, 0);
    read_signal_state(&after);
    for (int number = 1; number < NSIG; number++)
        if (before.handlers[number] != after.handlers[number] ||
            before.blocked[number] != after.blocked[number])
            printf("%d ", number);
    return before.alternate_stack != after.alternate_stack;
}

static atomic_bool is_done;

/* Sends the main thread one signal after another, each when the last has come. Meanwhile it sets a
 * handler, which must be kept. */
static void *pester(void *main_thread)
{
    for (int sent = 0; !is_done; usleep(200)) {
        if (sent == 2) signal(SIGALRM, receive);
        if (received == sent) pthread_kill(*(pthread_t *)main_thread, SIGUSR1), sent++;
    }
    return NULL;
}

/* A signal that was lost leaves the sender waiting for ever. */
static int lose_no_signal(void)
{
    pthread_t self = pthread_self(), sender;
    signal(SIGUSR1, receive);
    pthread_create(&sender, NULL, pester, &self);
    start_and_launch(NULL, 0);
    const int wanted = received + 4;
    for (int wait = 0; wait < 5000 && received < wanted; wait++) usleep(1000);
    is_done = true;
    pthread_join(sender, NULL);
    return received < wanted || signal(SIGALRM, SIG_DFL) != receive;
}

static void drivers_change_no_handler_mask_or_stack(void **state)
{
    assert_string_equal(rerun("signals", 0, NULL), "");
    /* PoCL then leaves it to its compiler, at the first kernel. */
    assert_string_equal(rerun("signals", 0, "POCL_SIGFPE_HANDLER=0", "POCL_KERNEL_CACHE=0",
                              "WEFT_CACHE_LIMIT=0", NULL),
                        "");
}

static void signals_that_come_as_a_driver_starts_are_kept(void **state)
{
    assert_string_equal(rerun("pester", 0, NULL), "");
}

/* ---- Cores ---- */

static int count_cores(pid_t thread)
{
    cpu_set_t cores;
    return sched_getaffinity(thread, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : -1;
}

/* Other than the caller. */
static int count_bound_threads(void)
{
    int count = 0;
    DIR *threads = opendir("/proc/self/task");
    if (!threads) return -1;
    for (const struct dirent *entry; (entry = readdir(threads));) {
        const pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
        count += thread > 0 && thread != gettid() && count_cores(thread) == 1;
    }
    closedir(threads);
    return count;
}

static int print_cores(void)
{
    weft_device_count();
    const bool is_openmp = test_device_is("openmp");
    /* On a crowded machine, the first queue may do without its team. */
    if (is_openmp) weft_queue_release(start_and_launch(NULL, 0));
    const weft_queue *queue = start_and_launch(NULL, is_openmp ? 0 : WEFT_QUEUE_ASYNC);
    const int units = properties_of(queue).compute_units;
    printf("caller %s, %d bound, %s", count_cores(0) == 1 ? "bound" : "free", count_bound_threads(),
           units > 1 ? "many" : "one");
    return 0;
}

static void only_openmps_own_threads_are_bound(void **state)
{
    if (count_cores(0) < 2) test_skip("there is one core");
#ifdef _OPENMP
    const char *caller = "bound";
#else
    const char *caller = "free";
#endif
    char expected[64];
    snprintf(expected, sizeof expected, "caller %s, %d bound, %s", caller, test_device_is("openmp"),
             test_device_is("serial") ? "one" : "many");
    assert_string_equal(rerun("cores", 0, "OMP_PROC_BIND=true", "OMP_NUM_THREADS=2", NULL),
                        expected);
    assert_string_equal(rerun("cores", 0, "OMP_PLACES=threads", "OMP_NUM_THREADS=2", NULL),
                        expected);
}

#ifdef _OPENMP
static void openmp_follows_the_programs_own_library(void **state)
{
    assert_string_equal(rerun("shared", 0, NULL), "5");
}

static int print_team(void)
{
    omp_set_num_threads(5);
    printf("%d", properties_of(start_and_launch("openmp", 0)).compute_units);
    return 0;
}
#endif

static int play_scene(const char *scene)
{
#ifdef _OPENMP
    if (strcmp(scene, "shared") == 0) return print_team();
#endif
    if (strcmp(scene, "signals") == 0) return print_changed_signals();
    return strcmp(scene, "pester") == 0 ? lose_no_signal() : print_cores();
}

int main(int argc, char **argv)
{
    if (strcmp(argv[0], "scene") == 0) return play_scene(argv[1]);
    const struct CMUnitTest tests[] = {
#ifdef _OPENMP
        cmocka_unit_test(openmp_follows_the_programs_own_library),
#endif
        cmocka_unit_test(drivers_change_no_handler_mask_or_stack),
        cmocka_unit_test(signals_that_come_as_a_driver_starts_are_kept),
        cmocka_unit_test(only_openmps_own_threads_are_bound),
    };
    return test_main(argc, argv, tests, sizeof tests / sizeof *tests);
}
