/* The structs of the tests' own reducers. */
#ifndef WEFT_TESTS_USER_REDUCERS_H
#define WEFT_TESTS_USER_REDUCERS_H

#include <stdint.h>

typedef struct {
    double low[2], high[2];
    int64_t count;
} box;

/* Smaller than a word, with a loop, a division and a table in its function. */
typedef struct {
    uint16_t divisor;
    uint8_t twist, parity;
} factors;

typedef struct {
    uint32_t real, imaginary;
} gaussian;

typedef struct {
    double count, mean;
} average;

#endif
