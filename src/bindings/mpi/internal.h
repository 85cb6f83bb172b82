/* What the MPI library's files share. */
#ifndef WEFT_BINDINGS_MPI_INTERNAL_H
#define WEFT_BINDINGS_MPI_INTERNAL_H

#include <stdbool.h>

#include <weft/mpi.h>

#define TRY(call)                               \
    do {                                        \
        const weft_status status_ = (call);     \
        if (status_ != WEFT_OK) return status_; \
    } while (0)

/* ---- agree.c ---- */

/* Turns MPI's own error code into a status. */
weft_status mpi_status(int code);
weft_status check_communicator(const char *call, MPI_Comm comm);
weft_status out_of_memory(const char *call);

/* ---- mesh.c ---- */

/* Unused dimensions have one cell and one rank. Ranks are numbered with i varying fastest. */
typedef struct {
    weft_range cells;
    int ranks[3], own[3];
    bool periodic[3];
} grid;

struct weft_mpi_mesh {
    MPI_Comm comm;
    grid grid;
};

/* Where the part at a coordinate starts. The coordinate after the last gives the mesh's end. */
int64_t part_start(const grid *g, int d, int coordinate);
int owner_of(const grid *g, int d, int64_t cell);

/* ---- plan.c ---- */

/* A box of this rank's array that goes to a peer or comes from one. Indices count from the lowest
 * ghost. `there` is where it lies in the peer's array. */
typedef struct {
    int peer, order;
    int64_t here[3], there[3], length[3];
} piece;

/* Gives them sorted by peer, each peer's in the order that it has them. Free the list. */
weft_status list_pieces(const grid *g, int depth, bool outgoing, piece **pieces, size_t *count);

#endif
