/* Which MPIs are handed device memory. The program stands between Weft and the real MPI to play
 * each, on the mock CUDA driver, whose device memory any MPI can read. It needs two ranks. */
#include <stdbool.h>
#include <string.h>

#include <weft/mpi.h>

#include "backends/cuda/nvidia.h"

int cuPointerGetAttribute(void *value, int which, cuda_address address);
int MPIX_Query_cuda_support(void);

static const struct mpi {
    const char *name;
    int answer;
    bool gets_device_memory;
} mpis[] = {{"Open MPI v4.1.4, package: Debian OpenMPI, ident: 4.1.4", 1, false},
            {"Open MPI v3.1.6, package: Open MPI", 1, false},
            {"Open MPI v5.0.3, package: Open MPI", 1, true},
            {"Open MPI v5.0.3, package: Open MPI", 0, false},
            {"Open MPI v10.3.1.03rtm0, package: IBM Spectrum MPI", 1, false},
            {"MPICH Version:      4.2.1\nMPICH Release date: unreleased", 1, true},
            {"MPICH Version:      4.2.1\nMPICH Release date: unreleased", 0, false},
            {"MPI VERSION    : CRAY MPICH version 8.1.28.15 (ANL base 3.4a2)", 1, true},
            {"MVAPICH2 Version      :\t2.3.7\nMVAPICH2 configure :\tMPICHLIB_CFLAGS=-O2", 1,
             false}},
  *playing;

static int messages, messages_on_device;

static void note(const void *data)
{
    int type = 0;
    messages++;
    messages_on_device +=
        cuPointerGetAttribute(&type, CUDA_POINTER_MEMORY_TYPE, (uintptr_t)data) == 0 &&
        type == CUDA_DEVICE_MEMORY;
}

int MPIX_Query_cuda_support(void)
{
    return playing->answer;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int MPI_Get_library_version(char *name, int *length)
{
    if (!playing) return PMPI_Get_library_version(name, length);
    *length = snprintf(name, MPI_MAX_LIBRARY_VERSION_STRING, "%s", playing->name);
    return MPI_SUCCESS;
}

int MPI_Isend(const void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    note(data);
    return PMPI_Isend(data, count, type, peer, tag, comm, request);
}

int MPI_Irecv(void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    note(data);
    return PMPI_Irecv(data, count, type, peer, tag, comm, request);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

int main(int argc, char **argv)
{
    enum { EACH = 8 };
    weft_queue *queue;
    weft_mpi_mesh *mesh;
    int failures = 0;
    MPI_Init(&argc, &argv);
    WEFT_CHECK(weft_mpi_queue_create(MPI_COMM_WORLD, "cuda", 0, &queue));
    WEFT_CHECK(weft_mpi_mesh_create(MPI_COMM_WORLD, weft_range1(0, EACH + EACH), 0, &mesh));
    double *field = weft_buffer_alloc(sizeof(double[EACH + 2]));
    for (playing = mpis; playing < mpis + sizeof mpis / sizeof *mpis; playing++) {
        weft_mpi_halo *halo;
        messages = messages_on_device = 0;
        WEFT_CHECK(weft_mpi_halo_create(
            mesh, queue, 1, &(weft_mpi_field){.element_bytes = sizeof(double)}, 1, &halo));
        WEFT_CHECK(weft_mpi_halo_begin(halo, (void *[]){field}));
        WEFT_CHECK(weft_mpi_halo_end(halo));
        weft_mpi_halo_release(halo);
        if (messages == 2 && messages_on_device == 2 * playing->gets_device_memory) continue;
        printf("%s, which answers %d, got device memory for %d of %d messages\n", playing->name,
               playing->answer, messages_on_device, messages);
        failures++;
    }
    playing = NULL;
    weft_buffer_free(field);
    weft_mpi_mesh_release(mesh);
    weft_queue_release(queue);
    MPI_Finalize();
    return failures != 0;
}
