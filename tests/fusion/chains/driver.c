/* Runs random chains of the generated loops: driver FIRST COUNT [SCALE [CALM]]
 *
 * A chain is a time step of loops and acts of the host, which is repeated. Its line has a hash of
 * all that the host saw, and then one of the floating sums, which a plain build rounds otherwise.
 * SCALE multiplies the sides of arrays in two dimensions, and the others grow about as much. CALM
 * is the share of chains, in percent, that are only loops and swaps. */
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "loops.h"

enum { ARRAYS = 6, FIXED_CELLS = 20000, MOST_SLACK = 400 };

enum home { HEAP, POOL, MAPPING, STATIC, STACK };

struct array {
    double *start; /* of cells + slack */
    enum home home;
};

struct chain {
    uint64_t random, seen, sums;
    int dimensions, sides[3], margin, acts_percent;
    bool is_ragged; /* its loops differ in their ranges */
    size_t cells, slack;
    struct array arrays[ARRAYS];
    int array_count;
    double *pool, *table, k;
};

static double statics[ARRAYS][FIXED_CELLS];

static void require(bool holds, const char *what)
{
    if (holds) return;
    perror(what);
    exit(1);
}

static uint64_t mix(uint64_t x)
{
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

static int below(struct chain *c, size_t limit)
{
    return (int)(mix(c->random += 0x9e3779b97f4a7c15) % limit);
}

static bool chance(struct chain *c, int percent)
{
    return below(c, 100) < percent;
}

static double fraction(struct chain *c)
{
    return below(c, 1 << 20) / 1048573.0 - 0.5;
}

static uint64_t hash_of(uint64_t hash, const double *values, size_t count)
{
    for (size_t n = 0; n < count; n++) {
        uint64_t bits;
        memcpy(&bits, &values[n], sizeof bits);
        hash = (hash ^ bits ^ hash >> 32) * 0x9e3779b97f4a7c15;
    }
    return hash;
}

static void see(struct chain *c, const double *values, size_t count)
{
    c->seen = hash_of(c->seen, values, count);
}

/* ---- Arrays ---- */

static size_t length_of(const struct chain *c)
{
    return c->cells + c->slack;
}

static void fill(struct chain *c, double *values, size_t count)
{
    for (size_t n = 0; n < count; n++) values[n] = fraction(c);
}

static double *allocate(size_t count)
{
    double *values = malloc(count * sizeof *values);
    require(values, "malloc");
    return values;
}

static void make_arrays(struct chain *c, double *stack)
{
    const size_t length = length_of(c);
    const int style = below(c, 10);
    c->pool = allocate(ARRAYS * length);
    c->array_count = 3 + below(c, ARRAYS - 2);
    for (int n = 0; n < c->array_count; n++) {
        struct array *a = &c->arrays[n];
        a->home = style < 6 ? HEAP : style < 8 ? POOL : (enum home)below(c, STACK + 1);
        if (a->home >= STATIC && length > FIXED_CELLS) a->home = HEAP;
        if (a->home == HEAP) a->start = allocate(length);
        if (a->home == POOL) a->start = c->pool + n * length;
        if (a->home == STATIC) a->start = statics[n];
        if (a->home == STACK) a->start = stack + (size_t)n * FIXED_CELLS;
        if (a->home == MAPPING)
            a->start = mmap(NULL, length * sizeof(double), PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        require(a->start != MAP_FAILED, "mmap");
        fill(c, a->start, length);
    }
    c->table = allocate(TABLE_LENGTH);
    fill(c, c->table, TABLE_LENGTH);
}

static void free_arrays(struct chain *c)
{
    for (const struct array *a = c->arrays; a < c->arrays + c->array_count; a++) {
        if (a == c->arrays || chance(c, 90)) see(c, a->start, length_of(c));
        if (a->home == HEAP) free(a->start);
        if (a->home == MAPPING) munmap(a->start, length_of(c) * sizeof(double));
    }
    free(c->pool);
    free(c->table);
}

static struct array *any_array(struct chain *c)
{
    return &c->arrays[below(c, (size_t)c->array_count)];
}

/* An array may be seen from a cell or a row further on. */
static double *view_of(struct chain *c, const struct array *array)
{
    const size_t shifts[] = {1, (size_t)c->sides[0], c->slack}, shift = shifts[below(c, 3)];
    return array->start + (shift <= c->slack && chance(c, 30) ? shift : 0);
}

/* ---- Loops ---- */

static const struct loop *any_loop(struct chain *c)
{
    for (;;) {
        const struct loop *loop = &loops[below(c, (size_t)loop_count)];
        if ((!loop->dimensions || loop->dimensions == c->dimensions) && chance(c, loop->weight))
            return loop;
    }
}

static void choose_box(struct chain *c, const struct loop *loop, struct call *call)
{
    const int style = c->is_ragged ? below(c, 10) : 0;
    for (int d = 0; d < 3; d++) {
        const int margin = d >= c->dimensions ? 0 : style < 4 ? c->margin : loop->reach;
        const int spare = d >= c->dimensions || style < 7 ? 1 : style < 9 ? 3 : c->sides[d] / 2;
        call->lo[d] = margin + below(c, (size_t)spare);
        call->hi[d] = c->sides[d] - margin - below(c, (size_t)spare);
        if (call->hi[d] < call->lo[d]) call->hi[d] = call->lo[d];
    }
}

static void run_loop(struct chain *c)
{
    const struct loop *loop = any_loop(c);
    struct call call = {c->sides[0], c->sides[1], c->sides[2], .table = c->table, .k = c->k};
    choose_box(c, loop, &call);
    const struct array *first = any_array(c), *second = first;
    while (second == first) second = any_array(c);
    call.out[0] = view_of(c, first);
    call.out[1] = view_of(c, second);
    for (int n = 0; n < INPUTS; n++) {
        const struct array *input = first;
        while (input == first || input == second) input = any_array(c);
        call.in[n] = loop->pointwise >> n & 1 && chance(c, 25) ? call.out[0] : view_of(c, input);
    }
    const double result = loop->run(&call);
    if (loop->result == ROUNDED_RESULT) c->sums = hash_of(c->sums, &result, 1);
    if (loop->result != EXACT_RESULT) return;
    see(c, &result, 1);
    c->k = 1 / (2 + result * result);
}

/* ---- The host's acts ---- */

struct errand {
    struct chain *chain;
    double *values;
    size_t count;
};

static void *run_errand(void *opaque)
{
    const struct errand *errand = opaque;
    see(errand->chain, errand->values, errand->count);
    errand->values[0] += 0.25;
    return NULL;
}

static void use_thread(struct chain *c, double *values, size_t count)
{
    pthread_t thread;
    struct errand errand = {c, NULL, count};
    errand.values = values;
    require(!pthread_create(&thread, NULL, run_errand, &errand), "pthread_create");
    pthread_join(thread, NULL);
}

static void use_pipe(struct chain *c, const double *from, size_t count, bool forks)
{
    int ends[2];
    const ssize_t bytes = (ssize_t)((count < 400 ? count : 400) * sizeof *from);
    require(!pipe(ends), "pipe");
    const pid_t child = forks ? fork() : 0;
    require(child >= 0, "fork");
    if (!child) require(write(ends[1], from, (size_t)bytes) == bytes, "write");
    if (!child && forks) _exit(0);
    require(read(ends[0], any_array(c)->start, (size_t)bytes) == bytes, "read");
    if (child) waitpid(child, NULL, 0);
    close(ends[0]);
    close(ends[1]);
}

static void move_array(struct chain *c, struct array *array)
{
    if (array->home != HEAP) return;
    double *moved = realloc(array->start, (length_of(c) + (size_t)below(c, 3000)) * sizeof *moved);
    require(moved, "realloc");
    array->start = moved;
}

static void act(struct chain *c)
{
    struct array *array = any_array(c);
    const size_t at = (size_t)below(c, length_of(c)), rest = length_of(c) - at;
    double *values = array->start + at;
    struct timespec now;
    switch (below(c, 12)) {
    case 0:
    case 1: see(c, values, 1); break;
    case 2:
    case 3: *values = fraction(c); break;
    case 4: see(c, array->start, length_of(c)); break;
    case 5: memmove(any_array(c)->start, values, rest * sizeof *values); break;
    case 6: fill(c, c->table, TABLE_LENGTH); break;
    case 7: c->k = fraction(c); break;
    case 8: clock_gettime(CLOCK_MONOTONIC, &now); break;
    case 9: use_thread(c, values, rest); break;
    case 10: use_pipe(c, values, rest, chance(c, 15)); break;
    default: move_array(c, array);
    }
}

/* ---- Chains ---- */

static void swap_arrays(struct chain *c)
{
    struct array *a = any_array(c), *b = any_array(c), kept = *a;
    *a = *b;
    *b = kept;
}

static void choose_shape(struct chain *c, int scale)
{
    static const int least[3][3] = {{1100, 1, 1}, {24, 44, 1}, {12, 12, 12}};
    const int roll = below(c, 10), factors[] = {scale * scale, scale, (scale + 1) / 2};
    c->dimensions = roll < 1 ? 1 : roll < 7 ? 2 : 3;
    c->cells = 1;
    for (int d = 0; d < 3; d++) {
        const int side = least[c->dimensions - 1][d];
        c->sides[d] = side > 1 ? (side + below(c, (size_t)side)) * factors[c->dimensions - 1] : 1;
        c->cells *= (size_t)c->sides[d];
    }
    c->margin = MOST_REACH;
    c->is_ragged = chance(c, 60);
    c->slack = chance(c, 25) ? (size_t)below(c, MOST_SLACK) : 0;
}

static void run_chain(int number, int scale, int calm_percent)
{
    double stack[ARRAYS * FIXED_CELLS];
    struct chain c = {.random = mix((uint64_t)number), .k = 0.3};
    choose_shape(&c, scale);
    c.acts_percent = chance(&c, calm_percent) ? 0 : 2 + below(&c, 25);
    make_arrays(&c, stack);
    const int steps = 1 + below(&c, 6), length = 2 + below(&c, 9);
    const uint64_t script = c.random;
    for (int step = 0; step < steps; step++) {
        c.random = script;
        for (int n = 0; n < length; n++) {
            run_loop(&c);
            if (chance(&c, 25)) swap_arrays(&c);
            if (chance(&c, c.acts_percent)) act(&c);
        }
    }
    free_arrays(&c);
    printf("%d %016llx %016llx\n", number, (unsigned long long)c.seen, (unsigned long long)c.sums);
}

static int argument(int argc, char **argv, int n, int usual)
{
    return n < argc ? (int)strtol(argv[n], NULL, 10) : usual;
}

int main(int argc, char **argv)
{
    const int first = argument(argc, argv, 1, 0), count = argument(argc, argv, 2, 1);
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (int number = first; number < first + count; number++)
        run_chain(number, argument(argc, argv, 3, 1), argument(argc, argv, 4, 40));
    return 0;
}
