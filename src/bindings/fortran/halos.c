/* The meshes and halos of weft_mpi.f90. Fortran gives arrays rather than layouts, so a halo works
 * out each field's padding from its shape, and holds later arrays to that shape. */
#include <inttypes.h>
#include <string.h>

#include "ranks.h"

/* Fortran's weft_mpi_field. */
typedef struct {
    void *data;
    int64_t element_bytes, extents[3], rank, is_contiguous;
} field;

typedef struct {
    weft_mpi_mesh *mesh;
    MPI_Comm comm;
    int rank;
} mesh_state;

typedef struct {
    weft_mpi_halo *halo;
    size_t count;
    field *fields;
    weft_mpi_field *layouts;
} halo_state;

static weft_status out_of_memory(const char *call)
{
    return weft_error_set(WEFT_ERROR_MEMORY, "%s: out of memory", call);
}

/* ---- Meshes ---- */

WEFT_API void weft_mpi_fortran_mesh_create(const MPI_Fint *handle, const weft_range *cells,
                                           mesh_state **out, const uint32_t *flags,
                                           weft_status *stat)
{
    MPI_Comm comm = communicator(handle);
    mesh_state *state = malloc(sizeof *state);
    weft_status status =
        weft_mpi_agree(comm, state ? WEFT_OK : out_of_memory("weft_mpi_mesh_create"));
    if (state && status == WEFT_OK)
        status = weft_mpi_mesh_create(comm, *cells, flags ? *flags : 0, &state->mesh);
    if (state && status == WEFT_OK) {
        MPI_Comm_dup(comm, &state->comm);
        MPI_Comm_rank(comm, &state->rank);
    } else {
        free(state);
        state = NULL;
    }
    *out = state;
    conclude_together(comm, status, stat);
}
ALSO_FOR_INTEGER(weft_mpi_fortran_mesh_create);

WEFT_API weft_range weft_mpi_fortran_mesh_part(const mesh_state *const *mesh, const int32_t *rank)
{
    if (!*mesh) return weft_range1(0, 0);
    return weft_mpi_mesh_part((*mesh)->mesh, rank ? *rank : (*mesh)->rank);
}

WEFT_API void weft_mpi_fortran_mesh_release(mesh_state **mesh)
{
    if (!*mesh) return;
    weft_mpi_mesh_release((*mesh)->mesh);
    if (is_mpi_running()) MPI_Comm_free(&(*mesh)->comm);
    free(*mesh);
    *mesh = NULL;
}

/* ---- Fields ---- */

WEFT_API field weft_mpi_fortran_field(const CFI_cdesc_t *array)
{
    field f = {.data = array->base_addr,
               .element_bytes = (int64_t)array->elem_len,
               .rank = array->rank,
               .is_contiguous = is_contiguous(array)};
    for (int d = 0; d < 3; d++) f.extents[d] = d < array->rank ? extent_of(array, d) : 1;
    return f;
}

static const field *field_at(const CFI_cdesc_t *fields, size_t k)
{
    return (const field *)((const char *)fields->base_addr + (CFI_index_t)k * fields->dim[0].sm);
}

static weft_status check_covers(const field *f, size_t k, weft_range part, int32_t depth)
{
    if (!f->is_contiguous)
        return weft_error_set(WEFT_ERROR_INVALID, "weft_mpi_halo_create: field %zu " NOT_CONTIGUOUS,
                              k + 1);
    if (f->rank != part.dimensions)
        return weft_error_set(WEFT_ERROR_INVALID,
                              "weft_mpi_halo_create: field %zu has %" PRId64
                              " dimensions, but the mesh has %" PRId64
                              "; make a field of each component, as u(:, :, k)",
                              k + 1, f->rank, part.dimensions);
    for (int d = 0; d < part.dimensions; d++) {
        const int64_t needed = part.hi[d] - part.lo[d] + 2 * (int64_t)depth;
        if (f->extents[d] < needed)
            return weft_error_set(WEFT_ERROR_BOUNDS,
                                  "weft_mpi_halo_create: dimension %d of field %zu has %" PRId64
                                  " elements, but the rank's cells and ghosts need %" PRId64,
                                  d + 1, k + 1, f->extents[d], needed);
    }
    return WEFT_OK;
}

/* ---- Halos ---- */

WEFT_API void weft_mpi_fortran_halo_release(halo_state **halo)
{
    if (!*halo) return;
    weft_mpi_halo_release((*halo)->halo);
    free((*halo)->fields);
    free((*halo)->layouts);
    free(*halo);
    *halo = NULL;
}

static weft_status plan(const mesh_state *mesh, int32_t depth, const CFI_cdesc_t *fields,
                        halo_state **out)
{
    halo_state *state = *out = calloc(1, sizeof *state);
    if (!state) return out_of_memory("weft_mpi_halo_create");
    state->count = element_count(fields);
    state->fields = calloc(state->count + 1, sizeof *state->fields);
    state->layouts = calloc(state->count + 1, sizeof *state->layouts);
    if (!state->fields || !state->layouts) return out_of_memory("weft_mpi_halo_create");
    for (size_t k = 0; k < state->count; k++) {
        const field f = state->fields[k] = *field_at(fields, k);
        const weft_status status =
            check_covers(&f, k, weft_mpi_mesh_part(mesh->mesh, mesh->rank), depth);
        if (status != WEFT_OK) return status;
        state->layouts[k] = (weft_mpi_field){(size_t)f.element_bytes, f.rank > 1 ? f.extents[0] : 0,
                                             f.rank > 2 ? f.extents[0] * f.extents[1] : 0};
    }
    return WEFT_OK;
}

WEFT_API void weft_mpi_fortran_halo_create(const mesh_state *const *mesh, weft_queue *const *queue,
                                           const int32_t *depth, const CFI_cdesc_t *fields,
                                           halo_state **halo, weft_status *stat)
{
    *halo = NULL;
    if (!*mesh) {
        conclude(weft_error_set(WEFT_ERROR_INVALID, "weft_mpi_halo_create: the mesh is not made"),
                 stat);
        return;
    }
    weft_status status = weft_mpi_agree((*mesh)->comm, plan(*mesh, *depth, fields, halo));
    if (status == WEFT_OK && *halo)
        status = weft_mpi_halo_create((*mesh)->mesh, *queue, *depth, (*halo)->layouts,
                                      (*halo)->count, &(*halo)->halo);
    if (status != WEFT_OK) weft_mpi_fortran_halo_release(halo);
    conclude_together((*mesh)->comm, status, stat);
}

static bool is_like(const field *f, const field *planned)
{
    return f->is_contiguous && f->element_bytes == planned->element_bytes &&
           memcmp(f->extents, planned->extents, sizeof f->extents) == 0;
}

/* A refusal still goes through weft_mpi_halo_begin, which tells the neighbours. */
static weft_status begin(const halo_state *state, const CFI_cdesc_t *fields)
{
    if (!state) return weft_mpi_halo_begin(NULL, NULL);
    const size_t count = element_count(fields);
    void *data[state->count + 1];
    size_t k = 0;
    for (; count == state->count && k < count && is_like(field_at(fields, k), &state->fields[k]);
         k++)
        data[k] = field_at(fields, k)->data;
    if (k == count && k == state->count) return weft_mpi_halo_begin(state->halo, data);

    weft_mpi_halo_begin(state->halo, NULL);
    if (count != state->count)
        return weft_error_set(WEFT_ERROR_INVALID,
                              "weft_mpi_halo_begin: %zu fields are given, but the halo has %zu",
                              count, state->count);
    return weft_error_set(WEFT_ERROR_INVALID, "weft_mpi_halo_begin: field %zu %s", k + 1,
                          field_at(fields, k)->is_contiguous
                              ? "must have the type and shape that the halo was made with"
                              : NOT_CONTIGUOUS);
}

WEFT_API void weft_mpi_fortran_halo_begin(const halo_state *const *halo, const CFI_cdesc_t *fields,
                                          weft_status *stat)
{
    conclude(begin(*halo, fields), stat);
}

WEFT_API void weft_mpi_fortran_halo_end(const halo_state *const *halo, weft_status *stat)
{
    conclude(weft_mpi_halo_end(*halo ? (*halo)->halo : NULL), stat);
}
