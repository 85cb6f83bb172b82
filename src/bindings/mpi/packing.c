/* Carries out a stage's blocks, with one launch for each bundle of fields. Where the device works
 * in the host's memory and the halo is small, the launches would be a tenth of the exchange, so the
 * caller copies the rows itself. */
#include <string.h>

#include "blocks.weft.h"
#include "halo.h"

/* The sources of a launch, or its targets. Those that it does not use are empty. */
typedef struct {
    uint8_t *data[BUNDLE_FIELDS];
    weft_mpi_sizes bytes;
} arrays;

/* A CPU takes this kernel to sweep its whole fields, and would have its stores bypass the cache
 * that their reader is about to use. It does not where a target is also passed under a second name.
 */
static arrays arrays_of_post(const post *mail, void *first_target)
{
    return (arrays){{mail->buffer, first_target}, {.a = (int64_t)mail->bytes}};
}

static arrays arrays_of_bundle(const weft_mpi_halo *halo, size_t b)
{
    static const field none;
    const field *f[BUNDLE_FIELDS];
    for (size_t k = 0, n = b * BUNDLE_FIELDS; k < BUNDLE_FIELDS; k++, n++)
        f[k] = n < halo->field_count ? &halo->fields[n] : &none;
    return (arrays){{f[0]->data, f[1]->data, f[2]->data, f[3]->data},
                    {f[0]->bytes, f[1]->bytes, f[2]->bytes, f[3]->bytes}};
}

/* The runtime's words name a kernel that the user has never seen. */
static weft_status explain(weft_status status)
{
    if (status != WEFT_ERROR_BOUNDS) return status;
    char cause[512];
    snprintf(cause, sizeof cause, "%s", weft_error_message());
    return weft_error_set(status,
                          "weft_mpi_halo_begin: a field is too small for this rank's cells "
                          "and ghosts, or is not given by its lowest ghost (%s)",
                          cause);
}

/* A launch checks a field's size, so one goes first. Whatever else is unusual, such as memory that
 * is not a buffer, or a smaller buffer where the field was, is also left to a launch. */
static bool opens_on_host(const weft_mpi_halo *halo, size_t b, stage s)
{
    const int32_t mode = s == PACK ? WEFT_READ : WEFT_READ_WRITE;
    const bool is_measured = s != PACK && halo->bundles[b].block_counts[PACK];
    for (size_t n = b * BUNDLE_FIELDS; n < halo->field_count && n / BUNDLE_FIELDS == b; n++) {
        const field *f = &halo->fields[n];
        if ((f->data != f->exchanged[0] && f->data != f->exchanged[1]) ||
            weft_buffer_access(f->data, mode) != WEFT_OK ||
            (!is_measured && weft_buffer_access((char *)f->data + f->bytes - 1, mode) != WEFT_OK))
            return false;
    }
    return true;
}

static inline void copy_rows(const weft_mpi_block *b, const uint8_t *from, uint8_t *to,
                             size_t row_bytes)
{
    const int64_t from_step = b->from_row * b->word_bytes, to_step = b->to_row * b->word_bytes;
    for (int64_t y = 0, rows = b->rows; y < rows; y++)
        memcpy(to + y * to_step, from + y * from_step, row_bytes);
}

/* The usual short rows are copied without a call. */
static void copy_on_host(const weft_mpi_block *b, const arrays *sources, const arrays *targets)
{
    const uint8_t *from = sources->data[b->from_array] + b->from * b->word_bytes;
    uint8_t *to = targets->data[b->to_array] + b->to * b->word_bytes;
    const size_t row_bytes = (size_t)b->width * b->word_bytes;
    switch (row_bytes) {
    case 4: copy_rows(b, from, to, 4); break;
    case 8: copy_rows(b, from, to, 8); break;
    case 16: copy_rows(b, from, to, 16); break;
    case 24: copy_rows(b, from, to, 24); break;
    case 32: copy_rows(b, from, to, 32); break;
    default: copy_rows(b, from, to, row_bytes);
    }
}

weft_status copy_blocks(const weft_mpi_halo *halo, stage s)
{
    for (size_t b = 0; b < halo->bundle_count; b++) {
        const bundle *work = &halo->bundles[b];
        if (!work->block_counts[s]) continue;
        const arrays fields = arrays_of_bundle(halo, b);
        const arrays from = s == UNPACK ? arrays_of_post(&halo->in, fields.data[0]) : fields;
        const arrays to = s == PACK ? arrays_of_post(&halo->out, halo->out.buffer) : fields;
        if (halo->is_small_on_host && opens_on_host(halo, b, s)) {
            for (int64_t k = 0; k < work->block_counts[s]; k++)
                copy_on_host(&work->blocks[s][k], &from, &to);
            continue;
        }
        const weft_status status = weft_mpi_copy_launch(
            halo->queue, weft_range1(0, work->block_counts[s]), work->blocks[s], from.bytes,
            from.data[0], from.data[1], from.data[2], from.data[3], to.bytes, to.data[0],
            to.data[1], to.data[2], to.data[3]);
        TRY(explain(status));
    }
    return WEFT_OK;
}
