/* A profiler's wrapper of MPI, which must still see the program's calls. */
#include <mpi.h>
#include <stdio.h>

int MPI_Bcast(void *data, int count, MPI_Datatype type, int root, MPI_Comm ranks)
{
    puts("profiled");
    return PMPI_Bcast(data, count, type, root, ranks);
}
