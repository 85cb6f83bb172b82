/* An exchange. The two posts are ordinary buffers, so asking for access to them is all it takes to
 * wait for the packing and to stage them through the host.
 *
 * A rank that fails still sends and receives. Its messages are empty, which tells its peers. */
#include "halo.h"

/* Where MPI is to find a post. On failure that is the host's copy, whatever it holds. */
static weft_status open_post(const weft_mpi_halo *halo, const post *mail, int32_t mode,
                             unsigned char **address)
{
    *address = mail->buffer;
    if (!mail->count) return WEFT_OK;
    if (halo->is_direct)
        return weft_buffer_access_native(halo->queue, mail->buffer, mode, (void **)address);
    return weft_buffer_access(mail->buffer, mode);
}

static weft_status pack(weft_mpi_halo *halo, void *const *data, unsigned char **address)
{
    if (weft_queue_is_recording(halo->queue))
        return weft_error_set(WEFT_ERROR_INVALID,
                              "weft_mpi_halo_begin: an exchange cannot be recorded in a graph");
    for (size_t f = 0; f < halo->field_count; f++) {
        halo->fields[f].data = data ? data[f] : NULL;
        if (!halo->fields[f].data || (uintptr_t)data[f] % word_bytes(&halo->fields[f]))
            return weft_error_set(
                WEFT_ERROR_INVALID,
                "weft_mpi_halo_begin: field %zu is NULL, or not aligned to %d bytes", f,
                word_bytes(&halo->fields[f]));
    }
    if (halo->out.count)
        TRY(halo->is_small_on_host ? weft_buffer_access(halo->out.buffer, WEFT_READ_WRITE)
                                   : weft_buffer_discard(halo->out.buffer));
    TRY(copy_blocks(halo, PACK));
    TRY(copy_blocks(halo, WRAP));
    return open_post(halo, &halo->out, WEFT_READ, address);
}

static weft_status wait_for_all(weft_mpi_halo *halo)
{
    halo->is_under_way = false;
    return mpi_status(
        MPI_Waitall(halo->in.count + halo->out.count, halo->requests, halo->outcomes));
}

weft_status weft_mpi_halo_begin(weft_mpi_halo *halo, void *const *data)
{
    if (!halo || halo->is_under_way)
        return weft_error_set(WEFT_ERROR_INVALID,
                              "%s: the halo is NULL, or its last exchange has not ended", __func__);
    unsigned char *in, *out = halo->out.buffer;
    weft_status status = open_post(halo, &halo->in, WEFT_READ_WRITE, &in);
    MPI_Request *request = halo->requests;
    for (const message *m = halo->in.messages; m < halo->in.messages + halo->in.count; m++)
        TRY(mpi_status(
            MPI_Irecv(in + m->offset, m->bytes, MPI_BYTE, m->peer, 0, halo->comm, request++)));
    if (status == WEFT_OK) status = pack(halo, data, &out);
    for (const message *m = halo->out.messages; m < halo->out.messages + halo->out.count; m++)
        TRY(mpi_status(MPI_Isend(out + m->offset, status == WEFT_OK ? m->bytes : 0, MPI_BYTE,
                                 m->peer, 0, halo->comm, request++)));
    halo->is_under_way = true;
    if (status != WEFT_OK) wait_for_all(halo);
    return status;
}

weft_status weft_mpi_halo_end(weft_mpi_halo *halo)
{
    if (!halo || !halo->is_under_way)
        return weft_error_set(WEFT_ERROR_INVALID,
                              "%s: no exchange is under way; call weft_mpi_halo_begin first",
                              __func__);
    TRY(wait_for_all(halo));
    for (int k = 0; k < halo->in.count; k++) {
        int bytes;
        MPI_Get_count(&halo->outcomes[k], MPI_BYTE, &bytes);
        if (bytes != halo->in.messages[k].bytes)
            return weft_error_set(WEFT_ERROR_DEVICE, "%s: rank %d failed, and sent no halo",
                                  __func__, halo->in.messages[k].peer);
    }
    TRY(copy_blocks(halo, UNPACK));
    for (field *f = halo->fields; f < halo->fields + halo->field_count; f++) {
        if (f->data != f->exchanged[0]) f->exchanged[1] = f->exchanged[0];
        f->exchanged[0] = f->data;
    }
    return WEFT_OK;
}
