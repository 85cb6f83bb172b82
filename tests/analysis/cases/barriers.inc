/* What a group shares, what one thread runs, and where the threads wait for each other. */
#include <string.h>
#include <weft/kernel.h>

// expect: barriers=1 once=0 tile=shared scale=private weights=private
WEFT_KERNEL void through_a_tile(weft_index g, const float *a, float *b)
{
    float tile[32];
    const float scale = a[0], weights[2] = {1, scale};
    WEFT_FOR_ITEMS(x, 0, 32) tile[x] = a[32 * g + x] * weights[x % 2];
    WEFT_FOR_ITEMS(x, 0, 32) b[32 * g + x] = tile[31 - x];
}

/* The third barrier is for a loop that does not run. */
// expect: barriers=3
WEFT_KERNEL void two_tiles_in_a_loop(weft_index g, int n, const float *a, float *c)
{
    float left[32], right[32], sum[32];
    WEFT_FOR_ITEMS(x, 0, 32) sum[x] = 0;
    for (int k = 0; k < n; k++) {
        WEFT_FOR_ITEMS(x, 0, 32) left[x] = a[k + x];
        WEFT_FOR_ITEMS(x, 0, 32) right[x] = a[k - x];
        WEFT_FOR_ITEMS(x, 0, 32) sum[x] += left[x] * right[31 - x];
    }
    WEFT_FOR_ITEMS(x, 0, 32) c[32 * g + x] = sum[x];
}

static void mend(float *tile, bool is_needed, bool is_at_edge)
{
    if (is_needed && is_at_edge) WEFT_FOR_ITEMS(x, 0, 2) tile[x] = tile[31 - x];
    if (!is_needed) WEFT_FOR_ITEMS(x, 0, 2) tile[x] = 0;
}

// expect: barriers=2 unconditional=1
WEFT_KERNEL void only_a_taken_branch_pays(weft_index g, float *b)
{
    float tile[32];
    WEFT_FOR_ITEMS(x, 0, 32) tile[x] = x;
    mend(tile, true, g == 0);
    WEFT_FOR_ITEMS(x, 0, 32) b[32 * g + x] = tile[31 - x];
}

// expect: barriers=1
WEFT_KERNEL void arrays_may_overlap(weft_index g, const float *a, float *b, float *c)
{
    WEFT_FOR_ITEMS(x, 0, 32) b[32 * g + x] = 1;
    WEFT_FOR_ITEMS(x, 0, 32) c[32 * g + x] = a[32 * g + 31 - x];
}

// expect: barriers=1 reductions=1 sum=private
WEFT_KERNEL void only_read_in_a_loop(weft_index g, int n, WEFT_SUM float *r)
{
    float tile[32], sum = 0;
    WEFT_FOR_ITEMS(x, 0, 32) tile[x] = x;
    for (int k = 0; k < n; k++) WEFT_FOR_ITEMS(x, 0, 32) sum += tile[31 - x];
    *r += sum;
}

// expect: barriers=1 once=0 s=shared
WEFT_KERNEL void members_of_a_struct(weft_index g, float *b)
{
    struct { float left[32], right[32]; } s;
    WEFT_FOR_ITEMS(x, 0, 32) s.left[x] = x;
    WEFT_FOR_ITEMS(x, 0, 32) s.right[x] = -x;
    WEFT_FOR_ITEMS(x, 0, 32) b[32 * g + x] = s.left[31 - x] * s.right[x];
}

// expect: barriers=0 once=1 reductions=4
WEFT_KERNEL void group_reductions(weft_index g, const double *a, WEFT_SUM double *r)
{
    double sum = 0, top = 0;
    weft_loc at = {INFINITY, -1};
    WEFT_FOR_ITEMS(x, 0, 32) {
        sum += a[x];
        top = fmax(top, a[x]);
        weft_loc_min(&at, a[x], x);
    }
    *r += sum;
    *r += top + at.value;
}

// expect: count=shared bins=shared once=2 barriers=2
WEFT_KERNEL void atomics_stay_parallel(weft_index g, const int *a, int *b)
{
    int count = 0, bins[8] = {0}, more[8];
    memset(more, 0, sizeof more);
    WEFT_FOR_ITEMS(x, 0, 32) weft_atomic_add(a[x] ? &count : x % 2 ? &bins[x % 8] : &more[x % 8], 1);
    b[g] = count + bins[0];
}

// expect: start=private once=1 barriers=1
WEFT_KERNEL void a_result_is_passed_back(weft_index g, int *next, int *b)
{
    int start;
    start = weft_atomic_add(next, 32);
    WEFT_FOR_ITEMS(x, 0, 32) b[start + x] = x;
}

typedef struct { int first, depth; } ring;

static void load(float *tile, const ring *r, const float *a, float *sum)
{
    if (r->depth < 1) return;
    WEFT_FOR_ITEMS(x, 0, 32) *sum += tile[r->first + x] = a[x];
}

// expect: barriers=1 reductions=2 r=private sum=private
WEFT_KERNEL void helpers_are_inlined(weft_index g, int n, const float *a, float *b)
{
    float left[64], right[64], sum = 0;
    const ring r = {n, 2};
    load(left, &r, a, &sum);
    load(right, &r, a + 32, &sum);
    WEFT_FOR_ITEMS(x, 0, 32) b[32 * g + x] = left[n + x] + right[n + x] + sum;
}

// expect: reductions=0
WEFT_KERNEL void in_order(weft_index g, int *a)
{
    int running = 0, last = 0, end = 32, held = 0, *pointers[1] = {&held};
    struct { int sum; } s = {0};
    WEFT_FOR_ITEMS(x, 0, 32) a[x] = running += a[x]; // warning: 'running'
    WEFT_FOR_ITEMS(x, 0, 32) if (a[x]) last = x; // warning: 'last'
    WEFT_FOR_ITEMS(x, 0, 32) s.sum += a[x]; // warning: 's'
    WEFT_FOR_ITEMS(x, 0, end) end -= a[x]; // warning: its bounds
    WEFT_FOR_ITEMS(x, 0, 32) { held++; a[x] = *pointers[0]; } // warning: 'held'
    WEFT_FOR_ITEMS(x, 0, 32) last = weft_max(last + 1, x); // warning: 'last'
}
