/* The MPI that the program has loaded, used without its header. Every argument of MPI's C functions
 * travels as one word. Its implementations follow Open MPI's binary interface or MPICH's, which
 * differ in the size of a handle and in a few constants. */
#ifndef WEFT_RUNTIME_INTERPOSE_MPI_LIBRARY_H
#define WEFT_RUNTIME_INTERPOSE_MPI_LIBRARY_H

#include <stdint.h>

#include "runtime/interpose/rebind.h"

typedef uintptr_t word;

enum { MPI_OK = 0 };

struct mpi_library {
    void *symbols; /* for rebind_lookup */
    size_t handle_bytes;
    word in_place, null_type, null_communicator;
    int root, cartesian, graph, distributed_graph;
    int (*type_get_extent)(word type, intptr_t *low, intptr_t *bytes);
    int (*type_get_true_extent)(word type, intptr_t *low, intptr_t *bytes);
    int (*comm_test_inter)(word communicator, int *is_inter);
    int (*comm_rank)(word communicator, int *rank);
    int (*comm_size)(word communicator, int *size);
    int (*comm_remote_size)(word communicator, int *size);
    int (*topo_test)(word communicator, int *topology);
    int (*cartdim_get)(word communicator, int *dimensions);
    int (*graph_neighbors_count)(word communicator, int rank, int *count);
    int (*dist_graph_neighbors_count)(word communicator, int *in, int *out, int *is_weighted);
};

/* Set before any wrapper is bound. */
extern struct mpi_library mpi;

/* False if no MPI of those two kinds is loaded. */
bool mpi_find_library(struct mpi_library *library);

/* A handle that was passed by value, without what else its register held. */
static inline word mpi_handle(word argument)
{
    return mpi.handle_bytes == sizeof(word) ? argument : (uint32_t)argument;
}

static inline word mpi_handle_at(word array, size_t index)
{
    if (!array) return 0;
    return mpi.handle_bytes == sizeof(word) ? ((const word *)array)[index]
                                            : ((const uint32_t *)array)[index];
}

#endif
