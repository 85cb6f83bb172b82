/* Neighbouring items that take different paths. On a CPU they are lanes of one vector, where a lane
 * that has left a branch or loop must change nothing and trap on nothing. */
#include <string.h>

#include <weft/kernel.h>

WEFT_KERNEL void branch(weft_index i, int mode, const int *a, const double *x, double *out)
{
    double y = x[i];
    int n = a[i], flag = mode;
    if (n % 2) {
        y = -y;
        if (mode) flag = 7; /* the same for all items, but only some get here */
        if (n > 60) return;
        if (n % 3 == 0)
            out[i] = 1;
        else if (y < 0 && ++n % 4 == 0)
            y *= n;
    } else if (n < 20 || (n -= 10) > 70) {
        n = y > 0.5 ? n * 2 : y < -0.5 ? n++ * 0 : -1;
    }
    switch (a[i] % 8) {
    case 0: y += 1; /* fall through */
    case 1: y *= 3; break;
    case 5:
        if (y > 0) break;
        return;
    default: flag += 2; /* fall through */
    case 6: n ^= 5;
    }
    out[i] += y + n + 100 * flag;
}

WEFT_KERNEL void loop(weft_index i, int limit, const int *a, const double *x, double *out)
{
    int steps = 0, k, last = -1;
    for (int n = a[i] + 1; n != 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2;
    double sum = 0;
    for (k = 0; k < limit; k++) { /* k is the same for all items until some break */
        if (k == a[i] % 5) continue;
        if (k * k > a[i]) break;
        last = k;
        int m = 0;
        do {
            if ((m + a[i]) % 3 == 0) continue;
            sum += x[i] * m;
            if (sum > 6) {
                out[i] = -sum;
                return;
            }
            switch (m) {
            case 2: continue;
            case 3: break;
            default: sum -= 0.125;
            }
            sum *= 0.75;
        } while (++m < k);
    }
    while (true) {
        if (steps < 10) break;
        steps -= 7;
    }
    out[i] = sum + 10 * steps + 100 * k + 10000 * last;
}

WEFT_KERNEL void jump(weft_index i, int limit, const int *a, const double *x, double *out)
{
    int n = a[i], tries = 0;
again:
    for (int p = 2; p < limit; p++)
        for (int q = p; q < limit; q++)
            if (p * q == n) goto found;
    n++;
    if (++tries < 3) goto again;
    if (x[i] > 0) goto done;
    n = -n;
found:
    out[i] = n;
done:
    out[i] += 0.25 * tries;
}

typedef struct {
    double value;
    int count;
} tally;

static tally search(int n, double x, int *calls)
{
    ++*calls;
    if (n < 10) return (tally){x, 0};
    for (int k = 2; k < n; k++)
        if (n % k == 0) return (tally){x * k, k};
    *calls += 10;
    return (tally){-x, -1};
}

static bool store_if_positive(double *p, double x)
{
    if (x <= 0) return false;
    *p = x;
    return true;
}

WEFT_KERNEL void call(weft_index i, int mode, const int *a, const double *x, double *out)
{
    int calls = 0;
    double left = 1, right = 2;
    tally t = search(a[i], x[i], &calls);
    if (t.count > 2) t = search(a[i] / t.count + mode, t.value, &calls);
    if (a[i] % 3 && store_if_positive(a[i] % 2 ? &left : &right, t.value)) calls += 100;
    if (!store_if_positive(&out[i], x[i])) out[i] = 0;
    out[i] += t.value + t.count + calls + 3 * left + 5 * right;
}

/* Divisions that would trap, and conversions and shifts that would be undefined, if unguarded. */
WEFT_KERNEL void divide(weft_index i, int zero, const int *a, const double *x, double *out)
{
    const int d = a[i] % 5 - 2, n = a[i] % 2 ? INT32_MIN : a[i];
    int64_t sum = 0;
    if (d != 0 && d != -1) sum += n / d + n % d;
    sum += d > 0 ? INT64_MIN / 4 / d % 1001 : 0;
    sum += d && (unsigned)n / (unsigned)d > 3;
    if (a[i] < 0) sum += 100 / zero + a[i] % zero;
    for (int k = d; k > 0; k--) sum += (uint64_t)a[i] % (uint64_t)k;
    if (a[i] < 31) sum += 1 << a[i];
    if (fabs(x[i]) > 0.1) sum += (int)(1 / x[i]);
    out[i] = (double)sum;
}

/* Enough work that vectors pay, whatever else must be done lane by lane. */
static double toil(double x)
{
    for (int k = 2; k < 18; k++) x = sqrt(x * x + k) / k;
    return x;
}

WEFT_KERNEL void jump_inwards(weft_index i, int limit, const int *a, const double *x, double *out)
{
    double y = toil(x[i]);
    tally t = {y, a[i] % limit};
    if (a[i] % 3) {
        int n = t.count;
        if (n % 2) goto middle;
        while (n > 0) {
            y += 1;
            n--;
        middle:
            t.value *= 0.5;
            n--;
        }
    }
    switch (t.count % 3) {
    case 0:
        do {
            y *= 1.5;
            /* fall through */
        case 2: y -= 1;
        /* fall through */
        case 1: t.count -= 3;
        } while (t.count > 0);
    }
    out[i] = y + t.value + t.count;
}

typedef struct __attribute__((packed)) {
    char kind;
    double weight;
    short count;
} sample;

typedef union {
    struct {
        char low;
        int high;
    } parts;
    struct {
        short first;
        float second;
    } others;
} mixture;

WEFT_KERNEL void take_bytes(weft_index i, int length, const int *a, const double *x, double *out)
{
    const sample s = {(char)a[i], toil(x[i]), (short)(a[i] * 3)};
    unsigned char bytes[sizeof s];
    memcpy(bytes, &s, sizeof s);
    uint64_t word = 0;
    memcpy(&word, bytes + a[i] % 3, (size_t)(a[i] % length));
    if (a[i] % 2) memset(&word, a[i], 2);
    ((unsigned char *)&word)[7] = 0;
    mixture m = {.parts = {1, a[i]}}, other = {.parts = {2, 3}};
    if (x[i] > 0) other = m;
    out[i] = s.weight + s.count + (double)(word % 1000003) + other.parts.high + other.parts.low;
}

typedef struct {
    double *target;
    bool is_open;
    short steps[2];
} route;

WEFT_KERNEL void point_anywhere(weft_index i, int turns, const int *a, const double *x, double *out)
{
    double near = toil(x[i]), far[3] = {1, 2, 3}, spare[300] = {0};
    route routes[3] = {{&near, true, {1, 2}}, {far + 1, a[i] > 9, {3, 4}}, {&out[i], true, {5, 6}}};
    double *last = NULL;
    for (int k = 0; k < turns + a[i] % 2; k++) {
        const route *r = &routes[(a[i] + k) % 3];
        if (r->is_open) *(last = r->target) += r->steps[k % 2];
        spare[100 * k] = toil(near);
    }
    int *own = a[i] % 4 ? &turns : NULL;
    if (own) ++*own;
    out[i] += near + far[1] + (last == &near) + turns + spare[100] + spare[200];
}

/* The subscripts wrap part of the way along a row. */
WEFT_KERNEL void wrap(weft_index i, int shift, const int *a, const double *x, double *out)
{
    const int narrowed = (int)(i + INT32_MAX - shift);
    const unsigned below = (unsigned)i - (unsigned)shift, down = (unsigned)shift - 2 * (unsigned)i;
    double y = narrowed < 0 ? x[(int64_t)narrowed - INT32_MIN] : x[narrowed - (INT32_MAX - shift)];
    if (below < 3000) y += 2 * x[below];
    if (down < 3000) y += 4 * x[down];
    const int flags = ((y > 0) ^ (a[i] > 50)) | ((shift > 5) & !(a[i] % 2));
    out[i] = y + (flags == (a[i] < 20) ? 8 : flags ? 16 : 32);
}

#include "divergence.weft.h"
#include "harness.h"

enum { N = 3000 };

/* First all items agree, for a stretch of each value; then few differ; then all do. */
static const int *choices(void)
{
    int *a = random_ints(N, 0, 100);
    for (int k = 0; k < 2 * N / 3; k++)
        if (k < N / 3 || k % 37) a[k] = k / 70 * 7 % 100;
    return a;
}

#define ASSERT_AT_EVERY_TAIL(kernel, value)                                                 \
    do {                                                                                    \
        const int *a = choices();                                                           \
        const double *x = random_doubles(N, -1, 1);                                         \
        double *out = random_doubles(N, 0, 1);                                              \
        for (int n = 1; n <= 66; n++)                                                       \
            assert_like_loop1(kernel, weft_range1(N - 8 * n, N - 7 * n), value, a, x, out); \
        assert_like_loop1(kernel, weft_range1(0, N), value, a, x, out);                     \
    } while (0)

static void branches_switches_and_returns_may_diverge(void **state)
{
    for (int mode = 0; mode < 2; mode++) ASSERT_AT_EVERY_TAIL(branch, mode);
}

static void items_leave_loops_at_different_times(void **state)
{
    for (int limit = 0; limit <= 8; limit += 8) ASSERT_AT_EVERY_TAIL(loop, limit);
}

static void gotos_may_diverge(void **state)
{
    ASSERT_AT_EVERY_TAIL(jump, 9);
}

static void helpers_act_only_for_the_items_that_call_them(void **state)
{
    ASSERT_AT_EVERY_TAIL(call, 4);
}

static void a_guarded_division_never_traps(void **state)
{
    ASSERT_AT_EVERY_TAIL(divide, 0);
}

static void jumps_may_go_into_loops(void **state)
{
    ASSERT_AT_EVERY_TAIL(jump_inwards, 11);
}

static void an_items_variables_may_be_taken_as_bytes(void **state)
{
    ASSERT_AT_EVERY_TAIL(take_bytes, 9);
}

static void a_pointer_may_point_to_any_variable(void **state)
{
    ASSERT_AT_EVERY_TAIL(point_anywhere, 2);
}

static void narrow_subscripts_may_wrap_within_a_vector(void **state)
{
    for (int shift = 3; shift < N; shift += 1403) ASSERT_AT_EVERY_TAIL(wrap, shift);
}

TEST_MAIN(cmocka_unit_test(branches_switches_and_returns_may_diverge),
          cmocka_unit_test(items_leave_loops_at_different_times),
          cmocka_unit_test(gotos_may_diverge),
          cmocka_unit_test(helpers_act_only_for_the_items_that_call_them),
          cmocka_unit_test(a_guarded_division_never_traps),
          cmocka_unit_test(jumps_may_go_into_loops),
          cmocka_unit_test(an_items_variables_may_be_taken_as_bytes),
          cmocka_unit_test(a_pointer_may_point_to_any_variable),
          cmocka_unit_test(narrow_subscripts_may_wrap_within_a_vector))
