/* The maths library for one type, as the checking program sees it. Floats travel as doubles. */
#ifndef WEFT_TESTS_MATH_SUBJECT_H
#define WEFT_TESTS_MATH_SUBJECT_H

#include <mpfr.h>
#include <stdbool.h>

enum { BATCH = 1024 };

/* A fast path's claim: the result is within `error` of (hi + lo) scale. */
typedef struct {
    double hi, lo, error, scale;
    bool applies, decides;
} claim;

/* Functions are numbered as in math_list.h. One with a single argument ignores y. */
typedef struct {
    const char *name;
    int precision, bias, few_limbs;
    /* BATCH results from libweft. False if this processor has no vectors of so many bytes; 0 asks
     * for the scalar function. */
    bool (*evaluate)(int function, int vector_bytes, const double *x, const double *y, double *out);
    claim (*fast)(int function, double x, double y, bool careful);
    double (*slow)(int function, double x, double y);
    /* The accurate path's result before it is rounded. */
    void (*accurate)(int function, int limbs, double x, double y, mpfr_t out);
} subject;

/* The second of each has the fast paths with fused multiply-add, if the processor can run them. */
extern const subject subject_f32, subject_f32_fused, subject_f64, subject_f64_fused;

#endif
