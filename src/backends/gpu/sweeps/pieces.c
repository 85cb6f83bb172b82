/* Describes a chain's launches as stencils. Each is cut into pieces, whose items lie at the cell
 * that they first store to. Every other site is then at some offsets from there, or is no stencil.
 */
#include <string.h>

#include "backends/gpu/sweeps/sweeps.h"
#include "support/range.h"

/* An index with so few values counts through layers of ghosts or through components. */
enum { FEW = 4, MOST_PIECES = 16, NEAR = 8 };

static const int64_t farthest = 1 << 29;

/* ---- Sites ---- */

static bool has_values(const struct launch *launch, const struct sites *sites)
{
    for (uint32_t k = 0; k < sites->value_count; k++)
        if (!is_known_value(&sites->values[k], launch->arguments)) return false;
    return true;
}

static const struct sites *sites_of(const struct stencils *s, size_t n)
{
    const struct launch *launches = s->chain->launches;
    for (size_t k = n; k--;)
        if (launches[k].kernel == launches[n].kernel && s->launches[k].sites &&
            !memcmp(&launches[k].range, &launches[n].range, sizeof launches->range) &&
            has_values(&launches[n], s->launches[k].sites))
            return s->launches[k].sites;
    return jit_sites(s->memory, &launches[n]);
}

/* ---- Cutting ---- */

/* Whether two stores are to one place, in arrays that may differ. */
static bool go_together(const struct access_site *a, const struct access_site *b)
{
    int64_t longest = a->type.bytes;
    for (int k = 0; k < 3; k++) {
        if (a->offset.slopes[k] * b->type.bytes != b->offset.slopes[k] * a->type.bytes)
            return false;
        if (llabs(a->offset.slopes[k]) > longest) longest = llabs(a->offset.slopes[k]);
    }
    const int64_t apart = llabs(a->offset.first / a->type.bytes - b->offset.first / b->type.bytes);
    return apart <= NEAR || (longest > a->type.bytes && apart * a->type.bytes % longest == 0 &&
                             apart * a->type.bytes / longest <= NEAR);
}

static bool is_read_by_all(const struct stencils *s, size_t n)
{
    const struct sites *sites = s->launches[n].sites;
    const struct chain_array *arrays = s->chain->links[n].arrays;
    for (const struct access_site *a = sites->items; a < sites->items + sites->count; a++) {
        if (a->is_plain && sites->separable >> a->statement & 1) continue;
        for (size_t k = 0; k < s->chain->launches[n].kernel->array_count; k++)
            if (arrays[k].writes.is_used && arrays[k].object == arrays[a->array].object)
                return true;
    }
    return false;
}

/* Fills in the statements that each piece omits. Items are independent, so all of them may run one
 * statement before any runs the next. Only loops over edges gain by that. */
static int split_statements(const struct stencils *s, size_t n, bool is_small,
                            uint64_t omitted[MOST_PIECES])
{
    const struct sites *sites = s->launches[n].sites;
    omitted[0] = 0;
    if (!is_small || !sites->separable || is_read_by_all(s, n)) return 1;
    int count = 0;
    const struct access_site *leader = NULL, *last = NULL;
    for (const struct access_site *a = sites->items; a < sites->items + sites->count; a++) {
        if (!a->writes || (last && last->statement == a->statement)) continue;
        if (!leader || !go_together(leader, a)) {
            if (count == MOST_PIECES) break;
            leader = a;
            omitted[count++] = sites->separable;
        }
        omitted[count - 1] &= ~(UINT64_C(1) << a->statement);
        last = a;
    }
    uint64_t left = sites->separable;
    for (int k = 0; k < count; k++) left &= omitted[k];
    omitted[count - 1] &= ~left;
    return count;
}

static void add_piece(struct stencils *s, size_t n, const struct box *items, uint64_t omitted)
{
    const struct sites *sites = s->launches[n].sites;
    const weft_abi_kernel *kernel = s->chain->launches[n].kernel;
    struct piece piece = {n, omitted, .items = *items};
    for (size_t a = 0; a < kernel->array_count; a++) piece.reduces |= kernel->arrays[a].reduction;
    for (const struct access_site *a = sites->items; a < sites->items + sites->count; a++) {
        const struct chain_array *array = &s->chain->links[n].arrays[a->array];
        const struct box made = box_intersect(*items, &a->items);
        if (!(array->reads.is_used || array->writes.is_used) ||
            (a->is_plain && (box_is_empty(&made) || (omitted && omitted >> a->statement & 1))))
            continue;
        LIST_PUSH(s->memory, piece.taps, (struct tap){a, -1, .object = array->object});
    }
    LIST_PUSH(s->memory, s->pieces, piece);
}

static bool is_edge(const struct chain *chain, size_t n)
{
    for (size_t k = 0; k < chain->count; k++)
        if (range_items(&chain->launches[k].range) / FEW > range_items(&chain->launches[n].range))
            return true;
    return false;
}

static const char *cut(struct stencils *s, size_t n)
{
    const weft_range *range = &s->chain->launches[n].range;
    int64_t layers[3], count = 1;
    for (int k = 0; k < 3; k++) {
        if (range->lo[k] < -farthest || range->hi[k] > farthest) return "its indices are too large";
        const int64_t length = range->hi[k] - range->lo[k];
        count *= layers[k] = length <= FEW ? length : 1;
    }
    if (!(s->launches[n].sites = sites_of(s, n))) return "its IR cannot be read";
    if (!s->launches[n].sites->is_recomputable)
        return "it has an atomic, or reduces in a helper, so no item may run twice";
    uint64_t omitted[MOST_PIECES];
    const int splits = split_statements(s, n, is_edge(s->chain, n), omitted);
    if (count * splits > MOST_PIECES) return "it stores to too many places";
    for (int64_t p = 0; p < count * splits; p++) {
        struct box items;
        for (int64_t k = 0, rest = p % count; k < 3; rest /= layers[k++]) {
            items.lo[k] = range->lo[k] + rest % layers[k];
            items.hi[k] = layers[k] > 1 ? items.lo[k] + 1 : range->hi[k];
        }
        add_piece(s, n, &items, omitted[p / count]);
    }
    return NULL;
}

/* ---- Positions ---- */

/* Returns how far into the cell the address is. */
static int64_t find_cell(const struct field *f, int64_t address, int64_t cell[GRID_DIMENSIONS])
{
    int64_t rest = address - f->start - f->first[X] * f->pitch[X] - f->first[Y] * f->pitch[Y];
    for (int d = Z; d >= X; d--) {
        cell[d] = f->pitch[d] ? floor_divide(rest, f->pitch[d]) : 0;
        rest -= cell[d] * f->pitch[d];
        if (d < Z && f->pitch[d]) cell[d] += f->first[d];
    }
    return rest;
}

/* A flat loop that runs through whole rows, or whole planes. */
static bool place_flat(struct piece *p, const struct field *f, int64_t address)
{
    const int64_t items = box_length(&p->items, 0), slice = f->pitch[Z] / f->pitch[X];
    if (items % slice) return false;
    int64_t cell[GRID_DIMENSIONS], middle = f->pitch[Z] / 2;
    if (f->pitch[Y]) middle = (f->pitch[Z] / f->pitch[Y] / 2) * f->pitch[Y] + f->pitch[Y] / 2;
    find_cell(f, address + middle / f->pitch[X] * f->pitch[X], cell);
    const int64_t row = (f->pitch[Y] ? f->pitch[Y] : f->pitch[Z]) / f->pitch[X];
    const int64_t lengths[] = {row, slice / row, items / slice}, steps[] = {1, row, slice};
    for (int d = X; d <= Z; d++) {
        p->positions.lo[d] = cell[d] - (d < Z ? lengths[d] / 2 : 0);
        p->positions.hi[d] = p->positions.lo[d] + lengths[d];
        p->indices.steps[0][d] = steps[d];
        p->indices.first[0] -= steps[d] * p->positions.lo[d];
    }
    return true;
}

static bool place_by(const struct stencils *s, struct piece *p, const struct tap *tap)
{
    if (tap->field < 0 || !s->fields.items[tap->field].pitch[X]) return false;
    const struct field *f = &s->fields.items[tap->field];
    const struct launch *launch = &s->chain->launches[p->launch];
    const int64_t *slopes = tap->site->offset.slopes;
    p->indices = (struct index_map){0};
    memcpy(p->indices.first, p->items.lo, sizeof p->indices.first);
    if (f->pitch[Z] && slopes[0] == f->pitch[X] &&
        box_length(&p->items, 0) * slopes[0] > f->pitch[Z] &&
        box_volume(&p->items) == (double)box_length(&p->items, 0))
        return place_flat(p, f, site_address(launch, tap->site, p->items.lo));

    int64_t middle[3], cell[GRID_DIMENSIONS];
    for (int k = 0; k < 3; k++) middle[k] = p->items.lo[k] + box_length(&p->items, k) / 2;
    find_cell(f, site_address(launch, tap->site, middle), cell);
    for (int d = X; d <= Z; d++) p->positions.lo[d] = cell[d], p->positions.hi[d] = cell[d] + 1;
    for (int k = 0; k < 3; k++) {
        if (box_length(&p->items, k) == 1) continue;
        int d = X;
        while (d <= Z && f->pitch[d] != llabs(slopes[k])) d++;
        if (!slopes[k] || d > Z || box_length(&p->positions, d) > 1) return false;
        const int64_t sign = slopes[k] < 0 ? -1 : 1;
        p->positions.lo[d] -=
            sign > 0 ? middle[k] - p->items.lo[k] : p->items.hi[k] - 1 - middle[k];
        p->positions.hi[d] = p->positions.lo[d] + box_length(&p->items, k);
        p->indices.steps[k][d] = sign;
        p->indices.first[k] = middle[k] - sign * cell[d];
    }
    return true;
}

static bool is_written(const struct stencils *s, int field)
{
    FOR_EACH(piece, s->pieces)
        FOR_EACH(tap, piece->taps)
            if (tap->field == field && tap->site->writes) return true;
    return false;
}

/* A piece that only reduces goes with something that the chain writes. */
static bool place(const struct stencils *s, struct piece *p)
{
    FOR_EACH(tap, p->taps)
        if (tap->site->writes) return place_by(s, p, tap);
    FOR_EACH(tap, p->taps)
        if (is_written(s, tap->field) && place_by(s, p, tap)) return true;
    return false;
}

/* ---- Offsets ---- */

/* Those of the items that make a site. Returns whether they are exact. */
static bool find_positions(const struct piece *p, const struct access_site *site, struct box *found)
{
    const struct box items = box_intersect(p->items, &site->items);
    *found = p->positions;
    if (p->indices.steps[0][X] && p->indices.steps[0][Z]) return box_is_within(&p->items, &items);
    for (int k = 0; k < 3; k++)
        for (int d = X; d <= Z; d++) {
            const int64_t step = p->indices.steps[k][d];
            if (!step) continue;
            found->lo[d] =
                step * ((step > 0 ? items.lo[k] : items.hi[k] - 1) - p->indices.first[k]);
            found->hi[d] = found->lo[d] + box_length(&items, k);
        }
    return true;
}

static void find_offsets(const struct stencils *s, const struct piece *p, struct tap *tap)
{
    if (tap->field < 0 || !s->fields.items[tap->field].pitch[X]) return;
    const struct field *f = &s->fields.items[tap->field];
    const struct linear_form *form = &tap->site->offset;
    struct box at;
    tap->is_certain = find_positions(p, tap->site, &at) && tap->site->is_certain;
    int64_t middle[GRID_DIMENSIONS], item[3], cell[GRID_DIMENSIONS];
    memcpy(item, p->indices.first, sizeof item);
    for (int d = X; d <= Z; d++) {
        int64_t step = 0;
        middle[d] = at.lo[d] + box_length(&at, d) / 2;
        for (int k = 0; k < 3; k++) {
            item[k] += p->indices.steps[k][d] * middle[d];
            step += p->indices.steps[k][d] * form->slopes[k];
        }
        if (box_length(&at, d) > 1 && (!step || step != f->pitch[d])) return;
    }
    tap->component =
        find_cell(f, site_address(&s->chain->launches[p->launch], tap->site, item), cell);
    for (int d = X; d <= Z; d++)
        tap->offsets.lo[d] = cell[d] - middle[d], tap->offsets.hi[d] = tap->offsets.lo[d] + 1;
    for (int k = 0; k < form->spread_count; k++) {
        int d = Z;
        while (d >= X && (!f->pitch[d] || form->spreads[k].step % f->pitch[d])) d--;
        if (d < X) return;
        tap->offsets.hi[d] += form->spreads[k].step / f->pitch[d] * (form->spreads[k].count - 1);
    }
    for (int d = X; d <= Z; d++) {
        tap->cells.lo[d] = at.lo[d] + tap->offsets.lo[d];
        tap->cells.hi[d] = at.hi[d] + tap->offsets.hi[d] - 1;
        if (tap->offsets.lo[d] < -NEAR || tap->offsets.hi[d] > NEAR + 1 ||
            tap->cells.lo[d] < -farthest || tap->cells.hi[d] > farthest)
            return;
    }
    tap->is_stencil = true;
}

void stencils_find(struct stencils *s)
{
    s->launches = ARENA_ARRAY(s->memory, struct stencil_launch, s->chain->count);
    s->dead = ARENA_ARRAY(s->memory, struct dead_cells *, s->chain->count + 1);
    for (size_t n = 0; n < s->chain->count; n++) {
        struct stencil_launch *launch = &s->launches[n];
        launch->first_piece = s->pieces.count;
        launch->refusal = gpu_why_not_fused(s->chain->launches[n].kernel);
        if (!launch->refusal) launch->refusal = cut(s, n);
        launch->end_piece = s->pieces.count;
    }
    stencils_find_fields(s);
    FOR_EACH(piece, s->pieces) {
        if (place(s, piece))
            FOR_EACH(tap, piece->taps) find_offsets(s, piece, tap);
        else
            s->launches[piece->launch].refusal =
                "its items do not each store to a cell of their own";
    }
}
