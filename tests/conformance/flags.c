/* What the user's compiler and its flags make of C reaches every device. This file is built with
 * -fwrapv. */
#include <stdlib.h>

#include <weft/kernel.h>

enum { RESULTS = 6 };

WEFT_KERNEL void overflow(weft_index i, const int *a, int64_t *out)
{
    const int big = INT32_MAX - a[i];
    const int64_t wide = INT64_MAX - a[i];
    int steps = 0;
    for (int k = big; k > 0; k++) steps++;
    int64_t *r = out + RESULTS * i;
    r[0] = big + 5 < big;
    r[1] = big * 2 / 2;
    r[2] = (wide + 5) / 3;
    r[3] = abs(big + 1) < 0;
    r[4] = -(big + 1) < 0;
    r[5] = steps;
}

/* GCC computes in a field's own width, and Clang in its type's. */
typedef struct {
    uint64_t low : 40;
    uint64_t high : 24;
} halves;

WEFT_KERNEL void widen(weft_index i, const halves *a, uint64_t *out)
{
    out[3 * i] = a[i].low * a[i].low;
    out[3 * i + 1] = a[i].low << 20;
    out[3 * i + 2] = ~a[i].low + a[i].high;
}

#include "flags.weft.h"
#include "harness.h"

enum { ITEMS = 100 };

static void signed_arithmetic_wraps(void **state)
{
    const int *a = random_ints(ITEMS, 0, 10);
    int64_t *out = TEST_ARRAY(int64_t, RESULTS *ITEMS);
    assert_like_loop1(overflow, weft_range1(0, ITEMS), a, out);
    for (int i = 0; i < ITEMS; i++) assert_int_equal(out[RESULTS * i], a[i] < 5);
}

static void wide_bit_fields_are_the_compilers(void **state)
{
    const halves *a = random_bytes(ITEMS * sizeof *a);
    uint64_t *out = TEST_ARRAY(uint64_t, 3 * ITEMS);
    assert_like_loop1(widen, weft_range1(0, ITEMS), a, out);
}

TEST_MAIN(cmocka_unit_test(signed_arithmetic_wraps),
          cmocka_unit_test(wide_bit_fields_are_the_compilers))
