/* Placement's decisions, on made-up times. */
#include "runtime/loops/contest.h"
#include "runtime/loops/model.h"
#include "support.h"

/* ---- A kernel against the program's own code ---- */

/* Returns the time that so many runs took. */
static double compete(struct contest *contest, int runs, double as_kernel, double as_written)
{
    double total = 0;
    for (int run = 0; run < runs; run++) {
        const enum entrant entrant = contest_next(contest);
        const double seconds = entrant == AS_KERNEL ? as_kernel : as_written;
        contest_book(contest, entrant, seconds);
        total += seconds;
    }
    return total;
}

static void trials_cost_little_whoever_wins(void **state)
{
    (void)state;
    const double ratios[] = {1.1, 2, 10, 50};
    for (size_t r = 0; r < sizeof ratios / sizeof *ratios; r++)
        for (int kernel_wins = 0; kernel_wins < 2; kernel_wins++) {
            struct contest contest;
            const double fast = 1e-5, slow = ratios[r] * fast;
            contest_open(&contest, 2);
            const double total =
                compete(&contest, 100000, kernel_wins ? fast : slow, kernel_wins ? slow : fast);
            assert_int_equal(contest.holder, kernel_wins ? AS_KERNEL : AS_WRITTEN);
            assert_true(total < 1.03 * 100000 * fast);
        }
}

static void a_loser_that_improves_wins_back(void **state)
{
    (void)state;
    struct contest contest;
    contest_open(&contest, 2);
    compete(&contest, 1000, 2e-3, 1e-3);
    assert_int_equal(contest.holder, AS_WRITTEN);
    compete(&contest, 5000, 0.5e-3, 1e-3);
    assert_int_equal(contest.holder, AS_KERNEL);
}

/* ---- The GPU ---- */

static const struct machine node = {.cpu_threads = 16, .gpu_units = 100};

static struct times streaming(float items)
{
    return model_times(&node, &(struct demand){items, 24 * items, 3 * items, 0, 0});
}

static void only_large_loops_gain_on_a_gpu(void **state)
{
    (void)state;
    assert_true(streaming(100).gpu > streaming(100).cpu);
    assert_true(streaming(1e8F).gpu < streaming(1e8F).cpu / 4);
}

static void a_small_loop_follows_its_data(void **state)
{
    (void)state;
    assert_false(model_prefers_gpu(streaming(100), &(struct residence){.absent = 2400}));
    assert_true(model_prefers_gpu(streaming(100), &(struct residence){2400, .away = 2400}));
}

static void a_short_program_never_opens_the_gpu(void **state)
{
    (void)state;
    struct account account = {0};
    for (int run = 0; run < 1000000; run++) account_book_cpu(&account, streaming(100));
    account_book_cpu(&account, streaming(1e8F));
    assert_false(account_opens_gpu(&account));
    for (int run = 0; run < 100; run++) account_book_cpu(&account, streaming(1e8F));
    assert_true(account_opens_gpu(&account));
}

/* The host reads all that each loop writes, so every run on the GPU loses. */
static void stays_that_do_not_pay_cost_little_in_all(void **state)
{
    (void)state;
    const double bytes = 24e7, copy_seconds = bytes / 10e9;
    const struct times times = streaming(1e7F);
    struct account account = {0};
    bool is_on_gpu = false;
    double total = 0;
    enum { RUNS = 100000 };
    for (int run = 0; run < RUNS; run++) {
        total += is_on_gpu ? times.gpu + 2 * copy_seconds : times.cpu;
        if (is_on_gpu) {
            is_on_gpu = account_book_gpu(
                &account, &(struct activity){times.cpu - times.gpu, 2, 2 * bytes, bytes});
        } else {
            account_book_cpu(&account, times);
            is_on_gpu = account_moves(&account, bytes);
        }
    }
    assert_true(total < 1.05 * RUNS * times.cpu);
}

TEST_MAIN(cmocka_unit_test(trials_cost_little_whoever_wins),
          cmocka_unit_test(a_loser_that_improves_wins_back),
          cmocka_unit_test(only_large_loops_gain_on_a_gpu),
          cmocka_unit_test(a_small_loop_follows_its_data),
          cmocka_unit_test(a_short_program_never_opens_the_gpu),
          cmocka_unit_test(stays_that_do_not_pay_cost_little_in_all))
