/* Which bytes a call of MPI's reads and writes on this rank.
 *
 * A call's signature has a letter for each argument. A count or a type belongs to each buffer
 * before it that has none yet.
 *
 *   r, w  a buffer that MPI reads, or writes      o  the root
 *   n, N  a count; one for each peer              c  the communicator
 *   L     a count that is an MPI_Count            q  the request that the call makes
 *   p     a number of partitions                  Q  the same, but persistent
 *   t, T  a type; one for each peer               W  the window, whose synchronisation ends the
 * call D     displacements, in elements              k  its target B, A  those in bytes; the same,
 * as MPI_Aint   F  the file, whose next "end" ends the call .     anything else */
#ifndef WEFT_RUNTIME_INTERPOSE_MPI_RANGES_H
#define WEFT_RUNTIME_INTERPOSE_MPI_RANGES_H

#include "runtime/interpose/ledger.h"
#include "runtime/interpose/mpi_library.h"

enum { MPI_MOST_BUFFERS = 3, MPI_MOST_ARGUMENTS = 13 };

/* Which ranks use each buffer, and for how many peers. */
enum mpi_pattern {
    PLAIN,
    BROADCAST,
    REDUCE,
    GATHER,
    SCATTER,
    ALL_GATHER,
    ALL_TO_ALL,
    NEIGHBOUR_GATHER,
    NEIGHBOUR_TO_ALL,
    REDUCE_SCATTER,
};

struct mpi_shape {
    const char *signature;
    enum mpi_pattern pattern;
    bool is_large; /* the form ending in _c, whose counts and displacements have 64 bits */
};

/* Fills in a range for each buffer, from its first byte to its last, and returns how many. It asks
 * MPI about no argument that this rank's call ignores. */
int mpi_find_ranges(const struct mpi_shape *shape, const word *arguments,
                    struct host_range *ranges);

#endif
