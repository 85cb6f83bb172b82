/* allocations_model OPERATIONS SEED SECOND_DEVICE, with the first in $WEFT_DEVICE.
 *
 * Nothing here tells Weft where data is needed, and launches are seldom waited for. */
#include "model.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <weft/abi_memory.h>
#include <weft/kernel.h>

#include "harness.h"
#include "model.weft.h"

/* ---- Kernels. None has extents, and any change in the order of work shows in the bits. ---- */

WEFT_KERNEL void number(weft_index i, uint32_t first, uint32_t *to)
{
    to[i] = first + 7 * (uint32_t)i;
}

WEFT_KERNEL void stir(weft_index i, uint32_t salt, uint32_t *words)
{
    words[i] = 5 * words[i] + salt;
}

WEFT_KERNEL void mix_some(weft_index i, const uint32_t *from, uint32_t *to)
{
    if (from[i] % 3) to[i] = 3 * to[i] + from[i];
}

/* These two may touch any of an array, as far as analysis can tell. */
WEFT_KERNEL void gather(weft_index i, uint32_t count, const uint32_t *from, uint32_t *to)
{
    to[i] += from[to[i] % count];
}

WEFT_KERNEL void scatter_bytes(weft_index i, const uint32_t *from, uint8_t *to)
{
    to[4 * i + from[i] % 4] = (uint8_t)(from[i] >> 2);
}

WEFT_KERNEL void stir_rows(weft_index i, uint32_t *const *rows)
{
    rows[i % 2][i / 2] = 7 * rows[i % 2][i / 2] + 1;
}

WEFT_KERNEL void follow(weft_index i, const struct route *route)
{
    route->to[i] ^= route->from[i] + route->salt;
}

WEFT_KERNEL void total(weft_index i, const uint32_t *from, WEFT_SUM uint32_t *sum)
{
    *sum += from[i] * (uint32_t)(2 * i + 1);
}

/* ---- State ---- */

enum { WORD = sizeof(uint32_t), LASTING = 10, MOST_ARRAYS = LASTING + 2, THREADS = 3 };

/* The last few, if any, are on the stack. */
static struct array arrays[MOST_ARRAYS];
static size_t array_count;
static weft_queue *queues[2];
static uint64_t seed;
static atomic_ullong done;

/* Threads work at once on the same arrays, each on its own share of every one. */
static _Thread_local struct {
    uint64_t state;
    size_t share, shares;
    const char *doing;
} self = {.shares = 1, .doing = "start"};

static struct workspace {
    FILE *file;
    struct route route;
    uint32_t words[MOST_WORDS];
} workspaces[THREADS];

void draw_from(uint64_t start)
{
    self.state = start;
}

uint64_t draw(uint64_t limit)
{
    uint64_t z = self.state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 32) * 0xd6e8feb86659fd93;
    return (z ^ z >> 32) % limit;
}

size_t draw_length(size_t most)
{
    const size_t limit = (size_t)2 << draw(17);
    return 1 + draw(limit < most ? limit : most);
}

void model_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "seed %" PRIu64 ", operation %llu (%s%s): ", seed, (unsigned long long)done,
            self.doing, self.shares > 1 ? ", among threads" : "");
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    _exit(1);
}

/* ---- Parts of arrays ---- */

struct part {
    const struct array *array;
    size_t first, count;
    uint32_t *words, *plain;
};

static struct part part_of(const struct array *array, size_t first, size_t count)
{
    return (struct part){array, first, count, array->words + first, array->plain + first};
}

/* Within this thread's share, so it may be empty. */
static struct part draw_part(const struct array *array, size_t most)
{
    const size_t low = array->count * self.share / self.shares;
    const size_t room = array->count * (self.share + 1) / self.shares - low;
    if (!room || !most) return part_of(array, 0, 0);
    const size_t count = draw_length(room < most ? room : most);
    const size_t slack = room - count, ends[] = {0, slack};
    return part_of(array, low + (draw(4) ? draw(slack + 1) : ends[draw(2)]), count);
}

static struct part any_part(void)
{
    return draw_part(&arrays[draw(array_count)], MOST_WORDS);
}

/* Of another array, and no longer. */
static struct part part_to_match(struct part part)
{
    const size_t other = (size_t)(part.array - arrays) + 1 + draw(array_count - 1);
    return draw_part(&arrays[other % array_count], part.count);
}

static void compare(struct part part, const uint32_t *got)
{
    array_compare(part.array, got, part.first, part.count);
}

static void compare_all(void)
{
    for (size_t a = 0; a < array_count; a++)
        array_compare(&arrays[a], arrays[a].words, 0, arrays[a].count);
}

/* ---- Launches ---- */

static weft_queue *any_queue(void)
{
    return queues[draw(3) == 0];
}

static weft_range range_of(struct part part)
{
    return weft_range1(0, (int64_t)part.count);
}

static void number_on_device(struct part to)
{
    const uint32_t first = (uint32_t)draw(UINT32_MAX);
    REQUIRE_OK(number_launch(any_queue(), range_of(to), first, to.words));
    for (size_t i = 0; i < to.count; i++) number(i, first, to.plain);
}

static void total_on_device(struct part from)
{
    weft_queue *queue = any_queue();
    uint32_t sum, expected = 0;
    REQUIRE_OK(total_launch(queue, range_of(from), from.words, &sum));
    for (size_t i = 0; i < from.count; i++) total(i, from.plain, &expected);
    if (sum == expected) return;
    compare(from, from.words);
    model_fail("a device summed stale words, from %zu of kind %d", from.first, from.array->kind);
}

static void launch_number(void)
{
    number_on_device(any_part());
}

static void launch_total(void)
{
    total_on_device(any_part());
}

static void launch_stir(void)
{
    const struct part part = any_part();
    const uint32_t salt = (uint32_t)draw(UINT32_MAX);
    REQUIRE_OK(stir_launch(any_queue(), range_of(part), salt, part.words));
    for (size_t i = 0; i < part.count; i++) stir(i, salt, part.plain);
}

static void launch_mix(void)
{
    const struct part from = any_part(), to = part_to_match(from);
    REQUIRE_OK(mix_some_launch(any_queue(), range_of(to), from.words, to.words));
    for (size_t i = 0; i < to.count; i++) mix_some(i, from.plain, to.plain);
}

static void launch_gather(void)
{
    const struct part from = any_part(), to = part_to_match(from);
    const uint32_t count = (uint32_t)from.count;
    REQUIRE_OK(gather_launch(any_queue(), range_of(to), count, from.words, to.words));
    for (size_t i = 0; i < to.count; i++) gather(i, count, from.plain, to.plain);
}

static void launch_scatter(void)
{
    const struct part from = any_part(), to = part_to_match(from);
    REQUIRE_OK(scatter_bytes_launch(any_queue(), range_of(to), from.words, (uint8_t *)to.words));
    for (size_t i = 0; i < to.count; i++) scatter_bytes(i, from.plain, (uint8_t *)to.plain);
}

/* A table's pointer into shared memory is refused. The mock runs the CPU's code, which would follow
 * it to the host's copy. */
static bool can_be_followed(struct part a, struct part b)
{
    weft_device_properties device = {.size = sizeof device};
    REQUIRE_OK(weft_device_get_properties(weft_queue_device(queues[0]), &device));
    return !strcasestr(device.name, "mock") && a.array->kind != SHARED && b.array->kind != SHARED;
}

/* The table is freed while the launch may still be running. */
static void launch_on_rows(void)
{
    const struct part even = any_part(), odd = part_to_match(even);
    if (!can_be_followed(even, odd)) return;
    uint32_t **rows = malloc(2 * sizeof *rows), *plain[] = {even.plain, odd.plain};
    REQUIRE(rows);
    rows[0] = even.words;
    rows[1] = odd.words;
    REQUIRE_OK(stir_rows_launch(any_queue(), weft_range1(0, 2 * (int64_t)odd.count), rows));
    free(rows);
    for (size_t i = 0; i < 2 * odd.count; i++) stir_rows(i, plain);
}

static void launch_on_route(void)
{
    const struct part from = any_part(), to = part_to_match(from);
    struct route *route = &workspaces[self.share].route;
    *route = (struct route){from.words, to.words, (uint32_t)draw(1000)};
    REQUIRE_OK(follow_launch(any_queue(), range_of(to), route));
    const struct route plain = {from.plain, to.plain, route->salt};
    for (size_t i = 0; i < to.count; i++) follow(i, &plain);
}

static void copy(void)
{
    const struct part from = any_part(), to = part_to_match(from);
    if (from.array->kind == SHARED && to.array->kind == SHARED) return; /* neither is a buffer */
    REQUIRE_OK(weft_copy(any_queue(), to.words, from.words, to.count * WORD));
    memcpy(to.plain, from.plain, to.count * WORD);
}

static void wait_for_queue(void)
{
    REQUIRE_OK(weft_queue_wait(any_queue()));
}

/* ---- The host ---- */

static void write_on_host(struct part to)
{
    const uint32_t *from = noise + draw(MOST_WORDS - to.count + 1);
    memcpy(to.words, from, to.count * WORD);
    memcpy(to.plain, from, to.count * WORD);
}

static void host_write(void)
{
    write_on_host(any_part());
}

static void host_read(void)
{
    const struct part part = any_part();
    compare(part, part.words);
}

static void host_update(void)
{
    const struct part part = any_part();
    for (size_t w = part.count; w-- > 0;) {
        part.words[w] += 11;
        part.plain[w] += 11;
    }
}

static void system_write(void)
{
    const struct part from = any_part();
    struct workspace *own = &workspaces[self.share];
    const int file = fileno(own->file);
    const size_t bytes = from.count * WORD, half = bytes / 2;
    const struct iovec halves[] = {{from.words, half}, {(char *)from.words + half, bytes - half}};
    switch (draw(3)) {
    case 0: REQUIRE(pwrite(file, from.words, bytes, 0) == (ssize_t)bytes); break;
    case 1: REQUIRE(pwritev(file, halves, 2, 0) == (ssize_t)bytes); break;
    default:
        REQUIRE(fseek(own->file, 0, SEEK_SET) == 0);
        REQUIRE(fwrite(from.words, 1, bytes, own->file) == bytes && fflush(own->file) == 0);
    }
    REQUIRE(pread(file, own->words, bytes, 0) == (ssize_t)bytes);
    compare(from, own->words);
}

static void system_read(void)
{
    const struct part to = any_part();
    const size_t bytes = to.count * WORD, first = draw(MOST_WORDS - to.count + 1);
    REQUIRE(pread(noise_file, to.words, bytes, (off_t)(first * WORD)) == (ssize_t)bytes);
    memcpy(to.plain, noise + first, bytes);
}

/* ---- Births and deaths ---- */

static void initialise(const struct array *array)
{
    (draw(2) ? number_on_device : write_on_host)(part_of(array, 0, array->count));
}

static void replace(void)
{
    struct array *array = &arrays[draw(LASTING)];
    array_destroy(array);
    if (!array_create(array)) initialise(array);
}

static void resize(void)
{
    array_resize(&arrays[draw(LASTING)]);
}

static void clear_pages(void)
{
    array_clear_pages(&arrays[draw(LASTING)]);
}

static void read_while_protected(void)
{
    const struct array *array = &arrays[draw(LASTING)];
    if (!array_protect(array, PROT_READ)) return;
    total_on_device(draw_part(array, MOST_WORDS));
    array_protect(array, PROT_READ | PROT_WRITE);
}

static void operate(uint64_t count);

__attribute__((noinline)) static void use_stack(jmp_buf *escape)
{
    const size_t count = draw_length(MOST_WORDS);
    uint32_t words[count];
    weft_abi_stack_begin(words, sizeof words);
    struct array *array = &arrays[array_count++];
    *array = (struct array){STACK, words, array->plain, count};
    initialise(array);
    operate(draw(40));
    array_count--;
    if (escape) longjmp(*escape, 1);
    weft_abi_stack_end(words);
}

static void call_function(void)
{
    jmp_buf escape;
    if (array_count == MOST_ARRAYS) return;
    if (!setjmp(escape)) use_stack(draw(4) ? NULL : &escape);
}

/* ---- Threads and processes ---- */

struct start {
    uint64_t seed;
    size_t share;
};

static void *work_on_share(void *opaque)
{
    const struct start *start = opaque;
    draw_from(start->seed);
    self.share = start->share;
    self.shares = THREADS;
    operate(30);
    return NULL;
}

static void run_threads(void)
{
    pthread_t threads[THREADS];
    struct start starts[THREADS];
    for (size_t t = 0; t < THREADS; t++) {
        starts[t] = (struct start){draw(UINT64_MAX), t};
        REQUIRE(pthread_create(&threads[t], NULL, work_on_share, &starts[t]) == 0);
    }
    for (size_t t = 0; t < THREADS; t++) pthread_join(threads[t], NULL);
}

/* The child sees all the data, and what it then writes reaches the parent only if it is shared. */
static void run_child(void)
{
    const pid_t child = fork();
    REQUIRE(child >= 0);
    if (!child) compare_all();
    int status;
    if (child) REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    for (size_t a = 0; a < array_count; a++) {
        const struct part part = draw_part(&arrays[a], MOST_WORDS);
        if (!child) memset(part.words, 0x5a, part.count * WORD);
        if (arrays[a].kind == SHARED) memset(part.plain, 0x5a, part.count * WORD);
    }
    if (!child) _exit(0);
}

/* ---- The run ---- */

static const struct operation {
    const char *name;
    void (*run)(void);
    unsigned weight;
    bool is_alone; /* no other thread may be at work */
} operations[] = {
#define OPERATION(function, weight, is_alone) {#function, function, weight, is_alone}
    OPERATION(launch_number, 120, false),
    OPERATION(launch_stir, 200, false),
    OPERATION(launch_mix, 150, false),
    OPERATION(launch_gather, 60, false),
    OPERATION(launch_scatter, 60, false),
    OPERATION(launch_total, 150, false),
    OPERATION(launch_on_rows, 30, false),
    OPERATION(launch_on_route, 60, false),
    OPERATION(copy, 40, false),
    OPERATION(wait_for_queue, 20, false),
    OPERATION(host_read, 400, false),
    OPERATION(host_write, 200, false),
    OPERATION(host_update, 100, false),
    OPERATION(system_write, 100, false),
    OPERATION(system_read, 100, false),
    OPERATION(replace, 60, true),
    OPERATION(resize, 40, true),
    OPERATION(clear_pages, 30, true),
    OPERATION(read_while_protected, 15, true),
    OPERATION(call_function, 20, true),
    OPERATION(compare_all, 5, true),
    OPERATION(run_threads, 5, true),
    OPERATION(run_child, 1, true),
};

static const struct operation *draw_operation(void)
{
    uint64_t weights = 0;
    for (size_t o = 0; o < sizeof operations / sizeof *operations; o++)
        weights += operations[o].weight;
    const struct operation *operation = operations;
    for (uint64_t ticket = draw(weights); ticket >= operation->weight; operation++)
        ticket -= operation->weight;
    return operation;
}

static void operate(uint64_t count)
{
    while (count) {
        const struct operation *operation = draw_operation();
        if (operation->is_alone && self.shares > 1) continue;
        self.doing = operation->name;
        operation->run();
        done++;
        count--;
    }
}

int main(int argc, char **argv)
{
    char *ends[2] = {"?", "?"};
    const uint64_t wanted = argc == 4 ? strtoull(argv[1], &ends[0], 10) : 0;
    seed = argc == 4 ? strtoull(argv[2], &ends[1], 10) : 0;
    if (*ends[0] || *ends[1]) {
        fprintf(stderr, "usage: %s OPERATIONS SEED SECOND_DEVICE\n", argv[0]);
        return 2;
    }
    queues[0] = test_open_device();
    REQUIRE_OK(weft_queue_create(argv[3], 0, &queues[1]));
    draw_from(seed);
    noise_create();
    for (size_t t = 0; t < THREADS; t++) REQUIRE(workspaces[t].file = tmpfile());
    static uint32_t plain[MOST_ARRAYS][MOST_WORDS];
    for (size_t a = 0; a < MOST_ARRAYS; a++) arrays[a].plain = plain[a];
    for (; array_count < LASTING; array_count++)
        if (!array_create(&arrays[array_count])) initialise(&arrays[array_count]);

    while (done < wanted) operate(1);
    self.doing = "end";
    compare_all();
    for (size_t a = 0; a < LASTING; a++) array_destroy(&arrays[a]);
    for (size_t q = 0; q < 2; q++) weft_queue_release(queues[q]);
    printf("%llu operations, and nothing lost\n", (unsigned long long)done);
    return 0;
}
