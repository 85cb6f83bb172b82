/* The data that random kernels work on, and how a batch of them presents itself to compare.c. */
#ifndef WEFT_TESTS_RANDOM_WORLD_H
#define WEFT_TESTS_RANDOM_WORLD_H

#include <stdbool.h>

#include <weft/weft.h>

/* Each item owns one slot in each of an output's rows. Inputs reach MARGIN elements either way. */
enum { NX = 34, NY = 3, ROW = NX + 6, SLOTS = 256, ROWS = 16, MARGIN = 128 };

typedef struct {
    char tag;
    double x;
    int n;
    bool flag;
    short s[3];
} cell;

typedef struct {
    uint32_t total;
    int16_t most;
    uint16_t bits;
} summary;

typedef struct {
    int8_t small;
    float ratio;
    const double *data;
    int count, steps[4];
    double scale;
} settings;

typedef struct {
    settings s;
    double *doubles, *grid, *reals, *sum, *exact, *least, *sign, *growth;
    float *floats, *singles, *most;
    int *ints, *top, *bins, *hash, *ends;
    uint8_t *bytes, *marks;
    uint16_t *product;
    bool *odd;
    cell *cells, *records;
    uint64_t *wholes;
    short *shorts;
    unsigned *counters;
    long *tally, *common;
    weft_loc *where;
    summary *digest;
} world;

/* The same world, for kernels that reach their arrays through globals. */
extern world whole_world, *some_world, *worlds[2];
extern int world_nx;

static inline world world_itself(void)
{
    return *some_world;
}

/* Runs the kernel of a seed, or returns false if the batch has none. A batch is compiled three
 * times, and the two plain ones ignore the queue. */
typedef bool batch(int seed, weft_queue *queue, const world *w);
batch batch_weft, batch_gcc, batch_clang;

#endif
