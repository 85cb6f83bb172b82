/* Data as programs keep it. */
#ifndef WEFT_TESTS_POINTERS_H
#define WEFT_TESTS_POINTERS_H

#include <stdio.h>

struct atoms {
    int count;
    double *r, *f;
    const char *names;
};

struct simulation {
    FILE *log;
    void (*report)(struct simulation *);
    long double exact_time;
    struct atoms *atoms;
    double dt, energy;
    int has_weights;
    double *weights;
    double *fields[3];
    void *extra;
};

struct cell {
    double mass;
    int count;
    const char *label;
    double *values, *sides[2];
    struct cell *next;
};

#endif
