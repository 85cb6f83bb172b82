/* The calls of weft_mpi.f90 that take a communicator alone: agreeing, queues and reductions. */
#include "ranks.h"

#include <string.h>

bool is_mpi_running(void)
{
    int has_begun, has_ended;
    MPI_Initialized(&has_begun);
    MPI_Finalized(&has_ended);
    return has_begun && !has_ended;
}

MPI_Comm communicator(const MPI_Fint *handle)
{
    return is_mpi_running() ? MPI_Comm_f2c(*handle) : MPI_COMM_NULL;
}

void conclude_together(MPI_Comm comm, weft_status status, weft_status *stat)
{
    if (stat || status == WEFT_OK || comm == MPI_COMM_NULL) {
        conclude(status, stat);
        return;
    }
    int rank;
    MPI_Comm_rank(comm, &rank);
    if (rank == 0) fprintf(stderr, "weft: %s\n", weft_error_message());
    /* The first rank to leave has the others killed, so none may before the message is out. */
    MPI_Barrier(comm);
    exit(EXIT_FAILURE);
}

WEFT_API void weft_mpi_fortran_agree(const MPI_Fint *comm, weft_status *stat)
{
    *stat = weft_mpi_agree(communicator(comm), *stat);
}

WEFT_API void weft_mpi_fortran_check(const MPI_Fint *comm, const weft_status *stat)
{
    conclude_together(communicator(comm), weft_mpi_agree(communicator(comm), *stat), NULL);
}

WEFT_API void weft_mpi_fortran_queue_create(const MPI_Fint *handle, weft_queue **queue,
                                            const CFI_cdesc_t *selector, const uint32_t *flags,
                                            weft_status *stat)
{
    MPI_Comm comm = communicator(handle);
    const char *letters = selector ? selector->base_addr : "";
    size_t length = selector ? selector->elem_len : 0;
    while (length && letters[length - 1] == ' ') length--;
    char *text = strndup(letters, length);
    *queue = NULL;
    weft_status status = weft_mpi_agree(
        comm,
        text ? WEFT_OK : weft_error_set(WEFT_ERROR_MEMORY, "weft_mpi_queue_create: out of memory"));
    if (status == WEFT_OK) status = weft_mpi_queue_create(comm, text, flags ? *flags : 0, queue);
    free(text);
    conclude_together(comm, status, stat);
}

/* ---- Reductions ---- */

/* Agreeing before every reduction would double its cost. As in MPI's own, each rank must pass the
 * same kind of section, so all refuse it alike. */
#define DEFINE_REDUCTION(name, argument)                                                          \
    WEFT_API void weft_mpi_fortran_##name(const MPI_Fint *comm, const CFI_cdesc_t *array,         \
                                          weft_status *stat)                                      \
    {                                                                                             \
        weft_status status = check_counted("weft_mpi_" #name, argument, array);                   \
        if (status == WEFT_OK)                                                                    \
            status = weft_mpi_##name(communicator(comm), array->base_addr, element_count(array)); \
        conclude(status, stat);                                                                   \
    }

DEFINE_REDUCTION(sum, "values")
DEFINE_REDUCTION(min, "values")
DEFINE_REDUCTION(max, "values")
DEFINE_REDUCTION(sum_exact, "sums")
DEFINE_REDUCTION(loc_min, "locations")
DEFINE_REDUCTION(loc_max, "locations")

ALSO_FOR_INTEGER(weft_mpi_fortran_agree);
ALSO_FOR_INTEGER(weft_mpi_fortran_check);
ALSO_FOR_INTEGER(weft_mpi_fortran_queue_create);
ALSO_FOR_INTEGER(weft_mpi_fortran_sum);
ALSO_FOR_INTEGER(weft_mpi_fortran_min);
ALSO_FOR_INTEGER(weft_mpi_fortran_max);
ALSO_FOR_INTEGER(weft_mpi_fortran_sum_exact);
ALSO_FOR_INTEGER(weft_mpi_fortran_loc_min);
ALSO_FOR_INTEGER(weft_mpi_fortran_loc_max);
