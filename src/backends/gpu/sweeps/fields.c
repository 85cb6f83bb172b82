/* Finds the rows and planes of the memory that a chain touches. Sites whose bytes overlap share a
 * field, which takes its pitches from the one that moves in most dimensions. Those are guesses: a
 * site that does not follow them is no stencil. */
#include <string.h>

#include "backends/gpu/sweeps/sweeps.h"

/* An array with no more layers than this before its first row is taken to start with them. */
enum { MOST_GHOSTS = 8 };

struct member {
    struct tap *tap;
    const struct piece *piece;
    struct box items;
    int64_t pointer, low, high;
    int rank;
    int64_t steps[GRID_DIMENSIONS], counts[GRID_DIMENSIONS]; /* shortest step first */
};

int64_t launch_pointer(const struct launch *launch, uint32_t array)
{
    int64_t pointer;
    memcpy(&pointer, (const char *)launch->arguments + launch->kernel->arrays[array].offset,
           sizeof pointer);
    return pointer;
}

int64_t site_address(const struct launch *launch, const struct access_site *site,
                     const int64_t item[3])
{
    int64_t address = launch_pointer(launch, site->array) + site->offset.first;
    for (int k = 0; k < 3; k++) address += site->offset.slopes[k] * item[k];
    return address;
}

static struct member member_of(const struct launch *launch, const struct piece *piece,
                               struct tap *tap)
{
    const struct linear_form *form = &tap->site->offset;
    struct member m = {tap, piece, box_intersect(piece->items, &tap->site->items),
                       .pointer = launch_pointer(launch, tap->site->array)};
    m.low = site_address(launch, tap->site, m.items.lo);
    m.high = m.low + tap->site->type.bytes;
    for (int k = 0; k < 3; k++) {
        const int64_t travel = form->slopes[k] * (box_length(&m.items, k) - 1);
        *(travel < 0 ? &m.low : &m.high) += travel;
        if (!travel) continue;
        int at = m.rank++;
        for (; at && m.steps[at - 1] > llabs(form->slopes[k]); at--)
            m.steps[at] = m.steps[at - 1], m.counts[at] = m.counts[at - 1];
        m.steps[at] = llabs(form->slopes[k]), m.counts[at] = box_length(&m.items, k);
    }
    for (int k = 0; k < form->spread_count; k++)
        m.high += form->spreads[k].step * (form->spreads[k].count - 1);
    return m;
}

static int by_address(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    return (a->low > b->low) - (a->low < b->low);
}

/* A store is at the centre of its stencil. */
static bool says_more(const struct member *a, const struct member *b)
{
    if (a->rank != b->rank) return a->rank > b->rank;
    return box_volume(&a->items) * (1 + a->tap->site->writes) >
           box_volume(&b->items) * (1 + b->tap->site->writes);
}

/* Cells count from the array's pointer, so that arrays of one shape agree. The best site lies in
 * the middle of its rows and planes. */
static void lay_out(struct field *f, const struct member *best)
{
    static const int dimensions[][GRID_DIMENSIONS] = {{X}, {X}, {X, Z}, {X, Y, Z}};
    const int *d = dimensions[best->rank];
    for (int n = 1; n < best->rank; n++)
        if (best->steps[n] % best->steps[n - 1] || best->steps[n] == best->steps[n - 1]) return;
    f->pitch[X] = f->type.bytes;
    for (int n = 0; n < best->rank; n++) f->pitch[d[n]] = best->steps[n];

    const int64_t outer = f->pitch[d[best->rank ? best->rank - 1 : 0]];
    const int64_t layers = floor_divide(f->low - best->pointer, outer);
    f->start = best->pointer + (llabs(layers) > MOST_GHOSTS ? layers * outer : 0);
    int64_t rest = best->low - f->start;
    for (int n = best->rank - 2; n >= 0; n--) {
        const int64_t whole = best->steps[n + 1], length = whole / best->steps[n];
        const int64_t half = best->counts[n] / 2 * best->steps[n];
        rest -= floor_divide(rest + half, whole) * whole;
        f->first[n] = floor_divide(rest, best->steps[n]) - (length - best->counts[n]) / 2;
    }
}

/* Members that lie side by side, and will share a field. */
struct cluster {
    struct member *first, *end;
    const struct member *best;
    int64_t high;
};

static void absorb(struct cluster *c, const struct cluster *next)
{
    c->end = next->end;
    if (next->high > c->high) c->high = next->high;
    if (says_more(next->best, c->best)) c->best = next->best;
}

/* A layer of ghosts that no stencil reads still belongs to the array beside it. */
static bool are_neighbours(const struct cluster *a, const struct cluster *b)
{
    const struct member *larger = a->best->rank > b->best->rank ? a->best : b->best;
    return a->best->rank != b->best->rank && a->best->pointer == b->best->pointer &&
           b->first->low - a->high <= MOST_GHOSTS / 2 * larger->steps[larger->rank - 1];
}

static void add_field(struct stencils *s, const struct cluster *c)
{
    const struct tap *model = c->best->tap;
    struct field f = {c->first->low, c->high, model->object, .type = model->site->type};
    bool is_regular = c->best->steps[0] % f.type.bytes == 0;
    for (const struct member *m = c->first; m < c->end; m++) {
        m->tap->field = s->fields.count;
        is_regular &= !memcmp(&m->tap->site->type, &f.type, sizeof f.type) &&
                      m->tap->object == f.object && (m->low - f.low) % f.type.bytes == 0 &&
                      (m->pointer - f.low) % f.type.bytes == 0;
    }
    if (is_regular) lay_out(&f, c->best);
    LIST_PUSH(s->memory, s->fields, f);
}

/* A flat loop lends the rows of one of its arrays to those that have none. */
static void lend_rows(struct stencils *s, const struct piece *piece)
{
    if (box_length(&piece->items, 1) > 1 || box_length(&piece->items, 2) > 1) return;
    const struct field *lender = NULL;
    FOR_EACH(tap, piece->taps) {
        const struct field *f = tap->field < 0 ? NULL : &s->fields.items[tap->field];
        if (f && f->pitch[Z] && tap->site->offset.slopes[0] == f->pitch[X] &&
            box_length(&piece->items, 0) > 2 * (f->pitch[Z] / f->pitch[X]))
            lender = f;
    }
    FOR_EACH(tap, piece->taps) {
        struct field *f = tap->field < 0 ? NULL : &s->fields.items[tap->field];
        if (!lender || !f || f->pitch[Z] || tap->site->offset.slopes[0] != f->pitch[X]) continue;
        for (int d = Y; d <= Z; d++)
            f->pitch[d] = lender->pitch[d] / lender->pitch[X] * f->pitch[X];
        memcpy(f->first, lender->first, sizeof f->first);
    }
}

void stencils_find_fields(struct stencils *s)
{
    LIST(struct member) members = {0};
    FOR_EACH(piece, s->pieces)
        FOR_EACH(tap, piece->taps)
            if (tap->site->is_plain)
                LIST_PUSH(s->memory, members,
                          member_of(&s->chain->launches[piece->launch], piece, tap));
    if (members.count) qsort(members.items, members.count, sizeof *members.items, by_address);
    LIST(struct cluster) clusters = {0};
    FOR_EACH(m, members) {
        const struct cluster alone = {m, m + 1, m, m->high};
        if (clusters.count && m->low < clusters.items[clusters.count - 1].high)
            absorb(&clusters.items[clusters.count - 1], &alone);
        else
            LIST_PUSH(s->memory, clusters, alone);
    }
    for (int k = 0; k < clusters.count;) {
        struct cluster whole = clusters.items[k++];
        while (k < clusters.count && are_neighbours(&whole, &clusters.items[k]))
            absorb(&whole, &clusters.items[k++]);
        add_field(s, &whole);
    }
    FOR_EACH(piece, s->pieces) lend_rows(s, piece);
}

bool cells_alias(const struct field *f, const struct box *a, const struct box *b)
{
    if (!f->pitch[Z]) return false;
    const int64_t row = (f->pitch[Y] ? f->pitch[Y] : f->pitch[Z]) / f->pitch[X];
    const int64_t plane = f->pitch[Y] ? f->pitch[Z] / f->pitch[Y] : 0;
    struct box hull = *a;
    box_join(&hull, b);
    if (box_length(&hull, X) <= row && (!plane || box_length(&hull, Y) <= plane)) return false;
    if (box_length(&hull, X) > 2 * row || (plane && box_length(&hull, Y) >= 2 * plane)) return true;
    for (int rows = -1; rows <= 1; rows++)
        for (int planes = -(plane > 0); planes <= (plane > 0); planes++) {
            const int64_t shift[] = {rows * row, plane ? planes * plane - rows : 0,
                                     plane ? -planes : -rows};
            struct box renamed = *b;
            for (int d = X; d <= Z; d++) renamed.lo[d] += shift[d], renamed.hi[d] += shift[d];
            if ((rows || planes) && boxes_meet(a, &renamed)) return true;
        }
    return false;
}
