/* A transfer runs on the device's own mover queue, beside whatever the program's queues are doing,
 * and the calling thread waits for it. So a block is either current or stale, and never on its way:
 * all that can be unfinished about a buffer is its one writer and its readers. */
#include "runtime/memory/transfer.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "runtime/core/lock.h"
#include "runtime/memory/backdoor.h"
#include "runtime/memory/merge.h"
#include "runtime/profile/profile.h"

/* ---- Counts ---- */

static weft_transfers all_transfers;

static void add_transfer(weft_transfers *transfers, bool to_device, size_t bytes)
{
    ++*(to_device ? &transfers->to_device_count : &transfers->to_host_count);
    *(to_device ? &transfers->to_device_bytes : &transfers->to_host_bytes) += bytes;
}

/* What comes home only because the process exits is none of the program's doing. */
double transfer_clock(void)
{
    return profile_is(PROFILE_TIMES) && !process_is_exiting() ? profile_now() : -1;
}

void transfer_count(struct buffer *buffer, weft_device *device, bool to_device, size_t bytes,
                    double start)
{
    if (bytes == 0) return;
    if (start >= 0) profile_transfer(buffer, device, to_device, bytes, start);
    add_transfer(&all_transfers, to_device, bytes);
    if (buffer) add_transfer(&buffer->transfers, to_device, bytes);
}

weft_transfers transfers_so_far(void)
{
    return all_transfers;
}

weft_status weft_transfers_get(const void *pointer, weft_transfers *out)
{
    struct buffer *buffer = NULL;
    runtime_lock();
    weft_status status = pointer ? buffer_find(__func__, pointer, &buffer) : WEFT_OK;
    if (status == WEFT_OK)
        status = sized_struct_fill(__func__, out, buffer ? &buffer->transfers : &all_transfers,
                                   sizeof *out);
    runtime_unlock();
    return status;
}

/* ---- The mover. The runtime's lock is dropped while it is in use. ---- */

/* One buffer's transfers to or from one mirror. */
struct move {
    struct buffer *buffer;
    const struct mirror *mirror;
    weft_device *device;
    size_t bytes;
};

static void move_begin(const struct move *move)
{
    runtime_unlock();
    pthread_mutex_lock(&move->device->lock);
}

static weft_status move_end(const struct move *move, weft_status status)
{
    pthread_mutex_unlock(&move->device->lock);
    runtime_lock();
    return status;
}

/* Even after a failure, what was enqueued must be over before its memory is used again. */
static weft_status finish(const struct move *move, weft_status status)
{
    const weft_status waited = move->device->backend->wait(move->device->mover, NULL);
    return status != WEFT_OK ? status : waited;
}

static struct place place_of(const struct move *move, uintptr_t address)
{
    return mirror_place_in(move->buffer, move->mirror, address);
}

static weft_status download(struct move *move, void *to, struct span from)
{
    move->bytes += span_bytes(from);
    return move->device->backend->download(move->device->mover, to, place_of(move, from.low),
                                           span_bytes(from));
}

/* ---- Guarded blocks come home through a back door ---- */

static weft_status fail_to_fill(const struct move *move)
{
    return fail(WEFT_ERROR_MEMORY, "cannot fill the protected pages of the buffer at %p: %s",
                (void *)move->buffer->base, strerror(errno));
}

static weft_status fetch_pages(struct move *move, struct span pages, enum rights rights)
{
    enum { LEAST_PINNED_BYTES = 64 << 10 };
    const struct span span = spans_intersect(pages, buffer_span(move->buffer));
    if (move->buffer->pinned_by == move->device && span_bytes(span) >= LEAST_PINNED_BYTES)
        return finish(move, download(move, (void *)span.low, span));
    if (span_bytes(span) <= TRANSIT_BYTES) {
        char *transit = move->device->transit;
        TRY(finish(move, download(move, transit, span)));
        return backdoor_write(span.low, transit, span_bytes(span)) ? WEFT_OK : fail_to_fill(move);
    }

    char *taken = backdoor_take(pages);
    if (!taken) {
        const uintptr_t middle = (pages.low + span_bytes(pages) / 2) & -(uintptr_t)getpagesize();
        TRY(fetch_pages(move, (struct span){pages.low, middle}, RIGHTS_NONE));
        return fetch_pages(move, (struct span){middle, pages.high}, RIGHTS_NONE);
    }
    const weft_status status = finish(move, download(move, taken + (span.low - pages.low), span));
    if (backdoor_return(taken, pages, status == WEFT_OK ? rights : RIGHTS_NONE)) return status;
    return fail_to_fill(move);
}

/* If wrapped memory was freed without being unwrapped, its addresses may be another's by now. */
static bool is_given_away(const struct buffer *buffer, struct span pages)
{
    return buffer->wrapped && !buffer->is_implicit && backdoor_is_needless(pages.low);
}

static weft_status fetch_guarded(struct move *move, struct run run, enum rights rights)
{
    const struct span pages = blocks_pages(move->buffer, run);
    if (!is_given_away(move->buffer, pages)) {
        move_begin(move);
        TRY(move_end(move, fetch_pages(move, pages, rights)));
    }
    return rights ? blocks_open(move->buffer, run, rights == RIGHTS_ALL) : WEFT_OK;
}

/* ---- Exposed blocks are merged. Both edges of a buffer share one wait. ---- */

struct batch {
    struct span pieces[4];
    size_t count, bytes;
};

static weft_status merge_batch(const struct move *move, struct batch *batch)
{
    TRY(finish(move, WEFT_OK));
    const char *fetched = move->device->transit;
    for (const struct span *piece = batch->pieces; piece < batch->pieces + batch->count; piece++) {
        merge_changes((char *)piece->low, blocks_snapshot_at(move->buffer, piece->low), fetched,
                      span_bytes(*piece));
        fetched += span_bytes(*piece);
    }
    batch->count = batch->bytes = 0;
    return WEFT_OK;
}

static weft_status add_to_batch(struct move *move, struct batch *batch, struct span span)
{
    while (span_bytes(span)) {
        if (batch->count == COUNT_OF(batch->pieces) || batch->bytes == TRANSIT_BYTES)
            TRY(merge_batch(move, batch));
        const struct span piece =
            spans_intersect(span, span_at((void *)span.low, TRANSIT_BYTES - batch->bytes));
        const weft_status status = download(move, move->device->transit + batch->bytes, piece);
        if (status != WEFT_OK) return finish(move, status);
        batch->pieces[batch->count++] = piece;
        batch->bytes += span_bytes(piece);
        span.low = piece.high;
    }
    return WEFT_OK;
}

BLOCK_SET(blocks_away_there)
{
    return mirror->current[word] & ~buffer->blocks->home[word];
}

static BLOCK_SET(guarded_there)
{
    return blocks_away_there(buffer, mirror, word) & ~buffer->blocks->exposed[word];
}

static BLOCK_SET(exposed_there)
{
    return blocks_away_there(buffer, mirror, word) & buffer->blocks->exposed[word];
}

static weft_status merge_exposed(struct move *move, struct run within)
{
    struct batch batch = {0};
    FOR_RUNS(run, move->buffer, move->mirror, exposed_there, within)
        TRY(add_to_batch(move, &batch, blocks_span(move->buffer, run)));
    return merge_batch(move, &batch);
}

/* With no `rights`, it leaves the guarded blocks alone. */
static weft_status fetch(struct buffer *buffer, struct run within, const enum rights *rights)
{
    for (const struct mirror *mirror = buffer->mirrors; mirror; mirror = mirror->next) {
        if (!blocks_any(buffer, mirror, rights ? blocks_away_there : exposed_there, within))
            continue;
        const double start = transfer_clock();
        struct move move = {buffer, mirror, mirror->device, 0};
        TRY(device_check_alive(move.device));
        if (blocks_any(buffer, mirror, exposed_there, within)) {
            move_begin(&move);
            TRY(move_end(&move, merge_exposed(&move, within)));
        }
        if (rights)
            FOR_RUNS(run, buffer, mirror, guarded_there, within)
                TRY(fetch_guarded(&move, run, *rights));
        transfer_count(buffer, move.device, false, move.bytes, start);
    }
    return WEFT_OK;
}

weft_status transfer_home(struct buffer *buffer, struct run run, enum rights rights)
{
    TRY(fetch(buffer, run, &rights));
    return rights ? blocks_open(buffer, run, rights == RIGHTS_ALL) : WEFT_OK;
}

weft_status transfer_exposed_home(struct buffer *buffer, struct run within)
{
    TRY(fetch(buffer, within, NULL));
    if (buffer->writer.ticket == TICKET_OPEN) return WEFT_OK;
    FOR_RUNS(run, buffer, NULL, blocks_exposed, within) bits_put(buffer->blocks->home, run, true);
    return WEFT_OK;
}

/* ---- Reading without opening ---- */

static BLOCK_SET(at_home)
{
    return buffer->blocks->home[word];
}

static weft_status read_blocks(struct buffer *buffer, char *to, struct span from)
{
    const struct run within = blocks_over(buffer, from);
    TRY(transfer_exposed_home(buffer, within));
    for (const struct mirror *mirror = buffer->mirrors; mirror; mirror = mirror->next)
        FOR_RUNS(run, buffer, mirror, blocks_away_there, within) {
            const struct span part = spans_intersect(blocks_span(buffer, run), from);
            const double start = transfer_clock();
            struct move move = {buffer, mirror, mirror->device, 0};
            TRY(device_check_alive(move.device));
            move_begin(&move);
            TRY(move_end(&move, finish(&move, download(&move, to + (part.low - from.low), part))));
            transfer_count(buffer, move.device, false, move.bytes, start);
        }
    FOR_RUNS(run, buffer, NULL, at_home, within) {
        const struct span part = spans_intersect(blocks_span(buffer, run), from);
        TRY(blocks_open(buffer, run, false));
        runtime_unlock();
        memcpy(to + (part.low - from.low), (void *)part.low, span_bytes(part));
        runtime_lock();
    }
    return WEFT_OK;
}

weft_status mirror_read(struct buffer *buffer, void *to, const void *from, size_t bytes)
{
    weft_status status = WEFT_OK;
    buffer_claim(buffer);
    if (buffer->blocks) {
        status = read_blocks(buffer, to, span_at(from, bytes));
    } else {
        runtime_unlock();
        memcpy(to, from, bytes);
        runtime_lock();
    }
    buffer_unclaim(buffer);
    return status;
}

/* ---- Sending ---- */

/* The length of the stretch at `from` that is all blank, or all not. Probes are aligned in memory,
 * so that they never share a huge page with the stretch before. */
static size_t stretch_at(const char *from, size_t most, bool *blank)
{
    size_t end = 0;
    while (end < most) {
        size_t bytes = PAGES_PROBE_BYTES - (uintptr_t)(from + end) % PAGES_PROBE_BYTES;
        if (bytes > most - end) bytes = most - end;
        const bool is_blank = pages_are_blank(from + end, bytes);
        if (end > 0 && is_blank != *blank) break;
        *blank = is_blank;
        end += bytes;
    }
    return end;
}

/* The host may write a new buffer without a word to Weft, so only its pages can tell what must be
 * sent. The device zeroes the rest. */
static weft_status send_span(struct move *move, struct span span, const char *from, bool is_new)
{
    const weft_device *device = move->device;
    for (size_t done = 0, bytes; done < span_bytes(span); done += bytes) {
        bool blank = false;
        bytes = span_bytes(span) - done;
        if (is_new) bytes = stretch_at(from + done, bytes, &blank);
        const struct place to = place_of(move, span.low + done);
        const uint32_t zero = 0;
        if (blank) {
            TRY(device->backend->fill(device->mover, to, bytes, &zero,
                                      (to.offset | bytes) % 4 ? 1 : 4));
        } else {
            TRY(device->backend->upload(device->mover, to, from + done, bytes));
            move->bytes += bytes;
        }
    }
    return WEFT_OK;
}

static BLOCK_SET(stale_there)
{
    return ~mirror->current[word] & buffer->blocks->home[word];
}

static BLOCK_SET(guarded_and_stale)
{
    return stale_there(buffer, mirror, word) & ~buffer->blocks->exposed[word];
}

static BLOCK_SET(exposed_and_stale)
{
    return stale_there(buffer, mirror, word) & buffer->blocks->exposed[word];
}

static weft_status send(struct move *move, struct run within, bool is_new)
{
    const struct buffer *buffer = move->buffer;
    FOR_RUNS(run, buffer, move->mirror, guarded_and_stale, within) {
        const struct span span = blocks_span(buffer, run);
        TRY(send_span(move, span, (const char *)span.low, is_new));
    }
    FOR_RUNS(run, buffer, move->mirror, exposed_and_stale, within) {
        const struct span span = blocks_span(buffer, run);
        TRY(send_span(move, span, blocks_snapshot_at(buffer, span.low), is_new));
    }
    return WEFT_OK;
}

static BLOCK_SET(changed)
{
    return buffer->blocks->changed[word];
}

static BLOCK_SET(exposed_only_at_home)
{
    return buffer->blocks->exposed[word] & ~blocks_mirrored(buffer, NULL, word);
}

static BLOCK_SET(discarded)
{
    return ~buffer->blocks->home[word] & ~blocks_mirrored(buffer, NULL, word);
}

BLOCK_SET(blocks_wanted)
{
    return (~mirror->current[word] & ~discarded(buffer, NULL, word)) | changed(buffer, NULL, word);
}

/* Leaves what is to be sent where the host cannot change it: in its pages, or in the snapshot. */
static weft_status gather(struct buffer *buffer, const struct mirror *mirror, struct run within)
{
    FOR_RUNS(run, buffer, mirror, blocks_wanted, within) {
        TRY(transfer_home(buffer, run, RIGHTS_READ));
        TRY(blocks_restrict(buffer, run, RIGHTS_READ));
    }
    FOR_RUNS(run, buffer, NULL, changed, within) blocks_drop_mirrors(buffer, run);
    if (buffer->is_constant) return WEFT_OK;
    FOR_RUNS(run, buffer, NULL, exposed_only_at_home, within) {
        const struct span span = blocks_span(buffer, run);
        memcpy(blocks_snapshot_at(buffer, span.low), (void *)span.low, span_bytes(span));
    }
    return WEFT_OK;
}

weft_status transfer_out(struct buffer *buffer, struct mirror *mirror, struct run within)
{
    struct move move = {buffer, mirror, mirror->device, 0};
    TRY(gather(buffer, mirror, within));
    if (blocks_any(buffer, mirror, stale_there, within)) {
        const bool is_anonymous = !buffer->wrapped || (buffer->is_implicit && buffer->owns_pages);
        const bool is_new = is_anonymous && !buffer->transfers.to_host_count;
        const double start = transfer_clock();
        move_begin(&move);
        TRY(move_end(&move, finish(&move, send(&move, within, is_new))));
        transfer_count(buffer, move.device, true, move.bytes, start);
    }
    if (move.device->backend->forget)
        FOR_RUNS(run, buffer, NULL, discarded, within) {
            const struct span span = blocks_span(buffer, run);
            move.device->backend->forget(place_of(&move, span.low), span_bytes(span));
        }
    bits_put(mirror->current, within, true);
    return WEFT_OK;
}
