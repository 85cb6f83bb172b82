/* Failing together, so that no rank is left waiting for one that has given up. */
#include "internal.h"

weft_status mpi_status(int code)
{
    if (code == MPI_SUCCESS) return WEFT_OK;
    char text[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(code, text, &length);
    return weft_error_set(WEFT_ERROR_DEVICE, "MPI failed: %s", text);
}

weft_status check_communicator(const char *call, MPI_Comm comm)
{
    int started, ended;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    if (!started || ended)
        return weft_error_set(WEFT_ERROR_INVALID, "%s: call it between MPI_Init and MPI_Finalize",
                              call);
    if (comm == MPI_COMM_NULL)
        return weft_error_set(WEFT_ERROR_INVALID, "%s: the communicator is MPI_COMM_NULL", call);
    return WEFT_OK;
}

weft_status out_of_memory(const char *call)
{
    return weft_error_set(WEFT_ERROR_MEMORY, "%s: out of memory", call);
}

weft_status weft_mpi_agree(MPI_Comm comm, weft_status status)
{
    TRY(check_communicator(__func__, comm));
    int rank, ranks;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    /* The lowest rank that failed, and whether any succeeded. */
    int found[2] = {status == WEFT_OK ? ranks : rank, status != WEFT_OK};
    TRY(mpi_status(MPI_Allreduce(MPI_IN_PLACE, found, 2, MPI_INT, MPI_MIN, comm)));
    if (found[0] == ranks) return WEFT_OK;

    struct {
        weft_status status;
        char message[2048];
    } failure = {status, ""};
    snprintf(failure.message, sizeof failure.message, "%s", weft_error_message());
    TRY(mpi_status(MPI_Bcast(&failure, sizeof failure, MPI_BYTE, found[0], comm)));
    if (found[1]) return weft_error_set(failure.status, "%s", failure.message);
    return weft_error_set(failure.status, "rank %d: %s", found[0], failure.message);
}
