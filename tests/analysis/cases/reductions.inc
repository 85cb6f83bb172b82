/* Uses of a reduction whose result could depend on the order of the items. */
#include <weft/kernel.h>

static double peek(const double *r)
{
    return *r; // error: not an accumulation
}

static void scale(double *r)
{
    *r *= 2; // error: this multiplies it
}

WEFT_KERNEL void sums(weft_index i, double *a, WEFT_SUM double *r, WEFT_SUM int *n)
{
    a[i] = *r; // error: 'r' is a WEFT_SUM reduction
    *r = a[i]; // error: '*r += x'
    *r = a[i] - *r; // error: not an accumulation
    *r += *r; // error: not an accumulation
    *r += *n; // error: 'n'
    r[1] += 1; // error: not an accumulation
    a[i] = (*r)++; // error: not an accumulation
    a[i] = peek(r);
    if (*r < 10) *r += 1; // error: not an accumulation
    *r = fmin(*r, a[i]); // error: takes a minimum
    *r = (float)*r + 1.0f; // error: converts the running sum
    *n += a[i]; // error: convert the term
    weft_atomic_add(n, 1); // error: not an accumulation
    *(i ? r : a) += 1; // error: not an accumulation
    scale(r);
    double *p = r;
    p = a; // error: point elsewhere
    const double old = *r; // error: not an accumulation
    *r += 1;
    *r = old + 1; // error: not an accumulation
}

WEFT_KERNEL void extremes(weft_index i, const double *a, WEFT_MIN double *lo, WEFT_MAX double *hi,
                          WEFT_MIN int *first, WEFT_MIN float *single)
{
    *lo += 1; // error: adds to it
    *lo = fmax(*lo, a[i]); // error: takes a maximum
    if (a[i] > *lo) *lo = a[i]; // error: takes a maximum
    if (a[i] < *lo) *lo = a[i + 1]; // error: not an accumulation
    *single = *single < a[i] ? *single : a[i]; // error: NaN
    *hi = fmax(*hi, a[i]);
    *hi = weft_max(*hi, a[i]); // error: keep a NaN
    *lo = fminf(*lo, a[i]); // error: convert the term
    if (i < *first) *first = i; // error: convert the term
    *first = fmin(*first, a[i]); // error: convert the term
    *first = weft_min(*first, 1u); // error: convert the term
}

WEFT_KERNEL void elements(weft_index i, const int *k, WEFT_SUM int h[8], WEFT_MIN weft_loc *at)
{
    h[k[i]] = h[0] + 1; // error: 'h[k] += x'
    h[h[0]]++; // error: not an accumulation
    h++; // error: not an accumulation
    weft_loc_max(at, 1, i); // error: takes a maximum
    at->value = 0; // error: weft_loc_min(at, value, index)
}

WEFT_KERNEL void unsuited(weft_index i, WEFT_EXACT_SUM double e[2], // error: cannot be an array
                          WEFT_MIN weft_loc at[2]) // error: cannot be an array
{
}

static void lower(double *least, double x)
{
    *least = fmin(*least, x);
}

WEFT_KERNEL void others(weft_index i, const double *a, WEFT_PRODUCT int *p, WEFT_AND int *mask,
                        WEFT_XOR bool *odd, WEFT_MINMAX double r[2])
{
    *p += 1; // error: 'p' is a WEFT_PRODUCT reduction, but this adds to it
    *p *= a[i]; // error: convert the term
    *p /= 2; // error: '*p *= x'
    *mask |= 1; // error: takes an or
    *mask = *mask && a[i] > 0; // error: '*mask &= x'
    *odd ^= (int)i; // error: convert the term to bool
    r[0] = fmax(r[0], a[i]); // error: that element is the minimum
    r[1] += a[i]; // error: 'r[1] = weft_max(r[1], x)'
    r[i] = fmin(r[i], a[i]); // error: does not show whether
    lower(r + 1, a[i]); // error: start of a pair
}

WEFT_KERNEL void many_products(weft_index i, int n, WEFT_PRODUCT float p[n]) // error: logarithms
{
}

typedef struct {
    int n;
} tally;

static tally join(tally a, tally b)
{
    return (tally){a.n + b.n};
}

static tally other_way(tally a, tally b)
{
    return (tally){a.n - b.n};
}

WEFT_REDUCER(tally, join, {0});

WEFT_KERNEL void users(weft_index i, const tally *a, WEFT_REDUCE_BY(join) tally *r)
{
    r->n += 1; // error: 'r' is a WEFT_REDUCE_BY reduction
    *r = other_way(*r, a[i]); // error: '*r = join(*r, x)'
    *r = join(a[i], a[0]); // error: not an accumulation
    *r = join(*r, *r); // error: not an accumulation
}
