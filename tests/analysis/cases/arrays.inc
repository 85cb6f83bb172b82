/* Which arrays a kernel reads and writes, however its pointers travel. */
#include <assert.h>
#include <stdio.h>
#include <string.h>
#include <weft/kernel.h>

typedef struct { int n; double *in, *out; } pair;
typedef struct { pair level[2]; double *extra[3]; } nested;

// expect: a=r b=w c=rw d= e=rwa atomics64=0 fp64=1 cost=known
WEFT_KERNEL void direct(weft_index i, double *a, double *b, double *c, double *d, int *e)
{
    b[i] = a[i];
    c[i] += d != 0;
    weft_atomic_add(e, 1);
}

static double *at(double *p, weft_index i) { return p + i; }
static void move(double *to, double *from) { *to = *from; }

// expect: a=r b=rw c=w
WEFT_KERNEL void calls_stay_apart(weft_index i, double *a, double *b, double *c)
{
    move(at(b, i), at(a, i));
    move(at(c, i), at(b, i));
}

static void by_address(const pair *p, weft_index i) { p->out[i] = p->in[i] * p->n; }
static pair swapped(pair p) { return (pair){p.n, p.out, p.in}; }

// expect: p.in=r p.out=w q.in=w q.out=r
WEFT_KERNEL void members_stay_apart(weft_index i, pair p, pair q)
{
    const pair back = swapped(q);
    by_address(&p, i);
    by_address(&back, i);
}

// expect: m.level[0].in=r m.level[1].in=r m.level[1].out=w m.extra[0]= m.extra[1]=w m.extra[2]=r
WEFT_KERNEL void member_arrays(weft_index i, nested m)
{
    for (int k = 0; k < 2; k++) m.level[k].out[i] = m.level[k].in[i] + m.level[k].n;
    m.extra[1][i] = m.extra[2][i];
}

// expect: a=rw b=rw c=r cost=hidden
WEFT_KERNEL void swapped_in_a_loop(weft_index i, int n, double *a, double *b, double *c)
{
    for (int k = 0; k < n; k++) {
        b[i] = a[i] + c[i];
        double *t = a; a = b; b = t;
    }
}

// expect: a=w b=w c=r
WEFT_KERNEL void chosen(weft_index i, const double *a, double *b, double *c)
{
    *(c[i] > 0 ? (double *)a + i : b + i) = 1;
}

// expect: a=w b=r c=w
WEFT_KERNEL void copied_as_bytes(weft_index i, double *a, double *b, double *c)
{
    pair from = {0, b, a}, to;
    memcpy(&to, &from, sizeof to);
    to.out[i] = to.in[i];
    memset(c + i, 0, sizeof *c);
}

// expect: a=w
WEFT_KERNEL void through_an_integer(weft_index i, double *a)
{
    union { double *p; uint64_t bits; } in = {a}, out;
    const uint64_t bits = in.bits;
    out.bits = bits;
    out.p[i] = 1;
}

// expect: a=w
WEFT_KERNEL void byte_by_byte(weft_index i, double *a)
{
    double *copy;
    for (int k = 0; k < 8; k++) ((char *)&copy)[k] = ((char *)&a)[k];
    copy[i] = 1;
}

static void point(double **where, double *what) { *where = what; }

// expect: a=w b=r
WEFT_KERNEL void set_by_a_helper(weft_index i, double *a, double *b)
{
    double *to, *from;
    point(&to, a);
    point(&from, b);
    to[i] = from[i];
}

/* 2^24 paths of calls. */
#define TWICE(outer, inner) static void outer(double *a, double *b) { inner(a, b); inner(a + 1, b); }
#define FOUR(f, g) TWICE(f##1, g) TWICE(f##2, f##1) TWICE(f##3, f##2) TWICE(f, f##3)
FOUR(f, move) FOUR(g, f) FOUR(h, g) FOUR(p, h) FOUR(q, p) FOUR(r, q)

// expect: a=w b=r
WEFT_KERNEL void many_paths(weft_index i, double *a, double *b) { r(a + 32 * i, b + i); }

// expect: u[0,-1]+0! u[1,0]+0! u[-1,1]+0 v[0,0]+0! fp64=0
WEFT_KERNEL void shifts(weft_index i, weft_index j, int n, const float u[n][n + 2], float *v)
{
    const int column = (int)i, row = (int)j;
    v[j * n + i] = u[row][column - 1] + u[j + 1][i] + (i > 3 ? u[j - 1][i + 1] : 0);
}

static void check(float x) { assert(x > 0); }

// expect: prints=1 asserts=1 atomics64=1 cost=known
WEFT_KERNEL void features(weft_index i, const float *a, long *count)
{
    for (int k = 0; k < 3; k++) check(a[i + k]);
    printf("%ld\n", weft_atomic_add(count, 1));
}

WEFT_KERNEL void exported(weft_index i, double *a, char *b)
{
    union { char *bytes; double **pointers; } both = {b};
    both.pointers[i] = a; // error: stores a pointer
}

WEFT_KERNEL void collides(weft_index i, weft_index j, int n, const double a[n][n], double *sum,
                          double *rows, double *first, double *counted)
{
    *sum += a[j][i]; // error: 'sum', which is a race
    rows[j] += a[j][i]; // error: only in 'i'
    if (i == 0) first[j] = a[j][i];
    weft_atomic_add(counted, a[j][i]);
}

WEFT_KERNEL void runs_once(weft_index i, const double *over, double *ratio)
{
    *ratio /= *over;
}
