/* What the C side of weft_mpi.f90 shares. A communicator arrives as an integer, which is also all
 * that an mpi_f08 one holds. */
#ifndef WEFT_BINDINGS_FORTRAN_RANKS_H
#define WEFT_BINDINGS_FORTRAN_RANKS_H

#include <weft/mpi.h>

#include "arrays.h"

/* Fortran wants a label of its own for each type of communicator. */
#define ALSO_FOR_INTEGER(function) \
    WEFT_API __attribute__((alias(#function))) extern __typeof__(function) function##_integer

bool is_mpi_running(void);

/* MPI_COMM_NULL while MPI is not running, which <weft/mpi.h> then refuses in its own words. */
MPI_Comm communicator(const MPI_Fint *handle);

/* As conclude, for a status that every rank has. */
void conclude_together(MPI_Comm comm, weft_status status, weft_status *stat);

#endif
