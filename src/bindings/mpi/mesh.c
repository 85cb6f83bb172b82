/* Splitting a mesh among ranks. Every rank works out the whole grid, so nothing need be sent. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "internal.h"

static int64_t cells_along(const grid *g, int d)
{
    return g->cells.hi[d] - g->cells.lo[d];
}

/* The first parts take the cells that are left over. */
int64_t part_start(const grid *g, int d, int coordinate)
{
    const int64_t each = cells_along(g, d) / g->ranks[d], spare = cells_along(g, d) % g->ranks[d];
    return g->cells.lo[d] + each * coordinate + (coordinate < spare ? coordinate : spare);
}

int owner_of(const grid *g, int d, int64_t cell)
{
    const int64_t each = cells_along(g, d) / g->ranks[d], spare = cells_along(g, d) % g->ranks[d];
    const int64_t k = cell - g->cells.lo[d];
    return (int)(k < spare * (each + 1) ? k / (each + 1) : (k - spare) / each);
}

/* In proportion to the area of all the cuts; infinite if a rank would have no cell. */
static double surface(const grid *g, const int ranks[3])
{
    double sum = 0;
    for (int d = 0; d < 3; d++) {
        if (ranks[d] > cells_along(g, d)) return INFINITY;
        sum += (ranks[d] - 1) / (double)cells_along(g, d);
    }
    return sum;
}

/* Ties go to cuts across the slower indices, whose faces are long runs of memory. */
static bool split(grid *g, int count)
{
    double least = INFINITY;
    for (int i = 1; i <= count; i++)
        for (int j = 1; count % i == 0 && j <= count / i; j++) {
            const int ranks[3] = {i, j, count / i / j};
            if (count / i % j != 0 || surface(g, ranks) >= least * (1 - 1e-12)) continue;
            least = surface(g, ranks);
            memcpy(g->ranks, ranks, sizeof ranks);
        }
    return least < INFINITY;
}

static void locate(const grid *g, int rank, int coordinates[3])
{
    for (int d = 0; d < 3; rank /= g->ranks[d++]) coordinates[d] = rank % g->ranks[d];
}

static weft_status describe(MPI_Comm comm, weft_range cells, uint32_t flags, grid *g)
{
    const int64_t largest = INT64_C(1) << 60;
    if (cells.dimensions < 1 || cells.dimensions > 3)
        return weft_error_set(WEFT_ERROR_INVALID,
                              "weft_mpi_mesh_create: make the cells with weft_range1, 2 or 3");
    if (flags >> cells.dimensions)
        return weft_error_set(WEFT_ERROR_INVALID,
                              "weft_mpi_mesh_create: the flags are %#" PRIx32
                              ", but the mesh has only %" PRId64 " dimensions to be periodic in",
                              flags, cells.dimensions);
    for (int d = 3; d < WEFT_MAX_DIMENSIONS; d++) cells.lo[d] = 0, cells.hi[d] = 1;
    char shape[96] = "";
    for (int d = 0; d < 3; d++) {
        if (d >= cells.dimensions) cells.lo[d] = 0, cells.hi[d] = 1;
        if (cells.lo[d] >= cells.hi[d] || cells.lo[d] < -largest || cells.hi[d] > largest)
            return weft_error_set(WEFT_ERROR_INVALID,
                                  "weft_mpi_mesh_create: index %d runs over [%" PRId64 ", %" PRId64
                                  "), which is empty or too large%s",
                                  d + 1, cells.lo[d], cells.hi[d],
                                  cells.dimensions > 1 ? "; a range is made from lo, hi, lo, hi, "
                                                         "and not with all lower bounds first"
                                                       : "");
        g->periodic[d] = flags >> d & 1;
        if (d < cells.dimensions)
            sprintf(shape + strlen(shape), "%s%" PRId64, d ? " x " : "", cells.hi[d] - cells.lo[d]);
    }
    g->cells = cells;
    int rank, count;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &count);
    if (!split(g, count))
        return weft_error_set(WEFT_ERROR_INVALID,
                              "%d ranks are too many for a mesh of %s cells: no grid of them gives "
                              "each a cell; use fewer ranks",
                              count, shape);
    locate(g, rank, g->own);
    return WEFT_OK;
}

static weft_status check_same_everywhere(MPI_Comm comm, const grid *g, uint32_t flags)
{
    struct {
        weft_range cells;
        int64_t flags;
    } own = {g->cells, flags}, first = own;
    TRY(mpi_status(MPI_Bcast(&first, sizeof first, MPI_BYTE, 0, comm)));
    if (memcmp(&own, &first, sizeof own) == 0) return WEFT_OK;
    return weft_error_set(WEFT_ERROR_INVALID, "weft_mpi_mesh_create: the cells or flags differ "
                                              "from rank 0's; give the whole mesh on every rank");
}

weft_status weft_mpi_mesh_create(MPI_Comm comm, weft_range cells, uint32_t flags,
                                 weft_mpi_mesh **out)
{
    TRY(check_communicator(__func__, comm));
    grid g = {0};
    TRY(weft_mpi_agree(comm,
                       out ? describe(comm, cells, flags, &g)
                           : weft_error_set(WEFT_ERROR_INVALID,
                                            "%s: the place for the result is NULL", __func__)));
    TRY(weft_mpi_agree(comm, check_same_everywhere(comm, &g, flags)));

    weft_mpi_mesh *mesh = malloc(sizeof *mesh);
    weft_status status = weft_mpi_agree(comm, mesh ? WEFT_OK : out_of_memory(__func__));
    if (status == WEFT_OK) status = mpi_status(MPI_Comm_dup(comm, &mesh->comm));
    if (status != WEFT_OK) {
        free(mesh);
        return status;
    }
    mesh->grid = g;
    *out = mesh;
    return WEFT_OK;
}

weft_range weft_mpi_mesh_part(const weft_mpi_mesh *mesh, int32_t rank)
{
    const grid *g = &mesh->grid;
    weft_range part = {.hi = {0, 0, 0, 1, 1, 1}, .dimensions = g->cells.dimensions};
    if (rank < 0 || rank >= g->ranks[0] * g->ranks[1] * g->ranks[2]) return part;
    int coordinates[3];
    locate(g, rank, coordinates);
    for (int d = 0; d < 3; d++) {
        part.lo[d] = part_start(g, d, coordinates[d]);
        part.hi[d] = part_start(g, d, coordinates[d] + 1);
    }
    return part;
}

void weft_mpi_mesh_release(weft_mpi_mesh *mesh)
{
    if (!mesh) return;
    int ended;
    MPI_Finalized(&ended);
    if (!ended) MPI_Comm_free(&mesh->comm);
    free(mesh);
}
