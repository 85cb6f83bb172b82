/* The calls that the maths rows time, for x and y from 1 to 2. */
#ifndef WEFT_BENCH_MATHS_ROWS_H
#define WEFT_BENCH_MATHS_ROWS_H

#define MATHS_ROWS(ROW)            \
    ROW(exp, exp(40 * x - 60))     \
    ROW(log, log(100 * x - 99.99)) \
    ROW(pow, pow(50 * x - 49, y))  \
    ROW(sin, sin(20 * x - 30))     \
    ROW(cos, cos(20 * x - 30))

/* So many calls for each item keep a GPU from waiting for its memory. */
enum { MATHS_CALLS = 16 };
#define MATHS_SUM(call) \
    for (int k = 0; k < MATHS_CALLS; k++, x += 0.0123) sum += (call)

#endif
