/* Runs a tiling: bands and seams, their strips, and each strip's steps. */
#include "backends/cpu/tiling.h"

/* Beyond any position, with room for lags. */
static const int64_t endless = INT64_MAX / 2;

/* The part of one launch that lies in a strip. */
struct part {
    int64_t lo, hi; /* along the outer dimension, in skewed positions */
    int axis;       /* the index that goes that way, or -1 */
    int64_t offset; /* of those positions from the index */
    weft_abi_cpu_entry *entry;
    weft_abi_task task;
    const struct tiled_launch *folded; /* or NULL */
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

/* The part's task has rows, which become stretches of the launch's one index. */
static void run_folded(const struct part *part)
{
    const struct tiled_launch *launch = part->folded;
    const weft_abi_task *rows = &part->task;
    weft_abi_task task = *rows;
    task.lo[1] = 0;
    task.hi[1] = 1;
    const bool are_whole = rows->hi[0] - rows->lo[0] == launch->fold;
    const int64_t together = are_whole ? rows->hi[1] - rows->lo[1] : 1;
    for (int64_t row = rows->lo[1]; row < rows->hi[1]; row += together) {
        task.lo[0] = most(row * launch->fold + rows->lo[0], launch->range.lo[0]);
        task.hi[0] = least((row + together - 1) * launch->fold + rows->hi[0], launch->range.hi[0]);
        if (task.lo[0] < task.hi[0]) part->entry(&task);
    }
}

static struct box all_items(const struct tiled_launch *launch)
{
    if (!launch->fold) return launch->range;
    const int64_t first = launch->range.lo[0], last = launch->range.hi[0] - 1, fold = launch->fold;
    return (struct box){{0, first / fold - (first % fold < 0), 0},
                        {fold, last / fold - (last % fold < 0) + 1, 1}};
}

/* Runs the items of all parts from `back` to below `front`, along the outer dimension. */
static void run_step(struct part *parts, const struct part *end, int64_t back, int64_t front)
{
    for (struct part *part = parts; part < end; part++) {
        const int64_t lo = most(back, part->lo), hi = least(front, part->hi);
        if (lo >= hi) continue;
        if (part->axis >= 0) {
            part->task.lo[part->axis] = lo - part->offset;
            part->task.hi[part->axis] = hi - part->offset;
        }
        if (part->folded)
            run_folded(part);
        else
            part->entry(&part->task);
    }
}

/* ---- Strips ---- */

/* A band or a seam. Its ends lean by each launch's lag or lead. */
struct piece {
    int64_t start, end;
    bool is_seam;
};

static int64_t strips_along(const struct tiling *tiling, int d)
{
    const int64_t width = d == tiling->outer ? 0 : tiling->tile[d];
    return width ? (tiling->extent.hi[d] - tiling->extent.lo[d] + width - 1) / width : 1;
}

static int64_t strip_count(const struct tiling *tiling)
{
    return strips_along(tiling, 0) * strips_along(tiling, 1);
}

/* No strip needs one with a higher number. */
static struct box strip_box(const struct tiling *tiling, int64_t strip)
{
    struct box box;
    for (int d = 0; d < GRID_DIMENSIONS; d++) {
        const int64_t count = strips_along(tiling, d), own = strip % count;
        const int64_t lo = tiling->extent.lo[d] + own * tiling->tile[d];
        box.lo[d] = own ? lo : -endless;
        box.hi[d] = own + 1 < count ? lo + tiling->tile[d] : endless;
        strip /= count;
    }
    return box;
}

static bool find_part(const struct worker *w, size_t index, struct piece piece, struct box limits,
                      struct part *part)
{
    const struct tiled_launch *launch = &w->tiling->launches[index];
    const struct stage *stage = &w->run->stages[index];
    const int outer = w->tiling->outer;
    const int64_t seam = launch->lag[outer] + launch->lead[outer];
    limits.lo[outer] = piece.start + (piece.is_seam ? 0 : seam);
    limits.hi[outer] = piece.end + (piece.is_seam ? seam : 0);
    struct box items = all_items(launch);
    for (int d = 0; d < GRID_DIMENSIONS; d++) {
        const int64_t lo = most(launch->positions.lo[d] + launch->lag[d], limits.lo[d]);
        const int64_t hi = least(launch->positions.hi[d] + launch->lag[d], limits.hi[d]);
        const int64_t offset = launch->origin[d] + launch->lag[d];
        if (lo >= hi) return false;
        if (d == outer)
            *part = (struct part){lo, hi, launch->axis[d], offset, .entry = stage->entry};
        if (launch->axis[d] < 0) continue;
        items.lo[launch->axis[d]] = lo - offset;
        items.hi[launch->axis[d]] = hi - offset;
    }
    part->folded = launch->fold ? launch : NULL;
    part->task = (weft_abi_task){stage->arguments, .partials = w->partials + stage->first_reduction,
                                 stage->footprint, w->scratch, launch->flags};
    memcpy(part->task.lo, items.lo, sizeof items.lo);
    memcpy(part->task.hi, items.hi, sizeof items.hi);
    return true;
}

/* Tells a `band` when the seam at its start has all that it needs of this strip. */
static void run_strip(const struct worker *w, struct piece piece, int64_t strip, struct band *band)
{
    const struct tiling *tiling = w->tiling;
    const int outer = tiling->outer;
    const struct box box = strip_box(tiling, strip);
    struct part parts[w->run->stage_count], *end = parts;
    for (size_t s = 0; s < w->run->stage_count; s++) end += find_part(w, s, piece, box, end);

    const int64_t last = least(piece.end, tiling->extent.hi[outer]) + tiling->seam;
    int64_t front = most(piece.start, tiling->extent.lo[outer]);
    for (int64_t back = -endless; back < endless; back = front) {
        front = front + tiling->tile[outer] < last ? front + tiling->tile[outer] : endless;
        run_step(parts, end, back, front);
        if (!band || front < piece.start + tiling->seam) continue;
        atomic_store_explicit(&band->strips_begun, strip + 1, memory_order_release);
        band = NULL;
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
        atomic_init(&room[b].strips_begun, 0);
        room[b].strips_sewn = 0;
    }
}

/* A band goes with the seam at its end, and so leans forward, by a quarter of that on average. */
static int64_t start_of(const struct bands *bands, int band)
{
    const struct tiling *tiling = bands->tiling;
    const int64_t lo = tiling->extent.lo[tiling->outer];
    const int64_t length = tiling->extent.hi[tiling->outer] - lo;
    if (band == 0 || band == bands->count) return band ? endless : -endless;
    return lo + length / bands->count * band + length % bands->count * band / bands->count -
           tiling->seam / 4;
}

/* Runs the seam at the start of a band, as far as that many strips. */
static void sew(const struct worker *w, const struct bands *bands, int band, int64_t strips)
{
    const int64_t middle = start_of(bands, band);
    for (int64_t *sewn = &bands->each[band].strips_sewn; *sewn < strips; ++*sewn)
        run_strip(w, (struct piece){middle, middle, true}, *sewn, NULL);
}

static void run_band(const struct worker *w, const struct bands *bands, int band)
{
    const struct piece piece = {start_of(bands, band), start_of(bands, band + 1), false};
    const int64_t strips = strip_count(w->tiling);
    const bool has_seams = w->tiling->seam, has_next = has_seams && band + 1 < bands->count;
    for (int64_t strip = 0; strip < strips; strip++) {
        run_strip(w, piece, strip, &bands->each[band]);
        if (has_next) sew(w, bands, band + 1, least(strip + 1, bands->each[band + 1].strips_begun));
    }
    if (has_next && bands->each[band + 1].sides_done++) sew(w, bands, band + 1, strips);
    if (has_seams && band && bands->each[band].sides_done++) sew(w, bands, band, strips);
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
