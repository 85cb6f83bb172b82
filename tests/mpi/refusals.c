/* Bad input, on all ranks or on one. */
#include <string.h>

#include "suite.h"

void bad_meshes_fail_on_all_ranks(void)
{
    MPI_Comm all = MPI_COMM_WORLD;
    weft_mpi_mesh *mesh = NULL;
    weft_queue *other = NULL;
    CHECK_REFUSED(weft_mpi_mesh_create(all, weft_range2(0, 5, 3, 3), 0, &mesh),
                  "index 2 runs over [3, 3)");
    CHECK_REFUSED(weft_mpi_mesh_create(all, weft_range2(0, 0, 20, 30), 0, &mesh), "lo, hi, lo, hi");
    CHECK_REFUSED(weft_mpi_mesh_create(all, weft_range1(0, 50), WEFT_MPI_PERIODIC_J, &mesh),
                  "periodic");
    CHECK_REFUSED(weft_mpi_mesh_create(MPI_COMM_NULL, weft_range1(0, 50), 0, &mesh),
                  "MPI_COMM_NULL");
    CHECK_REFUSED(weft_mpi_queue_create(all, rank == ranks - 1 ? "cdua" : "serial", 0, &other),
                  "cdua");
    if (ranks > 1) {
        CHECK_REFUSED(weft_mpi_mesh_create(all, weft_range2(0, ranks - 1, 0, 1), 0, &mesh),
                      "too many");
        CHECK_REFUSED(weft_mpi_mesh_create(all, weft_range1(0, 50 + rank), 0, &mesh), "rank 1: ");
    }
    CHECK(!mesh && !other);
}

void one_ranks_failure_hangs_no_other(void)
{
    enum { EACH = 4 };
    const weft_mpi_field field = {.element_bytes = sizeof(int)};
    weft_mpi_mesh *mesh;
    weft_mpi_halo *halo;
    CHECK_OK(weft_mpi_mesh_create(MPI_COMM_WORLD, weft_range1(0, (int64_t)EACH * ranks),
                                  WEFT_MPI_PERIODIC_I, &mesh));
    CHECK_REFUSED(weft_mpi_halo_create(mesh, queue, rank ? 1 : -1, &field, 1, &halo),
                  "the depth is -1");
    CHECK_REFUSED(weft_mpi_halo_create(mesh, queue, 1, &field, 1, rank ? &halo : NULL), "is NULL");
    if (ranks > 1) {
        const weft_mpi_field mixed[2][3] = {{{8, 0, 0}, {8, 0, 0}, {4, 0, 0}},
                                            {{4, 0, 0}, {4, 0, 0}, {8, 0, 0}}};
        CHECK_REFUSED(weft_mpi_halo_create(mesh, queue, 1 + !rank, &field, 1, &halo), "differ");
        CHECK_REFUSED(weft_mpi_halo_create(mesh, queue, 1, mixed[!rank], 3, &halo), "differ");
    }
    CHECK_OK(weft_mpi_halo_create(mesh, queue, 1, &field, 1, &halo));
    CHECK_REFUSED(weft_mpi_halo_end(halo), "no exchange");

    /* Rank 0's field is too small. The halo still works afterwards. */
    int *small = weft_buffer_alloc(sizeof(int[EACH])),
        *right = weft_buffer_alloc(sizeof(int[EACH + 2]));
    weft_status status = weft_mpi_halo_begin(halo, (void *[]){rank == 0 ? small : right});
    if (status == WEFT_OK) status = weft_mpi_halo_end(halo);
    CHECK((status != WEFT_OK) == (rank <= 1 || rank == ranks - 1));
    CHECK_REFUSED(weft_mpi_agree(MPI_COMM_WORLD, status), "but its buffer has 16");
    CHECK_OK(weft_mpi_halo_begin(halo, (void *[]){right}));
    CHECK_REFUSED(weft_mpi_halo_begin(halo, (void *[]){right}), "has not ended");
    weft_mpi_halo_release(halo);
    weft_mpi_mesh_release(mesh);
    weft_buffer_free(small);
    weft_buffer_free(right);
}
