/* What a test that runs on every device includes. Such a test is a cmocka program whose device is
 * $WEFT_DEVICE; weft_add_device_test registers it once for each device. It usually keeps its
 * kernels in the same file, above its own generated header, so that it can also call them directly.
 *
 *     static void scaling_matches_the_loop(void **state)
 *     {
 *         double *x = random_doubles(100, -1, 1), *y = TEST_ARRAY(double, 100);
 *         assert_like_loop1(scale, weft_range1(0, 100), 2.5, x, y);
 *     }
 *
 *     TEST_MAIN(cmocka_unit_test(scaling_matches_the_loop))
 */
#ifndef WEFT_TESTS_HARNESS_H
#define WEFT_TESTS_HARNESS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>
#include <weft/weft.h>

/* ---- Running ---- */

/* Each test gets a queue of its own, the same seed, and no buffers. */
extern weft_queue *test_queue;

/* Whether $WEFT_DEVICE names this back end, such as "cuda". */
bool test_device_is(const char *backend);

/* Skips the rest of this test. scripts/test counts the reasons. */
#define test_skip(reason)                       \
    do {                                        \
        print_message("skipped: %s\n", reason); \
        skip();                                 \
    } while (0)

/* Exits with 77, which ctest reports as skipped, if the device or $WEFT_CPU_ISA is missing. */
weft_queue *test_open_device(void);

/* The program's optional arguments are patterns, with * and ?: the tests to run, and to skip. */
int test_main(int argc, char **argv, const struct CMUnitTest *tests, size_t count);

#define TEST_MAIN(...)                                                     \
    int main(int argc, char **argv)                                        \
    {                                                                      \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                   \
        return test_main(argc, argv, tests, sizeof tests / sizeof *tests); \
    }

/* ---- Buffers, which start as zeros and are freed when the test ends ---- */

/* How elements are compared. NaN payloads are outside Weft's promise, so any two NaNs match. */
typedef enum { TEST_BYTES, TEST_FLOATS, TEST_DOUBLES } test_element;

#define TEST_ELEMENT(T) \
    _Generic((T *)0, float *: TEST_FLOATS, double *: TEST_DOUBLES, default: TEST_BYTES)

void *test_buffer(size_t count, size_t element_bytes, test_element element);
#define TEST_ARRAY(T, count) ((T *)test_buffer(count, sizeof(T), TEST_ELEMENT(T)))

/* A buffer of one element, with this initialiser. */
#define TEST_VALUE(T, ...) ((T *)memcpy(TEST_ARRAY(T, 1), &(T){__VA_ARGS__}, sizeof(T)))

/* On the CPU, touching the first byte past this buffer is a fault. So is touching the byte before
 * it, if it fills whole pages. */
void *test_fenced_buffer(size_t count, size_t element_bytes, test_element element);
#define TEST_FENCED_ARRAY(T, count) ((T *)test_fenced_buffer(count, sizeof(T), TEST_ELEMENT(T)))

/* Lets a floating buffer differ from the plain loop's by so many units in the last place. */
void test_tolerate(const void *data, double ulps);

/* Waits for the queue, and lets the host read and write all of the test's buffers. */
void test_sync(void);

void test_free_buffers(void);

/* ---- Seeded data ---- */

void random_seed(uint64_t seed);
uint64_t random_bits(void);
int64_t random_integer(int64_t lo, int64_t hi); /* lo <= result < hi */
double random_real(double lo, double hi);

/* Each gives a new test buffer. */
int *random_ints(size_t count, int lo, int hi);
float *random_floats(size_t count, double lo, double hi);
double *random_doubles(size_t count, double lo, double hi);
void *random_bytes(size_t bytes);

/* ---- Assertions ---- */

#define assert_ok(call) test_check_ok(call, #call, __FILE__, __LINE__)

/* The call fails, with a message that contains each of the strings. */
#define assert_refused(call, ...) \
    test_check_refused(call, (const char *const[]){__VA_ARGS__, NULL}, __FILE__, __LINE__)

/* Two doubles, or two floats, have the same bits or are both NaN. */
#define assert_same_real(got, expected) test_check_real(got, expected, 0, __FILE__, __LINE__)
#define assert_near(got, expected, tolerance) \
    test_check_real(got, expected, tolerance, __FILE__, __LINE__)

/* Calls the kernel in a plain loop, puts all of the test's buffers back as they were, launches it,
 * and asserts that every buffer holds what the loop left. The host may then use them all. The
 * arguments are evaluated many times. Pass an array of rank 2 or more as a void *, and a reduction
 * as a test buffer that holds the identity. */
#define assert_like_loop1(kernel, range, ...) \
    TEST_LIKE_LOOP_(kernel, range, kernel(i_, __VA_ARGS__), __VA_ARGS__)
#define assert_like_loop2(kernel, range, ...) \
    TEST_LIKE_LOOP_(kernel, range, kernel(i_, j_, __VA_ARGS__), __VA_ARGS__)
#define assert_like_loop3(kernel, range, ...) \
    TEST_LIKE_LOOP_(kernel, range, kernel(i_, j_, k_, __VA_ARGS__), __VA_ARGS__)
#define assert_like_loop4(kernel, range, ...) \
    TEST_LIKE_LOOP_(kernel, range, kernel(i_, j_, k_, l_, __VA_ARGS__), __VA_ARGS__)
#define assert_like_loop5(kernel, range, ...) \
    TEST_LIKE_LOOP_(kernel, range, kernel(i_, j_, k_, l_, m_, __VA_ARGS__), __VA_ARGS__)
#define assert_like_loop6(kernel, range, ...) \
    TEST_LIKE_LOOP_(kernel, range, kernel(i_, j_, k_, l_, m_, n_, __VA_ARGS__), __VA_ARGS__)

#define TEST_ALONG_(index, d) for (weft_index index = r_.lo[d]; (index) < r_.hi[d]; (index)++)
// clang-format off
#define TEST_LIKE_LOOP_(kernel, range, call, ...)                          \
    do {                                                                   \
        const weft_range r_ = range;                                       \
        test_begin_reference();                                            \
        TEST_ALONG_(n_, 5) TEST_ALONG_(m_, 4) TEST_ALONG_(l_, 3)           \
            TEST_ALONG_(k_, 2) TEST_ALONG_(j_, 1) TEST_ALONG_(i_, 0) call; \
        test_end_reference();                                              \
        assert_ok(kernel##_launch(test_queue, r_, __VA_ARGS__));           \
        test_check_reference(#kernel, r_, __FILE__, __LINE__);             \
    } while (0)
// clang-format on

/* The steps of assert_like_loop, for a reference or a launch of another shape. */
void test_begin_reference(void);
void test_end_reference(void);
void test_check_reference(const char *name, weft_range range, const char *file, int line);

void test_check_ok(weft_status status, const char *call, const char *file, int line);
void test_check_refused(weft_status status, const char *const *words, const char *file, int line);
void test_check_real(double got, double expected, double tolerance, const char *file, int line);

#endif
