/* Random numbers against Random123 itself, across devices, and against their distributions. */
#include <weft/kernel.h>
#include <weft/random.h>

/* Items skip different amounts, so that neighbours disagree on whether a draw is spare. */
WEFT_KERNEL void draw_uniform(weft_index i, uint64_t seed, uint64_t *bits, double *doubles,
                              float *floats)
{
    weft_random r = weft_random_stream(seed, i);
    weft_random_skip(&r, i % 3);
    bits[i] = weft_random_bits(&r);
    doubles[i] = weft_random_uniform(&r);
    floats[i] = weft_random_uniform_float(&r);
}

WEFT_KERNEL void draw_normal(weft_index i, uint64_t seed, double *doubles, float *floats)
{
    weft_random r = weft_random_stream(seed, i);
    doubles[i] = weft_random_normal(&r);
    floats[i] = weft_random_normal_float(&r);
}

#include <Random123/philox.h>

#include "harness.h"
#include "random.weft.h"

enum { N = 100000 };

static void draws_are_those_of_random123(void **state)
{
    for (int trial = 0; trial < 1000; trial++) {
        const uint64_t seed = random_bits(), stream = random_bits(), n = random_bits() / 2;
        const philox4x32_ctr_t counter = {{n, n >> 32, stream, stream >> 32}};
        const philox4x32_key_t key = {{seed, seed >> 32}};
        const philox4x32_ctr_t block = philox4x32(counter, key);
        weft_random r = weft_random_stream(seed, stream), odd = r;
        weft_random_skip(&r, 2 * n);
        weft_random_skip(&odd, 2 * n + 1);
        assert_int_equal(weft_random_bits(&r), (uint64_t)block.v[1] << 32 | block.v[0]);
        assert_int_equal(weft_random_bits(&r), (uint64_t)block.v[3] << 32 | block.v[2]);
        assert_int_equal(weft_random_bits(&odd), (uint64_t)block.v[3] << 32 | block.v[2]);
    }
}

static void uniform_numbers_are_never_0_or_1(void **state)
{
    const weft_random zeros = {.draws = 1}, ones = {.draws = 1, .spare = UINT64_MAX};
    weft_random r[] = {zeros, ones, zeros, ones};
    assert_same_real(weft_random_uniform(&r[0]), 0x1p-53);
    assert_same_real(weft_random_uniform(&r[1]), 1 - 0x1p-53);
    assert_same_real(weft_random_uniform_float(&r[2]), 0x1p-24);
    assert_same_real(weft_random_uniform_float(&r[3]), 1 - 0x1p-24);
}

/* Pearson's test in 20 bins. One sample in a thousand would exceed the limit. */
static void assert_uniform(const double *values)
{
    int bins[20] = {0};
    for (int k = 0; k < N; k++) bins[(int)(20 * values[k])]++;
    double chi_squared = 0;
    for (int b = 0; b < 20; b++) chi_squared += pow(bins[b] - N / 20.0, 2) / (N / 20.0);
    assert_true(chi_squared < 43.8);
}

static void uniform_numbers_are_even_and_the_same_on_every_device(void **state)
{
    uint64_t *bits = TEST_ARRAY(uint64_t, N);
    double *doubles = TEST_ARRAY(double, N);
    float *floats = TEST_ARRAY(float, N);
    assert_like_loop1(draw_uniform, weft_range1(0, N), 0x123456789abcdef, bits, doubles, floats);
    assert_uniform(doubles);
    for (int k = 0; k < N; k++) doubles[k] = floats[k];
    assert_uniform(doubles);
}

static void normal_numbers_have_the_normal_distribution(void **state)
{
    double *doubles = TEST_ARRAY(double, N);
    float *floats = TEST_ARRAY(float, N);
    assert_like_loop1(draw_normal, weft_range1(0, N), 7, doubles, floats);
    for (int k = 0; k < N; k++) doubles[k] = 0.5 * erfc(doubles[k] / M_SQRT2);
    assert_uniform(doubles);
    for (int k = 0; k < N; k++) doubles[k] = 0.5 * erfc(floats[k] / M_SQRT2);
    assert_uniform(doubles);
}

TEST_MAIN(cmocka_unit_test(draws_are_those_of_random123),
          cmocka_unit_test(uniform_numbers_are_never_0_or_1),
          cmocka_unit_test(uniform_numbers_are_even_and_the_same_on_every_device),
          cmocka_unit_test(normal_numbers_have_the_normal_distribution))
