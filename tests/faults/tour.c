/* A tour of the whole API, taken twice: with a fault, and then without. A call that fails must say
 * why, and is tried once more, since a refused call changes nothing. If all then succeed, every
 * answer must be right. Exits with 0 if those promises held, and 77 without the device. */
#include <assert.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <weft/interop.h>
#include <weft/kernel.h>

#include "inject.h"

WEFT_KERNEL void add(weft_index i, int n, const int amounts[n], int *values)
{
    values[i] += amounts[i];
}

WEFT_KERNEL void mirror(weft_index g, int n, int *values, WEFT_EXACT_SUM weft_exact *sum)
{
    int row[n];
    assert(n > 0);
    WEFT_FOR_ITEMS(x, 0, n) row[x] = values[g * n + x];
    WEFT_FOR_ITEMS(x, 0, n) {
        values[g * n + x] = row[n - 1 - x];
        weft_exact_add(sum, row[x]);
    }
}

#include "tour.weft.h"

enum { N = 64, BYTES = N * sizeof(int), LARGE = 150000, LARGE_BYTES = LARGE * sizeof(int) };

typedef struct {
    weft_queue *first, *second, *host, *adopted;
    weft_device_properties device;
    weft_graph *graph;
    int *values, *ones;
    int own[N], wrapped[N];
    bool is_wrapped;
    int *large[3]; /* the first is wrapped, and has edges */
} tour;

static void require(bool holds, const char *promise)
{
    if (holds) return;
    fprintf(stderr, "broken: %s\n", promise);
    exit(3);
}

static bool works(weft_status status, const char *call)
{
    if (status == WEFT_OK) return true;
    fprintf(stderr, "%s: %s\n", call, weft_error_message());
    require(*weft_error_message(), "a failure has a message");
    return false;
}

#define STEP(call) \
    if (!works(call, #call) && !works(call, "and again")) return false

static weft_status allocate(int **buffer, size_t bytes)
{
    return (*buffer = weft_buffer_alloc(bytes)) ? WEFT_OK : WEFT_ERROR_MEMORY;
}

/* The mock of CUDA's driver runs no kernels. */
static void expect(bool is_right, const char *what)
{
    require(is_right || getenv("FAULT_KERNELS_ARE_MOCK"), what);
}

static void expect_ramp(const int *values, int first, int step, const char *what)
{
    for (int k = 0; k < N; k++) expect(values[k] == first + k * step, what);
}

static bool set_out(tour *t)
{
    weft_device *device;
    t->device.size = sizeof t->device;
    STEP(weft_device_select(NULL, &device));
    STEP(weft_device_get_properties(device, &t->device));
    STEP(weft_queue_create(NULL, 0, &t->first));
    STEP(weft_queue_create(t->device.selector, WEFT_QUEUE_ASYNC, &t->second));
    STEP(weft_queue_create("serial", WEFT_QUEUE_ASYNC, &t->host));
    STEP(allocate(&t->values, BYTES));
    STEP(allocate(&t->ones, BYTES));
    STEP(weft_buffer_wrap(t->wrapped, BYTES));
    t->is_wrapped = true;
    for (int k = 0; k < N; k++) t->own[k] = t->wrapped[k] = k;
    return true;
}

static bool launch_and_copy(tour *t)
{
    const weft_range all = weft_range1(0, N);
    weft_exact sum, total = {0};
    STEP(weft_fill(t->first, t->ones, BYTES, &(int){1}, sizeof(int)));
    STEP(add_launch(t->first, all, N, t->own, t->values));
    STEP(add_launch(t->second, all, N, t->ones, t->values));
    STEP(add_launch(t->host, all, N, t->wrapped, t->values));
    STEP(mirror_launch(t->first, weft_range1(0, 1), N, t->values, &sum));
    weft_exact_merge(&total, &sum);
    expect(weft_exact_round(&total) == N * N, "the sum is right");
    STEP(weft_copy(t->second, t->wrapped, t->values, BYTES));
    STEP(weft_copy(t->first, t->own, t->wrapped, BYTES));
    expect_ramp(t->own, 2 * N - 1, -2, "launches and copies are right");
    STEP(weft_copy(t->first, t->wrapped + 1, t->wrapped, BYTES - sizeof(int)));
    STEP(weft_buffer_access(t->wrapped, WEFT_READ_WRITE));
    expect(t->wrapped[N - 1] == 3, "an overlapping copy is right");
    return true;
}

static bool replay(tour *t)
{
    const int pattern[3] = {7, 8, 9};
    weft_graph_node node = {.size = sizeof node};
    STEP(weft_buffer_discard(t->wrapped));
    STEP(weft_graph_begin(t->first));
    STEP(add_launch(t->first, weft_range1(0, N), N, t->ones, t->values));
    STEP(add_launch(t->first, weft_range1(0, N), N, t->ones, t->values));
    STEP(weft_copy(t->first, t->wrapped, t->values, BYTES));
    STEP(weft_fill(t->first, t->wrapped, 2 * sizeof pattern, pattern, sizeof pattern));
    STEP(weft_graph_end(t->first, &t->graph));
    STEP(weft_graph_node_get(t->graph, weft_graph_node_count(t->graph) - 1, &node));
    STEP(weft_graph_launch(t->first, t->graph));
    STEP(weft_graph_launch(t->second, t->graph));
    STEP(weft_graph_launch(t->host, t->graph));
    STEP(weft_buffer_access(t->values, WEFT_READ));
    expect_ramp(t->values, 2 * N + 5, -2, "replays are right");
    t->is_wrapped = false;
    STEP(weft_buffer_unwrap(t->wrapped));
    expect(t->wrapped[5] == 9 && t->wrapped[N - 1] == 7, "unwrapping brings the data home");
    STEP(weft_transfers_get(NULL, &(weft_transfers){.size = sizeof(weft_transfers)}));
    STEP(weft_queue_wait(t->second));
    return true;
}

static bool is_all(const volatile int *values, int value)
{
    for (int k = 0; k < LARGE; k++)
        if (values[k] != value) return false;
    return true;
}

/* A child whose data could not be fetched crashes. */
static void expect_in_child(const int *values, int value)
{
    const pid_t child = fork();
    if (child == 0) _exit(!is_all(values, value));
    int outcome = 0;
    if (child > 0) waitpid(child, &outcome, 0);
    require(outcome == 0 || WTERMSIG(outcome) == SIGSEGV, "a child's memory is current");
}

static bool move_unasked(tour *t)
{
    static int own[LARGE + 1];
    if (t->device.host_memory) return true;
    STEP(weft_buffer_wrap(own + 1, LARGE_BYTES));
    t->large[0] = own + 1;
    for (int b = 1; b < 3; b++) STEP(allocate(&t->large[b], LARGE_BYTES));
    for (int b = 0; b < 3; b++)
        STEP(weft_fill(t->first, t->large[b], LARGE_BYTES, &(int){b + 1}, sizeof(int)));
    STEP(weft_queue_wait(t->first));
    require(is_all(t->large[0], 1), "an evicted buffer is home");
    require(t->large[1][LARGE / 2] == 2, "one value comes home");
    t->large[1][5] = 9;
    STEP(weft_copy(t->first, t->large[1] + LARGE / 2, t->large[1] + 5, sizeof(int)));
    STEP(weft_queue_wait(t->first));
    require(t->large[1][LARGE / 2] == 9, "the host's write is sent");
    expect_in_child(t->large[2], 3);
    require(is_all(t->large[2], 3), "a fork loses nothing");
    return true;
}

static bool share(tour *t)
{
    const weft_device_properties device = t->device;
    void *native, *memory, *again;
    if (device.host_memory || device.type == WEFT_DEVICE_OTHER) return true;
    STEP(weft_queue_borrow(t->first, device.backend, &native));
    STEP(weft_queue_adopt(device.backend, native, 0, &t->adopted));
    STEP(weft_buffer_borrow(t->adopted, device.backend, t->ones, WEFT_READ_WRITE, &memory, NULL));
    require(weft_buffer_adopt(t->first, device.backend, memory, 0, BYTES, &again) != WEFT_OK,
            "a buffer's memory is not adopted for a second");
    return true;
}

static bool profile(tour *t)
{
    /* Every run gets the same rows of transfers, though a fault may make it copy more. */
    STEP(weft_buffer_access(t->ones, WEFT_READ_WRITE));
    STEP(weft_buffer_access(t->values, WEFT_READ_WRITE));
    weft_profile_enable(1);
    STEP(weft_region_begin("tour"));
    const bool launched =
        works(add_launch(t->second, weft_range1(0, N), N, t->ones, t->values), "add");
    STEP(weft_region_end());
    if (!launched) return false;
    STEP(weft_queue_wait(t->second));
    STEP(weft_buffer_access(t->values, WEFT_READ));
    for (size_t k = 0; k < weft_profile_count(); k++)
        STEP(weft_profile_get(k, &(weft_profile_entry){.size = sizeof(weft_profile_entry)}));
    STEP(weft_profile_write_trace("trace.json"));
    return true;
}

static bool take_tour(void)
{
    tour t = {0};
    const bool finished = set_out(&t) && launch_and_copy(&t) && replay(&t) && move_unasked(&t) &&
                          share(&t) && profile(&t);
    if (t.is_wrapped) weft_buffer_unwrap(t.wrapped);
    if (t.large[0]) weft_buffer_unwrap(t.large[0]);
    for (int b = 1; b < 3; b++) weft_buffer_free(t.large[b]);
    weft_graph_release(t.graph);
    weft_queue *queues[] = {t.adopted, t.first, t.second, t.host};
    for (int k = 0; k < 4; k++) {
        if (queues[k]) weft_queue_wait(queues[k]);
        weft_queue_release(queues[k]);
    }
    weft_buffer_free(t.values);
    weft_buffer_free(t.ones);
    weft_profile_enable(0);
    weft_profile_reset();
    return finished;
}

int main(void)
{
    take_tour();
    faults_end();
    /* A back end looks for its devices only once, so they may be gone for good. */
    weft_device *device;
    if (weft_device_select(NULL, &device) != WEFT_OK ||
        weft_device_select("serial", &device) != WEFT_OK)
        return getenv("FAULT_AT") ? 0 : 77;
    require(take_tour(), "all works again once the fault is over");
    return 0;
}
