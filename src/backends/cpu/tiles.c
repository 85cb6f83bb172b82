/* Runs a tiling: bands and seams, their strips, and each strip's steps. */
#include "backends/cpu/tiling.h"

/* Beyond any position, with room for lags. */
static const int64_t endless = INT64_MAX / 2;

/* The part of one launch that lies in a strip, in skewed positions. */
struct part {
    const struct tiled_launch *launch;
    weft_abi_cpu_entry *entry;
    weft_abi_task task;
    struct box box;
};

struct worker {
    const struct run *run;
    const struct tiling *tiling;
    void **partials;
    void *scratch;
};

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t most(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* ---- Tasks ---- */

static void run_folded(struct part *part, const struct box *rows)
{
    const struct tiled_launch *launch = part->launch;
    const bool are_whole = rows->hi[0] - rows->lo[0] == launch->fold;
    const int64_t together = are_whole ? rows->hi[1] - rows->lo[1] : 1;
    for (int64_t row = rows->lo[1]; row < rows->hi[1]; row += together) {
        part->task.lo[0] = most(row * launch->fold + rows->lo[0], launch->range.lo[0]);
        part->task.hi[0] =
            least((row + together - 1) * launch->fold + rows->hi[0], launch->range.hi[0]);
        if (part->task.lo[0] < part->task.hi[0]) part->entry(&part->task);
    }
}

static struct box all_items(const struct tiled_launch *launch)
{
    if (!launch->fold) return launch->range;
    const int64_t first = launch->range.lo[0], last = launch->range.hi[0] - 1, fold = launch->fold;
    return (struct box){{0, first / fold - (first % fold < 0), 0},
                        {fold, last / fold - (last % fold < 0) + 1, 1}};
}

/* Runs the part's items from `lo` to below `hi` along the outer dimension. */
static void run_step(struct part *part, int outer, int64_t lo, int64_t hi)
{
    const struct tiled_launch *launch = part->launch;
    struct box items = all_items(launch);
    for (int d = 0; d < GRID_DIMENSIONS; d++) {
        if (launch->axis[d] < 0) continue;
        const int64_t offset = launch->origin[d] + launch->lag[d];
        items.lo[launch->axis[d]] = (d == outer ? lo : part->box.lo[d]) - offset;
        items.hi[launch->axis[d]] = (d == outer ? hi : part->box.hi[d]) - offset;
    }
    if (launch->fold) {
        run_folded(part, &items);
        return;
    }
    memcpy(part->task.lo, items.lo, sizeof items.lo);
    memcpy(part->task.hi, items.hi, sizeof items.hi);
    part->entry(&part->task);
}

/* ---- Strips ---- */

/* A band or a seam. Its ends lean by each launch's lag or lead. */
struct piece {
    int64_t start, end;
    bool is_seam;
};

static bool find_part(const struct worker *w, size_t index, struct piece piece,
                      const struct box *strip, struct part *part)
{
    const struct tiled_launch *launch = &w->tiling->launches[index];
    const struct stage *stage = &w->run->stages[index];
    const int outer = w->tiling->outer;
    const int64_t seam = launch->lag[outer] + launch->lead[outer];
    struct box limits = *strip;
    limits.lo[outer] = piece.start + (piece.is_seam ? 0 : seam);
    limits.hi[outer] = piece.end + (piece.is_seam ? seam : 0);
    for (int d = 0; d < GRID_DIMENSIONS; d++) {
        part->box.lo[d] = most(launch->positions.lo[d] + launch->lag[d], limits.lo[d]);
        part->box.hi[d] = least(launch->positions.hi[d] + launch->lag[d], limits.hi[d]);
        if (part->box.lo[d] >= part->box.hi[d]) return false;
    }
    part->launch = launch;
    part->entry = stage->entry;
    part->task =
        (weft_abi_task){stage->arguments, .hi = {1, 1, 1}, w->partials + stage->first_reduction,
                        stage->footprint, w->scratch,      launch->flags};
    return true;
}

static void run_strip(const struct worker *w, struct piece piece, const struct box *strip)
{
    const struct tiling *tiling = w->tiling;
    const int outer = tiling->outer;
    struct part parts[w->run->stage_count], *end = parts;
    for (size_t s = 0; s < w->run->stage_count; s++) end += find_part(w, s, piece, strip, end);

    const int64_t last = least(piece.end, tiling->extent.hi[outer]) + tiling->seam;
    int64_t front = most(piece.start, tiling->extent.lo[outer]);
    for (int64_t back = -endless; back < endless; back = front) {
        front = front + tiling->tile[outer] < last ? front + tiling->tile[outer] : endless;
        for (struct part *part = parts; part < end; part++)
            if (part->box.lo[outer] < front && back < part->box.hi[outer])
                run_step(part, outer, most(back, part->box.lo[outer]),
                         least(front, part->box.hi[outer]));
    }
}

/* Cuts the dimensions from d on. */
static void run_strips(const struct worker *w, struct piece piece, struct box *strip, int d)
{
    if (d == GRID_DIMENSIONS) {
        run_strip(w, piece, strip);
        return;
    }
    const int64_t width = d == w->tiling->outer ? 0 : w->tiling->tile[d];
    int64_t front = w->tiling->extent.lo[d];
    for (strip->lo[d] = -endless; strip->lo[d] < endless; strip->lo[d] = front) {
        strip->hi[d] = front =
            width && front + width < w->tiling->extent.hi[d] ? front + width : endless;
        run_strips(w, piece, strip, d + 1);
    }
}

/* ---- Bands ---- */

/* More bands even out the threads' work, but each seam's rows are fetched again. */
void bands_start(struct bands *bands, const struct tiling *tiling, int threads, struct band *room)
{
    enum { SEAMS_IN_BAND = 24 };
    const int outer = tiling->outer;
    const int64_t length = tiling->extent.hi[outer] - tiling->extent.lo[outer];
    const int64_t narrowest = most(tiling->seam, 1);
    const int64_t each = length / threads / SEAMS_IN_BAND / (narrowest + tiling->tile[outer]);
    const int64_t wanted = threads == 1 ? 1 : threads * most(least(each, MOST_BANDS_EACH), 1);
    *bands = (struct bands){tiling, (int)most(least(wanted, length / narrowest), 1), room};
    for (int b = 0; b < bands->count; b++) {
        atomic_init(&room[b].is_taken, false);
        atomic_init(&room[b].sides_done, 0);
    }
}

static int64_t start_of(const struct bands *bands, int band)
{
    const struct tiling *tiling = bands->tiling;
    const int64_t lo = tiling->extent.lo[tiling->outer];
    const int64_t length = tiling->extent.hi[tiling->outer] - lo;
    if (band == 0 || band == bands->count) return band ? endless : -endless;
    return lo + length / bands->count * band + length % bands->count * band / bands->count;
}

static void run_band(const struct worker *w, const struct bands *bands, int band)
{
    struct box strip;
    run_strips(w, (struct piece){start_of(bands, band), start_of(bands, band + 1), false}, &strip,
               0);
    for (int seam = band + 1; seam >= band && w->tiling->seam; seam--) {
        if (seam == 0 || seam == bands->count || !bands->each[seam].sides_done++) continue;
        const int64_t middle = start_of(bands, seam);
        run_strips(w, (struct piece){middle, middle, true}, &strip, 0);
    }
}

void tiles_run(const struct run *run, int thread, void **partials, void *scratch)
{
    const struct bands *bands = run->bands;
    const struct worker w = {run, bands->tiling, partials, scratch};
    const int own = (thread * bands->count + run->schedule.threads - 1) / run->schedule.threads;
    for (int turn = 0; turn < bands->count; turn++) {
        const int band = (own + turn) % bands->count;
        if (!atomic_exchange(&bands->each[band].is_taken, true)) run_band(&w, bands, band);
    }
}
