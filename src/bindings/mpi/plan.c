/* Who sends what to whom. Along one dimension, a rank's cells and ghosts fall into stretches that
 * each have one owner. A piece is one stretch of each dimension. Nothing assumes that the owner is
 * the next rank, or another rank at all, so deep halos, thin parts and periodic edges are not
 * special. */
#include "internal.h"

typedef struct {
    int receiver, owner;      /* coordinates */
    int64_t to, from, length; /* in their arrays */
} stretch;

typedef struct {
    stretch *items;
    size_t count;
} stretches;

/* The stretch that starts at `cell`, which may lie outside the mesh. */
static stretch stretch_at(const grid *g, int d, int depth, int receiver, int64_t cell)
{
    const int64_t lo = g->cells.lo[d], hi = g->cells.hi[d],
                  last = part_start(g, d, receiver + 1) + depth;
    const int64_t image =
        g->periodic[d] ? lo + ((cell - lo) % (hi - lo) + hi - lo) % (hi - lo) : cell;
    const int owner = image < lo ? 0 : image >= hi ? g->ranks[d] - 1 : owner_of(g, d, image);
    const bool owns_edge = !g->periodic[d] && owner == g->ranks[d] - 1;
    const int64_t owned = part_start(g, d, owner + 1) + (owns_edge ? depth : 0) - image;
    return (stretch){receiver, owner, cell - part_start(g, d, receiver) + depth,
                     image - part_start(g, d, owner) + depth,
                     owned < last - cell ? owned : last - cell};
}

/* Those that this rank owns, or those that it receives. With no `items`, it only counts them. */
static size_t find_stretches(const grid *g, int d, int depth, bool outgoing, stretch *items)
{
    size_t count = 0;
    const int end = outgoing ? g->ranks[d] : g->own[d] + 1;
    for (int receiver = outgoing ? 0 : g->own[d]; receiver < end; receiver++)
        for (int64_t cell = part_start(g, d, receiver) - depth;
             cell < part_start(g, d, receiver + 1) + depth;) {
            const stretch s = stretch_at(g, d, depth, receiver, cell);
            cell += s.length;
            if (outgoing && s.owner != g->own[d]) continue;
            if (items) items[count] = s;
            count++;
        }
    return count;
}

/* Returns false for the rank's own cells, which go nowhere. */
static bool make_piece(const grid *g, const stretches along[3], size_t number, bool outgoing,
                       piece *made)
{
    bool moves = false;
    *made = (piece){.order = (int)number};
    for (int d = 0, weight = 1; d < 3; number /= along[d].count, weight *= g->ranks[d++]) {
        const stretch *s = &along[d].items[number % along[d].count];
        made->peer += weight * (outgoing ? s->receiver : s->owner);
        made->here[d] = outgoing ? s->from : s->to;
        made->there[d] = outgoing ? s->to : s->from;
        made->length[d] = s->length;
        moves |= s->receiver != s->owner || s->from != s->to;
    }
    return moves;
}

static int by_peer(const void *left, const void *right)
{
    const piece *a = left, *b = right;
    return a->peer != b->peer ? a->peer - b->peer : a->order - b->order;
}

weft_status list_pieces(const grid *g, int depth, bool outgoing, piece **pieces, size_t *count)
{
    enum { MOST_PIECES = 1 << 20 };
    stretches along[3];
    double all = 1;
    bool has_memory = true;
    for (int d = 0; d < 3; d++) {
        const int footprint = d < g->cells.dimensions ? depth : 0;
        along[d].count = find_stretches(g, d, footprint, outgoing, NULL);
        along[d].items = malloc(along[d].count * sizeof(stretch));
        has_memory &= along[d].items != NULL;
        if (along[d].items) find_stretches(g, d, footprint, outgoing, along[d].items);
        all *= (double)along[d].count;
    }
    *pieces = has_memory && all <= MOST_PIECES ? malloc((size_t)all * sizeof **pieces) : NULL;
    *count = 0;
    for (size_t number = 0; *pieces && number < (size_t)all; number++)
        *count += make_piece(g, along, number, outgoing, *pieces + *count);
    for (int d = 0; d < 3; d++) free(along[d].items);
    if (all > MOST_PIECES)
        return weft_error_set(
            WEFT_ERROR_INVALID,
            "weft_mpi_halo_create: a depth of %d spans over %d parts of this mesh", depth,
            MOST_PIECES);
    if (!*pieces) return out_of_memory("weft_mpi_halo_create");
    qsort(*pieces, *count, sizeof **pieces, by_peer);
    return WEFT_OK;
}
