/* What memory that moves by itself costs, on $WEFT_DEVICE, in a program linked as by -fweft-loops.
 */
#include <weft/kernel.h>

WEFT_KERNEL void relax(weft_index i, const double *from, double *to)
{
    to[i] = 0.25 * (from[i - 1] + from[i + 1]) + 0.5 * from[i];
}

#include <stdlib.h>

#include "bench.h"
#include "host.h"
#include "main.weft.h"

static weft_queue *queue;

struct grid {
    double *u, *v;
    long count;
    double value;
};

/* Both sides of a row. */
struct grids {
    struct grid automatic, by_hand;
};

static struct grid make_grid(void *(*allocate)(size_t), long count)
{
    const size_t bytes = (size_t)count * sizeof(double);
    const struct grid grid = {allocate(bytes), allocate(bytes), count, 0};
    if (!grid.u || !grid.v) exit(EXIT_FAILURE);
    for (long i = 0; i < count; i++) grid.u[i] = grid.v[i] = bench_noise((size_t)i);
    return grid;
}

static struct grids make_grids(long count)
{
    return (struct grids){make_grid(malloc, count), make_grid(weft_buffer_alloc, count)};
}

static void check_and_free(const char *name, const struct grids *grids)
{
    WEFT_CHECK(weft_buffer_access(grids->by_hand.u, WEFT_READ));
    bench_check_doubles(name, grids->automatic.u, grids->by_hand.u, (size_t)grids->by_hand.count,
                        0);
    free(grids->automatic.u);
    free(grids->automatic.v);
    weft_buffer_free(grids->by_hand.u);
    weft_buffer_free(grids->by_hand.v);
}

static void step(const struct grid *grid, int steps)
{
    const weft_range inside = weft_range1(1, grid->count - 1);
    while (steps--) {
        WEFT_CHECK(relax_launch(queue, inside, grid->u, grid->v));
        WEFT_CHECK(relax_launch(queue, inside, grid->v, grid->u));
    }
    WEFT_CHECK(weft_queue_wait(queue));
}

static void step_automatic(void *grids, int repeats)
{
    step(&((struct grids *)grids)->automatic, repeats);
}

static void step_by_hand(void *grids, int repeats)
{
    step(&((struct grids *)grids)->by_hand, repeats);
}

static double bytes_moved(void)
{
    weft_transfers transfers = {.size = sizeof transfers};
    WEFT_CHECK(weft_transfers_get(NULL, &transfers));
    return (double)(transfers.to_device_bytes + transfers.to_host_bytes);
}

static void time_loop(const char *name, long count)
{
    if (!bench_wants(name)) return;
    struct grids grids = make_grids(count);
    step_automatic(&grids, 1);
    step_by_hand(&grids, 1);
    const double before = bytes_moved();
    bench_time(&(bench_row){name, "buffers", step_automatic, step_by_hand, &grids,
                            .target = 1 / 1.02, .bytes = 32.0 * (double)count});
    bench_check_doubles("the count of bytes moved after the first step", &(double){bytes_moved()},
                        &before, 1, 0);
    check_and_free(name, &grids);
}

static void step_and_read(void *grids, int repeats)
{
    struct grid *grid = &((struct grids *)grids)->automatic;
    while (repeats--) {
        step(grid, 1);
        grid->value = grid->u[grid->count / 2];
    }
}

static void step_and_wait(void *grids, int repeats)
{
    while (repeats--) step_by_hand(grids, 1);
}

static void read_one_value(const char *name, long count)
{
    if (!bench_wants(name)) return;
    struct grids grids = make_grids(count);
    bench_time(&(bench_row){name, "a wait alone", step_and_read, step_and_wait, &grids,
                            .extra_seconds = 50e-6});
    WEFT_CHECK(weft_buffer_access(grids.by_hand.u, WEFT_READ));
    bench_check_doubles(name, &grids.automatic.value, &grids.by_hand.u[count / 2], 1, 0);
    check_and_free(name, &grids);
}

int main(int argc, char **argv)
{
    WEFT_CHECK(weft_queue_create(NULL, 0, &queue));
    bench_start(argc, argv);
    time_loop("time-loop", bench_size(1 << 24, 20000));
    time_loop("time-loop-small", 1000);
    read_one_value("read-one-value", bench_size(1 << 24, 20000));
    read_one_value("read-one-value-small", 20000);

    /* The wrappers have most to do while something is newer on a device. */
    struct grids waiting = make_grids(10000);
    step_automatic(&waiting, 1);
    step_by_hand(&waiting, 1);
    bench_host();
    check_and_free("the arrays that waited", &waiting);

    weft_queue_release(queue);
    return bench_finish();
}
