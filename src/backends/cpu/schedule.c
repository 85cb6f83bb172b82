/* The choices behind a CPU launch: whether to fork, where to cut, and what stays in cache.
 *
 * A thread's share depends on nothing but the launch, so it returns to the pages that it touched
 * first, and leaves them only to help a thread that is behind. */
#include "backends/cpu/schedule.h"

#include <math.h>

#include "support/range.h"
#include "support/reduction.h"

/* In a kernel's item_cost, which a vector unit gets through at some tens a nanosecond. */
enum {
    FORK_COST = 65536,
    THREAD_COST = 2048,
    SMALL_CHUNK_COST = 32768,
    LEAST_LOOP_COST = 256 /* of an item whose loops hide the truth */
};

enum { FEW_CHUNKS = 64 };

enum { MOST_CLAIMS = 64 }; /* in one thread's share */

/* Cuts within a row fall on multiples of this, so that vectors stay aligned and lines unshared. */
enum { CUT_ITEMS = 64 };

static bool hides_cost(const weft_abi_kernel *kernel)
{
    return kernel->item_cost == UINT32_MAX;
}

/* Any one item with a hidden loop may be heavy, so a few of them are spread as if they were. */
static double total_cost(const struct launch *launches, size_t count, int threads)
{
    double cost = 0;
    for (const struct launch *launch = launches; launch < launches + count; launch++) {
        const double items = (double)range_items(&launch->range);
        if (hides_cost(launch->kernel))
            cost += items * LEAST_LOOP_COST + FEW_CHUNKS * SMALL_CHUNK_COST + threads * THREAD_COST;
        else
            cost += items * (launch->kernel->item_cost + 1.0);
    }
    return cost;
}

static bool only_written(const weft_abi_array *array)
{
    return array->access == WEFT_ABI_WRITES && !array->reduction;
}

/* The bytes that a launch touches, with an array that it is given twice counted once. */
static double footprint(const struct launch *launch)
{
    const weft_abi_array *arrays = launch->kernel->arrays;
    double bytes = 0;
    for (size_t a = 0; a < launch->kernel->array_count; a++) {
        const void *pointer = array_pointer(&arrays[a], launch->arguments);
        size_t first = 0;
        while (array_pointer(&arrays[first], launch->arguments) != pointer) first++;
        if (first == a) bytes += (double)launch->bindings[a].traffic;
    }
    return bytes;
}

/* An array that is read under another name is in cache already, and a streaming store evicts it. */
static bool can_stream(const struct launch *launch)
{
    const weft_abi_kernel *kernel = launch->kernel;
    bool any = false;
    for (const weft_abi_array *a = kernel->arrays; a < kernel->arrays + kernel->array_count; a++) {
        const void *written = only_written(a) ? array_pointer(a, launch->arguments) : NULL;
        any |= written != NULL;
        for (size_t b = 0; written && b < kernel->array_count; b++)
            if (&kernel->arrays[b] != a &&
                array_pointer(&kernel->arrays[b], launch->arguments) == written)
                return false;
    }
    return any;
}

/* A vector that is less than a cache line leaves a line half streamed at each ragged end of a row.
 * That costs what streaming saves on some hundreds of items. */
static bool splits_many_lines(const struct cpu_device *device, const struct launch *launch)
{
    enum { LINE_ITEMS = 8, LONG_ROW = 1024 };
    const weft_range *range = &launch->range;
    return device->instruction_set < WEFT_ABI_AVX512 &&
           !(launch->kernel->flags & WEFT_ABI_GROUPS) && range_length(range, 0) < LONG_ROW &&
           (range->lo[0] | range->hi[0]) % LINE_ITEMS;
}

static bool are_apart(const struct launch *launch)
{
    for (size_t a = 0; a < launch->kernel->array_count; a++)
        if (launch->bindings[a].overlaps) return false;
    return true;
}

/* A 3D stencil reads each plane several times. Sweeping a band of rows through all the planes keeps
 * them in the core's cache from the first of those reads to the last. */
static int64_t band_rows(const struct cpu_device *device, const struct launch *launch)
{
    double row_bytes = 0;
    bool reuses_planes = false;
    for (size_t a = 0; a < launch->kernel->array_count; a++) {
        const weft_abi_footprint *footprint = &launch->footprint[a];
        if (!(footprint->flags & WEFT_ABI_AFFINE) || !launch->bindings[a].traffic ||
            !footprint->stride[2])
            continue;
        const double window = (double)footprint->high - (double)footprint->low;
        /* A wider window is no stencil's, but holds several fields of one array. */
        enum { MOST_PLANES = 17, USUAL_FIELDS = 4 };
        double planes = 1 + floor(window / fabs((double)footprint->stride[2]));
        reuses_planes |= planes > 1 && planes <= MOST_PLANES;
        if (planes > MOST_PLANES) planes = USUAL_FIELDS;
        row_bytes +=
            planes * fabs((double)footprint->stride[0]) * (double)range_length(&launch->range, 0);
    }
    if (!reuses_planes || row_bytes <= 0) return INT64_MAX;
    enum { FEWEST_ROWS = 8 };
    const double rows = (double)device->core_cache_bytes / 2 / row_bytes;
    return rows < FEWEST_ROWS ? FEWEST_ROWS : (int64_t)rows;
}

uint32_t schedule_hints(const struct cpu_device *device, const struct launch *launch, double bytes)
{
    const double cache_bytes = (double)device->cache_bytes;
    uint32_t flags = device->gathers ? WEFT_ABI_GATHER : 0;
    if (bytes > cache_bytes / 2) flags |= WEFT_ABI_FAR;
    if (are_apart(launch)) flags |= WEFT_ABI_APART;
    if (bytes > 2 * cache_bytes && can_stream(launch) && !splits_many_lines(device, launch))
        flags |= WEFT_ABI_STREAM;
    return flags;
}

void schedule_make(struct schedule *schedule, const struct cpu_device *device,
                   const struct launch *launches, size_t count, bool is_ordered, size_t other_bytes)
{
    *schedule = (struct schedule){launches->range, 1, .tile = {INT64_MAX, INT64_MAX, INT64_MAX}};
    if (is_ordered) schedule->pieces = cut_into_pieces(launches->kernel, &launches->range);

    /* All threads or one: a smaller team makes GCC's runtime end the threads that it leaves out. */
    if (schedule->pieces.count != 1 && (count > 1 || range_items(&launches->range) > 1)) {
        const int team = device->team_size();
        const double overhead = FORK_COST + team * (THREAD_COST + (double)other_bytes);
        if (total_cost(launches, count, team) >= overhead) schedule->threads = team;
    }

    if (count > 1) return;
    schedule->task_flags = schedule_hints(device, launches, footprint(launches));
    if (!is_ordered && range_length(&launches->range, 2) > 1)
        schedule->tile[1] = band_rows(device, launches);
}

/* A first run is likely to place pages, so its threads keep to their own, unless hidden loops may
 * make its items uneven. A band is never cut, or each piece would read its end planes again. */
void schedule_balance(struct schedule *schedule, const struct launch *launches, size_t count,
                      double item_seconds)
{
    const double claim_seconds = 25e-6; /* some hundred times what a claim costs */
    if (count > 1 || schedule->tile[1] < range_length(&schedule->range, 1)) return;
    const double items = (double)range_items(&schedule->range);
    if (item_seconds == 0 && hides_cost(launches->kernel)) item_seconds = INFINITY;
    const double each = fmin(items * item_seconds / claim_seconds, items / schedule->threads);
    if (each < 2) return;
    schedule->claimed_chunks = (int64_t)fmin(each, MOST_CLAIMS) * schedule->threads;
    /* A piece of a short row would leave lanes idle. */
    const int64_t row = range_length(&schedule->range, 0),
                  rows = range_items(&schedule->range) / row;
    if (row < CUT_ITEMS && rows >= 4 * schedule->threads && rows < 2 * schedule->claimed_chunks)
        schedule->claimed_chunks = rows;
}

/* The coarsest unit that still shares the items out evenly. */
static int64_t cut_unit(const weft_range *range, int64_t chunks)
{
    enum { UNITS_IN_CHUNK = 16 };
    const int64_t most = range_items(range) / chunks / UNITS_IN_CHUNK;
    const int64_t row = range_length(range, 0);
    return row <= most ? row : CUT_ITEMS <= most ? CUT_ITEMS : 1;
}

/* The largest box that starts at item `first` and ends by item `end`. Returns its items. */
static int64_t leading_box(const weft_range *range, int64_t first, int64_t end, struct box *box)
{
    int64_t unit = 1, rest = first;
    bool growing = true;
    for (int d = 0; d < 3; d++) {
        const int64_t length = range_length(range, d), at = rest % length;
        int64_t taken = growing ? (end - first) / unit : 1;
        if (taken > length - at) taken = length - at;
        growing = taken == length && growing;
        box->lo[d] = range->lo[d] + at;
        box->hi[d] = box->lo[d] + taken;
        unit *= taken;
        rest /= length;
    }
    return unit;
}

int chunk_boxes(const weft_range *range, int64_t chunks, int64_t index, struct box *boxes)
{
    memcpy(boxes->lo, range->lo, sizeof boxes->lo);
    memcpy(boxes->hi, range->hi, sizeof boxes->hi);
    if (chunks == 1) return 1;

    const int64_t items = range_items(range), unit = cut_unit(range, chunks);
    const int64_t units = items / unit, each = units / chunks, spare = units % chunks;
    int64_t first = unit * (each * index + spare * index / chunks);
    const int64_t end =
        index + 1 == chunks ? items : unit * (each * (index + 1) + spare * (index + 1) / chunks);
    if (items == range_length(range, 0)) {
        boxes->lo[0] = range->lo[0] + first;
        boxes->hi[0] = range->lo[0] + end;
        return first < end;
    }
    int count = 0;
    while (first < end) first += leading_box(range, first, end, &boxes[count++]);
    return count;
}
