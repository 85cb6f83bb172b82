/* Runs random kernels on $WEFT_DEVICE and in GCC's and Clang's plain loops, from the same data, and
 * names each seed whose results differ. Usage: compare FIRST END */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "world.h"

enum { INPUT = 2 * MARGIN, OUTPUT = ROWS * SLOTS };

typedef struct {
    double doubles[INPUT], data[INPUT], grid[6 * (NX + 8)], reals[OUTPUT], sum[1], exact[1],
        least[1], sign[1], growth[1];
    float floats[INPUT], singles[2 * SLOTS], most[1];
    int ints[INPUT], top[1], bins[8], hash[1], ends[2];
    unsigned counters[6];
    uint8_t bytes[INPUT], marks[8];
    uint16_t product[1];
    bool odd[1];
    short shorts[SLOTS];
    uint64_t wholes[OUTPUT];
    long tally[1], common[1];
    weft_loc where[1];
    summary digest[1];
    cell cells[INPUT], records[SLOTS];
} arrays;

world whole_world, *some_world, *worlds[2];
int world_nx = NX;

static double some_real(void)
{
    static const double special[] = {0, -0.0, 1, 1, 2.5, -0.5, 1e-310, 1e308, INFINITY, NAN};
    return drand48() < 0.15 ? special[lrand48() % 10] : (drand48() - 0.4) * 20;
}

static int some_int(void)
{
    return (int)(lrand48() % 4 ? lrand48() % 41 - 10 : mrand48());
}

static void fill(arrays *a, int seed)
{
    srand48(seed);
    memset(a, 0, sizeof *a);
    for (int k = 0; k < INPUT; k++) {
        a->doubles[k] = some_real();
        a->data[k] = some_real();
        a->floats[k] = (float)some_real();
        a->ints[k] = some_int();
        a->bytes[k] = (uint8_t)some_int();
        a->cells[k].x = some_real();
        a->cells[k].n = some_int();
        a->cells[k].flag = some_int() & 1;
        a->cells[k].s[2] = (short)some_int();
    }
    for (int k = 0; k < 6 * (NX + 8); k++) a->grid[k] = some_real();
    for (int k = 0; k < SLOTS; k++) a->reals[k] = a->singles[k] = (float)k;
    *a->least = a->where->value = INFINITY;
    *a->most = -INFINITY;
    *a->top = a->ends[1] = INT32_MIN;
    a->ends[0] = INT32_MAX;
    *a->sign = *a->growth = *a->product = 1;
    *a->common = -1;
    a->digest->most = INT16_MIN;
    a->where->index = -1;
}

/* Each array has a buffer of its own, so that a write that the analysis misses is lost. */
// clang-format off
#define EACH_ARRAY(X)                                                                      \
    X(doubles, MARGIN) X(floats, MARGIN) X(ints, MARGIN) X(bytes, MARGIN) X(cells, MARGIN) \
    X(grid, 0) X(reals, 0) X(singles, 0) X(shorts, 0) X(wholes, 0) X(records, 0)           \
    X(sum, 0) X(exact, 0) X(least, 0) X(most, 0) X(top, 0) X(tally, 0) X(where, 0)         \
    X(bins, 0) X(counters, 0) X(product, 0) X(sign, 0) X(common, 0) X(marks, 0)            \
    X(hash, 0) X(odd, 0) X(ends, 0) X(digest, 0) X(growth, 0)
// clang-format on

static void *to_buffer(const void *data, size_t bytes)
{
    void *buffer = weft_buffer_alloc(bytes);
    if (!buffer) abort();
    return memcpy(buffer, data, bytes);
}

static void from_buffer(void *data, void *buffer, size_t bytes)
{
    WEFT_CHECK(weft_buffer_access(buffer, WEFT_READ));
    memcpy(data, buffer, bytes);
    weft_buffer_free(buffer);
}

#define ONE_NAN(x) ((x) = isnan(x) ? NAN : (x))

static void forget_payloads(arrays *a)
{
    for (int k = 0; k < OUTPUT; k++) ONE_NAN(a->reals[k]);
    for (int k = 0; k < 2 * SLOTS; k++) ONE_NAN(a->singles[k]);
    for (int k = 0; k < SLOTS; k++) ONE_NAN(a->records[k].x);
    ONE_NAN(*a->most);
    ONE_NAN(a->where->value);
}

static bool run(batch *kernels, int seed, weft_queue *queue, arrays *a)
{
    fill(a, seed);
    double *data = to_buffer(a->data, sizeof a->data);
    world w = {.s = {-3, 0.3F, data + MARGIN, seed % 9, {4, -1, 0, 77}, 1.75}};
#define LEND(name, start) w.name = (__typeof__(w.name))to_buffer(a->name, sizeof a->name) + (start);
    EACH_ARRAY(LEND)
    whole_world = w;
    some_world = &w;
    for (int k = 0; k < 2; k++) worlds[k] = to_buffer(&w, sizeof w);
    const bool is_there = kernels(seed, queue, &w);
#define TAKE_BACK(name, start) from_buffer(a->name, w.name - (start), sizeof a->name);
    EACH_ARRAY(TAKE_BACK)
    weft_buffer_free(data);
    for (int k = 0; k < 2; k++) weft_buffer_free(worlds[k]);
    forget_payloads(a);
    return is_there;
}

static bool differs(int seed, const char *who, const char *name, const void *got,
                    const void *expected, size_t bytes, size_t element_bytes)
{
    for (size_t at = 0; at < bytes; at += element_bytes) {
        if (memcmp((const char *)got + at, (const char *)expected + at, element_bytes) == 0)
            continue;
        printf("seed %d: %s differs from gcc in %s[%zu]\n", seed, who, name, at / element_bytes);
        return true;
    }
    return false;
}

static bool agrees(int seed, const char *who, const arrays *got, const arrays *expected)
{
#define COMPARE(name, start)                                                                       \
    if (differs(seed, who, #name, got->name, expected->name, sizeof got->name, sizeof *got->name)) \
        return false;
    EACH_ARRAY(COMPARE)
    return true;
}

int main(int argc, char **argv)
{
    static arrays by_gcc, by_clang, by_weft;
    enum { SKIPPED = 77 };
    if (argc != 3) return 2;
    weft_queue *queue;
    if (weft_queue_create(NULL, 0, &queue) != WEFT_OK) {
        printf("skipped: %s\n", weft_error_message());
        return SKIPPED;
    }
    int failures = 0;
    for (int seed = (int)strtol(argv[1], NULL, 10); seed < strtol(argv[2], NULL, 10); seed++) {
        failures +=
            !(run(batch_gcc, seed, NULL, &by_gcc) && run(batch_clang, seed, NULL, &by_clang) &&
              run(batch_weft, seed, queue, &by_weft) && agrees(seed, "clang", &by_clang, &by_gcc) &&
              agrees(seed, "weft", &by_weft, &by_gcc));
        fflush(stdout);
    }
    weft_queue_release(queue);
    return failures != 0;
}
