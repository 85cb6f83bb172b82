/* MPI's wrappers. Another rank or a network card may read and write a message where it lies, so it
 * is held from the call that starts it to the one that completes it.
 *
 * libweft exports none of them and links no MPI. Calls of MPI_X and PMPI_X are rebound, and go on
 * to PMPI_X. That serves Fortran too, whose bindings call those, and leaves a profiler's MPI_X in
 * place. */
#ifndef WEFT_RUNTIME_INTERPOSE_MPI_CALLS_H
#define WEFT_RUNTIME_INTERPOSE_MPI_CALLS_H

#include "runtime/interpose/mpi_ranges.h"

/* Does nothing in a program without MPI. */
void mpi_rebind(void);

struct mpi_call {
    const char *name; /* with its P */
    any_function entry, next;
    struct mpi_shape shape;
};

typedef int mpi_wrapper(const struct mpi_call *call, const word *arguments);

/* Passes MPI_MOST_ARGUMENTS words, of which a function ignores those that it does not take. */
static inline int mpi_forward(const struct mpi_call *call, const word *a)
{
    typedef int widest(word, word, word, word, word, word, word, word, word, word, word, word,
                       word);
    return ((widest *)call->next)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10],
                                  a[11], a[12]);
}

/* The argument that the signature gives this letter, or NULL. */
static inline const word *mpi_argument(const struct mpi_call *call, const word *arguments,
                                       char letter)
{
    for (const char *at = call->shape.signature; *at; at++, arguments++)
        if (*at == letter) return arguments;
    return NULL;
}

/* mpi_requests.c. These name the arguments of the calls that complete requests:
 *   n  how many requests, if not one       f  whether all are complete
 *   R  the requests                        i  the index of one that is; m, I  how many, and which
 */
mpi_wrapper mpi_block, mpi_begin_request, mpi_start_requests, mpi_complete_requests,
    mpi_free_request;

/* mpi_windows.c. Here b is memory that MPI keeps, s is its size in bytes, and P, S and V are where
 * the call puts such memory, its size, and the window. */
mpi_wrapper mpi_begin_access, mpi_end_accesses, mpi_expose, mpi_detach, mpi_free_window,
    mpi_attach_buffer, mpi_detach_buffer;

#endif
