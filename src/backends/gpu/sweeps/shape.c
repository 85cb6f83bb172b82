/* The cost model. A turn of a compute unit's blocks takes as long as the slowest of four things:
 * their traffic to memory, their instructions, their accesses to local memory, and the latency of
 * one thread's work. The rates are an H100's for each compute unit, and other GPUs' are close. The
 * planner's timing has the last word. */
#include <math.h>

#include "backends/gpu/layout.h"
#include "backends/gpu/sweeps/sweeps.h"
#include "support/range.h"

/* In a cycle. */
static const double memory_bytes = 12, instructions = 96, local_bytes = 128;
/* In cycles. */
static const double launch_cycles = 5000, memory_latency = 700, stage_latency = 60,
                    operation_latency = 3;
/* In instructions. A floating one on doubles counts for more than one. */
static const double stage_cost = 5, tap_cost = 1, direct_cost = 4, transfer_cost = 10,
                    operation_cost = 1.5;

enum {
    RESIDENT_THREADS = 1024, /* which leaves each 64 registers */
    MOST_RESIDENT = 8,
    SURE_THREADS = 256,
    MOST_LOCAL_BYTES = 227 << 10,
    RESERVED_BYTES = 1024, /* of local memory, by the driver for each block */
    MOST_AHEAD = 12,       /* numbers that a thread holds for the next turn */
    MOST_WAVES = 4,
    SECTOR_CELLS = 4
};

struct shape {
    int32_t window[2], threads;
};

static const struct shape lines[] = {{{1024, 1}, 256}, {{2048, 1}, 512}, {{512, 1}, 256}, {{0}, 0}};
static const struct shape rows[] = {{{256, 1}, 128}, {{256, 1}, 256}, {{512, 1}, 256},
                                    {{128, 1}, 128}, {{512, 1}, 512}, {{0}, 0}};
static const struct shape planes[] = {{{32, 16}, 256}, {{32, 32}, 512}, {{64, 16}, 512},
                                      {{32, 32}, 256}, {{64, 32}, 512}, {{64, 32}, 1024},
                                      {{32, 16}, 512}, {{32, 8}, 256},  {{0}, 0}};

/* For each cell of the window, in one turn. */
struct load {
    double instructions, local_bytes, latency;
    int64_t ring_bytes;
    int ahead;
};

static int64_t divide_up(int64_t a, int64_t b)
{
    return (a + b - 1) / b;
}

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* The time of things that go on at once, but not perfectly. */
static double overlapped(const double *cycles, int count)
{
    double slowest = 0, sum = 0;
    for (int k = 0; k < count; k++) slowest = fmax(slowest, cycles[k]), sum += cycles[k];
    return slowest + 0.15 * (sum - slowest);
}

/* ---- Launches without rings ---- */

/* What an earlier launch of the run has touched is at hand. */
double cycles_apart(const struct gpu_limits *limits, const struct stencils *s, size_t first,
                    size_t end)
{
    const struct chain *chain = s->chain;
    struct {
        uint32_t object;
        bool is_written;
    } seen[WEFT_ABI_MAX_ARRAYS];
    size_t count = 0;
    double bytes = 0;
    for (size_t n = first; n < end; n++)
        for (size_t a = 0; a < chain->launches[n].kernel->array_count; a++) {
            const struct chain_array *array = &chain->links[n].arrays[a];
            const double traffic = (double)chain->launches[n].bindings[a].traffic;
            if (!array->reads.is_used && !array->writes.is_used) continue;
            size_t k = 0;
            while (k < count && seen[k].object != array->object) k++;
            if (k == count) {
                seen[count].object = array->object, seen[count++].is_written = false;
                bytes += array->reads.is_used * traffic;
            }
            if (array->writes.is_used && !seen[k].is_written) bytes += traffic;
            seen[k].is_written |= array->writes.is_used;
        }
    double work = 0;
    for (size_t n = first; n < end; n++) {
        const struct sites *sites = s->launches[n].sites;
        if (!sites) continue;
        work += (double)range_items(&chain->launches[n].range) *
                (operation_cost * sites->operations + direct_cost * sites->count / 2);
    }
    const double limit[] = {bytes / memory_bytes, work / instructions};
    return launch_cycles + overlapped(limit, 2) / limits->compute_units;
}

/* ---- Sweeps ---- */

/* The compiler loads a cell once, if the stage has not just stored it. */
static bool is_new(const struct sweep_tap *first, const struct sweep_tap *tap)
{
    for (const struct sweep_tap *t = first; t < tap; t++)
        if (t->ring == tap->ring && t->writes >= tap->writes && t->lo[X] == tap->lo[X] &&
            t->lo[Y] == tap->lo[Y] && t->lo[Z] == tap->lo[Z])
            return false;
    return true;
}

static void add_stage(const struct draft *draft, int index, struct load *load)
{
    const struct sweep *s = &draft->sweep;
    const struct sweep_stage *stage = &s->stages[index];
    const struct piece *piece = draft->pieces[index];
    const int direct = piece->taps.count - stage->tap_count;
    if (stage->is_thin) {
        load->instructions += 2;
        if (box_length(&stage->positions, Z) > 1) load->latency += stage_latency;
        return;
    }
    const double operations = draft->stencils->launches[piece->launch].sites->operations;
    load->instructions += stage_cost + operation_cost * operations + direct_cost * direct;
    load->local_bytes += 4 * direct;
    load->latency += stage_latency + operation_latency * operations;
    FOR_EACH(tap, piece->taps) {
        bool is_direct = tap->is_stencil || tap->field < 0;
        for (int k = 0; k < stage->tap_count; k++)
            is_direct &= draft->taps[stage->first_tap + k] != tap;
        if (!is_direct) continue;
        load->latency += memory_latency / 2;
        break;
    }
    const struct sweep_tap *taps = s->taps + stage->first_tap;
    for (const struct sweep_tap *t = taps; t < taps + stage->tap_count; t++) {
        if (!is_new(taps, t)) continue;
        load->instructions += tap_cost;
        load->local_bytes += fmax(s->rings[t->ring].type.bytes, 4);
    }
}

static struct load load_of(const struct draft *draft)
{
    const struct sweep *s = &draft->sweep;
    struct load load = {0};
    for (int k = 0; k < s->stage_count; k++) add_stage(draft, k, &load);
    for (const struct sweep_ring *ring = s->rings; ring < s->rings + s->ring_count; ring++) {
        const int transfers = !box_is_empty(&ring->loaded) + (ring->store_count > 0);
        load.ahead += !box_is_empty(&ring->loaded);
        load.instructions += transfer_cost * (transfers + ring->is_saved);
        load.local_bytes += transfers * ring->type.bytes;
        load.ring_bytes += (int64_t)ring->depth * ring->type.bytes;
    }
    return load;
}

static double cells_between(const struct box *box, const struct box *hole)
{
    const struct box both = box_intersect(*box, hole);
    return box_volume(box) - box_volume(&both);
}

/* The cache serves half of a halo, unless that is saved: it is then read, written and read. */
static double bytes_of(const struct draft *draft)
{
    const struct sweep *s = &draft->sweep;
    double bytes = draft->direct_bytes;
    for (const struct sweep_ring *ring = s->rings; ring < s->rings + s->ring_count; ring++) {
        double share = 1;
        for (int d = X; d <= Z; d++)
            share *= 1 + (double)(box_length(&ring->reach, d) * (s->tiles[d] - 1)) /
                             (double)box_length(&draft->domain, d);
        double cells = cells_between(&ring->loaded, &ring->not_loaded) *
                       (1 + (share - 1) * (ring->is_saved ? 3 : 0.5));
        for (int k = 0; k < ring->store_count; k++)
            cells += cells_between(&ring->stored[k], &ring->not_stored);
        bytes += cells * ring->type.bytes;
    }
    return bytes;
}

static void cut(struct draft *draft, int d, int64_t own)
{
    struct sweep *s = &draft->sweep;
    s->origin[d] = draft->domain.lo[d];
    if (d == X && own % SECTOR_CELLS == 0) s->origin[d] &= -SECTOR_CELLS;
    const int64_t length = draft->domain.hi[d] - s->origin[d];
    s->tiles[d] = divide_up(length, own);
    s->own[d] = d == X ? least(own, length) : divide_up(length, s->tiles[d]);
}

/* What reductions take. Any more cells of theirs go to global memory if they must. */
static int64_t frame_bytes(const struct draft *draft, const struct gpu_limits *limits)
{
    enum { GATHER_BYTES = 16, CELL_BYTES = 2048 };
    for (int k = 0; k < draft->sweep.stage_count; k++)
        if (draft->pieces[k]->reduces)
            return CELL_BYTES +
                   (int64_t)gpu_gather_bytes(limits, GATHER_BYTES, false, draft->sweep.threads);
    return 0;
}

/* Sets all but how z is cut. Returns whether it fits the device. */
static bool take_shape(struct draft *draft, const struct gpu_limits *limits,
                       const struct load *load, struct shape shape)
{
    struct sweep *s = &draft->sweep;
    s->threads = shape.threads;
    s->local_bytes = load->ring_bytes * shape.window[X] * shape.window[Y];
    const int64_t bytes = s->local_bytes + frame_bytes(draft, limits);
    const int64_t room = least((int64_t)limits->local_bytes, MOST_LOCAL_BYTES);
    if (bytes > room || (uint32_t)shape.threads > limits->threads) return false;
    /* Unlike launch bounds, OpenCL does not promise that a large block will get its registers. */
    if (limits->dialect == GPU_OPENCL && shape.threads > SURE_THREADS) return false;
    s->is_static = bytes == s->local_bytes && (size_t)bytes <= limits->static_local_bytes;
    s->resident = (int32_t)least(
        least((room + RESERVED_BYTES) / (bytes + RESERVED_BYTES), RESIDENT_THREADS / shape.threads),
        MOST_RESIDENT);
    for (int d = X; d <= Y; d++) {
        const int64_t own = shape.window[d] - box_length(&s->reach, d);
        if (own < SECTOR_CELLS && own < box_length(&draft->domain, d)) return false;
        s->window[d] = shape.window[d];
        cut(draft, d, d == X && own > 64 ? own & -SECTOR_CELLS : own);
    }
    return true;
}

static struct estimate estimate_of(const struct draft *draft, const struct gpu_limits *limits,
                                   const struct load *load)
{
    const struct sweep *s = &draft->sweep;
    const double cells = (double)s->window[X] * s->window[Y], passes = cells / s->threads;
    const int64_t each = divide_up(sweep_tiles(s), limits->compute_units);
    const double turns = (double)(s->own[Z] + s->last_turn - s->first_turn);
    const double waves = (double)divide_up(each, s->resident), bytes = bytes_of(draft);
    /* A row of the window that no stage reaches costs nothing, and the stages narrow by halves. */
    const double rows = (double)s->own[Y] + (double)box_length(&s->reach, Y) / 2;
    const double work = (double)each * turns * s->window[X] * rows;
    const double limit[] = {
        bytes / memory_bytes / (double)least(limits->compute_units, sweep_tiles(s)),
        work * load->instructions / instructions, work * load->local_bytes / local_bytes,
        waves * turns * fmax(passes * load->latency, memory_latency)};
    bool saves = false;
    for (int r = 0; r < s->ring_count; r++) saves |= s->rings[r].is_saved;
    /* A wave's blocks do not all end at once. */
    const double cycles = overlapped(limit, 4) * (1 + 0.05 / waves);
    return (struct estimate){cycles + launch_cycles * (saves ? 4 : 1), bytes};
}

/* A few tiles along each dimension, and two cells a thread. */
static bool take_small_shape(struct draft *draft, const struct gpu_limits *limits,
                             const struct load *load)
{
    static const int64_t shortest[] = {13, 5, 7};
    struct shape shape = {{1, 1}, .threads = limits->wave > 32 ? (int32_t)limits->wave : 32};
    int64_t own[GRID_DIMENSIONS];
    for (int d = X; d <= Z; d++) {
        const int64_t length = box_length(&draft->domain, d);
        own[d] = least(length, least(length / 4 + shortest[d], d == X ? 48 : d == Y ? 8 : length));
        while (d < Z && shape.window[d] < own[d] + box_length(&draft->sweep.reach, d))
            shape.window[d] *= 2;
    }
    while (shape.window[X] * shape.window[Y] < 2 * shape.threads) shape.window[X] *= 2;
    if (!take_shape(draft, limits, load, shape)) return false;
    for (int d = X; d <= Z; d++) cut(draft, d, own[d]);
    return true;
}

static void cut_for_waves(struct draft *draft, const struct gpu_limits *limits, int waves)
{
    const struct sweep *s = &draft->sweep;
    const int64_t blocks = (int64_t)waves * s->resident * limits->compute_units;
    const int64_t chunks = blocks / (s->tiles[X] * s->tiles[Y]);
    cut(draft, Z, divide_up(box_length(&draft->domain, Z), chunks ? chunks : 1));
}

bool draft_shape(struct draft *draft, const struct gpu_limits *limits, struct estimate *estimate)
{
    const struct sweep *s = &draft->sweep;
    const struct load load = load_of(draft);
    if (draft->stencils->chain->is_forced) {
        if (!take_small_shape(draft, limits, &load)) return false;
        *estimate = estimate_of(draft, limits, &load);
        return sweep_tiles(s) <= limits->blocks[0];
    }
    const bool has_planes = box_length(&draft->domain, Y) + box_length(&s->reach, Y) > 1;
    const struct shape *best = NULL;
    int best_waves = 0;
    for (const struct shape *shape = has_planes                          ? planes
                                     : box_length(&draft->domain, Z) > 1 ? rows
                                                                         : lines;
         shape->threads; shape++) {
        const int passes = shape->window[X] * shape->window[Y] / shape->threads;
        if ((passes > 1 && passes * load.ahead > MOST_AHEAD) ||
            !take_shape(draft, limits, &load, *shape))
            continue;
        for (int waves = 1; waves <= MOST_WAVES; waves++) {
            cut_for_waves(draft, limits, waves);
            const struct estimate tried = estimate_of(draft, limits, &load);
            if (sweep_tiles(s) > limits->blocks[0] || (best && tried.cycles >= estimate->cycles))
                continue;
            *estimate = tried, best = shape, best_waves = waves;
        }
    }
    if (!best) return false;
    take_shape(draft, limits, &load, *best);
    cut_for_waves(draft, limits, best_waves);
    return true;
}
