/* Moving huge pages takes microseconds, but small ones take about as long as a pass over them. What
 * a guard has cost is booked when it ends, by which time it has had its chance to pay. */
#include "runtime/memory/shadow.h"

#include <string.h>
#include <unistd.h>

#include "runtime/core/lock.h"
#include "runtime/memory/backdoor.h"
#include "runtime/memory/blocks.h"
#include "runtime/memory/fault.h"
#include "runtime/memory/merge.h"
#include "runtime/plan/account.h"
#include "runtime/plan/plan.h"
#include "runtime/queue/queue.h"
#include "support/clock.h"

/* A smaller buffer that the host has taken back is likely to be a message, or a table of results.
 */
enum { LARGE_BYTES = 1 << 20 };

struct shadow {
    struct span pages;
    ptrdiff_t shift;      /* 0 while the pages are in place */
    struct span reserved; /* around the shadow */
    double seconds;       /* that the guard took to make */
    char edges[];         /* as the host was last known to have them: the first, then the last */
};

static int forbidders;
atomic_uint shadows_made;

/* ---- Edges ---- */

static struct span edge_of(const struct buffer *buffer, int side)
{
    const struct span all = buffer_span(buffer), pages = buffer->shadow->pages;
    return spans_intersect(all, side ? (struct span){pages.high, UINTPTR_MAX}
                                     : (struct span){0, pages.low});
}

static char *kept_at(const struct buffer *buffer, int side, uintptr_t address)
{
    return buffer->shadow->edges + (side ? getpagesize() : 0) +
           (address - edge_of(buffer, side).low);
}

static bool edges_differ(const struct buffer *buffer, struct span within)
{
    for (int side = 0; side < 2; side++) {
        const struct span part = spans_intersect(edge_of(buffer, side), within);
        if (span_bytes(part) &&
            memcmp((void *)part.low, kept_at(buffer, side, part.low), span_bytes(part)) != 0)
            return true;
    }
    return false;
}

static void send_edges(const struct buffer *buffer, struct span within)
{
    for (int side = 0; side < 2; side++) {
        const struct span part = spans_intersect(edge_of(buffer, side), within);
        if (!span_bytes(part)) continue;
        const char *kept =
            memcpy(kept_at(buffer, side, part.low), (void *)part.low, span_bytes(part));
        memcpy((char *)part.low + buffer->shadow->shift, kept, span_bytes(part));
    }
}

void shadow_publish(const struct use *use)
{
    const struct buffer *buffer = use->buffer;
    for (int side = 0; side < 2 && use->follows_shadow && shadow_shift(buffer); side++) {
        const struct span part = spans_intersect(edge_of(buffer, side), use->written);
        if (span_bytes(part))
            merge_changes((char *)part.low, kept_at(buffer, side, part.low),
                          (char *)part.low + buffer->shadow->shift, span_bytes(part));
    }
}

/* ---- Guarding ---- */

ptrdiff_t shadow_shift(const struct buffer *buffer)
{
    return buffer->shadow ? buffer->shadow->shift : 0;
}

const void *shadow_address(const struct buffer *buffer, struct span span)
{
    if (!shadow_shift(buffer) || !spans_overlap(span, buffer->shadow->pages))
        return (const void *)span.low;
    return span_is_within(span, buffer->shadow->pages) ? (char *)span.low + shadow_shift(buffer)
                                                       : NULL;
}

static const char *why_not_guarded(struct buffer *buffer)
{
    if (buffer->shadow) return NULL;
    if (buffer->blocks || buffer->pinned_by) return "a device has a copy of one of its arrays";
    if (buffer->is_the_hosts)
        return "it writes an array that the host uses, or that cannot be guarded";
    if (forbidders) return "the program is forking or ending";
    if (account_is_overdrawn()) return "fusion has lately cost more than it saved";
    return NULL;
}

const char *shadow_why_not(struct buffer *buffer, struct span written)
{
    if (!span_is_within(written, buffer_whole_pages(buffer)))
        return "it writes bytes that share their page with other data";
    return why_not_guarded(buffer);
}

bool shadow_covers(const struct use *use)
{
    const struct shadow *shadow = use->buffer->shadow;
    return shadow &&
           (shadow->shift || (!use->writes && span_is_within(use->touched, shadow->pages)));
}

/* Work that is running has its addresses already. This queue's own is only deferred. */
static bool is_in_use_elsewhere(const struct buffer *buffer, const weft_queue *queue)
{
    for (size_t r = 0; r <= buffer->reader_count; r++) {
        const struct mark mark = r ? buffer->readers[r - 1] : buffer->writer;
        if (mark.queue != queue && !mark_is_done(mark)) return true;
    }
    return false;
}

static bool restrict_pages(struct span pages, enum rights rights, enum rights before)
{
    if (guard_is_held(pages)) return false;
    faults_claim();
    if (guard_restrict(pages, rights)) return true;
    guard_relax(pages, before);
    return false;
}

static bool watch(struct buffer *buffer, enum rights rights)
{
    const struct span pages = buffer_whole_pages(buffer);
    buffer->is_the_hosts = !buffer_can_guard(buffer, pages);
    if (buffer->is_the_hosts) return false;
    struct shadow *shadow = malloc(sizeof *shadow + (buffer->owns_pages ? 0 : 2 * getpagesize()));
    if (!shadow || !restrict_pages(pages, rights, RIGHTS_ALL)) {
        free(shadow);
        return false;
    }
    *shadow = (struct shadow){.pages = pages};
    buffer->shadow = shadow;
    buffer_changes++;
    shadows_made++;
    return true;
}

static void unwatch(struct buffer *buffer)
{
    guard_end(buffer->shadow->pages);
    free(buffer->shadow);
    buffer->shadow = NULL;
}

/* The pages are closed first, or another thread could see them empty. */
static bool move_away(struct buffer *buffer)
{
    const bool was_watched = buffer->shadow != NULL;
    if (was_watched ? !restrict_pages(buffer->shadow->pages, RIGHTS_NONE, RIGHTS_READ)
                    : !watch(buffer, RIGHTS_NONE))
        return false;
    struct shadow *shadow = buffer->shadow;
    const char *moved = backdoor_take_with_margins(shadow->pages, &shadow->reserved);
    if (moved) {
        shadow->shift = (ptrdiff_t)((uintptr_t)moved - shadow->pages.low);
        send_edges(buffer, buffer_span(buffer));
        return true;
    }
    buffer->is_the_hosts = true;
    if (was_watched)
        guard_relax(shadow->pages, RIGHTS_READ);
    else
        unwatch(buffer);
    return false;
}

bool shadow_guard(const struct use *use, const weft_queue *queue)
{
    struct buffer *buffer = use->buffer;
    if (shadow_covers(use)) return true;
    if (why_not_guarded(buffer) || is_in_use_elsewhere(buffer, queue)) return false;
    const double start = clock_seconds();
    const bool stays = !use->writes && span_is_within(use->touched, buffer_whole_pages(buffer));
    const bool is_guarded = stays ? watch(buffer, RIGHTS_READ) : move_away(buffer);
    if (is_guarded) buffer->shadow->seconds += clock_seconds() - start;
    return is_guarded;
}

/* ---- Waiting, and giving back ---- */

static void await_work(struct buffer *buffer)
{
    for (size_t r = 0; r <= buffer->reader_count; r++) {
        struct mark mark = r ? buffer->readers[r - 1] : buffer->writer;
        if (mark_is_done(mark) || !device_is_host(mark.queue->lane.device)) continue;
        timeline_await(mark);
    }
}

bool shadow_obstructs(const struct buffer *buffer, bool writes)
{
    return buffer->shadow && (writes || buffer->shadow->shift);
}

void shadow_release(struct buffer *buffer)
{
    if (!buffer->shadow) return;
    await_work(buffer);
    const struct shadow *shadow = buffer->shadow;
    const double fault_seconds = 1e-4, start = clock_seconds() - shadow->seconds - fault_seconds;
    if (shadow->shift)
        backdoor_return_with_margins((char *)shadow->pages.low + shadow->shift, shadow->pages,
                                     shadow->reserved);
    unwatch(buffer);
    if (fusion_mode() == FUSION_FORCED) return;
    buffer->is_the_hosts |= buffer->bytes < LARGE_BYTES;
    account_book(start - clock_seconds());
}

bool shadow_settle(const struct use *use, const weft_queue *queue)
{
    struct buffer *buffer = use->buffer;
    if (buffer->shadow->shift ? !edges_differ(buffer, use->touched)
                              : !use->writes || shadow_guard(use, queue))
        return false;
    buffer_claim(buffer);
    await_work(buffer);
    if (shadow_shift(buffer))
        send_edges(buffer, use->touched);
    else
        shadow_release(buffer);
    buffer_unclaim(buffer);
    return true;
}

void shadows_forbid(void)
{
    forbidders++;
    struct span left = {0, UINTPTR_MAX};
    for (struct buffer *buffer; (buffer = buffers_next(&left));) {
        if (!buffer->shadow) continue;
        buffer_claim(buffer);
        shadow_release(buffer);
        buffer_unclaim(buffer);
    }
}

void shadows_allow(void)
{
    forbidders--;
}
