/* Making a halo: the layout of its messages, and the blocks that fill and empty them. */
#include "halo.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

enum { BLOCK_WORDS = 2048, MOST_DEPTH = 1 << 20, SMALL_WORDS = 1 << 15 };

#define REFUSE(...) weft_error_set(WEFT_ERROR_INVALID, "weft_mpi_halo_create: " __VA_ARGS__)

static weft_status lay_out_field(const grid *g, int depth, const weft_mpi_field *given,
                                 size_t index, field *f)
{
    const int64_t asked[3] = {1, given->row_elements, given->plane_elements};
    int64_t least = 1, footprint = 1;
    bool overflows = given->element_bytes > INT32_MAX;
    if (given->element_bytes == 0) return REFUSE("field %zu has elements of no bytes", index);
    for (int d = 0; d < g->cells.dimensions; d++) {
        const int64_t extent =
            part_start(g, d, g->own[d] + 1) - part_start(g, d, g->own[d]) + 2 * (int64_t)depth;
        f->strides[d] = asked[d] ? asked[d] : least;
        if (f->strides[d] < least)
            return REFUSE("field %zu has %s of %" PRId64
                          " elements, but this rank's cells and ghosts need %" PRId64,
                          index, d == 1 ? "rows" : "planes", asked[d], least);
        overflows |= __builtin_mul_overflow(f->strides[d], extent, &least);
        if (!overflows) footprint += least - f->strides[d];
    }
    f->element_bytes = given->element_bytes;
    if (overflows || __builtin_mul_overflow(footprint, (int64_t)f->element_bytes, &f->bytes))
        return REFUSE("field %zu is larger than any memory", index);
    return WEFT_OK;
}

/* ---- Blocks ---- */

/* A box in words: where it starts, and its steps in j and k. */
typedef struct {
    int64_t first, row, plane;
} view;

static view in_field(const field *f, const int64_t at[3])
{
    const int64_t words = (int64_t)f->element_bytes / word_bytes(f);
    return (view){words * (at[0] + at[1] * f->strides[1] + at[2] * f->strides[2]),
                  words * f->strides[1], words * f->strides[2]};
}

/* Before the stage has a buffer, this only counts. */
static void add_blocks(weft_mpi_halo *halo, const field *f, stage s, const piece *p, view from,
                       view to)
{
    bundle *b = &halo->bundles[(f - halo->fields) / BUNDLE_FIELDS];
    const int slot = (int)((f - halo->fields) % BUNDLE_FIELDS);
    const int64_t width = p->length[0] * (int64_t)f->element_bytes / word_bytes(f);
    const int64_t most_rows = width < BLOCK_WORDS ? BLOCK_WORDS / width : 1;
    for (int64_t k = 0; k < p->length[2]; k++)
        for (int64_t j = 0; j < p->length[1]; j += most_rows)
            for (int64_t i = 0; i < width; i += BLOCK_WORDS, b->block_counts[s]++) {
                if (!b->blocks[s]) continue;
                b->blocks[s][b->block_counts[s]] = (weft_mpi_block){
                    .from = from.first + k * from.plane + j * from.row + i,
                    .from_row = from.row,
                    .to = to.first + k * to.plane + j * to.row + i,
                    .to_row = to.row,
                    .width = (int16_t)(width - i < BLOCK_WORDS ? width - i : BLOCK_WORDS),
                    .rows = (int16_t)(p->length[1] - j < most_rows ? p->length[1] - j : most_rows),
                    .from_array = (uint8_t)(s == UNPACK ? 0 : slot),
                    .to_array = (uint8_t)(s == PACK ? 0 : slot),
                    .word_bytes = (uint8_t)word_bytes(f)};
            }
}

/* Puts a piece of every field at the end of the post. */
static void add_piece(weft_mpi_halo *halo, const piece *p, post *mail)
{
    for (field *f = halo->fields; f < halo->fields + halo->field_count; f++) {
        const int64_t row_bytes = p->length[0] * (int64_t)f->element_bytes, word = word_bytes(f);
        const view packed = {(int64_t)mail->bytes / word, row_bytes / word,
                             row_bytes / word * p->length[1]};
        if (mail == &halo->out)
            add_blocks(halo, f, PACK, p, in_field(f, p->here), packed);
        else
            add_blocks(halo, f, UNPACK, p, packed, in_field(f, p->here));
        mail->bytes += (size_t)(row_bytes * p->length[1] * p->length[2] + 7) / 8 * 8;
    }
}

static weft_status add_pieces(weft_mpi_halo *halo, int rank, const piece *pieces, size_t count,
                              post *mail)
{
    mail->bytes = 0;
    mail->count = 0;
    for (const piece *p = pieces; p < pieces + count; p++) {
        if (p->peer == rank) {
            for (field *f = halo->fields; mail == &halo->in && f < halo->fields + halo->field_count;
                 f++)
                add_blocks(halo, f, WRAP, p, in_field(f, p->there), in_field(f, p->here));
            continue;
        }
        if (p == pieces || p[-1].peer != p->peer)
            mail->messages[mail->count++] = (message){p->peer, 0, mail->bytes};
        message *last = &mail->messages[mail->count - 1];
        add_piece(halo, p, mail);
        if (mail->bytes - last->offset > INT_MAX)
            return REFUSE("the message for rank %d is over 2 GiB; exchange fewer fields at once",
                          p->peer);
        last->bytes = (int)(mail->bytes - last->offset);
    }
    return WEFT_OK;
}

static weft_status allocate_blocks(weft_mpi_halo *halo, stage first, stage last)
{
    for (bundle *b = halo->bundles; b < halo->bundles + halo->bundle_count; b++)
        for (stage s = first; s <= last; s++) {
            b->blocks[s] = weft_buffer_alloc((size_t)b->block_counts[s] * sizeof(weft_mpi_block));
            b->block_counts[s] = 0;
            if (!b->blocks[s]) return WEFT_ERROR_MEMORY;
        }
    return WEFT_OK;
}

static weft_status plan_post(weft_mpi_halo *halo, const weft_mpi_mesh *mesh, int depth, post *mail)
{
    const bool outgoing = mail == &halo->out;
    piece *pieces;
    size_t count;
    int rank;
    MPI_Comm_rank(mesh->comm, &rank);
    TRY(list_pieces(&mesh->grid, depth, outgoing, &pieces, &count));
    mail->messages = calloc(count + 1, sizeof *mail->messages);
    weft_status status = mail->messages ? add_pieces(halo, rank, pieces, count, mail)
                                        : out_of_memory("weft_mpi_halo_create");
    if (status == WEFT_OK)
        status = allocate_blocks(halo, outgoing ? PACK : WRAP, outgoing ? PACK : UNPACK);
    if (status == WEFT_OK) status = add_pieces(halo, rank, pieces, count, mail);
    free(pieces);
    TRY(status);
    mail->buffer = weft_buffer_alloc(mail->bytes);
    if (!mail->buffer) return WEFT_ERROR_MEMORY;
    return halo->is_direct || !mail->bytes ? WEFT_OK : weft_buffer_pin(halo->queue, mail->buffer);
}

/* ---- The halo ---- */

/* MPICH, Cray's too, and Open MPI from 5 say what they can do in this run. Open MPI before that,
 * Spectrum MPI and MVAPICH2 say how they were built, even where their GPU support is switched off.
 * A wrong yes is a crash and a wrong no only a copy, so no other MPI is believed. */
static bool mpi_answers_for_this_run(void)
{
    static const char open_mpi[] = "Open MPI v";
    char name[MPI_MAX_LIBRARY_VERSION_STRING + 1] = "";
    int length;
    MPI_Get_library_version(name, &length);
    name[strcspn(name, "\n")] = '\0';
    if (strncmp(name, open_mpi, strlen(open_mpi)) != 0) return strstr(name, "MPICH");
    return strtol(name + strlen(open_mpi), NULL, 10) >= 5 && !strstr(name, "Spectrum");
}

/* An MPI that lacks these functions knows no GPU. */
static bool mpi_takes_memory_of(const weft_device_properties *device)
{
    static const struct {
        const char *backend, *function;
    } questions[] = {{"cuda", "MPIX_Query_cuda_support"},
                     {"hip", "MPIX_Query_rocm_support"},
                     {"hip", "MPIX_Query_hip_support"}};
    for (size_t k = 0; k < sizeof questions / sizeof *questions; k++) {
        int (*query)(void);
        *(void **)&query = dlsym(RTLD_DEFAULT, questions[k].function);
        if (strcmp(device->backend, questions[k].backend) == 0 && query && query() == 1)
            return mpi_answers_for_this_run();
    }
    return false;
}

static int64_t ghost_words(const weft_mpi_halo *halo)
{
    int64_t words = 0;
    for (const bundle *b = halo->bundles; b < halo->bundles + halo->bundle_count; b++)
        for (stage s = WRAP; s <= UNPACK; s++)
            for (int64_t k = 0; k < b->block_counts[s]; k++)
                words += (int64_t)b->blocks[s][k].width * b->blocks[s][k].rows;
    return words;
}

static weft_status plan(weft_mpi_halo *halo, const weft_mpi_mesh *mesh, int depth,
                        const weft_mpi_field *fields)
{
    if (!halo->queue || !fields || !halo->field_count)
        return REFUSE("it needs a queue and at least one field");
    if (depth < 0 || depth > MOST_DEPTH)
        return REFUSE("the depth is %d, but must be from 0 to %d", depth, MOST_DEPTH);
    weft_device_properties device = {.size = sizeof device};
    weft_device_get_properties(weft_queue_device(halo->queue), &device);
    halo->is_direct = mpi_takes_memory_of(&device);
    halo->fields = calloc(halo->field_count, sizeof *halo->fields);
    halo->bundle_count = (halo->field_count - 1) / BUNDLE_FIELDS + 1;
    halo->bundles = calloc(halo->bundle_count, sizeof *halo->bundles);
    if (!halo->fields || !halo->bundles) return out_of_memory("weft_mpi_halo_create");
    for (size_t f = 0; f < halo->field_count; f++)
        TRY(lay_out_field(&mesh->grid, depth, &fields[f], f, &halo->fields[f]));
    TRY(plan_post(halo, mesh, depth, &halo->out));
    TRY(plan_post(halo, mesh, depth, &halo->in));
    halo->is_small_on_host = device.host_memory && ghost_words(halo) <= SMALL_WORDS;
    const size_t room = (size_t)halo->in.count + (size_t)halo->out.count + 1;
    halo->requests = calloc(room, sizeof(MPI_Request));
    halo->outcomes = calloc(room, sizeof *halo->outcomes);
    return halo->requests && halo->outcomes ? WEFT_OK : out_of_memory("weft_mpi_halo_create");
}

/* Ranks that disagree would wait for messages that never come. */
static weft_status check_same_everywhere(MPI_Comm comm, const weft_mpi_halo *halo, int depth)
{
    uint64_t own[3] = {(uint64_t)depth, halo->field_count, 0}, first[3];
    for (size_t f = 0; f < halo->field_count; f++)
        own[2] = own[2] * 1000003 + halo->fields[f].element_bytes;
    memcpy(first, own, sizeof own);
    TRY(mpi_status(MPI_Bcast(first, 3, MPI_UINT64_T, 0, comm)));
    return memcmp(first, own, sizeof own) == 0
               ? WEFT_OK
               : REFUSE("the depth or the fields differ from rank 0's");
}

weft_status weft_mpi_halo_create(const weft_mpi_mesh *mesh, weft_queue *queue, int32_t depth,
                                 const weft_mpi_field *fields, size_t field_count,
                                 weft_mpi_halo **out)
{
    if (!mesh) return REFUSE("the mesh is NULL");
    if (!out) return weft_mpi_agree(mesh->comm, REFUSE("the place for the result is NULL"));
    weft_mpi_halo *halo = malloc(sizeof *halo);
    if (halo)
        *halo = (weft_mpi_halo){.comm = MPI_COMM_NULL, .queue = queue, .field_count = field_count};
    weft_status status = weft_mpi_agree(mesh->comm, halo ? plan(halo, mesh, depth, fields)
                                                         : out_of_memory(__func__));
    if (status == WEFT_OK)
        status = weft_mpi_agree(mesh->comm, check_same_everywhere(mesh->comm, halo, depth));
    if (status == WEFT_OK) status = mpi_status(MPI_Comm_dup(mesh->comm, &halo->comm));
    if (status == WEFT_OK)
        *out = halo;
    else
        weft_mpi_halo_release(halo);
    return status;
}

void weft_mpi_halo_release(weft_mpi_halo *halo)
{
    if (!halo) return;
    int ended;
    MPI_Finalized(&ended);
    if (halo->is_under_way && !ended)
        MPI_Waitall(halo->in.count + halo->out.count, halo->requests, halo->outcomes);
    if (halo->comm != MPI_COMM_NULL && !ended) MPI_Comm_free(&halo->comm);
    for (size_t b = 0; halo->bundles && b < halo->bundle_count; b++)
        for (stage s = PACK; s < STAGES; s++) weft_buffer_free(halo->bundles[b].blocks[s]);
    weft_buffer_free(halo->out.buffer);
    weft_buffer_free(halo->in.buffer);
    free(halo->out.messages);
    free(halo->in.messages);
    free(halo->requests);
    free(halo->outcomes);
    free(halo->fields);
    free(halo->bundles);
    free(halo);
}
