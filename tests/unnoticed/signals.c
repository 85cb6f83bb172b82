/* The program's own handlers and masks, beside the faults that bring data home. Each scene is a
 * process of its own, since cmocka handles SIGSEGV and some scenes must come before any device. */
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "data.h"
#include "harness.h"

static uint32_t *x;
static volatile int *forbidden;
static atomic_int calls;
static atomic_bool was_right;
static sigjmp_buf escape;

static bool is_blocked(int number)
{
    sigset_t mask;
    return pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0 && sigismember(&mask, number);
}

static void block(int how, int number)
{
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, number);
    REQUIRE(sigprocmask(how, &mask, NULL) == 0);
}

static void block_everything(void)
{
    sigset_t all;
    sigfillset(&all);
    REQUIRE(pthread_sigmask(SIG_SETMASK, &all, NULL) == 0);
}

static void handle(int number, void (*handler)(int, siginfo_t *, void *), int flags)
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags}, seen;
    sigfillset(&action.sa_mask);
    REQUIRE(sigaction(number, &action, NULL) == 0 && sigaction(number, NULL, &seen) == 0);
    REQUIRE(seen.sa_sigaction == handler && sigismember(&seen.sa_mask, SIGSEGV));
}

/* ---- The program's own faults ---- */

static void allow(int number, siginfo_t *info, void *context)
{
    calls++;
    was_right = info->si_addr == forbidden && is_blocked(SIGSEGV) && is_blocked(SIGUSR1) &&
                data_is_on_host(x, 0, WORDS, 7);
    mprotect((void *)forbidden, 1, PROT_READ | PROT_WRITE);
}

static void fault_once_among_wefts(void)
{
    REQUIRE(data_is_on_host(x, 0, WORDS, 1) && calls == 0);
    data_renew(x, 7);
    *forbidden = 1;
    REQUIRE(calls == 1 && was_right && !is_blocked(SIGSEGV) && !is_blocked(SIGUSR1));
    data_renew(x, 2);
    REQUIRE(data_is_on_host(x, 0, WORDS, 2) && calls == 1);
}

static void an_earlier_handler_gets_just_its_faults(void)
{
    handle(SIGSEGV, allow, 0);
    x = data_new(1);
    fault_once_among_wefts();
}

static void a_later_handler_gets_just_its_faults(void)
{
    struct sigaction old;
    x = data_new(1);
    REQUIRE(sigaction(SIGSEGV, NULL, &old) == 0);
#ifndef __SANITIZE_ADDRESS__
    REQUIRE(old.sa_handler == SIG_DFL);
#endif
    handle(SIGSEGV, allow, 0);
    fault_once_among_wefts();
}

static void jump_out(int number)
{
    calls++;
    siglongjmp(escape, 1);
}

static void a_handler_may_jump_out(void)
{
    x = data_new(0);
    signal(SIGSEGV, jump_out);
    while (calls < 3) {
        if (!sigsetjmp(escape, true)) *forbidden = 1;
        data_renew(x, calls);
        REQUIRE(!is_blocked(SIGSEGV) && data_is_on_host(x, 0, WORDS, calls));
    }
    if (!sigsetjmp(escape, true)) raise(SIGSEGV);
    REQUIRE(calls == 4 && signal(SIGSEGV, SIG_DFL) == jump_out);
}

static void a_one_shot_handler_is_spent_only_by_its_fault(void)
{
    x = data_new(1);
    sysv_signal(SIGSEGV, jump_out);
    REQUIRE(data_is_on_host(x, 0, WORDS, 1) && calls == 0);
    if (!sigsetjmp(escape, true)) *forbidden = 1;
    data_renew(x, 2);
    REQUIRE(data_is_on_host(x, 0, WORDS, 2) && calls == 1 && signal(SIGSEGV, SIG_DFL) == SIG_DFL);
}

static int descend(const volatile char *above)
{
    volatile char frame[1024] = {*above};
    return calls < 0 ? 0 : descend(frame) + frame[0];
}

static void leave_overflow(int number, siginfo_t *info, void *context)
{
    _exit(!data_is_on_host(x, WORDS / 2, WORDS, 3));
}

/* The stack shares an array with the device's data. */
static void an_overflow_is_handled_on_the_alternate_stack(void)
{
    x = data_new(0);
    stack_t seen;
    REQUIRE(sigaltstack(&(stack_t){.ss_sp = x, .ss_size = BYTES / 2 - 100}, NULL) == 0);
    handle(SIGSEGV, leave_overflow, SA_ONSTACK);
    data_renew_part(x, WORDS / 2 - 20, WORDS, 3);
    REQUIRE(sigaltstack(NULL, &seen) == 0 && seen.ss_sp == x);
    setrlimit(RLIMIT_STACK, &(struct rlimit){1 << 20, 1 << 20});
    exit(1 + descend(""));
}

/* These must die of SIGSEGV. */

static void a_wild_store_kills(void)
{
    x = data_new(1);
    signal(SIGSEGV, SIG_IGN);
    REQUIRE(data_is_on_host(x, 0, WORDS, 1));
    *forbidden = 1;
}

static void a_fault_that_is_blocked_kills(void)
{
    x = data_new(7);
    handle(SIGSEGV, allow, 0);
    block(SIG_BLOCK, SIGSEGV);
    *forbidden = 1;
}

/* ---- Masks ---- */

static void masks_read_back_as_they_were_set(void)
{
    x = data_new(0);
    for (int number = 1; number < 32; number++) {
        if (number == SIGKILL || number == SIGSTOP || number == SIGSTKFLT || number == SIGPWR)
            continue;
        block(SIG_BLOCK, number);
        for (int other = 1; other < 32; other++) REQUIRE(is_blocked(other) == (other == number));
        block(SIG_UNBLOCK, number);
    }
    block_everything();
    for (int number = 1; number < 32; number++)
        REQUIRE(is_blocked(number) == (number != SIGKILL && number != SIGSTOP));
    REQUIRE(data_is_on_host(x, 0, WORDS, 0));
}

static sem_t ready;

static void *read_when_ready(void *unused)
{
    sem_wait(&ready);
    was_right = is_blocked(SIGSEGV) && data_is_on_host(x, 0, WORDS, 4);
    return NULL;
}

static void a_thread_may_inherit_a_full_mask_before_any_device(void)
{
    pthread_t thread;
    block_everything();
    REQUIRE(pthread_create(&thread, NULL, read_when_ready, NULL) == 0);
    x = data_new(4);
    sem_post(&ready);
    REQUIRE(pthread_join(thread, NULL) == 0 && was_right);
}

static void a_thread_may_be_given_a_full_mask(void)
{
    pthread_t thread;
    pthread_attr_t attributes;
    sigset_t all;
    sigfillset(&all);
    x = data_new(4);
    sem_post(&ready);
    REQUIRE(pthread_attr_init(&attributes) == 0 &&
            pthread_attr_setsigmask_np(&attributes, &all) == 0);
    REQUIRE(pthread_create(&thread, &attributes, read_when_ready, NULL) == 0);
    REQUIRE(pthread_join(thread, NULL) == 0 && was_right);
    pthread_attr_destroy(&attributes);
}

static void read_on_timer(union sigval value)
{
    was_right = data_is_on_host(value.sival_ptr, 0, WORDS, 4);
    sem_post(&ready);
}

static void a_timers_thread_may_read(void)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_value.sival_ptr = data_new(4)};
    event.sigev_notify_function = read_on_timer;
    REQUIRE(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    REQUIRE(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL) == 0);
    REQUIRE(sem_wait(&ready) == 0 && was_right);
}

static void checkpoint(int number, siginfo_t *info, void *context)
{
    const int file = memfd_create("checkpoint", 0);
    calls++;
    was_right = is_blocked(SIGSEGV) && data_is_on_host(x, 0, WORDS / 2, calls) &&
                write(file, x, BYTES) == BYTES;
    close(file);
}

static void a_handler_that_blocks_everything_may_read(void)
{
    sigset_t others;
    sigfillset(&others);
    sigdelset(&others, SIGUSR1);
    handle(SIGUSR1, checkpoint, 0);
    x = data_new(1);
    raise(SIGUSR1);
    REQUIRE(calls == 1 && was_right);
    block(SIG_BLOCK, SIGUSR1);
    for (int way = 0; way < 2; way++) {
        data_renew(x, 2 + way);
        raise(SIGUSR1);
        REQUIRE((way ? sigsuspend(&others) : ppoll(NULL, 0, NULL, &others)) == -1);
        REQUIRE(calls == 2 + way && was_right && !is_blocked(SIGSEGV));
    }
}

static void sample(int number, siginfo_t *info, void *context)
{
    if (x[WORDS - 1] != WORDS + 3) was_right = false;
    calls++;
}

static void *pester(void *thread)
{
    for (int sent = 0; sent < 200; usleep(50))
        if (calls == sent) pthread_kill(*(pthread_t *)thread, SIGUSR1), sent++;
    return NULL;
}

/* Each launch writes the same values, so the handler knows what it must see. */
static void a_handler_may_read_in_the_middle_of_a_launch(void)
{
    pthread_t self = pthread_self(), other;
    x = data_new(4);
    was_right = true;
    handle(SIGUSR1, sample, 0);
    REQUIRE(pthread_create(&other, NULL, pester, &self) == 0);
    for (int round = 0; calls < 200; round++) {
        data_renew(x, 4);
        if (round % 4 == 0) REQUIRE(data_is_on_device(x, 0, 100, 4));
        if (round % 8 == 0) REQUIRE(data_is_on_host(x, 0, 100, 4));
    }
    REQUIRE(pthread_join(other, NULL) == 0 && was_right);
}

/* ---- Running the scenes ---- */

static const struct scene {
    const char *name;
    void (*play)(void);
    int status;
} scenes[] = {
#define SCENE(name, status) {#name, name, status}
    SCENE(an_earlier_handler_gets_just_its_faults, 0),
    SCENE(a_later_handler_gets_just_its_faults, 0),
    SCENE(a_handler_may_jump_out, 0),
    SCENE(a_one_shot_handler_is_spent_only_by_its_fault, 0),
    SCENE(an_overflow_is_handled_on_the_alternate_stack, 0),
    SCENE(a_wild_store_kills, SIGSEGV),
    SCENE(a_fault_that_is_blocked_kills, SIGSEGV),
    SCENE(masks_read_back_as_they_were_set, 0),
    SCENE(a_thread_may_inherit_a_full_mask_before_any_device, 0),
    SCENE(a_thread_may_be_given_a_full_mask, 0),
    SCENE(a_timers_thread_may_read, 0),
    SCENE(a_handler_that_blocks_everything_may_read, 0),
    SCENE(a_handler_may_read_in_the_middle_of_a_launch, 0),
};

enum { SCENES = sizeof scenes / sizeof *scenes };

static void run_scene(void **state)
{
    const struct scene *scene = *state;
    char *arguments[] = {"scene", (char *)scene->name, NULL};
    pid_t child;
    int status;
    assert_int_equal(posix_spawn(&child, "/proc/self/exe", NULL, NULL, arguments, environ), 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status & ~WCOREFLAG, scene->status);
}

static void *limit_time(void *unused)
{
    sleep(60);
    abort();
}

static int play_scene(const char *name)
{
    pthread_t watchdog;
    pthread_create(&watchdog, NULL, limit_time, NULL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    sem_init(&ready, 0, 0);
    forbidden = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int s = 0; s < SCENES; s++)
        if (strcmp(name, scenes[s].name) == 0) return scenes[s].play(), EXIT_SUCCESS;
    return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    if (strcmp(argv[0], "scene") == 0) return play_scene(argv[1]);
    struct CMUnitTest tests[SCENES];
    for (int s = 0; s < SCENES; s++)
        tests[s] =
            (struct CMUnitTest){scenes[s].name, run_scene, .initial_state = (void *)&scenes[s]};
    return test_main(argc, argv, tests, SCENES);
}
