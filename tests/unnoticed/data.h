/* Arrays that are newer on the device than on the host. After data_renew(x, first), x[i] is
 * first + i. They are buffers, or come from malloc if $DATA_ON_HEAP is set, which needs
 * libweft_loops. A failure ends the program. */
#ifndef WEFT_TESTS_UNNOTICED_DATA_H
#define WEFT_TESTS_UNNOTICED_DATA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* Far more than a stream's buffer, or than an MPI sends eagerly. */
enum { WORDS = 1 << 17, BYTES = 4 * WORDS };

#define REQUIRE(condition)                                                       \
    do {                                                                         \
        if (condition) break;                                                    \
        fprintf(stderr, "%s:%d: %s is false\n", __FILE__, __LINE__, #condition); \
        exit(EXIT_FAILURE);                                                      \
    } while (0)

/* The first of these opens $WEFT_DEVICE, or exits with 77. */
uint32_t *data_new(uint32_t first);
void data_renew(uint32_t *x, uint32_t first);
void data_renew_part(uint32_t *x, int64_t lo, int64_t hi, uint32_t first);
void data_free(uint32_t *x);

/* Writes all but the first and last columns of rows of this width. */
void data_renew_inside(uint32_t *x, int width, uint32_t first);

/* x[i] = i % 8, as doubles. */
double *data_new_reals(int64_t count);

/* Has the device copy this text to the start of a new array. */
char *data_new_text(const char *text);

/* Whether x[i] is first + i from lo to hi, as the device sees it, and as the host does. */
bool data_is_on_device(const uint32_t *x, int64_t lo, int64_t hi, uint32_t first);
bool data_is_on_host(const uint32_t *x, int64_t lo, int64_t hi, uint32_t first);

/* Whether launches leave the array on the device, as they do when nothing holds it. It is renewed.
 */
bool data_stays_away(uint32_t *x);

#endif
