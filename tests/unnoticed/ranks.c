/* MPI on two ranks, with data that is newer on the device and no call of Weft's for it. After each
 * case, the arrays must be free to stay on the device again. */
#include <mpi.h>

#include "data.h"

#define WORLD MPI_COMM_WORLD
#define WORD MPI_UINT32_T
#define NO_STATUS MPI_STATUS_IGNORE

enum { HALF = WORDS / 2, QUARTER = WORDS / 4, OLD = 77, WIDTH = 256 };

static int rank, peer;
static uint32_t *sent, *got, mine, theirs;

static uint32_t first_of(int some_rank)
{
    return some_rank == rank ? mine : theirs;
}

static void renew(void)
{
    static uint32_t round;
    round += 10;
    mine = round + rank, theirs = round + peer;
    data_renew(sent, mine);
    data_renew(got, OLD);
}

/* Whether `count` words at `to` are a rank's from `from`. */
static bool has(int to, int count, int some_rank, int from)
{
    const uint32_t first = first_of(some_rank) + from - to;
    return data_is_on_device(got, to, to + count, first) &&
           data_is_on_host(got, to, to + count, first);
}

static bool has_all(void)
{
    return has(0, WORDS, peer, 0);
}

static bool has_sums(int count, int from)
{
    for (int i = 0; i < count; i++)
        if (got[i] != mine + theirs + 2 * (from + i)) return false;
    return true;
}

/* ---- Point to point ---- */

static void blocking(int way)
{
    MPI_Message message;
    if (way == 0)
        MPI_Sendrecv(sent, WORDS, WORD, peer, 0, got, WORDS, WORD, peer, 0, WORLD, NO_STATUS);
    if (way == 1) {
        data_renew(got, mine);
        MPI_Sendrecv_replace(got, WORDS, WORD, peer, 0, peer, 0, WORLD, NO_STATUS);
    }
    for (int turn = 0; way > 1 && turn < 2; turn++) {
        if (turn == rank) {
            (way == 2 ? MPI_Send : MPI_Ssend)(sent, WORDS, WORD, peer, 0, WORLD);
        } else if (way == 2) {
            MPI_Recv(got, WORDS, WORD, peer, 0, WORLD, NO_STATUS);
        } else {
            MPI_Mprobe(peer, 0, WORLD, &message, NO_STATUS);
            MPI_Mrecv(got, WORDS, WORD, &message, NO_STATUS);
        }
    }
    REQUIRE(has_all());
}

enum { COMPLETIONS = 8 };

static void complete(int way, MPI_Request requests[2])
{
    MPI_Status statuses[2];
    for (int done = 0; done < 2;) {
        int flag = 1, count = 1, indices[2];
        switch (way) {
        case 0: MPI_Wait(&requests[done], NO_STATUS); break;
        case 1: MPI_Waitall(count = 2, requests, statuses); break;
        case 2: MPI_Waitany(2, requests, indices, NO_STATUS); break;
        case 3: MPI_Waitsome(2, requests, &count, indices, statuses); break;
        case 4: MPI_Test(&requests[done], &flag, NO_STATUS); break;
        case 5: MPI_Testall(count = 2, requests, &flag, statuses); break;
        case 6: MPI_Testany(2, requests, indices, &flag, NO_STATUS); break;
        default: MPI_Testsome(2, requests, &count, indices, statuses);
        }
        done += flag ? count : 0;
    }
}

/* A launch on the messages' own pages comes between their start and their end. */
static void overlap(int way, MPI_Request requests[2])
{
    data_renew_part(sent, HALF + 1, WORDS, 3);
    data_renew_part(got, HALF + 1, WORDS, 4);
    MPI_Barrier(WORLD);
    complete(way, requests);
    REQUIRE(has(0, HALF + 1, peer, 0) && data_is_on_host(got, HALF + 1, WORDS, 4));
}

static void immediate(int way)
{
    MPI_Request requests[2];
    MPI_Irecv(got, HALF + 1, WORD, peer, 0, WORLD, &requests[0]);
    (way % 2 ? MPI_Issend : MPI_Isend)(sent, HALF + 1, WORD, peer, 0, WORLD, &requests[1]);
    overlap(way, requests);
}

static void persistent(int way)
{
    MPI_Request requests[2];
    MPI_Recv_init(got, HALF + 1, WORD, peer, 0, WORLD, &requests[0]);
    MPI_Send_init(sent, HALF + 1, WORD, peer, 0, WORLD, &requests[1]);
    for (int step = 0; step < 2; step++) {
        REQUIRE(data_stays_away(sent) && data_stays_away(got));
        renew();
        if (step == 0) MPI_Startall(2, requests);
        if (step == 1) MPI_Start(&requests[0]), MPI_Start(&requests[1]);
        overlap(way, requests);
    }
    MPI_Request_free(&requests[0]), MPI_Request_free(&requests[1]);
}

/* ---- Derived types ---- */

static MPI_Datatype committed(MPI_Datatype type)
{
    MPI_Type_commit(&type);
    return type;
}

/* The kernel writes between the rows of a message that is under way. */
static void columns(int way)
{
    MPI_Datatype column;
    MPI_Request requests[2];
    MPI_Type_vector(WORDS / WIDTH, 1, WIDTH, WORD, &column);
    column = committed(column);
    MPI_Irecv(got, 1, column, peer, 0, WORLD, &requests[0]);
    MPI_Isend(sent + 1, 1, column, peer, 0, WORLD, &requests[1]);
    MPI_Type_free(&column);
    data_renew_inside(got, WIDTH, 4);
    complete(way, requests);
    REQUIRE(has(0, 1, peer, 1) && data_is_on_device(got, 1, WIDTH - 1, 4));
    REQUIRE(has(WORDS - WIDTH, 1, peer, WORDS - WIDTH + 1));
    for (uint32_t i = 0; i < WORDS; i++)
        REQUIRE(got[i] == i + (i % WIDTH == 0 ? theirs + 1 : i % WIDTH == WIDTH - 1 ? OLD : 4));
}

/* Types whose bytes lie far from the pointer: ahead of it, behind it, and at an address. */
static void offsets(int way)
{
    MPI_Datatype type;
    MPI_Aint offset = way == 0 ? 4 * HALF : -4 * HALF;
    if (way == 2) MPI_Get_address(sent + HALF, &offset);
    MPI_Type_create_hindexed_block(1, HALF, &offset, WORD, &type);
    type = committed(type);
    const void *start = way == 0 ? sent : way == 1 ? sent + WORDS : MPI_BOTTOM;
    MPI_Sendrecv(start, 1, type, peer, 0, got, HALF, WORD, peer, 0, WORLD, NO_STATUS);
    MPI_Type_free(&type);
    REQUIRE(has(0, HALF, peer, HALF));
}

/* ---- Collectives. Way 1 is the immediate form. ---- */

#define COLLECT(name, immediate, ...)                         \
    do {                                                      \
        MPI_Request request;                                  \
        renew();                                              \
        if (way == 0) MPI_##name(__VA_ARGS__);                \
        if (way == 1) MPI_##immediate(__VA_ARGS__, &request); \
        if (way == 1) MPI_Wait(&request, NO_STATUS);          \
    } while (0)

static const int counts[] = {QUARTER, QUARTER}, places[] = {3 * QUARTER, QUARTER};
static const int byte_places[] = {12 * QUARTER, 4 * QUARTER};

/* What a rank does not use is given a type that MPI would refuse. */
static void rooted(int way)
{
    const MPI_Datatype roots = rank == 1 ? WORD : MPI_DATATYPE_NULL;
    const int *root_counts = rank == 1 ? counts : NULL, *root_places = rank == 1 ? places : NULL;
    COLLECT(Bcast, Ibcast, rank == 1 ? sent : got, WORDS, WORD, 1, WORLD);
    REQUIRE(rank == 1 || has_all());
    COLLECT(Reduce, Ireduce, sent, got, WORDS, WORD, MPI_SUM, 1, WORLD);
    REQUIRE(rank == 0 || has_sums(WORDS, 0));
    COLLECT(Gather, Igather, sent, HALF, WORD, got, HALF, roots, 1, WORLD);
    REQUIRE(rank == 0 || (has(0, HALF, 0, 0) && has(HALF, HALF, 1, 0)));
    COLLECT(Gatherv, Igatherv, sent, QUARTER, WORD, got, root_counts, root_places, roots, 1, WORLD);
    REQUIRE(rank == 0 || has(places[0], QUARTER, 0, 0));
    COLLECT(Scatter, Iscatter, sent, HALF, roots, got, HALF, WORD, 1, WORLD);
    REQUIRE(has(0, HALF, 1, rank * HALF));
    COLLECT(Scatterv, Iscatterv, sent, root_counts, root_places, roots, got, QUARTER, WORD, 1,
            WORLD);
    REQUIRE(has(0, QUARTER, 1, places[rank]));
}

static void everyone(int way)
{
    const MPI_Datatype types[] = {WORD, WORD};
    COLLECT(Allreduce, Iallreduce, sent, got, WORDS, WORD, MPI_SUM, WORLD);
    REQUIRE(has_sums(WORDS, 0));
    COLLECT(Scan, Iscan, sent, got, WORDS, WORD, MPI_SUM, WORLD);
    REQUIRE(rank == 0 || has_sums(WORDS, 0));
    COLLECT(Exscan, Iexscan, sent, got, WORDS, WORD, MPI_SUM, WORLD);
    REQUIRE(rank == 0 || has_all());
    COLLECT(Reduce_scatter, Ireduce_scatter, sent, got, counts, WORD, MPI_SUM, WORLD);
    REQUIRE(has_sums(QUARTER, rank * QUARTER));
    COLLECT(Reduce_scatter_block, Ireduce_scatter_block, sent, got, HALF, WORD, MPI_SUM, WORLD);
    REQUIRE(has_sums(HALF, rank * HALF));
    COLLECT(Allgather, Iallgather, sent, HALF, WORD, got, HALF, WORD, WORLD);
    REQUIRE(has(peer * HALF, HALF, peer, 0));
    COLLECT(Allgather, Iallgather, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, sent, HALF, WORD, WORLD);
    REQUIRE(data_is_on_device(sent, peer * HALF, (peer + 1) * HALF, theirs));
    COLLECT(Allgatherv, Iallgatherv, sent, QUARTER, WORD, got, counts, places, WORD, WORLD);
    REQUIRE(has(places[peer], QUARTER, peer, 0));
    COLLECT(Alltoall, Ialltoall, sent, HALF, WORD, got, HALF, WORD, WORLD);
    REQUIRE(has(peer * HALF, HALF, peer, rank * HALF));
    COLLECT(Alltoallv, Ialltoallv, sent, counts, places, WORD, got, counts, places, WORD, WORLD);
    REQUIRE(has(places[peer], QUARTER, peer, places[rank]));
    COLLECT(Alltoallw, Ialltoallw, sent, counts, byte_places, types, got, counts, byte_places,
            types, WORLD);
    REQUIRE(has(places[peer], QUARTER, peer, places[rank]));
}

/* On a line, a rank's neighbour is in the place of its own number, and nothing is in the other. */
static void neighbours(int way)
{
    const MPI_Datatype types[] = {WORD, WORD};
    const MPI_Aint bytes[] = {byte_places[0], byte_places[1]};
    MPI_Comm line;
    MPI_Cart_create(WORLD, 1, (int[]){2}, (int[]){0}, 0, &line);
    COLLECT(Neighbor_allgather, Ineighbor_allgather, sent, HALF, WORD, got, HALF, WORD, line);
    REQUIRE(has(peer * HALF, HALF, peer, 0));
    COLLECT(Neighbor_allgatherv, Ineighbor_allgatherv, sent, QUARTER, WORD, got, counts, places,
            WORD, line);
    REQUIRE(has(places[peer], QUARTER, peer, 0));
    COLLECT(Neighbor_alltoall, Ineighbor_alltoall, sent, HALF, WORD, got, HALF, WORD, line);
    REQUIRE(has(peer * HALF, HALF, peer, rank * HALF));
    COLLECT(Neighbor_alltoallv, Ineighbor_alltoallv, sent, counts, places, WORD, got, counts,
            places, WORD, line);
    REQUIRE(has(places[peer], QUARTER, peer, places[rank]));
    COLLECT(Neighbor_alltoallw, Ineighbor_alltoallw, sent, counts, bytes, types, got, counts, bytes,
            types, line);
    REQUIRE(has(places[peer], QUARTER, peer, places[rank]));
    MPI_Comm_free(&line);
}

static void two_groups(int way)
{
    MPI_Comm bridge;
    const int root = rank == 0 ? MPI_ROOT : 0;
    MPI_Intercomm_create(MPI_COMM_SELF, 0, WORLD, peer, 0, &bridge);
    COLLECT(Bcast, Ibcast, rank == 0 ? sent : got, WORDS, WORD, root, bridge);
    REQUIRE(rank == 0 || has_all());
    COLLECT(Gather, Igather, sent, WORDS, WORD, got, WORDS, WORD, root, bridge);
    REQUIRE(rank == 1 || has_all());
    MPI_Comm_free(&bridge);
}

#if MPI_VERSION >= 4
static void newer_forms(int way)
{
    MPI_Request request;
    const MPI_Count large[] = {QUARTER, QUARTER};
    const MPI_Aint at[] = {places[0], places[1]};
    MPI_Alltoallv_init_c(sent, large, at, WORD, got, large, at, WORD, WORLD, MPI_INFO_NULL,
                         &request);
    renew();
    MPI_Start(&request);
    MPI_Wait(&request, NO_STATUS);
    REQUIRE(has(places[peer], QUARTER, peer, places[rank]));
    MPI_Request_free(&request);

    if (rank == way) MPI_Psend_init(sent, 2, HALF, WORD, peer, 0, WORLD, MPI_INFO_NULL, &request);
    if (rank != way) MPI_Precv_init(got, 2, HALF, WORD, peer, 0, WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    if (rank == way) data_renew(sent, mine + 5), MPI_Pready_range(0, 1, request);
    MPI_Wait(&request, NO_STATUS);
    REQUIRE(rank == way || data_is_on_device(got, 0, WORDS, theirs + 5));
    MPI_Request_free(&request);
}
#endif

/* ---- Windows and files ---- */

/* Launches write a window long after it was made. Way 0 puts, and the others get. */
static void windows(int way)
{
    MPI_Win window;
    MPI_Request request;
    MPI_Win_create(way ? sent : got, BYTES, 4, MPI_INFO_NULL, WORLD, &window);
    for (int step = 0; step < 2; step++) {
        renew();
        if (way < 2) MPI_Win_fence(0, window);
        if (way >= 2) MPI_Barrier(WORLD), MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, window);
        for (int at = 0; at < WORDS; at += WORDS / 16) {
            const int n = WORDS / 16;
            if (way == 0) MPI_Put(sent + at, n, WORD, peer, at, n, WORD, window);
            if (way == 1 || way == 2) MPI_Get(got + at, n, WORD, peer, at, n, WORD, window);
            if (way == 3) MPI_Rget(got + at, n, WORD, peer, at, n, WORD, window, &request);
            if (way == 3) MPI_Wait(&request, NO_STATUS);
        }
        if (way < 2) MPI_Win_fence(0, window);
        if (way >= 2) MPI_Win_unlock(peer, window), MPI_Barrier(WORLD);
        REQUIRE(has_all() && data_stays_away(way ? got : sent));
    }
    MPI_Win_free(&window);
}

static void files(int way)
{
    const MPI_Offset own = (MPI_Offset)rank * BYTES, other = (MPI_Offset)peer * BYTES;
    const int mode = MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
    MPI_File file;
    MPI_Request request;
    REQUIRE(MPI_File_open(WORLD, "ranks.data", mode, MPI_INFO_NULL, &file) == MPI_SUCCESS);
    if (way == 0) MPI_File_write_at_all(file, own, sent, WORDS, WORD, NO_STATUS);
    if (way == 1) MPI_File_iwrite_at(file, own, sent, WORDS, WORD, &request);
    if (way == 1) MPI_Wait(&request, NO_STATUS);
    if (way == 2) MPI_File_write_at_all_begin(file, own, sent, WORDS, WORD);
    if (way == 2) MPI_File_write_at_all_end(file, sent, NO_STATUS);
    MPI_File_sync(file), MPI_Barrier(WORLD), MPI_File_sync(file);
    if (way == 0) MPI_File_read_at(file, other, got, WORDS, WORD, NO_STATUS);
    if (way == 1) MPI_File_iread_at(file, other, got, WORDS, WORD, &request);
    if (way == 1) MPI_Wait(&request, NO_STATUS);
    if (way == 2) MPI_File_read_at_all_begin(file, other, got, WORDS, WORD);
    if (way == 2) MPI_File_read_at_all_end(file, got, NO_STATUS);
    MPI_File_close(&file);
    REQUIRE(has_all());
}

/* ---- Errors, and a request that is never waited for ---- */

static void refusals(int way)
{
    MPI_Request request;
    MPI_Comm lenient;
    MPI_Comm_dup(WORLD, &lenient);
    MPI_Comm_set_errhandler(lenient, MPI_ERRORS_RETURN);
    REQUIRE(MPI_Send(sent, 1, MPI_DATATYPE_NULL, peer, 0, lenient) != MPI_SUCCESS);
    REQUIRE(MPI_Send(sent, -1, WORD, peer, 0, lenient) != MPI_SUCCESS);
    REQUIRE(MPI_Isend(sent, WORDS, WORD, 99, 0, lenient, &request) != MPI_SUCCESS);
    MPI_Irecv(got, WORDS, WORD, peer, 0, lenient, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, NO_STATUS);
    MPI_Comm_free(&lenient);
}

static void send_and_forget(void)
{
    MPI_Request request;
    renew();
    MPI_Isend(sent, HALF + 1, WORD, peer, 0, WORLD, &request);
    MPI_Request_free(&request);
    data_renew_part(sent, HALF + 1, WORDS, 3);
    MPI_Barrier(WORLD);
    MPI_Recv(got, HALF + 1, WORD, peer, 0, WORLD, NO_STATUS);
    REQUIRE(has(0, HALF + 1, peer, 0));
    MPI_Barrier(WORLD);
}

static void run(const char *name, void (*test)(int way), int ways)
{
    for (int way = 0; way < ways; way++) {
        if (rank == 0) printf("%s %d\n", name, way), fflush(stdout);
        renew();
        test(way);
        REQUIRE(data_stays_away(sent) && data_stays_away(got));
    }
}

#define RUN(test, ways) run(#test, test, ways)

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &rank);
    peer = 1 - rank;
    sent = data_new(0), got = data_new(0);
    RUN(blocking, 4);
    RUN(immediate, COMPLETIONS);
    RUN(persistent, COMPLETIONS);
    RUN(columns, 2);
    RUN(offsets, 3);
    RUN(rooted, 2);
    RUN(everyone, 2);
    RUN(neighbours, 2);
    RUN(two_groups, 2);
#if MPI_VERSION >= 4
    RUN(newer_forms, 2);
#endif
    RUN(windows, 4);
    RUN(files, 3);
    RUN(refusals, 1);
    send_and_forget();
    return MPI_Finalize();
}
