/* From a call's arguments to its bytes. */
#include "runtime/interpose/mpi_ranges.h"

struct message {
    word start;
    bool writes, has_count, has_type;
    int64_t count;
    word type;
    word counts, displacements, types; /* arrays, or 0 */
    char displacement_letter;
    int64_t peers; /* 0 if this rank does not use the buffer */
};

struct call {
    struct message messages[MPI_MOST_BUFFERS];
    int count, root;
    word communicator;
    bool is_large;
};

/* ---- Arguments ---- */

static int64_t integer_at(word array, int64_t index, bool is_large)
{
    return is_large ? ((const int64_t *)array)[index] : ((const int *)array)[index];
}

static void describe(struct message *message, char letter, word argument, bool is_large)
{
    switch (letter) {
    case 'p': message->peers = (int)argument; break;
    case 'n':
    case 'L':
    case 'N':
        if (message->has_count) break;
        message->has_count = true;
        message->counts = letter == 'N' ? argument : 0;
        message->count = letter == 'N'               ? 0
                         : letter == 'L' || is_large ? (int64_t)argument
                                                     : (int)argument;
        break;
    case 'D':
    case 'B':
    case 'A':
        if (message->has_type) break;
        message->displacements = argument;
        message->displacement_letter = letter;
        break;
    case 't':
    case 'T':
        if (message->has_type) break;
        message->has_type = true;
        message->types = letter == 'T' ? argument : 0;
        message->type = letter == 'T' ? 0 : mpi_handle(argument);
        break;
    }
}

static void read_call(const struct mpi_shape *shape, const word *arguments, struct call *call)
{
    call->count = call->root = 0;
    call->communicator = 0;
    call->is_large = shape->is_large;
    for (const char *letter = shape->signature; *letter; letter++, arguments++) {
        if (*letter == 'r' || *letter == 'w')
            call->messages[call->count++] = (struct message){
                .start = *arguments, .writes = *letter == 'w', .count = 1, .peers = 1};
        else if (*letter == 'o')
            call->root = (int)*arguments;
        else if (*letter == 'c')
            call->communicator = mpi_handle(*arguments);
        else if (*letter != '.')
            for (int m = 0; m < call->count; m++)
                describe(&call->messages[m], *letter, *arguments, shape->is_large);
    }
}

/* ---- Collectives ---- */

static void count_neighbours(word communicator, int rank, int *in, int *out)
{
    int topology = 0, unused;
    *in = *out = 0;
    mpi.topo_test(communicator, &topology);
    if (topology == mpi.distributed_graph) {
        mpi.dist_graph_neighbors_count(communicator, in, out, &unused);
    } else if (topology == mpi.graph) {
        mpi.graph_neighbors_count(communicator, rank, in);
        *out = *in;
    } else if (topology == mpi.cartesian) {
        mpi.cartdim_get(communicator, in);
        *out = *in *= 2;
    }
}

/* Every rank's share is sent, and its own comes back. In place, one buffer holds them all. */
static void share_out(struct call *call, int rank, int size)
{
    struct message *sent = &call->messages[0], *received = &call->messages[1];
    int64_t total = sent->count * size;
    for (int r = 0; sent->counts && r < size; r++)
        total += integer_at(sent->counts, r, call->is_large);
    if (sent->start == mpi.in_place)
        received->count = total;
    else if (sent->counts)
        received->count = integer_at(sent->counts, rank, call->is_large);
    sent->count = total;
    sent->counts = received->counts = 0;
}

/* Between two groups, the root's own group takes no other part. */
static void count_peers(struct call *call, enum mpi_pattern pattern)
{
    int is_inter = 0, rank = 0, size = 0, in = 1, out = 1;
    mpi.comm_test_inter(call->communicator, &is_inter);
    mpi.comm_rank(call->communicator, &rank);
    mpi.comm_size(call->communicator, &size);
    int peers = size;
    if (is_inter) mpi.comm_remote_size(call->communicator, &peers);
    const bool is_root = call->root == (is_inter ? mpi.root : rank);
    const bool is_leaf = call->root >= 0;
    switch (pattern) {
    case PLAIN: break;
    case BROADCAST:
        out = is_root || is_leaf;
        call->messages[0].writes = !is_root;
        break;
    case REDUCE: out = is_leaf, in = is_root; break;
    case GATHER: out = is_leaf, in = is_root ? peers : 0; break;
    case SCATTER: out = is_root ? peers : 0, in = is_leaf; break;
    case ALL_GATHER: in = peers; break;
    case ALL_TO_ALL: out = in = peers; break;
    case NEIGHBOUR_GATHER:
        count_neighbours(call->communicator, rank, &in, &out);
        out = out > 0;
        break;
    case NEIGHBOUR_TO_ALL: count_neighbours(call->communicator, rank, &in, &out); break;
    case REDUCE_SCATTER: share_out(call, rank, size); break;
    }
    call->messages[0].peers = out;
    call->messages[1].peers = in;
}

/* ---- Bytes ---- */

struct layout {
    word type;
    intptr_t stride, low, bytes;
};

/* A wrong type is left for the call itself to report. */
static bool measure(word type, struct layout *layout)
{
    intptr_t unused;
    if (!type || type == mpi.null_type) return false;
    if (type == layout->type) return true;
    if (mpi.type_get_extent(type, &unused, &layout->stride) != MPI_OK ||
        mpi.type_get_true_extent(type, &layout->low, &layout->bytes) != MPI_OK)
        return false;
    layout->type = type;
    return true;
}

/* A stride may be negative. The sums wrap round, as the addresses do. */
static void include(struct host_range *range, word start, int64_t count,
                    const struct layout *layout)
{
    const word first = start + (word)layout->low;
    const word last = first + (word)(count - 1) * (word)layout->stride;
    const word low = layout->stride < 0 ? last : first;
    const word high = (layout->stride < 0 ? first : last) + (word)layout->bytes;
    if (low < range->start) range->start = low;
    if (high > range->end) range->end = high;
}

static struct host_range range_of(const struct message *message, bool is_large)
{
    struct host_range range = {.start = UINTPTR_MAX, .writes = message->writes};
    struct layout layout = {0};
    if (message->start == mpi.in_place || message->peers <= 0) return range;
    if (!message->counts) {
        if (message->count > 0 && measure(message->type, &layout))
            include(&range, message->start, message->count * message->peers, &layout);
        return range;
    }
    for (int64_t p = 0; message->displacements && p < message->peers; p++) {
        const int64_t count = integer_at(message->counts, p, is_large);
        const word type = message->types ? mpi_handle_at(message->types, p) : message->type;
        if (count <= 0 || !measure(type, &layout)) continue;
        const char letter = message->displacement_letter;
        const word offset = integer_at(message->displacements, p, is_large || letter == 'A');
        include(&range, message->start + offset * (letter == 'D' ? layout.stride : 1), count,
                &layout);
    }
    return range;
}

int mpi_find_ranges(const struct mpi_shape *shape, const word *arguments, struct host_range *ranges)
{
    struct call call;
    int count = 0;
    read_call(shape, arguments, &call);
    if (shape->pattern != PLAIN) {
        if (!call.communicator || call.communicator == mpi.null_communicator) return 0;
        count_peers(&call, shape->pattern);
    }
    for (int m = 0; m < call.count; m++) {
        ranges[count] = range_of(&call.messages[m], call.is_large);
        count += ranges[count].start < ranges[count].end;
    }
    return count;
}
