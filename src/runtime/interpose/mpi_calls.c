/* The table of MPI's calls. mpi_ranges.h and mpi_calls.h explain the signatures. Calls that only
 * copy within the rank, such as MPI_Pack, fault as any code does and need no row. */
#include "runtime/interpose/mpi_calls.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "runtime/interpose/clocks.h"

// clang-format off

/* ---- Entries, which gather a call's arguments ---- */

#define WORDS_1(X) X(a)
#define WORDS_2(X) WORDS_1(X), X(b)
#define WORDS_3(X) WORDS_2(X), X(c)
#define WORDS_4(X) WORDS_3(X), X(d)
#define WORDS_5(X) WORDS_4(X), X(e)
#define WORDS_6(X) WORDS_5(X), X(f)
#define WORDS_7(X) WORDS_6(X), X(g)
#define WORDS_8(X) WORDS_7(X), X(h)
#define WORDS_9(X) WORDS_8(X), X(i)
#define WORDS_10(X) WORDS_9(X), X(j)
#define WORDS_11(X) WORDS_10(X), X(k)
#define WORDS_12(X) WORDS_11(X), X(l)
#define WORDS_13(X) WORDS_12(X), X(m)
#define AS_PARAMETER(name) word name
#define AS_ARGUMENT(name) name

// NOLINTBEGIN(bugprone-macro-parentheses)
#define ENTRY(name, wrapper, pattern, is_large, count, signature)                             \
    _Static_assert(sizeof signature == (count) + 1, #name " has a letter for each argument"); \
    static struct mpi_call call_##name;                                                       \
    static int enter_##name(WORDS_##count(AS_PARAMETER))                                      \
    {                                                                                         \
        return wrapper(&call_##name, (word[MPI_MOST_ARGUMENTS]){WORDS_##count(AS_ARGUMENT)}); \
    }                                                                                         \
    static struct mpi_call call_##name = {                                                    \
        "P" #name, (any_function)enter_##name, NULL, {signature, pattern, is_large}};         \
    static struct mpi_call *const entry_##name                                                \
        __attribute__((used, section("weft_mpi_calls"))) = &call_##name;
// NOLINTEND(bugprone-macro-parentheses)

/* A call; one that has a form for large counts too; and families of them. */
#define CALL(name, wrapper, count, signature) ENTRY(MPI_##name, wrapper, PLAIN, false, count, signature)
#define SHAPED(name, wrapper, pattern, count, signature)         \
    ENTRY(MPI_##name, wrapper, pattern, false, count, signature) \
    ENTRY(MPI_##name##_c, wrapper, pattern, true, count, signature)
#define COUNTED(name, wrapper, count, signature) SHAPED(name, wrapper, PLAIN, count, signature)

#define SEND(name, immediate)                        \
    COUNTED(name, mpi_block, 6, "rnt...")            \
    COUNTED(immediate, mpi_begin_request, 7, "rnt...q") \
    COUNTED(name##_init, mpi_begin_request, 7, "rnt...Q")

/* The counts are those of its blocking, immediate and persistent forms. */
#define COLLECTIVE(name, immediate, pattern, count, count_1, count_2, signature)  \
    SHAPED(name, mpi_block, pattern, count, signature)                            \
    SHAPED(immediate, mpi_begin_request, pattern, count_1, signature "q")         \
    SHAPED(name##_init, mpi_begin_request, pattern, count_2, signature ".Q")      \
    ENTRY(MPIX_##name##_init, mpi_begin_request, pattern, false, count_2, signature ".Q")

#define FILE_ACCESS(verb, buffer)                                                \
    COUNTED(File_##verb, mpi_block, 5, "." buffer "nt.")                         \
    COUNTED(File_##verb##_all, mpi_block, 5, "." buffer "nt.")                   \
    COUNTED(File_##verb##_shared, mpi_block, 5, "." buffer "nt.")                \
    COUNTED(File_##verb##_ordered, mpi_block, 5, "." buffer "nt.")               \
    COUNTED(File_##verb##_at, mpi_block, 6, ".." buffer "nt.")                   \
    COUNTED(File_##verb##_at_all, mpi_block, 6, ".." buffer "nt.")               \
    COUNTED(File_i##verb, mpi_begin_request, 5, "." buffer "ntq")                \
    COUNTED(File_i##verb##_all, mpi_begin_request, 5, "." buffer "ntq")          \
    COUNTED(File_i##verb##_shared, mpi_begin_request, 5, "." buffer "ntq")       \
    COUNTED(File_i##verb##_at, mpi_begin_request, 6, ".." buffer "ntq")          \
    COUNTED(File_i##verb##_at_all, mpi_begin_request, 6, ".." buffer "ntq")      \
    COUNTED(File_##verb##_all_begin, mpi_begin_access, 4, "F" buffer "nt")       \
    COUNTED(File_##verb##_ordered_begin, mpi_begin_access, 4, "F" buffer "nt")   \
    COUNTED(File_##verb##_at_all_begin, mpi_begin_access, 5, "F." buffer "nt")   \
    CALL(File_##verb##_all_end, mpi_end_accesses, 3, "F..")                      \
    CALL(File_##verb##_ordered_end, mpi_end_accesses, 3, "F..")                  \
    CALL(File_##verb##_at_all_end, mpi_end_accesses, 3, "F..")

/* ---- Point to point ---- */

SEND(Send, Isend)
SEND(Ssend, Issend)
SEND(Rsend, Irsend)
SEND(Bsend, Ibsend)
COUNTED(Recv, mpi_block, 7, "wnt....")
COUNTED(Irecv, mpi_begin_request, 7, "wnt...q")
COUNTED(Recv_init, mpi_begin_request, 7, "wnt...Q")
COUNTED(Mrecv, mpi_block, 5, "wnt..")
COUNTED(Imrecv, mpi_begin_request, 5, "wnt.q")
COUNTED(Sendrecv, mpi_block, 12, "rnt..wnt....")
COUNTED(Isendrecv, mpi_begin_request, 12, "rnt..wnt...q")
COUNTED(Sendrecv_replace, mpi_block, 9, "wnt......")
COUNTED(Isendrecv_replace, mpi_begin_request, 9, "wnt.....q")
CALL(Psend_init, mpi_begin_request, 9, "rpLt....Q")
CALL(Precv_init, mpi_begin_request, 9, "wpLt....Q")
COUNTED(Buffer_attach, mpi_attach_buffer, 2, "..")
COUNTED(Buffer_detach, mpi_detach_buffer, 2, "..")

/* ---- Requests ---- */

CALL(Start, mpi_start_requests, 1, "R")
CALL(Startall, mpi_start_requests, 2, "nR")
CALL(Wait, mpi_complete_requests, 2, "R.")
CALL(Waitall, mpi_complete_requests, 3, "nR.")
CALL(Waitany, mpi_complete_requests, 4, "nRi.")
CALL(Waitsome, mpi_complete_requests, 5, "nRmI.")
CALL(Test, mpi_complete_requests, 3, "Rf.")
CALL(Testall, mpi_complete_requests, 4, "nRf.")
CALL(Testany, mpi_complete_requests, 5, "nRif.")
CALL(Testsome, mpi_complete_requests, 5, "nRmI.")
CALL(Request_free, mpi_free_request, 1, "R")

/* ---- Collectives ---- */

COLLECTIVE(Bcast, Ibcast, BROADCAST, 5, 6, 7, "wntoc")
COLLECTIVE(Reduce, Ireduce, REDUCE, 7, 8, 9, "rwnt.oc")
COLLECTIVE(Allreduce, Iallreduce, PLAIN, 6, 7, 8, "rwnt.c")
COLLECTIVE(Scan, Iscan, PLAIN, 6, 7, 8, "rwnt.c")
COLLECTIVE(Exscan, Iexscan, PLAIN, 6, 7, 8, "rwnt.c")
COLLECTIVE(Reduce_scatter, Ireduce_scatter, REDUCE_SCATTER, 6, 7, 8, "rwNt.c")
COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, REDUCE_SCATTER, 6, 7, 8, "rwnt.c")
COLLECTIVE(Gather, Igather, GATHER, 8, 9, 10, "rntwntoc")
COLLECTIVE(Gatherv, Igatherv, GATHER, 9, 10, 11, "rntwNDtoc")
COLLECTIVE(Scatter, Iscatter, SCATTER, 8, 9, 10, "rntwntoc")
COLLECTIVE(Scatterv, Iscatterv, SCATTER, 9, 10, 11, "rNDtwntoc")
COLLECTIVE(Allgather, Iallgather, ALL_GATHER, 7, 8, 9, "rntwntc")
COLLECTIVE(Allgatherv, Iallgatherv, ALL_GATHER, 8, 9, 10, "rntwNDtc")
COLLECTIVE(Alltoall, Ialltoall, ALL_TO_ALL, 7, 8, 9, "rntwntc")
COLLECTIVE(Alltoallv, Ialltoallv, ALL_TO_ALL, 9, 10, 11, "rNDtwNDtc")
COLLECTIVE(Alltoallw, Ialltoallw, ALL_TO_ALL, 9, 10, 11, "rNBTwNBTc")
COLLECTIVE(Neighbor_allgather, Ineighbor_allgather, NEIGHBOUR_GATHER, 7, 8, 9, "rntwntc")
COLLECTIVE(Neighbor_allgatherv, Ineighbor_allgatherv, NEIGHBOUR_GATHER, 8, 9, 10, "rntwNDtc")
COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall, NEIGHBOUR_TO_ALL, 7, 8, 9, "rntwntc")
COLLECTIVE(Neighbor_alltoallv, Ineighbor_alltoallv, NEIGHBOUR_TO_ALL, 9, 10, 11, "rNDtwNDtc")
COLLECTIVE(Neighbor_alltoallw, Ineighbor_alltoallw, NEIGHBOUR_TO_ALL, 9, 10, 11, "rNATwNATc")

/* ---- One-sided ---- */

COUNTED(Win_create, mpi_expose, 6, "bs...V")
COUNTED(Win_allocate, mpi_expose, 6, "s...PV")
COUNTED(Win_allocate_shared, mpi_expose, 6, "s...PV")
COUNTED(Win_shared_query, mpi_expose, 5, "W.S.P")
CALL(Win_attach, mpi_expose, 3, "Wbs")
CALL(Win_detach, mpi_detach, 2, "Wb")
CALL(Win_free, mpi_free_window, 1, "V")
COUNTED(Put, mpi_begin_access, 8, "rntk...W")
COUNTED(Get, mpi_begin_access, 8, "wntk...W")
COUNTED(Accumulate, mpi_begin_access, 9, "rntk....W")
COUNTED(Get_accumulate, mpi_begin_access, 12, "rntwntk....W")
CALL(Fetch_and_op, mpi_begin_access, 7, "rwtk..W")
CALL(Compare_and_swap, mpi_begin_access, 7, "rrwtk.W")
COUNTED(Rput, mpi_begin_request, 9, "rnt.....q")
COUNTED(Rget, mpi_begin_request, 9, "wnt.....q")
COUNTED(Raccumulate, mpi_begin_request, 10, "rnt......q")
COUNTED(Rget_accumulate, mpi_begin_request, 13, "rntwnt......q")
CALL(Win_fence, mpi_end_accesses, 2, ".W")
CALL(Win_complete, mpi_end_accesses, 1, "W")
CALL(Win_unlock, mpi_end_accesses, 2, "kW")
CALL(Win_unlock_all, mpi_end_accesses, 1, "W")
CALL(Win_flush, mpi_end_accesses, 2, "kW")
CALL(Win_flush_all, mpi_end_accesses, 1, "W")
CALL(Win_flush_local, mpi_end_accesses, 2, "kW")
CALL(Win_flush_local_all, mpi_end_accesses, 1, "W")

/* ---- Files ---- */

FILE_ACCESS(read, "w")
FILE_ACCESS(write, "r")

// clang-format on

/* ---- Binding ---- */

extern struct mpi_call *const __start_weft_mpi_calls[] __attribute__((visibility("hidden")));
extern struct mpi_call *const __stop_weft_mpi_calls[] __attribute__((visibility("hidden")));

/* An MPI may read the processor's counter, and no clock that is wrapped. */
static double enter_wtime(void);
static struct mpi_call call_wtime = {.name = "PMPI_Wtime", .entry = (any_function)enter_wtime};
static struct mpi_call *const entry_wtime __attribute__((used, section("weft_mpi_calls"))) =
    &call_wtime;

static double enter_wtime(void)
{
    clock_is_read(NULL);
    return ((double (*)(void))call_wtime.next)();
}

static size_t list_rebindings(struct rebinding *list, size_t calls)
{
    size_t count = 0;
    for (size_t c = 0; c < calls; c++) {
        struct mpi_call *call = __start_weft_mpi_calls[c];
        if (!(call->next = rebind_lookup(mpi.symbols, call->name))) continue;
        list[count++] = (struct rebinding){call->name, call->next, call->entry};
        if (!rebind_is_taken(call->name + 1, call->next))
            list[count++] = (struct rebinding){call->name + 1, call->next, call->entry};
    }
    rebind_sort(list, count);
    return count;
}

/* The first thread to find an MPI makes the list. No lock may be held here, since a thread that is
 * inside dlopen could want it. */
void mpi_rebind(void)
{
    static atomic_bool is_found;
    static struct rebinding *list;
    static atomic_size_t count;
    struct mpi_library library;
    if (!is_found && mpi_find_library(&library) && !atomic_exchange(&is_found, true)) {
        const size_t calls = (size_t)(__stop_weft_mpi_calls - __start_weft_mpi_calls);
        mpi = library;
        if ((list = calloc(2 * calls, sizeof *list))) count = list_rebindings(list, calls);
    }
    if (count) rebind(list, count);
}
