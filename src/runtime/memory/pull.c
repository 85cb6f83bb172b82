/* Brings data home when no call of the program's has asked for it: at a fault or a system call, and
 * before a fork, an exit or the end of a launch.
 *
 * The buffer is claimed before its writer is waited for, so that a thread that launches again and
 * again cannot keep the host waiting. A failure of that writer stays with its queue and buffer, for
 * a call to return, and the host gets what the device has. */
#include <unistd.h>

#include "runtime/core/lock.h"
#include "runtime/memory/shadow.h"
#include "runtime/memory/transfer.h"
#include "runtime/queue/queue.h"

/* Work on the CPU may be what faulted. It is let in only once the devices' writes are over. An
 * access ends the program's turn with a borrowed buffer, but a look at it does not. */
static void await_device(struct buffer *buffer, bool is_access)
{
    if (mark_is_done(buffer->writer) || device_is_host(buffer->writer.queue->lane.device)) return;
    if (is_access) mark_close(&buffer->writer);
    struct mark writer = buffer->writer;
    mark_close(&writer);
    timeline_await(writer);
}

weft_status buffer_pull(struct buffer *buffer, struct span span, enum rights rights)
{
    shadow_release(buffer);
    if (!buffer->blocks) return WEFT_OK;
    const struct run run = blocks_over(buffer, span);
    if (blocks_any(buffer, NULL, blocks_away, run)) await_device(buffer, rights != RIGHTS_NONE);
    if (rights == RIGHTS_ALL) buffer->dead = false;
    return transfer_home(buffer, run, rights);
}

/* ---- Faults and holds ---- */

enum { MOST_PREFETCHED_BYTES = 64 << 20, HUGE_PAGE_BYTES = 2 << 20, FAULTS_FOR_EACH_BLOCK = 32 };

/* How many blocks in a row next to this one faults have opened with these rights. */
static size_t swept_beside(const struct blocks *blocks, size_t block, int direction, bool writes)
{
    const size_t most = MOST_PREFETCHED_BYTES / blocks_bytes_each();
    size_t count = 0;
    for (; count < most; count++) {
        block += (size_t)direction;
        if (block >= blocks->count || !bits_have(blocks->pulled, block) ||
            (writes && bits_have(blocks->unwritable, block)))
            break;
    }
    return count;
}

/* A sweep gets as much again as it has had, in its own direction. That needs no record of who is
 * sweeping, so any number of threads may. Scattered faults get more as they grow many. */
static struct span window_at(struct buffer *buffer, struct span page, bool writes)
{
    struct blocks *blocks = buffer->blocks;
    const struct run run = blocks_over(buffer, page);
    const size_t behind = swept_beside(blocks, run.first, -1, writes);
    const size_t ahead = swept_beside(blocks, run.first, 1, writes);
    size_t count = behind > ahead ? behind : ahead;
    if (count < blocks->faults / FAULTS_FOR_EACH_BLOCK)
        count = blocks->faults / FAULTS_FOR_EACH_BLOCK;
    blocks->faults++;

    const size_t bytes = count > 1 ? (count - 1) * blocks_bytes_each() : 0;
    const uintptr_t rest = bytes >= HUGE_PAGE_BYTES ? HUGE_PAGE_BYTES - 1 : 0;
    struct span window = blocks_pages(buffer, run);
    if (ahead > behind)
        window.low = window.low > bytes ? (window.low - bytes) & ~rest : 0;
    else
        window.high = (window.high + bytes + rest) & ~rest;
    return spans_intersect(window, blocks->pages);
}

/* Where the kernel can keep no more ranges apart, opening the whole buffer joins some. */
static weft_status serve(struct buffer *buffer, struct span pages, bool writes, bool is_fault)
{
    if (shadow_obstructs(buffer, writes)) shadow_release(buffer);
    if (!buffer->blocks) return WEFT_OK;
    pages = spans_intersect(pages, buffer->blocks->pages);
    if (guard_rights(pages) >= rights_for(writes)) return WEFT_OK;
    if (is_fault) pages = window_at(buffer, pages, writes);
    if (guard_is_fragmented() || buffer_pull(buffer, pages, rights_for(writes)) != WEFT_OK)
        return buffer_pull(buffer, buffer->blocks->pages, RIGHTS_ALL);
    if (is_fault) bits_put(buffer->blocks->pulled, blocks_over(buffer, pages), true);
    return WEFT_OK;
}

/* A page may be protected for a buffer that has only some of its bytes. */
weft_status pull_for_host(struct span span, bool writes, bool is_fault, const struct site *site)
{
    const uintptr_t rest = (uintptr_t)getpagesize() - 1;
    const struct span pages = {
        span.low & ~rest, span.high > UINTPTR_MAX - rest ? span.high : (span.high + rest) & ~rest};
    weft_status status = WEFT_OK;
    struct span left = pages;
    for (struct buffer *buffer; status == WEFT_OK && (buffer = buffers_next(&left));) {
        buffer_claim(buffer);
        buffer->puller = site;
        status = serve(buffer, pages, writes, is_fault);
        buffer->puller = NULL;
        buffer_unclaim(buffer);
    }
    return status;
}

/* ---- Exposed blocks ---- */

static BLOCK_SET(exposed_and_away)
{
    return buffer->blocks->exposed[word] & ~buffer->blocks->home[word];
}

weft_status pull_exposed(struct buffer *buffer, struct span span)
{
    if (!buffer->blocks || !blocks_any(buffer, NULL, exposed_and_away, blocks_over(buffer, span)))
        return WEFT_OK;
    weft_status status = WEFT_OK;
    buffer_claim(buffer);
    if (buffer->blocks) {
        await_device(buffer, false);
        status = transfer_exposed_home(buffer, blocks_over(buffer, span));
    }
    buffer_unclaim(buffer);
    return status;
}

weft_status pull_lent(const weft_queue *queue)
{
    struct span left = {0, UINTPTR_MAX};
    for (struct buffer *buffer; (buffer = buffers_next(&left));)
        if (buffer->writer.queue == queue) TRY(pull_exposed(buffer, buffer_span(buffer)));
    return WEFT_OK;
}

/* ---- Forks and exits ---- */

static bool is_lent(const struct buffer *buffer)
{
    const struct mirror *mirror = buffer->mirrors;
    while (mirror && !mirror->is_lent) mirror = mirror->next;
    return mirror != NULL;
}

/* A library may go on writing a copy that it was lent, so the parent's pages stay closed. */
void pull_before_fork(void)
{
    struct saved_message message;
    message_save(&message);
    struct span left = {0, UINTPTR_MAX};
    for (struct buffer *buffer; (buffer = buffers_next(&left));) {
        if (!buffer->blocks) continue;
        buffer_claim(buffer);
        const struct run all = buffer->blocks ? blocks_all(buffer) : (struct run){0};
        const enum rights rights = is_lent(buffer) ? RIGHTS_NONE : RIGHTS_READ;
        weft_status status = WEFT_OK;
        FOR_RUNS(run, buffer, NULL, blocks_away, all)
            if (status == WEFT_OK) status = buffer_pull(buffer, blocks_span(buffer, run), rights);
        if (buffer->blocks) buffer->blocks->is_left_behind = status != WEFT_OK;
        buffer_unclaim(buffer);
    }
    message_restore(&message);
}

/* A caller that is still handing over work or moving the buffer may be the thread that exits. */
static bool can_pull_at_exit(const struct buffer *buffer)
{
    const struct mark writer = buffer->writer;
    return buffer->blocks && !buffer->moving && !buffer->adopted_on &&
           (!writer.queue || writer.ticket <= writer.queue->timeline.submitted);
}

/* Later exit handlers may read any data, and a leak checker reads all the program's own. Allocated
 * buffers may be larger than the host's memory, so only so much of those is fetched. */
void pull_before_exit(void)
{
    size_t allowance = 256 << 20;
    struct span left = {0, UINTPTR_MAX};
    for (struct buffer *buffer; (buffer = buffers_next(&left));) {
        if (!can_pull_at_exit(buffer) || (!buffer->wrapped && buffer->bytes > allowance)) continue;
        if (!buffer->wrapped) allowance -= buffer->bytes;
        const struct run all = blocks_all(buffer);
        buffer_claim(buffer);
        FOR_RUNS(run, buffer, NULL, blocks_unreadable, all)
            buffer_pull(buffer, blocks_span(buffer, run), RIGHTS_ALL);
        buffer_unclaim(buffer);
    }
}
