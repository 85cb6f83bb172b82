/* Calls of another file and of the C library, in a loop's body and in its head. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "helpers.h"

enum { ROWS = 40 };
static pair rows[ROWS][ROWS];
static char names[4][8] = {"weft", "warp", "", "wefts"};

int main(void)
{
    int values[ROWS], odd = 0, letters = 0;
    const series s = {ROWS, values};
#pragma omp parallel for
    for (int i = atoi("0"); i < length_of(&s); i++) /* kernel */
        values[i] = i * i;
#pragma omp parallel for
    for (int i = 0; i < ROWS; i++) { /* kernel */
        unsigned seed = (unsigned)weighed(&s, i);
        if (seed % 2) tally(&odd);
        for (int j = 0; j < ROWS; j++) rows[i][j] = (pair){rand_r(&seed) % 11, j};
        qsort(rows[i], (size_t)i + 1, sizeof(pair), by_key);
    }
#pragma omp parallel for reduction(+ : letters)
    for (size_t i = 0; i < strlen(names[0]); i++) /* kernel */
        letters += (int)strlen(names[i]) + 100 * (strcmp(names[i], names[0]) < 0) +
                   1000 * !memcmp(names[i], names[3], 4);
    size_t width = strlen(names[1]);
#pragma omp parallel for
    for (int i = 0; i < ROWS; i++) { /* kernel */
        int *sums = calloc(width, sizeof *sums);
        if (!sums) exit(1);
        for (size_t j = 0; j < ROWS; j++) sums[j % width] += rows[i][j].key;
        rows[i][0].tag = sums[0] - sums[width - 1];
        free(sums);
    }
    unsigned hash = 0;
    for (int i = 0; i < ROWS * ROWS; i++)
        hash = hash * 31 +
               (unsigned)(rows[i / ROWS][i % ROWS].key * 64 + rows[i / ROWS][i % ROWS].tag);
    printf("%d %d %u\n", odd, letters, hash);
    return 0;
}
