/* Checks footprints against brute force. A direct call of a kernel here only notes the bytes
 * that it would touch, and a launch only asks for the footprint. Each pair of them is compared on
 * seeded random ranges and parameters. */
#undef NDEBUG
#include <assert.h>
#include <setjmp.h>
#include <string.h>

#include <weft/abi.h>
#include <weft/kernel.h>

#include "harness.h"

static void note(const void *address, int64_t bytes);
static jmp_buf item_end;

#ifdef WEFT_FRONT_END_
#define TOUCH(element) ((element) = 1)
#define CLEAR(address, bytes) memset(address, 0, bytes)
#else
#define TOUCH(element) note(&(element), sizeof(element))
#define CLEAR(address, bytes) note(address, (int64_t)(bytes))
#undef assert
#define assert(condition) ((condition) ? (void)0 : longjmp(item_end, 1))
#endif

#define KERNEL(name) \
    WEFT_KERNEL void name(weft_index i, weft_index j, int n, int m, int *a, const int *data)

/* ---- Kernels whose every access is certain, and affine ---- */

KERNEL(stencil)
{
    TOUCH(a[j * n + i - 1]);
    TOUCH(a[(j + 1) * n + i + m]);
}

typedef struct {
    int *start;
    int width;
} view;

static int *cell(const view *v, int column, int row)
{
    return v->start + row * v->width + column;
}

KERNEL(through_helpers)
{
    const view v = {a + m / 2, n};
    TOUCH(*cell(&v, (int)i, (int)j - 2));
}

KERNEL(guarded)
{
    if (m > 2 && i + j < m) TOUCH(a[i + j + 40]);
    if (i >= n || j == 0) return;
    if (i == 0 || i == n - 1) TOUCH(a[-3 * j]);
}

KERNEL(counted_loops)
{
    for (int k = m; k > 0; k -= 2)
        for (int *p = a + k; p < a + k + n; p++) TOUCH(p[i]);
}

KERNEL(triangle)
{
    for (int k = 0; k <= i; k++) TOUCH(a[k * 50 + j]);
}

KERNEL(chunks)
{
    for (int k = 0; k < 4; k++) {
        const weft_index at = 4 * i + k;
        if (at >= n) break;
        TOUCH(a[at]);
    }
}

KERNEL(item_loops)
{
    WEFT_FOR_ITEMS(y, 0, m)
        WEFT_FOR_ITEMS(x, 0, 8)
            if (8 * i + x < n) TOUCH(a[(j * m + y) * 200 + 8 * i + x]);
}

KERNEL(uniform_choices)
{
    int step = 1;
    if (n > m) step = m;
    switch (n & 3) {
    case 0: TOUCH(a[i * step]); break;
    case 1: TOUCH(a[j]); /* fall through */
    default: TOUCH(a[m < 0 ? i : i + 30]);
    }
}

KERNEL(on_both_sides)
{
    if (data[0])
        TOUCH(a[i + n]);
    else
        TOUCH(a[n + i]);
}

KERNEL(bytes)
{
    if (n > 0) CLEAR(a + i * m, n * sizeof *a);
}

static int checked(int k, int end)
{
    assert(k >= 0 && k < end && "out of range");
    return k;
}

KERNEL(after_asserts)
{
    assert(m > 0);
    if (j > 0) assert(i > 2);
    TOUCH(a[checked((int)i, n) + 30 * j]);
}

/* ---- Kernels whose first and last items go furthest ---- */

static weft_index clamped(weft_index k, int least, int greatest)
{
    if (k < least) return least;
    if (k > greatest) return greatest;
    return k;
}

KERNEL(not_affine)
{
    static const int steps[] = {-2, 5};
    TOUCH(a[i / 2 + steps[1]]);
    TOUCH(a[clamped(j, -2, 2) + m]);
}

/* ---- Kernels of which less is known ---- */

KERNEL(wraps)
{
    TOUCH(a[(unsigned char)(40 * i + n)]);
    TOUCH(a[(signed char)(30 * j)]);
    if ((unsigned)(i - 1) < (unsigned)m) TOUCH(a[i + 300]);
    for (unsigned char k = (unsigned char)n; k != (unsigned char)m; k++) TOUCH(a[k - 400]);
}

static void skip_ahead(int *k, int by)
{
    if (by < 0) return;
    *k += 5;
}

KERNEL(jumps)
{
    int k = 0, shift = 90;
    for (; k < n; k++) {
        if (data[k] == 1) continue;
        TOUCH(a[k + 100]);
        if (data[k] == 2) break;
        skip_ahead(&k, m);
    }
    if (data[1]) goto skip;
    shift = 0;
    TOUCH(a[j - 100]);
skip:
    skip_ahead(&shift, m);
    TOUCH(a[i + shift]);
}

KERNEL(doubtful_asserts)
{
    for (int k = 0; k < n; checked(k, m), k++) TOUCH(a[k + 100]);
    assert(data[0]);
    TOUCH(a[i - 100]);
}

KERNEL(enters_a_loop)
{
    TOUCH(a[i + j]);
    if (data[0]) goto inside;
    while (i < n) {
    inside:
        TOUCH(a[i]);
        break;
    }
}

KERNEL(gathers)
{
    if (i < n) TOUCH(a[data[0]]);
}

KERNEL(only_an_address)
{
    const int *end = &a[i + n];
    if (end == data) TOUCH(a[0]);
}

WEFT_KERNEL void rows(weft_index i, weft_index j, int n, int m, int u[m][n + 1])
{
    const int *end = &u[j][n + 1];
    if (i > 0) u[j][i - 1] = u[j][i] + end[-1];
}

WEFT_KERNEL void far(weft_index i, long step, long start, long divisor, double *a,
                     char b[step / divisor])
{
    a[start + i * step] = 0;
}

#include "footprints.weft.h"

/* ---- The two sides ---- */

static int memory[1 << 16], *const origin = memory + (1 << 15);
static weft_abi_footprint footprint[2];
static weft_index item[2];
static int64_t first_byte, end_byte;

static int32_t keep_and_stop(const weft_abi_kernel *kernel, const weft_abi_footprint *found,
                             void *context)
{
    memcpy(footprint, found, kernel->array_count * sizeof *found);
    return WEFT_ERROR_INVALID;
}

int32_t weft_abi_launch(struct weft_queue *queue, const weft_abi_kernel *kernel,
                        const weft_range *range, const void *arguments)
{
    return weft_abi_launch_checked(test_queue, kernel, range, arguments, keep_and_stop, NULL);
}

static void note(const void *address, int64_t bytes)
{
    const int64_t at = (const char *)address - (const char *)origin;
    if (at < first_byte) first_byte = at;
    if (at + bytes > end_byte) end_byte = at + bytes;
    if (!(footprint->flags & WEFT_ABI_AFFINE)) return;
    const int64_t own = at - footprint->stride[0] * item[0] - footprint->stride[1] * item[1];
    assert_true(footprint->low <= own && own + bytes <= footprint->high);
}

typedef void plain(weft_index, weft_index, int, int, int *, const int *);
typedef weft_status launcher(weft_queue *, weft_range, int, int, int *, const int *);

/* A failed assert ends its item. */
static void run_item(plain *kernel, int n, int m, const int *data)
{
    if (!setjmp(item_end)) kernel(item[0], item[1], n, m, origin, data);
}

enum { FINDS_ALL = 1, IS_AFFINE = 2 };

static void compare(plain *kernel, launcher *launch, unsigned promises)
{
    random_seed(1);
    for (int trial = 0; trial < 2000; trial++) {
        int data[32];
        for (int k = 0; k < 32; k++) data[k] = (int)random_integer(0, 3);
        const int n = (int)random_integer(-3, 20), m = (int)random_integer(-3, 9);
        const int64_t i = random_integer(-6, 7), j = random_integer(-4, 5);
        const weft_range range =
            weft_range2(i, i + random_integer(0, 12), j, j + random_integer(0, 5));
        launch(NULL, range, n, m, origin, data);
        first_byte = INT64_MAX;
        end_byte = INT64_MIN;
        for (item[1] = j; item[1] < range.hi[1]; item[1]++)
            for (item[0] = i; item[0] < range.hi[0]; item[0]++) run_item(kernel, n, m, data);
        if (footprint->certain_low != footprint->certain_high)
            assert_true(first_byte <= footprint->certain_low &&
                        footprint->certain_high <= end_byte);
        if (!(promises & FINDS_ALL) || first_byte > end_byte) continue;
        assert_int_equal(footprint->certain_low, first_byte);
        assert_int_equal(footprint->certain_high, end_byte);
        if (promises & IS_AFFINE) assert_true(footprint->flags & WEFT_ABI_AFFINE);
    }
}

#define EXACT(kernel) compare(kernel, kernel##_launch, FINDS_ALL | IS_AFFINE)
#define SOUND(kernel) compare(kernel, kernel##_launch, 0)

static void certain_accesses_are_all_found(void **state)
{
    EXACT(stencil);
    EXACT(through_helpers);
    EXACT(guarded);
    EXACT(counted_loops);
    EXACT(triangle);
    EXACT(chunks);
    EXACT(item_loops);
    EXACT(uniform_choices);
    EXACT(on_both_sides);
    EXACT(bytes);
    EXACT(after_asserts);
    compare(not_affine, not_affine_launch, FINDS_ALL);
}

static void nothing_doubtful_is_claimed(void **state)
{
    SOUND(wraps);
    SOUND(jumps);
    SOUND(only_an_address);
    SOUND(doubtful_asserts);
    SOUND(enters_a_loop);
    SOUND(gathers);
}

static void null_is_found_whatever_the_subscript(void **state)
{
    gathers_launch(NULL, weft_range2(3, 5, 0, 1), 4, 0, NULL, origin);
    assert_true(footprint->flags & WEFT_ABI_FOLLOWED);
    gathers_launch(NULL, weft_range2(3, 5, 0, 1), 3, 0, NULL, origin);
    assert_false(footprint->flags & WEFT_ABI_FOLLOWED);
}

static void a_subscript_outside_its_extent_is_named(void **state)
{
    rows_launch(NULL, weft_range2(0, 5, 0, 3), 4, 3, origin);
    assert_int_equal(footprint->extents[0], 3);
    assert_int_equal(footprint->extents[1], 5);
    assert_false(footprint->flags & WEFT_ABI_BAD_SUBSCRIPT);
    rows_launch(NULL, weft_range2(0, 6, 0, 2), 4, 3, origin);
    assert_true(footprint->flags & WEFT_ABI_BAD_SUBSCRIPT);
    assert_int_equal(footprint->bad_dimension, 1);
    assert_int_equal(footprint->bad_subscript, 5);
}

static void huge_values_saturate(void **state)
{
    far_launch(NULL, weft_range1(0, 3), INT64_MAX / 2, 0, 0, NULL, NULL);
    assert_true(footprint->certain_low == 0 && footprint->certain_high == INT64_MAX);
    assert_true(footprint[1].extents[0] < 0);
    far_launch(NULL, weft_range1(0, 1), 1, INT64_MIN, 1, NULL, NULL);
    assert_true(footprint->certain_low == INT64_MIN && footprint->certain_high > INT64_MIN);
    far_launch(NULL, weft_range1(INT64_MAX - 2, INT64_MAX), 1, 2 - INT64_MAX, 1, NULL, NULL);
    assert_true(footprint->certain_low == 0 && footprint->certain_high == 16);
}

TEST_MAIN(cmocka_unit_test(certain_accesses_are_all_found),
          cmocka_unit_test(nothing_doubtful_is_claimed),
          cmocka_unit_test(null_is_found_whatever_the_subscript),
          cmocka_unit_test(a_subscript_outside_its_extent_is_named),
          cmocka_unit_test(huge_values_saturate))
