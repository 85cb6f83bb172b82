/* What the right answers are, and which arguments to ask about. */
#ifndef WEFT_TESTS_MATH_ORACLE_H
#define WEFT_TESTS_MATH_ORACLE_H

#include <stdint.h>

#include "subject.h"

typedef struct {
    const subject *type;
    int function;
} topic;

extern const int function_count, unary_count;
const char *function_name(int function);

/* ---- oracle.c ---- */

/* To the precision of `out`. */
void true_value(topic t, double x, double y, mpfr_t out);
double correctly_rounded(topic t, double x, double y);
/* The same for a batch. The C library's next wider type settles what is far from a midpoint. */
void screened(topic t, const double *x, const double *y, double *out);
/* Whether MPFR gives both ends of a batch of consecutive floats one result, which then holds for
 * all. */
bool is_flat(topic t, const double *x, double *out);

/* ---- arguments.c. Each fills a batch, which depends only on its number. ---- */

int special_batches(topic t);
void special_arguments(topic t, uint64_t batch, double *x, double *y);
void seeded_arguments(topic t, uint64_t batch, double *x, double *y);
/* Arguments whose results lie on or very near midpoints. */
void hard_arguments(topic t, uint64_t batch, double *x, double *y);

#endif
